//! Decides whether a request is an errand, and makes its first plan: a whole one, or one that looks first.

use std::collections::{BTreeSet, HashMap};

use planwright_core::plan::{Draft, Provenance, Step};
use planwright_core::tool::Effect;

use super::ground::{Grounder, Readings, Use};
use super::read::Text;
use super::read::phrase::{Meaning, Phrase};
use super::service::{Action, Argument, Deed, Service};
use super::table::stems_of;
use super::taught::Taught;
use super::{Errand, lower};
use crate::english::verbs::act_of;
use crate::english::{among, stems};
use crate::request::tokenizer::tokenize;
use crate::request::{Kind, Token};
use crate::{Explanation, Mark, Planner, Proposal, Role, Setting, lexicon};

/// With more kinds than this, a request has to name the one that it means.
pub const FEW_KINDS: usize = 8;

impl Service {
    fn mentioned(&self, said: &[String]) -> Vec<usize> {
        let is_said = |kind: &super::service::Kind| {
            said.windows(kind.noun.len()).any(|run| run == kind.noun)
                || kind.other_nouns.iter().any(|noun| said.contains(noun))
        };
        let is_short = |kind: &super::service::Kind| {
            self.kinds.len() <= FEW_KINDS && kind.noun.last().is_some_and(|noun| said.contains(noun))
        };
        (0..self.kinds.len()).filter(|at| is_said(&self.kinds[*at]) || is_short(&self.kinds[*at])).collect()
    }

    /// The kinds whose tools have an argument, or a choice for one, that the words name: "email", "dogs".
    fn described(&self, said: &[String]) -> Vec<usize> {
        let is_said = |words: &[String]| !words.is_empty() && said.windows(words.len()).any(|run| run == words);
        let names = |arg: &Argument| {
            !arg.is_key() && is_said(&arg.naming.name)
                || arg.choices.iter().any(|choice| choice.is_string() && is_said(&stems_of(choice)))
        };
        let plain = self.actions.iter().filter(|action| action.object.is_empty() && self.kinds.len() <= FEW_KINDS);
        let named = plain.filter(|action| action.args.iter().any(names)).filter_map(|action| action.kind);
        let asks_who = said.first().is_some_and(|word| word == "who") && self.kinds.len() <= FEW_KINDS;
        named.chain((0..self.kinds.len()).filter(|kind| asks_who && self.kinds[*kind].is_people())).collect()
    }

    /// The kinds that `#17` may be one of: those whose tools take a record by its number.
    fn numbered(&self) -> BTreeSet<usize> {
        let takes_number = |action: &&Action| {
            let label = action.subject.and_then(|at| stems(&action.args[at].slot.label).pop());
            action.deed == Deed::Update && label.is_some_and(|last| among(&last, "index number"))
        };
        self.actions.iter().filter(takes_number).filter_map(|action| action.kind).collect()
    }

    fn relevance(&self, said: &[String]) -> usize {
        let names = |word: &&String| {
            self.actions
                .iter()
                .any(|action| action.verb == **word || action.args.iter().any(|arg| arg.naming.name.contains(word)))
        };
        4 * self.mentioned(said).len().min(2) + said.iter().filter(names).count()
    }
}

/// What an errand is set against.
#[derive(Clone, Copy)]
pub enum Rival<'a> {
    /// The whole plan that the request has otherwise, if any.
    Plan(Option<&'a Draft>),
    /// None, since the request is about an earlier run's records. Only a look can be given those.
    Sequel,
}

