//! A request that goes on from an earlier run, and takes its results as they are stored.

use std::collections::HashMap;

use planwright_core::plan::{Draft, Expr, Gap, Provenance, Reference, Step};
use planwright_core::{jq, look, seen};
use serde_json::Value;

use crate::export::{self, Export};
use crate::ground::Kit;
use crate::model::Evidence;
use crate::{Declined, Planner, Proposal, Setting};

/// A step that has succeeded.
pub struct Finished {
    pub run: String,
    pub step: Step,
    /// `None` if it is too large to look at.
    pub output: Option<Value>,
}

impl Finished {
    fn reference(&self, path: &str) -> Reference {
        Reference {
            step: self.step.id.clone(),
            run: Some(self.run.clone()),
            path: path.to_owned(),
            ..Reference::default()
        }
    }

    /// The step as a later run would have to write it.
    fn as_stored(&self) -> Step {
        let mut step = self.step.clone();
        step.transform(&mut |value| {
            if let Expr::From(from) = value {
                from.run.get_or_insert_with(|| self.run.clone());
            }
        });
        step
    }

    /// A step that gives its output again.
    pub(crate) fn recall(&self, title: String, filter: &str) -> Step {
        let args = [("filter", Expr::Literal(filter.into())), ("input", Expr::From(Box::new(self.reference(""))))];
        let args = Expr::Object(args.into_iter().map(|(name, value)| (name.to_owned(), value)).collect());
        Step { title, tool: jq::TOOL.to_owned(), args, ..Step::default() }
    }
}

/// The last run, with those that it went on from.
pub struct Earlier {
    /// All their requests as one.
    pub request: String,
    /// The oldest run's first.
    pub steps: Vec<Finished>,
}

impl Earlier {
    /// A step for each result of the last run, with what it gives. That of a write is the records as it has left them.
    pub fn results(&self) -> Vec<(Step, Value)> {
        let Some(run) = self.steps.last().map(|last| &last.run) else { return Vec::new() };
        let own = || self.steps.iter().filter(|one| one.run == *run);
        let is_taken = |id: &String| {
            own().any(|one| {
                one.step.tool == look::TOOL && (one.step.id == *id || one.step.needs.contains(id))
                    || one.step.references().iter().any(|(_, from)| from.step == *id && from.run.is_none())
            })
        };
        let result = |last: &Finished| {
            let rows = match &last.step.for_each {
                Some(Expr::From(list)) if list.path.is_empty() && last.step.element_conditions().next().is_none() => {
                    own().find(|one| one.step.id == list.step && one.step.tool == jq::TOOL)
                }
                _ => None,
            };
            let title = format!("the result of \"{}\"", self.request);
            match rows.and_then(|rows| Some((rows, changed_records(rows.output.as_ref()?, last)?))) {
                Some((rows, records)) => {
                    let mut step = rows.recall(title, "map(.record + .args + $change)");
                    if let (Expr::Object(args), Expr::Object(mut change)) = (&mut step.args, last.as_stored().args) {
                        change.retain(|_, value| !value.is_per_element());
                        args.insert(
                            "vars".to_owned(),
                            Expr::Object([("change".to_owned(), Expr::Object(change))].into()),
                        );
                    }
                    (step, records)
                }
                None => (last.recall(title, "."), last.output.clone().unwrap_or_default()),
            }
        };
        let results = own().filter(|one| !is_taken(&one.step.id)).map(result).zip(1..);
        results.map(|((step, value), number)| (Step { id: format!("s{number}"), ..step }, value)).collect()
    }

    /// The shape of a result, with only the names that a tool or a filter's own text gave. Others may be values.
    pub fn shape_to_show(&self, result: &Value) -> Value {
        fn keep(shape: &mut Value, is_name: &dyn Fn(&str) -> bool) {
            let Some(keywords) = shape.as_object_mut() else { return };
            if let Some(Value::Object(fields)) = keywords.get_mut("properties") {
                fields.retain(|name, _| is_name(name));
                fields.values_mut().for_each(|field| keep(field, is_name));
            }
            let inner = keywords
                .iter_mut()
                .filter(|(keyword, _)| ["items", "additionalProperties"].contains(&keyword.as_str()));
            inner.for_each(|(_, shape)| keep(shape, is_name));
        }
        let source = |one: &Finished| match (jq::literal_filter(&one.step.args), &one.output) {
            (Some(filter), _) if one.step.tool == jq::TOOL => filter.to_owned(),
            (_, Some(Value::String(text))) => {
                seen::data_in(text).map(|data| seen::shape_of(&data).to_string()).unwrap_or_default()
            }
            (_, output) => output.iter().map(|output| seen::shape_of(output).to_string()).collect(),
        };
        let (names, mut shape) =
            (Evidence::of(&self.steps.iter().map(source).collect::<Vec<_>>().join("\n")), seen::shape_of(result));
        keep(&mut shape, &|name| names.quotes(name));
        shape
    }

