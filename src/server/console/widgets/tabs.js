// Tabs, which the arrow keys move between.

import { h } from "../core/dom.js";

export class Tabs {
  current = "";
  #buttons;

  /**
   * @param {Record<string, HTMLElement>} panels By title. The first shows at the start.
   * @param {() => void} onChange
   */
  constructor(panels, onChange) {
    this.panels = panels;
    this.onChange = onChange;
    this.#buttons = Object.entries(panels).map(([title, panel]) => {
      panel.role = "tabpanel";
      panel.ariaLabel = title;
      return h("button", { role: "tab", value: title, onclick: () => this.show(title) }, title);
    });
    const onkeydown = (/** @type {KeyboardEvent} */ event) => this.#move(event);
    this.element = h("div", { class: "tabs", role: "tablist", onkeydown }, ...this.#buttons);
    this.#select(this.#buttons[0].value);
  }

  /** @param {string} title */
  show(title) {
    this.#select(title);
    this.onChange();
  }

  /** @param {string} title */
  #select(title) {
    this.current = title;
    for (const button of this.#buttons) {
      const isCurrent = button.value === title;
      button.ariaSelected = String(isCurrent);
      button.tabIndex = isCurrent ? 0 : -1;
      this.panels[button.value].hidden = !isCurrent;
    }
  }

  /** @param {KeyboardEvent} event */
  #move(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const at = this.#buttons.findIndex((button) => button.value === this.current);
    const next = this.#buttons.at((at + step) % this.#buttons.length);
    next?.focus();
    next?.click();
  }
}
