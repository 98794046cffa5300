/** Tagged rows and the model as files, and the tagging of other corpora. */

import { getAll, post } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { moment, nameOf, path, withQuery } from "../../core/format.js";
import { deleteButton, downloadButton, form } from "../../parts/actions.js";
import { field, select } from "../../parts/fields.js";
import { endedBadly, isUnderWay, jobProgress } from "../../parts/job.js";
import { card, factLine } from "../../parts/layout.js";
import { empty, notice, region } from "../../parts/states.js";
import { NO_CORPUS } from "./frame.js";

const ROW_FILES = [
  ["Excel", { format: "xlsx" }],
  ["CSV", { format: "csv" }],
  ["CSV with semicolons", { format: "csv", delimiter: "semicolon" }],
  ["JSON Lines", { format: "jsonl" }],
];

/** @type {import("./frame.js").ModelView} */
export async function downloadsView({ model, corpus, signal }) {
  const route = path`models/${model.id}`;
  const corpora = await getAll("corpora", {}, signal);
  const file = (label, suffix, ending) =>
    downloadButton(label, `${route}/${suffix}`, nameOf(model) + ending);
  const rows = card(
    "Your rows, tagged",
    "Every row and column that you uploaded, with its topic, how sure that is, and the words that show it.",
    corpus?.version > model.corpus_version &&
      notice(
        "The corpus has changed",
        h(
          "p",
          "Rows added since training have no topic here. Tag the corpus again to include them.",
        ),
      ),
    corpus ? rowButtons(route, corpus, "button.primary") : empty(NO_CORPUS),
  );
  const tables = card(
    "Tables for other tools",
    "As CSV, in the columns that Amazon Comprehend's topic modeling wrote.",
    h(
      "div.row",
      file("Topic terms", "topic-terms", " topic-terms.csv"),
      corpus && file("Document topics", "doc-topics", " doc-topics.csv"),
    ),
  );
  const lead =
    "One file with the topics, their names and the text processing, to keep or import elsewhere.";
  const whole = card("The model", lead, file("Model file", "export", ".slda"));
  return h("div.halves", h("div.stack", rows, tables, whole), taggingCard(model, corpora, signal));
}

function rowButtons(route, corpus, firstTag) {
  const stem = nameOf(corpus).replace(/(\.\w{2,7})?(\.gz)?$/, "");
  const button = ([label, query], index) => {
    const address = withQuery(`${route}/assignments`, query);
    return downloadButton(
      label,
      address,
      `${stem} with topics.${query.format}`,
      index ? undefined : firstTag,
    );
  };
  return h("div.row", ROW_FILES.map(button));
}

function taggingCard(model, corpora, pageSignal) {
  const route = path`models/${model.id}/batches`;
  const batches = region(pageSignal, async (signal) => {
    const entry = (batch) => {
      const corpus = corpora.find(({ id }) => id === batch.corpus_id);
      return batchEntry(batch, corpus, signal, batches.reload);
    };
    return h("ul.entries", (await getAll(route, {}, signal)).map(entry));
  });
  const chosen = select(corpora.map((corpus) => [corpus.id, nameOf(corpus)]));
  const tag = async () => {
    await post(route, { corpus_id: chosen.value });
    await batches.reload();
  };
  const tagging = form("Tag", tag, field("Or one that is here", chosen));
  tagging.className = "inline";
  return card(
    "Tag another corpus",
    "Give other documents these same topics, with no new training.",
    h(
      "div",
      h("a.button", { href: withQuery("#/upload", { model: model.id }) }, "Upload a file to tag"),
    ),
    corpora.length > 0 && tagging,
    batches,
  );
}

function batchEntry(batch, corpus, signal, reload) {
  const route = path`batches/${batch.id}`;
  const title = h("strong", { dir: "auto" }, corpus ? nameOf(corpus) : "A deleted corpus");
  const head = factLine(title, moment(batch.created_at));
  if (isUnderWay(batch)) return h("li.stack", head, jobProgress(batch.job_id, signal, reload));
  const isUsable = corpus && batch.status === "succeeded";
  const trends = withQuery(path`#/models/${batch.model_id}/trends`, { batch: batch.id });
  return h(
    "li.stack",
    head,
    batch.status !== "succeeded" && endedBadly(batch),
    isUsable && rowButtons(route, corpus),
    h(
      "div.row",
      isUsable && h("a.button", { href: trends }, "Its trends"),
      deleteButton("tagging", route, "The corpus and the model stay.", reload),
    ),
  );
}
