//! The things that a request asks for, each with its topics and its values.

use super::joints::{ACTIONS, has_object, is_listed_verb, is_plain_word};
use super::topics::{self, Topics};
use crate::english::{among, words};
use crate::request::{Clause, Hit, Kind, Mood, Request, Stretch, numbers};

/// What a clause can ask to have made, where that takes several tools. A video of slides is a video.
const PRODUCTS: [&str; 4] = ["video", "slides", "audio", "blog"];

#[derive(Clone, PartialEq)]
pub(super) struct Value {
    pub kind: &'static str,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Work,
    Question,
    /// It tells of the work, or of what there is to start from.
    Remark,
    Prohibition,
}

#[derive(Clone)]
pub(super) struct Ask<'a> {
    pub words: Stretch<'a>,
    /// From the verb up to the subject of the work.
    pub head: Stretch<'a>,
    /// The topics of its verb, unless that is one like "get", which goes with any work.
    pub verb: Vec<String>,
    pub topics: Topics,
    /// What "no", "not" and "without" rule out.
    pub unwanted: Vec<String>,
    pub values: Vec<Value>,
    pub role: Role,
    pub follows: bool,
    pub condition: Option<Stretch<'a>>,
}

fn values_in(words: Stretch<'_>) -> Vec<Value> {
    let value = |at: usize| {
        let (token, before) = (&words.from(at).tokens()[0], words.until(at).trimmed("number|no"));
        let is_numbered = token.is_number_sign() || numbers::of(token).is_some_and(|_| token.kind == Kind::Number);
        let numbered =
            before.ending("TOPIC").map(|hit| hit.meaning).filter(|topic| is_numbered && among(topic, "issue pr"));
        let is_branch = token.kind == Kind::Path
            && (before.ends("branch|from|into") || words.from(at + 1).opens("branch|into"))
            && words.has("branch|pr|request")
            && !token.has_extension();
        let kind = numbered
            .or(token.is_number_sign().then_some("issue"))
            .or(is_branch.then_some("branch"))
            .or_else(|| topics::of_value(token))?;
        Some(Value {
            kind,
            text: if is_numbered { token.text.trim_start_matches('#') } else { &token.text }.to_owned(),
        })
    };
    // "owner/name#7" is a repository and one of its issues.
    let parted = |value: Value| match value.text.split_once('#') {
        Some((repository, number)) if value.kind == "repo" && number.parse::<u64>().is_ok() => {
            vec![Value { kind: "repo", text: repository.to_owned() }, Value { kind: "issue", text: number.to_owned() }]
        }
        _ => vec![value],
    };
    (words.start..words.end).filter_map(value).flat_map(parted).collect()
}

fn head_of(words: Stretch<'_>) -> Stretch<'_> {
    let opens_subject = |before: Stretch<'_>| {
        before
            .ending("TOPIC")
            .is_some_and(|hit| PRODUCTS.contains(&hit.meaning) || among(hit.meaning, "image research"))
    };
    let subject = words.rest().all("SUBJECT_MARK|that|of|on|where").find(|hit| match hit.phrase.first() {
        "that" => {
            (hit.before.is_empty() || opens_subject(hit.before))
                && !hit.after.is_empty()
                && !hit.after.opens("to|in|as|on|into")
                && !hit.after.opening("TOPIC").is_some_and(|hit| topics::is_kind(hit.meaning))
        }
        "of" | "on" | "where" if hit.phrase.len() == 1 => {
            opens_subject(hit.before)
                && !hit.after.opens("the|this|my|it|them|ERRAND_PLACE|TOPIC")
                && !hit.after.tokens().iter().any(|token| topics::of_value(token).is_some())
        }
        _ => !hit.after.is_empty(),
    });
    // All that follows such a verb is its subject.
    let takes_subject = words
        .opening("TOPIC")
        .filter(|hit| among(hit.meaning, "memory research") && !hit.after.has("into|as|->") && !hit.after.opens("and"));
    let takes_subject = takes_subject.or_else(|| words.all("TOPIC").find(|hit| hit.meaning == "recommend"));
    let subject = subject.filter(|hit| !(hit.phrase.opens("that") && words.opens("check|verify|confirm|test|send")));
    takes_subject
        .map(|hit| words.until(hit.phrase.end))
        .or(subject.map(|hit| words.until(hit.phrase.end)))
        .unwrap_or(words)
}

