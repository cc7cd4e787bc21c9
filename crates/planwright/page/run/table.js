// Records as a table that sorts, and that can be downloaded.

import { count, h, pager } from "../dom.js";
import { isObject } from "../json.js";
import { option, setOption } from "../state.js";
import { cellOf, csv, download } from "./download.js";

const PAGE = 100;
const MOST_COLUMNS = 60;
const CELL_CHARS = 300;
const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;
const ALPHABET = new Intl.Collator([], { numeric: true });

/** @typedef {{value: Json, records: Fields[], columns: string[], rest: Fields, sorted?: {order: string, records: Fields[]}}} Table */

/** Finding and sorting the records is too slow to do at each drawing. @type {WeakMap<object, Table | undefined>} */
const tables = new WeakMap();

/** A list, or the one list that an object wraps. @param {Json} value @returns {{items: Json[], rest: Fields} | undefined} */
function listIn(value) {
  if (Array.isArray(value)) return { items: value, rest: {} };
  if (!isObject(value)) return undefined;
  const lists = Object.entries(value).filter(
    ([, field]) => Array.isArray(field) && (field.every(isObject) || Object.keys(value).length === 1),
  );
  const rest = Object.fromEntries(Object.entries(value).filter(([name]) => name !== lists[0]?.[0]));
  return lists.length === 1 ? { items: /** @type {Json[]} */ (lists[0][1]), rest } : undefined;
}

/** The records of all calls of a `for_each`, if each call gave records and nothing else. @param {Json} outputs */
function joined(outputs) {
  const lists = Array.isArray(outputs) ? outputs.map(listIn) : [undefined];
  const areRecords = lists.every((list) => list?.items.every(isObject) && !Object.keys(list.rest).length);
  return areRecords ? lists.flatMap((list) => list?.items ?? []) : outputs;
}

/** @param {Json | undefined} value @param {boolean} isOfManyCalls */
export function tableOf(value, isOfManyCalls) {
  if (typeof value !== "object" || value === null) return undefined;
  if (!tables.has(value)) {
    const list = listIn(isOfManyCalls ? joined(value) : value);
    const records = list?.items.map((item) => (isObject(item) ? item : { value: item })) ?? [];
    const columns = [...new Set(records.flatMap(Object.keys))];
    tables.set(value, list && { value, records, columns, rest: list.rest });
  }
  return tables.get(value);
}

/** Empty cells come last either way. @param {Table} table @param {string} column @param {number} sign */
function sorted(table, column, sign) {
  const order = `${sign} ${column}`;
  if (sign && table.sorted?.order !== order) {
    const keyed = table.records.map((record) => ({ record, text: cellOf(record, column) }));
    const isNumeric = keyed.every(({ text }) => !text || NUMBER.test(text));
    keyed.sort(
      ({ text: one }, { text: other }) =>
        Number(!one) - Number(!other) ||
        sign * ((isNumeric && Number(one) - Number(other)) || ALPHABET.compare(one, other)),
    );
    table.sorted = { order, records: keyed.map(({ record }) => record) };
  }
  return (sign && table.sorted?.records) || table.records;
}

/** @param {Name} name @param {Table} table @param {string} file */
export function drawTable(name, table, file) {
  const [by, sign] = option([...name, "order"], /** @type {[string, number]} */ (["", 0]));
  const [records, columns] = [sorted(table, by, sign), table.columns.slice(0, MOST_COLUMNS)];
  const { start, end, controls } = pager([...name, "page"], records.length, PAGE);
  const heading = (/** @type {string} */ column) => {
    const own = column === by ? sign : 0;
    const onClick = () => {
      setOption([...name, "page"], 0);
      setOption([...name, "order"], [column, own > 0 ? -1 : 1]);
    };
    const order = own ? (own > 0 ? "ascending" : "descending") : undefined;
    return h(
      "th",
      { scope: "col", "aria-sort": order },
      h("button", { type: "button", onClick }, column || "(no name)"),
    );
  };
  /** @param {string} text */
  const cell = (text) =>
    h(
      "td",
      { class: NUMBER.test(text) ? "number" : undefined },
      text.length > CELL_CHARS ? `${text.slice(0, CELL_CHARS)}…` : text,
    );
  const rows = records.slice(start, end).map((record) =>
    h(
      "tr",
      {},
      columns.map((column) => cell(cellOf(record, column))),
    ),
  );
  const hidden = table.columns.length - columns.length;
  return [
    h(
      "div",
      { class: "table", tabindex: 0 },
      h("table", {}, h("thead", {}, h("tr", {}, columns.map(heading))), h("tbody", {}, rows)),
    ),
    controls,
    h(
      "div",
      { class: "actions" },
      h(
        "span",
        { class: "muted" },
        count(records.length, "record"),
        hidden > 0 && `; the downloads have ${count(hidden, "more column")}`,
      ),
      h(
        "button",
        { type: "button", onClick: () => download(`${file}.csv`, csv(table.columns, records)) },
        "Download CSV",
      ),
      h(
        "button",
        { type: "button", onClick: () => download(`${file}.json`, JSON.stringify(table.value, null, 2)) },
        "Download JSON",
      ),
    ),
  ];
}
