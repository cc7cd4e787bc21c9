//! The things that a request asks for, each with its topics and its values.

use super::topics::{self, Topics};
use crate::english::among;
use crate::english::verbs::act_of;
use crate::request::{Clause, Joint, Kind, Mood, Request, Stretch, Token, numbers};

/// Topics whose words are mostly verbs.
const ACTIONS: &str = "make read search scrape research cite screenshot click form launch send email save delete replace run commit \
    push comment solve publish render check attach promote memory clone compute write list narrate parse outline audience test";

#[derive(Clone)]
pub(super) struct Value {
    pub kind: &'static str,
    pub text: String,
}

#[derive(Clone)]
pub(super) struct Ask<'a> {
    pub words: Stretch<'a>,
    /// Without the subject of the work.
    pub head: Stretch<'a>,
    pub topics: Topics,
    pub values: Vec<Value>,
    pub mood: Mood,
    pub follows: bool,
    pub condition: Option<Stretch<'a>>,
}

fn opens_action(words: Stretch<'_>) -> bool {
    let is_listed = words.opening("TOPIC").is_some_and(|hit| hit.meaning.split(' ').any(|topic| among(topic, ACTIONS)));
    is_listed || words.opens("ERRAND|REPORTING|let") || act_of(words.first()).is_some()
}

pub(super) fn begins_clause(request: &Request, joint: &Joint) -> bool {
    let all = Stretch::of(request, 0..request.tokens.len());
    let (between, next) = (all.from(joint.between.start).until(joint.between.end), all.from(joint.between.end));
    let takes_object = next.rest().opens("PIC_OWNED|PIC_NEW|it|them|me|for|up|out|whatever")
        || next.rest().tokens().first().is_none_or(|token| token.is_value() || token.is_name || token.kind == Kind::Punctuation);
    let is_dictated = all.from(joint.opening).until(between.start).has("saying|:|asking") && !between.has("then|.|;");
    (joint.is_grammatical || between.has("and|,|then") && opens_action(next) && takes_object) && !is_dictated && !between.opens(":")
        || between.tokens().iter().any(Token::ends_sentence)
}

fn values_in(words: Stretch<'_>) -> Vec<Value> {
    let value = |at: usize| {
        let (token, before) = (&words.from(at).tokens()[0], words.until(at).trimmed("number|no"));
        let number = token.text.trim_start_matches('#');
        let is_numbered = token.is_number_sign() || numbers::of(token).is_some_and(|_| token.kind == Kind::Number);
        let numbered = before.ending("TOPIC").map(|hit| hit.meaning).filter(|topic| is_numbered && among(topic, "issue pr"));
        let kind = numbered.or(token.is_number_sign().then_some("issue")).or_else(|| topics::of_value(token))?;
        Some(Value { kind, text: if is_numbered { number } else { &token.text }.to_owned() })
    };
    (words.start..words.end).filter_map(value).collect()
}

impl<'a> Ask<'a> {
    pub fn of(request: &'a Request, clause: &Clause) -> Self {
        let words = Stretch::of(request, clause.span.clone());
        let subject = words.rest().all("SUBJECT_MARK|that|of|on").find(|hit| match hit.phrase.first() {
            "that" => hit.before.is_empty() && !hit.after.is_empty() && !hit.after.opens("to|in|as|on|into"),
            "of" | "on" if hit.phrase.len() == 1 => {
                let is_shown = hit.before.ending("TOPIC").is_some_and(|hit| among(hit.meaning, "image video audio slides blog"));
                is_shown && !hit.after.opens("PIC_OWNED|it") && !hit.after.tokens().iter().any(Token::is_value)
            }
            _ => !hit.after.is_empty(),
        });
        let head = subject.map_or(words, |hit| words.until(hit.phrase.end));
        let (mut topics, values) = (Topics::default(), values_in(words));
        topics.add(topics::in_order(words.from(head.end)), 0.1);
        // The words that say what is wanted come first.
        for (topic, at) in topics::in_order(head).into_iter().zip(0u8..40) {
            topics.add([topic], 5.0 / (5.0 + f32::from(at.saturating_sub(1))));
        }
        topics.add(values.iter().map(|value| value.kind), 0.8);
        let mood = match clause.mood {
            Mood::Statement | Mood::Wish if opens_action(words) && !words.rest().opens(":") && !words.opens("PIC_OWNED") => Mood::Command,
            Mood::Wish if !words.opens("i|i'd|we|i'm") && (words.opens("NOT_WANTED") || words.has(":")) => Mood::Statement,
            mood => mood,
        };
        let condition = clause.condition.as_ref().map(|(span, _)| Stretch::of(request, span.start.saturating_sub(1)..span.end));
        Self { words, head, topics, values, mood, follows: clause.follows, condition }
    }

    /// What the work is to be about, or to say.
    pub fn subject(&self) -> Option<&'a str> {
        let quoted = self.words.tokens().iter().find(|token| token.kind == Kind::Text).map(|token| token.text.as_str());
        quoted.or(Some(self.words.from(self.head.end).text()).filter(|subject| !subject.is_empty()))
    }

    /// The words after the verb.
    pub fn object(&self) -> &'a str {
        self.words.opening("TOPIC").map_or(self.words, |hit| hit.after).past("me|that|on|,").text()
    }

    pub fn refers_back(&self) -> bool {
        let is_pointer = |at: usize| among(self.head.from(at).first(), "it them its their this those these") || self.head.from(at).first() == "that" && self.head.from(at + 1).opens("to|in|as|into|on");
        (self.head.start..self.head.end).any(is_pointer) || self.head.ends("that") && self.head.len() == self.words.len()
            || self.head.all("the").any(|hit| hit.after.opening("TOPIC").is_some_and(|hit| topics::is_kind(hit.meaning)))
    }

    /// The service or the errand that it names, where a tool must name that too.
    pub fn errand(&self) -> Option<Stretch<'a>> {
        let place = self.head.all("ERRAND_PLACE").find(|hit| hit.before.from(hit.before.end.saturating_sub(3)).has("on|to|in|into|my|our|the|via") && !hit.after.opens("style|video|post|intro"));
        let verb = self.head.opening("ERRAND").filter(|_| self.mood == Mood::Command && self.values.iter().all(|value| !among(value.kind, "email http")));
        let noun = self.head.all("alarm|meeting|reminder|flight|sms").next().filter(|_| self.values.is_empty() && self.head.opens("set|move|put|add|send|get|find"));
        place.or(verb).or(noun).map(|hit| hit.phrase)
    }
}
