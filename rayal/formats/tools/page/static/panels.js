// Draws what surrounds the board: the cuts to choose from, the progress, and where the answers are.

import { clustersOf, visible } from "./board.js";
import { byId, element } from "./dom.js";
import { readGaps } from "./notation.js";
import { say } from "./phrases.js";

/** @import { Link } from "./link.js" */
/** @import { Row } from "./row.js" */
/** @import { Work } from "./work.js" */

/** @type {{row?: Row, content?: string}} */
let choicesShown = {};

/** Shows a string as running text with its cuts. @param {Row} row @param {number} start @param {string} gaps
 * @param {Set<number>} disputed */
function cutText(row, start, gaps, disputed = new Set()) {
  const letters = Array.from(row.item.text).slice(start, start + gaps.length + 1);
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

/** Lists the whole cuts to choose among: a dispute's answers, and the person's own if they have given two. @param {Row} row */
function cutsToChoose(row) {
  const rivals = row.rivals.map((rival) => ({ ...rival, name: say("otherAnswer"), isOwn: true }));
  const kept = row.answer && rivals.length ? [row.answer] : [];
  return [
    ...kept.map((answer) => ({ name: say("keptAnswer"), gaps: readGaps(answer), comment: answer.comment, isOwn: true })),
    ...rivals,
    ...(row.item.answers ?? []).map((answer) => ({ ...answer, isOwn: false })),
  ];
}

/**
 * Lists the answers to choose among, and the person's earlier cuts. Each has a digit as its key.
 * @param {Row} row @param {Hint[]} hints @param {(at: number, gaps: string) => void} use
 */
export function showChoices(row, hints, use) {
  const cuts = cutsToChoose(row);
  const content = JSON.stringify([cuts, hints, document.documentElement.lang]);
  if (row === choicesShown.row && content === choicesShown.content) return; // so that no button vanishes under a finger
  choicesShown = { row, content };
  const [from, to] = (row.standsAlone && row.item.stretch) || [0, Infinity];
  const disputed = new Set(row.differencesAmong(cuts));
  const answers = cuts.map(({ name, gaps, comment, isOwn }) => {
    const said = element("span", {}, gaps === null ? say("skipped") : cutText(row, from, gaps.slice(from, to - 1), disputed));
    if (comment) said.append(element("q", {}, comment));
    const button = element("button", { class: "answer" }, element("strong", {}, name), said);
    button.toggleAttribute("disabled", gaps === null);
    button.addEventListener("click", () => {
      if (isOwn && comment) row.comment = comment;
      use(0, gaps ?? "");
    });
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

/** @param {Work | null} work */
export function showProgress(work) {
  const rows = work?.listedRows ?? [];
  const done = rows.filter((row) => row.isDone).length;
  setText("count", rows.length ? say("progress", done, rows.length) : "");
  Object.assign(byId("progress"), { max: rows.length || 1, value: done });
}

/** Says where the answers are. The served page calls one saved only once the server has.
 * @param {Work | null} work @param {Link | null} link @param {boolean} isStoreBroken */
export function showSaving(work, link, isStoreBroken) {
  const unsaved = (link ? work?.unsent : work?.unfiled)?.length ?? 0;
  const isStranded = link?.state === "away" || Boolean(work?.refused.length);
  setText("saving", work && link?.state !== "denied" ? savingText(work, link, unsaved) : "");
  byId("saving").dataset.unsaved = String(unsaved);
  const holdsAnswers = Boolean(work?.held.length);
  byId("save").hidden = !work || (link !== null && !(isStranded && holdsAnswers));
  byId("save").toggleAttribute("disabled", !holdsAnswers);
  setText("warning", isStoreBroken && (!link || isStranded) ? say("noStorage") : warningText(work, link));
}

/** @param {Work} work @param {Link | null} link @param {number} unsaved */
function savingText(work, link, unsaved) {
  if (unsaved && !link) return say("unsaved", unsaved);
  if (unsaved) return say(link?.state === "away" ? "waiting" : "sending", unsaved);
  if (work.refused.length) return say("notSaved", work.refused.length);
  const contested = work.rows.filter((row) => row.rivals.length).length;
  if (contested) return say("toChoose", contested);
  const changed = work.rows.filter((row) => row.isChanged).length;
  if (changed) return say("unaccepted", changed);
  if (link) return say("sent");
  return work.held.length ? say("downloaded") : "";
}

/** @param {Work | null} work @param {Link | null} link */
function warningText(work, link) {
  if (work && link?.state === "away") return say("away");
  const [refused] = work?.refused ?? [];
  if (!refused) return "";
  return refused.number ? say("refusedRow", refused.number, refused.reason) : say("refused", refused.reason);
}

/** Leaves unchanged text alone, so that a screen reader does not repeat it. @param {string} id @param {string} text */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}
