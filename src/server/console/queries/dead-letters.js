// The records that a query has set aside.

import { results } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { time } from "../core/format.js";
import { emptyState } from "../widgets/feedback.js";
import { Table } from "../widgets/table.js";

/**
 * @typedef {{
 *   at: string, reason: string, error: string | null, topic: string | null,
 *   partition: string | null, offset: string | null, record: string | null,
 * }} Letter
 */

const MAX_LETTERS = 100;
const MAX_RECORD_CHARACTERS = 1000;
/** Each read scans all dead letters. */
const LEAST_PAUSE_MS = 5000;

/** @param {Letter} letter */
function source({ topic, partition, offset }) {
  return topic && `${topic}, partition ${partition}, offset ${offset}`;
}

export class DeadLetters {
  /** @type {Table<Letter>} */
  #table = new Table([
    { title: "When", class: "tight", cell: (letter) => time(letter.at) },
    { title: "Reason", class: "tight", cell: (letter) => letter.reason },
    { title: "Error", class: "prose", cell: (letter) => letter.error },
    { title: "Record", class: "prose", cell: (letter) => h("code", {}, letter.record) },
    { title: "From", cell: source },
  ]);
  #note = h("p", { class: "slot padded muted" });
  #loadedAt = -Infinity;
  element = h("div", {}, this.#table.element, this.#note);

  /**
   * @param {import("./query.js").Query} query
   * @param {AbortSignal} signal
   */
  async load(query, signal) {
    if (performance.now() - this.#loadedAt < LEAST_PAUSE_MS) return;
    const sql = `
      SELECT "at", reason, error, topic, "partition", "offset",
             left(record, ${MAX_RECORD_CHARACTERS}) AS record
      FROM sys.dead_letters WHERE query_id = $1
      ORDER BY "at" DESC, "offset" DESC LIMIT ${MAX_LETTERS}`;
    const [letters] = await results({ sql, parameters: [query.id], values: "text" }, signal);
    this.#loadedAt = performance.now();
    const advice =
      "Late rows come here, and bad records do when the query is set to IGNORE_AND_LOG.";
    this.#table.show(letters, emptyState("inbox", "No dead letters", advice));
    const isCut = letters.length === MAX_LETTERS;
    patch(this.#note, isCut && `These are the latest ${MAX_LETTERS}; sys.dead_letters has all.`);
  }
}
