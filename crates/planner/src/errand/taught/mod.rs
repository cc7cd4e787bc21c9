//! An approved plan as a pattern for other requests of its kind.

mod links;
mod matching;
mod pattern;
mod the_one;
mod wording;

pub use the_one::insist_on_one;

use planwright_core::check::check;
use planwright_core::plan::{self, Draft};
use planwright_core::policy::Policy;
use serde_json::json;

use super::read::Text;
use super::world::World;
use crate::english::terms;
use crate::memory::{Lesson, PATTERN, TAUGHT};
use crate::{Planner, lexicon};
use links::Given;
use matching::Matcher;
use pattern::Pattern;
pub use wording::Wording;

pub struct Taught {
    pub draft: Draft,
    /// Otherwise the records have to show that its values are of the sort that the pattern's were.
    pub is_sure: bool,
}

impl Planner {
    /// The plan of the first lesson that the request surely fits, or else of the first that it may fit.
    pub(super) fn by_pattern(&self, world: &World<'_>, request: &str, lessons: &[&Lesson]) -> Option<Taught> {
        let asked = (!lessons.is_empty())
            .then(|| Wording::read(world, Text::read(request, |word| world.is_label(word)), None))?;
        let mut unsure = None;
        for taught in lessons.iter().filter_map(|lesson| self.follow(lesson, world, &asked)) {
            if taught.is_sure {
                return Some(taught);
            }
            unsure = unsure.or(Some(taught));
        }
        unsure
    }

    fn follow(&self, lesson: &Lesson, world: &World<'_>, asked: &Wording) -> Option<Taught> {
        let pattern = Pattern::new(lesson, world, &self.catalog)?;
        let matcher = Matcher { world, catalog: &self.catalog, pattern: &pattern, asked };
        let found = matcher.find()?;
        let places = pattern
            .slots
            .iter()
            .zip(&found.fillings)
            .flat_map(|(slot, filling)| slot.links.iter().map(move |link| (slot, filling, link)));
        let given: Vec<_> = places
            .map(|(slot, filling, link)| (link, matcher.given(slot, filling, &link.rule)))
            .chain(pattern.today.iter().map(|link| (link, Given::Nothing)))
            .collect();
        let mut steps = links::fill(
            &pattern.steps,
            &pattern.sites,
            given.iter().map(|(link, given)| (*link, given)).collect(),
            world.now,
        )?;
        // A title may tell of the old values.
        let old: Vec<String> =
            pattern.slots.iter().flat_map(|slot| terms(&pattern.wording.phrases[slot.phrase].written)).collect();
        let is_stale = |title: &str| {
            title.contains(char::is_numeric)
                || terms(title).iter().any(|word| old.contains(word) || lexicon::has("PERIOD", word))
        };
        for step in steps.as_array_mut()?.iter_mut().filter_map(|step| step.as_object_mut()) {
            step.retain(|key, value| key != "title" || !value.as_str().is_some_and(is_stale));
        }
        let planner = json!({"kind": "builtin", TAUGHT: true, PATTERN: lesson.request, "notes": [format!("it follows the plan that was taught for \"{}\"", lesson.request)]});
        let (mut draft, faults) = plan::read(
            &json!({"request": asked.text.text, "planner": planner, "inputs": lesson.inputs, "steps": steps}),
        );
        lesson.keep_order(&mut draft);
        insist_on_one(&mut draft, 0, &self.catalog);
        (faults.errors.is_empty() && check(draft.clone(), &self.catalog, &Policy::default()).is_ok()).then_some(
            Taught { draft, is_sure: found.are_values_sure && (found.are_nouns_sure || world.has_records()) },
        )
    }
}
