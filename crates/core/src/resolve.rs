//! Turns a step's values into the real arguments of its calls, once its inputs exist.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::check::Inputs;
use crate::compare::{Comparison, Op, is_truthy};
use crate::jq;
use crate::limits;
use crate::output::{Output, size_of, text_of};
use crate::plan::{Expr, Reference, Step};
use crate::pointer;
use crate::run::Run;
use crate::schema::{Shape, Types, validate};
use crate::tool::Tool;

#[derive(Clone, Debug, PartialEq)]
pub enum Resolved {
    /// A `when` does not hold.
    Skip,
    Once(Value),
    /// Null for an element that is left out, so that the others keep their places.
    Each(Vec<Value>),
}

impl Resolved {
    pub fn calls(&self) -> &[Value] {
        match self {
            Self::Skip => &[],
            Self::Once(args) => std::slice::from_ref(args),
            Self::Each(all) => all,
        }
    }
}

/// Calls that were left out of a step which this one needs, and which goes through the same list.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Omission {
    /// How many of this step's conditions on elements that step has too.
    conditions: usize,
    calls: Vec<usize>,
}

/// What needs a call that was left out is left out with it.
pub fn omissions<'a>(step: &Step, step_of: impl Fn(&str) -> Option<&'a Step>, run: &Run) -> Vec<Omission> {
    let of_need = |id: &String| {
        let needed = step_of(id).filter(|needed| needed.for_each == step.for_each)?;
        let (calls, conditions) = (run.progress(id)?.left_out(), needed.element_conditions().count());
        let chooses_alike = step.element_conditions().take(conditions).eq(needed.element_conditions());
        (chooses_alike && !calls.is_empty()).then_some(Omission { conditions, calls })
    };
    step.needs.iter().filter(|_| step.for_each.is_some()).filter_map(of_need).collect()
}

/// Gives the output that a reference names, or `None` if its step did not succeed.
pub type Lookup<'a> = &'a mut dyn FnMut(&Reference) -> Option<Arc<Output>>;

/// Whether the step's `when` lets it run, for any element at all.
pub fn is_wanted(step: &Step, inputs: &Inputs, lookup: Lookup<'_>) -> Result<bool, String> {
    Resolver::new(inputs, lookup).is_wanted(step)
}

/// Every call's arguments have passed the tool's schema. An error means that nothing may be called.
pub fn resolve(step: &Step, tool: &Tool, inputs: &Inputs, lookup: Lookup<'_>) -> Result<Resolved, String> {
    resolve_without(step, tool, inputs, &[], lookup)
}

/// As [`resolve`], for a step that may follow calls which were left out.
pub fn resolve_without(
    step: &Step,
    tool: &Tool,
    inputs: &Inputs,
    omissions: &[Omission],
    lookup: Lookup<'_>,
) -> Result<Resolved, String> {
    let mut resolver = Resolver::new(inputs, lookup);
    if !resolver.is_wanted(step)? {
        return Ok(Resolved::Skip);
    }
    let Some(list) = &step.for_each else {
        return resolver.arguments(step, tool, 0).map(Resolved::Once);
    };
    let items = match resolver.value(list, &Shape::any())? {
        Value::Array(items) if items.len() <= limits::ELEMENTS => items,
        Value::Array(items) => {
            return Err(format!("`for_each` has {} elements, and the limit is {}", items.len(), limits::ELEMENTS));
        }
        other => return Err(format!("`for_each` takes a list, but it got {}", Types::of(&other))),
    };
    resolver.source = match list {
        Expr::From(reference) if reference.path.is_empty() => (resolver.lookup)(reference),
        _ => None,
    };
    let mut chosen: Vec<usize> = (0..items.len()).collect();
    resolver.items = items;
    for condition in step.element_conditions() {
        resolver.select(&chosen, omissions);
        // A condition on the output of a call that was left out cannot be judged, and need not be.
        let judge = |resolver: &mut Resolver<'_, '_>| match resolver.holds(condition) {
            Err(_) if resolver.is_left_out() => Ok(true),
            verdict => verdict,
        };
        let verdicts = resolver.with_each(&chosen, judge)?;
        chosen = chosen.into_iter().zip(verdicts).filter_map(|(at, holds)| holds.then_some(at)).collect();
    }
    resolver.select(&chosen, omissions);
    let arguments = |resolver: &mut Resolver<'_, '_>| {
        if resolver.is_left_out() {
            Ok(Value::Null)
        } else {
            resolver.arguments(step, tool, chosen.partition_point(|at| *at < resolver.at))
        }
    };
    resolver.with_each(&chosen, arguments).map(Resolved::Each)
}

