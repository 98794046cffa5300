/** Work that is under way: its progress, the time left, and lists that follow it. */

import { get, getAll, post, Problem } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { path, percent, roughly } from "../core/format.js";
import { valueLabel } from "../core/labels.js";
import { may } from "../core/session.js";
import { action } from "./actions.js";
import { failure, notice } from "./states.js";

const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 1500;
const PACE_WINDOW_MS = 60_000;
const WAITING = "Waiting for its turn";

export function isUnderWay(/** @type {{status: string}} */ resource) {
  return resource.status === "queued" || resource.status === "running";
}

/** Why a job, or what it was to make, has ended without a result. */
export function endedBadly(/** @type {{error: any}} */ resource) {
  return resource.error
    ? failure(new Problem(resource.error))
    : notice("Canceled", h("p", "It was stopped before it finished."));
}

/**
 * @param {string} jobId
 * @param {AbortSignal} signal Stops the watching, not the job.
 * @param {(job: any) => unknown} onEnd
 */
export function jobProgress(jobId, signal, onEnd, mayCancel = may("write")) {
  const meter = h("progress", { "aria-label": "Progress" });
  const stage = h("strong", { role: "status" }, WAITING);
  const figures = h("span.muted");
  const trouble = h("div.outcome");
  const secondsLeft = estimator();

  const show = (job) => {
    const doing = valueLabel("stage", job.stage ?? "starting");
    const text = job.status === "queued" ? WAITING : doing;
    if (stage.textContent !== text) stage.textContent = text;
    if (job.status === "queued") return;
    const left = secondsLeft(job.progress, performance.now());
    meter.value = job.progress;
    fill(figures, percent(job.progress), left !== null && `, ${roughly(left)} left`);
  };
  const poll = async (pause) => {
    try {
      const job = await get(path`jobs/${jobId}`, {}, signal);
      if (!isUnderWay(job)) return onEnd(job);
      fill(trouble);
      show(job);
    } catch (error) {
      if (signal.aborted) return;
      const isLasting = error.status >= 400 && error.status < 429;
      fill(trouble, failure(error, isLasting ? () => poll(pause) : undefined));
      if (isLasting) return;
    }
    setTimeout(poll, pause, Math.min(pause * 1.2, LONGEST_PAUSE_MS));
  };
  poll(FIRST_PAUSE_MS);

  const stop = () =>
    post(path`jobs/${jobId}/cancel`).catch((error) => {
      if (error.code !== "conflict") throw error; // else it has just ended, as the next poll shows
    });
  const cancel = mayCancel && action("Cancel", stop);
  return h("div.job.stack", h("div.row.apart", stage, figures), meter, trouble, cancel);
}

/**
 * Draws a list, and again whenever the status of one of its items has changed.
 * @param {string} route
 * @param {object} query
 * @param {{id: string, status: string}[]} items As the route gave them.
 * @param {(items: any[]) => import("../core/dom.js").Child} draw
 * @param {AbortSignal} signal
 */
export function watchedList(route, query, items, draw, signal) {
  const element = h("div.stack", draw(items));
  const states = (some) => some.map(({ id, status }) => id + status).join();
  const poll = async () => {
    const latest = await getAll(route, query, signal).catch(() => items);
    if (states(latest) !== states(items)) fill(element, draw((items = latest)));
    watch();
  };
  const watch = () =>
    !signal.aborted && items.some(isUnderWay) && setTimeout(poll, LONGEST_PAUSE_MS);
  watch();
  return element;
}

/**
 * Estimates from the recent pace, on this browser's clock, which may differ from the service's.
 * @returns {(progress: number, nowMs: number) => number | null} Seconds left, once it can tell.
 */
export function estimator() {
  let samples = [];
  return (progress, now) => {
    if (progress < samples.at(-1)?.progress) samples = []; // another worker has taken over
    samples.push({ progress, time: now });
    while (samples.length > 2 && now - samples[1].time > PACE_WINDOW_MS) samples.shift();
    const [gained, elapsed] = [progress - samples[0].progress, now - samples[0].time];
    return gained > 0 && elapsed >= 1000 ? ((1 - progress) * elapsed) / gained / 1000 : null;
  };
}
