// The table of real calls that a person approves, in which rows can be unticked.

import { decision, failure, isBusy } from "../acting.js";
import { post } from "../api.js";
import { count, h, pager } from "../dom.js";
import { tick, type, typed } from "../fields.js";
import { drawStake } from "../plan/stakes.js";

const PAGE = 200;

/** @param {FieldChange} change */
function change({ field, old, new: given, name, old_name: oldName }) {
  const [before, after] = [JSON.stringify(old), JSON.stringify(given)];
  return h(
    "div",
    {},
    `${field}: `,
    old !== undefined && before !== after && [h("del", {}, before), oldName !== undefined && ` (${oldName})`, " → "],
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
  // The rows that are left out are kept as typed text is, since a reload must not tick them again.
  const [name, kept] = [
    ["review", id],
    ["review", id, "left out"],
  ];
  /** @type {Set<number>} */
  const leftOut = new Set(JSON.parse(typed(kept) ?? "[]"));
  /** @param {number[]} numbers */
  const leaveOut = (numbers) =>
    type(
      kept,
      isBusy(name) ? (typed(kept) ?? "[]") : JSON.stringify(numbers.toSorted((one, other) => one - other)),
      "[]",
    );
  const toggle = (/** @type {number} */ row) => () =>
    leaveOut(leftOut.has(row) ? [...leftOut].filter((other) => other !== row) : [...leftOut, row]);
  /** @param {string} verdict @param {object} body */
  const decide = (verdict, body) => (/** @type {string} */ key) => post(`runs/${id}/${verdict}`, body, key);

  const [hasRecords, hasTools] = [rows.some((row) => row.record), rows.some((row) => row.tool !== rows[0].tool)];
  /** @param {CallRow} row */
  const line = (row) =>
    h(
      "tr",
      { key: row.row, class: leftOut.has(row.row) ? "left-out" : undefined },
      h(
        "th",
        { scope: "row" },
        tick(row.row, !leftOut.has(row.row), toggle(row.row), { disabled: !mayDecide, "aria-label": `Row ${row.row}` }),
      ),
      hasTools && h("td", {}, h("code", {}, row.tool)),
      hasRecords && h("td", {}, named(row.record)),
      h("td", {}, row.changes.map(change), drawStake(row)),
    );
  const all = tick("All", leftOut.size === 0, () => leaveOut(leftOut.size ? [] : rows.map(({ row }) => row)), {
    disabled: !mayDecide,
  });
  const head = [all, hasTools && "Tool", hasRecords && "Record", "Values"]
    .filter(Boolean)
    .map((text) => h("th", { scope: "col" }, text));
  const reasons = [...new Map(rows.map((row) => [row.step, row]))].map(([step, { tool, reason }]) =>
    h("p", {}, h("strong", {}, `${step} calls `, h("code", {}, tool), ": "), reason),
  );
  const { start, end, controls } = pager([...name, "page"], rows.length, PAGE);
  const calls = count(rows.length, "call");
  const label = leftOut.size ? `Allow ${rows.length - leftOut.size} of ${calls}` : `Allow ${calls}`;
  return h(
    "section",
    { key: id, class: "card padded warn review" },
    h("h2", {}, "These changes need your consent"),
    reasons,
    h(
      "div",
      { class: "table", tabindex: 0 },
      h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows.slice(start, end).map(line))),
    ),
    controls,
    failure(name),
    mayDecide
      ? h(
          "div",
          { class: "actions" },
          decision(label, name, decide("approve", { leave_out: [...leftOut] }), { class: "primary" }),
          decision("Reject", name, decide("reject", {})),
        )
      : h("p", { class: "muted" }, "Only the approver's token can decide."),
  );
}
