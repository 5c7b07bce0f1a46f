// Draws a row as clusters with a target on every gap. A change only repaints: no target ever moves under the pointer.

import { element } from "./dom.js";
import { say } from "./phrases.js";

/** @import { Row } from "./row.js" */

const HOLD_MS = 500;
const LONG_ROW = 100;
const CLUSTERS_KEPT_TOGETHER = 8;
const CONTEXT_CLUSTERS = 10;
const PULL_EM = { aLetter: 0.085, most: 0.17 };
const INVISIBLE = /^[\p{Z}\p{Cc}\p{Cf}]/u;
const LEADING_VOWEL = /^[เ-ไເ-ໄ]/;
const FOLLOWING_VOWEL = /^[ะาๅໆๆະາ]/;
/** @type {Record<string, string>} */
const INVISIBLE_NAMES = {
  " ": "", "\t": "TAB", "\n": "↵", "\r": "CR", "\xa0": "NBSP", "\xad": "SHY",
  "\u200b": "ZWSP", "\u200c": "ZWNJ", "\u200d": "ZWJ", "\u2060": "WJ", "\ufeff": "BOM",
};
/** @type {Record<string, string>} */
const CHECKED = { 0: "false", 1: "true", "?": "mixed" };

/** Splits a text where a break may fall. `last` is a cluster's last code point, and so the gap that follows it.
 * @param {string} text @param {string} allowed */
export function clustersOf(text, allowed) {
  const clusters = [];
  let [first, letters] = [0, ""];
  for (const [at, letter] of Array.from(text).entries()) {
    letters += letter;
    if (allowed[at] === "0") continue;
    clusters.push({ text: letters, first, last: at });
    [first, letters] = [at + 1, ""];
  }
  return clusters;
}

/** Gives the clusters that are shown of a row. A lone stretch has a few on each side, and an ellipsis for the rest.
 * @param {Row} row */
export function shownClusters(row) {
  const { text, allowed, stretch } = row.item;
  const clusters = clustersOf(text, allowed);
  if (!stretch || !row.standsAlone) return clusters;
  const from = clusters.filter(({ last }) => last < stretch[0]).length;
  const to = clusters.filter(({ first }) => first < stretch[1]).length;
  const shown = clusters.slice(Math.max(from - CONTEXT_CLUSTERS, 0), to + CONTEXT_CLUSTERS);
  const before = { text: "…", first: 0, last: shown[0].first - 1 };
  const after = { text: "…", first: shown[shown.length - 1].last + 1, last: allowed.length };
  return [before, ...shown, after].filter(({ first, last }) => first <= last);
}

