//! A plan that looks first: which records it reads, and which tools it may then write with.

use std::collections::BTreeSet;

use planwright_core::look;
use planwright_core::plan::{Expr, Step};
use planwright_core::schema::Types;

use super::ground::Grounder;
use super::lower::{self, open_call};
use super::naming::stems;
use super::opening::FEW_KINDS;
use super::read::Text;
use super::read::phrases::{Meaning, Phrase};
use super::service::{Action, Deed};
use super::world::World;
use super::{Errand, narrowing};
use crate::english::verbs::{Act, act_of};
use crate::lexicon;
use crate::request::Span;

/// Each is one call of a search that wants words.
const MOST_NAMES: usize = 8;

impl Grounder<'_> {
    /// The tools that the commands may ask for, by their verbs and nouns alone, and the request's phrases.
    pub(super) fn candidates(&self, mentioned: &[usize]) -> Option<(BTreeSet<String>, Vec<Phrase>)> {
        let (commands, mut found, mut all) = (self.commands(), BTreeSet::new(), Vec::new());
        for (nth, command) in commands.iter().enumerate() {
            let verb = command.verb.as_ref().map(|verb| self.text.slice(verb).to_lowercase()).unwrap_or_default();
            let own = self.phrases(&command.parts, command.verb.as_ref());
            let others: Vec<Span> = command
                .remarks
                .iter()
                .chain(&command.asides)
                .cloned()
                .chain(command.guards.iter().map(|guard| guard.words.clone()))
                .collect();
            let others: Vec<Phrase> =
                self.phrases(&others, None).into_iter().map(|phrase| Phrase { is_optional: true, ..phrase }).collect();
            let nouns: Vec<usize> = own.iter().filter_map(|phrase| phrase.head).collect();
            all.extend(own.iter().chain(&others).cloned());
            let clause = self.clause([own, others].concat(), command.parts.clone()).ok()?;
            let (kinds, object) = (&self.world.service.kinds, clause.object().and_then(|at| clause.phrases[at].head));
            let is_about = |action: &Action| {
                let takes = |kind: usize| {
                    action.args.iter().any(|arg| {
                        arg.refers_to == Some(kind)
                            || arg.naming.name.iter().any(|word| kinds[kind].is_called(word))
                            || kinds[kind].is_people() && (arg.takes_address() || arg.naming.is("owner"))
                    })
                };
                let is_near = |kind: usize| {
                    takes(kind)
                        || action.object.iter().any(|word| kinds[kind].is_called(word))
                        || action.deed == Deed::Other && kinds.len() <= FEW_KINDS
                };
                // Another word of its name has to be said: "move the issue" does not ask for the tool for its deadline.
                let is_said = |part: &String| {
                    clause.phrases.iter().any(|word| {
                        word.stems.iter().any(|stem| super::naming::closeness(stem, std::slice::from_ref(part)) > 0.0)
                    })
                };
                if kinds.len() > FEW_KINDS && !action.object.iter().all(is_said) {
                    return false;
                }
                action.kind.is_some_and(|kind| nouns.contains(&kind))
                    || object.map_or(
                        nouns.is_empty() || kinds.len() <= FEW_KINDS || nouns.iter().any(|kind| takes(*kind)),
                        is_near,
                    )
            };
            // A verb that names no tool may be a state that the records turn out to have.
            let may_be_state = |action: &Action| {
                action.args.iter().any(|arg| {
                    arg.naming.fit(&crate::english::stem(&verb)) > 0.0
                        || arg.naming.is("state")
                        || arg.takes(Types::BOOLEAN)
                        || !arg.choices.is_empty()
                }) || action.field_and_value().is_some()
            };
            let only_reads = lexicon::has("LISTING", &verb) && !lexicon::has("DEED", &verb)
                || act_of(&verb).is_some_and(Act::only_reads) && !lexicon::has("DEED", &verb)
                || verb == "list" && !nouns.is_empty() && nth == 0;
            let is_telling = command.verb.is_none()
                || !mentioned.is_empty()
                || lexicon::has("DEED", &verb)
                || self.world.is_known(&crate::english::stem(&verb))
                || self.world.is_choice(&[crate::english::stem(&verb)])
                || act_of(&verb).is_none();
            let fits = |action: &&Action| {
                is_about(action)
                    && clause
                        .asks_for(action)
                        .map(|(score, words)| (score + if action.makes.is_some() { 2.5 } else { 0.0 }, words))
                        .is_some_and(|(score, _)| {
                            score > 1.0
                                || is_telling
                                    && !only_reads
                                    && if action.deed == Deed::Update {
                                        score > -1.0 && score != 0.5 || may_be_state(action)
                                    } else {
                                        score > -1.0 || object.is_none()
                                    }
                        })
                    && (!only_reads || action.verb == crate::english::stem(&verb))
            };
            let fitting: Vec<&Action> = self.world.actions.iter().filter(fits).collect();
            let leads_on = nth + 1 < commands.len() && lexicon::has("FETCHING", &verb);
            let lists = commands.len() == 1 && lexicon::has("LISTING", &verb) && !nouns.is_empty();
            if fitting.is_empty() && !leads_on && !lists && (nth == 0 || only_reads) {
                return None;
            }
            found.extend(fitting.into_iter().map(|action| action.tool.name.clone()));
        }
        (!commands.is_empty()).then_some((found, all))
    }
}

