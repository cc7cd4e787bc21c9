// One run, live: its steps and outputs, and whatever it needs from a person.

import { answers } from "./answers.js";
import { fileAddress, get, post } from "./api.js";
import { takeUp } from "./compose.js";
import { decision } from "./deciding.js";
import { button, coalesced, cost, count, duration, fill, h, moment, problem, redraw, status } from "./dom.js";
import { doubts } from "./doubts.js";
import { corrected } from "./editing.js";
import { direction } from "./graph.js";
import { review } from "./review.js";
import { drawDiff } from "./stakes.js";
import { drawPlan, summary } from "./steps.js";
import { drawTimeline } from "./timeline.js";

const ENDED = ["succeeded", "failed", "rejected", "cancelled"];
const MORE_CHARS = 200_000;

/** The editor knows the server's own tools, and not a dialect's. @param {PlanView} view */
function isEditable({ steps }) {
  return !steps.some((step) => ["code_task", "comfyui_execute"].includes(step.tool));
}

/** Whether another plan can still take the place of this one. @param {RunBrief} brief @param {PlanView} view */
function isFresh({ steps }, view) {
  return isEditable(view) && steps.every((step) => step.status === "pending");
}

/** @param {string} run @param {StepBrief} step @param {boolean} isOpen */
function output(run, { id, preview, output_chars }, isOpen) {
  const text = h("pre", { tabindex: 0 }, preview || "(empty)");
  /** @type {number | undefined} */
  let offset = 0;
  let loaded = "";
  const more = button(`Show more of ${count(output_chars ?? 0, "character")}`, async () => {
    /** @type {{text: string, next?: number}} */
    const part = await get(`runs/${run}/output`, { step: id, offset, limit: MORE_CHARS });
    [loaded, offset] = [loaded + part.text, part.next];
    fill(text, loaded);
    more.hidden = offset === undefined;
  });
  return h("details", { open: isOpen }, h("summary", {}, "Output"), text, output_chars !== undefined && more);
}

/** @param {string} run @param {string} step @param {Media} media */
function picture(run, step, { nth, name, type }) {
  const shown = type.startsWith("video") ? h("video", { controls: true, "aria-label": name }) : h("img", { alt: name });
  const link = h("a", { target: "_blank", class: "muted" }, name);
  fileAddress(`runs/${run}/media`, { step, nth: String(nth) }).then(
    (address) => {
      shown.setAttribute("src", address);
      link.href = address;
    },
    (error) => shown.replaceWith(problem(error)),
  );
  return h("figure", {}, shown, h("figcaption", {}, link));
}

/** Without them, a search's answer would look complete. @param {NonNullable<StepBrief["skipped_files"]>} files */
function skipped(files) {
  return h(
    "details",
    { class: "notice warn" },
    h("summary", {}, `Files that were not searched: ${files.length}`),
    h("pre", { tabindex: 0 }, files.map(({ path, reason }) => `${path}: ${reason}`).join("\n")),
  );
}

/** What the steps that write would do. @param {PlanRequest} request */
function previewed({ preview }) {
  const steps = preview?.map(({ step, tool, calls, diff }) => [
    h("p", {}, h("strong", {}, `${step} would call ${tool}`), !calls && ", with values that are not known yet"),
    calls && h("pre", { tabindex: 0 }, calls.map((call) => JSON.stringify(call)).join("\n")),
    diff && drawDiff(diff),
  ]);
  return (
    steps && h("section", { class: "card preview" }, h("h2", {}, "Nothing has been written. Once approved:"), steps)
  );
}

/** @param {NonNullable<PlanRequest["retry"]>} steps */
function retried(steps) {
  const running = steps.filter(({ fate }) => fate !== "outdated").map(({ step }) => step);
  const told = steps.flatMap(({ repeats, lines }) =>
    lines.map((line) => h("p", { class: repeats ? "notice bad" : undefined }, line)),
  );
  return [h("p", {}, h("strong", {}, `A retry runs ${running.join(", ")}.`)), told];
}

