// Choosing a grant to make along with an approval.

import { asRefusal, get, requestPath } from "./api.js";
import { el, fill } from "./dom.js";
import { counted, shown } from "./text.js";
import { span } from "./time.js";

/** @import { ApprovalRequest } from "./types.js" */
/** @typedef {{sentence: string, when: string, uses: number}} Offer */

const MINUTE_MS = 60_000;
const MINUTES = [15, 60, 240, 480, 1440];

export class AllowForm {
  /** @type {Offer[]} */
  #offers = [];
  #choices = el("fieldset", {}, el("legend", {}, "Loading…"));
  #own = el("input", {
    className: "literal",
    ariaLabel: "A condition in CEL",
    placeholder: "args.amount <= 50",
    hidden: true,
  });
  #time = el("select");
  #uses = el("input", { type: "number", min: "1", value: "10", required: true });
  #sentence = el("p", { className: "sentence", role: "status" });
  #request;

  /** @param {ApprovalRequest} request */
  constructor(request) {
    this.#request = request;
    // A grant lasts no longer than a request may.
    const longest = Math.floor((Date.parse(request.expires_at) - Date.parse(request.created_at)) / 1000) * 1000;
    const times = new Set(MINUTES.map((minutes) => Math.min(minutes * MINUTE_MS, longest)));
    for (const ms of times) {
      this.#time.append(el("option", { value: `${ms}ms`, selected: ms <= 60 * MINUTE_MS }, span(ms)));
    }
    const bounds = el(
      "div",
      { className: "pair" },
      el("label", {}, "For", this.#time),
      el("label", {}, "More calls", this.#uses),
    );
    this.element = el("div", { className: "allow" }, this.#choices, this.#own, bounds, this.#sentence);
    this.element.oninput = () => this.#say();
    this.#load();
  }

  async #load() {
    let legend = "Also allow later calls where";
    try {
      this.#offers = await get(`${requestPath(this.#request.id)}/offers`);
    } catch (error) {
      legend = `There are no suggestions: ${asRefusal(error).message}`;
    }
    const choice = (/** @type {string} */ words, /** @type {number} */ i) => {
      const oninput = () => {
        this.#uses.value = String(this.#offers[i]?.uses ?? this.#uses.value);
      };
      const radio = el("input", { type: "radio", name: "offer", value: String(i), checked: i === 0, oninput });
      return el("label", { className: "check" }, radio, shown(words));
    };
    const words = [...this.#offers.map((offer) => offer.sentence), "A condition of my own holds."];
    fill(this.#choices, el("legend", {}, legend), ...words.map(choice));
    this.#say();
  }

  get #chosen() {
    const radio = this.#choices.querySelector("input:checked");
    if (!(radio instanceof HTMLInputElement)) return null;
    const when = this.#own.value.trim();
    return this.#offers[Number(radio.value)] ?? { when, sentence: `${when || "…"} holds.`, isOwn: true };
  }

  #say() {
    const chosen = this.#chosen;
    if (!chosen) return;
    this.#own.hidden = !("isOwn" in chosen);
    const { caller, tool } = this.#request;
    const calls = counted(Number(this.#uses.value), "more call");
    const where = chosen.sentence.replace(/^Every/, "every");
    const said = `For ${this.#time.selectedOptions[0].text}, ${caller} may make ${calls} of ${tool} unasked, where ${where}`;
    fill(this.#sentence, shown(said));
  }

  /** Returns what the grant adds to an approval, or null if it is incomplete. */
  members() {
    const when = this.#chosen?.when;
    if (!when) this.#own.focus();
    if (!when || !this.#uses.reportValidity()) return null;
    return { grant: JSON.stringify({ when, for: this.#time.value, uses: Number(this.#uses.value) }) };
  }
}
