// Reads a text as the model sees it, and has the network in network.wat score its gaps.

import * as data from "./data.js";
import { respelt, survey, traitsOf } from "./respelling.js";

const { arrays, EDGE, LONGEST, PADDING, PAGE, WINDOW, CLASSES, MARK, JOINER, PICTOGRAPH, FLAG_HALF, WHITE_SPACE } = data;
const { NIKHAHIT, SARA_AA, SARA_AM, SARA_E, SARA_AE, FIRST_TONE, LAST_TONE } = data;
const { OPENS, CLOSES, BOND_AFTER, BOND_BEFORE, SPACE } = data;
const { KIND_MASK, KINDS: RUN_KINDS, PASSED_OVER, HELD_LOGIT, INSIDE_A_PAIR } = data;
const { pages, classes, holds } = arrays;
const [normalises] = arrays.normalises;
const BLOCK = 2048;
const [BEFORE, AFTER] = [PADDING + LONGEST, WINDOW - PADDING + LONGEST];
const ROOM = BEFORE + BLOCK + AFTER + 1;
const WIDTH = arrays.table.length / arrays.steps.length;

let used = 64;
const take = (bytes) => (used += (bytes + 63) & ~63) - ((bytes + 63) & ~63);

/** A set of words has a header, a sieve of its sums' top bits, and a hash table. */
function roomForWords(hashes, topBits) {
  const bits = 33 - Math.clz32(hashes.length / 2 + 1);
  const sieveBits = 32 - Math.clz32(hashes.length / 2) + data.SIEVE_BITS;
  const slots = take((8 << bits) + 4 * hashes.length + 8);
  return { hashes, topBits, bits, sieveBits, slots, header: take(16), sieve: take(1 << (sieveBits - 3)) };
}

const sets = [
  roomForWords(arrays.words, arrays.words_sieve),
  roomForWords(arrays.word_list, arrays.word_list_sieve),
  roomForWords(arrays.other_words, []),
];
const at = {
  table: take(4 * arrays.table.length),
  ...Object.fromEntries(["hidden", "hidden_bias", "output", "output_bias"].map((name) => [name, take(arrays[name].byteLength)])),
  codes: take(4 * ROOM),
  classes: take(ROOM),
  shapes: take(8 * ROOM + 8) + 8,
  inputs: take(4 * WIDTH * ROOM),
  rough_hidden: take(arrays.rough_hidden.byteLength),
  rough_inputs: take(2 * WIDTH * ROOM),
  logits: take(4 * ROOM),
  word: take(4 * (LONGEST + 1)),
};
const memory = new WebAssembly.Memory({ initial: Math.ceil(used / 65536) });
const [bytes, words, floats] = [Uint8Array, Uint32Array, Float32Array].map((Kind) => new Kind(memory.buffer));

for (let place = 0; place < arrays.table.length; place++) {
  floats[at.table / 4 + place] = arrays.table[place] * arrays.units[arrays.steps[(place / WIDTH) | 0]];
}
for (const name of ["hidden", "hidden_bias", "output", "output_bias"]) floats.set(arrays[name], at[name] / 4);
new Int16Array(memory.buffer).set(arrays.rough_hidden, at.rough_hidden / 2);
for (const { hashes, topBits, bits, sieveBits, header, sieve, slots } of sets) {
  words.set([sieve, slots, 64 - bits, 64 - sieveBits], header / 4);
  for (const top of topBits) {
    const bit = top >>> (32 - sieveBits);
    bytes[sieve + (bit >>> 3)] |= 1 << (bit & 7);
  }
  for (let word = 0, slot = -1; word < hashes.length; word += 2) {
    slot = Math.max(slot + 1, hashes[word + 1] >>> (32 - bits));
    words.set(hashes.subarray(word, word + 2), slots / 4 + 2 * slot);
  }
}
const given = { ...at, memory, known: sets[0].header, listed: arrays.word_list.length && sets[1].header };
const kernel = new WebAssembly.Instance(new WebAssembly.Module(data.kernel), { given }).exports;
const [CODES, KINDS, LOGITS] = [at.codes / 4, at.classes, at.logits / 4];

const [CLASS, PAGE_BITS] = [CLASSES - 1, Math.log2(PAGE) | 0];
const classOf = (code) => classes[(pages[code >> PAGE_BITS] << PAGE_BITS) + (code & (PAGE - 1))];

/** Says whether up to LONGEST code points are a known word. */
export function isWord(codes) {
  words.set(codes, at.word / 4);
  return sets.some(({ header }) => kernel.isWord(header, codes.length));
}

/** One text at a time. Each array has an entry for each code point, which is about the gap after it. */
export class Reading {
  length = 0;
  #room = -1;
  /** This reads a text that is respelt. `#firsts` then says where in it each typed code point starts. */
  #inner;
  #firsts;

  /** Unless they are asked for exactly, logits that are far from zero are rough. */
  read(text, isExact) {
    this.#makeRoom(text.length);
    const { codes, units, logits, breaks } = this;
    let length = 0;
    for (let unit = 0; unit < text.length; length++) {
      codes[length] = text.codePointAt(unit);
      units[length + 1] = unit += codes[length] > 0xffff ? 2 : 1;
    }
    this.#decide(length);
    const traits = holds.length ? survey(codes, length) : 0;
    this.#firsts = undefined;
    if (traits & data.UNSETTLED) this.#scoreRespelt(isExact);
    else this.#scoreAll(isExact);
    if (traits & data.MAY_BE_HELD) this.#holdRuns();
    for (let place = 0; place < length; place++) breaks[place] = logits[place] > 0 ? 1 : 0;
  }

