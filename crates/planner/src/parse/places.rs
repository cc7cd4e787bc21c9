//! The words that name a file or a folder.

use planwright_core::text::normal_path;

use super::context::Readings;
use super::intent::{Place, Sureness};
use super::words::{Found, Part, Words};
use super::{Context, Topic};
use crate::audit::Role;
use crate::english::among;
use crate::lexicon;
use crate::project::Entry;
use crate::project::names::{self, Fit};
use crate::request::Kind;

const LONGEST_DESCRIPTION: usize = 3;

fn found(entries: &[&Entry], written: &str, sureness: Sureness) -> Option<Place> {
    let first = entries.first()?;
    Some(Place {
        path: first.path.clone(),
        written: written.to_owned(),
        is_folder: first.is_folder,
        exists: true,
        is_ignored: first.is_ignored,
        sureness,
        rivals: entries.iter().filter(|_| entries.len() > 1).map(|entry| entry.path.clone()).collect(),
        copy_of: None,
    })
}

impl Context<'_> {
    /// The place at just this path, which an earlier clause may have made.
    pub fn place(&self, written: &str, is_folder: Option<bool>) -> Place {
        let path = Some(normal_path(written)).filter(|path| !path.is_empty()).unwrap_or_else(|| ".".to_owned());
        let made = self.made.iter().rfind(|place| place.path == path).cloned();
        let present = || found(&[&self.project.entry(&path)?], written, Sureness::Spelt);
        let looks_like_folder = written.ends_with('/') || path == "." || !names::name_of(&path).contains('.');
        made.or_else(present).unwrap_or_else(|| Place {
            exists: path == ".",
            is_folder: is_folder.unwrap_or(looks_like_folder),
            written: written.to_owned(),
            path,
            ..Place::default()
        })
    }

    /// As [`Self::place`], but a bare name is looked for in the project's folders too.
    fn spelt(&self, name: &str, folder: &str, is_folder: Option<bool>) -> Place {
        let written = names::joined(folder, name);
        let place = self.place(&written, is_folder);
        let made = || self.made.iter().rfind(|made| folder == "." && names::name_of(&made.path) == name).cloned();
        let elsewhere =
            || found(&names::ending_in(self.project, name.trim_end_matches('/'), folder), &written, Sureness::Spelt);
        if place.exists || self.made.iter().any(|made| made.path == place.path) {
            place
        } else {
            made().or_else(elsewhere).unwrap_or(place)
        }
    }

    pub fn nearest_place(&self, fits: impl Fn(&Place) -> bool) -> Option<Place> {
        self.topics.iter().rev().find_map(|topic| match topic {
            Topic::Places(places) if places.len() == 1 && fits(&places[0]) => {
                Some(Place { sureness: Sureness::Spelt, written: places[0].path.clone(), ..places[0].clone() })
            }
            _ => None,
        })
    }
}

