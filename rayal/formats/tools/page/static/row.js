// One row: the gaps on the screen, the way back through them, and the answer that was last given.

import { stampsOf, standing } from "./answers.js";
import { readGaps, writeGaps } from "./notation.js";

export class Row {
  /** Is the answer that the row shows: the server's, unless one from this browser replaces it. @type {Saved | null} */
  answer = null;
  /** Says why the server would not take that answer. @type {string | null} */
  refusal = null;
  seconds = 0;
  /** @type {Saved[]} */
  #known = [];
  /** Holds the answers that were made without sight of the one that is shown. @type {Saved[]} */
  #rivals = [];
  /** Holds what the person has changed and not accepted, and the answer that they began from. @type {Changes | null} */
  #changes = null;
  /** Is the start with the person's earlier cuts in it. It is no change of theirs. @type {string | null} */
  #proposal = null;
  /** @type {string | undefined} */
  #start;
  /** @type {{gaps: string, at: number}[]} */
  #history = [];
  /** Is what was on the screen when the row was skipped. @type {string | null} */
  #beforeSkip = null;

  /** @param {Item} item */
  constructor(item) {
    this.item = item;
  }

  /** Says whether the stretch is shown without most of its text. Its id says so by naming it. */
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
      const gaps = Array.from(this.item.suggestion ?? guess, (gap, at) => (this.isEdge(at) && !this.item.answers ? "1" : gap));
      this.#start = this.#fitted(gaps.join(""));
    }
    return this.#start;
  }

  get gaps() {
    return this.#ownChanges?.gaps ?? this.#unchanged;
  }

  get comment() {
    return this.#ownChanges?.comment ?? this.answer?.comment ?? "";
  }

  set comment(comment) {
    this.#set(this.gaps, comment);
  }

  /** Gives the gaps as they are before any change. */
  get #unchanged() {
    const gaps = this.answer && readGaps(this.answer);
    if (gaps !== null) return this.#fitted(gaps);
    return (this.answer ? this.#beforeSkip : this.#proposal) ?? this.start;
  }

  get #stamp() {
    return this.answer?.answered_at ?? 0;
  }

  /** Gives the changes, unless another answer has come since they were begun. */
  get #ownChanges() {
    return this.#changes?.after === this.#stamp ? this.#changes : null;
  }

  /** @param {string} gaps @param {string} comment */
  #set(gaps, comment) {
    const isUnchanged = gaps === this.#unchanged && comment === (this.answer?.comment ?? "");
    this.#changes = isUnchanged ? null : { gaps, comment, after: this.#stamp };
  }

  /** Lists the person's work that the shown answer knows nothing of. Null gaps are a skip. */
  get rivals() {
    const rivals = this.#rivals.map((answer) => ({ gaps: readGaps(answer), comment: answer.comment }));
    const overtaken = this.#ownChanges ? null : this.#changes;
    if (!overtaken) return rivals;
    const isNews = overtaken.gaps !== this.gaps || (overtaken.comment && overtaken.comment !== this.comment);
    return isNews ? [...rivals, overtaken] : rivals;
  }

  /** Says whether this gap is set as the person cut earlier rows. @param {number} at */
  isProposed(at) {
    return !this.answer && this.#proposal !== null && this.#proposal[at] !== this.start[at];
  }

  get hasProposal() {
    return !this.answer && this.#proposal !== null && this.#proposal !== this.start;
  }

  /** Says whether the person has done nothing to the row, and has been proposed nothing. */
  get isFresh() {
    return !this.answer && !this.#changes && this.#proposal === null;
  }

  /** Starts the row from these gaps, as one step that can be undone. @param {string} gaps */
  propose(gaps) {
    this.#proposal = this.#fitted(gaps);
    if (this.hasProposal) this.#history.push({ gaps: this.start, at: 0 });
  }

  /** Makes sure that nothing is saved that could not be seen: no break in a cluster, no label outside the stretch.
   * @param {string} gaps */
  #fitted(gaps) {
    const fit = Array.from(this.item.allowed, (allowed, at) => (allowed === "1" ? (gaps[at] ?? "0") : "0"));
    return fit.map((gap, at) => (this.isAsked(at) ? gap : "?")).join("");
  }

  /** @returns {"open" | "edited" | "contested" | "accepted" | "skipped"} */
  get state() {
    if (this.rivals.length) return "contested";
    if (!this.answer || this.refusal || this.isUnsettled) return "open";
    if (!this.isDone) return "edited";
    return readGaps(this.answer) === null ? "skipped" : "accepted";
  }

  get isDone() {
    return Boolean(this.answer) && !this.isChanged && !this.refusal && !this.rivals.length && !this.isUnsettled;
  }

  /** Says whether the person has changed something that they have not accepted. */
  get isChanged() {
    return this.#ownChanges !== null;
  }

  /** Says whether the row lacks a break that the campaign would ask for. */
  get isUncut() {
    const { gaps, item } = this;
    return Boolean(item.needs_cut?.every((at) => gaps[at] !== "1")) && !this.comment.trim();
  }

  /** Says whether this is a dispute with a gap that the lead has not decided. */
  get isUnsettled() {
    return Boolean(this.item.answers) && this.unsure.length > 0;
  }

  /** Lists the gaps that are marked unsure. */
  get unsure() {
    return Array.from(this.gaps.matchAll(/\?/g), (mark) => mark.index).filter((at) => this.isEditable(at));
  }

  /** Gives what a gap was before it was marked unsure. @param {number} at */
  whenSure(at) {
    const earlier = [this.start, this.#unchanged, ...this.#history.map((step) => step.gaps)];
    return earlier.map((gaps) => gaps[at]).filter((gap) => gap !== "?").pop() ?? "0";
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  /** Lists the gaps on which the answers that the lead is shown do not agree, or that someone was unsure of. */
  get disputed() {
    return this.differencesAmong(this.item.answers ?? []);
  }

  /** Lists the gaps at which these cuts differ, or one is unsure. @param {{gaps: string | null}[]} cuts */
  differencesAmong(cuts) {
    const given = cuts.flatMap(({ gaps }) => gaps ?? []);
    const differs = (/** @type {number} */ at) => given.some((gaps) => gaps[at] === "?" || gaps[at] !== given[0][at]);
    return Array.from(this.item.allowed, (_, at) => at).filter((at) => this.isEditable(at) && differs(at));
  }

  /** Overwrites the gaps from `at` on, as one step that can be undone. @param {number} at @param {string} gaps */
  change(at, gaps) {
    const before = this.gaps;
    this.#set(this.#fitted(before.slice(0, at) + gaps + before.slice(at + gaps.length)), this.comment);
    if (this.gaps !== before) this.#history.push({ gaps: before, at });
  }

  /** Takes back the last change, and says where it was. */
  undo() {
    const step = this.#history.pop();
    if (step) this.#set(step.gaps, this.comment);
    return step?.at;
  }

  /** Takes every answer to the row that is known, with the server's first. @param {Saved[]} answers */
  know(answers) {
    const [answer = null, ...rivals] = standing(answers);
    if (answer?.answered_at !== this.answer?.answered_at) {
      this.#history = [];
      this.#beforeSkip = null;
    }
    this.#known = answers;
    this.#rivals = rivals;
    this.answer = answer;
    this.seconds = Math.max(this.seconds, answer?.seconds ?? 0);
  }

  /** Answers the row with what is on the screen. @param {boolean} isSkip @param {string | null} annotator @param {number} now */
  submit(isSkip, annotator, now) {
    const { id, text, issue, was } = this.item;
    const { gaps, start } = this;
    const replaces = stampsOf(this.#known);
    this.answer = {
      id,
      text,
      ...writeGaps(text, isSkip ? null : gaps),
      annotator,
      comment: this.comment,
      seconds: Math.round(this.seconds * 100) / 100,
      corrections: isSkip ? 0 : Array.from(gaps).filter((gap, at) => gap !== start[at]).length,
      answered_at: Math.max(now, ...replaces.map((stamp) => stamp + 1)),
      replaces,
      issue,
      was,
    };
    this.#changes = null;
    this.#beforeSkip = isSkip ? gaps : null;
    return this.answer;
  }

  /** @returns {Draft} */
  get draft() {
    return { id: this.item.id, seconds: this.seconds, ...this.#changes };
  }

  /** Takes up a draft. Release 0.3.0 stored gaps in each one, whether or not they were changed. @param {Draft} draft */
  resume({ seconds, gaps, comment = "", after = 0 }) {
    this.seconds = Math.max(this.seconds, seconds);
    if (gaps === undefined || (!after && !comment && gaps === this.start)) return;
    if (after === this.#stamp) this.#set(this.#fitted(gaps), comment);
    else this.#changes = { gaps: this.#fitted(gaps), comment, after };
  }
}
