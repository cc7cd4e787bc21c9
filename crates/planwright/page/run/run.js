// One run, live. Its answer, its failure or what it needs from a person comes first, and then how it got there.

import { button, decision, failure } from "../acting.js";
import { get, post } from "../api.js";
import { block, cost, count, disclosure, duration, h, moment, namedValues, notice, status } from "../dom.js";
import { lastKnown, loaded, need, news } from "../loading.js";
import { direction, isGraphOpen } from "../plan/graph.js";
import { drawDiff } from "../plan/stakes.js";
import { cautions, drawPlan, showStep, wordsOf } from "../plan/steps.js";
import { markedRequest, marksOf } from "../plan/words.js";
import { every } from "../state.js";
import { openQuestions, questions } from "./answers.js";
import { hasTools, particulars, planDecision } from "./approval.js";
import { boardOf, drawBoard } from "./board.js";
import { callList, callsLabel } from "./calls.js";
import { doubts } from "./doubts.js";
import { failures } from "./failures.js";
import { omissions, output } from "./result.js";
import { review } from "./review.js";
import { timeline } from "./timeline.js";
import { undoButton, undoing } from "./undo.js";

const ENDED = ["succeeded", "failed", "rejected", "cancelled"];
const MOST_ANSWERS = 5;
/** From here on, the steps do not fit a screen, and are summed up. */
const MANY_STEPS = 6;

/** @param {RunScreen} screen */
function controls(screen) {
  const { caller, brief, view } = screen;
  const { run, approvals, steps } = brief;
  const status = brief.interrupted ? "waiting" : brief.status;
  const isBlocked =
    approvals.length > 0 ||
    steps.some((step) => step.status === "in_doubt" || (step.status === "waiting" && step.questions));
  const hasEnded = ENDED.includes(status);
  const hasWritten = view.steps.some((step, at) => step.effect !== "reads" && steps[at]?.attempts > 0);
  const isUsable = hasEnded && !brief.has_tasks ? hasTools(screen) : undefined;
  return h(
    "div",
    { class: "actions", tabindex: -1 },
    status === "waiting" && !isBlocked && button("Resume", ["resume"], () => post(`runs/${run}/resume`)),
    ["running", "waiting"].includes(status) &&
      decision("Cancel", ["cancel", status], () => post(`runs/${run}/cancel`), { class: "danger" }),
    hasEnded && hasWritten && caller.may_decide && !brief.has_tasks && undoButton(),
    isUsable && h("a", { class: "button", href: `#/edit/${run}` }, "Use again"),
    isUsable === false && h("span", { class: "muted" }, "This server's tools cannot run the plan again."),
  );
}

/** @param {RunScreen} screen */
function answers({ brief, views }) {
  const own = new Set(brief.answers);
  // A step that was skipped for its condition is a part of the answer too.
  const isTold = (/** @type {StepBrief} */ step) =>
    step.status === "succeeded" || (step.status === "skipped" && brief.status === "succeeded");
  const steps = brief.steps.filter((step) => own.has(step.id) && isTold(step));
  const part = (/** @type {StepBrief} */ step) => {
    const [view, name] = [views.get(step.id), ["answer", step.id]];
    const isDone = step.status === "succeeded";
    return (
      view &&
      h(
        "div",
        { key: step.id, class: "part" },
        h("h3", {}, wordsOf(view), !isDone && " was not done"),
        isDone && output(name, brief.run, step, view),
        omissions(name, step),
      )
    );
  };
  const more = steps.length - MOST_ANSWERS;
  // What an earlier step passed over is missing from the answer as well.
  const lacking = brief.steps
    .filter((step) => !own.has(step.id) && (step.skipped_files || step.left_out))
    .slice(0, MOST_ANSWERS);
  return (
    steps.length > 0 &&
    h(
      "section",
      { class: "card padded answer", tabindex: -1 },
      h("h2", {}, brief.status === "succeeded" ? "Result" : "Result so far"),
      steps.slice(0, MOST_ANSWERS).map(part),
      lacking.map((step) => h("div", { key: step.id }, omissions(["answer", step.id], step))),
      more > 0 && h("p", { class: "muted" }, `The steps below have ${count(more, "more output")}.`),
    )
  );
}

/** How many steps have each status. Each count leads to the first of them. @param {RunBrief} brief */
function tally({ steps }) {
  const names = [...new Set(steps.map((step) => step.status))];
  const entry = (/** @type {string} */ name) => {
    const own = steps.filter((step) => step.status === name);
    return h(
      "button",
      { key: name, type: "button", class: "quiet", onClick: () => showStep(own[0].id) },
      own.length.toLocaleString(),
      " ",
      status(name),
    );
  };
  return (
    steps.length >= MANY_STEPS &&
    h("div", { class: "actions tally" }, h("span", { class: "muted" }, count(steps.length, "step")), names.map(entry))
  );
}

