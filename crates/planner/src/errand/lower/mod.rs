//! From intents to steps. Every question is settled before the first write, so that an errand is done whole or not at all.

mod calls;
mod filter;
mod state;

use std::collections::HashMap;

use indexmap::IndexMap;
use planwright_core::compare::Op;
use planwright_core::jq;
use planwright_core::plan::{Expr, Step};
use serde_json::json;

use super::ground::{Readings, number};
use super::intent::{Deed, FreeTime, Guard, Intent, Lookup, Selection, Test};
use super::narrowing;
use super::read::times::Bound;
use super::reads::{Args, Growth, Scope};
use super::world::World;
use filter::{Filter, path};
use state::Lowering;

pub use calls::open_call;
pub use state::Source;

pub fn step(steps: &[Step], tool: &str, title: String, args: Args) -> Step {
    Step {
        id: format!("s{}", steps.len() + 1),
        title,
        tool: tool.to_owned(),
        args: Expr::Object(args),
        ..Step::default()
    }
}

const WHICH_READING: &str = "ask which is meant";

/// Whether a step asks what the request means, and not merely which record.
pub fn is_in_doubt(step: &Step) -> bool {
    step.title == WHICH_READING || step.tool != crate::export::WRITER && !step.questions().is_empty()
}

/// Adds steps to those that have run. A kind that has no source is read here.
pub fn lower(
    world: &World<'_>,
    scope: &Scope,
    steps: Vec<Step>,
    sources: HashMap<usize, Source>,
    commands: &[Readings],
) -> Vec<Step> {
    let done = steps.len();
    let mut lowering =
        Lowering { world, scope, steps, sources, lookups: Vec::new(), gate: Default::default(), writes: Vec::new() };
    for readings in commands {
        let choices: Vec<String> = readings.iter().map(|reading| lowering.describe(&reading.intent)).collect();
        lowering.gate = Default::default();
        let guards: Vec<Expr> = readings[0].intent.guards.iter().map(|guard| lowering.guard(guard)).collect();
        let chosen = (readings.len() > 1).then(|| {
            let mut filter = lowering.filter(None);
            let text = format!(
                "{} | only({})",
                filter.literal("readings", choices.clone()),
                filter.literal("what", format!("meaning of \"{}\"", readings[0].intent.words))
            );
            filter.finish(WHICH_READING.to_owned(), None, text)
        });
        for (reading, choice) in readings.iter().zip(choices) {
            let is_chosen = chosen
                .clone()
                .map(|chosen| Expr::Test(Box::new(chosen), Op::Equal, Box::new(Expr::Literal(choice.into()))));
            lowering.gate = (guards.iter().cloned().chain(is_chosen).collect(), None);
            lowering.lookups.clear();
            lowering.intent(&reading.intent);
        }
    }
    let Lowering { mut steps, writes, .. } = lowering;
    for mut write in writes {
        let taken: Vec<String> = write.references().into_iter().map(|(_, from)| from.step.clone()).collect();
        let is_last = |earlier: &&Step| !taken.contains(&earlier.id) && !write.needs.contains(&earlier.id);
        let others = steps[done..].iter().filter(is_last).filter(|_| commands.len() > 1);
        write.after = others.map(|earlier| earlier.id.clone()).collect();
        write.unless_failed.clone_from(&write.after);
        steps.push(Step { id: format!("s{}", steps.len() + 1), ..write });
    }
    steps
}

impl<'w> Lowering<'w> {
    fn filter(&mut self, kind: Option<usize>) -> Filter<'_, 'w> {
        Filter { lowering: self, kind, vars: IndexMap::new(), used: Vec::new() }
    }

    /// Only the first step of a command has its conditions, so that a run says once why nothing was done.
    fn gated(&mut self, mut step: Step) -> Step {
        match &mut self.gate {
            (_, Some(first)) => step.needs.push(first.clone()),
            (conditions, _) if conditions.is_empty() => {}
            (conditions, first) => {
                (step.when, *first) =
                    (Some(Expr::List(conditions.clone())), Some(step.id.clone()).filter(|id| !id.is_empty()))
            }
        }
        step
    }

    fn add(&mut self, tool: &str, title: String, args: Args) -> Expr {
        let step = self.gated(step(&self.steps, tool, title, args));
        self.steps.push(step);
        Expr::output(format!("s{}", self.steps.len()), "")
    }

