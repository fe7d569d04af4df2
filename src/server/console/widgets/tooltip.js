// Details that show while an element is hovered or has the focus, and stay live meanwhile.

import { h, patch } from "../core/dom.js";

/** @typedef {() => import("../core/dom.js").Child[] | undefined} Content */

const GAP_PX = 8;

export class Tooltip {
  element = h("div", { class: "tooltip card", role: "tooltip", id: "tooltip", hidden: true });
  /** @type {{anchor: Element, content: Content} | null} */
  #shown = null;

  /**
   * @param {Element} target
   * @param {Element} anchor What it shows beside.
   * @param {Content} content
   */
  attach(target, anchor, content) {
    /** @param {boolean} isShown */
    const set = (isShown) => {
      this.#shown = isShown ? { anchor, content } : null;
      this.refresh();
    };
    target.setAttribute("aria-describedby", this.element.id);
    for (const name of ["mouseenter", "focus"]) target.addEventListener(name, () => set(true));
    for (const name of ["mouseleave", "blur"]) target.addEventListener(name, () => set(false));
    target.addEventListener("keydown", (event) => {
      if (/** @type {KeyboardEvent} */ (event).key === "Escape") set(false);
    });
  }

  refresh() {
    const content = this.#shown?.anchor.isConnected && this.#shown.content();
    this.element.hidden = !content;
    if (!content || !this.#shown) return;
    patch(this.element, ...content);
    const anchor = this.#shown.anchor.getBoundingClientRect();
    const { offsetWidth: width, offsetHeight: height, style } = this.element;
    const left = Math.min(anchor.left + (anchor.width - width) / 2, innerWidth - width - GAP_PX);
    const fitsBelow = anchor.bottom + GAP_PX + height < innerHeight;
    const top = fitsBelow ? anchor.bottom + GAP_PX : anchor.top - GAP_PX - height;
    style.left = `${Math.max(GAP_PX, left)}px`;
    style.top = `${Math.max(GAP_PX, top)}px`;
  }
}
