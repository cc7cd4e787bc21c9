//! The audit of a model's plan. The checker knows what is valid, and this what the request and the shapes bear out.

mod dropped;
mod fields;
mod finding;
mod invented;

use planwright_core::diagnostic::{Code, Diagnostics};
use planwright_core::plan::{Draft, Gap, Step};

pub(super) use fields::fields_in;
pub(super) use finding::Finding;
pub(super) use invented::holds_data;

use super::Job;
use super::reply::Understood;

/// The reason of a gap that the audit has made.
pub(super) const LEFT_OUT: &str = "the model's plan leaves it out";

/// `written` are the steps that the model wrote itself, as those of a saved plan are not.
pub(super) fn of_steps(job: &Job<'_>, draft: &Draft, written: &[String]) -> Vec<Finding> {
    let own = || draft.steps.iter().filter(|step| written.contains(&step.id));
    let invented = own().flat_map(|step| invented::values(job, step));
    invented.chain(own().flat_map(|step| fields::guessed(job, draft, step))).collect()
}

/// For a plan that claims to be the whole answer to the request.
pub(super) fn of_whole(job: &Job<'_>, draft: &Draft, understood: &[Understood]) -> Vec<Finding> {
    let earlier = job.situation.into_iter().flat_map(|situation| situation.told_steps());
    let steps: Vec<&Step> =
        earlier.chain(&draft.steps).filter(|step| step.tool != planwright_core::look::TOOL).collect();
    let excused = understood.iter().map(|one| &one.text).chain(draft.gaps.iter().map(|gap| &gap.text));
    dropped::words(job, &steps, &excused.collect::<Vec<_>>())
}

/// What the model would not mend becomes a question or a gap. An error has the faults that can be neither.
pub(super) fn settle(job: &Job<'_>, draft: &mut Draft, findings: Vec<Finding>) -> Result<(), Diagnostics> {
    let mut faults = Diagnostics::default();
    for finding in findings {
        match finding {
            Finding::Invented { step, place, value } => {
                let found = draft.steps.iter_mut().find(|one| one.id == step);
                if found.and_then(|step| invented::ask_instead(job, step, &place)).is_none() {
                    let message = format!("`{value}` is not in the request");
                    faults.error(Code::BadValue, &format!("step `{step}`"), message, "give it in the request");
                }
            }
            Finding::Dropped { words } => {
                draft.gaps.push(Gap { text: words, reason: LEFT_OUT.to_owned(), closest: Vec::new() });
            }
            Finding::Fault(fault) => faults.errors.push(fault),
        }
    }
    if faults.errors.is_empty() { Ok(()) } else { Err(faults) }
}
