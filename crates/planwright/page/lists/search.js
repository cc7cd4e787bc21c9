// The search field of a list, whose words are in the address.

import { address, setQuery } from "../address.js";
import { h } from "../dom.js";
import { entered } from "../fields.js";
import { setOption } from "../state.js";

export function searchedWords() {
  return address().query.get("words") ?? "";
}

/** @param {string} label @param {Name} pager Which goes back to its first page. @param {Attributes} attributes */
export function searchField(label, pager, attributes = {}) {
  const onInput = (/** @type {Event} */ event) => {
    setQuery({ words: entered(event) });
    setOption(pager, 0);
  };
  return h(
    "div",
    { class: "row" },
    h("input", {
      type: "search",
      "aria-label": label,
      placeholder: label,
      value: searchedWords(),
      onInput,
      ...attributes,
    }),
  );
}
