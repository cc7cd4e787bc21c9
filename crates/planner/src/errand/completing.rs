//! Completes a plan that looks first, from the records that it has read.

use std::collections::HashMap;

use planwright_core::look;
use planwright_core::plan::{Draft, Expr, Step};
use serde_json::Value;

use super::Errand;
use super::error::CompletionError;
use super::ground::{Grounder, Readings};
use super::intent::Deed;
use super::looking::look_again;
use super::lower::{self, Source};
use super::opening::FEW_KINDS;
use super::read::phrase::Meaning;
use super::reads::{Next, Pages};
use super::recalling::listed_by;
use super::service::Action;
use super::table::{Holds, Table};
use super::world::World;
use crate::embedding::Embeddings;
use crate::export::{self, Export};
use crate::request::Token;
use crate::{Planner, Setting, lexicon};

type Outputs<'a> = &'a dyn Fn(&str) -> Option<Value>;

/// The steps of a taught plan that the request fits, now that the records show what its values are.
type Follow<'a> = &'a mut dyn FnMut(&World<'_>) -> Option<Vec<Step>>;

impl Planner {
    /// The plan with other steps after `look`: more reads and another look, or the writes with their values.
    ///
    /// It writes with no tool that the plan did not name. `meanings` are labels that words of the request stand for.
    pub fn complete(
        &self,
        draft: &Draft,
        look: &str,
        outputs: Outputs<'_>,
        meanings: &[(String, String)],
        setting: Setting<'_>,
    ) -> Result<Draft, CompletionError> {
        let at = draft.steps.iter().position(|step| step.id == look).ok_or(CompletionError::NoSuchStep)?;
        let request = look::argument(&draft.steps[at], "request").ok_or(CompletionError::NoRequest)?;
        let (done, open) = draft.steps.split_at(at + 1);
        if !look::can_complete(&draft.steps, at) {
            return Err(CompletionError::Rearranged);
        }
        let source = done.first().and_then(|step| self.catalog.get(listed_by(step))).map(|tool| &tool.source);
        let service =
            self.services().iter().find(|service| Some(&service.source) == source).ok_or(CompletionError::ToolsGone)?;
        let export = Export::split(request).filter(|_| open.iter().any(|step| step.tool == export::WRITER));
        let request = export.as_ref().map_or(request, |(head, _)| head);
        let errand = Errand::new(service, request, setting.now);
        let mut completed = draft.clone();
        let mut follow = |world: &World<'_>| {
            // A pattern would read all records again.
            done.iter().all(|step| listed_by(step) == step.tool).then_some(())?;
            let lessons = setting.memory.patterns(request, &self.index, &self.embeddings);
            let taught = self.by_pattern(world, request, &lessons).filter(|taught| taught.is_sure)?.draft;
            completed.planner = taught.planner;
            Some(taught.steps)
        };
        let mut steps = errand.next_steps(done, open, outputs, &mut follow, meanings, &self.embeddings)?;
        if let Some((_, export)) = export.filter(|_| steps[done.len()..].iter().all(|step| step.tool != look::TOOL)) {
            export.add_to(&mut steps);
        }
        settle_after_look(&mut steps[done.len()..], open, look);
        completed.steps = steps;
        Ok(completed)
    }
}

/// Makes the steps that take the place of the `open` ones keep what a person has set, and show their values.
pub fn settle_after_look(steps: &mut [Step], open: &[Step], look: &str) {
    let taken: Vec<String> = steps.iter().flat_map(Step::references).map(|(_, from)| from.step.clone()).collect();
    for step in steps {
        let Some(shown) = open.iter().find(|shown| shown.tool == step.tool) else { continue };
        if let (Expr::Object(args), Expr::Object(edited)) = (&mut step.args, &shown.args) {
            let set = edited.iter().filter(|(_, value)| !value.is_per_element());
            args.extend(set.map(|(name, value)| (name.clone(), value.clone())));
        }
        // A call that takes no output would not be asked about, and no one has seen its values yet.
        if !step.takes_outputs() && step.for_each.is_none() && !taken.contains(&step.id) {
            step.for_each = Some(Expr::output(look, ""));
        }
    }
}