impl Planner {
    /// `None` if the request is no errand.
    pub(crate) fn errand(
        &self,
        request: &str,
        meant: &str,
        setting: Setting<'_>,
        rival: Rival<'_>,
    ) -> Option<Proposal> {
        let (other, is_sequel) = if let Rival::Plan(other) = rival { (other, false) } else { (None, true) };
        let said = stems(meant);
        let mut services: Vec<(usize, &Service)> =
            self.services().iter().map(|service| (service.relevance(&said), service)).collect();
        services.sort_by_key(|(relevance, _)| std::cmp::Reverse(*relevance));
        let lessons =
            if is_sequel { Vec::new() } else { setting.memory.patterns(meant, &self.index, &self.embeddings) };
        let nowhere = Service::default();
        let best = services.first().filter(|(most, _)| services.get(1).is_none_or(|(next, _)| next < most));
        let service = best.map(|(_, service)| *service).or((!lessons.is_empty()).then_some(&nowhere))?;
        let (errand, mut mentioned) = (Errand::new(service, meant, setting.now), service.mentioned(&said));
        let has_number = errand.scope.0.is_some() && tokenize(&errand.words).iter().any(Token::is_number_sign);
        let numbered = if has_number { service.numbered() } else { BTreeSet::new() };
        if !mentioned.iter().any(|kind| numbered.contains(kind)) {
            mentioned.extend(&numbered);
        }
        // Beside such a number, `OWNER/NAME` is no path of a file.
        let other = other.filter(|other| {
            numbered.is_empty()
                || other
                    .steps
                    .iter()
                    .any(|step| self.catalog.get(&step.tool).is_some_and(|tool| tool.source == service.source))
        });
        let is_near = |action: &&Action| {
            service.kinds.len() <= FEW_KINDS || action.kind.is_some_and(|kind| mentioned.contains(&kind))
        };
        let can_be_scoped = |action: &&Action| errand.scope.0.is_none() || errand.scope.fills(&action.args);
        let known = |kind: &super::service::Kind| {
            kind.lister(&errand.scope).filter(|lister| !lister.has_pages())?.known_table(kind)
        };
        let is_wanted = |at: usize| service.kinds.len() <= FEW_KINDS || mentioned.contains(&at);
        let tables = || {
            service.kinds.iter().enumerate().map(|(at, kind)| is_wanted(at).then(|| known(kind)).flatten()).collect()
        };
        let (world, text) =
            errand.world(service.actions.iter().filter(is_near).filter(can_be_scoped).cloned().collect(), tables());
        let hinted = match self.by_pattern(&world, meant, &lessons) {
            Some(Taught { draft, is_sure: true }) => {
                return Some(Proposal { draft: draft.clone(), ..proposal(request, draft.steps, Vec::new()) });
            }
            unsure => unsure.map(|taught| taught.draft.steps).unwrap_or_default(),
        };
        let is_own = |step: &Step| self.catalog.get(&step.tool).is_some_and(|tool| tool.source == service.source);
        let mut foreign = other
            .iter()
            .flat_map(|other| &other.steps)
            .filter(|step| !is_own(step) && step.tool != planwright_core::jq::TOOL)
            .peekable();
        let is_foreign = foreign.peek().is_some();
        if best.is_none()
            || foreign.any(|step| self.catalog.get(&step.tool).is_none_or(|tool| tool.effect() != Effect::Reads))
        {
            return None;
        }
        let is_about_files = |token: &Token| {
            !token.is_quoted
                && (matches!(token.kind, Kind::Glob)
                    || token.kind == Kind::Path && token.has_extension()
                    || mentioned.is_empty()
                        && ["FILE", "FOLDER"].iter().any(|class| lexicon::has(class, &token.lower))
                        && !token.is_name
                        && !world.is_label(&token.stem))
        };
        if text.tokens.iter().any(is_about_files) {
            return None;
        }
        let grounder = Grounder { world: &world, text: &text };
        let hinted: BTreeSet<String> = hinted
            .into_iter()
            .map(|step| step.tool)
            .filter(|tool| world.actions.iter().any(|action| action.tool.name == *tool))
            .collect();
        let unread = || {
            (!hinted.is_empty())
                .then(|| (BTreeSet::new(), grounder.phrases(std::slice::from_ref(&(0..text.tokens.len())), None)))
        };
        let described = service.described(&said);
        let (mut actions, phrases) =
            grounder.candidates(!mentioned.is_empty(), !described.is_empty()).or_else(unread)?;
        actions.extend(hinted);
        let to_read = if actions.is_empty() && mentioned.is_empty() { &described } else { &mentioned };
        if other.is_some_and(|other| is_better_left(&grounder, &phrases, other, !actions.is_empty(), is_foreign)) {
            return None;
        }
        let (narrow, _) = errand.world(
            service.actions.iter().filter(|action| actions.contains(&action.tool.name)).cloned().collect(),
            tables(),
        );
        let whole = Grounder { world: &narrow, text: &text }.read().ok();
        let whole = whole.filter(|all| !is_sequel && all.iter().all(|readings| readings.len() == 1));
        let looking = errand.looking(&narrow, &text, &phrases, to_read, meant);
        // The records may hold what would otherwise have to be asked.
        let whole = whole.filter(|all| looking.is_none() || all.iter().all(|readings| !readings[0].intent.asks()));
        let (steps, marks) = match whole {
            Some(all) => {
                (lower::lower(&narrow, &errand.scope, Vec::new(), HashMap::new(), &all), marks(&text, &uses(&all)))
            }
            None if other.is_some() && narrow.actions.iter().all(needs_no_records) && !narrow.actions.is_empty() => {
                return None;
            }
            None => (looking?, marks(&text, &phrases.iter().map(|phrase| (phrase, None)).collect::<Vec<_>>())),
        };
        Some(proposal(request, steps, marks))
    }
}

