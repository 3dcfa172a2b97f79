// The 3D view: an orbiting camera that follows an avatar, and the avatars' names.

const FIELD_OF_VIEW = 0.6;  // across the view's shorter side [rad]
const LEASH = 0.15;  // how far an avatar moves before the camera follows [m]
const MOST_NAMES = 12;

const plus = (a, b, factor = 1) => a.map((own, k) => own + factor * b[k]);
const dot = (a, b) => a.reduce((sum, own, k) => sum + own * b[k], 0);
const unit = (a) => a.map((own) => own / Math.hypot(...a));
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Append a new element. Text is never parsed as markup. */
function element(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

class View {
  constructor(root) {
    this.root = root;
    this.canvas = element(root, "canvas");
    this.names = element(root, "div", { className: "names" });
    this.renderer = new Renderer(this.canvas);
    Object.assign(this, { avatars: [], watched: 0, follows: true, ghosts: false });
    /** Is offered each press first, and may return {move, up} handlers in place of orbiting. */
    this.onPress = () => null;
    this.onClick = () => {};
    new ResizeObserver(() => this.redraw()).observe(root);
    this.canvas.onpointerdown = (event) => this.press(event);
    this.canvas.oncontextmenu = (event) => event.preventDefault();
    this.canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.distance = clamp(this.distance * Math.exp(event.deltaY / 800), 0.5, 300);
      this.redraw();
    });
  }

  /** Show a scene that `dacs/viewer/packing.py` describes. The camera stays if there is one. */
  async load(scene) {
    const unpacked = scene.meshes.map((mesh) =>
      Promise.all([unpack(mesh.vertices, Float32Array), unpack(mesh.faces, Uint32Array)]));
    this.renderer.load(scene.models, await Promise.all(unpacked));
    [this.scene, this.avatars, this.texels] = [scene, scene.avatars, null];
    this.names.replaceChildren();
    for (const own of this.avatars) {
      own.label = element(this.names, "span", { textContent: own.name, hidden: true });
      own.label.style.borderColor = `rgb(${own.colour})`;
    }
    if (!this.target) {
      const [x, y, z] = unit(scene.toward);
      [this.yaw, this.pitch] = [Math.atan2(x, z), Math.asin(y)];
      [this.target, this.distance] = [scene.target, scene.distance];
      this.sun = unit([Math.sin(this.yaw - 0.7), 1.4, Math.cos(this.yaw - 0.7)]);
    }
  }

  show(texels) {
    this.renderer.setTexels((this.texels = texels));
    const { head, pelvis } = this.avatars[this.watched];
    const place = plus(this.position(pelvis), this.position(head)).map((own) => own / 2);
    // The avatar keeps its place in the picture, until another is chosen.
    this.offset ??= plus(this.target, place, -1);
    const way = plus(plus(place, this.offset), this.target, -1), far = Math.hypot(way[0], way[2]);
    if (this.follows && far > LEASH) this.target = plus(this.target, [way[0], 0, way[2]], 1 - LEASH / far);
    this.redraw();
  }

  /** Choose the avatar to mark, and bring it into the middle if the camera follows. */
  watch(index, centred = true) {
    this.watched = index;
    this.offset = centred ? [0, 0, 0] : null;
    if (this.texels) this.show(this.texels);
  }

  position(texel) {
    return [...this.texels.subarray(4 * texel, 4 * texel + 3)];
  }

  /** Return the camera's position and axes, and its focal length [px]. */
  camera() {
    const { yaw, pitch } = this, { clientWidth: width, clientHeight: height } = this.root;
    const back = [Math.sin(yaw) * Math.cos(pitch), Math.sin(pitch), Math.cos(yaw) * Math.cos(pitch)];
    const up = [-Math.sin(yaw) * Math.sin(pitch), Math.cos(pitch), -Math.cos(yaw) * Math.sin(pitch)];
    const right = [Math.cos(yaw), 0, -Math.sin(yaw)], eye = plus(this.target, back, this.distance);
    const focal = Math.min(height, 1.3 * width) / 2 / Math.tan(FIELD_OF_VIEW / 2);
    return { eye, right, up, back, focal, width, height };
  }

  /** Return where a point is in the view [px], and its depth [m]. */
  project(point) {
    const { eye, right, up, back, focal, width, height } = this.camera(), way = plus(point, eye, -1);
    const depth = -dot(way, back);
    return [width / 2 + (focal * dot(way, right)) / depth, height / 2 - (focal * dot(way, up)) / depth, depth];
  }

  /** Return the unit direction from the camera through a position [px]. */
  ray([x, y]) {
    const { right, up, back, focal, width, height } = this.camera();
    return unit(plus(plus(right.map((own) => own * (x - width / 2)), up, height / 2 - y), back, -focal));
  }

  uniforms() {
    const { eye, right, up, back, focal, width, height } = this.camera();
    const near = 0.05 * this.distance, sight = 8 + 2 * this.distance;
    const row = (axis, factor, more = 0) => [...axis.map((own) => factor * own), more - factor * dot(axis, eye)];
    // A perspective projection whose far plane is at infinity.
    const rows = [row(right, (2 * focal) / width), row(up, (2 * focal) / height), row(back, -1, -2 * near), row(back, -1)];
    const camera = rows[0].flatMap((_, column) => rows.map((own) => own[column]));
    const [x, , z] = this.position(this.avatars[this.watched].pelvis);
    const ring = [x, z, Number(this.avatars.length > 1)];
    return { camera, eye, sight, ring, target: this.target, sun: this.sun, ground: this.scene.ground };
  }

  /** Return the avatar and site, or the object, at a position [px]. It may see through one object. */
  pick([x, y], ignored = null) {
    if (!this.texels) return null;
    const { width, height } = this.camera();
    const uniforms = { ...this.uniforms(), ignored: ignored === null ? 0 : -1 - ignored };
    const found = this.renderer.pick(uniforms, x, y, width, height);
    if (!found) return null;
    const { point, id } = found;
    return id < 0 ? { point, object: -1 - id } : { point, avatar: (id - 1) >> 5, site: (id - 1) & 31 };
  }

  redraw() {
    this.pending ||= requestAnimationFrame(() => {
      this.pending = 0;
      if (this.texels && this.root.clientWidth) this.draw();
    });
  }

  draw() {
    const { width, height } = this.camera(), sharpness = Math.min(devicePixelRatio, 2);
    const size = { width: Math.round(width * sharpness), height: Math.round(height * sharpness) };
    if (size.width !== this.canvas.width || size.height !== this.canvas.height) Object.assign(this.canvas, size);
    this.renderer.draw(this.uniforms(), this.ghosts);
    const count = this.avatars.length;
    this.avatars.forEach(({ label, head }, index) => {
      const [x, y, depth] = this.project(plus(this.position(head), [0, 0.22, 0]));
      label.hidden = depth < 0 || count === 1 || (count > MOST_NAMES && index !== this.watched);
      label.classList.toggle("watched", index === this.watched);
      if (!label.hidden) label.style.translate = `calc(${x}px - 50%) calc(${y}px - 100%)`;
    });
  }

  /** A drag orbits the camera, or pans it with the right button or Shift. */
  press(down) {
    const at = (event) => [event.offsetX, event.offsetY], start = at(down);
    const own = down.button === 0 && !down.shiftKey ? this.onPress(start) : null;
    let last = start, moved = false;
    this.canvas.setPointerCapture(down.pointerId);
    this.canvas.onpointermove = (event) => {
      moved ||= Math.hypot(...plus(at(event), start, -1)) > 4;
      if (!moved) return;
      if (own) own.move(at(event));
      else this.turn(plus(at(event), last, -1), down.button !== 0 || down.shiftKey);
      last = at(event);
    };
    this.canvas.onpointerup = this.canvas.onpointercancel = (event) => {
      this.canvas.onpointermove = this.canvas.onpointerup = this.canvas.onpointercancel = null;
      if (moved) own?.up(last);
      else if (down.button === 0 && event.type === "pointerup") this.onClick(start);
    };
  }

  turn([dx, dy], pans) {
    if (pans) {
      const { right, up, focal } = this.camera(), scale = this.distance / focal;
      this.target = plus(plus(this.target, right, -dx * scale), up, dy * scale);
      this.offset = null;
    } else {
      this.yaw -= dx / 160;
      this.pitch = clamp(this.pitch + dy / 160, -0.1, 1.5);
    }
    this.redraw();
  }
}
