//! Tests of the names of files.

use super::intent::{Filter, Scope, Test};
use super::words::Words;
use crate::audit::Role;
use crate::english::{split_words, stem, stems};
use crate::project::names::{lies_in, title_of};

/// "Named x", "starting with x", "with x in the name", as a pattern for a path.
pub fn take_name_test(words: &mut Words<'_>) -> Option<Filter> {
    let forms = [
        ("with|containing|has|have|having <word> in their|its? name|names|filename|filenames|title", "[^/]*{}[^/]*"),
        (
            "whose|with? name|names|filename|filenames contain|contains|containing|has|have|include|includes <word>",
            "[^/]*{}[^/]*",
        ),
        (
            "FILE|FOLDER|ones whose? name|names? that|which? start|starts|starting|begin|begins|beginning with <word>",
            "{}[^/]*",
        ),
        ("FILE|FOLDER|ones whose? name|names? that|which? end|ends|ending with|in <word>", r"[^/]*{}(\.\w+)?"),
        ("FILE|FOLDER|anything|everything NAMED <word>", r"{}(\.[^/]*)?"),
    ];
    forms.into_iter().find_map(|(pattern, form)| {
        let found = words
            .find(pattern)
            .filter(|found| !words.places_at(found.span.start).iter().any(|(end, _)| *end == found.span.end))?;
        (!crate::lexicon::has("CHARACTER", words.word(found[0].span.start))).then_some(())?;
        let has_noun = pattern.starts_with("FILE");
        words.claim(&found[0].span, Role::Value);
        words.claim(&(found.span.start + usize::from(has_noun)..found.span.end), Role::Operator);
        let text = words.text(&found[0].span);
        let regex = format!("(?i)(^|/){}$", form.replace("{}", &regex::escape(&text)));
        Some(Filter::new("path", Test::Matches(regex, format!("{text} in its name"))))
    })
}

/// "The 2025 files": a word that is a part of some files' names.
pub fn take_name_part(words: &mut Words<'_>, scope: &Scope) -> Option<Filter> {
    let found = words
        .all("<word> FILE")
        .into_iter()
        .find(|found| words.word(found.span.end - 1).ends_with('s') && words.unused().contains(&found.span.start))?;
    let said = stems(&words.text(&found[0].span));
    let is_inside = |path: &str| scope.places.is_empty() || scope.places.iter().any(|place| lies_in(path, &place.path));
    let mut files = words.context.project.entries().iter().filter(|entry| !entry.is_folder && is_inside(&entry.path));
    let word =
        files.find_map(|entry| split_words(title_of(&entry.path)).into_iter().find(|word| said == [stem(word)]))?;
    words.claim(&found[0].span, Role::Value);
    Some(Filter::new(
        "path",
        Test::Matches(format!("(?i){}[^/]*$", regex::escape(&word)), format!("{word} in its name")),
    ))
}
