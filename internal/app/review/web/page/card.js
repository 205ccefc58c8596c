// One request in the inbox. A card is built once. An update changes only text in
// slots of fixed size and which buttons work, so it moves nothing and keeps any
// edit. Only the reviewer's own click changes a card's height.

import { asRefusal, post, requestPath } from "./api.js";
import { showRequest } from "./details.js";
import { button, el, setText, setVisible } from "./dom.js";
import { denyPanel, editPanel } from "./panels.js";
import { badge, isLive, label, lastEditor, standing, twinsWarning } from "./standing.js";
import { Terms } from "./terms.js";
import { escapeHidden, shown } from "./text.js";
import { span, until, when } from "./time.js";

/** @import { Panel } from "./panels.js" */
/** @import { ApprovalRequest } from "./types.js" */

const PROGRESS = {
  pending: 0, approved: 1, running: 2, unknown: 2, done: 3, denied: 3, revoked: 3, expired: 3, gone: 3,
};
const URGENT_MS = 5 * 60 * 1000;

/**
 * Whether a snapshot is behind the one shown, as a reply that arrives out of order is. The events tell, since a
 * request can go back to pending. An expiry may have no event yet, and damage loses them all.
 * @param {ApprovalRequest} snapshot
 * @param {ApprovalRequest} shownNow
 */
function isBehind(snapshot, shownNow) {
  const gained = snapshot.events?.length ? snapshot.events.length - (shownNow.events?.length ?? 0) : 0;
  return gained === 0 ? PROGRESS[snapshot.state] < PROGRESS[shownNow.state] : gained < 0;
}

