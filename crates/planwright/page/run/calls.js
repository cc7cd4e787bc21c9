// A step's calls, each with what it was really given and what came of it.

import { get } from "../api.js";
import { block, code, count, duration, h, namedValues, pager, status } from "../dom.js";
import { isObject } from "../json.js";
import { loaded, need } from "../loading.js";
import { downloadOutput } from "./result.js";

export const PAGE = 50;

/** Those in doubt come first, and then those that failed. @param {string} run @param {StepBrief} step @param {number} offset @returns {Load<Calls>} */
export function callsOf(run, { id, status, attempts, started_at, elements }, offset = 0) {
  const version = [status, attempts, started_at, elements];
  return need(["calls", run, id, offset], version, () => get(`runs/${run}/calls`, { step: id, offset, limit: PAGE }));
}

/** As the API names a call. @param {StepBrief} step @param {CallReport} call */
export function nameOf({ id }, { element }) {
  return element === undefined ? id : `${id}[${element}]`;
}

/** @param {string} run @param {StepBrief} step @param {CallReport} call */
export function drawCall(run, step, call) {
  const { element, args, attempts, duration_ms, error, reason, earlier_errors = [], preview } = call;
  const facts = [attempts > 1 && `attempt ${attempts}`, duration_ms !== undefined && duration(duration_ms)].filter(
    Boolean,
  );
  const given = isObject(args)
    ? namedValues(args) || h("p", { class: "muted" }, "No arguments")
    : args !== undefined && code(JSON.stringify(args));
  return [
    h(
      "div",
      { class: "facts" },
      h("strong", {}, element === undefined ? "The call" : `Element ${element + 1} of ${step.elements?.total}`),
      status(call.status),
      facts.join(" · "),
    ),
    given,
    earlier_errors.map((text) => h("p", { class: "muted" }, `An earlier attempt: ${text}`)),
    error && block(error, { class: "error" }),
    reason && h("p", { class: "muted" }, reason),
    preview !== undefined && block(preview || "(empty)"),
    call.is_cut && downloadOutput(run, step.id, element),
  ];
}

/** @param {string} run @param {StepBrief} step */
export function callList(run, step) {
  const { start, controls } = pager(["calls", step.id, "page"], step.elements?.total ?? 1, PAGE);
  const item = (/** @type {CallReport} */ call) =>
    h("li", { key: nameOf(step, call), class: "call" }, drawCall(run, step, call));
  return [loaded(callsOf(run, step, start), ({ calls }) => h("ol", {}, calls.map(item))), controls];
}

/** @param {StepBrief} step */
export function callsLabel({ elements }) {
  return elements ? `${count(elements.total, "call")}, with their real arguments` : "The real arguments";
}
