// What a call would do, as the server saw it.

import { showDiff } from "./diff.js";
import { el } from "./dom.js";
import { foldItems, foldText } from "./fold.js";
import { parse } from "./json.js";
import { counted, shown } from "./text.js";
import { showValue } from "./value.js";

/** @import { Json } from "./json.js" */
/** @import { Preview } from "./types.js" */

/** @param {Json} rows */
function showTable(rows) {
  if (!Array.isArray(rows) || !rows.every((row) => row instanceof Map)) return { size: "", element: showValue(rows) };
  if (rows.length === 0) return { size: "", element: el("p", { className: "soft" }, "No rows.") };
  const columns = [...new Set(rows.flatMap((row) => [...row.keys()]))];
  const cell = (/** @type {Json | undefined} */ value) =>
    el("td", {}, value !== undefined && showValue(value, { depth: 3 }));
  const body = el("tbody");
  const showRow = (/** @type {Map<string, Json>} */ row) => [el("tr", {}, ...columns.map((key) => cell(row.get(key))))];
  const more = foldItems(body, rows, showRow, { first: 20, noun: "row" });
  const head = el("thead", {}, el("tr", {}, ...columns.map((key) => el("th", { scope: "col" }, shown(key)))));
  const scroller = { className: "scroller", tabIndex: 0, role: "group", ariaLabel: "The preview's rows" };
  return {
    size: counted(rows.length, "row"),
    element: el("div", {}, el("div", scroller, el("table", {}, head, body)), more),
  };
}

/** @param {Preview} preview */
function showContent({ format, content, error }) {
  if (error) return { size: "", element: foldText(`The preview failed: ${error}`, "error") };
  if (!content) return { size: "", element: el("p", { className: "soft" }, "The preview is empty.") };
  if (format === "diff") return showDiff(content);
  if (format === "table") return showTable(parse(content));
  return { size: "", element: format === "json" ? showValue(parse(content)) : foldText(content, "literal", 40) };
}

/**
 * @param {string} title
 * @param {string} aside
 * @param {Node} content
 */
export const panel = (title, aside, content) =>
  el("section", { className: "panel" }, el("h3", {}, title, aside && el("small", {}, aside)), content);

/**
 * @param {Preview} preview
 * @param {boolean} isOfAnEdit
 */
export function showPreview(preview, isOfAnEdit) {
  const { size, element } = showContent(preview);
  const bound = preview.recheck && !preview.error ? "checked again before it runs" : "";
  const section = panel("Preview", [size, bound].filter(Boolean).join(" · "), element);
  section.classList.add("preview");
  const warnings = [
    preview.truncated && "This preview is cut short, so the call does more than it shows.",
    preview.content?.includes("[redacted]") && "Parts of this preview are masked. The arguments are whole.",
    preview.error && preview.recheck && "Without a preview, nothing checks that things are as they were when it runs.",
    isOfAnEdit && "This preview was made after the edit, so its editor decided without it.",
  ];
  element.before(...warnings.flatMap((text) => (text ? [el("p", { className: "warning" }, text)] : [])));
  return section;
}
