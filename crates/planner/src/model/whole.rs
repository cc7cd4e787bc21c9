//! The strategy for a capable model: it writes the whole plan, and hears from the checker what to repair.

use planwright_core::diagnostic::{Code, Diagnostic};
use planwright_core::plan::Draft;
use planwright_core::pointer::tokens;
use planwright_core::text::{clip, closest};
use planwright_core::tool::Tool;
use planwright_models::chat::{Fault, Form, Question, SchemaRules, estimate_tokens};
use serde_json::{Value, json};

use super::audit::{self, Finding};
use super::budget::Shown;
use super::reply::{self, Understood};
use super::{Failure, Job, describe, prompt};
use crate::errand::insist_on_one;

const ROOM: u64 = 2500;
const MOST_FAULTS: usize = 12;

pub(super) async fn plan(job: &mut Job<'_>) -> Result<Draft, Failure> {
    let request = job.request;
    let in_full = |tool: &Tool| describe::in_full(tool, request);
    let (mut wanted, service_tokens) = job.options.audits.then(|| job.service(&in_full)).flatten().unwrap_or_default();
    let mut budget = job.catalog_budget() + Shown::budget_for(service_tokens);
    let (mut may_shrink, mut may_widen) = (2, !job.options.unchecked);
    loop {
        let shown = job.show(&wanted, job.options.most_tools.unwrap_or(usize::MAX), budget, &in_full);
        let draft = match converse(job, &shown).await {
            Err(Failure::Model(error)) if error.fault == Fault::TooLong && may_shrink > 0 && shown.tools.len() > 1 => {
                (budget, may_shrink, wanted) = (estimate_tokens(&shown.text) / 2, may_shrink - 1, Vec::new());
                continue;
            }
            other => other?,
        };
        // The model's words for what it lacks may find a tool that the request's own words did not.
        let own = draft.gaps.iter().filter(|gap| gap.reason != audit::LEFT_OUT);
        let lacking = own.flat_map(|gap| job.shortlist(&format!("{}. {}", gap.text, gap.reason), 3));
        let unseen: Vec<String> = lacking.map(|tool| tool.name.clone()).filter(|name| !shown.has(name)).collect();
        if unseen.is_empty() || !std::mem::take(&mut may_widen) {
            return Ok(draft);
        }
        wanted.extend(draft.steps.iter().map(|step| step.tool.clone()).chain(unseen));
    }
}

/// A reply that the checker accepts.
struct Attempt {
    draft: Draft,
    /// The tools that may follow a look. With none, the plan is whole.
    later: Vec<String>,
    understood: Vec<Understood>,
    findings: Vec<Finding>,
}

impl Attempt {
    fn audit(job: &Job<'_>, reply: &Value, written: &Value, (mut draft, warnings): (Draft, Vec<Diagnostic>)) -> Self {
        let understood: Vec<Understood> = reply::listed(reply, "understood");
        let mut later: Vec<String> = reply::listed(reply, "later");
        later.retain(|_| job.options.may_look && !draft.steps.is_empty());
        if !job.options.audits {
            return Self { draft, later, understood, findings: Vec::new() };
        }
        let ids = written["steps"].as_array().into_iter().flatten().filter_map(|step| step["id"].as_str());
        let mut findings = audit::of_steps(job, &draft, &ids.map(str::to_owned).collect::<Vec<_>>());
        let is_guess = |warning: &Diagnostic| matches!(warning.code, Code::BadReference | Code::UnknownArgument);
        findings.extend(warnings.into_iter().filter(is_guess).map(Finding::Fault));
        if job.options.may_look {
            job.hold_back_guesses(&mut draft, &mut later);
        }
        let is_whole = later.is_empty() && job.situation.is_none_or(|situation| situation.answers_request());
        if is_whole && !draft.steps.is_empty() {
            findings.extend(audit::of_whole(job, &draft, &understood));
        }
        Self { draft, later, understood, findings }
    }

    fn finish(self, job: &mut Job<'_>) -> Result<Draft, Failure> {
        let Self { mut draft, later, understood, findings } = self;
        if !job.options.audits {
            return Ok(draft);
        }
        audit::settle(job, &mut draft, findings).map_err(Failure::Invalid)?;
        let earlier = job.situation.map(|situation| situation.draft.steps.clone()).unwrap_or_default();
        let (settled, before) = (earlier.len(), draft.steps.clone());
        (draft.request, draft.steps) = (job.request.to_owned(), [earlier, draft.steps].concat());
        insist_on_one(&mut draft, settled, &job.catalog);
        draft.steps.drain(..settled);
        if draft.steps != before {
            job.note_repair("insisted on just one record where the model took the first");
        }
        if later.is_empty() {
            let told = |one: &Understood| {
                format!("the model took \"{}\" as: {}", clip(&one.text, 100), clip(&one.meaning, 200))
            };
            let notes: Vec<String> = understood.iter().take(MOST_FAULTS).map(told).collect();
            job.record.details.extend((!notes.is_empty()).then(|| ("notes".to_owned(), notes.into())));
        } else {
            job.add_look(&mut draft, &later);
        }
        job.check(&json!({"steps": draft.steps, "gaps": draft.gaps})).map(|(draft, _)| draft).map_err(Failure::Invalid)
    }
}

