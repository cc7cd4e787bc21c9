//! Turns a step's values into the real arguments of its calls, once its inputs exist.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::arguments::{Arguments, TreeTooLarge};
use crate::check::Inputs;
use crate::compare::{CompareError, Comparison, Op};
use crate::data::Data;
use crate::limits::{self, ARGUMENT_BYTES, RESHAPED_BYTES, TREE_BYTES};
use crate::output::{Output, size_of};
use crate::plan::{Expr, Reference, Step};
use crate::pointer::{self, PointerError};
use crate::run::Run;
use crate::schema::{SchemaError, Shape, Types, validate};
use crate::time::{self, Zone};
use crate::tool::Tool;
use crate::{hints, jq};

#[derive(Clone, Debug, PartialEq)]
pub enum Resolved {
    /// A `when` does not hold.
    Skip,
    Once(Arguments),
    /// `None` for an element that is left out, so that the others keep their places.
    Each(Vec<Option<Arguments>>),
}

impl Resolved {
    /// The number of calls, with those that are left out.
    pub fn count(&self) -> usize {
        match self {
            Self::Skip => 0,
            Self::Once(_) => 1,
            Self::Each(all) => all.len(),
        }
    }

    pub fn call(&self, element: usize) -> Option<&Arguments> {
        match self {
            Self::Skip => None,
            Self::Once(args) => Some(args).filter(|_| element == 0),
            Self::Each(all) => all.get(element)?.as_ref(),
        }
    }

    /// The calls that are made.
    pub fn made(&self) -> impl Iterator<Item = &Arguments> {
        (0..self.count()).filter_map(|element| self.call(element))
    }

    /// Whether [`Self::calls`] has every value whole.
    pub fn can_be_shown(&self) -> bool {
        self.made().try_fold(TREE_BYTES, |left, args| left.checked_sub(args.tree_bytes())).is_some()
    }

    /// For showing: each call's arguments, or null if it is left out. If they are too much, large values give way to notes.
    pub fn calls(&self) -> Vec<Value> {
        let whole = |args: &Arguments| args.to_value().unwrap_or_else(|_| args.abridged(TREE_BYTES / self.count()));
        if self.can_be_shown() { self.shown(whole) } else { self.abridged() }
    }

    /// As [`Self::calls`], with a note in the place of every large value.
    pub fn abridged(&self) -> Vec<Value> {
        self.shown(|args| args.abridged(TREE_BYTES / self.count()))
    }

