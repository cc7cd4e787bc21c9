// The calls that are in doubt, and a person's word on each.

import { decision, failure } from "../acting.js";
import { Failure, post } from "../api.js";
import { h } from "../dom.js";
import { clear, field, typed, typedIn } from "../fields.js";
import { parsed } from "../json.js";
import { wordsOf } from "../plan/steps.js";
import { inTheirPlaces, option, setOption } from "../state.js";
import { callsOf, drawCall, nameOf } from "./calls.js";

/** @param {RunScreen} screen @param {StepBrief} step @param {CallReport} call @param {boolean} isOpen */
function settling({ brief: { run, status } }, step, call, isOpen) {
  const name = [run, "doubt", nameOf(step, call), call.attempts];
  const [text, outcome] = [
    typed([...name, "output"]) ?? "",
    option([...name, "outcome"], isOpen ? "" : "No longer in doubt"),
  ];
  const [warned, warning] = option([...name, "warning"], ["", ""]);
  /** @param {string} key @param {object} body @param {string} said */
  async function settle(key, body, said) {
    await post(`runs/${run}/answer`, { step: nameOf(step, call), attempt: call.attempts, ...body }, key);
    setOption([...name, "outcome"], said);
    clear(typedIn(name));
  }
  /** @param {string} cause */
  function warn(cause) {
    setOption([...name, "warning"], [text, cause]);
    return false;
  }
  /** @param {boolean} anyway */
  const done = (anyway) => async (/** @type {string} */ key) => {
    const output = text.trim() ? parsed(text) : undefined;
    if (!anyway && /^\s*[[{]/.test(text) && typeof output === "string")
      return warn("This starts as JSON, and is none.");
    return settle(key, { value: "done", output, anyway }, "Settled as done").catch((error) => {
      if (error instanceof Failure && error.body.read_by) return warn(error.message);
      throw error;
    });
  };
  const insisting = warning &&
    warned === text && [
      h("p", { role: "alert" }, warning),
      decision("Settle it anyway", name, done(true), { class: "danger" }),
    ];
  return h(
    "div",
    { class: outcome ? "settled" : undefined, "data-call": nameOf(step, call) },
    field({
      name: [...name, "output"],
      label: "Its output, if it was done",
      attributes: { readOnly: Boolean(outcome) },
    }),
    h(
      "div",
      { class: "actions" },
      decision("It was done", name, done(false)),
      decision("It failed", name, (key) => settle(key, { value: "failed" }, "Settled as failed")),
      status !== "cancelled" &&
        decision("Call it again", name, (key) => settle(key, { value: "retry" }, "Called again")),
      h("span", { class: "outcome muted", role: "status" }, outcome),
    ),
    insisting,
    failure(name),
  );
}

/** A call that is in doubt once more is a new question, and comes last. @param {RunScreen} screen */
export function doubts(screen) {
  const { brief, caller, views } = screen;
  const steps = brief.steps.filter((step) => step.status === "in_doubt" || step.elements?.in_doubt.length);
  const open = steps.flatMap((step) => {
    const calls = callsOf(brief.run, step).value?.calls ?? [];
    return calls.filter((call) => call.status === "in_doubt").map((call) => ({ step, call }));
  });
  const all = inTheirPlaces(["doubts"], open, ({ step, call }) => `${nameOf(step, call)} ${call.attempts}`);
  const items = all.map(({ key, item: { step, call }, isThere }) => {
    const view = views.get(step.id);
    return h(
      "li",
      { key, class: "call", tabindex: -1 },
      h("h3", {}, view ? wordsOf(view) : step.id, " ", h("code", { class: "muted" }, step.tool)),
      drawCall(brief.run, step, call),
      caller.may_decide && settling(screen, step, call, isThere),
    );
  });
  const advice = "Each of these calls may or may not have had its effect. Look, and then say which.";
  return (
    items.length > 0 &&
    h("section", { class: "card padded warn" }, h("h2", {}, "In doubt"), h("p", {}, advice), h("ol", {}, items))
  );
}
