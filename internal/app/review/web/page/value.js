import { el } from "./dom.js";
import { stringify } from "./json.js";
import { shown } from "./text.js";

/** @import { Json } from "./json.js" */

// Past these sizes, plain JSON is easier on the eye and on the browser.
const MAX_ROWS = 200;
const MAX_DEPTH = 3;

/**
 * @param {Json | undefined} value
 * @param {string | number} key
 */
const memberOf = (value, key) => (value instanceof Map && typeof key === "string" ? value.get(key) : undefined);

/**
 * Shows a parsed value in full. schema, if given, lends descriptions to an object's keys.
 * @param {Json} value
 * @param {Json} [schema]
 * @returns {HTMLElement}
 */
export function showValue(value, schema, depth = 0) {
  if (typeof value === "string") return shown(value, "string");
  const rows = value instanceof Map || Array.isArray(value) ? [...value.entries()] : [];
  if (rows.length === 0) return el("span", { className: "literal" }, stringify(value));
  if (rows.length > MAX_ROWS || depth > MAX_DEPTH) return el("pre", {}, stringify(value));
  const list = el("dl", { className: Array.isArray(value) ? "value items" : "value" });
  for (const [key, member] of rows) {
    const about = memberOf(memberOf(memberOf(schema, "properties"), key), "description");
    list.append(
      el("dt", {}, typeof key === "string" ? shown(key) : String(key + 1)),
      el("dd", {}, showValue(member, null, depth + 1), typeof about === "string" && shown(about, "about")),
    );
  }
  return list;
}
