import { h, uniqueId } from "../core/dom.js";

/**
 * Asks a question in a modal dialog. Escape says no.
 * @param {string} title
 * @param {string} yes The label of the button that agrees.
 * @param {import("../core/dom.js").Child} content
 * @returns {Promise<boolean>}
 */
export function ask(title, yes, content, { dangerous = false } = {}) {
  const id = uniqueId();
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    dialog.close("yes");
  };
  const buttons = h(
    "div.row.end",
    h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
    h(dangerous ? "button.danger" : "button.primary", yes),
  );
  const dialog = h(
    "dialog",
    { "aria-labelledby": id },
    h("form.stack", { onsubmit }, h("h2", { id }, title), content, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}
