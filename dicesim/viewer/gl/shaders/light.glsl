// The light that all shaders share. Squaring a colour, and the root of the result, stand in for the display's gamma.

uniform vec3 lamp;         // the way to it
uniform vec3 eye;
uniform vec3 pool;         // the middle of the lamp's pool of light, and one over its radius squared
uniform vec4 light_frame;  // the light map's left and near edges, and one over its width and its depth
uniform float tallest;     // the greatest height in the light map

const vec3 LAMP_COLOR = vec3(0.84, 0.78, 0.68);
const vec3 SKY_COLOR = vec3(0.39, 0.41, 0.46);

// What stands upright is lit by the room behind the thrower, and warmly by the table.
vec3 sky_light(vec3 normal) {
    return SKY_COLOR * (0.9 + 0.1 * normal.z - 0.25 * normal.y) + vec3(0.17, 0.1, 0.02) * min(1.0 - normal.z, 1.0);
}

float pool_light(vec2 place) {
    vec2 aside = place - pool.xy;
    return 0.1 + 0.89 / (1.0 + dot(aside, aside) * pool.z);
}

vec2 on_light_map(vec2 place) {
    return (place - light_frame.xy) * light_frame.zw;
}

// The shares of the lamp and of the sky that reach a height, given the light map's texel there. The shade at the
// foot of a step ends within 1 / `fade` above it.
vec2 light_seen(vec4 texel, float height, float fade) {
    float above = clamp((height - texel.b * texel.b * tallest - 1e-4) * fade, 0.0, 1.0);
    vec2 seen = mix(texel.rg, vec2(texel.a, 1.0), above);
    // A corner dims the lamp too, and some light always bounces into it.
    return vec2(seen.x * (0.25 + 0.75 * seen.y), 0.42 + 0.58 * seen.y);
}

const float TOP_FADE = 4000.0;
const float WALL_FADE = 70.0;
