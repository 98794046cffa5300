/** A text's tags in the reader: where one is picked, and where a stored row's are corrected. */

import { h } from "../../core/dom.js";
import { may } from "../../core/session.js";
import { card } from "../../parts/layout.js";
import { tagLabel, tagReason } from "../../parts/tags.js";
import { colorOf } from "../../parts/topics.js";
import { askAboutTag, askToAddTag, editByKey, keyHints } from "../workbench/tag_edits.js";
import { moveByArrows } from "../workbench/keys.js";
import { undoControls } from "../workbench/undo.js";

/** @typedef {import("../../parts/tags.js").Tag} Tag */

/**
 * @param {import("../model/frame.js").ModelVisit} visit
 * @param {import("./reading.js").Source} source
 * @param {Tag[]} tags
 * @param {(topic: number | null) => void} onPick
 */
export function tagsCard(visit, { id, text }, tags, onPick) {
  const row = id !== undefined && may("write") ? { id, text, tags } : null;
  const targetOf = (/** @type {number | undefined} */ topic) => {
    const onShown = () => {
      /** @type {NodeListOf<HTMLElement>} */
      const places = document.querySelectorAll(
        `[data-place="tag ${topic}"], [data-place="add tag"]`,
      );
      places[0]?.focus({ preventScroll: true });
    };
    return { ids: row ? [row.id] : [], topic, onShown };
  };
  let picked = /** @type {number | null} */ (null);
  const buttons = tags.map((tag) => {
    const onclick = () => onPick(picked === tag.topic ? null : tag.topic);
    const attributes = { type: "button", style: colorOf(tag.topic), onclick };
    return h(
      "button.colored.pick",
      { ...attributes, "data-place": `tag ${tag.topic}` },
      h("span", tagLabel(tag)),
      " ",
      h("small", { dir: "auto" }, tagReason(tag)),
    );
  });
  const entry = (/** @type {Tag} */ tag, /** @type {number} */ n) => {
    const onclick = () => row && askAboutTag(visit, row, tag, targetOf(tag.topic));
    const attributes = { type: "button", "aria-label": `Change ${tag.name}`, onclick };
    return h(
      "li",
      { "data-tag": tag.topic },
      buttons[n],
      row && h("button.link", attributes, "Change"),
    );
  };
  const list = h("ul.tag-list", tags.map(entry));
  moveByArrows(list, ".pick");
  const onclick = () => askToAddTag(visit, targetOf(undefined));
  const add = h("button", { type: "button", "data-place": "add tag", onclick }, "Add a tag");
  const onKey = (/** @type {KeyboardEvent} */ event) => {
    const target = /** @type {Element} */ (event.target);
    if (target.closest("dialog, input, select")) return;
    const topic = target.closest("[data-tag]")?.getAttribute("data-tag") ?? picked;
    editByKey(visit, event, targetOf(topic === null ? undefined : Number(topic)));
  };
  if (row) addEventListener("keydown", onKey, { signal: visit.signal });
  const undo = row && undoControls(visit);
  undo?.update();
  const element = card(
    "Tags",
    tags.length ? "What it speaks of. Pick one to see it alone." : "It has none.",
    tags.length > 0 && list,
    row && [h("div.row.small", add, undo), h("p.key-hints", keyHints(visit))],
  );
  const show = (/** @type {number | null} */ topic) => {
    picked = topic;
    tags.forEach((tag, n) => (buttons[n].ariaPressed = String(tag.topic === topic)));
  };
  return { element, show };
}
