/** Builds elements. Strings always become text nodes, so users' text can never become markup. */

/** @typedef {Node | string | number | false | null | undefined | Child[]} Child */

/**
 * @param {string} tag A name and its classes, as in "p.muted".
 * @param {...(Record<string, any> | Child)} content Attributes first, if any, then children.
 *   `style` takes an object, and `onclick` and its like take listeners.
 * @returns {any}
 */
export function h(tag, ...content) {
  const [name, ...classes] = tag.split(".");
  return build(document.createElement(name), classes, content);
}

/** The same for SVG. @type {typeof h} */
export function svg(tag, ...content) {
  const [name, ...classes] = tag.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", name), classes, content);
}

/**
 * Replaces an element's children.
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) fragment.append(child);
  }
  element.replaceChildren(fragment);
}

let lastId = 0;

export function uniqueId() {
  return `element-${++lastId}`;
}

/** Tells of something that has happened, on the screen and to screen readers. */
export function toast(/** @type {string} */ message) {
  const note = h("p", message);
  fill(document.querySelector("#toast"), note);
  setTimeout(() => note.remove(), 4000);
}

function build(element, classes, content) {
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) setAttribute(element, name, value);
  fill(element, content);
  return element;
}

function setAttribute(element, name, value) {
  if (value === undefined || value === null) return;
  if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
  else if (name === "style") {
    for (const property in value) element.style.setProperty(property, value[property]);
  } else if (typeof value !== "boolean" || name.startsWith("aria-")) {
    element.setAttribute(name, value);
  } else element.toggleAttribute(name, value);
}
