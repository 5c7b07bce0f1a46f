// Ties the parts together: which row is open, and what each action does.

import { Board } from "./board.js";
import { Clock } from "./clock.js";
import { byId, download, element } from "./dom.js";
import { listenToKeys } from "./keys.js";
import { Link } from "./link.js";
import { setText, showChoices, showProgress, showSaving } from "./panels.js";
import { say, setLanguage } from "./phrases.js";
import { Store } from "./store.js";
import { Work } from "./work.js";

/** @import { Phrase } from "./phrases.js" */
/** @import { Row } from "./row.js" */

/** @type {PageData | null} */
const embedded = JSON.parse(byId("data").textContent ?? "null");
const people = embedded?.person ? [] : [...new Set(embedded?.items.flatMap((item) => item.annotator ?? []))].toSorted();
const link = embedded ? null : new Link(location.hash.slice(1));
const store = new Store();
const clock = new Clock();
const board = new Board(byId("board"));
const help = /** @type {HTMLDialogElement} */ (byId("help"));
const commentBox = /** @type {HTMLTextAreaElement} */ (byId("comment"));
const rowNumber = /** @type {HTMLInputElement} */ (byId("number"));
/** @type {Work | null} */
let work = null;
/** @type {Row | null} */
let current = null;
/** @type {Row | null} */
let lastAnswered = null;

/** Adds the time since the last call to the open row, and keeps its draft. */
function keep() {
  const seconds = clock.lap();
  if (!current) return;
  current.seconds += seconds;
  work?.keepDraft(current);
}

/** Opens a row, or the closing screen for null. @param {Row | null} row */
function openRow(row) {
  keep();
  current = row;
  board.show(row);
  scrollTo(0, 0);
  render();
  if (row) board.focus().scrollIntoView({ block: row.item.stretch?.[0] ? "center" : "nearest" });
}

function render() {
  showSaving(work, link, store.isBroken);
  byId("row").hidden = !current;
  byId("actions").hidden = !work?.rows.length;
  byId("message").hidden = Boolean(current);
  byId("person").hidden = !work?.person;
  byId("person").toggleAttribute("disabled", people.length < 2);
  setText("person", work?.person ?? "");
  setText("guideline-text", work?.data.guideline ?? say("defaultGuideline"));
  if (work) showProgress(work);
  else setText("count", "");
  for (const id of ["accept", "skip"]) byId(id).toggleAttribute("disabled", !current);
  byId("unsure").toggleAttribute("disabled", board.cursor < 0);
  byId("undo").toggleAttribute("disabled", !current?.canUndo && !lastAnswered);
  byId("back").toggleAttribute("disabled", current === work?.rows[0]);
  if (work && current) renderRow(work, current);
  else renderMessage();
  renderAccept();
}

/** The end of a long row must have been on the screen before the row can be accepted. */
function unseenPixels() {
  return board.unseenBelow(byId("actions").getBoundingClientRect().top);
}

function renderAccept() {
  setText("accept-label", say(unseenPixels() ? "readOn" : "accept"));
}

function accept() {
  if (!unseenPixels()) return submit(false);
  scrollBy(0, innerHeight / 2);
  renderAccept();
}

/** @param {Work} shown @param {Row} row */
function renderRow(shown, row) {
  const { text, stretch, answers } = row.item;
  const isPart = stretch !== null && (stretch[0] > 0 || stretch[1] <= row.gaps.length);
  board.paint();
  byId("row").dataset.id = row.item.id;
  byId("state").dataset.state = row.state;
  setText("state", say(row.state));
  setText("task", say(answers?.length ? "dispute" : row.standsAlone ? "alone" : isPart ? "stretch" : "whole"));
  if (document.activeElement !== rowNumber) rowNumber.value = String(shown.rows.indexOf(row) + 1);
  if (commentBox.value !== row.comment) commentBox.value = row.comment;
  showChoices(row, shown.hints.find(text, row.gaps), change);
}

function renderMessage() {
  /** @type {[Phrase, Phrase | null]} */
  let lines = link ? ["loading", null] : ["who", "pickName"];
  if (link?.state === "denied") lines = ["denied", "newLink"];
  else if (work) lines = [work.rows.length ? "finished" : "nothing", link ? "nextBatch" : work.rows.length ? "sendFile" : null];
  byId("message").dataset.message = lines[0];
  setText("headline", say(lines[0]));
  setText("detail", lines[1] ? say(lines[1]) : "");
  byId("people").hidden = lines[0] !== "who";
  byId("save-all").hidden = lines[1] !== "sendFile";
}

/** @param {number} at @param {string} gaps */
function change(at, gaps) {
  if (at < 0) return;
  current?.change(at, gaps);
  keep();
  render();
  board.moveTo();
}

/** @param {number} at @param {boolean} isUnsure */
function press(at, isUnsure) {
  if (!current) return;
  const gap = current.gaps[at];
  if (isUnsure) change(at, gap === "?" ? current.start[at].replace("?", "0") : "?");
  else change(at, gap === "1" ? "0" : "1");
}

/** @param {boolean} isSkip */
function submit(isSkip) {
  if (!work || !current) return;
  current.seconds += clock.lap();
  work.submit(current, isSkip);
  [lastAnswered, current] = [current, null];
  openRow(work.nextOpen(lastAnswered));
  void link?.sync(!current);
}

