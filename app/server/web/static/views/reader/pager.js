import { h } from "../../core/dom.js";
import { number } from "../../core/format.js";

/**
 * @param {number} nPages
 * @param {number} current From 0.
 * @param {(page: number) => void} onTurn Given a page from 0.
 */
export function pager(nPages, current, onTurn) {
  const turn = (/** @type {number} */ wanted) => {
    const page = Math.min(Math.max(Math.round(wanted) || 0, 0), nPages - 1);
    input.value = page + 1;
    previous.ariaDisabled = String(page === 0);
    next.ariaDisabled = String(page === nPages - 1);
    if (page !== current) onTurn((current = page));
  };
  const button = (label, step) =>
    h("button", { type: "button", onclick: () => turn(current + step) }, label);
  const [previous, next] = [button("Previous", -1), button("Next", 1)];
  const onchange = () => turn(input.valueAsNumber - 1);
  const input = h("input", { type: "number", min: 1, max: nPages, "aria-label": "Page", onchange });
  turn(current);
  return h(
    "nav.pager",
    { "aria-label": "Pages of the text" },
    previous,
    h("span", input, ` of ${number(nPages)}`),
    next,
  );
}
