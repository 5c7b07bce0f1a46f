// One person's rows and answers, kept in step with the browser's store and with other tabs.

import { Hints } from "./hints.js";
import { Row } from "./row.js";

/** @import { Store } from "./store.js" */

export class Work {
  /** @type {Row[]} */
  rows = [];
  /** Holds each row's latest answer that no server has confirmed. Offline, that is all of them. @type {Map<string, Saved>} */
  held = new Map();
  /** Holds the `answered_at` of each answer that is in a file. @type {Set<number>} */
  filed = new Set();
  /** Holds the rows that the latest list of items has. @type {Set<string>} */
  listed = new Set();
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
    this.#space = spaceOf(data, person);
    this.#tabs = "BroadcastChannel" in window ? new BroadcastChannel(this.#space) : null;
    this.#tabs?.addEventListener("message", ({ data: answer }) => {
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
    for (const stamp of (await this.#store.list(this.#space, "filed")).flat()) this.filed.add(stamp);
  }

  /** Leaves out the rows that these other people have answered in this browser. @param {string[]} others */
  async leaveTo(others) {
    const lists = await Promise.all(others.map((name) => this.#store.list(spaceOf(this.data, name), "answer")));
    const taken = new Set(lists.flat().map((answer) => answer.id));
    this.update({ ...this.data, items: this.data.items.filter(({ id }) => !taken.has(id) || this.held.has(id)) });
  }

  /**
   * Takes a new list of items. The server is right about every answer that it has confirmed, so a row that it lists
   * without one is open again. A row that was answered or changed in this visit stays even if unlisted.
   * @param {PageData} data
   */
  update(data) {
    this.data = data;
    const mine = data.items.filter((item) => !item.annotator || !this.person || item.annotator === this.person);
    this.listed = new Set(mine.map((item) => item.id));
    const stays = (/** @type {Row} */ row) => this.#answeredHere.has(row.item.id) || row.state === "edited";
    this.#byId = new Map(this.rows.filter((row) => this.listed.has(row.item.id) || stays(row)).map((row) => [row.item.id, row]));
    for (const item of mine) {
      let row = this.#byId.get(item.id);
      const held = this.held.get(item.id);
      const isReopened = row?.answer && !item.saved && !held;
      if (!row || isReopened || questionOf(row.item) !== questionOf(item)) this.#byId.set(item.id, (row = new Row(item)));
      const answer = held && isFor(held, item) ? held : item.saved;
      if (answer) this.#show(row, answer);
    }
    this.rows = [...this.#byId.values()];
  }

  /** @param {Row} row @param {Saved} answer */
  #show(row, answer) {
    if (row.answer?.answered_at === answer.answered_at) return;
    row.take(answer);
    this.hints.learn(answer, row);
  }

  /** @param {Saved} answer */
  #hold(answer) {
    if ((this.held.get(answer.id)?.answered_at ?? 0) >= answer.answered_at) return;
    this.held.set(answer.id, answer);
    this.#latest = Math.max(this.#latest, answer.answered_at);
    const row = this.#byId.get(answer.id);
    if (row && isFor(answer, row.item) && !row.answer?.replaces?.includes(answer.answered_at)) this.#show(row, answer);
  }

  /** @param {Saved} answer */
  #keep(answer) {
    this.#store.put([this.#space, "answer", answer.id, answer.answered_at], answer);
    this.#hold(answer);
    // oxlint-disable-next-line unicorn/require-post-message-target-origin -- a channel has no target
    this.#tabs?.postMessage(answer);
  }

  /** @param {Row} row @param {boolean} isSkip */
  submit(row, isSkip) {
    const answer = row.submit(isSkip, this.person, Math.max(Date.now(), this.#latest + 1));
    this.#keep(answer);
    this.#store.remove([this.#space, "draft", answer.id]);
    this.#answeredHere.add(answer.id);
    this.hints.learn(answer, row);
  }

  /** Takes up this person's answers to these rows from a saved file, and says how many it has. @param {Saved[]} answers */
  load(answers) {
    const own = answers.filter((answer) => {
      const item = this.#byId.get(answer.id)?.item;
      return item?.text === answer.text && isFor(answer, item) && (answer.annotator ?? null) === this.person;
    });
    for (const answer of own) this.#keep(answer);
    this.#noteFiled(own);
    return own.length;
  }

  /** Reopens the rows that had been answered on another device. @param {Saved[]} answers */
  giveWayTo(answers) {
    for (const answer of answers) {
      const row = this.held.has(answer.id) ? null : this.#byId.get(answer.id);
      row?.giveWayTo(answer);
      if (row) this.keepDraft(row);
    }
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
    this.#noteFiled([...this.held.values()]);
    const lines = Array.from(this.held.values(), (answer) => `${JSON.stringify(answer)}\n`).join("");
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
    return this.rows.find((one, at) => at > from && !one.isDone) ?? this.rows.find((one) => !one.isDone) ?? null;
  }
}

/** @param {Item} item */
function questionOf(item) {
  return JSON.stringify([item.answers ?? item.suggestion, item.stretch, item.issue]);
}

/** An answer is not for a row that has been issued again, or ruled on, since. @param {Saved} answer @param {Item} item */
function isFor(answer, item) {
  return (!answer.issue || answer.issue === item.issue) && answer.was?.split("_")[1] === item.was?.split("_")[1];
}

/** @param {Pick<PageData, "key" | "lead">} data @param {string | null} person */
function spaceOf(data, person) {
  return JSON.stringify([data.key, person, data.lead]);
}
