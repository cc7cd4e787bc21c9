//! Finds the record that each call acts on, in the outputs that its values were made from.
//!
//! A wrong title would mislead more than none. So where two records fit equally well, the call gets neither.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use serde_json::Value;

use super::arguments::{Argument, flatten, id_text, only_adds, subject};
use super::record::{self, Facts, Fields, Record, is_own_id};
use super::references::Listing;
use super::words::Words;
use crate::output::Output;
use crate::plan::{Expr, Reference, Step};
use crate::pointer::{join, tokens};
use crate::tool::Tool;

const MOST_UPSTREAM: usize = 32;
/// A value that more objects hold identifies none of them, and comparing them all would take long.
const MOST_HOLDERS: usize = 64;
/// Under these names a filter puts a call's arguments, which look like a record with the new values.
const ARGUMENTS: [&str; 4] = ["arg", "argument", "param", "parameter"];

/// A step that the asking step's values come from, with its output as it may be shown.
pub struct Upstream {
    pub step: Step,
    /// The step only reshapes data, so its records may already hold the new values.
    pub computes: bool,
    pub output: Arc<Output>,
}

fn sources(step: &Step) -> impl Iterator<Item = &str> {
    let taken = step.references().into_iter().filter(|(path, from)| from.run.is_none() && !path.starts_with("/when"));
    taken.map(|(_, from)| from.step.as_str())
}

/// The steps that lead to `first`, with how many steps away each is, the nearest first.
fn reach<'a>(
    first: impl Iterator<Item = &'a str>,
    step_of: impl Fn(&str) -> Option<&'a Step>,
) -> Vec<(&'a Step, usize)> {
    let (mut queue, mut seen, mut found) = (VecDeque::from_iter(first.map(|id| (id, 0))), HashSet::new(), vec![]);
    while found.len() < MOST_UPSTREAM
        && let Some((id, distance)) = queue.pop_front()
    {
        if let Some(step) = step_of(id).filter(|_| seen.insert(id)) {
            queue.extend(sources(step).map(|source| (source, distance + 1)));
            found.push((step, distance));
        }
    }
    found
}

/// The steps whose outputs [`name_records`] wants.
pub fn upstream_of<'a>(step: &'a Step, step_of: impl Fn(&str) -> Option<&'a Step>) -> Vec<&'a Step> {
    let first = sources(step).chain(step.needs.iter().map(String::as_str));
    reach(first, step_of).into_iter().map(|(step, _)| step).collect()
}

/// Facts for each of `calls`, or none at all if nothing is known.
pub fn name_records(step: &Step, tool: &Tool, calls: &[Value], upstream: &[Upstream]) -> Vec<Facts> {
    let mut namer = Namer::new(step, tool, calls, upstream);
    let mut facts: Vec<Facts> = calls.iter().map(|call| namer.facts(call)).collect();
    facts.iter_mut().zip(calls).for_each(|(facts, call)| namer.name_references(call, facts));
    if facts.iter().all(|facts| *facts == Facts::default()) { Vec::new() } else { facts }
}

/// An object that holds an id which a call has.
#[derive(Clone)]
struct Holder<'a> {
    fields: &'a Fields,
    key: &'a str,
    /// The name of the list or field that it lies in, and of the tool that gave it.
    context: Words,
    /// Its step's place among those upstream.
    source: usize,
    depth: usize,
}

/// Where in an output an argument's value was taken from.
struct Origin<'a> {
    source: usize,
    /// The objects around the value, from the innermost out to an element of a list.
    around: Vec<&'a Value>,
    key: String,
    /// It lies among arguments that a filter has made ready.
    is_prepared: bool,
}

struct Namer<'a> {
    step: &'a Step,
    tool: &'a Tool,
    upstream: &'a [Upstream],
    /// By the id's text.
    holders: HashMap<String, Vec<Holder<'a>>>,
    /// The first element of the `for_each` that no earlier call came from.
    next_element: usize,
    /// By tool. Most calls refer to no other record, and need none.
    listings: OnceCell<HashMap<&'a str, Listing<'a>>>,
}

