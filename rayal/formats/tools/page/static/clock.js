// Counts active time. It stops while the tab is hidden, and once there has been no input for a while.

const IDLE_AFTER_MS = 30_000;

export class Clock {
  #counted = 0;
  #lastReading = performance.now();
  #lastInput = performance.now();
  #wasVisible = !document.hidden;

  constructor() {
    for (const name of ["pointerdown", "pointermove", "keydown", "wheel", "input", "visibilitychange"]) {
      addEventListener(name, () => this.#onInput(), { capture: true, passive: true });
    }
  }

  #onInput() {
    this.#count();
    this.#lastInput = performance.now();
    this.#wasVisible = !document.hidden;
  }

  #count() {
    const now = performance.now();
    if (this.#wasVisible) this.#counted += Math.max(0, Math.min(now, this.#lastInput + IDLE_AFTER_MS) - this.#lastReading);
    this.#lastReading = now;
  }

  /** Gives the active seconds since the last lap. */
  lap() {
    this.#count();
    const seconds = this.#counted / 1000;
    this.#counted = 0;
    return seconds;
  }
}
