// The queue's keys. None of them decides anything.

import { byId } from "./dom.js";
import { openNeighbour, selectOpened } from "./queue.js";

/** @param {string} key */
function buttonFor(key) {
  const found = document.querySelector(`[aria-keyshortcuts="${key}"]`);
  return found instanceof HTMLElement ? found : null;
}

/** @type {Record<string, () => unknown>} */
const KEYS = {
  j: () => openNeighbour(1),
  k: () => openNeighbour(-1),
  x: selectOpened,
  a: () => buttonFor("a")?.focus(),
  e: () => buttonFor("e")?.click(),
  d: () => buttonFor("d")?.click(),
};

document.addEventListener("keydown", (event) => {
  const isTyping =
    event.target instanceof Element && event.target.matches("textarea, select, input:not([type=checkbox])");
  const isChord = event.ctrlKey || event.metaKey || event.altKey;
  if (isTyping || isChord || !byId("queue").checkVisibility() || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key]();
});
