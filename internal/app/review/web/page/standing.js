// Where a request stands, in words.

import { el } from "./dom.js";
import { stringify } from "./json.js";
import { requestLink } from "./route.js";
import { shown } from "./text.js";
import { span, when } from "./time.js";

/** @import { ApprovalRequest, BudgetUse, Requirement } from "./types.js" */

/** @type {Record<string, string>} */
const TONES = {
  pending: "warn",
  voted: "warn",
  approved: "info",
  running: "info",
  started: "info",
  granted: "info",
  ok: "good",
  done: "good",
  live: "good",
  revoked: "",
  expired: "",
  cancelled: "",
  cleared: "",
  "used-up": "",
  "grant-revoked": "",
  "not run": "",
};

/** @param {string} word */
export const badge = (word) => el("span", { className: `badge ${TONES[word] ?? "bad"}` }, word);

/**
 * The one word for a request, as in the server's lists.
 * @param {ApprovalRequest} request
 */
export function label({ state, outcome, damaged, started_at }) {
  if (damaged && state !== "revoked") return "damaged";
  if (state === "denied" && outcome) return "not run";
  if (state === "revoked" && started_at) return "cleared";
  return outcome && outcome.kind !== "ok" ? outcome.kind : state;
}

/** @param {string} [name] */
export const by = (name) => (name ? ` by ${name}` : "");

/** @param {ApprovalRequest} request */
export const lastEditor = ({ events }) => events?.findLast(({ kind }) => kind === "edited")?.by || "a reviewer";

/** @param {ApprovalRequest} request */
function whilePending({ inbox, may_revoke, may_decide, voted, waiting }) {
  if (!inbox) return "Its server's approval port decides this request. Here it can only be revoked.";
  if (!may_revoke) return "This request is your own, so another reviewer must decide it.";
  if (voted) return "Your vote is recorded. The request is not approved until it has the others that it needs.";
  if (!may_decide) return "You may not decide this request.";
  return `Not decided yet. ${waiting ? "The agent is waiting." : "The agent is not waiting at the moment."}`;
}

/** @param {ApprovalRequest} request */
export function standing(request) {
  const { state, decision, outcome, votes } = request;
  if (request.damaged && state !== "revoked")
    return "Its stored record is damaged, so it cannot run. It can only be revoked.";
  const names = (votes ?? []).map((vote) => (vote.grant ? `${vote.by}, under a grant` : vote.by)).filter(Boolean);
  const approved = `Approved${request.edits > 0 ? " with edited arguments" : ""}${by(names.join(" and "))}.`;
  switch (state) {
    case "pending":
      return whilePending(request);
    case "approved":
      if (request.waiting) return `${approved} It has not started yet.`;
      return `${approved} It is held for the agent's next identical call, which must still pass the rules and limits.`;
    case "running":
      return `${approved} It is running.`;
    case "done":
      return `${approved} ${outcome?.kind === "ok" ? "It ran." : `It failed: ${outcome?.message}`}`;
    case "denied":
      if (outcome) return `${decision?.approved ? `${approved} ` : ""}It did not run: ${outcome.message}`;
      return `Denied${by(decision?.decided_by)}${decision?.reason ? `: ${decision.reason}` : "."}`;
    case "revoked":
      return `${request.started_at ? "Unknown outcome cleared" : "Revoked"}${by(request.revoked_by)}.`;
    case "expired":
      return decision ? `${approved} It expired before it started.` : "It expired before it was decided.";
    default:
      return "It started, and its end was never recorded, so its effect may have happened. Check that, and then clear it.";
  }
}

/** @param {ApprovalRequest} request */
export function warnings({ previous, refused, replaces, twins }) {
  /** @type {(text: string, ...ids: string[]) => HTMLElement} */
  const warning = (text, ...ids) =>
    el("p", { className: "warning" }, text, ...ids.flatMap((id) => [" ", el("a", { href: requestLink(id) }, id)]));
  const ran = previous?.edited ? "was edited, and the edit ran" : "already ran";
  return [
    replaces && warning("This call was approved before, but its preview has changed since. It was request", replaces),
    previous && warning(`An identical call ${ran} at ${when(previous.time)} (${previous.outcome}):`, previous.id),
    refused && warning(`An identical call was ${refused.outcome} at ${when(refused.time)}:`, refused.id),
    twins && warning("The same call was asked for more than once, and each approval runs it again:", ...twins),
  ];
}

/** @param {Requirement} requirement */
function showRequirement({ rule, message, reviewers, quorum, approved_by = [], met }) {
  const who = reviewers?.join(" or ");
  const needed = quorum > 1 ? `${quorum} people${who ? ` from ${who}` : ""}` : (who ?? "any reviewer");
  const sofar = quorum > 1 ? `${approved_by.length} of ${quorum}: ` : "";
  const progress = approved_by.length > 0 && ` · ${sofar}approved by ${approved_by.join(", ")}`;
  return el(
    "li",
    { className: met ? "met" : "" },
    el("span", { className: "tick", role: "img", ariaLabel: met ? "Met" : "Not met" }, met ? "✓" : ""),
    el(
      "div",
      {},
      el("strong", {}, shown(`Needs ${needed}`)),
      progress && shown(progress),
      el("p", { className: "soft" }, message && shown(`${message} `), el("code", {}, shown(rule))),
    ),
  );
}

/** @param {BudgetUse} budget */
function showBudget({ name, amount, spent, max, per_seconds, over }) {
  const [had, most] = [stringify(spent), stringify(max)];
  // What is left is only shown, so its last digits may be off.
  const left = Number(Math.max(0, Number(most) - Number(had)).toFixed(6));
  const adds = amount === undefined ? "has no amount that can be counted" : `adds ${stringify(amount)}`;
  const words = `${left} of ${most} was left for ${span(per_seconds * 1000)}. This call ${adds}${over ? ", which is over" : ""}.`;
  return el(
    "li",
    { className: over ? "over" : "" },
    el("span", { className: "tick", ariaHidden: "true" }, "Σ"),
    el(
      "div",
      {},
      el("strong", {}, "Budget"),
      ` · ${words}`,
      el(
        "p",
        { className: "soft" },
        el("meter", { max: Number(most), value: Number(had), ariaLabel: "Spent" }),
        " ",
        el("code", {}, shown(name)),
      ),
    ),
  );
}

/** @param {ApprovalRequest} request */
export const showNeeds = ({ requirements, budgets }) =>
  el("ul", { className: "needs" }, ...(requirements ?? []).map(showRequirement), ...(budgets ?? []).map(showBudget));
