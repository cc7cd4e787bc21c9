//! Which files a clause is about: "the Python files in src, except the tests".

use super::intent::{Place, Scope, Sureness};
use super::words::{Found, Words};
use crate::audit::Role;
use crate::english::{among, words::EXTENSIONS};
use crate::lexicon;
use crate::project::INSTALLED;
use crate::project::names::{self, extension_of, name_of};
use crate::request::Kind;

/// A pattern that matches just this path.
pub fn pattern_for(path: &str) -> String {
    let escaped = |c: char| if "*?[]\\!#{}".contains(c) { format!("\\{c}") } else { c.to_string() };
    format!("/{}", path.chars().map(escaped).collect::<String>())
}

/// The name patterns of a kind of file that starts here, and where its name ends.
fn kind_at(words: &Words<'_>, at: usize) -> Option<(Vec<String>, usize)> {
    let patterns = |meaning: &str| meaning.split(' ').map(str::to_owned).collect::<Vec<_>>();
    let token = words.is_free(at).then(|| words.token(at))?;
    let is_extension =
        token.text.strip_prefix('.').is_some_and(|rest| rest.len() <= 5 && rest.chars().all(char::is_alphanumeric));
    let has_noun = |end: usize| {
        let listed = among(words.word(end), "and or ,") && kind_at(words, end + 1).is_some();
        let before = words.word(at.wrapping_sub(1));
        let stands_alone = end == at + 1
            && (is_extension || EXTENSIONS.has(&token.lower))
            && (lexicon::has("EXTREME", before) && !among(before, "latest most top")
                || among(before, "every each")
                || token.text.starts_with('.')
                    && !words.context.place(&token.text, None).exists
                    && (among(before, "a any the") || lexicon::has("EXCEPT", before)));
        let is_of_line = words.phrase_at("LINE", end).is_some();
        words.phrase_at("FILE", end).is_some()
            || among(words.word(end), "ones one code configs sources")
            || listed
            || among(before, "all") && among(words.word(at.wrapping_sub(2)), "in across") && end == words.span.end
            || stands_alone && !is_of_line
    };
    let is_present = |word: &str| {
        words.context.project.entries().iter().any(|entry| {
            !entry.is_folder && name_of(&entry.path).rfind('.') > Some(0) && extension_of(&entry.path) == word
        })
    };
    match words.phrase_at("KINDS", at).or_else(|| words.phrase_at("KIND", at).filter(|(end, _)| has_noun(*end))) {
        Some((end, meaning)) => Some((patterns(meaning), end)),
        None if token.kind == Kind::Glob && token.text.contains('*') => Some((vec![token.text.clone()], at + 1)),
        None if is_extension
            && (has_noun(at + 1) && !words.context.place(&token.text, None).exists || token.kind == Kind::Glob) =>
        {
            Some((vec![format!("*{}", token.text)], at + 1))
        }
        None if let Some(one) = token.lower.strip_suffix('s').filter(|one| {
            token.is_word() && lexicon::has("LITTER", one) && one.len() > 1 && *one != "log" && is_present(one)
        }) =>
        {
            Some((vec![format!("*.{one}")], at + 1))
        }
        None if token.is_word() && has_noun(at + 1) && (EXTENSIONS.has(&token.lower) || is_present(&token.lower)) => {
            Some((vec![format!("*.{}", token.lower)], at + 1))
        }
        None => None,
    }
}

/// Takes "Python and shell" of "Python and shell files", and gives the patterns and the end.
fn take_kinds(words: &mut Words<'_>, mut at: usize) -> Option<(Vec<String>, usize)> {
    let (mut patterns, mut end) = (Vec::new(), at);
    while let Some((more, after)) = kind_at(words, at) {
        patterns.extend(more);
        words.claim(&(end..after), Role::Place);
        let next = words.phrase_at("FILE", after).map_or(after, |(end, _)| end);
        (end, at) = (after, next + 1 + usize::from(words.word(next + 1) == "the"));
        if !among(words.word(next), "and or ,") {
            break;
        }
    }
    words.is_anchored |= !patterns.is_empty();
    (!patterns.is_empty()).then_some((patterns, end))
}

/// Of several that a word could name, "in" means the folder.
fn folder_after_in(words: &Words<'_>, at: usize, place: Place) -> Place {
    let follows_in = (at.saturating_sub(2)..at).any(|before| among(words.word(before), "in under inside"));
    let folders =
        place.rivals.iter().map(|path| words.context.place(path, None)).filter(|rival| rival.is_folder && follows_in);
    crate::project::table::only(folders).unwrap_or(place)
}

