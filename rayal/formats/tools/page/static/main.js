// Ties the parts together: which row is open, and what each action does.

import { isSamePerson } from "./answers.js";
import { Board } from "./board.js";
import { Clock } from "./clock.js";
import { byId, download, element } from "./dom.js";
import { Home } from "./home.js";
import { listenToKeys } from "./keys.js";
import { Link } from "./link.js";
import { answersIn } from "./notation.js";
import { showTotals } from "./overview.js";
import { Owners } from "./owner.js";
import { setText, showChoices, showProgress, showSaving } from "./panels.js";
import { say, setLanguage } from "./phrases.js";
import { Store } from "./store.js";
import { Work } from "./work.js";

/** @import { Phrase } from "./phrases.js" */
/** @import { Row } from "./row.js" */

/** @type {PageData | null} */
const embedded = JSON.parse(byId("data").textContent ?? "null");
const batches = [...new Set(embedded?.items.flatMap((item) => item.issue?.split("/")[0] ?? []))].sort();
const DOUBLE_TAP_MS = 450;
/** @type {Record<Stage, Phrase>} */
const OUTLOOKS = { running: "nextBatch", closing: "noMoreBatches", failing: "noBatchYet", finished: "ended" };
const link = embedded ? null : new Link(location.hash.slice(1));
const linkKey = ["link", location.hash.slice(1, 7)];
const store = new Store();
const owners = embedded && new Owners(embedded, store);
const clock = new Clock();
const board = new Board(byId("board"));
const home = link && new Home(link);
const help = byId("help");
const nameBox = /** @type {HTMLInputElement} */ (byId("name"));
const fileBox = /** @type {HTMLInputElement} */ (byId("file"));
const commentBox = /** @type {HTMLTextAreaElement} */ (byId("comment"));
const rowNumber = /** @type {HTMLInputElement} */ (byId("number"));
/** @type {Work | null} */
let work = null;
/** @type {Row | null} */
let current = null;
/** @type {Row | null} */
let lastAnswered = null;
/** Says whether the lead has turned from the campaign's home to the disputes. */
let wantsDisputes = false;
let tappedAt = -Infinity;
/** Is true once Accept has been pressed on a row that cannot be accepted as it stands. */
let wasHeldBack = false;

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
  wasHeldBack = false;
  if (row) work?.hints.applyTo(row);
  board.show(row);
  scrollTo(0, 0);
  render();
  const cursor = row && board.focus();
  const hasAnswersAbove = byId("answers").hasChildNodes();
  if (!hasAnswersAbove) cursor?.scrollIntoView({ block: row?.item.stretch?.[0] ? "center" : "nearest" });
}

function isAtHome() {
  return Boolean(work?.data.overview) && !wantsDisputes;
}

function renderHome() {
  const { overview, stage = "running" } = work?.data ?? {};
  byId("tabs").hidden = !overview;
  byId("home").hidden = !isAtHome();
  document.body.classList.toggle("at-home", isAtHome());
  byId("to-home").setAttribute("aria-current", String(!wantsDisputes));
  byId("to-disputes").setAttribute("aria-current", String(wantsDisputes));
  if (!work || !overview) return;
  setText("to-disputes", say("disputes", work.rows.filter((row) => !row.isDone).length));
  home?.show(overview, link?.state === "away" ? "noServer" : stage);
}

/** @param {boolean} toDisputes */
function turnTo(toDisputes) {
  wantsDisputes = toDisputes;
  openRow(toDisputes ? (work?.nextOpen(null) ?? null) : null);
}

function render() {
  showSaving(work, link, store.isBroken);
  renderHome();
  byId("row").hidden = !current;
  showTotals(link?.state === "away" ? undefined : work?.data.totals); // they would leave out what is waiting
  byId("files").hidden = !work || (Boolean(link) && byId("copying").hidden);
  byId("load").hidden = Boolean(link);
  byId("actions").hidden = !work?.rows.length || isAtHome();
  byId("message").hidden = Boolean(current) || isAtHome();
  byId("person").hidden = !work?.person;
  byId("person").toggleAttribute("disabled", !owners?.hasChoice);
  setText("person", work?.person ?? "");
  setText("guideline-text", work?.data.guideline ?? say("defaultGuideline"));
  showProgress(work);
  for (const id of ["skip", "unsure"]) byId(id).hidden = Boolean(work?.data.lead);
  setText("mark-unsure", say(work?.data.lead ? "markUndecided" : "markUnsure"));
  byId("later").hidden = !work?.data.lead;
  for (const id of ["accept", "skip", "later"]) byId(id).toggleAttribute("disabled", !current);
  byId("unsure").toggleAttribute("disabled", board.cursor < 0);
  byId("undo").toggleAttribute("disabled", !current?.canUndo && !lastAnswered);
  byId("back").toggleAttribute("disabled", current === work?.rows[0]);
  if (work && current) renderRow(work, current);
  else renderMessage();
  renderAccept();
}

