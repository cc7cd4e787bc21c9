// The catalog.

import { get } from "../api.js";
import { count, definitions, disclosure, effect, h, notice, pager } from "../dom.js";
import { loaded, need } from "../loading.js";
import { option, state } from "../state.js";
import { searchedWords, searchField } from "./search.js";

const PAGE = 50;

/** @param {Tool} tool */
function entry({ name, description, source, inputSchema: { properties = {}, required = [] }, ...tool }) {
  const head = [
    h("strong", {}, name),
    effect(tool.effect, tool.effectDeclared),
    h("span", { class: "muted words" }, description),
  ];
  /** @param {[string, {type?: Json, description?: string}]} parameter @returns {[string, Child]} */
  const described = ([parameter, schema]) => {
    const kind = [schema.type, required.includes(parameter) ? "required" : "optional"].flat().filter(Boolean);
    return [parameter, [h("span", { class: "muted" }, kind.join(", ")), schema.description]];
  };
  const details = () => [
    h("p", {}, description),
    definitions(Object.entries(properties).map(described)),
    h("p", { class: "muted" }, `From ${source}`),
  ];
  return h("li", { key: name }, disclosure(["tool", name], head, details));
}

export function tools() {
  const [query, cursor] = [searchedWords(), PAGE * option(["page"], 0)];
  /** @type {Load<ToolPage>} */
  const load = need(["tools"], [query, cursor, state.news.refreshes], () =>
    get("tools", { query, matching: true, limit: PAGE, cursor }),
  );
  const list = (/** @type {ToolPage} */ { tools, total, problems = [] }) => [
    problems.map((problem) => notice("bad", problem)),
    h(
      "ul",
      { class: "card list" },
      tools.length ? tools.map(entry) : h("li", { class: "empty" }, "No tool fits these words."),
    ),
    pager(["page"], total, PAGE).controls,
  ];
  return [
    h(
      "div",
      { class: "title" },
      h("h1", {}, "Tools"),
      load.value && h("span", { class: "muted", role: "status" }, count(load.value.total, "tool")),
    ),
    searchField("Search the tools", ["page"], { "data-first": true }),
    loaded(load, list),
  ];
}
