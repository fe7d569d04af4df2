// The wizard for a new pipeline, with its graph and its SQL beside the form.

import { execute, results, select } from "../core/api.js";
import { relationIcon, SELECT_RELATIONS } from "../core/catalog.js";
import { h, patch } from "../core/dom.js";
import { shownName, sqlName } from "../core/sql.js";
import { queryAddress } from "../queries/query.js";
import { card, pageHead } from "../widgets/controls.js";
import { Editor } from "../widgets/editor.js";
import { emptyState, problemBox, toast } from "../widgets/feedback.js";
import { Graph } from "../widgets/graph.js";
import { Draft } from "./draft.js";
import { STEPS } from "./steps.js";

/** @typedef {import("./draft.js").PipelineNode} PipelineNode */

const NODES_STEP = 1;
const LAST_STEP = STEPS.length - 1;

/** @returns {Promise<PipelineNode[]>} */
async function loadNodes() {
  const [relations, processors] = await results({
    sql: `${SELECT_RELATIONS} WHERE relation_type IN ('stream', 'changelog', 'table') ORDER BY name;
      SELECT name, schema_name, database_name FROM sys.processors ORDER BY name`,
  });
  /** @param {import("../core/sql.js").SchemaObject} row */
  const names = (row) => ({ name: sqlName(row), title: shownName(row) });
  return [
    ...relations.map((row) => ({
      ...names(row),
      kind: row.relation_type,
      icon: relationIcon(row),
    })),
    ...processors.map((row) => ({ ...names(row), kind: "processor", icon: "cpu" })),
  ];
}

/**
 * Runs the statement, and gives the id of the query that its notice names.
 * @param {string} sql
 * @returns {Promise<string | undefined>}
 */
async function create(sql) {
  let notices = "";
  await execute({ sql }, (line) => {
    if (!Array.isArray(line) && line.type === "notice") notices += line.message;
  });
  return (await select("SELECT id FROM sys.queries WHERE strpos($1, id) > 0", notices))[0]?.id;
}

class Wizard {
  draft = new Draft();
  /** @type {PipelineNode[]} */
  available = [];
  #step = 0;
  /** The user has typed in the SQL, which then counts instead of the form. */
  #isWrittenByHand = false;

  #progress = h("ol", { class: "steps" });
  #fields = h("fieldset", { class: "stack" });
  #notice = h("div", { class: "slot" });
  #problem = h("div", { class: "slot" });
  #back = h("button", { type: "button", onclick: () => this.#goTo(this.#step - 1) }, "Back");
  #next = h("button", { class: "primary" });
  #graph = new Graph("Preview of the pipeline");
  #noGraph = emptyState("diagram-3", "Your pipeline appears here", "It grows as you choose nodes.");
  #editor = new Editor("The pipeline's SQL", { lineNumbers: false });

  constructor() {
    const form = h(
      "form",
      { class: "card", onsubmit: (event) => this.#submit(event) },
      this.#progress,
      h("div", { class: "stack padded spacer" }, this.#notice, this.#fields, this.#problem),
      h("footer", { class: "row end" }, this.#back, this.#next),
    );
    const preview = card("Preview", "", this.#graph.element, this.#noGraph);
    const sql = card("SQL", "You can edit this instead.", this.#editor.element);
    this.element = h(
      "div",
      { class: "page" },
      pageHead("New pipeline", "Connect streams and processors into flows."),
      h("div", { class: "wizard" }, form, preview, sql),
    );
    this.#editor.view.on("change", (_, change) => {
      if (change.origin !== "setValue") this.#setWrittenByHand(true);
    });
    this.#goTo(0);
  }

  async enter() {
    queueMicrotask(() => this.#goTo(this.#step));
    try {
      this.available = await loadNodes();
      if (this.#step === NODES_STEP) this.#goTo(NODES_STEP);
    } catch (error) {
      patch(this.#problem, problemBox(error));
    }
  }

  edited = () => {
    const isLast = this.#step === LAST_STEP || this.#isWrittenByHand;
    patch(this.#next, isLast ? "Create pipeline" : "Next");
    this.#back.hidden = this.#step === 0 || this.#isWrittenByHand;
    patch(this.#problem);
    if (!this.#isWrittenByHand) this.#editor.view.setValue(this.draft.sql());
    this.#showGraph();
  };

  /** @param {string} focus A selector, for the field that the user goes on in. */
  reshaped = (focus) => {
    const { advice, form } = STEPS[this.#step];
    this.#fields.replaceChildren(h("p", { class: "muted" }, advice), ...form(this));
    /** @type {HTMLElement | null} */ (this.#fields.querySelector(focus))?.focus();
    this.edited();
  };

  /** @param {number} step */
  #goTo(step) {
    this.#step = step;
    const [first] = this.draft.flows;
    if (step === LAST_STEP && first.arrows.length === 0) this.draft.addArrow(first);
    const marks = STEPS.map(({ title }, i) =>
      h("li", { class: i < step && "done", "aria-current": i === step && "step" }, title),
    );
    patch(this.#progress, ...marks);
    this.reshaped("input");
  }

  /** @param {boolean} isWrittenByHand */
  #setWrittenByHand(isWrittenByHand) {
    this.#isWrittenByHand = this.#fields.disabled = isWrittenByHand;
    this.element.classList.toggle("by-hand", isWrittenByHand);
    const onclick = () => this.#setWrittenByHand(false);
    const notice = h(
      "div",
      { class: "problem warn" },
      "The SQL has been edited, so it counts. The form and the preview no longer follow it.",
      h("div", {}, h("button", { type: "button", onclick }, "Discard the edits")),
    );
    patch(this.#notice, isWrittenByHand && notice);
    this.edited();
  }

  #showGraph() {
    const { nodes, flows, defaultFlow } = this.draft;
    this.#graph.element.hidden = nodes.length === 0;
    this.#noGraph.hidden = nodes.length > 0;
    this.#graph.show(
      nodes.map(({ name, title, kind, icon }) => ({
        id: name,
        icon,
        title,
        subtitle: kind,
        tone: kind === "processor" ? "violet" : "accent",
      })),
      flows.flatMap((flow) =>
        flow.arrows
          .filter(({ from, to }) => from !== to)
          .map((arrow) => ({
            ...arrow,
            label: flow.name,
            tone: flow === defaultFlow ? "accent" : "",
          })),
      ),
    );
  }

  /** @param {SubmitEvent} event */
  async #submit(event) {
    event.preventDefault();
    const problem = !this.#isWrittenByHand && this.draft.problem(this.#step);
    if (problem) patch(this.#problem, problemBox(problem));
    else if (this.#step < LAST_STEP && !this.#isWrittenByHand) this.#goTo(this.#step + 1);
    else await this.#create();
  }

  async #create() {
    const sql = this.#editor.view.getValue();
    this.#next.disabled = true;
    try {
      const id = await create(sql);
      wizard = undefined;
      toast("Created the pipeline");
      location.hash = id ? queryAddress(id) : "#/queries";
    } catch (error) {
      patch(this.#problem, problemBox(error));
      this.#editor.markError(error, sql, 0);
    }
    this.#next.disabled = false;
  }
}

/** @type {Wizard | undefined} Kept while the user looks at other pages. */
let wizard;

export function wizardPage() {
  wizard ??= new Wizard();
  wizard.enter();
  return wizard.element;
}
