// Places the table or the board. Every face but a shell's is flat, so most of its lighting is done here.

#include "mesh.glsl"
#include "light.glsl"

uniform vec2 screen;
uniform float assembled;  // in turns: a part drops into place during its own
uniform float lit[36];    // the numbers of the zones that are lit, and then -1

out vec3 v_position;
out vec2 v_uv;
out vec2 v_grain;
flat out vec3 v_color;
flat out vec3 v_sky;
flat out vec4 v_finish;  // how much each channel of `finishes` counts
flat out float v_facing;
flat out float v_level;
flat out float v_stripes;
flat out float v_glow;
#if defined(OVERHANGS)
out vec3 v_normal;
flat out vec3 v_tower;  // its middle, and how far from that its glass reaches
#endif

const float DROP = 0.07;
const float NARROWEST_BEVEL = 0.0008;
// For each `Finish`: the strength of its detail, and how many times a metre that repeats.
const vec2 FINISHES[5] = vec2[](vec2(0.36, 6.0), vec2(0.2, 6.5), vec2(0.34, 7.0), vec2(0.5, 14.0), vec2(0.0, 1.0));

// A bevel is drawn about two pixels wide at least, or it would break into dots.
vec3 narrowing() {
    vec4 here = camera * vec4(position, 1.0);
    vec2 outward = normal.xy / max(length(normal.xy), 1e-6);
    vec4 aside = camera * vec4(outward, 0.0, 0.0), ahead = camera * vec4(-outward.y, outward.x, 0.0, 0.0);
    // Pixels to the metre, across the bevel and along it.
    vec2 across = 0.5 * screen * (aside.xy - aside.w * here.xy / here.w) / here.w;
    vec2 along = screen * (ahead.xy - ahead.w * here.xy / here.w);
    float scale = abs(across.x * along.y - across.y * along.x) / max(length(along), 1e-6);
    float width = max(NARROWEST_BEVEL, 1.8 / max(scale, 1e-6));
    return tangent * max(1.0 - width / max(dot(tangent.xy, outward), 1e-6), 0.0);
}

void main() {
    float to_fall = clamp(tags.x + 1.0 - assembled, 0.0, 1.0);
    v_position = position + vec3(0.0, 0.0, DROP * to_fall * to_fall);
#if defined(BEVELS)
    v_position += narrowing();
#endif
    v_uv = uv;
    v_color = color;
    v_sky = sky_light(normal);
    v_facing = max(dot(normal, lamp), 0.0);
    v_level = step(0.1, normal.z);
    v_stripes = tags.z;
#if defined(OVERHANGS)
    v_normal = normal;
    v_tower = tangent;
#endif

    vec2 finish = FINISHES[int(tags.w)];
    v_finish = finish.x * vec4(equal(vec4(tags.w), vec4(0.0, 1.0, 2.0, 3.0)));
    v_grain = finish.y * grain;

    v_glow = 0.0;
#if defined(PARTS) || defined(ARTWORK)
    for (int index = 0; index < lit.length() && lit[index] >= 0.0; index++) {
        v_glow = max(v_glow, float(abs(tags.y - lit[index]) < 0.5));
    }
#endif
    gl_Position = to_fall < 1.0 ? camera * vec4(v_position, 1.0) : vec4(2.0, 2.0, 2.0, 1.0);
}
