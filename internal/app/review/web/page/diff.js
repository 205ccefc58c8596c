// A unified diff, with line numbers, and with what changed inside a line marked.

import { el } from "./dom.js";
import { foldItems } from "./fold.js";
import { boundary, shown } from "./text.js";

/**
 * @typedef {object} Line
 * @property {"added" | "removed" | "same" | "hunk" | "note"} kind
 * @property {string} text
 * @property {number} [before]
 * @property {number} [after]
 * @property {Line} [partner] The line that took its place, or whose place it took.
 */

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const SIGNS = { added: "+", removed: "−", same: "", hunk: "", note: "" };

/**
 * Goes by each hunk's own counts, since a removed line may well look like a header.
 * @param {string} diff
 */
function parseDiff(diff) {
  let [before, after, leftBefore, leftAfter] = [0, 0, 0, 0];
  /** @type {(text: string) => Line} */
  const read = (text) => {
    const [sign, rest] = [text[0], text.slice(1)];
    if (sign === "-" && leftBefore-- > 0) return { kind: "removed", text: rest, before: before++ };
    if (sign === "+" && leftAfter-- > 0) return { kind: "added", text: rest, after: after++ };
    if (sign === " " && leftBefore-- > 0 && leftAfter-- > 0) {
      return { kind: "same", text: rest, before: before++, after: after++ };
    }
    const hunk = HUNK.exec(text);
    if (!hunk) return { kind: "note", text };
    [before, leftBefore, after, leftAfter] = hunk.slice(1).map((digits) => Number(digits ?? 1));
    return { kind: "hunk", text };
  };
  return diff.replace(/\n$/, "").split("\n").map(read);
}

/** @param {Line[]} lines Each run of removed ones is paired with as many added ones that follow it. */
function pairLines(lines) {
  const runFrom = (/** @type {number} */ start, /** @type {string} */ kind) => {
    let end = start;
    while (lines[end]?.kind === kind) end++;
    return lines.slice(start, end);
  };
  for (let i = 0; i < lines.length; i++) {
    const removed = runFrom(i, "removed");
    const added = runFrom(i + removed.length, "added");
    i += Math.max(0, removed.length + added.length - 1);
    if (removed.length !== added.length) continue;
    removed.forEach((line, j) => {
      [line.partner, added[j].partner] = [added[j], line];
    });
  }
}

/** @param {Line} line */
function lineText({ text, partner }) {
  if (!partner) return [shown(text)];
  const other = partner.text;
  const most = Math.min(text.length, other.length);
  let [start, tail] = [0, 0];
  while (start < most && text[start] === other[start]) start++;
  while (start + tail < most && text.at(-1 - tail) === other.at(-1 - tail)) tail++;
  if (start + tail === 0) return [shown(text)];
  start -= boundary(text, start) - start;
  const end = boundary(text, text.length - tail);
  return [shown(text.slice(0, start)), shown(text.slice(start, end), "differs"), shown(text.slice(end))];
}

/** @param {Line} line */
const showLine = (line) => [
  el(
    "div",
    { className: `line ${line.kind}` },
    el("span", { className: "number", ariaHidden: "true" }, line.before?.toString()),
    el("span", { className: "number", ariaHidden: "true" }, line.after?.toString()),
    el("span", { className: "sign" }, SIGNS[line.kind]),
    el("span", { className: "code" }, ...lineText(line)),
  ),
];

/** @param {string} diff */
export function showDiff(diff) {
  const lines = parseDiff(diff);
  pairLines(lines);
  const count = (/** @type {string} */ kind) => lines.filter((line) => line.kind === kind).length;
  const list = el("div", { className: "diff" });
  const more = foldItems(list, lines, showLine, { first: 150, noun: "line" });
  const [added, removed] = [count("added"), count("removed")];
  const size = added + removed > 0 ? `+${added} −${removed}` : "no line changes";
  return { size, element: el("div", {}, list, more) };
}
