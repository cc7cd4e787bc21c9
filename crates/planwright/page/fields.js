// Fields, whose text is a part of the state. So it outlives a drawing, a reload, and a visit to another screen.

import { h } from "./dom.js";
import { idOf, keep, state } from "./state.js";

/** What was typed under this name, where that is not what the field began with. @param {Name} name @returns {string | undefined} */
export function typed(name) {
  return state.work.typed[idOf(name)];
}

/** @param {Name} name @param {string} text @param {string} start */
export function type(name, text, start = "") {
  keep((work) => {
    if (text === start) delete work.typed[idOf(name)];
    else work.typed[idOf(name)] = text;
  });
}

/** All that was typed under names that begin so. @param {Name} scope @returns {Typed[]} */
export function typedIn(scope) {
  const start = `${idOf(scope).slice(0, -1)},`;
  const own = Object.entries(state.work.typed).filter(([id]) => id.startsWith(start));
  return own.map(([id, text]) => ({ name: JSON.parse(id), text }));
}

/** Once it has been used. What was typed again meanwhile stays. @param {Typed[]} used */
export function clear(used) {
  keep((work) => {
    for (const { name } of used.filter(({ name, text }) => typed(name) === text)) delete work.typed[idOf(name)];
  });
}

/** @param {Event} event */
export function entered(event) {
  return /** @type {HTMLInputElement} */ (event.target).value;
}

/** Enter submits the form while the field has one line. @param {KeyboardEvent} event */
function submitOnEnter(event) {
  const field = /** @type {HTMLTextAreaElement} */ (event.target);
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || field.value.includes("\n") || !field.form) return;
  event.preventDefault();
  if (!event.repeat) field.form.requestSubmit();
}

/**
 * @typedef {object} Field
 * @property {Name} name
 * @property {Child} label
 * @property {string} [start]
 * @property {Child} [hint]
 * @property {string[]} [choices] The only values that it takes.
 * @property {Child} [beside]
 * @property {Attributes} [attributes]
 */

/** @param {Field} field */
export function field({ name, label, start = "", hint, choices = [], beside, attributes = {} }) {
  const [id, value] = [encodeURIComponent(idOf(name)), typed(name) ?? start];
  const onInput = (/** @type {Event} */ event) => type(name, entered(event), start);
  const common = { id, value, onInput, "aria-describedby": hint ? `${id}-hint` : undefined, ...attributes };
  const offered = [...new Set(["", ...choices, value])].map((one) =>
    h("option", { key: one, value: one }, one || "(not set)"),
  );
  const free = attributes.list ? h("input", common) : h("textarea", { rows: 1, onKeyDown: submitOnEnter, ...common });
  return h(
    "div",
    { class: "field" },
    h("label", { for: id }, label),
    h("div", { class: "row" }, choices.length ? h("select", common, offered) : free, beside),
    hint && h("p", { class: "hint", id: `${id}-hint` }, hint),
  );
}

/** @param {Child} label @param {boolean} checked @param {() => unknown} onChange @param {Attributes} attributes */
export function tick(label, checked, onChange, attributes = {}) {
  return h("label", { class: "tick" }, h("input", { type: "checkbox", checked, onChange, ...attributes }), label);
}
