// The requests that the address names, beside the queue.

import { Actions } from "./actions.js";
import { asRefusal } from "./api.js";
import { Batch } from "./batch.js";
import { byId, fill, setText } from "./dom.js";
import { MAX_TOGETHER } from "./queue.js";
import { RequestView } from "./request.js";
import { requestedIds } from "./route.js";
import { escapeHidden } from "./text.js";

/** @type {{ids: string[], views: RequestView[] | null}} views is null until they have loaded. */
let current = { ids: [], views: [] };

/** @param {string} text */
const say = (text) => setText(byId("detail-note"), escapeHidden(text));

export function open() {
  const ids = requestedIds().slice(0, MAX_TOGETHER);
  byId("queue").classList.toggle("reading", ids.length > 0);
  if (ids.length > 0 && ids.join() === current.ids.join()) return;
  current = { ids, views: ids.length > 0 ? null : [] };
  fill(byId("opened"));
  say(ids.length > 0 ? "Loading…" : "Choose a request to see what it would do.");
}

export async function refresh() {
  const wanted = current;
  try {
    if (wanted.views) return void (await Promise.all(wanted.views.map((view) => view.refresh())));
    wanted.views = await Promise.all(wanted.ids.map(RequestView.load));
    if (wanted === current) show(wanted.views);
  } catch (error) {
    const refusal = asRefusal(error);
    const isFinal = refusal.kind === "not-found" || refusal.kind === "bad-request";
    if (wanted === current && (isFinal || !wanted.views)) {
      fill(byId("opened"));
      say(`This cannot be shown: ${refusal.message}.`);
    }
    if (!isFinal) throw refusal;
    wanted.views = [];
  }
}

/** @param {RequestView[]} views */
function show(views) {
  const bar = views.length === 1 ? new Actions(views[0]) : new Batch(views);
  say("");
  byId("opened").classList.toggle("several", views.length > 1);
  fill(byId("opened"), ...views.map((view) => view.element), bar.element);
  scrollTo(0, 0);
  views[0].element.focus({ preventScroll: true });
}