fn role_of(words: Stretch<'_>, mood: Mood) -> Role {
    let near = words.until(words.start + 5);
    let wishes = words
        .until(words.start + 4)
        .all("need|needs|want|like|love|wondering")
        .any(|hit| !hit.before.ends("i|we") || hit.phrase.opens("need|want"))
        || words.has("should") && words.opens("the|output|result|it");
    let is_denied = near.has("NOT_WANTED|rather") && words.opens("NOT_WANTED|i|we")
        || words.opens("leave|keep") && words.has("alone|untouched|unchanged|intact");
    let opens_as_noun = words.opens("PIC_OWNED|i|i'm|i've|i'll|you|we|we're|we've|it|it's|here|here's|there|there's|they|nobody|oops|thanks|two|three|that's");
    let is_label = words.rest().opens(":") || words.rest().rest().opens(":") && !words.rest().opens("this|that|me|it");
    let only_points = words.opens("take|use|given|using|load")
        && (words.tokens().iter().any(|token| topics::of_value(token).is_some()) && !words.opens("load")
            || words.len() < 4 && words.has("this|it|these")
            || words.ends("above|below"))
        && !words.has("to|screenshot|picture|snapshot|as");
    let opens_with_verb =
        words.opening("TOPIC").is_some_and(|hit| hit.meaning.split(' ').any(|topic| among(topic, ACTIONS)))
            && !words.rest().opens("is|are|was");
    let names_file = words
        .opening("TOPIC")
        .is_some_and(|hit| values_in(near).iter().any(|value| value.kind == hit.meaning) && hit.meaning == "audio");
    match mood {
        _ if (mood == Mood::Prohibition || is_denied)
            && words.opening("TOPIC").is_none_or(|hit| hit.meaning != "memory") =>
        {
            Role::Prohibition
        }
        _ if words.opening("TOPIC").is_some_and(|hit| hit.meaning == "memory") => Role::Work,
        _ if names_file || words.opens("before|rather") || words.tokens().iter().all(|token| !token.is_word()) => {
            Role::Remark
        }
        Mood::Question => Role::Question,
        _ if wishes && !words.has("because") => Role::Work,
        _ if is_label && !words.opening("TOPIC").is_some_and(|hit| among(hit.meaning, "memory research run"))
            || only_points =>
        {
            Role::Remark
        }
        _ if opens_as_noun
            || !opens_with_verb
                && mood != Mood::Command
                && near.has("is|are|was|were|has|have|got|keeps|fails|crashes") =>
        {
            Role::Remark
        }
        _ if words.opens("from|in|on|at|for|while") && mood != Mood::Command && !words.has("go|type") => Role::Remark,
        _ if words.opens("ANY_WORK") && !words.opens("a|an|i|we")
            || is_listed_verb(words) && !words.opens("new") && is_plain_word(words) =>
        {
            Role::Work
        }
        _ if has_object(words) && is_plain_word(words) => Role::Work,
        // With no verb, only the name of something that can be made or done asks for it.
        _ if near
            .all("TOPIC")
            .any(|hit| PRODUCTS.contains(&hit.meaning) || among(hit.meaning, "narrate cite screenshot"))
            && !near.has("sent|said") =>
        {
            Role::Work
        }
        _ if words.rest().opens("TOPIC") && mood == Mood::Command => Role::Work,
        _ => Role::Remark,
    }
}

