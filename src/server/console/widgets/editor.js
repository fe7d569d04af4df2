// The SQL editor, on CodeMirror; and SQL that is only shown.

import { ServerError } from "../core/api.js";
import { h } from "../core/dom.js";
import { KEYWORDS, TYPES } from "../core/sql.js";

const MODE = "text/x-millrace";

/** @param {string[]} words */
const setOf = (words) => Object.fromEntries(words.map((word) => [word, true]));

CodeMirror.defineMIME(
  MODE,
  /** @type {any} */ ({
    name: "sql",
    keywords: setOf(KEYWORDS),
    builtin: setOf(TYPES),
    atoms: setOf(["true", "false", "null"]),
    operatorChars: /^[*/+\-%<>!=&|^~:]/,
    backslashStringEscapes: false,
    support: setOf(["decimallessFloat", "escapeConstant"]),
    hooks: {
      '"': (/** @type {CodeMirror.StringStream} */ line) =>
        line.match(/^([^"]|"")*"?/) && "variable-2",
    },
  }),
);

/** @param {string} sql */
export function sqlBlock(sql) {
  const block = h("pre", { class: "sql cm-s-millrace" });
  CodeMirror.runMode(sql, MODE, block);
  return block;
}

export class Editor {
  element = h("div", { class: "editor" });
  /** @type {{clear: () => void}[]} */
  #errorMarks = [];

  /**
   * @param {string} label
   * @param {CodeMirror.EditorConfiguration} options
   */
  constructor(label, options) {
    this.view = CodeMirror(this.element, {
      mode: MODE,
      theme: "millrace",
      lineNumbers: true,
      lineWrapping: true,
      matchBrackets: true,
      smartIndent: false,
      screenReaderLabel: label,
      ...options,
    });
    // Tab leaves the editor, as it does any field; Ctrl-] and Ctrl-[ indent.
    this.view.addKeyMap({
      Tab: false,
      "Shift-Tab": false,
      "Ctrl-/": "toggleComment",
      "Cmd-/": "toggleComment",
    });
    this.view.on("change", () => this.clearError());
    // CodeMirror measures text, which it cannot do before it is on the page.
    new ResizeObserver(() => this.view.refresh()).observe(this.element);
  }

  /**
   * Underlines the word that an error points at, and puts its message under that line.
   * @param {unknown} error
   * @param {string} sql What was run.
   * @param {number} start Where that begins in the editor's text.
   */
  markError(error, sql, start) {
    this.clearError();
    const isUnchanged = this.view.getValue().startsWith(sql, start);
    if (!(error instanceof ServerError) || !error.position || !isUnchanged) return;
    // The server counts code points. At the end of the input, the last sign takes the mark.
    const before = [...sql].slice(0, error.position - 1).join("");
    const at = Math.min(before.length, sql.trimEnd().length - 1);
    const [word] = /^("[^"]*"|'[^']*'|[\p{L}\p{N}_]+|.)/su.exec(sql.slice(at)) ?? [""];
    const from = this.view.posFromIndex(start + at);
    const to = this.view.posFromIndex(start + at + word.length);
    this.#errorMarks = [
      this.view.markText(from, to, { className: "error-mark" }),
      this.view.addLineWidget(to.line, h("div", { class: "error-note" }, error.message)),
    ];
    this.view.scrollIntoView(from, 40);
  }

  clearError() {
    for (const mark of this.#errorMarks.splice(0)) mark.clear();
  }
}
