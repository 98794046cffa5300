/** A text's mix of topics, which is also where one is picked. */

import { h } from "../../core/dom.js";
import { percent } from "../../core/format.js";
import { field, select } from "../../parts/fields.js";
import { card } from "../../parts/layout.js";
import { badge, bar } from "../../parts/topics.js";
import { markOf } from "./marked_text.js";

/**
 * @param {{topic: number, name: string, probability: number}[]} mix
 * @param {import("../../parts/topics.js").Topic[]} topics
 * @param {(topic: number | null) => void} onPick
 */
export function mixCard(mix, topics, onPick) {
  const button = ({ topic, name, probability }) =>
    h(
      "button.colored",
      {
        type: "button",
        value: topic,
        style: markOf(topic, mix),
        onclick: (event) => onPick(event.currentTarget.ariaPressed === "true" ? null : topic),
      },
      badge(topic),
      " ",
      h("bdi.topic-name", name),
      " ",
      h("b", percent(probability)),
      bar(probability),
    );
  const buttons = mix.map(button);
  const rest = 1 - mix.reduce((sum, part) => sum + part.probability, 0);
  const options = [
    ["", "All topics"],
    ...topics.map(({ topic, name }) => [String(topic), `${topic} ${name}`]),
  ];
  const menu = select(options, "", (value) => onPick(value === "" ? null : Number(value)));
  const element = card(
    "Topic mix",
    "Pick a topic to see its words alone.",
    h(
      "div.mix",
      buttons,
      rest >= 0.005 && h("p.pair.muted", "Other topics ", h("span", percent(rest))),
    ),
    field("Mark the words of", menu),
  );
  const show = (/** @type {number | null} */ picked) => {
    menu.value = String(picked ?? "");
    for (const each of buttons) each.ariaPressed = String(each.value === menu.value);
  };
  return { element, show };
}
