/** Choosing any topic by typing a part of its name, or its number. */

import { fill, h } from "../../core/dom.js";
import { inUse, topicLabel } from "../../parts/topics.js";
import { moveByArrows } from "./keys.js";

const MOST_SHOWN = 30;

/** Enter takes the first that is found. @type {(topics: any[], onPick: (topic: number) => void) => any} */
export function topicFinder(topics, onPick) {
  const found = h("div.row.words");
  const close = () => ((input.value = ""), fill(found));
  const option = (topic) => {
    const onclick = () => (close(), onPick(topic.topic));
    return h("button.chip", { type: "button", onclick }, topicLabel(topic));
  };
  const search = () => {
    const wanted = input.value.trim().toLowerCase();
    const has = (text) => text.toLowerCase().includes(wanted);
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
  const onkeydown = (/** @type {KeyboardEvent} */ { key, ctrlKey, metaKey }) => {
    const isPick = key === "Enter" && !ctrlKey && !metaKey && input.value.trim();
    if (isPick) found.querySelector("button")?.click();
    if (key === "Escape") (close(), input.closest("[tabindex]").focus());
  };
  const input = h("input", {
    dir: "auto",
    placeholder: "Another topic: type its name",
    "aria-label": "Another topic",
    "aria-keyshortcuts": "T",
    oninput: search,
    onfocus: search,
    onkeydown,
  });
  const element = h(
    "div.stack",
    h("div.finder", h("kbd", { "aria-hidden": true }, "T"), input),
    found,
  );
  moveByArrows(element, "input, button");
  return { element, focus: () => input.focus() };
}
