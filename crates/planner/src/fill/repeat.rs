//! One action over several things: a list for a slot that takes one, and otherwise a call for each.

use serde_json::Value;

use super::{Candidate, Class, Filler, Source};
use crate::english::{among, words};
use crate::request::{Kind, Mood, Span};
use crate::weights::{Features, Question, probability};

const MOST_CALLS: usize = 32;
const LEAST_CHANCE: f32 = 0.45;
const LEAST_MARGIN: f32 = -2.5;

fn start_of(candidate: &Candidate) -> usize {
    candidate.span.as_ref().map_or(0, |span| span.start)
}

impl Filler<'_> {
    /// Whether only "and", commas, articles and the like stand between two values.
    fn are_listed_together(&self, left: &Candidate, right: &Candidate) -> bool {
        let (Some(left), Some(right)) = (&left.span, &right.span) else { return false };
        let between = left.end.min(right.end)..left.start.max(right.start);
        let is_joint = |at: usize| among(self.work.request.word(at), ", and or & also");
        let is_light = |at: usize| {
            is_joint(at)
                || words::DETERMINERS.has(self.work.request.word(at))
                || words::PREPOSITIONS.has(self.work.request.word(at))
        };
        let is_unit = |at: usize| {
            at == between.start
                && self.work.request.tokens[at - 1].kind == Kind::Number
                && self.work.request.tokens[at].is_word()
        };
        between.len() <= 4 && between.clone().any(is_joint) && between.clone().all(|at| is_light(at) || is_unit(at))
    }

    pub(super) fn repeat(
        &self,
        candidates: &[Vec<Candidate>],
        assigned: Vec<Option<Candidate>>,
    ) -> Vec<Vec<Option<Candidate>>> {
        let mut chosen: Vec<Vec<Candidate>> =
            assigned.into_iter().map(|candidate| candidate.into_iter().collect()).collect();
        for at in (0..candidates.len()).filter(|at| self.profile.slots()[*at].is_list) {
            let Some(first) = chosen[at].pop() else { continue };
            // A later list's first value may be a member of this one, and that list then starts from its next best.
            let is_later_list = |other: &usize| *other > at && self.profile.slots()[*other].is_list;
            let later: Vec<(usize, Candidate)> = (0..candidates.len())
                .filter(is_later_list)
                .filter_map(|other| Some((other, chosen[other].pop()?)))
                .collect();
            let list = self.list_around(first, at, &candidates[at], &chosen);
            chosen[at].push(list);
            for (other, first) in later {
                let is_free = |candidate: &&Candidate| {
                    candidate.margin > 0.0 && !chosen.iter().flatten().any(|taken| candidate.excludes(taken))
                };
                let next = std::iter::once(&first).chain(&candidates[other]).find(is_free).cloned();
                chosen[other].extend(next);
            }
        }
        self.take_leftovers(candidates, &mut chosen);
        self.take_all_referred_to(candidates, &mut chosen);
        self.even_out(candidates, &mut chosen);
        chosen.iter_mut().for_each(|values| values.sort_by_key(start_of));
        self.deal(&chosen)
    }

    fn list_around(
        &self,
        first: Candidate,
        at: usize,
        candidates: &[Candidate],
        taken: &[Vec<Candidate>],
    ) -> Candidate {
        if !matches!(&first.source, Source::Literal(value) if !value.is_array()) {
            return first;
        }
        let is_wordy = |class| matches!(class, Some(Class::Name | Class::Phrase));
        let is_alike = |candidate: &Candidate| {
            candidate.class == first.class || (is_wordy(candidate.class) && is_wordy(first.class))
        };
        let mut members = vec![first.clone()];
        loop {
            let is_free = |candidate: &Candidate| {
                !members.iter().chain(taken.iter().flatten()).any(|other| candidate.excludes(other))
            };
            let joins = |candidate: &&Candidate| {
                // An enum's choices are known wherever they stand.
                let is_choice = !self.profile.slots()[at].choices.is_empty()
                    && candidate.margin > 0.0
                    && candidate.span.as_ref().is_some_and(|span| self.scope.holds(span));
                is_alike(candidate)
                    && is_free(candidate)
                    && (candidate.class.is_some() || members.iter().all(|member| member.source != candidate.source))
                    && (is_choice || members.iter().any(|member| self.are_listed_together(member, candidate)))
            };
            match candidates.iter().filter(|candidate| candidate.margin > first.margin - 7.0).find(joins) {
                Some(next) => members.push(next.clone()),
                None => break,
            }
        }
        members.sort_by_key(start_of);
        let end = members.iter().filter_map(|member| Some(member.span.as_ref()?.end)).max();
        let values = members
            .iter()
            .filter_map(|member| if let Source::Literal(value) = &member.source { Some(value.clone()) } else { None });
        Candidate {
            source: Source::Literal(Value::Array(values.collect())),
            span: end.map(|end| start_of(&members[0])..end),
            ..first
        }
    }

    /// Where the members stand, if the value is one of three or more like ones: "gold, silver and tin".
    fn long_list(&self, first: &Candidate, candidates: &[Candidate]) -> Vec<Option<Span>> {
        let mut members = vec![first];
        let is_whole =
            |candidate: &Candidate| self.mention_of(candidate).is_none_or(|mention| mention.is_cut == (false, false));
        while let Some(next) = candidates.iter().find(|candidate| {
            candidate.class == first.class
                && members.iter().all(|member| !candidate.excludes(member))
                && members.iter().any(|member| self.are_listed_together(member, candidate))
                && is_whole(candidate)
        }) {
            members.push(next);
        }
        members.iter().filter(|_| members.len() > 2).map(|member| member.span.clone()).collect()
    }

    /// A command that no tool fits gives no further calls, unless it is the same kind of act.
    pub(super) fn may_repeat_at(&self, span: &Span) -> bool {
        let clause = self.work.request.clauses.iter().find(|clause| clause.span.contains(&span.start));
        self.scope.holds(span)
            && clause.is_none_or(|clause| clause.mood != Mood::Command || clause.act == self.scope.clause.act)
    }

    fn take_leftovers(&self, candidates: &[Vec<Candidate>], chosen: &mut [Vec<Candidate>]) {
        let is_open = |candidate: &Candidate, chosen: &[Vec<Candidate>]| {
            !chosen.iter().flatten().any(|other| candidate.excludes(other))
        };
        let mut leftovers: Vec<(usize, &Candidate)> = candidates
            .iter()
            .enumerate()
            .flat_map(|(at, all)| all.iter().map(move |candidate| (at, candidate)))
            .collect();
        leftovers.retain(|(at, candidate)| {
            let is_new = chosen[*at].first().is_some_and(|first| first.span.is_some());
            let is_listed = || {
                chosen[*at][0].class == candidate.class
                    && candidate.margin > chosen[*at][0].margin - 7.0
                    && (among(self.work.request.word(start_of(candidate).wrapping_sub(1)), ", and")
                        || candidate.span.as_ref().is_some_and(|span| among(self.work.request.word(span.end), ", and")))
            };
            is_new
                && (candidate.margin > LEAST_MARGIN || is_listed())
                && candidate.span.as_ref().is_some_and(|span| self.may_repeat_at(span))
                && is_open(candidate, chosen)
        });
        leftovers.sort_by(|left, right| right.1.margin.total_cmp(&left.1.margin));
        let best_elsewhere = |at: usize, candidate: &Candidate| {
            let others = candidates.iter().enumerate().filter(|(other, _)| *other != at).flat_map(|(_, all)| all);
            others.filter(|other| other.span == candidate.span).map(|other| other.margin).fold(f32::MIN, f32::max)
        };
        let is_echo = |at: usize, candidate: &Candidate, chosen: &[Vec<Candidate>]| {
            chosen[at].iter().any(|other| other.source == candidate.source)
        };
        let contested = |at: usize| {
            leftovers
                .iter()
                .any(|(other, candidate)| *other == at && candidate.margin > 0.0 && !is_echo(at, candidate, chosen))
        };
        let contested: Vec<bool> = (0..candidates.len()).map(contested).collect();
        for (at, candidate) in leftovers {
            if !is_open(candidate, chosen) || chosen[at].len() == MOST_CALLS {
                continue;
            }
            let (slot, first) = (&self.profile.slots()[at], &chosen[at][0]);
            let candidate = if slot.is_list {
                self.list_around(candidate.clone(), at, &candidates[at], chosen)
            } else {
                candidate.clone()
            };
            let most = chosen.iter().map(Vec::len).max().unwrap_or(0);
            // A value that is said twice makes no new call, but may belong to one that other values have made.
            let is_said_for_another = candidate.class != Some(Class::Typed(Kind::Number))
                && chosen.iter().flatten().any(|other| other.source == candidate.source);
            if is_said_for_another || is_echo(at, &candidate, chosen) {
                if chosen[at].len() < most && candidate.margin > 0.0 && is_echo(at, &candidate, chosen) {
                    chosen[at].push(candidate);
                }
                continue;
            }
            let cue = |candidate: &Candidate| {
                self.mentions
                    .iter()
                    .find(|mention| Some(&mention.span) == candidate.span.as_ref())
                    .map(|mention| mention.cue)
            };
            let is_joined = |left: usize, right: usize| {
                (left.min(right)..left.max(right)).any(|at| among(self.work.request.word(at), ", and . ; ?"))
            };
            let mut features = Features::default();
            features.add("bias", 1.0);
            features.add("margin", candidate.margin.min(8.0) / 4.0);
            features.add("behind_first", (first.margin - candidate.margin).clamp(0.0, 8.0) / 4.0);
            features.add(
                "better_for_another_slot",
                (best_elsewhere(at, &candidate) - candidate.margin).clamp(0.0, 8.0) / 4.0,
            );
            features.flag("same_class", candidate.class == first.class);
            features.flag("same_cue", cue(&candidate) == cue(first));
            features
                .flag("listed_together", chosen[at].iter().any(|other| self.are_listed_together(other, &candidate)));
            features.flag(
                "no_joint_between",
                chosen[at].iter().any(|other| !is_joined(start_of(other), start_of(&candidate))),
            );
            features.flag("is_phrase", matches!(candidate.class, Some(Class::Phrase | Class::Rest)));
            features.flag("is_number", matches!(candidate.class, Some(Class::Typed(Kind::Number))));
            features.flag("is_number_word", candidate.class == Some(Class::NumberWord));
            let is_in_list = |candidate: &Candidate| {
                candidate.span.as_ref().is_some_and(|span| {
                    [span.start.wrapping_sub(1), span.end].iter().any(|at| among(self.work.request.word(*at), ", and"))
                })
            };
            let is_near = start_of(first).abs_diff(start_of(&candidate)) <= 8;
            features.flag(
                "both_in_a_list",
                is_near && is_in_list(first) && is_in_list(&candidate) && candidate.class == first.class,
            );
            let is_apart = |left: usize, right: usize| {
                self.work.request.tokens[left.min(right)..left.max(right)].iter().any(|token| token.ends_sentence())
            };
            features.flag("other_sentence", is_apart(start_of(first), start_of(&candidate)));
            features.flag("is_choice", candidate.class.is_none());
            features.flag("in_its_long_list", self.long_list(first, &candidates[at]).contains(&candidate.span));
            features
                .flag("is_cut", self.mention_of(&candidate).is_some_and(|mention| mention.is_cut != (false, false)));
            features.flag("required", slot.required);
            features.flag("is_list", slot.is_list);
            features.flag("call_already_made", chosen[at].len() < most);
            features.add(
                "other_slots_contested",
                contested.iter().enumerate().filter(|(other, is)| *other != at && **is).count().min(2) as f32,
            );
            features.flag("tool_writes", !self.profile.reads);
            let is_wanted = probability(self.model().score(Question::Again, &features)) > LEAST_CHANCE;
            self.work.note(Question::Again, Some((&self.profile.tool.name, &slot.pointer)), || {
                vec![(features, self.answer(&candidate.source))]
            });
            if is_wanted {
                chosen[at].push(candidate);
            }
        }
    }

    /// "In these years" and "for each city" mean all that earlier calls had for such a slot.
    fn take_all_referred_to(&self, candidates: &[Vec<Candidate>], chosen: &mut [Vec<Candidate>]) {
        let tokens = &self.work.request.tokens;
        for (at, slot) in self.profile.slots().iter().enumerate().filter(|(_, slot)| !slot.is_list) {
            let is_referred_to = self.scope.region[0].clone().skip(1).any(|noun| {
                among(&tokens[noun - 1].lower, "these those both each") && slot.name.last() == Some(&tokens[noun].stem)
            });
            let uses = self
                .earlier
                .iter()
                .flat_map(|call| call.uses(self.work))
                .filter(|(other, _)| is_referred_to && other.label == slot.label);
            let mut meant: Vec<Candidate> = Vec::new();
            for candidate in uses
                .filter_map(|(_, span)| candidates[at].iter().find(|candidate| candidate.span.as_ref() == Some(span)))
            {
                meant.extend(meant.iter().all(|other| other.source != candidate.source).then(|| candidate.clone()));
            }
            if meant.len() > 1 {
                chosen[at] = meant;
            }
        }
    }

    /// Where most slots agree on the number of calls, the others drop their weakest values or take their next best.
    fn even_out(&self, candidates: &[Vec<Candidate>], chosen: &mut [Vec<Candidate>]) {
        let slots = self.profile.slots();
        let votes = |count: usize| {
            slots
                .iter()
                .zip(&*chosen)
                .filter(|(_, values)| values.len() == count)
                .map(|(slot, _)| if slot.required { 2 } else { 1 })
                .sum::<usize>()
        };
        let Some(calls) =
            chosen.iter().map(Vec::len).filter(|count| *count > 1).max_by_key(|count| (votes(*count), *count))
        else {
            return;
        };
        let is_agreed = votes(calls) > 2;
        for at in 0..chosen.len() {
            let Some(first) = chosen[at].first().cloned().filter(|first| first.span.is_some() && !slots[at].is_list)
            else {
                continue;
            };
            if is_agreed {
                chosen[at].truncate(calls);
            }
            let is_like_first = |candidate: &&Candidate| {
                candidate.class == first.class
                    && candidate.margin > 0.0
                    && candidate.margin > first.margin - 3.0
                    && candidate.span.as_ref().is_some_and(|span| self.may_repeat_at(span))
            };
            for candidate in candidates[at].iter().filter(is_like_first) {
                if chosen[at].len() < calls && !chosen.iter().flatten().any(|other| candidate.excludes(other)) {
                    chosen[at].push(candidate.clone());
                }
            }
        }
    }

    /// Shares the values out among as many calls as they make.
    fn deal(&self, chosen: &[Vec<Candidate>]) -> Vec<Vec<Option<Candidate>>> {
        let Some(anchors) = chosen.iter().rev().max_by_key(|values| values.len()).filter(|values| values.len() > 1)
        else {
            return vec![chosen.iter().map(|values| values.first().cloned()).collect()];
        };
        let several: Vec<&Vec<Candidate>> = chosen.iter().filter(|values| values.len() > 1).collect();
        let is_one_list =
            |values: &&Vec<Candidate>| values.windows(2).all(|pair| self.are_listed_together(&pair[0], &pair[1]));
        let is_paired = self.work.request.tokens.iter().any(|token| token.lower == "respectively")
            || several
                .iter()
                .all(|values| values.len() == anchors.len() && values[0].class == Some(Class::Typed(Kind::Number)));
        // "A and B in 2018 and 2020" means every pairing.
        if several.len() > 1
            && several.iter().all(is_one_list)
            && !is_paired
            && several
                .iter()
                .map(|values| values.len())
                .try_fold(1, usize::checked_mul)
                .is_some_and(|calls| calls <= MOST_CALLS)
        {
            let extend = |calls: Vec<Vec<Option<Candidate>>>, values: &Vec<Candidate>| {
                let options: Vec<Option<Candidate>> =
                    if values.is_empty() { vec![None] } else { values.iter().cloned().map(Some).collect() };
                calls
                    .iter()
                    .flat_map(|call| options.iter().map(|option| [&call[..], std::slice::from_ref(option)].concat()))
                    .collect()
            };
            return chosen.iter().fold(vec![Vec::new()], extend);
        }
        let nearest_call = |candidate: &Candidate| {
            (0..anchors.len()).min_by_key(|call| start_of(&anchors[*call]).abs_diff(start_of(candidate))).unwrap_or(0)
        };
        let value_for = |call: usize, at: usize, values: &Vec<Candidate>| {
            if values.len() == anchors.len() {
                return Some(values[call].clone());
            }
            let is_between = |candidate: &Candidate| {
                (start_of(&anchors[0])..start_of(&anchors[anchors.len() - 1])).contains(&start_of(candidate))
            };
            let is_shared = self.profile.slots()[at].required || (values.len() == 1 && !is_between(&values[0]));
            let own = values.iter().find(|candidate| nearest_call(candidate) == call);
            own.or_else(|| {
                values.iter().rfind(|candidate| nearest_call(candidate) < call).or(values.first()).filter(|_| is_shared)
            })
            .cloned()
        };
        (0..anchors.len())
            .map(|call| chosen.iter().enumerate().map(|(at, values)| value_for(call, at, values)).collect())
            .collect()
    }
}
