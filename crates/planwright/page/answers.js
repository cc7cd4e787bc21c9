// The questions of a stored run, whose half-typed answers survive a redraw.

import { post } from "./api.js";
import { newKey } from "./deciding.js";
import { fill, h, problem } from "./dom.js";
import { typing } from "./typing.js";

/**
 * @param {string} run
 * @param {(changes: Change[]) => Promise<boolean>} divert True if it has taken the answers elsewhere.
 * @param {() => Promise<unknown>} refresh
 */
export function answers(run, divert, refresh) {
  /** @type {Map<string, string>} */
  const unsent = new Map();
  const notice = h("div");
  /** @type {ReturnType<typeof typing<{step: string, path: string, action: "answer", name: string, key: string}>>} */
  const typed = typing(send);

  /** Sends all that was typed, and draws the plan with it. */
  async function send() {
    const changes = typed.changed();
    fill(notice);
    if (await divert(changes)) return;
    for (const [nth, { step, path, value, field, name, key }] of changes.entries()) {
      const argument = path.replace(/^\/(args\/)?/, "");
      try {
        await post(`runs/${run}/answer`, { step, argument, value, typed: true }, key);
      } catch (error) {
        // An earlier answer redraws the plan, and would take a message beside its field away.
        if (nth === 0) throw error;
        fill(notice, problem(error));
        break;
      }
      unsent.delete(name);
      field.value = "";
    }
    await refresh();
  }

  /** @param {string} step @param {Question} asked */
  function question(step, asked) {
    const name = JSON.stringify([step, asked]);
    const about = { step, path: asked.path, action: /** @type {const} */ ("answer"), name, key: newKey() };
    const element = typed.question(asked, about, unsent.get(name));
    element.addEventListener("input", () => unsent.set(name, element.querySelector("textarea")?.value ?? ""));
    return element;
  }

  return { notice, question, send, areTyped: () => typed.changed().length > 0 };
}
