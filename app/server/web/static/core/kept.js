/** What this tab remembers through a reload: the key, and whatever is typed but not yet sent. */

// Two services may share an origin under different prefixes.
const PREFIX = `slda:${location.pathname}:`;

/** Values that are too large for the browser's store, which last until a reload. */
const overflow = new Map();

/** @type {(name: string) => any} Null if there is none. */
export function recall(name) {
  return overflow.get(name) ?? JSON.parse(sessionStorage.getItem(PREFIX + name));
}

/** @type {(name: string, value: any) => void} */
export function keep(name, value) {
  forget(name);
  try {
    sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch {
    overflow.set(name, value);
  }
}

export function forget(/** @type {string} */ name) {
  overflow.delete(name);
  sessionStorage.removeItem(PREFIX + name);
}

export function forgetEverything() {
  for (const item of Object.keys(sessionStorage)) {
    if (item.startsWith(PREFIX)) sessionStorage.removeItem(item);
  }
}

/**
 * Gives a control back what the user last put in it, and keeps each change until `forget(name)`.
 * @template {HTMLInputElement | HTMLSelectElement} T
 * @param {string} name Of the form.
 * @param {string} part Of the control within it.
 * @param {T} control
 * @returns {T}
 */
export function keeping(name, part, control) {
  const property = control.type === "checkbox" ? "checked" : "value";
  const typed = recall(name)?.[part];
  const isOffered = !control.options || [...control.options].some(({ value }) => value === typed);
  if (typed !== undefined && isOffered) control[property] = typed;
  const save = () => keep(name, { ...recall(name), [part]: control[property] });
  control.addEventListener("input", save);
  return control;
}
