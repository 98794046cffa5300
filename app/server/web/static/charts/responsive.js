import { fill, h } from "../core/dom.js";

/**
 * Draws a chart at the width that it is given, so that its text is one size on every screen.
 * @param {(width: number) => import("../core/dom.js").Child} draw
 */
export function responsive(draw) {
  const frame = h("div.chart");
  let drawnAt = 0;
  const observer = new ResizeObserver(([{ contentRect }]) => {
    const width = Math.floor(contentRect.width);
    if (!frame.isConnected) return observer.disconnect();
    if (!width || width === drawnAt) return;
    drawnAt = width;
    requestAnimationFrame(() => fill(frame, draw(width)));
  });
  observer.observe(frame);
  return frame;
}
