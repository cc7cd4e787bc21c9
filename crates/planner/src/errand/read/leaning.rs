//! What a phrase's place in its clause says: whether it selects records or is their new value.

use super::Text;
use super::phrase::{Meaning, Phrase};
use crate::english::{among, words};
use crate::lexicon;
use crate::request::Span;

pub fn settle(phrases: &mut Vec<Phrase>, text: &Text, verb: Option<&Span>) {
    join_times(phrases);
    let adds = verb.is_some_and(|verb| text.phrase("ADDING", verb.start).is_some());
    for at in 0..phrases.len() {
        phrases[at].is_modifier = is_modifier(phrases, at);
        // In "in batch 7", the small word is about the value.
        if let [.., noun, own] = &mut phrases[..=at]
            && noun.head.is_some()
            && !noun.is_plural()
            && noun.span.end == own.span.start
            && own.is_value()
            && noun.lead.last().is_some_and(|cue| words::PREPOSITIONS.has(cue))
        {
            own.lead.clone_from(&noun.lead);
        }
        let joiner = ["or", "and"].into_iter().find(|word| phrases[at].lead.first().is_some_and(|first| first == word));
        let earlier = phrases[..at].iter().rposition(Phrase::is_value).filter(|earlier| {
            phrases[at].is_value() && phrases[*earlier + 1..at].iter().all(|between| between.head.is_some())
        });
        let is_alike = |earlier: &usize| {
            phrases[at].lead.iter().skip(1).all(|word| among(word, "the a an") || phrases[*earlier].lead.contains(word))
        };
        match joiner.zip(earlier.filter(is_alike)) {
            Some((joiner, earlier)) => {
                let Phrase { lean, is_negated, holds, .. } = phrases[earlier];
                let lead = phrases[earlier].lead.clone();
                let own = &mut phrases[at];
                (own.joiner, own.lean, own.lead) = (Some(joiner), lean, lead);
                (own.is_negated, own.holds) = (own.is_negated || is_negated && joiner == "or", own.holds.or(holds));
            }
            None => phrases[at].lean = lean(phrases, at, text, adds),
        }
    }
    pass_on_negations(phrases);
}

fn join_times(phrases: &mut Vec<Phrase>) {
    let times: Vec<_> = phrases
        .iter()
        .enumerate()
        .filter_map(|(at, phrase)| if let Meaning::Time(when) = phrase.meaning { Some((at, when)) } else { None })
        .collect();
    for pair in times.windows(2).rev() {
        let [(first, one), (second, other)] = [pair[0], pair[1]];
        if let Some(joined) = one.join(&other).or_else(|| other.join(&one)).filter(|_| !phrases[second].follows("to")) {
            let written = phrases.remove(second).written;
            (phrases[first].meaning, phrases[first].written) =
                (Meaning::Time(joined), format!("{} {written}", phrases[first].written));
            return;
        }
    }
}

/// In "not updated since May", the "not" is about the time.
fn pass_on_negations(phrases: &mut [Phrase]) {
    for at in 0..phrases.len() {
        let next = (at + 1..phrases.len()).find(|next| phrases[*next].is_value() || phrases[*next].head.is_some());
        let is_label = phrases[at].is_negated && phrases[at].meaning == Meaning::Word && phrases[at].head.is_none();
        let takes_it = |next: &usize| {
            let (own, next) = (&phrases[at], &phrases[*next]);
            let is_measure = matches!(next.meaning, Meaning::Time(_) | Meaning::Amount(_));
            let between = &next.lead[own.lead.len().min(next.lead.len())..];
            // "Since May" is no new value, wherever it stands.
            let is_period =
                is_measure && among(next.written.split(' ').next().unwrap_or_default(), "in since within for");
            let is_apart = between.iter().any(|word| among(word, "should go goes and that which are is"))
                || next.lean > if is_period { 0.5 } else { 0.0 };
            let is_its_value =
                !own.is_exact() && next.head.is_none() && between.iter().all(|word| !among(word, "on in"));
            !is_apart && (is_measure || is_its_value)
        };
        if let Some(next) = next.filter(|next| is_label && takes_it(next)) {
            (phrases[at].is_negated, phrases[next].is_negated) = (false, true);
            phrases[next].lean = phrases[next].lean.min(-0.2);
        }
    }
}

/// Whether a noun for records follows, with no small word between.
fn is_modifier(phrases: &[Phrase], at: usize) -> bool {
    let mut end = phrases[at].span.end;
    for next in &phrases[at + 1..] {
        let is_joined = next.span.start == end + 1 && next.lead.last().is_some_and(|word| among(word, "or"));
        if next.span.start != end && !is_joined
            || matches!(next.meaning, Meaning::Every | Meaning::Pronoun)
            || next.is_owner
        {
            return false;
        }
        if next.head.is_some() {
            return true;
        }
        end = next.span.end;
    }
    false
}

