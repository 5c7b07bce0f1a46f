// The served page's link to its server. Requests go one at a time, so a list of items never predates a confirmed answer.

import { say } from "./phrases.js";

/** @import { Work } from "./work.js" */

const ANSWERS_AT_A_TIME = 200;
const ASK_EVERY_MS = { busy: 20_000, out: 5_000 };
const RETRY_MS = 2_000;
const TIMEOUT_MS = 30_000;
const LEAD_TIMEOUT_MS = 600_000;

export class Link {
  /** @type {"up" | "away" | "denied"} */
  state = "up";
  /** @type {Work | null} */
  work = null;
  /** @type {(data: PageData) => Promise<void>} */
  onItems = async () => {};
  onChange = () => {};
  #askedAt = -Infinity;
  #isBusy = false;
  #secret;

  /** @param {string} secret */
  constructor(secret) {
    this.#secret = secret;
  }

  start() {
    setInterval(() => this.sync(), RETRY_MS);
    addEventListener("online", () => this.sync());
    addEventListener("focus", () => this.sync(true));
    return this.sync();
  }

  /** Sends what is held, and then asks for the items if it is time to. */
  async sync(askNow = false) {
    if (askNow) this.#askedAt = -Infinity;
    if (this.#isBusy || this.state === "denied") return;
    this.#isBusy = true;
    try {
      await this.#sendAll();
      const wait = this.work?.nextOpen(null) && !this.work.data.lead ? ASK_EVERY_MS.busy : ASK_EVERY_MS.out;
      if (performance.now() - this.#askedAt >= wait) {
        this.#askedAt = performance.now();
        await this.onItems(await this.items());
        await this.#sendAll();
      }
      this.state = "up";
    } catch (error) {
      this.state = error instanceof DeniedError ? "denied" : "away";
      this.#askedAt = -Infinity;
    }
    this.#isBusy = false;
    this.onChange();
  }

  /** @returns {Promise<PageData>} */
  async items() {
    const response = await this.#request("api/items");
    if (!response.ok) throw new Error(response.statusText);
    return response.json();
  }

  async #sendAll() {
    const tried = new Set();
    for (;;) {
      const answers = (this.work?.unsent ?? []).filter((answer) => !tried.has(answer)).slice(0, ANSWERS_AT_A_TIME);
      if (!answers.length) return;
      for (const answer of answers) tried.add(answer);
      await this.#send(answers);
    }
  }

  /** A group that is refused is sent again in halves, so that one bad or long row holds up no other.
   * @param {Saved[]} answers */
  async #send(answers) {
    const response = await this.#request("api/answers", JSON.stringify({ answers }));
    if ([200, 409].includes(response.status)) {
      const { contested, totals } = await response.json();
      this.work?.confirm(answers, contested);
      if (this.work) this.work.data.totals = totals ?? undefined;
      this.onChange();
    } else if (![413, 422].includes(response.status)) {
      throw new Error(response.statusText);
    } else if (answers.length > 1) {
      await this.#send(answers.slice(0, answers.length >> 1));
      await this.#send(answers.slice(answers.length >> 1));
    } else {
      this.work?.refuse(answers[0], await reasonOf(response));
    }
  }

  /** Makes one of the lead's own requests, which may take minutes. A refusal is thrown in the server's words.
   * @param {string} path @param {object} [body] */
  async asLead(path, body) {
    const response = await this.#request(`api/lead/${path}`, JSON.stringify(body), LEAD_TIMEOUT_MS).catch(() => null);
    if (!response) throw new Error(say("unreachable"));
    if (!response.ok) throw new Error(await reasonOf(response));
    return response;
  }

  /** @param {string} url @param {string} [body] */
  async #request(url, body, patience = TIMEOUT_MS) {
    if (!/^[!-~]+$/.test(this.#secret)) throw new DeniedError();
    const headers = { Authorization: `Bearer ${this.#secret}`, ...(body && { "Content-Type": "application/json" }) };
    const timeout = new AbortController();
    const { signal } = timeout;
    setTimeout(() => timeout.abort(), patience);
    const response = await fetch(url, { headers, signal, cache: "no-store", ...(body && { method: "POST", body }) });
    if (response.status === 401) throw new DeniedError();
    return response;
  }
}

/** Gives the server's reason for a refusal. A proxy's may not be JSON. @param {Response} response @returns {Promise<string>} */
async function reasonOf(response) {
  const body = await response.json().catch(() => ({}));
  return typeof body.detail === "string" ? body.detail : `${response.status} ${response.statusText}`;
}

class DeniedError extends Error {}
