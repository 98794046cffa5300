/** Excerpts of documents, each leading to the reader. */

import { get, ifMissing } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, dateOf, path, withQuery } from "../core/format.js";
import { factLine } from "./layout.js";

export const EXCERPT_CHARACTERS = 280;

/** @type {(modelId: string, query: {document?: string, pasted?: number, topic?: number, page?: number}) => string} */
export const readerAddress = (modelId, query) => withQuery(path`#/models/${modelId}/read`, query);

/** @type {(corpusId: string, id: string, signal: AbortSignal) => Promise<any>} Null if it has none. */
export const findDocument = (corpusId, id, signal) =>
  get(path`corpora/${corpusId}/document`, { id }, signal).catch(ifMissing);

/**
 * @param {{id: string, text: string, date: string | null, truncated?: boolean, n_copies?: number}} hit
 * @param {string | null} href
 * @param {...import("../core/dom.js").Child} facts
 */
export function excerpt(hit, href, ...facts) {
  const title = h(href ? "a.cover" : "strong", { href, dir: "auto" }, hit.id);
  const copies = hit.n_copies > 1 && `in ${count(hit.n_copies, "row")}`;
  return h(
    "li",
    factLine(title, ...facts, dateOf(hit.date), copies),
    h("p.excerpt", { dir: "auto" }, hit.text || "(no text)", hit.truncated && "…"),
  );
}
