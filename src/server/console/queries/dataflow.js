// A query's nodes and edges, with their statistics, as a graph.

import { select } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { bytes, count, duration, percent, plural, rate } from "../core/format.js";
import { card, facts } from "../widgets/controls.js";
import { emptyState } from "../widgets/feedback.js";
import { Graph } from "../widgets/graph.js";

/**
 * A row of sys.query_nodes.
 * @typedef {{
 *   node_id: number, kind: string, label: string, detail: string | null, records_in: number,
 *   records_out: number, state_bytes: number, instances: number, needed_instances: number,
 *   busy_share: number | null, is_bottleneck: boolean,
 * }} NodeRow
 */
/**
 * A row of sys.query_edges.
 * @typedef {{
 *   from_node: number, to_node: number, from_label: string, to_label: string,
 *   produce_rate: number, process_rate: number, throughput_ratio: number | null,
 *   queue_length: number, average_queue_length: number, queue_ms: number | null,
 *   processing_ms: number | null, round_trip_ms: number | null, sent: number, acknowledged: number,
 *   dropped: number, instances: number, needed_instances: number,
 * }} EdgeRow
 */

/** Rates wobble from one second to the next, so a ratio just under 1 is no alarm. */
const KEEPING_UP = 0.9;
const FAR_BEHIND = 0.5;
/** Up to this many fit across a laptop's screen. */
const SMALL_GRAPH_NODES = 6;
const MINOR_KINDS = ["scan", "project", "filter", "union"];

/** @type {Record<string, [icon: string, tone: string]>} */
const LOOKS = {
  source: ["water", "accent"],
  scan: ["box-arrow-in-right", ""],
  filter: ["funnel", ""],
  project: ["layout-three-columns", ""],
  aggregate: ["calculator", "violet"],
  join: ["intersect", "violet"],
  processor: ["cpu", "violet"],
  sink: ["layers", "accent"],
};

/** @param {{instances: number, needed_instances: number}} row */
const instances = (row) => `${count(row.instances)}, needs ${count(row.needed_instances)}`;

/**
 * @param {NodeRow} row
 * @returns {import("../widgets/graph.js").GraphNode}
 */
function nodeOf(row) {
  const [icon, tone] = LOOKS[row.kind] ?? ["gear", "violet"];
  const isRelation = row.kind === "source" || row.kind === "sink";
  return {
    id: String(row.node_id),
    icon,
    title: row.kind === "scan" ? "Scan" : row.label.replace(/^Process with /, ""),
    subtitle: isRelation
      ? row.kind
      : `${bytes(row.state_bytes)} · ${plural(row.instances, "instance")}`,
    tone: row.is_bottleneck ? "bad" : tone,
    flag: row.is_bottleneck ? "Bottleneck" : undefined,
    details: () => [
      h("b", {}, row.label),
      row.detail !== row.label && h("code", { class: "muted" }, row.detail?.slice(0, 400)),
      facts([
        ["Rows in", count(row.records_in)],
        ["Rows out", count(row.records_out)],
        ["State size", bytes(row.state_bytes)],
        ["Instances", instances(row)],
        ["Busy", percent(row.busy_share)],
      ]),
    ],
  };
}

/** @param {EdgeRow} row */
function ratioLabel({ throughput_ratio: ratio, queue_length }) {
  if (ratio === null)
    return queue_length > 0 ? { label: "queued", tone: "warn" } : { label: "idle" };
  if (ratio >= KEEPING_UP) return { label: ratio >= 10 ? "≥10×" : percent(ratio), tone: "good" };
  return { label: percent(ratio), tone: ratio >= FAR_BEHIND ? "warn" : "bad" };
}

/**
 * @param {EdgeRow} row
 * @returns {import("../widgets/graph.js").GraphEdge}
 */
