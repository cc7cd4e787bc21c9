// Builds elements. A string only ever becomes a text node, so no request, description or output can be markup.

/** Characters that could hide or reverse a part of what a person approves. */
const UNSEEN = /[^\P{Cc}\n\r\t]|[\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

/** @param {Child} child @returns {(Node | string)[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child instanceof Node) return [child];
  if (child === false || child === null || child === undefined) return [];
  return [String(child).replace(UNSEEN, (found) => `\\u{${found.codePointAt(0)?.toString(16)}}`)];
}

/** @param {Element} element @param {...Child} children */
export function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
}

/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes */

/** @template {Element} T @param {T} element @param {Attributes} attributes @param {Child[]} children */
function dressed(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, children);
  return element;
}

/** @template {keyof HTMLElementTagNameMap} K @param {K} tag @param {Attributes} attributes @param {...Child} children */
export function h(tag, attributes = {}, ...children) {
  return dressed(document.createElement(tag), attributes, children);
}

/** @template {keyof SVGElementTagNameMap} K @param {K} tag @param {Attributes} attributes @param {...Child} children */
export function svg(tag, attributes = {}, ...children) {
  return dressed(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {unknown} error */
export function problem(error) {
  const run = error instanceof Error && "run" in error && error.run;
  const link = typeof run === "string" && [". ", h("a", { href: `#/runs/${run}` }, "See the run")];
  return h("p", { class: "notice bad", role: "alert" }, error instanceof Error ? error.message : String(error), link);
}

/**
 * Does the work of a control once at a time, and shows a failure beside it.
 * @param {HTMLElement} control @param {() => Promise<unknown>} work
 */
async function attempt(control, work) {
  if (control.ariaBusy === "true") return;
  const place = control.closest(".actions") ?? control;
  if (place.nextElementSibling?.role === "alert") place.nextElementSibling.remove();
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    place.after(problem(error));
  } finally {
    control.ariaBusy = null;
  }
}

/**
 * The second half of a double click, or a key that is held, may land on a button that the first press put there.
 * @param {string} label @param {() => Promise<unknown>} work @param {Attributes} attributes
 */
export function button(label, work, attributes = {}) {
  const control = h("button", { type: "button", ...attributes }, label);
  control.addEventListener("click", (event) => event.detail > 1 || attempt(control, work));
  control.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
  return control;
}

/** @param {Attributes} attributes @param {() => Promise<unknown>} work @param {...Child} children */
export function form(attributes, work, ...children) {
  const control = h("form", attributes, children);
  control.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(control, work);
  });
  return control;
}

/** @param {string} name */
export function status(name) {
  return h("span", { class: "status", "data-status": name }, name.replaceAll("_", " "));
}

/** @param {string} name @param {boolean} isDeclared */
export function effect(name, isDeclared) {
  return h("span", { class: "effect", "data-effect": name }, isDeclared ? name : `${name} (assumed)`);
}

/** @param {number} millis */
export function duration(millis) {
  if (millis < 1000) return `${Math.round(millis)} ms`;
  return millis < 120_000 ? `${(millis / 1000).toFixed(1)} s` : `${Math.round(millis / 60_000)} min`;
}

/** @param {number} number @param {string} noun */
export function count(number, noun) {
  return `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {Usage} usage */
export function cost(usage) {
  const tokens = count(usage.input_tokens + usage.output_tokens, "token");
  return `${count(usage.calls, "model call")}, ${tokens}, ${duration(usage.duration_ms)}`;
}

/** @param {string} time */
export function moment(time) {
  return h("time", { datetime: time }, new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }));
}

/**
 * Calls made while the work is under way become one more call after it. The stream reports a lost server.
 * @param {() => Promise<unknown>} work @param {number} pause
 */
export function coalesced(work, pause) {
  let isBusy = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isBusy) return;
    isBusy = true;
    while (isWanted) {
      isWanted = false;
      await work().catch(console.warn);
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
    isBusy = false;
  };
}

/**
 * Redraws a place only when what it shows has changed, so that typing, focus and scrolling survive.
 * @param {HTMLElement} place @param {unknown} facts @param {() => Child} draw
 */
export function redraw(place, facts, draw) {
  const key = JSON.stringify(facts);
  if (drawnFrom.get(place) === key) return;
  drawnFrom.set(place, key);
  fill(place, draw());
}

/** @type {WeakMap<HTMLElement, string>} */
const drawnFrom = new WeakMap();
