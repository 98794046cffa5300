/** The topic that is being worked on: its name, its words, and what can be done to it. */

import { h } from "../../core/dom.js";
import { count, number } from "../../core/format.js";
import { forget, keep, keeping, recall } from "../../core/kept.js";
import { refresh, remember } from "../../core/router.js";
import { action, inlineForm } from "../../parts/actions.js";
import { factLine } from "../../parts/layout.js";
import { NO_THEME, rowsAddress, themeName } from "../../parts/row_filter.js";
import { seriesOf } from "../../parts/themes.js";
import { toneCounts } from "../../parts/tones.js";
import {
  badge,
  colorOf,
  sizeOf,
  topicAddress,
  topicTags,
  UNSURE_MEANS,
} from "../../parts/topics.js";
import { askToDissolve, askToMerge, askToMove, askToRename, askToSplit } from "./dialogs.js";
import { arrive, makeVersion } from "./editing.js";
import { askToRenameTheme } from "./theme_steps.js";

/** Nothing while all topics are shown. @param {import("./page.js").Bench} bench */
export function topicTools(bench) {
  const { model, corpus, source, topics, filter } = bench;
  const topic = topics[filter.topic];
  if (!topic) return filter.theme ? themeTools(bench) : null;
  const tool = (label, open) =>
    h("button", { type: "button", "data-place": label, onclick: () => open(bench, topic) }, label);
  const tools = [
    tool("Rename", askToRename),
    tool("Theme", askToMove),
    tool("Merge", askToMerge),
    corpus && tool("Split", askToSplit),
    tool("Dissolve", askToDissolve),
  ];
  const facts = factLine(
    !source.batch && sizeOf(topic, model),
    !source.batch &&
      topic.n_unsure > 0 &&
      h("abbr", { title: UNSURE_MEANS }, `${number(topic.n_unsure)} unsure`),
    h("a", { href: topicAddress(model.id, topic.topic) }, "More about it"),
  );
  const ofTone = (sentiment) => rowsAddress(model.id, { topic: topic.topic, sentiment });
  const tones = !source.batch && toneCounts(topic, ofTone);
  const title = h("h2", { dir: "auto" }, topic.name);
  return h(
    "section.card.stack.colored.topic-tools",
    { style: colorOf(topic.topic), "aria-label": "Topic" },
    h(
      "div.row.apart",
      h("div", h("div.row", badge(topic.topic), title, topicTags(model, topic)), facts, tones),
      bench.mayEdit && h("div.row.small", tools),
    ),
    bench.mayEdit ? wordEditor(bench, topic) : h("ul.chips", topic.words.map(wordChip)),
  );
}

/** @param {import("./page.js").Bench} bench */
function themeTools(bench) {
  const { model, source, tally, filter } = bench;
  const theme = filter.theme === NO_THEME ? null : filter.theme;
  const counted = !source.batch && tally.themes.find((other) => other.theme === theme);
  const onclick = async () => {
    const name = await askToRenameTheme(model, theme);
    if (name === undefined) return;
    remember(rowsAddress(model.id, { ...filter, theme: name ?? NO_THEME }));
    await refresh();
  };
  const ofTone = (sentiment) => rowsAddress(model.id, { theme: filter.theme, sentiment });
  const facts = counted && [
    factLine(sizeOf(counted, model), count(counted.topics.length, "topic")),
    toneCounts(counted, ofTone),
  ];
  const rename = h("button", { type: "button", "data-place": "Rename", onclick }, "Rename");
  return h(
    "section.card.colored.topic-tools",
    { style: seriesOf(bench, { topic: null, theme }).color, "aria-label": "Theme" },
    h(
      "div.row.apart",
      h("div", h("h2", { dir: "auto" }, themeName(theme)), facts),
      bench.mayEdit && theme && h("div.row.small", rename),
    ),
  );
}

const wordChip = ({ word }) => h("li", { dir: "auto" }, word);

function wordEditor(bench, { topic, words }) {
  const draft = `picked words ${bench.model.lineage_id} ${topic}`;
  const picked = () =>
    chips.filter((chip) => chip.ariaPressed === "true").map(({ value }) => value);
  const onclick = ({ currentTarget: chip }) => {
    chip.ariaPressed = String(chip.ariaPressed !== "true");
    removal.hidden = !picked().length;
    keep(draft, picked());
  };
  const chips = words.map(({ word }, n) => {
    const state = { "aria-pressed": !!recall(draft)?.includes(word), "data-place": `word ${n}` };
    return h("button.chip", { type: "button", dir: "auto", value: word, onclick, ...state }, word);
  });
  const remove = (from) => async () => {
    const edits = picked().map((word) => ({ op: "remove_word", word, topic: from }));
    const version = await makeVersion(bench, edits);
    forget(draft);
    const news = edits.length > 1 ? `Removed ${count(edits.length, "word")}.` : version.last_edit;
    await arrive(bench, version, news);
  };
  const removal = h(
    "div.row.small",
    { hidden: !picked().length, "data-place": "word 0" },
    action("Remove from this topic", remove(topic)),
    action("Remove from every topic", remove(undefined)),
  );
  const label = "Its words. Pick any to remove.";
  const list = h("div.row.words", { role: "group", "aria-label": label, title: label }, chips);
  return [h("div.word-editor", list, wordAdder(bench, topic)), removal];
}

function wordAdder(bench, topic) {
  const draft = `word ${bench.model.lineage_id} ${topic}`;
  const label = "A word to add";
  const attributes = { required: true, maxlength: 200, dir: "auto", "data-place": "new word" };
  const input = h("input", { ...attributes, placeholder: label, "aria-label": label });
  const add = async () => {
    const version = await makeVersion(bench, [{ op: "add_word", word: input.value.trim(), topic }]);
    forget(draft);
    await arrive(bench, version);
  };
  const form = inlineForm("Add", add, keeping(draft, "word", input));
  form.classList.add("small");
  form.querySelector("button").className = "";
  return form;
}
