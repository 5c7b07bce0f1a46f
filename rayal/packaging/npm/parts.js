// Finds the words inside each token, as runtime/parts.py does. Spans count code points.

import { LEAST_LOGIT, LEAST_REST, LONGEST, LONGEST_TOKEN, SPACE, SURE_PIECE } from "./data.js";
import { isWord } from "./network.js";

export function partsOf(reading) {
  const found = [];
  for (let end = 1, start = 0; end <= reading.length; end++) {
    if (!reading.breaks[end - 1]) continue;
    found.push([start, end]);
    if (end - start > 2 && end - start <= LONGEST_TOKEN) found.push(...inside(reading, start, end));
    start = end;
  }
  return found;
}

function inside(reading, first, last) {
  const places = [first];
  for (let at = first + 1; at <= last; at++) if (at === last || reading.allowed[at - 1]) places.push(at);
  const keyOf = (start, end) => (start - first) * (LONGEST_TOKEN + 1) + end - first;
  const known = new Map();
  for (const start of places) {
    const codes = [];
    for (let at = start; at < last; at++) {
      if (!reading.addSeen(at, codes)) continue;
      if (codes.length > LONGEST) break;
      if (places.includes(at + 1) && isWord(codes)) known.set(keyOf(start, at + 1), [start, at + 1]);
    }
  }
  const isKnown = (start, end) => known.has(keyOf(start, end));
  const [pieces, waiting] = [new Map(), [[first, last]]];
  for (const [start, end] of waiting) {
    for (const piece of cover(reading, places.filter((at) => start <= at && at <= end), isKnown)) {
      pieces.set(keyOf(...piece), piece);
      if (isKnown(...piece)) waiting.push(piece);
    }
  }
  const cuts = new Set([first, last, ...[...pieces.values()].flat()]);
  for (const [key, word] of known) if (word.every((at) => cuts.has(at)) && key !== keyOf(first, last)) pieces.set(key, word);
  return [...pieces.values()].sort((a, b) => a[0] - b[0] || b[1] - a[1]);
}

function cover({ codes, logits }, places, isKnown) {
  const [first, last] = [places[0], places[places.length - 1]];
  const best = [{ outside: 0, count: 0, doubts: 0, words: [] }];
  for (let index = 1; index < places.length; index++) {
    const end = places[index];
    const doubt = end === last ? 0 : -Math.floor(logits[end - 1]);
    for (let from = 0; from < index; from++) {
      const [start, before, least] = [places[from], best[from], best[index]];
      const fits = isKnown(start, end) && end - start < last - first;
      if (!fits && from + 1 < index) continue;
      const outside = before.outside + (fits || codes[start] === SPACE ? 0 : end - start);
      const [count, doubts] = [before.count + 1, before.doubts + doubt];
      if (least && (outside - least.outside || count - least.count || doubts - least.doubts) >= 0) continue;
      best[index] = { outside, count, doubts, words: fits ? [...before.words, [start, end]] : before.words };
    }
  }
  const { outside, words } = best.pop();
  if (!outside) return words;
  const isClear = (at) => at === first || at === last || logits[at - 1] >= LEAST_LOGIT || codes[at - 1] === SPACE || codes[at] === SPACE;
  const sure = words.filter(([start, end]) => end - start >= SURE_PIECE || (isClear(start) && isClear(end)));
  const edges = [first, ...sure.flat(), last];
  for (let at = 0; at < edges.length; at += 2) {
    const [start, end] = [edges[at] + (codes[edges[at]] === SPACE), edges[at + 1] - (codes[edges[at + 1] - 1] === SPACE)];
    if (LEAST_REST <= end - start && end - start < last - first) sure.push([start, end]);
  }
  return sure;
}
