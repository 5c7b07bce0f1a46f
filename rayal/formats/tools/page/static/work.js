// One person's work on one page. Each row is shown from two things: the server's answer, and this browser's.

import { standing } from "./answers.js";
import { Hints } from "./hints.js";
import { Row } from "./row.js";

/** @import { Store } from "./store.js" */

export class Work {
  /** @type {Row[]} */
  rows = [];
  /** Holds the `answered_at` of each answer that is in a file. @type {Set<number>} */
  filed = new Set();
  hints = new Hints();
  onChange = () => {};
  /** @type {Map<string, Row>} */
  #rowsByKey = new Map();
  /** Holds the rows that the latest list of items has. @type {Set<string>} */
  #listed = new Set();
  /** @type {Set<string>} */
  #answeredHere = new Set();
  /** Holds the server's answer to each row. @type {Map<string, Saved>} */
  #confirmed = new Map();
  /** Holds this browser's answers to each row, until the server's answer has them all. @type {Map<string, Saved[]>} */
  #local = new Map();
  /** Holds those of the local answers that still stand. @type {Map<string, Saved[]>} */
  #held = new Map();
  /** Says why the server would not take an answer. @type {Map<Saved, string>} */
  #refusals = new Map();
  #latest = 0;
  #store;
  #space;
  #tabs;

