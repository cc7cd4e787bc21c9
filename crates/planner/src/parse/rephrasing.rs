//! Puts words that could not be read as they are into a form that can: "a.txt can go" is "delete a.txt".

use super::search::is_evident;
use super::words::Words;
use super::{Context, MOST_JOINED, Reading};
use crate::audit::Role;
use crate::english::among;
use crate::english::verbs::{ALSO_NOUNS, Act, act_of};
use crate::lexicon;
use crate::request::{Mood, Request, Span};

const RULES: &str = include_str!("../lexicon/rephrasings.txt");
const LONGEST: usize = 30;

pub struct Rephrasing {
    pub text: String,
    /// The byte at which the new words begin.
    start: usize,
}

impl Rephrasing {
    /// Whether the new words were read as a command, and not taken into some text as if the user had written them.
    pub fn is_heeded(&self, request: &Request, readings: &[Reading]) -> bool {
        let first = request.tokens.iter().position(|token| token.bytes.start == self.start);
        let is_verb = first.is_some_and(|at| act_of(request.word(at)).is_some());
        !is_verb
            || !readings
                .iter()
                .flat_map(|reading| &reading.roles)
                .any(|(at, role)| Some(*at) == first && *role == Role::Value)
    }
}

fn with(request: &Request, span: &Span, text: &str) -> Rephrasing {
    let (start, end) = (request.tokens[span.start].bytes.start, request.tokens[span.end - 1].bytes.end);
    Rephrasing { text: format!("{}{text}{}", &request.text[..start], &request.text[end..]), start }
}

fn by_rules(context: &Context<'_>, span: &Span, is_question: bool) -> Vec<Rephrasing> {
    context.places.borrow_mut().clear();
    let words = Words::new(context, span.clone());
    // "The tests too" adds to what was said, and no rule may take it for a limit.
    if span.clone().chain([span.end]).any(|at| among(context.request.word(at), "too also")) {
        return Vec::new();
    }
    let first = span.clone().find(|at| words.is_free(*at));
    let rules = RULES.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(" => "));
    let apply = |(pattern, template): (&str, &str)| {
        let is_opening = |found: &super::words::Found| {
            first.is_some_and(|first| (first..found.span.start).all(|at| lexicon::has("ARTICLE", words.word(at))))
        };
        let found = words.all(&format!("^ {pattern} $$")).into_iter().find(is_opening)?;
        let filled = template.split('$').enumerate().map(|(nth, piece)| match piece.strip_prefix("verb") {
            _ if nth == 0 => piece.to_owned(),
            Some(rest) => format!("{}{rest}", words.word(found.span.start)),
            None => format!(
                "{}{}",
                context.request.slice(&found[usize::from(piece.as_bytes()[0] - b'1')].span),
                &piece[1..]
            ),
        });
        // A word that the rule supplies is there already, so the words are no shorthand.
        let filled: String = filled.collect();
        let stutters =
            |text: &str| text.split(' ').zip(text.split(' ').skip(1)).any(|(one, next)| one == next && !one.is_empty());
        (!stutters(&filled) || stutters(context.request.slice(span)))
            .then(|| with(context.request, span, filled.trim()))
    };
    // Words that begin with a verb of their own are no bare "a to b" for a rule to supply a verb for.
    let has_verb = first.is_some_and(|at| act_of(words.word(at)).is_some() && !ALSO_NOUNS.has(words.word(at)));
    let fits = |(pattern, template): &(&str, &str)| {
        template.starts_with('$') || !(is_question || has_verb && pattern.starts_with('!'))
    };
    rules.filter(fits).filter_map(apply).collect()
}

/// What a statement may be about: the words before its verb, or one that stands out, or its last.
fn subjects(request: &Request, statement: &Span) -> Vec<Span> {
    let is_content = |at: &usize| {
        let token = &request.tokens[*at];
        token.is_word()
            && !token.is_function_word()
            && !["FILLER", "NOT", "GREETING"].iter().any(|class| lexicon::has(class, &token.lower))
    };
    let is_verb = |at: &usize| {
        let word = request.word(*at);
        among(word, "is are was were has have got gave left ' no went came")
            || lexicon::has("NOT", word)
            || word.ends_with("ed") && word.len() > 4
    };
    let is_marked = |at: &usize| {
        is_evident(&request.tokens[*at]) || is_content(at) && request.tokens[*at].text.starts_with(char::is_uppercase)
    };
    let start = statement.start + usize::from(lexicon::has("GREETING", request.word(statement.start)));
    let is_own = request.tokens.get(start).is_some_and(|first| first.is_function_word() && first.lower != "the");
    let leading = (start + 1..statement.end).take(3).find(is_verb).filter(|_| !is_own).map(|verb| start..verb);
    let is_own = is_own && among(request.word(start), "i we i'm i've we're");
    let object = statement
        .clone()
        .find(is_marked)
        .or_else(|| statement.clone().rfind(is_content))
        .filter(|_| is_own)
        .map(|at| at..at + 1);
    leading.into_iter().chain(object).collect()
}

