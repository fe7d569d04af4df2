// A table that is refreshed in place.

import { h, patch } from "../core/dom.js";

/**
 * @template Item
 * @typedef {{title: string, cell: (item: Item) => import("../core/dom.js").Child, class?: string}} TableColumn
 */

/** @template Item */
export class Table {
  #columns;
  #body = h("tbody");
  #table;
  #empty = h("div");

  /** @param {TableColumn<Item>[]} columns */
  constructor(columns) {
    this.#columns = columns;
    const titles = columns.map((column) => h("th", { class: column.class }, column.title));
    this.#table = h("table", { hidden: true }, h("thead", {}, h("tr", {}, ...titles)), this.#body);
    this.element = h("div", { class: "table" }, this.#table, this.#empty);
  }

  /**
   * @param {Item[]} items
   * @param {import("../core/dom.js").Child} [whenEmpty]
   */
  show(items, whenEmpty) {
    items.forEach((item, i) => {
      const cells = this.#columns.map((column) =>
        h("td", { class: column.class }, column.cell(item)),
      );
      patch(this.#body.rows[i] ?? this.#body.insertRow(), ...cells);
    });
    while (this.#body.rows.length > items.length) this.#body.deleteRow(-1);
    this.#table.hidden = items.length === 0;
    patch(this.#empty, items.length === 0 && whenEmpty);
    return this;
  }
}
