/** Puts the service's problems and warnings, which are written for programmers, in users' words. */

import { FIELDS, fieldLabel, valueLabel } from "./labels.js";

/** By code, where the service's title is not plain. */
const TITLES = {
  malformed_request: "It did not arrive whole",
  conflict: "It has changed meanwhile",
  not_ready: "It is not ready",
  in_use: "It is still in use",
  limit_exceeded: "That is too large",
  invalid_request: "That cannot be used",
  duplicate_id: "An id is repeated",
  encoder_unavailable: "The encoder, which reads texts' meaning, is missing",
  overloaded: "The service is busy",
  internal_error: "The service failed",
  out_of_memory: "It ran out of memory",
  attempts_exhausted: "It was interrupted too often",
};

/** The edits, for "cannot split: it has…". */
const EDITS = {
  merge: "These topics cannot be merged",
  split: "This topic cannot be split",
  dissolve: "This topic cannot be dissolved",
  add_word: "That word cannot be added",
  remove_word: "That word cannot be removed",
  assign: "These rows cannot be moved",
  add_topic: "That topic cannot be added",
};
const REFUSED_EDIT = /^edits\[\d+\]\S*: (?:cannot (\w+): )?(.)(.*)$/s;

/** By code or by field, where the service's detail is of no use on a page. */
const MESSAGES = {
  unauthorized: "This service needs an API key. Ask whoever runs it for one.",
  forbidden: "Your key does not allow this. Whoever runs the service can give you one that does.",
  not_ready: "It is still being made, or was stopped before it finished.",
  corpus_deleted: "The model's documents are not here, but it can still read and tag others.",
  idempotency_key_reused: "It changed between two tries. Send it once more.",
  expected_model_id: "Someone else has just moved this alias, so nothing was changed.",
};

/** Phrases of the service, each with what the pages say instead. */
const PHRASES = [
  [/Job is using/g, "A training, tagging or upload is using"],
  [/The job\b/g, "It"],
  [/ \(SLDA_\w+\)/g, ""],
  [/have the operator raise (SLDA_\w+)/g, "ask whoever runs the service to raise the limit ($1)"],
  [/ \(SHA-256 [\da-f]{64}\)/g, ""],
  [/is not in the database, and SLDA_EMBEDDINGS does not allow it/g, "is not on this service"],
  [/is not in the database, and the one of that name differs/g, "is here in another version only"],
  [/\bthe hub\b(?! name)/g, "its download site"],
  [/This service allows no encoder/g, "Reading by meaning is turned off on this service"],
  [/No allowed encoder is known to read/g, "This service cannot read the meaning of"],
  [/\b([Aa])n encoder (?=reads)/g, "$1n encoder, which finds a text's meaning, "],
  [/The encoder (\S+) cannot be had/g, "Reading by meaning needs $1, which cannot be had"],
  [/to "auto" or to a multilingual encoder/g, "to `auto`"],
  [/`preprocessing\.language`/g, "`language`"],
  [/The operator can/g, "Whoever runs the service can"],
  [/(?:Input|List|String) should/g, "It should"],
  [/ items? after validation/g, " in all"],
  [/ or falls outside min_df=\S+ and max_df=\S+(?=\.)/g, ", or is too rare or too common"],
  [/`split_answers` to make each a document/g, "tick `split_answers`"],
  [/(`skip`) to leave them out/g, "$1"],
  [/Give the worker more/g, "Ask whoever runs the service for more"],
  [/kept as metadata only/g, "kept as plain cells, so their rows have no date"],
  [/Tag them with a batch/g, "Tag them under Downloads"],
  [
    /A group in which no document has a topic has no shares/g,
    "Gaps are where no document has a topic",
  ],
  [/Upload with a `date_column`, or group by a metadata `column`/g, "Group by a column instead"],
  [/, or name the topics that you need in `topic`/g, ""],
  [/\b(\w)(\w+) is null:/g, (_, first, rest) => `${first.toUpperCase()}${rest} is not measured:`],
  [/ Post other text to \/evaluate for a figure\./g, ""],
  [/is held out/g, "is set aside to test it"],
  [/no held-out document/g, "no test document"],
  [/plain LDA \(`spike_share` 0\)/gi, "A model trained as plain LDA"],
  [/the corpus has no row (.*)\.$/gi, "The corpus no longer has $1. Clear the selection."],
  [/`q` has no letter/g, "The search has no letter"],
  // The advice on the number of topics, whose figures are in the charts beside it.
  [/ \((?:perplexity|stability) [^)]*\)|, with a stability of [\d.]+\d/g, ""],
  [/training with K=(\d+)/g, "training with $1 topics"],
  [/(?<=^|\. )K=(\d+) (?=predicts|comes)/g, "A model of $1 topics "],
  [/\bK=(\d+)/g, "$1"],
  [/Of the K whose/g, "Of the numbers whose"],
  [/\b(No|largest|smallest) K\b/g, "$1 number"],
  [/held-out text/g, "new text"],
  [/with (?:other seeds|another seed|the seed)/g, "when it is trained again"],
  [/depend more on the seed/g, "change more from one training to the next"],
  [/With one seed/g, "With one training"],
  [/more seeds would tell/g, "more trainings would tell"],
];

