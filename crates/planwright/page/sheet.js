// A plan that is not stored yet, to be filled in, corrected, and approved or rejected.
//
// Invariant: what is submitted is the view that is drawn. A correction counts from the moment that it is drawn.

import { Failure, get, post } from "./api.js";
import { decision, newKey } from "./deciding.js";
import { button, fill, h } from "./dom.js";
import { corrected } from "./editing.js";
import { direction } from "./graph.js";
import { inputFields } from "./inputs.js";
import { drawPlan, summary } from "./steps.js";
import { lines, typing } from "./typing.js";

/** @typedef {ReturnType<typeof typing<Change>>} Typed */

/** @param {Plan} plan @param {Record<string, Json>} inputs @param {string} [replaces] @returns {Draft} */
export function newDraft(plan, inputs, replaces) {
  return { plan, inputs, replaces, chosen: [], key: newKey() };
}

/** @param {StepView} step @param {Typed} typed @param {() => Promise<unknown>} drop */
function editor({ id, ...step }, typed, drop) {
  /** @param {{name: string, typed?: string}} argument */
  const argument = ({ name, typed: text = "" }) =>
    typed.row(name, lines(text), "Set", { step: id, action: "set", argument: name });
  const help = "@s1 or @s1/field takes a step's output, and @@ is a plain @. An empty value removes the argument.";
  return h(
    "div",
    { class: "editor" },
    typed.row("Tool", h("input", { list: "tool-names", value: step.tool }), "Swap", { step: id, action: "swap" }),
    [...step.arguments, ...step.unset.map((name) => ({ name }))].map(argument),
    h("p", { class: "muted" }, help),
    button("Drop this step", drop, { class: "danger" }),
  );
}

/** @param {HTMLElement} names */
async function listTools(names) {
  /** @type {{tools: Tool[]}} */
  const { tools } = await get("tools", { limit: 500 });
  fill(
    names,
    tools.map((tool) => h("option", { value: tool.name })),
  );
}

/**
 * Stores the run and decides it. Under the draft's key, doing so again makes no other run and no other decision.
 * @param {Draft} draft @param {Sent} sent @param {"approve" | "reject" | undefined} verdict
 */
async function submit(draft, sent, verdict) {
  /** @type {RunBrief} */
  const { run, approvals } = await post("runs", sent.body, draft.key).catch((error) => {
    if (error instanceof Failure && error.code && !sent.request) draft.sent = undefined;
    throw error;
  });
  sent.request ??= approvals.find((asked) => asked.kind === "plan")?.id;
  if (!verdict || !sent.request) return run;
  const body = verdict === "approve" ? { digest: sent.digest } : {};
  await post(`runs/${sent.request}/${verdict}`, body, draft.key).catch((error) => {
    // If a tool has changed since the plan was drawn, the run's own page asks instead.
    if (error.code !== "changed") throw Object.assign(error, { run });
  });
  return run;
}

/** @param {string} text */
const warning = (text) => h("p", { class: "notice warn", role: "status" }, text);

/** @param {Caller} caller @param {Draft} draft @param {() => void} requireCurrent Throws if the plan is out of date. */
export async function sheet(caller, draft, requireCurrent) {
  const [element, names] = [h("div"), h("datalist", { id: "tool-names" })];
  /** @param {Plan} plan @returns {Promise<PlanView>} */
  const look = (plan) => post("plans/view", { plan, direction: direction() });

  /** @param {PlanView} view @param {string[]} notes */
  function draw(view, notes) {
    draft.plan = view.plan;
    const [drawn, inputs] = [drawPlan(view), inputFields(view.plan, draft.inputs)];
    inputs.element.addEventListener("input", () => {
      draft.inputs = inputs.values();
    });
    /** @type {Typed} */
    const typed = typing(() => correct([]));

    /** @param {Change[]} more @param {string[]} said */
    async function correct(more, said = []) {
      const [changes, focused] = [[...typed.changed(), ...more], document.activeElement];
      // Meanwhile nothing can be approved, nor typed only to be lost.
      element.inert = true;
      try {
        const { plan, chosen, notes } = await corrected(view.plan, draft.chosen, changes);
        const next = await look(plan);
        draft.chosen = chosen;
        const row = draw(next, [...notes, ...said]).get(changes.at(-1)?.step ?? "");
        element.inert = false;
        row?.element.focus();
      } catch (error) {
        element.inert = false;
        if (focused instanceof HTMLElement) focused.focus();
        throw error;
      }
    }

    for (const step of view.steps) {
      const [row, place] = [drawn.rows.get(step.id), h("div")];
      const fold = async () => {
        const isOpen = toggle.ariaExpanded === "true";
        toggle.ariaExpanded = String(!isOpen);
        if (!isOpen) {
          if (!names.firstChild) listTools(names);
          const drop = () => correct([{ step: step.id, action: "drop" }]);
          return fill(place, editor(step, typed, drop));
        }
        if (!typed.changed().some(({ field }) => place.contains(field))) return fill(place);
        await correct([]).catch((error) => fill(place, warning(`What you typed is not used. ${error.message}`)));
      };
      const toggle = button("Edit", fold, {
        class: "quiet",
        "aria-expanded": "false",
        "aria-label": `Edit ${step.id}`,
      });
      const questions = step.questions.map((one) =>
        typed.question(one, { step: step.id, action: "answer", path: one.path }),
      );
      row?.corner.append(toggle);
      row?.body.append(...questions, place);
    }

    // A plan that may have reached the server can only be sent again as it was.
    const freeze = () => {
      drawn.element.inert = inputs.element.inert = draft.sent !== undefined;
    };
    /** @param {"approve" | "reject" | undefined} verdict */
    async function decide(verdict) {
      if (!draft.sent && verdict !== "reject") {
        requireCurrent();
        const again = `What you typed is now in the plan. Look at it, and ${verdict ?? "submit"} again.`;
        if (typed.changed().length) return correct([], [again]);
      }
      const body = { plan: view.plan, inputs: inputs.values(), allow_gaps: true, replaces: draft.replaces };
      draft.sent ??= { body, digest: view.digest };
      freeze();
      const run = await submit(draft, draft.sent, verdict).finally(freeze);
      draft.isOver = true;
      if (element.isConnected) location.hash = `#/runs/${run}`;
    }

    const [choice, approval] = [decision(), view.plan.gaps.length ? "Approve and run the rest" : "Approve and run"];
    const actions = caller.may_decide
      ? [
          choice(approval, () => decide("approve"), { class: "primary" }),
          choice("Reject", () => decide("reject"), { title: "The planner learns from this" }),
        ]
      : choice("Submit for approval", () => decide(undefined), { class: "primary" });
    const bar = h("div", { class: "actions" }, h("span", { class: "muted" }, summary(view)), actions);
    const box = h("div", { class: "decision" }, notes.map(warning), inputs.element, bar);
    freeze();
    fill(element, drawn.notices, drawn.element, box, names);
    return drawn.rows;
  }

  const unconfirmed = "This plan has been sent, and no reply has come. Press again: it counts only once.";
  draw(await look(draft.plan), draft.sent ? [unconfirmed] : []);
  return element;
}
