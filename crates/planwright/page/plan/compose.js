// The screens that lead to a draft: from a request, from a stored run, and from a saved plan.

import { button, form, submit } from "../acting.js";
import { address } from "../address.js";
import { get, post } from "../api.js";
import { h, linkTo, notice } from "../dom.js";
import { clear, field, typed, typedIn } from "../fields.js";
import { loaded, need, news } from "../loading.js";
import { option, setOption, state } from "../state.js";
import { discard, newDraft, store } from "./draft.js";
import { TIMES } from "./inputs.js";
import { failureAt, from, sheet, WORK } from "./sheet.js";

/** @param {string} name @param {Draft | undefined} draft */
function requesting(name, draft) {
  const [scope, start] = [[name, "request"], draft?.view.plan.request ?? ""];
  const words = typed([...scope, "words"]) ?? start;
  const plan = from(scope, async () => {
    const used = [...typedIn(scope), ...typedIn([name, "step"])];
    setOption(scope, false);
    store(await newDraft(name, await post("plans", { request: words }), { replaces: draft?.replaces }));
    clear(used);
  });
  const wouldLose = draft && (draft.isCorrected || draft.sent || typedIn([name, "step"]).length > 0);
  const example =
    name === "new" ? "find the TODO comments in src and save them to todo.txt" : "Or say what should be done instead";
  const attributes = { required: true, placeholder: example, "data-first": !draft || undefined };
  const loss = draft?.sent
    ? "The plan below may have been started already; the history tells. Planning again makes another. "
    : "Planning again discards your corrections to the plan below. ";
  return h(
    "div",
    { tabindex: -1 },
    form(
      WORK,
      wouldLose ? async () => setOption(scope, true) : plan,
      { class: "request" },
      field({
        name: [...scope, "words"],
        label: "Request",
        start,
        attributes,
        beside: submit("Plan", WORK, { class: "primary" }),
      }),
    ),
    wouldLose && option(scope, false) && notice("warn", loss, button("Plan again", WORK, plan)),
    failureAt(scope),
  );
}

/** @param {string} title @param {Draft | undefined} draft */
function heading(title, draft) {
  const drop =
    draft &&
    (Object.hasOwn(state.work.drafts, draft.name) || typedIn([draft.name]).length > 0) &&
    button("Discard this draft", WORK, async () => discard(draft), { class: "quiet" });
  return h("div", { class: "title" }, h("h1", {}, title), drop);
}

/** @param {Caller} caller */
export function newPlan(caller) {
  const draft = state.work.drafts.new;
  const promise = h("p", { class: "muted" }, "You see the whole plan first. Nothing runs until you approve it.");
  return [heading("What should be done?", draft), requesting("new", draft), draft ? sheet(caller, draft) : promise];
}

/** The draft of this address. Until it is changed, it is made anew at each visit. @param {(name: string) => Promise<Draft>} make @param {(draft: Draft) => Child} draw */
function withDraft(make, draw) {
  const name = address().path;
  const value = state.work.drafts[name];
  return loaded(value ? { value } : need(["draft of", name], null, () => make(name)), draw);
}

/** What has become of the original, where that changes what approving means. @param {RunBrief} original @param {Draft} draft */
function fate({ run, status, approvals }, { replaces, sent }) {
  const isOpen = ["awaiting_approval", "running", "waiting"].includes(status);
  // Our own submission closes the original's request too.
  if (sent || (replaces ? approvals.some(({ id }) => id === replaces) : !isOpen)) return null;
  const text = replaces
    ? "The original plan has been decided, withdrawn or changed meanwhile, so this correction cannot take its place. "
    : "The original run has not ended. Approving makes another beside it. ";
  return notice("warn", text, linkTo(run, "See the run"));
}

/** @param {Caller} caller @param {string} run @param {string | undefined} seen Its request for approval, if it is to be replaced rather than done again. */
export function editRun(caller, run, seen) {
  /** @param {string} name */
  const make = async (name) => {
    /** @type {[RunBrief, PlanView]} */
    const [brief, { plan, inputs = {} }] = await Promise.all([get(`runs/${run}/brief`), get(`runs/${run}/view`)]);
    const replaces = seen ?? brief.approvals.find((asked) => asked.kind === "plan")?.id;
    const kept = Object.entries(inputs).filter(([input]) => replaces || !TIMES.includes(input));
    return newDraft(name, replaces ? plan : await get(`runs/${run}/plan`), {
      inputs: Object.fromEntries(kept),
      replaces,
    });
  };
  /** @type {Load<RunBrief>} */
  const { value: original } = need(["original", run], news(run), () => get(`runs/${run}/brief`));
  return withDraft(make, (draft) => [
    heading(draft.replaces ? "Edit the plan" : "Use the plan again", draft),
    requesting(draft.name, draft),
    original && fate(original, draft),
    sheet(caller, draft),
  ]);
}

/** @param {Caller} caller @param {string} saved */
export function savedPlan(caller, saved) {
  /** @param {string} name */
  const make = async (name) => {
    /** @type {SavedPlans} */
    const { plans } = await get("saved");
    const found = plans.find((one) => one.name === saved);
    if (!found) throw new Error(`There is no saved plan “${saved}”.`);
    return newDraft(name, found.plan, { saved });
  };
  return withDraft(make, (draft) => [
    heading(saved, draft),
    h("p", { class: "muted" }, draft.view.plan.request),
    sheet(caller, draft),
  ]);
}