fn ids_of(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn is_same(one: &Value, other: &Value) -> bool {
    one == other || id_text(one).is_some_and(|text| Some(text) == id_text(other))
}

/// Whether the object only carries the call's own arguments.
fn is_echo(fields: &Fields, arguments: &[Argument<'_>]) -> bool {
    fields.values().all(|value| match value {
        Value::Object(inner) => is_echo(inner, arguments),
        _ => arguments
            .iter()
            .any(|argument| is_same(argument.value, value) || argument.path.last().is_some_and(|name| value == *name)),
    })
}

impl<'a> Namer<'a> {
    fn new(step: &'a Step, tool: &'a Tool, calls: &[Value], upstream: &'a [Upstream]) -> Self {
        let (mut holders, mut names) = (HashMap::new(), Vec::new());
        for arguments in calls.iter().map(flatten) {
            let Some(subject) = subject(&arguments, tool) else { continue };
            holders.extend(ids_of(subject.value).iter().filter_map(id_text).map(|id| (id, Vec::new())));
            names.extend(Some(subject.name()).filter(|name| !names.contains(name)));
        }
        let mut namer = Self { step, tool, upstream, holders, next_element: 0, listings: OnceCell::new() };
        for (source, earlier) in upstream.iter().enumerate().filter(|_| !names.is_empty()) {
            namer.index(&earlier.output.value, "", source, 0, &names);
        }
        namer
    }

    /// `names` are those of the arguments that hold the ids.
    fn index(&mut self, value: &'a Value, outer_key: &str, source: usize, depth: usize, names: &[Words]) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.index(item, outer_key, source, depth, names)),
            Value::Object(_) if self.is_prepared(outer_key, source) => {}
            Value::Object(fields) => {
                for (key, inner) in fields {
                    self.index(inner, key, source, depth + 1, names);
                    let Some(id) =
                        id_text(inner).filter(|id| self.holders.get(id).is_some_and(|all| all.len() < MOST_HOLDERS))
                    else {
                        continue;
                    };
                    let (name, context) = (Words::of(key), self.context(outer_key, source, depth));
                    let has_id = || fields.keys().any(|key| Words::of(key).is_identifier());
                    let is_natural_key = !name.is_identifier()
                        && names.contains(&name)
                        && (!has_id() || context.meets(&Words::of_tool(&self.tool.name)));
                    if is_natural_key || is_own_id(fields, key, &context) {
                        self.holders.entry(id).or_default().push(Holder { fields, key, context, source, depth });
                    }
                }
            }
            _ => {}
        }
    }

    fn is_prepared(&self, key: &str, source: usize) -> bool {
        self.upstream[source].computes && Words::of(key).is_one_of(&ARGUMENTS)
    }

    /// A tool's name tells what its records are, but not what those nested in them are.
    fn context(&self, outer_key: &str, source: usize, depth: usize) -> Words {
        let (earlier, key) = (&self.upstream[source], Words::of(outer_key));
        let is_wrapped = |inner: &Value| inner.get(outer_key).is_some_and(Value::is_array);
        let is_listed = depth == 1 && ids_of(&earlier.output.value).first().is_some_and(is_wrapped);
        if depth == 0 || is_listed { key.with(&Words::of_tool(&earlier.step.tool)) } else { key }
    }

    fn facts(&mut self, call: &Value) -> Facts {
        if call.is_null() {
            return Facts::default();
        }
        let arguments = flatten(call);
        let (element, mut facts) = (self.element(&arguments), Facts::default());
        let subject = subject(&arguments, self.tool);
        let others = arguments.iter().filter(|other| subject.is_none_or(|subject| subject.pointer != other.pointer));
        for argument in others.clone() {
            let name = self.origin(argument, element).and_then(|origin| self.title_at(&origin, &arguments));
            facts.names.extend(name.map(|name| (argument.pointer.clone(), name)));
        }
        let Some(subject) = subject else { return facts };
        let origin = self.origin(subject, element);
        let find = |id| self.find(id, subject, origin.as_ref(), &arguments);
        let Some(found) = ids_of(subject.value).iter().map(find).collect::<Option<Vec<_>>>() else { return facts };
        let title_of =
            |holder: &&Holder<'_>| record::title(holder.fields, &holder.context.with(&Words::of(holder.key).kind()));
        let titles: Option<Vec<String>> = found.iter().map(title_of).collect();
        let only = found.first().filter(|_| found.len() == 1);
        facts.record = Some(Record {
            argument: subject.path.join("."),
            id: subject.value.clone(),
            title: titles.map(|titles| titles.join("; ")),
            date: only.and_then(|holder| record::date(holder.fields)),
        });
        if let Some(holder) = only.filter(|_| !only_adds(self.tool)) {
            for argument in others {
                // What a filter has put beside the id may be the new value itself.
                let is_sure = |old: &&Value| !self.upstream[holder.source].computes || *old != argument.value;
                let old = record::old_value(holder.fields, &argument.path).filter(is_sure);
                facts.old.extend(old.map(|old| (argument.pointer.clone(), old.clone())));
            }
        }
        facts
    }

    fn name_references(&self, call: &Value, facts: &mut Facts) {
        let arguments = flatten(call);
        let subject = subject(&arguments, self.tool).map(|subject| &subject.pointer);
        for argument in arguments.iter().filter(|other| Some(&other.pointer) != subject && other.name().last() == "id")
        {
            let Some(listing) = self.listing_for(argument) else { continue };
            let titled = |id: &Value| Some((argument.pointer.clone(), listing.title(id)?));
            if let Some((pointer, title)) = titled(argument.value) {
                facts.names.entry(pointer).or_insert(title);
            }
            facts.old_names.extend(facts.old.get(&argument.pointer).and_then(titled));
        }
    }

    /// The records that are named for the argument's kind, or else those from which a filter has picked just this id.
    fn listing_for(&self, argument: &Argument<'_>) -> Option<&Listing<'a>> {
        let read = || self.upstream.iter().filter(|earlier| !earlier.computes);
        let listings = self.listings.get_or_init(|| {
            let tools: HashSet<&str> = read().map(|earlier| earlier.step.tool.as_str()).collect();
            let outputs =
                |tool| read().filter(move |earlier| earlier.step.tool == tool).map(|earlier| &*earlier.output.value);
            tools.into_iter().map(|tool| (tool, Listing::of(tool, outputs(tool)))).collect()
        });
        let named = listings.iter().filter(|(_, listing)| listing.is_of(&argument.name().kind()));
        let mut tools: HashSet<&str> = named.map(|(tool, _)| *tool).collect();
        if tools.is_empty() {
            let feeding = self.distances(argument);
            let picks = self.upstream.iter().filter(|earlier| {
                earlier.computes
                    && feeding.contains_key(earlier.step.id.as_str())
                    && is_same(&earlier.output.value, argument.value)
            });
            let taken: HashSet<&str> = picks.flat_map(|pick| sources(&pick.step)).collect();
            tools = read().filter(|from| taken.contains(from.step.id.as_str())).map(|from| &*from.step.tool).collect();
            tools.iter().all(|tool| listings[tool].has_only_as_own(argument.value)).then_some(())?;
        }
        tools.iter().next().filter(|_| tools.len() == 1).map(|tool| &listings[tool])
    }

    /// The argument as the plan wrote it, and the pointer to the value inside what that stands for.
    fn written(&self, argument: &Argument<'_>) -> (&'a Expr, Vec<String>) {
        let (mut written, mut rest) = (&self.step.args, tokens(&argument.pointer).peekable());
        while let Some(inner) = rest.peek().and_then(|token| written.field(token)) {
            written = inner;
            rest.next();
        }
        (written, rest.collect())
    }

    fn output_of(&self, from: &Reference) -> Option<(usize, &'a Value)> {
        let source = self.upstream.iter().position(|earlier| earlier.step.id == from.step && from.run.is_none())?;
        Some((source, &self.upstream[source].output.value))
    }

    /// The element that the call was made for. A `when` may have passed over some.
    fn element(&mut self, arguments: &[Argument<'_>]) -> Option<(usize, &'a Value)> {
        let Some(Expr::From(list)) = &self.step.for_each else { return None };
        let (source, output) = self.output_of(list)?;
        let items = output.pointer(&list.path)?.as_array()?;
        let mut taken = Vec::new();
        for argument in arguments {
            if let (Expr::Item(path), rest) = self.written(argument) {
                taken.push((rest.iter().fold(path.clone(), |outer, token| join(&outer, token)), argument.value));
            }
        }
        // A list or an object may have been turned into text on its way.
        let fits = |own: &Value, value: &Value| is_same(own, value) || (id_text(own).is_none() && value.is_string());
        let gave =
            |item: &Value| taken.iter().all(|(path, value)| item.pointer(path).is_some_and(|own| fits(own, value)));
        let at = (self.next_element..items.len()).find(|at| gave(&items[*at]));
        self.next_element = at.map_or(items.len(), |at| at + 1);
        Some((source, &items[at?]))
    }

    fn origin(&self, argument: &Argument<'_>, element: Option<(usize, &'a Value)>) -> Option<Origin<'a>> {
        let (written, rest) = self.written(argument);
        let ((source, mut here), path) = match written {
            Expr::Item(path) => (element?, path),
            Expr::From(from) if !from.each => (self.output_of(from)?, &from.path),
            _ => return None,
        };
        let (mut around, mut key, mut is_prepared) = (Vec::new(), String::new(), false);
        for token in tokens(path).chain(rest) {
            if let Value::Array(items) = here {
                around.clear();
                here = items.get(token.parse::<usize>().ok()?)?;
            } else {
                around.insert(0, here);
                here = here.get(&token)?;
            }
            is_prepared |= self.is_prepared(&token, source);
            key = token;
        }
        is_same(here, argument.value).then_some(Origin { source, around, key, is_prepared })
    }

    /// The title of the record whose own id was taken.
    fn title_at(&self, origin: &Origin<'a>, arguments: &[Argument<'_>]) -> Option<String> {
        let fields =
            origin.around.first()?.as_object().filter(|fields| !origin.is_prepared && !is_echo(fields, arguments))?;
        let context = Words::of_tool(&self.upstream[origin.source].step.tool);
        is_own_id(fields, &origin.key, &context).then(|| record::title(fields, &Words::of(&origin.key).kind()))?
    }

    /// How far each step upstream is from the argument. One that is written out in the plan comes from none.
    fn distances(&self, argument: &Argument<'_>) -> HashMap<&'a str, usize> {
        let mut first = Vec::new();
        let mut note = |_: &str, value: &'a Expr| {
            if let Expr::From(from) = value {
                first.push(from.step.as_str());
            }
        };
        let (written, upstream) = (self.written(argument).0, self.upstream);
        written.visit("", &mut note);
        self.step.for_each.iter().filter(|_| written.is_per_element()).for_each(|list| list.visit("", &mut note));
        let step_of = |id: &str| upstream.iter().map(|earlier| &earlier.step).find(|step| step.id == id);
        reach(first.into_iter(), step_of).into_iter().map(|(step, distance)| (step.id.as_str(), distance)).collect()
    }

    fn find(
        &self,
        id: &Value,
        subject: &Argument<'_>,
        origin: Option<&Origin<'a>>,
        arguments: &[Argument<'_>],
    ) -> Option<&Holder<'a>> {
        let (name, distances) = (subject.name(), self.distances(subject));
        let kind = Some(name.kind()).filter(|kind| !kind.is_empty()).unwrap_or_else(|| Words::of_tool(&self.tool.name));
        // A list of bare arguments tells nothing, but a tool's own record may be as small as that.
        let tells = |holder: &&Holder<'_>| {
            let is_taken = origin.is_some_and(|origin| origin.is_in(holder));
            !(is_echo(holder.fields, arguments) && (is_taken || self.upstream[holder.source].computes))
        };
        let holders: Vec<&Holder<'a>> = self.holders.get(&id_text(id)?)?.iter().filter(tells).collect();
        let rank = |holder: &Holder<'_>| {
            let key = Words::of(holder.key);
            let is_of_kind = key.kind().meets(&kind) || holder.context.meets(&kind);
            let distance = distances.get(self.upstream[holder.source].step.id.as_str());
            let closeness = origin.and_then(|origin| origin.closeness(holder, arguments));
            let is_other_kind = !key.kind().is_empty() && !name.kind().is_empty() && !is_of_kind;
            let refers_to_it = key != name && holder.fields.keys().any(|other| Words::of(other) == name);
            // The id is known to come from elsewhere: from a field that refers to the record, or from the plan.
            let needs_proof = distance.is_none() || origin.is_some_and(|origin| origin.is_reference(arguments));
            let is_excluded = is_other_kind || refers_to_it || (needs_proof && !is_of_kind);
            if is_excluded && closeness != Some(0) {
                return None;
            }
            let shared = arguments.iter().filter(|other| record::old_value(holder.fields, &other.path).is_some());
            let place = (closeness.unwrap_or(usize::MAX), !is_of_kind, distance.copied().unwrap_or(usize::MAX));
            Some((place, key.last() != name.last(), Reverse(shared.count())))
        };
        let ranked: Vec<_> = holders.iter().filter_map(|holder| Some((rank(holder)?, *holder))).collect();
        let (best_rank, best) = ranked.iter().min_by_key(|(rank, holder)| (*rank, holder.depth))?;
        // Within one output a record comes before those nested in records, but two outputs may be wrapped differently.
        let is_rival = |other: &Holder<'_>| other.source != best.source || other.depth == best.depth;
        if ranked.iter().any(|(rank, other)| rank == best_rank && is_rival(other) && !agree(best, other, &[])) {
            return None;
        }
        // A filter may have dropped fields or changed them, so the record as a tool gave it is the better witness.
        let is_original = |other: &&Holder<'_>| {
            !self.upstream[other.source].computes && other.key == best.key && is_copy(best, other, arguments)
        };
        let original = holders.iter().copied().filter(|_| self.upstream[best.source].computes).find(is_original);
        Some(original.unwrap_or(best))
    }
}

