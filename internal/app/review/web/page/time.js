let skew = 0;

/**
 * Sets the page's clock by the store's, which is the one that requests expire by.
 * @param {string | null} time
 */
export function setClock(time) {
  if (time) skew = Date.parse(time) - Date.now();
}

const now = () => Date.now() + skew;

/** @param {string} time */
export const until = (time) => Date.parse(time) - now();

/** @param {number} ms Is worded in its largest unit, and in the next unless that is zero. */
export function span(ms) {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const [minutes, hours, days] = [60, 3600, 86400].map((unit) => Math.floor(seconds / unit));
  const and = (/** @type {number} */ count, /** @type {string} */ unit) => (count > 0 ? ` ${count} ${unit}` : "");
  if (hours >= 48) return `${days} d${and(hours % 24, "h")}`;
  if (hours > 0) return `${hours} h${and(minutes % 60, "min")}`;
  return minutes > 0 ? `${minutes} min${and(seconds % 60, "s")}` : `${seconds} s`;
}

/** @param {string} time */
export const ago = (time) => (-until(time) < 60_000 ? "now" : span(-until(time)).split(" ", 2).join(" "));

/** @param {number} [ms] */
export function took(ms) {
  if (!ms) return "";
  if (ms < 1000) return `${ms.toFixed(1)} ms`;
  return ms < 60000 ? `${(ms / 1000).toFixed(1)} s` : span(ms);
}

const FORMAT = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
});

/** @param {string} [time] */
export const when = (time) => (time ? FORMAT.format(new Date(time)) : "");
