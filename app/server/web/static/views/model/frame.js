/** What all of a model's pages share: its heading, its tabs, and the wait while it trains. */

import { find, get, getAll } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, moment, nameOf, path, withQuery } from "../../core/format.js";
import { readBy } from "../../core/labels.js";
import { leave, refresh } from "../../core/router.js";
import { may } from "../../core/session.js";
import { deleteButton } from "../../parts/actions.js";
import { aliasFact, modelTitle, topicCount } from "../../parts/entries.js";
import { endedBadly, isUnderWay, jobProgress } from "../../parts/job.js";
import { card, pageHead } from "../../parts/layout.js";
import { notice, weakKey } from "../../parts/states.js";
import { inUse } from "../../parts/topics.js";
import { trainingForm } from "../../parts/training_form.js";
import { inVersion } from "../workbench/editing.js";

/**
 * @typedef {object} ModelData
 * @property {any} model For an `infer` key, only `n_topics` and, as `id`, its name in the address.
 * @property {string} title
 * @property {any} corpus Null if it was deleted, the model was imported, or the key cannot see it.
 * @property {any[]} versions Of this model, newest first.
 * @property {any[]} aliases Of every model. Those of its versions have their `lineage_id`.
 * @property {import("../../parts/topics.js").Topic[]} topics By number.
 * @property {any} [tally] Of the corpus as it is now: `n_documents` with a topic, `n_unsure`
 *   of those, and `n_without_topic`.
 */

/** @typedef {import("../../core/router.js").Visit & ModelData} ModelVisit */
/** @typedef {(visit: ModelVisit) => Promise<import("../../core/dom.js").Child>} ModelView */

/** Each with the end of its address, and the scope that it needs. */
const TABS = {
  Topics: ["", "infer"],
  Findings: ["/changes", "read"],
  Workbench: ["/workbench", "read"],
  Reader: ["/read", "infer"],
  Trends: ["/trends", "read"],
  Downloads: ["/downloads", "read"],
  Manage: ["/manage", "read"],
};
const TOP_WORDS = { top_n: 10, rank: "relevance" };

export const NO_CORPUS =
  "This model's corpus is not here: it was deleted, or the model was imported.";

/**
 * @param {keyof TABS} tab
 * @param {ModelView} view
 * @returns {import("../../core/router.js").Page}
 */
export function modelPage(tab, view) {
  return async (visit) => {
    const data = await (may("read") ? everything : topicsAlone)(visit.params.id, visit.signal);
    if (!data.topics) return h("div.narrow.stack", heading(data), await unfinished(data, visit));
    const content = may(TABS[tab][1]) ? await view({ ...visit, ...data }) : weakKey(refresh);
    return [h("div", heading(data), tabs(data.model, tab)), supersededNotice(data), content];
  };
}

export function deleteModelButton(/** @type {any} */ model) {
  const consequence =
    "Its topics, their names, its history and its tagged rows go. The corpus stays.";
  // An edit that has failed goes alone.
  const route = withQuery(path`models/${model.id}`, { lineage: model.status === "succeeded" });
  return deleteButton("model", route, consequence, () => leave("#/"));
}

async function everything(reference, signal) {
  const model = await get(path`models/${reference}`, {}, signal);
  const { lineage_id } = model;
  const [corpus, all, everyAlias, topics] = await Promise.all([
    find("corpora", model.corpus_id, signal),
    getAll("models", { lineage_id }, signal),
    getAll("aliases", {}, signal),
    model.status === "succeeded" && get(path`models/${model.id}/topics`, TOP_WORDS, signal),
  ]);
  const versions = all.filter(({ status }) => status === "succeeded");
  const aliases = everyAlias.map((alias) =>
    versions.some(({ id }) => id === alias.model_id) ? { ...alias, lineage_id } : alias,
  );
  const title = modelTitle(model, corpus);
  const data = { model, title, corpus, versions, aliases, topics: topics.items };
  return corpus && topics ? withCounts(data, signal) : data;
}

/** Sizes come from the same count as the trends, so the two agree after rows are added too. */
async function withCounts(data, signal) {
  const query = { by: "all" };
  const reply = await get(path`models/${data.model.id}/trends`, query, signal);
  const [{ topics: listed, n_documents, n_unsure, n_without_topic }] = reply.items;
  const sizes = new Map(listed.map((size) => [size.topic, size]));
  const topics = data.topics.map((topic) => {
    const { count = 0, n_unsure = 0, document_share } = sizes.get(topic.topic) ?? {};
    return { ...topic, n_documents: count, n_unsure, document_share: document_share ?? 0 };
  });
  const tally = { n_documents, n_unsure, n_without_topic };
  return { ...data, topics, tally };
}

async function topicsAlone(reference, signal) {
  const { model_id, items } = await get(path`models/${reference}/topics`, TOP_WORDS, signal);
  const model = { id: reference, n_topics: inUse(items).length };
  const title = reference === model_id ? "Topic model" : reference;
  return { model, title, corpus: null, versions: [], aliases: [], topics: items };
}

function heading({ model, title, corpus, aliases }) {
  const source = corpus && h("a", { href: path`#/corpora/${corpus.id}` }, nameOf(corpus));
  return pageHead(
    title,
    topicCount(model),
    model.n_documents && [
      `learned from ${count(model.n_documents, "document")}`,
      source && [" of ", source],
    ],
    !model.n_documents && source && ["from ", source],
    model.status === "succeeded" && readBy(model),
    model.n_edits > 0 &&
      h("a", { href: path`#/models/${model.id}/history` }, count(model.n_edits, "edit")),
    aliasFact(model, aliases),
    model.created_at && moment(model.created_at),
  );
}

function supersededNotice({ model, versions }) {
  const current = model.superseded && versions.find((version) => !version.superseded);
  if (!current) return null;
  const link = h("a", { href: inVersion(current) }, "Go to the current version");
  return notice("This is not the current version of this model", link);
}

function tabs(model, current) {
  const link = ([name, [suffix, scope]]) => {
    const href = path`#/models/${model.id}` + suffix;
    const label = name === "Manage" && !may("write") ? "Settings" : name;
    return may(scope) && h("a", { href, "aria-current": name === current ? "page" : null }, label);
  };
  return h("nav.tabs", { "aria-label": "Model" }, Object.entries(TABS).map(link));
}

async function unfinished({ model, corpus }, { signal }) {
  if (isUnderWay(model)) {
    const lead = "You can leave this page: the training goes on.";
    return card("Training", lead, jobProgress(model.job_id, signal, refresh));
  }
  const again =
    may("write") && corpus && !model.parent_model_id && (await secondTry(model, signal));
  return [endedBadly(model), again, deleteModelButton(model)];
}

async function secondTry(model, signal) {
  const training = trainingForm({
    draft: `again ${model.id}`,
    corpusId: () => model.corpus_id,
    like: model,
    base: await find("models", model.base_model_id, signal),
    label: "Train again",
  });
  return card("Another try", "These are the settings that you chose.", training);
}
