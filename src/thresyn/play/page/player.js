// Back, play, forward and a scrubber, over frames that are numbered from 0.

import { $, clamp } from "./common.js";

const WHOLE_MS = 9000;
const SLOWEST_MS = 750;
const QUICKEST_MS = 30;

export class Player {
  #timer = null;
  #run = 0;

  /**
   * `show()` draws the frame `now`, and `label(n)` names one.
   * `more()` may fetch further frames and call `extend`. It gives whether it did.
   */
  constructor(host, { show, label, more }) {
    host.append($("player").content.cloneNode(true));
    [this.back, this.button, this.forward, this.scrubber, this.output] = host.children;
    Object.assign(this, { show, label, more, now: 0, count: 0, complete: true });
    this.back.onclick = () => this.#step(-1);
    this.forward.onclick = () => this.#step(1);
    this.button.onclick = () => (this.playing ? this.pause() : this.play());
    this.scrubber.oninput = () => {
      this.pause();
      this.go(this.scrubber.valueAsNumber);
    };
    this.#mark();
  }

  get playing() {
    return this.button.classList.contains("playing");
  }

  get atEnd() {
    return this.complete && this.now >= this.count - 1;
  }

  reset(count, now = 0, complete = true) {
    this.pause();
    Object.assign(this, { count, complete });
    this.go(now);
  }

  extend(count, complete) {
    Object.assign(this, { count, complete });
    this.#mark();
  }

  go(frame) {
    this.now = clamp(frame, 0, Math.max(0, this.count - 1));
    this.#mark();
    this.show();
  }

  play() {
    const run = ++this.#run;
    const pace = () => clamp(WHOLE_MS / this.count, QUICKEST_MS, this.slowest ?? SLOWEST_MS);
    const tick = async () => {
      const began = performance.now();
      const ready = await this.#ready();
      if (run !== this.#run) return;
      if (ready) this.go(this.now + Math.ceil((this.count * QUICKEST_MS) / WHOLE_MS / 2));
      if (!ready || this.atEnd) this.pause();
      else this.#timer = setTimeout(tick, pace() - (performance.now() - began));
    };
    this.#setPlaying(true);
    const again = this.atEnd;
    if (again) this.go(0);
    this.#timer = setTimeout(tick, again ? pace() : 0);
  }

  pause() {
    this.#run += 1;
    clearTimeout(this.#timer);
    this.#setPlaying(false);
  }

  async #ready() {
    if (this.now >= this.count - 1 && !this.complete) await this.more();
    return this.now < this.count - 1;
  }

  async #step(by) {
    this.pause();
    if (by < 0 || (await this.#ready())) this.go(this.now + by);
  }

  #setPlaying(playing) {
    this.button.classList.toggle("playing", playing);
    this.button.title = this.button.ariaLabel = playing ? "Pause" : "Play";
  }

  #mark() {
    const still = this.count < 2 && this.complete;
    for (const control of [this.back, this.button, this.forward]) control.disabled = still;
    this.scrubber.disabled = this.count < 2;
    this.scrubber.max = Math.max(0, this.count - 1);
    this.scrubber.value = this.now;
    this.output.textContent = this.scrubber.ariaValueText = this.count ? this.label(this.now) : "";
  }
}
