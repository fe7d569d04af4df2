// The rows of a result that the page holds. However many come, it holds a bounded number and size.

/** @typedef {import("../core/api.js").Row} Row */
/** @typedef {SnapshotRows | LatestRows | UpdatingRows} HeldRows */

const MAX_SNAPSHOT_ROWS = 100_000;
const MAX_LIVE_ROWS = 10_000;
const MAX_SIZE = 32 * 2 ** 20;

/**
 * Roughly its bytes.
 * @param {Row} row
 */
function sizeOf(row) {
  let size = 0;
  for (const value of row) size += 24 + (value?.length ?? 0);
  return size;
}

/** The first rows of a result that ends. */
export class SnapshotRows {
  /** @type {Row[]} */
  #rows = [];
  #size = 0;
  isPartial = false;

  /** @param {Row} row */
  take(row) {
    this.isPartial ||= this.#rows.length === MAX_SNAPSHOT_ROWS || this.#size > MAX_SIZE;
    if (this.isPartial) return;
    this.#rows.push(row);
    this.#size += sizeOf(row);
  }

  list() {
    return [...this.#rows];
  }
}

/** The latest rows of an append-only result, newest first. */
export class LatestRows {
  /** @type {(Row | undefined)[]} Row n is in place n % MAX_LIVE_ROWS. */
  #ring = [];
  #first = 0;
  #end = 0;
  #size = 0;

  get isPartial() {
    return this.#first > 0;
  }

  /** @param {Row} row */
  take(row) {
    const isFull = () => this.#end - this.#first === MAX_LIVE_ROWS || this.#size > MAX_SIZE;
    while (isFull()) {
      const place = this.#first++ % MAX_LIVE_ROWS;
      this.#size -= sizeOf(/** @type {Row} */ (this.#ring[place]));
      this.#ring[place] = undefined;
    }
    this.#ring[this.#end++ % MAX_LIVE_ROWS] = row;
    this.#size += sizeOf(row);
  }

  list() {
    return Array.from(
      { length: this.#end - this.#first },
      (_, i) => /** @type {Row} */ (this.#ring[(this.#end - 1 - i) % MAX_LIVE_ROWS]),
    );
  }
}

/**
 * What a stream of changes adds up to. A row stays in its place when it is updated. When there is
 * no room the oldest row makes way, as new keys, such as the newest window's, matter most.
 */
export class UpdatingRows {
  /** @type {Map<string, {row: Row, copies: number}>} */
  #entries = new Map();
  #size = 0;
  isPartial = false;

  /** @param {number[] | null} key Places in a row without `_op`; null if the result has no key. */
  constructor(key) {
    this.key = key;
  }

  /** @param {Row} change Its first value is `_op`. */
  take(change) {
    const row = change.slice(1);
    const key = JSON.stringify(this.key?.map((place) => row[place]) ?? row);
    const old = this.#entries.get(key);
    if (change[0] === "delete") {
      if (old && --old.copies === 0) this.#remove(key);
    } else if (old) {
      this.#size += sizeOf(row) - sizeOf(old.row);
      old.row = row;
      if (!this.key) old.copies++;
    } else {
      this.#entries.set(key, { row, copies: 1 });
      this.#size += sizeOf(row);
    }
    if (this.#exceeds(1)) this.#makeRoom();
  }

  /** @param {number} share Of the limits. */
  #exceeds(share) {
    const { size: count } = this.#entries;
    return count > MAX_LIVE_ROWS * share || (count > 1 && this.#size > MAX_SIZE * share);
  }

  /** Many rows go at once, as each walk of a Map first passes all that were deleted. */
  #makeRoom() {
    this.isPartial = true;
    for (const key of this.#entries.keys()) {
      if (!this.#exceeds(0.95)) break;
      this.#remove(key);
    }
  }

  /** @param {string} key */
  #remove(key) {
    this.#size -= sizeOf(this.#entries.get(key)?.row ?? []);
    this.#entries.delete(key);
  }

  list() {
    const rows = [];
    for (const { row, copies } of this.#entries.values()) {
      const room = MAX_LIVE_ROWS - rows.length;
      this.isPartial ||= copies > room;
      for (let i = 0; i < Math.min(copies, room); i++) rows.push(row);
    }
    return rows;
  }
}
