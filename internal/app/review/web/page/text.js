// Text from a model or a tool, made safe to read: characters that draw nothing,
// or that reorder their neighbours, are shown instead of obeyed.

import { el } from "./dom.js";

const HIDDEN = /((?:(?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])+)/gu;

/** @param {string} unit */
const escapeUnit = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

/**
 * Replaces each hidden character with its JSON escape.
 * @param {string} text
 */
export function escapeHidden(text) {
  return text.replace(HIDDEN, (run) => run.replace(/./gs, escapeUnit));
}

/**
 * Returns an element that shows text, with its hidden characters marked.
 * @param {string} text
 */
export function shown(text, className = "") {
  // Right-to-left letters keep to their own element.
  const element = el("bdi", { className, dir: "ltr" });
  text.split(HIDDEN).forEach((part, i) => {
    if (i % 2 === 0) element.append(part);
    else element.append(el("mark", { title: "Characters that are normally invisible" }, escapeHidden(part)));
  });
  return element;
}

/**
 * @param {string} text
 * @param {number} length
 */
export const cut = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);
