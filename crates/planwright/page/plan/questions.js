// A step's question, with the candidates that there are to pick from.

import { h } from "../dom.js";
import { field, type, typed } from "../fields.js";
import { idOf } from "../state.js";

/** A tool's own question lists its candidates so, one on a line. */
const NUMBERED = /^(\d+)\. (.*)$/;

/** @param {PlanView} view @param {StepView} step @param {Question} asked @returns {string[][]} Each value, and its label. */
function candidates(view, step, { path, question }) {
  if (path === "/reply")
    return question.split("\n").flatMap((line) => (NUMBERED.test(line) ? [line.split(NUMBERED).slice(1, 3)] : []));
  const schema = view.tools[step.tool]?.fields.find(({ name }) => path === `/args/${name}`);
  const choices = /^\/when(\/\d+)?$/.test(path) ? ["yes", "no"] : (schema?.choices ?? []);
  return choices.map((choice) => [choice, choice]);
}

/** @param {Name} name @param {PlanView} view @param {StepView} step @param {Question} asked @param {Child} beside */
export function question(name, view, step, asked, beside) {
  const offered = candidates(view, step, asked);
  if (!offered.length) return field({ name, label: asked.question, beside });
  const lines = asked.question.split("\n").filter((line) => asked.path !== "/reply" || !NUMBERED.test(line));
  const radio = (/** @type {string[]} */ [value, label]) => {
    const attributes = {
      type: "radio",
      name: idOf(name),
      checked: typed(name) === value,
      onChange: () => type(name, value),
    };
    return h("label", { key: value, class: "tick" }, h("input", attributes), label);
  };
  return h(
    "fieldset",
    {},
    h("legend", {}, lines[0]),
    offered.map(radio),
    field({ name, label: "Your answer", hint: lines.slice(1).join(" "), beside }),
  );
}