    /// The pages that hold a selection's records.
    fn pages(&mut self, selection: &Selection) -> (Expr, Source) {
        let (world, kind) = (self.world, &self.world.service.kinds[selection.kind]);
        if let Some(source) = self.sources.get(&selection.kind).filter(|source| !source.steps.is_empty()).cloned() {
            let pages: Vec<Expr> = source.steps.iter().map(|id| Expr::output(id, "")).collect();
            return (if source.is_each { pages[0].clone() } else { Expr::List(pages) }, source);
        }
        let Some((lister, table)) = kind.lister(self.scope).zip(world.table(selection.kind)) else {
            return (Expr::List(Vec::new()), Source::default());
        };
        let mut args = lister.widest(kind, self.scope);
        let mut looked_up = |test: &Test| {
            if let Test::Linked(_, lookup) = test { lookup.is_one.then(|| self.look_up(lookup)) } else { None }
        };
        args.extend(narrowing::arguments(selection, lister, table, world.now, &mut looked_up));
        if let (Some(name), [Test::Holds(_, _, words)]) =
            (lister.required_words().and_then(|arg| arg.name()), &selection.tests[..])
        {
            args.insert(name.to_owned(), Expr::Literal(words.clone().into()));
        }
        (
            Expr::List(vec![self.add(&lister.tool.name, format!("list the {}s", kind.label), args)]),
            self.sources.get(&selection.kind).cloned().unwrap_or_default(),
        )
    }

    fn look_up(&mut self, lookup: &Lookup) -> Expr {
        if let Some((_, found)) = self.lookups.iter().find(|(known, _)| known == lookup) {
            return found.clone();
        }
        let Lookup { kind, test, field, words, is_one } = lookup.clone();
        let selection = Selection { kind, tests: vec![test], order: None, is_one, words };
        let (title, mut filter) = (
            format!("find the {} \"{}\"", self.world.service.kinds[kind].label, selection.words),
            self.filter(Some(kind)),
        );
        let (chosen, field) = (filter.select(&selection), filter.present(field));
        let missing = is_one.then(|| filter.literal("missing", format!("\"{}\" has no such value", selection.words)));
        let text = missing.map_or_else(
            || format!("{chosen}\n| map({field})"),
            |missing| format!("{chosen}\n| first | ({field}) // error({missing})"),
        );
        let found = filter.finish(title, Some(&selection), text);
        self.lookups.push((lookup.clone(), found.clone()));
        found
    }

    fn free_time(&mut self, free: &FreeTime) -> Expr {
        let (selection, mut filter) =
            (Selection { kind: free.kind, ..Selection::default() }, self.filter(Some(free.kind)));
        let start = filter.time(free.start);
        let end = match free.end {
            (length, Some(unit)) => format!("({start} + ({} | number) * {unit})", filter.present(length)),
            (end, None) => filter.time(end),
        };
        let [from, until] = [("from", free.within.from), ("until", free.within.until)]
            .map(|(hint, bound)| bound.map(|bound| filter.bound(hint, bound)));
        let now = filter.bound("now", Bound::Now);
        let (from, until) =
            (from.map_or(now.clone(), |from| format!("[{from}, {now}] | max")), until.unwrap_or("null".to_owned()));
        let text = format!(
            "map({{start: {start}, end: {end}}})\n| first_gap({from}; {until}; {})",
            filter.literal("seconds", free.seconds)
        );
        filter.finish("find the first free time".to_owned(), Some(&selection), text)
    }

    fn guard(&mut self, guard: &Guard) -> Expr {
        let (label, mut filter) =
            (&self.world.service.kinds[guard.selection.kind].label, self.filter(Some(guard.selection.kind)));
        let text = format!("{}\n| length", filter.select(&guard.selection));
        let count = filter.finish(
            format!("count the {label}s for \"{}\"", guard.selection.words),
            Some(&guard.selection),
            text,
        );
        let opposites = [(Op::Equal, Op::NotEqual), (Op::Less, Op::AtLeast), (Op::Greater, Op::AtMost)];
        let opposite = opposites
            .into_iter()
            .flat_map(|(one, other)| [(one, other), (other, one)])
            .find(|(one, _)| *one == guard.count.0);
        let op = opposite.filter(|_| !guard.holds).map_or(guard.count.0, |(_, other)| other);
        Expr::Test(Box::new(count), op, Box::new(Expr::Literal(number(guard.count.1))))
    }

    fn intent(&mut self, intent: &Intent) {
        match (&intent.deed, &intent.target) {
            (Deed::Act(action, values), target) => {
                self.act(&self.world.actions[*action], target.as_ref(), values, &intent.words)
            }
            (deed, Some(target)) => {
                let mut filter = self.filter(Some(target.kind));
                let text =
                    filter.select(target) + &filter.answer(deed).map_or(String::new(), |text| format!("\n| {text}"));
                filter.finish(intent.words.clone(), Some(target), text);
            }
            (_, None) => {}
        }
    }