impl Errand<'_> {
    /// The reads, the step that completes the plan, and the writes that may follow.
    pub(super) fn looking(
        &self,
        world: &World<'_>,
        text: &Text,
        phrases: &[Phrase],
        mentioned: &[usize],
        request: &str,
    ) -> Option<Vec<Step>> {
        let kinds = &self.service.kinds;
        let is_strange = |phrase: &&Phrase| {
            !phrase.is_verb
                && phrase.names.is_none()
                && phrase.head.is_none()
                && matches!(phrase.meaning, Meaning::Word | Meaning::Text)
                && !text.tokens[phrase.span.start].is_quoted
        };
        let strange: Vec<&Phrase> = phrases
            .iter()
            .filter(is_strange)
            .filter(|phrase| !world.is_known(&phrase.stems[0]) || text.tokens[phrase.span.start].is_name)
            .collect();
        let acted_on: BTreeSet<usize> = world
            .actions
            .iter()
            .filter(|action| action.makes.is_none())
            .filter_map(|action| action.kind)
            .chain(mentioned.iter().copied().filter(|_| world.actions.is_empty()))
            .collect();
        let siblings =
            self.service.actions.iter().filter(|action| action.kind.is_some_and(|kind| acted_on.contains(&kind)));
        let searches =
            acted_on.iter().filter_map(|kind| kinds[*kind].lister(&self.scope)).flat_map(|lister| &lister.args);
        let searched =
            searches.filter(|arg| arg.is_key()).filter_map(|arg| self.service.kind_in(&stems(&arg.slot.label)));
        let is_small = kinds.len() <= FEW_KINDS && !strange.is_empty();
        let related = siblings
            .chain(&world.actions)
            .flat_map(|action| &action.args)
            .filter_map(|arg| arg.refers_to)
            .chain(searched)
            .chain((0..kinds.len()).filter(|kind| kinds[*kind].is_people()));
        let open = world
            .actions
            .iter()
            .flat_map(|action| &action.args)
            .filter(|arg| !arg.is_given && arg.naming.is("owner") && !strange.is_empty());
        let owners = open.filter_map(|arg| arg.refers_to);
        // A new record needs its own kind's only for their forms, which a long list is not worth.
        let wanted: BTreeSet<usize> =
            acted_on.iter().chain(mentioned).copied().chain(related.filter(|_| is_small)).chain(owners).collect();

        let mut steps: Vec<Step> = Vec::new();
        let commands = Grounder { world, text }.commands();
        // A condition or another command may need the records that this one leaves out.
        let is_alone = matches!(&commands[..], [only] if only.guards.is_empty());
        for (at, kind) in wanted.iter().map(|at| (*at, &kinds[*at])) {
            let Some(lister) = kind.lister(&self.scope) else { continue };
            let (mut args, mut for_each) = (lister.widest(kind, &self.scope), None);
            args.extend(is_alone.then(|| narrowing::by_choices(phrases, at, lister)).into_iter().flatten());
            if let Some(name) = lister.required_words().filter(|_| kind.is_people()).and_then(|arg| arg.name()) {
                let words = strange
                    .iter()
                    .filter(|phrase| phrase.span.len() <= 3)
                    .flat_map(|phrase| phrase.span.clone())
                    .map(|at| text.tokens[at].text.as_str());
                let words: Vec<&str> = words.collect::<indexmap::IndexSet<_>>().into_iter().take(MOST_NAMES).collect();
                if words.is_empty() {
                    continue;
                }
                args.insert(name.to_owned(), Expr::Item(String::new()));
                for_each = Some(Expr::Literal(words.into()));
            }
            steps.push(Step {
                for_each,
                ..lower::step(&steps, &lister.tool.name, format!("list the {}s", kind.label), args)
            });
        }
        let is_listed = |action: &&Action| {
            action.subject.is_none() || action.kind.is_some_and(|kind| kinds[kind].lister(&self.scope).is_some())
        };
        let actions: Vec<&Action> = self
            .service
            .actions
            .iter()
            .filter(|action| world.actions.iter().any(|own| own.tool.name == action.tool.name))
            .filter(is_listed)
            .collect();
        if steps.is_empty() || actions.is_empty() && !world.actions.is_empty() {
            return None;
        }
        let look = look_step(&steps, request);
        let is_named = |arg: &super::service::Argument| {
            phrases.iter().any(|phrase| {
                phrase.meaning == Meaning::Word && super::naming::closeness(&phrase.stems[0], &arg.naming.name) > 0.0
            })
        };
        let plain = actions.iter().filter(|action| action.makes.is_none());
        let writes: Vec<Step> = plain.map(|action| open_call(action, &self.scope, &look.id, is_named)).collect();
        steps.push(look);
        writes.into_iter().for_each(|write| steps.push(Step { id: format!("s{}", steps.len() + 1), ..write }));
        Some(steps)
    }
}

/// It waits for every step before it.
pub fn look_step(before: &[Step], request: &str) -> Step {
    let args = [
        ("request".to_owned(), Expr::Literal(request.into())),
        ("now".to_owned(), Expr::Input(planwright_core::jq::NOW.to_owned())),
    ];
    let needs = before.iter().filter(|step| step.tool != look::TOOL).map(|step| step.id.clone()).collect();
    Step { needs, ..lower::step(before, look::TOOL, "complete the plan from what was read".to_owned(), args.into()) }
}
