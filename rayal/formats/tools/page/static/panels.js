// Draws what surrounds the board: the cuts to choose from, the progress, and where the answers are.

import { clustersOf, visible } from "./board.js";
import { byId, element } from "./dom.js";
import { readGaps } from "./notation.js";
import { say } from "./phrases.js";

/** @import { Link } from "./link.js" */
/** @import { Row } from "./row.js" */
/** @import { Work } from "./work.js" */

/** Shows a string as running text with its cuts. @param {Row} row @param {number} start @param {string} gaps */
function cutText(row, start, gaps) {
  const letters = Array.from(row.item.text).slice(start, start + gaps.length + 1);
  const disputed = new Set(row.disputed);
  const shown = element("span", { class: "cut" });
  for (const { text, last } of clustersOf(letters.join(""), row.item.allowed.slice(start, start + gaps.length))) {
    shown.append(...visible(text));
    const sign = gaps[last] === "1" ? "|" : gaps[last] === "?" && row.isAsked(start + last) ? "?" : "";
    if (disputed.has(start + last)) shown.append(element("mark", {}, sign || "‿"));
    else if (sign) shown.append(element("b", {}, sign));
  }
  shown.normalize();
  return shown;
}

/**
 * Lists the answers that the lead chooses among, or else the person's earlier cuts. Each has a digit as its key.
 * @param {Row} row @param {Hint[]} hints @param {(at: number, gaps: string) => void} use
 */
export function showChoices(row, hints, use) {
  const [from, to] = (row.standsAlone && row.item.stretch) || [0, Infinity];
  const unseen = row.unseen ? [{ name: say("otherDevice"), gaps: readGaps(row.unseen), comment: row.unseen.comment }] : [];
  const answers = (row.item.answers ?? unseen).map(({ name, gaps, comment }) => {
    const said = element("span", {}, gaps === null ? say("skipped") : cutText(row, from, gaps.slice(from, to - 1)));
    if (comment) said.append(element("q", {}, comment));
    const button = element("button", { class: "answer" }, element("strong", {}, name), said);
    button.toggleAttribute("disabled", gaps === null);
    button.addEventListener("click", () => use(0, gaps ?? ""));
    return button;
  });
  const earlier = hints.map(({ start, gaps, count }) => {
    const button = element("button", { class: "hint" }, cutText(row, start, gaps), element("small", {}, `×${count}`));
    button.addEventListener("click", () => use(start, gaps));
    return button;
  });
  for (const [at, button] of [...answers, ...earlier].slice(0, 9).entries()) {
    button.prepend(element("kbd", { "aria-hidden": "true" }, String(at + 1)));
    button.dataset.choice = String(at + 1);
  }
  byId("answers").replaceChildren(...answers);
  byId("hints").replaceChildren(...(earlier.length ? [element("span", {}, say("earlier")), ...earlier] : []));
}

/** @param {Work} work */
export function showProgress(work) {
  const rows = work.rows.filter((row) => work.listed.has(row.item.id));
  const done = rows.filter((row) => row.isDone).length;
  setText("count", rows.length ? say("progress", done, rows.length) : "");
  Object.assign(byId("progress"), { max: rows.length || 1, value: done });
}

/** Says where the answers are. The served page calls one saved only once the server has.
 * @param {Work | null} work @param {Link | null} link @param {boolean} isStoreBroken */
export function showSaving(work, link, isStoreBroken) {
  const held = [...(work?.held.values() ?? [])];
  const unsaved = link ? held.length : held.filter((one) => !work?.filed.has(one.answered_at)).length;
  const trouble = link?.state === "away" || link?.state === "refused" ? link.state : null;
  const pending = link ? (trouble ? "waiting" : "sending") : "unsaved";
  const changed = work?.rows.filter((row) => (row.answer ? !row.isDone : row.isBegun)).length;
  const settled = changed ? say("unaccepted", changed) : link ? say("sent") : held.length ? say("downloaded") : "";
  setText("saving", !work || link?.state === "denied" ? "" : unsaved ? say(pending, unsaved) : settled);
  byId("saving").dataset.unsaved = String(unsaved);
  byId("save").hidden = !work || (link !== null && !(trouble && unsaved));
  byId("save").toggleAttribute("disabled", !held.length);
  const warning = isStoreBroken && (!link || trouble) ? "noStorage" : work && trouble;
  setText("warning", warning ? say(warning) : "");
}

/** Leaves unchanged text alone, so that a screen reader does not repeat it. @param {string} id @param {string} text */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}
