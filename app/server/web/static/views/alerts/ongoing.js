/** The newest ongoing alerts of all models, for the library. */

import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { path } from "../../core/format.js";
import { card, factLine } from "../../parts/layout.js";
import { figuresOf, groupOf, kindOf } from "./wording.js";

const MOST_SHOWN = 3;

/** Nothing if there are none. */
export async function ongoingAlerts(/** @type {AbortSignal} */ signal) {
  const { items, next_cursor } = await get("alerts", { ongoing: true, limit: MOST_SHOWN }, signal);
  const item = (/** @type {any} */ alert) => {
    const title = [`${kindOf(alert)}: `, h("bdi", alert.name), groupOf(alert)];
    const link = h("a.cover", { href: path`#/models/${alert.model_id}/alerts` }, title);
    return h("li", link, factLine(figuresOf(alert)));
  };
  const lead = next_cursor && "These are the newest. Each model lists all of its own.";
  return items.length > 0 && card("Ongoing alerts", lead, h("ul.entries", items.map(item)));
}
