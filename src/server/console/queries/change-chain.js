// How an event that a query wrote came to be as it is: rowtrace(), as a table.

import { results, select } from "../core/api.js";
import { SELECT_RELATIONS } from "../core/catalog.js";
import { h, patch } from "../core/dom.js";
import { time } from "../core/format.js";
import { shownName, sqlName } from "../core/sql.js";
import { dropdown } from "../widgets/controls.js";
import { attempt, emptyState, problemBox } from "../widgets/feedback.js";
import { Table } from "../widgets/table.js";

/** @typedef {{query: string, step: string, field: string, change: string, value: string | null, omitted_bytes: string | null, at: string}} Change */
/** @typedef {{id: string, ms: string, chain: string | null}} TracedEvent */

const MAX_EVENTS = 20;
/** @type {Record<string, string>} */
const TONES = { add: "good", replace: "accent", remove: "bad" };

/** @returns {Table<Change>} */
function changesTable() {
  return new Table([
    { title: "Query", cell: (each) => each.query },
    { title: "Step", cell: (each) => each.step },
    {
      title: "Change",
      class: "tight",
      cell: ({ change }) => h("span", { class: `badge ${TONES[change]}` }, change.toUpperCase()),
    },
    { title: "Field", cell: (each) => h("code", {}, each.field) },
    {
      title: "Value",
      class: "prose",
      cell: ({ value, omitted_bytes: size }) =>
        size ? `(${size} bytes, not recorded)` : h("code", {}, value),
    },
    { title: "When", class: "tight", cell: (each) => time(each.at) },
  ]);
}

/**
 * The server takes the chain apart, as JSON.parse() would round large numbers.
 * @param {TracedEvent} event
 * @returns {Promise<Change[]>}
 */
function changesOf(event) {
  const members = ["query", "step", "field", "change", "value", "omitted_bytes", "at"];
  const columns = members.map((name) => `item ->> '${name}' AS "${name}"`);
  return select(
    `SELECT ${columns} FROM unnest($1::JSON::ARRAY<JSON>) AS chain (item)`,
    event.chain,
  );
}

export class ChangeChain {
  element = h("div");
  #found = h("div", { class: "chain" });
  #isLoaded = false;

  /**
   * @param {import("./query.js").Query} query
   * @param {AbortSignal} signal
   */
  async load(query, signal) {
    if (this.#isLoaded) return;
    /** @type {import("../core/catalog.js").Relation[]} */
    const sinks = await select(
      `${SELECT_RELATIONS} WHERE relation_type IN ('stream', 'changelog') AND id IN (
         SELECT relation_id FROM sys.query_relations WHERE query_id = $1 AND direction = 'sink')
       ORDER BY name`,
      query.id,
    );
    this.#isLoaded = true;
    if (sinks.length === 0) {
      const advice =
        "Only the records of streams and changelogs carry one, and this query writes neither.";
      patch(this.element, emptyState("link-45deg", "No change chain", advice));
      return;
    }

    let sink = sqlName(sinks[0]);
    let search = new AbortController();
    const find = () => {
      search.abort();
      search = new AbortController();
      const either = AbortSignal.any([signal, search.signal]);
      this.#find(sink, input.value.trim(), either).catch((error) => {
        if (!either.aborted) patch(this.#found, h("div", { class: "padded" }, problemBox(error)));
      });
    };
    const label = "Event id, from rowid()";
    const input = h("input", { class: "spacer", placeholder: label, "aria-label": label });
    /** @type {[string, string][]} */
    const options = sinks.map((relation) => [sqlName(relation), shownName(relation)]);
    const menu = dropdown("Sink", options, sink, (name) => {
      sink = name;
      find();
    });
    const form = h("form", { class: "toolbar" }, menu, input, h("button", {}, "Find"));
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      find();
    });
    patch(this.element, form, this.#found);
    find();
  }

  /**
   * @param {string} sink As SQL.
   * @param {string} id Empty for the latest events.
   * @param {AbortSignal} signal
   */
  async #find(sink, id, signal) {
    patch(this.#found, h("p", { class: "padded muted" }, "Searching…"));
    const sql = `
      SELECT rowid() AS id, rowtime() AS ms, rowtrace() AS chain FROM ${sink}
      ${id && "WHERE rowid() = $1::uuid"} ORDER BY 2 DESC LIMIT ${MAX_EVENTS} EMIT SNAPSHOT`;
    const [events] = await results({ sql, parameters: id ? [id] : [], values: "text" }, signal);
    if (events.length === 0) {
      const advice = id ? "No event there has that id." : "Nothing has been written there yet.";
      patch(this.#found, emptyState("search", "No events", advice));
      return;
    }

    const table = changesTable();
    const advice =
      "A query records its changes when it is created with QUERY WITH ('trace' = true).";
    /** @param {TracedEvent} event */
    const choose = async (event) =>
      table.show(await changesOf(event), emptyState("link-45deg", "It carries no changes", advice));
    const choices = events.map((event, i) =>
      h(
        "label",
        {},
        h("input", {
          type: "radio",
          name: "event",
          checked: i === 0,
          onchange: () => attempt(() => choose(event)),
        }),
        h("code", { class: "clip" }, event.id),
        h("small", { class: "muted" }, time(new Date(Number(event.ms)).toJSON())),
      ),
    );
    await choose(events[0]);
    const list = h(
      "div",
      { class: "events", role: "radiogroup", "aria-label": "Events" },
      ...choices,
    );
    this.#found.replaceChildren(list, table.element);
  }
}
