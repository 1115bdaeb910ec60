#include "mesh.glsl"

out vec3 v_position;
out vec2 v_uv;
flat out vec3 v_color;

void main() {
    v_position = position;
    v_uv = uv;
    v_color = color;
    gl_Position = camera * vec4(position, 1.0);
}
