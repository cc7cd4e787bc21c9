// The fields for a plan's inputs. What they show is what the run gets.

import { h } from "./dom.js";
import { parsed } from "./json.js";
import { lines } from "./typing.js";

/** The inputs that a run gives itself, which another run must not inherit. */
export const TIMES = ["run.now", "run.today", "run.last_success"];

/** @param {string} name @param {InputSchema} schema @param {Json | undefined} known */
function input(name, schema, known) {
  const isTime = TIMES.includes(name);
  const start = known === undefined && !isTime ? schema.default : known;
  const isText = typeof start === "string" || [schema.type].flat().includes("string");
  const field = lines(typeof start === "string" ? start : (JSON.stringify(start) ?? ""));
  const drawn = field.value;
  if (isTime) field.placeholder = "Set when the run is made";
  else if (start === undefined) field.placeholder = schema.description ?? "";
  else if (!isText) field.placeholder = JSON.stringify(schema.default) ?? "";
  function value() {
    // Reading an untouched field again could change its type or its line ends.
    if (field.value === drawn) return start;
    if (field.value === "" && (isTime || !isText)) return undefined;
    return isText ? field.value : parsed(field.value);
  }
  return { name, value, element: h("div", { class: "row" }, h("label", {}, name, field)) };
}

/** @param {Plan} plan @param {Record<string, Json>} known */
export function inputFields({ inputs = {} }, known) {
  const fields = Object.entries(inputs).map(([name, schema]) => input(name, schema, known[name]));
  return {
    element: h(
      "div",
      {},
      fields.map((field) => field.element),
    ),
    /** @returns {Record<string, Json>} */
    values: () =>
      Object.fromEntries(
        fields.flatMap(({ name, value }) => {
          const given = value();
          return given === undefined ? [] : [[name, given]];
        }),
      ),
  };
}
