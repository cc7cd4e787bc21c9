//! The things that a clause speaks of: files, their lines, matches in them, or an earlier output.

use planwright_core::compare::Op;

use super::file_names::{take_name_part, take_name_test};
use super::intent::{
    Entries, Filter, Findings, Holds, Order, Place, Scope, Search, Selection, Source, Summary, Sureness, Term, Test,
    Window,
};
use super::lines::{of_numbers, section, take_line_order};
use super::measures::Measuring;
use super::search::{self, Manner, Sought};
use super::words::{Found, Words};
use super::{Topic, documents, operators, records, scope};
use crate::audit::Role;
use crate::english::{among, stems};
use crate::project::names::name_of;

/// The verb of a change to files, which wants paths where others want text.
pub const PATHS: &str = "paths";

/// Reads all the words that are left. `verb` is the meaning of the clause's verb in the lexicon's `SHOW`, or [`PATHS`].
pub fn take(words: &mut Words<'_>, verb: &str) -> Option<Selection> {
    let wants_data = verb != PATHS && verb != "grep";
    words.first_of(&[
        &|words| earlier(words, verb),
        &|words| wants_data.then(|| records::take(words)).flatten(),
        &|words| wants_data.then(|| documents::take(words)).flatten(),
        &|words| wants_data.then(|| of_numbers(words)).flatten(),
        &|words| wants_data.then(|| section(words)).flatten(),
        &|words| (!records::counts_rows(words)).then(|| of_files(words, verb)).flatten(),
        &|words| wants_data.then(|| documents::take_from_any(words)).flatten(),
    ])
}

/// "Them", "the result", or just "how many", after a clause that gave something.
fn earlier(words: &mut Words<'_>, verb: &str) -> Option<Selection> {
    let is_plural = words.strike("of? THEM", Role::Reference);
    let is_singular = words.strike("IT !FILE|FOLDER", Role::Reference);
    let is_named =
        !is_plural && !is_singular && words.strike("^ resulting|matching|full|whole|same? OUTPUT $", Role::Reference);
    let fits = |topic: &&Topic| match topic {
        Topic::Output { holds, .. } => verb != PATHS || matches!(holds, Holds::Paths | Holds::Hits | Holds::Unknown),
        Topic::Places(places) => !is_named && (places.len() > 1 || !is_plural),
        _ => false,
    };
    let topic = words.context.topics.iter().rfind(fits)?;
    let mut selection = match topic {
        Topic::Output { clause, holds } => Selection::new(Source::Earlier(*clause, holds.clone()), holds.clone()),
        Topic::Places(places) if is_plural && (verb == PATHS || words.is_spent()) => {
            let (source, holds) = if verb == PATHS {
                (Source::Named(places.clone()), Holds::Paths)
            } else {
                (Source::Text(places.clone()), Holds::Text)
            };
            words.is_anchored = true;
            return Some(Selection::new(source, holds));
        }
        _ => return None,
    };
    words.is_anchored = selection.holds != Holds::Unknown;
    let is_referred_to =
        is_plural || is_singular || is_named || words.strike("those|these|matching FILE|LINE", Role::Reference);
    if let Holds::Records(Some(table)) = &selection.holds {
        words.table = Some(table.clone());
        return records::narrowed(words, selection);
    }
    if verb == PATHS && selection.holds == Holds::Hits {
        return words.object("say \"the files\" that have them, or \"those lines\"");
    }
    let counts = words.strike("COUNT", Role::Operator);
    if selection.holds == Holds::Paths {
        let asked = Measuring::take(words, counts);
        words.strike("FILE", Role::Reference);
        selection = asked.applied_to(words, selection)?;
        let asks_inside = is_singular
            && words.span.clone().any(|at| among(words.word(at), "in inside"))
                | words.strike("say|says $", Role::Action);
        selection.opens = verb == "read"
            || asks_inside && verb != PATHS
            || (verb == "any" && words.strike("contents|content|text", Role::Operator));
    } else {
        selection.window = operators::take_window(words, "LINE").or_else(|| operators::take_edge(words));
        take_line_order(words, &mut selection);
        words.strike("LINE|HIT|OUTPUT", Role::Reference);
        selection.summary = counts.then_some(Summary::Count);
    }
    (is_referred_to || !selection.is_plain()).then_some(selection)
}

