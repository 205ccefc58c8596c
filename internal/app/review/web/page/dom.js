/** @typedef {Node | string | false | null | undefined} Child */

/**
 * Returns the first element that fits a selector, and throws unless it is of the given type.
 * @template {HTMLElement} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 */
export function find(parent, selector, type) {
  const element = parent.querySelector(selector);
  if (element instanceof type) return element;
  throw new TypeError(`the page has no ${type.name} at ${selector}`);
}

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export const byIdAs = (id, type) => find(document, `#${id}`, type);

/** @param {string} id */
export const byId = (id) => byIdAs(id, HTMLElement);

/**
 * Makes an element. A string among the children is text, never markup; a falsy child is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => typeof child === "string" || child instanceof Node));
}

/**
 * Like fill, but leaves alone what would look the same, which keeps its focus, selection and folds.
 * @param {Element} element
 * @param {...Child} children
 */
export function update(element, ...children) {
  const next = el("div", {}, ...children);
  next.normalize();
  const same = (/** @type {Node} */ node, /** @type {number} */ i) => node.isEqualNode(element.childNodes[i]);
  if (next.childNodes.length !== element.childNodes.length || ![...next.childNodes].every(same)) {
    element.replaceChildren(...next.childNodes);
  }
}

/**
 * Puts rows in a list without moving one that is in its place, since that would drop its focus.
 * @param {Element} list
 * @param {Element[]} rows
 */
export function arrange(list, rows) {
  for (const row of [...list.children]) {
    if (!rows.includes(row)) row.remove();
  }
  rows.forEach((row, i) => {
    if (list.children[i] !== row) list.insertBefore(row, list.children[i] ?? null);
  });
}

/**
 * @param {string} label
 * @param {string} className
 * @param {(click: MouseEvent) => unknown} onclick
 */
export const button = (label, className, onclick) => el("button", { type: "button", className, onclick }, label);

/**
 * Leaves unchanged text alone, which keeps a selection, and keeps a screen reader quiet.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Has the page poll at once. */
export const announceChange = () => dispatchEvent(new Event("changed"));
