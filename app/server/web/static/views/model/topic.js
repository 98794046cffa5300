/** One topic: its quotes, its words, its best documents, its trend and its neighbours. */

import { trendChart } from "../../charts/trend.js";
import { get } from "../../core/api.js";
import { h, toast, uniqueId } from "../../core/dom.js";
import { count, number, path, percent, shorten, withQuery } from "../../core/format.js";
import { forget, keeping } from "../../core/kept.js";
import { go, refresh, remember } from "../../core/router.js";
import { may } from "../../core/session.js";
import { action, inlineForm } from "../../parts/actions.js";
import { excerpt, EXCERPT_CHARACTERS, readerAddress } from "../../parts/documents.js";
import { checkbox, choice, field } from "../../parts/fields.js";
import { card, factLine } from "../../parts/layout.js";
import { rowsAddress, timeZone } from "../../parts/row_filter.js";
import { empty, notice, region } from "../../parts/states.js";
import { OFFSETS, telling } from "../../parts/tags.js";
import { hasTones, toneBar, toneCounts, toneMark, toneMenu, toneOf } from "../../parts/tones.js";
import {
  badge,
  bar,
  bySize,
  colorOf,
  hasSeveral,
  isInUse,
  quotesOf,
  sizeOf,
  tagLabels,
  topicAddress,
  topicLink,
  topicTags,
  UNSURE_MEANS,
  unsureNote,
  unsureTag,
} from "../../parts/topics.js";
import { saveTopic } from "../workbench/editing.js";
import { WHOLE_TEXT } from "../workbench/row_text.js";
import { NO_CORPUS } from "./frame.js";
import { overviewView } from "./overview.js";
import { agreementCard } from "./quality.js";

const DOCUMENTS_AT_A_TIME = 6;
const N_WORDS = 25;
/** @typedef {import("../../parts/topics.js").Topic} Topic */

