// A query's nodes and edges, with their statistics, as a graph.

import { select } from "../core/api.js";
import { h } from "../core/dom.js";
import { bytes, count, duration, percent, plural, rate } from "../core/format.js";
import { facts } from "../widgets/controls.js";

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
    title: row.kind === "scan" ? "Scan" : row.label,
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

/** @param {number | null} ratio */
function toneOfRatio(ratio) {
  if (ratio === null) return "";
  if (ratio >= KEEPING_UP) return "good";
  return ratio >= FAR_BEHIND ? "warn" : "bad";
}

/**
 * @param {EdgeRow} row
 * @returns {import("../widgets/graph.js").GraphEdge}
 */
function edgeOf(row) {
  const ratio = row.throughput_ratio;
  return {
    from: String(row.from_node),
    to: String(row.to_node),
    label: ratio === null ? "idle" : ratio >= 10 ? "≥10×" : percent(ratio),
    tone: toneOfRatio(ratio),
    details: () => [
      h("b", {}, `${row.from_label} → ${row.to_label}`),
      facts([
        ["Throughput ratio", percent(ratio)],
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

/** @param {string} id */
export async function loadDataflow(id) {
  const [nodes, edges] = await Promise.all([
    select("SELECT * FROM sys.query_nodes WHERE query_id = $1 ORDER BY node_id", id),
    select("SELECT * FROM sys.query_edges WHERE query_id = $1 ORDER BY from_node, to_node", id),
  ]);
  return { nodes: nodes.map(nodeOf), edges: edges.map(edgeOf) };
}
