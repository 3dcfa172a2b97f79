// Playback controls, and a timeline whose marks can be clicked.

const SPEEDS = { "1×": 1, "½×": 0.5, "¼×": 0.25, "⅒×": 0.1, "1⁄25×": 0.04 };

class Timeline {
  /** `controls` has toggle(), seek(time), step(frames) and speed(factor). */
  constructor(root, controls) {
    const button = (className, textContent, title, onclick) =>
      element(root, "button", { className, textContent, title, ariaLabel: title, onclick });
    this.play = button("play main", "Play", "Play", () => controls.toggle());
    button("step", "‹", "One frame back", () => controls.step(-1));
    button("step", "›", "One frame on", () => controls.step(1));
    this.clock = element(root, "input", { className: "clock", ariaLabel: "Time in seconds" });
    this.clock.onchange = () => {
      const time = parseFloat(this.clock.value.replace(",", "."));
      this.clock.blur();
      if (Number.isFinite(time)) controls.seek(time);
    };
    const speed = element(root, "select", { ariaLabel: "Speed", title: "Speed" });
    for (const [text, value] of Object.entries(SPEEDS)) element(speed, "option", { text, value });
    speed.onchange = () => controls.speed(Number(speed.value));

    const track = element(root, "div", { className: "track" });
    this.slider = element(track, "div", { className: "slider", role: "slider", tabIndex: 0, ariaLabel: "Time" });
    this.recorded = element(this.slider, "i", { className: "recorded" });
    this.ticks = element(track, "div", { className: "ticks" });
    this.marks = element(track, "div", { className: "marks" });
    this.cursor = element(track, "i", { className: "cursor" });
    this.slider.onpointerdown = (down) => {
      const scrub = ({ offsetX }) => controls.seek(this.first + (this.length * offsetX) / track.clientWidth);
      this.slider.setPointerCapture(down.pointerId);
      (this.slider.onpointermove = scrub)(down);
      this.slider.onlostpointercapture = () => (this.slider.onpointermove = null);
    };
    addEventListener("keydown", (event) => {
      const act = { " ": () => controls.toggle(), ArrowLeft: () => controls.step(-1), ArrowRight: () => controls.step(1) };
      if (event.key in act && !event.target.matches("input, select, button, summary")) {
        event.preventDefault();
        act[event.key]();
      }
    });
    Object.assign(this, { controls, events: [] });
  }

  share(time) {
    return `${(100 * (time - this.first)) / this.length}%`;
  }

  /** Show a time between the first and the last that exist, on a scale that runs to `end` [s]. */
  show({ time, playing, first, last, end = last }) {
    if (first !== this.first || end !== this.end) {
      Object.assign(this, { first, end, length: Math.max(end - first, 0.01) });
      this.layOut();
    }
    this.play.textContent = this.play.title = this.play.ariaLabel = playing ? "Pause" : "Play";
    if (document.activeElement !== this.clock) this.clock.value = `${time.toFixed(2)} s`;
    Object.assign(this.slider, { ariaValueMin: first, ariaValueMax: last, ariaValueNow: time });
    [this.cursor.style.left, this.recorded.style.width] = [this.share(time), this.share(last)];
  }

  /** Mark events, each with a time [s], a kind and a text. */
  mark(events) {
    this.events = events;
    if (this.length) this.layOut();
  }

  layOut() {
    const power = 10 ** Math.floor(Math.log10(this.length / 8));
    const step = power * [1, 2, 5, 10].find((own) => own * power >= this.length / 8);
    this.ticks.replaceChildren();
    for (let k = Math.ceil(this.first / step); k * step < this.end - 0.3 * step; k++) {
      element(this.ticks, "span", { textContent: `${+(k * step).toFixed(3)} s` }).style.left = this.share(k * step);
    }
    this.marks.replaceChildren();
    for (const { time, kind, text } of this.events.filter((own) => own.time >= this.first && own.time <= this.end)) {
      const title = `${time.toFixed(2)} s: ${text}`, onclick = () => this.controls.seek(time);
      element(this.marks, "button", { className: kind, title, ariaLabel: title, onclick }).style.left = this.share(time);
    }
  }
}
