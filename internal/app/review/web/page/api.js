import { parse, plain } from "./json.js";
import { setClock } from "./time.js";
import { token } from "./token.js";

const BASE = new URL("../api/", import.meta.url);
const PATIENCE_MS = 15000;

/** The API's refusal or, with kind "unreachable", the lack of any answer from it. */
export class Refusal extends Error {
  constructor({ kind, message, problems = [] }) {
    super(message);
    Object.assign(this, { kind, problems });
  }

  get signedOut() {
    return this.kind === "unauthenticated" || this.kind === "not-a-reviewer";
  }
}

async function exchange(path, { headers, ...init }) {
  let response, value;
  try {
    response = await fetch(new URL(path, BASE), {
      ...init,
      headers: { ...headers, Authorization: `Bearer ${token()}` },
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    if (response.status !== 304) value = plain(parse(await response.text()));
  } catch {
    // A proxy's error page ends here too.
    throw new Refusal({ kind: "unreachable", message: "the server cannot be reached" });
  }
  if (response.status >= 400) {
    throw new Refusal(value?.error?.kind ? value.error : { kind: "unreachable", message: `the server answered HTTP ${response.status}` });
  }
  setClock(response.headers.get("X-Store-Time"));
  return { value, tag: response.headers.get("ETag") };
}

export const get = async (path) => (await exchange(path, {})).value;

/** Posts JSON that is already text. */
export const post = async (path, body) =>
  (await exchange(path, { method: "POST", headers: { "Content-Type": "application/json" }, body })).value;

/** Returns a function that gets path, and downloads it only when it has changed. */
export function poller(path) {
  let last = {};
  return async () => {
    const reply = await exchange(path, { headers: last.tag && { "If-None-Match": last.tag } });
    if (reply.value !== undefined) last = reply;
    return last.value;
  };
}

export const requestPath = (id) => `requests/${encodeURIComponent(id)}`;
