// Connects the view, the timeline and the readout to the lab. `dacs/lab/controls.py` has the commands.

const NOTICE_TIME = 8000;  // [ms]
const find = (selector) => document.querySelector(selector);
const socket = Object.assign(new WebSocket(`ws://${location.host}`), { binaryType: "arraybuffer" });
const send = (command, values = {}) => socket.send(JSON.stringify([command, values]));
const view = new View(find("#view"));
const timeline = new Timeline(find("#timeline"), {
  toggle: () => send("toggle"),
  seek: (time) => send("seek", { time }),
  step: (frames) => send("step", { frames }),
  speed: (factor) => send("speed", { factor }),
});
let news = {}, noticeTimer = 0;

/** For each value of the lab's state, what shows it. */
const shows = {
  async scene(scene) {
    const before = view.scene;
    await view.load(scene);
    // Someone who joins or leaves changes what must fit in the picture.
    if (before && before.avatars.length !== scene.avatars.length) {
      Object.assign(view, { distance: scene.distance, target: scene.target, offset: null });
    }
    view.watched = Math.min(view.watched, scene.avatars.length - 1);
    find("#watch").replaceChildren(...scene.avatars.map(({ name }, k) => new Option(name, k, false, k === view.watched)));
    find("#watch").hidden = scene.avatars.length < 2;
    if (find("#ghost")) find("#ghost").parentElement.hidden = !scene.models.some((own) => own.ghost);
  },
  clock: (clock) => timeline.show(clock),
  marks: (marks) => timeline.mark(marks),
  readout: (html) => (find("#readout").innerHTML = html),  // the lab has escaped all names
  watched(index) {
    find("#watch").value = index;
    if (index !== view.watched) view.watch(index);
  },
  notice([text, command]) {
    const notice = find("#notice");
    [notice.firstChild.textContent, notice.lastChild.textContent, notice.hidden] = [text, command, !text];
    clearTimeout(noticeTimer);
    if (!command && socket.readyState === WebSocket.OPEN) noticeTimer = setTimeout(() => (notice.hidden = true), NOTICE_TIME);
  },
};

// What has changed comes as text, and is shown with the picture that follows it.
socket.onmessage = async ({ data }) => {
  if (typeof data === "string") return void (news = JSON.parse(data));
  for (const [key, value] of Object.entries(news)) await shows[key](value);
  view.show(new Float32Array(data));
  requestAnimationFrame(() => socket.send("drawn"));
};
socket.onclose = () => shows.notice(["The lab has ended.", ""]);

view.onClick = (at) => {
  const avatar = view.pick(at)?.avatar;
  if (avatar !== undefined) send("watch", { avatar });
};
find("#watch").onchange = ({ target }) => send("watch", { avatar: Number(target.value) });
find("#follow").onchange = ({ target }) => {
  view.follows = target.checked;
  view.watch(view.watched);
};
// The readout is replaced too often for a whole click.
find("#readout").onpointerdown = ({ target }) => {
  const time = target.closest("[data-time]")?.dataset.time;
  if (time) send("seek", { time: Number(time) });
};
find("#hint").textContent = "Drag to turn the view, and with Shift to move it.";
