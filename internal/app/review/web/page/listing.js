// A view that lists what its filters select. The filters live in the address.

import { asRefusal, download, poller } from "./api.js";
import { announceChange, arrange, byId, find, setText } from "./dom.js";
import { fragment, viewLink } from "./route.js";
import { escapeHidden } from "./text.js";
import { showNotice } from "./trouble.js";

export const PAGE = 50;
// A search may read much of the store, so a list is not read at every poll.
const FRESH_MS = 5000;

/**
 * @template Item
 * @typedef {object} Kind
 * @property {string} name That of the view, and of the API's address.
 * @property {(filters: URLSearchParams) => URLSearchParams} query Turns the form's filters into the API's.
 * @property {(item: Item) => HTMLElement} row
 * @property {(item: Item) => string} [cursor] Gives the API's `before`, for a list that has pages.
 * @property {boolean} [oldestFirst] Says how the API sends a page.
 * @property {string} none What to say if there is nothing, with no filter.
 */

/** @template Item */
export class Listing {
  #poll = poller();
  #filters = new URLSearchParams();
  #readAt = 0;
  /** @type {Map<string, HTMLElement>} By each item's JSON, so that a row that is the same stays as it is. */
  #rows = new Map();
  #kind;
  #section;
  #form;

  /** @param {Kind<Item>} kind */
  constructor(kind) {
    this.#kind = kind;
    this.#section = byId(kind.name);
    this.#form = find(this.#section, "form", HTMLFormElement);
    // A search box also changes when it is left, as by the click on a row, which must then still be there.
    this.#form.onchange = ({ target }) => {
      if (!(target instanceof HTMLInputElement && target.type === "search")) this.#form.requestSubmit();
    };
    this.#form.onsubmit = (event) => {
      event.preventDefault();
      const chosen = [...new FormData(this.#form)].map(([name, value]) => [name, String(value).trim()]);
      location.hash = viewLink(kind.name, new URLSearchParams(chosen));
      this.reload();
    };
    for (const button of this.#section.querySelectorAll("button")) {
      const format = button.dataset.export;
      if (format) button.onclick = () => this.#export(button, format);
    }
  }

  open() {
    this.#filters = fragment();
    this.#filters.delete(this.#kind.name);
    for (const field of this.#form.elements) {
      if (!(field instanceof HTMLInputElement || field instanceof HTMLSelectElement)) continue;
      if (field instanceof HTMLInputElement && field.type === "checkbox") field.checked = this.#filters.has(field.name);
      else field.value = this.#filters.get(field.name) ?? "";
    }
    this.#poll = poller();
    this.#readAt = 0;
    this.#show([], "Loading…");
  }

  reload() {
    this.#readAt = 0;
    announceChange();
  }

  async refresh() {
    if (Date.now() - this.#readAt < FRESH_MS) return;
    const { name, query, cursor, oldestFirst, none } = this.#kind;
    const filters = this.#filters;
    try {
      const asked = query(filters);
      if (cursor) asked.set("limit", String(PAGE + 1)); // One more tells whether there are older ones.
      if (cursor && filters.has("before")) asked.set("before", filters.get("before") ?? "");
      const items = await this.#poll(`${name}?${asked}`);
      if (filters !== this.#filters) return;
      this.#readAt = Date.now();
      if (!items) return;
      const nothing = filters.size > 0 ? "Nothing matches." : none;
      this.#show(oldestFirst ? items.toReversed() : items, items.length > 0 ? "" : nothing);
    } catch (error) {
      const refusal = asRefusal(error);
      this.#poll = poller();
      this.#say(`This cannot be shown: ${refusal.message}.`);
      if (refusal.kind !== "bad-request" && refusal.kind !== "page-error") throw refusal;
      this.#readAt = Date.now();
    }
  }

  /** @param {string} text */
  #say(text) {
    setText(find(this.#section, ".empty", HTMLElement), escapeHidden(text));
  }

  /**
   * @param {Item[]} items
   * @param {string} note
   */
  #show(items, note) {
    const { row, cursor } = this.#kind;
    const page = cursor ? items.slice(0, PAGE) : items;
    this.#rows = new Map(
      page.map((item) => {
        const key = JSON.stringify(item);
        return [key, this.#rows.get(key) ?? row(item)];
      }),
    );
    arrange(find(this.#section, ".rows", HTMLElement), [...this.#rows.values()]);
    this.#say(note);
    if (!cursor) return;
    this.#showPageLink("[data-newest]", this.#filters.has("before"), "");
    this.#showPageLink("[data-older]", items.length > PAGE, items.length > PAGE ? cursor(items[PAGE - 1]) : "");
  }

  /**
   * @param {string} selector
   * @param {boolean} isOffered
   * @param {string} before
   */
  #showPageLink(selector, isOffered, before) {
    const filters = new URLSearchParams(this.#filters);
    filters.set("before", before);
    const link = find(this.#section, selector, HTMLAnchorElement);
    link.hidden = !isOffered;
    link.href = viewLink(this.#kind.name, filters);
  }

  /**
   * @param {HTMLElement} button
   * @param {string} format
   */
  async #export(button, format) {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    try {
      const { name, query } = this.#kind;
      await download(
        `${name}?format=${format}&${query(this.#filters)}`,
        `${name}.${format === "json" ? "jsonl" : format}`,
      );
    } catch (error) {
      showNotice(`Nothing was exported: ${asRefusal(error).message}.`);
    }
    button.ariaDisabled = null;
  }
}

/**
 * Returns those of some filters that the API takes as they are.
 * @param {URLSearchParams} filters
 * @param {...string} names
 */
export const only = (filters, ...names) => new URLSearchParams([...filters].filter(([name]) => names.includes(name)));
