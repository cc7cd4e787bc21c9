// A plan as a list in plain words and as a graph, with room in each row for what its screen adds.

import { code, cost, count, definitions, disclosure, effect, focus, h, notice } from "../dom.js";
import { graph, isGraphOpen } from "./graph.js";
import { drawStake } from "./stakes.js";

/** From here on, the browser lays out only the rows that are in sight. */
const LONG_LIST = 100;

/** @typedef {{corner?: Child, body?: Child, status?: string, isNew?: boolean}} Extra */

/** @param {string} id */
export function showStep(id) {
  focus(`[data-step="${CSS.escape(id)}"]`);
}

/** What the step does, in the request's words or else in its tool's. @param {StepView} step */
export function wordsOf({ title, about, tool }) {
  const words = title || about.replace(/^Glue: |\.$/g, "");
  return words ? words.charAt(0).toUpperCase() + words.slice(1) : tool;
}

/** @param {Argument} argument @returns {[string, Child]} */
function argument({ name, text, typed, from, is_open }) {
  const isOnlySource = from.length === 1 && typed !== undefined && text.startsWith(`from ${from[0]}`);
  const source = (/** @type {string} */ id) =>
    h("button", { type: "button", class: "source", onClick: () => showStep(id) }, isOnlySource ? text : `↑ ${id}`);
  const value = !isOnlySource && code(typed?.includes("\n") ? typed : text, { class: is_open ? "open" : undefined });
  return [name, [value, from.map(source)]];
}

/** @param {StepView} step @param {Stake} stake @param {Extra} extra */
function row(step, stake, { corner, body, isNew }) {
  const { id, title, tool, about, conditions } = step;
  return h(
    "li",
    { key: id, class: isNew ? "step added" : "step", tabindex: -1, "data-step": id },
    h(
      "div",
      { class: "head" },
      h("span", { class: "id" }, id),
      h("strong", {}, wordsOf(step)),
      effect(step.effect, step.effect_declared),
      h("span", { class: "corner" }, corner),
    ),
    // A title is only its author's word, so the tool's own stands beside it.
    h("p", { class: "about" }, h("code", { class: "tool" }, tool), title && about && ` ${about}`),
    definitions(step.arguments.map(argument)),
    conditions.length > 0 && h("p", { class: "conditions" }, conditions.join(" · ")),
    drawStake(stake),
    h("div", { class: "body" }, body),
  );
}

/** @param {PlanView} view @param {(step: StepView) => Extra} extraOf */
export function drawPlan(view, extraOf) {
  const stakes = new Map(view.stakes.map((stake) => [stake.step, stake]));
  const extras = new Map(view.steps.map((step) => [step.id, extraOf(step)]));
  const rows = view.steps.map((step) => row(step, stakes.get(step.id) ?? {}, extras.get(step.id) ?? {}));
  const picture = () => graph(view, (id) => extras.get(id)?.status, showStep);
  return h(
    "section",
    { class: "card plan", tabindex: -1, "aria-label": "Plan" },
    h("ol", { class: rows.length > LONG_LIST ? "steps long" : "steps", "aria-label": "Steps" }, rows),
    rows.length > 1 && disclosure(["graph"], "Graph", picture, isGraphOpen(rows.length)),
  );
}

/** What a person should know before they read the steps. @param {PlanView} view */
export function cautions({ plan, warnings }) {
  const gaps = plan.gaps.map(({ text, reason, closest }) => {
    const near = closest.length ? `; the closest tools are ${closest.join(", ")}` : "";
    return notice("bad", h("strong", {}, "Not covered: "), `“${text}” (${reason}${near})`);
  });
  return [gaps, warnings.map((warning) => notice("warn", warning))];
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
