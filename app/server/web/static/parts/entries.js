/** Lists of corpora, models and comparisons. */

import { find, getAll } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, moment, nameOf, path } from "../core/format.js";
import { factLine, shortList, statusTag } from "./layout.js";

/** The query for one version of each model. */
export const CURRENT = { superseded: false };

/**
 * A list of links to things, each with a line of facts.
 * @template {{status: string, created_at: string}} T
 * @param {T[]} items
 * @param {(item: T) => {href: string, title: string, facts: import("../core/dom.js").Child[]}} describe
 */
export function entryList(items, describe) {
  const entry = (/** @type {T} */ item) => {
    const { href, title, facts } = describe(item);
    const link = h("a.cover", { href, dir: "auto" }, title);
    return h("li", link, " ", statusTag(item.status), factLine(...facts, moment(item.created_at)));
  };
  return shortList("ul.entries", items, entry, 12);
}

/** @type {(model: any, corpus: any) => string} */
export function modelTitle(model, corpus) {
  return model.name ?? (corpus ? `Topics of ${nameOf(corpus)}` : "Unnamed model");
}

/** @type {(models: any[], corpora: any[], aliases: any[]) => import("../core/dom.js").Child} */
export function modelList(models, corpora, aliases) {
  const corpusById = new Map(corpora.map((corpus) => [corpus.id, corpus]));
  return entryList(models, (model) => ({
    href: path`#/models/${model.id}`,
    title: modelTitle(model, corpusById.get(model.corpus_id)),
    facts: [
      topicCount(model),
      model.n_documents && count(model.n_documents, "document"),
      model.base_model_id && "retrained",
      model.n_edits > 0 && count(model.n_edits, "edit"),
      aliasFact(model, aliases),
    ],
  }));
}

export const topicCount = (model) =>
  model.n_topics && count(model.n_topics - (model.n_emptied_topics ?? 0), "topic");

/** Every alias, with its `model`. Those among `known` need no request. */
export async function allAliases(/** @type {any[]} */ known, /** @type {AbortSignal} */ signal) {
  const withModel = async (alias) => {
    const isIts = ({ id }) => id === alias.model_id;
    const model = known.find(isIts) ?? (await find("models", alias.model_id, signal));
    return { ...alias, model };
  };
  return Promise.all((await getAll("aliases", {}, signal)).map(withModel));
}

/** @type {(model: any, aliases: any[]) => string} Aliases need their `model`. */
export function aliasFact(model, aliases) {
  const own = aliases.filter((alias) => alias.model?.lineage_id === model.lineage_id);
  const groups = Map.groupBy(own, (alias) => alias.model_id === model.id);
  const fact = (isHere, lead) =>
    groups.has(isHere) &&
    `${lead} as ${groups
      .get(isHere)
      .map(({ name }) => name)
      .join(", ")}`;
  return [fact(true, "in use"), fact(false, "another version is in use")]
    .filter(Boolean)
    .join("; ");
}

/** The corpora that can be trained on or tagged, as `select` takes them, after one for no choice. */
export function corpusOptions(/** @type {any[]} */ corpora) {
  const option = (corpus) => [
    corpus.id,
    `${nameOf(corpus)} (${count(corpus.n_documents, "document")})`,
  ];
  return [
    ["", "Choose one"],
    ...corpora.filter(({ status }) => status === "succeeded").map(option),
  ];
}
