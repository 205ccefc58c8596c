// The call log.

import { el } from "./dom.js";
import { stringify } from "./json.js";
import { Listing, only } from "./listing.js";
import { requestLink, viewLink } from "./route.js";
import { me } from "./session.js";
import { badge } from "./standing.js";
import { cut, shown, whoCalled } from "./text.js";
import { took, when } from "./time.js";
import { showFacts, showValue } from "./value.js";

/** @import { Json } from "./json.js" */
/** @import { LogEntry } from "./types.js" */

/**
 * @param {string} day As in 2026-01-31.
 * @param {number} later How many days after it.
 */
function startOf(day, later) {
  const start = new Date(`${day}T00:00`);
  start.setDate(start.getDate() + later);
  return start.toISOString();
}

/** @param {URLSearchParams} filters */
function query(filters) {
  const asked = only(filters, "search", "outcome");
  const [from, to] = [filters.get("from"), filters.get("to")];
  if (from) asked.set("since", startOf(from, 0));
  if (to) asked.set("until", startOf(to, 1));
  return asked;
}

/** @param {LogEntry} entry */
function decision({ decision, decided_by, approved_by, unverified, grant }) {
  const names = approved_by?.join(", ") ?? decided_by;
  const verb = grant && decision === "approved" ? `under grant ${grant}, approved` : decision;
  return decision && `${verb}${names ? ` by ${names}` : ""}${unverified ? " (name unverified)" : ""}`;
}

/** @param {LogEntry} entry */
function showDetails(entry) {
  const value = (/** @type {Json | undefined} */ json) => json !== undefined && showValue(json);
  const call = entry.call_id && el("a", { href: viewLink("log", [["search", entry.call_id]]) }, shown(entry.call_id));
  return showFacts([
    ["Damaged", entry.damaged && "The stored entry cannot be read whole."],
    ["Message", entry.message],
    ["Cause", entry.cause],
    ["Arguments", value(entry.arguments)],
    ["Edited to", value(entry.edited_arguments)],
    ["Result", value(entry.result)],
    ["Logged in part", entry.cut?.join(", ")],
    ["Decision", decision(entry)],
    ["Reason", entry.reason],
    ["Grant", [entry.grant, entry.condition].filter(Boolean).join(": ")],
    ["Callers answered", entry.callers?.toString()],
    ["Entries lost", entry.lost?.toString()],
    ["Took", took(entry.duration_ms)],
    ["Request", entry.request_id && el("a", { href: requestLink(entry.request_id) }, shown(entry.request_id))],
    ["Call", call],
    ["Run", entry.run_id],
    ["Manifest", entry.name],
    ["Entry", String(entry.seq)],
  ]);
}

/** @param {LogEntry} entry */
function row(entry) {
  const gist = entry.arguments === undefined ? "" : cut(stringify(entry.arguments, null), 160);
  const facts = [
    whoCalled(entry),
    !me.manifest && entry.name,
    decision(entry),
    cut(entry.reason ?? entry.message ?? entry.cause ?? "", 200),
  ];
  const summary = el(
    "summary",
    {},
    el("span", { className: "title" }, el("code", {}, shown(entry.tool)), shown(` ${gist}`, "soft")),
    el("time", { dateTime: entry.time }, when(entry.time)),
    el("span", { className: "facts" }, badge(entry.outcome), " ", shown(facts.filter(Boolean).join(" · "))),
  );
  const details = el("details", {}, summary);
  details.addEventListener("toggle", () => details.append(showDetails(entry)), { once: true });
  return el("li", {}, details);
}

/** @type {Listing<LogEntry>} */
export const log = new Listing({
  name: "log",
  none: "Nothing has been logged yet.",
  oldestFirst: true,
  cursor: ({ seq }) => String(seq),
  query,
  row,
});
