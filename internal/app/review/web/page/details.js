// The dialog that shows all that is known of a request or a log entry.

import { byId, byIdAs, el } from "./dom.js";
import { progress, spending, why } from "./needs.js";
import { badge, label, standing, twinsWarning } from "./standing.js";
import { shown } from "./text.js";
import { took, when } from "./time.js";
import { showValue } from "./value.js";

/** @import { Child } from "./dom.js" */
/** @import { Json } from "./json.js" */
/** @import { ApprovalRequest, LogEntry } from "./types.js" */

const dialog = byIdAs("details", HTMLDialogElement);
byId("details-close").onclick = () => dialog.close();

/**
 * @param {string} tool
 * @param {string} word
 * @param {Record<string, Child>} fields
 */
function open(tool, word, fields) {
  byId("details-title").replaceChildren(shown(tool, "tool"), badge(word));
  byId("details-fields").replaceChildren(
    ...Object.entries(fields)
      .filter(([, value]) => value)
      .flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, typeof value === "string" ? shown(value) : value)]),
  );
  dialog.showModal();
}

/** @param {Json | undefined} value */
const optional = (value) => value !== undefined && showValue(value);

/** @param {{by: string, approved: boolean, reason?: string}} vote */
const describeVote = ({ by, approved, reason }) =>
  `${by} ${approved ? "in favour" : "against"}${reason ? `: ${reason.replaceAll("\n", " ")}` : ""}`;

/** @param {ApprovalRequest} request */
export function showRequest(request) {
  const { decision, outcome, previous } = request;
  open(request.tool, label(request), {
    State: standing(request),
    Description: request.description,
    Arguments: showValue(request.arguments),
    "Edited to": optional(request.edited_arguments ?? decision?.edited_arguments),
    "Why it was asked": request.requirements?.map((rule) => `${why(rule)}\n${progress(rule, request)}`).join("\n"),
    Budgets: request.budgets?.map(spending).join("\n"),
    Votes: request.votes?.map(describeVote).join("\n"),
    Reason: decision?.reason,
    Result: outcome?.result?.text || optional(outcome?.result?.json),
    "Ran before": previous && `${when(previous.time)}, with outcome ${previous.outcome} (request ${previous.id})`,
    Twins: twinsWarning(request),
    Caller: request.caller,
    Manifest: request.name,
    Asked: when(request.created_at),
    Decided: when(request.decided_at),
    Started: when(request.started_at),
    Finished: when(request.finished_at),
    Request: request.id,
    Call: request.call_id,
    Run: request.run_id,
  });
}

/** @param {LogEntry} entry */
export function verdict({ outcome, decision, decided_by }) {
  const word = outcome === "voted" ? "a vote in favour" : decision;
  return word && (decided_by ? `${word} by ${decided_by}` : word);
}

/** @param {LogEntry} entry */
export function showEntry(entry) {
  open(entry.tool, entry.outcome, {
    Cause: entry.damaged ? "The stored entry is damaged." : entry.cause,
    Answered: entry.callers ? `${entry.callers} callers, with this one outcome` : "",
    Decision: verdict(entry),
    Reason: entry.reason,
    "Decided after": took(entry.decided_after_ms),
    Arguments: optional(entry.arguments),
    "Edited to": optional(entry.edited_arguments),
    Caller: entry.caller,
    Time: when(entry.time),
    Took: took(entry.duration_ms),
    Request: entry.request_id,
    Call: entry.call_id,
    Run: entry.run_id,
  });
}

/**
 * Makes a table's row, which calls show when clicked. Its first cell is the way in by keyboard.
 * @param {() => void} show
 * @param {string} time
 * @param {...Child} cells
 */
export function row(show, time, ...cells) {
  const first = el("button", { className: "link" }, when(time));
  return el("tr", { onclick: show }, ...[first, ...cells].map((cell) => el("td", {}, cell)));
}
