// The page's one state. All that is on the screen is drawn from it, and every change to it is followed by a drawing.

import { parse } from "./json.js";

const STORED = "planwright-work";

/** What a reload must not lose. It lives as long as the tab. @type {Work} */
const work = { typed: {}, drafts: {}, keys: {}, ...parse(sessionStorage.getItem(STORED) ?? "{}") };

/** @returns {Visit} */
export function newVisit() {
  return { options: new Map(), actions: new Map(), seen: new Map(), hasDecided: false };
}

export const state = {
  address: "",
  work,
  /** Forgotten when another screen is opened. */
  visit: newVisit(),
  /** What the server has said, by the name under which a screen needs it. @type {Map<string, Load<unknown>>} */
  loads: new Map(),
  /** Counts of the events heard: about each run, about anything, and of the times when anything may have changed. */
  news: { runs: /** @type {Map<string, number>} */ (new Map()), all: 0, refreshes: 0 },
  isSignedOut: false,
  isOffline: false,
  isUnsaved: false,
};

let draw = () => {};
/** @type {{at: number, timer: number} | undefined} */
let planned;

/** @param {() => void} how */
export function drawWith(how) {
  draw = how;
}

/** For what a person does, which is on the screen before their next press. @param {() => unknown} alter */
export function change(alter = () => {}) {
  alter();
  clearTimeout(planned?.timer);
  planned = undefined;
  draw();
}

/** As `change`, for a change to `state.work`. @param {(work: Work) => unknown} alter */
export function keep(alter) {
  change(() => {
    alter(work);
    try {
      sessionStorage.setItem(STORED, JSON.stringify(work));
      state.isUnsaved = false;
    } catch {
      // An older copy must not come back in its place.
      sessionStorage.removeItem(STORED);
      state.isUnsaved = true;
    }
  });
}

/** For what comes from the server, which may be many things at once. @param {number} millis */
export function drawIn(millis) {
  const at = Date.now() + millis;
  if (planned && planned.at <= at) return;
  clearTimeout(planned?.timer);
  planned = { at, timer: setTimeout(() => change(), millis) };
}

/** A number that grows at this pace, with a drawing each time. @param {number} millis */
export function every(millis) {
  drawIn(millis - (Date.now() % millis));
  return Math.floor(Date.now() / millis);
}

/** @param {Name} name */
export function idOf(name) {
  return JSON.stringify(name);
}

/** How a part of the screen is set, such as whether it is open. @template T @param {Name} name @param {T} usual @returns {T} */
export function option(name, usual) {
  return /** @type {T} */ (state.visit.options.get(idOf(name)) ?? usual);
}

/** @param {Name} name @param {unknown} value */
export function setOption(name, value) {
  change(() => state.visit.options.set(idOf(name), value));
}

/**
 * All the items that were there since this screen was opened. One that has gone keeps its place, so that no other slides
 * under the pointer.
 * @template T @param {Name} name @param {T[]} items @param {(item: T) => string} keyOf
 */
export function inTheirPlaces(name, items, keyOf) {
  const seen = /** @type {Map<string, T>} */ (state.visit.seen.get(idOf(name)) ?? new Map());
  state.visit.seen.set(idOf(name), seen);
  for (const item of items) seen.set(keyOf(item), item);
  const present = new Set(items.map(keyOf));
  return [...seen].map(([key, item]) => ({ key, item, isThere: present.has(key) }));
}