async fn converse(job: &mut Job<'_>, shown: &Shown) -> Result<Draft, Failure> {
    let mut question = Question::new(prompt::system(job, shown), prompt::user(job, shown), ROOM);
    let form = job.options.constrained.then(|| form(job, shown));
    let mut attempts_left = if job.options.unchecked { 1 } else { job.options.attempts };
    loop {
        attempts_left = attempts_left.saturating_sub(1);
        let (said, feedback) = match job.ask(question.clone(), form.as_ref(), reply::is_plan).await {
            Ok(answer) => {
                let (said, written) = (answer.to_string(), reply::plan_of(answer.clone(), |at| job.new_id(at)));
                match job.check(&written).map(|checked| Attempt::audit(job, &answer, &written, checked)) {
                    // A model that repeats itself has nothing better.
                    Ok(attempt)
                        if attempt.findings.is_empty() || attempts_left == 0 || question.turns.contains(&said) =>
                    {
                        return attempt.finish(job);
                    }
                    Ok(attempt) => (said, feedback(attempt.findings.iter(), "")),
                    // A model is not asked to find a way around the policy.
                    Err(faults) if attempts_left == 0 || faults.has(Code::Denied) => {
                        return Err(Failure::Invalid(faults));
                    }
                    Err(faults) => {
                        (said, feedback(faults.errors.iter(), &definitions(job, shown, &written, &faults.errors)))
                    }
                }
            }
            Err(error) if error.fault == Fault::Unusable && attempts_left > 0 => {
                ("(no plan)".to_owned(), "That was not a plan. Reply with the JSON object alone.".to_owned())
            }
            Err(error) => return Err(Failure::Model(error)),
        };
        job.note_repair("asked again");
        // Only the last attempt is kept, so that the prompt does not grow with each.
        question.turns.truncate(1);
        question.turns.extend([said, feedback]);
    }
}

/// The whole definition of each tool that a fault concerns and that the model has not seen.
fn definitions(job: &Job<'_>, shown: &Shown, written: &Value, faults: &[Diagnostic]) -> String {
    let concerned = faults
        .iter()
        .take(MOST_FAULTS)
        .filter_map(|fault| written["steps"][tokens(&fault.path).nth(1)?.parse::<usize>().ok()?]["tool"].as_str());
    let unseen: std::collections::BTreeSet<&str> = concerned
        .filter_map(|name| closest(name, job.catalog.names()))
        .filter(|name| !shown.has_in_full(name))
        .collect();
    let tools = unseen.into_iter().take(4).filter_map(|name| job.catalog.get(name));
    tools.map(|tool| describe::in_full(tool, job.request) + "\n").collect()
}

fn feedback(faults: impl Iterator<Item = impl ToString>, definitions: &str) -> String {
    let lines: String =
        faults.take(MOST_FAULTS).map(|fault| format!("- {}\n", clip(&fault.to_string(), 500))).collect();
    format!(
        "The checker refused that plan:\n{lines}{definitions}Reply with the whole plan, mended. Put what no tool can do in \"gaps\"."
    )
}

/// Where a schema costs no tokens, each tool gets its own arguments. Elsewhere they are JSON inside a string.
fn form(job: &Job<'_>, shown: &Shown) -> Form {
    let step = |tool: Form, args: Form| {
        Form::Record(vec![
            Form::Text.named("id", true),
            Form::Text.named("title", true),
            tool.named("tool", true),
            args.named("args", true),
            Form::Text.listed().named("needs", true),
            Form::Any.named("for_each", false),
            Form::Any.named("when", false),
        ])
    };
    let steps = if job.model.schema_rules() == SchemaRules::Grammar {
        let stand_ins = [
            Form::Record(vec![Form::Text.named("$from", true), Form::Text.named("path", false)]),
            Form::Record(vec![Form::Any.listed().named("$text", true)]),
            Form::Record(vec![Form::Text.named("$item", true)]),
            Form::Record(vec![Form::Text.named("$ask", true)]),
        ];
        let own = shown
            .tools
            .iter()
            .map(|tool| step(Form::one_of([tool.name.as_str()]), Form::of(&tool.input()).admitting(&stand_ins)));
        Form::Either(own.collect())
    } else {
        step(Form::one_of(shown.tools.iter().map(|tool| tool.name.as_str())), Form::Map)
    };
    let gap = Form::Record(vec![Form::Text.named("text", true), Form::Text.named("reason", true)]);
    let understood = Form::Record(vec![Form::Text.named("text", true), Form::Text.named("as", true)]);
    let mut fields = vec![steps.listed().named("steps", true), gap.listed().named("gaps", true)];
    fields.push(understood.listed().named("understood", false));
    fields.extend(job.options.may_look.then(|| Form::Text.listed().named("later", false)));
    Form::Record(fields)
}
