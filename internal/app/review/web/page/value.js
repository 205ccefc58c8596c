// A tool's data, laid out for a person.

import { el } from "./dom.js";
import { foldItems, foldText } from "./fold.js";
import { stringify } from "./json.js";
import { cut, shown } from "./text.js";

/** @import { Json } from "./json.js" */

// Past this, plain JSON is easier on the eye.
const MAX_DEPTH = 3;

/**
 * @param {Json | undefined} value
 * @param {string | number} key
 */
export const memberOf = (value, key) => (value instanceof Map && typeof key === "string" ? value.get(key) : undefined);

/**
 * @param {Json | undefined} schema
 * @param {string | number} key
 */
export const propertyOf = (schema, key) => memberOf(memberOf(schema, "properties"), key);

/**
 * @param {Json | undefined} a
 * @param {Json | undefined} b
 */
export const sameValue = (a, b) =>
  a === b || (a !== undefined && b !== undefined && stringify(a, null) === stringify(b, null));

/**
 * Shows a parsed value. schema lends descriptions to an object's keys, and those that differ from before are marked.
 * @param {Json} value
 * @param {{schema?: Json, before?: Json, depth?: number}} [options]
 * @returns {HTMLElement}
 */
export function showValue(value, { schema, before, depth = 0 } = {}) {
  if (value === "") return el("span", { className: "soft" }, "empty text");
  if (typeof value === "string") return foldText(value, "string");
  const rows = value instanceof Map || Array.isArray(value) ? [...value.entries()] : [];
  if (rows.length === 0 || depth > MAX_DEPTH) return foldText(stringify(value), "literal");
  const list = el("dl", { className: "value" });
  const row = (/** @type {[string | number, Json]} */ [key, member]) => {
    const about = memberOf(propertyOf(schema, key), "description");
    const changed = before !== undefined && !sameValue(memberOf(before, key), member);
    const name = typeof key === "string" ? foldText(key, "") : String(key + 1);
    return [
      el("dt", {}, name, changed && el("span", { className: "badge warn" }, "changed")),
      el(
        "dd",
        {},
        showValue(member, { depth: depth + 1 }),
        typeof about === "string" && shown(cut(about, 200), "about"),
      ),
    ];
  };
  return el("div", {}, list, foldItems(list, rows, row, { first: depth === 0 ? 40 : 8, noun: "item" }));
}

/**
 * Shows those of some labelled facts that have a value.
 * @param {[string, Node | string | false | undefined][]} facts
 */
export function showFacts(facts) {
  const rows = facts.flatMap(([label, value]) =>
    value ? [el("dt", {}, label), el("dd", {}, typeof value === "string" ? foldText(value, "") : value)] : [],
  );
  return el("dl", { className: "value" }, ...rows);
}
