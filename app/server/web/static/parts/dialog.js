import { fill, h, uniqueId } from "../core/dom.js";
import { failure } from "./states.js";

/**
 * Asks a question in a modal dialog. Escape says no, and so does leaving the page.
 * @param {string} title
 * @param {string} yes The label of the button that agrees, or "" for none.
 * @param {import("../core/dom.js").Child} content
 * @param {object} [options]
 * @param {boolean} [options.dangerous]
 * @param {string} [options.no] The label of the button that declines.
 * @param {string} [options.other] The label of a second way to agree.
 * @param {() => Promise<unknown>} [options.check] If it fails, the dialog stays and says why.
 * @returns {Promise<string>} The label that was chosen, or "" for no.
 */
export function ask(title, yes, content, { dangerous = false, no = "Cancel", other, check } = {}) {
  const id = uniqueId();
  const outcome = h("div.outcome");
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (agree.ariaDisabled === "true") return;
    agree.ariaDisabled = "true";
    try {
      await check?.();
      dialog.close(yes);
    } catch (error) {
      if (error.name === "AbortError") dialog.close("");
      else fill(outcome, failure(error));
    } finally {
      agree.ariaDisabled = "false";
    }
  };
  const closer = (label, answer) =>
    h("button", { type: "button", onclick: () => dialog.close(answer) }, label);
  const agree = h(dangerous ? "button.danger" : "button.primary", yes);
  const buttons = h("div.row.end", closer(no, ""), other && closer(other, other), yes && agree);
  const dialog = h(
    "dialog",
    { "aria-labelledby": id },
    h("form.stack", { onsubmit }, h("h2", { id, dir: "auto" }, title), content, outcome, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
  const decline = () => dialog.close("");
  addEventListener("hashchange", decline);
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      removeEventListener("hashchange", decline);
      dialog.remove();
      resolve(dialog.returnValue);
    });
  });
}