/// "How many" or "count", but not the "count" of "word count".
fn take_count(words: &mut Words<'_>) -> bool {
    let is_own = |words: &Words<'_>, found: &Found| {
        (!among(words.word(found.span.start.wrapping_sub(1)), "word line by")).then_some(())
    };
    words.take_with("COUNT", Role::Operator, is_own).is_some()
}

fn of_files(words: &mut Words<'_>, verb: &str) -> Option<Selection> {
    let manner = Manner::take(words);
    // "The two posts" says no more than "the posts".
    for found in words.all("the <n> <word>? FILE|KINDS").into_iter().filter(|_| verb == PATHS) {
        words.take_with("<n>", Role::Filler, |words, own| {
            (own.span == found[0].span && words.token(own.span.start).is_word()).then_some(())
        });
    }
    let name_test = take_name_test(words);
    let (mut scope, is_everywhere) = scope::take(words);
    // "Search src for x", "does a.txt mention x".
    for pattern in ["<place> ' s", "^ through? <place> for", "^ <place> still? NOT? CONTAIN"] {
        let found = words.find(pattern).filter(|_| scope.places.is_empty() && verb != PATHS);
        if let Some((place, found)) = found.and_then(|found| Some((words.place(&found[0])?, found))) {
            words.claim(&(found.span.start..found[0].span.end), Role::Place);
            words.rely_on(&place);
            scope.places = vec![place];
        }
    }
    if scope.places.is_empty() && verb == "grep" && !words.has("^ for? <place> $") {
        scope.places = words.take_places("<place> $$", &|place| place.exists || place.sureness == Sureness::Spelt);
    }
    if scope.places.is_empty() && verb == "list" && words.context.project.entries().iter().all(|entry| !entry.is_folder)
    {
        let folder = words.take_with("<word> $$", Role::Place, |words, found| {
            (words.word(found.span.start.wrapping_sub(1)) == "ls").then(|| words.text(&found.span))
        });
        scope.places.extend(folder.map(|name| words.context.place(&name, Some(true))));
    }
    if scope.places.is_empty() && verb == "search" {
        let folder =
            words.find("^ <word> for").filter(|_| words.context.project.entries().iter().all(|entry| !entry.is_folder));
        let folder = folder.filter(|found| {
            found.span.start == found[0].span.start && !among(words.word(found.span.start.wrapping_sub(1)), "the a my")
        });
        scope.places.extend(
            folder
                .inspect(|found| words.claim(&found[0].span, Role::Place))
                .map(|found| words.context.place(&words.text(&found[0].span), Some(true))),
        );
    }
    words.is_anchored |= verb == "grep";
    let mut sought = words.attempt(|words| search::take_introduced(words, &scope, verb));
    let counts = take_count(words);
    let is_of_lines = words.has("latest|newest|recent|earliest") && !words.has("FILE") && scope.file().is_some();
    let recent = is_of_lines.then(|| operators::take_superlative(words)).flatten().map(|best| {
        let count = if let Some(Window::First(count)) = best.window { count } else { 1 };
        if best.descends { Window::Last(count) } else { Window::First(count) }
    });
    let measuring = Measuring::take(words, counts);
    let is_placed = |words: &Words<'_>| words.has("in|of|among|within|from EDGE <n>");
    let was_placed = is_placed(words);
    let window =
        recent.or_else(|| (!words.has("FILE")).then(|| operators::take_window(words, "line|lines|row|rows")).flatten());
    let is_sorted = words.find("SORT|DIRECTION|DISTINCT").filter(|found| found.span.start == words.unused()[0]);
    is_sorted.iter().for_each(|found| words.claim(&found.span, Role::Operator));
    sought = sought
        .or_else(|| search::take_cued(words, &scope))
        .or_else(|| (verb != PATHS && !words.names_files).then(|| search::take_construct(words)).flatten());
    let unwanted = search::take_unwanted(words, &scope);
    let window = window.or_else(|| {
        (!words.has("FILE")
            && words.find("EDGE|POSITION").is_some_and(|found| words.places_at(found.span.start).is_empty()))
        .then(|| operators::take_edge(words))
        .flatten()
    });
    sought = sought
        .or_else(|| search::take_bare(words, &scope, verb))
        .or_else(|| (verb != PATHS).then(|| search::take_gist(words, &scope)).flatten());
    // "Tail a.log, just 2 lines".
    let count = window.and_then(|_| {
        words.take_with("<n> LINE is|are? enough|plenty?", Role::Operator, |words, found| words.count(&found[0]))
    });
    let window = match (window, count) {
        (Some(Window::First(_)), Some(count)) => Some(Window::First(count)),
        (Some(Window::Last(_)), Some(count)) => Some(Window::Last(count)),
        _ => window,
    };
    window.is_some().then(|| words.strike("^ who|who's|whos", Role::Filler));
    is_sorted.iter().for_each(|found| words.release(&found.span));
    if sought.is_some() && window.is_some() && was_placed {
        return words.object("a search cannot be kept to some lines of a file");
    }

    let wants_everything = words.strike("EVERYTHING", Role::Operator);
    let mut is_bare = false;
    if scope.places.is_empty() {
        let is_whole = |place: &Place| verb != PATHS || place.sureness > Sureness::Partial || !place.rivals.is_empty();
        scope.places = words.take_places("<place>", &is_whole);
        is_bare = !scope.places.is_empty();
        // "The build folder and the tmp files" are two things, and not the tmp files in build.
        if is_bare && (!scope.include.is_empty() || words.has("files|folders")) && words.has("and|,|plus") {
            return None;
        }
    } else if let Some(found) =
        words.find("^ <place> $").filter(|_| sought.is_none() && scope.places.len() == 1 && scope.places[0].is_folder)
    {
        // "Notes.txt in the docs folder", which the project does not have yet.
        let name = words.place(&found[0]).filter(|place| place.sureness == Sureness::Spelt && !place.exists)?;
        words.accept(&found, Role::Place);
        scope.places = vec![words.context.place(&format!("{}/{}", scope.places[0].path, name.written), None)];
        is_bare = true;
    }
    if scope.places.is_empty()
        && scope.include.is_empty()
        && !is_everywhere
        && sought.is_none()
        && !words.has("FILE|FOLDER")
    {
        scope.places.extend(words.context.nearest_place(|_| true).filter(|_| verb != PATHS));
    }
    let name_test = name_test.or_else(|| sought.is_none().then(|| take_name_part(words, &scope)).flatten());
    // A file of the folder "chapters" is a chapter.
    let folder_names: Vec<String> =
        scope.places.iter().filter(|place| place.is_folder).flat_map(|place| stems(&place.path)).collect();
    let is_own_noun = |words: &Words<'_>, found: &Found| {
        folder_names.contains(&words.token(found.span.start).stem).then_some(found.span.start)
    };
    measuring.order.is_some().then(|| words.strike("take|takes|taking|using|uses|hogging|eating up?", Role::Filler));
    let noun = words.take("(FILE) name|names?", Role::Place).map(|found| found[0].span.end - 1);
    let noun = words.take_with("<word>", Role::Place, is_own_noun).or(noun);
    let folders = words.take("(FOLDER) name|names?", Role::Place).map(|found| found[0].span.end - 1);
    let hidden = words.strike("with|including|include? HIDDEN FILE|ones?", Role::Operator);
    let has_noun = noun.is_some() || words.names_files || (hidden && scope.places.is_empty());
    let is_single = noun.or(folders).is_some_and(|at| !words.word(at).ends_with('s'))
        && !words.span.clone().any(|at| among(words.word(at), "every each any all"));
    words.is_anchored |= has_noun || folders.is_some();
    let asked =
        Asked { verb, has_noun, has_folders: folders.is_some(), wants_everything, is_bare, is_everywhere, window };
    let mut selection = match sought {
        Some(sought) => {
            matches(words, scope, Sought { search: manner.applied_to(sought.search), ..sought }, measuring, &asked)?
        }
        // A search gives each line with its number.
        None if manner.numbers_lines && scope.file().is_some() => {
            let search = Search::of(Term { text: "every line".to_owned(), pattern: Some("^".to_owned()) });
            matches(
                words,
                scope,
                Sought { search, is_negated: false, counts_occurrences: false },
                measuring,
                &Asked { has_noun: false, ..asked },
            )?
        }
        None if manner.whole_word || (manner.ignores_case.is_some() && unwanted.is_none()) => return None,
        None => unsearched(words, scope, measuring, &asked)?,
    };
    if let Some(unwanted) = unwanted.map(|search| manner.applied_to(search)) {
        let field = match (&selection.holds, &selection.source) {
            (Holds::Hits, _) => "text",
            (Holds::Text, _) => "",
            (_, Source::Listing(scope, Entries::Files)) => {
                selection.source = Source::Matches(scope.clone(), unwanted, Findings::FilesWithout);
                return Some(selection);
            }
            _ => return words.object("files cannot be told by one text that they have and another that they lack"),
        };
        words.strike("LINE|HIT", Role::Operator);
        selection
            .filters
            .push(Filter::new(field, Test::Matches(unwanted.regex(), unwanted.in_words())).negated_if(true));
    }
    let only_hidden = (hidden && !words.span.clone().any(|at| among(words.word(at), "with including include too")))
        .then(|| Filter::new("path", Test::Matches(r"(^|/)\.[^/]+$".to_owned(), "a hidden name".to_owned())));
    for filter in name_test.into_iter().chain(only_hidden) {
        matches!(selection.holds, Holds::Paths | Holds::Hits).then(|| selection.filters.push(filter))?;
    }
    words.take_with("after", Role::Filler, |words, found| (found.span.end == words.span.end).then_some(()));
    selection.is_single = is_single && !matches!(selection.source, Source::Named(_));
    Some(selection)
}