/// Whether the two have the same value in each field that both have, apart from those that `arguments` set.
fn agree(one: &Holder<'_>, other: &Holder<'_>, arguments: &[Argument<'_>]) -> bool {
    let is_set = |key: &str| arguments.iter().any(|argument| argument.path.contains(&key));
    let title = |holder: &Holder<'_>| record::title(holder.fields, &holder.context);
    one.fields.iter().all(|(key, value)| other.fields.get(key).is_none_or(|own| own == value || is_set(key)))
        && (!arguments.is_empty() || title(one) == title(other))
}

/// Agreeing on nothing but the id proves nothing.
fn is_copy(copy: &Holder<'_>, original: &Holder<'_>, arguments: &[Argument<'_>]) -> bool {
    let shares = |(key, value): (&String, &Value)| key != copy.key && original.fields.get(key) == Some(value);
    agree(copy, original, arguments) && copy.fields.iter().any(shares)
}

impl Origin<'_> {
    fn innermost(&self) -> Option<&Fields> {
        self.around.first()?.as_object()
    }

    /// Whether the value was taken from the holder's very field.
    fn is_in(&self, holder: &Holder<'_>) -> bool {
        self.innermost().is_some_and(|fields| std::ptr::eq(fields, holder.fields)) && holder.key == self.key
    }

    /// Whether the value was taken from a record's reference to another, such as its `owner_id`.
    fn is_reference(&self, arguments: &[Argument<'_>]) -> bool {
        let has_own_id = |fields: &Fields| fields.keys().any(|key| *key != self.key && Words::of(key).is_identifier());
        !self.is_prepared && self.innermost().is_some_and(|fields| has_own_id(fields) && !is_echo(fields, arguments))
    }

    /// 0 for the record that the value was taken from, and more for one that lies beside it in the same element.
    fn closeness(&self, holder: &Holder<'_>, arguments: &[Argument<'_>]) -> Option<usize> {
        if self.is_in(holder) {
            return Some(0);
        }
        let is_holder = |value: &Value| value.as_object().is_some_and(|fields| std::ptr::eq(fields, holder.fields));
        let has_it = |outer: &&Value| {
            (is_holder(outer) && !self.is_reference(arguments))
                || outer.as_object().is_some_and(|fields| fields.values().any(is_holder))
        };
        self.around.iter().position(has_it).map(|at| at + 1)
    }
}
