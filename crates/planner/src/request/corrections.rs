//! A request that corrects itself ("to a.txt, no wait, to b.txt") is read as it was meant.

use super::{Kind, Request, Span, Token, numbers};
use crate::english::verbs::act_of;
use crate::english::{among, words};
use crate::lexicon;

const MOST_CORRECTIONS: usize = 3;
const MOST_GUESSES: usize = 3;
/// Words of one of these classes stand in for each other.
const CLASSES: [&str; 8] = ["EDGE", "EXTREME", "KIND", "POSITION", "SUMMARY", "MARKER", "LEVEL", "MONTH"];

pub struct Corrected {
    /// Each thing that may have been meant. There is none if words take something back and give nothing for it.
    pub texts: Vec<String>,
    /// The words from the first correction on.
    pub words: String,
}

/// The first words that introduce a correction, with the marks around them.
fn marker(request: &Request) -> Option<Span> {
    let tokens = &request.tokens;
    let length_at = |at: usize| lexicon::phrases_at("CORRECTION", tokens.get(at..)?).next().map(|(length, _)| length);
    let is_mark = |at: usize| tokens.get(at).is_some_and(|token| token.kind == Kind::Punctuation);
    (2..tokens.len()).find_map(|at| {
        let mut end = at + length_at(at)?;
        let (first, is_phrase) = (request.word(at), end > at + 1 && request.word(at) != "make");
        while let Some(length) = length_at(end).or(is_mark(end).then_some(1)) {
            end += length;
        }
        // "No repeats" and "wait for it" take nothing back.
        let is_plain_word = among(first, "no wait rather") && end == at + 1;
        let start = (0..at).rfind(|before| !is_mark(*before)).map_or(0, |before| before + 1);
        let is_set_off = is_phrase
            || start < at
            || among(first, "actually oops sorry") && (end > at + 1 || tokens[at - 1].is_value());
        (is_set_off && !is_plain_word && start > 1).then_some(start..end)
    })
}

fn is_number(token: &Token) -> bool {
    numbers::of(token).is_some_and(|number| !number.is_ordinal)
}

/// Whether a token of the correction could take the place of an earlier one.
fn are_alike(old: &Token, new: &Token) -> bool {
    let is_name = |token: &Token| matches!(token.kind, Kind::Path | Kind::Glob);
    if is_number(new) {
        is_number(old)
    } else if is_name(new) {
        is_name(old) && old.has_extension() == new.has_extension()
    } else if new.is_value() {
        old.kind == new.kind && old.is_quoted == new.is_quoted
    } else {
        CLASSES.iter().any(|class| lexicon::has(class, &old.lower) && lexicon::has(class, &new.lower))
            || (old.is_name && new.is_name)
    }
}

/// The clause `old` with what `new` says in place of what it takes back. A plain word may stand for any plain word, and
/// `guess` says which, from the last.
fn repaired(request: &Request, old: &Span, new: &Span, guess: usize) -> Option<String> {
    let (tokens, word) = (&request.tokens, |at: usize| request.word(at));
    let filler =
        |at: usize| lexicon::phrases_at("CORRECTION_FILLER", &tokens[at..new.end]).next().map(|(length, _)| length);
    let first = (new.start..new.end).find(|at| !among(word(*at), "just only please let's"))?;
    let has_verb = act_of(word(first)).is_some() && filler(first).is_none();
    let has_pronoun = new.clone().any(|at| among(word(at), "it them that"));
    let has_as_many = |span: &Span| span.clone().filter(|at| tokens[*at].is_value()).count();
    if has_verb
        && !has_pronoun
        && new.len() > 1
        && has_as_many(new) >= has_as_many(old).min(2)
        && !words::PREPOSITIONS.has(word(first + 1))
    {
        return Some(request.slice(new).to_owned());
    }
    let mut replaced: Vec<(Span, Span)> =
        has_verb.then(|| (old.start..old.start + 1, first..first + 1)).into_iter().collect();
    let mut at = if has_verb { first + 1 } else { new.start };
    let cue = |at: usize| {
        (at.saturating_sub(2)..at).map(word).rfind(|word| words::PREPOSITIONS.has(word) || among(word, "called named"))
    };
    while at < new.end {
        let token = &tokens[at];
        let is_repeated = old.clone().any(|earlier| tokens[earlier].lower == token.lower && !token.is_value());
        if let Some(length) =
            filler(at).or((token.is_function_word() || token.kind == Kind::Punctuation || is_repeated).then_some(1))
        {
            // "B.txt, not a.txt" names what it takes back.
            at += if word(at) == "not" { new.end } else { length };
            continue;
        }
        let length = 1 + (at + 1..new.end).take_while(|next| token.is_name && tokens[*next].is_name).count();
        let open = || old.clone().rev().filter(|earlier| replaced.iter().all(|(taken, _)| !taken.contains(earlier)));
        let alike = || open().filter(|earlier| are_alike(&tokens[*earlier], token));
        let has_same_cue =
            |earlier: &usize| cue(at).filter(|_| at > new.start).is_some_and(|own| cue(*earlier) == Some(own));
        let is_content =
            |earlier: &usize| !tokens[*earlier].is_function_word() && tokens[*earlier].kind != Kind::Punctuation;
        let is_alone =
            new.clone().filter(is_content).filter(|own| filler(*own).is_none() && *own > first || *own == at).count()
                <= length + 1;
        let is_plain = |earlier: &usize| {
            let is_noun = ["FILE", "FOLDER", "LINE", "RECORD", "BRANCH", "CLOCK"]
                .iter()
                .any(|class| lexicon::has(class, word(*earlier)));
            let is_file = tokens[*earlier].kind == Kind::Path && tokens[*earlier].has_extension();
            is_content(earlier)
                && *earlier > old.start
                && !is_noun
                && !is_number(&tokens[*earlier])
                && (!is_file || token.is_value())
        };
        let last = || open().filter(is_plain).nth(guess).filter(|_| is_alone && !is_number(token));
        let earlier = alike()
            .find(has_same_cue)
            .or_else(|| open().filter(is_content).find(has_same_cue))
            .or_else(|| alike().next())
            .or_else(last)?;
        let start = (old.start..earlier)
            .rev()
            .take_while(|before| tokens[earlier].is_name && tokens[*before].is_name)
            .last()
            .unwrap_or(earlier);
        replaced.push((start..earlier + 1, at..at + length));
        at += length;
    }
    replaced.sort_by_key(|(taken, _)| taken.start);
    let (mut text, mut from) = (String::new(), tokens[old.start].bytes.start);
    for (taken, given) in &replaced {
        text += request.text.get(from..tokens[taken.start].bytes.start)?;
        text += request.slice(given);
        from = tokens[taken.end - 1].bytes.end;
    }
    (!replaced.is_empty()).then(|| text + &request.text[from..tokens[old.end - 1].bytes.end])
}

