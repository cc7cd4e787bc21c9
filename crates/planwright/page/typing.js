// Fields whose text counts whichever button is pressed next, so that nothing typed is lost or passed over.

import { form, h } from "./dom.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement} Field */

/** A field that keeps line breaks. Enter submits its form while it has one line. @param {string} text */
export function lines(text) {
  const field = h("textarea", { rows: 1, class: "lines", title: "Shift+Enter starts a new line" });
  field.value = text;
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || field.value.includes("\n")) return;
    event.preventDefault();
    if (!event.repeat) field.form?.requestSubmit();
  });
  return field;
}

/** @template About @param {() => Promise<unknown>} submit Sends all that has changed. */
export function typing(submit) {
  /** @type {Map<Field, {drawn: string, about: About}>} */
  const fields = new Map();

  /** @param {string} label @param {Field} field @param {string} action @param {About} about */
  function row(label, field, action, about) {
    fields.set(field, { drawn: field.value, about });
    return form(
      { class: field.required ? "row ask" : "row" },
      submit,
      h("label", {}, label, field),
      h("button", {}, action),
    );
  }

  /** @param {Question} asked @param {About} about @param {string} [text] What was typed before a redraw. */
  function question(asked, about, text = "") {
    const field = lines("");
    field.required = true;
    const element = row(asked.question, field, "Answer", about);
    field.value = text;
    return element;
  }

  /** The fields on the page whose text is not what they were drawn with. */
  function changed() {
    const differing = [...fields].filter(([field, { drawn }]) => field.isConnected && field.value !== drawn);
    return differing.map(([field, { about }]) => ({ ...about, field, value: field.value }));
  }

  return { row, question, changed };
}
