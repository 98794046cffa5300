/** The API key, which is asked for when the service wants one, and what it may do. */

import { ask } from "../parts/dialog.js";
import { field } from "../parts/fields.js";
import { Problem, tryKey } from "./api.js";
import { h } from "./dom.js";
import { forgetEverything, keep, recall } from "./kept.js";
import { valueLabel } from "./labels.js";

/** @typedef {"infer" | "read" | "write"} Scope */

const SCOPES = ["infer", "read", "write"];

/** @type {Scope | null} */
let scope = null;
/** @type {Promise<string> | null} */
let asking = null;

/** @type {() => string | null} */
export const currentKey = () => recall("key");

/** Whether the key has a scope, or one that includes it. */
export function may(/** @type {Scope} */ needed) {
  return SCOPES.indexOf(scope) >= SCOPES.indexOf(needed);
}

/** Finds out what the key may do, which every page needs to know before it is drawn. */
export async function learnScope() {
  try {
    if (!scope) adopt(await tryKey(currentKey()));
  } catch (error) {
    if (error.status !== 401 || !(await askForKey(currentKey() !== null))) throw error;
  }
}

/**
 * Requests that are refused together share one question. The old key stays until a new one works.
 * @returns {Promise<string>} Empty unless a key was given.
 */
export function askForKey(wasRefused = false) {
  asking ??= signIn(wasRefused).finally(() => (asking = null));
  return asking;
}

export function signOut() {
  forgetEverything();
  location.reload(); // so that nothing the key has read stays on the screen or in memory
}

/**
 * Loads the page afresh, so that nothing typed, chosen or shown in one workspace reaches another.
 * The key changes only as the page goes, and this never resolves, so no refused request is repeated.
 */
function enterWorkspace(/** @type {string} */ secret) {
  addEventListener("pagehide", () => {
    forgetEverything();
    keep("key", secret);
  });
  history.replaceState(null, "", location.hash.split("?")[0]);
  location.reload();
  return new Promise(() => {});
}

function adopt(key) {
  keep("workspace", key.workspace);
  scope = key.scope;
  document.querySelector("#key").textContent = `Key: ${valueLabel("scope", scope).toLowerCase()}`;
  document.querySelector("#workspace").textContent = `Workspace: ${key.workspace}`;
  const ofTheKey = document.querySelectorAll("#workspace, #key, #sign-out");
  for (const part of ofTheKey) part.hidden = !currentKey();
}

function signIn(wasRefused) {
  const input = h("input", {
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*", // what a header can carry
    title: "A key has no spaces or accents",
    autocomplete: "off",
  });
  const check = async () => {
    const secret = input.value.trim();
    try {
      const key = await tryKey(secret);
      if (key.workspace !== (recall("workspace") ?? key.workspace)) await enterWorkspace(secret);
      keep("key", secret);
      adopt(key);
    } catch (error) {
      input.select();
      if (error.status !== 401) throw error;
      const detail = "It is mistyped, or has been revoked.";
      throw new Problem({ status: 400, title: "That key does not work", detail });
    }
  };
  const lead = wasRefused ? "Your key no longer works." : "This service needs an API key.";
  const content = [
    h("p", lead, " Whoever runs it makes one with ", h("code", "slda keys create"), "."),
    field("API key", input, "Kept in this tab until you close it or sign out."),
  ];
  return ask("Sign in", "Sign in", content, { check });
}
