/** Calls the API. Addresses are relative, so the pages work under any path prefix. */

import { h } from "./dom.js";
import { withQuery } from "./format.js";
import { askForKey, currentKey } from "./session.js";

/** A refusal by the service (RFC 9457), or a failure to reach it, which has status 0. */
export class Problem extends Error {
  /** @param {object} body With `status`, `title` and `detail`, and whatever its `code` brings. */
  constructor({ detail, ...members }) {
    super(detail);
    Object.assign(this, members);
  }
}

/**
 * @typedef {object} Options
 * @property {AbortSignal} [signal]
 * @property {Record<string, string>} [headers]
 * @property {(fraction: number) => void} [onProgress] Told how much of the body has been sent.
 * @property {(job: any) => void} [onWait] Told of the job that is computing a GET's answer.
 */

/** @type {(route: string, query?: object, signal?: AbortSignal) => Promise<any>} */
export const get = (route, query, signal) => json("GET", withQuery(route, query), null, { signal });

/** A `get` whose answer may take a while. @type {(route: string, query: object, options: Options) => Promise<any>} */
export const computed = (route, query, options) =>
  json("GET", withQuery(route, query), null, options);

/** @type {(route: string, body?: object | FormData, options?: Options) => Promise<any>} */
export const post = (route, body, options) => json("POST", route, body, options);

/** @type {(route: string, body: object) => Promise<any>} */
export const patch = (route, body) => json("PATCH", route, body);

/** @type {(route: string, body: object) => Promise<any>} */
export const put = (route, body) => json("PUT", route, body);

/** Null if it was not there, as after a try whose reply was lost. */
export const remove = (/** @type {string} */ route) => request("DELETE", route).catch(ifMissing);

/** @type {(kind: string, id: string | null, signal?: AbortSignal) => Promise<any>} Null if gone. */
export async function find(kind, id, signal) {
  return id ? get(`${kind}/${encodeURIComponent(id)}`, {}, signal).catch(ifMissing) : null;
}

/** The idempotency keys of the requests that may have been carried out, but were not answered. */
const unanswered = new Map();

/** Posts what makes something. However often it is tried, it is made once. @type {typeof post} */
export async function create(route, body, options = {}) {
  const content = JSON.stringify(
    [route, body instanceof FormData ? [...body] : body],
    (_, value) => (value instanceof File ? [value.name, value.size, value.lastModified] : value),
  );
  // Not `randomUUID`, which a page served over plain HTTP lacks.
  const key = unanswered.get(content) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unanswered.set(content, key);
  try {
    const headers = { ...options.headers, "Idempotency-Key": key };
    const made = await post(route, body, { ...options, headers });
    unanswered.delete(content);
    return made;
  } catch (error) {
    // These refuse the key itself: what it made has been deleted, or a file has changed.
    if (["not_found", "idempotency_key_reused"].includes(error.code)) unanswered.delete(content);
    throw error;
  }
}

/** What a key may do. Unlike every other call, it does not ask for another if it is refused. */
export async function tryKey(/** @type {string | null} */ key) {
  const reply = await send("GET", "key", null, key, {});
  if (reply.status !== 200) throw await problemOf(reply);
  return JSON.parse(await reply.response.text());
}

/** Every item of a list, from all its pages. @type {typeof get} */
export async function getAll(route, query, signal) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(route, { ...query, limit: 1000, cursor }, signal);
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

/**
 * Saves a reply as a file. A plain link could not carry the key, nor show a refusal.
 * @param {string} route
 * @param {string} filename
 * @returns {Promise<{code: string, message: string}[]>} Notes on whatever the file leaves out.
 */
export async function download(route, filename) {
  const reply = await request("GET", route);
  const href = URL.createObjectURL(reply.response);
  h("a", { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  const listed = (header) => JSON.parse(reply.getResponseHeader(header) ?? "[]");
  const messages = listed("Slda-Warnings");
  return listed("Slda-Warning-Details").map((each, n) => ({ ...each, message: messages[n] }));
}

/** For `catch`: null in place of what is not there. */
export function ifMissing(/** @type {Problem} */ error) {
  if (error.status !== 404) throw error;
  return null;
}

async function json(method, route, body, options) {
  return JSON.parse(await (await request(method, route, body, options)).response.text());
}

async function request(method, route, body, options = {}) {
  for (;;) {
    const key = currentKey();
    const reply = await send(method, route, body, key, options);
    if (method === "GET" && reply.status === 202) {
      options.onWait?.(JSON.parse(await reply.response.text()));
      const seconds = Number(reply.getResponseHeader("Retry-After") ?? 1);
      await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
      continue;
    }
    if (reply.status >= 200 && reply.status < 300) return reply;
    const problem = await problemOf(reply);
    if (reply.status !== 401) throw problem;
    const hasNewKey = currentKey() !== key;
    if (!hasNewKey && !(await askForKey(key !== null))) throw problem;
  }
}

/** Not `fetch`, which cannot report an upload's progress. @returns {Promise<XMLHttpRequest>} */
function send(method, route, body, key, { signal, headers, onProgress }) {
  signal?.throwIfAborted();
  const exchange = new XMLHttpRequest();
  const isJson = Boolean(body) && !(body instanceof FormData);
  exchange.open(method, `v1/${route}`);
  exchange.responseType = "blob";
  if (isJson) exchange.setRequestHeader("Content-Type", "application/json");
  if (key) exchange.setRequestHeader("Authorization", `Bearer ${key}`);
  for (const name in headers) exchange.setRequestHeader(name, headers[name]);
  if (onProgress) exchange.upload.onprogress = (event) => onProgress(event.loaded / event.total);
  const abort = () => exchange.abort();
  signal?.addEventListener("abort", abort);
  return new Promise((resolve, reject) => {
    exchange.onabort = () => reject(signal?.reason);
    exchange.onload = exchange.onerror = () => resolve(exchange);
    exchange.send(isJson ? JSON.stringify(body) : body);
  }).finally(() => signal?.removeEventListener("abort", abort));
}

async function problemOf(reply) {
  if (reply.getResponseHeader("Content-Type")?.includes("problem+json")) {
    return new Problem(JSON.parse(await reply.response.text()));
  }
  const detail = reply.status
    ? `A gateway in front of it answered with status ${reply.status}.`
    : "Check your connection and that the service is running. If a file has changed since you " +
      "chose it, choose it again.";
  return new Problem({ status: reply.status, title: "The service did not answer", detail });
}
