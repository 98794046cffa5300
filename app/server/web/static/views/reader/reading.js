/** One text in the reader: its mix, its marked words and the documents like it. */

import { post } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { count, number, path, percent, shorten } from "../../core/format.js";
import { remember } from "../../core/router.js";
import { excerpt, EXCERPT_CHARACTERS, readerAddress } from "../../parts/documents.js";
import { card, factLine } from "../../parts/layout.js";
import { empty, notice, region } from "../../parts/states.js";

import { labeller } from "./labeller.js";
import { legend, markedText } from "./marked_text.js";
import { mixCard } from "./mix.js";
import { pager } from "./pager.js";
import { wordProbabilities } from "./word_probabilities.js";

/**
 * A stored document, or pasted text, which has no id.
 * @typedef {{id?: string, text: string, tokens?: string[], date?: string, metadata?: object}} Source
 */

const PASSAGE_CELLS = ["source_id", "source_start", "source_end"];
const MIX_TOPICS = 8;
const SMALLEST_IN_MIX = 0.02;

/**
 * @param {import("../model/frame.js").ModelVisit} visit
 * @param {Source} source
 */
export async function reading({ model, corpus, topics, query, signal }, source) {
  const content = source.tokens ? { tokens: source.tokens } : { text: source.text };
  const body = { documents: [content], top_n: MIX_TOPICS };
  const [result] = (await post(path`models/${model.id}/infer`, body, { signal })).results;
  const mix = result.topics.filter(
    (part, rank) => rank === 0 || part.probability >= SMALLEST_IN_MIX,
  );
  const labels = labeller(model.id, source, signal);
  const key = h("div.legend");
  const bars = h("div.outcome.chances-card");
  let topic = (mix.length ? topics[query.get("topic")]?.topic : null) ?? null;
  let page = 0;

  const pick = (/** @type {number | null} */ picked) => {
    topic = picked;
    remember(
      readerAddress(model.id, { ...(source.id ? { document: source.id } : { pasted: 1 }), topic }),
    );
    mixer?.show(topic);
    text.reload();
  };
  const turn = async (/** @type {number} */ to) => {
    page = to;
    await text.reload();
    if (sheet.getBoundingClientRect().top < 0) sheet.scrollIntoView();
  };
  const text = region(signal, async (loadSignal) => {
    const tokens = await labels.tokens(page, topic);
    loadSignal.throwIfAborted();
    const marked = topic === null ? mix : [{ topic }];
    fill(key, result.status === "ok" && legend(model.id, topics[topic], marked));
    fill(bars, topic !== null && wordProbabilities(tokens, topics[topic], labels.isPartial));
    return markedText(source.text, labels.pages[page], tokens, {
      topics,
      mix: marked,
      onPick: pick,
    });
  });
  const mixer = result.status === "ok" ? mixCard(mix, topics, pick) : null;
  mixer?.show(topic);
  const sheet = h(
    "section.card.stack.sheet",
    head(model, source, result),
    key,
    text,
    labels.pages.length > 1 && pager(labels.pages.length, turn),
    labels.isPartial &&
      h("small", "The mix is of the whole text. Its words are labelled a section at a time."),
  );
  const similar = mixer && corpus && similarCard(model, source, signal);
  return [
    fitNotice(result),
    h(
      "div.reader",
      mixer && h("div.stack.aside", mixer.element, bars),
      h("div.stack", sheet, similar),
    ),
  ];
}

function head(model, source, result) {
  const cells = Object.entries(source.metadata ?? {})
    .filter(([name]) => !PASSAGE_CELLS.includes(name))
    .filter(([, value]) => value !== null && value !== "" && typeof value !== "object")
    .slice(0, 4)
    .map(([name, value]) => h("bdi", shorten(`${name}: ${value}`, 60)));
  const facts = factLine(
    source.date?.slice(0, 10),
    ...cells,
    `${number(result.n_known)} of ${count(result.n_tokens, "word")} known`,
    // A stored document was probably trained on, which flatters its fit.
    !source.id && result.fit && `fits better than ${percent(result.fit.score)} of test documents`,
  );
  const title = h("h2", { "data-title": true, dir: "auto" }, source.id ?? "Your text");
  const back = h(
    "a.button",
    { href: readerAddress(model.id, {}) },
    source.id ? "Read another" : "Change",
  );
  return h("header", h("div.pair", title, back), facts);
}

function fitNotice({ status, fit }) {
  if (status === "empty") {
    return notice(
      "Nothing to read",
      h("p", "The text has only stop words, numbers, links or boilerplate."),
    );
  }
  if (status !== "ok") {
    return notice(
      "No topic fits",
      h("p", "The model knows none of these words. Is it in another language?"),
    );
  }
  const advice =
    "It is unlike the documents that the model learned from, so the mix is only its nearest guess.";
  return fit?.low && notice("No topic fits this text well", h("p", advice));
}

function similarCard(model, source, pageSignal) {
  const list = region(pageSignal, async (signal) => {
    const like = source.id ? { document_id: source.id } : { text: source.text };
    const body = { ...like, top_n: 4, max_chars: EXCERPT_CHARACTERS };
    const { items } = await post(path`models/${model.id}/similar`, body, { signal });
    const entry = (hit) =>
      excerpt(
        hit,
        readerAddress(model.id, { document: hit.id }),
        `${percent(hit.similarity)} alike`,
      );
    return items.length
      ? h("ul.entries", items.map(entry))
      : empty("No other document is like it.");
  });
  return card("Similar documents", "Those with the nearest mix of topics.", list);
}
