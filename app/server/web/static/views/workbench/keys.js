import { h } from "../../core/dom.js";

const STEPS = { ArrowDown: 1, ArrowUp: -1 };

export const keyCap = (/** @type {string | number} */ key) =>
  h("kbd", { "aria-hidden": true }, key);

/**
 * Lets the up and down arrows move the focus along a list's controls.
 * @param {HTMLElement} list
 * @param {string} selector
 * @param {(control: HTMLElement) => void} [onArrive]
 */
export function moveByArrows(list, selector, onArrive) {
  list.addEventListener("keydown", (event) => {
    const controls = [...list.querySelectorAll(selector)];
    if (!(event.key in STEPS) || !controls.includes(event.target)) return;
    event.preventDefault();
    const next = controls[controls.indexOf(event.target) + STEPS[event.key]];
    next?.focus();
    if (next) onArrive?.(next);
  });
}
