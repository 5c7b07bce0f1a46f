// One person's rows and answers, kept in step with the browser's store and with other tabs.

import { Hints } from "./hints.js";
import { Row } from "./row.js";

/** @import { Store } from "./store.js" */

export class Work {
  /** @type {Row[]} */
  rows = [];
  /** Holds each row's latest answer that no server has confirmed. Offline, that is all of them. @type {Map<string, Saved>} */
  held = new Map();
  /** Is the `answered_at` of the latest answer that Save has put in a file. */
  downloadedUpTo = 0;
  hints = new Hints();
  onChange = () => {};
  /** @type {Map<string, Row>} */
  #byId = new Map();
  /** @type {Set<string>} */
  #answeredHere = new Set();
  #latest = 0;
  #store;
  #space;
  #tabs;

  /** @param {Store} store @param {PageData} data @param {string | null} person */
  constructor(store, data, person) {
    this.data = data;
    this.person = person;
    this.#store = store;
    this.#space = JSON.stringify([data.key, person, data.lead]);
    this.#tabs = new BroadcastChannel(this.#space);
    this.#tabs.addEventListener("message", ({ data: answer }) => {
      this.#hold(answer);
      this.onChange();
    });
    this.update(data);
  }

  /** Takes up the answers and the drafts of earlier visits. */
  async resume() {
    await this.reread();
    for (const draft of await this.#store.list(this.#space, "draft")) this.#byId.get(draft.id)?.resume(draft);
  }

  /** Takes up the answers that other tabs have stored. */
  async reread() {
    for (const answer of await this.#store.list(this.#space, "answer")) this.#hold(answer);
    this.downloadedUpTo = Math.max(this.downloadedUpTo, ...(await this.#store.list(this.#space, "downloaded")));
  }

  /**
   * Takes a new list of items. The server is right about every answer that it has confirmed, so a row that it lists
   * without one is open again. A row that was answered in this visit stays even if unlisted, so that Back reaches it.
   * @param {PageData} data
   */
  update(data) {
    this.data = data;
    const mine = data.items.filter((item) => !item.annotator || !this.person || item.annotator === this.person);
    const listed = new Set(mine.map((item) => item.id));
    const kept = this.rows.filter((row) => listed.has(row.item.id) || this.#answeredHere.has(row.item.id));
    this.#byId = new Map(kept.map((row) => [row.item.id, row]));
    for (const item of mine) {
      let row = this.#byId.get(item.id);
      const isReopened = row?.answer && !item.saved && !this.held.has(item.id);
      if (!row || isReopened || questionOf(row.item) !== questionOf(item)) this.#byId.set(item.id, (row = new Row(item)));
      for (const answer of [item.saved, this.held.get(item.id)]) if (answer) this.#show(answer);
    }
    this.rows = [...this.#byId.values()];
  }

  /** @param {Saved} answer */
  #show(answer) {
    const row = this.#byId.get(answer.id);
    if (!row || (row.answer?.answered_at ?? 0) >= answer.answered_at) return;
    row.take(answer);
    this.hints.learn(answer);
  }

  /** @param {Saved} answer */
  #hold(answer) {
    if ((this.held.get(answer.id)?.answered_at ?? 0) < answer.answered_at) this.held.set(answer.id, answer);
    this.#latest = Math.max(this.#latest, answer.answered_at);
    this.#show(answer);
  }

  /** @param {Row} row @param {boolean} isSkip */
  submit(row, isSkip) {
    const answer = row.submit(isSkip, this.person, Math.max(Date.now(), this.#latest + 1));
    this.#store.put([this.#space, "answer", answer.id, answer.answered_at], answer);
    this.#store.remove([this.#space, "draft", answer.id]);
    this.#answeredHere.add(answer.id);
    this.#hold(answer);
    this.hints.learn(answer);
    // oxlint-disable-next-line unicorn/require-post-message-target-origin -- a channel has no target
    this.#tabs.postMessage(answer);
  }

  /** @param {Row} row */
  keepDraft(row) {
    this.#store.put([this.#space, "draft", row.item.id], row.draft);
  }

  /** Lets go of answers that the server has made durable, and of those that they replaced. @param {Saved[]} answers */
  confirm(answers) {
    for (const { id, answered_at } of answers) {
      if (this.held.get(id)?.answered_at === answered_at) this.held.delete(id);
      this.#store.remove([this.#space, "answer", id], [this.#space, "answer", id, answered_at]);
    }
  }

  /** Gives the held answers of every tab as JSON lines, and notes that they are now in a file. */
  async file() {
    await this.reread();
    this.downloadedUpTo = this.#latest;
    this.#store.put([this.#space, "downloaded"], this.#latest);
    const lines = Array.from(this.held.values(), (answer) => `${JSON.stringify(answer)}\n`).join("");
    return lines.replace(/[\x85\u2028\u2029]/g, (end) => `\\u${end.charCodeAt(0).toString(16).padStart(4, "0")}`);
  }

  /** Finds the first row after this one that is not done, going round the end. @param {Row | null} row */
  nextOpen(row) {
    const from = row ? this.rows.indexOf(row) : -1;
    return this.rows.find((one, at) => at > from && !one.isDone) ?? this.rows.find((one) => !one.isDone) ?? null;
  }
}

/** @param {Item} item */
function questionOf(item) {
  return JSON.stringify([item.suggestion, item.stretch, item.answers]);
}
