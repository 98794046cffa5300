/** Retraining, renaming, aliases and deleting. */

import { getAll, patch, put } from "../../core/api.js";
import { h, toast } from "../../core/dom.js";
import { count, nameOf, number, path } from "../../core/format.js";
import { refresh } from "../../core/router.js";
import { deleteButton, form } from "../../parts/actions.js";
import { ask } from "../../parts/dialog.js";
import { field, select } from "../../parts/fields.js";
import { card } from "../../parts/layout.js";
import { empty } from "../../parts/states.js";
import { trainingForm } from "../../parts/training_form.js";
import { deleteModelButton } from "./frame.js";

/** @type {import("./frame.js").ModelView} */
export async function manageView({ model, signal }) {
  const [corpora, aliases] = await Promise.all([
    getAll("corpora", {}, signal),
    getAll("aliases", {}, signal),
  ]);
  return h(
    "div.halves",
    h("div.stack", retrainCard(model, corpora), settingsCard(model)),
    h(
      "div.stack",
      card("Name", null, renameForm(model)),
      aliasCard(model, aliases),
      card(
        "Delete",
        "Download the model first if you may want it again.",
        deleteModelButton(model),
      ),
    ),
  );
}

function retrainCard(model, corpora) {
  const label = (corpus) => `${nameOf(corpus)} (${count(corpus.n_documents, "document")})`;
  const corpus = select(
    corpora.map((item) => [item.id, label(item)]),
    model.corpus_id,
  );
  const training = trainingForm({
    corpusId: () => corpus.value,
    nTopics: model.n_topics,
    name: `${nameOf(model)}, retrained`,
    base: model,
    before: field("Corpus", corpus),
  });
  const lead =
    "Makes a new model whose topics keep these numbers, names and themes. This one stays as it is.";
  return card("Retrain", lead, corpora.length ? training : empty("Upload a corpus first."));
}

function renameForm(model) {
  const name = h("input", { value: model.name, maxlength: 200, dir: "auto" });
  const rename = async () => {
    await patch(path`models/${model.id}`, { name: name.value.trim() || null });
    await refresh();
    toast("Renamed.");
  };
  return Object.assign(form("Rename", rename, field("This model's name", name)), {
    className: "inline",
  });
}

function aliasCard(model, aliases) {
  const name = h("input", { required: true, placeholder: "production" });
  const point = async () => {
    const alias = name.value.trim();
    const holder = aliases.find((other) => other.name === alias)?.model_id ?? null;
    const warning = h(
      "p",
      "It points to another model. Programs that use it get this one at once.",
    );
    if (holder && holder !== model.id && !(await ask(`Move ${alias}?`, "Move", warning))) return;
    await put(path`aliases/${alias}`, { model_id: model.id, expected_model_id: holder });
    await refresh();
    toast(`${alias} points to this model.`);
  };
  const item = (alias) =>
    h(
      "li.pair",
      h("code", alias.name),
      deleteButton(
        "alias",
        path`aliases/${alias.name}`,
        "Programs that use it will fail.",
        refresh,
      ),
    );
  const own = aliases.filter((alias) => alias.model_id === model.id);
  return card(
    "Aliases",
    "Names by which programs call this model. Move one to a retrained model to put that into use.",
    own.length > 0 && h("ul.plain", own.map(item)),
    Object.assign(form("Point it here", point, field("Alias", name)), { className: "inline" }),
  );
}

function settingsCard(model) {
  const settings = {
    Id: h("code", model.id),
    Language: model.preprocessing.language,
    Vocabulary: count(model.vocabulary_size, "word"),
    "Trained on": count(model.n_training_documents, "distinct document"),
    "Held out to test it": number(model.n_held_out_documents),
    "Words left out": model.preprocessing.extra_stop_words?.join(", ") || "–",
    Method: model.method,
    Effort: model.effort,
    "Background share": model.spike_share,
    "Random seed": model.seed,
  };
  const row = ([name, value]) => h("div.pair", h("dt.muted", name), h("dd", value));
  return card("How it was trained", null, h("dl.plain", Object.entries(settings).map(row)));
}
