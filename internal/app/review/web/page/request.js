// One request in full, as the server has recorded it.

import { asRefusal, get, poller, post, requestPath } from "./api.js";
import { announceChange, el, fill, setText, update } from "./dom.js";
import { foldText } from "./fold.js";
import { panel, showPreview } from "./preview.js";
import { viewLink } from "./route.js";
import { me } from "./session.js";
import { badge, label, lastEditor, showNeeds, warnings } from "./standing.js";
import { shown, whoCalled } from "./text.js";
import { span, until } from "./time.js";
import { showTimeline } from "./timeline.js";
import { showFacts, showValue } from "./value.js";

/** @import { Refusal } from "./api.js" */
/** @import { ApprovalRequest } from "./types.js" */

/** @param {ApprovalRequest} request */
function showArguments(request) {
  const { schema, arguments: asked, edited_arguments: edited } = request;
  if (request.damaged) return panel("Arguments", "", el("p", {}, "They cannot be read."));
  const current = edited ?? asked;
  const isEmpty = current instanceof Map && current.size === 0;
  const values = isEmpty
    ? el("p", { className: "soft" }, "None.")
    : showValue(current, { schema, before: edited && asked });
  if (!edited) return panel("Arguments", "", values);
  const original = el("details", {}, el("summary", {}, "What the agent asked for"), showValue(asked));
  const editor = el(
    "p",
    { className: "warning" },
    shown(`Edited by ${lastEditor(request)}.`),
    " Votes are for these values.",
  );
  return panel("Arguments", "", el("div", {}, editor, values, original));
}

/** @param {ApprovalRequest} request */
function showEffect({ preview, effect, edits, state, tool }) {
  const isComing = !effect && edits > 0 && (state === "pending" || state === "approved");
  return [
    isComing && el("p", { className: "warning" }, "This edit gets its preview and effect when the agent next calls."),
    preview && showPreview(preview, edits > 0),
    effect && effect !== tool && panel("Effect", "", foldText(effect, "literal")),
  ];
}

/** @param {ApprovalRequest} request */
function showResult({ outcome }) {
  const result = outcome?.result?.json ?? outcome?.result?.text;
  return result !== undefined && panel("Result", "", showValue(result));
}

export class RequestView {
  /** What is wrong with the reviewer's last step. It stays until their next. */
  failure = "";
  /** Is called whenever there is something new to show. */
  changed = () => {};
  /** Where the arguments stand, and where their editor goes. */
  argumentsSlot = el("div");
  editorSlot = el("div");

