//! The outputs of earlier steps that could fill a slot, each with its features.

use planwright_core::schema::Types;

use super::{Candidate, Class, Filler, Source};
use crate::choose::weighted_mean;
use crate::english::{among, match_in};
use crate::index::{Field, Profile, Slot, SlotType};
use crate::request::Kind;
use crate::weights::Features;

const NEAREST_CALLS: usize = 6;
/// The stems of what an edit takes and gives as a new file.
const MEDIA: &str = "imag pictur photo video audio";
const SURE: f32 = 8.0;

/// How surely a field is the very thing that a slot names, from 0 to 1: `id` of a search for movies is a `movie_id`.
pub fn identity(slot: &Slot, field: &Field, producer: &Profile) -> f32 {
    let (Some((last, kinds)), Some(field_last)) = (slot.name.split_last(), field.name.last()) else { return 0.0 };
    if last != field_last {
        return 0.0;
    }
    let kinds: Vec<&String> = kinds.iter().filter(|stem| !among(stem, "origin destin sourc target")).collect();
    let own = &field.name[..field.name.len() - 1];
    let shown_by = |stem: &String| {
        let by_tool = if field.owners.len() > 1 {
            0.3
        } else {
            match_in(stem, &producer.name).max(0.6 * match_in(stem, &producer.about))
        };
        // A list of its own name, such as `genres`, holds other things than the tool is about.
        let is_inside_other = field
            .owners
            .iter()
            .any(|owner| !among(owner, "result item data list entri part") && !producer.name.contains(owner));
        let by_context = match_in(stem, &field.owners)
            .max(0.8 * match_in(stem, &field.description))
            .max(if is_inside_other { 0.3 * by_tool } else { by_tool });
        if own.is_empty() { 0.9 * by_context } else { match_in(stem, own) }
    };
    match (kinds.is_empty(), own.is_empty()) {
        (true, true) => 0.7,
        (true, false) => 0.3,
        _ => weighted_mean(kinds.iter().map(|stem| (shown_by(stem), 1.0)))
            .max(if own.iter().any(|stem| slot.about.contains(stem)) { 0.8 } else { 0.0 }),
    }
}

/// Whether the checker and the runner would accept a value of these types in the slot.
pub fn can_carry(types: Types, slot: &Slot) -> bool {
    let is_container = types.is_only(Types::ARRAY.or(Types::OBJECT));
    if slot.is_list {
        types.overlaps(Types::ARRAY) || types.overlaps(slot.types)
    } else {
        types.overlaps(slot.types)
            || (slot.types.overlaps(Types::STRING)
                && (!is_container || matches!(slot.slot_type, SlotType::Content | SlotType::Other)))
    }
}

