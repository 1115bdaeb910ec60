// A line along an edge of the scene. `tangent` leads to its other end.

#include "mesh.glsl"

uniform vec2 screen;
uniform vec3 eye;
uniform float assembled;  // in turns

flat out vec3 v_line;  // times a pixel's x, y and 1, it gives the distance to the edge along the nearer axis

const float FORWARD = 0.004;  // the share of the way to the eye that it is moved, to pass the depth test

vec3 on_screen(vec3 point) {
    vec4 seen = camera * vec4(point, 1.0);
    return vec3(0.5 * screen * (seen.xy + seen.w), seen.w);
}

void main() {
    vec3 here = on_screen(position);
    vec3 line = cross(here, on_screen(position + tangent) - here);
    v_line = line / max(max(abs(line.x), abs(line.y)), 1e-12);
    bool has_landed = tags.x + 1.0 <= assembled;
    gl_Position = has_landed ? camera * vec4(mix(position, eye, FORWARD), 1.0) : vec4(2.0, 2.0, 2.0, 1.0);
}
