// What has failed, and the retry of it with values corrected.

import { button, decision, failure } from "../acting.js";
import { post } from "../api.js";
import { block, count, disclosure, h, pager } from "../dom.js";
import { clear, field, tick, typedIn } from "../fields.js";
import { asText, isObject } from "../json.js";
import { loaded } from "../loading.js";
import { inputFields } from "../plan/inputs.js";
import { showStep, wordsOf } from "../plan/steps.js";
import { option, setOption } from "../state.js";
import { callsOf, drawCall, nameOf, PAGE } from "./calls.js";

const STEPS_PAGE = 10;

/** @param {RunScreen} screen @param {StepBrief} step @param {string} call @param {Json | undefined} args */
function correction({ brief, view }, step, call, args) {
  const [scope, given] = [[brief.run, "retry", "set", call], isObject(args) ? args : {}];
  const known = view.tools[step.tool]?.fields ?? [];
  const fields = () =>
    [...new Set([...Object.keys(given), ...known.map(({ name }) => name)])].map((name) => {
      const schema = known.find((one) => one.name === name);
      const start = Object.hasOwn(given, name) ? asText(given[name]) : "";
      return field({ name: [...scope, name], label: name, start, hint: schema?.description, choices: schema?.choices });
    });
  return (
    brief.status === "failed" &&
    disclosure(scope, "Correct a value", () => h("div", { class: "editor" }, fields()), typedIn(scope).length > 0)
  );
}

/** @param {RunScreen} screen @param {StepBrief} step */
function failedStep(screen, step) {
  const [{ run }, view, failures] = [screen.brief, screen.views.get(step.id), step.elements?.failures];
  const { start, controls } = pager(["failed", step.id], failures ?? 1, PAGE);
  const listed = (/** @type {Calls} */ { calls }) => {
    const failed = calls.filter((call) => call.status === "failed");
    const item = (/** @type {CallReport} */ call) =>
      h(
        "li",
        { key: nameOf(step, call), class: "call", "data-failed": nameOf(step, call) },
        drawCall(run, step, call),
        correction(screen, step, nameOf(step, call), call.args),
      );
    // A step can fail before any call, where a value of its own cannot be worked out.
    return failed.length
      ? h("ol", {}, failed.map(item))
      : [block(step.error, { class: "error" }), !step.elements && correction(screen, step, step.id, undefined)];
  };
  return h(
    "div",
    { key: step.id, class: "part" },
    h(
      "h3",
      {},
      view && wordsOf(view),
      " ",
      h("button", { type: "button", class: "source", onClick: () => showStep(step.id) }, `↓ ${step.id}`),
    ),
    Boolean(failures) &&
      h(
        "p",
        {},
        `${failures} of ${count(step.elements?.total ?? 0, "call")} failed, and ${step.elements?.succeeded} succeeded.`,
      ),
    loaded(callsOf(run, step, start), listed),
    controls,
  );
}

/** It only asks: the run then shows what would be called again, and waits for approval. @param {RunScreen} screen */
function retrying({ caller, brief: { run, updated_at }, view }) {
  const [scope, name] = [
    [run, "retry"],
    ["retry", updated_at, run],
  ];
  const reread = option(["reread"], false);
  const retry = async () => {
    const used = typedIn(scope);
    /** @param {string} kind */
    const values = (kind) =>
      Object.fromEntries(
        used.filter((one) => one.name[2] === kind).map((one) => [one.name.slice(3).join("."), one.text]),
      );
    await post(`runs/${run}/retry`, { set: values("set"), inputs: values("input"), reread });
    clear(used);
  };
  const inputs = inputFields([...scope, "input"], view.plan, view.inputs ?? {});
  const replan = () => post(`runs/${run}/resume`, { replan: true });
  return [
    inputs.length > 0 &&
      disclosure(
        [...scope, "input"],
        "Correct an input",
        () => h("div", { class: "editor" }, inputs),
        typedIn([...scope, "input"]).length > 0,
      ),
    h(
      "div",
      { class: "actions" },
      decision("Retry what failed", name, retry, { class: "primary" }),
      caller.model !== "builtin" && button("Plan another way", name, replan),
      view.steps.length > 1 && tick("Read again what it took", reread, () => setOption(["reread"], !reread)),
    ),
    failure(name),
  ];
}

/** @param {RunScreen} screen @param {Set<string>} tasks The steps that the board shows. */
export function failures(screen, tasks) {
  const { brief } = screen;
  const failed = brief.steps.filter(
    (step) => (step.status === "failed" || step.elements?.failures) && !tasks.has(step.id),
  );
  if (!failed.length || brief.status === "cancelled") return null;
  const { start, end, controls } = pager(["failed"], failed.length, STEPS_PAGE);
  return h(
    "section",
    { class: "card padded bad failures", tabindex: -1 },
    h("h2", {}, "What failed"),
    failed.slice(start, end).map((step) => failedStep(screen, step)),
    controls,
    brief.status === "failed" && !brief.undone && retrying(screen),
  );
}
