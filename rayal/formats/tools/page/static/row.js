// One row: the gaps on the screen, the way back through them, and the answer that was last given.

import { readGaps, writeGaps } from "./notation.js";

export class Row {
  /** @type {Saved | null} */
  answer = null;
  /** Is null until the person changes a gap. @type {string | null} */
  #edited = null;
  /** @type {string | undefined} */
  #start;
  /** @type {{gaps: string, at: number}[]} */
  #history = [];
  /** Is what was on the screen when the row was skipped. @type {string | null} */
  #beforeSkip = null;
  /** Lists the gaps that were set from the person's earlier corrections. @type {Set<number> | null} */
  ownGaps = null;
  /** Is an answer from another device, which the changes on this one were made without seeing. @type {Saved | null} */
  unseen = null;
  comment = "";
  seconds = 0;

  /** @param {Item} item */
  constructor(item) {
    this.item = item;
  }

  /** Says whether the stretch is shown without the rest of its text. Its id says so by naming it. */
  get standsAlone() {
    return this.item.stretch !== null && /_\d+_\d+$/.test(this.item.id);
  }

  /** Says whether this gap is an edge of the stretch that may be said to cut a word. @param {number} at */
  isEdge(at) {
    if (!this.standsAlone || !this.item.stretch?.includes(at + 1)) return false;
    return !this.item.answers || ["0", "1"].every((vote) => this.item.answers?.some(({ gaps }) => gaps?.[at] === vote));
  }

  /** Says whether the row's question includes this gap. @param {number} at */
  isAsked(at) {
    const [start, end] = this.item.stretch ?? [0, Infinity];
    return (start <= at && at < end - 1) || this.isEdge(at);
  }

  /** @param {number} at */
  isEditable(at) {
    return this.item.allowed[at] === "1" && this.isAsked(at);
  }

  /** Gives the gaps that the row starts with: the suggestion, or else a break on each side of white space. */
  get start() {
    if (this.#start === undefined) {
      const blank = Array.from(this.item.text, (letter) => /\s/.test(letter));
      const guess = blank.slice(1).map((isBlank, at) => (isBlank === blank[at] ? "0" : "1"));
      const gaps = Array.from(this.item.suggestion ?? guess, (gap, at) => (this.isEdge(at) ? "1" : gap));
      this.#start = this.#fitted(gaps.join(""));
    }
    return this.#start;
  }

  get gaps() {
    return this.#edited ?? this.#answered;
  }

  get #answered() {
    const gaps = this.answer && readGaps(this.answer);
    return gaps === null ? (this.#beforeSkip ?? this.start) : this.#fitted(gaps);
  }

  /** Makes sure that nothing is saved that could not be seen: no break in a cluster, no label outside the stretch.
   * @param {string} gaps */
  #fitted(gaps) {
    const fit = Array.from(this.item.allowed, (allowed, at) => (allowed === "1" ? (gaps[at] ?? "0") : "0"));
    return fit.map((gap, at) => (this.isAsked(at) ? gap : "?")).join("");
  }

  /** @returns {"open" | "edited" | "accepted" | "skipped"} */
  get state() {
    if (!this.answer) return "open";
    if (!this.isDone) return "edited";
    return readGaps(this.answer) === null ? "skipped" : "accepted";
  }

  get isDone() {
    if (!this.answer || this.comment !== (this.answer.comment ?? "")) return false;
    return this.#edited === null || this.#edited === this.#answered;
  }

  /** Says whether the person has changed anything in the row by hand. */
  get isBegun() {
    if (this.#edited === null || this.#edited === this.start) return Boolean(this.comment);
    return Boolean(this.comment) || this.#history.length !== (this.ownGaps?.size ? 1 : -1);
  }

  /** Says whether the row has had no break at all, although it is too long for one word. */
  get isUncut() {
    return Boolean(this.item.needs_cut) && this.gaps === this.start && !this.comment.trim();
  }

  /** Gives what a gap was before it was marked unsure. @param {number} at */
  whenSure(at) {
    const earlier = [this.start, this.#answered, ...this.#history.map((step) => step.gaps)];
    return earlier.map((gaps) => gaps[at]).filter((gap) => gap !== "?").pop() ?? "0";
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  /** Lists the gaps on which the answers that the lead is shown do not agree, or that someone was unsure of. */
  get disputed() {
    const given = (this.item.answers ?? []).flatMap(({ gaps }) => gaps ?? []);
    const differs = (/** @type {number} */ at) => given.some((gaps) => gaps[at] === "?" || gaps[at] !== given[0][at]);
    return Array.from(this.item.allowed, (_, at) => at).filter((at) => this.isEditable(at) && differs(at));
  }

  /** Overwrites the gaps from `at` on, as one step that can be undone. @param {number} at @param {string} gaps */
  change(at, gaps) {
    const before = this.gaps;
    this.#edited = this.#fitted(before.slice(0, at) + gaps + before.slice(at + gaps.length));
    if (this.#edited !== before) this.#history.push({ gaps: before, at });
  }

  /** Takes back the last change, and says where it was. */
  undo() {
    const step = this.#history.pop();
    if (step) this.#edited = step.gaps;
    return step?.at;
  }

  /** Keeps what is on the screen as a change to an answer that it was made without seeing. @param {Saved} answer */
  giveWayTo(answer) {
    const { gaps, comment } = this;
    [this.answer, this.unseen, this.#edited, this.comment] = [answer, answer, gaps, comment];
  }

  /** Takes an answer. Changes that are not accepted yet are kept. @param {Saved} answer */
  take(answer) {
    if (this.comment === (this.answer?.comment ?? "")) this.comment = answer.comment ?? "";
    if (this.#edited !== null && this.#edited === this.#answered) this.#edited = null;
    this.answer = answer;
    this.seconds = Math.max(this.seconds, answer.seconds ?? 0);
  }

  /** Answers the row with what is on the screen. @param {boolean} isSkip @param {string | null} annotator @param {number} now */
  submit(isSkip, annotator, now) {
    const { id, text, issue, was } = this.item;
    const replaces = this.answer ? [...(this.answer.replaces ?? []), this.answer.answered_at] : [];
    const { gaps, start } = this;
    this.answer = {
      id,
      text,
      ...writeGaps(text, isSkip ? null : gaps),
      annotator,
      comment: this.comment,
      seconds: Math.round(this.seconds * 100) / 100,
      corrections: isSkip ? 0 : Array.from(gaps).filter((gap, at) => gap !== start[at]).length,
      answered_at: Math.max(now, (this.answer?.answered_at ?? 0) + 1),
      replaces,
      issue,
      was,
    };
    [this.#edited, this.unseen, this.#beforeSkip] = [null, null, isSkip ? gaps : null];
    return this.answer;
  }

  /** @returns {Draft} */
  get draft() {
    const { gaps, comment, seconds } = this;
    return { id: this.item.id, gaps, comment, seconds, after: this.answer?.answered_at ?? 0 };
  }

  /** Takes up a draft, unless the row has been answered since. @param {Draft} draft */
  resume(draft) {
    if (draft.after !== (this.answer?.answered_at ?? 0)) return;
    this.#edited = this.#fitted(draft.gaps);
    this.comment = draft.comment;
    this.seconds = Math.max(this.seconds, draft.seconds);
  }
}
