// What a step or a call does to files.

import { h } from "./dom.js";

/** @param {string} diff */
export function drawDiff(diff) {
  /** @param {string} text */
  const line = (text) => h("span", { "data-change": text[0] }, `${text}\n`);
  return h("pre", { tabindex: 0 }, diff.trimEnd().split("\n").map(line));
}

/** @param {Stake} stake */
export function drawStake({ effects = [], diff }) {
  const lines = effects.map((effect) => h("p", {}, h("strong", {}, effect)));
  return effects.length > 0 && h("div", { class: "preview stake" }, lines, diff && drawDiff(diff));
}
