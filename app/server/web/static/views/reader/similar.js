import { post } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { path, percent } from "../../core/format.js";
import { excerpt, EXCERPT_CHARACTERS, readerAddress } from "../../parts/documents.js";
import { card } from "../../parts/layout.js";
import { empty, region } from "../../parts/states.js";
import { topicLabel } from "../../parts/topics.js";
import { unsureNote, unsureTag } from "../../parts/unsure.js";

/** @type {(model: any, topics: any[], source: import("./reading.js").Source, signal: AbortSignal) => HTMLElement} */
export function similarCard(model, topics, source, pageSignal) {
  const list = region(pageSignal, async (signal) => {
    const like = source.id ? { document_id: source.id } : { text: source.text };
    const body = { ...like, top_n: 4, max_chars: EXCERPT_CHARACTERS };
    const { items } = await post(path`models/${model.id}/similar`, body, { signal });
    const entry = (hit) =>
      excerpt(
        hit,
        readerAddress(model.id, { document: hit.id }),
        `${percent(hit.similarity)} alike`,
        topicLabel(topics[hit.top_topic]),
        unsureTag(hit),
      );
    return items.length
      ? [h("ul.entries", items.map(entry)), unsureNote()]
      : empty("No other document is like it.");
  });
  return card("Similar documents", "Those with the nearest mix of topics.", list);
}