/** @param {Caller} caller @param {RunBrief} brief @param {PlanRequest} request @param {PlanView} view @param {(key: string) => Promise<unknown>} approve */
function planDecision(caller, brief, request, view, approve) {
  const { revision, retry, changes, inputs } = request;
  const edit = isFresh(brief, view) && h("a", { class: "button", href: `#/edit/${brief.run}/${request.id}` }, "Edit");
  const choice = decision();
  const verdicts = [
    choice("Approve and run", approve, { class: "primary" }),
    choice("Reject", (key) => post(`runs/${request.id}/reject`, {}, key)),
  ];
  return [
    revision &&
      h(
        "p",
        {},
        h("strong", {}, `Revision ${revision.number} adds ${revision.added.join(", ")}. `),
        "An output may have steered it.",
      ),
    retry && retried(retry),
    changes.map((change) => h("p", {}, h("strong", {}, "Changed: "), change)),
    Object.entries(inputs).map(([name, value]) => h("p", {}, `Input ${name}: `, h("code", {}, JSON.stringify(value)))),
    h(
      "div",
      { class: "actions" },
      h("span", { class: "muted" }, caller.may_decide ? summary(view) : "Only the approver's token can decide."),
      caller.may_decide && [verdicts, edit],
    ),
  ];
}

/** @param {Caller} caller @param {RunBrief} brief @param {PlanView} view */
function controls(caller, { run, status, approvals, steps }, view) {
  const isBlocked = approvals.length > 0 || steps.some((step) => ["waiting", "in_doubt"].includes(step.status));
  return [
    status === "waiting" && !isBlocked && button("Resume", () => post(`runs/${run}/resume`)),
    status === "failed" && button("Retry", () => post(`runs/${run}/retry`)),
    status === "failed" &&
      caller.model !== "builtin" &&
      button("Plan another way", () => post(`runs/${run}/resume`, { replan: true })),
    ["running", "waiting"].includes(status) && button("Cancel", () => post(`runs/${run}/cancel`), { class: "danger" }),
    ENDED.includes(status) && isEditable(view) && h("a", { class: "button", href: `#/edit/${run}` }, "Use again"),
  ];
}

