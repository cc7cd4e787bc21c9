//! Finds the separate things that a request says, and the order in which they are meant.

use super::{Kind, Span, Token};
use crate::english::verbs::{ALSO_NOUNS, Act, act_of, act_of_stem};
use crate::english::{among, words};
use crate::lexicon;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mood {
    /// "Send the report."
    Command,
    /// "What time is it?"
    Question,
    /// "I need a hotel", or a bare "weather in Oslo".
    Wish,
    /// "The wall is 30 feet long", which asks for nothing.
    Statement,
    /// "Do not send it."
    Prohibition,
}

#[derive(Clone, Debug)]
pub struct Clause {
    /// Without the polite opening.
    pub span: Span,
    pub mood: Mood,
    pub verb: Option<usize>,
    pub act: Option<Act>,
    /// It is to be done only after the clause before it.
    pub follows: bool,
    /// The words after "if" or "unless", and whether they must be true.
    pub condition: Option<(Span, bool)>,
    /// The parts between commas and "and", each of which may name a thing of its own.
    pub pieces: Vec<Span>,
}

impl Clause {
    pub fn asks(&self) -> bool {
        matches!(self.mood, Mood::Command | Mood::Question | Mood::Wish)
    }
}

struct Reader<'a>(&'a [Token]);

/// How a stretch of words is tied to its neighbours.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    None,
    /// "A after B": this one comes before the one that was written before it.
    EarlierThanLast,
    /// "After A, B".
    EarlierThanNext,
    /// "Before A, B".
    LaterThanNext,
}

/// A place where a further clause could begin.
pub struct Joint {
    /// The first word of the clause so far.
    pub opening: usize,
    /// The connectives and courtesies between the two. Where words only run on, there are none.
    pub between: Span,
    /// The grammar alone would begin a clause here.
    pub is_grammatical: bool,
    /// A condition, a prohibition or an "after you ..." begins here.
    pub opens_dependent: bool,
    /// The clause so far is a condition.
    pub is_in_condition: bool,
}

/// Says where clauses begin, for a caller that knows more of the subject than the grammar does.
pub type Judge<'a> = &'a dyn Fn(&[Token], &Joint) -> bool;

impl Reader<'_> {
    fn starts(&self, judge: Option<Judge<'_>>) -> Vec<usize> {
        let (mut starts, mut at) = (vec![0], 1);
        while at < self.0.len() {
            let start = starts[starts.len() - 1];
            let (opening, body) = (self.body_start(start, at), self.body_start(at, self.0.len()));
            match judge {
                _ if opening == at => {}
                None => starts.extend(self.starts_clause(start, at).then_some(at)),
                Some(_) if body == self.0.len() => break,
                Some(judge) => {
                    let own = (at..=body).find(|next| self.starts_clause(start, *next));
                    let is_dependent = self.condition_at(body).is_some() || self.is_prohibition(body);
                    let joint = Joint {
                        opening,
                        between: at..body,
                        is_grammatical: own.is_some(),
                        opens_dependent: is_dependent || self.subordinate_verb(body).is_some(),
                        is_in_condition: self.condition_at(opening).is_some(),
                    };
                    starts.extend(judge(self.0, &joint).then(|| own.unwrap_or(at)));
                    at = body;
                }
            }
            at += 1;
        }
        starts
    }
}

