/** @typedef {Node | string | false | null | undefined} Child */

/**
 * Returns an element of index.html, and throws unless it is of the given type.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function byIdAs(id, type) {
  const element = document.getElementById(id);
  if (element instanceof type) return element;
  throw new TypeError(`the page has no ${type.name} with the id ${id}`);
}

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
  for (const child of children) {
    if (child) element.append(child);
  }
  return element;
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

/**
 * Hides an element but keeps its room, so that nothing beside it moves.
 * @param {Element} element
 * @param {boolean} visible
 */
export const setVisible = (element, visible) => element.classList.toggle("vacant", !visible);
