//! Splits text into words and values. A quotation, a path or a date is one token, whatever is inside it.

use super::token::{Kind, Token};
use super::{dates, numbers};
use crate::english::{among, stem, verbs, words};

/// A request that is one quotation from end to end was quoted once too often.
pub fn unwrapped(text: &str) -> &str {
    let text = text.trim();
    let inner = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|inner| !inner.contains('"') && inner.contains(' ')).map_or(text, str::trim)
}

pub fn tokenize(text: &str) -> Vec<Token> {
    let (mut tokens, mut at): (Vec<Token>, usize) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        if first.is_whitespace() && first != '\n' {
            at += first.len_utf8();
            continue;
        }
        let (rest, follows_space) =
            (&text[at..], text[..at].chars().next_back().is_none_or(|before| !before.is_alphanumeric()));
        let follows_preposition = tokens.last().is_some_and(|last| {
            words::PREPOSITIONS.has(&last.lower)
                || among(&last.lower, "repo repository folder directory list add stage")
        });
        // In "run ruff check ." the dot belongs to the command.
        let mut sentence = tokens.iter().rev().take_while(|earlier| !earlier.ends_sentence());
        let may_be_dot = first == '.'
            && text[..at].ends_with(' ')
            && (follows_preposition || sentence.any(|earlier| among(&earlier.lower, "run execute")));
        let quoted = quotation(rest).filter(|_| follows_space || first != '\'');
        let (length, inner, kind) = match quoted {
            Some((length, inner)) => (length, inner, kind_of_quotation(inner)),
            None => {
                let (length, kind) = next_token(rest, may_be_dot);
                (length, &rest[..length], kind)
            }
        };
        let lower = inner.to_lowercase();
        let opens_sentence = tokens
            .last()
            .is_none_or(|last| last.ends_sentence() || matches!(last.lower.as_str(), "-" | "*" | "\"" | "'" | ")"));
        let is_common = lower == "i"
            || lower.starts_with("i'")
            || (opens_sentence && (words::FUNCTION.has(&lower) || verbs::act_of(&lower).is_some()));
        let has_capital = inner.chars().skip(usize::from(opens_sentence)).any(char::is_uppercase);
        let is_name = kind == Kind::Word && has_capital && !is_common;
        tokens.push(Token {
            bytes: at..at + length,
            text: inner.to_owned(),
            stem: stem(&lower),
            lower,
            kind,
            is_quoted: quoted.is_some(),
            is_name,
        });
        at += length;
    }
    // Someone who shouts marks no names.
    if tokens.len() > 3 && !text.contains(char::is_lowercase) {
        tokens.iter_mut().for_each(|token| token.is_name = false);
    }
    part_numbered_items(&mut tokens);
    tokens
}

/// In "1) copy it 2) show it", each number after the first ends a sentence.
fn part_numbered_items(tokens: &mut [Token]) {
    let is_label = |tokens: &[Token], at: usize, number: usize| {
        let [own, mark, _, ..] = &tokens[at..] else { return false };
        !own.is_quoted
            && own.text == number.to_string()
            && among(&mark.text, ") .")
            && own.bytes.end == mark.bytes.start
    };
    let opens = |at: usize| tokens[..at].iter().rfind(|token| token.text != "(");
    let first = (0..tokens.len())
        .find(|at| is_label(tokens, *at, 1) && opens(*at).is_none_or(|last| last.ends_sentence() || last.text == ":"));
    let Some(first) = first else { return };
    let mut number = 2;
    for at in first + 2..tokens.len() {
        if !is_label(tokens, at, number) || tokens[at + 1].text != tokens[first + 1].text {
            continue;
        }
        // "Set it to 2. Then" ends in a value, and so does an item whose next line has that number.
        let is_repeated = (at + 1..tokens.len()).any(|later| is_label(tokens, later, number));
        if words::PREPOSITIONS.has(&tokens[at - 1].lower) || is_repeated && !tokens[at - 1].ends_sentence() {
            continue;
        }
        number += 1;
        let label = &mut tokens[at];
        (label.kind, label.text, label.lower) = (Kind::Punctuation, ";".to_owned(), ";".to_owned());
    }
}

/// The length with the marks, and the text inside. An apostrophe inside a word closes nothing.
fn quotation(text: &str) -> Option<(usize, &str)> {
    let open = text.chars().next()?;
    let close = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '\''), ('«', '»'), ('「', '」')]
        .into_iter()
        .find(|pair| pair.0 == open)?
        .1;
    let body = &text[open.len_utf8()..];
    let closes = |at: &usize| {
        close != '\'' || (!body[at + 1..].starts_with(char::is_alphanumeric) && !body[..*at].ends_with(' '))
    };
    // In 'about 'this' and that', the inner marks are a pair of their own.
    let mut depth = 0;
    let closes_outermost = |at: &usize| {
        let opens = close == '\'' && body[..*at].ends_with(' ') && body[at + 1..].starts_with(char::is_alphanumeric);
        depth += i32::from(opens) - i32::from(closes(at));
        depth < 0
    };
    let marks = || body.match_indices(close).map(|(at, _)| at);
    let end = marks().find(closes_outermost).or_else(|| marks().find(closes))?;
    Some((open.len_utf8() + end + close.len_utf8(), &body[..end]))
}