/** The end of a row must have been on the screen before the row can be accepted. */
function unseenPixels() {
  return board.unseenBelow(byId("actions").getBoundingClientRect().top);
}

function renderAccept() {
  setText("accept-label", say(unseenPixels() ? "readOn" : "accept"));
}

function accept() {
  if (unseenPixels()) scrollBy(0, innerHeight / 2);
  else if (current?.isUncut || current?.isUnsettled) wasHeldBack = true;
  else return submit(false);
  render();
}

/** @param {Work} shown @param {Row} row */
function renderRow(shown, row) {
  const { text, stretch, answers, source } = row.item;
  const isPart = stretch !== null && (stretch[0] > 0 || stretch[1] <= row.gaps.length);
  board.paint();
  byId("row").dataset.id = row.item.id;
  byId("state").dataset.state = row.state;
  setText("state", say(row.state));
  setText("notice", noticeFor(row));
  setText("task", source ? say("from", source) : say(answers?.length ? "dispute" : row.standsAlone ? "alone" : isPart ? "stretch" : "whole"));
  if (document.activeElement !== rowNumber) rowNumber.value = String(shown.rows.indexOf(row) + 1);
  if (commentBox.value !== row.comment) commentBox.value = row.comment;
  showChoices(row, shown.hints.find(text, row.gaps), change);
}

/** @param {Row} row */
function noticeFor(row) {
  if (wasHeldBack && row.isUncut) return say("uncut");
  if (wasHeldBack && row.isUnsettled) return say("unsettled");
  if (row.rivals.length) return say("choose");
  return row.hasProposal ? say("ownCuts") : "";
}

/** @returns {[Phrase, Phrase | null]} */
function messageLines() {
  if (link?.state === "denied") return ["denied", work?.held.length ? "keptHere" : "newLink"];
  if (!work) return link ? ["loading", null] : ["who", owners?.asksName ? "giveName" : "pickName"];
  if (!link) return work.rows.length ? ["allDone", "sendFile"] : ["nothing", null];
  if (work.data.lead) return [work.data.overview?.uncounted ? "counting" : "noDisputes", null];
  return [work.rows.length ? "allDone" : "nothing", link.state === "away" ? null : OUTLOOKS[work.data.stage ?? "running"]];
}

function renderMessage() {
  const [headline, detail] = messageLines();
  byId("message").dataset.message = headline;
  setText("headline", say(headline, work?.data.overview?.uncounted ?? 0));
  setText("detail", detail ? say(detail, work?.held.length ?? 0) : "");
  byId("people").hidden = headline !== "who";
  byId("naming").hidden = detail !== "giveName";
  byId("save-all").hidden = detail !== "sendFile" && detail !== "keptHere";
}

/** @param {number} at @param {string} gaps */
function change(at, gaps) {
  if (at < 0) return;
  tappedAt = -Infinity;
  current?.change(at, gaps);
  keep();
  render();
  board.moveTo();
}

/** @param {number} at @param {boolean} isUnsure */
function press(at, isUnsure) {
  if (!current) return;
  const gap = current.gaps[at];
  if (isUnsure && !work?.data.lead) change(at, gap === "?" ? current.whenSure(at) : "?");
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

/** @param {Work} source */
async function save(source) {
  const content = await source.file();
  if (!content) return;
  const time = new Date().toISOString().slice(0, 19).replace(/\D/g, "");
  const nameParts = [source.data.lead ? "rulings" : "answers", batches[0], source.person, time];
  download(`${nameParts.filter(Boolean).join("-")}.jsonl`, new Blob([content], { type: "application/x-ndjson" }));
  showCopy(content);
  render();
}

/** Offers a file's text to copy, in case no file came. @param {string} content */
function showCopy(content) {
  /** @type {HTMLTextAreaElement} */ (byId("copy")).value = content;
  byId("copying").hidden = !content;
}

/** Takes up the answers in a saved file, if they are this person's. */
async function load() {
  const answers = answersIn((await fileBox.files?.[0]?.text()) ?? "");
  fileBox.value = "";
  if (!work) return;
  const { person } = work;
  const count = work.load(answers.filter((answer) => isSamePerson(answer.annotator, person)));
  const author = answers.find((answer) => !isSamePerson(answer.annotator, person))?.annotator;
  if (count) setText("loaded", say("loaded", count));
  else setText("loaded", author ? say("othersFile", author) : say("notLoaded"));
  if (count) openRow(work.nextOpen(null));
}

/** Release 0.3.0 kept the rulings of all a campaign's pages together. They can be saved, but join no page's work. */
async function earlierRulings() {
  const data = /** @type {PageData} */ (embedded);
  const earlier = new Work(store, { ...data, key: data.shared_key ?? "", items: [] }, null);
  await earlier.reread();
  return earlier;
}

async function offerEarlierRulings() {
  const count = (await earlierRulings()).unfiled.length;
  setText("save-earlier", say("saveEarlier", count));
  byId("save-earlier").hidden = !count;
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
    const stops = [...current.disputed, ...current.unsure].sort((a, b) => a - b);
    board.moveTo(stops.find((at) => at > board.cursor) ?? stops[0]);
  },
  toggle: () => board.cursor >= 0 && press(board.cursor, false),
  unsure: () => board.cursor >= 0 && press(board.cursor, true),
  accept,
  skip: () => (work?.data.lead ? turn(1) : submit(true)),
  undo,
  back: () => turn(-1),
  forward: () => turn(1),
  comment: () => commentBox.focus(),
  leaveComment: () => board.moveTo(),
  guideline() {
    help.hidden = !help.hidden;
    if (help.hidden) board.focus();
    else help.focus();
  },
  save: () => work && save(work),
  saveEarlier: async () => save(await earlierRulings()),
  load: () => fileBox.click(),
  takeName: () => nameBox.value.trim() && beginAs(nameBox.value.trim()),
  language() {
    setLanguage(document.documentElement.lang === "th" ? "en" : "th");
    store.put(["language"], document.documentElement.lang);
    openRow(current);
  },
  toHome: () => turnTo(false),
  toDisputes: () => turnTo(true),
  changePerson() {
    keep();
    work = current = lastAnswered = null;
    showCopy("");
    openRow(null);
    void offerNames();
  },
};

