/** Having a model tag rows that it was not trained on, and downloading tagged rows. */

import { create, getAll } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { moment, nameOf, path, stemOf, withQuery } from "../../core/format.js";
import { keeping } from "../../core/kept.js";
import { go } from "../../core/router.js";
import { may } from "../../core/session.js";
import { deleteButton, downloadButton, inlineForm } from "../../parts/actions.js";
import { corpusOptions } from "../../parts/entries.js";
import { field, select } from "../../parts/fields.js";
import { endedBadly, isUnderWay, jobProgress } from "../../parts/job.js";
import { card, factLine } from "../../parts/layout.js";
import { empty, region, warnings } from "../../parts/states.js";
import { sourceAddress } from "./source.js";

/** @typedef {import("./frame.js").ModelVisit} ModelVisit */

const ROW_FILES = [
  ["Excel", { format: "xlsx" }],
  ["CSV", { format: "csv" }],
  ["CSV with semicolons", { format: "csv", delimiter: "semicolon" }],
  ["JSON Lines", { format: "jsonl" }],
];

const LAYOUTS = {
  rows: ["As uploaded", "Each row, with its tags' names in one cell.", "topics"],
  wide: [
    "Wide: a column for each topic",
    "A 1 or a 0 for each topic, and any tone, for cross-tabs.",
    "topics, wide",
  ],
  long: [
    "Long: a row for each tag",
    "Each tag with its passage and any tone, for pivot tables.",
    "topics, long",
  ],
  "wide theme": ["Wide: a column for each theme", "A 1 or a 0 for each theme.", "themes, wide"],
  "long theme": ["Long: a row for each theme", "A row comes once in a theme.", "themes, long"],
};

/** @type {(route: string, corpus: any, query?: object, firstTag?: string, hasThemes?: boolean) => HTMLElement} */
export function rowButtons(route, corpus, query, firstTag, hasThemes) {
  const [buttons, hint] = [h("div.row"), h("span")];
  const show = () => {
    fill(hint, LAYOUTS[layout.value][1]);
    fill(buttons, ROW_FILES.map(button));
  };
  const options = Object.entries(LAYOUTS)
    .filter(([value]) => hasThemes || !value.endsWith("theme"))
    .map(([value, [label]]) => [value, label]);
  const layout = keeping("downloads", "layout", select(options, "rows", show));
  const button = ([label, file], index) => {
    const [form, level] = layout.value.split(" ");
    const address = withQuery(`${route}/assignments`, { ...file, ...query, layout: form, level });
    const name = `${stemOf(nameOf(corpus))} with ${LAYOUTS[layout.value][2]}.${file.format}`;
    return downloadButton(label, address, name, index ? undefined : firstTag);
  };
  show();
  return h("div.stack", field("Layout", layout, hint), buttons);
}

/** @type {(visit: ModelVisit, corpora: any[]) => HTMLElement} */
export function taggingCard({ model, signal: pageSignal }, corpora) {
  const route = path`models/${model.id}/batches`;
  const corpusOf = (id) => corpora.find((corpus) => corpus.id === id);
  // Those of its own corpus show as its own rows.
  const isOther = (batch) => batch.corpus_id !== model.corpus_id;
  const list = region(pageSignal, async (signal) => {
    const batches = (await getAll(route, {}, signal)).filter(isOther);
    const entry = (batch) => batchEntry(batch, corpusOf(batch.corpus_id), signal, list.reload);
    return batches.length ? h("ul.entries", batches.map(entry)) : !may("write") && empty("None.");
  });
  if (!may("write")) return card("Other corpora that it has tagged", null, list);

  const others = corpusOptions(corpora.filter(({ id }) => id !== model.corpus_id));
  const chosen = keeping(`tagging ${model.lineage_id}`, "corpus", select(others));
  chosen.required = true;
  const tag = async () => {
    const corpus = corpusOf(chosen.value);
    const isCurrent = (batch) =>
      batch.corpus_id === corpus.id &&
      batch.follows_edits &&
      (isUnderWay(batch) || batch.status === "succeeded");
    const earlier = (await getAll(route, {}, pageSignal)).find(isCurrent);
    const batch = earlier ?? (await create(route, { corpus_id: corpus.id }));
    go(sourceAddress(model.id, "changes", batch.id));
  };
  const upload = withQuery("#/upload", { model: model.id });
  return card(
    "Tag another corpus",
    "Give other documents these same topics, with no new training.",
    h("div", h("a.button", { href: upload }, "Upload a file to tag")),
    others.length > 1 && inlineForm("Tag", tag, field("Or one that is here", chosen)),
    list,
  );
}

function batchEntry(batch, corpus, signal, reload) {
  const route = path`batches/${batch.id}`;
  const title = h("strong", { dir: "auto" }, corpus ? nameOf(corpus) : "A deleted corpus");
  const isPinned = !batch.follows_edits && "does not follow edits";
  const head = factLine(title, moment(batch.created_at), isPinned);
  if (isUnderWay(batch)) return h("li.stack", head, jobProgress(batch.job_id, signal, reload));
  const isUsable = corpus && batch.status === "succeeded";
  const link = (label, view) => {
    const href = sourceAddress(batch.model_id, view, batch.id);
    return isUsable && h("a.button", { href }, label);
  };
  return h(
    "li.stack",
    head,
    batch.status !== "succeeded" && endedBadly(batch),
    warnings(batch.warning_details),
    isUsable && rowButtons(route, corpus),
    h(
      "div.row",
      link("What changed", "changes"),
      link("Its rows", "workbench"),
      link("Its trends", "trends"),
      deleteButton("tagging", route, "The corpus and the model stay.", reload),
    ),
  );
}
