//! Putting text into a file: writing, appending, inserting, creating and combining.

use super::intent::{Action, Content, Entries, Holds, Place, Position, Scope, Selection, Source, Sureness};
use super::places::as_target;
use super::search::{is_evident, occurs};
use super::words::{Found, Words};
use super::{Topic, asking, selection};
use crate::audit::Role;
use crate::english::words::PREPOSITIONS;
use crate::english::{among, terms};
use crate::lexicon;
use crate::project::names::{extension_of, title_of};
use crate::request::{Kind, Span};

fn is_list_file(file: &Place) -> bool {
    [extension_of(&file.path), title_of(&file.path).to_lowercase()].iter().any(|part| lexicon::has("LIST_FILE", part))
}

fn is_file(place: &Place) -> bool {
    !place.is_folder
}

/// Whether unquoted words are the text itself, and no description of one such as "a licence header".
pub fn is_literal(words: &Words<'_>, span: &Span) -> bool {
    let describes = |at: usize| lexicon::has("VAGUE", words.word(at));
    let first = words.word(span.start);
    words.is_quoted(span)
        || !(span.clone().any(describes)
            || !words.token(span.start).is_name
                && ["ARTICLE", "IT", "THEM"].iter().any(|class| lexicon::has(class, first))
            || span.clone().any(|at| words.word(at) == "s"))
}

/// The line of the file that some words point at, spelt as the file has it.
fn anchor(words: &Words<'_>, file: &Place, span: &Span, is_heading: bool) -> Option<String> {
    let mut span = span.clone();
    span.start += usize::from(span.len() > 1 && words.word(span.start) == "the");
    let (text, own) = (words.text(&span), words.context.project.text(file.original()).unwrap_or_default());
    let lines = || {
        own.lines().filter(|line| {
            (line.to_lowercase().contains(&text.to_lowercase())
                || !words.is_quoted(&span)
                    && span.len() > 1
                    && terms(&text).iter().all(|stem| terms(line).contains(stem)))
                && (!is_heading || line.starts_with(['#', '[']))
        })
    };
    match crate::project::table::only(lines()) {
        Some(_) if own.matches(&text).count() == 1 => Some(text),
        Some(line) => Some(line.trim().to_owned()),
        None => (words.is_quoted(&span) || lines().next().is_some()).then_some(text),
    }
}

/// "After line 3", "before the Usage heading".
fn take_beside(words: &mut Words<'_>, file: &Place) -> Option<Position> {
    let numbered = |words: &Words<'_>, found: &Found| {
        Some(Position::Line(words.count(&found[1])? + usize::from(found[0].meaning == "after")))
    };
    let beside = |words: &Words<'_>, found: &Found| {
        let is_heading = found.span.clone().any(|at| lexicon::has("HEADING", words.word(at)));
        let text = anchor(words, file, &found[1].span, is_heading)?;
        Some(if found[0].meaning == "after" { Position::After(text) } else { Position::Before(text) })
    };
    let evident = |words: &Words<'_>, found: &Found| {
        let is_given = words.span.clone().any(|at| at < found.span.start && words.token(at).is_quoted);
        (is_given || is_evident(words.token(found[1].span.start)) || words.token(found[1].span.start).is_name)
            .then(|| beside(words, found))
            .flatten()
    };
    let role = Role::Operator;
    words
        .take_with("right|just|directly? (BESIDE) line <n>", role, numbered)
        .or_else(|| words.take_with("right|just|directly? (BESIDE) <nth> line", role, numbered))
        .or_else(|| words.take_with("(at|as|on) line <n>", role, numbered))
        .or_else(|| words.take_with("(as) <nth> line", role, numbered))
        .or_else(|| {
            words.take_with("right|just|directly? (BESIDE) LINE|HEADING that|which? CONTAIN? <rest>", role, beside)
        })
        .or_else(|| words.take_with("right|just|directly? (BESIDE) <text> LINE|HEADING", role, beside))
        .or_else(|| words.take_with("right|just|directly? (BESIDE) <rest>", role, evident))
}