/** @param {Caller} caller @param {string} named @returns {Promise<Section>} */
export async function run(caller, named) {
  const [heading, facts, actions] = [
    h("h1"),
    h("p", { class: "facts", role: "status" }),
    h("div", { class: "actions" }),
  ];
  const [notices, plan, box] = [h("div"), h("div"), h("div", { class: "decision" })];
  const [preview, typed] = [h("div"), answers(named, divert, refreshInTurn)];
  /** @type {Map<string, ReturnType<typeof doubts>>} */
  const doubted = new Map();
  let turn = Promise.resolve();
  const timeline = h("section", { class: "card timeline", hidden: true });
  /** @type {RunBrief} */
  let brief;
  /** @type {{key: string, view: PlanView, drawn: ReturnType<typeof drawPlan>} | undefined} */
  let known;

  /** A stored answer is plain data, so one that takes an output makes a corrected plan. @param {Change[]} changes */
  async function divert(changes) {
    const asked = brief.approvals.find((request) => request.kind === "plan");
    const takesOutput = changes.some(({ value }) => /^@[^@\s/]+(\/|\s*$)/.test(value ?? ""));
    if (!takesOutput || !asked || !known || !isFresh(brief, known.view)) return false;
    takeUp(brief, asked, (await corrected(known.view.plan, [], changes)).plan);
    return true;
  }

  /** @param {PlanRequest} request @param {string} key */
  async function approve({ id }, key) {
    if (!typed.areTyped()) return post(`runs/${id}/approve`, { digest: known?.view.digest }, key);
    await typed.send();
    const again = "Your answers are now in the plan. Look at it, and approve again.";
    if (!typed.notice.firstChild) fill(typed.notice, h("p", { class: "notice warn", role: "status" }, again));
  }

  /** An older reply must not be drawn over a newer one. */
  function refreshInTurn() {
    turn = turn.then(refresh, refresh);
    return turn;
  }

  /** @param {StepBrief} step @param {HTMLElement} body @param {boolean} mayAct */
  function showDoubts(step, body, mayAct) {
    if (step.status === "in_doubt" || step.elements?.in_doubt.length) {
      doubted.set(step.id, doubted.get(step.id) ?? doubts(brief.run));
    }
    const shown = doubted.get(step.id);
    shown?.update(step);
    if (!mayAct) shown?.element.remove();
    else if (shown && shown.element.nextSibling !== body) body.before(shown.element);
  }

  async function refresh() {
    /** @type {RunBrief} */
    const latest = await get(`runs/${named}/brief`);
    const asked = latest.approvals.find((request) => request.kind === "plan");
    // The plan is fetched after the request that is decided, so it is never older than that request.
    const key = JSON.stringify([asked?.id, latest.steps.map((step) => [step.id, step.questions?.length])]);
    if (known?.key !== key) {
      /** @type {PlanView} */
      const view = await get(`runs/${named}/view`, { direction: direction() });
      known = { key, view, drawn: drawPlan(view) };
      fill(plan, known.drawn.notices, known.drawn.element);
    }
    brief = latest;
    const { view, drawn } = known;
    const used = new Set(view.steps.flatMap((step) => step.arguments.flatMap((argument) => argument.from)));
    for (const step of brief.steps) {
      const row = drawn.rows.get(step.id);
      if (!row || (asked && step.status === "pending" && !step.questions)) continue;
      const request = brief.approvals.find((one) => one.kind === "step" && one.step === step.id);
      const mayAct = caller.may_decide && !ENDED.includes(brief.status);
      if (!asked || step.status !== "pending") {
        drawn.mark(step.id, step.status);
        redraw(row.corner, step, () => [h("span", { class: "muted" }, progress(step)), status(step.status)]);
      }
      showDoubts(step, row.body, mayAct);
      redraw(
        row.body,
        [step.status, step.error, step.reason, step.questions, step.attempts, request?.id, mayAct],
        () => [
          step.error && h("pre", { class: "error", tabindex: 0 }, step.error),
          step.reason && h("p", { class: "muted" }, step.reason),
          step.skipped_files && skipped(step.skipped_files),
          step.media &&
            h(
              "div",
              { class: "media" },
              step.media.map((media) => picture(brief.run, step.id, media)),
            ),
          step.preview !== undefined && output(brief.run, step, !used.has(step.id) && brief.steps.length <= 20),
          request?.kind === "step" && review(request, caller.may_decide),
          mayAct && step.questions?.map((question) => typed.question(step.id, question)),
        ],
      );
    }
    for (const id of asked?.revision?.added ?? []) drawn.rows.get(id)?.element.classList.add("added");
    const shown = brief.interrupted ? "interrupted" : brief.status;
    redraw(heading, brief.title, () => brief.title);
    redraw(facts, [shown, brief.usage], () => [
      status(shown),
      h("code", {}, brief.run),
      moment(brief.created_at),
      brief.usage && cost(brief.usage),
    ]);
    redraw(actions, [shown, brief.approvals.length, brief.stalled], () =>
      controls(caller, brief.interrupted ? { ...brief, status: "waiting" } : brief, view),
    );
    redraw(
      notices,
      [brief.stalled],
      () => brief.stalled && h("p", { class: "notice bad" }, `The run cannot go on: ${brief.stalled}`),
    );
    redraw(box, [asked?.id], () => {
      if (!asked) fill(typed.notice);
      return asked && planDecision(caller, brief, asked, view, (key) => approve(asked, key));
    });
    redraw(preview, [asked?.id], () => asked && previewed(asked));
    drawTimeline(timeline, brief.steps);
  }

  await refresh();
  const element = h(
    "div",
    {},
    h("div", { class: "title" }, h("div", {}, heading, facts), actions),
    notices,
    plan,
    preview,
    typed.notice,
    box,
    timeline,
  );
  const ticking = setInterval(() => {
    if (!element.isConnected) clearInterval(ticking);
    else if (brief.status === "running") drawTimeline(timeline, brief.steps);
  }, 250);
  const refreshSoon = coalesced(refreshInTurn, 80);
  return { element, update: (news) => (news.type === "ready" || news.run === brief.run) && refreshSoon() };
}

/** @param {StepBrief} step */
function progress({ elements, attempts, duration_ms }) {
  const parts = [
    elements && `${elements.succeeded} of ${elements.total}`,
    attempts > 1 && `attempt ${attempts}`,
    duration_ms !== undefined && duration(duration_ms),
  ];
  return parts.filter(Boolean).join(" · ");
}