/// In "we don't use six anymore, take it out of requirements.txt", "it" is what the statement is about.
fn by_subject(request: &Request, statement: &Span, command: &Span) -> Vec<Rephrasing> {
    let pronoun = command
        .clone()
        .find(|at| among(request.word(*at), "it its that them him her their his") && !request.tokens[*at].is_quoted);
    let Some(pronoun) = pronoun.filter(|_| !(statement.end..command.start).any(|at| request.word(at) == "and")) else {
        return Vec::new();
    };
    let is_possessive = among(request.word(pronoun), "its their his");
    let with_subject = |subject: Span| {
        let parts = [command.start..pronoun, subject, pronoun + 1..command.end].map(|part| request.slice(&part));
        with(
            request,
            &(statement.start..command.end),
            format!("{} {}{} {}", parts[0], parts[1], if is_possessive { "'s" } else { "" }, parts[2]).trim(),
        )
    };
    // In "we don't need the old branch in ana/shop, delete it", the place is not what should go.
    let removes = command.clone().any(|at| act_of(request.word(at)) == Some(Act::Remove));
    let is_place = |subject: &Span| {
        among(request.word(subject.start.wrapping_sub(1)), "in inside under on from of at")
            && (statement.start..subject.start).any(|at| lexicon::has("ARTICLE", request.word(at)))
    };
    subjects(request, statement)
        .into_iter()
        .filter(|subject| !(removes && is_place(subject)))
        .map(with_subject)
        .collect()
}

/// In "a.txt and the build folder, delete both", the pronoun stands for all that comes before it.
fn by_topic(request: &Request, topic: &Span, command: &Span) -> Option<Rephrasing> {
    let pronoun =
        command.clone().find(|at| among(request.word(*at), "it them both") && !request.tokens[*at].is_quoted)?;
    let is_phrase =
        !topic.clone().any(|at| among(request.word(at), "is are was were i we")) && request.word(topic.end) != "and";
    let parts = [command.start..pronoun, topic.clone(), pronoun + 1..command.end];
    is_phrase
        .then(|| with(request, &(topic.start..command.end), parts.map(|part| request.slice(&part)).join(" ").trim()))
}

/// The request in other words, for each way to put some clauses that no reading has understood.
pub fn rephrasings(context: &Context<'_>, readings: &[Reading]) -> Vec<Rephrasing> {
    let (request, mut all) = (context.request, Vec::new());
    let is_unread =
        |clause: usize| readings.iter().any(|reading| reading.clauses.contains(&clause) && !reading.is_understood());
    for length in (1..=MOST_JOINED).rev() {
        for (first, run) in
            request.clauses.windows(length).enumerate().filter(|(first, _)| (*first..first + length).any(is_unread))
        {
            let span = run[0].span.start..run[length - 1].span.end;
            if span.is_empty() || span.len() > LONGEST || run.iter().any(|clause| clause.mood == Mood::Prohibition) {
                continue;
            }
            // A question changes nothing, however it is put.
            let is_question = request.word(span.end) == "?" && run[0].verb.is_none() || run[0].mood == Mood::Question;
            all.extend(by_rules(context, &span, is_question));
            if let [first_clause, object] = run
                && let Some(verb) = first_clause.verb
                && object.verb.is_none()
                && object.mood != Mood::Question
                && is_unread(first + 1)
                && among(request.word(object.span.start.wrapping_sub(1)), "and then")
            {
                all.push(with(
                    request,
                    &object.span,
                    &format!("{} {}", request.word(verb), request.slice(&object.span)),
                ));
            }
            if let [statement, command] = run
                && statement.verb.is_none()
                && is_unread(first)
                && statement.span.end <= command.span.start
            {
                all.extend(by_topic(request, &statement.span, &command.span));
                all.extend(by_subject(request, &statement.span, &command.span));
            }
        }
    }
    all
}
