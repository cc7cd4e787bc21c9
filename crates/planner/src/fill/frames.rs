//! Several calls whose values each stand together: "one with a base of 10 and a height of 5, and one with 8 and 6".

use super::{Candidate, Class, Filler, assign, overlap};
use crate::english::among;
use crate::request::{Kind, Span};

const MOST_CUTS: usize = 80;
/// A value that finds a slot is worth from 1 to 1.5, so a further call has to place two that had none.
const CALL_COST: f32 = 1.9;
const OPEN_SLOT_COST: f32 = 0.15;
const SENTENCE_BONUS: f32 = 0.1;

/// A slot, and an offer for it that is plainly a value.
type Anchor<'a> = (usize, &'a Candidate, &'a Span);

fn lies_in(inner: &Span, outer: &Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// The anchors of a stretch that each get a slot of their own. `anchors` has the best first.
fn placed<'a>(anchors: &[Anchor<'a>], stretch: &Span) -> Vec<Anchor<'a>> {
    let mut placed: Vec<Anchor<'a>> = Vec::new();
    for anchor in anchors.iter().filter(|anchor| lies_in(anchor.2, stretch)) {
        if !placed.iter().any(|other| other.0 == anchor.0 || overlap(other.2, anchor.2)) {
            placed.push(*anchor);
        }
    }
    placed
}

