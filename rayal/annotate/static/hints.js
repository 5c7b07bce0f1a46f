// Remembers how this person cut strings in the rows they accepted, and finds where the open row differs.

import { readGaps } from "./notation.js";

const MOST_WORDS = 3;
const MOST_HINTS = 4;
const ROWS_AT_A_TIME = 200;

/**
 * Lists each run of up to three words that has a break at both ends, and no white space or unknown gap.
 * @param {string} text @param {string} gaps
 */
function runsOfWords(text, gaps) {
  const letters = Array.from(text);
  const cuts = [0, ...Array.from(gaps.matchAll(/1/g), (found) => found.index + 1), letters.length];
  const runs = [];
  for (let words = 1; words <= MOST_WORDS; words++) {
    for (let first = 0; first + words < cuts.length; first++) {
      const [start, end] = [cuts[first], cuts[first + words]];
      const run = { start, end, text: letters.slice(start, end).join(""), gaps: gaps.slice(start, end - 1) };
      if (run.gaps && !run.gaps.includes("?") && !/\s/.test(run.text)) runs.push(run);
    }
  }
  return runs;
}

export class Hints {
  /** Maps a string to how often each cut of it was accepted. @type {Map<string, Map<string, number>>} */
  #cuts = new Map();
  /** Maps each text that has been counted to its gaps. @type {Map<string, string>} */
  #counted = new Map();
  /** @type {Saved[]} */
  #queue = [];

  /** Counts an answer in place of any earlier one for its text. Thousands are counted between frames.
   * @param {Saved} answer */
  learn(answer) {
    if (this.#queue.push(answer) === 1) setTimeout(() => this.#catchUp());
  }

  #catchUp() {
    for (const answer of this.#queue.splice(0, ROWS_AT_A_TIME)) this.#replace(answer.text, readGaps(answer));
    if (this.#queue.length) setTimeout(() => this.#catchUp());
  }

  /** @param {string} text @param {string | null} gaps */
  #replace(text, gaps) {
    const before = this.#counted.get(text) ?? null;
    if (before === gaps) return;
    if (before !== null) this.#count(text, before, -1);
    if (gaps !== null) this.#count(text, gaps, 1);
    if (gaps === null) this.#counted.delete(text);
    else this.#counted.set(text, gaps);
  }

  /** @param {string} text @param {string} gaps @param {number} step */
  #count(text, gaps, step) {
    for (const run of runsOfWords(text, gaps)) {
      const cuts = this.#cuts.get(run.text) ?? new Map();
      this.#cuts.set(run.text, cuts.set(run.gaps, (cuts.get(run.gaps) ?? 0) + step));
    }
  }

  /**
   * Finds the strings that this person has more often cut in another way. An earlier answer to the same text is
   * left out, because a row that is asked again must get a fresh opinion.
   * @param {string} text @param {string} gaps
   * @returns {Hint[]}
   */
  find(text, gaps) {
    if (this.#queue.length <= ROWS_AT_A_TIME) this.#catchUp();
    const own = this.#counted.get(text) ?? null;
    this.#replace(text, null);
    /** @type {(Hint & {end: number})[]} */
    const found = [];
    for (const run of runsOfWords(text, gaps)) {
      const cuts = this.#cuts.get(run.text);
      if (!cuts || found.some(({ start, end }) => start < run.end && run.start < end)) continue;
      const [usual, count] = [...cuts].reduce((best, cut) => (cut[1] > best[1] ? cut : best));
      if (count > (cuts.get(run.gaps) ?? 0)) found.push({ ...run, gaps: usual, count });
    }
    this.#replace(text, own);
    return found.toSorted((a, b) => a.start - b.start).slice(0, MOST_HINTS);
  }
}
