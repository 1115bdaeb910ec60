// Compiled once for each of PLANKS, PARTS, ARTWORK, BEVELS and LETTERS, since software GL pays for every branch.
// FINE and HEAT may be defined beside them.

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

void main() {
    vec3 color = v_color;
    float alpha = 1.0;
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
#endif
#if defined(HEAT)
    vec4 warmth = texture(heat, (v_position.xy - heat_bounds.xy) / (heat_bounds.zw - heat_bounds.xy));
    // Walls are left as they are, and each zone keeps some of its shade, so that the board can still be read.
    vec3 tinted = warmth.rgb * (0.75 + 0.3 * dot(color, vec3(0.33)));
    color = mix(color, vec3(dot(color, vec3(0.33))), 0.2);
    color = mix(color, tinted, warmth.a * v_level);
#endif

    vec4 texel = texture(light_map, on_light_map(v_position.xy));
    vec2 seen = light_seen(texel, v_position.z, mix(WALL_FADE, TOP_FADE, v_level));
    vec3 light = color * color * (v_sky * seen.y + LAMP_COLOR * (v_facing * seen.x));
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
