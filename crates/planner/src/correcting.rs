//! A person's correction in words, worked into the request that it is about.

use planwright_core::plan::Draft;

use crate::english::among;
use crate::english::verbs::act_of;
use crate::export::{self, Export};
use crate::ground::Kit;
use crate::request::tokenizer::tokenize;
use crate::request::{Clause, Kind, Request, Token, corrections};
use crate::{Planner, Proposal, Setting, lexicon};

/// Each is planned several times over.
const MOST_CLAUSES: usize = 4;

/// The tokens after the longest phrase of a class, if they begin with one.
fn after<'a>(class: &str, tokens: &'a [Token]) -> Option<&'a [Token]> {
    lexicon::phrases_at(class, tokens).next().map(|(length, _)| &tokens[length..])
}

/// From one token to another, with any quotation marks at the ends.
fn slice<'a>(text: &'a str, tokens: &[Token]) -> &'a str {
    tokens.first().zip(tokens.last()).map_or("", |(first, last)| &text[first.bytes.start..last.bytes.end])
}

/// The first command, if any later ones only refer to what it selects. Otherwise a correction could be about either.
fn selecting_part(request: &str) -> Option<&str> {
    let tokens = tokenize(request);
    let begins_command = |at: &usize| {
        let is_verb = act_of(&tokens[*at].lower).is_some()
            || tokens.get(at + 1).is_some_and(|next| among(&next.lower, "the all every them it"));
        among(&tokens[at - 1].lower, "and then also ; .")
            && tokens[*at].is_word()
            && !tokens[*at].is_name
            && !tokens[*at].is_function_word()
            && is_verb
    };
    let starts: Vec<usize> = (2..tokens.len()).filter(begins_command).collect();
    let refers_back =
        |at: &usize| tokens[at + 1..].iter().take(2).any(|token| among(&token.lower, "them it those these"));
    let Some(first) = starts.first() else { return Some(request) };
    let last = tokens[..*first]
        .iter()
        .rfind(|token| token.kind != Kind::Punctuation && !among(&token.lower, "and then also"))?;
    starts.iter().all(refers_back).then(|| &request[..last.bytes.end])
}

/// Whether the words could be just the values of one call, with no condition, exception or second action.
pub fn is_one_call(words: &str) -> bool {
    let request = Request::read(words);
    let restricts = |at: usize| {
        let rest = &request.tokens[at..];
        !rest[0].is_value() && ["CONDITION", "EXCEPTING", "NEGATION"].iter().any(|class| after(class, rest).is_some())
    };
    request.clauses.len() <= 1 && !(0..request.tokens.len()).any(restricts)
}

/// The new words and the old ones of "NEW instead of OLD".
fn exchange(said: &[Token]) -> Option<(&[Token], &[Token])> {
    (1..said.len()).find_map(|at| Some((&said[..at], after("IN_PLACE_OF", &said[at..]).filter(|old| !old.is_empty())?)))
}

/// The request with the new words where the old ones stand, if they stand in just one place.
fn exchanged(request: &str, new: &str, old: &str) -> Option<String> {
    let is_edge = |beside: Option<char>| beside.is_none_or(|beside| !beside.is_alphanumeric());
    let (lower, wanted) = (request.to_ascii_lowercase(), old.to_ascii_lowercase());
    let places = lower.match_indices(&wanted).map(|(at, _)| (&request[..at], &request[at + old.len()..]));
    let places = places.filter(|(head, tail)| is_edge(head.chars().last()) && is_edge(tail.chars().next()));
    crate::project::table::only(places.map(|(head, tail)| format!("{head}{new}{tail}")).collect::<Vec<_>>())
}

