// A step's output, in the form that suits it.

import { button, failure } from "../acting.js";
import { fileAddress, get } from "../api.js";
import { block, count, disclosure, h, namedValues, pager } from "../dom.js";
import { loaded, need } from "../loading.js";
import { setOption } from "../state.js";
import { download } from "./download.js";
import { drawTable, tableOf } from "./table.js";

const PAGE_CHARS = 100_000;
const SHORT_CHARS = 200;
/** A larger output is only downloaded. */
const MOST_CHARS = 20_000_000;

/** @type {WeakMap<StepResult, string>} */
const texts = new WeakMap();

/** @param {StepResult} result */
function textOf(result) {
  const { text, value } = result;
  if (!texts.has(result))
    texts.set(result, text ?? (typeof value === "string" ? value : JSON.stringify(value ?? null, null, 2)));
  return texts.get(result) ?? "";
}

/** @param {StepResult} result @param {string} file */
function save(result, file) {
  download(`${file}.${result.text === undefined && typeof result.value !== "string" ? "json" : "txt"}`, textOf(result));
}

/** @param {Name} name @param {StepResult} result @param {string} file */
function drawText(name, result, file) {
  const text = textOf(result);
  if (text.length <= SHORT_CHARS && !text.trimEnd().includes("\n")) return h("p", { class: "value" }, text);
  const { start, end, last, controls } = pager([...name, "page"], text.length, PAGE_CHARS);
  const toEnd = (/** @type {Event} */ event) => {
    setOption([...name, "page"], last);
    /** @type {Element} */ (event.target).closest(".text")?.querySelector("pre")?.scrollTo(0, 1e9);
  };
  return h(
    "div",
    { class: "text" },
    block(text.slice(start, end)),
    controls,
    h(
      "div",
      { class: "actions" },
      h("button", { type: "button", onClick: () => save(result, file) }, "Download"),
      (text.length > 2000 || text.split("\n", 20).length > 15) &&
        h("button", { type: "button", onClick: toEnd }, "Jump to the end"),
    ),
  );
}

/** @param {Name} name @param {StepResult} result @param {string} file @param {string} nothing @param {boolean} isOfManyCalls */
function drawResult(name, result, file, nothing, isOfManyCalls) {
  const table = tableOf(result.value, isOfManyCalls);
  // A tool's own words say more than a list of plain values does.
  if (table?.records.length && (result.text === undefined || table.columns.join() !== "value")) {
    return [namedValues(table.rest), drawTable(name, table, file)];
  }
  const isEmpty =
    result.text === undefined &&
    (result.value === undefined || result.value === null || (table && !Object.keys(table.rest).length));
  if (isEmpty || !textOf(result).trim()) return h("p", { class: "value" }, nothing);
  if (typeof result.value === "boolean" && result.text === undefined)
    return h("p", { class: "value" }, result.value ? "Yes." : "No.");
  return drawText(name, result, file);
}

/** @param {string} run @param {StepBrief} step @param {Media} media */
function picture(run, step, { nth, name, type }) {
  const load = need(["media", run, step.id, nth], step.started_at, () =>
    fileAddress(`runs/${run}/media`, { step: step.id, nth }),
  );
  const shown = (/** @type {string} */ src) => [
    type.startsWith("video") ? h("video", { src, controls: true, "aria-label": name }) : h("img", { src, alt: name }),
    h("figcaption", {}, h("a", { href: src, target: "_blank" }, name)),
  ];
  return h("figure", { key: nth }, loaded(load, shown));
}

/** @param {string} run @param {string} step @param {number} [element] */
export function downloadOutput(run, step, element) {
  const [name, file] = [
    ["download", step, element ?? ""],
    [run, step, element].filter((part) => part !== undefined).join("-"),
  ];
  const fetch = async () => save(await get(`runs/${run}/result`, { step, element }), file);
  return [button("Download all of it", name, fetch), failure(name)];
}

/** What must be said beside an output, which would look complete without it. @param {Name} name @param {StepBrief} step */
export function omissions(name, { skipped_files: files, reason }) {
  const listed = () => block(files?.map((file) => `${file.path}: ${file.reason}`).join("\n"));
  return [
    reason && h("p", { class: "muted" }, reason),
    files &&
      h(
        "div",
        { class: "notice warn" },
        disclosure([...name, "skipped"], `Files that were not searched: ${files.length}`, listed),
      ),
  ];
}

/** @param {Name} name Where on the screen it is. @param {string} run @param {StepBrief} step @param {StepView} view */
export function output(name, run, step, view) {
  const { id, media, output_chars: chars = 0, output_bytes: bytes = 0 } = step;
  if (Math.max(chars, bytes) > MOST_CHARS) {
    const size = `This is too large to show: ${chars ? count(chars, "character") : count(bytes, "byte")}.`;
    return [step.preview && block(step.preview), h("p", { class: "muted" }, size), downloadOutput(run, id)];
  }
  const nothing =
    view.effect === "reads" || step.attempts === 0 ? "Nothing matched, or there is nothing in it." : "Done.";
  /** @type {Load<StepResult>} */
  const load = need(["result", run, id], [step.started_at, step.duration_ms, step.preview], () =>
    get(`runs/${run}/result`, { step: id }),
  );
  return [
    media &&
      h(
        "div",
        { class: "media" },
        media.map((one) => picture(run, step, one)),
      ),
    loaded(load, (result) => drawResult(name, result, `${run}-${id}`, nothing, Boolean(step.elements))),
  ];
}
