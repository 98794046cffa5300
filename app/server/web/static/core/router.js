/** Shows the page that the address names after its `#`. */

import { failure, notice, weakKey } from "../parts/states.js";
import { fill, h } from "./dom.js";
import { learnScope, may } from "./session.js";

/**
 * @typedef {object} Visit
 * @property {Record<string, string>} params The parts of the path that the pattern names.
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal Aborts when the user moves on.
 */

/** @typedef {(visit: Visit) => Promise<import("./dom.js").Child>} Page */

const main = document.querySelector("main");
/** @type {Record<string, Page>} */
let pages = {};
let current = new AbortController();

/** @param {Record<string, Page>} routes By patterns such as "/models/:id". */
export function startRouter(routes) {
  pages = routes;
  addEventListener("hashchange", () => show({ isNewPage: true }));
  refresh();
}

/** @param {string} address As in "#/models/demo". */
export function go(address) {
  if (location.hash === address) refresh();
  else location.hash = address;
}

/** Goes on from a page whose subject is gone, so that Back does not return to it. */
export function leave(/** @type {string} */ address) {
  location.replace(address);
}

/** @type {(scope: import("./session.js").Scope, page: Page) => Page} */
export function needing(scope, page) {
  return async (visit) =>
    may(scope) ? page(visit) : detour("Not with this key", weakKey(refresh));
}

/** Draws the page again from fresh data. */
export function refresh() {
  return show({ isNewPage: false });
}

/** Notes a choice in the address, so that it survives a reload and can be shared. */
export function remember(/** @type {string} */ address) {
  history.replaceState(null, "", address);
}

async function show({ isNewPage }) {
  current.abort();
  const { signal } = (current = new AbortController());
  main.ariaBusy = "true";
  const content = await draw(signal).catch((error) => !signal.aborted && failedPage(error));
  if (signal.aborted) return;
  const hadFocus = main.contains(document.activeElement);
  const putBack = isNewPage ? null : notePlace();
  fill(main, content);
  const hasPlace = putBack?.();
  main.ariaBusy = "false";
  const headings = [...main.querySelectorAll("[data-title], h1")].reverse();
  document.title = [...headings.map((heading) => heading.textContent), "slda"].join(" · ");
  if (isNewPage) scrollTo(0, 0);
  if (isNewPage || (hadFocus && !hasPlace)) {
    headings[0].tabIndex = -1;
    headings[0].focus({ preventScroll: true });
  }
}

/**
 * What is drawn again gets back its scrolling (`data-scroll`) and the focus (`data-place`).
 * @returns {() => boolean} Does so, and says whether the focus has found its place.
 */
function notePlace() {
  const panes = () => [...main.querySelectorAll("[data-scroll]")];
  const offsets = panes().map((pane) => pane.scrollTop);
  const place = document.activeElement.closest("[data-place]")?.dataset.place;
  return () => {
    panes().forEach((pane, index) => (pane.scrollTop = offsets[index] ?? 0));
    const target = place && main.querySelector(`[data-place="${place}"]`);
    target?.focus({ preventScroll: true });
    return target === document.activeElement;
  };
}

async function draw(signal) {
  await learnScope();
  const [, route, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  for (const [pattern, page] of Object.entries(pages)) {
    const match = (route || "/").match(`^${pattern.replace(/:(\w+)/g, "(?<$1>[\\w.~-]+)")}/?$`);
    if (match) return page({ params: match.groups, query: new URLSearchParams(query), signal });
  }
  return detour("Nothing here", notice("No page has this address", h("p", "It may be mistyped.")));
}

function failedPage(error) {
  if (error.status === 401) return detour("Sign in", failure(error, refresh));
  if (error.code !== "not_found")
    return detour("This page cannot be shown", failure(error, refresh));
  const cause = h("p", "It has been deleted, or the address is mistyped.");
  return detour("Nothing here", notice("What this page showed is not here", cause));
}

function detour(title, reason) {
  const onward = h("div", h("a.button", { href: "#/" }, "Go to the library"));
  return h("div.narrow.stack", h("h1", title), reason, onward);
}
