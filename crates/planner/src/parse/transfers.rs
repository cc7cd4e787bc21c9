//! Changes to files as wholes: copying, moving, renaming, deleting, emptying, and making folders.

use super::intent::{
    Action, Content, Destination, Entries, Holds, Place, Position, Scope, Selection, Source, Sureness,
};
use super::places::as_target;
use super::scope;
use super::selection::{self, PATHS};
use super::words::{Found, Words};
use crate::audit::Role;
use crate::english::among;
use crate::lexicon;
use crate::project::names::{folder_of, joined, lies_in};
use crate::request::Kind;

/// The files that a change is made to. A change to whatever there is must say so with some limit.
pub fn take_files(words: &mut Words<'_>) -> Option<Selection> {
    let mut earlier = 0..words.span.start;
    if words.context.is_guarded && words.has("^ it $") && earlier.any(|at| words.context.request.word(at) == "line") {
        return words.object("\"it\" could be the line or the file");
    }
    let files = selection::take(words, PATHS)?;
    let is_boundless = matches!(&files.source, Source::Listing(scope, _) if scope.places.iter().all(|place| place.path == ".") && scope.include.is_empty());
    if is_boundless && files.filters.is_empty() && files.window.is_none() {
        return words.object("say which files");
    }
    (files.summary.is_none() && files.columns.is_empty()).then_some(files)
}

fn named(files: &Selection) -> &[Place] {
    match &files.source {
        Source::Named(places) if files.is_plain() => places,
        _ => &[],
    }
}

/// The place after the last "to", or the one word there, with whether the project or the words show it to be a place.
fn take_destination(words: &mut Words<'_>, verb: &str) -> Option<(Place, bool)> {
    if words.strike("to|into PROJECT? root|top level|folder|directory? of? PROJECT? $", Role::Place)
        || words.strike("here $$", Role::Place)
    {
        return Some((words.context.place(".", None), true));
    }
    let cues = if verb == "rename" { "to|as|into|>" } else { "over|back? to|into|as|onto|NAMED|>" };
    let last = |words: &Words<'_>, pattern: &str| {
        words.all(pattern).into_iter().min_by_key(|found| std::cmp::Reverse(found.span.end))
    };
    let place = last(words, &format!("{cues} <place> $")).or_else(|| last(words, &format!("{cues} <place>")));
    let place = last(words, "in <place> $")
        .filter(|found| {
            place
                .as_ref()
                .is_some_and(|own| own.span.end == found.span.end && among(words.word(own.span.start), "called named"))
        })
        .or(place);
    let word = || {
        last(words, &format!("{cues} <word> $"))
            .or_else(|| last(words, "to|into <word> ,? EXCEPT").map(|found| found.up_to(0)))
            .map(|found| (found, true))
    };
    let within = || {
        last(words, "in|under|inside <place> $").or_else(|| {
            last(words, "<place> $")
                .filter(|found| words.word(found.span.start) == "there" || words.has("^ <place> <place> $"))
        })
    };
    let (found, is_word): (Found, bool) = place
        .map(|found| (found, false))
        .or_else(word)
        .or_else(|| within().filter(|_| verb != "rename").map(|found| (found, false)))?;
    let place =
        if is_word { words.context.place(&words.text(&found[0].span), None) } else { words.place(&found[0])? };
    let name = words.token(found[0].span.start);
    let is_plain = words.word(found[0].span.start - 1) == "to"
        && !name.is_name
        && !lexicon::has("ELSEWHERE", &name.lower)
        && !lexicon::has("VAGUE", &name.lower);
    let has_cue = is_plain
        || !among(words.word(found[0].span.start - 1), "to the my our")
        || words.token(found[0].span.start).kind != Kind::Word;
    words.accept(&found, Role::Place);
    Some((place, !is_word || has_cue || verb == "rename"))
}

