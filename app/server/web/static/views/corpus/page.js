/** A corpus: train on it, compare numbers of topics, and see what has been made from it. */

import { get, getAll } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, moment, nameOf, path, shorten, withQuery } from "../../core/format.js";
import { go, refresh } from "../../core/router.js";
import { deleteButton } from "../../parts/actions.js";
import { excerpt, EXCERPT_CHARACTERS } from "../../parts/documents.js";
import { modelList } from "../../parts/entries.js";
import { endedBadly, isUnderWay, jobProgress } from "../../parts/job.js";
import { card, pageHead } from "../../parts/layout.js";
import { region, warnings } from "../../parts/states.js";
import { suggestedTopics, trainingForm } from "../../parts/training_form.js";
import { searchesCard } from "./searches.js";

/** @type {import("../../core/router.js").Page} */
export async function corpusPage({ params, signal }) {
  const route = path`corpora/${params.id}`;
  const corpus = await get(route, {}, signal);
  const head = pageHead(
    nameOf(corpus),
    count(corpus.n_documents, "document"),
    moment(corpus.created_at),
  );
  if (isUnderWay(corpus))
    return [head, card("Reading", null, jobProgress(corpus.job_id, signal, refresh))];
  if (corpus.status !== "succeeded") return [head, endedBadly(corpus)];

  const [models, searches] = await Promise.all([
    getAll("models", { corpus_id: corpus.id }, signal),
    getAll("searches", { corpus_id: corpus.id }, signal),
  ]);
  const nTopics = suggestedTopics(corpus.n_documents);
  const name = nameOf(corpus).replace(/\.\w+(\.gz)?$/, "");
  const training = trainingForm({ corpusId: () => corpus.id, nTopics, name });
  return [
    head,
    warnings(corpus.warnings),
    h(
      "div.halves",
      h(
        "div.stack",
        card("Find its topics", "The suggested settings suit most corpora.", training),
        searchesCard(corpus, searches, nTopics),
      ),
      h(
        "div.stack",
        models.length > 0 && card("Models", null, modelList(models)),
        documentsCard(corpus, route, signal),
      ),
    ),
  ];
}

function documentsCard(corpus, route, pageSignal) {
  const first = region(pageSignal, async (signal) => {
    const { items } = await get(`${route}/documents`, { limit: 3 }, signal);
    const entry = (item) =>
      excerpt({ ...item, text: shorten(item.text, EXCERPT_CHARACTERS) }, null);
    return h("ul.entries", items.map(entry));
  });
  const consequence =
    "Its models can still read new text, but lose their documents, trends and tagged rows.";
  return card(
    "First documents",
    null,
    first,
    h(
      "div.row",
      h("a.button", { href: withQuery("#/upload", { corpus: corpus.id }) }, "Add documents"),
      deleteButton("corpus", route, consequence, () => go("#/")),
    ),
  );
}
