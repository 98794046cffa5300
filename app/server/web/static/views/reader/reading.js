/** One text in the reader: its tags, its mix, its marked words and the documents like it. */

import { post } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { count, dateOf, path, percent, shorten } from "../../core/format.js";
import { remember } from "../../core/router.js";
import { may } from "../../core/session.js";
import { excerpt, EXCERPT_CHARACTERS, readerAddress } from "../../parts/documents.js";
import { card, factLine } from "../../parts/layout.js";
import { empty, notice, region } from "../../parts/states.js";
import { lightPassages, OFFSETS } from "../../parts/tags.js";
import { toneMark } from "../../parts/tones.js";
import { hasSeveral, tagLabels, topicLabel, unsureNote, unsureTag } from "../../parts/topics.js";
import { labeller, pager } from "./labeller.js";
import { countWords, legend, markedText } from "./marked_text.js";
import { mixCard, mixOf, wordProbabilities } from "./mix.js";
import { tagsCard } from "./tags.js";

/**
 * A stored document, or pasted text, which has no id.
 * @typedef {{id?: string, text: string, tokens?: string[], date?: string, metadata?: object}} Source
 */

const PASSAGE_CELLS = ["source_id", "source_start", "source_end"];

/**
 * @param {import("../model/frame.js").ModelVisit} visit
 * @param {Source} source
 */
export async function reading(visit, source) {
  const { model, corpus, topics, query, signal } = visit;
  const content = source.tokens ? { tokens: source.tokens } : { text: source.text };
  const body = { documents: [content], top_n: 0, ...OFFSETS };
  const [result] = (await post(path`models/${model.id}/infer`, body, { signal })).results;
  const labels = labeller(model.id, source, signal);
  const isByPassage = hasSeveral(model);
  const isOffTopic = result.status === "off_topic";
  const isDoubtful = isOffTopic || Boolean(result.fit?.low && !isByPassage);
  const key = h("ul.legend", { "aria-label": "What the marks mean" });
  const length = h("span");
  const bars = h("div.outcome.chances-card");
  let topic = (result.topics.length ? topics[query.get("topic")]?.topic : null) ?? null;
  let page = labels.pages[query.get("page") - 1] ? query.get("page") - 1 : 0;

  const move = async (changes) => {
    ({ topic, page } = { topic, page, ...changes });
    const place = { ...Object.fromEntries(query), topic, page: page ? page + 1 : null };
    remember(readerAddress(model.id, place));
    await text.reload();
  };
  const pick = async (/** @type {number | null} */ picked) => {
    await move({ topic: picked });
    if (text.getBoundingClientRect().bottom < 0) sheet.scrollIntoView();
  };
  const turn = async (/** @type {number} */ to) => {
    await move({ page: to });
    if (sheet.getBoundingClientRect().top < 0) sheet.scrollIntoView();
  };
  const isRead = result.status === "ok" || isOffTopic;
  const mixer = isRead ? mixCard(topics, isDoubtful, pick) : null;
  const mayCorrect = source.id && may("write");
  const tagger =
    isRead && (isByPassage || mayCorrect) ? tagsCard(visit, source, result.tags, pick) : null;
  const text = region(signal, async (loadSignal) => {
    const mix = mixOf(result.topics, await labels.tokens(page, null));
    const tokens = await labels.tokens(page, topic);
    loadSignal.throwIfAborted();
    const marked = topic === null ? mix : [{ topic }];
    mixer?.show(mix, topic);
    tagger?.show(topic);
    fill(length, count(countWords(tokens), "word"), labels.isPartial && " in this section");
    fill(key, legend(model.id, tokens, topics[topic], marked, isByPassage));
    fill(bars, topic !== null && wordProbabilities(tokens, topics[topic], labels.isPartial));
    return markedText(source.text, labels.pages[page], tokens, {
      topics,
      mix: marked,
      tags: isByPassage ? result.tags.filter((tag) => tag.topic === (topic ?? tag.topic)) : null,
      onPick: pick,
    });
  });
  const sheet = h(
    isByPassage ? "section.card.stack.sheet.by-passage" : "section.card.stack.sheet",
    head(model, source, result, length),
    key,
    text,
    labels.pages.length > 1 && pager(labels.pages.length, page, turn),
    labels.isPartial &&
      h("small", "The mix is of the whole text. Its words are labelled a section at a time."),
  );
  // Likeness goes by the mix, so it means nothing where the mix is a guess.
  const similar = mixer && corpus && !isDoubtful && similarCard(model, topics, source, signal);
  const cards = isByPassage
    ? [tagger?.element, bars, mixer?.element]
    : [mixer?.element, bars, tagger?.element];
  const reader = h(
    isDoubtful ? "div.reader.doubtful" : "div.reader",
    mixer && h("div.stack.aside", cards),
    h("div.stack", sheet, similar),
  );
  lightPassages(reader);
  return [fitNotice(result, isDoubtful), reader];
}