    fn shown(&self, show: impl Fn(&Arguments) -> Value) -> Vec<Value> {
        (0..self.count()).map(|element| self.call(element).map(&show).unwrap_or_default()).collect()
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ResolveError {
    #[error("`for_each` takes a list, but it got {0}")]
    NoList(Types),
    #[error("`for_each` has {0} elements, and the limit is {limit}", limit = limits::ELEMENTS)]
    TooManyElements(usize),
    #[error("element {at}: {cause}")]
    InElement { at: usize, cause: Box<Self> },
    #[error("in `$item`, {0}")]
    InItem(PointerError),
    #[error("in the output of `{step}`, {cause}")]
    InOutput { step: String, cause: PointerError },
    #[error("`{step}` has no output, because it did not succeed")]
    NoOutput { step: String },
    #[error(
        "`{step}` read only the start of its list, which was all that its plan took; `retry --from {step}` reads it again"
    )]
    OnlyStart { step: String },
    #[error("a person left out element {call} of `{step}`")]
    LeftOut { step: String, call: usize },
    #[error("`{step}` was not done for this element")]
    NotDone { step: String },
    #[error("the input `{0}` has no value")]
    NoInput(String),
    #[error("no one has answered: {0}")]
    Unanswered(String),
    #[error("the arguments do not fit `{tool}`: they are {types}")]
    NoObject { tool: String, types: Types },
    #[error("the arguments do not fit `{tool}`: {cause}")]
    Mismatch { tool: String, cause: SchemaError },
    #[error("the step's arguments are over the limit of {} MiB", limit >> 20)]
    TooLarge { limit: usize },
    #[error(transparent)]
    TreeTooLarge(#[from] TreeTooLarge),
    #[error(transparent)]
    BrokenSchema(#[from] SchemaError),
    #[error(transparent)]
    Pointer(#[from] PointerError),
    #[error(transparent)]
    Compare(#[from] CompareError),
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
pub fn is_wanted(step: &Step, inputs: &Inputs, zone: Zone, lookup: Lookup<'_>) -> Result<bool, ResolveError> {
    Resolver::new(step, inputs, zone, lookup).is_wanted(step)
}

/// Every call's arguments have passed the tool's schema. An error means that nothing may be called.
pub fn resolve(step: &Step, tool: &Tool, inputs: &Inputs, lookup: Lookup<'_>) -> Result<Resolved, ResolveError> {
    resolve_without(step, tool, inputs, &[], time::utc, lookup)
}

/// As [`resolve`], for a step that may follow calls which were left out.
pub fn resolve_without(
    step: &Step,
    tool: &Tool,
    inputs: &Inputs,
    omissions: &[Omission],
    zone: Zone,
    lookup: Lookup<'_>,
) -> Result<Resolved, ResolveError> {
    let mut resolver = Resolver::new(step, inputs, zone, lookup);
    if !resolver.is_wanted(step)? {
        return Ok(Resolved::Skip);
    }
    let Some(list) = &step.for_each else {
        return resolver.arguments(step, tool, 0).map(Resolved::Once);
    };
    let items = resolver.value(list, &Shape::any())?;
    let count = items.length().ok_or_else(|| ResolveError::NoList(items.types()))?;
    if count > limits::ELEMENTS {
        return Err(ResolveError::TooManyElements(count));
    }
    resolver.source = match list {
        Expr::From(reference) if reference.path.is_empty() => (resolver.lookup)(reference),
        _ => None,
    };
    let mut chosen: Vec<usize> = (0..count).collect();
    (resolver.items, resolver.repeats) = (items, true);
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
        let call = chosen.partition_point(|at| *at < resolver.at);
        (!resolver.is_left_out()).then(|| resolver.arguments(step, tool, call)).transpose()
    };
    resolver.with_each(&chosen, arguments).map(Resolved::Each)
}

struct Resolver<'a, 'l> {
    step: &'a Step,
    inputs: &'a Inputs,
    zone: Zone,
    lookup: Lookup<'l>,
    /// The list of a `for_each`, the output that it is the whole of, and the position of the current element.
    items: Data,
    source: Option<Arc<Output>>,
    at: usize,
    /// The positions of all elements, and then of those that are left after each condition.
    selections: Vec<Vec<usize>>,
    left_out: HashSet<usize>,
    /// The values at hand will be wanted again, for the next element.
    repeats: bool,
    /// By its place in the step and the types wanted of it, a value that all elements share. `None` for any other.
    shared: HashMap<(*const Expr, Types), Option<Data>>,
    outputs: HashMap<*const Reference, Option<Arc<Output>>>,
    /// The bytes that were allocated, and those that the calls get, in which a shared value counts each time.
    made: usize,
    given: usize,
}

impl<'a, 'l> Resolver<'a, 'l> {
    fn new(step: &'a Step, inputs: &'a Inputs, zone: Zone, lookup: Lookup<'l>) -> Self {
        let (source, at, selections, left_out, repeats, shared, outputs, made, given) = Default::default();
        let items = Value::Null.into();
        Self {
            step,
            inputs,
            zone,
            lookup,
            items,
            source,
            at,
            selections,
            left_out,
            repeats,
            shared,
            outputs,
            made,
            given,
        }
    }

    fn select(&mut self, chosen: &[usize], omissions: &[Omission]) {
        let here = omissions.iter().filter(|omission| omission.conditions == self.selections.len());
        self.left_out.extend(here.flat_map(|omission| &omission.calls).filter_map(|call| chosen.get(*call)));
        self.selections.push(chosen.to_vec());
    }

    fn is_left_out(&self) -> bool {
        self.left_out.contains(&self.at)
    }

    fn is_wanted(&mut self, step: &Step) -> Result<bool, ResolveError> {
        for condition in step.conditions().iter().filter(|condition| !condition.is_per_element()) {
            if !self.holds(condition)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A condition's values are not kept, so they take nothing from the room for arguments.
    fn holds(&mut self, condition: &Expr) -> Result<bool, ResolveError> {
        let made = self.made;
        let value = self.value(condition, &Shape::any())?;
        let json = value.json();
        let holds = json.view().is_truthy() && !crate::wrapper::wraps_nothing(json.view());
        self.made = made;
        Ok(holds)
    }

    fn with_each<T>(
        &mut self,
        positions: &[usize],
        work: impl Fn(&mut Self) -> Result<T, ResolveError>,
    ) -> Result<Vec<T>, ResolveError> {
        let with = |at: &usize| {
            self.at = *at;
            work(self).map_err(|cause| ResolveError::InElement { at: *at, cause: Box::new(cause) })
        };
        positions.iter().map(with).collect()
    }

    fn item(&self) -> Result<Data, PointerError> {
        self.items.follow(&pointer::join("", self.at))
    }

    /// A retry, a revision or another run may take more of a list than the plan that read it.
    fn is_served_by(&self, reference: &Reference, output: &Output) -> bool {
        let Some((list, kept)) = output.skipped.last().and_then(|rest| Some((&rest.path, rest.kept?))) else {
            return true;
        };
        let own = self.step.references().into_iter().filter(|(_, other)| *other == reference);
        let taken: Vec<String> = own.map(|(place, from)| hints::taken_by(self.step, &place, from)).collect();
        hints::elements_needed(&taken, list).is_some_and(|needed| needed <= kept)
    }

    /// The output that a reference names, and the pointer into it.
    fn output<'r>(&mut self, reference: &'r Reference) -> Result<(Arc<Output>, Cow<'r, str>), ResolveError> {
        let step = &reference.step;
        let output = if self.repeats {
            self.outputs.entry(reference).or_insert_with(|| (self.lookup)(reference)).clone()
        } else {
            (self.lookup)(reference)
        };
        let output = output.ok_or_else(|| ResolveError::NoOutput { step: step.clone() })?;
        if !self.is_served_by(reference, &output) {
            return Err(ResolveError::OnlyStart { step: step.clone() });
        }
        let at_call = |call: usize, rest: &str| {
            let place = output.place_of(call).ok_or_else(|| ResolveError::LeftOut { step: step.clone(), call })?;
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
        let calls = output.value.length().map(|made| made + output.left_out.len());
        let selection = self.selections.iter().find(|selection| Some(selection.len()) == calls);
        let call = selection.and_then(|selection| selection.binary_search(&self.at).ok());
        let call = call.ok_or_else(|| ResolveError::NotDone { step: step.clone() })?;
        at_call(call, &reference.path)
    }

    fn arguments(&mut self, step: &Step, tool: &Tool, call: usize) -> Result<Arguments, ResolveError> {
        let (mut args, wanted) = (Arguments::default(), tool.input());
        args.push_mark('{');
        let corrections = step.corrections.get(&call);
        if let (Expr::Object(fields), None) = (&step.args, corrections) {
            self.write_fields(fields, &wanted, &mut args)?;
        } else {
            let mut whole = self.value(&step.args, &wanted)?;
            for (place, value) in corrections.into_iter().flatten() {
                let mut tree = whole.into_value();
                pointer::set(&mut tree, place, value)?;
                whole = tree.into();
            }
            if whole.types() != Types::OBJECT {
                return Err(ResolveError::NoObject { tool: tool.name.clone(), types: whole.types() });
            }
            for (key, field) in whole.json().view().fields() {
                self.spend(field.as_str().len())?;
                args.push_key(&key);
                args.push(field.into());
            }
        }
        let mut checked = args.clone();
        checked.push_mark('}');
        if tool.is_jq() {
            let now = self.inputs.get(jq::NOW).filter(|_| jq::may_use_now(&step.args)).cloned();
            let texts = Some(self.own_texts(&step.args)?).filter(|texts| !texts.is_empty()).map(Value::from);
            for (key, value) in
                [now.map(|now| (jq::NOW, now)), texts.map(|texts| (jq::TEXTS, texts))].into_iter().flatten()
            {
                args.push_key(key);
                args.push(value.into());
            }
        }
        args.push_mark('}');

        self.spend(args.own_size())?;
        self.given += args.size();
        refuse_past(ARGUMENT_BYTES, args.size())?;
        refuse_past(if tool.reshapes() { RESHAPED_BYTES } else { ARGUMENT_BYTES }, self.given)?;
        // Glue looks into large values itself.
        let value = if tool.reshapes() { checked.outline() } else { checked.to_value() }?;
        validate(tool.validator().map_err(SchemaError::clone)?, &value)
            .map_err(|cause| ResolveError::Mismatch { tool: tool.name.clone(), cause })?;
        Ok(args)
    }

    /// The texts that outputs among the arguments were parsed from, by their places.
    fn own_texts(&mut self, args: &Expr) -> Result<Map<String, Value>, ResolveError> {
        let (mut texts, reads_texts, mut bytes) = (Map::new(), jq::may_use_texts(args), 0);
        let room = ARGUMENT_BYTES.saturating_sub(self.made);
        // `fromjson` must know of a string that it has been parsed already.
        let is_needed = |text: &&str| reads_texts || text.trim_start().starts_with('"');
        args.visit("", &mut |place, value| {
            let mut keep = |place: &dyn Fn() -> String, text: Option<&str>| {
                let Some(text) = text.filter(is_needed) else { return };
                bytes += text.len();
                texts.extend((bytes <= room).then(|| (place(), text.into())));
            };
            let here = || place.to_owned();
            match value {
                // These forms give a value of their own, so nothing inside them has a place in the arguments.
                _ if ["/$text/", "/$test/"].iter().any(|form| place.contains(form)) => {}
                Expr::Item(path) if path.is_empty() => keep(&here, item_text(self.source.as_deref(), self.at)),
                Expr::From(reference) => match self.output(reference) {
                    Ok((output, path)) if path.is_empty() => {
                        keep(&here, output.text.as_deref());
                        for (at, text) in output.element_texts.iter().enumerate() {
                            keep(&|| pointer::join(place, at), text.as_deref());
                        }
                    }
                    Ok((output, path)) => keep(&here, output.element_text(&path)),
                    Err(_) => {}
                },
                _ => {}
            }
        });
        self.spend(bytes).map(|()| texts)
    }

    /// Comes before the bytes are allocated.
    fn spend(&mut self, bytes: usize) -> Result<(), ResolveError> {
        self.made += bytes;
        refuse_past(ARGUMENT_BYTES, self.made)
    }

    /// The value, if all the elements share it. It is worked out for the first of them.
    fn shared(&mut self, value: &Expr, wanted: &Shape<'_>) -> Result<Option<Data>, ResolveError> {
        if !self.repeats {
            return Ok(None);
        }
        let key = (std::ptr::from_ref(value), wanted.types);
        if let Some(known) = self.shared.get(&key) {
            return Ok(known.clone());
        }
        self.repeats = false;
        let made = (!value.is_per_element()).then(|| self.value(value, wanted)).transpose();
        self.repeats = true;
        Ok(self.shared.entry(key).or_insert(made?).clone())
    }

    fn write(&mut self, value: &Expr, wanted: &Shape<'_>, out: &mut Arguments) -> Result<(), ResolveError> {
        match (self.shared(value, wanted)?, value) {
            (Some(shared), _) => out.push(shared),
            (None, Expr::List(items)) => {
                out.push_mark('[');
                for (at, item) in items.iter().enumerate() {
                    if at > 0 {
                        out.push_mark(',');
                    }
                    self.write(item, &shape_for(item, wanted, &at.to_string()), out)?;
                }
                out.push_mark(']');
            }
            (None, Expr::Object(fields)) => {
                out.push_mark('{');
                self.write_fields(fields, wanted, out)?;
                out.push_mark('}');
            }
            (None, _) => out.push(self.value(value, wanted)?),
        }
        // Shared values keep their outputs in memory, so they cannot wait until the call is complete to be counted.
        refuse_past(ARGUMENT_BYTES, out.size().max(self.made + out.own_size()))
    }

    fn write_fields(
        &mut self,
        fields: &indexmap::IndexMap<String, Expr>,
        wanted: &Shape<'_>,
        out: &mut Arguments,
    ) -> Result<(), ResolveError> {
        fields.iter().try_for_each(|(key, field)| {
            out.push_key(key);
            self.write(field, &shape_for(field, wanted, key), out)
        })
    }

    fn value(&mut self, value: &Expr, wanted: &Shape<'_>) -> Result<Data, ResolveError> {
        if let Some(shared) = self.shared(value, wanted)? {
            return Ok(shared);
        }
        match value {
            Expr::List(_) | Expr::Object(_) => {
                let mut parts = Arguments::default();
                self.write(value, wanted, &mut parts)?;
                self.spend(parts.size()).map(|()| parts.to_data())
            }
            Expr::Literal(data) => self.copy(data),
            Expr::Text(parts) => {
                let parts: Vec<Data> = parts.iter().map(|part| self.text(part)).collect::<Result<_, _>>()?;
                self.spend(parts.iter().map(Data::size).sum())?;
                Ok(Value::from(parts.iter().map(Data::text).collect::<Vec<_>>().concat()).into())
            }
            Expr::Test(left, op, right) => {
                let holds = self.test(left, *op, right)?;
                self.fit(Value::from(holds).into(), None, wanted)
            }
            Expr::From(reference) => self.reference(reference, wanted),
            Expr::Item(path) => {
                let part = self.item()?.follow(path).map_err(ResolveError::InItem)?;
                let source = self.source.clone().filter(|_| path.is_empty());
                self.fit(part, item_text(source.as_deref(), self.at), wanted)
            }
            Expr::Input(name) => {
                let given = self.copy(self.inputs.get(name).ok_or_else(|| ResolveError::NoInput(name.clone()))?)?;
                self.fit(given, None, wanted)
            }
            Expr::Ask(question) => Err(ResolveError::Unanswered(question.clone())),
        }
    }

    fn copy(&mut self, value: &Value) -> Result<Data, ResolveError> {
        self.spend(size_of(value))?;
        Ok(if value.is_string() { value.clone().into() } else { Data::written(value.to_string()) })
    }

    /// Keeps the value's type unless only a string will do. `text` is the tool's own for it.
    fn fit(&mut self, value: Data, text: Option<&str>, wanted: &Shape<'_>) -> Result<Data, ResolveError> {
        let wants_text = wanted.types.overlaps(Types::STRING) && !wanted.types.overlaps(value.types());
        match text {
            Some(text) if wants_text || (value.types() == Types::STRING && wanted.types.is_only(Types::STRING)) => {
                self.spend(text.len()).map(|()| Value::from(text).into())
            }
            None if wants_text => self.spend(value.size()).map(|()| Value::from(value.text()).into()),
            _ => Ok(value),
        }
    }

    fn text(&mut self, value: &Expr) -> Result<Data, ResolveError> {
        self.value(value, &Shape::typed(Types::STRING))
    }

    fn reference(&mut self, reference: &Reference, wanted: &Shape<'_>) -> Result<Data, ResolveError> {
        let found = self.output(reference).and_then(|(output, path)| match output.value.follow(&path) {
            Ok(part) => Ok((part, output, path)),
            Err(cause) => Err(ResolveError::InOutput { step: reference.step.clone(), cause }),
        });
        match (found, &reference.default) {
            (Ok((part, output, path)), _) if !path.is_empty() => self.fit(part, output.element_text(&path), wanted),
            (Ok((whole, output, _)), _) => match output.text.as_deref() {
                Some(text) if wanted.types.is_only(Types::STRING) => {
                    self.spend(text.len()).map(|()| Value::from(text).into())
                }
                text => self.fit(whole, text, wanted),
            },
            (Err(cause @ ResolveError::OnlyStart { .. }), _) | (Err(cause), None) => Err(cause),
            (Err(_), Some(default)) => self.value(default, wanted).and_then(|value| self.fit(value, None, wanted)),
        }
    }

    fn test(&mut self, left: &Expr, op: Op, right: &Expr) -> Result<bool, ResolveError> {
        let (mut left_value, mut right_value) = (self.value(left, &Shape::any())?, self.value(right, &Shape::any())?);
        let is_string = |value: &Data| value.types() == Types::STRING;
        // A whole output that is compared with a string means the tool's text, less the newline that commands end with.
        let is_whole = |side: &Expr, value: &Data| match side {
            Expr::From(reference) if reference.path.is_empty() => true,
            // These may be the whole output of one call of a `for_each`.
            Expr::From(reference) => is_string(value) && reference.path[1..].parse::<usize>().is_ok(),
            Expr::Item(path) => is_string(value) && path.is_empty(),
            _ => false,
        };
        let trimmed = |text: Data| Data::from(Value::from(text.text().trim_end_matches(['\r', '\n'])));
        let searches_list = op == Op::Contains && left_value.types() == Types::ARRAY;
        if is_whole(left, &left_value) && is_string(&right_value) && !searches_list {
            left_value = trimmed(self.text(left)?);
        }
        if is_whole(right, &right_value) && (is_string(&left_value) || (searches_list && is_string(&right_value))) {
            right_value = trimmed(self.text(right)?);
        }
        let (left, right) = (left_value.json(), right_value.json());
        Ok(Comparison::new(op, right.view(), self.zone)?.holds(left.view())?)
    }
}

/// An element's own text, if it is the output of a call.
fn item_text(list: Option<&Output>, at: usize) -> Option<&str> {
    list?.element_texts.get(at)?.as_deref()
}

/// Only what comes from elsewhere is fitted, and finding a place in a schema is not free.
fn shape_for<'s>(value: &Expr, parent: &Shape<'s>, token: &str) -> Shape<'s> {
    if matches!(value, Expr::Literal(_)) { Shape::any() } else { parent.child_or_any(token) }
}

fn refuse_past(limit: usize, bytes: usize) -> Result<(), ResolveError> {
    if bytes > limit { Err(ResolveError::TooLarge { limit }) } else { Ok(()) }
}
