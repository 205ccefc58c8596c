// Where a request stands, in words.

import { el } from "./dom.js";
import { stillNeeded, takesOneVote } from "./needs.js";
import { until } from "./time.js";

/** @import { ApprovalRequest } from "./types.js" */

/** @type {Record<string, string>} */
const TONES = {
  pending: "warn", voted: "warn", approved: "info", running: "info", ok: "good", done: "good",
  revoked: "", expired: "", cancelled: "", gone: "",
};

/**
 * The one word for a request: its state or, if its tool failed, how.
 * @param {ApprovalRequest} request
 */
export const label = ({ state, outcome }) =>
  state === "done" && outcome && outcome.kind !== "ok" ? outcome.kind : state;

/** @param {string} word */
export const badge = (word) => el("span", { className: `badge ${TONES[word] ?? "bad"}` }, word);

/**
 * Whether the request may still change, or wants a reviewer's attention.
 * @param {ApprovalRequest} request
 */
export function isLive({ state, expires_at }) {
  return ["pending", "approved", "running"].includes(state) || (state === "unknown" && until(expires_at) > 0);
}

/** @param {string} [name] */
const by = (name) => (name ? ` by ${name}` : "");

/** @param {ApprovalRequest} request */
export function twinsWarning({ twins }) {
  if (!twins) return "";
  const ids = twins.join(", ");
  return `Other invocations asked for the same call at the same time (${ids}). Each approval runs it once more.`;
}

/**
 * Everybody whose vote the decision rests on.
 * @param {ApprovalRequest} request
 */
function approvers({ votes, decision }) {
  const names = (votes ?? []).map((vote) => (vote.grant ? `${vote.by}, under a grant` : vote.by));
  return names.filter(Boolean).join(" and ") || decision?.decided_by;
}

/** @param {ApprovalRequest} request */
export const lastEditor = ({ events }) => events?.findLast(({ kind }) => kind === "edited")?.by || "a reviewer";

/** @param {ApprovalRequest} request */
function whilePending(request) {
  if (!request.inbox) return "Its server's approval port decides this request. Here it can only be revoked.";
  if (!request.may_revoke) return "This request is your own, so another reviewer must decide it.";
  if (request.voted) return `Your vote is recorded. It still needs ${stillNeeded(request)}.`;
  if (!request.may_decide) return `You may not decide this request. It needs ${stillNeeded(request)}.`;
  if (takesOneVote(request)) {
    return request.waiting
      ? "The agent is waiting. It runs as soon as you approve."
      : "The agent is not waiting now. An approval is held for its next identical call.";
  }
  return request.waiting
    ? "The agent is waiting. It runs once it has every vote that it needs."
    : "The agent is not waiting now. Votes are held for its next identical call.";
}

/** @param {ApprovalRequest} request */
export function standing(request) {
  if (request.damaged) return "Its stored record is damaged, so it cannot run. It can only be revoked.";
  const { decision, outcome } = request;
  const approved = `Approved${decision?.edited_arguments ? " with edited arguments" : ""}${by(approvers(request))}.`;
  switch (request.state) {
    case "pending":
      return whilePending(request);
    case "approved":
      return `${approved} ${request.waiting ? "Starting." : "It runs when the agent makes the same call again."}`;
    case "running":
      return `${approved} Running.`;
    case "done":
      if (!outcome) return `${approved} It ended, and its outcome is not recorded.`;
      return `${approved} ${outcome.kind === "ok" ? "It ran." : `It failed: ${outcome.message}`}`;
    case "denied":
      if (outcome) return `It did not run: ${outcome.message}`;
      return `Denied${by(decision?.decided_by)}${decision?.reason ? `: ${decision.reason}` : "."}`;
    case "revoked":
      return `${request.started_at ? "Unknown outcome cleared" : "Revoked"}${by(request.revoked_by)}.`;
    case "expired":
      return decision ? `${approved} It expired before the agent called again.` : "It expired before it was decided.";
    case "unknown":
      return "It started, and its end was never recorded. Check the effect, then clear it to allow the call again.";
    default:
      return "The store no longer has this request.";
  }
}
