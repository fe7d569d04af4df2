// Stores, relations and queries as one graph.

import { results } from "../core/api.js";
import { relationIcon, relationKind, SELECT_RELATIONS, SELECT_STORES } from "../core/catalog.js";
import { h, patch } from "../core/dom.js";
import { plural, rate } from "../core/format.js";
import { shownName } from "../core/sql.js";
import { queryAddress, toneOf } from "../queries/query.js";
import { pageHead, searchBox, workspaceLink } from "../widgets/controls.js";
import { emptyState } from "../widgets/feedback.js";
import { Graph } from "../widgets/graph.js";
import { poll } from "../widgets/poll.js";
import { runInWorkspace } from "../workspace/page.js";
import { previewOf } from "../workspace/tree.js";

/** @typedef {import("../widgets/graph.js").GraphNode} GraphNode */
/** @typedef {import("../widgets/graph.js").GraphEdge} GraphEdge */
/** @typedef {{nodes: GraphNode[], edges: GraphEdge[]}} Lineage */

const REFRESH_MS = 2000;
/** More would take long to lay out, and could not be read. */
const MAX_NODES = 300;

/**
 * @param {import("../core/catalog.js").Relation} relation
 * @returns {GraphNode}
 */
function relationNode(relation) {
  return {
    id: `relation ${relation.id}`,
    icon: relationIcon(relation),
    title: shownName(relation),
    subtitle: relationKind(relation),
    tone: "accent",
    onclick: () => runInWorkspace(previewOf(relation)),
  };
}

/**
 * @param {import("../queries/query.js").Query} query
 * @returns {GraphNode}
 */
function queryNode({ id, name, state, records_in_per_second }) {
  const isRunning = state === "RUNNING";
  return {
    id: `query ${id}`,
    icon: "activity",
    title: name,
    subtitle: `query · ${isRunning ? rate(records_in_per_second) : state.toLowerCase()}`,
    tone: toneOf(state),
    href: queryAddress(id),
  };
}

/**
 * What a query writes to a relation also shows in the others on its topic.
 * @param {import("../core/catalog.js").Relation[]} relations
 * @param {Set<string>} written
 * @returns {GraphEdge[]}
 */
function sharedTopicEdges(relations, written) {
  const stored = relations.filter((relation) => relation.topic !== null);
  const groups = Map.groupBy(stored, ({ store_name, topic }) =>
    JSON.stringify([store_name, topic]),
  );
  return [...groups.values()].flatMap((group) => {
    const ids = group.map((relation) => `relation ${relation.id}`);
    const others = ids.filter((id) => !written.has(id));
    return ids
      .filter((id) => written.has(id))
      .flatMap((from) => others.map((to) => ({ from, to })));
  });
}

/** @returns {Promise<Lineage>} */
async function loadLineage() {
  const [stores, relations, queries, uses, viewUses] = await results({
    sql: `${SELECT_STORES};
      ${SELECT_RELATIONS} ORDER BY id;
      SELECT id, name, state, records_in_per_second FROM sys.queries
        WHERE state <> 'TERMINATED' ORDER BY created_at;
      SELECT * FROM sys.query_relations
        WHERE query_id IN (SELECT id FROM sys.queries WHERE state <> 'TERMINATED');
      SELECT * FROM sys.view_relations`,
  });
  /** @type {GraphEdge[]} */
  const edges = uses.map(({ query_id, relation_id, direction }) => {
    const [query, relation] = [`query ${query_id}`, `relation ${relation_id}`];
    return direction === "source" ? { from: relation, to: query } : { from: query, to: relation };
  });
  const nodes = [...relations.map(relationNode), ...queries.map(queryNode)];
  edges.push(...sharedTopicEdges(relations, new Set(edges.map((edge) => edge.to))));

  for (const { relation_id, view_id } of viewUses) {
    edges.push({ from: `relation ${relation_id}`, to: `relation ${view_id}` });
  }

  // A store is drawn before the relations that data enters by, and after those that it leaves by.
  const written = new Set(edges.map((edge) => edge.to));
  const read = new Set(edges.map((edge) => edge.from));
  for (const store of stores) {
    const own = relations
      .filter((relation) => relation.store_name === store.name)
      .map((relation) => `relation ${relation.id}`);
    const entries = own.filter((id) => !written.has(id));
    const exits = own.filter((id) => written.has(id) && !read.has(id));
    const look = { icon: "database", title: store.name, subtitle: `${store.type} store` };
    const [from, to] = [`from ${store.name}`, `to ${store.name}`];
    if (entries.length > 0 || exits.length === 0) nodes.push({ id: from, ...look });
    if (exits.length > 0) nodes.push({ id: to, ...look });
    edges.push(
      ...entries.map((id) => ({ from, to: id })),
      ...exits.map((id) => ({ from: id, to })),
    );
  }
  return relations.length > 0 ? { nodes, edges } : { nodes: [], edges: [] };
}

/**
 * The ids, and all that can be reached from them in one direction.
 * @param {string[]} ids
 * @param {GraphEdge[]} edges
 * @param {"from" | "to"} near
 * @param {"from" | "to"} far
 */
function reach(ids, edges, near, far) {
  const leaving = Map.groupBy(edges, (edge) => edge[near]);
  const found = new Set(ids);
  for (const id of found) leaving.get(id)?.forEach((edge) => found.add(edge[far]));
  return found;
}

/** @param {AbortSignal} signal */
export function lineagePage(signal) {
  /** @type {Lineage} */
  let lineage = { nodes: [], edges: [] };
  const graph = new Graph("Lineage");
  const search = searchBox("Trace a name", show);
  const instead = h("div", { class: "slot" });
  const { status } = poll(signal, REFRESH_MS, async () => {
    lineage = await loadLineage();
    show();
  });

  function show() {
    const { nodes, edges } = lineage;
    const named = nodes.filter((node) => search.matches(node.title)).map((node) => node.id);
    const [after, before] = [reach(named, edges, "from", "to"), reach(named, edges, "to", "from")];
    const shown = nodes.filter((node) => after.has(node.id) || before.has(node.id));

    let excuse = null;
    if (nodes.length === 0) {
      excuse = emptyState(
        "diagram-3",
        "Nothing to draw yet",
        "Create a stream first.",
        workspaceLink(),
      );
    } else if (shown.length === 0) {
      excuse = emptyState("search", "Nothing has that name", "Try a part of it.");
    } else if (shown.length > MAX_NODES) {
      const advice = "Type a name to see what feeds it, and what it feeds.";
      excuse = emptyState(
        "diagram-3",
        `${plural(shown.length, "node")} are too many to draw`,
        advice,
      );
    }
    patch(instead, excuse);
    graph.element.hidden = excuse !== null;
    graph.show(excuse ? [] : shown, edges);
  }

  const hint = "A query opens its page; a relation shows its rows.";
  const toolbar = h(
    "div",
    { class: "toolbar" },
    search.element,
    h("span", { class: "spacer wide-only" }),
    h("span", { class: "muted wide-only" }, hint),
  );
  return h(
    "div",
    { class: "page full" },
    pageHead("Lineage", "Where data comes from, and where it goes."),
    status,
    h("section", { class: "card spacer" }, toolbar, graph.element, instead),
  );
}
