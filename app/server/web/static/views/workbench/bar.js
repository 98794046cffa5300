/** What the workbench's three views have at the top. */

import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, number, path, withQuery } from "../../core/format.js";
import { may } from "../../core/session.js";
import { hasSeveral } from "../../parts/topics.js";
import { decisionsOf } from "./decisions.js";
import { lastMove } from "./editing.js";
import { undoControls } from "./undo.js";

const VIEWS = { Rows: "workbench", Review: "review", History: "history" };
const MOST_DESTINATIONS = 3;

/**
 * `update` makes the links carry the address's filter, and counts the decisions that are waiting.
 * @param {import("../model/frame.js").ModelVisit} visit
 * @param {keyof VIEWS} current
 * @param {Function} [unsent] As `undoControls` takes it.
 * @returns {HTMLElement & {update: () => void}}
 */
export function workbenchBar(visit, current, unsent) {
  const { model, corpus } = visit;
  const nav = h("nav.switch", { "aria-label": "Workbench" });
  const undo = may("write") ? undoControls(visit, unsent) : null;
  const update = () => {
    undo?.update();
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
  return Object.assign(h("div.row", nav, undo), { update });
}

/** The workbench's list of the rows whose topics in one version differ from those in another. */
export function movedAddress(/** @type {string} */ id, /** @type {string} */ since, topic) {
  return withQuery(path`#/models/${id}/workbench`, { moved_since: since, topic });
}

/** Says how many rows this tab's last step moved, and leads to them. */
export async function movedRows({ model, corpus, topics, signal }) {
  const { since, notes } = lastMove(model) ?? {};
  if (!since || !corpus) return null;
  const query = { moved_since: since, limit: 1, max_chars: 0 };
  // The earlier version may be gone, and the page can do without this.
  const page = await get(path`models/${model.id}/documents`, query, signal).catch(() => null);
  if (!page) return null;
  const link = (label, topic) => h("a", { href: movedAddress(model.id, since, topic) }, label);
  const destination = ({ topic, count: n }) =>
    link([`${number(n)} to “`, h("bdi", topics[topic].name), "”"], topic);
  const isSeveral = hasSeveral(model); // then a row's tags do not say where it went
  const what = isSeveral ? "gained or lost a tag" : "changed topic";
  return h(
    "div.moved",
    h("strong", `${page.n_matching ? count(page.n_matching, "row") : "No row"} ${what}.`),
    page.n_matching > 0 && link("Check them"),
    !isSeveral && page.topic_counts.slice(0, MOST_DESTINATIONS).map(destination),
    notes.map((note) => h("span.muted", note)),
  );
}
