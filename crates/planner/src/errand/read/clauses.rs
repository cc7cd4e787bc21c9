//! Sorts the parts of a request into commands, their conditions, and remarks such as reasons.

use super::Text;
use crate::english::{among, words};
use crate::errand::service::singular;
use crate::request::{Kind, Span};

#[derive(Clone, Debug, Default)]
pub struct Command {
    pub verb: Option<Span>,
    /// It asks without a verb that says so: "orders that are late", "is it paid".
    pub is_question: bool,
    /// Every word of these must be used.
    pub parts: Vec<Span>,
    /// Their values count if they fit: "In Oslo, ...", "..., it is urgent".
    pub asides: Vec<Span>,
    /// What was said before, which a pronoun may point to.
    pub remarks: Vec<Span>,
    pub guards: Vec<Guard>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Guard {
    pub words: Span,
    /// False for "unless".
    pub holds: bool,
    pub follows_command: bool,
}

impl Command {
    /// As one command, as in "add a note and pin it".
    pub fn absorb(&mut self, next: &Self) {
        self.parts.extend(next.parts.iter().cloned());
        self.asides.extend(next.asides.iter().cloned());
        self.guards.extend(next.guards.iter().filter(|guard| guard.follows_command).cloned());
    }
}

struct Segment {
    span: Span,
    sentence: usize,
    /// The mark or the word that parts it from the next.
    closer: String,
}

pub struct Splitter<'a> {
    pub text: &'a Text,
    /// The length of the verb at a position, if there is one.
    pub verb_at: &'a dyn Fn(usize) -> Option<usize>,
}

