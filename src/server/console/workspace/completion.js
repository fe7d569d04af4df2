// Completion of columns, relations, functions and keywords.

import { relationKind } from "../core/catalog.js";
import { h } from "../core/dom.js";
import { identifier, KEYWORDS, sqlName, TYPES } from "../core/sql.js";

/** @typedef {{text: string, note: string}} Suggestion */
/** @typedef {import("../core/catalog.js").Catalog} Catalog */

const MAX_SUGGESTIONS = 50;
const BEFORE_RELATION = /\b(from|join|into|update|describe|table|stream|changelog|view)\s+$/i;
const WORDS = [
  ...KEYWORDS.map((word) => ({ text: word.toUpperCase(), note: "keyword" })),
  ...TYPES.map((word) => ({ text: word.toUpperCase(), note: "type" })),
];

export class Completion {
  /** @type {Pick<Catalog, "relations" | "columns">} */
  catalog = { relations: [], columns: new Map() };
  /** @type {Suggestion[]} */
  functions = [];

  /** @param {CodeMirror.Editor} view */
  constructor(view) {
    this.view = view;
    view.addKeyMap({ "Ctrl-Space": () => this.#open(false) });
    view.on("inputRead", (_, change) => {
      const type = view.getTokenAt(view.getCursor()).type ?? "";
      const isTyping = change.origin === "+input" && /[\w.]$/.test(change.text.join(""));
      if (isTyping && !/comment|string|number/.test(type) && !view.state.completionActive) {
        this.#open(true);
      }
    });
  }

  /** @param {boolean} isUnasked Then Enter still starts a line, and only Tab accepts. */
  #open(isUnasked) {
    this.view.showHint({
      hint: () => this.#hints(),
      completeSingle: false,
      extraKeys: isUnasked
        ? {
            Enter: (view, menu) => {
              menu.close();
              view.execCommand("newlineAndIndent");
            },
          }
        : {},
    });
  }

  /** @returns {CodeMirror.Hints} */
  #hints() {
    const to = this.view.getCursor();
    const line = this.view.getLine(to.line).slice(0, to.ch);
    const [path] = /[\p{L}\p{N}_.]*$/u.exec(line) ?? [""];
    const relations = this.catalog.relations.map((relation) => ({
      text: sqlName(relation),
      note: relationKind(relation),
    }));

    const wantsRelation = BEFORE_RELATION.test(line.slice(0, line.length - path.length));
    const typed = wantsRelation ? path : path.slice(path.lastIndexOf(".") + 1);
    let candidates = wantsRelation ? relations : this.#columns();
    if (!path.includes(".")) {
      candidates = [...candidates, ...WORDS, ...relations, ...this.functions];
    }
    const prefix = typed.toLowerCase();
    const fitting = candidates.filter(({ text }) => {
      const lower = text.toLowerCase();
      return lower !== prefix && lower.replace(/^"/, "").startsWith(prefix);
    });
    const list = [...Map.groupBy(fitting, ({ text }) => text).values()]
      .slice(0, MAX_SUGGESTIONS)
      .map(([{ text, note }]) => ({
        text,
        render: (/** @type {HTMLElement} */ item) =>
          item.append(h("code", {}, text), h("small", { class: "muted clip" }, note)),
      }));
    return { list, from: { line: to.line, ch: to.ch - typed.length }, to };
  }

  /** Those of the relations that the text names. */
  #columns() {
    const text = this.view.getValue().toLowerCase();
    return this.catalog.relations
      .filter((relation) => text.includes(relation.name.toLowerCase()))
      .flatMap((relation) =>
        (this.catalog.columns.get(relation.id) ?? []).map((column) => ({
          text: identifier(column.name),
          note: `${column.type} in ${relation.name}`,
        })),
      );
  }
}