/** A dry run's warnings are those of the real upload, and so speak as if it were done. */
const FUTURE = [
  [/\b(?:were|was) (added|skipped|kept|left out)/g, "will be $1"],
  [/^Replacements changed/g, "Replacements will change"],
];

// What the service quotes is the user's own, such as a column's name, and must stay as it is.
// Each waits behind a numbered mark, as does any mark that the message itself holds.
const QUOTED = /(?<![\p{L}\d])(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|\ufffc/gu;
const MARKED = /\ufffc(\d+)\ufffc/g;
const IDS = / '?(?:bat|cor|job|mod|sea)_[\da-f]{23}'?/g;

/** A warning, a reason or a stage, with fields and values under the names of their controls. */
export function worded(/** @type {string} */ message, phrases = PHRASES) {
  const quotes = [];
  const hide = (quote) => `\ufffc${quotes.push(quote) - 1}\ufffc`;
  let text = message.replace(IDS, "").replace(QUOTED, hide);
  for (const [phrase, plain] of phrases) text = text.replace(phrase, plain);
  return withLabels(text).replace(MARKED, (_, n) => quotes[n]);
}

/** A dry run's warning. */
export const foretold = (/** @type {string} */ message) => worded(message, [...PHRASES, ...FUTURE]);

/**
 * @param {import("./api.js").Problem} problem
 * @returns {{title: string, message: string}}
 */
export function explained({ code, title, message, field }) {
  const [isEdit, op, first, rest] = message?.match(REFUSED_EDIT) ?? [];
  if (isEdit) {
    return {
      title: EDITS[op] ?? "Nothing was changed",
      message: worded(first.toUpperCase() + rest),
    };
  }
  const fixed = MESSAGES[code] ?? (code === "conflict" ? MESSAGES[field] : null);
  return { title: TITLES[code] ?? title, message: fixed ?? worded(withFieldLabels(message, code)) };
}

/** A problem without its remedy, for where buttons offer that. */
export function causeOf(/** @type {import("./api.js").Problem} */ problem) {
  const [cause] = problem.message.split(/(?<=\.) (?=(?:Set|Send) [^.]*`)/);
  return explained({ ...problem, message: cause }).message;
}

/** An invalid request's sentences each start with the path of a field, as in "n_topics[0]: ". */
function withFieldLabels(message, code) {
  if (code !== "invalid_request" && code !== "limit_exceeded") return message;
  const start = /(?<=^|\. )([a-z][\w.[\]]*)(?=:|(?:, [\d,]+)? is over )/g;
  return message.replace(start, fieldLabel);
}

/** A value in backticks belongs to the last field that was named before it. */
function withLabels(text) {
  let field = null;
  return text.replace(/`([^`]+)`/g, (written, name) => {
    const value = valueLabel(field, name);
    if (value !== name) return `“${value}”`;
    if (!Object.hasOwn(FIELDS, name)) return written;
    field = name;
    return `“${FIELDS[name]}”`;
  });
}
