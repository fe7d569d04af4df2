// Small controls that all pages use.

import { h, patch } from "../core/dom.js";

/** @typedef {import("../core/dom.js").Child} Child */

/** @param {string} name One of `console_icons` in local.am. */
export function icon(name) {
  return h("span", { class: `icon icon-${name}`, "aria-hidden": "true" });
}

/**
 * @param {string} iconName
 * @param {string} label
 * @param {() => void} onclick
 * @param {"primary" | "quiet"} [look]
 * @returns {HTMLButtonElement}
 */
export function button(iconName, label, onclick, look) {
  const attributes = { type: "button", class: look, "aria-label": label, onclick };
  return h("button", attributes, icon(iconName), h("span", { class: "label" }, label));
}

/**
 * @param {string} iconName
 * @param {string} label
 * @param {() => void} onclick
 * @returns {HTMLButtonElement}
 */
export function iconButton(iconName, label, onclick) {
  const attributes = { type: "button", class: "quiet", title: label, "aria-label": label, onclick };
  return h("button", attributes, icon(iconName));
}

export function workspaceLink() {
  return h("a", { class: "button", href: "#/workspace" }, "Open the workspace");
}

/**
 * @param {string} label
 * @param {() => void} oninput
 */
export function searchBox(label, oninput) {
  const input = h("input", { type: "search", placeholder: label, "aria-label": label, oninput });
  return {
    element: h("div", { class: "search" }, icon("search"), input),
    /** @param {string} text */
    matches: (text) => text.toLowerCase().includes(input.value.trim().toLowerCase()),
    isEmpty: () => input.value.trim() === "",
  };
}

/**
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function dropdown(label, options, chosen, choose) {
  return h(
    "select",
    { "aria-label": label, onchange: (event) => choose(event.target.value) },
    ...options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
}

/**
 * @param {Child} title
 * @param {Child} subtitle
 * @param {Child[]} actions
 */
export function pageHead(title, subtitle, ...actions) {
  return h(
    "div",
    { class: "page-head" },
    h("div", {}, h("h1", {}, title), h("p", { class: "muted" }, subtitle)),
    h("div", { class: "row" }, ...actions),
  );
}

/**
 * @param {string} title
 * @param {Child} note
 * @param {Child[]} content
 */
export function card(title, note, ...content) {
  const head = h("header", {}, h("h2", {}, title), h("span", { class: "muted" }, note));
  return h("section", { class: "card" }, head, ...content);
}

/** @param {[name: string, value: Child][]} pairs */
export function facts(pairs) {
  const entries = pairs.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]);
  return h("dl", { class: "facts" }, ...entries);
}

/** A row of headline figures. */
export class Figures {
  element = h("div", { class: "figures" });

  /** @param {[name: string, value: string, isAlarming?: boolean][]} figures */
  show(figures) {
    const tiles = figures.map(([name, value, isAlarming]) =>
      h(
        "div",
        { class: "card" },
        h("span", {}, name),
        h("b", { class: isAlarming && "bad" }, value),
      ),
    );
    patch(this.element, ...tiles);
  }
}
