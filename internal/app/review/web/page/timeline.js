// Who did what to a request, and when.

import { el } from "./dom.js";
import { by } from "./standing.js";
import { cut, shown } from "./text.js";
import { when } from "./time.js";

/** @import { RequestEvent } from "./types.js" */

/** @type {Record<string, string>} */
const VERBS = {
  edited: "Edited",
  revoked: "Revoked",
  started: "Started",
  cleared: "Unknown outcome cleared",
  "start-undone": "The start was taken back, and nothing ran",
};

/**
 * @param {RequestEvent} event
 * @param {number} index
 */
function words({ kind, by: name, outcome, grant, made_grant }, index) {
  if (kind === "asked") return index === 0 ? `Asked${by(name)}` : "Asked again";
  if (kind === "ended") return `Ended: ${outcome}`;
  if (kind !== "voted") return (VERBS[kind] ?? kind) + by(name);
  const vote = (outcome === "approved" ? "Approved" : "Denied") + by(name);
  if (made_grant) return `${vote}, who also made grant ${made_grant}`;
  return grant ? `${vote}, under grant ${grant}` : vote;
}

/** @param {RequestEvent[]} events */
export function showTimeline(events) {
  const items = events.map((event, i) =>
    el(
      "li",
      {},
      el("time", { dateTime: event.time }, when(event.time)),
      el("span", {}, shown(words(event, i)), event.reason && el("q", {}, shown(cut(event.reason, 2000)))),
    ),
  );
  return el("ol", { className: "timeline" }, ...items);
}
