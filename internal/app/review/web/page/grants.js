// The standing approvals.

import { asRefusal, post } from "./api.js";
import { decisive } from "./decisive.js";
import { el } from "./dom.js";
import { foldText } from "./fold.js";
import { Listing, only } from "./listing.js";
import { requestLink, viewLink } from "./route.js";
import { me } from "./session.js";
import { badge, by } from "./standing.js";
import { counted, shown } from "./text.js";
import { when } from "./time.js";
import { showNotice } from "./trouble.js";

/** @import { Grant } from "./types.js" */

/** @param {Grant} grant */
async function end({ id, tool }) {
  try {
    await post(`grants/${encodeURIComponent(id)}/revoke`, "");
    showNotice(`The grant for ${tool} has ended. The calls that it covered ask again.`);
  } catch (error) {
    const refusal = asRefusal(error);
    showNotice(`${refusal.inDoubt ? "Not confirmed" : "Not recorded"}: ${refusal.message}.`);
  }
  grants.reload();
}

/** @param {Grant} grant */
function row(grant) {
  const isLive = grant.state === "live";
  const whose = grant.caller + (grant.run_id ? `, in run ${grant.run_id},` : "");
  const may = `${whose} ${isLive ? "may" : "could"} call ${grant.tool} unasked until ${when(grant.expires_at)}`;
  const used =
    grant.uses > 0 ? `${grant.used} of ${counted(grant.uses, "use")} taken` : `${counted(grant.used, "use")} taken`;
  const ended =
    grant.state === "revoked" && (grant.reason ? `ended because ${grant.reason}` : `ended${by(grant.revoked_by)}`);
  const facts = [`granted${by(grant.granted_by)}`, !me.manifest && grant.name, ended].filter(Boolean);
  return el(
    "li",
    { className: "grant" },
    el("p", {}, shown(may + (grant.when ? ", where" : ", with any arguments."))),
    grant.when && foldText(grant.when, "literal"),
    el(
      "p",
      { className: "soft" },
      badge(grant.state),
      " ",
      el("a", { href: viewLink("log", [["search", grant.id]]) }, used),
      shown(` · ${facts.join(" · ")} · `),
      el("a", { href: requestLink(grant.request_id) }, "its request"),
    ),
    isLive && decisive("End it", "danger", () => end(grant)),
  );
}

/** @type {Listing<Grant>} */
export const grants = new Listing({
  name: "grants",
  none: "No grant is live. “Allow the like” on a request makes one.",
  query: (filters) => only(filters, "all"),
  row,
});
