/** What became of each file of an upload: read, empty, or skipped and why. */

import { h } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { valueLabel } from "../core/labels.js";
import { worded } from "../core/wording.js";
import { folded, shortList } from "./layout.js";
import { prose } from "./prose.js";

const FIRST_FILES = 10;
const STATUSES = { empty: "Empty", skipped: "Skipped" };

/**
 * Nothing for one file that was read.
 * @param {any} readAs
 * @param {object} [options]
 * @param {string} [options.title] Of the upload, where there are several.
 * @param {(file: any) => import("../core/dom.js").Child} [options.answers] For a file with `choices`.
 */
export function fileAccount(readAs, { title, answers } = {}) {
  const { n_files = 0, n_empty_files = 0, n_skipped_files = 0, files, unread_files } = readAs ?? {};
  const total = n_files + n_empty_files + n_skipped_files;
  if (total < 2) return null;
  const summary = [
    `${count(n_files, "file")} read`,
    n_empty_files > 0 && `${number(n_empty_files)} empty`,
    n_skipped_files > 0 && `${number(n_skipped_files)} skipped`,
  ];
  const listed = [...unread_files, ...files];
  const element = folded(
    (title ? `${title}: ` : "") + summary.filter(Boolean).join(", "),
    shortList("ul.files", listed, (file) => entry(file, answers), FIRST_FILES),
    total > listed.length && h("small", `${number(total - listed.length)} more are not listed.`),
  );
  element.open = total > n_files;
  return element;
}

function entry(file, answers) {
  const line = (tag, ...rest) => h("li", tag, h("div", h("bdi", file.name), rest));
  if (!file.status) {
    const facts = `${count(file.n_documents, "document")} · ${valueLabel("format", file.format)}`;
    return line(h("span.tag", "Read"), h("p.muted", facts));
  }
  const offer = file.choices && answers?.(file);
  const message = (offer && file.cause) || file.reason;
  const reason = worded(message.replace(`'${file.name}'`, (name, at) => (at ? name : "It")));
  const tag = h("span.tag.warn", STATUSES[file.status] ?? file.status);
  return line(tag, h("p.muted", prose(reason)), offer);
}
