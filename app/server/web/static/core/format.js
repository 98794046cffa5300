/** Numbers, times and addresses, as the pages write them. */

const NONE = "–";

/** @param {number | null} value */
export function number(value, digits = 0) {
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  // Arithmetic can leave a half just short of itself, as in 100 * 0.285.
  return typeof value === "number" ? (+value.toPrecision(15)).toLocaleString("en", options) : NONE;
}

/** @param {number | null} share From 0 to 1. */
export function percent(share) {
  if (share === null) return NONE;
  if (share > 0 && share < 0.001) return "<0.1%";
  return `${number(share * 100, share > 0 && share < 0.0995 ? 1 : 0)}%`;
}

/** As in "1 topic" and "2,000 topics". */
export function count(/** @type {number} */ n, /** @type {string} */ noun) {
  return `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
}

export function bytes(/** @type {number} */ size) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(size, 1)) / 3));
  return `${number(size / 1000 ** power, power ? 1 : 0)} ${["bytes", "kB", "MB", "GB"][power]}`;
}

/** @param {string} time In RFC 3339. */
export function moment(time) {
  return new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
}

/** A document's date, if it has one. With a time it is in UTC, which may be on another day. */
export function dateOf(/** @type {string | null} */ date) {
  return date?.replace(/T(\d\d:\d\d).*/, " $1 UTC");
}

/** As in "German" for "de". */
export function languageName(/** @type {string} */ code) {
  return code === "und" ? "None" : new Intl.DisplayNames("en", { type: "language" }).of(code);
}

/** No more exact than an estimate deserves. */
export function roughly(/** @type {number} */ seconds) {
  if (seconds < 7.5) return "a few seconds";
  if (seconds < 57.5) return `about ${5 * Math.round(seconds / 5)} seconds`;
  if (seconds < 5400) return `about ${count(Math.round(seconds / 60), "minute")}`;
  return `about ${count(Math.round(seconds / 3600), "hour")}`;
}

/** At most `length` characters, with no character cut in half. */
export function shorten(/** @type {string} */ text, /** @type {number} */ length) {
  const characters = [...text.slice(0, 2 * length + 2)];
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : text;
}

/** @param {{name: string | null, created_at: string}} corpus */
export function nameOf(corpus) {
  return corpus.name ?? `Corpus of ${moment(corpus.created_at)}`;
}

/** A name without the ending of the file that it came from. */
export function stemOf(/** @type {string} */ name) {
  return name.replace(/(?<=.)(\.[a-z]\w{1,6})?(\.gz)?$/i, "");
}

/** A template tag that percent-encodes whatever is put into an address. */
export function path(/** @type {TemplateStringsArray} */ parts, /** @type {any[]} */ ...values) {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

/** Adds a query, leaving out values that are null, undefined or empty. A list repeats its name. */
export function withQuery(/** @type {string} */ address, /** @type {object} */ query = {}) {
  const pairs = Object.entries(query)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => (value ?? "") !== "");
  return pairs.length ? `${address}?${new URLSearchParams(pairs)}` : address;
}