/// One thing that is left out, from here: a kind of file, a file or a folder.
fn excluded_at(words: &mut Words<'_>, at: usize) -> Option<(Vec<String>, usize)> {
    let start = (at..words.span.end).find(|next| {
        let is_lead = among(words.word(*next), "the any all my our a an one ones those files anything everything stuff what's whatever that is are in inside under from for");
        !is_lead || !words.places_at(*next).is_empty()
    })?;
    let is_test = lexicon::meaning("ALIAS", words.word(start)).is_some_and(|names| names.starts_with("test "));
    let of_tests = || {
        "test tests spec __tests__"
            .split(' ')
            .chain(lexicon::meaning("KIND", "test").unwrap_or_default().split(' '))
            .map(str::to_owned)
            .collect()
    };
    let (patterns, end) = match words.places_at(start).into_iter().next() {
        _ if is_test && words.phrase_at("FOLDER", start + 1).is_none() => (of_tests(), start + 1),
        _ if kind_at(words, start).is_some() => take_kinds(words, start)?,
        Some((_, place)) if place.sureness < Sureness::Exact && lexicon::has("MARKER", words.word(start)) => {
            return None;
        }
        // "Without the DEBUG lines" leaves out no place.
        Some((end, _)) if words.phrase_at("LINE", end).is_some() => return None,
        Some((end, place)) if place.exists => {
            let place = folder_after_in(words, start, place);
            words.rely_on(&place);
            (vec![pattern_for(&place.path)], end)
        }
        Some((end, place)) => (vec![place.path], end),
        None if INSTALLED.contains(&words.word(start)) => (vec![words.word(start).to_owned()], start + 1),
        None => return None,
    };
    let end = words.phrase_at("FILE", end).map_or(end + usize::from(words.word(end) == "ones"), |(end, _)| end);
    words.claim(&(at..end), Role::Place);
    Some((patterns, end))
}

pub fn take_exclusions(words: &mut Words<'_>) -> Vec<String> {
    let mut exclude = Vec::new();
    for found in words.all("EXCEPT") {
        let mut next = Some(found.span.end).filter(|_| words.is_free(found.span.start));
        while let Some((patterns, end)) = next.and_then(|at| excluded_at(words, at)) {
            words.claim(&found.span, Role::Operator);
            exclude.extend(patterns);
            let joint = (end..words.span.end).take_while(|at| among(words.word(*at), ", and or nor")).count();
            let after = words.phrase_at("UNTOUCHED", end).map_or(end, |(end, _)| end);
            words.claim(&(end..after), Role::Operator);
            next = (joint > 0).then_some(end + joint);
            if among(words.word(end + joint.saturating_sub(1)), "or nor") && !words.places_at(end + joint).is_empty() {
                words.claim(&(end..end + joint), Role::Operator);
            }
        }
    }
    exclude
}

/// A word that the project does not have, as in "in backend", is a folder if nothing else can be meant.
fn assumed_folder(words: &Words<'_>, found: &Found) -> Option<Place> {
    let (at, token) = (found[0].span.start, words.token(found[0].span.start));
    let is_known = [
        "PROJECT",
        "FOLDER",
        "LINE",
        "MEASURE",
        "BYTES",
        "MONTH",
        "FILLER",
        "DIRECTION",
        "SORT",
        "FORMAT",
        "MEMORY",
        "DATABASE",
    ]
    .iter()
    .any(|class| lexicon::has(class, &token.lower));
    let is_known = is_known || among(&token.lower, "file files");
    let is_bare = found.span.start + 1 == at && token.kind != Kind::Number && !token.is_name && !token.is_quoted;
    let mut earlier = words.context.request.tokens[..words.span.start].iter().filter(|earlier| earlier.is_quoted);
    let may_be_made = earlier.any(|command| command.text.split(' ').skip(1).any(|word| word == token.text));
    // In a project that can be looked at, the name would have been found, unless a command is still to make it.
    (is_bare && !is_known && (may_be_made || words.context.project.entries().iter().all(|entry| !entry.is_folder)))
        .then(|| Place { sureness: Sureness::Partial, ..words.context.place(&token.text, Some(true)) })
}

/// The places that follow "in" or the like.
pub fn take_within(words: &mut Words<'_>) -> Vec<Place> {
    let is_value = |found: &Found| {
        found.span.start > 0 && words.all("OCCURRENCE").iter().any(|cue| cue.span.end == found.span.start + 1)
    };
    let candidates = words.all("WITHIN whole|entire? <place>").into_iter().filter(|found| !is_value(found));
    let surest = candidates
        .filter_map(|found| Some((words.place(&found[0])?, found)))
        .rev()
        .max_by_key(|(place, _)| place.sureness);
    match surest {
        Some((place, found)) => {
            words.accept(&found, Role::Place);
            words.take_listed(place, found.span.end, &|_| true)
        }
        None => {
            let pair = words.take_with("in|under|inside <word> and <word> $$", Role::Place, |words, found| {
                Some(vec![assumed_folder(words, found)?, words.context.place(&words.text(&found[1].span), Some(true))])
            });
            let one = |words: &Words<'_>, found: &Found| Some(vec![assumed_folder(words, found)?]);
            pair.or_else(|| words.take_with("in|under|inside <word>", Role::Place, one)).unwrap_or_default()
        }
    }
}

