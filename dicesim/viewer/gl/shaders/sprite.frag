in vec2 v_uv;

uniform sampler2D picture;

out vec4 pixel;

void main() {
    pixel = texture(picture, v_uv);
}
