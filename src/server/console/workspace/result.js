// One statement's result, as it arrives.

import { count, plural, rate } from "../core/format.js";
import { LatestRows, SnapshotRows, UpdatingRows } from "./rows.js";

/** @typedef {import("../core/api.js").Row} Row */

export class Result {
  received = 0;
  isOpen = true;
  /** @type {((row: Row) => void) | null} Sees every row, also those that are not held. */
  observer = null;
  #rate = { at: performance.now(), received: 0, perSecond: NaN };

  /** @param {import("../core/api.js").ColumnsLine} line */
  constructor({ continuous, columns, key }) {
    this.isContinuous = continuous;
    this.isUpdating = key !== undefined;
    this.columns = this.isUpdating ? columns.slice(1) : columns;
    this.key = key?.map((place) => place - 1) ?? null;
    /** @type {import("./rows.js").HeldRows} */
    this.rows = this.isUpdating
      ? new UpdatingRows(this.key)
      : new (continuous ? LatestRows : SnapshotRows)();
  }

  /** @param {Row} row */
  take(row) {
    this.received++;
    this.rows.take(row);
    this.observer?.(row);
  }

  /** @param {number} shown How many rows the table has. */
  summary(shown) {
    const { isPartial } = this.rows;
    const parts = [];
    if (this.isUpdating) {
      parts.push(`${isPartial ? "Newest " : ""}${plural(shown, "row")}`);
      parts.push(plural(this.received, "change"));
    } else {
      const part = `${this.isContinuous ? "Latest" : "First"} ${count(shown)} of `;
      parts.push(`${isPartial ? part : ""}${plural(this.received, "row")}`);
    }
    const perSecond = this.isContinuous && this.isOpen ? this.#perSecond() : NaN;
    if (!Number.isNaN(perSecond)) parts.push(rate(perSecond));
    return parts.join(" · ");
  }

  #perSecond() {
    const at = performance.now();
    const seconds = (at - this.#rate.at) / 1000;
    if (seconds >= 1) {
      const perSecond = Math.round((this.received - this.#rate.received) / seconds);
      this.#rate = { at, received: this.received, perSecond };
    }
    return this.#rate.perSecond;
  }
}