/// Takes the words for the whole project, and says whether there were any.
pub fn take_project(words: &mut Words<'_>) -> bool {
    let is_named = words.strike("WITHIN this|whole|entire? whole|entire? PROJECT", Role::Place)
        | words.strike("in|across|throughout|on every|each? single? file|files|page|pages $", Role::Place);
    // "Search the code for x" still needs its "for".
    let object = words.find("^ whole|entire? (PROJECT) for").map(|found| found[0].span.clone());
    object.iter().for_each(|span| words.claim(span, Role::Place));
    let is_named = is_named || object.is_some();
    words.is_anchored |= is_named;
    is_named | words.strike("EVERYWHERE", Role::Place)
}

/// Takes all that says where to look, and says whether that was the whole project in so many words.
pub fn take(words: &mut Words<'_>) -> (Scope, bool) {
    let mut scope = Scope { exclude: take_exclusions(words), ..Scope::default() };
    for found in words.all("in|from|across|on everything|anything|file|files|all (under|in|inside)") {
        words.claim(&(found.span.start..found[0].span.start), Role::Place);
    }
    if words.strike("in|at? PROJECT? SHALLOW of? PROJECT?", Role::Place) {
        (scope.depth, words.is_anchored) = (Some(1), true);
    }
    for at in words.span.clone() {
        // "The log file" may be one that the project has.
        let is_one_file = words.word(at.wrapping_sub(1)) == "the"
            && words.places_at(at).iter().any(|(end, place)| *end > at + 1 && place.exists && !place.is_folder);
        let is_folder = words.phrase_at("KINDS", at).is_some()
            && (words.word(at.wrapping_sub(1)) == "in"
                || words.places_at(at).iter().any(|(_, place)| place.exists && place.is_folder));
        let Some((patterns, end)) = (!is_one_file && !is_folder).then(|| take_kinds(words, at)).flatten() else {
            continue;
        };
        scope.include.extend(patterns);
        // After "in", the files are where to look, and not what is asked for.
        let lead =
            (words.span.start..at).rfind(|before| !among(words.word(*before), "the all any my our every each of"));
        if let Some(lead) = lead.filter(|lead| among(words.word(*lead), "in across from throughout through within on"))
        {
            words.claim(&(lead..words.phrase_at("FILE", end).map_or(end, |(end, _)| end)), Role::Place);
        } else if words.phrase_at("FILE", end).is_none() {
            words.claim(&(end..end + usize::from(among(words.word(end), "configs sources code"))), Role::Place);
            words.names_files = true;
        }
    }
    let is_located = |words: &Words<'_>, found: &Found| {
        words.place(&found[0]).filter(|place| place.exists && place.path.contains('/'))
    };
    let located = words.all("<place>").into_iter().find(|found| {
        found.span.clone().any(|at| among(words.word(at), "in inside under from"))
            && is_located(words, found).is_some_and(|place| !place.is_folder && place.sureness == Sureness::Spelt)
    });
    if located.is_none() {
        scope.places = take_within(words);
    }
    let is_everywhere = take_project(words);
    (scope, is_everywhere)
}

/// Has the scope take in ignored files where the request can only mean those.
pub fn settle(words: &mut Words<'_>, mut scope: Scope) -> Scope {
    let entries = words.context.project.entries();
    if let Some(both) = scope.places.iter().find(|place| scope.exclude.contains(&pattern_for(&place.path))) {
        words.object::<()>(format!("`{}` is both meant and left out", both.path));
    }
    let is_wanted = |path: &str| {
        let is_inside = scope.places.is_empty() || scope.places.iter().any(|place| names::lies_in(path, &place.path));
        is_inside
            && scope.include.iter().any(|pattern| wildmatch::WildMatch::new(name_of(pattern)).matches(name_of(path)))
    };
    let (ignored, tracked): (Vec<_>, Vec<_>) =
        entries.iter().filter(|entry| is_wanted(&entry.path)).partition(|entry| entry.is_ignored);
    let is_litter = scope.include.iter().any(|pattern| lexicon::has("LITTER", &extension_of(pattern)));
    let names_ignored = scope.places.iter().any(|place| place.is_folder && place.is_ignored);
    scope.ignored |= names_ignored || (!ignored.is_empty() && (tracked.is_empty() || is_litter));
    if scope.ignored && !names_ignored {
        let installed = entries.iter().filter(|entry| entry.is_ignored && INSTALLED.contains(&name_of(&entry.path)));
        scope.exclude.extend(installed.map(|entry| pattern_for(&entry.path)));
    }
    scope
}