impl Planner {
    /// The noun for what the request selects, which is its first for records, files or lines.
    fn noun_in(&self, request: &str) -> Option<Token> {
        let is_kind = |token: &Token| {
            let mut kinds = self.services().iter().flat_map(|service| &service.kinds);
            kinds.any(|kind| kind.noun.last() == Some(&token.stem) || kind.other_nouns.contains(&token.stem))
        };
        let is_noun = |token: &Token| {
            token.is_word()
                && (is_kind(token) || ["FILE", "LINE"].iter().any(|class| lexicon::has(class, &token.lower)))
        };
        let nouns: Vec<Token> = tokenize(request).into_iter().skip(1).filter(is_noun).collect();
        nouns.iter().find(|noun| noun.lower.ends_with('s')).or(nouns.first()).cloned()
    }

    /// The requests that "only ..." may mean: with its words before the noun, after it, or at the end.
    fn narrowed(&self, request: &str, words: &str, said: &[Token]) -> Vec<String> {
        let noun = self.noun_in(request);
        let is_noun = |token: &Token| {
            among(&token.lower, "ones one those these") || noun.as_ref().is_some_and(|noun| noun.stem == token.stem)
        };
        let said = if said.first().is_some_and(|first| among(&first.lower, "the for")) { &said[1..] } else { said };
        let (before, behind) = match said.iter().position(is_noun) {
            Some(at) => (slice(words, &said[..at]), slice(words, &said[at + 1..])),
            None if said.first().is_some_and(Token::is_function_word) => ("", slice(words, said)),
            None => (slice(words, said), ""),
        };
        let Some(noun) = noun else { return vec![format!("{request}, {words}")] };
        let (mut start, noun, end) = (&request[..noun.bytes.start], &noun.text, &request[noun.bytes.end..]);
        let mut adjectives = "";
        // "Ana's" takes the place of "the", ahead of any adjective.
        // A second owner would leave nothing, and whether it is meant to replace the first is not known.
        if before.ends_with("'s") && start.contains("'s ") {
            return Vec::new();
        }
        if before.ends_with("'s")
            && let Some((head, rest)) = start.rsplit_once(" the ")
        {
            (start, adjectives) = (&start[..=head.len()], rest);
        }
        let spaced = |words: &str| if words.is_empty() { String::new() } else { format!(" {words}") };
        let lead = format!(
            "{start}{}{adjectives}{noun}",
            if before.is_empty() { String::new() } else { format!("{before} ") }
        );
        vec![format!("{lead}{}{end}", spaced(behind)), format!("{lead}{end}{}", spaced(behind))]
    }

    /// The request with the words in the place of their like, in the last clause where that can be done in just one way.
    fn replaced(&self, request: &str, words: &str, setting: Setting<'_>) -> Option<String> {
        let read = Request::read(request);
        let in_clause = |clause: &Clause| {
            let (head, tail) = request.split_at_checked(read.tokens.get(clause.span.end.checked_sub(1)?)?.bytes.end)?;
            let mut texts: Vec<String> = corrections::apply(&format!("{head}, no wait, {words}"))
                .texts
                .into_iter()
                .map(|text| text + tail)
                .collect();
            texts.retain(|text| self.plan(text, setting).is_ok_and(|proposal| proposal.draft.gaps.is_empty()));
            crate::project::table::only(texts)
        };
        read.clauses.iter().rev().take(MOST_CLAUSES).find_map(in_clause)
    }

