/** Tagged rows and the model as files, and the tagging of other corpora. */

import { getAll } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { nameOf, path, withQuery } from "../../core/format.js";
import { go } from "../../core/router.js";
import { downloadButton } from "../../parts/actions.js";
import { card } from "../../parts/layout.js";
import { conditionChips, filterOf, timeZone } from "../../parts/row_filter.js";
import { empty } from "../../parts/states.js";
import { hasThemes } from "../../parts/themes.js";
import { bundleCard, reportCard } from "../findings/report.js";
import { findSource } from "./source.js";
import { rowButtons, taggingCard } from "./tagging.js";

/** @type {import("./frame.js").ModelView} */
export async function downloadsView(visit) {
  const { model, title, topics, query, signal } = visit;
  const route = path`models/${model.id}`;
  const [corpora, source] = await Promise.all([getAll("corpora", {}, signal), findSource(visit)]);
  const { corpus, batch } = source;
  const file = (label, suffix, ending) =>
    downloadButton(label, `${route}/${suffix}`, title + ending);
  const filter = filterOf(query);
  const lift = (part) => go(withQuery(`#/${route}/downloads`, { ...filter, ...part, batch }));
  const isDated = filter.from || filter.to;
  const asked = { ...filter, time_zone: isDated ? timeZone() : null };
  const rows = card(
    batch && corpus ? `${nameOf(corpus)}, tagged` : "Your rows, tagged",
    "Every row and column that you uploaded, with its tags, how sure they are, and the words that show them.",
    conditionChips(filter, lift, topics),
    corpus
      ? rowButtons(source.route, corpus, asked, "button.primary", hasThemes(topics))
      : empty(source.absence),
  );
  const tables = card(
    "Tables for other tools",
    "As CSV, in the columns that Amazon Comprehend's topic modeling wrote.",
    h(
      "div.row",
      file("Topic terms", "topic-terms", " topic-terms.csv"),
      corpus &&
        downloadButton(
          "Document topics",
          withQuery(`${source.route}/doc-topics`, asked),
          `${title} doc-topics.csv`,
        ),
    ),
  );
  const lead =
    "One file with the topics, their names and the text processing, to keep or import elsewhere.";
  const whole = card("The model", lead, file("Model file", "export", ".slda"));
  return h(
    "div.halves",
    h("div.stack", rows, corpus && reportCard(visit, source), tables, whole),
    h("div.stack", taggingCard(visit, corpora), visit.corpus && bundleCard(visit)),
  );
}
