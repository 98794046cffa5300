/** Erasing rows by id, and the models that still hold their words. */

import { get, post } from "../../core/api.js";
import { h, toast } from "../../core/dom.js";
import { count, path, shorten } from "../../core/format.js";
import { refresh } from "../../core/router.js";
import { may } from "../../core/session.js";
import { form } from "../../parts/actions.js";
import { ask } from "../../parts/dialog.js";
import { field } from "../../parts/fields.js";
import { card } from "../../parts/layout.js";
import { notice, warnings } from "../../parts/states.js";

const SHOWN_IDS = 10;

/** What the last erasure has left to say, for the page that is drawn after it. */
let outcome = null;

/** @type {(corpus: any, signal: AbortSignal) => Promise<HTMLElement | false>} */
export async function erasureCard(corpus, signal) {
  const route = path`corpora/${corpus.id}/erasures`;
  const state = corpus.n_erased > 0 && (await get(route, {}, signal));
  const last = outcome?.corpus_id === corpus.id && outcome;
  const models = state ? state.models_to_retrain : [];
  outcome = null;
  const lead = "Removes rows for good, with every earlier version. Other rows keep their topics.";
  return (
    (may("write") || models.length > 0) &&
    card(
      "Erase documents",
      lead,
      may("write") && erasureForm(route, last ? last.unknown_ids : []),
      models.length > 0 && notice("Models to retrain", h("ul", models.map(modelItem))),
      state && warnings((last || state).warnings),
    )
  );
}

function erasureForm(route, unknown) {
  const input = h("textarea", { rows: 3, required: true, spellcheck: "false", dir: "auto" });
  input.value = unknown.join("\n");
  const erase = async () => {
    const ids = [...new Set(input.value.split("\n").map((id) => id.trim()))].filter(Boolean);
    if (!ids.length) return input.focus();
    const question = [h("p", { dir: "auto" }, listed(ids)), h("p", "This cannot be undone.")];
    const title = `Erase ${count(ids.length, "document")}?`;
    if (!(await ask(title, "Erase", question, { dangerous: true }))) return;
    const reply = (outcome = await post(route, { document_ids: ids }));
    await refresh();
    toast(`Erased ${count(ids.length - reply.unknown_ids.length, "document")}.`);
  };
  return form(
    "Erase…",
    erase,
    field("Ids to erase", input, "One on each line."),
    unknown.length > 0 && notice("No document has these ids", h("p", listed(unknown))),
  );
}

function listed(ids) {
  const shown = ids.slice(0, SHOWN_IDS).map((id) => shorten(id, 60));
  return shown.join(", ") + (ids.length > SHOWN_IDS ? ` and ${ids.length - SHOWN_IDS} more` : "");
}

function modelItem({ id, name, aliases }) {
  const link = h("a", { href: `#/${path`models/${id}/manage`}`, dir: "auto" }, name ?? id);
  return h("li", link, aliases.length > 0 && ` (in use as ${aliases.join(", ")})`);
}
