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

/** @param {any[]} models */
export function modelList(models) {
  return entryList(models, (model) => ({
    href: path`#/models/${model.id}`,
    title: nameOf(model),
    facts: [
      count(model.n_topics, "topic"),
      model.n_documents && count(model.n_documents, "document"),
      model.base_model_id && "retrained",
    ],
  }));
}
