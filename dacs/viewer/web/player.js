// Plays a recorded run. It is the one clock of a page.

const JUMP = 0.75;  // a value that changes by more between two frames is not interpolated

class Player {
  constructor(recording) {
    Object.assign(this, { recording, time: recording.start, playing: false, factor: 1, listeners: [] });
    this.timeline = new Timeline(document.querySelector("#timeline"), this);
    this.timeline.mark(recording.marks);
    this.tell();
  }

  async start() {
    const { recording } = this, root = document.querySelector("#view");
    [this.still, this.columns, this.values] = await Promise.all([
      unpack(recording.still, Float32Array),
      unpack(recording.columns, Uint32Array),
      unpack(recording.values, Float32Array),
    ]);
    try {
      const view = new View(root);
      await view.load(recording.scene);
      view.onClick = (at) => view.watch(view.pick(at)?.avatar ?? view.watched, false);
      this.view = view;
    } catch (error) {
      element(root, "p", { className: "notice", textContent: error.message });
    }
    this.toggle();
  }

  toggle() {
    this.playing = !this.playing;
    if (this.playing && this.time >= this.recording.duration) this.time = 0;
    let before = null;
    const advance = (now) => {
      const { duration } = this.recording;
      this.time = Math.min(this.time + this.factor * Math.min((now - (before ?? now)) / 1000, 0.25), duration);
      [before, this.playing] = [now, this.time < duration];
      if (this.playing) this.request = requestAnimationFrame(advance);
      this.tell();
    };
    cancelAnimationFrame(this.request);
    if (this.playing) this.request = requestAnimationFrame(advance);
    this.tell();
  }

  seek(time) {
    cancelAnimationFrame(this.request);
    [this.time, this.playing] = [clamp(time, 0, this.recording.duration), false];
    this.tell();
  }

  step(frames) {
    this.seek((Math.round(this.time * this.recording.rate) + frames) / this.recording.rate);
  }

  speed(factor) {
    this.factor = factor;
  }

  tell() {
    const { time, playing, recording } = this;
    this.timeline.show({ time, playing, first: 0, last: recording.duration });
    this.view?.show(this.texels());
    this.listeners.forEach((listener) => listener(time));
  }

  texels() {
    const { frames, rate } = this.recording, at = Math.min(this.time * rate, frames - 1);
    const before = Math.floor(at), after = Math.min(before + 1, frames - 1), share = at - before;
    this.columns.forEach((column, k) => {
      const a = this.values[k * frames + before], b = this.values[k * frames + after];
      this.still[column] = a + (b - a) * (Math.abs(b - a) > JUMP ? Math.round(share) : share);
    });
    return this.still;
  }
}

const player = new Player(JSON.parse(document.querySelector("#recording").textContent));
player.start();
