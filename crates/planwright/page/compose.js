// From a request to a plan that can be filled in, corrected, and approved or rejected. Nothing is stored until then.

import { get, post } from "./api.js";
import { button, fill, form, h, problem } from "./dom.js";
import { direction } from "./graph.js";
import { drawPlan, summary } from "./steps.js";
import { parsed, typing } from "./typing.js";

/** The plan that was last drawn and not submitted, which a look at the inbox must not lose. @type {Plan | undefined} */
let draft;

/** @param {StepView} step @param {ReturnType<typeof typing>} typed @param {(change: object) => Promise<unknown>} edit @param {() => Promise<unknown>} drop */
function editor(step, typed, edit, drop) {
  /** @param {{name: string, typed?: string}} argument */
  const argument = ({ name, typed: text = "" }) => {
    const field = text.includes("\n") ? h("textarea", { rows: 4 }) : h("input");
    field.value = text;
    return typed.row(name, field, "Set", (value) => edit({ action: "set", argument: name, value }));
  };
  const tool = h("input", { list: "tool-names", value: step.tool });
  return h(
    "div",
    { class: "editor" },
    typed.row("Tool", tool, "Swap", (name) => edit({ action: "swap", tool: name })),
    [...step.arguments, ...step.unset.map((name) => ({ name }))].map(argument),
    h("p", { class: "muted" }, "@s1 or @s1/field takes a step's output. An empty value removes the argument."),
    button("Drop this step", drop, { class: "danger" }),
  );
}

/** @param {Plan} plan @param {Record<string, Json>} known */
function inputFields({ inputs = {} }, known) {
  const fields = Object.entries(inputs).map(([name, schema]) => {
    const field = h("input", {
      value: typeof known[name] === "string" ? String(known[name]) : JSON.stringify(known[name]),
      placeholder: schema.default === undefined ? schema.description : JSON.stringify(schema.default),
    });
    return { name, field, isText: schema.type === "string" };
  });
  const given = () => fields.filter(({ field }) => field.value !== "");
  return {
    element: fields.map(({ name, field }) => h("div", { class: "row" }, h("label", {}, name, field))),
    values: () =>
      Object.fromEntries(given().map(({ name, field, isText }) => [name, isText ? field.value : parsed(field.value)])),
  };
}

/** @param {Caller} caller @param {string | undefined} copied The run whose plan is taken up. @returns {Promise<Section>} */
export async function compose(caller, copied) {
  const [result, names] = [h("div"), h("datalist", { id: "tool-names" })];
  const request = h("textarea", {
    rows: 2,
    required: true,
    autofocus: !copied,
    "aria-label": "Request",
    placeholder: copied ? "" : "find the TODO comments in src and save them to todo.txt",
  });
  /** @type {RunBrief | undefined} */
  const original = copied ? await get(`runs/${copied}/brief`) : undefined;

  /** @param {PlanView} view @param {Record<string, Json>} inputs @param {"approve" | "reject" | undefined} decision */
  async function submit(view, inputs, decision) {
    /** @type {RunBrief} */
    const { run, approvals } = await post("runs", { plan: view.plan, inputs, allow_gaps: true });
    const [asked] = approvals;
    // If a tool has changed since the plan was drawn, the run's own page asks instead.
    if (decision && asked.kind === "plan" && asked.digest === view.digest) await post(`runs/${asked.id}/${decision}`);
    if (original?.status === "awaiting_approval") await post(`runs/${original.run}/cancel`).catch(console.warn);
    draft = undefined;
    location.hash = `#/runs/${run}`;
  }

  /** @param {Plan} plan @param {Record<string, Json>} known The inputs so far. @param {string} [focused] */
  async function review(plan, known, focused) {
    /** @type {PlanView} */
    const view = await post("plans/view", { plan, direction: direction() });
    const [drawn, inputs] = [drawPlan(view), inputFields(plan, known)];
    let [edited, last] = [view.plan, focused];
    if (!copied) draft = view.plan;
    const redraw = () => review(edited, inputs.values(), last);
    const typed = typing(redraw);
    for (const step of view.steps) {
      /** @param {object} change */
      const edit = async (change) => {
        [edited, last] = [await post("plans/edit", { plan: edited, step: step.id, change }), step.id];
      };
      const drop = () =>
        typed
          .sendAll()
          .then(() => edit({ action: "drop" }))
          .then(redraw);
      const row = drawn.rows.get(step.id);
      const questions = step.questions.map((one) =>
        typed.question(one, (value) => edit({ action: "answer", path: one.path, value })),
      );
      const toggle = h(
        "button",
        { type: "button", class: "quiet", "aria-expanded": "false", "aria-label": `Edit ${step.id}` },
        "Edit",
      );
      toggle.addEventListener("click", () => {
        toggle.ariaExpanded = String(toggle.ariaExpanded === "false");
        if (row) fill(row.body, questions, toggle.ariaExpanded === "true" && editor(step, typed, edit, drop));
        if (!names.firstChild) listTools(names);
      });
      row?.corner.append(toggle);
      row?.body.append(...questions);
    }
    /** @param {"approve" | undefined} decision */
    const submitAsTyped = async (decision) => {
      const changed = await typed.sendAll();
      // Another tool gets other arguments, which the person has yet to see.
      if (changed.some((field) => field.hasAttribute("list"))) return redraw();
      return submit(
        edited === view.plan ? view : await post("plans/view", { plan: edited }),
        inputs.values(),
        decision,
      );
    };
    const approval = plan.gaps.length ? "Approve and run the rest" : "Approve and run";
    const actions = caller.may_decide
      ? [
          button(approval, () => submitAsTyped("approve"), { class: "primary" }),
          button("Reject", () => submit(view, inputs.values(), "reject"), { title: "The planner learns from this" }),
        ]
      : button("Submit for approval", () => submitAsTyped(undefined), { class: "primary" });

    const decision = h(
      "div",
      { class: "decision" },
      inputs.element,
      h("div", { class: "actions" }, h("span", { class: "muted" }, summary(view)), actions),
    );
    fill(result, drawn.notices, drawn.element, decision);
    if (focused) drawn.rows.get(focused)?.element.focus();
  }

  const plan = async () => {
    fill(result);
    await review(await post("plans", { request: request.value }), {});
  };
  const asking = form({ class: "request" }, plan, request, h("button", { class: "primary" }, "Plan"));
  request.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    asking.requestSubmit();
  });
  if (copied) {
    /** @type {PlanView} */
    const view = await get(`runs/${copied}/view`);
    request.value = view.plan.request ?? "";
    await review(view.plan, original?.approvals.find((asked) => asked.kind === "plan")?.inputs ?? {});
  } else if (draft) {
    request.value = draft.request ?? "";
    await review(draft, {}).catch((error) => fill(result, problem(error)));
  } else {
    fill(result, h("p", { class: "muted" }, "You see the whole plan first. Nothing runs until you approve it."));
  }
  return {
    element: h("div", {}, h("h1", {}, copied ? "Edit the plan" : "What should be done?"), asking, result, names),
  };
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
