// The bar under a request: where it stands, and what the reviewer can do about it.

import { AllowForm } from "./allow.js";
import { decisive } from "./decisive.js";
import { button, el, fill, setText } from "./dom.js";
import { Editor } from "./editor.js";
import { openNext } from "./queue.js";
import { lastEditor, standing } from "./standing.js";
import { cut, escapeHidden } from "./text.js";

/** @import { RequestView } from "./request.js" */
/** @typedef {"" | "edit" | "deny" | "allow"} Mode */

/** @type {Map<string, Editor>} An edit outlives a look at another request. */
const editors = new Map();

/**
 * @template {HTMLElement} T
 * @param {string} key
 * @param {T} element
 */
function withKey(key, element) {
  element.ariaKeyShortcuts = key;
  return element;
}

/** @param {import("./types.js").ApprovalRequest} request */
const wasLastEdited = ({ events }) =>
  events?.findLast(({ kind }) => kind === "edited" || kind === "asked")?.kind === "edited";

export class Actions {
  /** @type {Mode} */
  #mode = "";
  #sending = false;
  /** Says which buttons there are. They are made anew, and so must settle anew, only when it changes. */
  #layout = "";
  #status = el("p", { role: "status", tabIndex: -1 });
  #failure = el("p", { className: "error", role: "alert" });
  #buttons = el("div", { className: "buttons" });
  #form = el("div");
  #reason = el("textarea", { rows: 1 });
  /** @type {AllowForm | null} */
  #allow = null;
  #view;

  /** @param {RequestView} view */
  constructor(view) {
    this.#view = view;
    this.element = el("footer", { className: "actions" }, this.#status, this.#failure, this.#form, this.#buttons);
    view.changed = () => this.#render();
    for (const part of [this.element, view.editorSlot]) part.onkeydown = (event) => this.#onKey(event);
    this.#render();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const isTyping = event.target instanceof HTMLTextAreaElement || event.target instanceof HTMLInputElement;
    if (event.key === "Escape") this.#open("");
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || !isTyping || event.repeat) return;
    event.preventDefault();
    if (this.#mode) this.#buttons.querySelector("button")?.click();
  }

  get #editor() {
    const { request } = this.#view;
    let editor = editors.get(request.id);
    if (editor?.edits !== request.edits) editor = new Editor(request);
    editors.set(request.id, editor);
    return editor;
  }

  /** @param {Mode} mode */
  #open(mode) {
    this.#mode = mode;
    this.#view.failure = "";
    this.#render();
    if (mode === "edit") this.#editor.focus();
    else if (mode === "deny") this.#reason.focus({ preventScroll: true });
    else this.#status.focus({ preventScroll: true });
  }

  /**
   * @param {"approve" | "deny" | "revoke"} verb
   * @param {Record<string, string> | null} members Null says that a form has found a mistake in itself.
   */
  async #send(verb, members) {
    if (this.#sending || !members) return;
    const reason = this.#mode && this.#mode !== "allow" && this.#reason.value.trim();
    this.#sending = true;
    this.#render();
    const editor = this.#mode === "edit" ? this.#editor : null;
    const refusal = await this.#view.send(verb, reason ? { ...members, reason: JSON.stringify(reason) } : members);
    this.#sending = false;
    editor?.showProblems(refusal?.problems ?? []);
    if (refusal) return this.#render();
    editors.delete(this.#view.request.id);
    this.#reason.value = "";
    this.#open("");
  }

  #render() {
    const { request, seenRevision, failure } = this.#view;
    const isUnseen = request.may_decide && seenRevision !== request.revision;
    if (!this.#sending && (isUnseen || !request.may_decide)) this.#mode = "";
    let status = standing(request);
    const change = wasLastEdited(request) ? `${lastEditor(request)} has edited this request` : "This was asked again";
    if (isUnseen) status = `${change} while you had it open. Read it again.`;
    setText(this.#status, this.#sending ? "Sending…" : escapeHidden(cut(status, 2000)));
    setText(this.#failure, escapeHidden(failure));
    this.element.ariaBusy = String(this.#sending);

    const { state, may_decide, may_grant, may_revoke, voted, revision } = request;
    const layout = [this.#mode, isUnseen, state, may_decide, may_grant, may_revoke, voted, revision].join();
    if (layout === this.#layout) return;
    this.#layout = layout;
    const hadFocus =
      this.element.contains(document.activeElement) || this.#view.editorSlot.contains(document.activeElement);
    fill(this.#view.editorSlot, this.#mode === "edit" && this.#editor.element);
    this.#view.argumentsSlot.hidden = this.#mode === "edit";
    fill(this.#form, this.#makeForm());
    fill(this.#buttons, ...(isUnseen ? [this.#acknowledgement()] : this.#makeButtons()));
    if (hadFocus) this.#status.focus({ preventScroll: true });
  }

  #makeForm() {
    if (this.#mode !== "allow")
      return this.#mode && el("label", {}, "Reason, which the model reads (optional)", this.#reason);
    this.#allow = new AllowForm(this.#view.request);
    return this.#allow.element;
  }

  #acknowledgement() {
    return decisive(`I have read ${wasLastEdited(this.#view.request) ? "the edit" : "it again"}`, "", () => {
      this.#view.seenRevision = this.#view.request.revision;
      this.#open("");
    });
  }

  #makeButtons() {
    const cancel = button("Cancel", "", () => this.#open(""));
    const approve = (/** @type {string} */ label, /** @type {() => Record<string, string> | null} */ members) =>
      decisive(label, "primary", () => this.#send("approve", members()));
    switch (this.#mode) {
      case "edit":
        return [approve("Approve edited", () => this.#editor.members()), cancel];
      case "allow":
        return [approve("Approve and allow", () => this.#allow?.members() ?? null), cancel];
      case "deny":
        return [decisive("Deny it", "primary danger", () => this.#send("deny", {})), cancel];
    }
    const { request, mayApprove } = this.#view;
    const mayRevoke = request.may_revoke && !request.may_decide;
    return [
      mayApprove &&
        withKey(
          "a",
          approve("Approve", () => ({})),
        ),
      mayApprove && request.may_grant && button("Allow the like…", "", () => this.#open("allow")),
      request.may_decide &&
        withKey(
          "e",
          button("Edit…", "", () => this.#open("edit")),
        ),
      request.may_decide &&
        withKey(
          "d",
          button("Deny…", "danger", () => this.#open("deny")),
        ),
      !mayApprove && button("Next request", "", openNext),
      mayRevoke && decisive(request.state === "unknown" ? "Clear" : "Revoke", "danger", () => this.#send("revoke", {})),
    ];
  }
}
