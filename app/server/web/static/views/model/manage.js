/** Retraining, renaming, aliases and deleting. */

import { getAll, patch } from "../../core/api.js";
import { h, toast } from "../../core/dom.js";
import { count, languageName, number, path, percent } from "../../core/format.js";
import { forget, keeping } from "../../core/kept.js";
import { FIELDS, valueLabel } from "../../core/labels.js";
import { refresh } from "../../core/router.js";
import { may } from "../../core/session.js";
import { inlineForm } from "../../parts/actions.js";
import { corpusOptions } from "../../parts/entries.js";
import { field, select } from "../../parts/fields.js";
import { card } from "../../parts/layout.js";
import { empty } from "../../parts/states.js";
import { trainingForm } from "../../parts/training_form.js";
import { synonymLines } from "../../parts/training_settings.js";
import { aliasCard } from "./aliases.js";
import { deleteModelButton } from "./frame.js";

/** @type {import("./frame.js").ModelView} */
export async function manageView(visit) {
  const { model, signal } = visit;
  const aliases = await aliasCard(visit);
  if (!may("write")) return h("div.halves", settingsCard(model), aliases);
  const corpora = await getAll("corpora", {}, signal);
  const advice = "Download the model first if you may want it again.";
  return h(
    "div.halves",
    h("div.stack", retrainCard(visit, corpora), settingsCard(model)),
    h(
      "div.stack",
      card("Name", null, renameForm(model)),
      aliases,
      card("Delete", advice, deleteModelButton(model)),
    ),
  );
}

function retrainCard({ model, title, corpus }, corpora) {
  const draft = `retraining ${model.lineage_id}`;
  const chosen = keeping(draft, "corpus", select(corpusOptions(corpora), corpus?.id));
  chosen.required = true;
  const training = trainingForm({
    draft,
    corpusId: () => chosen.value,
    like: { ...model, name: `${title.replace(/, retrained$/, "")}, retrained` },
    base: model,
    label: "Retrain",
    before: field(FIELDS.corpus_id, chosen, !corpus && "The one that it learned from is not here."),
  });
  const lead =
    "Makes a new model whose topics keep these numbers, names, themes and edits. This one stays as it is.";
  return card("Retrain", lead, chosen.length > 1 ? training : empty("Upload a corpus first."));
}

function renameForm(model) {
  const draft = `name ${model.lineage_id}`;
  const name = keeping(
    draft,
    "name",
    h("input", { value: model.name, maxlength: 200, dir: "auto" }),
  );
  const rename = async () => {
    await patch(path`models/${model.id}?lineage=true`, { name: name.value.trim() || null });
    forget(draft);
    await refresh();
    toast("Renamed.");
  };
  return inlineForm("Rename", rename, field("This model's name", name));
}

function listsGiven({ preprocessing, label_column }) {
  const lists = {
    [FIELDS.keep_phrases]: preprocessing.keep_phrases?.join(", "),
    [FIELDS.no_stem]: preprocessing.no_stem?.join(", "),
    [FIELDS.synonyms]: synonymLines(preprocessing).join("; "),
    [FIELDS.label_column]: label_column,
  };
  return Object.fromEntries(Object.entries(lists).filter(([, text]) => text));
}

function settingsCard(model) {
  const seeds = model.seed_words.map(({ name, words }) => `${name}: ${words.join(", ")}`);
  const settings = {
    Id: h("code", model.id),
    [FIELDS.language]: languageName(model.preprocessing.language),
    Vocabulary: count(model.vocabulary_size, "word"),
    "Trained on": count(model.n_training_documents, "distinct document"),
    "Set aside to test it": number(model.n_held_out_documents),
    // An edit counts the corpus again, with any rows added or erased since the training.
    ...(!model.n_edits && {
      "Repeats, or outside the sample": number(
        model.n_documents - model.n_training_documents - model.n_held_out_documents,
      ),
    }),
    [FIELDS.seed_words]: seeds.join("; ") || "–",
    [FIELDS.extra_stop_words]: model.preprocessing.extra_stop_words?.join(", ") || "–",
    ...listsGiven(model),
    [FIELDS.embedding]: valueLabel("embedding", model.embedding && "auto"),
    ...(model.encoder && { "Encoder that reads meaning": model.encoder.name }),
    [FIELDS.method]: valueLabel("method", model.method),
    [FIELDS.effort]: valueLabel("effort", model.effort),
    "Background share expected": percent(model.spike_share),
    [FIELDS.seed]: model.seed,
  };
  const row = ([name, value]) => h("div.pair", h("dt.muted", name), h("dd", value));
  return card("How it was trained", null, h("dl.plain", Object.entries(settings).map(row)));
}
