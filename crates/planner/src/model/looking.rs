//! A model's plan that needs the fields of an output whose shape is unknown looks first, and is completed later.

use std::collections::HashSet;

use planwright_core::plan::{Draft, Expr, Step};
use planwright_core::schema::{Shape, Types};
use planwright_core::tool::Tool;
use planwright_core::wrapper::wrapped_list;
use planwright_core::{jq, look, pointer};

use super::Job;
use super::audit::fields_in;
use crate::errand::look_step;

/// A list that has only been seen empty tells nothing of its records.
fn is_unknown(tool: &Tool) -> bool {
    let has_no_records = |seen: &serde_json::Value| {
        let shape = Shape::of(seen);
        let list = wrapped_list(&shape).map_or(shape.clone(), |name| shape.child_or_any(name));
        list.types.is_only(Types::ARRAY) && list.element().types == Types::ANY
    };
    tool.is_live() && tool.output_schema.is_none() && tool.seen_output.as_ref().is_none_or(has_no_records)
}

fn waits_for(step: &Step) -> impl Iterator<Item = &String> {
    step.needs.iter().chain(&step.after)
}

impl Job<'_> {
    /// Whether the step goes by the inside of an output that no one has seen.
    fn guesses(&self, step: &Step, draft: &Draft) -> bool {
        let has_looked = |tool: &str| {
            self.situation.is_some_and(|situation| situation.draft.steps.iter().any(|old| old.tool == tool))
        };
        let reads_inside = self.catalog.get(&step.tool).is_some_and(|tool| {
            tool.reshapes()
                && jq::literal_filter(&step.args)
                    .is_none_or(|filter| filter.contains("length") || !fields_in(filter).is_empty())
        });
        step.references().into_iter().any(|(place, from)| {
            let producer = draft.step(&from.step).filter(|_| from.run.is_none());
            let tool = producer.and_then(|producer| self.catalog.get(&producer.tool));
            tool.is_some_and(|tool| is_unknown(tool) && !has_looked(&tool.name))
                && (reads_inside || !from.path.is_empty() || !place.starts_with("/args"))
        })
    }

    /// Leaves the steps that can run before a look, and adds the tools of the others to `later`.
    pub(super) fn hold_back_guesses(&self, draft: &mut Draft, later: &mut Vec<String>) {
        let mut guessing: HashSet<String> = HashSet::new();
        for step in &draft.steps {
            if self.guesses(step, draft) || waits_for(step).any(|id| guessing.contains(id)) {
                guessing.insert(step.id.clone());
            }
        }
        if guessing.is_empty() {
            return;
        }
        let mut needed = guessing.clone();
        for step in draft.steps.iter().rev() {
            if needed.contains(&step.id) {
                needed.extend(waits_for(step).cloned());
            }
        }
        // A write waits too, unless the look needs it, so that questions are settled before anything changes.
        let mut held = guessing;
        for step in &draft.steps {
            let reads = self.profile(&step.tool).is_some_and(|profile| profile.reads);
            if !reads && !needed.contains(&step.id) || waits_for(step).any(|id| held.contains(id)) {
                held.insert(step.id.clone());
            }
        }
        later.extend(draft.steps.extract_if(.., |step| held.contains(&step.id)).map(|step| step.tool));
    }

    /// Adds the look, and each tool that may follow it with its values open.
    pub(super) fn add_look(&self, draft: &mut Draft, later: &[String]) {
        let earlier = self.situation.map_or(&[][..], |situation| &situation.draft.steps);
        let free_id = |steps: &[Step]| {
            let is_free = |id: &String| earlier.iter().chain(steps).all(|step| step.id != *id);
            (earlier.len() + steps.len() + 1..).map(|number| format!("s{number}")).find(is_free).unwrap_or_default()
        };
        let mut step = Step { id: free_id(&draft.steps), ..look_step(&draft.steps, self.request) };
        look::set_argument(&mut step, look::MODEL, &self.model.id().to_string());
        // A step that a condition skips must not take the rest of the plan with it.
        let mut uncertain: Vec<String> = Vec::new();
        for other in &draft.steps {
            if other.when.is_some() || other.needs.iter().any(|id| uncertain.contains(id)) {
                uncertain.push(other.id.clone());
            }
        }
        step.needs.retain(|id| !uncertain.contains(id));
        (step.after, step.unless_failed) = (uncertain.clone(), uncertain);
        let list = Expr::output(&step.id, "");
        draft.steps.push(step);
        let names: indexmap::IndexSet<&String> = later.iter().collect();
        for tool in names.into_iter().filter_map(|name| self.catalog.get(name)) {
            let is_read = self.profile(&tool.name).is_some_and(|profile| profile.reads) && tool.is_live();
            if tool.reshapes() || tool.outside || is_read && tool.declared_effect.is_some() {
                continue;
            }
            let open = |name: &str| (name.to_owned(), Expr::Item(pointer::join("", name)));
            draft.steps.push(Step {
                id: free_id(&draft.steps),
                title: "as the records turn out to need".to_owned(),
                tool: tool.name.clone(),
                args: Expr::Object(tool.input().required().into_iter().map(open).collect()),
                for_each: Some(list.clone()),
                ..Step::default()
            });
        }
    }
}

/// A completed plan as it would have been written with the shapes known: without its looks, and the reads that only
/// they needed.
pub fn without_looks(mut steps: Vec<Step>, only_reads: impl Fn(&Step) -> bool) -> Vec<Step> {
    let looks: Vec<String> = steps.iter().filter(|step| step.tool == look::TOOL).map(|step| step.id.clone()).collect();
    let last = steps.iter().rposition(|step| step.tool == look::TOOL).unwrap_or_default();
    let (mut kept, mut needed) = (Vec::new(), HashSet::new());
    while let Some(mut step) = steps.pop() {
        step.for_each.take_if(|list| matches!(list, Expr::From(from) if looks.contains(&from.step)));
        step.needs.retain(|id| !looks.contains(id));
        if steps.len() > last || needed.contains(&step.id) || !only_reads(&step) {
            needed.extend(waits_for(&step).cloned());
            kept.push(step);
        }
    }
    kept.reverse();
    kept
}
