// JSON that loses nothing. JSON.parse rounds numbers and moves keys that look
// like integers, so a reviewer would see, and an edit would send, other arguments.
// Here a number is a Digits, and an object is a Map.

import { escapeHidden } from "./text.js";

/** @typedef {null | boolean | string | Digits | Json[] | Map<string, Json>} Json */

export class Digits {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]|[^\s,:{}[\]]+/g;

/**
 * Parses text exactly, or throws a SyntaxError.
 * @param {string} text
 */
export function parse(text) {
  JSON.parse(text); // What follows may take the syntax for granted.
  const tokens = text.matchAll(TOKEN);
  const next = () => {
    const token = tokens.next().value;
    if (!token) throw new SyntaxError("the text ends too soon");
    return token[0];
  };
  /** @type {(token: string) => Json} */
  const read = (token) => {
    if (token === "[") {
      const items = [];
      for (let item = next(); item !== "]"; item = next()) items.push(read(item));
      return items;
    }
    if (token === "{") {
      const members = new Map();
      for (let key = next(); key !== "}"; key = next()) members.set(JSON.parse(key), read(next()));
      return members;
    }
    return /^[-\d]/.test(token) ? new Digits(token) : JSON.parse(token);
  };
  return read(next());
}

/**
 * Writes a parsed value, on one line if indent is null. Hidden characters become escapes.
 * @param {Json} value
 * @param {string | null} indent
 * @returns {string}
 */
export function stringify(value, indent = "") {
  if (value instanceof Digits) return value.text;
  if (value === null || typeof value !== "object") return escapeHidden(JSON.stringify(value));
  const inner = indent === null ? null : `${indent}  `;
  const [open, close, parts] =
    value instanceof Map
      ? ["{", "}", [...value].map(([key, member]) => `${stringify(key)}: ${stringify(member, inner)}`)]
      : ["[", "]", value.map((item) => stringify(item, inner))];
  if (inner === null || parts.length === 0) return open + parts.join(", ") + close;
  return `${open}\n${inner}${parts.join(`,\n${inner}`)}\n${indent}${close}`;
}

const EXACT_FIELDS = new Set(["arguments", "edited_arguments", "schema", "json", "amount", "spent", "max"]);

/**
 * Turns a parsed reply into ordinary values, except for the fields that hold a tool's data or a budget's.
 * @param {Json} value
 * @returns {any} The caller knows the shape by the address that it asked.
 */
export function plain(value) {
  if (value instanceof Digits) return Number(value.text);
  if (Array.isArray(value)) return value.map(plain);
  if (!(value instanceof Map)) return value;
  // A log entry's result is the tool's own, and a request's has that under text or json.
  const isExact = (/** @type {string} */ key) => EXACT_FIELDS.has(key) || (key === "result" && value.has("seq"));
  return Object.fromEntries([...value].map(([key, member]) => [key, isExact(key) ? member : plain(member)]));
}
