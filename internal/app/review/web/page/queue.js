// The open requests, a line or two each. Those that need the reviewer come first.

import { poller } from "./api.js";
import { announceChange, arrange, byId, byIdAs, el, find, setText, update } from "./dom.js";
import { notifyOf } from "./notify.js";
import { showOutline } from "./outline.js";
import { requestedIds, requestLink } from "./route.js";
import { ago } from "./time.js";

/** @import { Outline } from "./types.js" */

export const MAX_TOGETHER = 20;
const PAGE = 50;
const MAX_ROWS = 1000;

const poll = poller();
const together = byIdAs("together", HTMLAnchorElement);
let limit = PAGE;
/** @type {{total: number, mine: number, newest: Outline | null, requests: Outline[]}} */
let queue = { total: 0, mine: 0, newest: null, requests: [] };
/** @type {Map<string, {element: HTMLElement, link: HTMLAnchorElement, box: HTMLInputElement}>} */
let rows = new Map();

export async function refresh() {
  queue = (await poll(`queue?limit=${limit}`)) ?? queue;
  const { total, mine, newest, requests } = queue;
  document.title = mine > 0 ? `(${mine}) Approvals` : "Approvals";
  notifyOf(newest);
  setText(byId("count"), String(mine));
  byId("count").classList.toggle("some", mine > 0);

  rows = new Map(requests.map((request) => [request.id, rowFor(request)]));
  for (const [id, isMine] of Object.entries({ "queue-mine": true, "queue-others": false })) {
    const own = requests.filter((request) => request.mine === isMine);
    arrange(
      find(byId(id), "ul", HTMLElement),
      own.flatMap((request) => rows.get(request.id)?.element ?? []),
    );
  }
  byId("queue-empty").hidden = total > 0;
  byId("queue-more").hidden = requests.length === total;
  setText(byId("queue-more"), `Show more (${total - requests.length} left)`);
  markOpened();
  offerTogether();
}

/** @param {Outline} request */
function rowFor(request) {
  let row = rows.get(request.id);
  if (!row) {
    const box = el("input", { type: "checkbox", onchange: offerTogether });
    const link = el("a", { href: requestLink(request.id) });
    row = { element: el("li", {}, el("label", {}, box), link), link, box };
    row.element.dataset.row = request.id;
  }
  row.box.ariaLabel = `Select ${request.summary || request.tool}`;
  row.box.disabled = !request.mine || request.standing !== "pending";
  row.box.checked &&= !row.box.disabled;
  update(row.link, ...showOutline(request, ago));
  return row;
}

export function markOpened() {
  const opened = requestedIds();
  for (const [id, { link }] of rows) link.ariaCurrent = opened.includes(id) ? "true" : null;
}

function offerTogether() {
  const chosen = [...rows].filter(([, { box }]) => box.checked).map(([id]) => id);
  const first = chosen.slice(0, MAX_TOGETHER);
  together.hidden = chosen.length < 2;
  together.href = requestLink(...first);
  setText(together, `Review ${first.length < chosen.length ? "the first " : ""}${first.length} together`);
}

/** @param {Outline} request */
function open({ id }) {
  rows.get(id)?.element.scrollIntoView({ block: "nearest" });
  location.hash = requestLink(id);
}

/** @param {1 | -1} direction From a request that is not in the queue, either leads to its first. */
export function openNeighbour(direction) {
  const at = queue.requests.findIndex(({ id }) => id === requestedIds()[0]);
  const next = queue.requests[at < 0 ? 0 : at + direction];
  if (next) open(next);
}

/** Opens the oldest other request that needs the reviewer, or else the queue. */
export function openNext() {
  const next = queue.requests.find(({ id, mine }) => mine && id !== requestedIds()[0]);
  if (next) open(next);
  else location.hash = "#queue";
}

export const selectOpened = () => rows.get(requestedIds()[0])?.box.click();

byId("queue-more").onclick = () => {
  limit = Math.min(MAX_ROWS, limit + 2 * PAGE);
  announceChange();
};
