//! The words of a clause whose tool was picked by its rank. No grammar vouches for those, so each is looked at here.

use planwright_core::schema::Types;

use super::{Auditor, Role};
use crate::choose::Reason;
use crate::english::verbs::{Act, act_of};
use crate::english::{self, among, match_in, words};
use crate::fill::{Call, Source};
use crate::index::{Profile, SlotType};
use crate::lexicon;
use crate::request::{Clause, Kind, Mood, Token, numbers};
use crate::work::Work;

/// From this likeness on, a word means much the same as a word of a tool's name.
const ALIKE: f32 = 0.55;

/// Whether a tool's own wording has the word.
fn knows(profile: &Profile, token: &Token) -> bool {
    let is_known = |stem: &String| {
        let in_slots = profile.slots().iter().flat_map(|slot| [&slot.name, &slot.about]);
        let in_outputs = profile.outputs().iter().flat_map(|field| [&field.name, &field.description]);
        let is_server =
            profile.tool.name.split_once("__").is_some_and(|(server, _)| english::terms(server).contains(stem));
        is_server
            || [&profile.name, &profile.about]
                .into_iter()
                .chain(in_slots)
                .chain(in_outputs)
                .any(|stems| match_in(stem, stems) > 0.0)
    };
    let is_choice = profile
        .slots()
        .iter()
        .flat_map(|slot| &slot.choices)
        .any(|choice| choice.as_str().is_some_and(|choice| choice.eq_ignore_ascii_case(&token.text)));
    let stems = english::terms(&token.text);
    is_choice || (!stems.is_empty() && stems.iter().all(is_known))
}

fn gives_many(profile: &Profile) -> bool {
    let is_plural = profile.name_words.last().is_some_and(|word| word.ends_with('s') && !word.ends_with("ss"));
    is_plural
        || profile.name_words.iter().any(|word| among(word, "list search find query all"))
        || profile.outputs().iter().any(|field| field.depth < 2 && field.types.is_only(Types::ARRAY))
}

fn is_near(work: &Work<'_>, profile: &Profile, token: &Token) -> bool {
    let embeddings = &work.planner.embeddings;
    let (own, names) =
        (embeddings.embed_transient(&[&token.lower]), embeddings.embed_cached(&profile.name_words, &|_, _| {}));
    own.first().is_some_and(|own| names.iter().any(|name| own.similarity(name) >= ALIKE))
}

/// The words that show a tool to be merely like what a clause asks for: a verb of change that is not the tool's, or a
/// thing to act on that it knows nothing of. `is_value` tells the words that its arguments have taken.
pub fn resembles_only(
    work: &Work<'_>,
    clause: &Clause,
    tools: &[usize],
    is_value: &dyn Fn(usize) -> bool,
) -> Vec<usize> {
    let (tokens, profiles) = (&work.request.tokens, || tools.iter().map(|tool| &work.index.profiles[*tool]));
    let is_known = |at: usize| {
        work.recall.has_seen(&tokens[at].stem)
            || profiles().any(|profile| knows(profile, &tokens[at]) || is_near(work, profile, &tokens[at]))
    };
    let changes = clause.act.is_some_and(|act| !act.only_reads());
    let verb = clause.verb.filter(|verb| {
        // A tool that only reads does no harm under a verb such as "figure out", unless that asks for work on a text.
        let is_work = lexicon::has("TRANSFORMING", work.request.word(*verb))
            || words::PRONOUNS.has(work.request.word(verb + 1)) && clause.act.is_none();
        let is_alike = !is_work
            && profiles().any(|profile| {
                profile.act == clause.act && changes && !profile.is_built_in() || !changes && profile.reads
            });
        let is_general = among(work.request.word(*verb), "make do perform use go take help set start");
        !is_alike && !is_general && !is_known(*verb) && (clause.act != Some(Act::Look))
    });
    // The object is the run of plain words that follows the verb.
    let is_plain = |at: &usize| {
        let token = &tokens[*at];
        let is_grammar = ["FILLER", "EDGE", "EXTREME", "EVERYTHING", "RECORD", "NEWEST"]
            .iter()
            .any(|class| lexicon::has(class, &token.lower));
        token.is_word() && !token.is_function_word() && !token.is_name && !is_grammar && numbers::of(token).is_none()
    };
    let start = clause.verb.map_or(clause.span.start, |verb| verb + 1);
    let lead = (start..clause.span.end)
        .take_while(|at| {
            !is_plain(at)
                && !words::PREPOSITIONS.has(&tokens[*at].lower)
                && (!tokens[*at].is_value() || tokens[*at].kind == Kind::Number)
        })
        .count();
    let object: Vec<usize> = (start + lead..clause.span.end)
        .take_while(is_plain)
        .filter(|at| !words::ANAPHORS.has(&tokens[*at].lower))
        .collect();
    let is_content =
        |at: usize| is_value(at) && profiles().all(|profile| profile.reads || profile.act != Some(Act::Remove));
    let says_name =
        || {
            profiles().any(|profile| {
                profile.name.iter().filter(|stem| english::verbs::act_of_stem(stem).is_none()).any(|stem| {
                    clause.span.clone().any(|at| match_in(&tokens[at].stem, std::slice::from_ref(stem)) >= 0.7)
                })
            })
        };
    let is_strange = !object.iter().any(|at| is_known(*at) || is_content(*at)) && !says_name();
    // "Unassign it" is a change, though no list has the verb.
    let undoing = Some(clause.span.start).filter(|at| {
        let undone = work.request.word(*at).strip_prefix("un").and_then(act_of);
        undone.is_some_and(|act| !act.only_reads())
            && profiles().all(|profile| profile.reads && !knows(profile, &tokens[*at]))
    });
    verb.or(undoing).into_iter().chain(object.into_iter().filter(|_| is_strange)).collect()
}

