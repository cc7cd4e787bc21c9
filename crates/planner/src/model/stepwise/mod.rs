//! The strategy for a small model: it writes intents under a grammar, and the compiler grounds them.
//!
//! Such a model reads values well, but forgets parts of a request, repeats itself, and can neither wire one step to
//! another nor choose among a service's tools. So the compiler's own reading stands wherever its grammar has one.

mod asking;
mod grounding;
mod values;

use planwright_core::look;
use planwright_core::output::text_of;
use planwright_core::plan::{self, Draft, Gap, Step};
use serde_json::json;

use super::support::{Evidence, literals};
use super::{Failure, Job, audit};
use crate::lower::repair;
use crate::request::tokenizer::tokenize;
use crate::request::{Kind, Token};
use crate::{Mark, Proposal, Role};
use asking::{Intent, MOST_INTENTS};
use grounding::Grounder;

/// Below this confidence of the built-in planner's in any step, the model chooses the tools.
const LEAST_CONFIDENCE: f64 = 0.3;

pub(super) async fn plan(job: &mut Job<'_>) -> Result<Draft, Failure> {
    if job.situation.is_some_and(|situation| situation.answers_request()) || job.correction.is_some() {
        return Err(Failure::TooSmall);
    }
    let unaided = job.situation.is_none().then(|| job.planner.plan(job.request, job.setting).ok()).flatten();
    let Proposal { mut draft, explanations, marks } =
        unaided.unwrap_or(Proposal { draft: Draft::default(), explanations: Vec::new(), marks: Vec::new() });
    let (evidence, confidences) = (job.evidence(), || explanations.iter().filter_map(|step| step.confidence));
    let is_grammars = !draft.steps.is_empty() && confidences().next().is_none();
    if is_grammars || draft.steps.iter().any(|step| !step.references().is_empty()) {
        job.note("wiring", "builtin");
        complete_own(job, &mut draft, &evidence).await?;
    } else {
        let own = std::mem::take(&mut draft.steps);
        let is_sure = !own.is_empty() && confidences().all(|confidence| confidence >= LEAST_CONFIDENCE);
        let intents = intents(job, &own, &draft.gaps, is_sure, &evidence).await?;
        let grounder = Grounder { catalog: &job.catalog, own: &own, request: job.request, evidence: &evidence };
        draft.steps = grounder.steps(intents, |at| job.new_id(at));
        draft.gaps.retain(|gap| !is_closed(gap, &draft.steps, &own, &marks));
        if job.options.audits {
            let ids: Vec<String> = draft.steps.iter().map(|step| step.id.clone()).collect();
            let findings = audit::of_steps(job, &draft, &ids);
            audit::settle(job, &mut draft, findings).map_err(Failure::Invalid)?;
        }
        if draft.steps.is_empty() && job.situation.is_none() {
            draft.gaps =
                vec![Gap { text: job.request.to_owned(), reason: "no tool fits".to_owned(), closest: Vec::new() }];
        }
    }
    if !job.options.unchecked {
        repair(&mut draft, job.planner.catalog());
    }
    job.check(&json!({"steps": draft.steps, "gaps": draft.gaps})).map(|(draft, _)| draft).map_err(Failure::Invalid)
}

/// Whether the model has found a tool for a gap, or a use for each value that made it one.
fn is_closed(gap: &Gap, steps: &[Step], own: &[Step], marks: &[Mark]) -> bool {
    let mut near = steps.iter().filter(|step| gap.closest.contains(&step.tool)).peekable();
    let used: Vec<String> =
        steps.iter().flat_map(|step| literals(&step.args)).map(|(_, value)| text_of(&value).into_owned()).collect();
    let used = Evidence::of(&used.join("\n"));
    let mut unused = marks.iter().filter(|mark| mark.role == Role::Unused && gap.text.contains(&mark.words)).peekable();
    near.peek().is_some() && unused.peek().is_some() && unused.all(|mark| used.quotes(&mark.words))
        || near.any(|step| own.iter().all(|old| old.tool != step.tool))
}

