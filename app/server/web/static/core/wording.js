/** The service's problems and warnings as the pages say them. Words are chosen by code. */

import { number } from "./format.js";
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

/** By the `op` of an edit that is refused. */
const EDITS = {
  merge: "These topics cannot be merged",
  split: "This topic cannot be split",
  dissolve: "This topic cannot be dissolved",
  add_word: "That word cannot be added",
  remove_word: "That word cannot be removed",
  assign: "These rows cannot be moved",
  tag: "That tag cannot be added",
  untag: "That tag cannot be removed",
  set_sentiment: "That tone cannot be set",
  add_topic: "That topic cannot be added",
  undo: "This step cannot be undone",
};

/** By code or by field, where the service's detail is of no use on a page. */
const MESSAGES = {
  unauthorized: "This service needs an API key. Ask whoever runs it for one.",
  forbidden: "Your key does not allow this. Whoever runs the service can give you one that does.",
  not_ready: "It is still being made, or was stopped before it finished.",
  corpus_deleted: "The model's documents are not here, but it can still read and tag others.",
  out_of_memory: "Try fewer rows or topics, or ask whoever runs the service for more memory.",
  attempts_exhausted: "Try again. If it fails again, tell whoever runs the service.",
  idempotency_key_reused: "It changed between two tries. Send it once more.",
  expected_model_id: "Someone else has just moved this alias, so nothing was changed.",
  current_model_id:
    "This model has been edited since this page was drawn, so nothing was changed. " +
    "Reload to see how.",
};

const places = ({ first, n_more }) => (n_more ? `${first} and ${number(n_more)} more` : first);

/** By code, where the service's sentence is for programmers. */
const WARNINGS = {
  stray_bytes: (w) => `Letters that are not ${w.encoding} are shown as �, from ${places(w)}.`,
  lone_surrogates: (w) => `Broken characters are shown as �: ${places(w)}.`,
  not_a_number: (w) => `Numbers that are infinite or undefined are left blank: ${places(w)}.`,
};

// What the service quotes is the user's own, such as a column's name, and must stay as it is.
const QUOTE_OR_NAME = /(?<![\p{L}\d])(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|`([^`]+)`/gu;

/**
 * A sentence with the fields and values that it has in backticks under the names of their
 * controls. A value belongs to the last field that was named before it.
 */
export function worded(/** @type {string} */ message) {
  let field = null;
  return message.replace(QUOTE_OR_NAME, (written, path) => {
    if (path === undefined) return written;
    const value = valueLabel(field, path);
    if (value !== path) return `“${value}”`;
    const name = path.split(".").at(-1);
    if (!Object.hasOwn(FIELDS, name)) return written;
    field = name;
    return `“${FIELDS[name]}”`;
  });
}

/** One of a reply's `warning_details`. */
export function warningText(/** @type {{code: string, message: string}} */ warning) {
  return WARNINGS[warning.code]?.(warning) ?? worded(warning.message);
}

/**
 * @param {import("./api.js").Problem} problem
 * @returns {{title: string, message: string}}
 */
export function explained(problem) {
  const { code, title, message, field, faults, op } = problem;
  if (faults && (op || field.startsWith("edits["))) {
    return { title: EDITS[op] ?? "Nothing was changed", message: sentence(faults[0].message) };
  }
  const heading = EDITS[op] ?? TITLES[code] ?? title;
  return { title: heading, message: ownWords(problem) ?? worded(message) };
}

function ownWords({ code, field, faults, op, cause, job_id, current_model_id }) {
  if (code === "conflict") return MESSAGES[current_model_id && !op ? "current_model_id" : field];
  if (code === "unusable_corpus" && cause) return worded(cause);
  if (code === "in_use" && job_id) return `${cause} Wait for it or cancel it.`;
  const labelled = (fault) => `${fieldLabel(fault.field)}: ${sentence(fault.message)}`;
  return MESSAGES[code] ?? faults?.map(labelled).join(" ");
}

/** A problem without its remedy, for where buttons offer that. */
export function causeOf(/** @type {import("./api.js").Problem} */ problem) {
  return problem.cause ? worded(problem.cause) : explained(problem).message;
}

const sentence = (clause) => worded(clause[0].toUpperCase() + clause.slice(1));
