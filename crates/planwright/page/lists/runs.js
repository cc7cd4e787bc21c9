// The inbox and the history. What narrows a list is in the address, so that a link or the way back keeps it.

import { address, setQuery } from "../address.js";
import { get } from "../api.js";
import { effect, h, moment, status } from "../dom.js";
import { entered } from "../fields.js";
import { lastKnown, loaded, need, news } from "../loading.js";
import { every } from "../state.js";
import { confirmations, waitingCalls } from "./gate.js";

const PAGE = 50;
const MOST_COUNTED = 99;
const STATUSES = ["awaiting_approval", "running", "waiting", "succeeded", "failed", "rejected", "cancelled"];

/** @param {RunLine} run */
function runLink(run) {
  const shown = run.tools?.slice(0, 3).join(", ");
  const tools = run.tools && run.tools.length > 3 ? `${shown} and ${run.tools.length - 3} more` : shown;
  const inputs = Object.entries(run.inputs ?? {}).map(([name, value]) => `${name}: ${value}`);
  const details = [
    run.plan_name !== run.title && run.plan_name,
    ...inputs,
    tools,
    ...(run.needs?.slice(0, 3) ?? []),
  ].filter(Boolean);
  const link = h(
    "a",
    { href: `#/runs/${run.run}` },
    status(run.interrupted ? "interrupted" : run.status),
    run.effect && effect(run.effect, true),
    h("span", { class: "words" }, run.title, details.length > 0 && h("span", { class: "needs" }, details.join(" · "))),
    h("code", { class: "muted" }, run.run),
    moment(run.created_at),
  );
  return h("li", { key: run.run }, link);
}

/** @param {string} path @param {import("../api.js").Query} filter @param {string} empty */
function runList(path, filter, empty) {
  const pages = Number(address().query.get("pages")) || 1;
  async function fetch() {
    /** @type {RunPage[]} */
    const all = [];
    do all.push(await get(path, { ...filter, limit: PAGE, cursor: all.at(-1)?.next }));
    while (all.length < pages && all.at(-1)?.next);
    return { runs: all.flatMap((page) => page.runs), next: all.at(-1)?.next };
  }
  // A process that is killed sends no event.
  const isLive = /** @type {RunPage | undefined} */ (lastKnown([path]))?.runs.some((run) => run.status === "running");
  const load = need([path], [filter, pages, news(), isLive && every(3000)], fetch);
  const older = h("button", { type: "button", onClick: () => setQuery({ pages: String(pages + 1) }) }, "Show older");
  return loaded(load, ({ runs, next }) =>
    h(
      "div",
      { tabindex: -1 },
      h("ul", { class: "card list" }, runs.length ? runs.map(runLink) : h("li", { class: "empty" }, empty)),
      next && older,
    ),
  );
}

/** Empty where nothing waits. @param {Caller} caller */
export function waitingCount(caller) {
  /** @type {Load<RunPage>} */
  const { value } = need(["waiting"], news(), () => get("inbox", { limit: MOST_COUNTED }));
  const waiting = (value?.runs.length ?? 0) + waitingCalls(caller).length;
  return waiting ? `${waiting}${value?.next ? "+" : ""}` : "";
}

/** @param {Caller} caller */
export function inbox(caller) {
  return [h("h1", {}, "Inbox"), confirmations(caller), runList("inbox", {}, "No run waits for you.")];
}

/** A day begins and ends by this browser's clock. @param {string | null} day @param {string} time */
function instant(day, time) {
  const date = new Date(`${day}T${time}`);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString();
}

export function history() {
  const { query } = address();
  /** @param {string} name @param {string} label @param {string} tag @param {Attributes} attributes @param {Child} [children] */
  const control = (name, label, tag, attributes, children) => {
    const onInput = (/** @type {Event} */ event) => setQuery({ [name]: entered(event), pages: "" });
    const shown = h(tag, { id: name, value: query.get(name) ?? "", onInput, ...attributes }, children);
    return h("div", { class: "field" }, h("label", { for: name }, label), shown);
  };
  /** @type {Load<SavedPlans>} */
  const { value: saved } = need(["saved"], null, () => get("saved"));
  const statuses = ["", ...STATUSES].map((name) => h("option", { value: name }, name.replace("_", " ") || "any"));
  const [words, status, plan] = ["words", "status", "plan"].map((name) => query.get(name) ?? "");
  const filter = {
    query: words,
    status,
    plan,
    since: instant(query.get("from"), "00:00"),
    until: instant(query.get("to"), "23:59:59.999"),
  };
  return [
    h("h1", {}, "History"),
    h(
      "div",
      { class: "filters", role: "search" },
      control("words", "Words", "input", { type: "search", placeholder: "In the request or the inputs" }),
      control("status", "Status", "select", {}, statuses),
      control("plan", "Plan", "input", { list: "saved" }),
      control("from", "From", "input", { type: "date" }),
      control("to", "To", "input", { type: "date" }),
      h(
        "datalist",
        { id: "saved" },
        saved?.plans.map(({ name }) => h("option", { value: name })),
      ),
    ),
    runList("runs", filter, "There are no such runs."),
  ];
}
