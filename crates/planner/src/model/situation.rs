//! A run that is under way, as the planner of its revision sees it. A revision only ever adds steps.

use planwright_core::diagnostic::{Code, Diagnostics};
use planwright_core::plan::{Draft, Step};
use planwright_core::text::clip;
use serde_json::json;

pub enum Fate {
    /// With the output as text, where the planner should read it.
    Succeeded(Option<String>),
    Failed(String),
    Skipped,
    Open,
}

pub struct Situation {
    /// The plan so far, with a fate for each of its steps.
    pub draft: Draft,
    pub fates: Vec<Fate>,
    /// The `replan` step that asks. Without one, the revision is to get around a failure.
    pub asked_by: Option<String>,
}

impl Situation {
    fn steps(&self) -> impl Iterator<Item = (&Step, &Fate)> {
        self.draft.steps.iter().zip(&self.fates)
    }

    /// The id for the new step at this position.
    pub(super) fn new_id(&self, at: usize) -> String {
        let unused = (self.draft.steps.len() + 1..)
            .map(|number| format!("s{number}"))
            .filter(|id| self.draft.step(id).is_none());
        unused.take(at + 1).last().unwrap_or_default()
    }

    /// The steps so far and what came of them, in about `chars` characters. Outputs share the room evenly.
    pub(super) fn describe(&self, chars: usize) -> String {
        let told = self.steps().filter(|(_, fate)| matches!(fate, Fate::Succeeded(Some(_)) | Fate::Failed(_))).count();
        let share = (3 * chars / 4 / told.max(1)).max(200);
        let (mut lines, mut room) = (Vec::new(), chars / 4);
        for (step, fate) in self.steps().filter(|(step, _)| self.asked_by.as_ref() != Some(&step.id)) {
            let call = format!("{}: {} {}", step.id, step.tool, clip(&json!(step.args).to_string(), 200));
            let brief = match fate {
                Fate::Succeeded(Some(output)) => {
                    let cut = if output.chars().count() > share { " (cut short)" } else { "" };
                    lines.push(format!(
                        "{call} succeeded. Its output{cut}:\n<output>\n{}\n</output>",
                        clip(output, share).replace("</output>", "")
                    ));
                    continue;
                }
                Fate::Failed(error) => {
                    lines.push(format!("{call} FAILED: {}", json!(clip(error, share))));
                    continue;
                }
                Fate::Succeeded(None) => format!("{call} succeeded."),
                Fate::Skipped => format!("{call} was skipped, and will not run."),
                Fate::Open => format!("{call} is already planned, and will run later."),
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
            for (old, _) in self
                .steps()
                .filter(|(old, fate)| needed.contains(&&old.id) && matches!(fate, Fate::Failed(_) | Fate::Skipped))
            {
                let message = format!("`{}` has no output and will not run again", old.id);
                faults.error(Code::BadReference, &format!("/steps/{at}"), message, "do its work in a new step");
            }
        }
        let mut merged = self.draft.clone();
        let new_ids = || added.steps.iter().map(|step| step.id.clone());
        for (step, fate) in merged.steps.iter_mut().zip(&self.fates) {
            match &self.asked_by {
                // The failure stays on record, and the new steps answer for the run.
                None => step.optional |= matches!(fate, Fate::Failed(_)),
                Some(asker) if step.needs.contains(asker) => step.needs.extend(new_ids()),
                Some(asker) if step.after.contains(asker) => step.after.extend(new_ids()),
                Some(_) => {}
            }
        }
        let at = if added_first { 0 } else { merged.steps.len() };
        merged.steps.splice(at..at, added.steps);
        merged.gaps.extend(added.gaps);
        merged
    }
}