impl Errand<'_> {
    fn next_steps(
        &self,
        done: &[Step],
        open: &[Step],
        outputs: Outputs<'_>,
        follow: Follow<'_>,
        meanings: &[(String, String)],
        embeddings: &Embeddings,
    ) -> Result<Vec<Step>, CompletionError> {
        let (mut steps, mut sources, mut tables) = (done.to_vec(), HashMap::new(), Vec::new());
        for (at, kind) in self.service.kinds.iter().enumerate() {
            let lister = kind.lister(&self.scope);
            let calls: Vec<&Step> =
                done.iter().filter(|step| lister.is_some_and(|lister| lister.tool.name == listed_by(step))).collect();
            let Some((lister, last)) = lister.zip(calls.last()) else {
                tables.push(None);
                continue;
            };
            let output = |step: &&Step| match (outputs(&step.id).unwrap_or_default(), step.for_each.is_some()) {
                (Value::Array(each), true) => each,
                (one, _) => vec![one],
            };
            let pages = Pages::new(lister, kind, last.id.clone(), calls.iter().flat_map(output).collect())?;
            let mut source = Source {
                steps: calls.iter().map(|step| step.id.clone()).collect(),
                is_each: last.for_each.is_some(),
                growth: None,
            };
            let is_whole = source.is_each || listed_by(last) != last.tool;
            match (if is_whole { Next::Nothing(None) } else { pages.next() }, &last.args) {
                (Next::Page(name, value), Expr::Object(args)) => {
                    let mut args = args.clone();
                    args.insert(name, value);
                    steps.push(lower::step(
                        &steps,
                        &last.tool,
                        format!("list the {}s, page {}", kind.label, pages.count() + 1),
                        args,
                    ));
                }
                (Next::Nothing(growth), _) => source.growth = growth,
                // What was read still shows the fields and their values.
                (Next::Cut(growth), _) => source = Source { growth, ..Source::default() },
                (Next::Page(..), _) => return Err(CompletionError::NoNextPage { tool: last.tool.clone() }),
            }
            tables.push(Some(Table { is_cut: source.steps.is_empty(), ..pages.table(kind) }));
            sources.insert(at, source);
        }
        let actions: Vec<Action> = self
            .service
            .actions
            .iter()
            .filter(|action| open.iter().any(|step| step.tool == action.tool.name))
            .cloned()
            .collect();
        if steps.len() > done.len() {
            return Ok(look_again(steps, done, open));
        }
        let (mut world, text) = self.world(actions, tables);
        let mut read = Grounder { world: &world, text: &text }.read();
        let is_lacking = |readings: &Readings| readings[0].intent.asks() || readings[0].has_unfound;
        if read.as_ref().map_or(true, |all| all.iter().any(is_lacking)) {
            self.read_linked(&world, &mut steps);
        }
        if steps.len() > done.len() {
            return Ok(look_again(steps, done, open));
        }
        let mut undecided = Vec::new();
        if read.is_err() {
            // A word with "un" is nearest to its opposite.
            let is_strange = |token: &&Token| {
                token.is_word()
                    && !token.is_name
                    && !token.is_function_word()
                    && !token.lower.starts_with("un")
                    && !world.is_known(&token.stem)
                    && !lexicon::has("LIGHT", &token.lower)
                    && !lexicon::has("DEED", &token.lower)
            };
            let strange: Vec<&str> = text.tokens.iter().filter(is_strange).map(|token| token.lower.as_str()).collect();
            undecided = world.guess(&strange, meanings, embeddings);
            if world.has_aliases() {
                read = Grounder { world: &world, text: &text }.read().or(read);
            }
        }
        let is_clear =
            read.as_ref().is_ok_and(|all| all.iter().all(|readings| readings.len() == 1 && !readings[0].intent.asks()));
        if let Some(mut taught) = (!is_clear).then(|| follow(&world)).flatten() {
            let ids: Vec<String> = taught.iter().map(|step| step.id.clone()).collect();
            let renamed = |id: &str| ids.iter().position(|own| own == id).map(|at| format!("s{}", done.len() + at + 1));
            taught.iter_mut().for_each(|step| step.rename(&renamed));
            return Ok([steps, taught].concat());
        }
        let grounder = Grounder { world: &world, text: &text };
        let acted_on =
            || world.actions.iter().filter(|action| action.subject.is_some()).filter_map(|action| action.kind);
        let is_empty = |kind: &usize| world.table(*kind).is_some_and(|table| table.count == Some(0));
        let all = match (read, acted_on().next()) {
            (Ok(all), _) => all,
            (Err(_), Some(kind)) if acted_on().all(|kind| is_empty(&kind)) => {
                return self.of_nothing(&grounder, kind, steps);
            }
            (Err(refusal), _) => {
                undecided.retain(|strange| refusal.reason.to_lowercase().contains(&format!("`{}`", strange.word)));
                return Err(CompletionError::Unclear { reason: refusal.reason, strange: undecided });
            }
        };
        for intent in all.iter().flatten().map(|reading| &reading.intent) {
            if let (Deed::Act(action, _), Some(target)) = (&intent.deed, &intent.target) {
                let (action, table) = (&world.actions[*action], world.table(target.kind));
                let arg = &action.args[action.subject.unwrap_or_default()];
                table.and_then(|table| table.identifier_for(arg)).ok_or_else(|| CompletionError::NoIdentifier {
                    tool: action.tool.name.clone(),
                    argument: arg.slot.label.clone(),
                })?;
            }
        }
        Ok(lower::lower(&world, &self.scope, steps, sources, &all))
    }

    /// Reads the kinds that the records turn out to point to, or else, in a small service, the rest.
    fn read_linked(&self, world: &World<'_>, steps: &mut Vec<Step>) {
        let keys = || world.tables().flat_map(|(_, table)| table.top()).filter(|(_, field)| field.holds == Holds::Key);
        let unread = self
            .service
            .kinds
            .iter()
            .enumerate()
            .filter(|(at, _)| world.table(*at).is_none() && self.service.kinds.len() <= FEW_KINDS);
        let unread = unread.filter_map(|(_, kind)| {
            Some((kind, kind.lister(&self.scope).filter(|lister| lister.required_words().is_none())?))
        });
        let (linked, rest): (Vec<_>, Vec<_>) = unread.partition(|(kind, _)| {
            keys().any(|(_, field)| kind.noun.iter().all(|noun| field.naming.name.contains(noun)))
        });
        for (kind, lister) in if linked.is_empty() { rest } else { linked } {
            steps.push(lower::step(
                steps,
                &lister.tool.name,
                format!("list the {}s", kind.label),
                lister.widest(kind, &self.scope),
            ));
        }
    }

    /// With no records at all, "all" of them is nothing to do, and "the" one is missing.
    fn of_nothing(
        &self,
        grounder: &Grounder<'_>,
        kind: usize,
        mut steps: Vec<Step>,
    ) -> Result<Vec<Step>, CompletionError> {
        let (commands, about) = (grounder.commands(), &self.service.kinds[kind]);
        let is_many = |command: &super::read::clauses::Command| {
            grounder
                .phrases(&command.parts, command.verb.as_ref())
                .iter()
                .any(|phrase| phrase.meaning == Meaning::Every || phrase.head == Some(kind) && phrase.is_plural())
        };
        let is_unasked = about.lister(&self.scope).is_some_and(|lister| lister.required_words().is_none());
        if !matches!(&commands[..], [only] if is_many(only)) || !is_unasked {
            return Err(CompletionError::NoneFound { kind: about.label.clone() });
        }
        let args = [("filter".to_owned(), Expr::Literal("[]".into()))];
        steps.push(lower::step(
            &steps,
            planwright_core::jq::TOOL,
            format!("the search found no {}s", about.label),
            args.into(),
        ));
        Ok(steps)
    }
}
