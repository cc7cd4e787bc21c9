// A step's calls that are in doubt. One that is settled keeps its place, so that no other slides under the pointer.

import { Failure, post } from "./api.js";
import { decision } from "./deciding.js";
import { fill, h } from "./dom.js";
import { parsed } from "./json.js";
import { lines } from "./typing.js";

/** @param {string} run @param {string} step @param {number} attempt @param {boolean} isElement */
function doubt(run, step, attempt, isElement) {
  const [result, warning, outcome, choice] = [lines(""), h("div"), h("span", { class: "muted" }), decision()];
  /** @param {string} text */
  function close(text) {
    element.classList.add("settled");
    result.disabled = true;
    fill(outcome, text);
  }
  /** @param {string} key @param {object} body @param {string} said */
  async function settle(key, body, said) {
    await post(`runs/${run}/answer`, { step, attempt, ...body }, key);
    close(said);
  }
  /** @param {string} key @param {boolean} anyway */
  async function done(key, anyway) {
    const text = result.value.trim();
    const output = text ? parsed(result.value) : undefined;
    /** @param {string} cause */
    const warn = (cause) => {
      const insist = choice("Settle it anyway", (again) => done(again, true), { class: "danger" });
      fill(warning, h("p", { role: "alert" }, cause), insist);
    };
    if (!anyway && /^[[{]/.test(text) && typeof output === "string") return warn("This starts as JSON, and is none.");
    await settle(key, { value: "done", output, anyway }, "Settled as done").catch((error) => {
      if (!(error instanceof Failure && error.body.read_by)) throw error;
      warn(error.message);
    });
  }
  result.addEventListener("input", () => fill(warning));
  const element = h(
    "div",
    { class: "doubt", "data-call": step },
    h("div", { class: "row" }, h("label", {}, "Its output, if it was done", result)),
    h(
      "div",
      { class: "actions" },
      isElement && h("code", {}, step),
      choice("It was done", (key) => done(key, false)),
      choice("It failed", (key) => settle(key, { value: "failed" }, "Settled as failed")),
      choice("Call it again", (key) => settle(key, { value: "retry" }, "Called again")),
      outcome,
    ),
    warning,
  );
  return { element, lapse: () => outcome.firstChild || close("No longer in doubt") };
}

/** @param {string} run */
export function doubts(run) {
  const advice = "This call may or may not have had its effect. Look, and then say which.";
  const element = h("div", { class: "notice warn", hidden: true }, h("p", {}, advice));
  /** @type {Map<string, ReturnType<typeof doubt>>} */
  const drawn = new Map();

  /** A call that is in doubt once more is a new question, and comes last. @param {StepBrief} step */
  function update({ id, status, attempts, elements }) {
    const alone = status === "in_doubt" ? [{ call: id, attempt: attempts }] : [];
    const open = elements?.in_doubt.map((at, nth) => ({ call: `${id}[${at}]`, attempt: elements.attempts[nth] }));
    const byName = new Map((open ?? alone).map((one) => [JSON.stringify(one), one]));
    for (const [name, { call, attempt }] of byName) {
      if (drawn.has(name)) continue;
      const made = doubt(run, call, attempt, elements !== undefined);
      drawn.set(name, made);
      element.append(made.element);
    }
    for (const [name, shown] of [...drawn].filter(([name]) => !byName.has(name))) {
      shown.lapse();
      drawn.delete(name);
    }
    element.hidden &&= byName.size === 0;
  }
  return { element, update };
}
