// A request as a row of a list.

import { el } from "./dom.js";
import { me } from "./session.js";
import { badge } from "./standing.js";
import { shown, whoCalled } from "./text.js";
import { when } from "./time.js";

/** @import { Outline } from "./types.js" */

/**
 * @param {Outline} request
 * @param {(time: string) => string} wordTime
 */
export function showOutline(request, wordTime) {
  const { tool, name, summary, gist, standing, needs, people, mine, created_at } = request;
  const isPending = standing === "pending";
  const facts = [
    summary && tool,
    whoCalled(request),
    !me.manifest && name,
    isPending && !mine && `needs ${needs}`,
    people,
  ];
  return [
    el(
      "span",
      { className: "title" },
      summary ? shown(summary) : el("code", {}, shown(tool)),
      !summary && shown(` ${gist ?? ""}`, "soft"),
    ),
    el("time", { dateTime: created_at, title: when(created_at) }, wordTime(created_at)),
    el("span", { className: "facts" }, !isPending && badge(standing), " ", shown(facts.filter(Boolean).join(" · "))),
  ];
}
