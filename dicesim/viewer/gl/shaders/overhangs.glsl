// Light where one thing may be over another. It is known from the depths that are seen from the lamp and from above.

uniform sampler2D lamp_depths;
uniform sampler2D top_depths;
uniform mat4 from_lamp;
uniform mat4 from_above;
uniform float depth_texel;  // the width of one, at most

// So much of the lamp gets into every shadow, or the inside of a tower would be too dark to see.
const float LAMP_IN_SHADE = 0.36;

// A point is tested from a little way off its surface, which would otherwise shade itself.
vec3 on_depths(mat4 view, vec3 point, vec3 normal) {
    return 0.5 * (view * vec4(point + 2.5 * depth_texel * normal, 1.0)).xyz + 0.5;
}

// The texels around a point each count by how near they are.
float lamp_past_overhangs(vec3 point, vec3 normal) {
#if defined(FINE)
    const int SPAN = 4;
#else
    const int SPAN = 2;
#endif
    vec3 at = on_depths(from_lamp, point, normal);
    ivec2 size = textureSize(lamp_depths, 0);
    vec2 middle = at.xy * vec2(size) - 0.5, first = floor(middle) + float(1 - SPAN / 2);
    float seen = 0.0;
    for (int index = 0; index < SPAN * SPAN; index++) {
        vec2 texel = first + vec2(index % SPAN, index / SPAN);
        vec2 weights = (1.0 - abs(texel - middle) / float(SPAN / 2)) / float(SPAN / 2);
        float depth = texelFetch(lamp_depths, clamp(ivec2(texel), ivec2(0), size - 1), 0).r;
        seen += weights.x * weights.y * step(min(at.z, 1.0), depth);
    }
    return mix(LAMP_IN_SHADE, 1.0, seen);
}

// 1 if nothing is over a point, and 0 if something is.
float under_the_sky(vec3 point, vec3 normal) {
    vec3 at = on_depths(from_above, point, normal);
    return step(min(at.z, 1.0), texture(top_depths, at.xy).r);
}
