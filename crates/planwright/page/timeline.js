// When each step ran, so that what ran side by side can be seen.

import { duration, fill, h } from "./dom.js";

/** @param {HTMLElement} place @param {StepBrief[]} steps */
export function drawTimeline(place, steps) {
  const spans = steps.flatMap((step) => {
    if (!step.started_at) return [];
    const start = Date.parse(step.started_at);
    const length = step.duration_ms ?? (step.status === "running" ? Math.max(0, Date.now() - start) : 0);
    return [{ step, start, length }];
  });
  place.hidden = spans.length < 2;
  const first = spans.reduce((least, span) => Math.min(least, span.start), Infinity);
  const total = spans.reduce((most, span) => Math.max(most, span.start + span.length - first), 1);
  const work = spans.reduce((sum, span) => sum + span.length, 0);
  const rows = spans.map(({ step, start, length }) => {
    const bar = h("span", { class: "bar", "data-status": step.status });
    bar.style.left = `min(${(100 * (start - first)) / total}%, 100% - 3px)`;
    bar.style.width = `${(100 * length) / total}%`;
    const name = h("span", { class: "label" }, h("span", { class: "muted" }, step.id), ` ${step.tool}`);
    return h(
      "li",
      {},
      name,
      h("span", { class: "track" }, bar),
      h("span", { class: "muted" }, step.status === "in_doubt" ? "in doubt" : duration(length)),
    );
  });
  const heading = h(
    "h2",
    {},
    "Timeline ",
    h("span", { class: "muted" }, `${duration(work)} of work in ${duration(total)}`),
  );
  fill(place, heading, h("ol", {}, rows));
}
