// A persistent query as the pages know it, and its recent figures.

/**
 * A row of sys.queries.
 * @typedef {{
 *   id: string, name: string, version: number, state: string, error: string | null, sql: string,
 *   flow: string, owner: string, created_at: string, restarts: number, properties: string | null,
 *   last_checkpoint: string | null, watermark: string | null, description: string | null,
 *   records_in: number, records_out: number, records_in_per_second: number,
 *   records_out_per_second: number, lag: number, late: number, bad: number, state_bytes: number,
 * }} Query
 */
/** @typedef {{at: number, input: number, output: number, lag: number}} Sample */

export const REFRESH_MS = 1000;
const KEPT_MS = 10 * 60 * 1000;

/** @type {Map<string, Sample[]>} By query id. The server keeps no past figures, so the tab does. */
const samples = new Map();

/** @param {Query[]} queries */
export function recordSamples(queries) {
  const at = Date.now();
  for (const query of queries) {
    const { id, records_in_per_second: input, records_out_per_second: output, lag } = query;
    if (!samples.has(id)) samples.set(id, []);
    samplesOf(query).push({ at, input, output, lag });
  }
  for (const [id, list] of samples) {
    while (list.length > 0 && list[0].at < at - KEPT_MS) list.shift();
    if (list.length === 0) samples.delete(id);
  }
}

/** @param {Query} query */
export const samplesOf = (query) => samples.get(query.id) ?? [];

/** @param {string} id */
export const queryAddress = (id) => `#/queries/${encodeURIComponent(id)}`;

/** @type {Record<string, string>} */
const TONES = {
  NEW: "accent",
  RUNNING: "good",
  RESTARTING: "warn",
  ERRORED: "bad",
  COMPLETED: "accent",
};

/** @param {string} state */
export const toneOf = (state) => TONES[state] ?? "";
