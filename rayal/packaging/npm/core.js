// Runs the kernel's WebAssembly. rayal puts `packaged`, which holds the kernel, its tables and its numbers, above this.

const { EDGE, PADDING, MARGIN, MOST_PIECES, USUAL_CAPACITY } = packaged.numbers;
const { TOKENS, SPANS, PARTS, INDEX_TERMS, QUERY_TERMS, FOLDED, AS_SPANS } = packaged.questions;
const WASM_PAGE = 65536;
const MOST_BYTES = 2 ** 31;
const CODES_A_CALL = 4096;

function decode(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

/** Each writes a table into memory from the form in which it is stored. `npm/image.py` describes the forms. */
const unpackers = {
  plain(address, values) {
    new Uint8Array(memory.buffer).set(values, address);
  },
  paged(address, pages, entries, pageBytes) {
    const bytes = new Uint8Array(memory.buffer, address);
    new Uint16Array(pages.buffer).forEach((page, at) => {
      bytes.set(entries.subarray(page * pageBytes, (page + 1) * pageBytes), at * pageBytes);
    });
  },
  sparse(address, places, values, itemBytes, size, filler) {
    const bytes = new Uint8Array(memory.buffer, address, size).fill(filler);
    new Uint32Array(places.buffer).forEach((place, at) => {
      for (let byte = 0; byte < itemBytes; byte++) bytes[place * itemBytes + byte] = values[at * itemBytes + byte];
    });
  },
  scaled(address, storedWeights, steps, storedUnits) {
    const weights = new Int8Array(storedWeights.buffer);
    const units = new Float32Array(storedUnits.buffer);
    const floats = new Float32Array(memory.buffer, address);
    const width = weights.length / steps.length;
    for (let at = 0; at < weights.length; at++) floats[at] = weights[at] * units[steps[(at / width) | 0]];
  },
};

const kernel = new WebAssembly.Instance(new WebAssembly.Module(decode(packaged.kernel))).exports;
const { memory } = kernel;
const room = BigInt(packaged.room);
let capacity, stream, spanEntries;

function growTo(bytes) {
  if (bytes > memory.buffer.byteLength) memory.grow(Math.ceil((bytes - memory.buffer.byteLength) / WASM_PAGE));
}

/** Lays out, after the tables, the arrays that grow with a text, for a stream of up to this size. */
function makeRoom(size) {
  const entries = Math.ceil((MOST_PIECES * size + MARGIN) / 64) * 64;
  const end = packaged.growing.reduce((address, { itemBytes }) => address + entries * itemBytes, packaged.end);
  if (end > MOST_BYTES) throw new RangeError("This text is too long to cut at once. Split it into lines.");
  growTo(end);
  const index = new BigInt64Array(memory.buffer, packaged.room);
  let address = packaged.end;
  for (const { entry, itemBytes } of packaged.growing) {
    index.set([BigInt(address), BigInt(entries)], entry);
    address += entries * itemBytes;
  }
  capacity = size;
  stream = new Int32Array(memory.buffer, packaged.end, entries).fill(EDGE, 0, PADDING);
  spanEntries = new Int32Array(memory.buffer, packaged.spans);
}

growTo(packaged.end);
for (const [form, ...stored] of packaged.tables) {
  unpackers[form](...stored.map((value) => (typeof value === "string" ? decode(value) : value)));
}
makeRoom(USUAL_CAPACITY);
kernel.fill_trie(BigInt(packaged.rules));

/** Puts the text's code points in the stream, and gives the stream's size. */
function layOut(text) {
  if (text.length + 2 * PADDING > capacity) makeRoom(text.length + 2 * PADDING);
  const codes = stream;
  let size = PADDING;
  for (let unit = 0; unit < text.length; unit++) {
    const code = text.codePointAt(unit);
    codes[size++] = code;
    if (code > 0xffff) unit++;
  }
  for (let edge = 0; edge < PADDING; edge++) codes[size++] = EDGE;
  return size;
}

/** Gives the stream as a string, in which each edge after the first padding is a space. */
function streamAsText(size) {
  let text = "";
  for (let first = PADDING; first < size - PADDING; first += CODES_A_CALL) {
    const codes = [];
    for (let at = first; at < Math.min(first + CODES_A_CALL, size - PADDING); at++) {
      codes.push(stream[at] === EDGE ? 32 : stream[at]);
    }
    text += String.fromCodePoint(...codes);
  }
  return text;
}

/** Gives the offset in UTF-16 units of each position of the stream. */
function unitOffsets(size) {
  const offsets = Array(PADDING + 1).fill(0);
  for (let at = PADDING; at < size; at++) {
    const isPair = stream[at] > 0xffff && stream[at] !== EDGE;
    offsets.push(offsets[at] + (isPair ? 2 : 1));
  }
  return offsets;
}

function answer(typed, question) {
  if (typeof typed !== "string") throw new TypeError(`A text must be a string, not ${typeof typed}.`);
  const size = kernel.cut(room, layOut(typed), question);
  const text = question & FOLDED ? streamAsText(size) : typed;
  const offsets = text.length + 2 * PADDING > size ? unitOffsets(size) : undefined;
  const entries = spanEntries;
  const items = [];
  for (let next = PADDING; next < size; ) {
    const count = kernel.find_spans(room, next, size, question);
    for (let at = 0; at < count; at += 2) {
      const start = offsets ? offsets[entries[at]] : entries[at] - PADDING;
      const end = offsets ? offsets[entries[at + 1]] : entries[at + 1] - PADDING;
      items.push(question & AS_SPANS ? [start, end] : text.slice(start, end));
    }
    next = entries[count];
  }
  return items;
}

const segmenter = {
  segment: (text) => answer(text, TOKENS),
  spans: (text) => answer(text, SPANS),
  parts: (text) => answer(text, PARTS),
  indexTerms: (text) => answer(text, INDEX_TERMS),
  queryTerms: (text) => answer(text, QUERY_TERMS),
  version: packaged.version,
};

// Node and bundlers run this file as CommonJS, and a browser runs it as a module. `index.js` finds it either way.
globalThis[Symbol.for(packaged.key)] = segmenter;
if (typeof module === "object") module.exports = segmenter;
