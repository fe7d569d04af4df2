// A directed graph, laid out by dagre. Nodes and edge labels are HTML over an SVG of arrows.

import { h, patch, svg } from "../core/dom.js";
import { icon, iconButton } from "./controls.js";
import { Tooltip } from "./tooltip.js";

/** @typedef {import("../core/dom.js").Child} Child */
/** @typedef {{x: number, y: number}} Point */
/**
 * @typedef {object} GraphNode
 * @property {string} id
 * @property {string} icon
 * @property {string} title
 * @property {Child} subtitle
 * @property {string} [tone] A class, for its colour.
 * @property {string} [flag] A word that stands out above it.
 * @property {string} [href]
 * @property {() => void} [onclick]
 * @property {() => Child[]} [details] Shown on hover and focus.
 */
/**
 * @typedef {object} GraphEdge
 * @property {string} from
 * @property {string} to
 * @property {string} [label]
 * @property {string} [tone]
 * @property {() => Child[]} [details]
 */

const NODE = { width: 184, height: 56 };
const LABEL = { width: 56, height: 22 };
/** A graph that would have to shrink more than this to fit scrolls instead. */
const LEAST_FITTING_SCALE = 0.7;
/** Below this width, rows flow down rather than across. */
const NARROW_PX = 620;

/**
 * A smooth line by way of the points, with a head at the last.
 * @param {Point[]} points
 * @param {boolean} flowsDown
 */
function arrowPaths(points, flowsDown) {
  const curves = points.slice(1).map((to, i) => {
    const from = points[i];
    const [x, y] = [(from.x + to.x) / 2, (from.y + to.y) / 2];
    const controls = flowsDown ? [from.x, y, to.x, y] : [x, from.y, x, to.y];
    return `C${controls} ${to.x},${to.y}`;
  });
  const tip = points[points.length - 1];
  return {
    line: `M${points[0].x},${points[0].y}${curves.join("")}`,
    head: `M${tip.x},${tip.y}${flowsDown ? "m0,1l-4,-8h8z" : "m1,0l-8,-4v8z"}`,
  };
}

/**
 * @param {HTMLElement} element
 * @param {Point} centre
 * @param {{width: number, height: number}} size
 */
function place(element, { x, y }, { width, height }) {
  const [left, top] = [x - width / 2, y - height / 2];
  for (const [name, px] of Object.entries({ left, top, width, height })) {
    element.style.setProperty(name, `${px}px`);
  }
  return element;
}

export class Graph {
  #drawing = h("div", { class: "drawing" });
  #viewport = h("div", { class: "viewport" }, this.#drawing);
  #tooltip = new Tooltip();
  /** @type {GraphNode[]} */
  #nodes = [];
  /** @type {GraphEdge[]} */
  #edges = [];
  /** @type {HTMLElement[]} */
  #boxes = [];
  /** @type {{arrow: SVGElement, label: HTMLElement}[]} */
  #arrows = [];
  /** What the present layout was made for. */
  #shape = "";
  #size = { width: 1, height: 1 };
  /** @type {number | null} Null while it follows the viewport. */
  #chosenScale = null;

