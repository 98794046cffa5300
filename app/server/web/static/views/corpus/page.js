/** A corpus: train on it, compare numbers of topics, and see what has been made from it. */

import { get, getAll } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, moment, nameOf, path, stemOf, withQuery } from "../../core/format.js";
import { leave, refresh } from "../../core/router.js";
import { may } from "../../core/session.js";
import { deleteButton } from "../../parts/actions.js";
import { takeDrops } from "../../parts/dropzone.js";
import { allAliases, CURRENT, modelList } from "../../parts/entries.js";
import { endedBadly, isUnderWay, jobProgress, watchedList } from "../../parts/job.js";
import { card, pageHead } from "../../parts/layout.js";
import { empty, warnings } from "../../parts/states.js";
import { suggestedTopics, trainingForm } from "../../parts/training_form.js";
import { searchesCard } from "../search.js";
import { startUpload } from "../upload/page.js";
import { documentsCard } from "./documents.js";
import { erasureCard } from "./erasure.js";

/** @type {import("../../core/router.js").Page} */
export async function corpusPage({ params, signal }) {
  const corpus = await get(path`corpora/${params.id}`, {}, signal);
  const head = pageHead(
    nameOf(corpus),
    count(corpus.n_documents, "document"),
    moment(corpus.created_at),
  );
  if (isUnderWay(corpus))
    return [head, card("Reading", null, jobProgress(corpus.job_id, signal, refresh))];
  if (corpus.status !== "succeeded") {
    const again = may("write") && h("div", h("a.button", { href: "#/upload" }, "Upload again"));
    return [head, endedBadly(corpus), again];
  }

  const own = { corpus_id: corpus.id };
  const listed = { ...own, ...CURRENT };
  const [models, searches, erasure] = await Promise.all([
    getAll("models", listed, signal),
    getAll("searches", own, signal),
    erasureCard(corpus, signal),
  ]);
  const aliases = await allAliases(models, signal);
  const like = { name: stemOf(nameOf(corpus)) };
  const draft = `training ${corpus.id}`;
  const training = may("write") && trainingForm({ draft, corpusId: () => corpus.id, like });
  const drawModels = (items) =>
    items.length ? modelList(items, [corpus], aliases) : empty("None has been trained on it yet.");
  const modelsCard = card(
    "Models",
    null,
    watchedList("models", listed, models, drawModels, signal),
  );
  const around = suggestedTopics(corpus.n_documents);
  const comparisons = searchesCard(corpus, searches, around, training, signal);
  const reader = models.find((model) => model.status === "succeeded");
  return [
    h("div.row.apart", head, may("write") && changes(corpus, signal)),
    warnings(corpus.warning_details),
    h(
      "div.halves",
      training && card("Find its topics", "It needs no settings.", training),
      training
        ? h("div.stack", models.length > 0 && modelsCard, comparisons)
        : [modelsCard, comparisons],
    ),
    documentsCard(corpus, reader, signal),
    erasure,
  ];
}

function changes(corpus, signal) {
  const href = withQuery("#/upload", { corpus: corpus.id });
  takeDrops((files) => startUpload(files, href), signal);
  const consequence =
    "Its models can still read new text, but lose their documents, trends and tagged rows. " +
    "They keep the words that they learned: to take a person's name out of them, erase first.";
  return h(
    "div.row",
    h("a.button", { href }, "Add documents"),
    deleteButton("corpus", path`corpora/${corpus.id}`, consequence, () => leave("#/")),
  );
}
