/** The heads and cells of a table of the user's own rows. */

import { h } from "../core/dom.js";
import { shorten } from "../core/format.js";

const CELL_CHARACTERS = 160;

/** @type {(name?: string | null, role?: string | false) => import("../core/dom.js").Child} */
export function columnHead(name, role) {
  const tag = role && h(role === "Text" ? "span.tag.strong" : "span.tag", role);
  return [
    name && h(name.length > 30 ? "bdi.long" : "bdi", shorten(name, CELL_CHARACTERS)),
    " ",
    tag,
  ];
}

export function cell(/** @type {unknown} */ value) {
  const text = typeof value === "string" ? value : (JSON.stringify(value ?? undefined) ?? "");
  return h(text.length > 30 ? "div.long" : "div.short", shorten(text, CELL_CHARACTERS));
}
