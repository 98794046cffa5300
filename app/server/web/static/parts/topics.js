/** How a topic looks wherever it appears: always its number as well as its colour. */

import { h } from "../core/dom.js";
import { count, number, path, percent } from "../core/format.js";

/**
 * An item of `GET /v1/models/{id}/topics`.
 * @typedef {object} Topic
 * @property {number} topic
 * @property {string} name
 * @property {string | null} theme
 * @property {boolean} hidden
 * @property {boolean} empty
 * @property {number | null} merged_into
 * @property {boolean} dissolved
 * @property {number} n_words
 * @property {number} document_share
 * @property {number | null} n_documents
 * @property {number} [n_unsure] Of those, where the corpus is at hand.
 * @property {import("./tones.js").ToneCounts | null} [sentiments] Those by their tag's tone.
 * @property {string[]} quotes
 * @property {number} mean_probability
 * @property {number | null} coherence
 * @property {number | null} similarity_to_base
 * @property {number | null} new_share
 * @property {boolean} drifted
 * @property {{word: string, probability: number, lift: number}[]} words
 */

const GOLDEN_ANGLE = 137.508;
export const UNSURE_MEANS =
  "A tag is unsure if it is less than 50% likely, or the text is unlike those that the " +
  "model learned from.";
export const PASS_100 = "A row can mention several topics, so the shares can pass 100% in sum.";

/** Whether a model tags each passage, and not the text as a whole. */
export const hasSeveral = (/** @type {any} */ model) => model.tags_per_row === "several";

/** What a share means under a model of several tags. @type {(model: any, tone?: string) => string} */
export function sharesNote(model, tone) {
  if (tone) return `Only ${tone} tags count, out of all rows.`;
  return hasSeveral(model) ? `A share is the % of rows that mention the topic. ${PASS_100}` : "";
}

/** The style that colours an element. Hues come close every 8 or 13 topics; tones then differ. */
export function colorOf(/** @type {number} */ topic) {
  return { "--hue": (255 + topic * GOLDEN_ANGLE) % 360, "--tone": [0, 1, -1][topic % 3] };
}

export function badge(/** @type {number} */ topic) {
  return h("span.badge.colored", { style: colorOf(topic) }, topic);
}

/** @param {{topic: number, name: string}} topic */
export function topicLabel({ topic, name }) {
  return [badge(topic), " ", h("bdi.topic-name", name)];
}

/** @type {(topics: Topic[], row: {tags: {topic: number}[]}) => import("../core/dom.js").Child} */
export const tagLabels = (topics, row) => topicsOf(row).map((k) => [topicLabel(topics[k]), " "]);

/** @type {(row: {tags: {topic: number}[]}) => number[]} */
export const topicsOf = ({ tags }) => tags.map(({ topic }) => topic);

/** @type {(modelId: string, topic: number) => string} */
export const topicAddress = (modelId, topic) => path`#/models/${modelId}/topics/${topic}`;

/** @type {(modelId: string, topic: {topic: number, name: string}) => HTMLElement} */
export function topicLink(modelId, topic) {
  return h("a.topic-link", { href: topicAddress(modelId, topic.topic) }, topicLabel(topic));
}

/**
 * The one measure of size on every page: the documents that have the topic.
 * @param {{document_share: number | null, n_documents?: number | null}} size
 * @param {any} model
 */
export function sizeOf({ document_share, n_documents }, model) {
  const share = percent(document_share);
  if (hasSeveral(model)) {
    const n = Number.isInteger(n_documents) ? ` (${number(n_documents)})` : "";
    return `${share} of rows mention it${n}`;
  }
  return Number.isInteger(n_documents)
    ? `${count(n_documents, "document")} (${share})`
    : `${share} of documents`;
}

/** A topic that was merged into another, or dissolved, keeps only its number. */
export function isInUse(/** @type {Topic | undefined} */ topic) {
  return Boolean(topic) && topic.merged_into === null && !topic.dissolved;
}

export const inUse = (/** @type {Topic[]} */ topics) => topics.filter(isInUse);

/** Those in use, as `select` takes them. @param {Topic[]} topics */
export function topicOptions(topics) {
  return inUse(topics).map(({ topic, name }) => [String(topic), `${topic} ${name}`]);
}

/** Those in use. @param {Topic[]} topics */
export function bySize(topics) {
  return inUse(topics).sort(
    (a, b) => b.document_share - a.document_share || b.mean_probability - a.mean_probability,
  );
}

/** @type {(model: {base_model_id?: string | null}, topic: Topic) => import("../core/dom.js").Child} */
export function topicTags(model, topic) {
  return [
    topic.theme && h("bdi.tag", topic.theme),
    topic.hidden && h("span.tag", "Hidden"),
    model.base_model_id && topic.similarity_to_base === null && h("span.tag", "New"),
    topic.drifted && h("span.tag.warn", "Drifted"),
  ];
}

/** Nothing for a topic without them, as for an `infer` key or an imported model. */
export function quotesOf(/** @type {Topic} */ { quotes }) {
  const quote = (text) => h("blockquote", { dir: "auto" }, h("q", text));
  return quotes?.length > 0 && h("div.topic-quotes", quotes.map(quote));
}

/** A bar whose value is written beside it. @param {number} fraction */
export function bar(fraction) {
  return h("span.bar", { "aria-hidden": true, style: { "--fraction": fraction } });
}

export function unsureTag(/** @type {{unsure: boolean | null}} */ { unsure }) {
  return unsure && h("span.tag.warn.unsure", { title: UNSURE_MEANS }, "Unsure");
}

/** Says what the tag means. It shows only while there is one in the same card. */
export const unsureNote = () => h("small.unsure-note", UNSURE_MEANS);
