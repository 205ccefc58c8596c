// The two forms that a card can open. Each gives the body of its decision.

import { el } from "./dom.js";
import { parse, stringify } from "./json.js";
import { shown } from "./text.js";

/** @import { ApprovalRequest, Problem } from "./types.js" */

/**
 * @typedef {object} Panel
 * @property {"approve" | "deny"} action
 * @property {string} submitLabel
 * @property {(HTMLInputElement | HTMLTextAreaElement)[]} fields
 * @property {HTMLElement} element
 * @property {(edits: number) => string | null} body Takes the count of edits that the reviewer has seen.
 * @property {(problems: Problem[]) => void} [showProblems]
 * @property {boolean} [sent] Whether the server has recorded its decision.
 */

/**
 * @param {string} text
 * @param {HTMLElement} field
 */
const labelled = (text, field) => el("label", {}, text, field);

/** @returns {Panel} */
export function denyPanel() {
  const reason = el("input", { name: "reason", autocomplete: "off" });
  return {
    action: "deny",
    submitLabel: "Deny request",
    fields: [reason],
    element: el("div", { className: "panel" }, labelled("Reason, which the model will read (optional)", reason)),
    body: () => JSON.stringify({ reason: reason.value }),
  };
}

/**
 * @param {ApprovalRequest} request
 * @returns {Panel}
 */
export function editPanel(request) {
  const value = stringify(request.edited_arguments ?? request.arguments);
  const rows = Math.min(20, value.split("\n").length + 1);
  const editor = el("textarea", { name: "arguments", value, rows, spellcheck: false, autocapitalize: "off" });
  const note = el("input", { name: "note", autocomplete: "off" });
  const list = el("ul", { className: "problems", role: "alert", id: `problems-${request.id}` });
  editor.setAttribute("aria-describedby", list.id);

  /** @param {Problem[]} problems */
  function showProblems(problems) {
    const items = problems.map(({ path, message }) => el("li", {}, path && shown(path, "path"), shown(message)));
    list.replaceChildren(...items);
    editor.ariaInvalid = String(problems.length > 0);
    if (problems.length === 0) return;
    editor.focus();
    list.scrollIntoView({ block: "nearest" });
  }

  /**
   * The edit goes out as it was typed. It is null if it is not one JSON object.
   * @param {number} edits
   */
  function body(edits) {
    try {
      if (!(parse(editor.value) instanceof Map)) throw new SyntaxError("the arguments must be an object");
    } catch (error) {
      showProblems([{ message: `This cannot be sent: ${error instanceof Error ? error.message : error}` }]);
      return null;
    }
    return `{"reason":${JSON.stringify(note.value)},"edits":${edits},"edited_arguments":${editor.value}}`;
  }

  return {
    action: "approve",
    submitLabel: "Approve edited",
    fields: [editor, note],
    element: el("div", { className: "panel" },
      labelled("The arguments to run with, in place of those above", editor), list,
      labelled("Note, which the model will read (optional)", note)),
    body,
    showProblems,
  };
}
