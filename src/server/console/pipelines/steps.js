// The wizard's three forms.

import { h } from "../core/dom.js";
import {
  button,
  dropdown,
  icon,
  iconButton,
  searchBox,
  workspaceLink,
} from "../widgets/controls.js";
import { emptyState } from "../widgets/feedback.js";

/** @typedef {import("./draft.js").Flow} Flow */
/** @typedef {import("./draft.js").PipelineNode} PipelineNode */
/**
 * @typedef {object} Wizard
 * @property {import("./draft.js").Draft} draft
 * @property {PipelineNode[]} available
 * @property {() => void} edited Call it when a value has changed.
 * @property {(focus: string) => void} reshaped Or this, when fields have come or gone.
 */

/** @param {Wizard} wizard */
function nameForm({ draft, edited }) {
  const input = h("input", {
    name: "name",
    value: draft.name,
    placeholder: "my_pipeline",
    autocomplete: "off",
  });
  input.addEventListener("input", () => {
    draft.name = input.value;
    edited();
  });
  return [h("label", { class: "field" }, "Pipeline name", input)];
}

/** @param {Wizard} wizard */
function nodesForm({ draft, available, edited }) {
  if (available.length === 0) {
    const advice = "Make some with CREATE STREAM and CREATE PROCESSOR, then come back.";
    return [emptyState("water", "No streams or processors yet", advice, workspaceLink())];
  }
  const choices = available.map((node) => {
    const checked = draft.nodes.some(({ name }) => name === node.name);
    function onchange() {
      draft.toggleNode(node);
      edited();
    }
    return h(
      "label",
      { class: "choice" },
      h("input", { type: "checkbox", value: node.name, checked, onchange }),
      icon(node.icon),
      h("span", { class: "clip spacer" }, node.title),
      h("small", { class: "muted" }, node.kind),
    );
  });
  const search = searchBox("Filter", () =>
    choices.forEach((choice, i) => (choice.hidden = !search.matches(available[i].title))),
  );
  return [search.element, h("div", { class: "choices" }, ...choices)];
}

/**
 * @param {Wizard} wizard
 * @param {Flow} flow
 * @param {number} index
 */
function flowFields({ draft, edited, reshaped }, flow, index) {
  const here = `.flow-fields:nth-of-type(${index + 1})`;
  /** @type {(change: () => void, focus: string) => () => void} */
  const reshaping = (change, focus) => () => {
    change();
    reshaped(focus);
  };
  /** @type {[string, string][]} */
  const options = draft.nodes.map((node) => [node.name, node.title]);
  /** @type {(label: string, arrow: import("./draft.js").Arrow, end: "from" | "to") => Node} */
  const endMenu = (label, arrow, end) =>
    dropdown(label, options, arrow[end], (name) => {
      arrow[end] = name;
      edited();
    });
  const arrows = flow.arrows.map((arrow, i) =>
    h(
      "div",
      { class: "arrow" },
      endMenu("From", arrow, "from"),
      icon("arrow-right"),
      endMenu("To", arrow, "to"),
      iconButton(
        "x-lg",
        "Remove this arrow",
        reshaping(() => flow.arrows.splice(i, 1), `${here} > button`),
      ),
    ),
  );

  const name = h("input", { class: "spacer", "aria-label": "Flow name", value: flow.name });
  name.addEventListener("input", () => {
    flow.name = name.value.trim();
    edited();
  });
  const isDefault = h("input", {
    type: "radio",
    name: "default",
    checked: draft.defaultFlow === flow,
  });
  isDefault.addEventListener("change", () => {
    draft.defaultFlow = flow;
    edited();
  });
  const remove = iconButton(
    "trash3",
    "Remove this flow",
    reshaping(() => draft.removeFlow(flow), "input"),
  );
  remove.disabled = draft.flows.length === 1;
  return h(
    "fieldset",
    { class: "flow-fields card" },
    h(
      "div",
      { class: "arrow" },
      name,
      h("label", { class: "default" }, isDefault, "Default"),
      remove,
    ),
    ...arrows,
    button(
      "plus-lg",
      "Add an arrow",
      reshaping(() => draft.addArrow(flow), `${here} > button`),
      "quiet",
    ),
  );
}

/** @param {Wizard} wizard */
function flowsForm(wizard) {
  const { draft, reshaped } = wizard;
  function addFlow() {
    draft.addFlow();
    reshaped(".flow-fields:last-of-type input");
  }
  const flows = draft.flows.map((flow, index) => flowFields(wizard, flow, index));
  return [...flows, h("div", {}, button("plus-lg", "Add a flow", addFlow))];
}

export const STEPS = [
  {
    title: "Name",
    advice: "A pipeline carries events through streams and your own processors, as one query.",
    form: nameForm,
  },
  {
    title: "Nodes",
    advice: "Choose the streams that it reads, what it writes, and the processors between them.",
    form: nodesForm,
  },
  {
    title: "Flows",
    advice: "Events follow the default flow, until a processor sends one down another with _flow.",
    form: flowsForm,
  },
];
