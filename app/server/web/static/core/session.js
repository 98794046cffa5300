/** The API key, which is asked for when the service wants one and kept for this tab only. */

import { ask } from "../parts/dialog.js";
import { field } from "../parts/fields.js";
import { prose } from "../parts/prose.js";
import { h } from "./dom.js";

// Two services may share an origin under different prefixes.
const ITEM = `slda-key:${location.pathname}`;

/** @type {Promise<boolean> | null} */
let asking = null;
let showSignOut = () => {};

/** @returns {string | null} The value of the Authorization header. */
export function authorization() {
  const key = sessionStorage.getItem(ITEM);
  return key && `Bearer ${key}`;
}

/**
 * Requests that are refused together share one question.
 * @param {string} reason
 * @returns {Promise<boolean>} Whether a key was given.
 */
export function askForKey(reason) {
  asking ??= signIn(reason).finally(() => (asking = null));
  return asking;
}

/** @param {HTMLButtonElement} button */
export function watchSignOut(button) {
  showSignOut = () => (button.hidden = !authorization());
  showSignOut();
  button.addEventListener("click", () => {
    sessionStorage.removeItem(ITEM);
    location.reload(); // so that nothing the key has read stays on the screen or in memory
  });
}

async function signIn(reason) {
  const input = h("input", {
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*", // what a header can carry
    title: "A key has no spaces or accents",
    autocomplete: "off",
  });
  const given = await ask("Sign in", "Sign in", [
    h("p", prose(reason.replace(/^Send an API key as `.*?`/, "This service needs an API key"))),
    field("API key", input, "Kept in this tab until you close it or sign out."),
  ]);
  if (given) sessionStorage.setItem(ITEM, input.value.trim());
  showSignOut();
  return given;
}
