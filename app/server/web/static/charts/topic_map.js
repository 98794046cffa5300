/** Topics as circles, placed by the service and joined to their nearest neighbours. */

import { fill, h, svg } from "../core/dom.js";
import { shorten } from "../core/format.js";
import { checkbox, choice } from "../parts/fields.js";
import { bySize, colorOf, sizeOf, topicAddress, topicLabel } from "../parts/topics.js";
import { responsive } from "./responsive.js";

const COVERED = 0.11; // of the map's area, by all the circles together
const LARGEST_RADIUS = 34;
const SMALLEST_LABELLED = 7.5;
const GAP = 2;
const MAX_NAMED = 40;
const LINKS = 2;
const MAX_PAIR_CHECKS = 2e7;
const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
const MAX_CHARACTERS = 16;
const LINE = 14;
const DANGLING = /(^| )([A-Za-z][a-z]{0,2}|&)$/; // as in "Claims and", or "The"

const ruler = document.createElement("canvas").getContext("2d");

/**
 * @param {any} model
 * @param {import("../parts/topics.js").Topic[]} topics
 * @param {Record<number, {x: number, y: number, neighbors: {topic: number}[]}>} places By topic number.
 */
export function topicMap(model, topics, places) {
  const visible = bySize(topics).filter((topic) => !topic.hidden && !topic.empty);
  const caption = h("p.caption", h("span.muted", "Point at a topic, or use the arrow keys."));
  const holder = h("div");
  const draw = () => {
    const shown = everything.checked ? visible : visible.slice(0, MAX_NAMED);
    fill(
      holder,
      responsive((width) => drawing(model, shown, places, width, caption)),
    );
  };
  const everything = checkbox({ onchange: draw });
  const label = `Map all ${visible.length}, not just the largest ${MAX_NAMED}`;
  draw();
  return [holder, caption, visible.length > MAX_NAMED && choice(everything, label)];
}

function drawing(model, topics, places, width, caption) {
  const height = Math.round(width * (topics.length > 25 ? 1.25 : topics.length > 8 ? 1 : 0.6));
  const circles = arrange(topics, places, width, height);
  const nodes = circles.map((circle) => node(model, circle, caption));
  nodes[0]?.setAttribute("tabindex", 0);
  const frame = {
    viewBox: `0 0 ${width} ${height}`,
    role: "group",
    "aria-label": "Map of the topics",
  };
  const onkeydown = (event) => moveFocus(event, nodes);
  const names = circles.length <= MAX_NAMED && mapLabels(circles, width, height);
  return svg("svg.map", { ...frame, onkeydown }, links(circles, places), names, nodes);
}

function arrange(topics, places, width, height) {
  const areaScale = (COVERED * width * height) / Math.PI;
  const sizes = topics.map((topic) => topic.document_share);
  const total = sizes.reduce((sum, size) => sum + size, 0) || 1;
  const scale = Math.min(areaScale / total, LARGEST_RADIUS ** 2 / Math.max(...sizes));
  const smallest = Math.min(10, Math.sqrt((2.8 * areaScale) / topics.length));
  const across = stretch(
    topics.map(({ topic }) => places[topic].x),
    width,
  );
  const down = stretch(
    topics.map(({ topic }) => places[topic].y),
    height,
  );
  const circles = topics.map((topic, index) => {
    const r = Math.max(smallest, Math.sqrt(scale * topic.document_share));
    return { topic, r, x: across[index], y: down[index] };
  });
  const gap = circles.length <= MAX_NAMED ? Math.min(24, (2 * width) / circles.length) : GAP;
  const rounds = Math.min(150, MAX_PAIR_CHECKS / circles.length ** 2);
  for (let round = 0; round < rounds; round++) separate(circles, gap, width, height);
  return circles;
}

function stretch(values, length) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return values.map(
    (value) => length * (0.1 + 0.8 * (high > low ? (value - low) / (high - low) : 0.5)),
  );
}

/** Pushes overlapping circles apart, and keeps them all inside the frame. */
function separate(circles, gap, width, height) {
  circles.forEach((a, index) => {
    for (let other = index + 1; other < circles.length; other++) {
      const b = circles[other];
      const [dx, dy] = [b.x - a.x || 0.01, b.y - a.y];
      const distance = Math.sqrt(dx * dx + dy * dy);
      const push = (a.r + b.r + gap - distance) / distance / 2;
      if (push <= 0) continue;
      [a.x, a.y, b.x, b.y] = [a.x - dx * push, a.y - dy * push, b.x + dx * push, b.y + dy * push];
    }
    a.x = Math.min(Math.max(a.x, a.r + GAP), width - a.r - GAP);
    a.y = Math.min(Math.max(a.y, a.r + GAP), height - a.r - GAP);
  });
}

function links(circles, places) {
  const byTopic = new Map(circles.map((circle) => [circle.topic.topic, circle]));
  const segments = circles.flatMap((from) =>
    places[from.topic.topic].neighbors
      .slice(0, circles.length > MAX_NAMED ? 1 : LINKS)
      .map(({ topic }) => byTopic.get(topic))
      .filter(Boolean)
      .map((to) => `M${from.x},${from.y}L${to.x},${to.y}`),
  );
  return svg("path.links", { d: segments.join("") });
}

function node(model, { topic, x, y, r }, caption) {
  const size = sizeOf(topic, model);
  const describe = () => fill(caption, topicLabel(topic), " ", h("span.muted", size));
  const attributes = {
    href: topicAddress(model.id, topic.topic),
    tabindex: -1,
    "aria-label": `${topic.topic} ${topic.name}, ${size}`,
    style: colorOf(topic.topic),
    onpointerenter: describe,
    onfocus: describe,
  };
  return svg(
    "a.colored",
    attributes,
    svg("circle", { cx: x, cy: y, r }),
    r >= SMALLEST_LABELLED &&
      svg("text", { x, y, "font-size": Math.min(14, r * 1.05) }, topic.topic),
  );
}

/** The map is one stop for the Tab key, however many topics it has. */
function moveFocus(event, nodes) {
  if (!(event.key in STEPS)) return;
  event.preventDefault();
  const next = nodes.at((nodes.indexOf(event.target) + STEPS[event.key]) % nodes.length);
  event.target.setAttribute("tabindex", -1);
  next.setAttribute("tabindex", 0);
  next.focus();
}

/**
 * @param {{topic: {name: string}, x: number, y: number, r: number}[]} circles Largest first.
 * @param {number} width
 * @param {number} height
 */
function mapLabels(circles, width, height) {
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
