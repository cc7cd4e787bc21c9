//! Makes one list of steps from a small model's calls and the built-in planner's hints.

use planwright_core::catalog::Catalog;
use planwright_core::plan::{Expr, Step};
use planwright_core::schema::Shape;
use serde_json::Value;

use super::support::{Evidence, is_date, known};

/// A step of the built-in planner's.
pub type Hint = Step;

pub struct Reconciler<'a> {
    pub catalog: &'a Catalog,
    pub hints: &'a [Hint],
    pub evidence: &'a Evidence,
}

impl Reconciler<'_> {
    pub fn steps(&self, calls: Vec<Step>, new_id: impl Fn(usize) -> String) -> Vec<Step> {
        // Each call with the position of its hint, and whether that hint is its own.
        let mut placed: Vec<(usize, bool, Step)> = Vec::new();
        for mut call in calls {
            let own: Vec<usize> = (0..self.hints.len()).filter(|at| self.hints[*at].tool == call.tool).collect();
            let free = own.iter().copied().filter(|at| placed.iter().all(|(place, ..)| place != at));
            let hint = free.rev().max_by_key(|at| shared_values(&self.hints[*at], &call));
            let is_grounded = self.ground(&mut call, hint.map(|at| &self.hints[at]));
            let is_repeat = placed.iter().any(|(.., other)| other.tool == call.tool && other.args == call.args);
            if !is_repeat && (is_grounded || hint.is_some()) {
                let place = hint.or(own.last().copied()).or(placed.last().map(|(place, ..)| *place)).unwrap_or(0);
                placed.push((place, hint.is_some(), call));
            }
        }
        // A call that nothing hinted at must have a value of its own, or else it does another step's work again.
        let mut kept: Vec<Step> =
            placed.iter().filter(|(_, is_hinted, _)| *is_hinted).map(|(.., call)| call.clone()).collect();
        placed.retain(|(_, is_hinted, call)| {
            let is_own_work = || {
                self.hints.is_empty()
                    || kept.is_empty()
                    || self.evidence.adds_to(call, &kept)
                    || self.completes_a_grid(call, &kept)
            };
            let stays = *is_hinted || (is_own_work() && !kept.iter().any(|other| only_adds_detail(call, other)));
            kept.extend((stays && !is_hinted).then(|| call.clone()));
            stays
        });
        placed.sort_by_key(|(place, ..)| *place);
        let step = |(at, (place, _, call)): (usize, &(usize, bool, Step))| {
            let hint = self.hints.get(*place).filter(|hint| hint.tool == call.tool).cloned().unwrap_or_default();
            // With another tool than the hinted ones, the call may do the work of any hint that no call has taken.
            let is_untaken = |at: &usize| !placed.iter().any(|(place, is_hinted, _)| *is_hinted && place == at);
            let mut untaken = (0..self.hints.len()).filter(is_untaken).filter(|_| hint.tool.is_empty());
            let inherited = untaken.find_map(|at| self.hints[at].when.clone());
            let needs = (0..at).filter(|earlier| {
                self.hints.get(placed[*earlier].0).is_some_and(|other| hint.needs.contains(&other.id))
            });
            Step {
                id: new_id(at),
                needs: needs.map(&new_id).collect(),
                when: hint.when.clone().or(inherited).or(call.when.clone()),
                title: hint.title.clone(),
                ..call.clone()
            }
        };
        placed.iter().enumerate().map(step).collect()
    }

    /// "For A and B, in 2020 and 2021" has calls whose every value is in another call of the same tool, in its place.
    fn completes_a_grid(&self, call: &Step, kept: &[Step]) -> bool {
        let Expr::Object(fields) = &call.args else { return false };
        let siblings: Vec<&Step> = kept.iter().filter(|other| other.tool == call.tool).collect();

        !siblings.is_empty()
            && !siblings.iter().any(|other| only_adds_detail(other, call))
            && fields.iter().all(|(name, value)| siblings.iter().any(|other| other.args.field(name) == Some(value)))
    }

    /// Keeps the optional values that the request states, and takes from the hint what the model lacks or has invented.
    ///
    /// False if a required value without support is left.
    fn ground(&self, call: &mut Step, hint: Option<&Hint>) -> bool {
        let (Some(tool), Expr::Object(fields)) = (self.catalog.get(&call.tool), &mut call.args) else { return true };
        let (input, mut is_grounded) = (tool.input(), true);
        let hinted = |name: &str| {
            hint?.args.field(name).filter(|value| !value.any(&|inner| matches!(inner, Expr::Ask(_)))).map(known)
        };
        let required = input.required();
        let mut taken: Vec<Value> = required.iter().filter_map(|name| fields.get(*name)).map(known).collect();
        for name in input.field_names() {
            let (shape, given) = (input.child_or_any(name), fields.get(name).map(known));
            let given = given.map(|given| self.listed_in_full(given, hinted(name), name, &shape));
            let value = if required.contains(&name) {
                // Only the built-in planner knows what day it is.
                let is_sound = |given: &Value| {
                    self.evidence.supports(given, &shape)
                        && !(self.evidence.is_outrun_by(given) && hinted(name).is_some())
                        && !(is_date(given) && hinted(name).as_ref().is_some_and(is_date))
                };
                let chosen = given.clone().filter(is_sound).or_else(|| hinted(name));
                is_grounded &= chosen.is_some();
                chosen.or(given)
            } else {
                let is_stated = |value: &Value| {
                    self.evidence.states(value, name, &shape)
                        && (value.is_boolean() || !taken.contains(value) || self.evidence.repeats(value))
                };
                let chosen = given.filter(is_stated).or_else(|| hinted(name).filter(is_stated));
                taken.extend(chosen.clone());
                chosen
            };
            match value {
                Some(value) => fields.insert(name.to_owned(), Expr::Literal(value)),
                None => fields.shift_remove(name),
            };
        }
        is_grounded
    }

    /// A list without the members that the request does not state, and with the hinted choices that the model left off.
    fn listed_in_full(&self, given: Value, hinted: Option<Value>, name: &str, shape: &Shape<'_>) -> Value {
        let is_stated = |item: &&Value| !item.is_string() || self.evidence.states(item, name, &shape.element());
        let mut stated: Vec<Value> = given.as_array().into_iter().flatten().filter(is_stated).cloned().collect();
        let choices = hinted
            .as_ref()
            .and_then(Value::as_array)
            .filter(|_| given.is_array() && !shape.element().choices().is_empty());
        stated.extend(
            choices.into_iter().flatten().filter(|choice| !stated.contains(choice)).cloned().collect::<Vec<_>>(),
        );
        if stated.is_empty() { given } else { stated.into() }
    }
}

/// Whether the call is the other one again, with an optional value where that has none.
fn only_adds_detail(call: &Step, other: &Step) -> bool {
    let Expr::Object(fields) = &other.args else { return false };
    call.tool == other.tool && fields.iter().all(|(name, value)| call.args.field(name) == Some(value))
}

fn shared_values(hint: &Hint, call: &Step) -> usize {
    let Expr::Object(fields) = &call.args else { return 0 };
    fields.iter().filter(|(name, value)| hint.args.field(name).map(known) == Some(known(value))).count()
}
