// From a request, or from the plan of a stored run, to a plan that awaits a decision. Nothing is stored until then.

import { get, post } from "./api.js";
import { coalesced, fill, form, h, problem, redraw } from "./dom.js";
import { TIMES } from "./inputs.js";
import { newDraft, sheet } from "./sheet.js";

/** The plan that was last made and not submitted, which a look at the inbox must not lose. @type {Draft | undefined} */
let planned;
/** The same for a correction of a plan that awaits approval. @type {Draft | undefined} */
let correction;

/** Opens the editor on a run's plan that has been corrected already. @param {RunBrief} brief @param {PlanRequest} request @param {Plan} plan */
export function takeUp({ run }, { id, inputs }, plan) {
  correction = newDraft(plan, inputs, id);
  location.hash = `#/edit/${run}/${id}`;
}

/** @param {string} run @param {string | undefined} replaces */
async function draftOf(run, replaces) {
  if (replaces && correction?.replaces === replaces && !correction.isOver) return correction;
  /** @type {PlanView} */
  const { plan, inputs = {} } = await get(`runs/${run}/view`);
  const kept = Object.entries(inputs).filter(([name]) => replaces || !TIMES.includes(name));
  const draft = newDraft(plan, Object.fromEntries(kept), replaces);
  if (replaces) correction = draft;
  return draft;
}

/** What has become of the original, where that changes what approving means. @param {RunBrief} original @param {string | undefined} replaces */
function fate({ run, status, approvals }, replaces) {
  const isOpen = ["awaiting_approval", "running", "waiting"].includes(status);
  if (replaces ? approvals.some(({ id }) => id === replaces) : !isOpen) return null;
  const text = replaces
    ? "The original plan has been decided, withdrawn or changed meanwhile, so this correction cannot take its place. "
    : "The original run has not ended. Approving makes another beside it. ";
  return h("p", { class: "notice warn", role: "status" }, text, h("a", { href: `#/runs/${run}` }, "See the run"));
}

/**
 * @param {Caller} caller
 * @param {string | undefined} copied The run whose plan is taken up.
 * @param {string | undefined} seen Its request for approval, if it is to be replaced rather than done again.
 * @returns {Promise<Section>}
 */
export async function compose(caller, copied, seen) {
  const [result, notice] = [h("div"), h("div")];
  const request = h("textarea", {
    rows: 2,
    required: true,
    autofocus: !copied,
    "aria-label": "Request",
    placeholder: copied ? "" : "find the TODO comments in src and save them to todo.txt",
  });
  /** @type {RunBrief | undefined} */
  const original = copied ? await get(`runs/${copied}/brief`) : undefined;
  const replaces = seen ?? original?.approvals.find((asked) => asked.kind === "plan")?.id;
  let draft = original ? await draftOf(original.run, replaces) : planned?.isOver ? undefined : planned;

  /** @param {Draft} shown @param {string} words */
  async function show(shown, words) {
    const requireCurrent = () => {
      if (request.value.trim() === words.trim()) return;
      throw new Error("This plan is not for the request as it now reads. Press Plan, or put the words back.");
    };
    fill(result, await sheet(caller, shown, requireCurrent));
  }

  const plan = async () => {
    const words = request.value;
    fill(result);
    draft = newDraft(await post("plans", { request: words }), {}, replaces);
    if (!copied) planned = draft;
    else if (replaces) correction = draft;
    await show(draft, words);
  };
  const asking = form({ class: "request" }, plan, request, h("button", { class: "primary" }, "Plan"));
  request.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    asking.requestSubmit();
  });
  if (draft) {
    request.value = draft.plan.request ?? "";
    await show(draft, request.value).catch((error) => fill(result, problem(error)));
  } else {
    fill(result, h("p", { class: "muted" }, "You see the whole plan first. Nothing runs until you approve it."));
  }

  const watch = coalesced(async () => {
    /** @type {RunBrief} */
    const now = await get(`runs/${copied}/brief`);
    // Our own submission withdraws the original too.
    if (!draft?.sent) redraw(notice, [now.status, now.approvals.map(({ id }) => id)], () => fate(now, replaces));
  }, 200);
  return {
    element: h("div", {}, h("h1", {}, copied ? "Edit the plan" : "What should be done?"), asking, notice, result),
    update: (news) => original && (news.type === "ready" || news.run === original.run) && watch(),
  };
}