fn take_edge(words: &mut Words<'_>) -> Option<Position> {
    let position = |meaning: &str| if meaning == "start" { Position::Start } else { Position::End };
    let found = words
        .find("at|to|on|as|onto very? (POSITION) $")
        .or_else(|| words.all("at|to|on|as|onto very? (POSITION) of|in").pop());
    // Its "of" is left to introduce the file.
    let found = found.or_else(|| words.find("^ at|to|on very? (POSITION)")).or_else(|| words.find("(on) top"))?;
    words.claim(&(found.span.start..found[0].span.end + usize::from(found[0].meaning.is_empty())), Role::Operator);
    Some(if found[0].meaning.is_empty() { Position::Start } else { position(found[0].meaning) })
}

/// The files that the text goes into: those after the last "to" or "in", or those named before the verb.
fn take_files(words: &mut Words<'_>, cues: &str) -> Vec<Place> {
    let all = words.all(&format!("{cues} <place>"));
    let is_fit = |place: &Place| is_file(place) && (place.sureness > Sureness::Partial || place.exists);
    let fitting: Vec<_> =
        all.iter().filter_map(|found| Some((words.place(&found[0]).filter(is_fit)?, found))).collect();
    let is_plain = |(_, found): &&(Place, &Found)| !among(words.word(found.span.start), "in of inside on");
    let leading = fitting.first().filter(|(_, found)| {
        words.unused_in(words.span.start..found.span.start).is_empty() && !among(words.word(found.span.start), "of")
    });
    let Some((place, found)) =
        leading.filter(|_| fitting.len() == 1).or(fitting.iter().rfind(is_plain)).or(fitting.last()).cloned()
    else {
        return Vec::new();
    };
    words.accept(found, Role::Place);
    words.take_listed(place, found.span.end, &is_fit)
}

/// In `the line "x" to the notes`, only the quotation is the text.
fn goes_on_after_quotation(words: &Words<'_>, span: &Span) -> bool {
    span.len() > 1 && words.token(span.start).is_quoted && PREPOSITIONS.has(words.word(span.start + 1))
}

fn given(words: &mut Words<'_>) -> Option<Content> {
    let text = |words: &Words<'_>, found: &Found| Some(Content::Given(words.text(&found[0].span)));
    let quoted = words.take_with("<quote>", Role::Value, |words, found| {
        let mut rest = words.clone();
        rest.accept(found, Role::Value);
        rest.strike("SAYING|LINE|HIT|TEXT_LABEL|HEADING|new|another|it|on|own", Role::Filler);
        rest.is_spent().then(|| text(words, found)).flatten()
    });
    if quoted.is_some() {
        words.strike("SAYING|LINE|HIT|TEXT_LABEL|HEADING|new|another|it|on|own", Role::Filler);
        return quoted;
    }
    let cued = |words: &Words<'_>, found: &Found| {
        let is_described = words
            .span
            .clone()
            .any(|at| at < found[0].span.start && among(words.word(at), "lines rows entries records comments"))
            || among(words.word(found[0].span.start), "of from in that which where")
            || goes_on_after_quotation(words, &found[0].span)
            || words.word(found[0].span.start - 1) == "containing" && !is_literal(words, &found[0].span);
        (!is_described).then(|| text(words, found)).flatten()
    };
    let found = words.take_with("^ new|another? LINE|HIT|HEADING? SAYING|: :? <rest> $", Role::Value, cued);
    found.or_else(|| {
        words.take_with("^ new|another? line|entry|item|bullet|row :? <rest> $", Role::Value, |words, found| {
            let is_one = among(words.word(found.span.start.wrapping_sub(1)), "a the one")
                && is_literal(words, &found[0].span)
                && !goes_on_after_quotation(words, &found[0].span)
                && !words.token(found[0].span.start).is_function_word();
            is_one.then(|| text(words, found)).flatten()
        })
    })
}

