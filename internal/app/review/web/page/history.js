// The requests that are no longer open.

import { el } from "./dom.js";
import { Listing, only } from "./listing.js";
import { showOutline } from "./outline.js";
import { requestLink } from "./route.js";
import { when } from "./time.js";

/** @import { Outline } from "./types.js" */

/** @type {Listing<Outline>} */
export const past = new Listing({
  name: "history",
  none: "No request has finished yet.",
  query: (filters) => only(filters, "search"),
  cursor: ({ id }) => id,
  row: (request) => el("li", {}, el("a", { href: requestLink(request.id) }, ...showOutline(request, when))),
});
