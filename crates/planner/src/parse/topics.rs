//! What earlier clauses have named, made or given, for "it", "them" and "there" to mean.

use super::Context;
use super::context::Topic;
use super::intent::{
    Action, Check, Condition, Content, Destination, Entries, Holds, NoteChange, Place, Position, RepositoryChange,
    RepositoryQuery, Selection, Source, Sureness,
};
use super::words::Words;
use crate::project::names::{joined, name_of};
use crate::request::{Clause, Mood};

pub fn places_in(selection: &Selection) -> &[Place] {
    match &selection.source {
        Source::Named(places) | Source::Text(places) => places,
        Source::Listing(scope, _) | Source::Matches(scope, ..) => &scope.places,
        Source::Data(place, _) => std::slice::from_ref(place),
        _ => &[],
    }
}

impl Context<'_> {
    fn name(&mut self, places: &[Place]) {
        self.topics.extend((!places.is_empty()).then(|| Topic::Places(places.to_vec())));
    }

    fn make(&mut self, places: Vec<Place>) {
        let made: Vec<Place> = places
            .into_iter()
            .map(|place| Place { exists: true, sureness: Sureness::Spelt, written: place.path.clone(), ..place })
            .collect();
        self.name(&made);
        self.made.extend(made);
    }

    fn remove(&mut self, files: &Selection) {
        if let Source::Named(places) = &files.source
            && files.is_plain()
        {
            self.made.extend(places.iter().map(|place| Place {
                exists: false,
                written: place.path.clone(),
                ..place.clone()
            }));
        }
    }

    fn give(&mut self, selection: &Selection, clause: usize) {
        self.name(places_in(selection));
        match &selection.source {
            Source::Repository(RepositoryQuery::Status | RepositoryQuery::Diff { .. }) => {
                self.topics.push(Topic::Changes)
            }
            Source::Command(_) => self.topics.push(Topic::Ran),
            _ => {}
        }
        self.topics.push(Topic::Output { clause, holds: selection.yields() });
    }

    /// As if the files that an action works on had just been named.
    pub(super) fn with_subject(&self, action: &Action) -> Self {
        let mut context = self.clone();
        match action {
            Action::Show(files) | Action::Delete(files) | Action::Transfer { files, .. } => {
                context.name(places_in(files))
            }
            Action::Store { files, .. } => context.name(files),
            _ => {}
        }
        context
    }

    /// "If there are any TODOs in src" gives the "them" of its clause.
    pub(super) fn note_condition(&mut self, condition: &Condition, clause: usize) {
        match &condition.check {
            Check::Any(of) if matches!(of.source, Source::Repository(_)) => self.topics.push(Topic::Changes),
            Check::Any(of)
                if matches!(of.source, Source::Named(_) | Source::Listing(_, Entries::Both))
                    && !places_in(of).is_empty() =>
            {
                self.name(places_in(of))
            }
            Check::Any(of) if !matches!(of.source, Source::Earlier(..)) => self.give(of, clause),
            Check::Number { of, .. } if matches!(of.source, Source::Named(_)) => self.name(places_in(of)),
            Check::Number { of, .. } if !matches!(of.source, Source::Earlier(..)) => {
                self.give(&Selection { summary: None, ..of.clone() }, clause)
            }
            Check::Exists(place) => self.name(std::slice::from_ref(place)),
            _ => {}
        }
    }

    pub(super) fn note(&mut self, actions: &[Action], clause: &Clause, at: usize) {
        if actions.is_empty() {
            return self.note_unread(clause, at);
        }
        for action in actions {
            match action {
                Action::Show(selection) => self.give(selection, at),
                Action::Store { files, position, content } => {
                    let copy_of = match content {
                        Content::Of(whole) if whole.is_plain() && *position == Position::Whole => {
                            places_in(whole).first().map(|place| place.path.clone())
                        }
                        _ => None,
                    };
                    self.make(files.iter().map(|file| Place { copy_of: copy_of.clone(), ..file.clone() }).collect());
                }
                Action::MakeFolders(folders) => self.make(folders.clone()),
                Action::Transfer { files, to, keeps, .. } => {
                    (!keeps).then(|| self.remove(files));
                    self.note_transfer(files, to.as_ref());
                }
                Action::Delete(files) => {
                    self.name(places_in(files));
                    self.remove(files);
                }
                Action::Replace { scope, .. } | Action::EditLines { scope, .. } => self.name(&scope.places),
                Action::Set { file, .. } | Action::Rewrite { file, .. } | Action::RemoveKey { file, .. } => {
                    self.name(std::slice::from_ref(file))
                }
                Action::Repository(RepositoryChange::Branch { name: Some(name), .. }) => {
                    self.topics.push(Topic::Branch(name.clone()))
                }
                Action::Repository(RepositoryChange::Stage(_)) => self.topics.push(Topic::Staged),
                Action::Notes(NoteChange::Add { name, .. }) => self.topics.push(Topic::Entity(name.clone())),
                Action::Repository(_) | Action::Database(_) | Action::Notes(_) => {}
            }
        }
    }

    fn note_transfer(&mut self, files: &Selection, to: Option<&Destination>) {
        let named = if matches!(files.source, Source::Named(_)) { places_in(files) } else { &[] };
        let moved =
            |path: String, from: &Place| Place { path, copy_of: Some(from.original().to_owned()), ..from.clone() };
        match to {
            Some(Destination::Path(path)) => self.make(named.iter().map(|from| moved(path.clone(), from)).collect()),
            Some(Destination::Folder(folder)) => {
                self.make(vec![self.place(folder, Some(true))]);
                self.make(named.iter().map(|from| moved(joined(folder, name_of(&from.path)), from)).collect());
            }
            _ => {}
        }
    }

    /// A statement may name what the next clause is about. Any other clause may turn out to give something.
    fn note_unread(&mut self, clause: &Clause, at: usize) {
        match clause.mood {
            Mood::Statement | Mood::Prohibition => {
                let words = Words::new(self, clause.span.clone());
                let mut places: Vec<Place> =
                    words.all("<place>").iter().filter_map(|found| words.place(&found[0])).collect();
                places.retain(|place| place.sureness >= Sureness::Exact && place.rivals.is_empty());
                places.dedup_by_key(|place| place.path.clone());
                // The subject, which comes first, is the likeliest "it".
                places.iter().rev().for_each(|place| self.name(std::slice::from_ref(place)));
            }
            _ => self.topics.push(Topic::Output { clause: at, holds: Holds::Unknown }),
        }
    }
}