/// Words that nothing marks as text are text only where they can be little else.
fn bare(words: &mut Words<'_>, file: Option<&Place>, verb: &str) -> Option<Content> {
    let start = words.span.clone().find(|at| words.is_free(*at) && !among(words.word(*at), "with , :"))?;
    words.strike("in|inside it $$", Role::Filler);
    let found = words.all("<rest> $").into_iter().find(|found| found.span.start == start)?;
    let span = found[0].span.clone();
    if span.clone().any(|at| {
        words.token(at).is_quoted
            || span.len() > 1 && words.token(at).kind == Kind::Path && among(words.word(at - 1), "to in into")
    }) {
        return None;
    }
    let is_list = file.is_some_and(is_list_file) && !lexicon::has("GENRE", words.word(span.end - 1));
    let is_code = span.clone().any(|at| {
        words.token(at).is_value()
            || (is_evident(words.token(at)) || words.token(at).is_name) && span.len() == 1
            || words.word(at) == "="
    });
    let is_plain = (is_list && verb != "create" || span.len() == 1 && !words.word(start).ends_with('s') && is_list)
        && !span.clone().any(|at| among(words.word(at), "about of"));
    let is_short = (span.len() <= 3 || !words.text(&span).contains(' '))
        && is_code
        && !span.clone().any(|at| words.token(at).is_function_word());
    let is_text = is_literal(words, &span)
        && !lexicon::has("OUTPUT", &words.text(&span))
        && (is_plain || is_short || (verb == "create" && span.len() <= 3 && is_list) || is_row(words, &span, file));
    words.accept(&found, if is_text { Role::Value } else { Role::Action });
    if is_text {
        Some(Content::Given(entries(words, &span).filter(|_| is_list).unwrap_or_else(|| words.text(&span))))
    } else {
        // What must first be thought out is beyond any tool here, but a short text can be asked for.
        (span.len() <= 4
            && (among(words.word(start), "a an some something text")
                || lexicon::has("GENRE", words.word(span.end - 1)))
            && !span
                .clone()
                .any(|at| among(words.word(at), "of about from for what") || !words.places_at(at).is_empty()))
        .then_some(Content::Open)
        .or_else(|| {
            words.release(&span);
            None
        })
    }
}

/// "Dist, build and coverage" are a line each.
fn entries(words: &Words<'_>, span: &Span) -> Option<String> {
    let names: Vec<usize> = span.clone().filter(|at| !among(words.word(*at), ", and")).collect();
    let is_listed =
        names.len() > 1 && names.windows(2).all(|pair| pair[1] > pair[0] + 1) && words.text(span).contains(' ');
    let is_addition = words.span.clone().any(|at| among(words.word(at), "add append"));
    (is_listed && is_addition)
        .then(|| names.iter().map(|at| words.token(*at).text.as_str()).collect::<Vec<_>>().join("\n"))
}

/// A text that is called a comment or a heading gets the marks of one, unless it has them.
fn marked(words: &Words<'_>, file: Option<&Place>, text: String) -> String {
    let is_said = |noun: &str| {
        words
            .roles()
            .iter()
            .any(|(at, _)| among(words.word(*at), noun) && !text.to_lowercase().contains(words.word(*at)))
    };
    let extension = file.map(|file| extension_of(&file.path)).unwrap_or_default();
    let is_placed = words.span.clone().any(|at| lexicon::has("BESIDE", words.word(at)));
    match lexicon::meaning("COMMENT_MARK", &extension) {
        _ if text.is_empty() || !text.starts_with(char::is_alphanumeric) => text,
        Some(mark) if is_said("comment") => format!("{mark} {text}"),
        _ if extension == "md" && is_said("heading title") && !is_placed => format!("# {text}"),
        _ => text,
    }
}

fn is_row(words: &Words<'_>, span: &Span, file: Option<&Place>) -> bool {
    file.is_some_and(|file| extension_of(&file.path) == "csv")
        && words.text(span).contains(',')
        && !words.text(span).contains(", ")
}

