/** The names by which programs call a model: pointing one here, and back again. */

import { find, get, put } from "../../core/api.js";
import { h, toast } from "../../core/dom.js";
import { count, path } from "../../core/format.js";
import { forget, keeping } from "../../core/kept.js";
import { refresh } from "../../core/router.js";
import { may } from "../../core/session.js";
import { action, deleteButton, inlineForm } from "../../parts/actions.js";
import { ask } from "../../parts/dialog.js";
import { modelTitle } from "../../parts/entries.js";
import { field } from "../../parts/fields.js";
import { card } from "../../parts/layout.js";
import { empty } from "../../parts/states.js";

/** @param {import("./frame.js").ModelVisit} visit */
export async function aliasCard({ model, aliases, signal }) {
  const item = async (alias) => {
    const previous = may("write") && (await find("models", alias.previous_model_id, signal));
    const route = path`aliases/${alias.name}`;
    const isHere = alias.model_id === model.id;
    const version = alias.model;
    const which = version.lineage_id === model.lineage_id ? "another version" : "its base model";
    const buttons = [
      !isHere && may("write") && action("Promote this version", () => move(alias, model)),
      previous && previous.id !== version.id && action("Roll back", () => move(alias, previous)),
      deleteButton("alias", route, "Programs that use it will fail.", refresh),
    ];
    const where = isHere ? "points to this version." : `points to ${which}, ${versionOf(version)}`;
    return h(
      "li.stack",
      h("p", h("code", alias.name), " ", h("bdi", where)),
      h("div.row.small", buttons),
    );
  };
  const lineages = [model, ...(await basesOf(model, signal))].map(({ lineage_id }) => lineage_id);
  const related = aliases.filter((alias) => lineages.includes(alias.model?.lineage_id));
  const own = await Promise.all(related.map(item));
  return card(
    "Aliases",
    "Names by which programs call this model. An edit or a retraining reaches them only when you move the alias.",
    own.length > 0 && h("ul.entries", own),
    may("write") ? aliasForm(model, aliases) : !own.length && empty("None points to it."),
  );
}

/** The model that this one was retrained from, then that one's base, as far as they are here. */
export async function basesOf({ base_model_id }, /** @type {AbortSignal} */ signal) {
  if (!base_model_id) return [];
  const base = await get(path`models/${base_model_id}`, {}, signal).catch((error) => {
    if (error.status !== 404) throw error;
    return find("models", error.current_model_id, signal);
  });
  return base ? [base, ...(await basesOf(base, signal))] : [];
}

function versionOf({ last_edit, n_edits, base_model_id }) {
  if (last_edit) return `whose last edit was: ${last_edit}`;
  const origin = base_model_id ? "that was retrained" : "that came";
  return n_edits ? `${origin} with ${count(n_edits, "earlier edit")}.` : "which has no edits.";
}

function aliasForm(model, aliases) {
  const draft = `alias ${model.id}`;
  const input = h("input", {
    required: true,
    placeholder: "production",
    pattern: "\\s*[A-Za-z\\d][\\w.\\-]*\\s*",
    title: "Letters without accents, digits, dots, hyphens and underscores",
  });
  const point = () => {
    const name = input.value.trim();
    const alias = aliases.find((other) => other.name === name) ?? { name, model_id: null };
    return move(alias, model, () => forget(draft));
  };
  return inlineForm("Point it here", point, field("Alias", keeping(draft, "name", input)));
}

async function move({ name, model_id: holder }, target, onMoved) {
  const title = `“${modelTitle(target)}”`;
  const warning = [
    h("p", `Programs that use it get ${title} at once, in place of their model.`),
    h("p.muted", { dir: "auto" }, `It is the version ${versionOf(target)}`),
  ];
  if (holder && holder !== target.id && !(await ask(`Move ${name}?`, "Move", warning))) return;
  try {
    await put(path`aliases/${name}`, { model_id: target.id, expected_model_id: holder });
  } catch (error) {
    // A second try finds the alias moved by the first, whose reply was lost.
    if (error.code !== "conflict" || (await find("aliases", name))?.model_id !== target.id) {
      throw error;
    }
  }
  onMoved?.();
  await refresh();
  toast(`${name} points to ${title}.`);
}
