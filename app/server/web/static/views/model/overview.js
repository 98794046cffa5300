/** A model at a glance: its topics by size, their map, and how far to trust them. */

import { topicMap } from "../../charts/topic_map.js";
import { get } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { count, path, percent } from "../../core/format.js";
import { checkbox, choice, select } from "../../parts/fields.js";
import { card, shortList } from "../../parts/layout.js";
import { empty, notice, region, warnings } from "../../parts/states.js";
import { bar, bySize, colorOf, hasDrifted, topicLink, topicTags } from "../../parts/topics.js";
import { backgroundCard, boilerplateCard, qualityCard } from "./quality.js";

const FIRST_TOPICS = 50;
const ORDERS = {
  size: ["Largest first", () => 0],
  number: ["By number", (a, b) => a.topic - b.topic],
  coherence: ["Most coherent first", (a, b) => (b.coherence ?? -2) - (a.coherence ?? -2)],
};

/** @type {import("./frame.js").ModelView} */
export async function overviewView({ model, topics, signal }) {
  const map = region(signal, async (mapSignal) => {
    const places = await get(path`models/${model.id}/map`, {}, mapSignal);
    return topicMap(model.id, topics, places.topics);
  });
  const side = h(
    "div.stack",
    card("Map", "Topics that share words lie together. Area shows size.", map),
    qualityCard(model, signal),
    model.spike_share > 0 && backgroundCard(model, signal),
    model.boilerplate.length > 0 && boilerplateCard(model),
  );
  return [
    warnings(model.warnings),
    model.base_model_id && drift(model, topics),
    h("div.with-side.wide", topicsCard(model, topics), side),
  ];
}

function topicsCard(model, topics) {
  const list = h("div.stack");
  const largest = Math.max(...topics.map((topic) => topic.document_share)) || 1;
  const nHidden = topics.filter((topic) => topic.hidden).length;
  const draw = () => {
    const wanted = filter.value.trim().toLowerCase();
    const shown = bySize(topics)
      .filter(
        (topic) => (withHidden.checked || !topic.hidden) && searchText(topic).includes(wanted),
      )
      .sort(ORDERS[order.value][1]);
    const group = ([title, members]) => [
      title && h("h3.theme", h("bdi", title), h("span.muted", percent(totalShare(members)))),
      shortList("ul.topic-list", members, (topic) => topicRow(model, topic, largest), FIRST_TOPICS),
    ];
    fill(list, shown.length ? byTheme(shown).map(group) : empty("No topic matches."));
  };
  const label = "Find a topic by name or word";
  const filter = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    oninput: draw,
  });
  const order = select(
    Object.entries(ORDERS).map(([key, [name]]) => [key, name]),
    "size",
    draw,
  );
  order.ariaLabel = "Order";
  const withHidden = checkbox({ onchange: draw });
  const hidden = nHidden > 0 && choice(withHidden, `Show ${nHidden} hidden`);
  draw();
  const lead = "With the share of documents in which each is the main topic. Open one to name it.";
  return card("Topics", lead, h("div.toolbar", filter, order, hidden), list);
}

function topicRow(model, topic, largest) {
  const link = topicLink(model.id, topic);
  link.classList.add("cover");
  const words = topic.words.map(({ word }) => word).join(", ");
  return h(
    "li.colored",
    { style: colorOf(topic.topic) },
    h("div.row", link, topicTags(model, topic)),
    h("span.size", bar(topic.document_share / largest), percent(topic.document_share)),
    h("p.muted", { dir: "auto" }, topic.empty ? "This topic has no words." : words),
  );
}

/** Pairs of a heading and its topics: one pair without a heading if there are no themes. */
function byTheme(topics) {
  const groups = Map.groupBy(topics, (topic) => topic.theme);
  const rest = groups.get(null);
  groups.delete(null);
  return rest ? [...groups, [groups.size ? "No theme" : null, rest]] : [...groups];
}

function totalShare(topics) {
  return topics.reduce((sum, topic) => sum + topic.document_share, 0);
}

function searchText(topic) {
  const words = topic.words.map(({ word }) => word);
  return [topic.topic, topic.name, topic.theme, ...words].join(" ").toLowerCase();
}

function drift(model, topics) {
  const base = h("a", { href: path`#/models/${model.base_model_id}` }, "its base model");
  const drifted = topics.filter(hasDrifted);
  if (!drifted.length) return h("p.muted", "Retrained from ", base, ". No topic has drifted.");
  const item = (topic) =>
    h(
      "li",
      topicLink(model.id, topic),
      ` is ${percent(topic.similarity_to_base)} like what it was`,
    );
  return notice(
    `${count(drifted.length, "topic")} drifted in retraining`,
    h("p", "They keep their names from ", base, ". Check that the names still suit them."),
    shortList("ul.plain", drifted, item, 5),
  );
}
