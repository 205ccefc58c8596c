// Signing in: with a token, with a link that holds one, or at the identity provider.

import { asRefusal, get, post, Refusal } from "./api.js";
import { byId, byIdAs, setText } from "./dom.js";
import { fragment } from "./route.js";
import { escapeHidden } from "./text.js";
import { token } from "./token.js";

const SENDABLE = /^[ -~]+$/;
const UNDER_WAY = "mcp-tools-sign-in";
const field = byIdAs("token", HTMLInputElement);

/** Who is signed in. manifest is empty if the server shows the requests of several. */
export const me = { reviewer: "", manifest: "" };

/**
 * Returns whose token it is, or throws.
 * @param {string} value
 * @returns {Promise<typeof me>}
 */
export function identify(value) {
  if (!SENDABLE.test(value)) throw new Refusal({ kind: "unauthenticated", message: "the token is not valid" });
  return get("me", { Authorization: `Bearer ${value}` });
}

/**
 * Keeps a token only once the server has taken it, since every tab uses the one that is kept.
 * @param {string} value
 */
async function adopt(value) {
  await identify(value);
  token.set(value);
}

/** @param {string} complaint */
export const complain = (complaint) => setText(byId("sign-in-error"), escapeHidden(complaint));

/** @param {boolean} signedIn The views are only hidden, so an edit outlives signing in again. */
export function showSignedIn(signedIn) {
  for (const part of document.querySelectorAll("[data-signed-in]")) part.toggleAttribute("hidden", !signedIn);
  byId("sign-in").hidden = signedIn;
  setText(byId("reviewer"), escapeHidden(me.reviewer));
  if (signedIn) return complain("");
  document.title = "Approvals";
  field.focus();
  get("sign-in").then(
    ({ provider }) => byId("provider").toggleAttribute("hidden", !provider),
    () => {}, // A token can still be entered.
  );
}

/** @type {(() => Promise<void>) | null} */
let offered = null;

/** Takes a link's token or a provider's answer out of the address bar, for takeOffered. */
export function noteOffered() {
  const given = fragment().get("token");
  const answer = new URLSearchParams(location.search);
  if (given !== null) {
    history.replaceState(null, "", location.pathname + location.search);
    offered = () => adopt(given);
  } else if (answer.has("state")) {
    const begun = JSON.parse(sessionStorage.getItem(UNDER_WAY) ?? "{}");
    sessionStorage.removeItem(UNDER_WAY);
    history.replaceState(null, "", location.pathname + (begun.hash ?? ""));
    offered = () => finishAtProvider(answer, begun);
  }
}

/** Tries what the address offered, and returns why it was refused. It throws if it may yet work. */
export async function takeOffered() {
  try {
    await offered?.();
  } catch (error) {
    const refusal = asRefusal(error);
    if (!refusal.signedOut) throw refusal;
    offered = null;
    return refusal.message;
  }
  offered = null;
  return "";
}

/**
 * @param {URLSearchParams} answer
 * @param {{state?: string, verifier?: string}} begun
 */
async function finishAtProvider(answer, begun) {
  const refuse = (/** @type {string} */ message) => new Refusal({ kind: "unauthenticated", message });
  if (answer.get("state") !== begun.state) throw refuse("that sign-in was not begun in this tab");
  if (answer.has("error")) throw refuse(`the identity provider said ${answer.get("error")}`);
  const issued = await post("sign-in/finish", JSON.stringify({ code: answer.get("code"), verifier: begun.verifier }));
  token.set(issued.token);
}

async function startAtProvider() {
  const { url, state, verifier } = await post("sign-in/start", "");
  sessionStorage.setItem(UNDER_WAY, JSON.stringify({ state, verifier, hash: location.hash }));
  location.assign(url);
}

/** @param {() => void} changed Is called once another token is in use. */
export function listen(changed) {
  const failed = (/** @type {unknown} */ error) => complain(`Not signed in: ${asRefusal(error).message}.`);
  byId("provider").onclick = () => startAtProvider().catch(failed);
  byId("sign-in").onsubmit = (event) => {
    event.preventDefault();
    const typed = field.value.trim();
    const inLink = new URLSearchParams(typed.split("#")[1]).get("token");
    field.value = "";
    adopt(inLink ?? typed).then(changed, failed);
  };
  byId("sign-out").onclick = () => {
    token.set("");
    location.reload();
  };
}
