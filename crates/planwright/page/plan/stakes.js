// What a step or a call does to files.

import { block, h } from "../dom.js";

const MOST_LINES = 5000;

/** @param {string} diff */
export function drawDiff(diff) {
  const lines = diff.trimEnd().split("\n");
  const shown = lines.slice(0, MOST_LINES).map((text) => h("span", { "data-change": text[0] }, `${text}\n`));
  return block([shown, lines.slice(MOST_LINES).join("\n")]);
}

/** @param {Stake} stake */
export function drawStake({ effects = [], diff }) {
  const lines = effects.map((effect) => h("p", {}, h("strong", {}, effect)));
  return effects.length > 0 && h("div", { class: "stake" }, lines, diff && drawDiff(diff));
}
