// The views, and the poll that keeps the one on show up to date.

import { asRefusal } from "./api.js";
import { byId } from "./dom.js";
import { grants } from "./grants.js";
import { past } from "./history.js";
import "./keys.js";
import { log } from "./log.js";
import * as opened from "./opened.js";
import * as queue from "./queue.js";
import { fragment } from "./route.js";
import { complain, identify, listen, me, noteOffered, showSignedIn, takeOffered } from "./session.js";
import { token } from "./token.js";
import { setOutage, showNotice } from "./trouble.js";

const POLL_MS = 1000;
const HIDDEN_POLL_MS = 10_000;
const RETRY_MS = 2000;

/** @type {Record<string, {open(): void, refresh(): Promise<void>}>} */
const VIEWS = { grants, history: past, log, queue: opened };

/** The token in use, and what the server has made of it. */
let session = { token: "", accepted: false, refused: false };
let woken = false;
let endPause = () => {};

function wake() {
  woken = true;
  endPause();
}

const currentView = () => Object.keys(VIEWS).find((name) => fragment().has(name)) ?? "queue";

function route() {
  const view = currentView();
  for (const name in VIEWS) byId(name).hidden = name !== view;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#${view}` ? "page" : null;
  }
  VIEWS[view].open();
  queue.markOpened();
}

async function poll() {
  const refusedOffer = await takeOffered();
  // Another tab may have signed in or out.
  if (session.token !== token.get()) session = { token: token.get(), accepted: false, refused: false };
  if (refusedOffer) {
    complain(`Not signed in: ${refusedOffer}.`);
    if (session.token) showNotice(`That sign-in was refused: ${refusedOffer}.`);
  }
  if (session.refused) return;
  if (!session.accepted) {
    Object.assign(me, await identify(session.token));
    session.accepted = true;
    showSignedIn(true);
    route();
  }
  // A failed queue must not keep a view from saying that it failed too.
  const polls = [queue.refresh(), document.hidden ? undefined : VIEWS[currentView()].refresh()];
  for (const result of await Promise.allSettled(polls)) {
    if (result.status === "rejected") throw result.reason;
  }
}

/** Polls once, and returns how long to wait before the next. */
async function pollOnce() {
  try {
    await poll();
    setOutage("");
  } catch (error) {
    const refusal = asRefusal(error);
    setOutage(refusal.signedOut ? "" : refusal.message);
    if (!refusal.signedOut) return RETRY_MS;
    session.refused = true;
    showSignedIn(false);
    if (session.token) complain(`Not signed in: ${refusal.message}.`);
  }
  return document.hidden ? HIDDEN_POLL_MS : POLL_MS;
}

listen(() => {
  session.token = "";
  wake();
});
addEventListener("hashchange", () => {
  noteOffered();
  if (session.accepted) route();
  wake();
});
addEventListener("changed", wake);
document.addEventListener("visibilitychange", wake);

noteOffered();
for (;;) {
  woken = false;
  const pause = await pollOnce();
  if (woken) continue;
  await new Promise((resolve) => {
    endPause = () => resolve(undefined);
    setTimeout(resolve, pause);
  });
}
