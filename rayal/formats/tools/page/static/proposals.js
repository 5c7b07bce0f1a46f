// Cuts a fresh row as this person has cut earlier ones. Places count code points, and place `i` is before letter `i`.

/** @import { Row } from "./row.js" */

const LONGEST_WORD = 40;
const LATIN_OR_DIGITS = /^[\p{sc=Latin}\p{Nd}]{2}$/u;

/** A row's letters, and a mark for each place from the start of the row to its end. */
class Cut {
  /** @param {Row} row */
  constructor(row) {
    this.letters = Array.from(row.item.text);
    this.marks = Array.from(`1${row.start}1`);
    this.allowed = `1${row.item.allowed}1`;
  }

  get gaps() {
    return this.marks.slice(1, -1).join("");
  }

  /** Says whether a word may start or end here. A number or a Latin word is never cut anew. @param {number} place */
  mayBreak(place) {
    const isInRun = place > 0 && LATIN_OR_DIGITS.test(this.letters.slice(place - 1, place + 1).join(""));
    return this.marks[place] === "1" || (this.allowed[place] === "1" && !isInRun);
  }

  /** Gives the end of the longest of these words that starts here, or 0. @param {number} start @param {(word: string) => boolean} isWord */
  longestFrom(start, isWord) {
    if (!this.mayBreak(start)) return 0;
    let word = "";
    let longest = 0;
    for (const [at, letter] of this.letters.slice(start, start + LONGEST_WORD).entries()) {
      word += letter;
      if (isWord(word) && this.mayBreak(start + at + 1)) longest = start + at + 1;
    }
    return longest;
  }

  /** Sets a string apart, with these gaps inside it. @param {number} start @param {string} gaps */
  set(start, gaps) {
    this.marks.splice(start, gaps.length + 2, "1", ...gaps, "1");
  }

  /** Reads from the left, and sets the longest known word apart wherever `isWanted` agrees.
   * @param {(word: string) => boolean} isKnown @param {(word: string) => boolean} isWanted */
  matchWords(isKnown, isWanted) {
    for (let start = 0; start < this.letters.length; ) {
      const end = this.longestFrom(start, isKnown);
      if (end && isWanted(this.letters.slice(start, end).join(""))) this.set(start, "0".repeat(end - start - 1));
      start = end || start + 1;
    }
  }
}

/** Cuts a row that has no suggestion, by the words that were accepted. @param {Row} row @param {(word: string) => boolean} isWord */
export function cutByWords(row, isWord) {
  const cut = new Cut(row);
  cut.matchWords(isWord, () => true);
  return cut.gaps;
}

/**
 * Brings a person's corrections to a suggestion. A string gets its corrected cut where the suggestion sets it apart.
 * A long word is set apart wherever it is, unless it is part of a longer one that the person has accepted.
 * @param {Row} row @param {Map<string, string>} strings
 * @param {(word: string) => boolean} isLongWord @param {(word: string) => boolean} wasCorrected
 */
export function withCorrections(row, strings, isLongWord, wasCorrected) {
  const cut = new Cut(row);
  const { text } = row.item;
  for (const [string, gaps] of strings) {
    for (let found = text.indexOf(string); found >= 0; found = text.indexOf(string, found + string.length)) {
      const start = Array.from(text.slice(0, found)).length;
      if (cut.marks[start] === "1" && cut.marks[start + gaps.length + 1] === "1") cut.set(start, gaps);
    }
  }
  cut.matchWords(isLongWord, wasCorrected);
  return cut.gaps;
}
