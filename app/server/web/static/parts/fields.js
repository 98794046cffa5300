/** Labelled form controls. */

import { h, uniqueId } from "../core/dom.js";

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {import("../core/dom.js").Child} [hint]
 */
export function field(label, control, hint) {
  control.id ||= uniqueId();
  const help = hint && h("small", { id: uniqueId() }, hint);
  if (help) control.setAttribute("aria-describedby", help.id);
  return h("div.field", h("label", { for: control.id }, label), control, help);
}

/**
 * @param {(string | [string, string])[]} options Each a value, or a value and its label.
 * @param {string | null} [chosen]
 * @param {(value: string) => void} [onChange]
 * @returns {HTMLSelectElement}
 */
export function select(options, chosen, onChange) {
  const control = h(
    "select",
    { onchange: () => onChange?.(control.value) },
    options.map((option) => {
      const [value, label] = Array.isArray(option) ? option : [option, option];
      return h("option", { value, selected: value === chosen }, label);
    }),
  );
  return control;
}

/** @type {(attributes?: object) => HTMLInputElement} */
export const checkbox = (attributes) => h("input", { type: "checkbox", ...attributes });

/** A checkbox or radio button with its label beside it. */
export function choice(/** @type {HTMLInputElement} */ input, /** @type {string} */ label) {
  return h("label.choice", input, h("span", { dir: "auto" }, label));
}

/** The items of a list that was typed with commas (of any script) or line breaks. */
export function listed(/** @type {string} */ text) {
  return text
    .split(/[,;\n，、；،]/)
    .map((item) => item.trim())
    .filter(Boolean);
}
