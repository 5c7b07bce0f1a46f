// Applies the dictionary and the built-in rules, as runtime/rules.py does.

import { arrays, BLANK, BUILT_IN, FLAGS, HOLDS_LAST, HOLDS_NEXT, ON_THE_LAST, PAGE, PATTERNS, SCRIPT, SPACED } from "./data.js";

const { kind_pages: pages, kinds, entry_codes: entryCodes, entry_breaks: entryBreaks, entry_offsets: offsets } = arrays;
const isOn = (name) => Boolean(arrays.built_in?.[BUILT_IN.indexOf(name)]);
const [addsScripts, addsSpaces] = [isOn("script"), isOn("space")];
const patterns = Object.keys(PATTERNS).filter(isOn).map((name) => [PATTERNS[name][0], new RegExp(PATTERNS[name][1], "gi")]);

/** The dictionary is a trie. An edge's key is its state and its code, and an entry is known by where it ends. */
const [edges, entries] = [new Map(), new Map()];
const keyOf = (state, code) => state * 0x200000 + code;
for (let entry = 0; entry + 2 < (offsets?.length ?? 0); entry += 2) {
  let state = 0;
  for (const code of entryCodes.subarray(offsets[entry], offsets[entry + 2])) {
    if (!edges.has(keyOf(state, code))) edges.set(keyOf(state, code), edges.size + 1);
    state = edges.get(keyOf(state, code));
  }
  entries.set(state, offsets[entry + 2]);
}

/** Gives where the longest match of a pattern from each code point ends. */
function matchesIn(own) {
  const [ends, signs] = [[], []];
  for (const [byte, pattern] of patterns) {
    signs[byte] ??= own.reduce((text, kind) => text + String.fromCharCode((kind >>> (8 * byte)) & 0xff), "");
    for (let found; (found = pattern.exec(signs[byte])); ) ends[found.index] = Math.max(ends[found.index] ?? 0, pattern.lastIndex);
  }
  return ends;
}

export function applyRules({ codes, length, allowed, breaks }) {
  const [own, isEdge] = [[], []];
  for (let at = 0; at < length; at++) own.push(kinds[pages[(codes[at] / PAGE) | 0] * PAGE + (codes[at] % PAGE)]);
  for (let at = 0, script = 0; at < length - 1; at++) {
    const flags = own[at] >>> (8 * FLAGS);
    const next = own[at + 1] >>> (8 * FLAGS);
    const nextScript = own[at + 1] >>> (8 * SCRIPT);
    isEdge.push(allowed[at] === 1 && !(flags & HOLDS_NEXT || next & HOLDS_LAST || flags & next & SPACED));
    if (!(flags & ON_THE_LAST)) script = own[at] >>> (8 * SCRIPT);
    const changesScript = script !== nextScript && script && nextScript;
    if (allowed[at] && ((addsScripts && changesScript) || (addsSpaces && (flags ^ next) & BLANK))) breaks[at] = 1;
  }
  const ends = matchesIn(own);
  for (let start = 0; start < length; ) {
    let end = ends[start] ?? 0;
    let entry = 0;
    const reach = !start || isEdge[start - 1] ? length : start;
    for (let at = start, state = 0; at < reach; at++) {
      if (!(state = edges.get(keyOf(state, codes[at])))) break;
      if (entries.has(state) && at + 1 >= end && (at + 1 === length || isEdge[at])) [end, entry] = [at + 1, entries.get(state)];
    }
    for (let at = start; at < end - 1; at++) breaks[at] = entry && entryBreaks[entry - end + at];
    if (end && start && isEdge[start - 1]) breaks[start - 1] = 1;
    if (end && isEdge[end - 1]) breaks[end - 1] = 1;
    start = Math.max(end, start + 1);
  }
}