/// Keeps the compiler's steps. The model gives the values that they lack, or else a second opinion.
async fn complete_own(job: &mut Job<'_>, draft: &mut Draft, evidence: &Evidence) -> Result<(), Failure> {
    for step in &mut draft.steps {
        look::set_argument(step, look::FALLBACK, &job.model.id().to_string());
        let Some(tool) = job.catalog.get(&step.tool).filter(|_| !step.questions().is_empty()).cloned() else {
            continue;
        };
        let intents = job.ask_intents(std::slice::from_ref(&step.tool), &step.title, 1..=1).await?;
        let (written, taken) = (json!({"args": intents.first().map(|intent| &intent.values)}), literals(&step.args));
        let answer = |question: plan::Question| {
            let (value, shape) =
                (written.pointer(&question.path)?, tool.input().at(question.path.strip_prefix("/args")?).ok()?);
            // What the grammar has left open for a built-in tool, the request does not say.
            let is_new = tool.identity.is_none() && taken.iter().all(|(_, old)| old != value);
            (is_new && evidence.states(value, &question.path, &shape)).then(|| (question.path, value.clone()))
        };
        step.answer(&step.questions().into_iter().filter_map(answer).collect());
    }
    let details = draft.planner.take().unwrap_or_default().details;
    job.record.details.extend(details);
    if job.meter.usage().calls == 0 {
        let own: Vec<String> = draft
            .steps
            .iter()
            .filter(|step| job.profile(&step.tool).is_some_and(|profile| !profile.tool.glue))
            .map(|step| step.tool.clone())
            .collect();
        let chosen = job.ask_tool(&own).await?;
        job.note("would_call", chosen);
    }
    Ok(())
}

impl Job<'_> {
    /// The compiler has its own way to these, and where it finds none a small model guesses wrong.
    fn may_choose(&self, tool: &str) -> bool {
        let is_errands =
            self.planner.services().iter().any(|service| {
                service.lists_with(tool) || service.actions.iter().any(|action| action.tool.name == tool)
            });
        !self.options.audits
            || self.situation.is_some()
            || !is_errands && self.profile(tool).is_some_and(|profile| !profile.tool.is_own && !profile.tool.glue)
    }
}

/// `own` are the steps that the compiler has ranked its way to.
async fn intents(
    job: &mut Job<'_>,
    own: &[Step],
    gaps: &[Gap],
    is_sure: bool,
    evidence: &Evidence,
) -> Result<Vec<Intent>, Failure> {
    let tools: Vec<String> =
        own.iter().map(|step| step.tool.clone()).collect::<indexmap::IndexSet<_>>().into_iter().collect();
    if !is_sure {
        let mut all = job.ask_among_likely(&tools, usize::from(!own.is_empty())..=MOST_INTENTS).await?;
        let refused =
            all.extract_if(.., |intent| !tools.contains(&intent.tool) && !job.may_choose(&intent.tool)).last();
        let Some(Intent { tool, .. }) = refused.filter(|_| all.is_empty() && own.is_empty()) else { return Ok(all) };
        let reason =
            format!("a small model is not trusted to choose `{tool}` by itself; `strategy = \"whole\"` lets it");
        return Err(Failure::NoMatch(vec![Gap { text: job.request.to_owned(), reason, closest: vec![tool] }]));
    }
    job.note("tools_chosen_by", "builtin");
    let mut all = Vec::new();
    for tool in &tools {
        let steps = || own.iter().filter(|step| step.tool == *tool);
        let (mut parts, expected): (Vec<&str>, _) =
            (steps().map(|step| step.title.as_str()).collect(), steps().count().min(MOST_INTENTS));
        parts.dedup();
        let (part, alone) =
            (if tools.len() > 1 { parts.join("; ") } else { String::new() }, std::slice::from_ref(tool));
        let mut written = job.ask_intents(alone, &part, 1..=MOST_INTENTS).await?;
        // A small model stops early. A value of the compiler's that it has not used shows that it did.
        let so_far: Vec<Step> = written.iter().map(Intent::as_step).collect();
        if written.len() < expected && steps().any(|step| evidence.adds_to(step, &so_far)) {
            written = job.ask_intents(alone, &part, expected..=MOST_INTENTS).await?;
        }
        all.extend(written);
    }
    for gap in gaps {
        let unused: Vec<String> =
            gap.closest.iter().filter(|tool| !tools.contains(tool) && job.may_choose(tool)).cloned().collect();
        if !unused.is_empty() {
            all.extend(job.ask_intents(&unused, &gap.text, 0..=1).await?);
        }
        // Numbers that no intent has are one more call of a tool that it has stopped early with.
        let used = Evidence::of(&all.iter().map(|intent| json!(intent.values).to_string()).collect::<String>());
        let is_left = |token: &Token| token.kind == Kind::Number && !used.quotes(&token.text);
        if let Some(tool) =
            gap.closest.first().filter(|tool| tools.contains(tool) && tokenize(&gap.text).iter().any(is_left))
        {
            all.extend(job.ask_intents(std::slice::from_ref(tool), &gap.text, 1..=1).await?);
        }
    }
    Ok(all)
}
