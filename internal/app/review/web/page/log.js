import { get } from "./api.js";
import { row, showEntry, verdict } from "./details.js";
import { byId, byIdAs } from "./dom.js";
import { badge } from "./standing.js";
import { cut, shown } from "./text.js";
import { now, took } from "./time.js";
import { attempt } from "./trouble.js";

/** @import { LogEntry } from "./types.js" */

const PAGE = 50;
const HOUR_MS = 3600 * 1000;
const form = byIdAs("log-filter", HTMLFormElement);

/** @type {Record<string, string>} */
let filter = {};
// loads counts requests, so that only the latest one's reply is shown.
let loads = 0;

/** @param {LogEntry} entry */
function entryRow(entry) {
  const detail = [verdict(entry), entry.reason, entry.cause].filter(Boolean).join(" · ");
  return row(() => showEntry(entry), entry.time,
    shown(entry.tool, "tool"), shown(entry.caller), badge(entry.outcome), took(entry.duration_ms),
    shown(cut(detail, 200)));
}

/**
 * Shows a page. cursors has, for each page after the first, the entry that it comes before.
 * @param {number[]} cursors
 */
export async function load(cursors = []) {
  const thisLoad = ++loads;
  const query = new URLSearchParams({ ...filter, limit: String(PAGE + 1), before: String(cursors.at(-1) ?? 0) });
  /** @type {LogEntry[]} */
  const entries = await get(`log?${query}`);
  if (thisLoad !== loads) return;
  const page = entries.slice(-PAGE);
  byId("log-rows").replaceChildren(...page.toReversed().map(entryRow));
  pageTo("log-newer", cursors.length > 0, cursors.slice(0, -1));
  pageTo("log-older", entries.length > PAGE, [...cursors, page[0]?.seq]);
  scrollTo(0, 0);
}

/**
 * @param {string} id
 * @param {boolean} possible
 * @param {number[]} cursors
 */
function pageTo(id, possible, cursors) {
  const button = byIdAs(id, HTMLButtonElement);
  button.disabled = !possible;
  button.onclick = () => attempt(() => load(cursors));
}

form.onsubmit = (event) => {
  event.preventDefault();
  const fields = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]);
  filter = Object.fromEntries(fields.filter(([, value]) => value));
  if (filter.since) filter.since = new Date(now() - Number(filter.since) * HOUR_MS).toISOString();
  attempt(load);
};
