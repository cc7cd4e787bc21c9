//! Decides whether a request is an errand, and makes its first plan: a whole one, or one that looks first.

use std::collections::{BTreeSet, HashMap};

use planwright_core::look;
use planwright_core::plan::{Draft, Expr, Provenance, Step};
use planwright_core::schema::Types;
use planwright_core::tool::Effect;

use super::ground::{Grounder, Readings, Use};
use super::lower::{self, open_call};
use super::naming::stems;
use super::read::phrases::{Meaning, Phrase};
use super::read::Text;
use super::service::{Action, Deed, Service};
use super::taught::Taught;
use super::world::World;
use super::{Errand, intent};
use crate::english::verbs::{Act, act_of};
use crate::request::{Kind, Span};
use crate::{Explanation, Mark, Planner, Proposal, Role, Setting, lexicon};

/// With more kinds than this, a request has to name the one that it means.
pub const FEW_KINDS: usize = 8;
/// Each is one call of a search that wants words.
const MOST_NAMES: usize = 8;

impl Service {
    fn mentioned(&self, said: &[String]) -> Vec<usize> {
        let is_said = |kind: &super::service::Kind| said.windows(kind.noun.len()).any(|run| run == kind.noun) || kind.other_nouns.iter().any(|noun| said.contains(noun));
        let is_short = |kind: &super::service::Kind| self.kinds.len() <= FEW_KINDS && kind.noun.last().is_some_and(|noun| said.contains(noun));
        (0..self.kinds.len()).filter(|at| is_said(&self.kinds[*at]) || is_short(&self.kinds[*at])).collect()
    }

    fn relevance(&self, said: &[String]) -> usize {
        let names = |word: &&String| self.actions.iter().any(|action| action.verb == **word || action.args.iter().any(|arg| arg.naming.name.contains(word)));
        4 * self.mentioned(said).len().min(2) + said.iter().filter(names).count()
    }
}

