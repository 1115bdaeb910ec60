// The share of its light that a pixel keeps beside one die. MULTISAMPLED is defined if the depth is.

#include "light.glsl"
#include "die.glsl"
#if defined(OVERHANGS)
#include "overhangs.glsl"
#endif

#if defined(MULTISAMPLED)
uniform sampler2DMS picture;  // the depth of what has been drawn
#else
uniform sampler2D picture;
#endif
uniform sampler2D light_map;
uniform mat4 to_world;
uniform vec2 screen;
uniform vec3 lamp_right;
uniform vec3 lamp_up;

out vec4 pixel;

const float CONTACT_REACH = 1.7;  // in radii
const float BLUR = 0.2;           // of the shadow's edge, for each unit of distance from the die

// How far a point is outside the die's outline.
float outside_outline(vec2 point) {
    vec4 most = vec4(-1e3);
    for (int index = 0; index < 3; index++) {
        vec4 angles = radians(15.0 * (vec4(0.0, 1.0, 2.0, 3.0) + 4.0 * float(index)));
        vec4 reach = point.x * cos(angles) + point.y * sin(angles);
        most = max(most, max(reach - outline[index], -reach - outline[index + 3]));
    }
    return max(max(most.x, most.y), max(most.z, most.w));
}

// Roughly how far a point is from the die.
float outside_die(vec3 offset) {
    float most = length(offset) - radius;
    for (int index = 0; index < faces.length(); index++) {
        most = max(most, dot(offset, faces[index].xyz) - faces[index].w);
    }
    return max(most, 0.0);
}

void main() {
    float depth = texelFetch(picture, ivec2(gl_FragCoord.xy), 0).r;
    vec4 world = to_world * vec4(2.0 * vec3(gl_FragCoord.xy / screen, depth) - 1.0, 1.0);
    vec3 point = world.xyz / world.w;
    vec3 offset = point - place;
    vec2 across = vec2(dot(offset, lamp_right), dot(offset, lamp_up));
    float apart = length(offset);
    float gap = outside_die(offset);
    float blur = BLUR * gap + 0.04 * radius;
    float shadow = 1.0 - smoothstep(-blur, blur, outside_outline(across));
    shadow *= clamp(1.0 - dot(offset, lamp) / inradius, 0.0, 1.0) * step(-1e-3, point.z);
    float nearness = 1.0 - smoothstep(0.8 * radius, CONTACT_REACH * radius, apart);
    float contact = nearness * radius / (radius + 3.5 * gap);

    vec2 seen = light_seen(textureLod(light_map, on_light_map(point.xy), 0.0), point.z, TOP_FADE);
#if defined(OVERHANGS)
    seen.x = min(seen.x, lamp_past_overhangs(point, 2.0 * lamp));
    contact *= step(offset.z, inradius);  // or it would darken the top of a bridge that it is under
#endif
    vec3 sky = SKY_COLOR * seen.y, direct = LAMP_COLOR * lamp.z * seen.x;
    vec3 kept = sky * (1.0 - contact) + direct * ((1.0 - shadow) * (1.0 - 0.75 * contact));
    pixel = vec4(sqrt(kept / (sky + direct)), 1.0);
}
