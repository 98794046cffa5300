/** What storing an upload will do, said before, on the button, and after. */

import { h } from "../../core/dom.js";
import { count, number, path } from "../../core/format.js";
import { notice } from "../../parts/states.js";

/** @typedef {import("./page.js").Target} Target */

const documents = (n) => count(n, "document");

/** The button's label, or null if nothing would change. @type {(report: any, target: Target) => string | null} */
export function promise({ n_documents: nAdded, n_replaced: nReplaced }, { corpus, model }) {
  if (!corpus) return `${model ? "Tag" : "Upload"} ${documents(nAdded)}`;
  if (!nAdded) return nReplaced ? `Replace ${documents(nReplaced)}` : null;
  return `Add ${documents(nAdded)}${nReplaced ? ` and replace ${number(nReplaced)}` : ""}`;
}

/** @type {(report: any, target: Target) => import("../../core/dom.js").Child} */
export function effectsNotice({ n_documents, n_replaced, n_redated, n_skipped }, { corpus }) {
  if (corpus && !n_documents && !n_replaced) {
    const back = h("a.button", { href: path`#/corpora/${corpus.id}` }, "Back to the corpus");
    return notice(
      "Nothing to add",
      h("p", "The corpus already has every one of these rows."),
      back,
    );
  }
  const effects = [
    n_replaced > 0 && `${count(n_replaced, "row")} will overwrite an earlier one with the same id.`,
    n_redated > 0 && `${number(n_redated)} of those will change its date.`,
    n_skipped > 0 && `${count(n_skipped, "repeated row")} will be left out.`,
  ].filter(Boolean);
  const items = effects.map((effect) => h("li", effect));
  return items.length > 0 && notice("Before you go on", h("ul", items));
}

/** A job's reply has no counts, so those of the dry run stand in. */
export function receipt(/** @type {any} */ report, /** @type {any} */ reply) {
  const nAdded = reply.n_added ?? report.n_documents;
  const nReplaced = reply.n_replaced ?? report.n_replaced;
  if (!nAdded) return `${documents(nReplaced)} replaced.`;
  return `${documents(nAdded)} added${nReplaced ? `, and ${number(nReplaced)} replaced` : ""}.`;
}
