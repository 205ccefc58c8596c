import { get } from "./api.js";
import { row, showRequest } from "./details.js";
import { byId, el } from "./dom.js";
import { stringify } from "./json.js";
import { badge, isLive, label } from "./standing.js";
import { cut, shown } from "./text.js";
import { attempt } from "./trouble.js";

/** @import { ApprovalRequest } from "./types.js" */

const PAGE = 100;
let limit = PAGE;

/** @param {ApprovalRequest} request */
function requestRow(request) {
  const edited = request.decision?.edited_arguments;
  return row(() => showRequest(request), request.created_at,
    shown(request.tool, "tool"),
    shown(request.caller),
    badge(label(request)),
    shown(request.revoked_by ?? request.decision?.decided_by ?? ""),
    el("span", {}, Boolean(edited) && el("em", {}, "edited "),
      shown(cut(stringify(edited ?? request.arguments, null), 200), "code")));
}

export async function load() {
  /** @type {ApprovalRequest[]} */
  const requests = await get(`requests?all=true&limit=${limit}`);
  byId("history-rows").replaceChildren(...requests.filter((request) => !isLive(request)).map(requestRow));
  byId("history-more").hidden = requests.length < limit;
}

byId("history-refresh").onclick = () => attempt(load);
byId("history-more").onclick = () => {
  limit += PAGE;
  attempt(load);
};