impl<'a> Ask<'a> {
    pub fn of(request: &'a Request, clause: &Clause) -> Self {
        let words = Stretch::of(request, clause.span.clone());
        let after_place = words.find(",|-").filter(|hit| {
            hit.before.len() == 1 || hit.before.opens("in|on|at|from|inside|for|using|with") && hit.before.len() < 6
        });
        let is_noted = words.opening("TOPIC").is_some_and(|hit| hit.meaning == "memory");
        let start = after_place.map(|hit| hit.after.start).or(clause.verb).filter(|_| !is_noted).unwrap_or(words.start);
        let is_adverb = words.from(start).first().ends_with("ly") && is_listed_verb(words.from(start + 1));
        let start = start + usize::from(is_adverb);
        let (head, role) = (head_of(words.from(start)), role_of(words.from(start), clause.mood));
        let denials = words.all("NOT_WANTED").filter(|hit| !words.from(hit.phrase.start).opens("TOPIC"));
        let denied: Vec<Stretch<'_>> = denials.map(|hit| hit.after.before(",|but|and|just|.|;")).collect();
        let is_silent = topics::in_order(words).iter().any(|topic| topic == "silent");
        let sound = is_silent.then(|| "narrate".to_owned());
        let unwanted: Vec<String> = denied.iter().flat_map(|words| topics::in_order(*words)).chain(sound).collect();
        let (mut topics, values) = (Topics::default(), values_in(words));
        topics.add(topics::in_order(words.from(head.end)), 0.1);
        topics.add(topics::in_order(words.until(start)), 0.8);
        // The words that say what is wanted come first, and the end of a clause says what form it is to have.
        for (topic, at) in topics::in_order(head).into_iter().zip(0u8..40) {
            topics.add([topic], 5.0 / (5.0 + f32::from(at.saturating_sub(1))));
        }
        if head.opens("ANY_WORK") && head.opening("TOPIC").is_some_and(|hit| hit.phrase.len() == 1) {
            let later = topics::in_order(head.rest());
            let own = topics::in_order(head.until(head.start + 1));
            topics.0.extend(own.into_iter().filter(|topic| !later.contains(topic)).map(|topic| (topic, 0.5)));
        }
        topics.add(
            words
                .from(head.end)
                .all("with|as|into|using|,")
                .flat_map(|hit| topics::in_order(hit.after))
                .filter(|topic| among(topic, "narrate cite template stock")),
            0.6,
        );
        topics.add(values.iter().map(|value| value.kind), 0.8);
        topics.0.retain(|topic, _| !unwanted.contains(topic) || role == Role::Prohibition);
        let verb = head.opening("TOPIC").map_or(head.until(head.start + 1), |hit| hit.phrase);
        let has_verb =
            role == Role::Work && (verb.len() > 1 || !verb.opens("ANY_WORK") && !words::QUESTION.has(verb.first()));
        let verb = if has_verb { topics::in_order(verb) } else { Vec::new() };
        let condition =
            clause.condition.as_ref().map(|(span, _)| Stretch::of(request, span.start.saturating_sub(1)..span.end));
        Self { words, head, verb, topics, unwanted, values, role, follows: clause.follows, condition }
    }

    /// The clause for each of its objects, as in "list the issues and the pull requests".
    pub fn by_objects(&self) -> Vec<Self> {
        let joints = self.head.all("and|,").map(|hit| hit.phrase.start);
        let bounds: Vec<usize> = [self.head.start].into_iter().chain(joints).chain([self.head.end]).collect();
        let piece = |pair: &[usize]| {
            let (head, mut topics) = (self.head.from(pair[0]).until(pair[1]), Topics::default());
            topics.add(topics::in_order(head).into_iter().chain(self.verb.iter().cloned()), 1.0);
            topics.add(self.values.iter().map(|value| value.kind), 0.8);
            Self { head, topics, ..self.clone() }
        };
        bounds.windows(2).filter(|pair| pair[1] > pair[0] + 1).map(piece).collect()
    }

    pub fn has_verb(&self, topics: &str) -> bool {
        self.verb.iter().any(|topic| among(topic, topics))
    }

    /// Whether its verb fits work of many kinds, so that its object has to say which.
    pub fn has_vague_verb(&self) -> bool {
        self.verb.iter().all(|topic| among(topic, "make read write list check history file blog test form"))
    }

