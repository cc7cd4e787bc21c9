//! What the lessons nearest to one request say about it.

use std::collections::{BTreeMap, HashMap, HashSet};

use planwright_core::output::text_of;
use planwright_core::plan::Expr;
use planwright_core::pointer::join;
use serde_json::Value;

use super::{Lesson, Origin};
use crate::choose::{Pick, Reason};
use crate::index::Index;
use crate::request::Request;
use crate::weights::Features;

const VOTERS: usize = 10;
const MOST_REORDERED: usize = 6;
/// From this likeness on, a lesson is about the same kind of request, so that its wording and wiring carry over.
const ALIKE: f32 = 0.4;
/// From this likeness on, it is the same request with other values.
const SAME: f32 = 0.75;

#[derive(Clone, Copy, Default)]
struct Support {
    /// The regression's estimate that the plan has the tool.
    estimate: f32,
    vote: f32,
    /// The weight of all the lessons that have it.
    presence: f32,
    /// The likeness of the nearest lesson that has it.
    nearest: f32,
    rejections: f32,
    lessons: usize,
}

#[derive(Default)]
pub struct Recall {
    /// How well the memory covers the request, from 0 to about 1.
    pub mass: f32,
    nearest: f32,
    tools: BTreeMap<usize, Support>,
    /// How much speaks for the first tool coming before the second.
    precedence: HashMap<(usize, usize), f32>,
    /// The regression's estimate that the first tool comes right before the second.
    adjacency: HashMap<(usize, usize), f32>,
    /// A tool, a slot, and the words that stood before and after the slot's value.
    cues: HashSet<(usize, String, String, String)>,
    /// For a tool, a slot and a producer, the pointer into its output.
    wires: HashMap<(usize, String, usize), String>,
    /// The stems of the like requests.
    seen: HashSet<String>,
    /// The tools of the newest plan that a person gave for this wording with other values.
    taught: Vec<usize>,
}

impl Recall {
    /// `approved` holds each lesson with its likeness and its influence, nearest first.
    pub(super) fn new<'a>(
        approved: &[(&Lesson, f32, f32)],
        rejected: impl Iterator<Item = (&'a Lesson, f32)>,
        outline: &str,
        index: &Index,
    ) -> Self {
        let mut recall = Self::default();
        let votes_in_all: f32 =
            approved.iter().take(VOTERS).map(|(_, likeness, _)| likeness.powi(3)).sum::<f32>() + 0.01;
        for (rank, &(lesson, likeness, influence)) in approved.iter().enumerate() {
            let (mut tools, mut seen): (Vec<usize>, _) =
                (lesson.steps.iter().filter_map(|step| step.position_in(index)).collect(), HashSet::new());
            // What the grammar has made teaches nothing, and must not draw other requests to its tools.
            tools.retain(|tool| {
                seen.insert(*tool) && !(lesson.origin == Origin::Planned && index.profiles[*tool].is_built_in())
            });
            // A lesson about tools that are gone says nothing for or against those that are here.
            if tools.is_empty() {
                continue;
            }
            recall.mass += influence;
            recall.nearest = recall.nearest.max(likeness);
            for (nth, tool) in tools.iter().enumerate() {
                let support = recall.tools.entry(*tool).or_default();
                support.estimate += influence;
                support.lessons += 1;
                support.presence += likeness.max(0.0).powi(3);
                support.vote += if rank < VOTERS { likeness.powi(3) / votes_in_all } else { 0.0 };
                support.nearest = support.nearest.max(likeness);
                tools[nth + 1..].iter().for_each(|later| {
                    *recall.precedence.entry((*tool, *later)).or_default() += likeness.max(0.0).powi(3)
                });
            }
            tools.windows(2).for_each(|pair| *recall.adjacency.entry((pair[0], pair[1])).or_default() += influence);
            if rank < VOTERS && likeness >= ALIKE {
                recall.study(lesson, index);
                recall.seen.extend(lesson.terms.split(' ').map(str::to_owned));
            }
            if rank == 0 && lesson.origin == Origin::Taught && lesson.outline == outline {
                recall.taught = tools;
            }
        }
        for (lesson, likeness) in rejected.filter(|(_, likeness)| *likeness >= SAME) {
            for tool in lesson.steps.iter().filter_map(|step| step.position_in(index)).collect::<HashSet<_>>() {
                let support = recall.tools.entry(tool).or_default();
                // The part of a rejected plan that its corrected form kept was not what was wrong.
                support.rejections += if support.nearest >= likeness - 0.05 { 0.0 } else { likeness };
            }
        }
        recall
    }

