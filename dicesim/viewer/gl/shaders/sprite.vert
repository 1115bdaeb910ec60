// A rectangle on the screen, with no vertex buffer.

uniform vec4 box;  // left, bottom, width and height, as shares of the screen

out vec2 v_uv;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    v_uv = vec2(corner.x, 1.0 - corner.y);
    gl_Position = vec4(2.0 * (box.xy + corner * box.zw) - 1.0, 0.0, 1.0);
}
