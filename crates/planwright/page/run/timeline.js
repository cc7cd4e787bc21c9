// When each step ran, so that what ran side by side can be seen.

import { disclosure, duration, h } from "../dom.js";
import { every } from "../state.js";

const MOST_AT_FIRST = 30;

/** The times of its calls alone. A wait for a person or for a free place is none of its work. @param {StepBrief} step @param {boolean} isLive */
function workOf({ started_at, duration_ms, elements, status }, isLive) {
  const start = Date.parse(started_at ?? "");
  if (elements) return { spans: elements.spans, work: elements.work_ms };
  const work = duration_ms ?? (isLive && status === "running" ? Math.max(0, Date.now() - start) : 0);
  return { spans: [[start, start + work]], work };
}

/** @param {RunBrief} brief */
export function timeline({ steps, status, interrupted }) {
  const isLive = status === "running" && !interrupted;
  const timed = steps.filter((step) => step.started_at).map((step) => ({ step, ...workOf(step, isLive) }));
  if (timed.length < 2 && !timed[0]?.step.elements) return null;
  const all = timed.flatMap(({ spans }) => spans);
  const first = all.reduce((least, [start]) => Math.min(least, start), Infinity);
  const total = all.reduce((most, [, end]) => Math.max(most, end - first), 1);
  const rows = () => {
    if (isLive) every(500);
    const row = (/** @type {(typeof timed)[number]} */ { step, spans, work }) => {
      const bars = spans.map(([start, end]) => {
        const style = {
          left: `min(${(100 * (start - first)) / total}%, 100% - 3px)`,
          width: `${(100 * (end - start)) / total}%`,
        };
        return h("span", { class: "bar", "data-status": step.status, style });
      });
      return h(
        "li",
        { key: step.id },
        h("span", { class: "label" }, h("span", { class: "muted" }, step.id), ` ${step.tool}`),
        h("span", { class: "track" }, bars),
        h("span", { class: "muted" }, step.status === "in_doubt" ? "in doubt" : duration(work)),
      );
    };
    return h("ol", {}, timed.map(row));
  };
  const work = timed.reduce((sum, one) => sum + one.work, 0);
  const label = [
    h("strong", {}, "Timeline "),
    h("span", { class: "muted" }, `${duration(work)} of work in ${duration(total)}`),
  ];
  return h(
    "section",
    { class: "card padded timeline" },
    disclosure(["timeline"], label, rows, steps.length <= MOST_AT_FIRST),
  );
}
