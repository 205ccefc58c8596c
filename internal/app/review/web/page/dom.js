export const byId = (id) => document.getElementById(id);

/** Makes an element. A string among the children is text, never markup; a falsy child is left out. */
export function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export const button = (label, className, onclick) => el("button", { type: "button", className, onclick }, label);

/** Leaves unchanged text alone, which keeps a selection, and keeps a screen reader quiet. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Hides an element but keeps its room, so that nothing beside it moves. */
export const setVisible = (element, visible) => element.classList.toggle("vacant", !visible);
