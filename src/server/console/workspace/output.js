// What a run shows: its last result as a table or a chart, and its messages. Rows only change the
// model; the page is drawn from that a few times a second, whatever their rate.

import { h, patch } from "../core/dom.js";
import { duration } from "../core/format.js";
import { button } from "../widgets/controls.js";
import { emptyState, problemBox } from "../widgets/feedback.js";
import { Tabs } from "../widgets/tabs.js";
import { downloadCsv } from "./csv.js";
import { Grid } from "./grid.js";
import { ResultChart } from "./result-chart.js";
import { Result } from "./result.js";

const REFRESH_MS = 200;
const MAX_MESSAGES = 1000;

export class Output {
  #table = h("div", { class: "panel" });
  #chartPanel = h("div", { class: "panel" });
  #messages = h("ol", { class: "messages" });
  #tabs = new Tabs(
    {
      Table: this.#table,
      Chart: this.#chartPanel,
      Messages: h("div", { class: "panel" }, this.#messages),
    },
    () => this.#draw(),
  );
  #alert = h("div", { class: "slot" });
  #status = h("span", { class: "status" });
  #pause = button("pause-fill", "Pause", () => this.#setPaused(true), "quiet");
  #resume = button("play-fill", "Resume", () => this.#setPaused(false), "quiet");
  #export = button("download", "Export CSV", () => this.#download(), "quiet");

  /** @type {{result: Result, grid: Grid, drawn: number, chart?: ResultChart} | null} */
  #shown = null;
  #resultLife = new AbortController();
  #isPaused = false;
  #isRunning = false;
  #startedAt = 0;
  #outcome = "";
  #timer = 0;

  /** @param {HTMLElement} welcome Shown until the first run. */
  constructor(welcome) {
    const actions = h("div", { class: "actions" }, this.#pause, this.#resume, this.#export);
    this.element = h(
      "section",
      { class: "output", "aria-label": "Results" },
      h("div", { class: "toolbar" }, this.#tabs.element, this.#status, actions),
      this.#alert,
      ...Object.values(this.#tabs.panels),
    );
    this.#table.append(welcome);
    this.#chartPanel.append(emptyState("graph-up", "Nothing to chart", "Run a SELECT first."));
    this.#draw();
  }

  start() {
    this.#dropResult();
    patch(this.#messages);
    patch(this.#alert);
    this.#isRunning = true;
    this.#startedAt = performance.now();
    this.#timer = setInterval(() => this.#draw(), REFRESH_MS);
    this.#draw();
  }

  /** @param {import("../core/api.js").Line} line */
  take(line) {
    if (Array.isArray(line)) {
      this.#shown?.result.take(line);
    } else if (line.type === "columns") {
      this.#showResult(new Result(line));
    } else if (line.type === "complete") {
      if (this.#shown) this.#shown.result.isOpen = false;
      this.#say("good", "DONE", line.tag);
    } else {
      const text = [line.message, line.detail, line.hint].filter(Boolean).join("\n");
      const isWarning = line.severity === "WARNING";
      this.#say(isWarning ? "warn" : "accent", line.severity, text);
      if (isWarning) patch(this.#alert, h("p", { class: "problem warn", role: "alert" }, text));
    }
  }

  /**
   * @param {"Done" | "Stopped" | "Failed"} outcome
   * @param {unknown} [error]
   */
  finish(outcome, error) {
    clearInterval(this.#timer);
    this.#isRunning = this.#isPaused = false;
    this.#outcome = `${outcome} after ${duration(Math.ceil(performance.now() - this.#startedAt))}`;
    if (outcome === "Failed") patch(this.#alert, problemBox(error));
    if (this.#shown) this.#shown.result.isOpen = false;
    else this.#tabs.show("Messages");
    this.#draw();
  }

  #dropResult() {
    this.#resultLife.abort();
    this.#resultLife = new AbortController();
    this.#shown = null;
    this.#table.replaceChildren();
    this.#chartPanel.replaceChildren();
  }

  /** @param {Result} result */
  #showResult(result) {
    this.#dropResult();
    this.#shown = { result, grid: new Grid(result.columns), drawn: 0 };
    this.#table.append(this.#shown.grid.element, h("div", { class: "slot over" }));
    if (this.#tabs.current === "Messages") this.#tabs.show("Table");
  }

  /**
   * @param {string} tone
   * @param {string} kind
   * @param {string} text
   */
  #say(tone, kind, text) {
    this.#messages.append(
      h("li", {}, h("span", { class: `badge ${tone}` }, kind), h("pre", {}, text)),
    );
    if (this.#messages.children.length > MAX_MESSAGES) this.#messages.firstChild?.remove();
  }

  /** @param {boolean} isPaused The query goes on; only the page holds still. */
  #setPaused(isPaused) {
    this.#isPaused = isPaused;
    this.#draw();
    (isPaused ? this.#resume : this.#pause).focus();
  }

  #download() {
    if (this.#shown) downloadCsv(this.#shown.result.columns, this.#shown.grid.rows);
  }

  #draw() {
    this.#shown?.chart?.sample();
    const isInSight = this.element.isConnected && !document.hidden;
    if (this.#isRunning && !isInSight) return;
    if (!this.#isPaused) this.#drawResult();

    const isLive = this.#isRunning && this.#shown?.result.isContinuous;
    this.#pause.hidden = !isLive || this.#isPaused;
    this.#resume.hidden = !isLive || !this.#isPaused;
    this.#export.disabled = !this.#shown;
    const [tone, word] = this.#isPaused
      ? ["warn", "PAUSED"]
      : ["good", isLive ? "LIVE" : "RUNNING"];
    const summary = this.#shown?.result.summary(this.#shown.grid.rows.length);
    const text = [summary, !this.#isRunning && this.#outcome].filter(Boolean).join(" · ");
    patch(
      this.#status,
      this.#isRunning && h("span", { class: `badge ${tone}` }, word),
      h("span", { class: "clip muted" }, text),
    );
  }

  #drawResult() {
    const shown = this.#shown;
    if (!shown) return;
    const { result, grid } = shown;
    if (shown.drawn !== result.received) grid.show(result.rows.list());
    shown.drawn = result.received;
    const whenEmpty = result.isOpen
      ? emptyState("water", "Waiting for rows", "They appear here as soon as they are made.")
      : emptyState("table", "No rows", "The result is empty.");
    patch(/** @type {Element} */ (this.#table.lastChild), grid.rows.length === 0 && whenEmpty);

    if (this.#tabs.current !== "Chart") return;
    if (!shown.chart) {
      shown.chart = new ResultChart(result, this.#resultLife.signal);
      this.#chartPanel.append(shown.chart.element);
    }
    shown.chart.draw();
  }
}
