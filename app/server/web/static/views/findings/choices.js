/** The controls that comparisons, impact and the report share. */

import { h } from "../../core/dom.js";
import { checkbox, choice, field, select } from "../../parts/fields.js";
import { hasThemes, levelMenu } from "../../parts/themes.js";

const DECIMALS = [
  ["", "Choose…"],
  ["point", "A point: 1,234 is over a thousand"],
  ["comma", "A comma: 1,234 is just over one"],
];

/**
 * A field that hides itself where no column suits.
 * @param {{weights: string[]}} columns
 * @param {string | null} chosen
 * @param {() => void} [onChange]
 */
export function weightChoice({ weights }, chosen, onChange) {
  const menu = select([["", "None: each counts once"], ...weights], chosen, onChange);
  return { menu, field: weights.length > 0 && field("Survey weights", menu) };
}

/**
 * @param {string} legend
 * @param {string[]} names
 * @param {string[]} chosen
 * @param {() => void} [onchange]
 * @returns {{field: HTMLElement | false, values: () => string[]}}
 */
export function columnChoices(legend, names, chosen, onchange) {
  const boxes = names.map((value) =>
    checkbox({ value, checked: chosen.includes(value), onchange }),
  );
  const list = h(
    "div.row.column-choices",
    boxes.map((box) => choice(box, box.value)),
  );
  return {
    field: names.length > 0 && h("fieldset", h("legend", legend), list),
    values: () => boxes.filter((box) => box.checked).map((box) => box.value),
  };
}

/** Adds the columns that do not look like scores to a menu, since the user may know better. */
export function withOtherColumns(menu, { others }, chosen) {
  const option = (value) => h("option", { value }, value);
  if (others.length) menu.append(h("optgroup", { label: "Other columns" }, others.map(option)));
  if (others.includes(chosen)) menu.value = chosen;
  return menu;
}

/** The columns that can be held constant. */
export const controlsOf = ({ groups, scores }) => [...new Set([...groups, ...scores])];

/** Topics or themes, where there are themes. @type {(visit: any, onChange: () => void) => any} */
export function levelChoice({ topics, query }, onChange) {
  const menu = levelMenu(topics, query.get("level"), onChange);
  return { menu, field: hasThemes(topics) && field("Show", menu) };
}

/** It shows once a reply that it `watch`es needs it. @type {(query: URLSearchParams, onChange: () => void) => any} */
export function decimalChoice(query, onChange) {
  const menu = select(DECIMALS, query.get("decimal"), onChange);
  const shown = Object.assign(field("Decimal mark", menu), { hidden: !menu.value });
  const watch = async (request) => {
    const reply = await request.catch((error) => {
      shown.hidden &&= error.field !== "decimal";
      throw error;
    });
    shown.hidden &&= !reply.n_ambiguous;
    return reply;
  };
  return { menu, field: shown, watch };
}