  /** Adds to a list what the model sees in place of a code point, and says whether that is anything. */
  addSeen(place, list) {
    const before = list.length;
    const firsts = this.#firsts;
    if (firsts) for (let piece = firsts[place]; piece < firsts[place + 1]; piece++) this.#inner.addSeen(piece, list);
    else if (this.seen[place] >= 0) list.push(this.seen[place]);
    return list.length > before;
  }

  #scoreRespelt(isExact) {
    const { length, logits, allowed } = this;
    const { codes, places } = respelt(this.codes, length);
    const inner = (this.#inner ??= new Reading());
    inner.#makeRoom(codes.length);
    inner.codes.set(codes);
    inner.#decide(codes.length);
    inner.#scoreAll(isExact);
    this.#firsts = [0];
    for (let place = 0, piece = 0; place < length; place++) {
      let logit = -Infinity;
      while (places[piece] === place) logit = inner.logits[piece++];
      this.#firsts.push(piece);
      if (logit === -Infinity) logit = INSIDE_A_PAIR;
      logits[place] = allowed[place] ? logit : -Infinity;
    }
  }

  #holdRuns() {
    const { codes, length, logits, allowed } = this;
    for (let place = 0, before = PASSED_OVER; place < length; place++) {
      const kind = traitsOf(codes[place]) & KIND_MASK;
      const hold = holds[before * RUN_KINDS + kind];
      if (hold && allowed[place - 1] && logits[place - 1] !== INSIDE_A_PAIR) logits[place - 1] = HELD_LOGIT * hold;
      if (kind !== PASSED_OVER) before = kind;
    }
  }

  #scoreAll(isExact) {
    const { length, logits, allowed } = this;
    const count = this.#normalise();
    for (let first = 0; first < count; first += BLOCK) this.#score(first, Math.min(first + BLOCK, count), count, isExact);
    for (let place = 0; place < length; place++) {
      if (!allowed[place]) logits[place] = -Infinity;
      else if (this.inside[place]) logits[place] = INSIDE_A_PAIR;
    }
  }

  #makeRoom(length) {
    const room = Math.max(length, BLOCK);
    if (length <= this.#room && this.#room <= 16 * room) return;
    this.#room = room;
    [this.codes, this.seen, this.units, this.kept] = Array.from({ length: 4 }, () => new Int32Array(room + 3));
    [this.allowed, this.inside, this.breaks] = Array.from({ length: 3 }, () => new Uint8Array(room + 3));
    this.logits = new Float32Array(room + 3);
  }

  /** No break falls after the text's end, before a combining mark, inside an emoji, or at a bond. */
  #decide(length) {
    const { codes, allowed } = this;
    this.length = length;
    codes[length] = codes[length + 1] = EDGE;
    let [flags, inEmoji, isOpenFlag] = [classOf(codes[0]), false, false];
    for (let place = 0; place < length; place++) {
      const next = classOf(codes[place + 1]);
      const own = flags & CLASS;
      const following = next & CLASS;
      inEmoji = own === PICTOGRAPH || (inEmoji && (own === MARK || own === JOINER));
      isOpenFlag = own === FLAG_HALF && !isOpenFlag;
      const isJoined = (inEmoji && own === JOINER && following === PICTOGRAPH) || (isOpenFlag && following === FLAG_HALF);
      const isPaired = flags & OPENS && next & CLOSES && (own === WHITE_SPACE) === (following === WHITE_SPACE);
      const isBonded = flags & BOND_AFTER || next & BOND_BEFORE || following === MARK;
      allowed[place] = isJoined || isPaired || isBonded || place + 1 === length ? 0 : 1;
      flags = next;
    }
  }

  /** Of two code points that spell one, the first is seen as -1 and the second as both. Gives the number that are kept. */
  #normalise() {
    const { codes, seen, inside, kept, length } = this;
    let [count, second] = [0, -1];
    for (let place = 0; place < length; place++) {
      const code = (seen[place] = codes[place]);
      inside[place] = place < second ? 1 : 0;
      if (place === second) seen[place] = code === SARA_AA ? SARA_AM : SARA_AE;
      else if (!normalises) seen[place] = code;
      else if (code < SPACE && data.BLANKS.includes(code)) seen[place] = SPACE;
      else if (code === NIKHAHIT || code === SARA_E) {
        const next = codes[place + 1];
        const vowel = code === NIKHAHIT && next >= FIRST_TONE && next <= LAST_TONE ? place + 2 : place + 1;
        const isDouble = next === SARA_E && codes[place - 1] !== SARA_E && codes[place + 2] !== SARA_E;
        if (code === NIKHAHIT ? codes[vowel] === SARA_AA : isDouble) [seen[place], inside[place], second] = [-1, 1, vowel];
      }
      if (seen[place] >= 0) kept[count++] = place;
    }
    return count;
  }

  #score(first, last, count, isExact) {
    const { seen, kept, allowed, logits } = this;
    words.fill(EDGE, CODES, CODES + BEFORE + last - first + AFTER + 1);
    for (let place = Math.max(first - BEFORE, 0), end = Math.min(count, last + AFTER); place < end; place++) {
      const own = kept[place];
      const code = (words[CODES + BEFORE + place - first] = seen[own]);
      bytes[KINDS + BEFORE + place - first] = (classOf(code) & CLASS) + CLASSES * allowed[own];
    }
    kernel.score(BEFORE, BEFORE + last - first, BEFORE + last - first + AFTER, isExact);
    for (let place = first; place < last; place++) logits[kept[place]] = floats[LOGITS + BEFORE + place - first];
  }
}