impl Filler<'_> {
    fn anchors<'o>(&self, candidates: &'o [Vec<Candidate>]) -> Vec<Anchor<'o>> {
        let all = candidates.iter().enumerate().flat_map(|(at, all)| all.iter().map(move |candidate| (at, candidate)));
        let is_plain = |(_, candidate, span): &Anchor<'_>| {
            let is_strong = self.mentions.iter().any(|mention| mention.span == **span && mention.is_strong());
            candidate.margin > 0.0 && self.may_repeat_at(span) && (candidate.class.is_none() || is_strong)
        };
        let mut anchors: Vec<Anchor<'o>> = all
            .filter_map(|(at, candidate)| Some((at, candidate, candidate.span.as_ref()?)))
            .filter(is_plain)
            .collect();
        anchors.sort_by(|left, right| right.1.margin.total_cmp(&left.1.margin));
        anchors
    }

    /// Where one call's words may end, which is never inside a list of like values.
    fn cuts(&self, anchors: &[Anchor<'_>]) -> Vec<usize> {
        let tokens = &self.work.request.tokens;
        let is_in_a_list = |at: usize| {
            let before = anchors.iter().filter(|anchor| anchor.2.end <= at).max_by_key(|anchor| anchor.2.end);
            let after = anchors.iter().filter(|anchor| anchor.2.start > at).min_by_key(|anchor| anchor.2.start);
            before.zip(after).is_some_and(|(before, after)| {
                let is_plain_list = (before.2.end..after.2.start).all(|at| among(&tokens[at].lower, ", and or the"));
                before.1.class == after.1.class && is_plain_list
            })
        };
        let (first, last) = anchors
            .iter()
            .fold((usize::MAX, 0), |(first, last), anchor| (first.min(anchor.2.end), last.max(anchor.2.start)));
        let joints = (first..last).filter(|at| {
            (tokens[*at].ends_sentence() || among(&tokens[*at].lower, ", and then while whereas")) && !is_in_a_list(*at)
        });
        std::iter::once(0).chain(joints).chain([tokens.len()]).collect()
    }

    /// The stretches that place the most values, if there are several and all have two slots in common.
    fn frames(&self, anchors: &[Anchor<'_>]) -> Option<Vec<Span>> {
        let tokens = &self.work.request.tokens;
        let everywhere = placed(anchors, &(0..tokens.len()));
        let left_over = anchors.iter().filter(|anchor| !everywhere.iter().any(|other| overlap(other.2, anchor.2)));
        let cuts = Some(left_over.count())
            .filter(|count| *count > 1)
            .map(|_| self.cuts(anchors))
            .filter(|cuts| cuts.len() <= MOST_CUTS)?;
        let worth = |stretch: &Span| {
            let placed = placed(anchors, stretch);
            let slots = self.profile.slots().iter().enumerate();
            let open = slots.filter(|(at, slot)| slot.required && placed.iter().all(|anchor| anchor.0 != *at)).count();
            let values: f32 = placed.iter().map(|anchor| 1.0 + anchor.1.margin.min(10.0) / 20.0).sum();
            let bonus = if tokens[stretch.start].ends_sentence() { SENTENCE_BONUS } else { 0.0 };
            (placed.len() > 1).then_some(values + bonus - CALL_COST - OPEN_SLOT_COST * open as f32)
        };
        // For each cut, the best way to share out the words before it.
        let mut best: Vec<Option<(f32, Vec<Span>)>> = vec![Some((0.0, Vec::new()))];
        for end in &cuts[1..] {
            let ways = best.iter().zip(&cuts).filter_map(|(before, start)| {
                let (total, frames) = before.as_ref()?;
                Some((total + worth(&(*start..*end))?, frames, *start..*end))
            });
            let way = ways.max_by(|left, right| left.0.total_cmp(&right.0));
            best.push(way.map(|(total, frames, last)| (total, frames.iter().cloned().chain([last]).collect())));
        }
        let (_, frames) = best.pop()??;
        let filled: Vec<Vec<Anchor<'_>>> = frames.iter().map(|frame| placed(anchors, frame)).collect();
        let in_all = |own: &&Anchor<'_>| filled.iter().all(|others| others.iter().any(|other| other.0 == own.0));
        (frames.len() > 1 && filled[0].iter().filter(in_all).count() > 1).then_some(frames)
    }

    /// The values of each call, if the words fall into frames. `assigned` is what one call would have taken.
    pub(super) fn framed(
        &self,
        candidates: &[Vec<Candidate>],
        assigned: &[Option<Candidate>],
    ) -> Option<Vec<Vec<Option<Candidate>>>> {
        let anchors = self.anchors(candidates);
        let frames = self.frames(&anchors)?;
        let of_frame = |frame: &Span| {
            let is_its = |candidate: &&Candidate| {
                candidate.span.as_ref().is_none_or(|span| lies_in(span, frame) && self.scope.holds(span))
            };
            let own: Vec<Vec<Candidate>> =
                candidates.iter().map(|all| all.iter().filter(is_its).cloned().collect()).collect();
            self.repeat(&own, assign(&own))
        };
        let mut calls: Vec<Vec<Option<Candidate>>> = frames.iter().flat_map(of_frame).collect();
        let common = |call: &[Option<Candidate>]| -> Vec<usize> {
            let in_all = |at: &usize| calls.iter().all(|other| other[*at].is_some());
            (0..call.len()).filter(in_all).filter_map(|at| Some(call[at].as_ref()?.span.as_ref()?.start)).collect()
        };
        let (first, last) = (common(calls.first()?).into_iter().min()?, common(calls.last()?).into_iter().max()?);
        // What is said before the first call's values or after the last one's holds for all, unless it is one more number.
        let is_shared = |candidate: &&Candidate| {
            candidate.span.as_ref().is_none_or(|span| {
                let is_apart = || self.work.request.tokens[last..span.start].iter().any(|token| token.ends_sentence());
                span.start < first
                    || span.start > last && (candidate.class != Some(Class::Typed(Kind::Number)) || is_apart())
            })
        };
        for (at, slot) in self.profile.slots().iter().enumerate() {
            let given: Vec<Option<Candidate>> = calls.iter().map(|call| call[at].clone()).collect();
            for (nth, call) in calls.iter_mut().enumerate().filter(|(_, call)| call[at].is_none()) {
                let mut nearest = given[..nth].iter().rev().chain(&given[nth..]).flatten();
                let elsewhere = assigned[at]
                    .as_ref()
                    .filter(|candidate| candidate.span.as_ref().is_some_and(|span| !self.scope.holds(span)));
                call[at] = nearest.find(|candidate| slot.required || is_shared(candidate)).or(elsewhere).cloned();
            }
        }
        Some(calls)
    }
}
