/** Selecting rows, on any number of pages and searches, and changing their tags. */

import { getAll, Problem } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { count, number } from "../../core/format.js";
import { forget, keep, keeping, recall } from "../../core/kept.js";
import { action, inlineForm } from "../../parts/actions.js";
import { checkbox, select } from "../../parts/fields.js";
import { ALL_TONES, hasTones } from "../../parts/tones.js";
import { hasSeveral, isInUse, topicOptions, topicsOf } from "../../parts/topics.js";
import { askToFoundTopic } from "./dialogs.js";
import { arrive, editsOf, giving, makeVersion } from "./editing.js";

const MOST_ROWS = 10_000; // that one edit takes
const NEW_TOPIC = "new";
const FORMER_TOPICS = "former";
/** By an edit's `op`, or a tone: its option, its button and the label of the topics' menu. */
const VERBS = {
  tag: ["Add the tag", "Add", "The tag to add"],
  untag: ["Remove the tag", "Remove", "The tag to remove"],
  assign: ["Move to only", "Move", "Move them to"],
  ...Object.fromEntries(
    ALL_TONES.map((tone) => [tone, [`Mark as ${tone}`, "Mark", "The tag to mark"]]),
  ),
};

/**
 * @param {import("./page.js").Bench} bench
 * @param {string} route Of the rows.
 * @param {() => object} asked The query of those that pass the filter.
 */
export function rowSelection(bench, route, asked) {
  const draft = `selection ${bench.model.lineage_id}`;
  const ids = new Set(recall(draft));
  let boxes = [];
  let nMatching = 0;
  let last = 0; // the box that was touched last

  const show = () => {
    keep(draft, [...ids]);
    for (const box of boxes) box.checked = ids.has(box.value);
    const nHere = boxes.filter((box) => box.checked).length;
    all.checked = nHere > 0 && nHere === boxes.length;
    all.indeterminate = nHere > 0 && !all.checked;
    everything.hidden = !all.checked || nMatching <= ids.size || nMatching > MOST_ROWS;
    everything.firstChild.textContent = `Select all ${number(nMatching)}`;
    const elsewhere = ids.size > nHere && `, ${number(ids.size - nHere)} not on this page`;
    fill(tally, `${count(ids.size, "row")} selected`, elsewhere);
    bar.hidden = !ids.size;
    const [, former, founded] = target.options;
    const isGiving = ["tag", "assign"].includes(verb.value);
    former.hidden = former.disabled = !bench.filter.moved_since || !isGiving;
    founded.hidden = founded.disabled = !isGiving;
    if (target.selectedOptions[0]?.disabled) target.value = "";
    if (!isGiving) target.value ||= bench.filter.topic;
    [, submit.textContent, target.ariaLabel] = VERBS[verb.value];
    // Where the keyboard's focus goes once the rows have moved, and the bar with them.
    bar.dataset.place = `row ${Math.max(
      0,
      boxes.findIndex((box) => box.checked),
    )}`;
  };
  const set = (some, isSelected) => {
    for (const id of some) ids[isSelected ? "add" : "delete"](id);
    show();
  };
  const valuesOf = (some) => some.map((box) => box.value);
  const boxesFor = (page) => {
    const onclick = ({ target, shiftKey }) => {
      const n = boxes.indexOf(target);
      const range = shiftKey ? boxes.slice(Math.min(n, last), Math.max(n, last) + 1) : [target];
      set(valuesOf(range), target.checked);
      last = n;
    };
    const onkeydown = (event) => {
      if (event.key !== "m" || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      if (!ids.size) event.target.click();
      verb.value = "assign";
      show();
      target.focus();
    };
    boxes = page.items.map(({ id }, n) =>
      checkbox({ value: id, "data-place": `row ${n}`, onclick, onkeydown }),
    );
    nMatching = page.n_matching;
    show();
    return boxes;
  };

  const all = checkbox({ onchange: () => set(valuesOf(boxes), all.checked) });
  all.ariaLabel = "Select the rows on this page";
  const everything = action("", async () => {
    const rows = await getAll(route, { ...asked(), max_chars: 1 }, bench.signal);
    set(
      rows.map(({ id }) => id),
      true,
    );
    target.focus();
  });
  const options = [
    ["", "Choose a topic"],
    [FORMER_TOPICS, "Back where they were"],
    [NEW_TOPIC, "A new topic…"],
    ...topicOptions(bench.topics),
  ];
  const target = Object.assign(select(options), { required: true });
  const verbs = Object.entries(VERBS)
    .filter(([op]) => hasTones(bench.topics) || !ALL_TONES.includes(op))
    .map(([op, [option]]) => [op, option]);
  const verb = select(verbs, hasSeveral(bench.model) ? "tag" : "assign", show);
  keeping(`${draft} target`, "verb", verb).ariaLabel = "What to do";
  keeping(`${draft} target`, "topic", target);
  const forgetAll = () => [draft, `${draft} target`].forEach(forget);
  const move = async () => {
    const document_ids = [...ids];
    if (target.value === NEW_TOPIC) return askToFoundTopic(bench, document_ids, forgetAll);
    const change = ALL_TONES.includes(verb.value)
      ? { op: "set_sentiment", sentiment: verb.value }
      : { op: verb.value };
    const edits =
      target.value === FORMER_TOPICS
        ? await editsToPutBack(bench, route, document_ids)
        : [{ ...change, topic: Number(target.value), document_ids }];
    const version = await makeVersion(bench, edits);
    forgetAll();
    await arrive(bench, version);
  };
  const onclick = () => {
    set([...ids], false);
    all.focus({ preventScroll: true });
  };
  const tally = h("strong", { role: "status" });
  const clear = h("button", { type: "button", onclick }, "Clear");
  const form = inlineForm("", move, verb, target);
  const submit = form.querySelector("button");
  const bar = h(
    "div.selection.small",
    { hidden: true, role: "group", "aria-label": "Selected rows" },
    h("div.row", tally, everything, clear),
    form,
  );
  return { all, bar, boxesFor, ids, forgetAll };
}

async function editsToPutBack({ model, topics, filter: { moved_since }, signal }, route, ids) {
  const moved = await getAll(route, { moved_since, max_chars: 0 }, signal);
  const former = new Map(moved.map((row) => [row.id, row]));
  const mayReturn = (row) => row?.previous_topics.every((topic) => isInUse(topics[topic]));
  if (!ids.every((id) => mayReturn(former.get(id)))) {
    const detail = "Some have not moved, or their former topic is gone. Choose a topic for them.";
    throw new Problem({ status: 422, title: "These rows cannot go back", detail });
  }
  return editsOf(ids, (id) => {
    const [was, now] = [former.get(id).previous_topics, topicsOf(former.get(id))];
    if (was.length && !hasSeveral(model)) return giving(was);
    const beyond = (op, some, others) =>
      some.filter((topic) => !others.includes(topic)).map((topic) => ({ op, topic }));
    return [...beyond("tag", was, now), ...beyond("untag", now, was)];
  });
}
