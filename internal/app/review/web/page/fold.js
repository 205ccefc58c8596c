// Long content shows its beginning, and more a part at a time, so that no size stalls the page.

import { button, el } from "./dom.js";
import { boundary, counted, shown } from "./text.js";

const FIRST_LINES = 8;
const FIRST_CHARACTERS = 600;
const MORE_CHARACTERS = 50_000;
/** A last line that is shorter takes no more room than a button for it would. */
const SHORT_REST = 120;

/**
 * Shows a first part at once, and returns the button for the others.
 * @param {(first: boolean) => string} showNext Shows a part, and words what is left, if anything.
 */
function unfolder(showNext) {
  const more = button("", "more", () => step(false));
  const step = (/** @type {boolean} */ first) => {
    const left = showNext(first);
    more.textContent = left ? `Show more (${left} left)` : "That is all";
    more.ariaDisabled = left ? null : "true"; // It stays, to keep the focus.
    return left;
  };
  return step(true) ? more : null;
}

/**
 * @template T
 * @param {Element} list
 * @param {T[]} items
 * @param {(item: T) => Node[]} render
 * @param {{first: number, noun: string}} options
 */
export function foldItems(list, items, render, { first, noun }) {
  let done = 0;
  return unfolder((isFirst) => {
    const part = items.slice(done, done + (isFirst ? first : 10 * first));
    list.append(...part.flatMap(render));
    done += part.length;
    return done < items.length ? counted(items.length - done, noun) : "";
  });
}

/**
 * @param {string} text
 * @param {string} className
 */
export function foldText(text, className, lines = FIRST_LINES) {
  const box = el("div", { className: `text ${className}` });
  const beginning = text
    .slice(0, (FIRST_CHARACTERS * lines) / FIRST_LINES)
    .split("\n", lines)
    .join("\n");
  let done = 0;
  const more = unfolder((isFirst) => {
    let end = boundary(text, done + (isFirst ? beginning.length : MORE_CHARACTERS));
    const isRestShort = text.length - end < SHORT_REST && !text.slice(end + 1, -1).includes("\n");
    if (isRestShort) end = text.length;
    box.append(shown(text.slice(done, end)));
    done = end;
    box.classList.toggle("folded", done < text.length);
    return done < text.length ? counted(text.length - done, "character") : "";
  });
  return more ? el("div", {}, box, more) : box;
}