/// The words about a service's list that no argument has taken, as in "the overdue loans". It would come unfiltered.
fn lost_qualifiers(work: &Work<'_>, clause: &Clause, lister: &Profile, is_taken: &dyn Fn(usize) -> bool) -> Vec<usize> {
    let (tokens, start) = (&work.request.tokens, clause.verb.map_or(clause.span.start, |verb| verb + 1));
    let server = lister.tool.name.split_once("__").map_or(&*lister.tool.source, |(server, _)| server);
    let labels = lister.slots().iter().map(|slot| &slot.name);
    let own: Vec<&String> = [&lister.name, &lister.about].into_iter().chain(labels).flatten().collect();
    let narrows = |at: &usize| {
        let token = &tokens[*at];
        let is_idle = ["FILLER", "EVERYTHING", "RECORD", "LISTING", "COURTESY"]
            .iter()
            .any(|class| lexicon::has(class, &token.lower));
        let is_own = own.contains(&&token.stem) || english::terms(server).contains(&token.stem);
        token.is_word()
            && !token.is_function_word()
            && !is_idle
            && !is_own
            && !is_taken(*at)
            && !work.recall.has_seen(&token.stem)
    };
    (start..clause.span.end).filter(narrows).collect()
}

impl Auditor<'_> {
    /// Marks the words of a clause, and makes a gap of those that matter and that no call has taken.
    pub(super) fn examine_ranked(&mut self, position: usize) {
        let (graph, work) = (self.graph, self.graph.work);
        let (clause, tokens) = (&work.request.clauses[position], &work.request.tokens);
        let own: Vec<&Call> = graph
            .calls
            .iter()
            .zip(&graph.picks)
            .filter(|(call, pick)| {
                call.written.is_none() && (call.clause == position || pick.region.contains(&clause.span))
            })
            .map(|(call, _)| call)
            .collect();
        let all_values: Vec<String> = graph
            .calls
            .iter()
            .flat_map(|call| call.values.iter().flatten())
            .filter_map(|candidate| {
                if let Source::Literal(value) = &candidate.source {
                    Some(value.to_string().to_lowercase())
                } else {
                    None
                }
            })
            .collect();
        let is_taken =
            |at: usize| graph.calls.iter().flat_map(|call| call.uses(work)).any(|(_, used)| used.contains(&at));
        // A value may be said twice, or a time may have gone into its date's argument.
        let is_value = |at: usize| {
            let is_beside_date = tokens[at].kind == Kind::Time
                && all_values.iter().any(|value| value.contains('t') && value.contains(':'));
            is_taken(at)
                || is_beside_date
                || (tokens[at].is_value() || tokens[at].is_name)
                    && all_values.iter().any(|value| value.contains(&tokens[at].lower))
        };
        let profiles = || own.iter().map(|call| &work.index.profiles[call.tool]);
        let is_known = |at: usize| profiles().any(|profile| knows(profile, &tokens[at]));
        let has_set = |is_wanted: &dyn Fn(&crate::index::Slot) -> bool| {
            own.iter().any(|call| call.slots(work).any(|(slot, value)| value.is_some() && is_wanted(slot)))
        };
        let (has_flag, has_order) = (
            has_set(&|slot| slot.slot_type == SlotType::Flag),
            has_set(&|slot| slot.mentions("sort order") || slot.slot_type == SlotType::Count),
        );
        let is_strict = own.iter().any(|call| work.is_in_kit(call.tool));
        let is_question = |call: &&Call| call.slots(work).any(|(slot, value)| slot.required && value.is_none());
        // A word that narrows something down matters where there are many to choose from, or where something is changed.
        let narrows =
            is_strict || profiles().any(|profile| !profile.reads && profile.act.is_some() || gives_many(profile));
        let mut unused = Vec::new();
        for at in clause.span.clone() {
            let token = &tokens[at];
            let phrase = |class: &str| {
                lexicon::phrases_at(class, &tokens[at..clause.span.end]).next().map(|(length, _)| at..at + length)
            };
            let unknown = |class: &str| {
                phrase(class).filter(|span| {
                    !span.clone().any(|at| is_known(at) || is_value(at)) && clause.mood != Mood::Statement
                })
            };
            let is_part_of_value = (at.saturating_sub(3)..at + 4)
                .any(|near| near != at && is_taken(near) && tokens[near].kind == Kind::Number)
                && token.kind == Kind::Number
                && lexicon::has("PERIOD", work.request.word(at + 1));
            let denial = unknown("NOT").or_else(|| unknown("EXCLUDING")).filter(|_| !has_flag);
            let operator = unknown("EXTREME").or_else(|| unknown("SELECTING")).filter(|_| {
                narrows && !has_order && !is_taken(at + 1) && !among(&token.lower, "best top peak latest most")
            });
            let is_stray = is_strict
                && token.is_word()
                && !token.is_function_word()
                && !lexicon::has("FILLER", &token.lower)
                && !words::ANAPHORS.has(&token.lower)
                && !work.recall.has_seen(&token.stem);
            let is_name = narrows
                && token.is_name
                && !words::FUNCTION.has(&token.lower)
                && clause.asks()
                && !own.iter().any(is_question);
            let is_unmarked = is_stray
                && !token.is_name
                && !work.recall.has_seen(work.request.word(at.wrapping_sub(1)))
                && !among(work.request.word(at.wrapping_sub(1)), "called named branch to for in");
            // "Assigned to ben" narrows a list, with or without a capital.
            let is_party = narrows
                && token.is_word()
                && !token.is_function_word()
                && among(work.request.word(at.wrapping_sub(1)), "to by")
                && work.request.word(at.wrapping_sub(2)).ends_with("ed")
                && act_of(&token.lower).is_none();
            let is_lost = (token.is_value() || is_name || is_stray || is_party)
                && (!is_value(at) || is_unmarked && work.recall.mass < 0.3)
                && !is_known(at)
                && !is_part_of_value
                && work.index.position(&token.text).is_none();
            unused.extend(
                denial
                    .or(operator)
                    .or_else(|| unknown("SCHEDULE"))
                    .or(is_lost.then_some(at..at + 1))
                    .into_iter()
                    .flatten(),
            );
            self.roles[at] = if is_value(at) {
                Role::Value
            } else if words::ANAPHORS.has(&token.lower) {
                Role::Reference
            } else if !token.is_function_word()
                && (is_known(at) || Some(at) == clause.verb || act_of(&token.lower).is_some())
            {
                Role::Action
            } else {
                Role::Filler
            };
        }
        let is_lister =
            |profile: &&Profile| work.planner.services().iter().any(|service| service.lists_with(&profile.tool.name));
        // With one call, no other can account for a word.
        if let Some(lister) = crate::project::table::only(profiles()).filter(is_lister).filter(|_| clause.asks()) {
            unused.extend(lost_qualifiers(work, clause, lister, &is_value));
            unused.sort_unstable();
            unused.dedup();
        }
        let tools: Vec<usize> = own.iter().map(|call| call.tool).collect();
        let is_asked = graph.picks.iter().any(|pick| pick.clause == position && pick.reason == Reason::Asked);
        let strange =
            if is_asked && clause.asks() { resembles_only(work, clause, &tools, &is_value) } else { Vec::new() };
        let reason = match (strange.is_empty(), tools.first().map(|tool| &work.index.profiles[*tool].tool.name)) {
            (false, Some(tool)) => format!("`{tool}` is only like it, and says nothing of {}", self.quoted(&strange)),
            _ => format!("no step would use {}", self.quoted(&unused)),
        };
        unused.extend(strange);
        unused.iter().for_each(|at| self.roles[*at] = Role::Unused);
        if !unused.is_empty() {
            self.add_gap(&clause.span, reason, &[]);
        }
    }
}
