// One query: its figures, its graph, and what it has done.

import { select } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { bytes, compact, count, rate, time } from "../core/format.js";
import { card, facts, Figures } from "../widgets/controls.js";
import { sqlBlock } from "../widgets/editor.js";
import { emptyState } from "../widgets/feedback.js";
import { poll } from "../widgets/poll.js";
import { Tabs } from "../widgets/tabs.js";
import { TimeChart } from "../widgets/time-chart.js";
import { actionButtons } from "./actions.js";
import { ChangeChain } from "./change-chain.js";
import { Dataflow } from "./dataflow.js";
import { DeadLetters } from "./dead-letters.js";
import { recordSamples, REFRESH_MS, samplesOf } from "./query.js";
import { causeBox, eventsTable, loadEvents, stateButton } from "./state.js";

/** @typedef {import("./query.js").Query} Query */

/** @param {Query} query */
function factsOf(query) {
  return facts([
    ["Id", h("code", {}, query.id)],
    ["Version", String(query.version)],
    ["Owner", query.owner],
    ["Created", time(query.created_at)],
    ["Last checkpoint", time(query.last_checkpoint)],
    ["Watermark", time(query.watermark)],
    ["Records", `${count(query.records_in)} in, ${count(query.records_out)} out`],
    ["Properties", h("code", {}, query.properties)],
  ]);
}

class QueryPage {
  #title = h("div", { class: "row" });
  #flow = h("p", { class: "muted flow" });
  #actions = h("div");
  #cause = h("div", { class: "slot" });
  #figures = new Figures();
  #dataflow = new Dataflow();
  #sql = h("div");
  #facts = h("div", { class: "padded" });
  #events = eventsTable();
  #letters = new DeadLetters();
  #chain = new ChangeChain();
  #tabs = new Tabs(
    {
      Definition: h("div", { class: "definition" }, this.#sql, this.#facts),
      History: this.#events.element,
      "Dead letters": this.#letters.element,
      "Change chain": this.#chain.element,
    },
    () => this.#polling.refresh(),
  );
  #rates;
  #lag;
  #content;
  #missing = emptyState("search", "There is no such query", "It may belong to another user.");
  #polling;

  /**
   * @param {AbortSignal} signal
   * @param {string} id As in the address.
   */
  constructor(signal, id) {
    this.signal = signal;
    this.#rates = new TimeChart("Records per second", signal);
    this.#lag = new TimeChart("Lag", signal);
    this.#polling = poll(signal, REFRESH_MS, () => this.#load(decodeURIComponent(id)));
    this.#content = h(
      "div",
      { class: "stack query", hidden: true },
      h("div", { class: "page-head" }, h("div", {}, this.#title, this.#flow), this.#actions),
      this.#cause,
      this.#figures.element,
      this.#dataflow.element,
      h(
        "div",
        { class: "charts" },
        card("Rates", "records per second", this.#rates.element),
        card("Lag", "yet to be read", this.#lag.element),
      ),
      h(
        "section",
        { class: "card" },
        h("div", { class: "toolbar" }, this.#tabs.element),
        ...Object.values(this.#tabs.panels),
      ),
    );
    this.#missing.hidden = true;
    const back = h("a", { class: "back", href: "#/queries" }, "← Queries");
    this.element = h(
      "div",
      { class: "page" },
      back,
      this.#polling.status,
      this.#content,
      this.#missing,
    );
  }

  /** @param {string} id */
  async #load(id) {
    const [[query]] = await Promise.all([
      select("SELECT * FROM sys.queries WHERE id = $1", id),
      this.#dataflow.load(id),
    ]);
    this.#content.hidden = !query;
    this.#missing.hidden = Boolean(query);
    if (!query || this.signal.aborted) return;
    this.#showSummary(query);
    this.#showCharts(query);

    const { current } = this.#tabs;
    if (current === "History") this.#events.show(await loadEvents(id));
    if (current === "Dead letters") await this.#letters.load(query, this.signal);
    if (current === "Change chain") await this.#chain.load(query, this.signal);
  }

  /** @param {Query} query */
  #showSummary(query) {
    document.title = `${query.name} · Millrace`;
    patch(this.#title, h("h1", {}, query.name), stateButton(query));
    patch(this.#flow, query.description ?? query.flow);
    patch(this.#actions, actionButtons(query, "labelled", this.#polling.refresh));
    patch(this.#cause, causeBox(query));
    patch(this.#sql, sqlBlock(query.sql));
    patch(this.#facts, factsOf(query));
    this.#figures.show([
      ["Records in", rate(query.records_in_per_second)],
      ["Records out", rate(query.records_out_per_second)],
      ["Lag", compact(query.lag)],
      ["State size", bytes(query.state_bytes)],
      ["Late or bad", compact(query.late + query.bad), query.late + query.bad > 0],
      ["Restarts", count(query.restarts)],
    ]);
  }

  /** @param {Query} query */
  #showCharts(query) {
    recordSamples([query]);
    /** @type {(label: string, name: "input" | "output" | "lag") => import("../widgets/time-chart.js").Series} */
    const line = (label, name) => ({
      label,
      points: samplesOf(query).map((sample) => ({ x: sample.at, y: sample[name] })),
      maxGapMs: 10 * REFRESH_MS,
    });
    this.#rates.show([line("In", "input"), line("Out", "output")]);
    this.#lag.show([line("Lag", "lag")]);
  }
}

/**
 * @param {AbortSignal} signal
 * @param {string} id
 */
export function queryPage(signal, id) {
  return new QueryPage(signal, id).element;
}
