/** One alert: its figures, its passages and rows, and what became of its webhook. */

import { get, post } from "../../core/api.js";
import { fill, h, toast } from "../../core/dom.js";
import { count, moment, number, path, shorten } from "../../core/format.js";
import { may } from "../../core/session.js";
import { action } from "../../parts/actions.js";
import { EXCERPT_CHARACTERS, excerpt, readerAddress } from "../../parts/documents.js";
import { factLine, folded, table } from "../../parts/layout.js";
import { region } from "../../parts/states.js";
import { quotesOf, topicLink } from "../../parts/topics.js";
import { chance } from "../findings/figures.js";
import { figuresOf, groupOf, kindOf } from "./wording.js";

const ROWS_SHOWN = 20;

/**
 * @param {any} alert
 * @param {import("../model/frame.js").ModelVisit} visit
 * @param {() => Promise<void>} reload
 */
export function alertEntry(alert, visit, reload) {
  const { topic, name, model_id, ongoing } = alert;
  const subject = topic === null ? h("bdi", name) : topicLink(model_id, alert);
  const title = h(
    "div",
    h("h3", `${kindOf(alert)}: `, subject, groupOf(alert)),
    factLine(
      h("strong", figuresOf(alert)),
      chance("p", alert.p_value),
      `raised ${moment(alert.created_at)}`,
    ),
  );
  const state = h(ongoing ? "span.tag.warn" : "span.tag", ongoing ? "Ongoing" : "Ended");
  return h(
    ongoing ? "article.alert.ongoing.stack" : "article.alert.stack",
    h("div.row.apart", title, state),
    quotesOf(alert),
    alert.periods.length > 1 && periods(alert),
    rows(alert, visit),
    alert.delivery && delivery(alert, reload),
  );
}

function periods(/** @type {any} */ { kind, periods }) {
  const heads = ["Period", "Rows", "Expected"].slice(0, kind === "new_subject" ? 2 : 3);
  const row = (/** @type {any} */ { period, n_documents, expected }) =>
    [period, number(n_documents), number(expected)].slice(0, heads.length);
  return folded(`Over ${periods.length} periods`, table("Its periods", heads, periods.map(row)));
}

/** @type {(alert: any, visit: import("../model/frame.js").ModelVisit) => HTMLElement} */
function rows(alert, { model, corpus, signal }) {
  const item = (/** @type {any} */ row) => {
    const text = shorten(row.text || (row.tokens ?? []).join(" "), EXCERPT_CHARACTERS);
    const href = corpus?.id === alert.corpus_id && readerAddress(model.id, { document: row.id });
    return excerpt({ ...row, text }, href || null);
  };
  const load = async (/** @type {AbortSignal} */ loadSignal) => {
    const query = { limit: ROWS_SHOWN, period: alert.kind === "new_subject" ? null : alert.period };
    const { items, n_matching } = await get(path`alerts/${alert.id}/documents`, query, loadSignal);
    const rest = `The first ${items.length} of ${count(n_matching, "row")}.`;
    return [h("ul.entries", items.map(item)), n_matching > items.length && h("small", rest)];
  };
  const holder = h("div");
  const fold = folded("Read its rows", holder);
  fold.addEventListener("toggle", () => fill(holder, region(signal, load)), { once: true });
  return fold;
}

/** @type {(alert: any, reload: () => Promise<void>) => HTMLElement} */
function delivery({ id, delivery }, reload) {
  const { status, n_attempts, last_attempt_at, error, next_attempt_at } = delivery;
  const resend = async () => {
    await post(path`alerts/${id}/resend`);
    toast("The webhook will be sent now.");
    await reload();
  };
  const outcome = factLine(
    h("span.tag", { "data-status": status }, `Webhook ${status}`),
    n_attempts > 0 && `${count(n_attempts, "attempt")}, the last on ${moment(last_attempt_at)}`,
    error,
    error && next_attempt_at && `next on ${moment(next_attempt_at)}`,
  );
  return h("div.row.apart.small", outcome, may("write") && action("Send again", resend));
}