/** @param {string} letter */
function invisibleName(letter) {
  return INVISIBLE_NAMES[letter] ?? (letter.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
}

/** Shows a cluster, with a sign for a character that has no shape and a seat for a mark that has no letter.
 * @param {string} cluster @returns {(Node | string)[]} */
export function visible(cluster) {
  if (!INVISIBLE.test(cluster)) return [cluster.replace(/^\p{M}/u, "◌$&")];
  const [first, ...marks] = cluster;
  const sign = element("span", { class: first === " " ? "space" : "invisible" }, invisibleName(first));
  return marks.length ? [sign, `◌${marks.join("")}`] : [sign];
}

/** @param {string} cluster */
function spoken(cluster) {
  return INVISIBLE.test(cluster) ? invisibleName([...cluster][0]) || say("space") : cluster;
}

export class Board {
  /** Is the gap that the keys act on, or -1 in a row that has none. */
  cursor = -1;
  /** @type {(at: number, isUnsure: boolean) => void} */
  onPress = () => {};
  /** @type {Row | null} */
  #row = null;
  /** @type {{cell: HTMLElement, first: number, last: number}[]} */
  #cells = [];
  /** @type {Map<number, HTMLElement>} */
  #targets = new Map();
  #painted = "";
  #isRead = true;
  #root;

  /** @param {HTMLElement} root */
  constructor(root) {
    this.#root = root;
    let [timer, wasHeld, isTouch] = [0, false, false];
    root.addEventListener("pointerdown", (event) => {
      [wasHeld, isTouch] = [false, event.pointerType !== "mouse"];
      clearTimeout(timer);
      if (!isTouch) return;
      timer = setTimeout(() => {
        wasHeld = true;
        this.#press(event, true);
      }, HOLD_MS);
    });
    for (const name of ["pointerup", "pointercancel"]) root.addEventListener(name, () => clearTimeout(timer));
    root.addEventListener("click", (event) => {
      if (!wasHeld) this.#press(event, event.shiftKey);
      wasHeld = false;
    });
    root.addEventListener("contextmenu", (event) => {
      event.preventDefault();
      if (!isTouch) this.#press(event, true);
    });
    root.addEventListener("pointermove", (event) => this.#mark("hover", event.pointerType === "mouse" ? this.#gapAt(event) : -1));
    root.addEventListener("pointerleave", () => this.#mark("hover", -1));
  }

  /** A press on a letter counts for the gap on its nearer side. @param {MouseEvent} event */
  #gapAt({ target, clientX }) {
    const hit = target instanceof Element ? target.closest(".gap, .cell") : null;
    if (!(hit instanceof HTMLElement)) return -1;
    if (hit.dataset.gap) return Number(hit.dataset.gap);
    const { left, width } = hit.getBoundingClientRect();
    const { first, last } = this.#cells[Number(hit.dataset.cell)];
    return clientX < left + width / 2 ? first - 1 : last;
  }

  /** @param {MouseEvent} event @param {boolean} isUnsure */
  #press(event, isUnsure) {
    const at = this.#gapAt(event);
    if (!this.#targets.has(at)) return;
    this.moveTo(at);
    this.onPress(at, isUnsure);
  }

  /** Gives a class to one gap alone. @param {string} name @param {number} at */
  #mark(name, at) {
    this.#root.querySelector(`.${name}`)?.classList.remove(name);
    this.#targets.get(at)?.classList.add(name);
  }

  /** @param {Row | null} row */
  show(row) {
    [this.#row, this.#cells, this.#targets, this.#painted, this.cursor] = [row, [], new Map(), "", -1];
    this.#root.replaceChildren();
    this.#isRead = true;
    if (!row) return;
    const { text, stretch, suggestion } = row.item;
    const clusters = shownClusters(row);
    const disputed = new Set(row.disputed);
    this.#root.lang = /[ก-๛]/.test(text) ? "th" : "";
    this.#root.classList.toggle("long", clusters.length > LONG_ROW);
    let unbroken = this.#root.appendChild(element("span", { class: "unbroken" }));
    for (const [index, { text: letters, first, last }] of clusters.entries()) {
      const glyph = element("span", { class: "glyph", "aria-hidden": "true" }, ...visible(letters));
      const cell = unbroken.appendChild(element("span", { class: "cell", "data-cell": String(index) }, glyph));
      cell.classList.toggle("context", stretch !== null && (last < stretch[0] || first >= stretch[1]));
      cell.classList.toggle("before", last + 1 === stretch?.[0]);
      cell.classList.toggle("after", first === stretch?.[1]);
      this.#cells.push({ cell, first, last });
      const next = clusters[index + 1]?.text;
      if (next === undefined) break;
      if (row.isEditable(last)) {
        const label = say("gap", spoken(letters), spoken(next)) + (disputed.has(last) ? `, ${say("disputed")}` : "");
        const attributes = { class: "gap", role: "checkbox", tabindex: "-1", "aria-label": label, "data-gap": String(last) };
        const target = cell.appendChild(element("span", attributes));
        target.classList.toggle("disputed", disputed.has(last));
        this.#targets.set(last, target);
      }
      // A line ends between suggested words if it can, and never between a vowel and its consonant.
      const isTied = LEADING_VOWEL.test(letters) || FOLLOWING_VOWEL.test(next);
      const room = CLUSTERS_KEPT_TOGETHER - unbroken.childElementCount;
      const isInWord = suggestion?.[last] === "0" && room > 0;
      if (letters === "\n") this.#root.append(element("br"));
      else if ((isTied && room > -2) || isInWord) continue;
      unbroken = this.#root.appendChild(element("span", { class: "unbroken" }));
    }
    this.#isRead = row.isDone || Boolean(row.item.answers);
    this.paint();
    this.#place((row.item.answers && row.unsure[0]) ?? row.disputed[0] ?? this.#stops.find((at) => !row.isEdge(at)) ?? this.#stops[0] ?? -1);
  }

  /** Brings the picture up to date with the row's gaps. */
  paint() {
    if (!this.#row) return;
    const { gaps, start } = this.#row;
    if (gaps && gaps === this.#painted) return;
    this.#painted = gaps;
    for (const { cell, first, last } of this.#cells) {
      cell.classList.toggle("opens", gaps[first - 1] !== "0");
      cell.classList.toggle("closes", gaps[last] !== "0");
      this.#targets.get(last)?.setAttribute("aria-checked", CHECKED[gaps[last]]);
      this.#targets.get(last)?.classList.toggle("changed", gaps[last] !== start[last]);
      this.#targets.get(last)?.classList.toggle("own", gaps[last] !== start[last] && this.#row.isProposed(last));
    }
    this.#pullWordsTogether(gaps);
    const words = this.#cells.map(({ cell, last }) => cell.textContent + (gaps[last] === "1" ? " / " : ""));
    this.#root.setAttribute("aria-label", words.join(""));
  }

  /** Draws each word's letters towards its middle, so that it reads as a word although every gap has room.
   * @param {string} gaps */
  #pullWordsTogether(gaps) {
    let word = [];
    for (const { cell, last } of this.#cells) {
      word.push(cell);
      if (gaps[last] === "0") continue;
      const steps = word.length - 1;
      const pull = Math.min(PULL_EM.most, PULL_EM.aLetter * steps);
      for (const [at, one] of word.entries()) one.style.setProperty("--pull", String(steps && pull * (1 - (2 * at) / steps)));
      word = [];
    }
  }

  /** Gives the pixels of the question that have not been above `fold` on the screen yet. @param {number} fold */
  unseenBelow(fold) {
    const last = this.#isRead ? undefined : [...this.#root.querySelectorAll(".cell:not(.context)")].pop();
    const unseen = last ? last.getBoundingClientRect().bottom - fold : 0;
    this.#isRead = unseen < 16;
    return this.#isRead ? 0 : unseen;
  }

  get #stops() {
    return [...this.#targets.keys()];
  }

  /** @param {number} at */
  #place(at) {
    this.#targets.get(this.cursor)?.setAttribute("tabindex", "-1");
    this.#targets.get(at)?.setAttribute("tabindex", "0");
    this.#mark("cursor", at);
    this.cursor = at;
  }

  /** Puts the cursor, and the focus, on a gap. With none, the cursor stays. @param {number} [at] */
  moveTo(at) {
    if (at !== undefined && this.#targets.has(at)) this.#place(at);
    this.focus().scrollIntoView({ block: "nearest" });
  }

  /** Gives the focus to the cursor's gap, without scrolling. */
  focus() {
    const target = this.#targets.get(this.cursor) ?? this.#root;
    target.focus({ preventScroll: true });
    return target;
  }

  /** Moves to the nearest gap in a direction that passes the test, or else to the last one that way.
   * @param {1 | -1} direction @param {(at: number) => boolean} isWanted */
  move(direction, isWanted = () => true) {
    const ahead = this.#stops.filter((at) => (at - this.cursor) * direction > 0);
    if (direction < 0) ahead.reverse();
    this.moveTo(ahead.find(isWanted) ?? ahead.pop());
  }

  /** Moves to the gap straight above or below. @param {1 | -1} direction */
  moveByLine(direction) {
    const here = this.#targets.get(this.cursor)?.getBoundingClientRect();
    if (!here) return;
    const boxes = Array.from(this.#targets, ([at, target]) => ({ at, box: target.getBoundingClientRect() }));
    const beyond = boxes.filter(({ box }) => (box.top - here.top) * direction > here.height / 2);
    const distance = (/** @type {DOMRect} */ box) => 1000 * Math.abs(box.top - here.top) + Math.abs(box.left - here.left);
    this.moveTo(beyond.sort((a, b) => distance(a.box) - distance(b.box))[0]?.at);
  }
}
