#include "mesh.glsl"
#include "die.glsl"

out vec3 v_offset;  // from the die's centre, in radii
out vec3 v_normal;
out vec2 v_uv;
flat out vec3 v_along;

vec3 turned(vec3 v) {
    return v + 2.0 * cross(turn.xyz, cross(turn.xyz, v) + turn.w * v);
}

void main() {
    vec3 offset = turned(position);
    v_offset = offset / radius;
    v_normal = turned(normal);
    v_along = turned(tangent);
    v_uv = uv;
    gl_Position = camera * vec4(place + offset, 1.0);
}