fn once(request: &Request, marker: &Span, guess: usize) -> Option<String> {
    let (tokens, text) = (&request.tokens, &request.text);
    // "B.txt, I mean" has the new words before it.
    if marker.end == tokens.len() && marker.clone().any(|at| among(request.word(at), "mean meant rather")) {
        let start = (0..marker.start).rfind(|at| tokens[*at].kind == Kind::Punctuation)? + 1;
        return Some(format!("{}, I mean {}", request.slice(&(0..start - 1)), request.slice(&(start..marker.start))));
    }
    let before = Request::read(&text[..tokens[marker.start].bytes.start]);
    let old =
        before.clauses.iter().max_by_key(|clause| clause.span.start).map(|clause| clause.span.start..marker.start)?;
    let after = Request::read(&text[tokens.get(marker.end)?.bytes.start..]);
    let length = after.clauses.iter().min_by_key(|clause| clause.span.start)?.span.end;
    let new = marker.end..(marker.end + length).min(tokens.len());
    let (start, end) = (tokens.get(old.start).filter(|_| !old.is_empty())?.bytes.start, tokens[new.end - 1].bytes.end);
    Some(format!("{}{}{}", &text[..start], repaired(request, &old, &new, guess)?, &text[end..]))
}

pub fn apply(text: &str) -> Corrected {
    let request = Request::read(text);
    let words = marker(&request).map(|marker| request.slice(&(marker.start..request.tokens.len()))).unwrap_or_default();
    Corrected {
        texts: readings(&request, MOST_CORRECTIONS),
        words: words.trim_start_matches([',', '.', ' ']).to_owned(),
    }
}

fn readings(request: &Request, rounds_left: usize) -> Vec<String> {
    let Some(marker) = marker(request) else { return vec![request.text.clone()] };
    let mut texts: Vec<String> =
        (0..MOST_GUESSES).filter(|_| rounds_left > 0).filter_map(|guess| once(request, &marker, guess)).collect();
    texts.dedup();
    texts.iter().flat_map(|text| readings(&Request::read(text), rounds_left - 1)).take(MOST_GUESSES).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_correction_takes_the_place_of_its_like() {
        for (said, meant) in [
            ("write 'x' to a.txt, no wait, to b.txt", "write 'x' to b.txt"),
            ("write 'x' to a.txt, no wait, write it to b.txt", "write 'x' to b.txt"),
            ("copy a.txt to b.txt, actually move it", "move a.txt to b.txt"),
            ("show the first 5 lines of a.txt, sorry, the last 3", "show the last 3 lines of a.txt"),
            (
                "list the files in src, I mean docs, and save them to x.txt",
                "list the files in docs, and save them to x.txt",
            ),
            ("read a.txt and delete b.txt, no wait, delete c.txt", "read a.txt and delete c.txt"),
            ("the time in New York, er, Lima", "the time in Lima"),
            ("list the names, no repeats", "list the names, no repeats"),
            ("write 'no wait, sorry' to a.txt", "write 'no wait, sorry' to a.txt"),
        ] {
            assert_eq!(apply(said).texts, [meant]);
        }
    }

    #[test]
    fn what_is_only_taken_back_is_unclear() {
        for said in ["delete a.txt, no wait, never mind", "delete a.txt, actually don't"] {
            assert_eq!((apply(said).texts.len(), apply(said).words.as_str()), (0, &said[14..]));
        }
    }
}