/** Takes back the last change to this row. If there is none, it goes back to the row that was just answered. */
function undo() {
  if (current?.canUndo) {
    board.moveTo(current.undo());
    keep();
    render();
  } else if (lastAnswered && work?.rows.includes(lastAnswered)) {
    const row = lastAnswered;
    lastAnswered = null;
    openRow(row);
  }
}

/** @param {1 | -1} direction */
function turn(direction) {
  if (!work) return;
  const row = work.rows[(current ? work.rows.indexOf(current) : work.rows.length) + direction];
  if (row || direction > 0) openRow(row ?? work.nextOpen(null));
}

async function save() {
  const content = await work?.file();
  if (!work || !content) return;
  const time = new Date().toISOString().slice(0, 19).replace(/\D/g, "");
  download(`${["answers", work.person, time].filter(Boolean).join("-")}.jsonl`, content);
  render();
}

/** @param {number} at */
const endsAWord = (at) => current?.gaps[at] !== "0";

/** @type {Record<string, () => unknown>} */
const ACTIONS = {
  left: () => board.move(-1),
  right: () => board.move(1),
  wordLeft: () => board.move(-1, endsAWord),
  wordRight: () => board.move(1, endsAWord),
  up: () => board.moveByLine(-1),
  down: () => board.moveByLine(1),
  first: () => board.move(-1, () => false),
  last: () => board.move(1, () => false),
  nextDisputed() {
    if (!current) return;
    const unsure = Array.from(current.gaps.matchAll(/\?/g), (found) => found.index).filter((at) => current?.isEditable(at));
    const stops = [...current.disputed, ...unsure].toSorted((a, b) => a - b);
    board.moveTo(stops.find((at) => at > board.cursor) ?? stops[0]);
  },
  toggle: () => board.cursor >= 0 && press(board.cursor, false),
  unsure: () => board.cursor >= 0 && press(board.cursor, true),
  accept,
  skip: () => submit(true),
  undo,
  back: () => turn(-1),
  forward: () => turn(1),
  comment: () => commentBox.focus(),
  leaveComment: () => board.moveTo(),
  guideline: () => (help.open ? help.close() : help.showModal()),
  save,
  language() {
    setLanguage(document.documentElement.lang === "th" ? "en" : "th");
    store.put(["language"], document.documentElement.lang);
    openRow(current);
  },
  changePerson() {
    keep();
    work = current = lastAnswered = null;
    openRow(null);
  },
};

/** @param {PageData} data @param {string | null} person */
async function begin(data, person) {
  const begun = new Work(store, data, person);
  await begun.resume();
  // Another tab may have sent its answers after the list was made, and taken them from the store before it was read.
  if (link) begun.update(await link.items());
  begun.onChange = render;
  work = begun;
  if (link) link.work = begun;
  openRow(begun.nextOpen(null));
}

/** @param {PageData} data */
async function takeItems(data) {
  if (!work) return begin(data, data.person);
  work.update(data);
  const next = current && work.rows.includes(current) ? current : work.nextOpen(null);
  if (next === current) render();
  else openRow(next);
}

function onLinkChange() {
  if (link?.state === "denied") {
    ACTIONS.changePerson();
    for (const id of ["answers", "hints"]) byId(id).replaceChildren();
    commentBox.value = "";
  } else showSaving(work, link, store.isBroken);
}

function listen() {
  board.onPress = press;
  store.onBroken = () => showSaving(work, link, true);
  listenToKeys((name) => {
    if (name in ACTIONS) ACTIONS[name]();
    else /** @type {HTMLElement | null} */ (document.querySelector(`#row:not([hidden]) [data-choice="${name}"]`))?.click();
  });
  for (const button of document.querySelectorAll("button")) {
    button.addEventListener("click", (event) => {
      const name = button.dataset.action ?? "";
      const isDoubleClick = event.detail > 1 && event.pointerType === "mouse";
      if (isDoubleClick && (name === "accept" || name === "skip")) return; // it would answer the next row unseen
      if (event.detail && current && !help.open) board.focus(); // so that Enter and Space act on the row again
      ACTIONS[name]();
    });
  }
  commentBox.addEventListener("input", () => {
    if (current) current.comment = commentBox.value.toWellFormed();
    keep();
    render();
  });
  rowNumber.addEventListener("change", () => {
    const row = work?.rows[rowNumber.valueAsNumber - 1] ?? current;
    rowNumber.blur();
    openRow(row);
  });
  document.addEventListener("visibilitychange", keep);
  for (const name of ["scroll", "resize"]) addEventListener(name, renderAccept);
  addEventListener("hashchange", () => location.reload());
  addEventListener("beforeunload", (event) => {
    if (store.isBroken && byId("saving").dataset.unsaved !== "0") event.preventDefault();
  });
}

listen();
await store.open();
setLanguage((await store.list("language"))[0] ?? navigator.language);
if (link) {
  link.onItems = takeItems;
  link.onChange = onLinkChange;
  render();
  await link.start();
} else if (embedded && people.length > 1) {
  for (const name of people) {
    byId("people").appendChild(element("button", {}, name)).addEventListener("click", () => begin(embedded, name));
  }
  render();
} else if (embedded) await begin(embedded, embedded.person ?? people[0] ?? null);
