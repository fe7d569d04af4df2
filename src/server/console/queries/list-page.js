// All persistent queries, with their states and rates.

import { select } from "../core/api.js";
import { h, svg } from "../core/dom.js";
import { bytes, compact, count, rate } from "../core/format.js";
import { dropdown, Figures, pageHead, searchBox, workspaceLink } from "../widgets/controls.js";
import { emptyState } from "../widgets/feedback.js";
import { poll } from "../widgets/poll.js";
import { Table } from "../widgets/table.js";
import { actionButtons } from "./actions.js";
import { queryAddress, recordSamples, REFRESH_MS, samplesOf } from "./query.js";
import { SavedQueries } from "./saved.js";
import { stateButton } from "./state.js";

/** @typedef {import("./query.js").Query} Query */

const SPARK = { width: 80, height: 22, samples: 40 };

/** @param {Query} query */
const isFailing = (query) => query.state === "ERRORED" || query.state === "RESTARTING";

/** @type {Record<string, (query: Query) => boolean>} */
const FILTERS = {
  Current: (query) => query.state !== "TERMINATED",
  Running: (query) => query.state === "RUNNING",
  Failing: isFailing,
  Stopped: (query) => query.state === "STOPPED",
  Terminated: (query) => query.state === "TERMINATED",
};

/** @param {Query} query */
function sparkline(query) {
  const { width, height, samples } = SPARK;
  const rates = samplesOf(query)
    .slice(-samples)
    .map((sample) => sample.input);
  if (rates.length < 2) return null;
  const top = Math.max(1, ...rates) * 1.2;
  const points = rates.map((value, i) => [
    (width * i) / (rates.length - 1),
    height - 1 - ((height - 2) * value) / top,
  ]);
  const area = svg("polygon", { points: `0,${height} ${points.join(" ")} ${width},${height}` });
  const line = svg("polyline", { points: points.join(" ") });
  return svg("svg", { class: "spark", width, height, "aria-hidden": "true" }, area, line);
}

/** @param {Query} query */
function nameCell({ id, name, version, flow }) {
  return h(
    "div",
    { class: "named" },
    h("a", { href: queryAddress(id) }, version > 1 ? `${name}:${version}` : name),
    h("small", { class: "muted" }, flow),
  );
}

/**
 * @param {() => void} refresh
 * @returns {Table<Query>}
 */
function queriesTable(refresh) {
  const wide = "number wide-only";
  return new Table([
    { title: "Query", cell: nameCell },
    { title: "State", class: "tight", cell: stateButton },
    { title: "", class: wide, cell: sparkline },
    { title: "In", class: "number", cell: (query) => rate(query.records_in_per_second) },
    { title: "Out", class: wide, cell: (query) => rate(query.records_out_per_second) },
    { title: "Lag", class: "number", cell: (query) => compact(query.lag) },
    { title: "State size", class: wide, cell: (query) => bytes(query.state_bytes) },
    { title: "", class: wide, cell: (query) => actionButtons(query, "icons", refresh) },
  ]);
}

/** @param {AbortSignal} signal */
export function queriesPage(signal) {
  /** @type {Query[]} */
  let queries = [];
  let filter = "Current";
  const { status, refresh } = poll(signal, REFRESH_MS, async () => {
    queries = await select(`
      SELECT id, name, version, state, flow, records_in_per_second, records_out_per_second, lag,
             state_bytes
      FROM sys.queries ORDER BY name, version DESC`);
    recordSamples(queries.filter(FILTERS.Current));
    show();
    await saved.load();
  });
  const figures = new Figures();
  const table = queriesTable(refresh);
  const saved = new SavedQueries(refresh);
  const search = searchBox("Filter queries", show);
  /** @type {[string, string][]} */
  const filters = Object.keys(FILTERS).map((name) => [name, name]);
  const chooser = dropdown("State", filters, filter, (name) => {
    filter = name;
    show();
  });

  function show() {
    const current = queries.filter(FILTERS.Current);
    /** @param {"records_in_per_second" | "records_out_per_second" | "lag" | "state_bytes"} name */
    const total = (name) => current.reduce((sum, query) => sum + query[name], 0);
    figures.show([
      ["Running", count(queries.filter(FILTERS.Running).length)],
      ["Failing", count(queries.filter(isFailing).length), queries.some(isFailing)],
      ["Records in", rate(total("records_in_per_second"))],
      ["Records out", rate(total("records_out_per_second"))],
      ["Lag", compact(total("lag"))],
      ["State size", bytes(total("state_bytes"))],
    ]);
    table.show(
      queries.filter(FILTERS[filter]).filter(({ name, flow }) => search.matches(`${name} ${flow}`)),
      queries.length > 0
        ? emptyState("search", "No query matches", "Try another filter or state.")
        : emptyState(
            "activity",
            "No queries yet",
            "CREATE MATERIALIZED VIEW … AS SELECT starts one, and so does a pipeline.",
            workspaceLink(),
          ),
    );
  }

  return h(
    "div",
    { class: "page" },
    pageHead(
      "Queries",
      "What runs continuously on this server.",
      h("a", { class: "button primary", href: "#/new-pipeline" }, "New pipeline"),
    ),
    status,
    figures.element,
    h(
      "section",
      { class: "card queries" },
      h("div", { class: "toolbar" }, search.element, chooser),
      table.element,
    ),
    saved.element,
  );
}
