/** What all of a model's pages share: its heading, its tabs, and the wait while it trains. */

import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, moment, nameOf, path } from "../../core/format.js";
import { go, refresh } from "../../core/router.js";
import { deleteButton } from "../../parts/actions.js";
import { endedBadly, isUnderWay, jobProgress } from "../../parts/job.js";
import { card, pageHead } from "../../parts/layout.js";

/**
 * @typedef {object} ModelData
 * @property {any} model
 * @property {any} corpus Null if it was deleted, or the model was imported.
 * @property {import("../../parts/topics.js").Topic[]} topics By number.
 */

/** @typedef {import("../../core/router.js").Visit & ModelData} ModelVisit */
/** @typedef {(visit: ModelVisit) => Promise<import("../../core/dom.js").Child>} ModelView */

const TABS = {
  Topics: "",
  Reader: "/read",
  Trends: "/trends",
  Downloads: "/downloads",
  Manage: "/manage",
};

export const NO_CORPUS =
  "This model's corpus is not here: it was deleted, or the model was imported.";

/**
 * @param {keyof TABS} tab
 * @param {ModelView} view
 * @returns {import("../../core/router.js").Page}
 */
export function modelPage(tab, view) {
  return async (visit) => {
    const { signal } = visit;
    const model = await get(path`models/${visit.params.id}`, {}, signal);
    const isReady = model.status === "succeeded";
    const [corpus, topics] = await Promise.all([
      findCorpus(model.corpus_id, signal),
      isReady && get(path`models/${model.id}/topics`, { top_n: 10, rank: "relevance" }, signal),
    ]);
    if (!isReady)
      return h("div.narrow.stack", heading(model, corpus), unfinished(model, corpus, signal));
    const content = await view({ ...visit, model, corpus, topics: topics.items });
    return [h("div", heading(model, corpus), tabs(model, tab)), content];
  };
}

export function deleteModelButton(/** @type {{id: string}} */ model) {
  const consequence = "Its topics, their names and its tagged rows go. The corpus stays.";
  return deleteButton("model", path`models/${model.id}`, consequence, () => go("#/"));
}

async function findCorpus(id, signal) {
  try {
    return id && (await get(path`corpora/${id}`, {}, signal));
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
}

function heading(model, corpus) {
  const source = corpus && h("a", { href: path`#/corpora/${corpus.id}` }, nameOf(corpus));
  return pageHead(
    model.name ?? (corpus?.name ? `Topics of ${corpus.name}` : model.id),
    count(model.n_topics, "topic"),
    model.n_documents && count(model.n_documents, "document"),
    source && ["from ", source],
    moment(model.created_at),
  );
}

function tabs(model, current) {
  const link = ([name, suffix]) => {
    const href = path`#/models/${model.id}` + suffix;
    return h("a", { href, "aria-current": name === current ? "page" : null }, name);
  };
  return h("nav.tabs", { "aria-label": "Model" }, Object.entries(TABS).map(link));
}

function unfinished(model, corpus, signal) {
  if (isUnderWay(model)) {
    const lead = "You can leave this page: the training goes on.";
    return card("Training", lead, jobProgress(model.job_id, signal, refresh));
  }
  const again = corpus && h("a.button", { href: path`#/corpora/${corpus.id}` }, "Train again");
  return [endedBadly(model), h("div.row", again, deleteModelButton(model))];
}
