// A draft on the screen, to be filled in, corrected, and approved or rejected.

import { act, button, dismiss, failure, form, isBusy, submit } from "../acting.js";
import { address, go } from "../address.js";
import { disclosure, focus, h, notice, problem } from "../dom.js";
import { clear, entered, field, typed, typedIn } from "../fields.js";
import { need } from "../loading.js";
import { idOf, option, setOption, state } from "../state.js";
import { amend, correctInWords, discard, haveStakesChanged, look, send, store, typedChanges } from "./draft.js";
import { stepFields, toolField } from "./editor.js";
import { direction } from "./graph.js";
import { inputFields, inputValues } from "./inputs.js";
import { question } from "./questions.js";
import { drawDiff } from "./stakes.js";
import { cautions, drawPlan, showStep, summary, wordsOf } from "./steps.js";
import { markedRequest } from "./words.js";

/** All that is done to a draft is one action, so that nothing is approved while a correction is on its way. */
export const WORK = ["draft"];

/** Work whose failure is told at this place of the screen. @param {Name} place @param {() => Promise<unknown>} work */
export function from(place, work) {
  return () => {
    setOption(["worked at"], idOf(place));
    return work();
  };
}

/** @param {Name} place */
export function failureAt(place) {
  return option(["worked at"], "") === idOf(place) && failure(WORK);
}

/** @param {Draft} draft @param {StepView} step @param {number} at @returns {import("./steps.js").Extra} */
function editable(draft, step, at) {
  const [{ name, view }, { id }] = [draft, step];
  const scope = [name, "step", id];
  const fields = () => typedIn(scope).filter((one) => one.name[3] !== "answer");
  const isOpen = option(scope, false) || fields().length > 0;
  /** @param {Change[]} more @param {boolean} staysOpen */
  const apply = (more = [], staysOpen = false) =>
    from(scope, async () => {
      await amend(draft, more);
      setOption(scope, staysOpen);
      if (!staysOpen) showStep(id);
    });
  const cancel = () => {
    if (isBusy(WORK)) return;
    if (fields().length) store({ ...draft, notes: [`What you typed for ${id} is not used.`] });
    clear(fields());
    dismiss(WORK);
    setOption(scope, false);
    focus(`[data-step="${CSS.escape(id)}"] .corner button`);
  };
  const [next, isOnly] = [view.steps[at + 1], view.steps.length === 1];
  const editor = () =>
    form(
      WORK,
      apply(),
      {
        class: "editor",
        "aria-label": `Step ${id}`,
        onKeyDown: (/** @type {KeyboardEvent} */ event) => event.key === "Escape" && cancel(),
      },
      stepFields(scope, view, at),
      h(
        "div",
        { class: "actions" },
        submit("Apply", WORK, { class: "primary" }),
        h("button", { type: "button", onClick: cancel }, "Cancel"),
        at > 0 && button("Move up", WORK, apply([{ step: id, action: "move_up" }])),
        next && button("Move down", WORK, apply([{ step: next.id, action: "move_up" }])),
        !isOnly && button("Drop this step", WORK, apply([{ step: id, action: "drop" }]), { class: "danger" }),
      ),
    );
  const questions = step.questions.map((asked) =>
    form(
      WORK,
      apply([], isOpen),
      { key: asked.path, class: "ask" },
      question([...scope, "answer", asked.path], view, step, asked, submit("Answer", WORK)),
    ),
  );
  const onClick = () => (fields().length ? act(WORK, apply()) : setOption(scope, !isOpen));
  const toggle = h(
    "button",
    { type: "button", class: "quiet", "aria-expanded": isOpen, "aria-label": `Edit ${id}`, onClick },
    "Edit",
  );
  return { corner: toggle, body: [questions, isOpen && editor(), failureAt(scope)] };
}

/** @param {Draft} draft */
function adding(draft) {
  const [scope, { steps }] = [[draft.name, "add"], draft.view];
  const chosen = option([...scope, "after"], "");
  const after = steps.some(({ id }) => id === chosen) ? chosen : steps[steps.length - 1].id;
  const add = from(scope, async () => {
    const [used, tool, words] = [typedIn(scope), typed([...scope, "tool"])?.trim(), typed([...scope, "words"])];
    if (!tool) throw new Error("Name the tool that the step is to call.");
    const { view } = await amend(draft, [{ step: after, action: "add", tool, words }]);
    clear(used);
    setOption(scope, false);
    showStep(view.steps.find(({ id }) => !steps.some((old) => old.id === id))?.id ?? after);
  });
  const onInput = (/** @type {Event} */ event) => setOption([...scope, "after"], entered(event));
  const onKeyDown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Escape") return;
    setOption(scope, false);
    focus(".adding summary");
  };
  const places = () =>
    steps.map((step) => h("option", { key: step.id, value: step.id }, `${step.id}: ${wordsOf(step)}`));
  const fields = () =>
    form(
      WORK,
      add,
      { class: "editor", "aria-label": "New step", onKeyDown },
      toolField([...scope, "tool"], "Tool to add", ""),
      field({
        name: [...scope, "words"],
        label: "Its arguments, in words",
        hint: "Optional. You can also fill them in afterwards.",
      }),
      h(
        "div",
        { class: "field" },
        h("label", { for: "after" }, "After"),
        h("div", { class: "row" }, h("select", { id: "after", value: after, onInput }, places())),
      ),
      h("div", { class: "actions" }, submit("Add", WORK, { class: "primary" })),
    );
  return h(
    "div",
    { class: "adding" },
    disclosure(scope, "Add a step", fields, typedIn(scope).length > 0),
    failureAt(scope),
  );
}

