// The fields for a plan's inputs. What they show is what the run gets.

import { field, typed } from "../fields.js";
import { asText, parsed } from "../json.js";

/** The inputs that a run gives itself, which another run must not inherit. */
export const TIMES = ["run.now", "run.today", "run.last_success"];

/** @param {Plan} plan @param {Fields} known */
function described({ inputs = {} }, known) {
  return Object.entries(inputs).map(([name, schema]) => {
    const isTime = TIMES.includes(name);
    const start = Object.hasOwn(known, name) ? known[name] : isTime ? undefined : schema.default;
    return {
      name,
      schema,
      isTime,
      start,
      isText: typeof start === "string" || [schema.type].flat().includes("string"),
    };
  });
}

/** @param {Name} scope @param {Plan} plan @param {Fields} known @param {boolean} isFrozen */
export function inputFields(scope, plan, known, isFrozen = false) {
  return described(plan, known).map(({ name, schema, isTime, start, isText }) => {
    const isRequired = !isTime && schema.default === undefined;
    const usual =
      (!isText || schema.enum) && schema.default !== undefined && `Left empty, it is ${asText(schema.default)}.`;
    const hint = [isRequired && "Required.", isTime && "Set when the run is made.", schema.description, usual];
    const choices = schema.enum?.map(asText) ?? (schema.type === "boolean" ? ["true", "false"] : []);
    const attributes = { disabled: isFrozen };
    return field({
      name: [...scope, name],
      label: name,
      start: asText(start),
      hint: hint.filter(Boolean).join(" "),
      choices,
      attributes,
    });
  });
}

/** @param {Name} scope @param {Plan} plan @param {Fields} known @returns {Fields} */
export function inputValues(scope, plan, known) {
  const entries = described(plan, known).map(({ name, schema, isTime, start, isText }) => {
    const text = typed([...scope, name]);
    // Reading an untouched field again could change its type or its line ends.
    if (text === undefined) return [name, start];
    if (text === "" && (isTime || !isText || schema.enum)) return [name, undefined];
    return [name, isText ? text : parsed(text)];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
