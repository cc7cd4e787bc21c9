//! Which steps must keep their order. Only those that are safe side by side are left independent.

use planwright_core::output::text_of;
use planwright_core::text::normal_path;

use crate::fill::{Call, Source};
use crate::work::Work;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Link {
    /// The later step builds on the earlier one, and is skipped if that fails.
    Needs,
    /// They only must not overlap.
    After,
}

/// The paths that a call touches. `None` if it may touch any: one comes from an output, or it has none.
fn paths_of(work: &Work<'_>, call: &Call) -> Option<Vec<String>> {
    let slots = call.slots(work).filter(|(slot, _)| slot.slot_type.is_path());
    let mut paths = Vec::new();
    for (slot, value) in slots {
        match value.as_ref().map(|candidate| &candidate.source) {
            Some(Source::Literal(value)) => {
                paths.extend(text_of(value).lines().map(|path| normal_path(path).to_lowercase()))
            }
            None if !slot.required && slot.default.is_none() => {}
            _ => return None,
        }
    }
    (!paths.is_empty()).then_some(paths)
}

fn may_be_related(left: &str, right: &str) -> bool {
    let holds = |outer: &str, inner: &str| {
        outer.is_empty() || inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    holds(left, right)
        || holds(right, left)
        || left.starts_with('/') != right.starts_with('/')
        || left.starts_with("..")
        || right.starts_with("..")
}

/// `are_siblings` is for the calls of one action over several things.
pub(super) fn link(work: &Work<'_>, earlier: &Call, later: &Call, are_siblings: bool) -> Option<Link> {
    let [first, second] = [earlier, later].map(|call| &work.index.profiles[call.tool]);
    if (first.reads && second.reads) || first.tool.glue || second.tool.glue {
        return None;
    }
    let uses_files = |profile: &crate::index::Profile| profile.slots().iter().any(|slot| slot.slot_type.is_path());
    if first.runs_code() || second.runs_code() {
        return Some(Link::Needs);
    }
    if uses_files(first) && uses_files(second) {
        let related = |(left, right): (Vec<String>, Vec<String>)| {
            left.iter().any(|left| right.iter().any(|right| may_be_related(left, right)))
        };
        return paths_of(work, earlier).zip(paths_of(work, later)).is_none_or(related).then_some(Link::Needs);
    }
    // The calls for one of the grammar's intents build on each other.
    if earlier.written.is_some() && earlier.clause == later.clause {
        return Some(Link::Needs);
    }
    if are_siblings {
        return None;
    }
    let shares_value = earlier
        .values
        .iter()
        .flatten()
        .any(|one| later.values.iter().flatten().any(|other| one.source == other.source));
    if shares_value { Some(Link::Needs) } else { (first.tool.source == second.tool.source).then_some(Link::After) }
}
