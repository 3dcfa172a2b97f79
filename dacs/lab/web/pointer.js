// What the pointer does in the 3D view: it drags objects, and chooses, pokes or shoves people.

const DWELL = 400;  // an object that rests this long over the skin touches it [ms]
const HOVER = 0.1;  // until then it floats this far in front [m]
const STRONGEST_SHOVE = 1200;  // for a drag across half the view [N]
const HINTS = {
  choose: "Drag the hot ball onto the body. Drag elsewhere to turn the view.",
  poke: "Click the body to poke it.",
  shove: "Drag from the body to shove it. A longer drag is harder.",
};
const tool = () => find("[name=tool]:checked").value;

/** An object moves in the plane of the picture, or along the floor if it lies there. */
function dragObject(index, start) {
  const name = view.scene.objects[index], isFlat = tools.flat.includes(name), { eye, back } = view.camera();
  const centre = view.position(view.scene.models.at(-1).first + 3 * index + 1), normal = isFlat ? [0, 1, 0] : back;
  const along = (at) => clamp(dot(plus(centre, eye, -1), normal) / dot(view.ray(at), normal), 0.2, 100);
  const grip = isFlat ? plus(centre, plus(eye, view.ray(start), along(start)), -1) : [0, 0, 0];
  const follows = view.follows;
  let timer = 0, touched = false;

  function place(at, touches) {
    const under = isFlat ? null : view.pick(at, index), onSkin = under?.avatar !== undefined;
    const nearest = under ? Math.hypot(...plus(under.point, eye, -1)) - tools.sizes[name] - HOVER * onSkin : Infinity;
    touched = touches && onSkin;
    if (touched) send("drag", { name, point: under.point, touches: [under.avatar, under.site] });
    else send("drag", { name, point: plus(plus(eye, view.ray(at), Math.min(along(at), nearest)), grip) });
  }

  let rested = start;
  return {
    move(at) {
      view.follows = false;
      if (touched && Math.hypot(...plus(at, rested, -1)) < 6) return;
      clearTimeout(timer);
      place(at, false);
      timer = setTimeout(() => place((rested = at), true), DWELL);
    },
    up(at) {
      clearTimeout(timer);
      if (!touched) place(at, true);
      view.follows = follows;
    },
  };
}

/** A shove is level. Dragging up the picture pushes away from the camera. */
function shove({ avatar, site }, start) {
  const arrow = find("#arrow"), [line, tip, label] = arrow.children;
  const set = (node, values) => Object.entries(values).forEach(([key, own]) => node.setAttribute(key, own));
  const force = (at) => {
    const { width, height } = view.camera(), share = Math.hypot(...plus(at, start, -1)) / (Math.min(width, height) / 2);
    return 10 * Math.ceil((STRONGEST_SHOVE * Math.min(share, 1)) / 10);
  };
  return {
    move(at) {
      arrow.style.display = "";
      set(line, { x1: start[0], y1: start[1], x2: at[0], y2: at[1] });
      set(tip, { cx: at[0], cy: at[1] });
      set(label, { x: at[0] + 10, y: at[1] - 10 });
      label.textContent = `${force(at)} N`;
    },
    up(at) {
      const [dx, dy] = plus(at, start, -1), { right } = view.camera();
      arrow.style.display = "none";
      const way = [dx * right[0] - dy * right[2], 0, dx * right[2] + dy * right[0]];
      if (force(at)) send("shove", { avatar, site, way, force: force(at) });
    },
  };
}

view.onPress = (at) => {
  const under = view.pick(at);
  if (under?.avatar !== undefined) return tool() === "shove" ? shove(under, at) : null;
  const name = view.scene?.objects[under?.object];
  // Furniture is dragged only once it is chosen, since a drag on it more often means to turn the view.
  const isHandy = tools.sizes[name] < 0.25 || tools.flat.includes(name) || name === find("#object").value;
  return Object.hasOwn(tools.sizes, name) && isHandy ? dragObject(under.object, at) : null;
};

view.onClick = (at) => {
  const { avatar, site, object } = view.pick(at) ?? {}, { value: sense, selectedIndex } = find("#sense");
  if (object !== undefined) send("choose", { name: view.scene.objects[object] });
  else if (avatar === undefined) return;
  else if (tool() === "poke") send("poke", { avatar, site, way: view.ray(at), sense, amount: amountOf(`#poke-${selectedIndex}`) });
  else send("watch", { avatar });
};

find("#toolbar .choice").onchange = () => (find("#hint").textContent = HINTS[tool()]);
find("#toolbar .choice").onchange();