function edgeOf(row) {
  return {
    from: String(row.from_node),
    to: String(row.to_node),
    ...ratioLabel(row),
    details: () => [
      h("b", {}, `${row.from_label} → ${row.to_label}`),
      facts([
        ["Throughput ratio", percent(row.throughput_ratio)],
        ["Produced", rate(row.produce_rate)],
        ["Processed", rate(row.process_rate)],
        ["Queue", `${count(row.queue_length)}, average ${count(row.average_queue_length)}`],
        ["Time in queue", duration(row.queue_ms)],
        ["Processing time", duration(row.processing_ms)],
        ["Round trip", duration(row.round_trip_ms)],
        ["Sent", count(row.sent)],
        ["Acknowledged", count(row.acknowledged)],
        ["Dropped", count(row.dropped)],
        ["Instances", instances(row)],
      ]),
    ],
  };
}

/**
 * Leaves out the row-for-row operators that have nothing to report. An arrow across some is then
 * the edge with the longest queue among those that it stands for, or else the last.
 * @param {NodeRow[]} nodes Inputs first.
 * @param {EdgeRow[]} edges
 */
function withoutMinorNodes(nodes, edges) {
  const entering = Map.groupBy(edges, (edge) => edge.to_node);
  /** @type {Map<number, EdgeRow[]>} For each node that is left out, the arrow through it, if any. */
  const through = new Map();
  /** @type {(edge: EdgeRow) => EdgeRow[]} */
  const extended = (edge) =>
    (through.get(edge.from_node) ?? [edge]).map((before) => ({
      ...(before.queue_length > edge.queue_length ? before : edge),
      from_node: before.from_node,
      to_node: edge.to_node,
    }));

  const kept = [];
  for (const { node_id, kind, records_in, is_bottleneck } of nodes) {
    const inputs = entering.get(node_id) ?? [];
    const arrows = inputs.flatMap(extended);
    const isQuiet = !is_bottleneck && inputs.every((edge) => edge.dropped === 0);
    // A pipeline has one after each processor, for rows that name a flow which leads nowhere.
    const isUnusedGuard = kind === "refuse" && records_in === 0;
    if (isQuiet && isUnusedGuard) through.set(node_id, []);
    else if (isQuiet && MINOR_KINDS.includes(kind) && arrows.length <= 1)
      through.set(node_id, arrows);
    else kept.push(...arrows);
  }
  return { nodes: nodes.filter((node) => !through.has(node.node_id)), edges: kept };
}

export class Dataflow {
  #graph = new Graph("Dataflow");
  #instead = h("div", { class: "slot" });
  #showsAll = h("input", { type: "checkbox", onchange: () => this.#draw() });
  #choice = h("label", { class: "row" }, this.#showsAll, "All operators");
  /** @type {{nodes: NodeRow[], edges: EdgeRow[]}} */
  #rows = { nodes: [], edges: [] };

  constructor() {
    const legend = "Arrows show rows processed as a share of rows produced. Hover for more.";
    const note = h("span", { class: "row" }, legend, this.#choice);
    this.element = card("Dataflow", note, this.#graph.element, this.#instead);
    this.element.classList.add("dataflow");
  }

  /** @param {string} id */
  async load(id) {
    const [nodes, edges] = await Promise.all([
      select("SELECT * FROM sys.query_nodes WHERE query_id = $1 ORDER BY node_id", id),
      select("SELECT * FROM sys.query_edges WHERE query_id = $1 ORDER BY to_node, from_node", id),
    ]);
    this.#rows = { nodes, edges };
    this.#draw();
  }

  #draw() {
    const all = this.#rows;
    const isLarge = all.nodes.length > SMALL_GRAPH_NODES;
    const { nodes, edges } =
      isLarge && !this.#showsAll.checked ? withoutMinorNodes(all.nodes, all.edges) : all;
    const advice = "The server holds no plan for this query now.";
    patch(this.#instead, nodes.length === 0 && emptyState("diagram-3", "No dataflow", advice));
    this.#choice.hidden = !isLarge;
    this.#graph.element.hidden = nodes.length === 0;
    this.#graph.show(nodes.map(nodeOf), edges.map(edgeOf));
  }
}
