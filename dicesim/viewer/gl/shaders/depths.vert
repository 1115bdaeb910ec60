// The parts that have landed, as `camera` sees them.

#include "mesh.glsl"

uniform float assembled;  // in turns

void main() {
    gl_Position = tags.x < assembled ? camera * vec4(position, 1.0) : vec4(2.0, 2.0, 2.0, 1.0);
}
