// A pipeline in the making: what is wrong with it, and its SQL.

import { identifier, literal } from "../core/sql.js";

/** @typedef {{name: string, title: string, kind: string, icon: string}} PipelineNode `name` is SQL. */
/** @typedef {{from: string, to: string}} Arrow By the names of nodes. */
/** @typedef {{name: string, arrows: Arrow[]}} Flow */

export class Draft {
  name = "";
  /** @type {PipelineNode[]} */
  nodes = [];
  /** @type {Flow[]} */
  flows = [{ name: "main", arrows: [] }];
  defaultFlow = this.flows[0];

  /** @param {PipelineNode} node */
  toggleNode(node) {
    const others = this.nodes.filter(({ name }) => name !== node.name);
    this.nodes = others.length < this.nodes.length ? others : [...others, node];
    for (const flow of this.flows) {
      flow.arrows = flow.arrows.filter(({ from, to }) => from !== node.name && to !== node.name);
    }
  }

  /**
   * Guesses it: on from where the flow has got to, into a node that no arrow reaches yet.
   * @param {Flow} flow
   */
  addArrow(flow) {
    const arrows = this.flows.flatMap((each) => each.arrows);
    const start = this.nodes.find((node) => node.kind === "stream") ?? this.nodes[0];
    const from = flow.arrows.at(-1)?.to ?? start.name;
    const others = this.nodes.filter(({ name }) => name !== from);
    const unused = others.filter(
      ({ name }) => !arrows.some((a) => a.from === name || a.to === name),
    );
    const to = unused.find((node) => node.kind === "processor") ?? unused[0] ?? others[0];
    flow.arrows.push({ from, to: to.name });
  }

  addFlow() {
    let number = this.flows.length + 1;
    while (this.flows.some((flow) => flow.name === `flow${number}`)) number++;
    this.flows.push({ name: `flow${number}`, arrows: [] });
  }

  /** @param {Flow} flow Not the only one. */
  removeFlow(flow) {
    this.flows = this.flows.filter((each) => each !== flow);
    if (this.defaultFlow === flow) this.defaultFlow = this.flows[0];
  }

  /**
   * What the form can tell is missing from a step. The server judges the rest, such as cycles.
   * @param {number} step From 0.
   */
  problem(step) {
    if (step === 0) return this.name.trim() === "" ? "Give the pipeline a name." : null;
    if (step === 1) {
      const isEnough = this.nodes.length >= 2 && this.nodes.some((node) => node.kind === "stream");
      return isEnough ? null : "Choose at least two nodes, with a stream among them.";
    }
    const names = this.flows.map((flow) => flow.name.toLowerCase());
    if (names.includes("")) return "Give each flow a name.";
    if (new Set(names).size < names.length) return "Two flows have the same name.";
    const empty = this.flows.find((flow) => flow.arrows.length === 0);
    return empty ? `Add an arrow to flow “${empty.name}”.` : null;
  }

  sql() {
    const properties = [
      ...this.flows.map((flow) => [`flow.${flow.name}`, notation(flow.arrows)]),
      ["default.flow", this.defaultFlow.name],
    ];
    const lines = properties.map((pair) => `  ${pair.map(literal).join(" = ")}`);
    const name = identifier(this.name.trim() || "my_pipeline");
    return `CREATE PIPELINE ${name} WITH (\n${lines.join(",\n")}\n);`;
  }
}

/**
 * Arrows as chains, such as `a >> b >> c & d | c >> e`.
 * @param {Arrow[]} arrows
 */
function notation(arrows) {
  /** @type {string[][]} */
  const chains = [];
  for (const [from, leaving] of Map.groupBy(arrows, (arrow) => arrow.from)) {
    const targets = [...new Set(leaving.map((arrow) => arrow.to))].join(" & ");
    const chain = chains.find((each) => each.at(-1) === from);
    if (chain) chain.push(targets);
    else chains.push([from, targets]);
  }
  return chains.map((chain) => chain.join(" >> ")).join(" | ");
}
