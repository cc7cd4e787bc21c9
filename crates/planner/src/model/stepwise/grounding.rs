//! From a small model's intents to steps: each has to have words of the request that no other accounts for.

use planwright_core::catalog::Catalog;
use planwright_core::plan::{Expr, Step};
use serde_json::Value;

use super::asking::Intent;
use super::values::{Values, coordinated_numbers};
use crate::model::support::{Evidence, known, literals};

pub struct Grounder<'a> {
    pub catalog: &'a Catalog,
    /// The compiler's own steps, which give the order, the conditions, and values that the model lacks.
    pub own: &'a [Step],
    pub request: &'a str,
    pub evidence: &'a Evidence,
}

struct Call {
    step: Step,
    /// The position of the compiler's step that it is the same as, or comes after.
    place: usize,
    is_matched: bool,
    /// The model set it apart from an earlier call by a switch, as in "and then with transfers".
    is_variant: bool,
}

impl Grounder<'_> {
    pub fn steps(&self, intents: Vec<Intent>, new_id: impl Fn(usize) -> String) -> Vec<Step> {
        let written: indexmap::IndexSet<Intent> = intents.into_iter().collect();
        let written = Vec::from_iter(written);
        let intents: Vec<Intent> =
            written.iter().filter(|intent| !self.is_borrowed(intent, &written)).cloned().collect();
        let mut calls = self.calls(&intents);
        self.drop_idle(&mut calls);
        self.add_forgotten(&mut calls);
        self.repeat_for_coordinated(&mut calls);
        calls.sort_by_key(|call| call.place);
        let step = |(at, call): (usize, &Call)| {
            let own = self.own.get(call.place).filter(|own| own.tool == call.step.tool).cloned().unwrap_or_default();
            // With another tool than the compiler's, the call may do the work of any step that no call has taken.
            let is_untaken = |at: &usize| !calls.iter().any(|call| call.is_matched && call.place == *at);
            let mut untaken = (0..self.own.len()).filter(is_untaken).filter(|_| own.tool.is_empty());
            let inherited = untaken.find_map(|at| self.own[at].when.clone());
            let needs = (0..at).filter(|earlier| {
                self.own.get(calls[*earlier].place).is_some_and(|other| own.needs.contains(&other.id))
            });
            Step {
                id: new_id(at),
                needs: needs.map(&new_id).collect(),
                when: own.when.clone().or(inherited),
                title: own.title.clone(),
                ..call.step.clone()
            }
        };
        calls.iter().enumerate().map(step).collect()
    }

    fn calls(&self, intents: &[Intent]) -> Vec<Call> {
        let mut calls: Vec<Call> = Vec::new();
        for (nth, intent) in intents.iter().enumerate() {
            let same_tool: Vec<usize> = (0..self.own.len()).filter(|at| self.own[*at].tool == intent.tool).collect();
            let free = same_tool.iter().copied().filter(|at| calls.iter().all(|call| call.place != *at));
            let matched = free.rev().max_by_key(|at| shared_values(&self.own[*at], intent));
            let siblings = || intents.iter().filter(|other| other.tool == intent.tool);
            let values = Values {
                request: self.request,
                evidence: self.evidence,
                own: matched.map(|at| &self.own[at]),
                is_alone: siblings().count() == 1,
            };
            let (step, is_supported) = match self.catalog.get(&intent.tool) {
                Some(tool) => values.ground(intent, tool),
                None => (intent.as_step(), true),
            };
            let is_repeat = calls.iter().any(|call| call.step.tool == step.tool && call.step.args == step.args);
            if !is_repeat && (is_supported || matched.is_some()) {
                let place = matched.or(same_tool.last().copied()).or(calls.last().map(|call| call.place)).unwrap_or(0);
                let is_variant = intents[..nth].iter().any(|earlier| differs_by_a_switch(earlier, intent));
                calls.push(Call { step, place, is_matched: matched.is_some(), is_variant });
            }
        }
        calls
    }

    /// A call that the compiler did not find must have a value of its own, or else it does another's work again.
    fn drop_idle(&self, calls: &mut Vec<Call>) {
        let mut kept: Vec<Step> = calls.iter().filter(|call| call.is_matched).map(|call| call.step.clone()).collect();
        calls.retain(|Call { step, is_matched, is_variant, .. }| {
            // Words may be meant for several tools, as "both" says, and a number hardly is.
            let siblings: Vec<Step> = kept.iter().filter(|other| other.tool == step.tool).cloned().collect();
            let is_words = literals(&step.args).iter().all(|(_, value)| value.is_string());
            let is_own_work = self.own.is_empty()
                || kept.is_empty()
                || self.evidence.adds_to(step, if is_words && !siblings.is_empty() { &siblings } else { &kept })
                || completes_a_grid(step, &kept);
            let stays =
                *is_matched || *is_variant || is_own_work && !kept.iter().any(|other| only_adds_detail(step, other));
            kept.extend((stays && !is_matched).then(|| step.clone()));
            stays
        });
    }

    /// Asked about one tool, a model also tries it on a number that the request gives once, and to another tool.
    fn is_borrowed(&self, intent: &Intent, all: &[Intent]) -> bool {
        let lenders = |intent: &Intent| -> Vec<&Intent> {
            let is_single = |value: &&Value| value.is_number() && !self.evidence.repeats(value);
            let has_one = |other: &&Intent| {
                intent.values.values().filter(is_single).any(|value| other.values.values().any(|own| own == value))
            };
            all.iter().filter(|other| other.tool != intent.tool).filter(has_one).collect()
        };
        let has_own = |tool: &str| all.iter().any(|sibling| sibling.tool == tool && lenders(sibling).is_empty());
        has_own(&intent.tool) && lenders(intent).iter().any(|other| !has_own(&other.tool))
    }

    /// A whole step of the compiler's stays, if the model agrees on its tool and has no call with its values.
    fn add_forgotten(&self, calls: &mut Vec<Call>) {
        for (place, own) in self.own.iter().enumerate() {
            let written: Vec<Step> = calls.iter().map(|call| call.step.clone()).collect();
            let is_new = |(_, value): &(String, Value)| {
                written.iter().flat_map(|step| literals(&step.args)).all(|(_, old)| old != *value)
            };
            let is_open = !calls.iter().any(|call| call.is_matched && call.place == place)
                && written.iter().any(|step| step.tool == own.tool);
            let values = literals(&own.args);
            if is_open
                && own.questions().is_empty()
                && 2 * values.iter().filter(|value| is_new(value)).count() > values.len()
            {
                calls.push(Call {
                    step: Step { tool: own.tool.clone(), args: own.args.clone(), ..Step::default() },
                    place,
                    is_matched: true,
                    is_variant: false,
                });
            }
        }
    }

    /// "For 10 years and 20 years" is two calls, of which a small model writes one.
    fn repeat_for_coordinated(&self, calls: &mut Vec<Call>) {
        for group in coordinated_numbers(self.request) {
            let places = |number: f64| {
                let of_call = |(at, call): (usize, &Call)| {
                    literals(&call.step.args)
                        .into_iter()
                        .filter(move |(_, value)| value.as_f64() == Some(number))
                        .map(move |(place, _)| (at, place))
                };
                calls.iter().enumerate().flat_map(of_call).collect::<Vec<_>>()
            };
            let (used, unused): (Vec<f64>, Vec<f64>) = group.iter().partition(|number| !places(**number).is_empty());
            let [(at, place)] = &used.iter().flat_map(|number| places(*number)).collect::<Vec<_>>()[..] else {
                continue;
            };
            let Some(name) = place.strip_prefix('/').filter(|name| !name.contains('/')) else { continue };
            for number in unused {
                let mut step = calls[*at].step.clone();
                if let Expr::Object(args) = &mut step.args {
                    args.insert(name.to_owned(), Expr::Literal(crate::errand::number(number)));
                }
                calls.push(Call { step, place: calls[*at].place, is_matched: false, is_variant: true });
            }
        }
    }
}

