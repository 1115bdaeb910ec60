// Compiled once for each of PLANKS, PARTS, ARTWORK, BEVELS and LETTERS, since software GL pays for every branch.
// FINE, HEAT and OVERHANGS may be defined beside them. SHELL is for PARTS that are seen from both sides, of which
// GLASS draws only what is glass, and OPENED only the rest.

#include "light.glsl"

in vec3 v_position;
in vec2 v_uv;
in vec2 v_grain;
flat in vec3 v_color;
flat in vec3 v_sky;
flat in vec4 v_finish;
flat in float v_facing;
flat in float v_level;
flat in float v_stripes;
flat in float v_glow;
#if defined(OVERHANGS)
#include "overhangs.glsl"
in vec3 v_normal;
flat in vec3 v_tower;
uniform sampler2D heat_beneath;
uniform vec3 border;  // the colour of a lit zone's
#endif

uniform sampler2D picture;
uniform sampler2D finishes;
uniform sampler2D light_map;
uniform sampler2D heat;
uniform vec4 heat_bounds;  // left, near, right and far

out vec4 pixel;

// At a slant a pixel covers a long strip of a picture. Two sharp samples along it blur less than one.
vec4 sampled(sampler2D from, vec2 at) {
#if defined(FINE) || defined(LETTERS)
    vec2 across = dFdx(at), up = dFdy(at);
    vec2 aside = 0.25 * (dot(across, across) > dot(up, up) ? across : up);
    return 0.5 * (texture(from, at + aside, -1.2) + texture(from, at - aside, -1.2));
#else
    return texture(from, at, -0.7);
#endif
}

#if defined(SHELL)
// Whether it is upright, and faces out of its tower. As `normal` is of the side that is seen, that is true of both
// sides of a near wall, and of neither side of a far one.
bool is_glass(vec3 normal) {
    vec2 aside = v_position.xy - v_tower.xy;
    return abs(normal.z) < 0.45 && length(aside) < v_tower.z && dot(normal.xy, aside) > 0.25 * length(aside);
}
#endif

void main() {
    vec3 color = v_color;
    float alpha = 1.0;
    vec3 sky = v_sky;
    float facing = v_facing, level = v_level;
#if defined(SHELL)
    vec3 normal = normalize(gl_FrontFacing ? v_normal : -v_normal);
    // Some light comes from the viewer's side, so that what is in shade still shows its shape.
    sky = sky_light(normal) * (0.72 + 0.45 * abs(dot(normal, normalize(eye - v_position))));
    facing = max(dot(normal, lamp), 0.0);
    level = step(0.1, normal.z);
#if defined(GLASS)
    if (!is_glass(normal)) discard;
    color = mix(color, vec3(1.0), 0.35);
    alpha = 0.07;
#elif defined(OPENED)
    if (is_glass(normal)) discard;
    // The far walls are dimmed and the baffles are not, or a tower of one colour would show little.
    float within = clamp((v_tower.z - length(v_position.xy - v_tower.xy)) / 0.008, 0.0, 1.0);
    float contrast = mix(1.0, mix(0.42, 1.55, smoothstep(0.2, 0.5, abs(normal.z))), within);
    sky *= contrast;
    facing *= min(contrast, 1.0);
#endif
#elif defined(OVERHANGS)
    vec3 normal = v_normal;
#endif
#if defined(PLANKS)
    color = sampled(picture, v_uv).rgb;
#if defined(FINE)
    // The plies of cut card serve as the pores of wood.
    color *= 0.9 + 0.2 * texture(finishes, v_uv * 7.0).a;
#endif
#elif defined(BEVELS)
    alpha = clamp(1.0 - v_uv.x * v_uv.x, 0.0, 1.0);
#elif defined(LETTERS)
    alpha = 0.88 * sampled(picture, v_uv).r;
#else
#if defined(ARTWORK)
    vec4 paint = sampled(picture, v_uv) * float(all(lessThan(abs(v_uv - 0.5), vec2(0.5005))));
    color = paint.rgb + color * (1.0 - paint.a);
#else
    float stripe = abs(fract((v_position.x + v_position.y) * 55.0) - 0.5);
    color *= 1.0 + v_stripes * 0.3 * smoothstep(0.22, 0.28, stripe);
#endif
    // Dark colours get more than their share, or their detail would not show.
    color += (0.65 * color + 0.2) * dot(sampled(finishes, v_grain) - 0.5, v_finish);
    // All channels grow alike, so a lit zone keeps its hue.
    float brightest = max(max(color.r, color.g), max(color.b, 0.02));
    color *= 1.0 + v_glow * 0.36 * (1.08 / brightest - 1.0);
#if defined(SHELL)
    color = mix(color, border, v_glow * smoothstep(0.0, 0.3, v_uv.x));
#endif
#endif
#if defined(HEAT)
    vec2 on_heat = (v_position.xy - heat_bounds.xy) / (heat_bounds.zw - heat_bounds.xy);
    vec4 warmth = texture(heat, on_heat);
#if defined(OVERHANGS)
    warmth = mix(texture(heat_beneath, on_heat), warmth, under_the_sky(v_position, normal));
#endif
    // Walls are left as they are, and each zone keeps some of its shade, so that the board can still be read.
    vec3 tinted = warmth.rgb * (0.75 + 0.3 * dot(color, vec3(0.33)));
    color = mix(color, vec3(dot(color, vec3(0.33))), 0.2);
    color = mix(color, tinted, warmth.a * level);
#endif

    vec4 texel = texture(light_map, on_light_map(v_position.xy));
    vec2 seen = light_seen(texel, v_position.z, mix(WALL_FADE, TOP_FADE, level));
#if defined(OVERHANGS)
    // The light map has no shells, and says nothing of what is well above the parts that it has.
    seen = mix(seen, vec2(1.0), level * smoothstep(0.002, 0.008, v_position.z - texel.b * texel.b * tallest));
    seen.x = min(seen.x, lamp_past_overhangs(v_position, normal));
#endif
    vec3 light = color * color * (sky * seen.y + LAMP_COLOR * (facing * seen.x));
#if defined(PLANKS)
    // Varnish has a broad sheen, which is weaker in the dark of the grain.
    vec3 view = normalize(eye - v_position);
    float sheen = max(dot(view, lamp * vec3(-1.0, -1.0, 1.0)), 0.0);
    sheen *= sheen;
    sheen *= sheen;
    float slant = 1.0 - view.z;
    light += LAMP_COLOR * (color.g * v_level * (0.13 * sheen * sheen * seen.x + 0.07 * slant * slant * slant * seen.y));
#endif
    pixel = vec4(sqrt(light * pool_light(v_position.xy)), alpha);
}
