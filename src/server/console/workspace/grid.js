// A result's table. Only the rows in sight are elements, so its cost is not that of its length.

import { h, patch } from "../core/dom.js";
import { isNumeric } from "../core/sql.js";
import { facts, icon } from "../widgets/controls.js";
import { openDialog } from "../widgets/feedback.js";

/** @typedef {import("../core/api.js").Row} Row */

/** As in workspace.css. */
const ROW_PX = 28;
const MAX_COLUMN_CHARACTERS = 60;

/**
 * NULLs go last. Numbers that a double cannot tell apart are ordered by their digits.
 * @param {Row[]} rows
 * @param {number} place
 * @param {boolean} numeric
 * @param {number} direction 1 or -1.
 */
function sorted(rows, place, numeric, direction) {
  return rows
    .map((row) => ({ row, text: row[place], number: numeric ? Number(row[place]) : 0 }))
    .sort((a, b) => {
      if (a.text === null || b.text === null)
        return Number(a.text === null) - Number(b.text === null);
      const byText = Number(a.text > b.text) - Number(a.text < b.text);
      return direction * (a.number - b.number || (a.number < 0 ? -byText : byText));
    })
    .map(({ row }) => row);
}

export class Grid {
  /** @type {Row[]} As shown. */
  rows = [];
  /** @type {Row[]} */
  #given = [];
  #order = { place: -1, direction: 1 };
  #cursor = -1;
  #columns;
  #numeric;
  /** In characters. A column only ever widens, so that live rows do not make it jitter. */
  #widths;
  #head;
  #window = h("div", { class: "window", role: "rowgroup" });
  #body = h("div", { class: "body" }, this.#window);

  /** @param {import("../core/api.js").Column[]} columns */
  constructor(columns) {
    this.#columns = columns;
    this.#numeric = columns.map((column) => isNumeric(column.type));
    this.#widths = columns.map(({ name, type }) => Math.max(name.length + 3, type.length, 8));
    const titles = columns.map(({ name, type }, place) =>
      h(
        "div",
        { role: "columnheader", class: this.#numeric[place] && "number" },
        h(
          "button",
          { title: `Sort by ${name}`, onclick: () => this.#sortBy(place) },
          h("span", { class: "title" }, h("b", { class: "clip" }, name), icon("arrow-up")),
          h("small", { class: "clip" }, type),
        ),
      ),
    );
    this.#head = h("div", { class: "head", role: "row" }, ...titles);
    const attributes = {
      class: "grid",
      role: "table",
      tabindex: 0,
      "aria-label": "Rows. The arrow keys choose one, and Enter opens it.",
      onscroll: () => this.#draw(),
      onkeydown: (/** @type {KeyboardEvent} */ event) => this.#onKey(event),
    };
    this.element = h("div", attributes, this.#head, this.#body);
    // A live row may be replaced between press and release, so the body takes the events.
    this.#body.addEventListener("dblclick", () => this.#open());
    this.#body.addEventListener("pointerdown", (event) => {
      this.#cursor = Math.floor((event.clientY - this.#body.getBoundingClientRect().top) / ROW_PX);
      this.#draw();
    });
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  /** @param {Row[]} rows */
  show(rows) {
    const { place, direction } = this.#order;
    this.#given = rows;
    this.rows = place < 0 ? rows : sorted(rows, place, this.#numeric[place], direction);
    this.element.ariaRowCount = String(rows.length + 1);
    this.#body.style.height = `${rows.length * ROW_PX}px`;
    this.#draw();
  }

  /**
   * Up, then down, then as they came.
   * @param {number} place
   */
  #sortBy(place) {
    if (this.#order.place !== place) this.#order = { place, direction: 1 };
    else this.#order = { place: this.#order.direction > 0 ? place : -1, direction: -1 };
    const word = this.#order.direction > 0 ? "ascending" : "descending";
    [...this.#head.children].forEach((title, i) => {
      title.ariaSort = i === this.#order.place ? word : null;
    });
    this.show(this.#given);
  }

  #draw() {
    const first = Math.floor(this.element.scrollTop / ROW_PX);
    const inSight = this.rows.slice(first, first + this.element.clientHeight / ROW_PX + 1);
    inSight.forEach((row, i) => {
      const line = this.#window.children[i] ?? this.#window.appendChild(h("div", { role: "row" }));
      line.ariaRowIndex = String(first + i + 2);
      line.classList.toggle("current", first + i === this.#cursor);
      patch(line, ...row.map((value, place) => this.#cell(value, place)));
    });
    while (this.#window.children.length > inSight.length) this.#window.lastChild?.remove();
    this.#window.style.top = `${first * ROW_PX}px`;
    const tracks = this.#widths.map(
      (width) => `calc(${Math.min(width, MAX_COLUMN_CHARACTERS)}ch + 33px)`,
    );
    this.element.style.setProperty("--columns", tracks.join(" "));
  }

  /**
   * @param {string | null} value
   * @param {number} place
   */
  #cell(value, place) {
    const text = value?.slice(0, 2 * MAX_COLUMN_CHARACTERS) ?? "NULL";
    this.#widths[place] = Math.max(this.#widths[place], text.length);
    const classes = `clip ${this.#numeric[place] ? "number" : ""} ${value === null ? "null" : ""}`;
    return h("div", { role: "cell", class: classes }, text);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (event.target !== this.element || step === undefined) return;
    event.preventDefault();
    this.#cursor = Math.max(0, Math.min(this.rows.length - 1, this.#cursor + step));
    const top = this.#cursor * ROW_PX;
    const least = top + ROW_PX + this.#head.offsetHeight - this.element.clientHeight;
    this.element.scrollTop = Math.min(top, Math.max(least, this.element.scrollTop));
    this.#draw();
    if (step === 0) this.#open();
  }

  /** Shows the chosen row's values whole. */
  #open() {
    const row = this.rows[this.#cursor];
    if (!row) return;
    /** @param {string | null} value */
    const shown = (value) => h("pre", { class: value === null && "null" }, value ?? "NULL");
    openDialog("Row", facts(this.#columns.map(({ name }, place) => [name, shown(row[place])])));
  }
}
