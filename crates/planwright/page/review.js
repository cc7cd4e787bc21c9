// The table of real calls that a person approves, in which rows can be unticked.

import { post } from "./api.js";
import { decision } from "./deciding.js";
import { count, fill, h } from "./dom.js";
import { drawStake } from "./stakes.js";

/** @param {FieldChange} change */
function change({ field, old, new: given, name }) {
  const [before, after] = [JSON.stringify(old), JSON.stringify(given)];
  return h(
    "div",
    {},
    `${field}: `,
    old !== undefined && before !== after && [h("del", {}, before), " → "],
    h("ins", {}, after),
    name !== undefined && ` (${name})`,
    before === after && h("span", { class: "muted" }, " (as it is)"),
  );
}

/** @param {CallRow["record"]} record */
function named(record) {
  if (!record) return null;
  const facts = [`${record.argument}: ${JSON.stringify(record.id)}`, record.date].filter(Boolean);
  return [h("strong", {}, record.title), h("div", { class: "muted" }, facts.join(" · "))];
}

/** @param {StepRequest} request @param {boolean} mayDecide */
export function review({ id, rows }, mayDecide) {
  /** @type {Set<number>} */
  const leftOut = new Set();
  const choice = decision();
  /** @param {string} key */
  const approve = (key) => post(`runs/${id}/approve`, { leave_out: [...leftOut] }, key);
  const allow = choice("Allow", approve, { class: "primary" });
  /** @param {number} row */
  const tick = (row) => {
    const box = h("input", { type: "checkbox", checked: true, disabled: !mayDecide, "aria-label": `Row ${row}` });
    box.addEventListener("change", () => {
      if (box.checked) leftOut.delete(row);
      else leftOut.add(row);
      fill(allow, leftOut.size ? `Allow ${rows.length - leftOut.size} of ${count(rows.length, "call")}` : "Allow");
    });
    return h("label", {}, box, String(row));
  };
  const hasRecords = rows.some((row) => row.record);
  /** @param {CallRow} row */
  const line = (row) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, tick(row.row)),
      h("td", {}, h("code", {}, row.tool)),
      hasRecords && h("td", {}, named(row.record)),
      h("td", {}, row.changes.map(change), drawStake(row)),
    );
  const headings = ["Row", "Tool", ...(hasRecords ? ["Record"] : []), "Values"];
  const head = headings.map((text) => h("th", { scope: "col" }, text));
  const reasons = [...new Map(rows.map((row) => [row.step, row.reason]))];
  return h(
    "div",
    { class: "notice warn" },
    reasons.map(([step, reason]) => h("p", {}, h("strong", {}, `${step} needs your consent: `), reason)),
    h(
      "div",
      { class: "review", tabindex: 0 },
      h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows.map(line))),
    ),
    mayDecide &&
      h(
        "div",
        { class: "actions" },
        allow,
        choice("Reject", (key) => post(`runs/${id}/reject`, {}, key)),
      ),
  );
}