fn kind_of_quotation(inner: &str) -> Kind {
    let is_file_name = inner.rsplit_once('.').is_some_and(|(name, extension)| {
        words::EXTENSIONS.has(extension) && (name.contains('/') || name.split(' ').count() < 5)
    });
    match (!inner.is_empty()).then(|| next_token(inner, true)) {
        Some((length, kind))
            if length == inner.len() && !matches!(kind, Kind::Word | Kind::Punctuation | Kind::Symbol) =>
        {
            kind
        }
        _ if is_file_name => Kind::Path,
        _ => Kind::Text,
    }
}

fn bracketed(text: &str) -> Option<usize> {
    let mut depth = 0;
    let closing = text.char_indices().find(|(_, c)| {
        depth += i32::from("[{".contains(*c)) - i32::from("]}".contains(*c));
        depth == 0
    });
    Some(closing?.0 + 1)
}

fn next_token(text: &str, may_be_dot: bool) -> (usize, Kind) {
    if text.starts_with([')', ']', '}', '!', '?', ';', ':', ',']) {
        return (1, Kind::Punctuation);
    }
    let whole = text.split(|c: char| c.is_whitespace() || "\"“”`，。；？！、".contains(c)).next().unwrap_or_default();
    if let Some(length) = text.starts_with(['[', '{']).then(|| bracketed(text)).flatten() {
        return (length, Kind::Structure);
    }
    if may_be_dot && matches!(whole.trim_end_matches([',', '?']), "." | "..") {
        return (whole.trim_end_matches([',', '?']).len(), Kind::Path);
    }
    let trimmed = |piece: &'_ str| {
        let mut piece = piece.trim_end_matches(['.', ',', ';', ':', '?', '!', '\'']);
        let mut unopened = piece.matches(')').count().saturating_sub(piece.matches('(').count());
        while piece.ends_with(')') && unopened > 0 {
            unopened -= 1;
            piece = piece[..piece.len() - 1].trim_end_matches(['.', ',', '\'']);
        }
        piece.len()
    };
    if whole.starts_with(char::is_alphabetic) && (whole.contains("://") || whole.starts_with("www.")) {
        return (trimmed(whole).max(1), Kind::Url);
    }
    if let Some(found) = dates::recognize(text).or_else(|| numbers::recognize(text)) {
        return found;
    }
    let piece = whole.split([',', ';']).next().unwrap_or_default();
    let piece = &piece[..trimmed(piece)];
    let first = text.chars().next().unwrap_or(' ');
    if piece.is_empty() || !(first.is_alphanumeric() || ("./~*#@_$-".contains(first) && piece.len() > 1)) {
        return (first.len_utf8(), Kind::Punctuation);
    }
    let is_initials =
        piece.split('.').all(|part| part.len() == 1 && part.starts_with(char::is_uppercase)) && piece.contains('.');
    if text[piece.len()..].starts_with('.') && (is_initials || among(piece, "Mr Mrs Ms Dr St Inc Corp Ltd vs")) {
        return (piece.len() + 1, Kind::Word);
    }
    classify(piece)
}

fn classify(piece: &str) -> (usize, Kind) {
    if let Some(owner) =
        piece.strip_suffix("'s").filter(|owner| !owner.is_empty() && !words::FUNCTION.has(&owner.to_lowercase()))
    {
        return classify(owner);
    }
    let is_plain = |text: &str| text.chars().all(|c| c.is_alphabetic() || "-'&".contains(c));
    let (host, tail) = (piece.split('/').next().unwrap_or_default(), piece.rsplit('/').next().unwrap_or_default());
    let ending = |text: &str| text.rsplit_once('.').map(|(_, ending)| ending.to_lowercase()).unwrap_or_default();
    let is_abbreviation =
        piece.split('.').count() > 1 && piece.split('.').all(|part| part.len() == 1 && is_plain(part));
    let has_extension = matches!(ending(tail).len(), 1..=9)
        && ending(tail).starts_with(char::is_alphabetic)
        && ending(tail).chars().all(char::is_alphanumeric);
    let is_unit = words::UNITS.iter().any(|(units, _)| among(&piece.to_lowercase(), units))
        || piece.eq_ignore_ascii_case("and/or");
    let kind = match piece {
        _ if piece.starts_with('-') => Kind::Symbol,
        _ if is_plain(piece) || is_unit || (is_abbreviation && !words::EXTENSIONS.has(&ending(piece))) => Kind::Word,
        _ if piece.split_once('@').is_some_and(|(name, domain)| !name.is_empty() && domain.contains('.')) => {
            Kind::Email
        }
        _ if piece.contains('*') && (has_extension || piece.ends_with('*')) => Kind::Glob,
        _ if piece.strip_prefix('.').is_some_and(|rest| words::EXTENSIONS.has(rest)) => Kind::Glob,
        _ if words::TOP_LEVEL_DOMAINS.has(&ending(host)) && !piece.starts_with('.') => Kind::Url,
        _ if piece.contains(['(', '^', '*']) => Kind::Symbol,
        // `name=value` and `name:value` are three tokens.
        _ if piece.find(['=', ':']).is_some_and(|at| {
            at > 0 && piece[..at].chars().all(|c| c.is_alphanumeric() || c == '_') && !piece[at..].starts_with(":\\")
        }) =>
        {
            return classify(&piece[..piece.find(['=', ':']).unwrap_or(piece.len())]);
        }
        _ if has_extension || piece.contains(['/', '\\']) => Kind::Path,
        _ => Kind::Symbol,
    };
    (piece.len(), kind)
}
