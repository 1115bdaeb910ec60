// Stretches a unit cube around all that a die darkens.

#include "mesh.glsl"

uniform vec3 low;
uniform vec3 high;

void main() {
    gl_Position = camera * vec4(mix(low, high, position), 1.0);
}
