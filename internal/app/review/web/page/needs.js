// Why a request was asked, and whose votes it has and lacks, in words.

import { stringify } from "./json.js";
import { span } from "./time.js";

/** @import { ApprovalRequest, BudgetUse, Requirement } from "./types.js" */

/** @param {Requirement} requirement */
export const why = ({ rule, message }) => (message ? `${message} (rule: ${rule})` : `Rule: ${rule}`);

/**
 * Whose votes a requirement still lacks, such as "1 more person from finance".
 * @param {Requirement} requirement
 */
function lacking({ reviewers = [], quorum, approved_by = [] }) {
  const who = reviewers.join(" or ");
  if (quorum <= 1) return who || "any reviewer";
  const left = quorum - approved_by.length;
  const count = approved_by.length > 0 ? `${left} more` : left;
  if (!who) return `${count} named ${left === 1 ? "reviewer" : "reviewers"}`;
  return `${count} ${left === 1 ? "person" : "people"} from ${who}`;
}

/** @param {ApprovalRequest} request */
const unmet = ({ requirements }) => (requirements ?? []).filter(({ met }) => !met);

/** @param {ApprovalRequest} request */
export const stillNeeded = (request) => [...new Set(unmet(request).map(lacking))].join(", and ");

/**
 * Whether one vote, of whoever may decide, is sure to be enough.
 * @param {ApprovalRequest} request
 */
export const takesOneVote = (request) => unmet(request).every(({ reviewers, quorum }) => !reviewers && quorum <= 1);

/**
 * @param {Requirement} requirement
 * @param {ApprovalRequest} request
 */
export function progress(requirement, { state }) {
  const voters = requirement.approved_by?.join(", ");
  if (requirement.met) return voters ? `Met by ${voters}.` : "Met.";
  const needs = `${state === "pending" ? "Needs" : "Needed"} ${lacking(requirement)}.`;
  return voters ? `${needs} In favour: ${voters}.` : needs;
}

/** @param {BudgetUse} budget */
export function spending({ name, amount, spent, max, per_seconds, over }) {
  const before = `${stringify(spent)} of ${stringify(max)} spent in ${span(per_seconds * 1000)}`;
  if (amount === undefined) return `Budget for ${name}: ${before}. This call's amount cannot be worked out.`;
  return `Budget for ${name}: ${before}. This call adds ${stringify(amount)}${over ? ", which is over it" : ""}.`;
}