pub(super) fn split(tokens: &[Token], judge: Option<Judge<'_>>) -> Vec<Clause> {
    let reader = Reader(tokens);
    let mut starts = reader.starts(judge);
    starts.push(tokens.len());
    let (mut clauses, mut pending, mut last_tie): (Vec<Clause>, Option<(Span, bool)>, Tie) =
        (Vec::new(), None, Tie::None);
    for span in starts.windows(2).map(|pair| pair[0]..pair[1]) {
        let Some((mut clause, tie)) = reader.clause(&span) else { continue };
        if let Some((start, holds)) =
            reader.condition_at(clause.span.start).filter(|(start, _)| *start < clause.span.end)
        {
            // In "do this, if so, and do that" the condition stands between commas, and is about what came before.
            let trails = (span.start..clause.span.start).all(|at| reader.word(at) == ",")
                && tokens[span.end..].iter().find(|token| token.text != ",").is_some_and(|next| next.lower == "and");
            let condition = Some((start..clause.span.end, holds));
            match clauses.last_mut().filter(|last| trails && last.condition.is_none()) {
                Some(last) => last.condition = condition,
                None => pending = condition,
            }
            continue;
        }
        let last = clauses.last();
        let shares_condition = reader.word(span.start) == "and"
            && last.is_some_and(|last| last.condition.as_ref().is_some_and(|(words, _)| words.start < last.span.start));
        let inherited = last.and_then(|last| last.condition.clone());
        let otherwise = inherited
            .clone()
            .filter(|_| (span.start..clause.span.start).any(|at| among(reader.word(at), "otherwise else")));
        clause.condition = clause
            .condition
            .or(pending.take())
            .or(otherwise.map(|(words, holds)| (words, !holds)))
            .or(inherited.filter(|_| shares_condition));
        // "Do not move or delete it" forbids both.
        if reader.word(span.start) == "or" && last.is_some_and(|last| last.mood == Mood::Prohibition) {
            clause.mood = Mood::Prohibition;
        }
        clause.follows |= last_tie == Tie::EarlierThanNext;
        match clauses.len().checked_sub(1).filter(|_| tie == Tie::EarlierThanLast || last_tie == Tie::LaterThanNext) {
            Some(last) => {
                clause.follows = std::mem::replace(&mut clauses[last].follows, true);
                clauses.insert(last, clause);
            }
            None => clauses.push(clause),
        }
        last_tie = tie;
    }
    // A condition with nothing after it belongs to what came before.
    if let Some(last) = clauses.last_mut().filter(|_| pending.is_some()) {
        last.condition = pending;
    }
    // What comes before ", then" is an action, even if no list holds its verb. So is "proofread a.txt and ...".
    for at in 1..clauses.len() {
        let (between, first) = (clauses[at - 1].span.end..clauses[at].span.start, clauses[at - 1].span.start);
        let acts_on_file = tokens.get(first + 1).is_some_and(|next| matches!(next.kind, Kind::Path | Kind::Glob))
            && !["FILE", "FOLDER"].iter().any(|class| lexicon::has(class, reader.word(first)))
            && !clauses[at - 1].span.clone().any(|word| words::AUXILIARIES.has(reader.word(word)));
        let is_chained = (acts_on_file || between.clone().any(|word| reader.word(word) == "then"))
            && !between.clone().any(|mark| tokens[mark].ends_sentence());
        let may_be_verb = tokens[first].is_word() && !tokens[first].is_function_word() && !tokens[first].is_name;
        if clauses[at - 1].mood == Mood::Statement && is_chained && may_be_verb {
            (clauses[at - 1].mood, clauses[at - 1].verb) = (Mood::Command, Some(first));
        }
    }
    if !clauses.iter().any(Clause::asks) {
        clauses
            .iter_mut()
            .filter(|clause| clause.mood == Mood::Statement)
            .take(1)
            .for_each(|clause| clause.mood = Mood::Wish);
    }
    clauses
}

