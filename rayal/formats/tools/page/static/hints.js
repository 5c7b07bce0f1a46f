// Remembers how this person cut strings in the rows they accepted, and finds where the open row differs.

import { readGaps } from "./notation.js";
import { cutByWords, withCorrections } from "./proposals.js";

/** @import { Row } from "./row.js" */

const MOST_WORDS = { learnt: 3, sought: 9 };
const MOST_HINTS = 4;
const ROWS_AT_A_TIME = 200;
/** A corrected word of this many code points is taken for the same one even where no break is suggested around it. */
const LONG_WORD = 5;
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
  return !gaps.includes("?") && text.trim() === text;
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

/** Lists the words that the suggestion did not have. @param {string} text @param {string} gaps @param {string} suggested */
function newWordsIn(text, gaps, suggested) {
  const marks = `1${suggested}1`;
  return runsOfWords(text, gaps, 1).filter((word) => marks.slice(word.start, word.end + 1) !== `1${word.gaps}1`);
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
      if (gaps === null || row.item.suggestion === null || !answer.corrections) continue;
      const runs = [...correctionsIn(answer.text, gaps, row.start), ...newWordsIn(answer.text, gaps, row.start)];
      for (const run of runs) this.#corrected.set(run.text, { gaps: run.gaps, within: answer.text });
    }
    if (this.#queue.length) setTimeout(() => this.#catchUp());
  }

  /** Starts a fresh row from this person's earlier cuts. @param {Row} row */
  applyTo(row) {
    if (!row.isFresh || row.item.answers) return;
    const { text, suggestion } = row.item;
    const isWord = (/** @type {string} */ word) => this.#cuts.has(word) && this.#isUsual(word, "0".repeat(Array.from(word).length - 1));
    const isLongWord = (/** @type {string} */ word) => word.length >= LONG_WORD && isWord(word);
    this.#without(text, () => {
      if (suggestion === null) return row.propose(cutByWords(row, isWord));
      const corrections = this.#correctionsFor(text);
      row.propose(withCorrections(row, corrections, isLongWord, (word) => corrections.has(word)));
    });
  }

  /** Says whether the person has cut a string so, and no more often in another way. @param {string} string @param {string} gaps */
  #isUsual(string, gaps) {
    const cuts = this.#cuts.get(string);
    const count = cuts?.get(gaps) ?? 0;
    return count > 0 && count >= Math.max(...(cuts?.values() ?? []));
  }

  /** Maps each corrected string in a text to its cut, unless the person has more often left another. @param {string} text */
  #correctionsFor(text) {
    /** @type {Map<string, string>} */
    const corrections = new Map();
    for (const [string, { gaps, within }] of this.#corrected) {
      if (within === text || !text.includes(string)) continue;
      const isShortSplit = gaps.includes("1") && gaps.length + 1 < SHORTEST_SPLIT;
      if (!isShortSplit && (!this.#cuts.has(string) || this.#isUsual(string, gaps))) corrections.set(string, gaps);
    }
    return corrections;
  }

  /** Leaves out any earlier answer to this text for a moment, because a row that is asked again must get a fresh opinion.
   * @template T @param {string} text @param {() => T} act */
  #without(text, act) {
    if (this.#queue.length <= ROWS_AT_A_TIME) this.#catchUp();
    const earlier = this.#counted.get(text) ?? null;
    this.#replace(text, null);
    const result = act();
    this.#replace(text, earlier);
    return result;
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

  /** Finds the strings that this person has more often cut in another way. @param {string} text @param {string} gaps
   * @returns {Hint[]} */
  find(text, gaps) {
    return this.#without(text, () => {
      /** @type {(Hint & {end: number})[]} */
      const hints = [];
      for (const run of runsOfWords(text, gaps, MOST_WORDS.sought)) {
        const cuts = this.#cuts.get(run.text);
        if (!cuts || hints.some(({ start, end }) => start < run.end && run.start < end)) continue;
        const [usual, count] = [...cuts].reduce((best, cut) => (cut[1] > best[1] ? cut : best));
        if (count > (cuts.get(run.gaps) ?? 0)) hints.push({ ...run, gaps: usual, count });
      }
      return hints.sort((a, b) => a.start - b.start).slice(0, MOST_HINTS);
    });
  }
}
