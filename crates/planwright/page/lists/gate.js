// The todo gate: each session's checklists, and the calls that wait for a person.

import { decision, failure } from "../acting.js";
import { administer } from "../api.js";
import { block, disclosure, h, moment, notice } from "../dom.js";
import { lastKnown, loaded, need, news } from "../loading.js";
import { every, inTheirPlaces } from "../state.js";

/** @type {Record<string, string>} */
const ENDINGS = {
  approved: "Allowed.",
  rejected: "Rejected.",
  expired: "No one decided in time, so the call was not made.",
  withdrawn: "The agent no longer waits, so the call was not made. It must ask again.",
};
const MARKS = { pending: "○", in_progress: "◐", completed: "●" };

/** Neither an expiry nor a caller's death sends an event. @param {Caller} caller @returns {Confirmation[]} */
export function waitingCalls(caller) {
  if (!caller.may_decide) return [];
  const isAny = /** @type {Confirmation[] | undefined} */ (lastKnown(["confirmations"]))?.length;
  return need(["confirmations"], [news(), isAny && every(2000)], () => administer("GET", "confirmations")).value ?? [];
}

/** @param {Confirmation} call @param {boolean} isWaiting */
function card({ id, tool, reason, args, agent, session, expiresAt }, isWaiting) {
  const [name, left] = [["confirmation", id], Math.ceil((Date.parse(expiresAt) - Date.now()) / 1000)];
  /** @type {Load<Confirmation> | undefined} */
  const ended = isWaiting ? undefined : need(name, null, () => administer("GET", `confirmations/${id}`));
  const ending = ended?.value?.status;
  /** @param {string} verdict */
  const decide = (verdict) => (/** @type {string} */ key) => administer("POST", `confirmations/${id}/${verdict}`, key);
  if (isWaiting) every(1000);
  const deadline = left > 90 ? `${Math.round(left / 60)} min` : `${Math.max(0, left)} s`;
  return h(
    "section",
    {
      key: id,
      class: `card padded confirmation ${isWaiting ? "warn" : "settled"}`,
      tabindex: -1,
      "data-ending": ending,
    },
    h(
      "h2",
      {},
      `${agent || "An agent"} asks to call ${tool} `,
      session && h("span", { class: "muted" }, `session ${session}`),
    ),
    h("p", {}, reason),
    block(JSON.stringify(args, null, 2)),
    h(
      "div",
      { class: "actions" },
      decision("Allow", name, decide("approve"), { class: "primary" }),
      decision("Reject", name, decide("reject")),
      isWaiting && h("span", { class: "muted" }, `It waits for another ${deadline}.`),
      h("strong", { class: "outcome", role: "status" }, ending && ENDINGS[ending]),
    ),
    failure(name),
  );
}

/** @param {Caller} caller */
export function confirmations(caller) {
  return inTheirPlaces(["confirmations"], waitingCalls(caller), ({ id }) => id).map(({ item, isThere }) =>
    card(item, isThere),
  );
}

/** @param {Checklist} list */
function checklist({ planningId, session, explanation, updatedAt, completedSteps, totalSteps, plan, state }) {
  const items = plan.map(({ step, status }) => {
    // No one works on a list that another has replaced.
    const shown = state === "revised" && status === "in_progress" ? "pending" : status;
    return h(
      "li",
      { "data-item": shown },
      h("span", { role: "img", "aria-label": shown.replace("_", " ") }, MARKS[shown]),
      step,
    );
  });
  const progress = {
    active: `${completedSteps} of ${totalSteps}`,
    revised: "replaced by a later version",
    completed: "finished",
  }[state];
  return h(
    "section",
    {
      key: `${session} ${planningId} ${state === "completed" && updatedAt}`,
      class: "card padded checklist",
      "data-state": state,
    },
    h(
      "div",
      { class: "title" },
      h("h2", {}, `Session ${session} `, h("span", { class: "muted" }, progress)),
      moment(updatedAt),
    ),
    explanation && h("p", { class: "muted" }, explanation),
    h("ol", {}, items),
  );
}

/** @param {Checklist[]} all */
function lists(all) {
  if (!all.length)
    return h("p", { class: "card empty" }, "No agent has a checklist at this server's todo gate, /mcp/gate.");
  const [current, revised] = [false, true].map((wanted) => all.filter((list) => (list.state === "revised") === wanted));
  return [
    current.map(checklist),
    revised.length > 0 && disclosure(["revised"], `Earlier versions: ${revised.length}`, () => revised.map(checklist)),
  ];
}

/** @param {Caller} caller */
export function checklists(caller) {
  const shown = caller.may_decide
    ? loaded(
        need(["checklists"], news(), () => administer("GET", "history")),
        lists,
      )
    : notice("warn", "Only the approver's token can see the checklists.");
  return [h("h1", {}, "Checklists"), confirmations(caller), shown];
}
