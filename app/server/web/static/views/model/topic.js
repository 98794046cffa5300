/** One topic: its words, its best documents, its trend and its neighbours. */

import { trendChart } from "../../charts/trend.js";
import { get, Problem } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, number, path, percent } from "../../core/format.js";
import { action } from "../../parts/actions.js";
import { excerpt, EXCERPT_CHARACTERS, readerAddress } from "../../parts/documents.js";
import { card, factLine } from "../../parts/layout.js";
import { empty, region } from "../../parts/states.js";
import { badge, bySize, colorOf, topicAddress, topicLink, topicTags } from "../../parts/topics.js";
import { NO_CORPUS } from "./frame.js";
import { coherenceInWords } from "./quality.js";
import { topicEditor } from "./topic_editor.js";
import { wordsCard } from "./topic_words.js";

const DOCUMENTS_AT_A_TIME = 6;

/** @type {import("./frame.js").ModelView} */
export async function topicView({ model, corpus, topics, params, signal }) {
  const topic = topics[Number(params.topic)];
  if (!topic) {
    const detail = `This model's topics are 0 to ${topics.length - 1}.`;
    throw new Problem({ status: 404, title: "No such topic", detail });
  }
  const title = h("h2", { "data-title": true, dir: "auto" }, topic.name);
  const head = h(
    "header.topic-head",
    h("div", h("div.row", badge(topic.topic), title, topicTags(model, topic)), facts(topic)),
    steps(model, topics, topic),
  );
  const documents = corpus ? bestDocuments(model, topic, signal) : empty(NO_CORPUS);
  return [
    head,
    topicEditor(model, topics, topic),
    h(
      "div.halves",
      h("div.stack", wordsCard(model, topic, signal), neighborsCard(model, topics, topic, signal)),
      h(
        "div.stack",
        corpus && trendCard(model, topic, signal),
        card("Best documents", "Open one to see which of its words carry this topic.", documents),
      ),
    ),
  ];
}

function facts(topic) {
  return factLine(
    `the main topic of ${percent(topic.document_share)} of documents`,
    count(topic.n_words, "word"),
    `coherence ${number(topic.coherence, 2)} (${coherenceInWords(topic.coherence)})`,
    topic.similarity_to_base !== null &&
      `${percent(topic.similarity_to_base)} like it was in the base model`,
  );
}

function steps(model, topics, topic) {
  const order = bySize(topics).filter((other) => !other.hidden || other === topic);
  const link = (step, label) => {
    const other = order[order.indexOf(topic) + step];
    return (
      other &&
      h("a.button", { href: topicAddress(model.id, other.topic), title: other.name }, label)
    );
  };
  return h("nav.row", { "aria-label": "Topics by size" }, link(-1, "Previous"), link(1, "Next"));
}

function bestDocuments(model, { topic }, pageSignal) {
  const route = path`models/${model.id}/topics/${topic}/documents`;
  const list = h("ul.entries");
  let cursor = null;
  const addPage = async () => {
    const query = { limit: DOCUMENTS_AT_A_TIME, max_chars: EXCERPT_CHARACTERS, cursor };
    const page = await get(route, query, pageSignal);
    const items = page.items.map((hit) => {
      const href = readerAddress(model.id, { document: hit.id, topic });
      return excerpt(hit, href, `${percent(hit.probability)} this topic`);
    });
    list.append(...items);
    if (cursor) items[0]?.querySelector("a").focus();
    cursor = page.next_cursor;
    more.hidden = !cursor;
  };
  const more = action("More documents", addPage);
  return region(pageSignal, async () => {
    await addPage();
    return list.children.length ? [list, more] : empty("No document has much of this topic.");
  });
}

function trendCard(model, { topic, name }, pageSignal) {
  const chart = region(pageSignal, async (signal) => {
    const { items } = await get(path`models/${model.id}/trends`, { by: "auto", topic }, signal);
    const link = h("a", { href: path`#/models/${model.id}/trends` }, "Trends");
    if (!items.length)
      return h(
        "p.muted",
        "The documents have no dates. ",
        link,
        " can also compare other columns.",
      );
    return trendChart(items, { index: 0, name, color: colorOf(topic) }, "mean_probability", 190);
  });
  return card("Over time", null, chart);
}

function neighborsCard(model, topics, { topic }, pageSignal) {
  const list = region(pageSignal, async (signal) => {
    const { neighbors } = (await get(path`models/${model.id}/map`, {}, signal)).topics[topic];
    const item = ({ topic: other, similarity }) =>
      h(
        "li.pair",
        topicLink(model.id, topics[other]),
        h("span.muted", `${percent(similarity)} alike`),
      );
    return neighbors.length
      ? h("ul.plain", neighbors.map(item))
      : empty("No topic shares its words.");
  });
  return card("Related topics", null, list);
}