impl Planner {
    /// `None` if the request is no errand. `other` is the whole plan that it has otherwise, if any.
    pub(crate) fn errand(&self, request: &str, meant: &str, setting: Setting<'_>, other: Option<&Draft>) -> Option<Proposal> {
        let said = stems(meant);
        let mut services: Vec<(usize, &Service)> = self.services().iter().map(|service| (service.relevance(&said), service)).collect();
        services.sort_by_key(|(relevance, _)| std::cmp::Reverse(*relevance));
        let (nowhere, lessons) = (Service::default(), setting.memory.patterns(meant, &self.index, &self.meanings));
        let best = services.first().filter(|(most, _)| services.get(1).is_none_or(|(next, _)| next < most));
        let service = best.map(|(_, service)| *service).or((!lessons.is_empty()).then_some(&nowhere))?;
        let (errand, mentioned) = (Errand::new(service, meant, setting.now), service.mentioned(&said));
        let is_near = |action: &&Action| service.kinds.len() <= FEW_KINDS || action.kind.is_some_and(|kind| mentioned.contains(&kind));
        let can_be_scoped = |action: &&Action| errand.scope.0.is_none() || errand.scope.fills(&action.args);
        let known = |kind: &super::service::Kind| kind.lister(&errand.scope).filter(|lister| !lister.has_pages())?.known_table(kind);
        let is_wanted = |at: usize| service.kinds.len() <= FEW_KINDS || mentioned.contains(&at);
        let tables = || service.kinds.iter().enumerate().map(|(at, kind)| is_wanted(at).then(|| known(kind)).flatten()).collect();
        let (world, text) = errand.world(service.actions.iter().filter(is_near).filter(can_be_scoped).cloned().collect(), tables());
        let hinted = match self.by_pattern(&world, meant, &lessons) {
            Some(Taught { draft, is_sure: true }) => return Some(Proposal { draft: draft.clone(), ..proposal(request, draft.steps, Vec::new()) }),
            unsure => unsure.map(|taught| taught.draft.steps).unwrap_or_default(),
        };
        let is_own = |step: &Step| self.catalog.get(&step.tool).is_some_and(|tool| tool.source == service.source);
        let mut foreign = other.iter().flat_map(|other| &other.steps).filter(|step| !is_own(step) && step.tool != planwright_core::jq::TOOL).peekable();
        let is_foreign = foreign.peek().is_some();
        if best.is_none() || foreign.any(|step| self.catalog.get(&step.tool).is_none_or(|tool| tool.effect() != Effect::Reads)) {
            return None;
        }
        let is_about_files = |token: &crate::request::Token| !token.is_quoted && (matches!(token.kind, Kind::Glob) || token.kind == Kind::Path && token.has_extension() || mentioned.is_empty() && ["FILE", "FOLDER"].iter().any(|class| lexicon::has(class, &token.lower)) && !token.is_name && !world.is_label(&token.stem));
        if text.tokens.iter().any(is_about_files) {
            return None;
        }
        let grounder = Grounder { world: &world, text: &text };
        let hinted: BTreeSet<String> = hinted.into_iter().map(|step| step.tool).filter(|tool| world.actions.iter().any(|action| action.tool.name == *tool)).collect();
        let unread = || (!hinted.is_empty()).then(|| (BTreeSet::new(), grounder.phrases(std::slice::from_ref(&(0..text.tokens.len())), None)));
        let (mut actions, phrases) = grounder.candidates(&mentioned).or_else(unread)?;
        actions.extend(hinted);
        // What only reads is left to the ranked plan, where that is whole and has nothing to sort or to count.
        let is_plain = |phrase: &Phrase| !matches!(phrase.meaning, Meaning::Order(_) | Meaning::State(_) | Meaning::Time(_)) && !phrase.is_owner && phrase.op.is_none() && !phrase.is_excepted;
        // A few words without a verb may be a search, so they ask for a change only with a sign of one.
        let whole = 0..text.tokens.len();
        let is_bare = grounder.commands().iter().all(|command| command.verb.is_none()) && !["WISHING", "POLITE", "FINITE", "SPEAKER"].iter().any(|class| text.says(class, &whole));
        // Another source's plan that only reads is no answer to a verb of change.
        let changes = |verb: &Phrase| verb.is_verb && lexicon::has("DEED", &verb.written.to_lowercase()) && !lexicon::has("LISTING", &verb.written.to_lowercase());
        let is_change = !actions.is_empty() && phrases.iter().find(|phrase| phrase.is_verb).is_some_and(changes);
        if is_foreign && !is_change || is_bare && other.is_some() || actions.is_empty() && other.is_some() && phrases.iter().all(is_plain) && !text.says("COUNT", &(0..text.tokens.len())) {
            return None;
        }
        let no_whole = std::env::var_os("HF_ONLY").is_some(); // DBG
        let (narrow, _) = errand.world(actions.iter().filter_map(|tool| service.actions.iter().find(|action| action.tool.name == *tool)).cloned().collect(), tables());
        let whole = Grounder { world: &narrow, text: &text }.read().ok();
        let whole = whole.filter(|all| all.iter().all(|readings| readings.len() == 1 && !readings[0].intent.asks() && readings[0].intent.deed != intent::Deed::Show || narrow.actions.is_empty() && readings.len() == 1));
        let whole = whole.filter(|_| !no_whole); // DBG
        let (steps, marks) = match whole {
            Some(all) => (lower::lower(&narrow, &errand.scope, Vec::new(), HashMap::new(), &all), marks(&text, &uses(&all))),
            None if other.is_some() && narrow.actions.iter().all(needs_no_records) && !narrow.actions.is_empty() => return None,
            None => (errand.looking(&narrow, &text, &phrases, &mentioned, meant)?, marks(&text, &phrases.iter().map(|phrase| (phrase, None)).collect::<Vec<_>>())),
        };
        Some(proposal(request, steps, marks))
    }
}

fn needs_no_records(action: &Action) -> bool {
    action.deed == Deed::Create && action.args.iter().all(|arg| arg.refers_to.is_none() && !arg.takes_address())
}

pub fn proposal(request: &str, steps: Vec<Step>, marks: Vec<Mark>) -> Proposal {
    let explain = |step: &Step| Explanation { step: step.id.clone(), words: step.title.clone(), ..Explanation::default() };
    let explanations = steps.iter().map(explain).collect();
    Proposal { draft: Draft::new(crate::request::tokens::unwrapped(request), Provenance::new("builtin"), steps, Vec::new()), explanations, marks }
}

fn uses(all: &[Readings]) -> Vec<(&Phrase, Option<&Use>)> {
    all.iter().flat_map(|readings| &readings[0].uses).map(|(phrase, usage)| (phrase, Some(usage))).collect()
}

