// Numbers and times for people. A missing value is a dash.

const NONE = "–";
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/**
 * @param {(value: number) => string} format
 * @returns {(value: number | null | undefined) => string}
 */
const orNone = (format) => (value) => (value == null ? NONE : format(value));

export const count = orNone((value) => whole.format(value));
export const compact = orNone((value) => short.format(value));
export const rate = orNone((value) => `${short.format(value)}/s`);
export const percent = orNone((share) => `${whole.format(share * 100)}%`);

export const bytes = orNone((size) => {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  const unit = ["B", "kB", "MB", "GB", "TB"][power];
  return `${(size / 1024 ** power).toFixed(power > 0 ? 1 : 0)} ${unit}`;
});

export const duration = orNone((ms) => {
  if (ms >= 1000) return `${short.format(ms / 1000)} s`;
  return ms >= 1 || ms === 0 ? `${short.format(ms)} ms` : `${short.format(ms * 1000)} µs`;
});

/**
 * @param {number} amount
 * @param {string} noun
 */
export function plural(amount, noun) {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/**
 * Milliseconds since 1970 of a date or timestamp, in text or JSON form. Without a zone it is UTC.
 * @param {string} text
 */
export function parseTime(text) {
  const iso = text.replace(" ", "T");
  const zone = /T.*[+-]\d\d(:\d\d)?$/.exec(iso);
  if (zone) return Date.parse(zone[1] ? iso : `${iso}:00`);
  return Date.parse(/T.*\d$/.test(iso) ? `${iso}Z` : iso);
}

/**
 * A timestamp to the second. Times are in UTC everywhere, as they are in results.
 * @param {string | null} text
 */
export function time(text) {
  const date = new Date(parseTime(text ?? ""));
  if (Number.isNaN(date.getTime())) return text ?? NONE;
  return `${date.toISOString().replace("T", " ").slice(0, -".000Z".length)} UTC`;
}
