import { parse, plain } from "./json.js";
import { setClock } from "./time.js";
import { token } from "./token.js";

/** @import { Problem } from "./types.js" */

const BASE = new URL("../api/", import.meta.url);
const TIMEOUT_MS = 15000;

/** The API's refusal or, with kind "unreachable", the lack of any answer from it. */
export class Refusal extends Error {
  /** @param {{kind: string, message: string, problems?: Problem[]}} error */
  constructor({ kind, message, problems = [] }) {
    super(message);
    this.kind = kind;
    this.problems = problems;
  }

  get signedOut() {
    return this.kind === "unauthenticated" || this.kind === "not-a-reviewer";
  }
}

/**
 * Returns what was thrown as a refusal, so that a fault of the page's own is reported too.
 * @param {unknown} error
 */
export function asRefusal(error) {
  if (error instanceof Refusal) return error;
  return new Refusal({ kind: "page-error", message: error instanceof Error ? error.message : String(error) });
}

/**
 * @param {string} path
 * @param {{method?: string, headers?: Record<string, string>, body?: string}} options
 */
async function send(path, { headers, ...init }) {
  let response;
  let value;
  try {
    response = await fetch(new URL(path, BASE), {
      ...init,
      headers: { ...headers, Authorization: `Bearer ${token()}` },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (response.status !== 304) value = plain(parse(await response.text()));
  } catch {
    // A proxy's error page ends here too.
    throw new Refusal({ kind: "unreachable", message: "the server cannot be reached" });
  }
  if (response.status >= 400) {
    if (value?.error?.kind) throw new Refusal(value.error);
    throw new Refusal({ kind: "unreachable", message: `the server answered HTTP ${response.status}` });
  }
  setClock(response.headers.get("X-Store-Time"));
  return { value, tag: response.headers.get("ETag") };
}

/** @param {string} path */
export const get = async (path) => (await send(path, {})).value;

/**
 * Posts JSON that is already text.
 * @param {string} path
 * @param {string} body
 */
export const post = async (path, body) =>
  (await send(path, { method: "POST", headers: { "Content-Type": "application/json" }, body })).value;

/**
 * Returns a function that gets path, and downloads it only when it has changed.
 * @param {string} path
 */
export function poller(path) {
  /** @type {Awaited<ReturnType<typeof send>>} */
  let last = { value: undefined, tag: null };
  return async () => {
    const reply = await send(path, { headers: last.tag ? { "If-None-Match": last.tag } : {} });
    if (reply.value !== undefined) last = reply;
    return last.value;
  };
}

/** @param {string} id */
export const requestPath = (id) => `requests/${encodeURIComponent(id)}`;
