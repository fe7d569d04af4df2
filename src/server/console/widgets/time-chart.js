// Lines over time, on Chart.js.

import { h } from "../core/dom.js";
import { compact } from "../core/format.js";

/** @typedef {{label: string, points: {x: number, y: number}[]}} Series Times in ms since 1970. */

const DAY_MS = 86_400_000;

/** @param {string} name */
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/**
 * In UTC, with the parts that differ across an axis of that span.
 * @param {number} ms
 * @param {number} spanMs
 */
function tickLabel(ms, spanMs) {
  const [day, clock] = new Date(ms).toISOString().split("T");
  if (spanMs > 10 * DAY_MS) return day;
  if (spanMs > DAY_MS) return `${day.slice(5)} ${clock.slice(0, 5)}`;
  return clock.slice(0, spanMs > 8000 ? "00:00:00".length : "00:00:00.000".length);
}

/** @returns {import("chart.js").ChartOptions<"line">} */
function options() {
  const text = () => colour("muted");
  const line = () => colour("line");
  return {
    animation: false,
    maintainAspectRatio: false,
    parsing: false,
    interaction: { mode: "nearest", axis: "x", intersect: false },
    scales: {
      x: {
        type: "linear",
        bounds: "data",
        grid: { display: false, drawBorder: false },
        ticks: {
          color: text,
          maxRotation: 0,
          maxTicksLimit: 7,
          autoSkipPadding: 24,
          includeBounds: false,
          callback(ms) {
            return tickLabel(Number(ms), this.max - this.min);
          },
        },
      },
      y: {
        beginAtZero: true,
        grid: { color: line, drawBorder: false, tickLength: 0 },
        ticks: { color: text, maxTicksLimit: 5, padding: 8, callback: (y) => compact(Number(y)) },
      },
    },
    plugins: {
      legend: { align: "end", labels: { boxWidth: 10, boxHeight: 2 } },
      tooltip: { callbacks: { title: ([item]) => new Date(item.parsed.x).toISOString() } },
    },
  };
}

export class TimeChart {
  #chart;
  /** @type {Series[]} */
  #series = [];

  /**
   * @param {string} label
   * @param {AbortSignal} [signal] Frees the chart.
   */
  constructor(label, signal) {
    const canvas = h("canvas", { role: "img", "aria-label": label });
    this.element = h("div", { class: "chart" }, canvas);
    this.signal = signal;
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    Chart.defaults.font.size = 11;
    this.#chart = new Chart(canvas, { type: "line", data: { datasets: [] }, options: options() });
    addEventListener("themechange", () => this.show(this.#series), { signal });
    signal?.addEventListener("abort", () => this.#chart.destroy());
  }

  /** @param {Series[]} series */
  show(series) {
    if (this.signal?.aborted) return;
    this.#series = series;
    const { data, options } = this.#chart;
    // A line that the user has hidden stays so only while its object is the same.
    data.datasets = series.map(({ label, points }, i) =>
      Object.assign(data.datasets.find((old) => old.label === label) ?? {}, {
        label,
        data: [...points],
        borderColor: colour(`series-${i}`),
        backgroundColor: `${colour(`series-${i}`)}18`,
        borderWidth: 1.75,
        fill: series.length <= 2 && i === 0,
        pointRadius: points.length === 1 ? 2 : 0,
      }),
    );
    options.color = colour("muted");
    this.#chart.update();
  }
}
