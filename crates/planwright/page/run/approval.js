// The decision on a stored plan, on a revision of it, or on a retry.

import { decision, failure } from "../acting.js";
import { post } from "../api.js";
import { block, h, notice } from "../dom.js";
import { typedIn } from "../fields.js";
import { need } from "../loading.js";
import { drawDiff } from "../plan/stakes.js";
import { summary } from "../plan/steps.js";
import { option, setOption, state } from "../state.js";
import { isReplaceable, sendAnswers, typedAnswers } from "./answers.js";

/** Whether this server has the plan's tools, without which it cannot be edited. `undefined` until that is known. @param {RunScreen} screen */
export function hasTools({ brief, view }) {
  /** @type {Load<{errors: {code: string}[]}>} */
  const { value } = need(["check", brief.run], null, () => post("check", { plan: view.plan }));
  return value && value.errors.length === 0;
}

/** What is new in this request, and what the steps that write would do. @param {PlanRequest} request */
export function particulars({ revision, retry, changes, preview }) {
  const running = retry?.filter(({ fate }) => fate !== "outdated").map(({ step }) => step);
  const parts = [
    revision &&
      h(
        "p",
        {},
        h("strong", {}, `Revision ${revision.number} adds ${revision.added.join(", ")}. `),
        "An output may have steered it.",
      ),
    running && h("p", {}, h("strong", {}, `A retry runs ${running.join(", ")}.`)),
    retry?.flatMap(({ repeats, lines }) => lines.map((line) => (repeats ? notice("bad", line) : h("p", {}, line)))),
    changes.length > 0 && [h("h3", {}, "What has changed"), drawDiff(changes.join("\n"))],
    preview && h("h3", {}, "Nothing has been written. Once approved:"),
    preview?.map(({ step, tool, calls, diff }) => [
      h("p", {}, h("strong", {}, `${step} would call ${tool}`), !calls && ", with values that are not known yet"),
      calls && block(calls.map((call) => JSON.stringify(call)).join("\n")),
      diff && drawDiff(diff),
    ]),
  ];
  return parts.some(Boolean) && h("section", { class: "card padded warn" }, h("h2", {}, "Before you approve"), parts);
}

/** @param {RunScreen} screen @param {PlanRequest} request */
export function planDecision(screen, { id }) {
  const [{ caller, brief, view }, name] = [screen, ["plan", id]];
  const draft = `edit/${brief.run}/${id}`;
  /** @param {string} key */
  async function approve(key) {
    if (state.work.drafts[draft] || typedIn([draft]).length)
      throw new Error("Your edits are not in this plan. Press Edit, and approve them there or discard them.");
    if (!typedAnswers(brief).length) return post(`runs/${id}/approve`, { digest: view.digest ?? "" }, key);
    await sendAnswers(screen);
    setOption(["answered on"], view.digest);
    return false;
  }
  // It is said only once the plan with the answers is the one on the screen.
  const showsAnswers = option(["answered on"], view.digest) !== view.digest;
  const verdicts = [
    decision("Approve and run", name, approve, { class: "primary" }),
    decision("Reject", name, (key) => post(`runs/${id}/reject`, {}, key)),
    isReplaceable(screen) && hasTools(screen) !== false && h("a", { class: "button", href: `#/${draft}` }, "Edit"),
  ];
  return h(
    "div",
    { class: "decision", key: id },
    showsAnswers && notice("warn", "Your answers are now in the plan. Look at it, and approve again."),
    failure(name),
    h(
      "div",
      { class: "actions" },
      h("span", { class: "muted" }, caller.may_decide ? summary(view) : "Only the approver's token can decide."),
      caller.may_decide && verdicts,
    ),
  );
}
