/** Lists of corpora, models and comparisons. */

import { h } from "../core/dom.js";
import { count, moment, nameOf, path } from "../core/format.js";
import { factLine, shortList, statusTag } from "./layout.js";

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
      count(model.n_topics, "topic"),
      model.n_documents && count(model.n_documents, "document"),
      model.base_model_id && "retrained",
      aliasFact(model, aliases),
    ],
  }));
}

/** @type {(model: {id: string}, aliases: any[]) => string | false} */
export function aliasFact(model, aliases) {
  const names = aliases.filter((alias) => alias.model_id === model.id).map(({ name }) => name);
  return names.length > 0 && `in use as ${names.join(", ")}`;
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
