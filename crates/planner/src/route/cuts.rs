//! The places in speech where a new request may begin, and the filler around them.

use super::Examples;
use crate::english::verbs::{ALSO_NOUNS, act_of};
use crate::english::{among, words};
use crate::request::{Kind, Request, Span};

const NOISES: &str = "um umm uh uhh uhm er erm hmm ah";
const OPENERS: &str =
    "oh yo yeah yep well alright right actually anyway like maybe basically also plus sorry wait cheers lastly";
const FILLERS: [&str; 20] = [
    "while you're at it",
    "while youre at it",
    "while you are at it",
    "one more thing",
    "by the way",
    "do me a favor",
    "do me a favour",
    "real quick",
    "you know",
    "i mean",
    "if you can",
    "if you could",
    "when you get a chance",
    "i wanna",
    "i gotta",
    "would you mind",
    "any idea",
    "id like to",
    "i was wondering",
    "can u",
];
const CLOSERS: [&str; 14] = [
    "for me",
    "thank you",
    "as well",
    "real quick",
    "will you",
    "would you",
    "if you can",
    "please",
    "thanks",
    "too",
    "also",
    "okay",
    "oh",
    "and",
];
const SUBJECTS: &str =
    "i i'm im i've ive i'll ill it it's its we we're they he she there there's theres that's thats my this";

#[derive(Clone, Copy, PartialEq)]
pub enum Joint {
    /// The words simply run on.
    None,
    And,
    Stop,
    Then,
    ButFirst,
}

#[derive(Clone)]
pub struct Cut {
    /// Without filler.
    pub span: Span,
    pub joint: Joint,
    /// It has a verb or a question of its own.
    pub has_head: bool,
}

pub struct Speech<'a> {
    pub request: &'a Request,
    pub examples: &'a Examples,
}

