/** Tagged rows and the model as files, and the tagging of other corpora. */

import { getAll } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { path } from "../../core/format.js";
import { downloadButton } from "../../parts/actions.js";
import { card } from "../../parts/layout.js";
import { empty } from "../../parts/states.js";
import { NO_CORPUS } from "./frame.js";
import { rowButtons, taggingCard, untaggedNotice } from "./tagging.js";

/** @type {import("./frame.js").ModelView} */
export async function downloadsView(visit) {
  const { model, title, corpus, signal } = visit;
  const route = path`models/${model.id}`;
  const corpora = await getAll("corpora", {}, signal);
  const file = (label, suffix, ending) =>
    downloadButton(label, `${route}/${suffix}`, title + ending);
  const rows = card(
    "Your rows, tagged",
    "Every row and column that you uploaded, with its topic, how sure that is, and the words that show it.",
    untaggedNotice(visit),
    corpus ? rowButtons(route, corpus, { latest: true }, "button.primary") : empty(NO_CORPUS),
  );
  const tables = card(
    "Tables for other tools",
    "As CSV, in the columns that Amazon Comprehend's topic modeling wrote.",
    h(
      "div.row",
      file("Topic terms", "topic-terms", " topic-terms.csv"),
      corpus && file("Document topics", "doc-topics?latest=true", " doc-topics.csv"),
    ),
  );
  const lead =
    "One file with the topics, their names and the text processing, to keep or import elsewhere.";
  const whole = card("The model", lead, file("Model file", "export", ".slda"));
  return h("div.halves", h("div.stack", rows, tables, whole), taggingCard(visit, corpora));
}