/// "Copy a.txt to b.txt", "move the logs into old", "rename it to b.txt", "back up the config folder as config-old".
pub fn transfer(words: &mut Words<'_>) -> Option<Action> {
    let found = words.take("^ (TRANSFER)", Role::Action)?;
    let verb = found[0].meaning;
    let overwrites = words.strike("OVERWRITING $$", Role::Operator) | words.strike("over !to", Role::Operator);
    let keeps = matches!(verb, "copy" | "backup");
    keeps.then(|| words.strike("keep|keeping|leave|leaving original|originals", Role::Filler));
    for found in words.all("over|back|across (to|into)") {
        words.claim(&(found.span.start..found[0].span.start), Role::Filler);
    }
    let extension = words.take_with("to|into <word> FILE|extension? $", Role::Value, |words, found| {
        let token = words.token(found[0].span.start);
        (verb == "rename"
            && (token.kind == Kind::Glob
                || token.text.starts_with('.') && token.text.len() <= 5 && words.has("files|extension|extensions")))
        .then(|| Destination::Extension(token.text.trim_start_matches(['*', '.']).to_owned()))
    });
    let destination = extension.is_none().then(|| take_destination(words, verb)).flatten();
    let mut files = take_files(words)?;
    let Some((place, is_place)) = destination else {
        return (verb != "put").then_some(Action::Transfer { files, to: extension, keeps, overwrites });
    };
    let one = if let [only] = named(&files) { Some(only.clone()) } else { None };
    let to = match one {
        Some(one) if verb == "rename" => {
            let is_bare = !place.written.trim_end_matches('/').contains('/');
            let path = if is_bare { joined(folder_of(&one.path), &place.written) } else { place.written };
            if words.context.place(&path, None).exists && !overwrites {
                return words.object(format!("`{path}` is there already"));
            }
            Destination::Path(path.trim_end_matches('/').to_owned())
        }
        None if verb == "rename" => return words.object("several files cannot all have one name"),
        _ if place.is_folder && place.exists => {
            words.rely_on(&place);
            Destination::Folder(place.path)
        }
        _ if verb == "put" && !place.is_folder => return None,
        _ if !is_place => {
            return words.object(format!("the project has no folder `{0}`; say \"into {0}/\" to make it", place.path));
        }
        // A folder that goes to a new name becomes it, as `cp` and `mv` have it.
        Some(one)
            if one.is_folder
                && !place.written.ends_with('/')
                && !words.span.clone().any(|at| words.word(at) == "into") =>
        {
            Destination::Path(place.path)
        }
        Some(_) if !place.is_folder || words.span.clone().any(|at| words.word(at) == "as") => {
            Destination::Path(as_target(words.context, place).path)
        }
        _ if place.is_folder => Destination::Folder(place.path),
        _ => return None,
    };
    // What is in the folder already stays where it is.
    if let (Source::Listing(within, _), Destination::Folder(folder)) = (&mut files.source, &to) {
        let is_inside = within.places.is_empty() || within.places.iter().any(|place| lies_in(folder, &place.path));
        within.exclude.extend((is_inside && folder != ".").then(|| scope::pattern_for(folder)));
    }
    Some(Action::Transfer { files, to: Some(to), keeps, overwrites })
}

pub fn delete(words: &mut Words<'_>) -> Option<Action> {
    let said = words.take("^ (DELETE)", Role::Action).map(|found| words.text(&found[0].span).to_lowercase())?;
    // These verbs take something out of a place, and leave the place.
    let is_partial = among(&said, "strip take cut chop trim yank prune clear")
        || said.starts_with("clean")
        || said.starts_with("clear");
    words.strike("and|with everything|contents|whatever|what's '? s|is? in|inside? it? $$", Role::Filler);
    let is_total = words.has("completely|entirely");
    let files = take_files(words)?;
    if is_total && matches!(&files.source, Source::Listing(scope, _) if !scope.exclude.is_empty() && !scope.ignored) {
        return words.object("it cannot go completely while a part of it stays");
    }
    let is_outside = |place: &Place| {
        !place.is_folder
            && words.span.clone().any(|at| {
                among(words.word(at), "from in")
                    && words.places_at(at + 1).is_empty()
                    && words.word(at + 1) == place.written.to_lowercase()
            })
    };
    if (is_partial && !named(&files).is_empty()) || named(&files).iter().any(is_outside) {
        return None;
    }
    Some(Action::Delete(files))
}

