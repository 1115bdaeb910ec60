// Polished plastic, with numerals that are cut into it and filled with matt paint.

#include "light.glsl"
#include "die.glsl"

in vec3 v_offset;
in vec3 v_normal;
in vec2 v_uv;
flat in vec3 v_along;

uniform sampler2D picture;  // the die's `engraving`
uniform sampler2D paint;    // its pictures in colour, if PAINTED is defined

out vec4 pixel;

const float BRIGHTEST_FACE = 0.19;

// A bright disc with a halo, given the cosine of the angle from its middle and that of its rim.
float glare(float cosine, float rim) {
    return smoothstep(rim - 0.012, rim + 0.008, cosine) + 0.13 * smoothstep(0.86, 1.0, cosine);
}

// What a mirror would show: the lamp, a window on each side of the thrower, and the table below the ceiling.
vec3 surroundings(vec3 way) {
    float windows = glare(dot(way, vec3(0.7, -0.6, 0.39)), 0.945) + glare(dot(way, vec3(-0.72, -0.68, 0.14)), 0.965);
    return mix(vec3(0.3, 0.22, 0.15), vec3(0.03, 0.035, 0.045), smoothstep(-0.3, -0.15, way.z))
        + LAMP_COLOR * (13.0 * glare(dot(way, lamp), 0.98) * lamp_seen)
        + vec3(4.4, 4.6, 5.0) * (windows * max(0.55 + 1.3 * way.z, 0.0));
}

void main() {
    vec3 cut = texture(picture, v_uv, -0.6).rgb;
    // From afar the sides of a cut would only thin its numeral.
    vec3 pixel_size = fwidth(v_offset);
    vec2 slope = (cut.gb - 128.0 / 255.0) / (1.0 + 500.0 * dot(pixel_size, pixel_size));
    // Polishing leaves each face slightly domed, so that a reflection slides across it.
    vec3 face = v_normal + 0.5 * v_offset;
    vec3 deepening = slope.x * v_along + slope.y * cross(v_along, v_normal);
    vec3 normal = normalize(face + 2.6 * deepening);
    vec3 view = normalize(eye - place - radius * v_offset);

    float direct = clamp(0.85 * dot(normal, lamp) + 0.15, 0.0, 1.0) * lamp_seen;
    float low = smoothstep(-1.0, 0.1, v_offset.z);
    vec3 fill = sky_light(normal) * (0.45 + 0.5 * low) + (0.17 + 0.2 * cut.r) * max(dot(normal, view), 0.0);
    vec3 color = mix(body, ink, cut.r);
#if defined(PAINTED)
    vec4 coat = texture(paint, v_uv, -0.6);
    color = coat.rgb + color * (1.0 - coat.a);
#endif
    // The side of a cut that is nearest the lamp lies in its shadow.
    float recess = clamp(1.0 + 2.2 * min(dot(deepening, lamp + vec3(0.0, 0.0, 0.4)), 0.0), 0.35, 1.0);
    vec3 light = color * color * (fill + 0.9 * LAMP_COLOR * direct) * recess;

    vec3 polished = normalize(face);
    float slant = 1.0 - max(dot(polished, view), 0.0);
    vec3 shine = (0.035 + 0.4 * slant * slant * slant * slant) * surroundings(reflect(-view, polished));
    // A face's shine is held down, to keep its numeral legible. An edge's glint is not, unless it is narrower than
    // a pixel and would break into dots.
    float on_face = dot(v_along, v_along);
    vec3 bend = fwidth(v_normal);
    light += shine * (1.0 - cut.r) * recess / (1.0 + on_face * shine.g / BRIGHTEST_FACE + dot(bend, bend));
    pixel = vec4(sqrt(light * pool_light(place.xy)), 1.0);
}