impl Splitter<'_> {
    /// Where the words go on after "please", "can you" and the like.
    fn past_asking(&self, mut at: usize, end: usize) -> usize {
        while let Some((length, _)) = self
            .text
            .phrase("ASKING", at)
            .or_else(|| self.text.phrase("POLITE", at).filter(|_| self.text.word(at).ends_with("ly")))
            .filter(|(length, _)| at + length <= end && self.text.tokens[at].kind == Kind::Word)
        {
            at += length;
        }
        at
    }

    fn verb(&self, start: usize, end: usize) -> Option<Span> {
        let at = self.past_asking(start, end);
        let length = (at < end && !self.text.owns[at]).then(|| (self.verb_at)(at)).flatten()?;
        // "Order 5 is late" and "have I met her" are no commands.
        let next = self.text.word(at + length);
        let is_noun = self.text.phrase("FINITE", at + length).is_some()
            || self.text.phrase("FINITE", at + length + 1).is_some()
                && self.text.tokens[at + length].is_value()
                && at == start;
        // "Open ones should go to Ana" starts with a state.
        let rest = (at + length..end).take_while(|word| !among(self.text.word(*word), "that which who"));
        let is_noun = is_noun
            || at == start
                && self.text.phrase("STATE", at).is_some()
                && rest.into_iter().any(|word| among(self.text.word(word), "should need needs must go goes"));
        let is_list = at == start && self.may_be_list(at, end);
        (!is_noun && !is_list && !among(next, "i we")).then_some(at..at + length)
    }

    /// "Open tickets in Billing" may name a list, so it changes nothing without "please", "the" or a number.
    fn may_be_list(&self, at: usize, end: usize) -> bool {
        let (text, noun) = (self.text, self.text.word(at + 1));
        text.phrase("STATE", at) == Some((1, "open"))
            && singular(noun) != noun
            && text.tokens.get(at + 2).is_none_or(|after| !after.is_value())
            && (at + 2..end).all(|word| !among(text.word(word), "again back"))
    }

    fn is_boundary(&self, at: usize, start: usize) -> bool {
        let (text, end) = (self.text, self.text.tokens.len());
        let word = text.word(at);
        let starts_command = || {
            self.verb(at + 1, end).is_some_and(|verb| !text.tokens[verb.start].is_name)
                && text.phrase("EXCEPTING", at).is_none()
        };
        let is_spaced =
            |at: usize| text.tokens.get(at + 1).is_some_and(|next| next.bytes.start > text.tokens[at].bytes.end);
        match word {
            "," | ":" | "(" | ")" | "—" | "–" => true,
            "-" => is_spaced(at),
            "so" => at > start && text.phrase("GUARD", at).is_none() && !among(text.before(at), "if do"),
            "and" | "then" | "but" if at > start => starts_command() || text.phrase("VERDICT", at + 1).is_some(),
            _ => false,
        }
    }

    fn segments(&self) -> Vec<Segment> {
        let (text, mut found) = (self.text, Vec::new());
        let (mut start, mut sentence, mut at) = (0, 0, 0);
        while at <= text.tokens.len() {
            let ends = text.tokens.get(at).is_none_or(|token| token.ends_sentence());
            let opening = self.past_asking(start, at);
            let verdict = text.phrase("VERDICT", at).filter(|(length, _)| {
                at == opening && (text.word(at + length) == "," || self.verb(at + length, text.tokens.len()).is_some())
            });
            let starts_reason = text
                .phrase("BECAUSE", at)
                .is_some_and(|(length, _)| text.word(at) == "because" || text.phrase("SPEAKER", at + length).is_some());
            let guard = text.phrase("GUARD", at).filter(|_| text.phrase("POLITE", at).is_none());
            if ends || self.is_boundary(at, start) {
                found.push(Segment {
                    span: start..at,
                    sentence,
                    closer: text.word(at + usize::from(text.word(at + 1) == "so")).to_owned(),
                });
                (start, sentence) = (at + 1, sentence + usize::from(ends));
            } else if let Some((length, _)) = verdict {
                found.push(Segment { span: at..at + length, sentence, closer: String::new() });
                (start, at) = (at + length, at + length - 1);
            } else if guard.is_some() || starts_reason {
                found.push(Segment { span: start..at, sentence, closer: String::new() });
                (start, at) = (at, at + guard.map_or(0, |(length, _)| length - 1));
            }
            at += 1;
        }
        found.retain(|segment| !self.is_courtesy(&segment.span));
        found
    }

    fn is_courtesy(&self, span: &Span) -> bool {
        let mut at = span.start;
        while at < span.end {
            match ["POLITE", "ASKING", "GREETING"].iter().filter_map(|class| self.text.phrase(class, at)).max() {
                Some((length, _)) => at += length,
                None => return false,
            }
        }
        true
    }

    fn is_statement(&self, span: &Span) -> bool {
        // In "client dropped it" the past tense has a subject, and in "dropped ones" it has none.
        let is_past = |at: usize| {
            self.text.word(at).ends_with("ed")
                && !words::FUNCTION.has(self.text.before(at))
                && (at + 1 == span.end || among(self.text.word(at + 1), "it them us me"))
        };
        self.text.says("FINITE", span)
            || self.text.phrase("SPEAKER", span.start).is_some()
            || (span.start + 1..span.end).any(is_past) && span.len() > 2
    }

    pub fn commands(&self) -> Vec<Command> {
        let (text, segments) = (self.text, self.segments());
        let (mut commands, mut next): (Vec<Command>, Command) = Default::default();
        let mut pending: Vec<&Segment> = Vec::new();
        for (nth, segment) in segments.iter().enumerate() {
            let (span, is_last) =
                (segment.span.clone(), segments[nth + 1..].iter().all(|later| later.sentence != segment.sentence));
            let opening = self.past_asking(span.start, span.end);
            let follows = commands.last().is_some_and(|last| {
                segments[..nth].iter().any(|other| {
                    other.sentence == segment.sentence && last.parts.iter().any(|part| part.end == other.span.end)
                })
            });
            if let Some((_, verdict)) = text.phrase("VERDICT", span.start).filter(|(length, _)| *length == span.len()) {
                // "Otherwise" takes up the condition of the command before.
                let earlier = commands
                    .last()
                    .and_then(|last| last.guards.last())
                    .filter(|_| text.word(span.start) != "if")
                    .cloned();
                if let Some(guard) = earlier {
                    next.guards = vec![Guard { holds: !guard.holds, follows_command: false, ..guard }];
                    continue;
                }
                let asked = next
                    .guards
                    .pop()
                    .map(|guard| guard.words)
                    .or_else(|| pending.pop().map(|question| question.span.clone()));
                let words = asked.unwrap_or(span);
                next.guards.push(Guard { words, holds: verdict == "holds", follows_command: false });
            } else if let Some((length, sense)) = text.phrase("GUARD", opening) {
                let mut guard = Guard {
                    words: opening + length..span.end,
                    holds: sense == "holds",
                    follows_command: follows && is_last,
                };
                let is_alone = is_last && !follows && nth + 1 == segments.len();
                // "If it is full close it" has no comma.
                let verb = (guard.words.start + 3..span.end).filter(|_| is_alone).find_map(|at| {
                    self.verb(at, span.end)
                        .filter(|verb| !among(text.word(verb.start), "have") && !text.tokens[verb.start].is_name)
                });
                guard.words.end = verb.as_ref().map_or(span.end, |verb| verb.start);
                match commands.last_mut().filter(|_| guard.follows_command || is_alone && verb.is_none()) {
                    Some(last) => last.guards.push(Guard { follows_command: true, ..guard }),
                    None => next.guards.push(guard),
                }
                if let Some(verb) = verb {
                    self.begin(verb, segment, &mut pending, &mut next, &mut commands);
                }
            } else if let Some(verb) =
                self.verb(span.start, span.end).filter(|_| text.phrase("EXCEPTING", span.start).is_none())
            {
                if follows {
                    self.trail(&mut pending, &mut commands);
                }
                self.begin(verb, segment, &mut pending, &mut next, &mut commands);
            } else {
                pending.push(segment);
                if follows || commands.last().is_some_and(|last| last.verb.is_some()) && !self.is_statement(&span) {
                    self.trail(&mut pending, &mut commands);
                }
            }
        }
        if commands.is_empty() {
            commands.extend(self.wish(&pending, next))
        } else {
            self.trail(&mut pending, &mut commands);
            let unplaced =
                next.guards.into_iter().filter(|guard| commands.iter().all(|command| !command.guards.contains(guard)));
            let unplaced: Vec<Span> =
                unplaced.map(|guard| guard.words.start.saturating_sub(1)..guard.words.end).collect();
            if let Some(last) = commands.last_mut() {
                last.parts.extend(unplaced);
            }
        }
        commands
    }

    fn begin(
        &self,
        verb: Span,
        segment: &Segment,
        pending: &mut Vec<&Segment>,
        next: &mut Command,
        commands: &mut Vec<Command>,
    ) {
        let words = verb.start..segment.span.end;
        let mut command = Command { parts: vec![words], verb: Some(verb), ..next.clone() };
        for earlier in pending.drain(..) {
            let is_fronted =
                earlier.sentence == segment.sentence && earlier.closer != "so" && !self.is_statement(&earlier.span);
            let opens_with = |class: &str| self.text.phrase(class, earlier.span.start).is_some();
            // "On each open ticket from Ana, ..." says which records are meant, so no word of it may be passed over.
            let is_range = is_fronted
                && words::PREPOSITIONS.has(self.text.word(earlier.span.start))
                && self.text.phrase("EVERY", earlier.span.start + 1).is_some();
            if is_range
                || opens_with("EXCEPTING")
                || opens_with("PROVISO")
                || earlier.closer == ":" && opens_with("EVERY")
            {
                command.parts.push(earlier.span.clone());
            } else if is_fronted
                && (earlier.closer == ":" || words::PREPOSITIONS.has(self.text.word(earlier.span.start)))
            {
                command.asides.push(earlier.span.clone());
            } else {
                command.remarks.push(earlier.span.clone());
            }
        }
        next.remarks.clone_from(&command.remarks);
        commands.push(command);
    }

    /// What follows a command belongs to it, unless it only gives a reason.
    fn trail(&self, pending: &mut Vec<&Segment>, commands: &mut [Command]) {
        let Some(last) = commands.last_mut() else { return };
        for Segment { span, .. } in pending.drain(..) {
            let is_about_people = self.text.phrase("SPEAKER", span.start).is_some()
                && !self.text.says("EVERY", span)
                && !self.text.says("THING", span)
                && !self.text.says("WISHING", span);
            let has_proviso = self.text.says("PROVISO", span) && !is_about_people
                || self.text.says("WISHING", span) && self.is_statement(span);
            if self.text.phrase("BECAUSE", span.start).is_some() && self.is_statement(span) {
                last.remarks.push(span.clone());
            } else if self.is_statement(span) && !has_proviso {
                last.asides.push(span.clone());
            } else {
                last.parts.push(span.clone());
            }
        }
    }

    /// A request without a verb of command: "The new ones should go to Ana".
    fn wish(&self, segments: &[&Segment], mut command: Command) -> Option<Command> {
        let last = segments.last()?;
        let start = segments
            .iter()
            .rposition(|segment| {
                segment.sentence != last.sentence || segment.closer == "so" && segment.span != last.span
            })
            .map_or(0, |at| at + 1);
        let is_preamble = segments[start].closer == ":"
            && segments.get(start + 1).is_some_and(|next| self.text.says("FINITE", &next.span));
        let start = start + usize::from(is_preamble);
        command.remarks = segments[..start].iter().map(|segment| segment.span.clone()).collect();
        command.parts = segments[start..]
            .iter()
            .map(|segment| self.past_asking(segment.span.start, segment.span.end)..segment.span.end)
            .collect();
        let (whole, text) = (segments[start].span.start..self.text.tokens.len(), self.text);
        let opening = text.word(whole.start);
        let is_question = words::QUESTION.has(opening) || among(opening, "is are was were do does did has have");
        let is_asked =
            text.tokens.last().is_some_and(|last| last.text == "?") && !text.says("POLITE", &whole) && start == 0;
        let has_goal = text.says("WISHING", &whole) || whole.clone().any(|at| among(text.word(at), "to go goes > → ="));
        let is_list = !has_goal && self.may_be_list(command.parts[0].start, whole.end);
        command.is_question = start == 0
            && !has_goal
            && (among(opening, "is are was were") && text.word(whole.start + 1) != "there"
                || self.only_describes(&command.parts[0], whole.end));
        (command.is_question || !is_question && !is_asked && !is_list).then_some(command)
    }

    /// Whether the words name some records, or their total, and state nothing about them.
    fn only_describes(&self, first: &Span, end: usize) -> bool {
        let text = self.text;
        let verbs: Vec<usize> = (first.start..end).filter(|at| text.phrase("FINITE", *at).is_some()).collect();
        let is_relative = |at: &usize| {
            among(text.word(*at), "where who that which whose with without")
                && singular(text.before(*at)) != text.before(*at)
        };
        match (first.clone().find(is_relative), &verbs[..]) {
            (Some(_), []) => true,
            (Some(at), [verb]) => *verb == at + 1 || *verb > at && among(text.word(at), "where whose"),
            (None, []) => text.phrase("SUMMARY", first.start).is_some(),
            _ => false,
        }
    }
}
