// A browser notification for each new request that needs the reviewer, if they want one.

import { byId, setText } from "./dom.js";
import { requestLink } from "./route.js";
import { escapeHidden, whoCalled } from "./text.js";
import { setting } from "./token.js";
import { showNotice } from "./trouble.js";

/** @import { Outline } from "./types.js" */

const wanted = setting("mcp-tools-notify");
const toggle = byId("notify");
/** @type {number | null} When the newest request so far was made. It is null until the first poll. */
let newestSoFar = null;

const isOn = () => "Notification" in window && Notification.permission === "granted" && Boolean(wanted.get());

function showToggle() {
  toggle.hidden = !("Notification" in window);
  toggle.ariaPressed = String(isOn());
  setText(toggle, isOn() ? "Notifying me" : "Notify me");
}

/** @param {Outline | null} newest */
export function notifyOf(newest) {
  const made = newest ? Date.parse(newest.created_at) : 0;
  const isNew = newestSoFar !== null && made > newestSoFar;
  newestSoFar = Math.max(made, newestSoFar ?? 0);
  if (!newest || !isNew || !isOn()) return;
  // It leaves the arguments out, since a locked screen may show it. The tag keeps several tabs to one.
  const body = escapeHidden(`${newest.tool}, asked by ${whoCalled(newest)}`);
  new Notification("Approval needed", { body, tag: newest.id }).onclick = () => {
    focus();
    location.hash = requestLink(newest.id);
  };
}

toggle.onclick = async () => {
  const turnsOn = !isOn();
  if (turnsOn && (await Notification.requestPermission()) !== "granted") {
    showNotice("The browser does not let this page notify you. Allow that in its settings for the site.");
  }
  wanted.set(turnsOn ? "on" : "");
  showToggle();
};
showToggle();