    /// The requests that the correction may mean, the likeliest first.
    pub fn corrected(&self, request: &str, words: &str, setting: Setting<'_>) -> Vec<String> {
        let (request, words) = (
            request.trim().trim_end_matches(['.', '!', '?']),
            words.trim().trim_end_matches(['.', '!']).replace('’', "'"),
        );
        let (head, old) = Export::split(request).map_or((request, None), |(head, export)| (head, Some(export)));
        if let Some(("", mut new)) = Export::split(&words) {
            let stem = old.and_then(|old| Some(old.path?.rsplit_once('.')?.0.to_owned()));
            let (head, stem) = stem.map(|stem| (head, Some(stem))).unwrap_or_else(|| without_target(head));
            new.path = new.path.or(stem.map(|stem| format!("{stem}.{}", new.format)));
            return vec![format!("{head} and {}", new.words())];
        }
        let all = tokenize(&words);
        let opens = |token: &Token| {
            token.kind == Kind::Punctuation
                || among(&token.lower, "yes ok okay but oh actually sorry please wait")
                || token.lower == "no" && all.get(1).is_some_and(|next| next.text == ",")
        };
        let said = &all[all.iter().take_while(|token| opens(token)).count()..];
        let is_about_selection = after("NARROWING", said).or(after("LEAVING_OUT", said)).is_some();
        let Some(head) = (if is_about_selection { selecting_part(head) } else { Some(head) }) else {
            return Vec::new();
        };
        let mut found = if let Some(rest) = after("NARROWING", said) {
            self.narrowed(head, &words, rest)
        } else if let Some(rest) = after("LEAVING_OUT", said).filter(|_| head.contains(", except ")) {
            vec![format!("{head} and {}", slice(&words, rest))]
        } else if let Some(rest) = after("LEAVING_OUT", said) {
            vec![format!("{head}, except {}", slice(&words, rest)), format!("{head} except in {}", slice(&words, rest))]
        } else if let Some(rest) = after("FURTHERMORE", said) {
            return vec![format!("{request}, and then {}", slice(&words, rest))];
        } else if said.first().is_some_and(|verb| act_of(&verb.lower).is_some())
            && said.get(1).is_some_and(|next| next.lower == "them")
        {
            // "Make them ..." may as well replace a value, and names no action by which to tell.
            return Vec::from_iter(
                (said[0].lower != "make").then(|| format!("{request}, and then {}", slice(&words, said))),
            );
        } else if let Some((new, old)) = exchange(said) {
            let new = after("CORRECTION_FILLER", new).filter(|rest| !rest.is_empty()).unwrap_or(new);
            return Vec::from_iter(exchanged(request, slice(&words, new), slice(&words, old)));
        } else {
            return self.replaced(request, slice(&words, said), setting).into_iter().collect();
        };
        found.dedup();
        found.into_iter().map(|own| format!("{own}{}", &request[head.len()..])).collect()
    }

    /// The plan for the first corrected request that can be planned whole, and makes a difference.
    pub fn plan_corrected(&self, plan: &Draft, words: &str, setting: Setting<'_>) -> Option<Proposal> {
        let calls = |draft: &Draft| {
            draft.steps.iter().map(|step| (step.tool.clone(), step.args.clone(), step.when.clone())).collect::<Vec<_>>()
        };
        let mut proposals = self
            .corrected(&plan.request, words, setting)
            .into_iter()
            .filter_map(|request| self.plan(&request, setting).ok());
        proposals.find(|proposal| proposal.draft.gaps.is_empty() && calls(&proposal.draft) != calls(plan))
    }

    /// Whoever wrote a plan, its one result can be saved.
    pub fn with_export(&self, plan: &Draft, words: &str) -> Option<Draft> {
        let (_, export) = Export::split(words).filter(|(head, _)| head.is_empty())?;
        Kit::built_in(&self.index, export::WRITER)?;
        let can_be_saved =
            export::can_be_saved(plan, |step| self.only_reads(step) && step.tool != planwright_core::look::TOOL);
        let mut saved = can_be_saved.then(|| plan.clone())?;
        if !saved.request.is_empty() {
            saved.request = format!("{} and {}", saved.request, export.words());
        }
        export.add_to(&mut saved.steps).map(|()| saved)
    }
}

/// A request without its last "and save them to NAME.txt", and that name.
fn without_target(request: &str) -> (&str, Option<String>) {
    let target = request.rsplit_once('.').and_then(|(start, _)| {
        let as_table = format!("{start}.csv");
        let (head, export) = Export::split(&as_table)?;
        Some((head.len(), export.path?.strip_suffix(".csv")?.to_owned()))
    });
    target
        .filter(|_| tokenize(request).last().is_some_and(|last| last.kind == Kind::Path))
        .map_or((request, None), |(length, stem)| (&request[..length], Some(stem)))
}
