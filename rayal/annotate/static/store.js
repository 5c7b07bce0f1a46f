// What the browser keeps between visits, in IndexedDB. Every answer has a key of its own, so tabs never overwrite
// each other's. A key starts with the space, which names the page and the person, and then the kind of record.

const STORE_VERSION = 1;

export class Store {
  /** @type {IDBDatabase | null} */
  #database = null;
  /** Is true once something could not be kept. The work then lives in memory alone, and the page says so. */
  isBroken = false;
  onBroken = () => {};

  async open() {
    try {
      const opening = indexedDB.open("rayal", STORE_VERSION);
      opening.addEventListener("upgradeneeded", () => opening.result.createObjectStore("records"));
      this.#database = await resultOf(opening);
    } catch {
      this.#break();
    }
  }

  #break() {
    this.isBroken = true;
    this.onBroken();
  }

  /** @param {IDBTransactionMode} mode */
  #records(mode) {
    if (!this.#database) throw new Error("The database did not open.");
    return this.#database.transaction("records", mode).objectStore("records");
  }

  /** Lists the records whose keys start so, in the order of their keys. @param {string[]} prefix @returns {Promise<any[]>} */
  async list(...prefix) {
    try {
      return await resultOf(this.#records("readonly").getAll(IDBKeyRange.bound(prefix, [...prefix, []])));
    } catch {
      this.#break();
      return [];
    }
  }

  /** @param {IDBValidKey} key @param {unknown} value */
  put(key, value) {
    this.#change((records) => records.put(value, key));
  }

  /** Deletes the records from one key to another, both included. @param {IDBValidKey} first @param {IDBValidKey} last */
  remove(first, last = first) {
    this.#change((records) => records.delete(IDBKeyRange.bound(first, last)));
  }

  /** @param {(records: IDBObjectStore) => void} change */
  #change(change) {
    try {
      const records = this.#records("readwrite");
      change(records);
      records.transaction.addEventListener("abort", () => this.#break());
      records.transaction.commit(); // so that it completes even if the tab is closed now
    } catch {
      this.#break();
    }
  }
}

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.addEventListener("success", () => resolve(request.result));
    request.addEventListener("error", () => reject(request.error));
  });
}
