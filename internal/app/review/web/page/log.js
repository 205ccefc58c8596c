import { get } from "./api.js";
import { row, showEntry, verdict } from "./details.js";
import { byId } from "./dom.js";
import { badge } from "./standing.js";
import { cut, shown } from "./text.js";
import { now, took } from "./time.js";
import { attempt } from "./trouble.js";

const PAGE = 50;
const HOUR_MS = 3600 * 1000;
const form = byId("log-filter");

let filter = {};
// loads counts requests, so that only the latest one's reply is shown.
let loads = 0;

function entryRow(entry) {
  const detail = [verdict(entry), entry.reason, entry.cause].filter(Boolean).join(" · ");
  return row(() => showEntry(entry), entry.time,
    shown(entry.tool, "tool"), shown(entry.caller), badge(entry.outcome), took(entry.duration_ms), shown(cut(detail, 200)));
}

/** Shows a page. trail has, for each page after the first, the entry that it comes before. */
export async function load(trail = []) {
  const turn = ++loads;
  const entries = await get(`log?${new URLSearchParams({ ...filter, limit: PAGE + 1, before: trail.at(-1) ?? 0 })}`);
  if (turn !== loads) return;
  const page = entries.slice(-PAGE);
  byId("log-rows").replaceChildren(...page.toReversed().map(entryRow));
  const pageTo = (id, possible, to) => Object.assign(byId(id), { disabled: !possible, onclick: () => attempt(() => load(to)) });
  pageTo("log-newer", trail.length > 0, trail.slice(0, -1));
  pageTo("log-older", entries.length > PAGE, [...trail, page[0]?.seq]);
  scrollTo(0, 0);
}

form.onsubmit = (event) => {
  event.preventDefault();
  filter = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value));
  if (filter.since) filter.since = new Date(now() - filter.since * HOUR_MS).toISOString();
  attempt(load);
};