    /// What tells one reading from another, for a person to choose by.
    fn describe(&self, intent: &Intent) -> String {
        let Deed::Act(action, values) = &intent.deed else {
            let Some(Selection { kind, .. }) = intent.target else { return String::new() };
            let asked = match &intent.deed {
                Deed::Show(fields) => fields.as_slice(),
                Deed::Summarise(_, field) => std::slice::from_ref(field),
                Deed::Count | Deed::Act(..) => &[],
            };
            let asked: String = asked.iter().map(|at| self.world.field(kind, *at).label() + " of ").collect();
            return format!("{asked}the {} records{}", self.world.service.kinds[kind].label, self.selected_by(intent));
        };
        let action = &self.world.actions[*action];
        let set = |(at, value): &(usize, super::intent::NewValue)| match value {
            super::intent::NewValue::Literal(value) => format!("{} {value}", action.args[*at].slot.label),
            super::intent::NewValue::Looked(lookup) => format!("{} \"{}\"", action.args[*at].slot.label, lookup.words),
            _ => action.args[*at].slot.label.clone(),
        };
        let values = Some(values.iter().map(set).collect::<Vec<_>>().join(", ")).filter(|values| !values.is_empty());
        format!(
            "{}{}{}",
            action.label(),
            values.map_or(String::new(), |values| format!(" with {values}")),
            self.selected_by(intent)
        )
    }

    fn selected_by(&self, intent: &Intent) -> String {
        let Some(target) = &intent.target else { return String::new() };
        let all = target.tests.iter().flat_map(Test::fields).chain(target.order.iter().map(|order| order.field));
        format!(
            ", going by {}",
            all.map(|at| self.world.field(target.kind, at).label()).collect::<Vec<_>>().join(" and ")
        )
    }
}

impl Filter<'_, '_> {
    /// From all records to the list of those that are meant.
    fn select(&mut self, selection: &Selection) -> String {
        let side = selection.order.as_ref().and_then(|order| order.side.clone());
        let tests: Vec<String> = selection.tests.iter().chain(&side).map(|test| self.test(test)).collect();
        let chosen = (!tests.is_empty()).then(|| format!("map(select({}))", tests.join("\n    and ")));
        let mut stages: Vec<String> =
            chosen.into_iter().chain(selection.order.as_ref().map(|order| self.order(order))).collect();
        if selection.is_one {
            let what = self.literal(
                "what",
                format!("{} for \"{}\"", self.lowering.world.service.kinds[selection.kind].label, selection.words),
            );
            // Where nothing matches, the records that pass the first test are the nearest.
            let near = tests
                .first()
                .filter(|_| tests.len() > 1)
                .map_or(".".to_owned(), |first| format!("map(select({first}))"));
            stages.insert(0, format!("({near}) as $near"));
            stages.push(format!("[only({what}; $near)]"));
        } else if let Some(order) = &selection.order {
            let tie =
                self.literal("tie", format!("several records are level, so \"{}\" is not clear", selection.words));
            stages.push(format!("if length > {} then error({tie}) end", order.count));
        }
        Some(stages.join("\n| ")).filter(|text| !text.is_empty()).unwrap_or(".".to_owned())
    }

    /// Adds the step, whose input is the records of a selection's kind.
    fn finish(self, title: String, selection: Option<&Selection>, text: String) -> Expr {
        let Self { lowering, vars, used, .. } = self;
        let mut args = Args::new();
        let text = match selection.and_then(|selection| Some((selection, lowering.world.table(selection.kind)?))) {
            Some((selection, table)) => {
                let (pages, source) = lowering.pages(selection);
                args.insert("input".to_owned(), pages);
                let list = table.list.as_ref().map_or("[.]".to_owned(), |list| path(list));
                let grown = source.growth.map(|growth| match growth {
                    Growth::Mark(mark) => format!("last | data | {} | IN(null, false, \"\") | not", path(&mark)),
                    Growth::Total(total) => {
                        format!("(last | data | {}) > (map(data | {list} | length) | add)", path(&total))
                    }
                    Growth::Length(full) => format!("last | data | {list} | length >= {full}"),
                });
                let whole = grown.map_or(String::new(), |grown| format!("if ({grown}) then error(\"the search gave only a part of its list; ask again, or narrow the request\") end\n| "));
                format!("{whole}records({list}; {})\n| {text}", json!(used))
            }
            None => text,
        };
        args.insert_before(0, "filter".to_owned(), Expr::Literal(text.into()));
        args.extend((!vars.is_empty()).then(|| ("vars".to_owned(), Expr::Object(vars))));
        lowering.add(jq::TOOL, title, args)
    }
}
