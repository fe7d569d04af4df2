// The server's HTTP API, as docs/http.md describes it.

import { jsonLines } from "./json-lines.js";

/** @typedef {(string | null)[]} Row Values in PostgreSQL's text form. */
/** @typedef {{name: string, type: string}} Column */
/** @typedef {{type: "columns", continuous: boolean, columns: Column[], key?: number[] | null}} ColumnsLine */
/** @typedef {{type: "notice", severity: string, message: string, detail?: string, hint?: string}} NoticeLine */
/** @typedef {{type: "complete", tag: string}} CompleteLine */
/** @typedef {Row | ColumnsLine | NoticeLine | CompleteLine} Line */
/** @typedef {{sql: string, parameters?: unknown[], values?: "text" | "json", database?: string}} Request */

export class ServerError extends Error {
  /** @param {{message: string, code?: string, detail?: string, hint?: string, position?: number}} report */
  constructor(report) {
    super(report.message);
    this.code = report.code;
    this.detail = report.detail;
    this.hint = report.hint;
    this.position = report.position;
  }
}

function connectionLost() {
  return new ServerError({
    message: "the connection to the server was lost",
    hint: "check that the server is running",
  });
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function call(path, options) {
  const response = await fetch(`/api/v1/${path}`, { cache: "no-store", ...options }).catch(() => {
    throw connectionLost();
  });
  if (response.status === 401) location.assign(`/login${location.hash}`);
  // Statements that fail still answer in lines: those of the ones before, and then the error.
  if (response.ok || response.headers.get("Content-Type")?.includes("ndjson")) return response;
  // A proxy's error page is not JSON.
  const status = { message: `the server answered with status ${response.status}` };
  throw new ServerError(await response.json().catch(() => status));
}

/** @returns {Promise<string>} */
export async function signedInUser() {
  return (await (await call("session")).json()).user;
}

export async function signOut() {
  await call("session", { method: "DELETE" });
  sessionStorage.clear();
  location.assign("/login");
}

/**
 * Runs statements, and hands over each line of the answer as it comes. Aborting cancels them.
 * @param {Request} request
 * @param {(line: Line) => void} take
 * @param {AbortSignal} [signal]
 */
export async function execute(request, take, signal) {
  const response = await call("sql", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(request),
    signal,
  });
  let ended = false;
  for await (const lines of jsonLines(response)) {
    signal?.throwIfAborted();
    for (const line of lines) {
      if (line.type === "error") throw new ServerError(line);
      if (line.type === "end") ended = true;
      else if (line.type !== "keepalive") take(line);
    }
  }
  if (!ended) throw connectionLost();
}

/**
 * The rows of each statement that has a result, as objects.
 * @param {Request} request
 * @param {AbortSignal} [signal]
 */
export async function results(request, signal) {
  /** @type {any[][]} */
  const all = [];
  /** @type {Column[]} */
  let columns = [];
  /** @param {Line} line */
  function take(line) {
    if (Array.isArray(line)) {
      all.at(-1)?.push(Object.fromEntries(columns.map(({ name }, i) => [name, line[i]])));
    } else if (line.type === "columns") {
      columns = line.columns;
      all.push([]);
    }
  }
  await execute(request, take, signal);
  return all;
}

/**
 * The same for one statement.
 * @param {string} sql
 * @param {unknown[]} parameters
 */
export async function select(sql, ...parameters) {
  return (await results({ sql, parameters }))[0];
}

/**
 * @param {string} query Its id or name.
 * @param {string} action
 */
export async function controlQuery(query, action) {
  await call(`queries/${encodeURIComponent(query)}/${action}`, { method: "POST" });
}
