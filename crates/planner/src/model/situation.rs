//! Steps that have run, as the planner of further ones sees them. A revision only ever adds steps.

use planwright_core::diagnostic::{Code, Diagnostics};
use planwright_core::look;
use planwright_core::plan::{Draft, Step};
use planwright_core::text::clip;
use serde_json::{Value, json};

use super::describe;

/// What the model is shown of a step's output.
pub enum Told {
    Nothing,
    /// The names and types of its fields.
    Shape(Value),
    Output(String),
}

pub enum Fate {
    Succeeded(Told),
    /// With the error, where the model may read it.
    Failed(Option<String>),
    Skipped,
    Open,
    /// The built-in planner wrote the step after it had seen records, so the model is not told of it.
    Withheld,
}

#[derive(PartialEq)]
pub enum Occasion {
    /// The `replan` step with this id asks.
    Asked(String),
    Failure,
    /// The plan has looked first, and said that it may go on with these tools.
    Look(Vec<String>),
    /// The steps hold the results of the last run.
    Sequel,
}

pub struct Situation {
    /// The plan so far, with a fate for each of its steps.
    pub draft: Draft,
    pub fates: Vec<Fate>,
    pub occasion: Occasion,
    /// How many of the first steps are shown with their arguments. Those of later ones may be spelt as records are.
    pub plain_steps: usize,
}

/// Whether the step only passes on an output of an earlier run.
pub fn is_recall(step: &Step) -> bool {
    step.tool == planwright_core::jq::TOOL && step.references().iter().any(|(_, from)| from.run.is_some())
}

impl Situation {
    fn steps(&self) -> impl Iterator<Item = (&Step, &Fate)> {
        self.draft.steps.iter().zip(&self.fates)
    }

    /// Whether the new steps, with the old ones, are the whole answer to the request.
    pub(super) fn answers_request(&self) -> bool {
        matches!(self.occasion, Occasion::Look(_) | Occasion::Sequel)
    }