    fn study(&mut self, lesson: &Lesson, index: &Index) {
        if lesson.steps.iter().all(|step| step.args.is_empty()) {
            return;
        }
        let request = Request::read(&lesson.request);
        for (step, tool) in lesson.steps.iter().filter_map(|step| Some((step, step.position_in(index)?))) {
            let mut pending: Vec<(String, &Value)> =
                step.args.iter().map(|(name, value)| (join("", name), value)).collect();
            while let Some((slot, value)) = pending.pop() {
                let producer = lesson
                    .steps
                    .iter()
                    .find(|other| value["$from"] == other.id)
                    .and_then(|other| other.position_in(index));
                match (value, producer) {
                    (_, Some(producer)) => drop(
                        self.wires
                            .entry((tool, slot, producer))
                            .or_insert_with(|| value["path"].as_str().unwrap_or_default().to_owned()),
                    ),
                    (Value::Object(fields), _) => {
                        pending.extend(fields.iter().map(|(name, inner)| (join(&slot, name), inner)))
                    }
                    (Value::Array(items), _) => pending.extend(
                        items.first().map(|first| (if first.is_object() { join(&slot, 0) } else { slot }, first)),
                    ),
                    _ => {
                        let text = text_of(value).to_lowercase();
                        let spans = (0..request.tokens.len()).flat_map(|start| {
                            (start + 1..=request.tokens.len().min(start + 8)).map(move |end| start..end)
                        });
                        let is_it = |span: &std::ops::Range<usize>| {
                            if span.len() == 1 {
                                request.word(span.start) == text
                            } else {
                                request.slice(span).eq_ignore_ascii_case(&text)
                            }
                        };
                        let around = |span: std::ops::Range<usize>| {
                            (
                                tool,
                                slot.clone(),
                                request.word(span.start.wrapping_sub(1)).to_owned(),
                                request.word(span.end).to_owned(),
                            )
                        };
                        self.cues.extend(spans.filter(is_it).map(around));
                    }
                }
            }
        }
    }

    fn support(&self, tool: usize) -> Support {
        self.tools.get(&tool).copied().unwrap_or_default()
    }

    /// Whether an approved plan for a like request had the word.
    pub fn has_seen(&self, stem: &str) -> bool {
        self.seen.contains(stem)
    }

    /// The tool that a person put in this one's place for the same wording, if it takes just the same arguments.
    pub fn stand_in(&self, tool: usize, args: &[(&str, Expr)], index: &Index) -> Option<usize> {
        let takes_them = |other: &usize| {
            let (own, input) = (&index.profiles[*other], index.profiles[*other].tool.input());
            own.reads == index.profiles[tool].reads
                && args.iter().all(|(name, _)| input.field_names().contains(name))
                && input.required().iter().all(|name| args.iter().any(|(given, _)| given == name))
        };
        self.taught.iter().copied().find(takes_them).filter(|_| !self.taught.contains(&tool) && !args.is_empty())
    }

