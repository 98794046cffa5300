/** Writes names beside the circles of the map, as many as have room. */

import { svg } from "../core/dom.js";
import { shorten } from "../core/format.js";

const MAX_CHARACTERS = 16;
const LINE = 14;
const DANGLING = /(^| )([A-Za-z][a-z]{0,2}|&)$/; // as in "Claims and", or "The"

const ruler = document.createElement("canvas").getContext("2d");

/**
 * @param {{topic: {name: string}, x: number, y: number, r: number}[]} circles Largest first.
 * @param {number} width
 * @param {number} height
 */
export function mapLabels(circles, width, height) {
  ruler.font = `12px ${getComputedStyle(document.body).fontFamily}`;
  const taken = circles.map(({ x, y, r }) => ({ x, y, across: 0.9 * r, down: 0.9 * r }));
  const isFree = (box) =>
    Math.abs(box.x - width / 2) + box.across <= width / 2 &&
    Math.abs(box.y - height / 2) + box.down <= height / 2 &&
    !taken.some((other) => overlap(box, other));
  return circles.map((circle) => {
    const box = wordings(circle.topic.name)
      .flatMap((text) => spots(circle, text))
      .find(isFree);
    if (!box) return null;
    taken.push(box);
    return svg("text.name", { x: box.x, y: box.y, "aria-hidden": true }, box.text);
  });
}

/** The name's first words, from as many as fit down to one. */
function wordings(name) {
  const words = name.split(" ");
  const starts = words.map((_, dropped) => words.slice(0, words.length - dropped).join(" "));
  const fitting = starts.filter(
    (text) => text.length <= MAX_CHARACTERS && (text === name || !DANGLING.test(text)),
  );
  if (!fitting.length) return [shorten(name, MAX_CHARACTERS)];
  return fitting.map((text) => (text === name ? text : `${text}…`));
}

function spots({ x, y, r }, text) {
  const [across, down] = [ruler.measureText(text).width / 2 + 3, LINE / 2];
  const offsets = [
    [0, r + down + 1],
    [0, -r - down - 1],
    [r + across, 0],
    [-r - across, 0],
  ];
  return offsets.map(([dx, dy]) => ({ text, x: x + dx, y: y + dy, across, down }));
}

function overlap(a, b) {
  return Math.abs(a.x - b.x) < a.across + b.across && Math.abs(a.y - b.y) < a.down + b.down;
}
