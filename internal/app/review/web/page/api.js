import { el } from "./dom.js";
import { parse, plain } from "./json.js";
import { setClock } from "./time.js";
import { token } from "./token.js";

/** @import { Problem } from "./types.js" */

const BASE = new URL("../api/", import.meta.url);
const TIMEOUT_MS = 15_000;
const EXPORT_TIMEOUT_MS = 300_000;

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

  /** Whether a step may have been taken all the same. */
  get inDoubt() {
    return this.kind === "unreachable" || this.kind === "store-unavailable";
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
 * @param {{method?: string, headers?: Record<string, string>, body?: string, timeout?: number}} options
 */
async function exchange(path, { headers, timeout = TIMEOUT_MS, ...init }) {
  let response;
  let body;
  let error;
  try {
    response = await fetch(new URL(path, BASE), {
      ...init,
      headers: { Authorization: `Bearer ${token.get()}`, ...headers },
      signal: AbortSignal.timeout(timeout),
    });
    body = await response.blob();
    if (response.status >= 400) error = JSON.parse(await body.text()).error;
  } catch {
    // A proxy's error page ends here too.
    throw new Refusal({ kind: "unreachable", message: "the server cannot be reached" });
  }
  if (response.status >= 400) {
    throw new Refusal(error?.kind ? error : { kind: "unreachable", message: `the server answered ${response.status}` });
  }
  setClock(response.headers.get("X-Store-Time"));
  return { body, tag: response.headers.get("ETag"), unchanged: response.status === 304 };
}

/** @param {{body: Blob}} reply */
async function decode({ body }) {
  try {
    return plain(parse(await body.text()));
  } catch {
    throw new Refusal({ kind: "unreachable", message: "what answered is not the server" });
  }
}

/**
 * @param {string} path
 * @param {Record<string, string>} [headers]
 */
export const get = async (path, headers) => decode(await exchange(path, { headers }));

/**
 * Posts JSON that is already text.
 * @param {string} path
 * @param {string} body
 */
export const post = async (path, body) =>
  decode(await exchange(path, { method: "POST", headers: { "Content-Type": "application/json" }, body }));

/** Returns a function that gets a path, but gives undefined for what it has given last. */
export function poller() {
  let last = { path: "", tag: "" };
  /** @param {string} path */
  return async (path) => {
    const reply = await exchange(path, { headers: path === last.path ? { "If-None-Match": last.tag } : {} });
    if (reply.unchanged) return undefined;
    const value = await decode(reply);
    last = { path, tag: reply.tag ?? "" };
    return value;
  };
}

/**
 * Saves a reply as a file, once all of it has come.
 * @param {string} path
 * @param {string} name
 */
export async function download(path, name) {
  const { body } = await exchange(path, { timeout: EXPORT_TIMEOUT_MS });
  const link = el("a", { href: URL.createObjectURL(body), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), TIMEOUT_MS);
}

/** @param {string} id */
export const requestPath = (id) => `requests/${encodeURIComponent(id)}`;
