/** The blocks that pages are made of. */

import { h, uniqueId } from "../core/dom.js";

/** @typedef {import("../core/dom.js").Child} Child */

const STATUSES = { queued: "Waiting", running: "Running", failed: "Failed", canceled: "Canceled" };

/** @type {(title: string, ...facts: Child[]) => HTMLElement} */
export function pageHead(title, ...facts) {
  return h("header.page-head", h("h1", { dir: "auto" }, title), factLine(...facts));
}

/** Short facts on one line. @type {(...facts: Child[]) => HTMLElement} */
export function factLine(...facts) {
  return h(
    "p.facts",
    facts.filter(Boolean).map((fact) => h("span", fact)),
  );
}

/** @type {(title: string, lead: Child, ...content: Child[]) => HTMLElement} */
export function card(title, lead, ...content) {
  const id = uniqueId();
  const head = h("header", h("h2", { id }, title), lead && h("p.muted", lead));
  return h("section.card.stack", { "aria-labelledby": id }, head, content);
}

/** @type {(summary: string, ...content: Child[]) => HTMLDetailsElement} */
export function folded(summary, ...content) {
  return h("details", h("summary", summary), h("div.stack", content));
}

/** A table that scrolls by itself where it is wider than the page. */
export function table(/** @type {string} */ label, /** @type {Child[]} */ heads, rows) {
  const head = h(
    "tr",
    heads.map((cell) => h("th", { scope: "col" }, cell)),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      row.map((cell) => h("td", { dir: "auto" }, cell)),
    ),
  );
  return h(
    "div.scroller",
    { tabindex: 0, role: "group", "aria-label": label },
    h("table", h("thead", head), h("tbody", body)),
  );
}

/** Nothing for what has succeeded, which is the usual state. */
export function statusTag(/** @type {string} */ status) {
  return (
    status !== "succeeded" && h("span.tag", { "data-status": status }, STATUSES[status] ?? status)
  );
}

/**
 * A list that starts short, with a button for the rest.
 * @template T
 * @param {string} tag
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} draw
 * @param {number} first
 */
export function shortList(tag, items, draw, first) {
  const list = h(tag, items.slice(0, first).map(draw));
  const showAll = () => {
    list.append(...items.slice(first).map(draw));
    const next = list.children[first];
    const target = next.querySelector("a, button") ?? Object.assign(next, { tabIndex: -1 });
    target.focus({ preventScroll: true });
    more.remove();
  };
  const more = h("button.more", { type: "button", onclick: showAll }, `Show all ${items.length}`);
  return [list, items.length > first && more];
}
