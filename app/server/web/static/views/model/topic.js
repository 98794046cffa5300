/** One topic: its quotes, its words, its best documents, its trend and its neighbours. */

import { trendChart } from "../../charts/trend.js";
import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, number, path, percent, withQuery } from "../../core/format.js";
import { go } from "../../core/router.js";
import { may } from "../../core/session.js";
import { action } from "../../parts/actions.js";
import { excerpt, EXCERPT_CHARACTERS, readerAddress } from "../../parts/documents.js";
import { card, factLine } from "../../parts/layout.js";
import { timeZone } from "../../parts/row_filter.js";
import { empty, notice, region } from "../../parts/states.js";
import {
  badge,
  bySize,
  colorOf,
  isInUse,
  quotesOf,
  sizeOf,
  topicAddress,
  topicLabel,
  topicLink,
  topicTags,
} from "../../parts/topics.js";
import { UNSURE_MEANS, unsureNote, unsureTag } from "../../parts/unsure.js";
import { agreementCard } from "./agreement.js";
import { NO_CORPUS } from "./frame.js";
import { overviewView } from "./overview.js";
import { topicEditor } from "./topic_editor.js";
import { wordsCard } from "./topic_words.js";

const DOCUMENTS_AT_A_TIME = 6;

/** @type {import("./frame.js").ModelView} */
export async function topicView(visit) {
  const { model, corpus, topics, params, signal } = visit;
  const topic = topics[Number(params.topic)];
  if (!topic) {
    const range = h("p", `This model's topics are 0 to ${topics.length - 1}.`);
    return [notice("No such topic", range), await overviewView(visit)];
  }
  if (!isInUse(topic)) return [emptied(model, topics, topic), await overviewView(visit)];
  const title = h("h2", { "data-title": true, dir: "auto" }, topic.name);
  const stepper = steps(model, topics, topic, () => editor.save());
  const editor = may("write") && topicEditor(model, topics, topic, stepper.showUnsaved);
  const head = h(
    "header.topic-head.colored",
    { style: colorOf(topic.topic) },
    h("div", h("div.row", badge(topic.topic), title, topicTags(model, topic)), facts(model, topic)),
    stepper.element,
    quotesOf(topic),
  );
  if (!may("read")) return [head, wordsCard(model, topic, signal)];
  const documents = corpus ? bestDocuments(model, topics, topic, signal) : empty(NO_CORPUS);
  return [
    head,
    editor.element,
    h(
      "div.halves",
      h(
        "div.stack",
        wordsCard(model, topic, signal),
        agreementCard(visit, topic.topic),
        neighborsCard(model, topics, topic, signal),
      ),
      h(
        "div.stack",
        corpus && trendCard(model, topic, signal),
        card("Best documents", "Open one to see which of its words carry this topic.", documents),
      ),
    ),
  ];
}

function emptied(model, topics, { name, merged_into }) {
  const heir = topics[merged_into];
  const fate = heir ? ["It was merged into ", topicLink(model.id, heir)] : "It was dissolved.";
  return notice(`“${name}” is no longer a topic`, h("p", fate));
}

function facts(model, topic) {
  const workbench = withQuery(path`#/models/${model.id}/workbench`, { topic: topic.topic });
  return factLine(
    h("strong", sizeOf(topic)),
    topic.n_unsure > 0 && h("abbr", { title: UNSURE_MEANS }, `${number(topic.n_unsure)} unsure`),
    count(topic.n_words, "word"),
    `coherence ${number(topic.coherence, 2)}`,
    topic.similarity_to_base !== null &&
      `${percent(topic.similarity_to_base)} like it was in the base model, by its words`,
    topic.new_share !== null && `${percent(topic.new_share)} of its documents are of a new kind`,
    may("read") && h("a", { href: workbench }, "Open in the workbench"),
  );
}

/** Links to the topics on either side by size, which become buttons that save while there is need. */
function steps(model, topics, topic, save) {
  const order = bySize(topics).filter((other) => !other.hidden || other === topic);
  const step = (offset, label, savingLabel) => {
    const other = order[order.indexOf(topic) + offset];
    if (!other) return [];
    const href = topicAddress(model.id, other.topic);
    const saving = may("write") && action(savingLabel, () => save().then(() => go(href)));
    return [[h("a.button", { href, title: other.name }, label), saving]];
  };
  const pairs = [
    ...step(-1, "Previous", "Save, then previous"),
    ...step(1, "Next", "Save, then next"),
  ];
  const showUnsaved = (isChanged) => {
    for (const [link, saving] of pairs) [link.hidden, saving.hidden] = [isChanged, !isChanged];
  };
  return { element: h("nav.row", { "aria-label": "Topics by size" }, pairs), showUnsaved };
}

function bestDocuments(model, topics, { topic }, pageSignal) {
  const route = path`models/${model.id}/topics/${topic}/documents`;
  const list = h("ul.entries");
  let cursor = null;
  const addPage = async () => {
    const query = {
      limit: DOCUMENTS_AT_A_TIME,
      max_chars: EXCERPT_CHARACTERS,
      cursor,
    };
    const page = await get(route, query, pageSignal);
    const items = page.items.map((hit) => {
      const href = readerAddress(model.id, { document: hit.id, topic });
      const other = hit.top_topic !== topic && ["tagged ", topicLabel(topics[hit.top_topic])];
      return excerpt(hit, href, `${percent(hit.probability)} this topic`, other, unsureTag(hit));
    });
    list.append(...items);
    if (cursor) items[0]?.querySelector("a").focus();
    cursor = page.next_cursor;
    more.hidden = !cursor;
  };
  const more = action("More documents", addPage);
  return region(pageSignal, async () => {
    await addPage();
    if (!list.children.length) return empty("No document has much of this topic.");
    return [list, unsureNote(), more];
  });
}

function trendCard(model, { topic, name }, pageSignal) {
  const chart = region(pageSignal, async (signal) => {
    const query = { by: "auto", topic, time_zone: timeZone() };
    const { items } = await get(path`models/${model.id}/trends`, query, signal);
    const link = h("a", { href: path`#/models/${model.id}/trends` }, "Trends");
    if (!items.length)
      return h(
        "p.muted",
        "The documents have no dates. ",
        link,
        " can also compare other columns.",
      );
    return trendChart(items, { index: 0, name, color: colorOf(topic) }, "document_share", 190);
  });
  return card("Over time", null, chart);
}

function neighborsCard(model, topics, { topic }, pageSignal) {
  const list = region(pageSignal, async (signal) => {
    const map = await get(path`models/${model.id}/map`, {}, signal);
    const neighbors = map.topics.find((place) => place.topic === topic)?.neighbors ?? [];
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
