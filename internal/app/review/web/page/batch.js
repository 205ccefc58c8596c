// The bar under several requests, which decides them all once each has been seen.

import { decisive } from "./decisive.js";
import { button, el, fill, setText } from "./dom.js";
import { standing } from "./standing.js";
import { cut, escapeHidden } from "./text.js";

/** @import { RequestView } from "./request.js" */

// A request that only flies past has not been seen.
const SEEN_AFTER_MS = 400;

export class Batch {
  /** @type {Map<RequestView, number>} Each with the revision at which it was seen. */
  #seen = new Map();
  /** @type {Map<RequestView, HTMLElement>} */
  #notes = new Map();
  #sending = false;
  #shownAt = -Infinity;
  #layout = "";
  #status = el("p", { role: "status", tabIndex: -1 });
  #buttons = el("div", { className: "buttons" });
  #reason = el("textarea", { rows: 1 });
  #form = el("label", {}, "Reason, which the model reads (optional)", this.#reason);
  #views;

  /** @param {RequestView[]} views */
  constructor(views) {
    this.#views = views;
    this.element = el("footer", { className: "actions" }, this.#status, this.#form, this.#buttons);
    for (const view of views) {
      const note = el("p", { className: "standing" });
      view.element.append(note);
      view.changed = () => this.#render();
      this.#notes.set(view, note);
      this.#watch(view);
    }
    this.#render();
  }

  /** @param {RequestView} view Counts as seen once it has stayed in the upper half of the window. */
  #watch(view) {
    let timer = 0;
    const observer = new IntersectionObserver(
      (entries) => {
        clearTimeout(timer);
        if (entries.at(-1)?.isIntersecting) timer = setTimeout(() => this.#markSeen(view), SEEN_AFTER_MS);
      },
      { rootMargin: "-15% 0px -50% 0px" },
    );
    observer.observe(view.element);
  }

  /** @param {RequestView} view */
  #markSeen(view) {
    if (document.hidden) return;
    view.seenRevision = view.request.revision;
    this.#seen.set(view, view.seenRevision);
    this.#render();
  }

  get #undecided() {
    return this.#views.filter(({ request }) => request.may_decide && !request.voted);
  }

  get #unseen() {
    return this.#undecided.filter((view) => this.#seen.get(view) !== view.request.revision);
  }

  #showNextUnseen() {
    if (performance.now() < this.#shownAt + SEEN_AFTER_MS) return; // A key that is held down shows nothing.
    this.#shownAt = performance.now();
    const [next] = this.#unseen;
    next.element.scrollIntoView();
    this.#markSeen(next);
  }

  /** @param {"approve" | "deny"} verb */
  async #send(verb) {
    if (this.#sending || this.#unseen.length > 0) return;
    const reason = this.#reason.value.trim();
    this.#sending = true;
    this.#render();
    for (const view of this.#undecided) await view.send(verb, reason ? { reason: JSON.stringify(reason) } : {});
    this.#sending = false;
    this.#render();
  }

  #render() {
    for (const [view, note] of this.#notes) {
      setText(note, escapeHidden(cut(`${view.failure} ${standing(view.request)}`.trim(), 2000)));
      note.classList.toggle("error", Boolean(view.failure));
    }
    const [open, unseen] = [this.#undecided.length, this.#unseen.length];
    const failed = this.#views.filter((view) => view.failure).length;
    const seen =
      open > 0 ? `You have seen ${open - unseen} of the ${open} that need you.` : "None of these needs you any more.";
    setText(
      this.#status,
      this.#sending ? "Sending…" : seen + (failed > 0 ? ` ${failed} did not go through; each says why.` : ""),
    );
    this.element.ariaBusy = String(this.#sending);

    const layout = this.#sending ? this.#layout : `${open} ${unseen > 0}`;
    if (layout === this.#layout) return;
    this.#layout = layout;
    const hadFocus = this.#buttons.contains(document.activeElement);
    this.#form.hidden = open === 0 || unseen > 0;
    // Repeated clicks on the one button must not come to rest on a decision, so it keeps its place.
    const next = button("Show the next", "", () => unseen > 0 && this.#showNextUnseen());
    next.disabled = unseen === 0;
    const mayDecide = open > 0 && unseen === 0;
    fill(
      this.#buttons,
      open > 0 ? next : el("a", { className: "button", href: "#queue" }, "Back to the queue"),
      mayDecide && decisive(`Approve ${open}`, "primary", () => this.#send("approve")),
      mayDecide && decisive(`Deny ${open}`, "danger", () => this.#send("deny")),
    );
    if (hadFocus) this.#status.focus({ preventScroll: true });
  }
}
