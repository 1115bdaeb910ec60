// The band inside the edge of a lit zone.

#include "mesh.glsl"

out float v_inward;
flat out vec3 v_color;

void main() {
    v_inward = uv.x;
    v_color = color;
    gl_Position = camera * vec4(position, 1.0);
}
