//! Arguments that words such as "them" and "there" take from the calls before.

use planwright_core::schema::Types;

use super::Graph;
use crate::english::among;
use crate::fill::{self, Call, Scope, Source};
use crate::index::{Role, Slot, SlotType};
use crate::request::Span;

impl Graph<'_> {
    /// Gives the whole output of the last call to this one's content.
    pub(super) fn hand_over(&self, call: &mut Call) {
        let content = self.work.index.profiles[call.tool]
            .slots()
            .iter()
            .position(|slot| slot.required && slot.slot_type == SlotType::Content);
        if let Some((at, last)) = content.zip(self.calls.len().checked_sub(1)) {
            call.values[at] =
                Some(fill::Candidate::given(Source::Output { call: last, pointer: String::new(), each: false }));
        }
    }

    /// In "list the files and read each of them", the first required slot takes each element of the last output.
    pub(super) fn go_through(&self, call: &mut Call, scope: &Scope<'_>) {
        let (profiles, Some(last)) = (&self.work.index.profiles, self.calls.len().checked_sub(1)) else { return };
        let list = profiles[self.calls[last].tool].tool.output();
        let Some((at, slot)) = profiles[call.tool].slots().iter().enumerate().find(|(_, slot)| slot.required) else {
            return;
        };
        let is_given = call.values[at]
            .as_ref()
            .and_then(|candidate| candidate.span.as_ref())
            .is_some_and(|span| scope.holds(span));
        let takes_the_list = slot.is_list
            || matches!(slot.slot_type, SlotType::Content | SlotType::Command)
            || !profiles[call.tool].reads;
        if !is_given && !takes_the_list && list.types.is_only(Types::ARRAY) && list.element().types.is_only(slot.types)
        {
            call.values[at] =
                Some(fill::Candidate::given(Source::Output { call: last, pointer: String::new(), each: true }));
        }
    }

    /// In "search a.txt and save the matches to a file", that file is a new one, and a.txt must not be overwritten.
    pub(super) fn spare_earlier_paths(&self, call: &mut Call, scope: &Scope<'_>) {
        let (profile, request) = (&self.work.index.profiles[call.tool], &self.work.request);
        let is_indefinite = |at: usize| {
            among(request.word(at), "a an another") && (at + 1..at + 4).any(|noun| request.word(noun) == "file")
        };
        if profile.reads || !scope.region.iter().flat_map(Clone::clone).any(is_indefinite) {
            return;
        }
        let was_used = |span: &Span| {
            !scope.holds(span)
                && self
                    .calls
                    .iter()
                    .flat_map(|earlier| earlier.values.iter().flatten())
                    .any(|candidate| candidate.span.as_ref() == Some(span))
        };
        for (slot, value) in profile.slots().iter().zip(&mut call.values) {
            value.take_if(|candidate| {
                slot.slot_type.is_path()
                    && slot.role != Some(Role::Source)
                    && candidate.span.as_ref().is_some_and(was_used)
            });
        }
    }

    /// In "make a folder and move a.txt there", an open slot takes the value of its kind that the last call had.
    pub(super) fn point_back(&self, call: &mut Call) {
        let (profiles, Some(last)) = (&self.work.index.profiles, self.calls.last()) else { return };
        for (at, slot) in
            profiles[call.tool].slots().iter().enumerate().filter(|(_, slot)| slot.required && !slot.is_list)
        {
            let is_akin = |other: &Slot| {
                !other.is_list && (other.label == slot.label || (other.slot_type.is_path() && slot.slot_type.is_path()))
            };
            let given = profiles[last.tool]
                .slots()
                .iter()
                .zip(&last.values)
                .filter(|(other, _)| is_akin(other))
                .filter_map(|(_, candidate)| candidate.as_ref());
            let unused = given.rev().find(|candidate| {
                candidate.span.is_some() && call.values.iter().flatten().all(|own| own.span != candidate.span)
            });
            call.values[at] = call.values[at].take().or(unused.cloned());
        }
    }
}