  /** @param {Store} store @param {PageData} data @param {string | null} person */
  constructor(store, data, person) {
    this.data = data;
    this.person = person;
    this.#store = store;
    this.#space = spaceOf(data, person);
    this.#tabs = "BroadcastChannel" in window ? new BroadcastChannel(this.#space) : null;
    this.#tabs?.addEventListener("message", ({ data: answer }) => {
      this.#hold(answer);
      this.onChange();
    });
    this.update(data);
  }

  /** Lists the answers that no server has. Offline, that is each row's answer. */
  get held() {
    return [...this.#held.values()].flat();
  }

  /** Lists the held answers that the server may take. Any other waits for the person to choose or to mend it. */
  get unsent() {
    const isSendable = (/** @type {Saved} */ answer) => {
      const confirmed = this.#confirmed.get(keyOf(answer));
      return !this.#refusals.has(answer) && (!confirmed || answer.replaces?.includes(confirmed.answered_at));
    };
    return this.held.filter(isSendable);
  }

  /** Lists the held answers that the server would not take, each with its reason and any row's number. */
  get refused() {
    const answers = this.#refusals.size ? this.held.filter((answer) => this.#refusals.has(answer)) : [];
    return answers.map((answer) => ({
      number: this.rows.findIndex((row) => row.answer === answer) + 1,
      reason: this.#refusals.get(answer) ?? "",
    }));
  }

  get listedRows() {
    return [...this.#listed].flatMap((key) => this.#rowsByKey.get(key) ?? []);
  }

  /** Takes up the answers and the drafts of earlier visits. */
  async resume() {
    await this.reread();
    const drafts = new Map((await this.#store.list(this.#space, "draft")).map((draft) => [draft.id, draft]));
    for (const row of this.rows) if (drafts.has(row.item.id)) row.resume(drafts.get(row.item.id));
  }

  /** Takes up the answers that are in the browser's store. */
  async reread() {
    for (const answer of await this.#store.list(this.#space, "answer")) this.#hold(answer);
    for (const stamp of (await this.#store.list(this.#space, "filed")).flat()) this.filed.add(stamp);
  }

  /** Takes a new list of items. A row that is no longer listed stays if it was answered in this visit, or needs an answer again.
   * @param {PageData} data */
  update(data) {
    this.data = data;
    const items = data.items.filter((item) => !item.annotator || !this.person || item.annotator === this.person);
    this.#listed = new Set(items.map(keyOf));
    for (const [key, row] of this.#rowsByKey) {
      const stays = this.#listed.has(key) || this.#answeredHere.has(key) || (row.answer && !row.isDone);
      if (!stays) this.#rowsByKey.delete(key);
    }
    this.takeItems(items);
  }

  /** Takes the server's word on these rows and their answers. @param {Item[]} items */
  takeItems(items) {
    for (const item of items) {
      const key = keyOf(item);
      const before = this.#rowsByKey.get(key);
      const row = before && questionOf(before.item) === questionOf(item) ? before : new Row(item);
      this.#rowsByKey.set(key, row);
      if (item.saved) this.#confirmed.set(key, item.saved);
      else this.#confirmed.delete(key);
      this.#settle(key);
      if (before && before !== row) row.resume(before.draft);
    }
    this.rows = [...this.#rowsByKey.values()];
  }

  /** Takes the server's reply to these answers: it has stored each, unless its row is contested.
   * @param {Saved[]} answers @param {Item[]} contested */
  confirm(answers, contested) {
    const contestedKeys = new Set(contested.map(keyOf));
    for (const answer of answers.filter((sent) => !contestedKeys.has(keyOf(sent)))) {
      this.#confirmed.set(keyOf(answer), answer);
      this.#settle(keyOf(answer));
    }
    this.takeItems(contested);
  }

  /** @param {Saved} answer @param {string} reason */
  refuse(answer, reason) {
    this.#refusals.set(answer, reason);
    this.#settle(keyOf(answer));
  }

  /** Works out what a row shows, and lets go of this browser's answers once the server's has them all. @param {string} key */
  #settle(key) {
    const confirmed = this.#confirmed.get(key);
    const local = this.#local.get(key) ?? [];
    const known = confirmed ? [confirmed, ...local] : local;
    const held = standing(known).filter((answer) => answer.answered_at !== confirmed?.answered_at);
    if (held.length) this.#held.set(key, held);
    else this.#letGo(key);
    const row = this.#rowsByKey.get(key);
    if (!row) return;
    const shownBefore = row.answer?.answered_at;
    row.know(known);
    row.refusal = (row.answer && this.#refusals.get(row.answer)) ?? null;
    if (row.answer && row.answer.answered_at !== shownBefore) this.hints.learn(row.answer, row);
  }

  /** @param {string} key */
  #letGo(key) {
    for (const answer of this.#local.get(key) ?? []) this.#store.remove(this.#placeOf(answer));
    this.#local.delete(key);
    this.#held.delete(key);
  }

  /** @param {Saved} answer */
  #placeOf(answer) {
    return [this.#space, "answer", answer.id, answer.answered_at];
  }

  /** @param {Saved} answer */
  #hold(answer) {
    const key = keyOf(answer);
    const local = this.#local.get(key) ?? [];
    if (local.some((other) => other.answered_at === answer.answered_at)) return;
    this.#local.set(key, [...local, answer]);
    this.#latest = Math.max(this.#latest, answer.answered_at);
    this.#settle(key);
  }

  /** @param {Saved} answer */
  #keep(answer) {
    this.#store.put(this.#placeOf(answer), answer);
    this.#hold(answer);
    // oxlint-disable-next-line unicorn/require-post-message-target-origin -- a channel has no target
    this.#tabs?.postMessage(answer);
  }

  /** @param {Row} row @param {boolean} isSkip */
  submit(row, isSkip) {
    const answer = row.submit(isSkip, this.person, Math.max(Date.now(), this.#latest + 1));
    this.#keep(answer);
    this.#store.remove([this.#space, "draft", answer.id]);
    this.#answeredHere.add(keyOf(answer));
    this.hints.learn(answer, row);
  }

  /** Takes up those of a saved file's answers that are to this page's rows, and says how many. @param {Saved[]} answers */
  load(answers) {
    const toThisPage = answers.filter((answer) => {
      const item = this.#rowsByKey.get(keyOf(answer))?.item;
      return item?.text === answer.text && item.was === answer.was;
    });
    for (const answer of toThisPage) this.#keep(answer);
    this.#noteFiled(toThisPage);
    return toThisPage.length;
  }

  /** @param {Row} row */
  keepDraft(row) {
    this.#store.put([this.#space, "draft", row.item.id], row.draft);
  }

  /** Shows no row any more. What is held can still be saved to a file. */
  close() {
    this.data = { ...this.data, items: [], totals: undefined, overview: undefined };
    this.#rowsByKey.clear();
    this.rows = [];
  }

  get unfiled() {
    return this.held.filter((answer) => !this.filed.has(answer.answered_at));
  }

  /** Gives the held answers of every tab as JSON lines, and notes that they are now in a file. */
  async file() {
    await this.reread();
    this.#noteFiled(this.held);
    const lines = this.held.map((answer) => `${JSON.stringify(answer)}\n`).join("");
    return lines.replace(/[\x85\u2028\u2029]/g, (end) => `\\u${end.charCodeAt(0).toString(16).padStart(4, "0")}`);
  }

  /** @param {Saved[]} answers */
  #noteFiled(answers) {
    for (const answer of answers) this.filed.add(answer.answered_at);
    this.#store.put([this.#space, "filed"], [...this.filed]);
  }

  /** Finds the first row after this one that is not done, going round the end. @param {Row | null} row */
  nextOpen(row) {
    const from = row ? this.rows.indexOf(row) : -1;
    return this.rows.find((other, at) => at > from && !other.isDone) ?? this.rows.find((other) => !other.isDone) ?? null;
  }
}

/** A row that is issued again is another question, so its key has its issue. @param {Item | Saved} row */
function keyOf({ id, issue }) {
  return `${id} ${issue ?? ""}`;
}

/** @param {Item} item */
function questionOf(item) {
  return JSON.stringify([item.answers, item.suggestion, item.stretch]);
}

/** Names the part of the browser's store that is this person's, on this page.
 * @param {Pick<PageData, "key" | "lead">} data @param {string | null} person */
export function spaceOf(data, person) {
  return JSON.stringify([data.key, person, data.lead]);
}
