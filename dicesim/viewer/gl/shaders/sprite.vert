// A parallelogram on the screen, with no vertex buffer. Lengths are shares of the screen.

uniform vec3 origin;  // x and y of the picture's bottom left corner
uniform vec4 sides;   // x and y along its bottom, then x and y up its left side

out vec2 v_uv;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    v_uv = vec2(corner.x, 1.0 - corner.y);
    gl_Position = vec4(2.0 * (origin.xy + corner.x * sides.xy + corner.y * sides.zw) - 1.0, 0.0, 1.0);
}