    /// The two requests as one.
    pub fn followed_by(&self, words: &str) -> String {
        let is_joint =
            |word: &&str| crate::english::among(word.to_lowercase().trim_end_matches(','), "now and then next ok okay");
        let own: Vec<&str> = words.split(' ').skip_while(is_joint).collect();
        format!("{}, then {}", self.request.trim_end_matches(['.', '!', '?']), own.join(" "))
    }
}

/// For a write that gives no whole records: its rows' records with its arguments, if those are all the change.
fn changed_records(rows: &Value, write: &Finished) -> Option<Value> {
    let outputs = write.output.as_ref()?.as_array()?;
    let changed = |(row, output): (&Value, &Value)| {
        let (mut record, args) = (row["record"].as_object()?.clone(), row["args"].as_object()?);
        let Expr::Object(given) = &write.step.args else { return None };
        let is_whole = record.keys().all(|name| output.get(name).is_some());
        let is_edit = given.len() > 1 && given.keys().all(|name| record.contains_key(name));
        record.extend(args.clone());
        (is_edit && !is_whole).then_some(Value::Object(record))
    };
    rows.as_array()?.iter().zip(outputs).map(changed).collect()
}

fn declined(words: &str, reason: &str) -> Declined {
    Declined::NoMatch(vec![Gap { text: words.to_owned(), reason: reason.to_owned(), closest: Vec::new() }])
}

impl Planner {
    pub fn plan_sequel(&self, earlier: &Earlier, words: &str, setting: Setting<'_>) -> Result<Proposal, Declined> {
        let results = earlier.results();
        let is_live = |one: &Finished| self.catalog.get(&one.step.tool).is_some_and(|tool| tool.is_live());
        let only = if let [(step, value)] = &results[..] { Some((step, value)) } else { None };
        let export = Export::split(words)
            .filter(|(head, _)| head.is_empty() && Kit::built_in(&self.index, export::WRITER).is_some());
        // What a write answers, unless it is whole records, only says that it was done.
        let has_written = earlier.steps.last().is_some_and(|last| !self.only_reads(&last.step));
        let export = export
            .filter(|_| !has_written || only.is_some_and(|(_, records)| self.kind_of(earlier, records).is_some()));
        let mut proposal = if let Some(((_, export), (recall, _))) = export.zip(only) {
            let mut steps = vec![recall.clone()];
            export.add_to(&mut steps);
            let draft = Draft::new(words, Provenance::new("builtin"), steps, Vec::new());
            Proposal { draft, explanations: Vec::new(), marks: Vec::new() }
        } else if let Some(errand) = only.and_then(|result| self.errand_over(earlier, result, words, setting)) {
            errand
        } else if earlier
            .steps
            .iter()
            .any(|one| is_live(one) && self.services().iter().any(|service| service.lists_with(&one.step.tool)))
        {
            return Err(declined(
                words,
                "this is no errand about \"them\", or the last run's result is no list of whole records",
            ));
        } else {
            self.rest_of_both(earlier, words, setting)?
        };
        proposal.draft.request = words.to_owned();
        Ok(proposal)
    }

    /// Plans both requests as one, and leaves out the steps that have run.
    fn rest_of_both(&self, earlier: &Earlier, words: &str, setting: Setting<'_>) -> Result<Proposal, Declined> {
        let mut proposal = self.plan(&earlier.followed_by(words), setting)?;
        let mut open: Vec<(&Finished, Step)> =
            earlier.steps.iter().map(|finished| (finished, finished.as_stored())).collect();
        let mut done: HashMap<String, &Finished> = HashMap::new();
        for mut step in std::mem::take(&mut proposal.draft.steps) {
            step.transform(&mut |value| match value {
                Expr::From(from)
                    if from.run.is_none()
                        && let Some(finished) = done.get(&from.step) =>
                {
                    (from.step, from.run) = (finished.step.id.clone(), Some(finished.run.clone()));
                }
                _ => {}
            });
            let is_same = |(_, old): &(&Finished, Step)| {
                (&old.tool, &old.args, &old.for_each, &old.when) == (&step.tool, &step.args, &step.for_each, &step.when)
            };
            if let Some(at) = open.iter().position(is_same) {
                done.insert(step.id, open.remove(at).0);
                continue;
            }
            [&mut step.needs, &mut step.after, &mut step.unless_failed]
                .into_iter()
                .for_each(|ids| ids.retain(|id| !done.contains_key(id)));
            proposal.draft.steps.push(step);
        }
        proposal.explanations.retain(|one| !done.contains_key(&one.step));
        let is_call = |step: &Step| self.catalog.get(&step.tool).is_none_or(|tool| !tool.reshapes());
        // With a call of the earlier run unaccounted for, one of the new steps would make it again in another form.
        if proposal.draft.steps.is_empty() || open.iter().any(|(_, step)| is_call(step)) {
            return Err(declined(
                words,
                "this cannot be done from the last run's results alone; ask for it in full, without `--continue`",
            ));
        }
        Ok(proposal)
    }
}
