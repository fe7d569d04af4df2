// The definitions in the server's folder of saved queries.

import { controlQuery, select } from "../core/api.js";
import { h } from "../core/dom.js";
import { card } from "../widgets/controls.js";
import { sqlBlock } from "../widgets/editor.js";
import { attempt, confirmed, toast } from "../widgets/feedback.js";
import { Table } from "../widgets/table.js";
import { queryAddress } from "./query.js";

/**
 * A row of sys.saved_queries.
 * @typedef {{
 *   file: string, line: number | null, kind: string | null, name: string | null, status: string,
 *   error: string | null, query_id: string | null, state: string | null,
 * }} Saved
 */

/** @type {Record<string, string>} */
const TONES = { APPLIED: "good", PENDING: "warn", FAILED: "bad" };

/**
 * A saved query may write data, so the user sees what it does first.
 * @param {string} id
 */
async function enable(id) {
  const [{ name, sql }] = await select("SELECT name, sql FROM sys.queries WHERE id = $1", id);
  const shown = h("div", { class: "card" }, sqlBlock(sql));
  if (!(await confirmed(`Enable ${name}?`, shown, "Enable", "primary"))) return;
  await controlQuery(id, "start");
  toast(`Enabled ${name}`);
}

export class SavedQueries {
  /** @type {Table<Saved>} */
  #table;

  /** @param {() => void} refresh */
  constructor(refresh) {
    /** @param {Saved} saved */
    function enableButton({ query_id: id, state, status }) {
      if (!id || state !== "STOPPED" || status === "REMOVED") return null;
      const onclick = () => attempt(() => enable(id).then(refresh));
      return h("button", { class: "primary", value: id, onclick }, "Enable");
    }

    /** @param {Saved} saved */
    function definition({ name, file, line, query_id: id, error }) {
      return h(
        "div",
        { class: "named" },
        id ? h("a", { href: queryAddress(id) }, name) : h("b", {}, name ?? file),
        name && h("small", { class: "muted" }, line ? `${file}:${line}` : file),
        error && h("small", { class: "cause" }, error),
      );
    }

    this.#table = new Table([
      { title: "Definition", cell: definition },
      { title: "Kind", class: "wide-only", cell: (saved) => saved.kind },
      {
        title: "Status",
        class: "tight",
        cell: ({ status }) => h("span", { class: `badge ${TONES[status] ?? ""}` }, status),
      },
      { title: "", class: "tight", cell: enableButton },
    ]);
    const note = "A new query stays stopped until someone enables it.";
    this.element = card("Saved queries", note, this.#table.element);
    this.element.hidden = true;
  }

  async load() {
    const rows = await select("SELECT * FROM sys.saved_queries ORDER BY file, line");
    this.element.hidden = rows.length === 0;
    this.#table.show(rows);
  }
}
