// The todo gate: each session's checklist, and the calls that wait for a person.

import { administer } from "./api.js";
import { decision } from "./deciding.js";
import { coalesced, fill, h, moment, redraw } from "./dom.js";

/** @param {Caller} caller @returns {Promise<Confirmation[]>} */
export async function waitingCalls(caller) {
  return caller.may_decide ? administer("GET", "confirmations") : [];
}

/** @param {Caller} caller @returns {Promise<Section>} */
export async function confirmations(caller) {
  const element = h("div");
  /** @type {Map<string, HTMLElement>} */
  const drawn = new Map();
  /** @param {Confirmation} call */
  const notice = ({ id, tool, reason, args }) => {
    const choice = decision();
    /** @param {string} verdict @returns {(key: string) => Promise<unknown>} */
    const decide = (verdict) => (key) => administer("POST", `confirmations/${id}/${verdict}`, key);
    return h(
      "div",
      { class: "notice warn" },
      h("p", {}, h("strong", {}, "An agent's call needs your consent: "), reason),
      h("pre", { tabindex: 0 }, `${tool} ${JSON.stringify(args, null, 2)}`),
      h(
        "div",
        { class: "actions" },
        choice("Allow", decide("approve"), { class: "primary" }),
        choice("Reject", decide("reject")),
      ),
    );
  };
  // One that has ended keeps its place, so that another's button never slides under the pointer.
  const load = async () => {
    const calls = await waitingCalls(caller);
    for (const call of calls.filter(({ id }) => !drawn.has(id))) drawn.set(call.id, element.appendChild(notice(call)));
    for (const [id, shown] of drawn) shown.inert = calls.every((call) => call.id !== id);
  };
  await load();
  return { element, update: coalesced(load, 100) };
}

/** @param {Checklist} list */
function checklist({ session, explanation, updatedAt, completedSteps, totalSteps, plan }) {
  const marks = { pending: "○", in_progress: "◐", completed: "●" };
  const items = plan.map(({ step, status }) => {
    const mark = h("span", { role: "img", "aria-label": status.replace("_", " ") }, marks[status]);
    return h("li", { "data-item": status }, mark, step);
  });
  return h(
    "section",
    { class: "card checklist" },
    h(
      "div",
      { class: "title" },
      h("h2", {}, `Session ${session} `, h("span", { class: "muted" }, `${completedSteps} of ${totalSteps}`)),
      moment(updatedAt),
    ),
    explanation && h("p", { class: "muted" }, explanation),
    h("ol", {}, items),
  );
}

/** @returns {Promise<Section>} */
export async function checklists() {
  const [element, lists] = [h("div"), h("div")];
  const load = async () => {
    /** @type {Checklist[]} */
    const all = await administer("GET", "plans");
    const empty = h("p", { class: "card empty" }, "No agent has a checklist at this server's todo gate, /mcp/gate.");
    redraw(lists, all, () => (all.length ? all.map(checklist) : empty));
  };
  await load();
  fill(element, h("h1", {}, "Checklists"), lists);
  return { element, update: coalesced(load, 100) };
}
