// A button that decides. It takes no gesture that may have been meant for what stood in its place.

import { button } from "./dom.js";

// Longer than the two halves of a double tap are apart.
const SETTLE_MS = 600;

/**
 * @param {string} label
 * @param {string} className
 * @param {() => unknown} decide
 */
export function decisive(label, className, decide) {
  const element = button(label, `decisive ${className}`, (click) => {
    if (!element.ariaDisabled && click.detail < 2) decide();
  });
  element.ariaDisabled = "true";
  // A key that is held down repeats, and each repeat would be a click.
  element.onkeydown = (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  };
  setTimeout(() => element.removeAttribute("aria-disabled"), SETTLE_MS);
  return element;
}
