// The parts that have landed, from straight above, with their height as depth. Artwork on a shell has a `tangent`.

#include "mesh.glsl"
#include "light.glsl"

uniform float assembled;  // in turns

void main() {
    vec3 seen = vec3(2.0 * on_light_map(position.xy) - 1.0, 1.0 - position.z / tallest);
    gl_Position = vec4(tags.x < assembled && tangent.z == 0.0 ? seen : vec3(2.0), 1.0);
}