/** @param {Draft} draft */
function correcting(draft) {
  const scope = [draft.name, "correction"];
  const correct = from(scope, async () => {
    const used = typedIn(scope);
    await correctInWords(draft, used[0]?.text ?? "");
    clear(used);
  });
  const attributes = { required: true, placeholder: "only the open ones; also save it as CSV" };
  return [
    form(
      WORK,
      correct,
      {},
      field({ name: [...scope, "words"], label: "Correct it in words", attributes, beside: submit("Correct", WORK) }),
    ),
    failureAt(scope),
    draft.difference.length > 0 &&
      h("div", { role: "status" }, h("h2", {}, "What that changed"), drawDiff(draft.difference.join("\n"))),
  ];
}

/** @param {Caller} caller @param {Draft} draft @param {Fields} inputs @param {boolean} isCurrent */
function deciding(caller, draft, inputs, isCurrent) {
  const { name, view, sent } = draft;
  /** @param {"approve" | "reject" | undefined} verdict */
  const decide = (verdict) =>
    from(["decision"], async () => {
      if (!sent && verdict !== "reject") {
        if (typedIn([name, "request"]).some(({ text }) => text.trim() !== (view.plan.request ?? "").trim())) {
          throw new Error("This plan is not for the request as it now reads. Press Plan, or put the words back.");
        }
        if (typedIn([name, "correction"]).length)
          throw new Error("Your correction is not in the plan. Press Correct, or empty that field.");
        if (typedIn([name, "add"]).length)
          throw new Error("The new step is not in the plan. Press Add, or empty its fields.");
        if (typedChanges(draft).length)
          return amend(draft, [], [`What you typed is now in the plan. Look at it, and ${verdict ?? "submit"} again.`]);
      }
      if (!sent && verdict === "approve" && (await haveStakesChanged(draft, inputs))) return;
      const { path } = address();
      const run = await send(draft, inputs, verdict);
      if (address().path === path) go(`runs/${run}`);
      discard(draft);
      // A late second press must not fall on what the run asks next.
      state.visit.hasDecided = true;
    });
  const main = { class: "primary", "aria-disabled": !isCurrent && !sent };
  const approval = view.plan.gaps.length ? "Approve and run the rest" : "Approve and run";
  const verdicts = caller.may_decide
    ? [
        button(approval, WORK, decide("approve"), main),
        button("Reject", WORK, decide("reject"), { title: "The planner learns from this" }),
      ]
    : button("Submit for approval", WORK, decide(undefined), main);
  const isUnconfirmed = sent && !isBusy(WORK) && !failureAt(["decision"]);
  return h(
    "div",
    { class: "decision", tabindex: -1 },
    draft.notes.map((note) => notice("warn", note)),
    isUnconfirmed &&
      notice("warn", "This plan has been sent, and no reply has come. Press again: it counts only once."),
    failureAt(["decision"]),
    h("div", { class: "actions" }, h("span", { class: "muted" }, summary(view)), verdicts),
  );
}

/** @param {Caller} caller @param {Draft} stored */
export function sheet(caller, stored) {
  const [{ name, sent, key }, { plan }] = [stored, stored.view];
  const inputs = inputValues([name, "input"], plan, stored.inputs);
  // What it does to files depends on the inputs, and on the files as they are by now.
  const fresh = need(["draft", key], [inputs, direction()], () => look(plan, inputs));
  const draft = sent ? stored : { ...stored, view: fresh.value ?? stored.view };
  const [fields, places] = [
    inputFields([name, "input"], plan, stored.inputs, Boolean(sent)),
    new Map(draft.view.steps.map(({ id }, at) => [id, at])),
  ];
  return [
    markedRequest(plan, draft.marks),
    cautions(draft.view),
    Boolean(fresh.error) && !state.isOffline && !sent && problem(fresh.error),
    fields.length > 0 && h("section", { class: "card padded" }, h("h2", {}, "Inputs"), fields),
    // A plan that may have reached the server can only be sent again as it was.
    drawPlan(draft.view, (step) => (sent ? {} : editable(draft, step, places.get(step.id) ?? 0))),
    !sent &&
      h(
        "section",
        { class: "card padded", tabindex: -1, "aria-label": "Change the plan" },
        correcting(draft),
        adding(draft),
      ),
    deciding(caller, draft, inputs, fresh.version === fresh.wanted && !fresh.error),
  ];
}
