// A plan that is not stored yet: how it is made, changed and submitted.
//
// Invariant: what is submitted is the view that is drawn. A draft is replaced whole, once every request for it is done.

import { newKey } from "../acting.js";
import { Failure, post } from "../api.js";
import { clear, typed, typedIn } from "../fields.js";
import { keep, state } from "../state.js";
import { corrected } from "./editing.js";
import { changesOf } from "./editor.js";
import { direction } from "./graph.js";
import { marksOf } from "./words.js";

/** @param {Plan} plan @param {Fields} inputs @returns {Promise<PlanView>} */
export function look(plan, inputs = {}) {
  return post("plans/view", { plan, inputs, direction: direction() });
}

/** @param {string} name @param {Plan} plan @param {Partial<Draft>} more @returns {Promise<Draft>} */
export async function newDraft(name, plan, more = {}) {
  const [view, marks] = await Promise.all([look(plan), marksOf(plan)]);
  return { name, view, marks, inputs: {}, chosen: [], notes: [], difference: [], key: newKey(), ...more };
}

/** @param {Draft} draft */
export function store(draft) {
  keep(({ drafts }) => Object.assign(drafts, { [draft.name]: draft }));
}

/** With all that was typed for it. @param {Draft} draft */
export function discard({ name }) {
  keep(({ drafts }) => delete drafts[name]);
  clear(typedIn([name]));
}

/** The changes that the fields of the steps and of their questions stand for. @param {Draft} draft @returns {Change[]} */
export function typedChanges({ name, view }) {
  const touched = new Set(typedIn([name, "step"]).map((one) => one.name[2]));
  return view.steps.flatMap(({ id, questions }, at) => {
    if (!touched.has(id)) return [];
    const answers = questions.flatMap(({ path }) => {
      const value = typed([name, "step", id, "answer", path]);
      return value === undefined ? [] : [{ step: id, action: /** @type {const} */ ("answer"), path, value }];
    });
    return [...answers, ...changesOf([name, "step", id], view, at)];
  });
}

/** Puts all that was typed into the plan, and then the other changes. @param {Draft} draft @param {Change[]} more @param {string[]} said */
export async function amend(draft, more = [], said = []) {
  const [used, changes] = [typedIn([draft.name, "step"]), [...typedChanges(draft), ...more]];
  const { plan, chosen, notes } = await corrected(draft.view.plan, draft.chosen, changes);
  const [view, marks] = changes.length ? await Promise.all([look(plan), marksOf(plan)]) : [draft.view, draft.marks];
  const isCorrected = draft.isCorrected || changes.length > 0;
  const next = {
    ...draft,
    view,
    marks,
    chosen,
    notes: [...notes, ...said],
    difference: [],
    isCorrected,
    key: newKey(),
  };
  store(next);
  clear(used);
  return next;
}

/** @param {Draft} draft @param {string} words */
export async function correctInWords(draft, words) {
  const current = typedChanges(draft).length ? await amend(draft) : draft;
  /** @type {{plan: Plan, difference: string[]}} */
  const { plan, difference } = await post("plans/correct", { plan: current.view.plan, words });
  const { inputs, replaces, saved } = current;
  const notes = difference.length ? [] : ["That changes nothing in the plan."];
  store(await newDraft(draft.name, plan, { inputs, replaces, saved, difference, notes, isCorrected: true }));
}

/** If files have changed since the draft was drawn, it is drawn again. @param {Draft} drawn @param {Fields} inputs */
export async function haveStakesChanged(drawn, inputs) {
  const view = await look(drawn.view.plan, inputs);
  if (JSON.stringify(view.stakes) === JSON.stringify(drawn.view.stakes)) return false;
  const notes = ["Files have changed since this plan was shown. Look at what it would now do, and approve again."];
  store({ ...drawn, view, notes, key: newKey() });
  return true;
}

/**
 * Stores the run and decides it. Under the draft's key, doing so again makes no other run and no other decision.
 * @param {Draft} drawn @param {Fields} inputs @param {"approve" | "reject" | undefined} verdict
 */
export async function send(drawn, inputs, verdict) {
  const { view, replaces, saved, key } = drawn;
  const sent = drawn.sent ?? {
    body: { plan: view.plan, inputs, allow_gaps: true, replaces, saved },
    digest: view.digest,
  };
  store({ ...drawn, sent });
  /** @type {RunBrief} */
  const { run, approvals } = await post("runs", sent.body, key).catch((error) => {
    // The server has refused it, so it can be changed again. A refused token says nothing of an earlier try.
    const isRefused = error instanceof Failure && error.status >= 400 && error.body.code;
    if (isRefused && !sent.request && !(drawn.sent && [401, 429].includes(error.status)))
      store({ ...drawn, sent: undefined });
    throw error;
  });
  const request = sent.request ?? approvals.find((asked) => asked.kind === "plan")?.id;
  store({ ...state.work.drafts[drawn.name], sent: { ...sent, request } });
  if (!verdict || !request) return run;
  await post(`runs/${request}/${verdict}`, verdict === "approve" ? { digest: sent.digest } : {}, key).catch((error) => {
    // If a tool has changed since the plan was drawn, the run's own page asks instead.
    if (error.body?.code !== "changed") throw Object.assign(error, { body: { ...error.body, run } });
  });
  return run;
}
