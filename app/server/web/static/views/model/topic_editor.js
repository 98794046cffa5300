import { patch } from "../../core/api.js";
import { h, toast, uniqueId } from "../../core/dom.js";
import { path } from "../../core/format.js";
import { refresh } from "../../core/router.js";
import { form } from "../../parts/actions.js";
import { checkbox, choice, field } from "../../parts/fields.js";

/** @typedef {import("../../parts/topics.js").Topic} Topic */

/**
 * Renames a topic, gives it a theme or hides it.
 * @type {(model: {id: string}, topics: Topic[], topic: Topic) => HTMLElement}
 */
export function topicEditor(model, topics, topic) {
  const used = new Set(topics.map(({ theme }) => theme).filter(Boolean));
  const themes = h(
    "datalist",
    { id: uniqueId() },
    [...used].map((value) => h("option", { value })),
  );
  const text = (value, more) => h("input", { value, maxlength: 200, dir: "auto", ...more });
  const name = text(topic.name, { placeholder: "Named after its words" });
  const theme = text(topic.theme, { list: themes.id, placeholder: "Groups topics" });
  const hidden = checkbox({ checked: topic.hidden });
  const save = async () => {
    const typed = {
      name: name.value.trim() || null,
      theme: theme.value.trim() || null,
      hidden: hidden.checked,
    };
    // Only what has changed, so as not to undo what someone else has just saved.
    const changes = Object.entries(typed).filter(([key, value]) => value !== topic[key]);
    await patch(path`models/${model.id}/topics/${topic.topic}`, Object.fromEntries(changes));
    await refresh();
    toast("Saved.");
  };
  const editor = form(
    "Save",
    save,
    field("Name", name),
    field("Theme", theme),
    themes,
    choice(hidden, "Hide"),
  );
  editor.className = "card inline";
  return editor;
}
