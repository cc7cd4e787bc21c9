//! A clause as phrases: values, and the words that may label them, each with the small words before it.

use planwright_core::compare::Op;

use super::mentions::{self, Hit, Likeness};
use super::phrase::{Meaning, Phrase};
use super::times;
use super::{Text, Unit, amounts, leaning};
use crate::english::{among, stem, terms, words};
use crate::errand::naming::is_akin;
use crate::errand::world::World;
use crate::lexicon;
use crate::request::{Kind, Span, Token};

/// What the words so far say of the next phrase.
#[derive(Default)]
struct Pending {
    lead: Vec<String>,
    op: Option<(Op, Vec<String>)>,
    holds: Option<&'static str>,
    is_negated: bool,
    is_excepted: bool,
    is_model: bool,
    renames: bool,
    /// It is the lower end of "between 5 and 20".
    is_range: bool,
    /// It is what a new value takes the place of.
    is_former: bool,
}

pub struct Reader<'a> {
    pub world: &'a World<'a>,
    pub text: &'a Text,
    /// The verb of the command that the words belong to.
    pub verb: Option<Span>,
}

impl Reader<'_> {
    pub fn read(&self, span: &Span) -> Vec<Phrase> {
        let (text, mut found, mut pending, mut at) = (self.text, Vec::new(), Pending::default(), span.start);
        while at < span.end {
            let named = mentions::longest(self.world, text, at..span.end);
            let is_verb = self.verb.as_ref().is_some_and(|verb| verb.start == at);
            let value = self.value_at(at, span.end, &found).filter(|_| !is_verb);
            let reach =
                named.as_ref().map_or(0, |(length, _)| *length).max(value.as_ref().map_or(0, |(length, _)| *length));
            if !is_verb && let Some(length) = self.mark(at, span.end, reach, &mut pending, &mut found) {
                at += length;
                continue;
            }
            let (length, meaning, hits) = match (value, named) {
                _ if let Some(verb) = self.verb.clone().filter(|_| is_verb) => {
                    (verb.len(), Meaning::Word, mentions::hits(self.world, text.slice(&verb)))
                }
                (Some((length, meaning)), _) if length == reach => {
                    (length, meaning, mentions::hits(self.world, text.slice(&(at..at + length))))
                }
                (_, Some((length, hits))) => (length, Meaning::Word, hits),
                _ => (self.unknown_run(at, span.end), Meaning::Word, Vec::new()),
            };
            let mut phrase = self.phrase(at..at + length, meaning, hits, &mut pending);
            // "Put it off" is "put off".
            let split = (at + length..span.end).find_map(|later| {
                lexicon::meaning("SAID_FOR", &format!("{} {}", text.word(at), text.word(later))).filter(|_| is_verb)
            });
            if let Some(verb) = split {
                phrase.stems = vec![stem(verb)];
            }
            let is_title = phrase.stems.iter().any(|word| is_akin(word, "title"));
            pending.renames |= if is_verb {
                lexicon::has("RENAMING", text.word(at))
            } else {
                is_title && !phrase.follows("in with whose") && !phrase.is_value()
            };
            found.push(Phrase { is_verb, head: phrase.head.filter(|_| !is_verb), ..phrase.clone() });
            // "Double" is both the verb and the amount.
            let factor = amounts::at(text, at).filter(|(_, amount)| is_verb && amount.unit == Unit::Factor);
            found.extend(factor.map(|(_, amount)| Phrase { meaning: Meaning::Amount(amount), ..phrase }));
            at += length;
        }
        leaning::settle(&mut found, text, self.verb.as_ref());
        found
    }

    fn phrase(&self, span: Span, meaning: Meaning, mut hits: Vec<Hit>, pending: &mut Pending) -> Phrase {
        let (text, written) = (self.text, self.text.slice(&span).to_owned());
        let stems = Some(terms(&written.replace("-ups", "-up")))
            .filter(|stems| !stems.is_empty())
            .unwrap_or_else(|| vec![stem(&written.to_lowercase())]);
        let stems = lexicon::meaning("SAID_FOR", &written.to_lowercase())
            .filter(|_| stems.iter().any(|word| !self.world.is_label(word)) || span.len() > 1)
            .map_or(stems, |verb| vec![stem(verb)]);
        let is_plain = meaning == Meaning::Word && span.len() == 1;
        let alias = self.world.alias(&written).filter(|_| is_plain && hits.is_empty());
        let stems = alias.map_or(stems, |label| vec![label.to_owned()]);
        if !matches!(meaning, Meaning::Word | Meaning::Text | Meaning::Amount(_)) {
            hits.retain(|hit| {
                hit.likeness == Likeness::Whole
                    || matches!(meaning, Meaning::State(_)) && self.world.field(hit.kind, hit.field).naming.is("state")
            });
        }
        let mut phrase = Phrase {
            head: stems
                .last()
                .filter(|_| is_plain && !written.ends_with("ed"))
                .and_then(|noun| self.world.kind_called(noun)),
            is_owner: text.owns[span.end - 1],
            lead: pending.lead.clone(),
            is_negated: std::mem::take(&mut pending.is_negated),
            is_excepted: pending.is_excepted,
            is_model: pending.is_model,
            is_guessed: alias.is_some(),
            span,
            written,
            stems,
            meaning,
            hits,
            lean: 0.0,
            op: None,
            measures: Vec::new(),
            holds: None,
            names: None,
            joiner: None,
            is_verb: false,
            is_modifier: false,
            is_optional: pending.is_former,
        };
        if phrase.is_value() || phrase.head.is_some() {
            pending.is_former = false;
            pending.lead.clear();
        }
        if phrase.is_value() || pending.holds.is_some() && !self.world.is_label(&phrase.stems[0]) {
            phrase.holds = pending.holds.take();
        }
        if phrase.is_value() || phrase.follows("its their") {
            (phrase.op, phrase.measures) =
                pending.op.take().map_or((None, Vec::new()), |(op, measures)| (Some(op), measures));
        }
        phrase
    }

    /// Takes in a word that only says something of another, and gives its length. `reach` is that of a value there.
    fn mark(
        &self,
        at: usize,
        end: usize,
        reach: usize,
        pending: &mut Pending,
        found: &mut Vec<Phrase>,
    ) -> Option<usize> {
        let (text, token) = (self.text, &self.text.tokens[at]);
        let word = text.word(at);
        let class = |class: &str| {
            text.phrase(class, at)
                .filter(|(length, _)| at + length <= end && (*length > reach || *length == reach && !token.is_name))
        };
        // In "Ana called and ...", nothing is named.
        let is_naming = |(length, _): &(usize, &str)| {
            !word.ends_with("ed")
                || !among(text.word(at + length), "and to about from me us back , .") && at + length < end
        };
        if let Some((length, naming)) = class("NAMING")
            .filter(is_naming)
            .or((pending.renames && among(word, "to as") && reach == 0).then_some((1, "title")))
        {
            let start = at + length + usize::from(text.word(at + length) == "as");
            let stop = if among(word, "to as") { end } else { self.end_of_name(start, end) };
            let stop = (start + 1..stop)
                .find(|at| {
                    text.tokens[start].is_quoted
                        || text.phrase("POLITE", *at).is_some_and(|(length, _)| at + length == end)
                })
                .unwrap_or(stop);
            pending.lead.extend(among(word, "to as").then(|| word.to_owned()));
            if start < stop {
                let hits = mentions::hits(self.world, text.slice(&(start..stop)));
                found.push(Phrase { names: Some(naming), ..self.phrase(start..stop, Meaning::Text, hits, pending) });
            }
            return Some(stop.max(start) - at);
        }
        if let Some((length, meaning)) = class("COMPARE").filter(|(length, _)| self.is_compared(at, at + length)) {
            let (op, measures) = meaning.split_once(' ').unwrap_or((meaning, ""));
            pending.op = Op::parse(op).map(|op| (op, terms(measures)));
            return Some(length);
        }
        if word == "between" && !pending.is_negated && reach <= 1 && amounts::range_at(text, at + 1).is_some() {
            (pending.op, pending.is_range) = (Some((Op::AtLeast, Vec::new())), true);
            return Some(1);
        }
        if word == "and" && std::mem::take(&mut pending.is_range) {
            pending.op = Some((Op::AtMost, Vec::new()));
        }
        if let Some((length, meaning)) = class("OR_BEYOND")
            && let Some(last) = found.iter_mut().rfind(|last| last.is_value())
        {
            last.op = Op::parse(&meaning[..2]);
            return Some(length);
        }
        // "Without any label" is "without a label".
        if word == "any" && pending.is_negated && reach <= 1 && class("POLITE").is_none() {
            return Some(1);
        }
        if let Some((length, _)) = class("INSTEAD") {
            (pending.is_former, pending.lead) = (true, Vec::new());
            return Some(length);
        }
        let classes = ["EXCEPTING", "POLITE", "NEGATION", "HOLDS", "SAME", "LEFT_ALONE"];
        let longest =
            classes.iter().rev().filter_map(|name| Some((class(name)?, *name))).max_by_key(|((length, _), _)| *length);
        match longest {
            Some((_, "LEFT_ALONE")) if !pending.is_excepted => {}
            Some(((length, meaning), name)) => {
                match name {
                    "EXCEPTING" => (pending.is_excepted, pending.lead) = (true, Vec::new()),
                    "NEGATION" => pending.is_negated = true,
                    "HOLDS" => pending.holds = Some(meaning),
                    "SAME" => pending.is_model = true,
                    _ => {}
                }
                return Some(length);
            }
            None => {}
        }
        let is_light = token.kind == Kind::Punctuation
            || lexicon::has("LIGHT", word) && !self.world.is_label(&token.stem)
            || among(word, "to on at of in is has by for from a an the up down off out back");
        // "Sent me" and "after more than a week" say no more without these.
        let is_idle =
            word == "me" && text.before(at).ends_with(['t', 'd', 'e']) && !words::PREPOSITIONS.has(text.before(at))
                || word == "after" && text.phrase("COMPARE", at + 1).is_some()
                || among(word, "account name")
                    && at > 0
                    && text.owns[at - 1]
                    && found.last().is_some_and(|owner| owner.follows("to under in into"));
        if !is_idle && (reach > 0 || !is_light) {
            return None;
        }
        let is_goal = among(word, "> → = to into should must need needs go goes");
        pending.is_excepted &= !is_goal || text.before(at).ends_with("ed") || text.before(at).ends_with("ing");
        pending.is_model &= word != "should";
        pending.lead.push(if among(word, "> → =") { "to".to_owned() } else { word.to_owned() });
        Some(1)
    }

    fn is_compared(&self, at: usize, next: usize) -> bool {
        let text = self.text;
        let is_last = !(next + 1..text.tokens.len()).any(|later| among(text.word(later), "to as"));
        let is_goal = text.word(at) == "up" && is_last || text.before(at) == "-";
        let is_ago = text.tokens.get(next).is_some_and(|token| token.lower.ends_with(" ago"));
        !is_goal && (is_ago || amounts::at(text, next).is_some() || among(text.word(next), "its their"))
    }

    fn value_at(&self, at: usize, end: usize, before: &[Phrase]) -> Option<(usize, Meaning)> {
        let (text, token) = (self.text, &self.text.tokens[at]);
        let of = |class: &str, make: fn(&'static str) -> Meaning| {
            text.phrase(class, at).filter(|_| !token.is_name).map(|(length, meaning)| (length, make(meaning)))
        };
        // "The last contact" may be a field's name.
        let is_in_label = self.world.is_pair(&token.stem, text.tokens.get(at + 1).map_or("", |next| &next.stem));
        let is_pronoun = lexicon::has("PERSON", text.word(at))
            && !(among(text.word(at), "its their")
                && before.iter().any(|earlier| {
                    earlier.head.is_some() || earlier.meaning == Meaning::Every && earlier.written.len() > 5
                }))
            || lexicon::has("THING", text.word(at)) && self.stands_alone(at, end, before);
        let is_code = !matches!(token.kind, Kind::Word | Kind::Number | Kind::Punctuation | Kind::Date | Kind::Time)
            && !self.world.has_field(&token.text);
        // "Not serviced in 6 months" looks back, and names no day to come.
        let is_lapse = text.word(at) == "in"
            && before.last().is_some_and(|last| last.is_negated && last.written.ends_with("ed"))
            && amounts::at(text, at + 1).is_some_and(|(_, amount)| amount.seconds().is_some());
        let candidates = [
            (token.is_quoted || is_code).then_some((1, Meaning::Text)),
            self.name_at(at, end).map(|length| (length, Meaning::Text)),
            is_pronoun.then_some((1, Meaning::Pronoun)),
            amounts::range_at(text, at)
                .or_else(|| amounts::at(text, at))
                .map(|(length, amount)| (length, Meaning::Amount(amount)))
                .filter(|_| !token.is_name),
            of("EVERY", |_| Meaning::Every).filter(|_| !is_pronoun),
            of("EXTREME", Meaning::Order).filter(|_| {
                !is_in_label
                    && amounts::at(text, at + 1).is_none_or(|(_, amount)| amount.unit == Unit::None)
                    && !is_akin(&token.stem, "limit")
            }),
            of("ORDER", Meaning::Order).filter(|_| !is_in_label),
            of("STATE", Meaning::State)
                .filter(|_| text.word(at) != "out" || !words::DETERMINERS.has(text.word(at + 2))),
            (text.word(at) == "out"
                && text.word(at + 1) != "of"
                && before.iter().any(|earlier| earlier.follows("has have"))
                && before.last().is_some_and(|last| last.head.is_some()))
            .then_some((1, Meaning::State("open"))),
            of("FREE_TIME", |_| Meaning::FreeTime),
            times::at(text, at, self.world.now.datetime())
                .map(|(length, when)| (length, Meaning::Time(when)))
                .filter(|_| !is_lapse),
        ];
        candidates.into_iter().flatten().filter(|(length, _)| at + length <= end).max_by_key(|(length, _)| *length)
    }

    /// Whether "that" or "those" is a pronoun here, and neither points at a noun nor opens a clause.
    fn stands_alone(&self, at: usize, end: usize, before: &[Phrase]) -> bool {
        let has_noun = before.iter().any(|earlier| {
            earlier.head.is_some()
                || earlier.is_value() && !matches!(earlier.meaning, Meaning::Order(_) | Meaning::State(_))
        });
        match self.text.word(at) {
            "it" | "them" | "they" | "it's" | "they're" => true,
            "that" | "this" => !has_noun && before.iter().all(|earlier| earlier.is_verb) || at + 1 == end,
            _ => {
                !has_noun
                    && !self.text.tokens[..at]
                        .iter()
                        .any(|token| lexicon::has("EXCEPTING", &token.lower) || token.lower == "apart")
            }
        }
    }

    /// A run of capitalised words that the records and the tools do not account for.
    fn name_at(&self, at: usize, end: usize) -> Option<usize> {
        let text = self.text;
        let is_in_name = |at: usize| text.tokens[at].is_name || text.word(at) == "&";
        let stop = (at..end).find(|other| !is_in_name(*other) || *other > at && text.owns[other - 1]).unwrap_or(end);
        let mut known = at;
        while known < stop {
            let is_label = self.world.is_label(&text.tokens[known].stem) || text.phrase("MONTH", known).is_some();
            let is_telling = |(length, hits): &(usize, Vec<Hit>)| {
                known + length >= stop && known == at
                    || hits.is_empty()
                    || hits.iter().any(|hit| hit.likeness == Likeness::Whole)
                    || (known + length..stop).all(|rest| self.world.kind_called(&text.tokens[rest].stem).is_some())
            };
            match mentions::longest(self.world, text, known..end).filter(is_telling) {
                Some((length, _)) => known += length,
                None if is_label => known += 1,
                None => return Some(stop - at),
            }
        }
        None
    }

    /// A title that has no quotation marks ends where another value is brought in.
    fn end_of_name(&self, start: usize, end: usize) -> usize {
        let text = self.text;
        let whole = mentions::longest(self.world, text, start..end)
            .filter(|(_, hits)| hits.iter().any(|hit| hit.likeness == Likeness::Whole));
        let brings_value = |at: &usize| {
            let next = at + 1 + usize::from(among(text.word(at + 1), "the a an my"));
            let is_named = |(_, hits): (usize, Vec<Hit>)| {
                // With no hits, it is one of a tool's choices.
                hits.is_empty()
                    || hits
                        .iter()
                        .any(|hit| hit.likeness == Likeness::Whole || self.world.service.kinds[hit.kind].is_people())
            };
            let is_value = next < end
                && (self
                    .value_at(next, end, &[])
                    .is_some_and(|(_, meaning)| meaning != Meaning::Text || text.tokens[next].kind != Kind::Word)
                    || mentions::longest(self.world, text, next..end).is_some_and(is_named)
                    || (next..end).any(|at| self.world.kind_called(&text.tokens[at].stem).is_some())
                        && text.word(at + 1) == "the");
            let is_cue = among(text.word(*at), "on at with for to from in by under as and")
                || !text.tokens[*at].is_name
                    && self.world.is_label(&text.tokens[*at].stem)
                    && self.world.kind_called(&text.tokens[*at].stem).is_none();
            // "Ted Bell in Hull" is a name and a place, where "Lunch in Hull" may be a title.
            let is_proper = (start..*at).all(|word| text.tokens[word].is_name)
                && (*at > start + 1 || text.before(start) == "named")
                && !text.tokens[*at].is_name;
            // "Falcon weighing 2 kg" and "Falcon made by Acme" go on after the name too.
            let is_figure = |token: &Token| {
                token.kind == Kind::Number
                    && token.text.parse::<u16>().map_or(true, |year| !(1900..2100).contains(&year))
            };
            let word = text.word(*at);
            let describes = (start..*at).all(|word| text.tokens[word].is_name)
                && !text.tokens[*at].is_name
                && ((word.ends_with("ing") || word == "with") && text.tokens[*at..end].iter().take(5).any(is_figure)
                    || text.word(at + 1) == "by" && (word.ends_with("ed") || among(word, "made built")));
            describes
                || is_proper && among(word, "in from who whose")
                || is_cue && (is_value || among(text.word(at + 1), "to on by"))
                || times::at(text, *at, self.world.now.datetime()).is_some()
        };
        let stop = (start + whole.map_or(1, |(length, _)| length)..end).find(brings_value);
        let is_link = |at: &usize| among(text.word(*at), "with and the a an");
        stop.map_or(end, |stop| (start + 1..stop).rfind(|at| !is_link(at)).unwrap_or(start) + 1)
    }

    /// Words that nothing is known of stay together, since they may be one name.
    fn unknown_run(&self, at: usize, end: usize) -> usize {
        let text = self.text;
        let is_unknown = |at: usize| {
            let (token, mut scratch) = (&text.tokens[at], Pending::default());
            token.is_word()
                && !self.world.is_known(&token.stem)
                && self.world.alias(&token.text).is_none()
                && text.phrase("SAID_FOR", at).is_none()
                && !crate::errand::naming::is_in("TYING", &token.stem)
                && !lexicon::has("WAY", &token.lower)
                && !lexicon::has("DEED", &token.lower)
                && mentions::longest(self.world, text, at..end).is_none()
                && self.value_at(at, end, &[]).is_none()
                && self.mark(at, end, 0, &mut scratch, &mut Vec::new()).is_none()
        };
        if is_unknown(at) {
            (at + 1..end).find(|next| text.owns[next - 1] || !is_unknown(*next)).unwrap_or(end) - at
        } else {
            1
        }
    }
}