fn take_content(words: &mut Words<'_>, file: Option<&Place>, verb: &str) -> Option<Content> {
    // A path that is added to a list of paths is a line of it.
    let lists_paths = file.is_some_and(|file| extension_of(&file.path).ends_with("ignore"));
    let as_line = |words: &mut Words<'_>| {
        let found = words
            .take("^ <word> FOLDER|FILE? $", Role::Value)
            .filter(|found| lists_paths && !lexicon::has("OUTPUT", words.word(found[0].span.start)))?;
        let token = words.token(found[0].span.start);
        let is_kind = token.kind == Kind::Glob && !token.text.contains('*');
        (!words.word(found.span.end - 1).starts_with("files") || token.kind == Kind::Glob)
            .then(|| Content::Given(format!("{}{}", if is_kind { "*" } else { "" }, token.text)))
    };
    let computed = |words: &mut Words<'_>| {
        // "A TODO" is one that is still to be written.
        (!words.has("^ a|an !list|listing|copy|count|diff|sorted|total")).then_some(())?;
        words.strike("^ SAYING|with", Role::Filler);
        words.strike("^ copy|list|listing|contents|content|text|output|result|results|names of", Role::Action);
        words.strike("as|in|to|into FORMAT format?", Role::Operator);
        // A word that merely resembles a file's name may be the text itself.
        let is_sure = |words: &Words<'_>, found: &Selection| {
            words.is_anchored
                || !matches!(
                    found.source,
                    Source::Text(_) | Source::Matches(..) | Source::Listing(..) | Source::Notes(_)
                ) && !found.is_plain()
        };
        // "Add tests to app.py" is not about the folder `tests`.
        let lists_files = words.has("FILE|FOLDER|EVERYTHING|KINDS|what|what's|whats")
            || words.span.clone().any(|at| among(words.word(at), "list listing names"));
        asking::thing(words, "any")
            .filter(|found| is_sure(words, found) && (lists_files || !matches!(found.source, Source::Listing(..))))
            .map(Content::of)
    };
    let implied = |words: &mut Words<'_>| {
        let earlier = words.context.topics.iter().rev().find_map(|topic| match topic {
            Topic::Output { clause, holds } => {
                Some(Selection::new(Source::Earlier(*clause, holds.clone()), holds.clone()))
            }
            _ => None,
        });
        let is_empty = verb == "create";
        words
            .is_spent()
            .then(|| if is_empty { Content::Given(String::new()) } else { earlier.map_or(Content::Open, Content::of) })
    };
    let was_anchored = std::mem::take(&mut words.is_anchored);
    let is_pronoun = words.has("^ IT|THEM $");
    let content = words.first_of(&[
        &|words| (!is_pronoun && !words.has("<word>")).then(|| implied(words)).flatten(),
        &given,
        &as_line,
        &|words| asking::pointed_at(words).map(Content::of),
        &computed,
        &|words| (!is_pronoun).then(|| bare(words, file, verb)).flatten(),
    ]);
    words.is_anchored |= was_anchored;
    content.map(
        |content| if let Content::Given(text) = content { Content::Given(marked(words, file, text)) } else { content },
    )
}

