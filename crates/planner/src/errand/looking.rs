//! A plan that looks first: which records it reads, and which tools it may then write with.

use std::collections::BTreeSet;

use planwright_core::look;
use planwright_core::plan::{Expr, Step};

use super::ground::Grounder;
use super::lower::{self, open_call};
use super::opening::FEW_KINDS;
use super::read::Text;
use super::read::phrase::{Meaning, Phrase};
use super::service::{Action, Argument};
use super::world::World;
use super::{Errand, narrowing};
use crate::english::stems;

/// Each is one call of a search that wants words.
const MOST_NAMES: usize = 8;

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
        let may_run_on = phrases.iter().any(|phrase| phrase.names == Some("title") && text.may_run_on(&phrase.span));
        let is_small = kinds.len() <= FEW_KINDS && (!strange.is_empty() || may_run_on);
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
            let has_list = |kind: usize| kinds[kind].lister(&self.scope).is_some();
            let names_record =
                |arg: &Argument| arg.takes_address() || !arg.is_given && arg.refers_to.is_some_and(has_list);
            action.kind.is_some_and(has_list) || action.subject.is_none() && action.args.iter().any(names_record)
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
        let is_named = |arg: &Argument| {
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

/// These reads, with the last look of `done` and the `open` writes after them.
pub fn look_again(mut steps: Vec<Step>, done: &[Step], open: &[Step]) -> Vec<Step> {
    let earlier = done.iter().rfind(|step| step.tool == look::TOOL).cloned().unwrap_or_default();
    let look = Step { args: earlier.args, ..look_step(&steps, "") };
    let list = Some(Expr::output(&look.id, ""));
    steps.push(look);
    open.iter().for_each(|write| {
        steps.push(Step {
            id: format!("s{}", steps.len() + 1),
            for_each: list.clone(),
            needs: Vec::new(),
            ..write.clone()
        })
    });
    steps
}
