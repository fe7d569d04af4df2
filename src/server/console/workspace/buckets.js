// Sums up any number of points as a few lines of a few hundred points.

/** @typedef {{sum: number, count: number}} Bucket */

export const MAX_LINES = 8;
const MAX_BUCKETS = 300;

export class Buckets {
  /** @type {Map<string, Map<number, Bucket>>} */
  #lines = new Map();
  #widthMs;
  hasMoreLines = false;

  /** @param {number} widthMs Of a bucket. It doubles whenever a line has too many. */
  constructor(widthMs) {
    this.#widthMs = widthMs;
  }

  /**
   * @param {string} label
   * @param {number} ms
   * @param {number} value
   */
  add(label, ms, value) {
    if (!Number.isFinite(ms) || !Number.isFinite(value)) return;
    let line = this.#lines.get(label);
    if (!line) {
      this.hasMoreLines = this.#lines.size === MAX_LINES;
      if (this.hasMoreLines) return;
      this.#lines.set(label, (line = new Map()));
    }
    merge(line, Math.floor(ms / this.#widthMs), value, 1);
    while (line.size > MAX_BUCKETS) {
      this.#widen();
      line = /** @type {Map<number, Bucket>} */ (this.#lines.get(label));
    }
  }

  #widen() {
    this.#widthMs *= 2;
    for (const [label, line] of this.#lines) {
      const wider = new Map();
      for (const [index, { sum, count }] of line) merge(wider, Math.floor(index / 2), sum, count);
      this.#lines.set(label, wider);
    }
  }

  /**
   * @param {"average" | "rate"} measure A bucket's mean value, or its sum for each second.
   * @param {boolean} isGrowing Then the last bucket, whose rate would be too low, is left out.
   * @returns {import("../widgets/time-chart.js").Series[]}
   */
  series(measure, isGrowing) {
    const last = Math.max(...[...this.#lines.values()].flatMap((line) => [...line.keys()]));
    return [...this.#lines].map(([label, line]) => ({
      label,
      points: [...line]
        .filter(([index]) => !(measure === "rate" && isGrowing && index === last))
        .sort(([a], [b]) => a - b)
        .map(([index, { sum, count }]) => ({
          x: index * this.#widthMs,
          y: sum / (measure === "rate" ? this.#widthMs / 1000 : count),
        })),
    }));
  }
}

/**
 * @param {Map<number, Bucket>} line
 * @param {number} index
 * @param {number} sum
 * @param {number} count
 */
function merge(line, index, sum, count) {
  const bucket = line.get(index);
  if (!bucket) {
    line.set(index, { sum, count });
    return;
  }
  bucket.sum += sum;
  bucket.count += count;
}
