/** What shows while something loads, when there is nothing, and when it fails. */

import { Problem } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { askForKey } from "../core/session.js";
import { explained, warningText } from "../core/wording.js";
import { prose } from "./prose.js";

/** @typedef {import("../core/dom.js").Child} Child */

export const loading = (text = "Loading…") => h("p.loading", { role: "status" }, text);

/** @type {(...content: Child[]) => HTMLElement} */
export const empty = (...content) => h("p.empty", content);

/** @type {(title: string, ...content: Child[]) => HTMLElement} */
export const notice = (title, ...content) => h("div.notice", h("strong", title), content);

/** A reply's `warning_details`, if it has any. */
export function warnings(/** @type {{code: string, message: string}[]} */ details) {
  const items = details.map((warning) => h("li", prose(warningText(warning))));
  return items.length > 0 && notice("Worth knowing", h("ul", items));
}

/** Stands in for what the key may not see or do. @param {() => unknown} onNewKey */
export function weakKey(onNewKey) {
  const { title, message } = explained({ code: "forbidden", title: "This needs another key" });
  const onclick = async () => (await askForKey()) && onNewKey();
  return notice(
    title,
    h("p", message),
    h("button", { type: "button", onclick }, "Use another key"),
  );
}

/**
 * @param {Error} error
 * @param {() => unknown} [retry]
 */
export function failure(error, retry) {
  if (!(error instanceof Problem)) console.error(error);
  const { status = 0 } = /** @type {Problem} */ (error);
  const { title = "Something went wrong", message } = explained(error);
  const changeKey = async () => (await askForKey()) && retry();
  const button = (label, onclick) => retry && h("button", { type: "button", onclick }, label);
  return h(
    "div.notice.failure",
    { role: "alert" },
    h("strong", title),
    h("p", prose(message)),
    status === 403 && button("Use another key", changeKey),
    status === 401 && button("Sign in", retry),
    (status === 0 || status === 429 || status >= 500) && button("Try again", retry),
  );
}

/**
 * A part of a page that loads by itself. `reload()` supersedes a load that is under way, and
 * leaves the old content in place until the new is ready.
 * @param {AbortSignal} pageSignal
 * @param {(signal: AbortSignal) => Promise<Child>} load
 * @returns {HTMLElement & {reload: () => Promise<void>, loaded: Promise<void>}}
 */
export function region(pageSignal, load, placeholder = loading()) {
  const element = h("div.region.stack", placeholder);
  let latest = new AbortController();
  element.reload = async () => {
    latest.abort();
    latest = new AbortController();
    const signal = AbortSignal.any([pageSignal, latest.signal]);
    element.ariaBusy = "true";
    const failed = (error) => !signal.aborted && failure(error, element.reload);
    const content = await load(signal).catch(failed);
    if (signal.aborted) return;
    fill(element, content);
    element.ariaBusy = "false";
  };
  element.loaded = element.reload();
  return element;
}
