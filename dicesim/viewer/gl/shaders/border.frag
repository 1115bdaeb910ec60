in float v_inward;
flat in vec3 v_color;

out vec4 pixel;

void main() {
    pixel = vec4(v_color, 1.0 - smoothstep(0.4, 1.0, abs(v_inward)));
}
