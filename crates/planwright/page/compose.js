// From a request to a plan that can be filled in, corrected, and approved or rejected. Nothing is stored until then.

import { get, post } from "./api.js";
import { button, fill, form, h } from "./dom.js";
import { direction } from "./graph.js";
import { drawPlan, questionForm, summary } from "./steps.js";

/** @typedef {(change: object) => Promise<unknown>} Edit */

/** @param {StepView} step @param {Edit} edit */
function editor(step, edit) {
  /** @param {string} label @param {string} typed @param {string} action @param {(value: string) => object} change */
  const field = (label, typed, action, change) => {
    const value = typed.includes("\n")
      ? h("textarea", { rows: 4 })
      : h("input", { list: label === "Tool" ? "tool-names" : undefined });
    value.value = typed;
    return form(
      { class: "row" },
      () => edit(change(value.value)),
      h("label", {}, label, value),
      h("button", {}, action),
    );
  };
  const all = [...step.arguments, ...step.unset.map((name) => ({ name, typed: "" }))];
  return h(
    "div",
    { class: "editor" },
    field("Tool", step.tool, "Swap", (tool) => ({ action: "swap", tool })),
    all.map(({ name, typed }) =>
      field(name, typed ?? "", "Set", (value) => ({ action: "set", argument: name, value })),
    ),
    h("p", { class: "muted" }, "@s1 or @s1/field takes a step's output. An empty value removes the argument."),
    button("Drop this step", () => edit({ action: "drop" }), { class: "danger" }),
  );
}

/** @param {Plan} plan */
function inputFields({ inputs = {} }) {
  const fields = Object.entries(inputs).map(([name, schema]) => {
    const field = h("input", {
      placeholder: schema.default === undefined ? schema.description : JSON.stringify(schema.default),
    });
    return { name, field, isText: schema.type === "string" };
  });
  /** @param {string} text @returns {Json} */
  const parsed = (text) => {
    try {
      return JSON.parse(text);
    } catch {
      return text;
    }
  };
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
    placeholder: "find the TODO comments in src and save them to todo.txt",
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
    location.hash = `#/runs/${run}`;
  }

  /** @param {Plan} plan @param {string} [focused] */
  async function review(plan, focused) {
    /** @type {PlanView} */
    const view = await post("plans/view", { plan, direction: direction() });
    const [drawn, inputs] = [drawPlan(view), inputFields(plan)];
    for (const step of view.steps) {
      /** @type {Edit} */
      const edit = async (change) =>
        review(await post("plans/edit", { plan: view.plan, step: step.id, change }), step.id);
      const row = drawn.rows.get(step.id);
      const questions = step.questions.map((one) =>
        questionForm(one, (value) => edit({ action: "answer", path: one.path, value })),
      );
      const toggle = h(
        "button",
        { type: "button", class: "quiet", "aria-expanded": "false", "aria-label": `Edit ${step.id}` },
        "Edit",
      );
      toggle.addEventListener("click", () => {
        toggle.ariaExpanded = String(toggle.ariaExpanded === "false");
        if (row) fill(row.body, questions, toggle.ariaExpanded === "true" && editor(step, edit));
        if (!names.firstChild) listTools(names);
      });
      row?.corner.append(toggle);
      row?.body.append(...questions);
    }
    const approval = plan.gaps.length ? "Approve and run the rest" : "Approve and run";
    const actions = caller.may_decide
      ? [
          button(approval, () => submit(view, inputs.values(), "approve"), { class: "primary" }),
          button("Reject", () => submit(view, inputs.values(), "reject")),
        ]
      : button("Submit for approval", () => submit(view, inputs.values(), undefined), { class: "primary" });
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
    await review(await post("plans", { request: request.value }));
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
    await review(view.plan);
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
