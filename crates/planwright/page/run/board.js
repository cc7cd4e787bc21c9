// A coding run's tasks by their state, and one task with its log, its diff and what it needs from a person.

import { button, decision, failure } from "../acting.js";
import { address, setQuery } from "../address.js";
import { get, post } from "../api.js";
import { block, disclosure, duration, focus, h, notice, status } from "../dom.js";
import { clear, field, typed, typedIn } from "../fields.js";
import { loaded, need, news } from "../loading.js";
import { drawDiff } from "../plan/stakes.js";
import { every, inTheirPlaces, option, setOption } from "../state.js";

const LOG_CHARS = 200_000;
/** @type {[string, (task: TaskState) => boolean][]} */
const COLUMNS = [
  ["Needs you", (task) => Boolean(task.question) || ["failed", "in_doubt"].includes(task.status)],
  ["At work", (task) => task.status === "running"],
  ["Done", (task) => task.status === "succeeded"],
  ["To do", () => true],
];
const SHOWN_ORDER = ["To do", "At work", "Needs you", "Done"];

/** @param {TaskState} task */
const columnOf = (task) => COLUMNS.find(([, holds]) => holds(task))?.[0];

/** What an agent does is no event, so a run at work is asked each second. @param {RunBrief} brief @returns {Load<Board>} */
export function boardOf({ run, status }) {
  return need(["board", run], [news(run), status === "running" && every(1000)], () => get(`runs/${run}/tasks`));
}

/** @param {string} run @param {TaskState} task */
function log(run, task) {
  /** @param {Log | undefined} before */
  async function readOn(before) {
    let { text = "", next = 0, isCut = false } = before ?? {};
    for (;;) {
      /** @type {{text: string, next: number}} */
      const page = await get(`runs/${run}/tasks/${encodeURIComponent(task.task)}/log`, { offset: next });
      isCut ||= text.length + page.text.length > LOG_CHARS;
      [text, next] = [(text + page.text).slice(-LOG_CHARS), page.next];
      if (!page.text) return { text, next, isCut };
    }
  }
  const load = need(
    ["log", run, task.task],
    [task.status, task.attempt, task.status === "running" && every(1000)],
    readOn,
  );
  return loaded(load, ({ text, isCut }) => [
    isCut && h("p", { class: "muted" }, "This is its end; planwright code logs has all of it."),
    h(
      "div",
      { class: "log", tabindex: 0, role: "log", "aria-label": "Log", "aria-live": "off" },
      h("pre", {}, text || "Nothing has been printed yet."),
    ),
  ]);
}

/** @param {string} run @param {TaskState} task */
function diff(run, { task, status, attempt }) {
  /** @type {Load<{diff: string}>} */
  const load = need(["diff", run, task], [news(run), status, attempt, status === "running" && every(5000)], () =>
    get(`runs/${run}/diff`, { task }),
  );
  return loaded(load, (patch) =>
    patch.diff.trim() ? drawDiff(patch.diff) : h("p", { class: "muted" }, "It has changed nothing."),
  );
}

/** @param {string} run @param {TaskState} task @param {string} round */
function reviewing(run, { task, question }, round) {
  const [name, scope] = [
    [run, "review", task, round],
    [run, "note", task],
  ];
  const note = typed([...scope, "words"]);
  /** @param {string | undefined} value */
  const answer = (value) => async (/** @type {string} */ key) => {
    if (!value?.trim()) throw new Error("Say in the note what is to change.");
    if (value !== note && note)
      throw new Error("The note would not reach the agent. Send the task back, or empty the note.");
    await post(`runs/${run}/answer`, { step: task, value }, key);
    clear(typedIn(scope));
  };
  return [
    h("p", { class: "notice warn question" }, question),
    field({ name: [...scope, "words"], label: "A note for the agent" }),
    h(
      "div",
      { class: "actions" },
      decision("Accept and merge", name, answer("accept"), { class: "primary" }),
      decision("Send back with the note", name, answer(note)),
      decision("Fail it", name, answer("failed"), { class: "danger" }),
    ),
    failure(name),
  ];
}

