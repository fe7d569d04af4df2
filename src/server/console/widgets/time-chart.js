// Lines over time, on Chart.js.

import { h } from "../core/dom.js";
import { compact } from "../core/format.js";

/** @typedef {{label: string, points: {x: number, y: number}[], maxGapMs?: number}} Series Times in ms since 1970. */

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const STEPS_MS = [
  ...[1, 10, 100],
  ...[1, 2, 5, 10, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 30].map((minutes) => minutes * 60_000),
  ...[1, 3, 6, 12].map((hours) => hours * HOUR_MS),
];
const TICK_PX = 100;

/** @param {string} name */
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/**
 * The round length of time that gives an axis at most that many steps.
 * @param {{min: number, max: number, width: number}} axis
 */
function stepOf({ min, max, width }) {
  const least = (max - min) / Math.max(2, width / TICK_PX);
  return STEPS_MS.find((step) => step >= least) ?? Math.ceil(least / DAY_MS) * DAY_MS;
}

/**
 * In UTC, with the parts that such a step changes.
 * @param {number} ms
 * @param {number} stepMs
 */
function tickLabel(ms, stepMs) {
  const [day, clock] = new Date(ms).toISOString().split("T");
  if (stepMs >= DAY_MS) return day;
  if (stepMs >= HOUR_MS) return `${day.slice("2000-".length)} ${clock.slice(0, "00:00".length)}`;
  return clock.slice(0, stepMs >= 1000 ? "00:00:00".length : "00:00:00.000".length);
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
        afterBuildTicks(axis) {
          const step = stepOf(axis);
          const first = Math.ceil(axis.min / step);
          const length = Math.floor(axis.max / step) - first + 1;
          axis.ticks = Array.from({ length }, (_, i) => ({ value: (first + i) * step }));
        },
        grid: { display: false, drawBorder: false },
        ticks: {
          color: text,
          maxRotation: 0,

          callback(ms) {
            return tickLabel(Number(ms), stepOf(this));
          },
        },
      },
      y: {
        beginAtZero: true,
        grace: "5%",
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
    data.datasets = series.map(({ label, points, maxGapMs }, i) =>
      Object.assign(data.datasets.find((old) => old.label === label) ?? {}, {
        label,
        data: [...points],
        borderColor: colour(`series-${i}`),
        backgroundColor: `${colour(`series-${i}`)}18`,
        borderWidth: 1.75,
        spanGaps: maxGapMs,
        fill: series.length <= 2 && i === 0,
        pointRadius: points.length === 1 ? 2 : 0,
      }),
    );
    options.color = colour("muted");
    // Chart.js would spread a lone point's axis over years.
    const times = series.flatMap(({ points }) => points.map((point) => point.x));
    const first = times.length > 0 ? Math.min(...times) : Date.now();
    const isLone = times.every((time) => time === first);
    Object.assign(options.scales?.x ?? {}, { min: first, max: isLone ? first + 1000 : undefined });
    const isWhole = series.every(({ points }) => points.every(({ y }) => Number.isInteger(y)));
    Object.assign(options.scales?.y?.ticks ?? {}, { precision: isWhole ? 0 : undefined });
    this.#chart.update();
  }
}
