// Text from a model or a tool, made safe to read: characters that draw nothing,
// or that reorder their neighbours, are shown instead of obeyed.

import { el } from "./dom.js";

const HIDDEN = /[[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]--[ \n\t]]/v;
// An emoji may be made of such characters, and still be plain to see.
const EMOJI_OR_HIDDEN = new RegExp(`\\p{RGI_Emoji}|(${HIDDEN.source}+)`, "gv");

/** @param {string} run */
const escapeRun = (run) => run.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/**
 * Replaces each hidden character with its JSON escape.
 * @param {string} text
 */
export function escapeHidden(text) {
  if (!HIDDEN.test(text)) return text;
  return text.replace(EMOJI_OR_HIDDEN, (whole, hidden) => (hidden ? escapeRun(hidden) : whole));
}

/**
 * Returns an element that shows text, with its hidden characters marked.
 * @param {string} text
 */
export function shown(text, className = "") {
  // Right-to-left letters keep to their own element.
  const element = el("bdi", { className, dir: "ltr" });
  let done = 0;
  for (const match of HIDDEN.test(text) ? text.matchAll(EMOJI_OR_HIDDEN) : []) {
    if (!match[1]) continue;
    const mark = el("mark", { title: "Characters that are normally invisible" }, escapeRun(match[1]));
    element.append(text.slice(done, match.index), mark);
    done = match.index + match[1].length;
  }
  element.append(text.slice(done));
  return element;
}

/**
 * Returns index, or the next place if that is within a character.
 * @param {string} text
 * @param {number} index
 */
export const boundary = (text, index) => index + ((text.codePointAt(index - 1) ?? 0) > 0xffff ? 1 : 0);

/**
 * @param {string} text
 * @param {number} length
 */
export const cut = (text, length) => (text.length > length ? `${text.slice(0, boundary(text, length))}…` : text);

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/**
 * Words who made a call. The label of its worker is in quotes, because it is only the caller's claim.
 * @param {{caller: string, agent?: string}} call
 */
export const whoCalled = ({ caller, agent }) => (agent ? `${caller} as ${JSON.stringify(agent)}` : caller);
