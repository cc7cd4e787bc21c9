// Corrections to a plan. A series of them gives a new plan or fails, and never changes the old one.

import { Failure, post } from "./api.js";

/**
 * @typedef {object} Corrected
 * @property {Plan} plan
 * @property {string[][]} chosen Each step and argument whose value the person gave.
 * @property {string[]} notes What of theirs is not used.
 */

/** @param {Plan} plan @param {Change} change @returns {Promise<Plan>} */
function edit(plan, { step, action, argument, path, value }) {
  return post("plans/edit", { plan, step, change: { action, argument, path, value, tool: value } });
}

/** @param {Plan} plan @param {string} id */
async function argumentsOf(plan, id) {
  /** @type {PlanView} */
  const view = await post("plans/view", { plan });
  const step = view.steps.find((one) => one.id === id);
  return { given: step?.arguments ?? [], unset: step?.unset ?? [] };
}

/**
 * The server fills the new tool's arguments from the request, so the person's own values are set again.
 * @param {Corrected} state @param {Change} change
 */
async function swap(state, change) {
  const { step, value: tool } = change;
  const before = await argumentsOf(state.plan, step);
  state.plan = await edit(state.plan, change);
  const after = await argumentsOf(state.plan, step);
  const names = [...after.given.map(({ name }) => name), ...after.unset];
  for (const argument of new Set(state.chosen.filter(([id]) => id === step).map(([, name]) => name))) {
    const old = before.given.find(({ name }) => name === argument);
    const value = old ? old.typed : "";
    /** @param {string} cause */
    const giveUp = (cause) => {
      state.notes.push(`Your value for ${argument} of ${step} is not used: ${cause}`);
      state.chosen = state.chosen.filter(([id, name]) => id !== step || name !== argument);
    };
    if (!names.includes(argument)) {
      if (old) giveUp(`${tool} has no such argument.`);
    } else if (value === undefined) {
      giveUp(`set it again for ${tool}.`);
    } else {
      try {
        state.plan = await edit(state.plan, { step, action: "set", argument, value });
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        giveUp(error.message);
      }
    }
  }
}

/** @param {Plan} plan @param {string[][]} chosen @param {Change[]} changes */
export async function corrected(plan, chosen, changes) {
  /** @type {Corrected} */
  const state = { plan, chosen: [...chosen], notes: [] };
  // Values were typed for the tool and the steps that were drawn, so they go in while those are there.
  const order = ["answer", "set", "swap", "drop"];
  for (const change of changes.toSorted((one, other) => order.indexOf(one.action) - order.indexOf(other.action))) {
    if (change.action === "swap") await swap(state, change);
    else state.plan = await edit(state.plan, change);
    const argument = change.argument ?? change.path?.match(/^\/args\/([^/]+)/)?.[1];
    if (argument) state.chosen.push([change.step, argument]);
  }
  return state;
}