async function offerNames() {
  const names = (await owners?.names()) ?? [];
  const buttons = names.map((name) => element("button", {}, name));
  for (const button of buttons) button.addEventListener("click", () => beginAs(button.textContent ?? ""));
  byId("people").replaceChildren(...buttons);
  nameBox.value = "";
  setText("taken", "");
  render();
}

/** @param {string} typed */
async function beginAs(typed) {
  if (!embedded || !owners) return;
  const name = await owners.admit(typed);
  if (name) await begin(embedded, name);
  else setText("taken", say("taken", (await owners.names()).join(", ")));
}

/** @param {PageData} data @param {string | null} person */
async function begin(data, person) {
  const begun = new Work(store, data, person);
  await begun.resume();
  if (link) store.put(linkKey, { ...data, items: [], guideline: null, totals: undefined, overview: undefined });
  setText("loaded", link || begun.held.length ? "" : say("elsewhere"));
  // Another tab may have sent its answers after the list was made, and taken them from the store before it was read.
  if (link) begun.update(await link.items());
  begun.onChange = render;
  work = begun;
  if (link) link.work = begun;
  openRow(isAtHome() ? null : begun.nextOpen(null));
  if (data.shared_key) await offerEarlierRulings();
}

/** @param {PageData} data */
async function takeItems(data) {
  if (!work) return begin(data, data.person);
  work.update(data);
  showWork(work);
}

/** Keeps the open row if it is still there, and otherwise opens the first that is not done. @param {Work} shown */
function showWork(shown) {
  const next = current && shown.rows.includes(current) ? current : shown.nextOpen(null);
  if (next === current || isAtHome()) render();
  else openRow(next);
}

async function onLinkChange() {
  if (link?.state === "denied") await showDenied();
  else if (work) showWork(work);
}

/** A link that has stopped working shows no rows, but what it could not send can still be saved. */
async function showDenied() {
  keep();
  current = lastAnswered = null;
  const [data] = await store.list(...linkKey);
  work ??= data ? new Work(store, data, data.person) : null;
  work?.close();
  await work?.reread();
  for (const id of ["answers", "hints", "figures", "curve", "team"]) byId(id).replaceChildren();
  commentBox.value = "";
  openRow(null);
}

function listen() {
  board.onPress = press;
  store.onChange = () => showSaving(work, link, store.isBroken);
  fileBox.addEventListener("change", load);
  listenToKeys((name) => {
    if (name in ACTIONS) ACTIONS[name]();
    else /** @type {HTMLElement | null} */ (document.querySelector(`#row:not([hidden]) [data-choice="${name}"]`))?.click();
  });
  for (const button of document.querySelectorAll("button")) {
    const name = button.dataset.action;
    if (!name) continue;
    button.addEventListener("click", (event) => {
      const answers = Boolean(event.detail) && (name === "accept" || name === "skip");
      if (answers && event.timeStamp - tappedAt < DOUBLE_TAP_MS) return; // it would answer the next row unseen
      tappedAt = answers ? event.timeStamp : -Infinity;
      if (event.detail && current && help.hidden) board.focus(); // so that Enter and Space act on the row again
      ACTIONS[name]();
    });
  }
  commentBox.addEventListener("input", () => {
    if (current) current.comment = commentBox.value.replace(/\p{Cs}/gu, "\ufffd");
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

async function start() {
  byId("old").hidden = true;
  document.querySelector("header")?.removeAttribute("hidden");
  setText("batch", batches.join(", "));
  listen();
  await store.open();
  setLanguage((await store.list("language"))[0] ?? navigator.language);
  if (link) {
    link.onItems = takeItems;
    link.onChange = onLinkChange;
    render();
    await link.start();
  } else if (owners?.hasChoice) await offerNames();
  else if (embedded) await begin(embedded, embedded.person ?? owners?.team[0] ?? null);
}

void start();
