// The questions of a stored run.

import { failure, form, keyOf, submit } from "../acting.js";
import { go } from "../address.js";
import { post } from "../api.js";
import { h } from "../dom.js";
import { clear, typed } from "../fields.js";
import { newDraft, store } from "../plan/draft.js";
import { corrected } from "../plan/editing.js";
import { question } from "../plan/questions.js";
import { wordsOf } from "../plan/steps.js";
import { option, setOption } from "../state.js";

/** A tool that asks again, such as after an answer that it could not use, asks a new question. @param {string} run @param {StepBrief} step @param {Question} asked @returns {Name} */
function nameOf(run, { id, attempts }, { path }) {
  return [run, "answer", id, path, attempts];
}

/** @param {RunBrief} brief */
export function typedAnswers({ run, steps }) {
  const all = steps.flatMap((step) =>
    (step.questions ?? []).map((asked) => ({ step: step.id, path: asked.path, name: nameOf(run, step, asked) })),
  );
  return all.map((one) => ({ ...one, text: typed(one.name) ?? "" })).filter(({ text }) => text);
}

/** Whether another plan can still take the place of this one. @param {RunScreen} screen */
export function isReplaceable({ brief, asked }) {
  return Boolean(asked) && !asked?.retry && !brief.has_tasks && brief.steps.every((step) => step.status === "pending");
}

/** Sends all that was typed. A wrong answer stays in its field, and holds back no other. @param {RunScreen} screen */
export async function sendAnswers(screen) {
  const [{ brief, view, asked }, answers] = [screen, typedAnswers(screen.brief)];
  // A stored answer is plain data, so one that takes an output makes a corrected plan.
  if (asked && isReplaceable(screen) && answers.some(({ text }) => /^@[^@\s/]+(\/|\s*$)/.test(text))) {
    const { plan } = await corrected(
      view.plan,
      [],
      answers.map(({ step, path, text }) => ({ step, action: "answer", path, value: text })),
    );
    const name = `edit/${brief.run}/${asked.id}`;
    store(await newDraft(name, plan, { inputs: asked.inputs, replaces: asked.id, isCorrected: true }));
    clear(answers);
    return go(name);
  }
  let refusal;
  for (const answer of answers) {
    const body = {
      step: answer.step,
      argument: answer.path.replace(/^\/(args\/)?/, ""),
      value: answer.text,
      typed: true,
    };
    try {
      await post(`runs/${brief.run}/answer`, body, keyOf([...answer.name, asked?.id ?? ""]));
      clear([answer]);
    } catch (error) {
      if (!refusal) setOption(["refused answer"], answer.step);
      refusal ??= error;
    }
  }
  if (refusal) throw refusal;
}

/** @param {RunScreen} screen @param {StepBrief} step */
export function questions(screen, step) {
  const [{ brief, view, views, caller }, name] = [screen, ["answers"]];
  const shown = views.get(step.id);
  if (!shown || !step.questions) return null;
  const send = () => {
    setOption(["refused answer"], step.id);
    return sendAnswers(screen);
  };
  const one = (/** @type {Question} */ asked) =>
    caller.may_decide || screen.asked
      ? form(
          name,
          send,
          { key: asked.path, class: "ask" },
          question(nameOf(brief.run, step, asked), view, shown, asked, submit("Answer", name)),
        )
      : h("p", { key: asked.path }, asked.question);
  return [step.questions.map(one), option(["refused answer"], "") === step.id && failure(name)];
}

/** The questions at which an approved run has stopped. @param {RunScreen} screen @param {Set<string>} tasks The steps that the board shows. */
export function openQuestions(screen, tasks) {
  const waiting = screen.brief.steps.filter(
    (step) => step.questions && step.status === "waiting" && !tasks.has(step.id),
  );
  const part = (/** @type {StepBrief} */ step) => {
    const view = screen.views.get(step.id);
    return h(
      "div",
      { key: step.id, class: "part" },
      h("h3", {}, view ? wordsOf(view) : step.id),
      questions(screen, step),
    );
  };
  return (
    waiting.length > 0 && h("section", { class: "card padded warn" }, h("h2", {}, "The run asks"), waiting.map(part))
  );
}
