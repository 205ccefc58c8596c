// One argument in the editor. Text is edited as text, and what no control can say, as JSON.

import { button, el, fill, setText } from "./dom.js";
import { Digits, parse, stringify } from "./json.js";
import { cut, escapeHidden, shown } from "./text.js";
import { memberOf, sameValue } from "./value.js";

/** @import { Json } from "./json.js" */
/** @typedef {{input: HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement, read(): Json, hint?: string}} Control */

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

/** @param {Json | undefined} schema Is unwrapped if it is one type or null. */
function withoutNull(schema) {
  const branches = memberOf(schema, "anyOf");
  const others = Array.isArray(branches) ? branches.filter((branch) => memberOf(branch, "type") !== "null") : [];
  return others.length === 1 ? others[0] : schema;
}

/** @param {Json | undefined} schema */
function blankValue(schema) {
  const [type] = [memberOf(schema, "type")].flat().filter((name) => name !== "null");
  /** @type {Record<string, Json>} */
  const blanks = {
    string: "",
    number: new Digits(""),
    integer: new Digits(""),
    boolean: false,
    array: [],
    object: new Map(),
  };
  return memberOf(schema, "default") ?? blanks[String(type)] ?? null;
}

/**
 * @param {Json[]} choices
 * @param {Json} value
 * @returns {Control}
 */
function choiceControl(choices, value) {
  const words = (/** @type {Json} */ choice) =>
    typeof choice === "string" ? escapeHidden(choice) : stringify(choice, null);
  const input = el("select", {}, ...choices.map((choice) => el("option", {}, words(choice))));
  input.selectedIndex = choices.findIndex((choice) => sameValue(choice, value));
  return { input, read: () => choices[input.selectedIndex] };
}

/**
 * @param {Digits} value
 * @returns {Control}
 */
function numberControl(value) {
  const input = el("input", { value: value.text, autocomplete: "off" });
  const read = () => {
    if (!NUMBER.test(input.value.trim())) throw new SyntaxError("Give a number, such as 12 or -0.5.");
    return new Digits(input.value.trim());
  };
  return { input, read };
}

/**
 * Returns null for text that a text box would hide a part of, or change.
 * @param {string} value
 * @returns {Control | null}
 */
function textControl(value) {
  const isWindows = value.includes("\r\n") && !/(?<!\r)\n/.test(value);
  const text = isWindows ? value.replaceAll("\r\n", "\n") : value;
  if (escapeHidden(text) !== text) return null;
  const input = el("textarea", { value: text, rows: Math.min(16, text.split("\n", 16).length), spellcheck: false });
  return { input, read: () => (isWindows ? input.value.replaceAll("\n", "\r\n") : input.value) };
}

/**
 * @param {Json} value
 * @returns {Control}
 */
export function jsonControl(value) {
  const text = stringify(value);
  const input = el("textarea", {
    value: text,
    rows: text.split("\n", 16).length,
    spellcheck: false,
    className: "literal",
  });
  return { input, read: () => parse(input.value), hint: "JSON" };
}

/**
 * @param {Json | undefined} schema
 * @param {Json} value
 */
function controlFor(schema, value) {
  const choices = memberOf(schema, "enum") ?? (typeof value === "boolean" ? [true, false] : null);
  if (Array.isArray(choices) && value !== null) {
    // A value that is spelt otherwise, or is wrong, stays until the reviewer changes it.
    const isChoice = choices.some((choice) => sameValue(choice, value));
    return choiceControl(isChoice ? choices : [value, ...choices], value);
  }
  if (value instanceof Digits) return numberControl(value);
  return (typeof value === "string" && textControl(value)) || jsonControl(value);
}

export class Field {
  #was = el("p", { className: "was" });
  #problem = el("p", { className: "error", role: "alert" });
  #sent = el("input", { type: "checkbox" });
  #control;
  #original;

  /**
   * @param {string} name
   * @param {{schema?: Json, required: boolean, original?: Json, value?: Json}} about An absent value is not sent.
   */
  constructor(name, { schema, required, original, value }) {
    const inner = withoutNull(schema);
    const description = memberOf(schema, "description");
    this.name = name;
    this.#original = original;
    this.#control = controlFor(inner, value === undefined ? blankValue(inner) : value);
    this.#sent.checked = required || value !== undefined;
    this.#sent.ariaLabel = `Send ${name}`;
    const { input, hint } = this.#control;
    input.name = name;
    this.element = el(
      "div",
      { className: "field" },
      el("label", {}, el("span", {}, shown(name, "name"), hint && el("small", {}, hint)), input),
      !required && el("label", { className: "check" }, this.#sent, "Send"),
      typeof description === "string" && shown(cut(description, 300), "about"),
      this.#was,
      this.#problem,
    );
    this.element.oninput = (event) => {
      if (event.target === input) this.#sent.checked = true;
      this.#mark();
    };
    /** Puts the original value back. */
    this.undo = () => {};
    this.#mark();
  }

  /** Returns undefined for an argument that is not sent. It throws, and says why, if the value cannot be read. */
  read() {
    try {
      return this.#sent.checked ? this.#control.read() : undefined;
    } catch (error) {
      this.complain(error instanceof Error ? error.message : String(error));
      throw error;
    }
  }

  /** @param {string} problem */
  complain(problem) {
    setText(this.#problem, escapeHidden(problem));
    this.#control.input.ariaInvalid = problem ? "true" : null;
  }

  focus() {
    this.#control.input.focus();
  }

  #mark() {
    let changed = true;
    try {
      changed = !sameValue(this.#sent.checked ? this.#control.read() : undefined, this.#original);
    } catch {
      // What is half typed is changed, and is not complained of yet.
    }
    this.complain("");
    this.element.classList.toggle("changed", changed);
    const was = this.#original === undefined ? "not sent" : cut(stringify(this.#original, null), 80);
    fill(this.#was, changed && `Changed. It was ${was}. `, changed && button("Undo", "link", () => this.undo()));
  }
}
