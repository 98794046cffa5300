/** The names by which programs call a model: pointing one here, and back again. */

import { find, put } from "../../core/api.js";
import { h, toast } from "../../core/dom.js";
import { path } from "../../core/format.js";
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
    const buttons = [
      previous && previous.id !== model.id && action("Roll back", () => move(alias, previous)),
      deleteButton("alias", route, "Programs that use it will fail.", refresh),
    ];
    return h("li.row.apart", h("code", alias.name), h("div.row", buttons));
  };
  const own = await Promise.all(aliases.filter((alias) => alias.model_id === model.id).map(item));
  return card(
    "Aliases",
    "Names by which programs call this model. Move one to a retrained model to put that into use.",
    own.length > 0 && h("ul.plain", own),
    may("write") ? aliasForm(model, aliases) : !own.length && empty("None points to it."),
  );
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
  const warning = h("p", `Programs that use it get ${title} at once, in place of their model.`);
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