struct Resolver<'a, 'l> {
    inputs: &'a Inputs,
    lookup: Lookup<'l>,
    /// The list of a `for_each`, the output that it is the whole of, and the position of the current element.
    items: Vec<Value>,
    source: Option<Arc<Output>>,
    at: usize,
    /// The positions of all elements, and then of those that are left after each condition.
    selections: Vec<Vec<usize>>,
    left_out: HashSet<usize>,
    /// A large output copied into each of many elements could otherwise exhaust the memory.
    bytes_left: usize,
}

impl<'a, 'l> Resolver<'a, 'l> {
    fn new(inputs: &'a Inputs, lookup: Lookup<'l>) -> Self {
        let (items, selections, left_out) = Default::default();
        Self { inputs, lookup, items, source: None, at: 0, selections, left_out, bytes_left: limits::ARGUMENT_BYTES }
    }

    fn select(&mut self, chosen: &[usize], omissions: &[Omission]) {
        let here = omissions.iter().filter(|omission| omission.conditions == self.selections.len());
        self.left_out.extend(here.flat_map(|omission| &omission.calls).filter_map(|call| chosen.get(*call)));
        self.selections.push(chosen.to_vec());
    }

    fn is_left_out(&self) -> bool {
        self.left_out.contains(&self.at)
    }

