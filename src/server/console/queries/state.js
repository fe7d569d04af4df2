// A query's state, and behind it the cause and the history.

import { select } from "../core/api.js";
import { h } from "../core/dom.js";
import { time } from "../core/format.js";
import { identifier } from "../core/sql.js";
import { attempt, openDialog } from "../widgets/feedback.js";
import { Table } from "../widgets/table.js";
import { toneOf } from "./query.js";

/** @typedef {{at: string, to_state: string | null, message: string | null}} QueryEvent */

/** @param {string} state */
export const stateBadge = (state) => h("span", { class: `badge ${toneOf(state)}` }, state);

/**
 * Newest first.
 * @param {string} id
 * @returns {Promise<QueryEvent[]>}
 */
export function loadEvents(id) {
  return select('SELECT * FROM sys.query_events WHERE query_id = $1 ORDER BY "at" DESC', id);
}

/** @returns {Table<QueryEvent>} */
export function eventsTable() {
  return new Table([
    { title: "When", class: "tight", cell: (event) => time(event.at) },
    {
      title: "State",
      class: "tight",
      cell: (event) => event.to_state && stateBadge(event.to_state),
    },
    { title: "What happened", class: "prose", cell: (event) => event.message },
  ]);
}

/** @param {{id: string, state: string, error: string | null}} query */
export function causeBox({ id, state, error }) {
  if (!error) return null;
  const box = h(
    "div",
    { class: `problem ${state === "ERRORED" ? "" : "warn"}` },
    h("b", {}, error),
  );
  if (state === "RESTARTING") box.append(h("span", {}, "It tries again by itself."));
  if (state === "ERRORED")
    box.append(h("span", {}, "Its state is kept. Remove the cause, then restart it."));
  if (error.startsWith("bad record")) {
    const sql = `ALTER QUERY ${identifier(id)} SET ('source.deserialization.error.handling' = 'IGNORE_AND_LOG');`;
    box.append(h("span", {}, "This sets such records aside as dead letters:"), h("code", {}, sql));
  }
  return box;
}

/** @param {string} id */
async function openHistory(id) {
  const [[query], events] = await Promise.all([
    select("SELECT id, name, state, error FROM sys.queries WHERE id = $1", id),
    loadEvents(id),
  ]);
  const history = h("div", { class: "card" }, eventsTable().show(events).element);
  openDialog(`${query.name} is ${query.state}`, causeBox(query), history);
}

/** @param {{id: string, state: string}} query */
export function stateButton({ id, state }) {
  const attributes = {
    class: `badge ${toneOf(state)}`,
    value: id,
    title: "Show its history",
    onclick: () => attempt(() => openHistory(id)),
  };
  return h("button", attributes, state);
}
