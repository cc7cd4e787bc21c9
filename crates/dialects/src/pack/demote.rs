//! Where the core would refuse a whole plan, this dialect keeps each faulty step in its place as `unknown`.

use planwright_core::catalog::Catalog;
use planwright_core::check::check;
use planwright_core::diagnostic::Code;
use planwright_core::plan::{Draft, Expr, Provenance, Step};
use planwright_core::pointer::tokens;
use planwright_core::policy::Policy;
use planwright_planner::chain::is_receipt;

use super::names::{RUN_PIPELINE, is_pipeline, is_recursive, listed};

#[derive(Clone)]
pub struct Entry {
    pub step: Step,
    /// Why the step must not be dispatched.
    pub gap: Option<String>,
}

pub fn entries(draft: Draft, intent: &str, catalog: &Catalog, policy: &Policy) -> Vec<Entry> {
    let mut entries: Vec<Entry> = draft.steps.into_iter().map(|step| admit(step, catalog)).collect();
    leave_receipts(&mut entries, catalog);
    while !settle(&mut entries, catalog, policy) {}
    for gap in draft.gaps {
        let place = intent.find(&gap.text).unwrap_or(usize::MAX);
        let is_later = |entry: &Entry| {
            !entry.step.title.is_empty() && intent.find(&entry.step.title).is_some_and(|other| other > place)
        };
        let at = entries.iter().position(is_later).unwrap_or(entries.len());
        entries.insert(at, Entry { step: Step::default(), gap: Some(format!("{} \"{}\"", gap.reason, gap.text)) });
    }
    entries
}

/// A step whose output only says that it was done has no content for another, so that must be asked for.
fn leave_receipts(entries: &mut [Entry], catalog: &Catalog) {
    let produces = |step: &Step| -> Vec<String> {
        catalog.get(&step.tool).into_iter().flat_map(|tool| listed(tool, "produces")).map(str::to_owned).collect()
    };
    let receipts: Vec<String> =
        entries.iter().filter(|one| is_receipt(&produces(&one.step))).map(|one| one.step.id.clone()).collect();
    for entry in entries {
        let Expr::Object(fields) = &mut entry.step.args else { continue };
        for (name, value) in fields {
            if value.any(
                &|inner| matches!(inner, Expr::From(from) if from.path.is_empty() && receipts.contains(&from.step)),
            ) {
                *value = Expr::Ask(format!("Which {name}?"));
            }
        }
    }
}

/// In the core a pipeline is a tool like any other, so a call that runs one is turned into that.
fn admit(mut step: Step, catalog: &Catalog) -> Entry {
    step.tool = step.tool.trim().to_owned();
    let gap = match (step.tool.as_str(), step.args.field("id")) {
        ("", _) => Some("the step names no tool".to_owned()),
        (tool, _) if is_recursive(tool) => Some("the planner cannot call itself".to_owned()),
        (RUN_PIPELINE, Some(Expr::Literal(id))) => {
            match id.as_str().and_then(|id| catalog.get(id.trim())).filter(|tool| is_pipeline(tool)) {
                Some(pipeline) => {
                    (step.tool, step.args) =
                        (pipeline.name.clone(), step.args.field("inputs").cloned().unwrap_or_default());
                    None
                }
                None => Some(format!("{id} is not a known pipeline")),
            }
        }
        (RUN_PIPELINE, _) => Some("the step names no pipeline in `args.id`".to_owned()),
        (tool, _) => catalog.get(tool).is_none().then(|| format!("{tool} is not a known tool")),
    };
    Entry { step, gap }
}

/// Demotes what the checker refuses. True once it accepts the rest, which is then in a runnable order.
pub fn settle(entries: &mut Vec<Entry>, catalog: &Catalog, policy: &Policy) -> bool {
    let live: Vec<usize> = (0..entries.len()).filter(|at| entries[*at].gap.is_none()).collect();
    let mut steps: Vec<Step> = live.iter().map(|at| entries[*at].step.clone()).collect();
    steps.iter_mut().for_each(|step| step.after.retain(|id| live.iter().any(|at| entries[*at].step.id == *id)));
    if live.is_empty() {
        return true;
    }
    let faults = match check(Draft::new("", Provenance::new("caller"), steps, Vec::new()), catalog, policy) {
        Ok(plan) => {
            let mut checked = plan.steps().iter().map(|step| Entry { step: step.clone(), gap: None });
            live.iter().zip(checked.by_ref()).for_each(|(at, entry)| entries[*at] = entry);
            // A saved plan has become its own steps, so there may be more than there were.
            let after_last = live[live.len() - 1] + 1;
            entries.splice(after_last..after_last, checked);
            return true;
        }
        Err(faults) => faults,
    };
    for fault in faults.errors {
        let why = if fault.code == Code::UnknownStep {
            "it needs a step that cannot be done".to_owned()
        } else {
            fault.message
        };
        let at = tokens(&fault.path).nth(1).and_then(|at| live.get(at.parse::<usize>().ok()?)).unwrap_or(&live[0]);
        entries[*at].gap.get_or_insert(why);
    }
    false
}
