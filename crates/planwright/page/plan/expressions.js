// The values of the plan format as a person types them: `s1/id`, `$item/id` and `$input/name`, alone or inside a text.

import { isObject, parse } from "../json.js";

const PLACEHOLDER = /\{\{(.*?)\}\}/;

/** `undefined` for any other value. @param {Json | undefined} value */
function referenceOf(value) {
  if (!isObject(value)) return undefined;
  const { $from, path = "", $item, $input, ...rest } = value;
  if (Object.keys(rest).length) return undefined;
  if (typeof $from === "string") return `${$from}${path}`;
  if (typeof $item === "string") return `$item${$item}`;
  return typeof $input === "string" ? `$input/${$input}` : undefined;
}

/** @param {string} text @returns {Json} */
function reference(text) {
  const [source, path = ""] = text.trim().split(/(\/.*)/s);
  if (source === "$item") return { $item: path };
  return source === "$input" ? { $input: path.slice(1) } : { $from: source, path };
}

/** @param {Json | undefined} value */
function templateOf(value) {
  if (!isObject(value) || !Array.isArray(value.$text)) return undefined;
  const parts = value.$text.map((part) => {
    const [source, isPlain] = [referenceOf(part), typeof part === "string" && !/\{\{|\{$/.test(part)];
    return isPlain ? part : source === undefined || /[{}]/.test(source) ? undefined : `{{${source}}}`;
  });
  return parts.includes(undefined) ? undefined : parts.join("");
}

/**
 * The plainest form in which a value can be edited, and its text in each form.
 * @param {Json | undefined} value @param {string | undefined} typed The server's text for it, if it is plain data.
 * @returns {{form: Form, texts: Record<Form, string>}}
 */
export function formsOf(value, typed) {
  const [from, text] = [referenceOf(value), templateOf(value)];
  const plain = from === undefined ? typed : undefined;
  const form =
    value === undefined || plain !== undefined ? "value" : from ? "from" : text === undefined ? "json" : "text";
  const asText = text ?? (from ? `{{${from}}}` : typeof value === "string" ? value : "");
  return { form, texts: { value: plain ?? "", from: from ?? "", text: asText, json: JSON.stringify(value) ?? "" } };
}

/** Null for an empty text. @param {Exclude<Form, "value">} form @param {string} text @returns {Json} */
export function expressionOf(form, text) {
  if (!text.trim()) return null;
  if (form === "from") return reference(text);
  if (form === "text")
    return {
      $text: text
        .split(PLACEHOLDER)
        .map((part, at) => (at % 2 ? reference(part) : part))
        .filter(Boolean),
    };
  try {
    return parse(text) ?? { $literal: null };
  } catch {
    throw new Error(`This is no JSON: ${text}`);
  }
}

/** What a step can take values from: a label, and the references under it. @param {PlanView} view @param {number} at */
export function sourcesFor({ plan, steps, tools }, at) {
  /** @param {number} nth */
  const outputsOf = (nth) => {
    const parts = ["", ...(tools[steps[nth].tool]?.outputs ?? [])];
    const all = plan.steps[nth].for_each === undefined ? parts : ["", ...parts.map((part) => `/0${part}`)];
    return all.map((part) => `${steps[nth].id}${part}`);
  };
  const earlier = steps
    .slice(0, at)
    .map((step, nth) => ({ label: `Output of ${step.id}: ${step.title || step.tool}`, references: outputsOf(nth) }));
  const list = plan.steps[at].for_each;
  const element = `${referenceOf(list)}/0`;
  const parts = earlier.flatMap(({ references }) => references).filter((one) => one.startsWith(`${element}/`));
  const each = list === undefined ? [] : ["$item", ...parts.map((one) => `$item${one.slice(element.length)}`)];
  const inputs = Object.keys(plan.inputs ?? {}).map((name) => `$input/${name}`);
  const groups = [
    { label: "Each element", references: each },
    ...earlier.reverse(),
    { label: "Inputs", references: inputs },
  ];
  return groups.filter(({ references }) => references.length);
}