impl Speech<'_> {
    /// A quotation is never a joint.
    pub fn word(&self, at: usize) -> &str {
        self.request.tokens.get(at).filter(|token| !token.is_quoted).map_or("", |token| &token.lower)
    }

    pub fn words(&self, span: &Span) -> String {
        let said = self.request.slice(span).split_whitespace();
        said.filter(|word| !among(word.trim_matches(','), NOISES)).collect::<Vec<_>>().join(" ")
    }

    fn phrase_at(&self, at: usize, phrase: &str) -> Option<usize> {
        phrase.split(' ').try_fold(0, |length, word| (self.word(at + length) == word).then_some(length + 1))
    }

    fn after_filler(&self, mut at: usize) -> usize {
        while let Some(token) = self.request.tokens.get(at) {
            let word = self.word(at);
            let is_filler = (token.kind == Kind::Punctuation && !among(word, "$ # £ €"))
                || words::LEAD_WORDS.has(word)
                || words::ADDITION.has(word)
                || (words::SEQUENCE.has(word) && (word != "next" || self.is_head(at + 1) || self.word(at + 1) == ","))
                || among(word, NOISES)
                || among(word, OPENERS);
            // A wish such as "can I hear" or "help me find" says what is wanted, and a greeting may name a routine.
            let lead_ins = words::LEAD_INS
                .iter()
                .filter(|phrase| !["good morning", "remember to", "can i", "could i"].contains(phrase));
            match FILLERS
                .iter()
                .chain(lead_ins)
                .find_map(|phrase| self.phrase_at(at, phrase))
                .or(is_filler.then_some(1))
            {
                Some(length) => at += length,
                None => break,
            }
        }
        at
    }

    fn before_filler(&self, start: usize, mut end: usize) -> usize {
        loop {
            let closer = CLOSERS
                .iter()
                .map(|phrase| (phrase, phrase.split(' ').count()))
                .find(|(phrase, length)| end > start + length && self.phrase_at(end - length, phrase).is_some());
            let is_mark =
                end > start + 1 && (among(self.word(end - 1), ", . ? ! ; : - \n") || among(self.word(end - 1), NOISES));
            match closer.map(|(_, length)| length).or(is_mark.then_some(1)) {
                Some(length) => end -= length,
                None => return end,
            }
        }
    }

    pub fn is_verb(&self, at: usize) -> bool {
        let word = self.word(at);
        !word.is_empty() && !words::FUNCTION.has(word) && (act_of(word).is_some() || self.examples.is_verb(word))
    }

    /// Any word with an object right after it, whether or not we know it for a verb.
    fn takes_object(&self, at: usize) -> bool {
        let Some(token) = self.request.tokens.get(at).filter(|token| token.is_word() && !token.is_name) else {
            return false;
        };
        let (word, next) = (token.lower.as_str(), self.word(at + 1));
        let is_inflected = ["ed", "ly"].iter().any(|ending| word.len() > 4 && word.ends_with(ending))
            || (word.ends_with('s') && !word.ends_with("ss"));
        (!token.is_function_word() || among(word, "do let help"))
            && !is_inflected
            && !among(word, SUBJECTS)
            && (among(next, "the a an my me some our this it them us up off away all these")
                || (next == "that" && self.is_verb(at)))
    }

    fn is_question(&self, at: usize) -> bool {
        let (word, next) = (self.word(at), self.word(at + 1));
        words::QUESTION.has(word)
            || among(word, "wheres hows whens whos when's")
            || ((words::AUXILIARIES.has(word) || word == "am")
                && (among(next, "i you we it there the my this that anyone everything") || self.after_filler(0) == at)
                && (word != "do" || among(next, "i you we")))
    }

    pub fn asks_for_fact(&self, at: usize) -> bool {
        let start = ["tell me about", "find out", "look up", "explain"]
            .iter()
            .any(|phrase| self.phrase_at(at, phrase).is_some());
        start || self.is_question(at + self.phrase_at(at, "tell me").unwrap_or(0))
    }

    pub fn looks_up(&self, at: usize) -> bool {
        let opening = ["tell me about", "look up"].iter().find_map(|phrase| self.phrase_at(at, phrase));
        opening.is_some_and(|length| !among(self.word(at + length), "my our the this that these what where how  a"))
    }

    pub fn opens_condition(&self, at: usize) -> bool {
        among(self.word(at), "if unless whenever")
            || (among(self.word(at), "when once") && among(self.word(at + 1), "the my i it it's its we they he she"))
            || ["as soon as", "as long as", "in case", "provided that", "only if", "only when"]
                .iter()
                .any(|phrase| self.phrase_at(at, phrase).is_some())
    }

    /// The "if" of "check if" and of a message's own words is none.
    pub fn closing_condition(&self, span: &Span) -> Option<String> {
        let is_one = |at: &usize| {
            self.opens_condition(*at)
                && !among(self.word(at - 1), "see out know me")
                && !among(self.word(at + 1), "you possible")
        };
        let asks = among(self.word(span.start), "ask check") || self.is_question(span.start);
        let start =
            (span.start + 2..span.end).find(is_one).filter(|start| !asks && !self.dictates(&(span.start..*start)))?;
        Some(self.words(&(start..span.end)))
    }

    fn wishes(&self, at: usize) -> bool {
        among(self.word(at), "i i'd id we")
            && (at + 1..at + 3).any(|verb| among(self.word(verb), "want need like wanna love can't cant"))
    }

    fn is_head(&self, at: usize) -> bool {
        self.is_verb(at)
            || self.takes_object(at)
            || self.is_question(at)
            || self.wishes(at)
            || among(self.word(at), "let don't dont never")
    }

    /// A known verb with its object, which can be nothing but a new command.
    pub fn is_plain_command(&self, at: usize) -> bool {
        (self.is_verb(at) && self.takes_object(at) && !ALSO_NOUNS.has(self.word(at)))
            || (self.is_verb(at) && among(self.word(at + 1), "me a an my"))
            || among(self.word(at), "whats what's wheres where's hows how's")
    }

    pub fn is_remark(&self, span: &Span) -> bool {
        let states = || {
            span.clone().skip(2).take(2).any(|at| among(self.word(at), "is are") && self.word(at + 1).ends_with("ing"))
        };
        among(self.word(span.start), SUBJECTS)
            && (!among(self.word(span.start), "my this") || states())
            && !self.wishes(span.start)
    }

    /// Whether the words end in something that is to be said or written down, in which anything may occur.
    pub fn dictates(&self, span: &Span) -> bool {
        let opens_content = |at: usize| {
            let word = self.word(at);
            among(word, "saying says :")
                || (word == "that" && at + 2 < span.end)
                || (word == "to" && at + 1 < span.end && self.is_head(at + 1))
                || among(word, "i'm im i'll ill we're")
        };
        (span.start + 1..span.end).any(opens_content)
    }

    pub fn refers_back(&self, span: &Span) -> bool {
        let points = |at: usize| match self.word(at) {
            // "Is it raining" and "it is late" point at nothing.
            "it" => {
                !["is", "will", "if", "make", "was", "does"].contains(&self.word(at.wrapping_sub(1)))
                    && !words::AUXILIARIES.has(self.word(at + 1))
            }
            "that" => {
                at + 1 == span.end
                    || words::PREPOSITIONS.has(self.word(at + 1))
                    || among(self.word(at + 1), "down up out")
            }
            "both" => !self.is_verb(at + 1) && (at + 1 == span.end || words::PREPOSITIONS.has(self.word(at + 1))),
            "summary" | "findings" | "number" | "numbers" => self.word(at.wrapping_sub(1)) == "the",
            word => words::ANAPHORS.has(word) && !among(word, "these those"),
        };
        span.clone().any(points) && !self.dictates(span)
    }

    /// Whether a request may begin here with no word to mark it.
    fn may_run_on(&self, start: usize, at: usize) -> bool {
        let (before, body) = (self.word(at - 1), self.after_filler(at));
        let binds = words::DETERMINERS.has(before) && !among(before, "this that all")
            || among(before, "to of for with at from about i you we they he she not if")
            || words::QUESTION.has(before)
            || words::AUXILIARIES.has(before)
            || among(before, "whats wheres hows");
        let is_embedded = self.is_question(body)
            && !self.is_plain_command(body)
            && (among(self.word(body), "which who when where") && !words::AUXILIARIES.has(self.word(body + 1))
                || words::AUXILIARIES.has(self.word(body)) && self.is_question(start) && at < start + 4)
            || self.is_question(body)
                && (among(before, "me us know out see check up") || self.is_verb(at - 1) && at < start + 2);
        let is_noun = self.is_verb(body)
            && body == at
            && !self.takes_object(body)
            && (body + 1 == self.request.tokens.len()
                || self.is_verb(body + 1)
                || among(self.word(body + 1), "and , then is"));
        let opens = self.is_verb(body)
            || self.is_question(body)
            || self.wishes(body)
            || self.takes_object(body) && among(self.word(body + 1), "a an my me some up off away")
            || (body > at + 1 && self.is_head(body));
        // As in "the switch I need to press".
        let is_last_word = body > at && body + 1 == self.request.tokens.len();
        at > start + 1
            && !is_last_word
            && !binds
            && !is_embedded
            && !is_noun
            && opens
            && !self.request.tokens[body].is_name
    }

    fn joint_at(&self, start: usize, at: usize) -> Option<Joint> {
        let (token, body) = (&self.request.tokens[at], self.after_filler(at));
        let between = || (at..body).map(|filler| self.word(filler));
        let is_sequence = between().any(|word| words::SEQUENCE.has(word) || among(word, "after once done"))
            && !words::PREPOSITIONS.has(self.word(at - 1));
        match self.word(at) {
            _ if body == self.request.tokens.len() || among(self.word(at - 1), "the a an my") => None,
            _ if between().any(|word| word == "but") && between().any(|word| word == "first") => Some(Joint::ButFirst),
            _ if is_sequence && (self.is_head(body) || between().any(|word| word == "then")) => Some(Joint::Then),
            _ if token.ends_sentence() => Some(Joint::Stop),
            "before" if self.word(at + 1) == "you" => Some(Joint::Then),
            "after" if self.word(at + 1) == "you" => Some(Joint::ButFirst),
            _ if between().any(|word| among(word, ", and & plus also")) => Some(Joint::And),
            "now" if self.is_verb(body) => Some(Joint::And),
            "but" | "so" | "oh" if self.is_head(body) => Some(Joint::And),
            _ => self.may_run_on(start, at).then_some(Joint::None),
        }
    }

    pub fn cuts(&self) -> Vec<Cut> {
        let (length, mut cuts) = (self.request.tokens.len(), Vec::new());
        let (mut start, mut joint) = (self.after_filler(0), Joint::Stop);
        // "Before you A, B" says how B is tied to A.
        let opening = [("before you", Joint::ButFirst), ("after you", Joint::Then)]
            .into_iter()
            .find(|(phrase, _)| self.phrase_at(start, phrase).is_some());
        let mut first_joint = opening.map(|(_, joint)| joint).inspect(|_| start += 2);
        while start < length {
            let next = (start + 1..length).find_map(|at| Some((at, self.joint_at(start, at)?)));
            let end = next.map_or(length, |(at, _)| at);
            cuts.push(Cut { span: start..self.before_filler(start, end), joint, has_head: self.is_head(start) });
            let is_subordinate = among(self.word(end), "before after") && self.word(end + 1) == "you";
            (start, joint) = (
                self.after_filler(if is_subordinate { end + 2 } else { end }).max(end),
                first_joint.take().or(next.map(|(_, joint)| joint)).unwrap_or(joint),
            );
        }
        cuts
    }
}