impl Words<'_> {
    pub(super) fn places_at(&self, at: usize) -> Readings {
        let known = self.context.places.borrow().get(&at).cloned();
        let mut readings = known.unwrap_or_else(|| {
            let untouched = Words::whole(self.context, 0..self.context.request.tokens.len());
            let readings = untouched.read_places(at);
            self.context.places.borrow_mut().insert(at, readings.clone());
            readings
        });
        readings.retain(|(end, _)| (at..*end).all(|at| self.is_free(at)));
        readings
    }

    /// The place that a `<place>` matched.
    pub fn place(&self, part: &Part) -> Option<Place> {
        let known = self.context.places.borrow();
        known.get(&part.span.start)?.iter().find(|(end, _)| *end == part.span.end).map(|(_, place)| place.clone())
    }

    /// Whether "file" or "folder" stands here, and where it ends.
    fn noun_at(&self, at: usize) -> Option<(usize, bool)> {
        let is_singular = |(end, _): &(usize, &str)| !self.word(end - 1).ends_with('s');
        let of_class =
            |class: &str| self.phrase_at(class, at).filter(is_singular).map(|(end, _)| (end, class == "FOLDER"));
        of_class("FOLDER")
            .or_else(|| of_class("FILE"))
            .or((self.word(at) == "list" && at > 1).then_some((at + 1, false)))
    }

    fn read_places(&self, at: usize) -> Readings {
        let mut readings: Readings = self.pointed_at(at).into_iter().collect();
        let start = at + usize::from(self.word(at) == "new");
        let noun = self.noun_at(start);
        let naming = noun.and_then(|(end, _)| self.phrase_at("NAMED", end + usize::from(self.word(end) == ",")));
        let name = naming.map(|(end, _)| end).or(noun.map(|(end, _)| end)).unwrap_or(start);
        for length in (1..=LONGEST_DESCRIPTION).rev().filter(|length| name + length <= self.span.end) {
            let trailing = self.noun_at(name + length).filter(|_| noun.is_none());
            for (end, kind) in trailing
                .map(|(end, kind)| (end, Some(kind)))
                .into_iter()
                .chain([(name + length, noun.map(|(_, kind)| kind))])
            {
                let folders = self.folders_after(end);
                for (end, folder) in folders.into_iter().chain([(end, ".".to_owned())]) {
                    let is_introduced =
                        naming.is_some() || (kind == Some(true) && (noun.is_some() || trailing.is_some()));
                    readings.extend(
                        self.named(name..name + length, &folder, kind, is_introduced).map(|place| (end, place)),
                    );
                }
            }
        }
        readings.sort_by_key(|(end, _)| std::cmp::Reverse(*end));
        readings
    }

    /// The folder of "notes.txt in docs".
    fn folders_after(&self, at: usize) -> Vec<(usize, String)> {
        if !among(self.word(at), "in inside under from") {
            return Vec::new();
        }
        let start = at + 1 + usize::from(among(self.word(at + 1), "the my our"));
        let readings = if start < self.span.end { self.places_at(start) } else { Vec::new() };
        let is_folder = |(_, place): &(usize, Place)| place.is_folder && place.rivals.is_empty();
        readings.into_iter().filter(is_folder).map(|(end, place)| (end, place.path)).take(1).collect()
    }

    /// "It", "there", "that file" and "the copy".
    fn pointed_at(&self, at: usize) -> Option<(usize, Place)> {
        let (word, before, context) = (self.word(at), self.word(at.wrapping_sub(1)), self.context);
        let is_verb = |word: &str| among(word, "is are was were isn't aren't be");
        let adjective = among(word, "new same") || (among(word, "that this") && self.noun_at(at + 1).is_some());
        let (end, place) = match self.noun_at(at + usize::from(adjective)) {
            Some((end, is_folder)) if adjective || before == "the" => {
                (end, context.nearest_place(|place| place.is_folder == is_folder))
            }
            _ if among(word, "it it's") || word == "its" && self.phrase_at("EMPTY", at + 1).is_some() => {
                (at + 1, context.nearest_place(|_| true))
            }
            _ if word == "one" && lexicon::has("CREATE", before) => {
                (at + 1, context.nearest_place(|place| !place.exists))
            }
            _ if word == "there" && !is_verb(before) && !is_verb(self.word(at + 1)) => {
                (at + 1, context.nearest_place(|place| place.is_folder).or_else(|| context.nearest_place(|_| true)))
            }
            _ if among(word, "copy backup") && before == "the" => {
                (at + 1, context.nearest_place(|place| place.copy_of.is_some()))
            }
            _ if word == "original" && before == "the" => {
                let copy = context.nearest_place(|place| place.copy_of.is_some());
                (at + 1, copy.map(|copy| context.place(copy.original(), None)))
            }
            _ => return None,
        };
        Some((end, place?))
    }

    fn named(
        &self,
        span: std::ops::Range<usize>,
        folder: &str,
        is_folder: Option<bool>,
        is_introduced: bool,
    ) -> Option<Place> {
        let (context, token, text) = (self.context, self.token(span.start), self.text(&span));
        let is_plain = |at: usize| {
            let token = self.token(at);
            let is_grammar = ["FILE", "FOLDER", "FILLER", "NAMED", "EXCEPT", "EVERYTHING", "SET"]
                .iter()
                .any(|class| lexicon::has(class, &token.lower));
            !token.is_quoted
                && matches!(token.kind, Kind::Word | Kind::Number | Kind::Symbol)
                && !token.is_function_word()
                && !is_grammar
        };
        if span.len() == 1 && token.kind != Kind::Punctuation && !text.is_empty() && !text.contains(['*', '\n']) {
            let place = context.spelt(&text, folder, is_folder);
            let is_dotted = text.starts_with('.') && token.kind == Kind::Symbol;
            let is_titled =
                is_folder == Some(false) && (token.is_quoted || token.text.chars().all(|c| !c.is_lowercase()));
            let is_given = is_introduced
                && (is_plain(span.start) || token.is_value())
                && !among(&token.lower, "current parent right root top whole empty biggest largest");
            let is_exact = place.exists
                && place.path == names::joined(folder, &text)
                && is_folder.is_none_or(|kind| kind == place.is_folder);
            if token.kind == Kind::Path
                || is_dotted
                || (token.is_name && text.ends_with("file"))
                || (is_exact && (is_folder.is_some() || token.is_value()))
            {
                return Some(place);
            }
            if is_exact && !token.is_function_word() && !among(&token.lower, "file files folder folders") {
                return Some(Place { sureness: Sureness::Exact, ..place });
            }
            if is_given || is_titled {
                let described =
                    self.described(&span, folder, is_folder).filter(|place| place.sureness > Sureness::Partial);
                return Some(described.map_or(place, |described| Place { sureness: Sureness::Spelt, ..described }));
            }
        }
        // A name with spaces needs no quotation marks if the project has it.
        let spaced = (span.len() > 1 && self.token(span.end - 1).kind == Kind::Path && !token.is_function_word())
            .then(|| context.spelt(&text, folder, is_folder));
        if let Some(place) = spaced.filter(|place| place.exists) {
            return Some(place);
        }
        span.clone().all(is_plain).then(|| self.described(&span, folder, is_folder)).flatten()
    }

    fn described(&self, span: &std::ops::Range<usize>, folder: &str, is_folder: Option<bool>) -> Option<Place> {
        let text = self.text(span);
        let is_definite = among(self.word(span.start.wrapping_sub(1)), "the my our");
        let (mut fit, mut entries) = names::described(self.context.project, &text, folder, is_folder)?;
        // "The log" is a file, and never the folder `logs`.
        if is_definite
            && is_folder.is_none()
            && !text.ends_with('s')
            && entries.iter().any(|entry| entry.is_folder && entry.path.ends_with(&format!("{}s", text.to_lowercase())))
        {
            (fit, entries) = names::described(self.context.project, &text, folder, Some(false))?;
        }
        let sureness = match fit {
            Fit::Whole | Fit::Variant if is_folder.is_some() => Sureness::Spelt,
            Fit::Whole | Fit::Variant => Sureness::Guessed,
            Fit::Part | Fit::Kind if is_definite || span.len() > 1 => Sureness::Partial,
            Fit::Part | Fit::Kind => return None,
        };
        found(&entries, &names::joined(folder, &text), sureness)
    }

    /// Notes that a reading rests on the place, and objects if the words could mean several.
    pub fn rely_on(&mut self, place: &Place) {
        self.is_anchored |=
            place.sureness >= Sureness::Exact && !place.path.starts_with(['/', '~']) && !place.path.starts_with("..");
        if !place.rivals.is_empty() {
            let shown = place.rivals.iter().take(6).map(String::as_str);
            self.object::<()>(format!(
                "\"{}\" could be {}; say which",
                place.written,
                planwright_core::text::quoted_list(shown)
            ));
        }
    }

    /// The places of a list such as "a.txt, b.txt and the docs folder", whose first is a match's last part.
    pub fn take_listed(&mut self, first: Place, mut end: usize, fits: &dyn Fn(&Place) -> bool) -> Vec<Place> {
        let mut places = vec![first];
        let follows = |words: &Self, end: usize| {
            let at_end = |found: &Found| found.span.start == end;
            let patterns = [", JOIN|or <place>", ",|JOIN|or|nor WITHIN|that|this? <place>"];
            let all = patterns.iter().flat_map(|pattern| words.all(pattern)).filter(at_end);
            all.filter_map(|found| Some((words.place(&found[0]).filter(fits)?, found))).next()
        };
        while let Some((place, found)) = follows(self, end) {
            self.accept(&found, Role::Place);
            end = found.span.end;
            places.push(place);
        }
        places.iter().for_each(|place| self.rely_on(place));
        places
    }

    /// The list of places that a pattern ends in. The pattern's first part must be its `<place>`.
    pub fn take_places(&mut self, pattern: &str, fits: &dyn Fn(&Place) -> bool) -> Vec<Place> {
        let read = |words: &Self, found: &Found| Some((words.place(&found[0]).filter(fits)?, found.span.end));
        self.take_with(pattern, Role::Place, read)
            .map(|(first, end)| self.take_listed(first, end, fits))
            .unwrap_or_default()
    }
}

/// The place as somewhere to put a new thing: just where the words say, and never a like-named one elsewhere.
pub fn as_target(context: &Context<'_>, place: Place) -> Place {
    if place.path == place.written || !place.written.contains('.') {
        place
    } else {
        context.place(&place.written, None)
    }
}
