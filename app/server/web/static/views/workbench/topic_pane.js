/** The list of topics, each with the number of its rows that pass the filter. */

import { fill, h } from "../../core/dom.js";
import { number } from "../../core/format.js";
import { conditionsOf, NO_THEME, themeName } from "../../parts/row_filter.js";
import { byTheme, hasThemes } from "../../parts/themes.js";
import { badge, colorOf, inUse } from "../../parts/topics.js";
import { askToAddTopic } from "./dialogs.js";
import { moveByArrows } from "./keys.js";

const OFF_TOPIC = "off_topic";
const THEME = "theme:";

const valueOf = (theme) => THEME + (theme ?? NO_THEME);

/**
 * By theme, and in the order of their numbers, which no edit changes.
 * `update` takes a page of rows, if one is new.
 * @param {import("./page.js").Bench} bench
 * @param {any[]} [before] The topics before this tab's last step.
 * @returns {HTMLElement & {update: (page?: any) => void}}
 */
export function topicPane(bench, before) {
  const { corpus, source, tally, topics, filter, change } = bench;
  const entry = (value, style, ...label) => {
    const part = value.startsWith(THEME)
      ? { theme: value.slice(THEME.length) }
      : { [value === OFF_TOPIC ? "status" : "topic"]: value };
    const onclick = () => change({ topic: "", status: "", ...part });
    const attributes = { type: "button", value, style, "data-place": `topic ${value}`, onclick };
    return h("button.colored", attributes, label, " ", h("span.n"));
  };
  const topicEntry = (topic) => {
    const gain = before ? topic.n_documents - (before[topic.topic]?.n_documents ?? 0) : 0;
    const signed = `${gain > 0 ? "+" : "−"}${number(Math.abs(gain))}`;
    return entry(
      String(topic.topic),
      colorOf(topic.topic),
      badge(topic.topic),
      " ",
      h("bdi.topic-name", topic.name, topic.hidden && [" ", h("span.tag", "Hidden")]),
      gain !== 0 && [
        " ",
        h("span.gain", { title: "Rows gained or lost in the last step" }, signed),
      ],
    );
  };
  const themeEntries = ([theme, members]) => {
    const head = entry(valueOf(theme), colorOf(0), h("bdi.topic-name", themeName(theme)));
    head.classList.add("of-theme");
    return [...(corpus && hasThemes(topics) ? [head] : []), ...members.map(topicEntry)];
  };
  const hasOffTopic = corpus && (tally.n_off_topic > 0 || source.batch || filter.status);
  const buttons = [
    ...(corpus ? [entry("", colorOf(0), h("span.topic-name", "All topics"))] : []),
    ...byTheme(inUse(topics)).flatMap(themeEntries),
    ...(hasOffTopic ? [entry(OFF_TOPIC, colorOf(0), h("span.topic-name", "No topic fits"))] : []),
  ];
  const update = (page) => {
    const counts = new Map(page?.topic_counts.map(({ topic, count }) => [String(topic), count]));
    counts.set("", page?.n_matching_any_topic).set(OFF_TOPIC, page?.n_off_topic);
    for (const { theme, count } of page?.theme_counts ?? []) counts.set(valueOf(theme), count);
    const chosen = filter.topic || (filter.theme && valueOf(filter.theme));
    for (const button of buttons) {
      const isShown = button.value === (chosen || (filter.status === OFF_TOPIC ? OFF_TOPIC : ""));
      Object.assign(button, { ariaCurrent: isShown ? "true" : null, tabIndex: isShown ? 0 : -1 });
      if (!page) continue;
      fill(button.lastChild, number(counts.get(button.value) ?? 0));
      button.classList.toggle("unmatched", !counts.get(button.value));
    }
    const counted = whatIsCounted(filter);
    if (page) fill(heading, counted);
    list.classList.toggle("filtered", counted !== "Rows");
    reveal();
  };
  // Not `scrollIntoView`, which would move the whole page too.
  const reveal = () => {
    const [own, frame] = [list.querySelector("[aria-current]"), list].map((e) =>
      e.getBoundingClientRect(),
    );
    list.scrollTop += Math.max(own.bottom - frame.bottom, 0) + Math.min(own.top - frame.top, 0);
  };
  const heading = h("span.muted");
  const list = h("div.topic-buttons", { "data-scroll": true }, buttons);
  new ResizeObserver(reveal).observe(list); // once it is on the page
  moveByArrows(list, "button", (button) => button.click());
  const onclick = () => askToAddTopic(bench);
  const attributes = { type: "button", "data-place": "add topic", onclick };
  const add = bench.mayEdit && corpus && h("button", attributes, "Add a topic");
  const head = h("header.pair", h("h2", "Topics"), heading);
  update();
  return Object.assign(h("section.card.topic-pane", { "aria-label": "Topics" }, head, list, add), {
    update,
  });
}

/** The least sure come each text once, and without those that a person has confirmed. */
function whatIsCounted(filter) {
  if (filter.order === "uncertain") return "Texts to check";
  return conditionsOf({ ...filter, status: "" }).length ? "Matches" : "Rows";
}
