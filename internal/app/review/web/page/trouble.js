// What the page says, and tries again, when the server or its store is away.

import { asRefusal } from "./api.js";
import { byId, setText } from "./dom.js";
import { escapeHidden } from "./text.js";

/** @import { Refusal } from "./api.js" */

let outage = "";
let notice = "";
/** @type {(() => unknown) | null} */
let unfinished = null;

const render = () => setText(byId("trouble"), escapeHidden(outage || notice));

/**
 * Reports the poll's failure or, with null, its success.
 * @param {Refusal | null} refusal
 */
export function setOutage(refusal) {
  outage = refusal ? `Not up to date: ${refusal.message}. Trying again…` : "";
  render();
}

/**
 * Runs something that the reviewer asked to see. If it may work later, resume runs it again.
 * @param {() => unknown} task
 */
export async function attempt(task) {
  unfinished = null;
  notice = "";
  try {
    await task();
  } catch (error) {
    const refusal = asRefusal(error);
    if (refusal.kind !== "not-found" && refusal.kind !== "bad-request") unfinished = task;
    notice = refusal.signedOut ? "" : `This cannot be shown: ${refusal.message}.`;
  }
  render();
}

export const resume = () => unfinished && attempt(unfinished);
