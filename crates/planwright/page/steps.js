// A plan as a graph and a list, with room in each row for what its section adds.

import { cost, count, effect, h } from "./dom.js";
import { graph } from "./graph.js";
import { drawStake } from "./stakes.js";

/** @typedef {{element: HTMLElement, corner: HTMLElement, body: HTMLElement}} Row */

/** @param {StepView} step @param {Stake} stake @param {(id: string) => void} select @returns {Row} */
function row(step, stake, select) {
  /** @param {Argument} argument */
  const describe = ({ name, text, typed, from, is_open }) => {
    const isOnlySource = from.length === 1 && typed !== undefined && text.startsWith(`from ${from[0]}`);
    const sources = from.map((id) =>
      h("button", { type: "button", class: "source", onclick: () => select(id) }, isOnlySource ? text : `↑ ${id}`),
    );
    return h(
      "div",
      {},
      h("dt", {}, name),
      h(
        "dd",
        {},
        !isOnlySource && h("code", { class: is_open ? "open" : undefined }, typed?.includes("\n") ? typed : text),
        sources,
      ),
    );
  };
  const [corner, body] = [h("span", { class: "corner" }), h("div", { class: "body" })];
  const element = h(
    "li",
    { class: "step", tabindex: -1, "data-step": step.id },
    h(
      "div",
      { class: "head" },
      h("span", { class: "id" }, step.id),
      h("strong", { title: step.about }, step.tool),
      effect(step.effect, step.effect_declared),
      h("span", { class: "muted words" }, step.title || step.about),
      corner,
    ),
    step.arguments.length > 0 && h("dl", {}, step.arguments.map(describe)),
    step.conditions.length > 0 && h("p", { class: "conditions" }, step.conditions.join(" · ")),
    drawStake(stake),
    body,
  );
  return { element, corner, body };
}

/** @param {PlanView} view */
export function drawPlan(view) {
  /** @param {string} id */
  const select = (id) => rows.get(id)?.element.focus();
  const stakes = new Map(view.stakes.map((stake) => [stake.step, stake]));
  const rows = new Map(view.steps.map((step) => [step.id, row(step, stakes.get(step.id) ?? {}, select)]));
  const picture = graph(view, select);
  const gaps = view.plan.gaps.map(({ text, reason, closest }) => {
    const near = closest.length ? `; the closest tools are ${closest.join(", ")}` : "";
    return h("p", { class: "notice bad" }, h("strong", {}, "Not covered: "), `“${text}” (${reason}${near})`);
  });
  const list = h(
    "ol",
    { class: "steps", "aria-label": "Steps" },
    [...rows.values()].map((one) => one.element),
  );
  const notices = [gaps, view.warnings.map((warning) => h("p", { class: "notice warn" }, warning))];
  return { rows, mark: picture.mark, notices, element: h("section", { class: "card" }, picture.element, list) };
}

/** How many steps have each effect, and who planned them. @param {PlanView} view */
export function summary({ steps, plan: { planner } }) {
  const effects = ["writes", "destructive"].flatMap((name) => {
    const number = steps.filter((step) => step.effect === name).length;
    return number ? [`${number} ${name === "writes" ? "writing" : name}`] : [];
  });
  const maker = planner?.model ?? (planner?.kind === "builtin" && "the built-in planner");
  const parts = [count(steps.length, "step"), effects.join(", ") || "only reads", maker && `by ${maker}`];
  return [...parts, planner?.usage && cost(planner.usage)].filter(Boolean).join(" · ");
}