impl Filler<'_> {
    /// After an edit, "it" is the edited picture and not the file that the request began with. If the last edit made
    /// another kind of thing, such as a video, nothing earlier will do.
    pub(super) fn follow_edits(&self, slot: &Slot, candidates: &mut Vec<Candidate>) {
        let is_medium = |name: &[String]| matches!(name, [only] if among(only, MEDIA));
        let is_own = |candidate: &Candidate| candidate.span.as_ref().is_some_and(|span| self.scope.holds(span));
        let is_named =
            candidates.iter().any(|candidate| is_own(candidate) && candidate.class == Some(Class::Typed(Kind::Path)));
        if !is_medium(&slot.name) || !slot.required || is_named {
            return;
        }
        let last_edit = self.earlier.iter().enumerate().rev().find_map(|(call, earlier)| {
            let producer = &self.work.index.profiles[earlier.tool];
            let made: Vec<&Field> =
                producer.outputs().iter().filter(|field| field.depth <= 1 && is_medium(&field.name)).collect();
            (!producer.reads && !made.is_empty()).then_some((call, made))
        });
        if let Some((call, made)) = last_edit {
            let source = |field: &Field| Source::Output { call, pointer: field.pointer.clone(), each: false };
            let same = made.into_iter().filter(|field| field.name == slot.name && can_carry(field.types, slot));
            *candidates = same.map(|field| Candidate { margin: SURE, ..Candidate::given(source(field)) }).collect();
        }
    }

    pub(super) fn output_candidates(&self, at: usize) -> Vec<Candidate> {
        let (slot, mut candidates) = (&self.profile.slots()[at], Vec::new());
        // An output is data, and would be run as code there.
        // And no file is written merely because an earlier step named it.
        // In "save them to a file", the earlier results are the content, and not the places to put it.
        let takes_content =
            self.profile.slots().iter().any(|other| other.required && other.slot_type == SlotType::Content);
        let is_target = slot.slot_type.is_path() && !self.profile.reads;
        let says_each =
            self.scope.region.iter().flat_map(Clone::clone).any(|at| among(self.work.request.word(at), "each every"));
        let is_unasked_target = is_target && !(self.scope.means_each && (says_each || !takes_content));
        if slot.slot_type == SlotType::Command || slot.slot_type == SlotType::Flag || is_unasked_target {
            return candidates;
        }
        let said: Vec<String> = self
            .scope
            .region
            .iter()
            .flat_map(|span| &self.work.request.tokens[span.clone()])
            .filter(|token| token.is_word())
            .map(|token| token.stem.clone())
            .collect();
        let said_share =
            |stems: &[String]| {
                weighted_mean(stems.iter().map(|stem| {
                    (match_in(stem, &said) * if self.profile.name.contains(stem) { 0.3 } else { 1.0 }, 1.0)
                }))
            };
        for (distance, (call, earlier)) in self.earlier.iter().enumerate().rev().take(NEAREST_CALLS).enumerate() {
            let producer = &self.work.index.profiles[earlier.tool];
            let fields = producer.outputs();
            let remembered = self.work.recall.wire(self.tool, &slot.pointer, earlier.tool);
            let unlisted = remembered.filter(|pointer| fields.len() == 1 && !pointer.is_empty()).map(|pointer| Field {
                pointer: pointer.to_owned(),
                types: Types::ANY,
                ..fields[0].clone()
            });
            for (nth, field) in fields.iter().chain(&unlisted).enumerate() {
                let is_one_of_many =
                    field.types.is_only(Types::ARRAY) && !slot.is_list && slot.slot_type != SlotType::Content;
                let each = is_one_of_many
                    && self.scope.means_each
                    && producer
                        .tool
                        .output()
                        .at(&field.pointer)
                        .is_ok_and(|list| list.element().types.is_only(slot.types));
                if !each && ((is_target && takes_content) || !can_carry(field.types, slot)) {
                    continue;
                }
                // The id of a thing in a list of `labels` is no `project_id`.
                let is_of_other_kind = slot.slot_type == SlotType::Id
                    && slot.name.len() > 1
                    && field.name == ["id"]
                    && field.owners.last().is_some_and(|kind| {
                        self.work.index.is_in_a_name(kind)
                            && match_in(kind, &slot.name) == 0.0
                            && !among(kind, "result item data list entri")
                    });
                if is_of_other_kind && remembered != Some(&field.pointer) {
                    continue;
                }
                let (mut features, is_whole, refers) =
                    (Features::default(), field.pointer.is_empty(), self.scope.refers_back);
                let takes_text = slot.slot_type == SlotType::Content;
                let is_echo = producer
                    .slots()
                    .iter()
                    .zip(&earlier.values)
                    .any(|(own, value)| value.is_some() && own.name == field.name);
                let is_only_result = fields.len() == 2 && nth == 1;
                features.pair("output", if slot.required { "required" } else { "optional" });
                features.flag("output_whole", is_whole);
                features.flag("output_whole_as_text", is_whole && takes_text);
                features.flag(
                    "output_whole_unshaped",
                    is_whole && takes_text && (fields.len() == 1 || field.types.is_only(Types::ARRAY)),
                );
                features.flag("output_as_text", takes_text);
                features.flag("output_only_field", is_only_result);
                features.flag("output_first_field", nth == 1);
                features.flag("output_each", each);
                features.flag("output_referred_to", refers);
                features.flag("output_referred_to_as_text", refers && takes_text);
                features.flag("output_of_last_call", distance == 0);
                features.flag("output_of_same_clause", earlier.clause == self.scope.clause_at);
                features.flag("output_of_same_tool", earlier.tool == self.tool);
                features.flag("output_of_writer", !producer.reads);
                features.add("output_distance", distance as f32 / 3.0);
                features.add("output_depth", field.depth.saturating_sub(1) as f32);
                features.add(
                    if slot.slot_type == SlotType::Id { "output_same_id" } else { "output_same_name" },
                    identity(slot, field, producer),
                );
                features.add(
                    "output_name_overlap",
                    weighted_mean(slot.name.iter().map(|stem| (match_in(stem, &field.name), 1.0))),
                );
                features.add("output_field_said", said_share(&field.name));
                features.add("output_tool_said", said_share(&producer.name));
                features.add(
                    "output_is_tool_topic",
                    weighted_mean(field.name.iter().map(|stem| (match_in(stem, &producer.name), 1.0))),
                );
                features.flag("output_echoes_argument", is_echo);
                features.flag("output_type_differs", !is_whole && !each && !field.types.overlaps(slot.types));
                features.flag("output_as_number", slot.slot_type.is_numeric());
                features.flag(
                    "output_as_typed",
                    slot.slot_type.is_path()
                        || matches!(
                            slot.slot_type,
                            SlotType::Date
                                | SlotType::Time
                                | SlotType::Email
                                | SlotType::Phone
                                | SlotType::Url
                                | SlotType::Zone
                                | SlotType::Glob
                        ),
                );
                features.flag("output_as_choice", !slot.choices.is_empty());
                features.flag("remembered_wire", remembered == Some(&field.pointer));
                candidates.push(Candidate::new(
                    Source::Output { call, pointer: field.pointer.clone(), each },
                    None,
                    None,
                    features,
                ));
            }
        }
        candidates
    }
}
