// Remembers how this person cut strings in the rows they accepted, and finds where the open row differs.

import { readGaps } from "./notation.js";

/** @import { Row } from "./row.js" */

const MOST_WORDS = { learnt: 3, sought: 9 };
const MOST_HINTS = 4;
const ROWS_AT_A_TIME = 200;
/** A corrected string of this many code points is taken for the same one even where no break is suggested around it. */
const SURELY_THE_SAME = 8;
/** A shorter string that was split is often another word elsewhere, so its cut is only offered. */
const SHORTEST_SPLIT = 5;

/** @param {string[]} letters @param {string} gaps @param {number} start @param {number} end */
function runOf(letters, gaps, start, end) {
  return { start, end, text: letters.slice(start, end).join(""), gaps: gaps.slice(start, end - 1) };
}

/** Gives the places where words start or end. @param {string} gaps */
function cutsOf(gaps) {
  return [0, ...Array.from(gaps.matchAll(/1/g), (found) => found.index + 1), gaps.length + 1];
}

/** @param {{text: string, gaps: string}} run */
function isTelling({ text, gaps }) {
  return Boolean(gaps) && !gaps.includes("?") && text.trim() === text;
}

/** Lists each run of up to so many words. @param {string} text @param {string} gaps @param {number} most */
function runsOfWords(text, gaps, most) {
  const [letters, cuts] = [Array.from(text), cutsOf(gaps)];
  const runs = [];
  for (let words = 1; words <= most; words++) {
    for (let first = 0; first + words < cuts.length; first++) runs.push(runOf(letters, gaps, cuts[first], cuts[first + words]));
  }
  return runs.filter(isTelling);
}

/** Lists the shortest runs that are cut otherwise than was suggested. @param {string} text @param {string} gaps @param {string} suggested */
function correctionsIn(text, gaps, suggested) {
  const [letters, theirs] = [Array.from(text), new Set(cutsOf(suggested))];
  const shared = cutsOf(gaps).filter((cut) => theirs.has(cut));
  const runs = shared.slice(1).map((end, at) => runOf(letters, gaps, shared[at], end));
  return runs.filter((run) => isTelling(run) && run.gaps !== suggested.slice(run.start, run.end - 1));
}

export class Hints {
  /** Maps a string to how often each cut of it was accepted. @type {Map<string, Map<string, number>>} */
  #cuts = new Map();
  /** Maps each text that has been counted to its gaps. @type {Map<string, string>} */
  #counted = new Map();
  /** Maps each string that was corrected to its latest cut, and the text that it was in. @type {Map<string, {gaps: string, within: string}>} */
  #corrected = new Map();
  /** @type {[Saved, Row][]} */
  #queue = [];

  /** Counts an answer in place of any earlier one for its text. Thousands are counted between frames.
   * @param {Saved} answer @param {Row} row */
  learn(answer, row) {
    if (this.#queue.push([answer, row]) === 1) setTimeout(() => this.#catchUp());
  }

  #catchUp() {
    for (const [answer, row] of this.#queue.splice(0, ROWS_AT_A_TIME)) {
      const gaps = readGaps(answer);
      for (const [text, { within }] of this.#counted.has(answer.text) ? this.#corrected : []) {
        if (within === answer.text) this.#corrected.delete(text);
      }
      this.#replace(answer.text, gaps);
      if (gaps === null || !answer.corrections) continue;
      for (const run of correctionsIn(answer.text, gaps, row.start)) this.#corrected.set(run.text, { gaps: run.gaps, within: answer.text });
    }
    if (this.#queue.length) setTimeout(() => this.#catchUp());
  }

  /** Gives a fresh row the corrections that this person has made in others, unless they have more often left that cut.
   * @param {Row} row */
  applyTo(row) {
    if (!row.isFresh || row.item.answers) return;
    if (this.#queue.length <= ROWS_AT_A_TIME) this.#catchUp();
    const { text } = row.item;
    let gaps = `1${row.start}1`;
    for (const [string, own] of this.#corrected) {
      const cuts = this.#cuts.get(string) ?? new Map();
      if (own.gaps.includes("1") && own.gaps.length + 1 < SHORTEST_SPLIT) continue;
      if (own.within === text || Math.max(...cuts.values()) > (cuts.get(own.gaps) ?? 1)) continue;
      for (let found = text.indexOf(string); found >= 0; found = text.indexOf(string, found + string.length)) {
        const start = Array.from(text.slice(0, found)).length;
        const end = start + own.gaps.length + 1;
        const isApart = gaps[start] === "1" && gaps[end] === "1";
        if (isApart || end - start >= SURELY_THE_SAME) gaps = `${gaps.slice(0, start)}1${own.gaps}1${gaps.slice(end + 1)}`;
      }
    }
    row.propose(gaps.slice(1, -1));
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
    for (const run of runsOfWords(text, gaps, MOST_WORDS.learnt)) {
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
    for (const run of runsOfWords(text, gaps, MOST_WORDS.sought)) {
      const cuts = this.#cuts.get(run.text);
      if (!cuts || found.some(({ start, end }) => start < run.end && run.start < end)) continue;
      const [usual, count] = [...cuts].reduce((best, cut) => (cut[1] > best[1] ? cut : best));
      if (count > (cuts.get(run.gaps) ?? 0)) found.push({ ...run, gaps: usual, count });
    }
    this.#replace(text, own);
    return found.sort((a, b) => a.start - b.start).slice(0, MOST_HINTS);
  }
}
