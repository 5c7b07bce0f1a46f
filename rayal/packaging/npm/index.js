// A word segmenter, which rayal packaged. README.md describes it.

import { arrays } from "./data.js";
import { Reading } from "./network.js";
import { partsOf } from "./parts.js";
import { applyRules } from "./rules.js";

export { version } from "./data.js";

const reading = new Reading();

function cut(text, isExact = 0) {
  if (typeof text !== "string") throw new TypeError(`A text must be a string, not ${typeof text}.`);
  reading.read(text, isExact);
  if (arrays.built_in) applyRules(reading);
  reading.breaks[reading.length - 1] = 1;
  return reading;
}

export function segment(text) {
  const { length, breaks, units } = cut(text);
  const tokens = [];
  for (let at = 0, start = 0; at < length; at++) if (breaks[at]) tokens.push(text.slice(start, (start = units[at + 1])));
  return tokens;
}

export function spans(text) {
  const { length, breaks, units } = cut(text);
  const found = [];
  for (let at = 0, start = 0; at < length; at++) if (breaks[at]) found.push([start, (start = units[at + 1])]);
  return found;
}

export function parts(text) {
  const { units } = cut(text, 1);
  return partsOf(reading).map(([start, end]) => [units[start], units[end]]);
}
