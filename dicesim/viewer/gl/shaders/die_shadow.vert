// Stretches a unit cube around all that a die darkens.

#include "mesh.glsl"
#include "die.glsl"

void main() {
    gl_Position = camera * vec4(mix(box[0], box[1], position), 1.0);
}
