import { h } from "../core/dom.js";

/** A message with its `quoted commands` set as code. */
export function prose(/** @type {string} */ message) {
  return message.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));
}
