// Fields whose text counts whichever button is pressed next, so that nothing typed is lost or passed over.

import { form, h } from "./dom.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement} Field */

/** @param {() => Promise<unknown>} afterwards Follows a submission, once every changed field has been sent. */
export function typing(afterwards) {
  /** @type {Map<Field, {sent: string, send: (value: string) => Promise<unknown>}>} */
  const fields = new Map();

  /** Gives the fields that had changed. */
  async function sendAll() {
    // Sending one may redraw the others, so all are read first.
    const changed = [...fields].filter(([field, { sent }]) => field.isConnected && field.value !== sent);
    for (const [field, entry] of changed) {
      await entry.send(field.value);
      entry.sent = field.value;
    }
    return changed.map(([field]) => field);
  }

  /** @param {string} label @param {Field} field @param {string} action @param {(value: string) => Promise<unknown>} send */
  function row(label, field, action, send) {
    fields.set(field, { sent: field.value, send });
    const submit = () => sendAll().then(afterwards);
    return form(
      { class: field.required ? "row ask" : "row" },
      submit,
      h("label", {}, label, field),
      h("button", {}, action),
    );
  }

  /** @param {Question} asked @param {(value: string) => Promise<unknown>} answer */
  const question = (asked, answer) => row(asked.question, h("input", { required: true }), "Answer", answer);
  return { sendAll, row, question };
}

/** JSON where the text is that, and otherwise the text. @param {string} text @returns {Json} */
export function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