    /// The steps that the model may build on.
    pub(super) fn told_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps().filter(|(_, fate)| !matches!(fate, Fate::Withheld)).map(|(step, _)| step)
    }

    pub(super) fn shape_of(&self, id: &str) -> Option<&Value> {
        self.steps().find_map(|(step, fate)| match fate {
            Fate::Succeeded(Told::Shape(shape)) if step.id == id => Some(shape),
            _ => None,
        })
    }

    /// The id for the new step at this position.
    pub(super) fn new_id(&self, at: usize) -> String {
        let unused = (self.draft.steps.len() + 1..)
            .map(|number| format!("s{number}"))
            .filter(|id| self.draft.step(id).is_none());
        unused.take(at + 1).last().unwrap_or_default()
    }

    /// What is to be planned, after the steps so far in about `chars` characters.
    pub(super) fn task(&self, request: &str, chars: usize) -> String {
        let (so_far, id) = (self.describe(request, chars), self.new_id(0));
        let so_far = if so_far.is_empty() { so_far } else { format!("The steps so far:\n{so_far}\n\n") };
        let (aim, advice) = match &self.occasion {
            Occasion::Asked(_) => {
                ("Plan only this".to_owned(), "If there is nothing to do, reply with no steps.".into())
            }
            Occasion::Failure => ("Plan another way to do what is still undone of this".to_owned(), String::new()),
            Occasion::Look(tools) => (
                "The look is done. Where a list was empty, its fields are unknown, so plan with likely ones. Plan all the rest of this request".to_owned(),
                format!("The person has so far approved reading, and {}.", json!(tools)),
            ),
            Occasion::Sequel => ("The person now says".to_owned(), String::new()),
        };
        let recalls = self
            .told_steps()
            .any(is_recall)
            .then_some(" The request is about that earlier result, so do not read it again.");
        let advice = advice + recalls.unwrap_or_default();
        format!(
            "{so_far}{aim}: {request}\nReply with new steps only, from the id {id}. They may take the output of any step that succeeded. Repeat none of those. {advice}"
        )
    }

    /// The outputs that the model is shown.
    pub(super) fn outputs(&self) -> impl Iterator<Item = &str> {
        self.fates.iter().filter_map(|fate| match fate {
            Fate::Succeeded(Told::Output(text)) | Fate::Failed(Some(text)) => Some(text.as_str()),
            _ => None,
        })
    }

    /// Outputs share the room evenly.
    fn describe(&self, request: &str, chars: usize) -> String {
        let share = (3 * chars / 4 / self.outputs().count().max(1)).max(200);
        let (mut lines, mut room) = (Vec::new(), if self.answers_request() { chars } else { chars / 4 });
        let is_own = |step: &Step| step.tool == look::TOOL || self.occasion == Occasion::Asked(step.id.clone());
        for (at, (step, fate)) in self.steps().enumerate().filter(|(_, (step, _))| !is_own(step)) {
            let each =
                step.for_each.as_ref().map(|list| format!(" for each of {}", clip(&json!(list).to_string(), 200)));
            let call = match is_recall(step) {
                true => format!("{} ({})", step.id, step.title),
                false if at >= self.plain_steps => format!("{}: {}", step.id, step.tool),
                false => format!(
                    "{}: {} {}{}",
                    step.id,
                    step.tool,
                    clip(&json!(step.args).to_string(), 600),
                    each.unwrap_or_default()
                ),
            };
            let brief = match fate {
                Fate::Succeeded(Told::Output(output)) => {
                    let cut = if output.chars().count() > share { " (cut short)" } else { "" };
                    lines.push(format!(
                        "{call} succeeded. Its output{cut}:\n<output>\n{}\n</output>",
                        clip(output, share).replace("</output>", "")
                    ));
                    continue;
                }
                Fate::Failed(Some(error)) => {
                    lines.push(format!("{call} FAILED: {}", json!(clip(error, share))));
                    continue;
                }
                Fate::Failed(None) => format!("{call} FAILED."),
                Fate::Succeeded(Told::Shape(shape)) => {
                    format!("{call} succeeded -> {}", describe::shape(shape, request, true))
                }
                Fate::Succeeded(Told::Nothing) => format!("{call} succeeded."),
                Fate::Skipped => format!("{call} was skipped, and will not run."),
                Fate::Open => format!("{call} is already planned, and will run later."),
                Fate::Withheld => continue,
            };
            room = room.saturating_sub(brief.len());
            lines.extend((room > 0).then_some(brief));
        }
        lines.join("\n")
    }

    /// The whole revised plan. With `added_first`, the checker's places are those of the model's own reply.
    pub(super) fn merge(&self, added: Draft, added_first: bool, faults: &mut Diagnostics) -> Draft {
        for (at, step) in added.steps.iter().enumerate() {
            let needed =
                step.references().into_iter().filter(|(_, from)| from.default.is_none()).map(|(_, from)| &from.step);
            let needed: Vec<&String> = needed.chain(&step.needs).collect();
            let has_no_output = |fate: &Fate| matches!(fate, Fate::Failed(_) | Fate::Skipped | Fate::Withheld);
            for (old, _) in self.steps().filter(|(old, fate)| needed.contains(&&old.id) && has_no_output(fate)) {
                let message = format!("`{}` has no output and will not run again", old.id);
                faults.error(Code::BadReference, &format!("/steps/{at}"), message, "do its work in a new step");
            }
        }
        let mut merged = self.draft.clone();
        let new_ids = || added.steps.iter().map(|step| step.id.clone());
        for (step, fate) in merged.steps.iter_mut().zip(&self.fates) {
            match &self.occasion {
                // The failure stays on record, and the new steps answer for the run.
                Occasion::Failure => step.optional |= matches!(fate, Fate::Failed(_)),
                Occasion::Asked(asker) if step.needs.contains(asker) => step.needs.extend(new_ids()),
                Occasion::Asked(asker) if step.after.contains(asker) => step.after.extend(new_ids()),
                _ => {}
            }
        }
        let at = if added_first { 0 } else { merged.steps.len() };
        merged.steps.splice(at..at, added.steps);
        merged.gaps.extend(added.gaps);
        merged
    }
}
