// What the browser keeps between visits, in IndexedDB. Every answer has a key of its own, so tabs never overwrite
// each other's. A key starts with the space, which names the page and the person, and then the kind of record.

const STORE_VERSION = 1;

/** @typedef {(records: IDBObjectStore) => void} Change */

export class Store {
  /** @type {IDBDatabase | null} */
  #database = null;
  /** Holds the changes that are not known to be on disk. Each can be made twice. @type {Set<Change>} */
  #unwritten = new Set();
  /** @type {Promise<void> | null} */
  #opening = null;
  /** Is true while something could not be kept. The work then lives in memory alone, and the page says so. */
  isBroken = false;
  onChange = () => {};

  /** Connects, and writes what is unwritten. iOS drops the connection of a page that has been in the background. */
  open() {
    this.#opening ??= this.#connect().finally(() => (this.#opening = null));
    return this.#opening;
  }

  async #connect() {
    const wasBroken = this.isBroken;
    try {
      const opening = indexedDB.open("rayal", STORE_VERSION);
      opening.addEventListener("upgradeneeded", () => opening.result.createObjectStore("records"));
      this.#database = await resultOf(opening);
      while (this.#unwritten.size) await this.#write([...this.#unwritten]);
      this.isBroken = false;
    } catch {
      [this.#database, this.isBroken] = [null, true];
    }
    if (wasBroken !== this.isBroken) this.onChange();
  }

  /** @param {IDBTransactionMode} mode */
  #records(mode) {
    if (!this.#database) throw new Error("The database is not open.");
    return this.#database.transaction("records", mode).objectStore("records");
  }

  /** Lists the records whose keys start so, in the order of their keys. @param {string[]} prefix @returns {Promise<any[]>} */
  list(...prefix) {
    const read = async () => resultOf(this.#records("readonly").getAll(IDBKeyRange.bound(prefix, [...prefix, []])));
    return read().catch(() => this.open().then(read)).catch(() => []);
  }

  /** @param {IDBValidKey} key @param {unknown} value */
  put(key, value) {
    this.#change((records) => records.put(value, key));
  }

  /** @param {IDBValidKey} key */
  remove(key) {
    this.#change((records) => records.delete(key));
  }

  /** @param {Change} change */
  #change(change) {
    this.#unwritten.add(change);
    if (!this.#opening) this.#write([change]).catch(() => this.open());
  }

  /** @param {Change[]} changes */
  async #write(changes) {
    const records = this.#records("readwrite");
    for (const change of changes) change(records);
    records.transaction.commit?.(); // so that it completes even if the tab is closed now
    await new Promise((resolve, reject) => {
      records.transaction.addEventListener("complete", resolve);
      records.transaction.addEventListener("abort", reject);
    });
    for (const change of changes) this.#unwritten.delete(change);
  }
}

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.addEventListener("success", () => resolve(request.result));
    request.addEventListener("error", () => reject(request.error));
  });
}
