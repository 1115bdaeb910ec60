// Compiled once for each of WOOD, CARD, LETTERS and DIE, since software GL pays for every branch.
// HEAT may be defined beside the first two, and ARTWORK beside CARD.

in vec3 v_position;
in vec3 v_normal;
in vec3 v_shadow;
in vec2 v_uv;
flat in vec3 v_color;
flat in vec3 v_tags;
flat in float v_glow;

uniform sampler2D picture;
uniform sampler2DShadow shadows;
uniform vec3 sun;
uniform vec3 eye;
uniform vec3 pool;  // the middle of the lamp's pool of light, and one over its radius squared
uniform vec3 body;
uniform vec3 ink;
uniform sampler2D heat;
uniform vec4 heat_bounds;  // left, near, right and far

out vec4 pixel;

float sunlit() {
    vec2 step = 0.6 / vec2(textureSize(shadows, 0));
    return 0.5 * (texture(shadows, v_shadow + vec3(step, 0.0)) + texture(shadows, v_shadow - vec3(step, 0.0)));
}

void main() {
    vec3 normal = v_normal;
    vec3 color = v_color;
    float alpha = 1.0;
#if defined(WOOD)
    color *= texture(picture, v_uv).rgb;
#elif defined(ARTWORK)
    vec4 paint = texture(picture, v_uv, -0.5) * float(all(lessThan(abs(v_uv - 0.5), vec2(0.5005))));
    color = paint.rgb + color * (1.0 - paint.a);
#elif defined(CARD)
    float stripe = abs(fract((v_position.x + v_position.y) * 55.0) - 0.5);
    color += v_tags.z * 0.07 * smoothstep(0.22, 0.28, stripe);
#elif defined(LETTERS)
    alpha = 0.85 * texture(picture, v_uv, -0.5).r;
#elif defined(DIE)
    normal = normalize(normal);
    color = mix(body, ink, texture(picture, v_uv, -0.6).r);
#endif
#if defined(HEAT)
    vec4 warmth = texture(heat, (v_position.xy - heat_bounds.xy) / (heat_bounds.zw - heat_bounds.xy));
    // Walls are left as they are, and each zone keeps some of its shade, so that the board can still be read.
    vec3 tinted = warmth.rgb * (0.75 + 0.3 * dot(color, vec3(0.33)));
    color = mix(color, vec3(dot(color, vec3(0.33))), 0.55);
    color = mix(color, tinted, warmth.a * step(0.5, normal.z));
#endif

    float direct = max(dot(normal, sun), 0.0) * sunlit();
    vec2 aside = v_position.xy - pool.xy;
    float lamp = 0.2 + 0.8 / (1.0 + dot(aside, aside) * pool.z);
    vec3 sky = vec3(0.36, 0.38, 0.43) * (0.8 + 0.25 * normal.z - 0.12 * normal.y);
    // Squaring and its root stand in for the display's gamma.
    vec3 light = color * color * (sky + vec3(0.8, 0.75, 0.66) * direct) * lamp;
#if defined(DIE)
    vec3 view = normalize(eye - v_position);
    float facing = max(dot(normal, normalize(view + sun)), 0.0);
    light += direct * (0.45 * pow(facing, 90.0) + 0.03 * pow(facing, 8.0));
    light += 0.05 * pow(1.0 - max(dot(normal, view), 0.0), 3.0);
#elif defined(ARTWORK)
    light += v_glow * (0.25 * light + vec3(0.10, 0.06, 0.0));
#elif defined(CARD)
    light = mix(light, light * 0.12 + vec3(0.95, 0.62, 0.09) * (0.5 + 0.55 * direct) * (1.0 - 0.75 * v_tags.z), v_glow);
#endif
    pixel = vec4(sqrt(light), alpha);
}
