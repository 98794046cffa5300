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
export function effectsNotice(report, { corpus }) {
  const { n_documents, n_replaced, n_redated, n_skipped, n_repeated } = report;
  const nForId = Math.max(n_skipped - n_repeated, 0);
  const forId = `${count(nForId, "row")} will be left out only because the id is taken.`;
  if (corpus && !n_documents && !n_replaced) {
    const back = h("a.button", { href: path`#/corpora/${corpus.id}` }, "Back to the corpus");
    const cause = nForId ? forId : "The corpus already has every one of these rows.";
    return notice("Nothing to add", h("p", cause), back);
  }
  const effects = [
    n_replaced > 0 && `${count(n_replaced, "row")} will overwrite an earlier one with the same id.`,
    n_redated > 0 && `${number(n_redated)} of those will change its date.`,
    n_skipped > nForId && `${count(n_skipped - nForId, "repeated row")} will be left out.`,
    nForId > 0 && forId,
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
