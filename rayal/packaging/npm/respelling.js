// Respells a text as runtime/respelling.py does.

import * as data from "./data.js";

const { arrays, PAGE, UNSETTLED, RANK_SHIFT, ROW_SHIFT, ROW_MASK, MOST_PIECES, CODE_BITS, CODE_MASK } = data;
const { FIRST_INITIAL, INITIALS, FIRST_VOWEL, VOWELS, NO_FINAL, FINALS, FIRST_SYLLABLE, SYLLABLES } = data;
const { trait_pages: pages, traits, pieces } = arrays;
const PAGE_BITS = Math.log2(PAGE) | 0;

export const traitsOf = (code) => traits[(pages[code >> PAGE_BITS] << PAGE_BITS) + (code & (PAGE - 1))];
const rankOf = (code) => traitsOf(code) >>> RANK_SHIFT;
const isBelow = (number, count) => number >= 0 && number < count;

const pairs = new Map();
for (const pair of new BigInt64Array(arrays.pairs.buffer)) {
  pairs.set(Number(pair >> BigInt(CODE_BITS)), Number(pair & BigInt(CODE_MASK)));
}

/** Gives the union of the codes' traits, with UNSETTLED if any marks are out of order. */
export function survey(codes, length) {
  let union = 0;
  for (let at = 0, lastRank = 0; at < length; at++) {
    const trait = traitsOf(codes[at]);
    const rank = trait >>> RANK_SHIFT;
    union |= rank && rank < lastRank ? trait | UNSETTLED : trait;
    lastRank = rank;
  }
  return union;
}

/** Gives the new codes, and for each the place of the typed code whose gap follows it. */
export function respelt(typed, length) {
  const { codes, places } = takenApart(typed, length);
  orderMarks(codes, (at) => rankOf(codes[at]));
  if (codes.includes(data.COENG)) {
    orderMarks(codes, (at) => subscriptRank(codes, at) || subscriptRank(codes, at - 1) || rankOf(codes[at]));
  }
  for (let round = 0; round < data.JOINING_ROUNDS; round++) if (!joinPairs(codes, places)) break;
  return { codes, places };
}

function takenApart(typed, length) {
  const [codes, places] = [[], []];
  for (let at = 0; at < length; at++) {
    const row = (traitsOf(typed[at]) >>> ROW_SHIFT) & ROW_MASK;
    if (!row) codes.push(typed[at]);
    for (let piece = row * MOST_PIECES; piece < (row + 1) * MOST_PIECES && pieces[piece]; piece++) codes.push(pieces[piece]);
    while (places.length < codes.length) places.push(at);
    if (places.length) places[places.length - 1] = at; // what has no piece stays with what is before it
  }
  return { codes, places };
}

function subscriptRank(codes, coeng) {
  if (codes[coeng] !== data.COENG) return 0;
  const letter = codes[coeng + 1] - data.FIRST_SUBSCRIPT;
  return isBelow(letter, data.SUBSCRIPTS) ? letter + 1 : 0;
}

function orderMarks(codes, rankAt) {
  for (let at = 0, start = 0; at <= codes.length; at++) {
    if (at < codes.length && rankAt(at)) continue;
    if (at - start > 1) {
      const marks = codes.slice(start, at).map((code, place) => ({ code, rank: rankAt(start + place) }));
      marks.sort((first, second) => first.rank - second.rank);
      for (const { code } of marks) codes[start++] = code;
    }
    start = at + 1;
  }
}

/** Joins pairs in place, and says whether there were any. Of pairs that overlap, only the first is joined. */
function joinPairs(codes, places) {
  let size = 0;
  for (let at = 0, previous = 0, followsPair = false; at < codes.length; at++) {
    const code = codes[at];
    const joined = traitsOf(code) & UNSETTLED ? joinedFrom(previous, code) : 0;
    if (joined && !followsPair) codes[size - 1] = joined;
    else codes[size++] = code;
    places[size - 1] = places[at];
    previous = code;
    followsPair = joined !== 0;
  }
  const isShorter = size < codes.length;
  codes.length = places.length = size;
  return isShorter;
}

function joinedFrom(first, second) {
  const initial = first - FIRST_INITIAL;
  const vowel = second - FIRST_VOWEL;
  if (isBelow(initial, INITIALS) && isBelow(vowel, VOWELS)) return FIRST_SYLLABLE + (initial * VOWELS + vowel) * FINALS;
  const syllable = first - FIRST_SYLLABLE;
  const final = second - NO_FINAL;
  if (isBelow(syllable, SYLLABLES) && syllable % FINALS === 0 && isBelow(final - 1, FINALS - 1)) return first + final;
  return pairs.get(first * (CODE_MASK + 1) + second) ?? 0;
}
