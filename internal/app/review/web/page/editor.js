// Editing a request's arguments: in a form that is made from the tool's schema, or as JSON.

import { button, el, fill } from "./dom.js";
import { Field, jsonControl } from "./field.js";
import { stringify } from "./json.js";
import { panel } from "./preview.js";
import { shown } from "./text.js";
import { memberOf, propertyOf } from "./value.js";

/** @import { Control } from "./field.js" */
/** @import { Json } from "./json.js" */
/** @import { ApprovalRequest, Problem } from "./types.js" */

// Past this many arguments, which only a free-form tool has, a form would be slow and no help.
const MAX_FIELDS = 200;

export class Editor {
  /** @type {Field[]} */
  #fields = [];
  /** @type {Control | null} Takes the place of the fields. */
  #whole = null;
  #body = el("div", { className: "editor" });
  #problems = el("ul", { className: "problems error", ariaLive: "assertive" });
  #switch = button("", "link", () => this.#switchForm());
  #schema;
  #original;

  /** @param {ApprovalRequest} request */
  constructor({ schema, edits, edited_arguments, arguments: asked }) {
    /** The count of edits that this one starts from. */
    this.edits = edits;
    this.#schema = schema;
    this.#original = edited_arguments ?? asked;
    this.element = panel("Edit the arguments", "", el("div", {}, this.#body, this.#problems, this.#switch));
    this.#show(this.#original, false);
  }

  /**
   * @param {Json} values
   * @param {boolean} asJSON
   */
  #show(values, asJSON) {
    const declared = memberOf(this.#schema, "properties");
    const names = new Set([declared, values].flatMap((members) => (members instanceof Map ? [...members.keys()] : [])));
    this.#whole = asJSON || names.size > MAX_FIELDS ? jsonControl(values) : null;
    this.#fields = this.#whole ? [] : [...names].map((name) => this.#field(name, memberOf(values, name)));
    this.#switch.textContent = this.#whole ? "Edit in a form" : "Edit as JSON";
    const whole = this.#whole && el("label", {}, "All the arguments, as JSON", this.#whole.input);
    fill(this.#body, whole, ...this.#fields.map((field) => field.element));
  }

  /**
   * @param {string} name
   * @param {Json | undefined} value
   */
  #field(name, value) {
    const required = [memberOf(this.#schema, "required")].flat().includes(name);
    const original = memberOf(this.#original, name);
    const field = new Field(name, { schema: propertyOf(this.#schema, name), required, original, value });
    field.undo = () => {
      const fresh = this.#field(name, original);
      this.#fields[this.#fields.indexOf(field)] = fresh;
      field.element.replaceWith(fresh.element);
      fresh.focus();
    };
    return field;
  }

  #switchForm() {
    const values = this.#read();
    if (values) this.#show(values, !this.#whole);
    this.focus();
  }

  /** Returns null, and says why, if the arguments cannot be read. */
  #read() {
    this.showProblems([]);
    /** @type {Map<string, Json>} */
    const values = new Map();
    for (const field of this.#fields) {
      try {
        const value = field.read();
        if (value !== undefined) values.set(field.name, value);
      } catch {
        field.focus();
        return null;
      }
    }
    try {
      const whole = this.#whole ? this.#whole.read() : values;
      if (whole instanceof Map) return whole;
      throw new SyntaxError("the arguments are one object");
    } catch (error) {
      this.showProblems([{ message: `This cannot be sent: ${error instanceof Error ? error.message : error}` }]);
      return null;
    }
  }

  /** Returns what the edit adds to an approval, or null if it has a mistake. */
  members() {
    const values = this.#read();
    return values && { edited_arguments: stringify(values, null) };
  }

  /** @param {Problem[]} problems Each goes beside its field, if it has one. */
  showProblems(problems) {
    const others = new Set(problems);
    for (const field of this.#fields.toReversed()) {
      const own = problems.filter(({ path }) => path?.split(/[.[]/)[0] === field.name);
      field.complain(
        own.map(({ path, message }) => (path === field.name ? message : `${path}: ${message}`)).join("; "),
      );
      if (own.length > 0) field.focus();
      for (const problem of own) others.delete(problem);
    }
    fill(
      this.#problems,
      ...[...others].map(({ path, message }) => el("li", {}, shown(path ? `${path}: ${message}` : message))),
    );
  }

  focus() {
    (this.#whole?.input ?? this.#fields[0] ?? this.#switch).focus();
  }
}