/// Whether a value opens a clause about the noun before it: "the ones Ana has", "the orders she placed".
pub fn is_subject(phrases: &[Phrase], at: usize, text: &Text) -> bool {
    let (own, next) = (&phrases[at], text.word(phrases[at].span.end));
    let has_noun = phrases[..at].iter().any(|earlier| earlier.head.is_some() || earlier.meaning == Meaning::Every);
    let is_word = phrases
        .get(at + 1)
        .is_some_and(|word| word.span.start == own.span.end && !word.is_value() && word.head.is_none());
    let is_verb = among(next, "has have had is was hasn't didn't")
        || is_word && (next.ends_with("ed") || next.ends_with('s') || next == "sent" || lexicon::has("SAID_FOR", next));
    has_noun
        && is_verb
        && own.lead.iter().all(|word| among(word, "that which who"))
        && matches!(own.meaning, Meaning::Word | Meaning::Text | Meaning::Pronoun)
}

fn lean(phrases: &[Phrase], at: usize, text: &Text, adds: bool) -> f32 {
    let (own, before, after) = (&phrases[at], &phrases[..at], &phrases[at + 1..]);
    let to = (0..own.span.start).rev().take_while(|word| {
        before.iter().all(|other| !other.span.contains(word) || !other.is_value() && other.head.is_none())
    });
    let to = to.into_iter().find(|word| among(text.word(*word), "to"));
    // "Assigned to" and "belonging to" describe records, but "should be assigned to" does not.
    let describes = to.is_some_and(|to| {
        let word = text.word(to.wrapping_sub(1));
        let is_participle = word.ends_with("ed") || word.ends_with("ing") || among(word, "belong belongs sent out");
        let is_own = before.iter().any(|other| {
            other.span.contains(&to.wrapping_sub(1)) && (other.is_verb || other.is_value() || other.head.is_some())
        });
        let is_all_there_is = !after.iter().any(Phrase::is_value)
            && before.iter().all(|other| other.lean <= 0.0)
            && word.ends_with("ing")
            && text.word(to.wrapping_sub(2)) != "are";
        let labels_value = word.ends_with("ing")
            && before.iter().any(|other| other.is_value() && other.span.end + 1 == to)
            && !after.iter().any(Phrase::is_value);
        is_participle
            && !labels_value
            && !is_own
            && !is_all_there_is
            && !among(text.word(to.wrapping_sub(2)), "be get")
            && word != "out"
    });
    let last_cue = own.lead.iter().rev().find(|word| words::PREPOSITIONS.has(word)).map_or("", String::as_str);
    let is_goal = own.follows("to as into onto") && !describes && !among(last_cue, "of from with")
        || own.follows("should must need needs now")
            && !before.is_empty()
            && before.iter().any(|other| other.head.is_some() || other.is_value())
            && !is_modifier(phrases, at);
    let is_first =
        !before.iter().any(|other| other.is_value() || other.head.is_some() || other.meaning == Meaning::Every);
    let is_last = !after.iter().any(Phrase::is_value);
    let next_word = text.word(own.span.end);
    let has_goal = before.iter().any(|other| other.lean > 0.0 && other.is_value());
    let is_in_fragment = !before.iter().any(|other| other.is_verb || other.head.is_some())
        && phrases.iter().all(|other| other.head.is_none() && other.meaning != Meaning::Every)
        && phrases[0].span.start > 0;
    // In "cancel Rex's surgery", the value stands for the record.
    let is_owned = own.meaning == Meaning::Word
        && own.is_exact()
        && own.head.is_none()
        && before.last().is_some_and(|last| last.is_owner && last.span.end == own.span.start);
    if own.is_verb {
        1.0
    } else if own.is_owner && own.follows("to under in into") && among(next_word, "account name")
        || is_first && next_word == "in" && text.word(own.span.end + 1) == "charge"
    {
        0.8
    } else if own.is_owner || is_owned || own.is_excepted || own.holds.is_some() || own.is_negated {
        -1.0
    } else if is_goal && adds && own.names.is_none() {
        if is_modifier(phrases, at) { -0.7 } else { -0.4 }
    } else if is_goal {
        1.0
    } else if is_modifier(phrases, at) && !own.follows("under") {
        if last_cue.is_empty() || last_cue == "of" { -1.0 } else { -0.5 }
    } else if is_first && among(next_word, "needs need wants takes gets should can will") && !own.follows("the") {
        0.3
    } else if is_first
        && last_cue.is_empty()
        && (words::DETERMINERS.has(next_word) || lexicon::has("EVERY", next_word) || next_word == "take")
    {
        0.5
    } else if is_in_fragment && !among(last_cue, "from of") {
        0.4
    } else if is_subject(phrases, at, text) && !is_first {
        -0.8
    } else if describes || own.follows("that which who whose where") && !is_last {
        -0.6
    } else if last_cue == "under" {
        0.4
    } else if !last_cue.is_empty() {
        if is_last && !has_goal && !among(last_cue, "from of") { -0.2 } else { -0.5 }
    } else if is_last && !is_first && !has_goal && !own.follows("that which who whose") {
        0.5
    } else {
        -0.5
    }
}
