// The columns of a mesh, as `LAYOUT` names them.

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 color;
layout(location = 3) in vec2 uv;
layout(location = 4) in vec4 tags;
layout(location = 5) in vec2 grain;
layout(location = 6) in vec3 tangent;

uniform mat4 camera;