  /** @param {string} label */
  constructor(label) {
    const zoom = h(
      "div",
      { class: "zoom card" },
      iconButton("dash-lg", "Zoom out", () => this.#zoom(this.#scale() / 1.25)),
      iconButton("fullscreen", "Show the whole graph", () => this.#zoom(this.#fittingScale())),
      iconButton("plus-lg", "Zoom in", () => this.#zoom(this.#scale() * 1.25)),
    );
    const attributes = { class: "graph", role: "group", "aria-label": label };
    this.element = h("div", attributes, this.#viewport, zoom, this.#tooltip.element);
    this.#viewport.addEventListener("pointermove", (event) => {
      if (event.pointerType === "mouse" && event.buttons === 1) {
        this.#viewport.scrollBy(-event.movementX, -event.movementY);
      }
    });
    new ResizeObserver(() => requestAnimationFrame(() => this.#draw())).observe(this.element);
  }

  /**
   * Nothing moves unless nodes or edges have come or gone. Edges to unknown nodes are left out.
   * @param {GraphNode[]} nodes
   * @param {GraphEdge[]} edges
   */
  show(nodes, edges) {
    const ids = new Set(nodes.map((node) => node.id));
    this.#nodes = nodes;
    this.#edges = edges.filter((edge) => ids.has(edge.from) && ids.has(edge.to));
    this.#draw();
  }

  #draw() {
    if (this.element.clientWidth === 0) return;
    const flowsDown = this.element.clientWidth < NARROW_PX;
    const shape = JSON.stringify([
      flowsDown,
      this.#nodes.map((node) => node.id),
      this.#edges.map((edge) => [edge.from, edge.to, Boolean(edge.label)]),
    ]);
    if (shape !== this.#shape) this.#layOut(flowsDown);
    this.#shape = shape;

    this.#nodes.forEach((node, i) => {
      this.#boxes[i].className = `node ${node.tone ?? ""}`;
      patch(
        this.#boxes[i],
        h("span", { class: "emblem" }, icon(node.icon)),
        h("b", { class: "clip", title: !node.details && node.title }, node.title),
        h("small", { class: "clip" }, node.subtitle),
        node.flag && h("span", { class: "flag" }, node.flag),
      );
    });
    this.#edges.forEach((edge, i) => {
      const { arrow, label } = this.#arrows[i];
      arrow.setAttribute("class", `edge ${edge.tone ?? ""}`);
      label.className = `edge-label clip ${edge.tone ?? ""}`;
      patch(label, edge.label);
    });
    // For a page that would give the graph as much height as it needs at this width.
    const acrossScale = Math.min(1, this.element.clientWidth / this.#size.width);
    const height = this.#size.height * Math.max(LEAST_FITTING_SCALE, acrossScale);
    this.element.style.setProperty("--drawn-height", `${height}px`);
    this.#drawing.style.zoom = String(this.#scale());
    this.#tooltip.refresh();
  }

  /** @param {boolean} flowsDown */
  #layOut(flowsDown) {
    const layout = new dagre.graphlib.Graph({ multigraph: true });

    const hasLabels = this.#edges.some((edge) => edge.label);
    layout.setGraph({
      rankdir: flowsDown ? "TB" : "LR",
      ranksep: hasLabels ? 28 : 56,
      nodesep: 26,
      marginx: 24,
      marginy: 24,
    });
    // dagre keeps nodes in plain objects, so it gets numbers and never a user's name.
    const numbers = new Map(this.#nodes.map((node, i) => [node.id, String(i)]));
    for (const number of numbers.values()) layout.setNode(number, { ...NODE });
    const names = this.#edges.map((edge, i) => {
      const name = {
        v: numbers.get(edge.from) ?? "",
        w: numbers.get(edge.to) ?? "",
        name: `e${i}`,
      };
      layout.setEdge(name, edge.label ? { ...LABEL, labelpos: "c" } : {});
      return name;
    });
    if (numbers.size > 0) dagre.layout(layout);

    const { width = 1, height = 1 } = layout.graph();
    this.#size = { width, height };

    this.#boxes = this.#nodes.map((_, i) => place(this.#box(i), layout.node(String(i)), NODE));
    this.#arrows = names.map((name, i) => {
      const { points, x, y } = layout.edge(name);
      const [dx, dy] = flowsDown ? [0, NODE.height / 2] : [NODE.width / 2, 0];
      const [from, to] = [layout.node(name.v), layout.node(name.w)];
      const start = { x: from.x + dx, y: from.y + dy };
      const end = { x: to.x - dx, y: to.y - dy };
      // Between neighbouring ranks, an arrow without a label needs no bend.
      const bends = points.length > 3 || this.#edges[i].label ? points.slice(1, -1) : [];
      return this.#arrow(i, arrowPaths([start, ...bends, end], flowsDown), { x, y });
    });
    this.#drawing.replaceChildren(
      svg("svg", { width, height }, ...this.#arrows.map(({ arrow }) => arrow)),
      ...this.#boxes,
      ...this.#arrows.map(({ label }) => label),
    );
  }

  /** @param {number} i */
  #box(i) {
    const { href, onclick, details } = this.#nodes[i];
    const tag = href ? "a" : onclick ? "button" : "div";
    const box = h(tag, { href, onclick, tabindex: details && 0, draggable: "false" });
    if (details) this.#tooltip.attach(box, box, () => this.#nodes[i]?.details?.());
    return box;
  }

  /**
   * @param {number} i
   * @param {{line: string, head: string}} paths
   * @param {Point} middle
   */
  #arrow(i, { line, head }, middle) {
    const edge = this.#edges[i];
    const arrow = svg(
      "g",
      {},
      svg("path", { class: "reach", d: line }),
      svg("path", { class: "line", d: line }),
      svg("path", { class: "head", d: head }),
    );
    const label = h("span", { hidden: !edge.label, tabindex: edge.details && 0 });
    for (const target of edge.details ? [arrow, label] : []) {
      this.#tooltip.attach(target, label, () => this.#edges[i]?.details?.());
    }
    return { arrow, label: place(label, middle, LABEL) };
  }

  #fittingScale() {
    const { clientWidth, clientHeight } = this.element;
    return Math.min(
      1,
      (clientWidth - 2) / this.#size.width,
      (clientHeight - 2) / this.#size.height,
    );
  }

  #scale() {
    return this.#chosenScale ?? Math.max(LEAST_FITTING_SCALE, this.#fittingScale());
  }

  /** @param {number} scale */
  #zoom(scale) {
    this.#chosenScale = Math.min(2, Math.max(0.02, scale));
    this.#draw();
  }
}