    fn is_wanted(&mut self, step: &Step) -> Result<bool, String> {
        for condition in step.conditions().iter().filter(|condition| !condition.is_per_element()) {
            if !self.holds(condition)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A condition's values are not kept, so they take nothing from the room for arguments.
    fn holds(&mut self, condition: &Expr) -> Result<bool, String> {
        let bytes_left = self.bytes_left;
        let holds = is_truthy(&self.value(condition, &Shape::any())?);
        self.bytes_left = bytes_left;
        Ok(holds)
    }

    fn with_each<T>(
        &mut self,
        positions: &[usize],
        work: impl Fn(&mut Self) -> Result<T, String>,
    ) -> Result<Vec<T>, String> {
        let with = |at: &usize| {
            self.at = *at;
            work(self).map_err(|cause| format!("element {at}: {cause}"))
        };
        positions.iter().map(with).collect()
    }

    fn item(&self) -> &Value {
        self.items.get(self.at).unwrap_or(&Value::Null)
    }

    /// The current element's own text, if it is the output of a call.
    fn item_text(&self) -> Option<&str> {
        self.source.as_ref()?.element_texts.get(self.at)?.as_deref()
    }

    /// The output that a reference names, and the pointer into it.
    fn output<'r>(&mut self, reference: &'r Reference) -> Result<(Arc<Output>, Cow<'r, str>), String> {
        let step = &reference.step;
        let output =
            (self.lookup)(reference).ok_or_else(|| format!("`{step}` has no output, because it did not succeed"))?;
        let at_call = |call: usize, rest: &str| {
            let place = output.place_of(call).ok_or_else(|| format!("a person left out element {call} of `{step}`"))?;
            Ok((output.clone(), format!("/{place}{rest}").into()))
        };
        if !reference.each {
            // A position that the plan names counts the calls that were left out too.
            let first = reference.path.split('/').nth(1).unwrap_or_default();
            return match first.parse() {
                Ok(call) if !output.left_out.is_empty() => at_call(call, &reference.path[first.len() + 1..]),
                _ => Ok((output.clone(), reference.path.as_str().into())),
            };
        }
        // The checker has seen that the step's conditions are the first of ours. Each selection lies within the one
        // before, so any that has as many elements as the step made calls is the step's own.
        let calls = output.value.as_array().map(|made| made.len() + output.left_out.len());
        let selection = self.selections.iter().find(|selection| Some(selection.len()) == calls);
        let call = selection.and_then(|selection| selection.binary_search(&self.at).ok());
        let call = call.ok_or_else(|| format!("`{step}` was not done for this element"))?;
        at_call(call, &reference.path)
    }

    fn arguments(&mut self, step: &Step, tool: &Tool, call: usize) -> Result<Value, String> {
        let large_input = if jq::is_jq(tool) { self.large_input(&step.args) } else { None };
        let mut args = self.value(large_input.as_ref().map_or(&step.args, |(_, others)| others), &tool.input())?;
        for (place, value) in step.corrections.get(&call).into_iter().flatten() {
            pointer::set(&mut args, place, value)?;
        }
        validate(tool.validator()?, &args)
            .map_err(|cause| format!("the arguments do not fit `{}`: {cause}", tool.name))?;
        if jq::is_jq(tool) {
            if let Some(now) = self.inputs.get(jq::NOW).filter(|_| jq::may_use_now(&step.args)) {
                args[jq::NOW] = now.clone();
            }
            if let Some((output, _)) = large_input {
                args[jq::INPUT_JSON] = output.value.large_json().into();
                self.spend(&args[jq::INPUT_JSON])?;
            }
            let texts = self.own_texts(&step.args);
            if !texts.is_empty() {
                args[jq::TEXTS] = texts.into();
                self.spend(&args[jq::TEXTS])?;
            }
        }
        Ok(args)
    }

    /// A filter's `input` if it is the whole of a large output, and the arguments without it.
    fn large_input(&mut self, args: &Expr) -> Option<(Arc<Output>, Expr)> {
        let (Expr::Object(fields), Expr::From(reference)) = (args, args.field("input")?) else { return None };
        let (output, _) = self.output(reference).ok().filter(|(_, path)| path.is_empty())?;
        output.value.large_json()?;
        let others = fields.iter().filter(|(name, _)| *name != "input");
        Some((output, Expr::Object(others.map(|(name, value)| (name.clone(), value.clone())).collect())))
    }

    /// The texts that outputs among the arguments were parsed from, by their places.
    fn own_texts(&mut self, args: &Expr) -> Map<String, Value> {
        let (mut texts, reads_texts) = (Map::new(), jq::may_use_texts(args));
        // `fromjson` must know of a string that it has been parsed already.
        let is_needed = |text: &&str| reads_texts || text.trim_start().starts_with('"');
        args.visit("", &mut |place, value| {
            let mut keep = |place: String, text: Option<&str>| {
                texts.extend(text.filter(is_needed).map(|text| (place, text.into())))
            };
            match value {
                // These forms give a value of their own, so nothing inside them has a place in the arguments.
                _ if ["/$text/", "/$test/"].iter().any(|form| place.contains(form)) => {}
                Expr::Item(path) if path.is_empty() => keep(place.to_owned(), self.item_text()),
                Expr::From(reference) => match self.output(reference) {
                    Ok((output, path)) if path.is_empty() => {
                        keep(place.to_owned(), output.text.as_deref());
                        for (at, text) in output.element_texts.iter().enumerate() {
                            keep(pointer::join(place, at), text.as_deref());
                        }
                    }
                    Ok((output, path)) => keep(place.to_owned(), output.element_text(&path)),
                    Err(_) => {}
                },
                _ => {}
            }
        });
        texts
    }

    fn spend(&mut self, value: &Value) -> Result<(), String> {
        self.bytes_left = (self.bytes_left.checked_sub(size_of(value))).ok_or_else(|| {
            format!("the step's arguments are over the limit of {} MiB", limits::ARGUMENT_BYTES >> 20)
        })?;
        Ok(())
    }

    fn value(&mut self, value: &Expr, wanted: &Shape<'_>) -> Result<Value, String> {
        // Only what comes from elsewhere is fitted, and finding a place in a schema is not free.
        let child = |value: &Expr, token: &str| {
            if matches!(value, Expr::Literal(_)) { Shape::any() } else { wanted.child_or_any(token) }
        };
        let resolved = match value {
            Expr::List(items) => {
                let each = items.iter().enumerate().map(|(at, item)| self.value(item, &child(item, &at.to_string())));
                return each.collect();
            }
            Expr::Object(fields) => {
                let each = fields.iter().map(|(key, field)| Ok((key.clone(), self.value(field, &child(field, key))?)));
                return each.collect();
            }
            Expr::Literal(data) => data.clone(),
            Expr::Text(parts) => Value::String(parts.iter().map(|part| self.text(part)).collect::<Result<_, _>>()?),
            Expr::Test(left, op, right) => fit(&self.test(left, *op, right)?.into(), wanted),
            Expr::From(reference) => self.reference(reference, wanted)?,
            Expr::Item(path) if path.is_empty() => fit_own(self.item(), self.item_text(), wanted),
            Expr::Item(path) => {
                fit(pointer::follow(self.item(), path).map_err(|cause| format!("in `$item`, {cause}"))?, wanted)
            }
            Expr::Input(name) => {
                fit(self.inputs.get(name).ok_or_else(|| format!("the input `{name}` has no value"))?, wanted)
            }
            Expr::Ask(question) => return Err(format!("no one has answered: {question}")),
        };
        self.spend(&resolved)?;
        Ok(resolved)
    }

    fn text(&mut self, value: &Expr) -> Result<String, String> {
        Ok(text_of(&self.value(value, &Shape::typed(Types::STRING))?).into_owned())
    }

    fn reference(&mut self, reference: &Reference, wanted: &Shape<'_>) -> Result<Value, String> {
        let found = self.output(reference).and_then(|(output, path)| match output.text.as_deref() {
            // Copying a large file of JSON does not parse it.
            Some(text) if path.is_empty() && wanted.types.is_only(Types::STRING) => Ok(text.into()),
            text if path.is_empty() => Ok(fit_own(&output.value, text, wanted)),
            _ => match pointer::follow(&output.value, &path) {
                Ok(inner) => Ok(fit_own(inner, output.element_text(&path), wanted)),
                Err(cause) => Err(format!("in the output of `{}`, {cause}", reference.step)),
            },
        });
        match (found, &reference.default) {
            (Err(_), Some(default)) => Ok(fit(&self.value(default, wanted)?, wanted)),
            (found, _) => found,
        }
    }

    fn test(&mut self, left: &Expr, op: Op, right: &Expr) -> Result<bool, String> {
        let (mut left_value, mut right_value) = (self.value(left, &Shape::any())?, self.value(right, &Shape::any())?);
        // A whole output that is compared with a string means the tool's text, less the newline that commands end with.
        let is_whole = |side: &Expr, value: &Value| match side {
            Expr::From(reference) if reference.path.is_empty() => true,
            // These may be the whole output of one call of a `for_each`.
            Expr::From(reference) => value.is_string() && reference.path[1..].parse::<usize>().is_ok(),
            Expr::Item(path) => value.is_string() && path.is_empty(),
            _ => false,
        };
        let searches_list = op == Op::Contains && left_value.is_array();
        if is_whole(left, &left_value) && right_value.is_string() && !searches_list {
            left_value = self.text(left)?.trim_end_matches(['\r', '\n']).into();
        }
        if is_whole(right, &right_value) && (left_value.is_string() || (searches_list && right_value.is_string())) {
            right_value = self.text(right)?.trim_end_matches(['\r', '\n']).into();
        }
        Comparison::new(op, &right_value)?.holds(&left_value)
    }
}

fn wants_text(value: &Value, wanted: &Shape<'_>) -> bool {
    wanted.types.overlaps(Types::STRING) && !wanted.types.overlaps(Types::of(value))
}

/// As [`fit`], for a value that may have a text of its own.
fn fit_own(value: &Value, text: Option<&str>, wanted: &Shape<'_>) -> Value {
    let as_text = wants_text(value, wanted) || (value.is_string() && wanted.types.is_only(Types::STRING));
    text.filter(|_| as_text).map_or_else(|| fit(value, wanted), Value::from)
}

/// Keeps the value's type unless only a string will do.
fn fit(value: &Value, wanted: &Shape<'_>) -> Value {
    if wants_text(value, wanted) { text_of(value).into() } else { value.clone() }
}
