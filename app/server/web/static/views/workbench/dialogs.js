/** The questions that come before an edit to a whole topic. */

import { get, Problem } from "../../core/api.js";
import { h, toast } from "../../core/dom.js";
import { count, number, path, percent } from "../../core/format.js";
import { forget, keeping } from "../../core/kept.js";
import { refresh } from "../../core/router.js";
import { ask } from "../../parts/dialog.js";
import { checkbox, field, listed, select } from "../../parts/fields.js";
import { inUse, topicLabel } from "../../parts/topics.js";
import { askToEdit, saveTopic } from "./editing.js";

/** @typedef {(bench: import("./page.js").Bench, topic: import("../../parts/topics.js").Topic) => Promise<void>} Question */

const nameInput = (more) => h("input", { maxlength: 200, dir: "auto", ...more });
const lacking = (detail) => new Problem({ status: 422, title: "Something is missing", detail });

/** @type {Question} */
export async function askToRename(bench, topic) {
  const name = nameInput({ value: topic.name, placeholder: "Named after its words" });
  const typed = () => name.value.trim() || null;
  const check = async () =>
    typed() !== topic.name && saveTopic(bench.model, topic, { name: typed() });
  const answer = ask("Rename this topic", "Rename", field("Name", name), { check });
  name.select();
  if (!(await answer)) return;
  await refresh();
  toast("Renamed.");
}

/** @type {Question} */
export async function askToMove({ model, topics }, topic) {
  const used = new Set(inUse(topics).map(({ theme }) => theme));
  const options = [...used].filter(Boolean).map((theme) => [theme, theme]);
  const menu = select([...options, ["", "No theme"]], topic.theme ?? "");
  const name = nameInput({});
  const check = async () => {
    const theme = name.value.trim() || menu.value || null;
    if (theme !== topic.theme) await saveTopic(model, topic, { theme });
  };
  const fields = [field("Theme", menu), field("Or a new one", name)];
  if (!(await ask("Move this topic to a theme", "Move", fields, { check }))) return;
  await refresh();
  toast("Moved.");
}

/** @type {Question} */
export async function askToMerge(bench, topic) {
  const { model, topics, signal } = bench;
  // The likeness only orders the list, which will do without it.
  const map = await get(path`models/${model.id}/map`, {}, signal).catch(() => ({ topics: [] }));
  const neighbors = map.topics.find((place) => place.topic === topic.topic)?.neighbors ?? [];
  const likeness = new Map(neighbors.map((other) => [other.topic, other.similarity]));
  const others = inUse(topics)
    .filter((other) => other !== topic)
    .sort((a, b) => (likeness.get(b.topic) ?? 0) - (likeness.get(a.topic) ?? 0));
  const draft = `merge ${model.lineage_id} ${topic.topic}`;
  const boxes = others.map(({ topic: value }) => keeping(draft, value, checkbox({ value })));
  const option = (other, n) => {
    const alike = likeness.has(other.topic) && `${percent(likeness.get(other.topic))} alike`;
    return h("label.choice", boxes[n], h("span.grow", topicLabel(other)), " ", h("small", alike));
  };
  const name = keeping(draft, "name", nameInput({ value: topic.name, required: true }));
  const legend = h("legend", "Topics whose rows and words it takes");
  await askToEdit(bench, {
    title: `Merge into “${topic.name}”`,
    yes: "Merge",
    draft,
    content: [h("fieldset", legend, h("div.choices", others.map(option))), field("Name", name)],
    edits() {
      const chosen = boxes.filter((box) => box.checked).map((box) => Number(box.value));
      if (!chosen.length) throw lacking("Tick at least one topic.");
      const typed = name.value.trim();
      const renaming = typed && typed !== topic.name && { name: typed };
      return [{ op: "merge", topics: [topic.topic, ...chosen], ...renaming }];
    },
  });
}

/** @type {Question} */
export function askToSplit(bench, { topic, name }) {
  const draft = `split ${bench.model.lineage_id} ${topic}`;
  const parts = h("input", { type: "number", required: true, min: 2, max: 20, value: 2 });
  const hint =
    "It keeps the part with its labelled rows, or else the largest. The others become new topics.";
  return askToEdit(bench, {
    title: `Split “${name}”`,
    yes: "Split",
    draft,
    content: field("Number of parts", keeping(draft, "parts", parts), hint),
    edits: () => [{ op: "split", topic, n_parts: parts.valueAsNumber }],
  });
}

/** @type {Question} */
export function askToDissolve(bench, { topic, name, n_documents }) {
  const rows = bench.corpus ? `Each of its ${number(n_documents)} rows` : "Each of its rows";
  const effect = `${rows} goes to the topic that suits it next best, and its own words to the background.`;
  return askToEdit(bench, {
    title: `Dissolve “${name}”?`,
    yes: "Dissolve",
    content: h("p", effect, " You can undo this."),
    edits: () => [{ op: "dissolve", topic }],
  });
}

/** From words or examples. It is then shown. @param {import("./page.js").Bench} bench */
export function askToAddTopic(bench) {
  const draft = `new topic ${bench.model.lineage_id}`;
  const name = keeping(draft, "name", nameInput({ placeholder: "Named after its rows" }));
  const words = keeping(draft, "words", h("input", { dir: "auto" }));
  const examples = keeping(draft, "examples", h("textarea", { rows: 4, dir: "auto" }));
  return askToEdit(bench, {
    title: "Add a topic",
    yes: "Add",
    content: [
      h("p.muted", "Give words, examples or both. Or select rows, and move them to a new topic."),
      field("Name", name),
      field("Words, with commas", words),
      field("Examples, one on each line", examples),
    ],
    edits() {
      const lines = examples.value.split("\n").filter((line) => line.trim());
      const start = Object.entries({ words: listed(words.value), examples: lines });
      const given = start.filter(([, items]) => items.length);
      if (!given.length) throw lacking("Give a word or an example.");
      return [{ op: "add_topic", name: name.value.trim() || null, ...Object.fromEntries(given) }];
    },
    afterwards(version) {
      forget(draft);
      return version.n_topics - 1;
    },
  });
}

/** @type {(bench: import("./page.js").Bench, ids: string[], afterwards: () => void) => Promise<void>} */
export function askToFoundTopic(bench, ids, afterwards) {
  const draft = `topic from rows ${bench.model.lineage_id}`;
  const name = keeping(draft, "name", nameInput({ placeholder: "Named after its rows" }));
  return askToEdit(bench, {
    draft,
    title: `A new topic from ${count(ids.length, "row")}`,
    yes: "Add",
    content: field("Name", name, "It also draws in the rows that are like these."),
    edits: () => [{ op: "add_topic", name: name.value.trim() || null, document_ids: ids }],
    afterwards,
  });
}
