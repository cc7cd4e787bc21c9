// The buttons of one decision, of which only one counts, and only once.

import { button } from "./dom.js";

/** `crypto.randomUUID` is missing where the page is not served over TLS or from this machine. */
export function newKey() {
  return [...crypto.getRandomValues(new Uint32Array(4))].join("-");
}

/** Every press sends the same key, so that one after a lost reply repeats and reverses nothing. */
export function decision(key = newKey()) {
  /** @type {HTMLElement[]} */
  const controls = [];
  /** @param {string | null} state */
  const markBusy = (state) => {
    for (const control of controls) control.ariaBusy = state;
  };
  /** @param {string} label @param {(key: string) => Promise<unknown>} work @param {import("./dom.js").Attributes} attributes */
  return (label, work, attributes = {}) => {
    const alone = () => {
      markBusy("true");
      return work(key).finally(() => markBusy(null));
    };
    const control = button(label, alone, attributes);
    controls.push(control);
    return control;
  };
}
