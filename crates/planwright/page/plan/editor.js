// The form for one step, made from its tool's schema, and the changes that its fields stand for.

import { get } from "../api.js";
import { h } from "../dom.js";
import { entered, field, type, typed } from "../fields.js";
import { isObject } from "../json.js";
import { need } from "../loading.js";
import { idOf } from "../state.js";
import { argumentOf, pathOf } from "./editing.js";
import { expressionOf, formsOf, sourcesFor } from "./expressions.js";

/** @type {Record<Form, string>} */
const HELP = {
  value: "",
  from: "A step, $item or $input, and then a path.",
  text: "{{s1/id}} takes a part of a step's output, {{$item/id}} one of the element, and {{$input/name}} an input.",
  json: "A value of the plan format.",
};
const LIST = {
  name: "For each",
  kind: "a list",
  description: "With one, the step is done for each of its elements.",
  required: false,
  choices: [],
};

/** Each place of a step that takes a value, with the form and the text that it has now. @param {Name} scope @param {PlanView} view @param {number} at */
function slots(scope, { plan, steps, tools }, at) {
  const step = steps[at];
  const known = tools[step.tool]?.fields ?? [];
  const others = step.arguments.filter(({ name }) => name && !known.some((one) => one.name === name));
  /** @type {ToolField[]} */
  const schemas = [...known, ...others.map(({ name }) => ({ ...LIST, name, kind: "", description: "" }))];
  /** @param {ToolField} schema @param {string} path @param {Json | undefined} value @param {string | undefined} plain */
  const slot = (schema, path, value, plain) => {
    const [name, first] = [[...scope, path], formsOf(value, plain)];
    const form = /** @type {Form} */ (typed([...name, "form"]) ?? first.form);
    return { schema, path, name, first, form, text: typed([...name, form]) ?? first.texts[form] };
  };
  const given = schemas.flatMap((schema) => {
    const value = argumentOf(plan, step.id, schema.name);
    const plain = step.arguments.find(({ name }) => name === schema.name)?.typed;
    // A question has a field of its own.
    return isObject(value) && "$ask" in value ? [] : [slot(schema, pathOf(schema.name), value, plain)];
  });
  const list = plan.steps[at].for_each;
  return [...given, slot(LIST, "/for_each", list, Array.isArray(list) ? JSON.stringify(list) : undefined)];
}

/** @param {Name} scope @param {PlanView} view @param {number} at @returns {Change[]} */
export function changesOf(scope, view, at) {
  const [step, tool] = [view.steps[at].id, typed([...scope, "tool"])];
  const changed = slots(scope, view, at).filter(
    ({ first, form, text }) => form !== first.form || text !== first.texts[form],
  );
  /** @type {Change[]} */
  const values = changed.map(({ schema, path, form, text }) =>
    form === "value" && schema !== LIST
      ? { step, action: "set", argument: schema.name, value: text }
      : { step, action: "put", path, value: expressionOf(form === "value" ? "json" : form, text) },
  );
  return tool === undefined ? values : [...values, { step, action: "swap", tool: tool.trim() }];
}

/** A field for a tool's name, which suggests those that fit what has been typed. @param {Name} name @param {string} label @param {string} start */
export function toolField(name, label, start) {
  const [query, list] = [typed(name) ?? "", `${encodeURIComponent(idOf(name))}-names`];
  /** @type {Load<ToolPage>} */
  const { value } = need(["suggestions", ...name], query, () => get("tools", { query, matching: true, limit: 30 }));
  const options = value?.tools.map((tool) =>
    h("option", { key: tool.name, value: tool.name }, tool.description.slice(0, 100)),
  );
  return field({
    name,
    label,
    start,
    attributes: { list, autocomplete: "off" },
    beside: h("datalist", { id: list }, options),
  });
}

/** @param {ReturnType<typeof slots>[number]} slot @param {ReturnType<typeof sourcesFor>} sources */
function picker({ schema, name, first, form, text }, sources) {
  /** @param {string} value @param {string} label */
  const choice = (value, label) => h("option", { key: value, value }, label);
  const onInput = (/** @type {Event} */ event) => {
    const [picked, reference] = entered(event).split(/ (.*)/s);
    if (picked === "from") type([...name, "from"], reference, first.texts.from);
    type([...name, "form"], picked, first.form);
  };
  const isListed = sources.some(({ references }) => references.includes(text));
  return h(
    "select",
    {
      class: "picker",
      "aria-label": `Source of ${schema.name}`,
      value: form === "from" ? `from ${text}` : form,
      onInput,
    },
    choice("value", "A value"),
    schema !== LIST && choice("text", "Text with values"),
    choice("json", "JSON"),
    form === "from" && !isListed && choice(`from ${text}`, text),
    sources.map(({ label, references }) =>
      h(
        "optgroup",
        { key: label, label },
        references.map((one) => choice(`from ${one}`, one)),
      ),
    ),
  );
}

/** @param {Name} scope @param {PlanView} view @param {number} at */
export function stepFields(scope, view, at) {
  const sources = sourcesFor(view, at);
  const fields = slots(scope, view, at).map((slot) => {
    const { schema, name, first, form } = slot;
    const facts = [
      schema.required ? "Required" : "Optional",
      schema.kind,
      schema.default && `usually ${schema.default}`,
    ];
    const hint = [`${facts.filter(Boolean).join(", ")}.`, schema.description, HELP[form]].filter(Boolean).join(" ");
    const [choices, beside] = [form === "value" ? schema.choices : [], picker(slot, sources)];
    return h(
      "div",
      { key: slot.path },
      field({ name: [...name, form], label: schema.name, start: first.texts[form], hint, choices, beside }),
    );
  });
  return [toolField([...scope, "tool"], "Tool", view.steps[at].tool), fields];
}