impl Reader<'_> {
    /// Quotations and names are never connectives.
    fn word(&self, at: usize) -> &str {
        self.0.get(at).filter(|token| !token.is_quoted).map_or("", |token| &token.lower)
    }

    fn phrase_length(&self, at: usize, phrase: &str) -> Option<usize> {
        phrase.split(' ').try_fold(0, |length, word| (self.word(at + length) == word).then_some(length + 1))
    }

    /// Skips connectives, courtesies and the marks of a numbered list.
    fn body_start(&self, mut at: usize, end: usize) -> usize {
        while at < end {
            let (word, token) = (self.word(at), &self.0[at]);
            let is_list_number = token.kind == Kind::Number && token.text.len() < 3 && among(self.word(at + 1), ". )");
            // In "first five lines" and "next week's" the word is a part of what is asked for.
            let is_counting = among(word, "first next")
                && self.word(at.wrapping_sub(1)) != "but"
                && self.0.get(at + 1).is_some_and(|next| {
                    let is_command =
                        act_of(&next.lower).is_some() && self.is_verb(at + 1, !lexicon::has("COMMIT", &next.lower));
                    next.kind != Kind::Punctuation
                        && (!next.is_function_word() || next.lower == "on")
                        && !is_command
                        && !self.is_verb(at + 1, false)
                });
            if is_counting {
                break;
            }
            let is_filler = words::LEAD_WORDS.has(word)
                || words::SEQUENCE.has(word)
                || words::ADDITION.has(word)
                || among(word, "or otherwise else");
            // "Let me read" is "read", whereas "let me know" and "let me see" are verbs of their own.
            let lets = self.phrase_length(at, "let me").filter(|length| {
                let verb = self.0.get(at + length).map_or("", |verb| verb.lower.as_str());
                act_of(verb).is_some() && !among(verb, "know see look")
            });
            let aside = || lexicon::phrases_at("ASIDE", &self.0[at..]).next().map(|(length, _)| length);
            let lead_in =
                words::LEAD_INS.iter().find_map(|phrase| self.phrase_length(at, phrase)).or(lets).or_else(aside);
            match lead_in.or((token.kind == Kind::Punctuation || is_list_number || is_filler).then_some(1)) {
                Some(length) => at += length,
                None => break,
            }
        }
        at.min(end)
    }

    /// Whether a command starts here. A word that no list holds is a verb if an object plainly follows it.
    fn is_verb(&self, at: usize, opens_sentence: bool) -> bool {
        let Some(token) = self.0.get(at).filter(|token| token.is_word() && !token.is_name && !token.is_function_word())
        else {
            return false;
        };
        let next = self.word(at + 1);
        let has_object = words::DETERMINERS.has(next) || words::PRONOUNS.has(next);
        let has_value = self.0.get(at + 1).is_some_and(|next| {
            next.is_quoted || matches!(next.kind, Kind::Path | Kind::Url | Kind::Email | Kind::Glob)
        });
        match act_of(&token.lower) {
            Some(_) if opens_sentence || !ALSO_NOUNS.has(&token.lower) => true,
            Some(act) => {
                has_object
                    || has_value
                    || among(next, "for with to up out")
                    || (act == Act::Look && !among(next, "of is"))
                    || (lexicon::has("INTRANSITIVE", &token.lower) && next != "of")
            }
            None if lexicon::has("PLAIN_VERB", &token.lower) => true,
            None => {
                let is_inflected = ["ed", "ing", "ly"]
                    .iter()
                    .any(|ending| token.lower.ends_with(ending) && token.lower.len() > ending.len() + 2)
                    || (token.lower.ends_with('s') && !token.lower.ends_with("ss"));
                // Later in a request, "remember that" only adds a detail to what has been asked.
                (has_object && !is_inflected && next != "that")
                    || (words::NOTING.has(&token.lower) && at == self.body_start(0, at + 1))
            }
        }
    }

    /// Where the words of a condition that is introduced here begin, and whether they must be true.
    fn condition_at(&self, at: usize) -> Option<(usize, bool)> {
        let (length, meaning) = lexicon::phrases_at("CONDITION", self.0.get(at..)?).next()?;
        // "When is it?" asks, and "when it's 6pm in Tokyo" gives a time.
        let mut rest = (at + length..self.0.len()).take_while(|next| !self.0[*next].ends_sentence());
        let is_other_when = self.word(at + length - 1) == "when"
            && (words::AUXILIARIES.has(self.word(at + length))
                || among(self.word(at + length), "to done you")
                || rest.any(|next| self.0[next].kind == Kind::Time));
        let is_adjective = self.word(at) == "provided"
            && at > 0
            && !among(self.word(at - 1), ", but")
            && !among(self.word(at + length), "there it the");
        (!is_other_when && !is_adjective).then_some((at + length, meaning == "holds"))
    }

    fn is_gerund(&self, at: usize) -> bool {
        self.word(at).ends_with("ing") && act_of_stem(&self.0[at].stem).is_some()
    }

    /// The verb of "after reading", "before you send" or "once you have read".
    fn subordinate_verb(&self, at: usize) -> Option<usize> {
        let verb = (at + 1..self.0.len()).find(|next| !among(self.word(*next), "you you've we have are first"))?;
        let has_object = words::DETERMINERS.has(self.word(verb + 1)) || among(self.word(verb + 1), "it them");
        let takes_object =
            has_object && self.0[verb].is_word() && !self.0[verb].is_name && !self.0[verb].is_function_word();
        let is_verb = self.is_gerund(verb)
            || (takes_object && (verb > at + 1 || self.word(verb).ends_with("ing") && self.word(verb + 1) != "this"))
            || (verb > at + 1 && self.0[verb].is_word() && act_of_stem(&self.0[verb].stem).is_some());
        (among(self.word(at), "after before once") && is_verb).then_some(verb)
    }

    fn is_prohibition(&self, at: usize) -> bool {
        ["don't", "dont", "do not", "never", "no need to"].iter().any(|phrase| self.phrase_length(at, phrase).is_some())
            || (self.word(at) == "without" && at + 1 < self.0.len() && self.is_gerund(at + 1))
    }

    fn is_question(&self, at: usize) -> bool {
        words::QUESTION.has(self.word(at))
    }

    /// Whether ", run it" or "then run it" is still to come after a verb that a text is said to contain.
    fn ends_condition_later(&self, condition: usize, at: usize) -> bool {
        let mut rest = (at..self.0.len()).take_while(|next| !self.0[*next].ends_sentence());
        (condition..at).any(|earlier| words::HOLDING.has(self.word(earlier)))
            && rest.any(|next| among(self.word(next), ", then"))
    }

    fn starts_clause(&self, start: usize, at: usize) -> bool {
        let (word, before) = (self.word(at), &self.0[at - 1]);
        if before.ends_sentence() && !before.is_quoted && !(before.text == "." && at > 1 && self.word(at - 2) == "no") {
            return true;
        }
        let body = self.body_start(at, self.0.len());
        let is_joint = among(word, ", and but or then & : also plus otherwise")
            && !(word == "then" && words::PREPOSITIONS.has(&before.lower));
        if !is_joint {
            // "If there are any save them" has no comma.
            let condition = self.body_start(start, at);
            let is_consequence = self
                .condition_at(condition)
                .is_some_and(|(words, _)| at > words + 1 || self.word(words) == "so" && at > words)
                && act_of(word).is_some()
                && self.is_verb(at, false)
                && !among(&before.lower, "to i you we they can not")
                && !words::HOLDING.has(&before.lower)
                && !self.ends_condition_later(condition, at);
            let follows_outcome = self.condition_at(condition).is_some()
                && lexicon::has("PASS", &before.lower)
                && lexicon::has("PROGRAM", word);
            return is_consequence
                || follows_outcome
                || word == "because"
                || self.subordinate_verb(at).is_some()
                || (word == "without" && self.is_prohibition(at));
        }
        let opening = self.body_start(start, at);
        // "In README.md, change a to b" is one clause.
        if word == ","
            && words::PREPOSITIONS.has(self.word(opening))
            && at - opening <= 4
            && self.subordinate_verb(opening).is_none()
        {
            return false;
        }
        let skipped = |set: &crate::english::WordSet| (at..body).any(|filler| set.has(self.word(filler)));
        let has_courtesy = (at..body).any(|filler| among(self.word(filler), "you i please that"));
        // "Create and switch to a branch" has two verbs for one object, and each gets a clause.
        let opens_condition = self.condition_at(body).is_some()
            && !self.is_courtesy(body)
            && (word != ","
                || self.0[body..].iter().any(|token| token.text == ",")
                || (body + 2..self.0.len()).any(|later| {
                    act_of(self.word(later)).is_some()
                        && self.is_verb(later, false)
                        && !among(self.word(later - 1), "to i you we they can not")
                }));
        let ends_condition = self.condition_at(opening).is_some() && word == ",";
        let continues_gerund = body < self.0.len() && self.is_gerund(body) && self.is_gerund(opening) && word == "and";
        let asks_anew = self.is_question(body)
            && !(word == "," && among(self.word(body), "which where who whose when"))
            && word != ":";
        let is_own_sentence = among(self.word(body), "i i'm i'd") && word != ":"
            || word == "," && among(self.word(body), "we we're it's its they're because cause") && !ends_condition;
        self.is_verb(body, ends_condition || skipped(&words::SEQUENCE) || has_courtesy)
            || self.is_prohibition(body)
            || self.subordinate_verb(body).is_some()
            || (skipped(&words::SEQUENCE) && !among(self.word(body), "day days week month year"))
            || (skipped(&words::ADDITION) && word != "also")
            || [opens_condition, continues_gerund, asks_anew, is_own_sentence].contains(&true)
    }

    fn clause(&self, whole: &Span) -> Option<(Clause, Tie)> {
        let (mut start, mut end) = (self.body_start(whole.start, whole.end), whole.end);
        while end > start
            && (self.0[end - 1].kind == Kind::Punctuation || among(self.word(end - 1), "please thanks too"))
        {
            end -= 1;
        }
        if start == end {
            return None;
        }
        let opening: Vec<&str> = (whole.start..start).map(|at| self.word(at)).collect();
        let opens_sentence = whole.start == 0 || self.0[whole.start - 1].ends_sentence();
        let mut follows =
            opening.iter().any(|word| words::SEQUENCE.has(word) || among(word, "after once done following"));
        let is_first = opening.contains(&"first")
            || (self.word(end - 1) == "first"
                && self.word(end.saturating_sub(2)) != "the"
                && !self.is_prohibition(start));
        let mut tie = if opening.contains(&"but") && is_first { Tie::EarlierThanLast } else { Tie::None };
        let subordinate = self.subordinate_verb(start).filter(|verb| *verb < end);
        if let Some(verb) = subordinate {
            let leads = opens_sentence || opening.iter().any(|word| among(word, "and then but"));
            match (self.word(start) == "before", leads) {
                (true, true) => tie = Tie::LaterThanNext,
                (true, false) => follows = true,
                (false, true) => tie = Tie::EarlierThanNext,
                (false, false) => tie = Tie::EarlierThanLast,
            }
            start = verb;
        } else if self.phrase_length(start, "before that").is_some() {
            (tie, start) = (Tie::EarlierThanLast, self.body_start(start + 2, end));
        }
        let condition = self.trailing_condition(start, end);
        end = condition.as_ref().map_or(end, |(at, ..)| *at);
        let condition = condition.map(|(_, words, holds)| (words, holds));
        while end > start + 1 && among(self.word(end - 1), ", but") {
            end -= 1;
        }
        let wishes =
            |at: usize| among(self.word(at), "need want like looking interested curious wondering require know");
        let is_gerund = start < end && self.is_gerund(start) && (!opens_sentence || opening.contains(&"mind"));
        let after_place = (start + 2..end.min(start + 6)).find(|at| {
            words::PREPOSITIONS.has(self.word(start))
                && act_of(self.word(*at)).is_some()
                && self.is_verb(*at, self.word(at - 1) == ",")
        });
        let (mood, verb) = match self.word(start) {
            // "Can you help me with a few things?" only announces the request.
            first if opening.contains(&"help") && among(first, "with plan out") && end - start <= 7 => {
                (Mood::Statement, None)
            }
            _ if after_place.is_some() => (Mood::Command, after_place),
            _ if self.is_prohibition(start) => (Mood::Prohibition, None),
            _ if subordinate.is_some() || is_gerund || self.is_verb(start, true) => (Mood::Command, Some(start)),
            first if self.is_question(start) || words::AUXILIARIES.has(first) => (Mood::Question, None),
            "i" | "i'm" | "i'd" | "we" if (start..end.min(start + 4)).any(wishes) => (Mood::Wish, None),
            _ if opening.iter().any(|word| among(word, "you to please"))
                && self.0[start].is_word()
                && !self.0[start].is_function_word() =>
            {
                (Mood::Command, Some(start))
            }
            _ if self.word(end) == "?" => (Mood::Question, None),
            "because" | "cause" => (Mood::Statement, None),
            // "Then git status" has no verb that we know, but it does not merely state something either.
            _ if !opens_sentence && self.0[start].is_word() && !self.0[start].is_function_word() => (Mood::Wish, None),
            _ => (Mood::Statement, None),
        };
        let act = verb
            .and_then(|verb| act_of(self.word(verb)).or(act_of_stem(&self.0[verb].stem)))
            .or((mood == Mood::Question).then_some(Act::Look));
        (start < end).then(|| {
            (Clause { span: start..end, mood, verb, act, follows, condition, pieces: self.pieces(start, end) }, tie)
        })
    }

    /// "If possible" is only polite.
    fn is_courtesy(&self, at: usize) -> bool {
        let ends_there = |length: usize| self.0.get(at + length).is_none_or(|next| next.kind == Kind::Punctuation);
        lexicon::phrases_at("COURTESY", &self.0[at..]).any(|(length, _)| ends_there(length))
    }

    /// Where the condition is introduced, its words, and whether they must be true. "Check if" asks a question.
    fn trailing_condition(&self, start: usize, end: usize) -> Option<(usize, Span, bool)> {
        let asks_whether = |at: usize| {
            (at.saturating_sub(2)..at).any(|before| {
                among(self.word(before), "check see know tell show determine ask out wonder confirm verify even")
            })
        };
        // "List the errors, if any" asks for no less without it.
        let is_idle =
            |at: usize| self.word(at + 1) == "any" && at + 2 == end && act_of(self.word(start)) == Some(Act::Look);
        let mut all = (start + 2 - usize::from(lexicon::has("INTRANSITIVE", self.word(start)))..end)
            .filter(|at| !asks_whether(*at) && !self.is_courtesy(*at) && !is_idle(*at));
        let (at, (words, holds)) =
            all.find_map(|at| Some((at, self.condition_at(at).filter(|(words, _)| *words < end)?)))?;
        (!self.is_question(start)).then_some((at, words..end, holds))
    }

    fn pieces(&self, start: usize, end: usize) -> Vec<Span> {
        let joints = (start..end).filter(|at| {
            among(self.word(*at), ", and &")
                || self.phrase_length(*at, "as well as").or(self.phrase_length(*at, "along with")).is_some()
        });
        let bounds: Vec<usize> = std::iter::once(start).chain(joints).chain([end]).collect();
        let piece = |pair: &[usize]| if pair[0] == start { start } else { self.body_start(pair[0], pair[1]) }..pair[1];
        bounds.windows(2).map(piece).filter(|piece| !piece.is_empty()).collect()
    }
}

/// Each clause is ranked against the whole catalog, so their number bounds the time that a request takes.
pub const MOST_CLAUSES: usize = 60;