/// "Write x to a.txt", "add a line saying x to the end of a.txt", "save them".
pub fn store(words: &mut Words<'_>) -> Option<Action> {
    let before = words.take_with("^ in|to <place> ,? !$$", Role::Place, |words, found| {
        words.phrase_at("STORE", found.span.end).and(words.place(&found[0]).filter(is_file))
    });
    before.iter().for_each(|file| words.rely_on(file));
    let found = words.take("^ (STORE)", Role::Action)?;
    let (verb, said) = (found[0].meaning, words.word(found.span.start));
    let overwrites = words.strike("OVERWRITING $$", Role::Operator);
    words.strike("on new|own line $", Role::Filler);
    words.strike("as new? line $", Role::Filler);
    for found in words.all("to|onto list (in|of)") {
        words.claim(&(found.span.start..found[0].span.start), Role::Filler);
    }
    words.strike("keep|keeping|with|including header|headers row|line? $", Role::Filler);
    let edge = take_edge(words);
    let cues =
        if edge.is_some() || words.has("BESIDE line <n> of") { "of|in|to|into" } else { "to|into|in|as|onto|inside|>" };
    let mut files = before.map_or_else(|| take_files(words, cues), |file| vec![file]);
    let is_open = files.is_empty() && words.strike("to|into|in new? text? file $$", Role::Place);
    if files.is_empty() && !is_open {
        // "Add x at the top" goes on with the file that was last spoken of.
        files.extend(words.context.nearest_place(is_file).filter(|_| {
            edge.is_some()
                || verb == "add"
                    && words
                        .find("^ <rest> $")
                        .is_some_and(|found| words.is_quoted(&found.span) || !words.text(&found.span).contains(' '))
        }));
        files.first()?;
    }
    words.is_anchored |= is_open || files.iter().any(|file| file.sureness == Sureness::Spelt);
    // To write in a file is to add to it.
    let is_within =
        said == "write" && words.roles().iter().any(|(at, role)| *role == Role::Place && words.word(*at) == "in");
    let verb = if is_within { "put" } else { verb };
    let position = edge.or_else(|| take_beside(words, files.first()?));
    let content = take_content(words, files.first(), verb)?;
    let adds = matches!(verb, "add" | "prepend")
        || position.is_some()
        || (verb == "put"
            && !overwrites
            && files.iter().any(|file| file.exists)
            && matches!(content, Content::Given(_) | Content::Open));
    let only_carries = among(said, "list convert turn copy send pull print extract");
    if only_carries && !matches!(content, Content::Of(_)) && said != "print" {
        return None;
    }
    if among(said, "convert turn") && !matches!(&content, Content::Of(selection) if converts(selection, files.first()?))
    {
        return words.object("only JSON and CSV can be written from other data");
    }
    if !adds && !overwrites && files.iter().any(|file| file.exists && file.sureness < Sureness::Exact) {
        return words.object(format!("that would replace all of `{}`; give its path to do so", files[0].path));
    }
    let there = files.iter().map(|file| as_target(words.context, file.clone())).find(|file| file.exists);
    if let Some(there) = there.filter(|_| only_carries && !adds && !overwrites && !among(said, "list print")) {
        return words.object(format!("`{}` is there already; say \"append\" or \"overwrite\"", there.path));
    }
    let keeps_old = verb == "put" && !overwrites && files.iter().any(|file| file.exists);
    if !adds && !keeps_old {
        files = files.into_iter().map(|file| as_target(words.context, file)).collect();
    }
    let position = position.map(|position| within_list(words, &content, files.first(), position));
    let position = position.unwrap_or(match verb {
        "prepend" => Position::Start,
        _ if adds || keeps_old => Position::End,
        _ => Position::Whole,
    });
    let is_structured = |file: &Place| file.exists && extension_of(&file.path) == "json";
    if position != Position::Whole && files.iter().any(is_structured) {
        return words.object("a line added to a JSON file would break it");
    }
    Some(Action::Store { content: as_data(words, content, files.first()), files, position })
}

/// An item that goes under a Markdown heading joins the list there, past the blank line.
fn within_list(words: &Words<'_>, content: &Content, file: Option<&Place>, position: Position) -> Position {
    let is_item = |line: &str| line.starts_with("- ") || line.starts_with("* ");
    let first_item = || {
        let (Content::Given(item), Position::After(heading)) = (content, &position) else { return None };
        let text = words.context.project.text(file.filter(|file| extension_of(&file.path) == "md")?.original())?;
        let mut lines = text.lines().skip_while(|line| !line.contains(heading.as_str()));
        lines.next().filter(|line| line.starts_with('#') && text.matches(heading.as_str()).count() == 1)?;
        lines.next().filter(|line| line.trim().is_empty())?;
        let first = lines.next().filter(|line| is_item(item) && is_item(line) && text.matches(line).count() == 1)?;
        Some(Position::Before(first.to_owned()))
    };
    first_item().unwrap_or(position)
}

fn converts(selection: &Selection, file: &Place) -> bool {
    let is_data =
        |place: &Place| super::data_files::is_table(&place.path) || super::data_files::is_document(&place.path);
    matches!(extension_of(&file.path).as_str(), "json" | "csv")
        && match &selection.source {
            Source::Text(places) => places.iter().all(is_data),
            _ => matches!(selection.holds, Holds::Records(_)),
        }
}

/// A whole CSV file that goes into a JSON file is meant as data, and not as text, and so the other way round.
fn as_data(words: &Words<'_>, content: Content, file: Option<&Place>) -> Content {
    let (Content::Of(selection), Some(file)) = (&content, file) else { return content };
    let whole = match &selection.source {
        Source::Text(places) if places.len() == 1 && selection.is_plain() => &places[0],
        _ => return content,
    };
    if !converts(selection, file) || extension_of(&whole.path) == extension_of(&file.path) {
        return content;
    }
    let is_list = words.context.project.data(whole.original()).is_some_and(|data| data.is_array());
    Content::of(Selection::new(
        Source::Data(whole.clone(), Vec::new()),
        if is_list { Holds::Records(None) } else { Holds::Value },
    ))
}

