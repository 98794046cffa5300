/** Finds any topic by its number, its name or one of its words. */

import { fill, h } from "../../core/dom.js";
import { inUse, topicLabel } from "../../parts/topics.js";
import { keyCap, moveByArrows } from "./keys.js";

/** @typedef {import("../../parts/topics.js").Topic} Topic */

const MOST_SHOWN = 30;

/**
 * Enter takes the first that is found.
 * @param {Topic[]} topics
 * @param {string} label
 * @param {(topic: number) => void} onPick
 * @returns {{element: HTMLElement, focus: () => void}}
 */
export function topicFinder(topics, label, onPick) {
  const found = h("div.row.words");
  const close = () => ((input.value = ""), fill(found));
  const option = (/** @type {Topic} */ topic) => {
    const onclick = () => (close(), onPick(topic.topic));
    return h("button.chip", { type: "button", onclick }, topicLabel(topic));
  };
  const search = () => {
    const wanted = input.value.trim().toLowerCase();
    const has = (/** @type {string} */ text) => text.toLowerCase().includes(wanted);
    /** @type {((topic: Topic) => boolean)[]} */
    const tests = [
      ({ topic }) => String(topic) === wanted,
      ({ name }) => name.toLowerCase().startsWith(wanted),
      ({ name }) => has(name),
      ({ words }) => words.some(({ word }) => has(word)),
    ];
    const matches = [...new Set(tests.flatMap((test) => inUse(topics).filter(test)))];
    const none = h("span.muted", "No topic matches.");
    fill(found, matches.length ? matches.slice(0, MOST_SHOWN).map(option) : none);
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const { key, ctrlKey, metaKey } = event;
    const isPick = key === "Enter" && !ctrlKey && !metaKey && input.value.trim();
    if (key === "Enter") event.preventDefault(); // which would submit a dialog
    if (isPick) found.querySelector("button")?.click();
    if (key === "Escape") (close(), input.closest("[tabindex]")?.focus());
  };
  const input = h("input", {
    dir: "auto",
    placeholder: `${label}: type its name`,
    "aria-label": label,
    "aria-keyshortcuts": "T",
    oninput: search,
    onfocus: search,
    onkeydown,
  });
  const element = h("div.stack", h("div.finder", keyCap("T"), input), found);
  moveByArrows(element, "input, button");
  return { element, focus: () => input.focus() };
}
