// Who is working on an offline page. Rows that were given to nobody belong to the first person who answers one.

import { isSamePerson } from "./answers.js";
import { spaceOf } from "./work.js";

/** @import { Store } from "./store.js" */

export class Owners {
  #data;
  #store;

  /** @param {PageData} data @param {Store} store */
  constructor(data, store) {
    this.#data = data;
    this.#store = store;
    /** Lists the people whom the page's rows were given to. */
    this.team = [...new Set(data.items.flatMap((item) => item.annotator ?? []))].sort();
    /** A campaign pays for the rows, so it must know who answers those that were given to nobody. */
    this.asksName = !data.person && !this.team.length && data.items.some((item) => item.issue);
  }

  get hasChoice() {
    return this.asksName || this.team.length > 1;
  }

  /** Lists the names to pick from: the team, or whoever has answers to this page in this browser. */
  async names() {
    if (!this.asksName) return this.team;
    /** @type {string[]} */
    const names = await this.#store.list(this.#data.key, "name");
    const answers = await Promise.all(names.map((name) => this.#store.list(spaceOf(this.#data, name), "answer")));
    return names.filter((_, at) => answers[at].length);
  }

  /** Gives the name under which this person's work is kept, or null if the page is somebody else's. @param {string} typed */
  async admit(typed) {
    const names = await this.names();
    if (names.length) return names.find((name) => isSamePerson(name, typed)) ?? null;
    this.#store.put([this.#data.key, "name", typed], typed);
    return typed;
  }
}