    /// What the work is to be about, or to say.
    pub fn subject(&self) -> Option<&'a str> {
        let mut quoted = self.words.tokens().iter().filter(|token| token.kind == Kind::Text);
        let (only, rest) = (
            quoted.next().filter(|_| quoted.next().is_none()),
            self.words.from(self.head.end).past("that|:|,").trimmed("please"),
        );
        let is_pointer = self.has_verb("research")
            && (self.head.has("it|homework") || rest.unexplained("first|web|online|properly").is_empty())
            || rest.len() < 3 && rest.opens("it|this|that|them|these") && !rest.rest().has("PIC_NEW");
        only.map(|token| token.text.as_str()).or(Some(if self.head.ends(":") {
            rest.text_with_marks()
        } else {
            rest.text()
        })
        .filter(|subject| !subject.is_empty() && !is_pointer))
    }

    /// The words after the verb.
    pub fn object(&self) -> &'a str {
        let words = self.words.from(self.head.start);
        let object = words.opening("TOPIC").map_or(words, |hit| hit.after).past("me|that|on|,");
        if self.has_verb("research") { object.before("->|→|,").text() } else { object.text_with_marks() }
    }

    pub fn refers_back(&self) -> bool {
        let is_kind = |words: Stretch<'_>| words.opening("TOPIC").is_some_and(|hit| topics::is_kind(hit.meaning));
        self.words.has("it|them|its|their|those|EARLIER_RESULT")
            || self.words.all("that|this|these").any(|hit| hit.after.is_empty() || hit.after.opens("to|in|as|into|on"))
            || self.head.all("the").any(|hit| is_kind(hit.after))
    }

    /// The kinds of content that it speaks of as being there, as in "this PDF" and "my finished slides".
    pub fn kinds_at_hand(&self) -> Vec<&'static str> {
        let named = self.head.all("this|these|the|my|that|our").flat_map(|hit| {
            let phrase = hit.after.until(hit.after.start + 4).before("PIC_LINK|PIC_NEW|and|,");
            phrase.all("TOPIC").map(|hit| hit.meaning).filter(|kind| topics::is_kind(kind))
        });
        let is_pasted = self.words.has("above|below|pasted")
            || self.words.tokens().iter().any(|token| token.is_quoted && token.text.len() > 60)
            || self.words.find(":").is_some_and(|hit| hit.after.len() > 5 || hit.before.has("this"));
        let is_markup = self.words.text().contains("</") || self.words.text().to_lowercase().contains("html/");
        named.chain(is_pasted.then_some("text")).chain(is_markup.then_some("composition")).collect()
    }

    /// What it asks to have made, where that takes a recipe.
    pub fn product(&self) -> Option<&'static str> {
        let is_made = |words: Stretch<'_>| {
            let said =
                topics::in_order(words.until(self.head.end).before("from|out|of|using|based|at|for|around|NOT_WANTED"));
            let is_narrated = said.iter().any(|topic| topic == "slides") && self.topics.has("narrate");
            let found = PRODUCTS.into_iter().find(|product| said.iter().any(|topic| topic == product));
            found
                .map(|product| if is_narrated { "video" } else { product })
                .filter(|_| !said.iter().any(|topic| among(topic, "project composition")))
        };
        let result = self
            .head
            .all("into|as|to|be|->")
            .filter(|hit| hit.after.opens("PIC_NEW|slides|audio|video|narrated") || hit.phrase.opens("->"))
            .filter_map(|hit| is_made(hit.after))
            .last();
        let is_making = self
            .verb
            .iter()
            .all(|topic| !among(topic, ACTIONS) || among(topic, "make write audience narrate research scrape cite"));
        let wanted = || self.head.all("PIC_NEW|me|something").find_map(|hit| is_made(hit.after));
        let bare = || {
            is_made(self.head)
                .filter(|_| !self.head.until(self.head.start + 3).has("PIC_OWNED") || self.has_verb("write make audio"))
                .filter(|_| !self.head.opens("post"))
        };
        let is_other_work = self.topics.weight("promote") > 0.5 || self.values.iter().any(|value| value.kind == "http");
        let is_advice = self.topics.weight("recommend") > 0.2;
        result
            .filter(|_| !self.has_verb("save attach publish outline") && !is_advice)
            .or_else(|| wanted().or_else(bare).filter(|_| is_making && !is_other_work && !is_advice))
    }

    /// Whether something is to be sent in a way that no tool can.
    pub fn is_by_hand(&self) -> bool {
        self.has_verb("send email blog")
            && self.words.all("by").any(|hit| hit.after.until(hit.after.start + 2).has("post|courier|hand"))
    }

    /// The service or the errand that it names, where a tool must name that too.
    pub fn errand(&self) -> Option<Stretch<'a>> {
        let is_its_subject = self.has_verb("research scrape screenshot cite memory render")
            || self.product().is_some() && !self.refers_back();
        let is_outside_subject =
            |hit: &Hit<'_>| hit.phrase.start < self.head.end || hit.after.is_empty() && hit.before.ends("my|our");
        let place = self.words.all("ERRAND_PLACE").filter(is_outside_subject).find(|hit| {
            let is_led_to = hit.before.from(hit.before.end.saturating_sub(3)).has("on|to|in|into|my|our|the|via|a");
            is_led_to
                && !is_its_subject
                && !hit.after.opens("style|video|intro|short|explainer")
                && !hit.before.ends("for")
        });
        let is_sent = self.verb.iter().all(|topic| among(topic, "send save file publish blog")) && !is_its_subject;
        let service =
            self.head.all("on|via|through|with|into|in").filter(|_| is_sent).map(|hit| hit.after.past("my|our")).find(
                |after| {
                    let is_name = after.tokens().first().is_some_and(|token| token.is_name && token.is_word());
                    is_name
                        && !after.opens("TOPIC|MONTH|monday|tuesday|wednesday|thursday|friday|saturday|sunday")
                        && after.rest().unexplained("please").is_empty()
                        && !self.words.has("desktop|field|form")
                },
            );
        let has_address = self
            .values
            .iter()
            .any(|value| among(value.kind, "email http") || value.kind == "page" && self.head.opens("call|submit"));
        let verb = self.head.opening("ERRAND").filter(|hit| {
            let is_other_sense = hit.after.opens("with|by|of") || self.head.opens("REPORTING");
            self.role == Role::Work && !has_address && !is_other_sense && !self.topics.has("desktop")
        });
        place.or(verb).map(|hit| hit.phrase).or(service)
    }
}
