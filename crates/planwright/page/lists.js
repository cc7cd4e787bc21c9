// The inbox, the history and the catalog.

import { get } from "./api.js";
import { button, coalesced, count, effect, fill, h, moment, problem, status } from "./dom.js";

import { confirmations } from "./gate.js";

const PAGE = 50;
const STATUSES = ["awaiting_approval", "running", "waiting", "succeeded", "failed", "rejected", "cancelled"];

/** @param {RunLine} run */
function runLink(run) {
  const shown = run.tools?.slice(0, 3).join(", ");
  const tools = run.tools && run.tools.length > 3 ? `${shown} and ${run.tools.length - 3} more` : shown;
  const needs = run.needs && h("span", { class: "needs" }, [tools, ...run.needs.slice(0, 3)].join(" · "));
  const title = h("span", { class: "words" }, run.title, needs);
  const link = h(
    "a",
    { href: `#/runs/${run.run}` },
    status(run.interrupted ? "interrupted" : run.status),
    run.effect && effect(run.effect, true),
    title,
    h("code", { class: "muted" }, run.run),
    moment(run.created_at),
  );
  return h("li", {}, link);
}

/** A list of runs that keeps up with the events. @param {string} path @param {string} empty @param {() => string} chosen */
async function runList(path, empty, chosen) {
  const list = h("ul", { class: "card list" });
  let pages = 1;
  const more = button("Show older", () => {
    pages += 1;
    return load();
  });
  async function load() {
    /** @type {{runs: RunLine[], next?: string}[]} */
    const loaded = [];
    do {
      loaded.push(await get(path, { limit: PAGE, status: chosen(), cursor: loaded.at(-1)?.next }));
    } while (loaded.length < pages && loaded.at(-1)?.next);
    const [runs, focused] = [loaded.flatMap((page) => page.runs), list.querySelector(":focus")?.getAttribute("href")];
    fill(list, runs.length ? runs.map(runLink) : h("li", { class: "empty" }, empty));
    [...list.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus();
    more.hidden = !loaded.at(-1)?.next;
  }
  await load();
  return { parts: [list, more], update: coalesced(load, 300) };
}

/** @param {Caller} caller @returns {Promise<Section>} */
export async function inbox(caller) {
  const [runs, calls] = await Promise.all([runList("inbox", "No run waits for you.", () => ""), confirmations(caller)]);
  return {
    element: h("div", {}, h("h1", {}, "Inbox"), calls.element, runs.parts),
    update(news) {
      runs.update();
      calls.update?.(news);
    },
  };
}

/** @returns {Promise<Section>} */
export async function history() {
  const options = STATUSES.map((name) => h("option", { value: name }, name.replace("_", " ")));
  const filter = h("select", { "aria-label": "Status" }, h("option", { value: "" }, "every status"), options);
  const { parts, update } = await runList("runs", "There are no such runs.", () => filter.value);
  filter.addEventListener("change", update);
  return { element: h("div", {}, h("div", { class: "title" }, h("h1", {}, "History"), filter), parts), update };
}

/** @param {Tool} tool */
function toolEntry({ name, description, source, inputSchema: { properties = {}, required = [] }, ...tool }) {
  const head = h(
    "summary",
    {},
    h("strong", {}, name),
    effect(tool.effect, tool.effectDeclared),
    h("span", { class: "muted words" }, description),
  );
  const parameters = Object.entries(properties).map(([parameter, schema]) => {
    const kind = [schema.type, required.includes(parameter) ? "required" : "optional"]
      .flat()
      .filter(Boolean)
      .join(", ");
    return h("div", {}, h("dt", {}, parameter), h("dd", {}, h("span", { class: "muted" }, kind), schema.description));
  });
  return h(
    "li",
    {},
    h(
      "details",
      {},
      head,
      h("p", {}, description),
      h("dl", {}, parameters),
      h("p", { class: "muted" }, `From ${source}`),
    ),
  );
}

/** @returns {Promise<Section>} */
export async function tools() {
  const query = h("input", {
    type: "search",
    autofocus: true,
    "aria-label": "Search the tools",
    placeholder: "Search by what a tool should do",
  });
  const [list, total] = [h("ul", { class: "card list" }), h("span", { class: "muted" })];
  /** @type {number | undefined} */
  let next;
  const more = button("Show more", () => load(next));
  /** @param {number} [cursor] */
  async function load(cursor) {
    /** @type {{tools: Tool[], total: number, next?: number}} */
    const page = await get("tools", { query: query.value, limit: PAGE, cursor });
    fill(list, cursor ? [...list.children] : [], page.tools.map(toolEntry));
    fill(total, count(page.total, "tool"));
    next = page.next;
    more.hidden = next === undefined;
  }
  query.addEventListener(
    "input",
    coalesced(() => load().catch((error) => fill(list, h("li", {}, problem(error)))), 150),
  );
  await load();
  return {
    element: h(
      "div",
      {},
      h("div", { class: "title" }, h("h1", {}, "Tools"), total),
      h("div", { class: "row" }, query),
      list,
      more,
    ),
  };
}