/// "Empty the log", "clear out tmp".
pub fn clear(words: &mut Words<'_>) -> Option<Action> {
    let is_said = words.take("^ CLEAR", Role::Action).is_some();
    let is_meant = is_said || words.take("^ DELETE EVERYTHING|LINE in|from|of", Role::Action).is_some();
    words.strike("STILL_THERE", Role::Operator);
    words.strike("^ EVERYTHING in|from|of", Role::Action);
    let exclude = scope::take_exclusions(words);
    let places = words.take_places("^ <place>", &|place| place.sureness > Sureness::Partial || !place.is_folder);
    if !is_meant || places.is_empty() {
        return None;
    }
    if let Some(missing) = places.iter().find(|place| !place.exists) {
        return words.object(format!("the project has no `{}`", missing.path));
    }
    if places.iter().all(|place| !place.is_folder) && exclude.is_empty() {
        return Some(Action::Store {
            content: Content::Given(String::new()),
            files: places,
            position: Position::Whole,
        });
    }
    let inside =
        scope::settle(words, Scope { places, depth: exclude.is_empty().then_some(1), exclude, ..Scope::default() });
    // A folder that holds something to be spared must stay.
    let entries = if inside.depth.is_some() { Entries::Both } else { Entries::Files };
    let are_folders = inside.places.iter().all(|place| place.is_folder && place.path != ".");
    are_folders.then(|| {
        Action::Delete(Selection::new(Source::Listing(Scope { ignored: true, ..inside }, entries), Holds::Paths))
    })
}

/// "Make a folder called old", "mkdir a/b", "create the folders a and b in docs".
pub fn make_folders(words: &mut Words<'_>) -> Option<Action> {
    let is_mkdir = words.take("^ (CREATE)", Role::Action).map(|found| words.word(found[0].span.start) == "mkdir")?;
    let parent = words.take_with("in|inside|under|within <place>", Role::Place, |words, found| {
        words.place(&found[0]).filter(|place| place.is_folder)
    });
    parent.iter().for_each(|parent| words.rely_on(parent));
    let has_noun = words.strike("new|empty? <n>? FOLDER NAMED|:|for?", Role::Action)
        | words.strike("new|empty|NAMED", Role::Filler);
    let has_noun = has_noun && words.span.clone().any(|at| lexicon::has("FOLDER", words.word(at)));
    let mut names = words.unused();
    names.extend(
        words
            .span
            .clone()
            .find(|at| names.is_empty() && words.is_free(*at) && lexicon::has("NAMED", words.word(at.wrapping_sub(1)))),
    );
    // "The build folder, trash it" makes no folder called trash.
    let has_noun = has_noun && names.first().is_some_and(|first| words.word(first - 1) != ",");
    let is_listed = names.windows(2).all(|pair| pair[1] > pair[0] + 1 || is_mkdir);
    let are_folders = has_noun
        || is_mkdir
        || names.iter().all(|at| {
            words.token(*at).text.ends_with('/')
                || words.token(*at).text.contains('/') && !words.token(*at).has_extension()
        });
    let is_name = |at: &usize| {
        words.token(*at).kind != Kind::Punctuation
            && (!words.token(*at).is_function_word() || lexicon::has("NAMED", words.word(at - 1)))
            && words.word(at - 1) != "for"
            && !among(words.word(at + 1), "of per for")
    };
    if names.is_empty() || !is_listed || !are_folders || !names.iter().all(is_name) {
        return None;
    }
    names.iter().for_each(|at| words.claim(&(*at..at + 1), Role::Place));
    words.is_anchored = true;
    let path = |at: &usize| joined(parent.as_ref().map_or(".", |parent| &parent.path), &words.token(*at).text);
    Some(Action::MakeFolders(names.iter().map(|at| words.context.place(&path(at), Some(true))).collect()))
}
