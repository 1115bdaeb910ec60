// One die as it lies: a row of `_POSED` in renderer.py.

layout(std140) uniform Die {
    vec3 place;
    float radius;
    vec3 body;
    float inradius;
    vec3 ink;
    float lamp_seen;
    vec4 turn;        // a quaternion, as x y z w
    vec4 outline[6];  // how far it reaches in 24 directions, as the lamp sees it
    vec4 faces[12];   // the normal and depth of those that face most nearly down
    vec3 box[2];      // opposite corners, around every surface that it darkens
};
