/** The first page: somewhere to drop a file, and everything made so far. */

import { create, get, getAll } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, nameOf, path } from "../core/format.js";
import { keeping } from "../core/kept.js";
import { go } from "../core/router.js";
import { may } from "../core/session.js";
import { form } from "../parts/actions.js";
import { dropzone } from "../parts/dropzone.js";
import { allAliases, CURRENT, entryList, modelList } from "../parts/entries.js";
import { field } from "../parts/fields.js";
import { watchedList } from "../parts/job.js";
import { card, folded, pageHead } from "../parts/layout.js";
import { empty } from "../parts/states.js";
import { ongoingAlerts } from "./alerts/ongoing.js";
import { startUpload } from "./upload/page.js";

const STEPS = [
  "Drop a file and check how it was read.",
  "Train a model, then read, name and correct its topics.",
  "Download your rows, each with its tags.",
];

/** @type {import("../core/router.js").Page} */
export async function libraryPage({ signal }) {
  if (!may("read")) return modelOpener(signal);
  const [models, corpora, alerts] = await Promise.all([
    getAll("models", CURRENT, signal),
    getAll("corpora", {}, signal),
    ongoingAlerts(signal),
  ]);
  const aliases = await allAliases(models, signal);
  const noModels = may("write") ? "No models yet. Start by dropping a file." : "No models yet.";
  const drawModels = (items) =>
    items.length ? modelList(items, corpora, aliases) : empty(noModels);
  const drawCorpora = (items) =>
    items.length ? entryList(items, describeCorpus) : empty("No corpora yet.");
  return [
    may("write") ? welcome(signal) : pageHead("Library", "Your key can look and download."),
    alerts,
    h(
      "div.halves",
      card(
        "Models",
        "Sets of topics, each learned from a corpus.",
        watchedList("models", CURRENT, models, drawModels, signal),
        may("write") && importForm(),
      ),
      card(
        "Corpora",
        "The documents that have been uploaded.",
        watchedList("corpora", {}, corpora, drawCorpora, signal),
      ),
    ),
  ];
}

function welcome(signal) {
  const steps = STEPS.map((step) => h("li", step));
  return h(
    "div.hero",
    h("div.stack", h("h1", "Find out what your documents are about"), h("ol.steps", steps)),
    dropzone(startUpload, signal),
  );
}

function describeCorpus(corpus) {
  const facts = [count(corpus.n_documents, "document")];
  return { href: path`#/corpora/${corpus.id}`, title: nameOf(corpus), facts };
}

function importForm() {
  const file = h("input", { type: "file", name: "file", required: true });
  const send = async () => {
    const model = await create("models/import", new FormData(file.form));
    go(path`#/models/${model.id}`);
  };
  return folded("Import a model", form("Import", send, field("Model file (.slda)", file)));
}

/** For a key that cannot list models, and so has to name one. */
function modelOpener(signal) {
  const attributes = {
    required: true,
    pattern: "\\s*\\w[\\w.\\-]*\\s*",
    placeholder: "production",
  };
  const name = keeping("opener", "name", h("input", attributes));
  const open = async () => {
    await get(path`models/${name.value.trim()}/background`, { top_n: 1 }, signal);
    go(path`#/models/${name.value.trim()}/read`);
  };
  const lead = "Your key can read text with a model, but cannot list the models.";
  const hint = "Whoever gave you the key knows it.";
  return h(
    "div.narrow.stack",
    pageHead("Read with a model"),
    card("Which model?", lead, form("Open the reader", open, field("Alias or id", name, hint))),
  );
}