/** @type {import("./frame.js").ModelView} */
export async function topicView(visit) {
  const { model, corpus, topics, params, query, signal } = visit;
  const topic = topics[Number(params.topic)];
  if (!topic) {
    const range = h("p", `This model's topics are 0 to ${topics.length - 1}.`);
    return [notice("No such topic", range), await overviewView(visit)];
  }
  if (!isInUse(topic)) return [emptied(model, topics, topic), await overviewView(visit)];
  const title = h("h2", { "data-title": true, dir: "auto" }, topic.name);
  const stepper = steps(model, topics, topic, () => editor.save());
  const editor = may("write") && topicEditor(model, topics, topic, stepper.showUnsaved);
  const rowsOfTone = (sentiment) => rowsAddress(model.id, { topic: topic.topic, sentiment });
  const head = h(
    "header.topic-head.colored",
    { style: colorOf(topic.topic) },
    h("div", h("div.row", badge(topic.topic), title, topicTags(model, topic)), facts(model, topic)),
    stepper.element,
    topic.sentiments && h("div.stack", toneBar(topic.sentiments), toneCounts(topic, rowsOfTone)),
    quotesOf(topic),
  );
  if (!may("read")) return [head, wordsCard(model, topic, signal)];
  const tone = hasTones(topics) ? toneOf(query) : "";
  const menu = toneMenu(tone, (sentiment) => {
    remember(withQuery(topicAddress(model.id, topic.topic), { sentiment }));
    refresh();
  });
  menu.dataset.place = "tone";
  const documents = corpus ? bestDocuments(model, topics, topic, tone, signal) : empty(NO_CORPUS);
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
        hasTones(topics) &&
          h("div.row.apart", h("span.muted", "Its trend and documents"), h("div", menu)),
        corpus && trendCard(model, topic, tone, signal),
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
  const workbench = rowsAddress(model.id, { topic: topic.topic });
  return factLine(
    h("strong", sizeOf(topic, model)),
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

function bestDocuments(model, topics, { topic }, sentiment, pageSignal) {
  const route = sentiment
    ? path`models/${model.id}/documents`
    : path`models/${model.id}/topics/${topic}/documents`;
  const list = h("ul.entries");
  let cursor = null;
  const addPage = async () => {
    const query = {
      limit: DOCUMENTS_AT_A_TIME,
      max_chars: hasSeveral(model) ? WHOLE_TEXT : EXCERPT_CHARACTERS,
      ...OFFSETS,
      ...(sentiment && { topic, sentiment }),
      cursor,
    };
    const page = await get(route, query, pageSignal);
    const items = page.items.map((hit) => {
      const href = readerAddress(model.id, { document: hit.id, topic });
      const tag = hit.tags.find((each) => each.topic === topic);
      const other = !tag && ["tagged ", tagLabels(topics, hit)];
      const share = `${percent((tag ?? hit).probability)} this topic`;
      const shown =
        hasSeveral(model) && tag ? inPassages(hit, sentiment ? telling(tag) : tag) : hit;
      return excerpt(shown, href, share, other, toneMark(tag?.sentiment), unsureTag(tag ?? hit));
    });
    list.append(...items);
    if (cursor) items[0]?.querySelector("a").focus();
    cursor = page.next_cursor;
    more.hidden = !cursor;
  };
  const more = action("More documents", addPage);
  return region(pageSignal, async () => {
    await addPage();
    if (!list.children.length)
      return empty(
        sentiment ? `It has no ${sentiment} tag.` : "No document has much of this topic.",
      );
    return [list, unsureNote(), more];
  });
}

/** The row, with only what earned the tag as its text. */
function inPassages(hit, { spans }) {
  const passages = spans.map(({ start, end }) => hit.text.slice(start, end)).filter(Boolean);
  const text = shorten(passages.join(" … ") || hit.passage || hit.text, EXCERPT_CHARACTERS);
  return { ...hit, text, truncated: false };
}

function trendCard(model, { topic, name }, sentiment, pageSignal) {
  const chart = region(pageSignal, async (signal) => {
    const query = { by: "auto", topic, sentiment, time_zone: timeZone() };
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

/** @type {(model: {id: string}, topic: {topic: number}, signal: AbortSignal) => HTMLElement} */
function wordsCard(model, { topic }, pageSignal) {
  const range = { type: "range", min: 0, max: 1, step: 0.1, value: 0.4 };
  // One setting for every topic, so that they can be compared.
  const slider = keeping(
    "words",
    "relevance",
    h("input", { ...range, oninput: () => bars.reload() }),
  );
  const bars = region(pageSignal, async (signal) => {
    const query = {
      top_n: N_WORDS,
      rank: "relevance",
      relevance_weight: (1 - slider.valueAsNumber).toFixed(1),
    };
    const { words } = await get(path`models/${model.id}/topics/${topic}`, query, signal);
    return words.length
      ? wordTable(words, topic)
      : empty("This topic has no words. Try fewer topics.");
  });
  const ends = h(
    "span.pair",
    h("span", "Frequent in this topic"),
    " ",
    h("span", "Rare elsewhere"),
  );
  return card("Words", null, field("Relevance", slider, ends), bars);
}

function wordTable(words, topic) {
  const longest = Math.max(...words.map((word) => word.probability));
  const row = ({ word, probability, lift }) =>
    h(
      "tr",
      h("th", { scope: "row" }, h("bdi", word)),
      h("td.grow", h("span.size", bar(probability / longest), percent(probability))),
      h("td.muted", `×${number(lift, lift < 10 ? 1 : 0)}`),
    );
  const heads = ["Word", "Share of the topic", "Lift"].map((name) =>
    h("th", { scope: "col" }, name),
  );
  return h(
    "table.word-bars.colored",
    { style: colorOf(topic) },
    h("caption", "Lift is how many times commoner a word is here than in the whole corpus."),
    h("thead", h("tr", heads)),
    h("tbody", words.map(row)),
  );
}

/**
 * Renames a topic, gives it a theme or hides it.
 * @param {{id: string}} model
 * @param {Topic[]} topics
 * @param {Topic} topic
 * @param {(isChanged: boolean) => void} onEdit Told whether there is anything to save.
 * @returns {{element: HTMLElement, save: () => Promise<void>}}
 */
function topicEditor(model, topics, topic, onEdit) {
  const draft = `topic ${model.lineage_id} ${topic.topic}`;
  const used = new Set(topics.map(({ theme }) => theme).filter(Boolean));
  const themes = h(
    "datalist",
    { id: uniqueId() },
    [...used].map((value) => h("option", { value })),
  );
  const text = (part, more) =>
    keeping(draft, part, h("input", { value: topic[part], maxlength: 200, dir: "auto", ...more }));
  const name = text("name", { placeholder: "Named after its words" });
  const theme = text("theme", { list: themes.id, placeholder: "Groups topics" });
  const hidden = keeping(draft, "hidden", checkbox({ checked: topic.hidden }));
  const unsaved = h("span.tag.warn", "Not saved yet");
  // Only what has changed, so as not to undo what someone else has just saved.
  const changes = () => {
    const typed = {
      name: name.value.trim() || null,
      theme: theme.value.trim() || null,
      hidden: hidden.checked,
    };
    return Object.entries(typed).filter(([key, value]) => value !== topic[key]);
  };
  const save = async () => {
    if (changes().length) await saveTopic(model, topic, Object.fromEntries(changes()));
    forget(draft);
    toast("Saved.");
  };
  const fields = [field("Name", name), field("Theme", theme), themes, choice(hidden, "Hide")];
  const element = inlineForm("Save", () => save().then(refresh), fields);
  element.classList.add("card");
  element.querySelector(".submit").append(" ", unsaved);
  const showState = () => {
    unsaved.hidden = !changes().length;
    onEdit(!unsaved.hidden);
  };
  element.addEventListener("input", showState);
  showState();
  return { element, save };
}
