// Files that a person takes away.

import { asText } from "../json.js";

/** A spreadsheet takes a cell that begins so for a formula, also after spaces. */
const FORMULA = /^[\t\r\n]|^\s*[=+\-@＝＋－＠]/;
const NUMBER = /^-\d+(\.\d+)?(e[+-]?\d+)?$/i;

/** @param {string} name @param {string} text */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {Fields} record @param {string} column */
export function cellOf(record, column) {
  return Object.hasOwn(record, column) && record[column] !== null ? asText(record[column]) : "";
}

/** With a byte order mark, by which a spreadsheet knows UTF-8. @param {string[]} columns @param {Fields[]} records */
export function csv(columns, records) {
  /** @param {string} text */
  const cell = (text) => {
    const harmless = FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text;
    // Where a spreadsheet splits at semicolons or tabs, a formula could begin after one.
    return /[",;\t\r\n]/.test(harmless) ? `"${harmless.replaceAll('"', '""')}"` : harmless;
  };
  const rows = [columns, ...records.map((record) => columns.map((column) => cellOf(record, column)))];
  return `\ufeff${rows.map((row) => `${row.map(cell).join(",")}\r\n`).join("")}`;
}
