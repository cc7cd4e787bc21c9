// Corrections to a plan. A series of them gives a new plan or fails, and never changes the old one.

import { Failure, post } from "../api.js";
import { isObject } from "../json.js";

/**
 * @typedef {object} Corrected
 * @property {Plan} plan
 * @property {string[][]} chosen Each step and argument whose value the person gave.
 * @property {string[]} notes What of theirs is not used.
 */

/** Values were typed for the tool and the steps that were drawn, so they go in while those are there. */
const ORDER = ["answer", "set", "put", "swap", "add", "move_up", "drop"];

/** @param {Plan} plan @param {Change} change @returns {Promise<Plan>} */
function edit(plan, { step, ...change }) {
  return post("plans/edit", { plan, step, change });
}

/** @param {string} name */
export function pathOf(name) {
  return `/args/${name.replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

/** @param {Plan} plan @param {string} id @param {string} name */
export function argumentOf(plan, id, name) {
  const args = plan.steps.find((step) => step.id === id)?.args;
  return isObject(args) && Object.hasOwn(args, name) ? args[name] : undefined;
}

/**
 * The server fills the new tool's arguments from the request, so the person's own values are put in again.
 * @param {Corrected} state @param {Change} change
 */
async function swap(state, change) {
  const [{ step, tool = "" }, before] = [change, state.plan];
  state.plan = await edit(before, change);
  /** @type {PlanView} */
  const { tools } = await post("plans/view", { plan: state.plan });
  for (const argument of new Set(state.chosen.filter(([id]) => id === step).map(([, name]) => name))) {
    const value = argumentOf(before, step, argument);
    /** @param {string} cause */
    const giveUp = (cause) => {
      state.notes.push(`Your value for ${argument} of ${step} is not used: ${cause}`);
      state.chosen = state.chosen.filter(([id, name]) => id !== step || name !== argument);
    };
    if (!tools[tool].fields.some(({ name }) => name === argument)) {
      if (value !== undefined) giveUp(`${tool} has no such argument.`);
      continue;
    }
    try {
      state.plan = await edit(state.plan, { step, action: "put", path: pathOf(argument), value: value ?? null });
    } catch (error) {
      if (!(error instanceof Failure && [400, 422].includes(error.status))) throw error;
      giveUp(error.message);
    }
  }
}

/** @param {Plan} plan @param {string[][]} chosen @param {Change[]} changes */
export async function corrected(plan, chosen, changes) {
  /** @type {Corrected} */
  const state = { plan, chosen: [...chosen], notes: [] };
  // A list is there before the values that take its elements, and goes after them.
  const rank = (/** @type {Change} */ { action, path, value }) =>
    path === "/for_each" && action === "put"
      ? value === null
        ? ORDER.indexOf("put") + 0.5
        : -1
      : ORDER.indexOf(action);
  for (const change of changes.toSorted((one, other) => rank(one) - rank(other))) {
    if (change.action === "swap") await swap(state, change);
    else state.plan = await edit(state.plan, change);
    const argument =
      change.argument ??
      change.path
        ?.match(/^\/args\/([^/]+)/)?.[1]
        .replaceAll("~1", "/")
        .replaceAll("~0", "~");
    if (argument) state.chosen.push([change.step, argument]);
    if (change.action === "drop") state.chosen = state.chosen.filter(([id]) => id !== change.step);
  }
  return state;
}