/// "Create a.txt saying x", "touch a.txt", "overwrite a.txt with x".
pub fn create(words: &mut Words<'_>) -> Option<Action> {
    let overwrites = words.take("^ OVERWRITE", Role::Action).is_some();
    let said = if overwrites {
        ""
    } else {
        words.take("^ (CREATE)", Role::Action).map(|found| words.word(found[0].span.start))?
    };
    let is_empty = words.strike("^ new? EMPTY", Role::Operator);
    words.strike("^ new? text|markdown|python !$", Role::Filler);
    let is_named = |place: &Place| is_file(place) && place.sureness == Sureness::Spelt || overwrites && is_file(place);
    let has_noun = words.has("^ new? FILE");
    let files: Vec<Place> = words.take_places("^ <place>", &is_named);
    let files: Vec<Place> =
        files.into_iter().map(|file| if overwrites { file } else { as_target(words.context, file) }).collect();
    let first = files.first().filter(|_| {
        has_noun
            || overwrites
            || is_empty
            || (words.has("^ SAYING|with") && files.iter().all(|file| !file.exists))
            || !among(said, "add write need want give i start build generate")
    })?;
    let overwrites = overwrites | words.strike("OVERWRITING $$", Role::Operator);
    let content = if words.is_spent() && overwrites && !is_empty {
        Content::Open
    } else {
        take_content(words, Some(first), "create")?
    };
    if let Some(there) = files.iter().find(|file| {
        file.exists && !overwrites && !words.context.is_guarded && words.is_spent() && content != Content::Open
    }) {
        return words.object(format!("`{}` is there already; say \"overwrite\" to replace it", there.path));
    }
    (content != Content::Open || overwrites || !first.exists).then_some(Action::Store {
        content,
        files,
        position: Position::Whole,
    })
}

/// "Combine a.md and b.md into all.md".
pub fn combine(words: &mut Words<'_>) -> Option<Action> {
    words.take("^ COMBINE", Role::Action)?;
    if let Some(found) = words.find("into one|single file? NAMED? :?") {
        // With no other cue, its "into" introduces the file.
        let has_cue = words.all("into|to|as|in|> <place>").iter().any(|cue| cue.span.start >= found.span.end);
        words.claim(&(found.span.start + usize::from(!has_cue)..found.span.end), Role::Filler);
    }
    let file = as_target(words.context, take_files(words, "into|to|as|in|>").pop()?);
    let mut parts = selection::take(words, selection::PATHS)?;
    let is_data = |path: &str| super::data_files::is_document(path) && extension_of(path) != "toml";
    match parts.source.clone() {
        _ if is_data(&file.path) => {
            return words.object("JSON and YAML files cannot be combined by joining their text");
        }
        Source::Named(places) if places.iter().all(is_file) => {
            parts = Selection::new(Source::Text(places), Holds::Text)
        }
        Source::Named(folders) if folders.iter().all(|place| place.is_folder) => {
            let scope =
                Scope { places: folders, exclude: vec![super::scope::pattern_for(&file.path)], ..Scope::default() };
            (parts.source, parts.opens) = (Source::Listing(super::scope::settle(words, scope), Entries::Files), true);
        }
        Source::Listing(scope, entries) => {
            let exclude = [scope.exclude, vec![super::scope::pattern_for(&file.path)]].concat();
            (parts.source, parts.opens) = (Source::Listing(Scope { exclude, ..scope }, entries), true);
        }
        _ => parts.opens = true,
    }
    Some(Action::Store { content: Content::of(parts), files: vec![file], position: Position::Whole })
}

/// Whether the file has the text, for words that would otherwise be taken for a description.
pub fn file_has(words: &Words<'_>, file: &Place, text: &str) -> bool {
    occurs(words, &Scope::of(file.clone()), text, false)
}
