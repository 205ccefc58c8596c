// The live list. A new request goes to the end, and a finished one stays until it
// is cleared, so that no card ever takes another's place under the pointer.

import { asRefusal, get, poller, requestPath } from "./api.js";
import { Card } from "./card.js";
import { byId, byIdAs, setText } from "./dom.js";
import { isLive } from "./standing.js";

/** @import { ApprovalRequest } from "./types.js" */

const clear = byIdAs("clear", HTMLButtonElement);
/** @type {Map<string, Card>} */
const cards = new Map();
// Arguments may be large and never change, so each request's are fetched once, for its new card.
const openRequests = poller("requests?brief=true");

/** @param {ApprovalRequest} request */
function place(request) {
  let card = cards.get(request.id);
  if (card) {
    card.update(request);
  } else {
    card = new Card(request);
    cards.set(request.id, card);
    byId("cards").append(card.element);
  }
  return card;
}

/**
 * Finds out what became of a request that has left the list.
 * @param {Card} card
 */
async function follow(card) {
  try {
    card.update(await get(requestPath(card.request.id)));
  } catch (error) {
    if (asRefusal(error).kind !== "not-found") throw error;
    card.update({ ...card.request, state: "gone", waiting: false });
  }
}

/**
 * What a brief list leaves out.
 * @param {ApprovalRequest} request
 */
function payloadOf({ arguments: asked, schema, description, damaged }) {
  return { arguments: asked, schema, description, damaged };
}

const finished = () => [...cards.values()].filter((card) => !isLive(card.request));

export async function refresh() {
  /** @type {ApprovalRequest[]} */
  const requests = await openRequests();
  const listed = new Set();
  for (const brief of requests.toReversed()) {
    const known = cards.get(brief.id)?.request;
    const request = known ? { ...brief, ...payloadOf(known) } : await get(requestPath(brief.id));
    listed.add(place(request));
  }
  await Promise.all([...cards.values()].filter((card) => !listed.has(card) && isLive(card.request)).map(follow));
  const count = requests.filter(({ state, may_decide, voted }) => (may_decide && !voted) || state === "unknown").length;
  setText(byId("count"), count > 99 ? "99+" : String(count));
  byId("count").classList.toggle("some", count > 0);
  document.title = count > 0 ? `(${count}) Approvals` : "Approvals";
  clear.disabled = finished().length === 0;
}

/**
 * Brings one request into view, whatever its state.
 * @param {string} id
 */
export async function reveal(id) {
  const { element } = place(await get(requestPath(id)));
  document.querySelector(".linked")?.classList.remove("linked");
  element.classList.add("linked");
  element.focus({ preventScroll: true });
  element.scrollIntoView();
}

/** @param {Card} card */
function remove(card) {
  card.element.remove();
  cards.delete(card.request.id);
}

clear.onclick = () => {
  finished().forEach(remove);
  clear.disabled = true;
};

// While nobody is looking, nothing is under the pointer.
document.addEventListener("visibilitychange", () => {
  if (document.hidden) finished().filter((card) => !card.hasDraft).forEach(remove);
});

document.addEventListener("keydown", (event) => {
  const step = { j: 1, k: -1 }[event.key];
  if (!step || event.ctrlKey || event.metaKey || event.altKey) return;
  const { target } = event;
  if (!(target instanceof Element) || target.closest("input, textarea, select, dialog")) return;
  const elements = [...byId("cards").querySelectorAll("article")];
  const current = elements.findIndex((element) => element.contains(target));
  elements[Math.max(0, current + step)]?.focus();
});