  #parts = {
    head: el("header"),
    about: el("div"),
    needs: el("div"),
    effect: el("div"),
    result: el("div"),
    past: el("div"),
  };
  #left = el("span");
  #poll = poller();
  /** Counts steps, so that a poll which was under way during one is dropped. */
  #steps = 0;
  /** @type {ApprovalRequest | null} The request as it was before a step whose answer was lost. */
  #inDoubt = null;

  /** @param {string} id */
  static async load(id) {
    return new RequestView(await get(requestPath(id)));
  }

  /** @param {ApprovalRequest} request */
  constructor(request) {
    const { head, about, needs, effect, result, past } = this.#parts;
    this.request = request;
    /** The revision that the reviewer has knowingly been shown. */
    this.seenRevision = request.revision;
    this.element = el(
      "article",
      { tabIndex: -1 },
      head,
      about,
      needs,
      effect,
      this.argumentsSlot,
      this.editorSlot,
      result,
      past,
    );
    this.element.dataset.id = request.id;
    this.#show(request, true);
  }

  /** Whether the reviewer's approval would count. */
  get mayApprove() {
    return this.request.may_decide && !this.request.voted && this.seenRevision === this.request.revision;
  }

  async refresh() {
    const steps = this.#steps;
    const path = requestPath(this.request.id);
    const brief = await this.#poll(`${path}?brief=true`);
    const { effect, edits } = this.request;
    const needsWhole = brief && (brief.edits !== edits || (edits > 0 && !effect));
    const whole = needsWhole && (await get(path).catch((error) => this.#pollAnew(error)));
    if (steps !== this.#steps) return this.#pollAnew();
    if (whole) this.#show(whole, true);
    else if (brief) this.#show(this.#completed(brief), false);
    this.#showTimeLeft();
    this.#settleDoubt();
  }

  /** @param {ApprovalRequest} brief Gets the large parts that are on show. */
  #completed(brief) {
    const { arguments: asked, schema, description, effect, preview, damaged } = this.request;
    return { ...brief, arguments: asked, schema, description, effect, preview, damaged };
  }

  /** @param {unknown} [error] */
  #pollAnew(error) {
    this.#poll = poller();
    if (error) throw error;
  }

  #settleDoubt() {
    if (!this.#inDoubt) return;
    const mine = (/** @type {ApprovalRequest} */ { events }) =>
      events?.filter((event) => event.by === me.reviewer).length;
    this.failure = mine(this.request) === mine(this.#inDoubt) ? "The server is back, and has no record of that." : "";
    this.#inDoubt = null;
    this.changed();
  }

  /**
   * Takes a step on the request as it is shown, and returns the refusal if there is one.
   * @param {"approve" | "deny" | "revoke"} verb
   * @param {Record<string, string>} members Of the body, each as JSON.
   * @returns {Promise<Refusal | null>}
   */
  async send(verb, members = {}) {
    const body = verb === "revoke" ? members : { revision: String(this.seenRevision), ...members };
    const text = `{${Object.entries(body)
      .map(([key, json]) => `"${key}":${json}`)
      .join(",")}}`;
    this.failure = "";
    try {
      const after = await post(`${requestPath(this.request.id)}/${verb}`, text);
      const isEdited = after.edits !== this.request.edits;
      if (isEdited) this.seenRevision++; // The reviewer knows their own edit, but not what else has happened.
      this.#show(isEdited ? after : this.#completed(after), isEdited);
      return null;
    } catch (error) {
      const refusal = asRefusal(error);
      this.#inDoubt = refusal.inDoubt ? this.request : null;
      this.failure = `${refusal.inDoubt ? "Not confirmed" : "Not recorded"}: ${refusal.message.replace(/\.$/, "")}.`;
      return refusal;
    } finally {
      this.#steps++;
      announceChange();
    }
  }

  /**
   * @param {ApprovalRequest} request
   * @param {boolean} isWhole Its arguments and preview may be new too.
   */
  #show(request, isWhole) {
    const { head, about, needs, effect, result, past } = this.#parts;
    if (isWhole || request.state !== this.request.state) fill(result, showResult(request));
    this.request = request;
    if (isWhole) {
      fill(about, request.description && foldText(request.description, "soft about-tool", 2));
      fill(effect, ...showEffect(request));
      fill(this.argumentsSlot, showArguments(request));
    }
    const origin = [`asked by ${whoCalled(request)}`, !me.manifest && `in ${request.name}`].filter(Boolean).join(" ");
    fill(
      head,
      el("h2", {}, shown(request.summary || request.tool || "A damaged request")),
      el(
        "p",
        { className: "soft" },
        badge(label(request)),
        " ",
        el("code", {}, shown(request.tool)),
        " ",
        shown(origin),
        this.#left,
      ),
    );
    update(needs, ...warnings(request), !request.damaged && showNeeds(request));
    const entries = el("a", { href: viewLink("log", [["search", request.call_id]]) }, request.call_id || "the log");
    const facts = showFacts([
      ["Request", request.id],
      ["Call", entries],
      ["Run", request.run_id],
      ["Manifest", request.name],
    ]);
    update(past, panel("Timeline", "", el("div", {}, showTimeline(request.events ?? []), facts)));
    this.#showTimeLeft();
    this.changed();
  }

  #showTimeLeft() {
    const canExpire = this.request.state === "pending" || this.request.state === "approved";
    setText(this.#left, canExpire ? ` · ${span(until(this.request.expires_at))} left` : "");
  }
}