fn differs_by_a_switch(one: &Intent, other: &Intent) -> bool {
    let mut differing = one.values.iter().filter(|(name, value)| other.values.get(*name) != Some(value)).peekable();
    one.tool == other.tool
        && differing.peek().is_some()
        && differing.all(|(name, value)| value.is_boolean() && other.values.get(name).is_some_and(Value::is_boolean))
}

/// "For A and B, in 2020 and 2021" has calls whose every value is in another call of the same tool, in its place.
fn completes_a_grid(call: &Step, kept: &[Step]) -> bool {
    let Expr::Object(fields) = &call.args else { return false };
    let siblings: Vec<&Step> = kept.iter().filter(|other| other.tool == call.tool).collect();
    !siblings.is_empty()
        && !siblings.iter().any(|other| only_adds_detail(other, call))
        && fields.iter().all(|(name, value)| siblings.iter().any(|other| other.args.field(name) == Some(value)))
}

/// Whether the call is the other one again, with an optional value where that has none.
fn only_adds_detail(call: &Step, other: &Step) -> bool {
    let Expr::Object(fields) = &other.args else { return false };
    call.tool == other.tool && fields.iter().all(|(name, value)| call.args.field(name) == Some(value))
}

fn shared_values(own: &Step, intent: &Intent) -> usize {
    intent.values.iter().filter(|(name, value)| own.args.field(name).map(known).as_ref() == Some(value)).count()
}
