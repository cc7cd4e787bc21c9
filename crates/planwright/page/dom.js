// Describes elements. A string only ever becomes a text node, so no request, description or output can be markup.

import { option, setOption } from "./state.js";
import { h as describe } from "./vendor/preact.js";

/** Characters that could hide or reverse a part of what a person approves. */
const UNSEEN = /[^\P{Cc}\n\r\t]|[\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

/** @param {Child} child @returns {Child} */
function visible(child) {
  if (Array.isArray(child)) return child.map(visible);
  return typeof child === "string"
    ? child.replace(UNSEEN, (found) => `\\u{${found.codePointAt(0)?.toString(16)}}`)
    : child;
}

/** @param {string} tag @param {Attributes} attributes @param {...Child} children */
export function h(tag, attributes = {}, ...children) {
  return describe(tag, attributes, visible(children));
}

/** @param {"warn" | "bad" | "good"} tone @param {...Child} children */
export function notice(tone, ...children) {
  return h("p", { class: `notice ${tone}`, role: "status" }, children);
}

/** @param {string} run @param {string} label */
export function linkTo(run, label) {
  return h("a", { href: `#/runs/${run}` }, label);
}

/** @param {unknown} error */
export function problem(error) {
  const { run } = /** @type {{body?: FailureBody}} */ (error).body ?? {};
  const text = error instanceof Error ? error.message : String(error);
  return h("p", { class: "notice bad", role: "alert" }, text, run && [" ", linkTo(run, "See the run")]);
}

/** Text that may be long, and can be scrolled by keyboard. @param {Child} text @param {Attributes} attributes */
export function block(text, attributes = {}) {
  return h("pre", { tabindex: 0, ...attributes }, text);
}

/** Its content is drawn, and so fetched, only while it is open. @param {Name} name @param {Child} label @param {() => Child} draw */
export function disclosure(name, label, draw, isOpenAtFirst = false) {
  const open = option(name, isOpenAtFirst);
  const onClick = (/** @type {Event} */ event) => {
    event.preventDefault();
    setOption(name, !open);
  };
  return h("details", { open }, h("summary", { onClick }, label), open && draw());
}

/** Which part of a long list is shown, and the buttons for another. @param {Name} name @param {number} total @param {number} size */
export function pager(name, total, size) {
  const last = Math.max(0, Math.ceil(total / size) - 1);
  const page = Math.min(option(name, 0), last);
  const [start, end] = [page * size, Math.min(total, (page + 1) * size)];
  /** @param {string} label @param {number} wanted */
  const turn = (label, wanted) =>
    h(
      "button",
      { type: "button", "aria-disabled": wanted === page || undefined, onClick: () => setOption(name, wanted) },
      label,
    );
  const place = `${(start + 1).toLocaleString()} to ${end.toLocaleString()} of ${total.toLocaleString()}`;
  const turns = [
    turn("First", 0),
    turn("Previous", Math.max(0, page - 1)),
    turn("Next", Math.min(last, page + 1)),
    turn("Last", last),
  ];
  return {
    start,
    end,
    last,
    controls:
      last > 0 && h("div", { class: "actions pager" }, h("span", { class: "muted", role: "status" }, place), turns),
  };
}

/** @param {string} name */
export function status(name) {
  return h("span", { class: "status", "data-status": name }, name.replaceAll("_", " "));
}

/** @param {string} name @param {boolean} isDeclared */
export function effect(name, isDeclared) {
  return h("span", { class: "effect", "data-effect": name }, isDeclared ? name : `${name} (assumed)`);
}

/** @param {[string, Child][]} pairs */
export function definitions(pairs) {
  const pair = (/** @type {[string, Child]} */ [name, value]) =>
    h("div", { key: name }, h("dt", {}, name), h("dd", {}, value));
  return pairs.length > 0 && h("dl", {}, pairs.map(pair));
}

/** A value as it is, which scrolls if it is long. @param {string} text @param {Attributes} attributes */
export function code(text, attributes = {}) {
  const isLong = text.length > 400 || text.split("\n", 9).length > 8;
  return isLong ? block(text, attributes) : h("code", attributes, text);
}

/** @param {Record<string, Json>} values */
export function namedValues(values) {
  return definitions(Object.entries(values).map(([name, value]) => [name, code(JSON.stringify(value))]));
}

/** @param {number} millis */
export function duration(millis) {
  if (millis < 1000) return `${Math.round(millis)} ms`;
  return millis < 120_000 ? `${(millis / 1000).toFixed(1)} s` : `${Math.round(millis / 60_000)} min`;
}

/** @param {number} number @param {string} noun */
export function count(number, noun) {
  return `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {Usage} usage */
export function cost(usage) {
  const tokens = count(usage.input_tokens + usage.output_tokens, "token");
  return `${count(usage.calls, "model call")}, ${tokens}, ${duration(usage.duration_ms)}`;
}

const MOMENTS = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "short" });

/** @param {string} time */
export function moment(time) {
  return h("time", { datetime: time }, MOMENTS.format(new Date(time)));
}

/** @param {string} selector */
export function focus(selector) {
  /** @type {HTMLElement | null} */ (document.querySelector(selector))?.focus();
}
