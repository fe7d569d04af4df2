// A query's state, and behind it the cause and the history.

import { select } from "../core/api.js";
import { h } from "../core/dom.js";
import { time } from "../core/format.js";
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

/** @param {{state: string, error: string | null}} query */
export function causeBox({ state, error }) {
  if (!error) return null;
  const [tone, advice] =
    state === "ERRORED"
      ? ["", "Its state is kept. Remove the cause, then restart it."]
      : ["warn", state === "RESTARTING" && "It tries again by itself."];
  return h("div", { class: `problem ${tone}` }, h("b", {}, error), advice && h("span", {}, advice));
}

/** @param {string} id */
async function openHistory(id) {
  const [[query], events] = await Promise.all([
    select("SELECT name, state, error FROM sys.queries WHERE id = $1", id),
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