/// What the nouns and the verb ask for.
struct Asked<'v> {
    verb: &'v str,
    has_noun: bool,
    has_folders: bool,
    wants_everything: bool,
    /// The places are themselves the object, with no "in" before them.
    is_bare: bool,
    is_everywhere: bool,
    window: Option<Window>,
}

fn matches(
    words: &mut Words<'_>,
    scope: Scope,
    sought: Sought,
    measuring: Measuring,
    asked: &Asked<'_>,
) -> Option<Selection> {
    let (scope, has_lines) = (scope::settle(words, scope), words.has("LINE"));
    words.is_anchored |= words.has("line|lines");
    let per_file = measuring.is_each || measuring.most.is_some();
    if per_file && scope.file().is_some() {
        return None;
    }
    if asked.has_folders {
        return words.object("a search finds files and lines, and no folders");
    }
    if (asked.has_noun && !has_lines && !per_file) || asked.verb == PATHS {
        let findings = if sought.is_negated { Findings::FilesWithout } else { Findings::Files };
        let selection = Selection::new(Source::Matches(scope, sought.search, findings), Holds::Paths);
        words.strike("HIT", Role::Operator);
        let opens = asked.verb == "read";
        return (asked.has_noun || asked.wants_everything)
            .then(|| measuring.applied_to(words, Selection { opens, ..selection }))
            .flatten();
    }
    if measuring.is_about_files() {
        return words.object("it asks about both the size or time of files and their lines");
    }
    words.strike("LINE|HIT", Role::Operator);
    let mut selection = match (sought.is_negated, scope.file()) {
        (true, Some(file)) => Selection {
            filters: vec![sought.filter("")],
            ..Selection::new(Source::Text(vec![file.clone()]), Holds::Text)
        },
        (true, None) => {
            return words.object("say \"files\" for those that lack it, or name one file for its other lines");
        }
        _ => {
            let findings =
                if sought.counts_occurrences && measuring.counts { Findings::Occurrences } else { Findings::Lines };
            Selection::new(Source::Matches(scope, sought.search, findings), Holds::Hits)
        }
    };
    take_line_order(words, &mut selection);
    selection.window = asked.window;
    selection.summary = (measuring.counts || per_file).then_some(Summary::Count);
    selection.group = per_file.then(|| "path".to_owned());
    if let Some((descends, window)) = measuring.most {
        (selection.order, selection.window) =
            (Some(Order { field: String::new(), is_numeric: false, descends }), window);
    }
    Some(selection)
}

