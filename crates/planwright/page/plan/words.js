// The request, with each word marked by what it became.

import { post } from "../api.js";
import { h } from "../dom.js";

/** @type {Record<string, string>} */
const CAPTIONS = {
  action: "action",
  value: "value",
  place: "place",
  operator: "selects",
  condition: "condition",
  reference: "earlier result",
  unused: "not used",
};

/** @param {Plan} plan @returns {Promise<Mark[]>} */
export async function marksOf(plan) {
  if (!plan.request) return [];
  /** @type {{marks: Mark[]}} */
  const { marks } = await post("plans/words", { plan });
  return marks;
}

/** Where the planner cannot tell, only the words of the plan's gaps are marked. @param {Plan} plan @param {Mark[]} known */
export function markedRequest({ request = "", gaps }, known) {
  const marks = known.length ? known : gaps.map(({ text }) => ({ words: text, role: "unused" }));
  /** @type {Child[]} */
  const parts = [];
  let rest = request;
  for (const { words, role } of marks) {
    const at = rest.indexOf(words);
    if (at < 0) continue;
    const marked = !CAPTIONS[role]
      ? words
      : h(
          role === "unused" ? "mark" : "span",
          { "data-role": role },
          h("span", {}, words),
          h("small", {}, CAPTIONS[role]),
        );
    parts.push(rest.slice(0, at), marked);
    rest = rest.slice(at + words.length);
  }
  return parts.length > 0 && h("p", { class: "marked" }, parts, rest);
}
