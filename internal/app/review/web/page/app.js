// Signing in, the views, and the poll that keeps the inbox live.

import { asRefusal, get, Refusal } from "./api.js";
import { byId, byIdAs, setText } from "./dom.js";
import * as past from "./history.js";
import * as inbox from "./inbox.js";
import * as log from "./log.js";
import { escapeHidden } from "./text.js";
import { setToken, token } from "./token.js";
import { attempt, resume, setOutage } from "./trouble.js";

const POLL_MS = 1000;
const RETRY_MS = 2000;
const SENDABLE = /^[ -~]+$/;
/** @type {Record<string, () => unknown>} */
const VIEWS = { inbox: () => {}, history: past.load, log: log.load };
const tokenField = byIdAs("token", HTMLInputElement);

/**
 * The token in use and, once the server has accepted it, whose it is.
 * @typedef {{token?: string, reviewer?: string, refused?: boolean}} Session
 */

/** @type {Session} */
let session = {};
let wake = () => {};

const fragment = () => new URLSearchParams(location.hash.slice(1));

/** Signs in with the token of a link, and takes it out of the address bar. */
function takeLinkToken() {
  const given = fragment().get("token");
  if (given === null) return;
  history.replaceState(null, "", location.pathname + location.search);
  useToken(given);
}

/** @param {string} value */
function useToken(value) {
  setToken(value);
  session = {};
  wake();
}

/** Shows the view, or the request, that the address names. */
function route() {
  const view = Object.keys(VIEWS).find((name) => fragment().has(name)) ?? "inbox";
  for (const name in VIEWS) byId(name).hidden = name !== view;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#${view}` ? "page" : null;
  }
  const id = fragment().get("request");
  attempt(id ? () => inbox.reveal(id) : VIEWS[view]);
}

/**
 * The views are only hidden, so an edit outlives signing in again.
 * @param {boolean} signedIn
 */
function showSignedIn(signedIn, complaint = "") {
  for (const part of document.querySelectorAll("[data-signed-in]")) part.toggleAttribute("hidden", !signedIn);
  byId("sign-in").hidden = signedIn;
  setText(byId("sign-in-error"), escapeHidden(complaint));
  if (!signedIn) {
    document.title = "Approvals";
    tokenField.focus();
  }
}

/** @param {Session} current */
async function poll(current) {
  if (current.reviewer !== undefined) {
    await inbox.refresh();
    return resume();
  }
  const { reviewer } = await get("me");
  await inbox.refresh();
  current.reviewer = reviewer;
  setText(byId("reviewer"), escapeHidden(reviewer));
  showSignedIn(true);
  route();
}

/** Polls once, and returns how long to wait before the next. */
async function pollOnce() {
  // Another tab may have signed in or out.
  if (session.token !== token()) session = { token: token() };
  const current = session;
  if (current.refused) return POLL_MS;
  try {
    if (!SENDABLE.test(current.token ?? "")) {
      throw new Refusal({ kind: "unauthenticated", message: "the token is not valid" });
    }
    await poll(current);
    setOutage(null);
    return current === session ? POLL_MS : 0;
  } catch (error) {
    if (current !== session) return 0;
    const refusal = asRefusal(error);
    setOutage(refusal.signedOut ? null : refusal);
    if (!refusal.signedOut) return RETRY_MS;
    current.refused = true;
    showSignedIn(false, current.token && `Not signed in: ${refusal.message}.`);
    return POLL_MS;
  }
}

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  useToken(tokenField.value.trim());
  tokenField.value = "";
};
byId("sign-out").onclick = () => {
  setToken("");
  location.reload();
};
addEventListener("hashchange", () => {
  takeLinkToken();
  if (session.reviewer !== undefined) route();
});
document.addEventListener("visibilitychange", () => wake());

takeLinkToken();
for (;;) {
  const pause = await pollOnce();
  await new Promise((resolve) => {
    wake = () => resolve(undefined);
    setTimeout(resolve, pause);
  });
}