/// Whether a whole plan that the request has otherwise is to be preferred. `is_foreign` says that it reads elsewhere.
fn is_better_left(
    grounder: &Grounder<'_>,
    phrases: &[Phrase],
    other: &Draft,
    may_write: bool,
    is_foreign: bool,
) -> bool {
    let says = |class: &&str| grounder.text.says(class, &(0..grounder.text.tokens.len()));
    let verb = phrases.iter().find(|phrase| phrase.is_verb).map(|verb| verb.written.to_lowercase());
    // The other plan may have a word such as "booked" in an argument, or a tool that lists just those.
    let given = stems(
        &other.steps.iter().map(|step| format!("{} {}", step.tool, serde_json::json!(step.args))).collect::<String>(),
    );
    let kinds = &grounder.world.service.kinds;
    let is_used = |word: &String| {
        given.contains(word) || kinds.iter().any(|kind| kind.about.contains(word) || kind.is_called(word))
    };
    let selects = |phrase: &Phrase| {
        matches!(phrase.meaning, Meaning::Order(_) | Meaning::State(_) | Meaning::Time(_))
            || phrase.is_owner
            || phrase.op.is_some()
            || phrase.is_excepted
            || phrase.is_negated
            || phrase.follows("whose where")
            || phrase.is_modifier && phrase.head.is_none() && !phrase.is_verb && !phrase.stems.iter().all(is_used)
    };
    // The records may hold the id that the other plan has to ask for.
    let could_answer = other.steps.iter().any(|step| !step.questions().is_empty())
        && phrases.iter().any(|phrase| !phrase.is_verb && phrase.head.is_none());
    let is_list = phrases.iter().any(|phrase| phrase.head.is_some())
        && verb.as_ref().is_none_or(|verb| lexicon::meaning("LISTING", verb) != Some("answer"));
    match verb {
        _ if !may_write => is_foreign || !could_answer && !(is_list && (phrases.iter().any(selects) || says(&"COUNT"))),
        // A plan that only reads is no answer to a verb of change.
        Some(verb) => {
            is_foreign
                && (lexicon::has("LISTING", &verb) || act_of(&verb).is_some_and(|_| !lexicon::has("DEED", &verb)))
        }
        // A few words without a verb may be a search, so they ask for a change only with a sign of one.
        None => !["WISHING", "POLITE", "FINITE", "SPEAKER"].iter().any(says) || is_foreign && !says(&"WISHING"),
    }
}

fn needs_no_records(action: &Action) -> bool {
    action.deed == Deed::Create && action.args.iter().all(|arg| arg.refers_to.is_none() && !arg.takes_address())
}

pub fn proposal(request: &str, steps: Vec<Step>, marks: Vec<Mark>) -> Proposal {
    let explain =
        |step: &Step| Explanation { step: step.id.clone(), words: step.title.clone(), ..Explanation::default() };
    let explanations = steps.iter().map(explain).collect();
    Proposal {
        draft: Draft::new(crate::request::tokenizer::unwrapped(request), Provenance::new("builtin"), steps, Vec::new()),
        explanations,
        marks,
    }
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
        Some((phrase, _)) if matches!(phrase.meaning, Meaning::Order(_) | Meaning::State(_) | Meaning::Every) => {
            Role::Operator
        }
        Some(_) => Role::Value,
        None => Role::Filler,
    };
    let all: Vec<usize> = (0..text.tokens.len()).collect();
    let runs = all.chunk_by(|one, other| role(*one) == role(*other));
    runs.map(|run| Mark { words: text.slice(&(run[0]..run[run.len() - 1] + 1)).to_owned(), role: role(run[0]) })
        .collect()
}
