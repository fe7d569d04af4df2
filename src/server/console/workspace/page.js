// The workspace: tree, editor and output. It is made once, so a result runs on behind other pages.

import { execute, select } from "../core/api.js";
import { loadCatalog } from "../core/catalog.js";
import { h } from "../core/dom.js";
import { button } from "../widgets/controls.js";
import { Editor } from "../widgets/editor.js";
import { emptyState } from "../widgets/feedback.js";
import { poll } from "../widgets/poll.js";
import { Completion } from "./completion.js";
import { openHistory, remember, savedDraft, saveDraft } from "./history.js";
import { Output } from "./output.js";
import { Tree } from "./tree.js";

const CATALOG_REFRESH_MS = 10_000;
const RUN_KEYS = navigator.platform.startsWith("Mac") ? "⌘ Enter" : "Ctrl+Enter";
const EXAMPLE = `CREATE STORE IF NOT EXISTS examples WITH ('type' = 'DATAGEN', 'rate' = 200);
CREATE STREAM IF NOT EXISTS example_orders (ts TIMESTAMP, product VARCHAR, quantity INTEGER)
  WITH ('store' = 'examples', 'topic' = 'orders');

SELECT product, count(*) AS orders, sum(quantity) AS items FROM example_orders GROUP BY product;`;

class Workspace {
  #editor = new Editor("SQL", {
    value: savedDraft(),
    placeholder: "SELECT * FROM …",
    extraKeys: {
      "Ctrl-Enter": () => void this.#run(),
      "Cmd-Enter": () => void this.#run(),
      Esc: () => this.#running?.life.abort(),
    },
  });
  #completion = new Completion(this.#editor.view);
  #tree = new Tree({
    insert: (text) => {
      this.#editor.view.replaceSelection(text);
      this.#editor.view.focus();
    },
    run: (sql) => this.open(sql, true),
  });
  #output = new Output(
    emptyState(
      "terminal",
      "Run a statement",
      "A SELECT on a stream keeps running, and its rows appear here as they arrive.",
      h("button", { onclick: () => this.open(EXAMPLE, false) }, "Insert an example"),
    ),
  );
  #stop = button("stop-fill", "Stop", () => this.#running?.life.abort());
  #treeStatus = h("div");
  /** @type {{life: AbortController, ended: Promise<void>} | null} */
  #running = null;
  #refreshCatalog = () => {};

  constructor() {
    const toolbar = h(
      "div",
      { class: "toolbar" },
      button("play-fill", "Run", () => this.#run(), "primary"),
      this.#stop,
      h("kbd", { class: "wide-only" }, `${RUN_KEYS} runs the selection, or everything`),
      h("span", { class: "spacer" }),
      button(
        "clock-history",
        "History",
        () => openHistory((sql) => this.open(sql, false)),
        "quiet",
      ),
      button("database", "Browse", () => this.element.classList.toggle("browsing"), "quiet"),
    );
    this.element = h(
      "div",
      { class: "workspace" },
      toolbar,
      h("aside", {}, ...this.#tree.parts, this.#treeStatus),
      this.#editor.element,
      this.#output.element,
    );
    this.#stop.disabled = true;
    this.#editor.view.on("changes", (view) => saveDraft(view.getValue()));
  }

  /** @param {AbortSignal} signal */
  enter(signal) {
    const { status, refresh } = poll(signal, CATALOG_REFRESH_MS, async () => {
      const catalog = await loadCatalog();
      this.#tree.show(catalog);
      this.#completion.catalog = catalog;
      if (this.#completion.functions.length > 0) return;
      this.#completion.functions = await select(
        "SELECT name AS text, summary AS note FROM sys.functions WHERE name ~ '^[a-z]' ORDER BY 1",
      );
    });
    this.#treeStatus.replaceChildren(status);
    this.#refreshCatalog = refresh;
    // On a touch screen, the focus would bring up a keyboard over half of the page.
    if (!matchMedia("(pointer: coarse)").matches) queueMicrotask(() => this.#editor.view.focus());
  }

  /**
   * Adds a statement below what is there, which is never lost, and selects it.
   * @param {string} sql
   * @param {boolean} runs
   */
  open(sql, runs) {
    const { view } = this.#editor;
    const text = view.getValue().trimEnd();
    const before = text.endsWith(sql) ? text.slice(0, -sql.length) : text && `${text}\n\n`;
    view.setValue(before + sql);
    const end = view.posFromIndex(Infinity);
    view.setSelection(before ? view.posFromIndex(before.length) : end, end);
    this.element.classList.remove("browsing");
    if (runs) this.#run();
    else view.focus();
  }

  async #run() {
    const { view } = this.#editor;
    const selection = view.getSelection();
    const sql = selection || view.getValue();
    const start = selection ? view.indexFromPos(view.getCursor("from")) : 0;
    if (sql.trim() === "") return;
    view.closeHint();
    while (this.#running) {
      this.#running.life.abort();
      await this.#running.ended;
    }
    const life = new AbortController();
    this.#running = { life, ended: this.#execute(sql, start, life.signal) };
  }

  /**
   * @param {string} sql
   * @param {number} start Where it is in the editor.
   * @param {AbortSignal} signal
   */
  async #execute(sql, start, signal) {
    remember(sql.trim());
    this.#editor.clearError();
    this.#output.start();
    this.#stop.disabled = false;
    /** @param {import("../core/api.js").Line} line */
    const take = (line) => {
      this.#output.take(line);
      // A script may create things, and then go on for ever.
      if (!Array.isArray(line) && line.type === "columns" && line.continuous)
        this.#refreshCatalog();
    };
    try {
      await execute({ sql, values: "text" }, take, signal);
      this.#output.finish("Done");
    } catch (error) {
      this.#output.finish(signal.aborted ? "Stopped" : "Failed", error);
      this.#editor.markError(error, sql, start);
    }
    this.#stop.disabled = true;
    this.#running = null;
    this.#refreshCatalog();
  }
}

/** @type {Workspace | undefined} */
let workspace;

/** @param {AbortSignal} signal */
export function workspacePage(signal) {
  workspace ??= new Workspace();
  workspace.enter(signal);
  return workspace.element;
}

/**
 * Goes to the workspace, and runs a statement there.
 * @param {string} sql
 */
export function runInWorkspace(sql) {
  addEventListener("hashchange", () => workspace?.open(sql, true), { once: true });
  location.hash = "#/workspace";
}