fn marks(text: &Text, uses: &[(&Phrase, Option<&Use>)]) -> Vec<Mark> {
    let role = |at: usize| match uses.iter().find(|(phrase, _)| phrase.span.contains(&at)) {
        Some((phrase, _)) if phrase.is_verb => Role::Action,
        Some((phrase, _)) if phrase.head.is_some() => Role::Place,
        Some((phrase, _)) if phrase.meaning == Meaning::Pronoun => Role::Reference,
        Some((phrase, Some(Use::Label))) if phrase.is_optional => Role::Filler,
        Some((_, Some(Use::Filter(_) | Use::Order(_)))) => Role::Operator,
        Some((phrase, _)) if matches!(phrase.meaning, Meaning::Order(_) | Meaning::State(_) | Meaning::Every) => Role::Operator,
        Some(_) => Role::Value,
        None => Role::Filler,
    };
    let all: Vec<usize> = (0..text.tokens.len()).collect();
    let runs = all.chunk_by(|one, other| role(*one) == role(*other));
    runs.map(|run| Mark { words: text.slice(&(run[0]..run[run.len() - 1] + 1)).to_owned(), role: role(run[0]) }).collect()
}

impl Grounder<'_> {
    /// The tools that the commands may ask for, by their verbs and nouns alone, and the request's phrases.
    fn candidates(&self, mentioned: &[usize]) -> Option<(BTreeSet<String>, Vec<Phrase>)> {
        let (commands, mut found, mut all) = (self.commands(), BTreeSet::new(), Vec::new());
        for (nth, command) in commands.iter().enumerate() {
            let verb = command.verb.as_ref().map(|verb| self.text.slice(verb).to_lowercase()).unwrap_or_default();
            let own = self.phrases(&command.parts, command.verb.as_ref());
            let others: Vec<Span> = command.remarks.iter().chain(&command.asides).cloned().chain(command.guards.iter().map(|guard| guard.words.clone())).collect();
            let others: Vec<Phrase> = self.phrases(&others, None).into_iter().map(|phrase| Phrase { is_optional: true, ..phrase }).collect();
            let nouns: Vec<usize> = own.iter().filter_map(|phrase| phrase.head).collect();
            all.extend(own.iter().chain(&others).cloned());
            let clause = self.clause([own, others].concat(), command.parts.clone()).ok()?;
            let (kinds, object) = (&self.world.service.kinds, clause.object().and_then(|at| clause.phrases[at].head));
            let is_about = |action: &Action| {
                let takes = |kind: usize| action.args.iter().any(|arg| arg.refers_to == Some(kind) || arg.naming.name.iter().any(|word| kinds[kind].is_called(word)) || kinds[kind].is_people() && (arg.takes_address() || arg.naming.is("owner")));
                let is_near = |kind: usize| takes(kind) || action.object.iter().any(|word| kinds[kind].is_called(word)) || action.deed == Deed::Other && kinds.len() <= FEW_KINDS;
                action.kind.is_some_and(|kind| nouns.contains(&kind)) || object.map_or(nouns.is_empty() || kinds.len() <= FEW_KINDS || nouns.iter().any(|kind| takes(*kind)), is_near)
            };
            // A verb that names no tool may be a state that the records turn out to have.
            let may_be_state = |action: &Action| action.args.iter().any(|arg| arg.naming.fit(&crate::english::stem(&verb)) > 0.0 || arg.naming.is("state") || arg.takes(Types::BOOLEAN) || !arg.choices.is_empty()) || action.field_and_value().is_some();
            let only_reads = lexicon::has("LISTING", &verb) && !lexicon::has("DEED", &verb) || act_of(&verb).is_some_and(Act::only_reads) && !lexicon::has("DEED", &verb) || verb == "list" && !nouns.is_empty() && nth == 0;
            let is_telling = command.verb.is_none() || !mentioned.is_empty() || lexicon::has("DEED", &verb) || self.world.is_known(&crate::english::stem(&verb)) || self.world.is_choice(&[crate::english::stem(&verb)]) || act_of(&verb).is_none();
            let fits = |action: &&Action| is_about(action) && clause.asks_for(action).is_some_and(|(score, _)| score > 1.0 || is_telling && !only_reads && if action.deed == Deed::Update { score > -1.0 && score != 0.5 || may_be_state(action) } else { score > -1.0 || object.is_none() }) && (!only_reads || action.verb == crate::english::stem(&verb));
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
    fn looking(&self, world: &World<'_>, text: &Text, phrases: &[Phrase], mentioned: &[usize], request: &str) -> Option<Vec<Step>> {
        let kinds = &self.service.kinds;
        let is_strange = |phrase: &&Phrase| !phrase.is_verb && phrase.names.is_none() && phrase.head.is_none() && matches!(phrase.meaning, Meaning::Word | Meaning::Text) && !text.tokens[phrase.span.start].is_quoted;
        let strange: Vec<&Phrase> = phrases.iter().filter(is_strange).filter(|phrase| !world.is_known(&phrase.stems[0]) || text.tokens[phrase.span.start].is_name).collect();
        let acted_on: BTreeSet<usize> = world.actions.iter().filter_map(|action| action.kind).chain(mentioned.iter().copied().filter(|_| world.actions.is_empty())).collect();
        let siblings = self.service.actions.iter().filter(|action| action.kind.is_some_and(|kind| acted_on.contains(&kind)));
        let searches = acted_on.iter().filter_map(|kind| kinds[*kind].lister(&self.scope)).flat_map(|lister| &lister.args);
        let searched = searches.filter(|arg| arg.is_key()).filter_map(|arg| self.service.kind_in(&stems(&arg.slot.label)));
        let is_small = kinds.len() <= FEW_KINDS && !strange.is_empty();
        let related = siblings.chain(&world.actions).flat_map(|action| &action.args).filter_map(|arg| arg.refers_to).chain(searched).chain((0..kinds.len()).filter(|kind| kinds[*kind].is_people()));
        // A new record needs its own kind's only for their forms, which a long list is not worth.
        let wanted: BTreeSet<usize> = acted_on.iter().chain(mentioned).copied().chain(related.filter(|_| is_small)).collect();

        let mut steps: Vec<Step> = Vec::new();
        for kind in wanted.iter().map(|kind| &kinds[*kind]) {
            let Some(lister) = kind.lister(&self.scope) else { continue };
            let (mut args, mut for_each) = (lister.widest(&self.scope), None);
            if let Some(name) = lister.required_words().filter(|_| kind.is_people()).and_then(|arg| arg.name()) {
                let words = strange.iter().filter(|phrase| phrase.span.len() <= 3).flat_map(|phrase| phrase.span.clone()).map(|at| text.tokens[at].text.as_str());
                let words: Vec<&str> = words.collect::<indexmap::IndexSet<_>>().into_iter().take(MOST_NAMES).collect();
                if words.is_empty() {
                    continue;
                }
                args.insert(name.to_owned(), Expr::Item(String::new()));
                for_each = Some(Expr::Literal(words.into()));
            }
            steps.push(Step { for_each, ..lower::step(&steps, &lister.tool.name, format!("list the {}s", kind.label), args) });
        }
        let is_listed = |action: &&Action| action.subject.is_none() || action.kind.is_some_and(|kind| kinds[kind].lister(&self.scope).is_some());
        let actions: Vec<&Action> = self.service.actions.iter().filter(|action| world.actions.iter().any(|own| own.tool.name == action.tool.name)).filter(is_listed).collect();
        if steps.is_empty() || actions.is_empty() && !world.actions.is_empty() {
            return None;
        }
        let look = look_step(&steps, request);
        let is_named = |arg: &super::service::Argument| phrases.iter().any(|phrase| phrase.meaning == Meaning::Word && super::naming::closeness(&phrase.stems[0], &arg.naming.name) > 0.0);
        let writes: Vec<Step> = actions.iter().map(|action| open_call(action, &self.scope, &look.id, is_named)).collect();
        steps.push(look);
        writes.into_iter().for_each(|write| steps.push(Step { id: format!("s{}", steps.len() + 1), ..write }));
        Some(steps)
    }
}

/// It waits for every step before it.
pub fn look_step(before: &[Step], request: &str) -> Step {
    let args = [("request".to_owned(), Expr::Literal(request.into())), ("now".to_owned(), Expr::Input(planwright_core::jq::NOW.to_owned()))];
    let needs = before.iter().filter(|step| step.tool != look::TOOL).map(|step| step.id.clone()).collect();
    Step { needs, ..lower::step(before, look::TOOL, "complete the plan from what was read".to_owned(), args.into()) }
}
