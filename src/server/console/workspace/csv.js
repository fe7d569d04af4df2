// CSV that a spreadsheet opens safely.

import { h } from "../core/dom.js";
import { isNumeric } from "../core/sql.js";

/** What a spreadsheet would take for a formula, in full-width signs too. */
const FORMULA = /^(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n])/;
const BYTE_ORDER_MARK = "\ufeff";

/**
 * Text is always quoted, so it stays one cell where the separator is ";", and differs from NULL.
 * @param {string} text
 */
function textField(text) {
  return `"${FORMULA.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

/**
 * @param {import("../core/api.js").Column[]} columns
 * @param {import("../core/api.js").Row[]} rows
 */
export function downloadCsv(columns, rows) {
  const numeric = columns.map((column) => isNumeric(column.type));
  /** @type {(value: string | null, place: number) => string} */
  const field = (value, place) => {
    if (value === null) return "";
    return numeric[place] && Number.isFinite(Number(value)) ? value : textField(value);
  };
  const header = columns.map((column) => textField(column.name));
  const lines = [header, ...rows.map((row) => row.map(field))].map(
    (line) => `${line.join(",")}\r\n`,
  );
  const href = URL.createObjectURL(new Blob([BYTE_ORDER_MARK, ...lines], { type: "text/csv" }));
  h("a", { href, download: "result.csv" }).click();
  URL.revokeObjectURL(href);
}
