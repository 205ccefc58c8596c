// The one line that says what is wrong with the page as a whole.

import { byId, setText } from "./dom.js";
import { escapeHidden } from "./text.js";

const NOTICE_MS = 10_000;

let outage = "";
let notice = "";
let noticeTimer = 0;

const render = () => setText(byId("trouble"), escapeHidden(outage || notice));

/** @param {string} why The poll has failed or, if this is empty, worked. */
export function setOutage(why) {
  outage = why && `Not up to date: ${why}. Trying again…`;
  render();
}

/** @param {string} text */
export function showNotice(text) {
  notice = text;
  render();
  clearTimeout(noticeTimer);
  if (text) noticeTimer = setTimeout(() => showNotice(""), NOTICE_MS);
}
