/** What the workbench's three views have at the top. */

import { h } from "../../core/dom.js";
import { number, path } from "../../core/format.js";
import { may } from "../../core/session.js";
import { decisionsOf } from "./decisions.js";
import { undoControls } from "./undo.js";

const VIEWS = { Rows: "workbench", Review: "review", History: "history" };

/**
 * `update` makes the links carry the address's filter, and counts the decisions that are waiting.
 * @param {import("../model/frame.js").ModelVisit} visit
 * @param {keyof VIEWS} current
 * @returns {HTMLElement & {update: () => void}}
 */
export function workbenchBar(visit, current) {
  const { model, corpus } = visit;
  const nav = h("nav.switch", { "aria-label": "Workbench" });
  const update = () => {
    const query = new URLSearchParams(location.hash.split("?")[1]);
    const nWaiting = decisionsOf(visit).size;
    const link = ([name, suffix]) => {
      const href = path`#/models/${model.id}/${suffix}` + (query.size ? `?${query}` : "");
      const waiting = name === "Review" && nWaiting > 0;
      const tag = waiting && [" ", h("span.tag.warn", `${number(nWaiting)} to apply`)];
      return h("a", { href, "aria-current": name === current ? "page" : null }, name, tag);
    };
    const isOffered = ([name]) => name !== "Review" || (corpus && may("write"));
    nav.replaceChildren(...Object.entries(VIEWS).filter(isOffered).map(link));
  };
  update();
  return Object.assign(h("div.bench-bar", nav, may("write") && undoControls(visit)), { update });
}
