/** One watch, and the form that makes another. */

import { create, get } from "../../core/api.js";
import { h, toast } from "../../core/dom.js";
import { moment, path } from "../../core/format.js";
import { forget, keeping } from "../../core/kept.js";
import { deleteButton, form } from "../../parts/actions.js";
import { field, select } from "../../parts/fields.js";
import { factLine } from "../../parts/layout.js";
import { timeZone } from "../../parts/row_filter.js";
import { notice, warnings } from "../../parts/states.js";

const PERIODS = ["day", "week", "month", "quarter", "year"];

/** @type {(watch: any, reload: () => Promise<void>) => HTMLElement} */
export function watchEntry(watch, reload) {
  const { id, alias, period, column, webhook_url, up_to_date, checked_at } = watch;
  const checked = checked_at ? `last checked ${moment(checked_at)}` : "waits for new rows";
  const facts = factLine(
    h("strong", `By ${period}`, column !== null && [" and ", h("bdi", column)]),
    alias && ["follows ", h("code", alias)],
    watch.time_zone !== "as_written" && watch.time_zone,
    webhook_url && ["sends to ", h("bdi", webhook_url)],
    up_to_date ? checked : "checking new rows…",
  );
  const consequence = "Its alerts go too, and so do webhooks that have yet to be sent.";
  return h(
    "li.stack",
    h("div.row.apart", facts, deleteButton("watch", path`watches/${id}`, consequence, reload)),
    warnings(watch.warning_details),
  );
}

/** @type {(visit: import("../model/frame.js").ModelVisit, reload: () => Promise<void>) => Promise<HTMLElement>} */
export async function watchForm({ model, corpus, signal }, reload) {
  const { items } = await get(path`corpora/${corpus.id}/columns`, {}, signal);
  const groups = items.flatMap((/** @type {any} */ each) => (each.can_group ? [each.name] : []));
  const draft = `watch ${model.lineage_id}`;
  const period = keeping(draft, "period", select([["", "Automatic"], ...PERIODS]));
  const column = keeping(draft, "column", select([["", "Nothing"], ...groups]));
  const url = h("input", { type: "url", placeholder: "https://hooks.example.org/slda" });
  const send = async () => {
    const { webhook_secret } = await create("watches", {
      model_id: model.id,
      period: period.value || null,
      column: column.value || null,
      time_zone: timeZone(),
      webhook_url: url.value.trim() || null,
    });
    forget(draft);
    period.value = column.value = url.value = "";
    toast("New rows are now watched.");
    await reload().catch(() => {}); // The secret must be shown whatever happens.
    const use = h("p", "The receiver verifies its webhooks with it. It is not shown again.");
    return webhook_secret && notice("Copy this secret now", h("code", webhook_secret), use);
  };
  const fields = h(
    "div.fields",
    field("Period", period, "Automatic is by day, if the dates allow."),
    groups.length > 0 && field("Also by", column, "Each value is watched on its own too."),
    field("Webhook", url, "Optional. Whoever runs the service must allow its host."),
  );
  return form("Start watching", send, fields);
}
