// Fetches what a screen needs as it is drawn. One request at a time is made for a name, so no reply overtakes another.

import { Failure } from "./api.js";
import { h, problem } from "./dom.js";
import { drawIn, idOf, state } from "./state.js";

const RETRY_MILLIS = 2000;

/** @param {unknown} error */
function mayPass(error) {
  return error instanceof Failure && (error.status === 0 || error.status === 429 || error.status >= 500);
}

/** @param {number} millis */
const pause = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

/** @template T @param {Load<T>} load @param {(before: T | undefined) => Promise<T>} fetch */
async function refresh(load, fetch) {
  const [version, start] = [load.wanted, Date.now()];
  load.isBusy = true;
  try {
    Object.assign(load, { value: await fetch(load.value), error: undefined, version });
  } catch (error) {
    Object.assign(load, { error, version });
  }
  drawIn(0);
  // The more a reply costs, the less often it is asked for.
  await pause(mayPass(load.error) ? RETRY_MILLIS : Math.min(Date.now() - start, 500) + 40);
  if (mayPass(load.error)) load.version = undefined;
  load.isBusy = false;
  if (load.version !== load.wanted) drawIn(0);
}

/**
 * What is known under this name. It is fetched again whenever `version` is another, and the old value stands meanwhile.
 * @template T @param {Name} name @param {unknown} version @param {(before: T | undefined) => Promise<T>} fetch
 */
export function need(name, version, fetch) {
  const load = /** @type {Load<T>} */ (state.loads.get(idOf(name)) ?? {});
  state.loads.set(idOf(name), load);
  Object.assign(load, { wanted: JSON.stringify([version]), isUsed: true });
  if (load.version !== load.wanted && !load.isBusy) refresh(load, fetch);
  return load;
}

/** @param {Name} name */
export function lastKnown(name) {
  return state.loads.get(idOf(name))?.value;
}

/** A version that changes with each event about this run, or about anything. @param {string} [run] */
export function news(run) {
  return [state.news.refreshes, run ? state.news.runs.get(run) : state.news.all];
}

/** @template T @param {Load<T>} load @param {(value: T) => Child} draw @returns {Child} */
export function loaded({ value, error }, draw) {
  // The bar on top tells of a lost server, and what was known stays on the screen.
  const isTold = error instanceof Failure && error.status === 0 && value !== undefined;
  const waiting = !error && h("p", { class: "muted loading" }, "Loading…");
  return [Boolean(error) && !isTold && problem(error), value === undefined ? waiting : draw(value)];
}

/** Called after a drawing. Tells whether anything that it needs is still to come. */
export function dropUnused() {
  for (const [name, load] of state.loads) {
    if (!load.isUsed) state.loads.delete(name);
    load.isUsed = false;
  }
  return [...state.loads.values()].some((load) => load.value === undefined && !load.error);
}
