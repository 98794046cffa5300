/** The first page: somewhere to drop a file, and everything made so far. */

import { getAll, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, nameOf, path } from "../core/format.js";
import { go } from "../core/router.js";
import { form } from "../parts/actions.js";
import { dropzone } from "../parts/dropzone.js";
import { entryList, modelList } from "../parts/entries.js";
import { field } from "../parts/fields.js";
import { card, folded } from "../parts/layout.js";
import { empty } from "../parts/states.js";
import { startUpload } from "./upload/page.js";

const STEPS = [
  "Drop a file and check how it was read.",
  "Train a model, then read and name its topics.",
  "Download your rows with a topic on each.",
];

/** @type {import("../core/router.js").Page} */
export async function libraryPage({ signal }) {
  const [models, corpora] = await Promise.all([
    getAll("models", {}, signal),
    getAll("corpora", {}, signal),
  ]);
  const welcome = h(
    "div.stack",
    h("h1", "Find out what your documents are about"),
    h(
      "ol.steps",
      STEPS.map((step) => h("li", step)),
    ),
  );
  return [
    h("div.hero", welcome, dropzone(startUpload, signal)),
    h(
      "div.halves",
      card(
        "Models",
        "Sets of topics, each learned from a corpus.",
        models.length ? modelList(models) : empty("No models yet. Start by dropping a file."),
        importForm(),
      ),
      card(
        "Corpora",
        "The documents that have been uploaded.",
        corpora.length ? entryList(corpora, describeCorpus) : empty("No corpora yet."),
      ),
    ),
  ];
}

function describeCorpus(corpus) {
  const facts = [count(corpus.n_documents, "document")];
  return { href: path`#/corpora/${corpus.id}`, title: nameOf(corpus), facts };
}

function importForm() {
  const file = h("input", { type: "file", name: "file", required: true });
  const send = async () => {
    const model = await post("models/import", new FormData(file.form));
    go(path`#/models/${model.id}`);
  };
  return folded("Import a model", form("Import", send, field("Model file (.slda)", file)));
}
