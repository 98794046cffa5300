/** A model at a glance: its topics by size, their map, and how far to trust them. */

import { topicMap } from "../../charts/topic_map.js";
import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, path, percent } from "../../core/format.js";
import { may } from "../../core/session.js";
import { card, shortList } from "../../parts/layout.js";
import { notice, region, warnings } from "../../parts/states.js";
import { inUse, topicLink } from "../../parts/topics.js";
import { basesOf } from "./aliases.js";
import { agreementCard, backgroundCard, boilerplateCard, qualityCard } from "./quality.js";
import { topicsCard } from "./topic_list.js";

/** @type {import("./frame.js").ModelView} */
export async function overviewView(visit) {
  const { model, topics, signal } = visit;
  if (!may("read"))
    return h("div.with-side.wide", topicsCard(visit), backgroundCard(model, signal));
  const [base] = await basesOf(model, signal);
  const map = region(signal, async (mapSignal) => {
    const places = await get(path`models/${model.id}/map`, {}, mapSignal);
    return topicMap(model, topics, Object.fromEntries(places.topics.map((at) => [at.topic, at])));
  });
  const side = h(
    "div.stack",
    card("Map", "Topics that share words lie together. Area shows the share of documents.", map),
    agreementCard(visit),
    qualityCard(visit),
    model.spike_share > 0 && backgroundCard(model, signal),
    model.boilerplate.length > 0 && boilerplateCard(model),
  );
  return [
    warnings(model.warning_details),
    model.base_model_id && drift(model, topics, base),
    h("div.with-side.wide", topicsCard(visit), side),
  ];
}

function drift(model, topics, baseModel) {
  const base = baseModel
    ? h("a", { href: path`#/models/${baseModel.id}` }, "its base model")
    : "a model that is not here";
  const drifted = inUse(topics).filter((topic) => topic.drifted);
  if (!drifted.length) return h("p.muted", "Retrained from ", base, ". No topic has drifted.");
  const item = (topic) =>
    h(
      "li",
      topicLink(model.id, topic),
      topic.new_share === null
        ? ` is ${percent(topic.similarity_to_base)} like what it was`
        : `: ${percent(topic.new_share)} of its documents are unlike any that it had`,
    );
  return notice(
    `${count(drifted.length, "topic")} drifted in retraining`,
    h("p", "They keep their names from ", base, ". Check that the names still suit them."),
    shortList("ul.plain", drifted, item, 5),
  );
}