/** @param {StepBrief} step */
function progress({ elements, attempts, duration_ms }) {
  const time = duration_ms === undefined ? undefined : (elements?.work_ms ?? duration_ms);
  const parts = [
    elements && `${elements.succeeded} of ${elements.total}`,
    attempts > 1 && `attempt ${attempts}`,
    time !== undefined && duration(time),
  ];
  return parts.filter(Boolean).join(" · ");
}

/** @param {RunScreen} screen @param {StepView} view @param {StepBrief | undefined} step @returns {import("../plan/steps.js").Extra} */
function progressOf(screen, view, step) {
  const { brief, asked } = screen;
  if (!step) return {};
  const [{ id }, isNew] = [step, asked?.revision?.added.includes(step.id)];
  // Those at which the run has stopped are asked on top.
  const ahead = step.status === "pending" && !ENDED.includes(brief.status) && questions(screen, step);
  if (asked && step.status === "pending") return { body: ahead, isNew };
  const shown = brief.interrupted && step.status === "running" ? "interrupted" : step.status;
  const error = step.elements?.failures ? `${count(step.elements.failures, "call")} failed.` : step.error;
  const body = [
    error && block(error, { class: "error" }),
    omissions(["step", id], step),
    ahead,
    (step.attempts > 0 || step.elements) &&
      disclosure(["calls", id], callsLabel(step), () => callList(brief.run, step)),
    step.status === "succeeded" &&
      disclosure(["output", id], "Output", () => output(["step", id], brief.run, step, view)),
  ];
  return { status: shown, isNew, body, corner: [h("span", { class: "muted" }, progress(step)), status(shown)] };
}

/** @param {RunScreen} screen */
function drawRun(screen) {
  const { caller, brief, view, asked } = screen;
  const { run, edits } = brief;
  const [steps, inputs] = [new Map(brief.steps.map((step) => [step.id, step])), asked?.inputs ?? view.inputs ?? {}];
  const board = brief.has_tasks ? boardOf(brief) : undefined;
  const tasks = new Set(board?.value?.tasks.map(({ task }) => task) ?? (board ? steps.keys() : []));
  const marks = asked && !asked.retry && need(["words", run], asked.id, () => marksOf(view.plan)).value;
  const plan = () => drawPlan(view, (step) => progressOf(screen, step, steps.get(step.id)));
  const facts = [
    status(brief.interrupted ? "interrupted" : brief.status),
    h("code", {}, run),
    moment(brief.created_at),
    brief.usage && cost(brief.usage),
  ];
  return [
    h(
      "div",
      { class: "title" },
      h("div", {}, h("h1", {}, brief.title), h("p", { class: "facts run", role: "status" }, facts)),
      controls(screen),
    ),
    failure(["resume"]),
    brief.stalled && notice("bad", `The run cannot go on: ${brief.stalled}`),
    brief.interrupted && notice("warn", "The process that drove this run is gone. Resume goes on from where it was."),
    brief.undone && notice("warn", "This run's changes to files have been taken back."),
    undoing(run),
    marks && markedRequest(view.plan, marks),
    asked && [cautions(view), particulars(asked)],
    brief.approvals.map((request) => request.kind === "step" && review(request, caller.may_decide)),
    doubts(screen),
    !asked && openQuestions(screen, tasks),
    !asked && failures(screen, tasks),
    !asked && answers(screen),
    board && loaded(board, (value) => drawBoard(screen, value)),
    !asked && cautions(view),
    Object.keys(inputs).length > 0 &&
      h("section", { class: "card padded inputs" }, h("h2", {}, "Inputs"), namedValues(inputs)),
    !asked && edits && disclosure(["edits"], "A person edited the agent's plan", () => drawDiff(edits.join("\n"))),
    !asked && !board && tally(brief),
    board && !asked ? disclosure(["steps"], "All steps", plan) : plan(),
    asked && planDecision(screen, asked),
    timeline(brief),
  ];
}

/** @param {Caller} caller @param {string} named */
export function run(caller, named) {
  const known = /** @type {RunBrief | undefined} */ (lastKnown(["run", named]));
  // A process that is killed sends no event.
  const version = [news(known?.run ?? named), known?.status === "running" && every(2000)];
  /** @type {Load<RunBrief>} */
  const load = need(["run", named], version, () => get(`runs/${named}/brief`));
  return loaded(load, (brief) => {
    const asked = brief.approvals.find((request) => request.kind === "plan");
    const query = { direction: isGraphOpen(brief.steps.length) ? direction() : undefined };
    // It is fetched after the request that is decided, and an approval carries its digest.
    const outline = [
      asked?.id,
      query,
      brief.steps.map((step) => [step.id, step.questions?.length]),
      brief.has_tasks && brief.status,
    ];
    /** @type {Load<PlanView>} */
    const view = need(["view", named], outline, () => get(`runs/${named}/view`, query));
    return loaded(view, (view) =>
      drawRun({ caller, brief, view, asked, views: new Map(view.steps.map((step) => [step.id, step])) }),
    );
  });
}
