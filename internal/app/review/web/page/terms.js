// What a vote is for: a request's arguments, and why it was asked. An edit changes these, and with them a
// card's height, so a card shows other terms only when its reviewer asks.

import { el, setText } from "./dom.js";
import { progress, spending, why } from "./needs.js";
import { lastEditor } from "./standing.js";
import { escapeHidden, shown } from "./text.js";
import { showValue } from "./value.js";

/** @import { Json } from "./json.js" */
/** @import { ApprovalRequest } from "./types.js" */

/**
 * @param {ApprovalRequest} request
 * @param {Json} value
 */
function argumentBox({ damaged, schema }, value) {
  if (damaged) return el("div", { className: "arguments" }, "The arguments cannot be read.");
  const hasAny = value instanceof Map && value.size > 0;
  return el("div", { className: "arguments" }, hasAny ? showValue(value, schema) : "No arguments.");
}

/** @param {ApprovalRequest} request */
function argumentBoxes(request) {
  const asked = argumentBox(request, request.arguments);
  if (request.edited_arguments === undefined) return [asked];
  return [
    el("p", { className: "caption" }, "The agent asked for:"),
    asked,
    el("p", { className: "warning" }, "Edited by ", shown(lastEditor(request)), ". Votes are for these arguments:"),
    argumentBox(request, request.edited_arguments),
  ];
}

/** @param {ApprovalRequest} request */
const budgetsOf = ({ budgets }) => (budgets ?? []).map(spending);

export class Terms {
  /** @type {HTMLElement[]} */
  #slots = [];
  #request;

  /** @param {ApprovalRequest} request */
  constructor(request) {
    this.#request = request;
    const needs = el("ul", { className: "needs", ariaLabel: "Why it was asked" });
    for (const requirement of request.requirements ?? []) {
      const slot = el("p", { className: "progress" });
      this.#slots.push(slot);
      needs.append(el("li", {}, el("p", {}, shown(why(requirement))), slot));
    }
    needs.append(...budgetsOf(request).map((text) => el("li", {}, shown(text))));
    this.element = el("div", {}, ...argumentBoxes(request), needs);
  }

  /** How many edits the reviewer has seen. */
  get edits() {
    return this.#request.edits;
  }

  /**
   * Whether the request has other terms by now. Requirements are only ever added.
   * @param {ApprovalRequest} request
   */
  differFrom(request) {
    const gainedRules = (request.requirements?.length ?? 0) > this.#slots.length;
    const otherBudgets = budgetsOf(request).join() !== budgetsOf(this.#request).join();
    return request.edits !== this.edits || gainedRules || otherBudgets;
  }

  /** @param {ApprovalRequest} request */
  showVotes(request) {
    this.#slots.forEach((slot, i) => {
      const requirement = request.requirements?.[i];
      if (requirement) setText(slot, escapeHidden(progress(requirement, request)));
    });
  }
}
