/** Buttons and forms that call the API: each runs once at a time and shows its own failure. */

import { download, remove } from "../core/api.js";
import { fill, h, toast } from "../core/dom.js";
import { may } from "../core/session.js";
import { ask } from "./dialog.js";
import { failure, warnings } from "./states.js";

/**
 * @param {string} label
 * @param {() => Promise<unknown>} act
 * @param {import("../core/dom.js").Child[]} fields
 * @returns {HTMLFormElement}
 */
export function form(label, act, ...fields) {
  const button = h("button.primary", { onclick: ignoreSecondClick }, label);
  const outcome = h("div.outcome");
  const run = guarded(button, outcome, act);
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    run();
  };
  const element = h("form.stack", { onsubmit }, fields, h("div.submit", button), outcome);
  // The browser cannot point at a bad value that is folded away.
  const unfold = (event) => event.target.closest("details")?.setAttribute("open", "");
  element.addEventListener("invalid", unfold, true);
  return element;
}

/** A form on one line. @type {typeof form} */
export function inlineForm(label, act, ...fields) {
  return Object.assign(form(label, act, ...fields), { className: "inline" });
}

/**
 * @param {string} label
 * @param {() => Promise<unknown>} act An element that it returns is shown below the button.
 */
export function action(label, act, tag = "button") {
  const button = h(tag, { type: "button" }, label);
  const outcome = h("div.outcome");
  const run = guarded(button, outcome, act);
  button.addEventListener("click", (event) => ignoreSecondClick(event) || run());
  return h("div.action", button, outcome);
}

/** @type {(label: string, route: string, filename: string, tag?: string) => HTMLElement} */
export function downloadButton(label, route, filename, tag) {
  return action(label, async () => warnings(await download(route, filename)), tag);
}

/**
 * Nothing, for a key that may not delete.
 * @param {string} kind As in "model".
 * @param {string} route
 * @param {string} consequence
 * @param {() => unknown} afterwards
 */
export function deleteButton(kind, route, consequence, afterwards) {
  const act = async () => {
    const warning = h("p", `${consequence} This cannot be undone.`);
    if (!(await ask(`Delete this ${kind}?`, "Delete", warning, { dangerous: true }))) return;
    const wasThere = await remove(route);
    toast(wasThere ? `The ${kind} is deleted.` : `This workspace has no such ${kind} any more.`);
    afterwards();
  };
  return may("write") && action(`Delete ${kind}`, act, "button.caution");
}

/** The first of a double click may be done by then, or have put another button in its place. */
function ignoreSecondClick(/** @type {MouseEvent} */ event) {
  if (event.detail > 1) event.preventDefault();
  return event.defaultPrevented;
}

function guarded(button, outcome, act) {
  return async function run() {
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true"; // `disabled` would drop the keyboard's focus
    if (outcome.contains(document.activeElement)) button.focus({ preventScroll: true });
    fill(outcome);
    try {
      const note = await act();
      if (note instanceof Node) fill(outcome, note);
    } catch (error) {
      if (error.name !== "AbortError") fill(outcome, failure(error, run));
    } finally {
      button.ariaDisabled = "false";
    }
  };
}
