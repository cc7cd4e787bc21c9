// Taking a run back, with what that changes shown first.

import { decision, failure } from "../acting.js";
import { get, post } from "../api.js";
import { count, focus, h, notice } from "../dom.js";
import { loaded, need, news } from "../loading.js";
import { option, setOption } from "../state.js";

/** @type {Record<string, [string, string]>} */
const ACTIONS = {
  restore: ["Put back", "Was put back"],
  remove: ["Remove", "Was removed"],
  keep: ["Keep", "Was kept"],
};

/** @param {Undoing} undoing */
function changes({ files, lasting, done }) {
  const rows = files.map(({ path, action, reason }) =>
    h(
      "tr",
      { key: path },
      h("td", {}, ACTIONS[action][Number(done)]),
      h("td", {}, h("code", {}, path)),
      h("td", {}, reason),
    ),
  );
  const head = ["What", "Path", "Why it is kept"].map((text) => h("th", { scope: "col" }, text));
  return [
    rows.length > 0 &&
      h(
        "div",
        { class: "table", tabindex: 0 },
        h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows)),
      ),
    lasting.map(({ step, tool, calls, lacks_copies }) =>
      notice(
        "bad",
        `This cannot be taken back: ${step}, ${count(calls, "call")} of ${tool}${lacks_copies ? ", of which no copies were kept" : ""}.`,
      ),
    ),
  ];
}

export function undoButton() {
  const onClick = () => {
    setOption(["undo"], !option(["undo"], false));
    focus(".undo");
  };
  return h("button", { type: "button", "aria-expanded": option(["undo"], false), onClick }, "Undo…");
}

/** @param {string} run */
export function undoing(run) {
  if (!option(["undo"], false)) return null;
  const done = option(["undo", "done"], /** @type {Undoing | undefined} */ (undefined));
  const close = () => setOption(["undo"], false);
  /** @param {Undoing} shown */
  const proposal = (shown) => {
    const [name, changesFiles] = [["undo", shown.digest], shown.files.some((file) => file.action !== "keep")];
    const undo = async () => setOption(["undo", "done"], await post(`runs/${run}/undo`, { digest: shown.digest }));
    return [
      changes(shown),
      !changesFiles && h("p", {}, "This run has no change to files that can be taken back."),
      changesFiles && shown.cancels && notice("warn", "The run has not ended, and is cancelled first."),
      failure(name),
      changesFiles && decision("Undo these changes", name, undo, { class: "primary" }),
    ];
  };
  return h(
    "section",
    {
      class: "card padded undo",
      tabindex: -1,
      onKeyDown: (/** @type {KeyboardEvent} */ event) => event.key === "Escape" && close(),
    },
    h(
      "div",
      { class: "title" },
      h("h2", {}, done ? "What was undone" : "What undoing would change"),
      h("button", { type: "button", class: "quiet", onClick: close }, "Close"),
    ),
    done
      ? changes(done)
      : loaded(
          need(["undo", run], news(run), () => get(`runs/${run}/undo`)),
          proposal,
        ),
  );
}
