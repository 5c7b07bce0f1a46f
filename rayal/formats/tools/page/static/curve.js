// Draws the learning curve: the words that are right in a hundred, inside their interval, against the labels learnt.

import { say } from "./phrases.js";

const BOX = { width: 360, height: 200, left: 30, right: 345, top: 10, bottom: 160 };
const TICKS = 4;

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/** Lists round whole numbers that reach from below `low` to above `high`. @param {number} low @param {number} high */
function ticksAround(low, high) {
  const rough = Math.max((high - low) / TICKS, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  const count = Math.max(Math.ceil(high / step) - first, 1) + 1;
  return Array.from({ length: count }, (_, at) => (first + at) * step);
}

/** Gives the function that places a value between the first and last ticks. @param {number[]} ticks @param {number} from @param {number} to */
function scaleOf(ticks, from, to) {
  const span = ticks[ticks.length - 1] - ticks[0];
  return (/** @type {number} */ value) => from + ((value - ticks[0]) / span) * (to - from);
}

/** @param {CurvePoint[]} points */
export function curveOf(points) {
  const last = points[points.length - 1];
  const across = ticksAround(0, last.labels);
  const up = ticksAround(100 * Math.min(...points.map(({ low }) => low)), 100 * Math.max(...points.map(({ high }) => high)));
  const x = scaleOf(across, BOX.left, BOX.right);
  const y = scaleOf(up, BOX.bottom, BOX.top);
  const line = (/** @type {"word_f1" | "low" | "high"} */ key) => points.map((point) => `${x(point.labels)},${y(100 * point[key])}`);
  const spoken = points.map((point) => say("curvePoint", point.labels, (100 * point.word_f1).toFixed(1)));
  return shape(
    "svg",
    { viewBox: `0 0 ${BOX.width} ${BOX.height}`, role: "img", "aria-label": spoken.join("; ") },
    ...up.map((tick) => shape("line", { x1: BOX.left, x2: BOX.right, y1: y(tick), y2: y(tick) })),
    ...up.map((tick) => shape("text", { x: BOX.left - 5, y: y(tick) + 4, "text-anchor": "end" }, String(tick))),
    ...across.map((tick) => shape("text", { x: x(tick), y: BOX.bottom + 17 }, tick.toLocaleString("en", { notation: "compact" }))),
    shape("text", { x: (BOX.left + BOX.right) / 2, y: BOX.height - 5 }, say("labelsLearnt")),
    shape("polygon", { points: [...line("low"), ...line("high").reverse()].join(" ") }),
    shape("polyline", { points: line("word_f1").join(" ") }),
    ...points.map((point, at) => shape("circle", { cx: x(point.labels), cy: y(100 * point.word_f1), r: 3 }, shape("title", {}, spoken[at]))),
  );
}