/** The difference is shown first, and holds only for the note that it was made from. @param {string} run @param {TaskState} task @param {number} round */
function retrying(run, { task }, round) {
  const [name, scope] = [
    [run, "again", task, round],
    [run, "note", task],
  ];
  const note = typed([...scope, "words"]);
  const change = { action: "edit", task, fields: { note } };
  const proposed = option(
    [...name, note ?? ""],
    /** @type {{changes: string[], digest: string} | undefined} */ (undefined),
  );
  const propose = async () => setOption([...name, note ?? ""], await post(`runs/${run}/tasks`, { change }));
  const apply = async () => {
    await post(`runs/${run}/tasks`, { change, digest: proposed?.digest }).finally(() =>
      setOption([...name, note ?? ""], undefined),
    );
    clear(typedIn(scope));
    // It may fail again before it is next drawn, and that is a new decision.
    setOption(["retries", task], round + 1);
  };
  return [
    field({ name: [...scope, "words"], label: "A note for the agent", hint: "It goes on from its work so far." }),
    h("div", { class: "actions" }, button("Retry with the note", name, propose)),
    proposed && [
      drawDiff(proposed.changes.join("\n")),
      decision("Approve and retry", [...name, "apply"], apply, { class: "primary" }),
    ],
    failure(name),
    failure([...name, "apply"]),
  ];
}

/** @param {RunScreen} screen @param {TaskState} task */
function detail({ caller, brief, asked }, task) {
  const [{ run }, mayAct] = [brief, caller.may_decide && !asked];
  const calls = brief.steps.find(({ id }) => id === task.task)?.attempts ?? 0;
  return h(
    "section",
    { key: task.task, class: "card padded task", tabindex: -1, "aria-label": `Task ${task.task}` },
    h("div", { class: "title" }, h("h2", {}, task.title), status(task.status)),
    disclosure(["prompt", task.task], "What it is to do", () => block(task.prompt), task.status === "pending"),
    task.reason && block(task.reason, { class: task.status === "failed" ? "error" : undefined }),
    (task.attempt > 0 || task.status !== "pending") && [
      h("h3", {}, "Log"),
      log(run, task),
      h("h3", {}, "Diff"),
      diff(run, task),
    ],
    task.question && (mayAct ? reviewing(run, task, `${task.attempt} ${calls}`) : notice("warn", task.question)),
    task.status === "failed" &&
      mayAct &&
      brief.status !== "cancelled" &&
      retrying(run, task, option(["retries", task.task], 0)),
  );
}

/** @param {RunScreen} screen @param {Board} board */
export function drawBoard(screen, { tasks, branch, cost }) {
  // The first task that needs a person stays open, so that no other takes its place under the pointer.
  const urgent = inTheirPlaces(
    ["urgent"],
    tasks.filter((task) => columnOf(task) === "Needs you"),
    ({ task }) => task,
  );
  const chosen = tasks.find(({ task }) => task === (address().query.get("task") ?? urgent[0]?.key));
  const card = (/** @type {TaskState} */ task) => {
    const onClick = () => {
      setQuery({ task: task.task });
      focus(".task");
    };
    const facts = [
      task.task,
      task.attempt > 1 && `attempt ${task.attempt}`,
      task.elapsed_ms > 0 && duration(task.elapsed_ms),
      task.doing,
    ];
    return h(
      "li",
      { key: task.task },
      h(
        "button",
        { type: "button", "data-task": task.task, "aria-current": task === chosen || undefined, onClick },
        h("strong", {}, task.title),
        h("span", { class: "muted" }, status(task.status), " ", facts.filter(Boolean).join(" · ")),
        task.status === "running" && h("code", { class: "words" }, task.last_line),
      ),
    );
  };
  const column = (/** @type {string} */ title) => {
    const own = tasks.filter((task) => columnOf(task) === title);
    return h(
      "section",
      { key: title, "aria-label": title },
      h("h2", {}, title, " ", h("span", { class: "muted" }, own.length)),
      h("ol", {}, own.map(card)),
    );
  };
  const spent = cost.usd === null ? cost.tokens && `${cost.tokens.toLocaleString()} tokens` : `$${cost.usd.toFixed(2)}`;
  return [
    h("div", { class: "board", tabindex: -1 }, SHOWN_ORDER.map(column)),
    branch &&
      h("p", { class: "muted" }, "The work is merged into ", h("code", {}, branch), Boolean(spent) && ` · ${spent}`),
    chosen && detail(screen, chosen),
  ];
}
