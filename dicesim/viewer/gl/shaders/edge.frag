// Blends a pixel that an edge crosses with its neighbour on the other side, by how much of it lies on that side.

flat in vec3 v_line;

uniform sampler2D picture;  // a copy of what has been drawn
uniform vec2 screen;

out vec4 pixel;

void main() {
    float apart = dot(v_line, vec3(gl_FragCoord.xy, 1.0));
    vec2 axis = abs(v_line.x) > abs(v_line.y) ? vec2(v_line.x, 0.0) : vec2(0.0, v_line.y);
    vec2 shift = -sign(apart) * axis * max(0.5 - abs(apart), 0.0);
    pixel = texture(picture, (gl_FragCoord.xy + shift) / screen);
}