fn unsearched(words: &mut Words<'_>, mut scope: Scope, measuring: Measuring, asked: &Asked<'_>) -> Option<Selection> {
    let is_narrowed = !scope.include.is_empty() || !scope.exclude.is_empty() || scope.depth.is_some();
    let are_files = !scope.places.is_empty() && scope.places.iter().all(|place| !place.is_folder);
    let locates = asked.is_bare
        && asked.verb != PATHS
        && (words.strike("^ WHERE", Role::Operator)
            | words.has("is|are there")
            | words.has("exist|exists")
            | words.has("do we|i have")
            || asked.verb == "find");
    if locates && !measuring.is_about_files() && asked.window.is_none() && !measuring.counts {
        let include = scope
            .places
            .drain(..)
            .map(|place| {
                if place.written.contains('/') {
                    scope::pattern_for(&place.path)
                } else {
                    name_of(&place.path).to_owned()
                }
            })
            .collect();
        return Some(Selection::new(
            Source::Listing(scope::settle(words, Scope { include, ..scope }), Entries::Both),
            Holds::Paths,
        ));
    }
    let has_measure = words.all("(MEASURE)").iter().any(|found| {
        found[0].meaning != "path" && (measuring.counts || words.has("count|counts") || !words.has("LINE|word|words"))
    });
    let is_measured = measuring.is_about_files() || has_measure;
    let counts_some_lines = measuring.counts
        && (words.has("SORT|DISTINCT")
            || words.span.clone().any(|at| {
                !words.is_free(at)
                    && words.context.request.word(at) != "but"
                    && crate::lexicon::has("EXCEPT", words.word(at))
            }));
    if are_files && asked.verb != PATHS && (!is_measured || counts_some_lines) {
        if is_narrowed || measuring.most.is_some() {
            return None;
        }
        let has_lines = words.strike("LINE", Role::Operator);
        words.strike("say|says|written|text|contain|contains|read|reads", Role::Action);
        let mut selection =
            Selection { window: asked.window, ..Selection::new(Source::Text(scope.places), Holds::Text) };
        take_line_order(words, &mut selection);
        selection.summary = measuring.counts.then_some(Summary::Count);
        return (has_lines || !measuring.counts).then_some(selection);
    }
    if asked.window.is_some() && (asked.verb == PATHS || measuring.order.is_none()) {
        return None;
    }
    let counts_tests = measuring.counts
        && asked.is_bare
        && !asked.has_noun
        && scope.places.iter().any(|place| place.is_folder && name_of(&place.path).starts_with("test"));
    // One file has no longest among several.
    if counts_tests || (scope.file().is_some() && measuring.order.is_some()) {
        return None;
    }
    let is_whole_folder = asked.is_bare
        && !asked.has_noun
        && !asked.has_folders
        && !asked.wants_everything
        && !is_narrowed
        && !is_measured
        && !words.has("all|every");
    let is_size_of_folder =
        measuring.asked == Some("bytes") && !asked.has_noun && !is_narrowed && !scope.places.is_empty();
    let source = if (are_files && !is_narrowed) || (asked.verb == PATHS && is_whole_folder) || is_size_of_folder {
        Source::Named(scope.places)
    } else if asked.has_noun
        || asked.has_folders
        || asked.wants_everything
        || !scope.places.is_empty()
        || is_narrowed
        || asked.is_everywhere
        || asked.verb == "list"
        || !measuring.filters.is_empty()
    {
        let entries = match (asked.has_noun, asked.has_folders) {
            (true, true) => Entries::Both,
            (false, true) => Entries::Folders,
            (false, false) if asked.verb == PATHS && !is_narrowed && !is_measured => Entries::Both,
            _ => Entries::Files,
        };
        let is_deep = asked.is_everywhere
            || measuring.counts && scope.places.is_empty()
            || words.has("all|every") && asked.verb != PATHS;
        scope.depth = scope.depth.or((entries != Entries::Files && !is_deep).then_some(1));
        if entries != Entries::Files
            && measuring.filters.iter().any(|filter| filter.any_of == [Test::Number(Op::Equal, 0.0)])
        {
            return words.object("a folder with no bytes may still hold files, so empty folders cannot be told");
        }
        Source::Listing(scope::settle(words, scope), entries)
    } else {
        return None;
    };
    words.strike("contain|contains|list", Role::Action);
    let opens = (asked.has_noun || measuring.window.is_some())
        && (words.strike("say|says $", Role::Action)
            || asked.verb == "read"
            || (asked.wants_everything && asked.verb != PATHS && asked.verb != "list"));
    let selection = measuring.applied_to(words, Selection { opens, ..Selection::new(source, Holds::Paths) })?;
    (asked.window.is_none()).then_some(selection)
}
