// The room's light is in its picture, but for the table's shadow.

in vec3 v_position;
in vec2 v_uv;
flat in vec3 v_color;

uniform sampler2D picture;
uniform vec4 table;  // left, near, right and far

out vec4 pixel;

void main() {
    vec3 color = v_uv.x < -0.5 ? v_color : texture(picture, v_uv).rgb;
    // The shadow falls away from the lamp, and is softer the further it falls.
    float fall = max(-v_position.z, 0.01);
    vec2 place = v_position.xy + fall * vec2(-0.2, 0.1);
    vec2 inside = smoothstep(-0.4, 0.25, min(place - table.xy, table.zw - place) / fall);
    pixel = vec4(color * (1.0 - 0.55 * inside.x * inside.y), 1.0);
}
