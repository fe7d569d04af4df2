// A result's values over time. Where the points come from depends on the result:
//   live and append-only        every row, as it arrives
//   live and updating, by clock the rows as they are, once a second
//   any other                   the rows that are held, afresh each time

import { h, patch } from "../core/dom.js";
import { parseTime } from "../core/format.js";
import { isNumeric, isTime } from "../core/sql.js";
import { dropdown } from "../widgets/controls.js";
import { emptyState } from "../widgets/feedback.js";
import { TimeChart } from "../widgets/time-chart.js";
import { Buckets, MAX_LINES } from "./buckets.js";

/** @typedef {import("../core/api.js").Row} Row */

/** In place of a column: the clock as the time, the rate of rows as the value, or a single line. */
const NO_COLUMN = -1;

export class ResultChart {
  element = h("div", { class: "result-chart" });
  #note = h("span", { class: "muted" });
  #result;
  /** @type {TimeChart | undefined} */
  #chart;
  #chosen = { value: NO_COLUMN, time: NO_COLUMN, split: NO_COLUMN };
  #buckets = new Buckets(1000);
  #sampledSecond = 0;

  /**
   * @param {import("./result.js").Result} result
   * @param {AbortSignal} signal
   */
  constructor(result, signal) {
    this.#result = result;
    const { columns, isContinuous, isUpdating, isOpen, key } = result;
    /** @param {(type: string) => boolean} test */
    const placesOf = (test) => [...columns.keys()].filter((place) => test(columns[place].type));
    const isKey = (/** @type {number} */ place) => key?.includes(place) ?? false;

    const times = placesOf(isTime);
    const timeChoices = isContinuous && isOpen ? [...times, NO_COLUMN] : times;
    const valueChoices = [...placesOf(isNumeric), ...(isUpdating ? [] : [NO_COLUMN])];
    const splitChoices = [NO_COLUMN, ...placesOf((type) => !isTime(type))];
    if (timeChoices.length === 0 || valueChoices.length === 0) {
      const advice = "A chart needs a number, and either a timestamp or a result that is live.";
      this.element.append(emptyState("graph-up", "Nothing to chart", advice));
      return;
    }
    this.#chosen = {
      value: valueChoices.find((place) => !isKey(place)) ?? valueChoices[0],
      time: times.find(isKey) ?? (isUpdating && isOpen ? NO_COLUMN : timeChoices[0]),
      split: splitChoices.find(isKey) ?? NO_COLUMN,
    };

    this.#chart = new TimeChart("The result over time", signal);
    const controls = h(
      "div",
      { class: "row" },
      this.#chooser("Show", "value", valueChoices, "rows per second"),
      this.#chooser("over", "time", timeChoices, "the clock"),
      this.#chooser("for", "split", splitChoices, "all rows"),
      this.#note,
    );
    this.element.append(controls, this.#chart.element);
    this.#restart();
  }

  /**
   * @param {string} label
   * @param {"value" | "time" | "split"} part
   * @param {number[]} places
   * @param {string} noColumn
   */
  #chooser(label, part, places, noColumn) {
    /** @param {number} place */
    const title = (place) =>
      place === NO_COLUMN
        ? noColumn
        : `${part === "split" ? "each " : ""}${this.#result.columns[place].name}`;
    /** @type {[string, string][]} */
    const options = places.map((place) => [String(place), title(place)]);
    const menu = dropdown(part, options, String(this.#chosen[part]), (place) => {
      this.#chosen[part] = Number(place);
      this.#restart();
      this.draw();
    });
    return h("label", { class: "row muted" }, label, menu);
  }

  #restart() {
    const { isUpdating, isOpen, rows } = this.#result;
    const { time, value } = this.#chosen;
    this.#buckets = new Buckets(time === NO_COLUMN || value === NO_COLUMN || isOpen ? 1000 : 1);
    if (time !== NO_COLUMN) rows.list().forEach((row) => this.#add(row));
    this.#result.observer = isUpdating ? null : (row) => this.#add(row);
  }

  /** @param {Row} row */
  #add(row) {
    const { value, time, split } = this.#chosen;
    const name = this.#result.columns[value]?.name ?? "rows per second";
    this.#buckets.add(
      split === NO_COLUMN ? name : (row[split] ?? "NULL").slice(0, 80),
      time === NO_COLUMN ? Date.now() : parseTime(row[time] ?? ""),
      value === NO_COLUMN ? 1 : Number(row[value] ?? NaN),
    );
  }

  /** Notes the present values, if the lines are made of those. The chart need not be in sight. */
  sample() {
    const { isUpdating, isOpen, rows } = this.#result;
    const second = Math.floor(Date.now() / 1000);
    const isSampled = this.#chart && isUpdating && isOpen && this.#chosen.time === NO_COLUMN;
    if (!isSampled || second === this.#sampledSecond) return;
    this.#sampledSecond = second;
    rows.list().forEach((row) => this.#add(row));
  }

  draw() {
    if (!this.#chart) return;
    const { isUpdating, isOpen } = this.#result;
    if (isUpdating && this.#chosen.time !== NO_COLUMN) this.#restart();
    const measure = this.#chosen.value === NO_COLUMN ? "rate" : "average";
    this.#chart.show(this.#buckets.series(measure, isOpen));
    patch(this.#note, this.#buckets.hasMoreLines && `Only the first ${MAX_LINES} lines show.`);
  }
}
