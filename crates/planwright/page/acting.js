// Buttons and forms. Those that share a name do one thing at a time, and their failure is never lost from sight.

import { h, problem } from "./dom.js";
import { change, drawIn, idOf, keep, state } from "./state.js";

/** A second press that was meant for the last decision must not fall on the one that takes its place. */
const ARMING_MILLIS = 500;

/** @param {Name} name */
function actionOf(name) {
  const action = state.visit.actions.get(idOf(name)) ?? { drawnAt: Date.now() };
  state.visit.actions.set(idOf(name), action);
  return action;
}

/** @param {Name} name @param {() => Promise<unknown>} work */
export async function act(name, work) {
  const action = actionOf(name);
  if (action.isBusy) return;
  change(() => Object.assign(action, { isBusy: true, error: undefined }));
  const error = await work().then(
    () => undefined,
    (cause) => cause,
  );
  change(() => {
    Object.assign(action, { isBusy: false, error });
    state.news.refreshes += 1;
    // The person has gone to another screen meanwhile.
    if (error) state.visit.actions.set(idOf(name), action);
  });
}

/** @param {Child} label @param {boolean} isOff @param {() => unknown} press @param {Attributes} attributes */
function guarded(label, isOff, press, attributes) {
  // The second half of a double click, or a key that is held, may land on a button that the first press put there.
  const handlers = {
    onClick: (/** @type {MouseEvent} */ event) => isOff || event.detail > 1 || press(),
    onKeyDown: (/** @type {KeyboardEvent} */ event) => event.repeat && event.key === "Enter" && event.preventDefault(),
  };
  // A button that is `disabled` would drop the focus.
  return h("button", { type: "button", ...attributes, "aria-disabled": isOff || undefined, ...handlers }, label);
}

/** @param {Child} label @param {Name} name @param {() => Promise<unknown>} work @param {Attributes} attributes */
export function button(label, name, work, attributes = {}) {
  const isOff = Boolean(actionOf(name).isBusy || attributes["aria-disabled"]);
  return guarded(label, isOff, () => act(name, work), attributes);
}

/** `crypto.randomUUID` is missing where the page is not served over TLS or from this machine. */
export function newKey() {
  return [...crypto.getRandomValues(new Uint32Array(4))].join("-");
}

/** The same for every try, also after a reload, so that one after a lost reply repeats and reverses nothing. @param {Name} name */
export function keyOf(name) {
  keep(({ keys }) => {
    keys[idOf(name)] ??= newKey();
  });
  return state.work.keys[idOf(name)];
}

/**
 * One of the buttons of a decision, of which only one counts, and only once.
 * @param {Child} label @param {Name} name @param {(key: string) => Promise<unknown>} work False if it decided nothing.
 * @param {Attributes} attributes
 */
export function decision(label, name, work, attributes = {}) {
  const [action, { visit }] = [actionOf(name), state];
  const wait = visit.hasDecided ? action.drawnAt + ARMING_MILLIS - Date.now() : 0;
  if (wait > 0) drawIn(wait);
  const decide = async () => {
    visit.hasDecided = true;
    action.isDone = (await work(keyOf(name))) !== false;
  };
  return guarded(label, Boolean(action.isBusy || action.isDone) || wait > 0, () => act(name, decide), attributes);
}

/** @param {Name} name @param {() => Promise<unknown>} work @param {Attributes} attributes @param {...Child} children */
export function form(name, work, attributes, ...children) {
  const onSubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    act(name, work);
  };
  return h("form", { ...attributes, onSubmit }, children);
}

/** The button of the form of this name. @param {Child} label @param {Name} name @param {Attributes} attributes */
export function submit(label, name, attributes = {}) {
  return h("button", { ...attributes, "aria-disabled": actionOf(name).isBusy || undefined }, label);
}

/** @param {Name} name */
export function failure(name) {
  const action = actionOf(name);
  action.isShown = true;
  return Boolean(action.error) && problem(action.error);
}

/** @param {Name} name */
export function dismiss(name) {
  change(() => Object.assign(actionOf(name), { error: undefined }));
}

/** @param {Name} name */
export function isBusy(name) {
  return Boolean(actionOf(name).isBusy);
}

/** Called after the screen is drawn: the failures that have no place on it, such as one whose button has gone. */
export function strayFailures() {
  return [...state.visit.actions].flatMap(([key, action]) => {
    const isStray = action.error && !action.isShown;
    action.isShown = false;
    const onClick = () => dismiss(JSON.parse(key));
    return isStray
      ? [h("div", { key, class: "stray" }, problem(action.error), h("button", { onClick }, "Dismiss"))]
      : [];
  });
}
