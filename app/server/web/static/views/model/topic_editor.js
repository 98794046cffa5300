import { h, toast, uniqueId } from "../../core/dom.js";
import { forget, keeping } from "../../core/kept.js";
import { refresh } from "../../core/router.js";
import { inlineForm } from "../../parts/actions.js";
import { checkbox, choice, field } from "../../parts/fields.js";
import { saveTopic } from "../workbench/editing.js";

/** @typedef {import("../../parts/topics.js").Topic} Topic */

/**
 * Renames a topic, gives it a theme or hides it.
 * @param {{id: string}} model
 * @param {Topic[]} topics
 * @param {Topic} topic
 * @param {(isChanged: boolean) => void} onEdit Told whether there is anything to save.
 * @returns {{element: HTMLElement, save: () => Promise<void>}}
 */
export function topicEditor(model, topics, topic, onEdit) {
  const draft = `topic ${model.lineage_id} ${topic.topic}`;
  const used = new Set(topics.map(({ theme }) => theme).filter(Boolean));
  const themes = h(
    "datalist",
    { id: uniqueId() },
    [...used].map((value) => h("option", { value })),
  );
  const text = (part, more) =>
    keeping(draft, part, h("input", { value: topic[part], maxlength: 200, dir: "auto", ...more }));
  const name = text("name", { placeholder: "Named after its words" });
  const theme = text("theme", { list: themes.id, placeholder: "Groups topics" });
  const hidden = keeping(draft, "hidden", checkbox({ checked: topic.hidden }));
  const unsaved = h("span.tag.warn", "Not saved yet");
  // Only what has changed, so as not to undo what someone else has just saved.
  const changes = () => {
    const typed = {
      name: name.value.trim() || null,
      theme: theme.value.trim() || null,
      hidden: hidden.checked,
    };
    return Object.entries(typed).filter(([key, value]) => value !== topic[key]);
  };
  const save = async () => {
    if (changes().length) await saveTopic(model, topic, Object.fromEntries(changes()));
    forget(draft);
    toast("Saved.");
  };
  const fields = [field("Name", name), field("Theme", theme), themes, choice(hidden, "Hide")];
  const element = inlineForm("Save", () => save().then(refresh), fields);
  element.classList.add("card");
  element.querySelector(".submit").append(" ", unsaved);
  const showState = () => {
    unsaved.hidden = !changes().length;
    onEdit(!unsaved.hidden);
  };
  element.addEventListener("input", showState);
  showState();
  return { element, save };
}
