/** Takes files for a new corpus, for an existing one, or for a model to tag. */

import { create, find, get } from "../../core/api.js";
import { fill, h, toast } from "../../core/dom.js";
import { count, nameOf, path } from "../../core/format.js";
import { go } from "../../core/router.js";
import { ask } from "../../parts/dialog.js";
import { dropzone } from "../../parts/dropzone.js";
import { modelTitle } from "../../parts/entries.js";
import { pageHead } from "../../parts/layout.js";
import { Draft } from "./draft.js";
import { review } from "./review.js";

/** @typedef {{corpus?: any, model?: any}} Target */

const NEW_COPY = "Use the new copy";

/** By the address of their page, so that Back finds them. No browser keeps files past a reload. */
const drafts = new Map();
/** @type {File[]} */
let handedOver = [];

/** Opens this page with files from another. */
export function startUpload(/** @type {File[]} */ files, address = "#/upload") {
  if (isModelFile(files)) return offerImport(files[0]);
  handedOver = files;
  go(address);
}

/**
 * `?corpus=` adds to that corpus, and `?model=` has that model tag the upload.
 * @type {import("../../core/router.js").Page}
 */
export async function uploadPage({ query, signal }) {
  const { title, defaults, ...target } = await findTarget(query, signal);
  const address = query.toString();
  const body = h("div.stack");
  let current = null;
  let shown = new AbortController();
  const show = (/** @type {Draft | null} */ draft) => {
    shown.abort();
    shown = new AbortController();
    drafts.set(address, (current = draft));
    zone.classList.toggle("compact", Boolean(draft));
    const until = AbortSignal.any([signal, shown.signal]);
    const actions = {
      hold: (isHeld) => drafts.set(address, isHeld ? draft : null),
      onDiscard: () => show(null),
    };
    fill(body, draft && review(draft, target, actions, until));
  };
  const take = async (/** @type {File[]} */ files) => {
    if (isModelFile(files)) return offerImport(files[0]);
    if (current?.isBeingStored) return toast("Wait for this upload to end, or cancel it.");
    const answer = current ? await addOrReplace(current, files) : "Replace";
    if (answer === "Replace") return show(new Draft(files, defaults));
    if (!answer) return;
    current.add(files, { replacing: answer === NEW_COPY });
    show(current);
  };
  const zone = dropzone(take, signal);
  show(handedOver.length ? new Draft(handedOver.splice(0), defaults) : drafts.get(address));
  return [h("div.row.apart", pageHead(title, "Nothing is stored until you say so."), zone), body];
}

async function findTarget(query, signal) {
  if (query.get("corpus")) {
    const corpus = await get(path`corpora/${query.get("corpus")}`, {}, signal);
    return { corpus, title: `Add to ${nameOf(corpus)}`, defaults: {} };
  }
  if (!query.get("model")) return { title: "Upload", defaults: {} };
  const model = await get(path`models/${query.get("model")}`, {}, signal);
  const learned = await find("corpora", model.corpus_id, signal);
  const title = `Tag with ${modelTitle(model, learned)}`;
  return { model, title, defaults: { read_like: learned?.id } };
}

async function addOrReplace(draft, files) {
  const names = new Set(draft.files.map((file) => file.name));
  const described = (some) => (some.length > 1 ? count(some.length, "file") : `“${some[0].name}”`);
  const [here, dropped] = [described(draft.files), described(files)];
  // A browser does not say which folder a file is from, so only the user can tell.
  if (files.every((file) => names.has(file.name))) {
    const doubt = `You had already chosen ${files.length > 1 ? "files of these names" : dropped}.`;
    const question = h("p", `${doubt} Is this a newer copy, or from another folder?`);
    return ask("The same name", "Keep both", question, { other: NEW_COPY });
  }
  const question = h("p", `You had chosen ${here}. Add ${dropped}, or start again with only that?`);
  return ask("More files", "Add", question, { other: "Replace" });
}

function isModelFile(files) {
  return files.length === 1 && /\.slda$/i.test(files[0].name);
}

function offerImport(file) {
  const body = new FormData();
  body.append("file", file);
  const check = async () => go(path`#/models/${(await create("models/import", body)).id}`);
  const lead = h("p", h("bdi", file.name), " is a model, not documents. It joins the library.");
  return ask("Import this model?", "Import", lead, { check });
}