    /// The tools that deserve a look whatever the wording says.
    pub fn favourites(&self) -> impl Iterator<Item = usize> + '_ {
        let mut likely: Vec<_> = self.tools.iter().filter(|(_, support)| support.estimate > 0.15).collect();
        likely.sort_by(|one, other| other.1.estimate.total_cmp(&one.1.estimate));
        likely.into_iter().map(|(tool, _)| *tool).take(12)
    }

    /// Whether all that speaks for the tool is one plan for another request.
    pub fn is_hearsay(&self, tool: usize) -> bool {
        self.support(tool).lessons == 1 && self.support(tool).nearest < SAME
    }

    /// Whether the tool was approved for this request with other values.
    pub fn has_example_of(&self, tool: usize) -> bool {
        self.vouches_for(tool) && self.support(tool).nearest >= SAME
    }

    pub fn vouches_for(&self, tool: usize) -> bool {
        self.support(tool).estimate > 0.4
    }

    /// The estimate for a tool that was approved for this very wording, which no other evidence outweighs.
    pub fn insistence(&self, tool: usize) -> f32 {
        let support = self.support(tool);
        if support.nearest > 0.95 { support.estimate.min(1.0) } else { 0.0 }
    }

    pub fn rejections(&self, tool: usize) -> f32 {
        self.support(tool).rejections
    }

    pub fn describe(&self, tool: usize, features: &mut Features) {
        let support = self.support(tool);
        features.add("memory_estimate", support.estimate.clamp(-0.2, 1.2));
        features.add("memory_share", support.estimate.max(0.0).sqrt() * self.mass.clamp(0.0, 1.0));
        let sameness = |likeness: f32| ((likeness - 0.55) / 0.35).clamp(0.0, 1.0);
        features.add("memory_same_request", sameness(support.nearest));
        features.add("memory_same_request_without", sameness(self.nearest) - sameness(support.nearest));
        // The better the memory covers a request, the less the wording has to decide.
        for name in ["outline_meaning", "name_coverage", "request_name_coverage", "keywords_share"] {
            let wording = features.get(name) * self.mass;
            features.0.extend((wording != 0.0).then_some((("memory_mass", name), wording)));
        }
        features.add("memory_odds", self.mass * (support.estimate.clamp(0.0, 1.0) + 0.03).ln() / 3.0);
        features.add("memory_vote", support.vote);
        features.add("memory_nearer_without", self.nearest - support.nearest);
    }

    pub fn has_cue(&self, tool: usize, slot: &str, before: &str, after: &str) -> bool {
        self.cues.iter().any(|cue| {
            cue.0 == tool
                && cue.1 == slot
                && cue.2 == before
                && (cue.3 == after || !crate::english::words::DETERMINERS.has(before))
        })
    }

    pub fn wire(&self, tool: usize, slot: &str, producer: usize) -> Option<&String> {
        self.wires.get(&(tool, slot.to_owned(), producer))
    }

    /// How seldom like plans had the tool together with one of the picks, as where two tools do the same job.
    pub fn rivalry(&self, tool: usize, picks: &[Pick]) -> f32 {
        let together = |other: usize| {
            [(tool, other), (other, tool)].iter().filter_map(|pair| self.precedence.get(pair)).sum::<f32>()
        };
        let apart = |other: usize| {
            let fewer = self.support(tool).presence.min(self.support(other).presence);
            (fewer - together(other)) / (fewer + 0.05)
        };
        picks.iter().filter(|pick| pick.tool != tool).map(|pick| apart(pick.tool)).fold(0.0, f32::max)
    }

    /// Puts picks in the order that past plans had, but never against a "then" between two things that were asked for.
    pub fn reorder(&self, picks: &mut Vec<Pick>, request: &Request) {
        if self.precedence.is_empty() || picks.len() > MOST_REORDERED {
            return;
        }
        let before = |left: &Pick, right: &Pick| self.precedence.get(&(left.tool, right.tool)).copied().unwrap_or(0.0);
        let is_asked = |pick: &Pick| matches!(pick.reason, Reason::Asked | Reason::Receives);
        let gain_of_swap = |first: &Pick, second: &Pick| {
            let (kept, swapped) = (before(first, second), before(second, first));
            let is_told = second.reason == Reason::Receives
                || (first.clause < second.clause
                    && request.clauses[first.clause + 1..=second.clause].iter().any(|clause| clause.follows));
            match (is_asked(first) && is_asked(second), first.clause == second.clause) {
                (true, _) if is_told => f32::NEG_INFINITY,
                (true, false) => (swapped - kept) / (swapped + kept + 0.02) - 0.7,
                _ => (swapped - kept) / (swapped + kept + 0.02) - 0.1,
            }
        };
        let worth = |order: &[usize]| {
            let pairs = order
                .iter()
                .enumerate()
                .flat_map(|(at, early)| order[at + 1..].iter().map(move |late| (*early, *late)));
            let swaps: f32 = pairs
                .filter(|(early, late)| early > late)
                .map(|(early, late)| gain_of_swap(&picks[late], &picks[early]))
                .sum();
            let neighbours =
                order.windows(2).filter_map(|pair| self.adjacency.get(&(picks[pair[0]].tool, picks[pair[1]].tool)));
            swaps + 0.5 * neighbours.map(|estimate| estimate.max(0.0)).sum::<f32>()
        };
        let best = orders(picks.len())
            .into_iter()
            .rev()
            .max_by(|left, right| worth(left).total_cmp(&worth(right)))
            .unwrap_or_default();
        *picks = best.into_iter().map(|at| picks[at].clone()).collect();
    }
}

/// Every order of `count` positions, the unchanged one first.
fn orders(count: usize) -> Vec<Vec<usize>> {
    let with_next = |orders: Vec<Vec<usize>>, next: usize| {
        let insertions =
            |order: Vec<usize>| (0..=order.len()).rev().map(move |at| [&order[..at], &[next], &order[at..]].concat());
        orders.into_iter().flat_map(insertions).collect()
    };
    (0..count).fold(vec![Vec::new()], with_next)
}