function head(model, source, result, length) {
  const cells = Object.entries(source.metadata ?? {})
    .filter(([name]) => !PASSAGE_CELLS.includes(name))
    .filter(([, value]) => value !== null && value !== "" && typeof value !== "object")
    .slice(0, 4)
    .map(([name, value]) => h("bdi", shorten(`${name}: ${value}`, 60)));
  const facts = factLine(
    dateOf(source.date),
    ...cells,
    length,
    // A stored document was probably trained on, which flatters its fit.
    !source.id &&
      result.fit &&
      `fits better than ${percent(result.fit.score)} of texts like its corpus`,
  );
  const title = h("h2", { "data-title": true, dir: "auto" }, source.id ?? "Your text");
  const back = h(
    "a.button",
    { href: readerAddress(model.id, {}) },
    source.id ? "Read another" : "Change",
  );
  const [main] = result.fit?.low || hasSeveral(model) ? [] : result.tags;
  const tag = main && ["Main topic: ", topicLabel(main), ` ${percent(main.probability)} `];
  const gist = tag && h("p.gist", tag, toneMark(main.sentiment), " ", unsureTag(result));
  return h("header", h("div.pair", title, back), facts, gist, unsureNote());
}

function fitNotice({ status }, isDoubtful) {
  if (status === "empty") {
    return notice(
      "Nothing to read",
      h("p", "The text is a non-answer, or has only stop words, numbers, links or boilerplate."),
    );
  }
  if (status === "off_topic") {
    const why =
      "It speaks of none of this model's topics, so it has no tag. The mix is only a guess.";
    return notice("No topic fits this text", h("p", why));
  }
  if (status !== "ok") {
    return notice(
      "No topic fits",
      h("p", "The model knows none of these words. Is it in another language?"),
    );
  }
  const advice =
    "It is unlike the documents that the model learned from, so its tag is unsure, and the mix " +
    "is only the nearest guess.";
  return isDoubtful && notice("No topic fits this text well", h("p", advice));
}

/** @type {(model: any, topics: any[], source: Source, signal: AbortSignal) => HTMLElement} */
function similarCard(model, topics, source, pageSignal) {
  const list = region(pageSignal, async (signal) => {
    const like = source.id ? { document_id: source.id } : { text: source.text };
    const body = { ...like, top_n: 4, max_chars: EXCERPT_CHARACTERS };
    const { items } = await post(path`models/${model.id}/similar`, body, { signal });
    const entry = (hit) =>
      excerpt(
        hit,
        readerAddress(model.id, { document: hit.id }),
        `${percent(hit.similarity)} alike`,
        tagLabels(topics, hit),
        unsureTag(hit),
      );
    return items.length
      ? [h("ul.entries", items.map(entry)), unsureNote()]
      : empty("No other document is like it.");
  });
  return card("Similar documents", "Those with the nearest mix of topics.", list);
}
