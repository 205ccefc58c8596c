// Text from a model or a tool, made safe to read: characters that draw nothing,
// or that reorder their neighbours, are shown instead of obeyed.

import { el } from "./dom.js";

const HIDDEN = /((?:(?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])+)/gu;

/** Replaces each hidden character with its JSON escape. */
export function escapeHidden(text) {
  return text.replace(HIDDEN, (run) => run.replace(/./gs, (unit) => "\\u" + unit.charCodeAt(0).toString(16).padStart(4, "0")));
}

/** Returns an element that shows text, with its hidden characters marked. */
export function shown(text, className = "") {
  // Right-to-left letters keep to their own element.
  const element = el("bdi", { className, dir: "ltr" });
  text.split(HIDDEN).forEach((part, i) => {
    element.append(i % 2 === 0 ? part : el("mark", { title: "Characters that are normally invisible" }, escapeHidden(part)));
  });
  return element;
}

export const cut = (text, length) => (text.length > length ? text.slice(0, length) + "…" : text);
