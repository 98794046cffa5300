/** The tagged rows that a page shows: the model's own, or with `?batch=` those of a later tagging. */

import { find } from "../../core/api.js";
import { path, withQuery } from "../../core/format.js";
import { NO_CORPUS } from "./frame.js";

/**
 * @typedef {object} Source
 * @property {any} corpus Without it, `absence` says why.
 * @property {string} absence
 * @property {string | null} batch
 * @property {string} route To which `/documents`, `/trends` and the like are added.
 */

/** @type {(visit: import("./frame.js").ModelVisit) => Promise<Source>} */
export async function findSource({ model, corpus, batch, query, signal }) {
  if (!query.get("batch")) {
    const absence = `${NO_CORPUS} Any other that it has tagged is under Downloads, with its rows and trends.`;
    return { corpus, absence, batch: null, route: path`models/${model.id}` };
  }
  const isUsable = batch?.status === "succeeded";
  return {
    corpus: isUsable && (await find("corpora", batch.corpus_id, signal)),
    absence: "This tagging is unfinished, or it or its corpus has been deleted. See Downloads.",
    batch: query.get("batch"),
    route: path`batches/${batch?.id}`,
  };
}

/** Of one of a model's pages. @type {(modelId: string, view: string, batch?: string | null) => string} */
export function sourceAddress(modelId, view, batch) {
  return withQuery(path`#/models/${modelId}/${view}`, { batch });
}
