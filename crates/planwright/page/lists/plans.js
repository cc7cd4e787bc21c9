// The plans that are kept: those saved in files, and those that the planner has been taught.

import { decision, failure } from "../acting.js";
import { get, remove } from "../api.js";
import { block, count, disclosure, h, notice, pager } from "../dom.js";
import { loaded, need, news } from "../loading.js";
import { TIMES } from "../plan/inputs.js";
import { option, setOption } from "../state.js";
import { searchedWords, searchField } from "./search.js";

const PAGE = 50;

/** @param {SavedPlans} saved */
function savedList({ plans, problems }) {
  const rows = plans.map(({ name, description, plan }) => {
    const inputs = Object.keys(plan.inputs ?? {}).filter((input) => !TIMES.includes(input));
    const facts = [count(plan.steps.length, "step"), inputs.length && `takes ${inputs.join(", ")}`].filter(Boolean);
    const parts = [
      h("strong", {}, name),
      h("span", { class: "words" }, description),
      h("span", { class: "muted" }, facts.join(" · ")),
    ];
    return h("li", { key: name }, h("a", { href: `#/plans/${encodeURIComponent(name)}` }, parts));
  });
  const empty = h(
    "li",
    { class: "empty" },
    "There are none. ",
    h("code", {}, "planwright save RUN plans/NAME.yaml"),
    " keeps a run's plan.",
  );
  return [
    problems.map((problem) => notice("bad", problem)),
    h("ul", { class: "card list" }, rows.length ? rows : empty),
  ];
}

/** @param {Caller} caller @param {Lesson} lesson */
function lessonRow(caller, { id, request, steps, rejected }) {
  const name = ["forget", id];
  const head = [
    h(
      "span",
      { class: "status", "data-status": rejected ? "rejected" : "succeeded" },
      rejected ? "rejected" : "approved",
    ),
    h("span", { class: "words" }, request, h("span", { class: "needs" }, steps.map((step) => step.tool).join(", "))),
  ];
  const forget = () => remove(`memory/${id}`).then(() => setOption(["forgotten"], request));
  const details = () => [
    h("p", {}, request),
    block(steps.map((step) => `${step.tool} ${JSON.stringify(step.args ?? {})}`).join("\n")),
    caller.may_decide && h("div", { class: "actions" }, decision("Forget it", name, forget, { class: "danger" })),
    failure(name),
  ];
  return h("li", { key: id }, disclosure(name, head, details));
}

/** @param {Caller} caller */
export function plans(caller) {
  const [query, offset, forgotten] = [searchedWords(), PAGE * option(["page"], 0), option(["forgotten"], "")];
  /** @type {Load<{entries: Lesson[], total: number}>} */
  const memory = need(["memory"], [query, offset, news()], () => get("memory", { query, offset, limit: PAGE }));
  const empty = h("li", { class: "empty" }, query ? "None has these words." : "There are none yet.");
  return [
    h("h1", {}, "Plans"),
    h("h2", {}, "Saved"),
    loaded(
      need(["saved plans"], news()[0], () => get("saved")),
      savedList,
    ),
    h("h2", {}, "Taught"),
    h(
      "p",
      { class: "muted" },
      "The planner remembers the plans that you approve or reject, and plans requests like them accordingly.",
    ),
    searchField("Search the taught plans", ["page"]),
    loaded(memory, ({ entries, total }) => [
      h(
        "ul",
        { class: "card list", tabindex: -1 },
        entries.length ? entries.map((lesson) => lessonRow(caller, lesson)) : empty,
      ),
      pager(["page"], total, PAGE).controls,
    ]),
    forgotten && notice("good", `Forgot “${forgotten}”.`),
  ];
}
