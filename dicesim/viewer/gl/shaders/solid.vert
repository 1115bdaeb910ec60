// Places the table, the board or a die. The shadow pass uses it too, with the light's matrix as the camera's.

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 color;
layout(location = 3) in vec2 uv;
layout(location = 4) in vec3 tags;

uniform mat4 camera;
uniform mat4 light;
uniform float texel;      // of the shadow map, in metres
uniform vec3 place;
uniform vec4 turn;        // a quaternion, as x y z w
uniform float assembled;  // in turns: a part drops into place during its own
uniform float lit[36];    // the numbers of the zones that are lit, and then -1

out vec3 v_position;
out vec3 v_normal;
out vec3 v_shadow;
out vec2 v_uv;
flat out vec3 v_color;
flat out vec3 v_tags;
flat out float v_glow;

const float DROP = 0.07;

vec3 turned(vec3 v) {
    return v + 2.0 * cross(turn.xyz, cross(turn.xyz, v) + turn.w * v);
}

void main() {
    float to_fall = clamp(tags.x + 1.0 - assembled, 0.0, 1.0);
    v_position = place + turned(position) + vec3(0.0, 0.0, DROP * to_fall * to_fall);
    v_normal = turned(normal);
    // Looked up from a little outside the surface, so that it does not shade itself.
    v_shadow = (light * vec4(v_position + 1.7 * texel * v_normal, 1.0)).xyz * 0.5 + 0.5;
    v_uv = uv;
    v_color = color;
    v_tags = tags;
    v_glow = 0.0;
#if defined(CARD)
    for (int index = 0; index < lit.length() && lit[index] >= 0.0; index++) {
        v_glow = max(v_glow, float(abs(tags.y - lit[index]) < 0.5));
    }
#endif
    gl_Position = to_fall < 1.0 ? camera * vec4(v_position, 1.0) : vec4(2.0, 2.0, 2.0, 1.0);
}
