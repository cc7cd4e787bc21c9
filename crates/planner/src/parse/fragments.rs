//! Words with no verb beside a clause that has its own point. Alone, "a.txt" asks for the file; here it does not.

use super::Reading;
use super::intent::RepositoryQuery::Diff;
use super::intent::{Action, Changes, DatabaseQuery, Selection, Source};
use super::topics::places_in;
use crate::audit::Role;
use crate::english::among;
use crate::request::{Mood, Request};

/// The file, folder or table that a selection draws on.
fn origin(selection: &Selection) -> Option<&str> {
    match &selection.source {
        Source::Database(DatabaseQuery::Rows(table) | DatabaseQuery::Columns(table)) => Some(table),
        _ => places_in(selection).first().map(|place| place.path.as_str()),
    }
}

fn is_about(reading: &Reading, place: &str) -> bool {
    reading.actions.iter().any(|action| match action {
        Action::Show(own) | Action::Delete(own) | Action::Transfer { files: own, .. } => {
            origin(own).is_some_and(|own| crate::project::names::lies_in(own, place))
        }
        Action::Set { file, .. } | Action::RemoveKey { file, .. } => file.path == place,
        _ => false,
    })
}

/// Whether a clause, such as "which files" after a search, only says more of what the one before is to show. Read alone,
/// it would be about the whole project or the whole file, and lose what has narrowed that down.
pub fn is_elliptical(before: &Reading, reading: &Reading, request: &Request) -> bool {
    let ([Action::Show(first)], [Action::Show(second)]) = (&before.actions[..], &reading.actions[..]) else {
        return false;
    };
    // "Anything staged? Show me the diff" means that diff.
    if let (Source::Repository(Diff { .. }), Source::Repository(Diff { changes: Changes::Since(_), paths, .. })) =
        (&first.source, &second.source)
    {
        return paths.is_empty() && reading.roles.iter().all(|(_, role)| matches!(role, Role::Action | Role::Filler));
    }
    let is_narrow = !first.is_plain() || matches!(first.source, Source::Matches(..));
    let is_own = |(at, role): &(usize, Role)| {
        *role == Role::Place && !["FILE", "FOLDER"].iter().any(|class| crate::lexicon::has(class, request.word(*at)))
    };
    let has_verb =
        request.clauses[reading.clauses.start].verb.is_some() && matches!(second.source, Source::Listing(..));
    is_narrow
        && !has_verb
        && matches!(second.source, Source::Listing(..) | Source::Data(..) | Source::Text(_))
        && !reading.roles.iter().any(is_own)
}

pub fn settle(request: &Request, readings: &mut [Reading]) {
    for nth in 0..readings.len() {
        let clause = &request.clauses[readings[nth].clauses.start];
        let [Action::Show(shown)] = &readings[nth].actions[..] else { continue };
        let is_set_off = |first: usize| {
            let between = request.clauses[first].span.end..request.clauses[first + 1].span.start;
            !between.into_iter().any(|at| among(request.word(at), "and then also plus"))
        };
        let is_verbless = clause.verb.is_none() && clause.mood != Mood::Question;
        let is_whole = shown.is_plain()
            && !matches!(
                shown.source,
                Source::Earlier(..)
                    | Source::Command(_)
                    | Source::Matches(..)
                    | Source::Repository(_)
                    | Source::Clock(_)
            );
        let points_at = (is_verbless || among(request.word(clause.span.start), "see check look use")) && is_whole;
        let is_pointed_at = |next: &Reading| {
            let words = request.clauses[next.clauses.start].span.clone();
            is_set_off(next.clauses.start - 1) && words.into_iter().any(|at| among(request.word(at), "it them both"))
        };
        let follows_deed = nth > 0
            && readings[nth - 1]
                .actions
                .iter()
                .any(|action| !matches!(action, Action::Show(own) if !matches!(own.source, Source::Command(_))));
        let is_object = follows_deed
            && is_verbless
            && !is_set_off(readings[nth].clauses.start - 1)
            && !matches!(shown.source, Source::Command(_) | Source::Repository(_) | Source::Earlier(..));
        if is_object && !clause.span.clone().any(|at| among(request.word(at), "what whats how which")) {
            // In "delete a.txt and then b.txt", b.txt is not to be shown.
            readings[nth].objection = Some("it is not clear what is to be done with this".to_owned());
        } else if nth > 0 && is_elliptical(&readings[nth - 1], &readings[nth], request) {
            readings[nth].objection = Some("it is not clear what this is about".to_owned());
        } else if nth > 0 && points_at && is_set_off(readings[nth].clauses.start - 1) {
            readings[nth].is_aside = origin(shown).is_some_and(|place| is_about(&readings[nth - 1], place));
            readings[nth].objection = (!readings[nth].is_aside).then(|| "it is not clear what this is for".to_owned());
        } else if !(is_verbless && is_whole && readings.get(nth + 1).is_some_and(is_pointed_at)) {
            continue;
        }
        readings[nth].actions.clear();
        readings[nth].roles.iter_mut().for_each(|(_, role)| *role = Role::Filler);
    }
}