export class Card {
  #badge = el("span");
  #left = el("span", { className: "left" });
  #catchUp = button("Show it", "link", () => this.#showLatestTerms());
  #standing = el("span");
  #status = el("p", { className: "status", role: "status" }, this.#standing, " ", this.#catchUp);
  #terms;
  #twins = el("span", { className: "twins" });
  #slot = el("div");
  // The second half of a double click was aimed at whatever stood here before.
  #approve = button("Approve", "primary", (click) => {
    if (click.detail < 2) this.#send("approve", JSON.stringify({ edits: this.#terms.edits }));
  });
  #edit = button("Edit", "", () => {
    this.#editing ??= editPanel(this.request);
    this.#open(this.#editing);
  });
  #deny = button("Deny", "danger", () => {
    this.#denying ??= denyPanel();
    this.#open(this.#denying);
  });
  #submit = button("", "", () => this.#submitPanel());
  #cancel = button("Cancel", "cancel", () => this.#open(null));
  #revoke = button("Revoke", "revoke", () => this.#send("revoke", "{}"));
  /** @type {Panel | undefined} */
  #editing;
  /** @type {Panel | undefined} */
  #denying;
  /** @type {Panel | null} */
  #panel = null;
  #busy = false;
  #failure = "";

  /** @param {ApprovalRequest} request */
  constructor(request) {
    this.#terms = new Terms(request);
    const { previous } = request;
    const details = button(request.id.slice(0, 8), "link id", () => showRequest(this.request));
    details.title = details.ariaLabel = `Details of request ${request.id}`;
    this.element = el("article", { className: "card request", tabIndex: -1, onkeydown: (event) => this.#onKey(event) },
      el("header", {}, el("h2", {}, shown(request.tool, "tool")), this.#badge),
      el("div", { className: "meta" },
        el("p", {}, "Asked by ", shown(request.caller, "caller"), this.#twins),
        el("p", { className: "origin" }, `${when(request.created_at)} · `, shown(request.name), " · ", details),
        this.#left),
      previous && el("p", { className: "warning" }, el("strong", {}, "An identical call already ran"),
        ` on ${when(previous.time)}, with outcome ${previous.outcome}. Approving runs it again.`),
      this.#terms.element,
      this.#slot,
      this.#status,
      el("footer", {}, this.#approve, this.#edit, this.#deny, this.#submit, this.#cancel, this.#revoke));
    this.element.dataset.id = request.id;
    this.request = request;
    this.update(request);
  }

  /** Whether the reviewer has a form open whose text has gone nowhere. */
  get hasDraft() {
    return this.#panel !== null && !this.#panel.sent;
  }

  /** @param {ApprovalRequest} request */
  update(request) {
    if (isBehind(request, this.request)) return;
    if (request.state !== this.request.state || request.edits !== this.request.edits) this.#failure = "";
    this.request = request;
    this.#render();
  }

  /** Whether a vote would be for something that the card does not show. */
  get #isOutdated() {
    return this.request.state === "pending" && this.#terms.differFrom(this.request);
  }

  #showLatestTerms() {
    const latest = new Terms(this.request);
    this.#terms.element.replaceWith(latest.element);
    this.#terms = latest;
    if (this.#panel !== this.#editing) this.#editing = undefined; // Its text began as arguments that are gone.
    this.#failure = "";
    this.#render();
    this.element.focus({ preventScroll: true });
  }

  #statusText() {
    if (!this.#isOutdated) return this.#failure || standing(this.request);
    if (this.request.edits === this.#terms.edits) return this.#failure || "What this request needs has changed.";
    return this.#failure || `The arguments have a new edit, by ${lastEditor(this.request)}.`;
  }

  #render() {
    const { state, waiting, expires_at } = this.request;
    this.element.dataset.state = state;
    if (this.#badge.textContent !== label(this.request)) this.#badge.replaceChildren(badge(label(this.request)));
    const twins = this.request.twins?.length;
    setText(this.#twins, twins ? ` · 1 of ${twins + 1} identical` : "");
    this.#twins.title = twinsWarning(this.request);
    const canExpire = isLive(this.request) && state !== "running";
    setText(this.#left, canExpire ? `${span(until(expires_at))} left` : "");
    this.#left.classList.toggle("error", until(expires_at) < URGENT_MS);
    this.#terms.showVotes(this.request);
    setText(this.#standing, escapeHidden(this.#statusText()));
    this.#catchUp.hidden = !this.#isOutdated;
    this.#status.classList.toggle("error", this.#failure !== "" || this.#isOutdated);
    this.#status.classList.toggle("waiting", waiting);
    this.#renderButtons();
  }

  #renderButtons() {
    const { state, damaged, may_decide, may_revoke, voted } = this.request;
    const decidable = state === "pending" && may_decide && !damaged;
    this.#deny.disabled = this.#busy || !decidable;
    this.#edit.disabled = this.#deny.disabled || this.#isOutdated;
    this.#approve.disabled = this.#edit.disabled || voted;
    this.#submit.disabled = this.#panel?.action === "deny" ? this.#deny.disabled : this.#edit.disabled;
    for (const control of [this.#approve, this.#edit, this.#deny]) control.hidden = this.#panel !== null;
    for (const control of [this.#submit, this.#cancel]) control.hidden = this.#panel === null;
    for (const field of this.#panel?.fields ?? []) field.readOnly = !decidable;
    setText(this.#cancel, decidable ? "Cancel" : "Close");
    setText(this.#revoke, state === "unknown" ? "Clear" : "Revoke");
    setVisible(this.#revoke, isLive(this.request) && state !== "running" && !decidable);
    this.#revoke.disabled = this.#busy || !may_revoke;
  }

  /**
   * Opens a panel, or with null closes it. A closed panel keeps what was typed.
   * @param {Panel | null} panel
   */
  #open(panel) {
    this.#panel = panel;
    this.#failure = "";
    this.#slot.replaceChildren(panel?.element ?? "");
    if (panel) {
      this.#submit.textContent = panel.submitLabel;
      this.#submit.className = panel.action === "deny" ? "primary danger" : "primary";
    }
    this.#render();
    (panel?.fields[0] ?? this.element).focus();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (!this.#panel || event.isComposing) return;
    const inReason = this.#panel.action === "deny" && event.target instanceof HTMLInputElement;
    const submits = event.ctrlKey || event.metaKey || inReason;
    if (event.key === "Escape") this.#open(null);
    else if (event.key === "Enter" && submits) this.#submit.click();
    else return;
    event.preventDefault();
  }

  async #submitPanel() {
    const panel = this.#panel;
    if (!panel) return;
    const body = panel.body(this.#terms.edits);
    if (body === null) return;
    const refusal = await this.#send(panel.action, body);
    panel.sent = !refusal;
    panel.showProblems?.(refusal?.problems ?? []);
    if (refusal || this.request.state !== "pending") return;
    // The edit waits for other votes, and is now what the card is about.
    this.#editing = undefined;
    this.#open(null);
    this.#showLatestTerms();
  }

  /**
   * Sends a decision, and returns the refusal if there is one.
   * @param {string} action
   * @param {string} body
   */
  async #send(action, body) {
    this.#busy = true;
    this.#failure = "";
    this.element.focus({ preventScroll: true }); // The button is about to be disabled.
    this.#render();
    try {
      this.update(await post(`${requestPath(this.request.id)}/${action}`, body));
    } catch (error) {
      const refusal = asRefusal(error);
      // Without an answer the decision may have been recorded all the same; the next poll tells.
      const unsure = refusal.kind === "unreachable" || refusal.kind === "store-unavailable";
      this.#failure = `${unsure ? "Not confirmed" : "Not recorded"}: ${refusal.message}.`;
      return refusal;
    } finally {
      this.#busy = false;
      this.#render();
    }
  }
}
