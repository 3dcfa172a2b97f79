// The shaders of the 3D view. `dacs/viewer/model.py` describes the texels that they read.

const TEXTURE_WIDTH = 1024;

const FIGURE_VERTEX = `#version 300 es
layout(location = 0) in vec4 positionSite;
layout(location = 1) in vec4 normalShirt;
layout(location = 2) in vec4 colourLid;
layout(location = 3) in vec4 joints;
layout(location = 4) in vec4 weights;
layout(location = 5) in float iris;
uniform highp sampler2D texels;
uniform mat4 camera;
uniform vec3 sun;
uniform float ground;
uniform int first, width, number;
uniform bool objects, flatten;
const int HEAD = 17;  // the last site; the ears and the eyes follow it
out vec3 place, normal, colour;
flat out vec2 idLarge;

vec4 texel(int k) {
  k += first + width * gl_InstanceID;
  return texelFetch(texels, ivec2(k % ${TEXTURE_WIDTH}, k / ${TEXTURE_WIDTH}), 0);
}

vec3 rotate(vec4 wxyz, vec3 v) {
  vec4 q = normalize(wxyz);
  return v + 2.0 * cross(q.yzw, cross(q.yzw, v) + q.x * v);
}

void main() {
  if (objects) {
    int k = 3 * int(joints.x);
    place = rotate(texel(k), positionSite.xyz) + texel(k + 1).xyz;
    normal = rotate(texel(k), normalShirt.xyz);
    colour = texel(k + 2).rgb;
    idLarge = vec2(-1.0 - joints.x, texel(k + 2).a);
  } else {
    vec4 eyes = texel(0);
    vec3 point = positionSite.xyz + iris * vec3(eyes.y, eyes.z * (1.0 - eyes.x), 0.0);
    point.y += eyes.x * colourLid.w;
    place = normal = vec3(0.0);
    for (int n = 0; n < 4 && weights[n] > 0.0; n++) {
      int k = 7 + 3 * int(joints[n]);
      vec4 turn = texel(k);
      place += weights[n] * (rotate(turn, eyes.w * (point - texel(k + 2).xyz)) + texel(k + 1).xyz);
      normal += weights[n] * rotate(turn, normalShirt.xyz);
    }
    int site = int(positionSite.w);
    float tint = texel(2 + site / 4)[site % 4];
    vec3 firing = tint > 0.0 ? vec3(0.93, 0.14, 0.12) : vec3(1.0, 0.8, 0.08);
    colour = mix(mix(colourLid.rgb, texel(1).rgb, normalShirt.w), firing, 0.72 * abs(tint));
    idLarge = vec2(1 + 32 * (number + gl_InstanceID) + min(site, HEAD), 0.0);
  }
  vec3 shown = flatten ? place - sun * (place.y - ground) / sun.y : place;
  gl_Position = camera * vec4(shown, 1.0);
}`;

const FIGURE_FRAGMENT = `#version 300 es
precision highp float;
in vec3 place, normal, colour;
flat in vec2 idLarge;
uniform vec3 sun, eye, target;
uniform float ground, ignored;
uniform highp int pass;  // 0 shaded, 1 shadow, 2 ghost, 3 ids
out vec4 pixel;

// Says whether a point lies between the camera and the upper body of whom it looks at.
bool hides() {
  vec3 way = normalize(eye - target), from = place - target;
  float ahead = dot(from, way);
  return ahead > 0.9 && place.y > target.y + 0.15 && length(from - ahead * way) < 1.1;
}

void main() {
  if (place.y < ground - 0.002 || idLarge.x == ignored) discard;
  if (pass != 1 && idLarge.y > 0.5 && hides()) discard;
  vec3 n = normalize(normal), view = normalize(eye - place);
  float facing = abs(dot(n, view));
  float light = 0.52 + 0.12 * n.y + 0.18 * facing + 0.3 * max(dot(n, sun), 0.0);
  if (pass == 0) pixel = vec4(colour * light, 1.0);
  else if (pass == 1) pixel = vec4(0.1, 0.12, 0.18, 0.12);
  else if (pass == 2) pixel = vec4(0.35, 0.45, 0.62, 0.16 + 0.4 * pow(1.0 - facing, 2.0));
  else pixel = vec4(place, idLarge.x);
}`;

const FLOOR_VERTEX = `#version 300 es
uniform mat4 camera;
uniform vec3 target;
uniform float ground, sight;
out vec2 place;

void main() {
  place = target.xz + sight * (2.0 * vec2(gl_VertexID % 2, gl_VertexID / 2) - 1.0);
  gl_Position = camera * vec4(place.x, ground, place.y, 1.0);
}`;

const FLOOR_FRAGMENT = `#version 300 es
precision highp float;
in vec2 place;
uniform vec3 target, ring;
uniform float sight;
out vec4 pixel;

void main() {
  vec2 lines = abs(fract(2.0 * place + 0.5) - 0.5) / fwidth(2.0 * place);
  float near = 1.0 - smoothstep(0.1, 1.0, distance(place, target.xz) / sight);
  pixel = vec4(0.3, 0.35, 0.45, near * (0.05 + 0.14 * (1.0 - min(min(lines.x, lines.y), 1.0))));
  float marked = ring.z * (1.0 - smoothstep(0.015, 0.03, abs(distance(place, ring.xy) - 0.42)));
  pixel = mix(pixel, vec4(0.11, 0.37, 0.77, 0.9), marked);
}`;
