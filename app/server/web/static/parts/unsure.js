/** Tags that a person should check. The service says which they are. */

import { h } from "../core/dom.js";

export const UNSURE_MEANS =
  "A tag is unsure if no topic has half of the text, or the text is unlike those that the " +
  "model learned from.";

export function unsureTag(/** @type {{unsure: boolean | null}} */ { unsure }) {
  return unsure && h("span.tag.warn.unsure", { title: UNSURE_MEANS }, "Unsure");
}

/** Says what the tag means. It shows only while there is one in the same card. */
export const unsureNote = () => h("small.unsure-note", UNSURE_MEANS);
