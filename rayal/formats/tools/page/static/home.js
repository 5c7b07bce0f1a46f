// What the lead does from the campaign's home: retract or reinstate, try a sentence, download, and set the budget.

import { Board } from "./board.js";
import { byId, download } from "./dom.js";
import { showOverview } from "./overview.js";
import { setText } from "./panels.js";
import { say } from "./phrases.js";
import { Row } from "./row.js";

/** @import { Link } from "./link.js" */

/** The server shows an act's effect at its next turn. */
const SHOWN_AFTER_MS = 1000;
const NEEDS_MODEL = new Set(["model", "wheel"]);

/** @param {string} id */
const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

export class Home {
  #link;
  #board = new Board(byId("trial-board"));
  /** Is the sentence that the lead has typed. @type {Row | null} */
  #trial = null;
  /** Is the act whose preview is shown. @type {{act: "retract" | "reinstate", name: string} | null} */
  #previewed = null;

  /** @param {Link} link */
  constructor(link) {
    this.#link = link;
    this.#board.onPress = (at) => this.#toggle(at);
    byId("trial-board").addEventListener("keydown", (event) => this.#onBoardKey(event));
    byId("team").addEventListener("click", ({ target }) => {
      if (target instanceof HTMLButtonElement) void this.#attempt(target, "team-note", () => this.#preview(target));
    });
    byId("cancel").addEventListener("click", () => this.#closePreview());
    this.#onPress(byId("confirm"), "team-note", () => this.#confirm());
    this.#onPress(byId("cut"), "trial-note", () => this.#cut());
    this.#onPress(byId("add-label"), "trial-note", () => this.#addLabel());
    this.#onPress(byId("set-budget"), "budget-note", () => this.#setBudget());
    for (const button of this.#downloadButtons) this.#onPress(button, "download-note", () => this.#download(button));
    for (const [box, button] of [["sentence", "cut"], ["budget", "set-budget"]]) {
      byId(box).addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && byId(button).click());
    }
  }

  get #downloadButtons() {
    return [...byId("downloads").querySelectorAll("button")];
  }

  /** @param {Overview} overview @param {Stage | "noServer"} stage */
  show(overview, stage) {
    showOverview(overview, stage);
    for (const button of this.#downloadButtons) button.disabled = NEEDS_MODEL.has(button.name) && !overview.has_model;
  }

  /** @param {HTMLElement} button @param {string} noteId @param {() => Promise<string>} act */
  #onPress(button, noteId, act) {
    button.addEventListener("click", () => this.#attempt(button, noteId, act));
  }

  /** Does an act once however often its button is pressed, and notes what came of it.
   * @param {HTMLElement} button @param {string} noteId @param {() => Promise<string>} act */
  async #attempt(button, noteId, act) {
    if (button.hasAttribute("aria-busy")) return;
    button.setAttribute("aria-busy", "true");
    byId(noteId).classList.remove("problem");
    setText(noteId, say("working"));
    try {
      setText(noteId, await act());
    } catch (error) {
      byId(noteId).classList.add("problem");
      setText(noteId, error instanceof Error ? error.message : String(error));
    }
    button.removeAttribute("aria-busy");
    setTimeout(() => this.#link.sync(true), SHOWN_AFTER_MS);
  }

  /** @param {string} path @param {object} body */
  async #post(path, body) {
    return (await this.#link.asLead(path, body)).json();
  }

  /** @param {HTMLElement} button */
  async #preview({ dataset }) {
    const act = dataset.act === "retract" ? "retract" : "reinstate";
    const name = dataset.name ?? "";
    this.#closePreview();
    const effect = await this.#post(act, { name, dry_run: true });
    if (act === "retract") setText("effect", say("wouldRetract", name, effect.answers, effect.changed, effect.emptied, effect.issued));
    else setText("effect", say("wouldReinstate", name, effect.restored, effect.withdrawn));
    setText("confirm", `${say(act)} ${name}`);
    this.#previewed = { act, name };
    byId("preview").hidden = false;
    byId("cancel").focus();
    return "";
  }

  #closePreview() {
    this.#previewed = null;
    byId("preview").hidden = true;
  }

  async #confirm() {
    if (!this.#previewed) return "";
    const { act, name } = this.#previewed;
    await this.#post(act, { name, dry_run: false });
    this.#closePreview();
    return say(act === "retract" ? "wasRetracted" : "wasReinstated", name);
  }

  async #cut() {
    const text = inputById("sentence").value.trim();
    if (!text) return "";
    /** @type {Item} */
    const item = await this.#post("cut", { text });
    this.#showTrial(new Row(item));
    this.#board.focus();
    return say(item.suggestion === null ? "noModelYet" : "modelsCut");
  }

  /** @param {Row | null} row */
  #showTrial(row) {
    this.#trial = row;
    byId("trial").hidden = !row;
    this.#board.show(row);
  }

  /** @param {number} at */
  #toggle(at) {
    if (!this.#trial || at < 0) return;
    this.#trial.change(at, this.#trial.gaps[at] === "1" ? "0" : "1");
    this.#board.paint();
  }

  /** @param {KeyboardEvent} event */
  #onBoardKey(event) {
    if (event.key === " ") this.#toggle(this.#board.cursor);
    else if (event.key === "ArrowLeft") this.#board.move(-1);
    else if (event.key === "ArrowRight") this.#board.move(1);
    else return;
    event.preventDefault();
  }

  async #addLabel() {
    if (!this.#trial) return "";
    if (this.#trial.isUncut) throw new Error(say("cutFirst"));
    const { text } = this.#trial.item;
    const { is_new } = await this.#post("label", { text, gaps: this.#trial.gaps });
    this.#showTrial(null);
    inputById("sentence").value = "";
    return say(is_new ? "labelAdded" : "labelKnown");
  }

  async #setBudget() {
    const budget = inputById("budget").valueAsNumber;
    if (!(budget > 0)) throw new Error(say("needsNumber"));
    await this.#post("budget", { budget });
    inputById("budget").value = "";
    return say("budgetSet", budget);
  }

  /** @param {HTMLButtonElement} button */
  async #download(button) {
    const response = await this.#link.asLead(`download/${button.name}`);
    const name = response.headers.get("Content-Disposition")?.split('"')[1] ?? button.name;
    download(name, await response.blob());
    return say("downloadedFile", name);
  }
}
