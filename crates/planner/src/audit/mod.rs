//! Accounts for every word: each became a tool, a value or an operator, or is filler, or else makes a gap.

mod coverage;
mod ranked;
mod remarks;
mod role;

use planwright_core::plan::Gap;

use crate::english::verbs::{Act, act_of};
use crate::ground::Graph;
use crate::lexicon;
use crate::parse::Reading;
use crate::request::token::runs;
use crate::request::{Clause, Kind, Mood, Request, Span};

pub use ranked::resembles_only;
pub use remarks::is_filler;
pub use role::{Mark, Role};

/// The reason of a gap about which no more can be said.
pub const NO_TOOL: &str = "no tool fits";

pub struct Audit {
    pub gaps: Vec<Gap>,
    /// The whole request, from its first word to its last.
    pub marks: Vec<Mark>,
}

struct Auditor<'a> {
    graph: &'a Graph<'a>,
    roles: Vec<Role>,
    gaps: Vec<Gap>,
}

pub fn audit(graph: &Graph<'_>, readings: &[Reading]) -> Audit {
    let request = &graph.work.request;
    let mut auditor = Auditor { graph, roles: vec![Role::Filler; request.tokens.len()], gaps: Vec::new() };
    for reading in readings {
        let conditions = reading.roles.iter().filter(|(_, role)| reading.is_understood() || *role == Role::Condition);
        conditions.for_each(|(at, role)| auditor.roles[*at] = *role);
        match graph.refusals.iter().find(|(clause, _)| *clause == reading.clauses.start) {
            Some((_, reason)) => auditor.refuse(reading, reason.clone(), &[]),
            None if reading.is_understood() => {}
            None => auditor.examine(reading, readings),
        }
    }
    let mut marks: Vec<(Span, Role)> = Vec::new();
    for (at, role) in auditor.roles.iter().enumerate() {
        match marks.last_mut().filter(|(_, last)| last == role) {
            Some((span, _)) => span.end += 1,
            None => marks.push((at..at + 1, *role)),
        }
    }
    Audit {
        gaps: auditor.gaps,
        marks: marks.into_iter().map(|(span, role)| Mark { words: request.slice(&span).to_owned(), role }).collect(),
    }
}

/// Words that no step would use, as a gap names them.
pub fn quoted(request: &Request, positions: &[usize]) -> String {
    let all = runs(positions.iter().copied()).into_iter().take(6);
    all.map(|span| format!("\"{}\"", request.slice(&span).trim_matches(['"', '\'']))).collect::<Vec<_>>().join(", ")
}

impl Auditor<'_> {
    fn quoted(&self, positions: &[usize]) -> String {
        quoted(&self.graph.work.request, positions)
    }

    fn add_gap(&mut self, span: &Span, reason: String, closest: &[usize]) {
        let work = self.graph.work;
        let closest = closest.iter().map(|tool| work.index.profiles[*tool].tool.name.clone()).collect();
        self.gaps.push(Gap { text: work.request.slice(span).to_owned(), reason, closest });
    }

    /// Makes a gap of all the clauses of a reading.
    fn refuse(&mut self, reading: &Reading, reason: String, closest: &[usize]) {
        let clauses = &self.graph.work.request.clauses[reading.clauses.clone()];
        let span = clauses[0].span.start..clauses[clauses.len() - 1].span.end;
        span.clone().for_each(|at| self.roles[at] = Role::Unused);
        self.add_gap(&span, reason, closest);
    }

    /// Why the grammar could make nothing of a clause.
    fn reason(&self, reading: &Reading) -> String {
        let unused: Vec<usize> =
            reading.roles.iter().filter(|(_, role)| *role == Role::Unused).map(|(at, _)| *at).collect();
        let is_partly_read =
            reading.roles.iter().any(|(_, role)| matches!(role, Role::Action | Role::Operator)) && !unused.is_empty();
        let request = &self.graph.work.request;
        let is_place = |at: usize| {
            crate::english::among(request.word(at.wrapping_sub(1)), "in under inside")
                && reading.roles.iter().all(|(other, _)| request.tokens[*other].kind != Kind::Path)
                && reading.roles.iter().any(|(other, _)| lexicon::has("FILE", request.word(*other)))
        };
        match &reading.objection {
            Some(objection) => objection.clone(),
            None if let [at] = unused[..]
                && is_partly_read
                && is_place(at) =>
            {
                let name = &request.tokens[at].text;
                format!("the project has no folder \"{name}\"; write {name}/ for one that is still to be made")
            }
            None if is_partly_read && reading.is_anchored => format!("no step would use {}", self.quoted(&unused)),
            None => NO_TOOL.to_owned(),
        }
    }

    fn examine(&mut self, reading: &Reading, all: &[Reading]) {
        let (graph, at) = (self.graph, reading.clauses.start);
        let clause = &graph.work.request.clauses[at];
        let unmet = graph.unmet.iter().find(|unmet| unmet.clause == at);
        if graph.calls.iter().any(|call| reading.clauses.contains(&call.clause))
            || unmet.is_some() && !graph.calls.is_empty() && graph.covers(clause)
        {
            return reading.clauses.clone().for_each(|at| self.examine_ranked(at));
        }
        match clause.mood {
            _ if unmet.is_some()
                || reading.objection.is_some() && clause.mood != Mood::Prohibition
                || clause.asks() && reading.clauses.len() == 1 && graph.calls.is_empty() =>
            {
                self.refuse(reading, self.reason(reading), unmet.map_or(&[], |unmet| &unmet.closest))
            }
            Mood::Prohibition if self.is_broken(clause) => {
                self.refuse(reading, "the rest of the request would do that".to_owned(), &[])
            }
            Mood::Statement if graph.picks.iter().any(|pick| pick.region.contains(&clause.span)) => {
                self.examine_ranked(at)
            }
            Mood::Statement if self.may_matter(clause, all) => {
                self.refuse(reading, "no step would use this".to_owned(), &[])
            }
            _ => {}
        }
    }

    /// Whether a step may do what a clause forbids.
    fn is_broken(&self, clause: &Clause) -> bool {
        let (work, tokens) = (self.graph.work, &self.graph.work.request.tokens[clause.span.clone()]);
        let forbidden = tokens.iter().find_map(|token| act_of(&token.lower));
        let is_general =
            tokens.iter().any(|token| crate::english::among(&token.lower, "change modify touch alter edit"));
        let spares_others =
            tokens.iter().any(|token| crate::english::among(&token.lower, "else other others original originals"));
        let named: Vec<&str> = tokens
            .iter()
            .filter(|token| token.is_value() || work.project.entry(&token.text).is_some())
            .map(|token| token.text.as_str())
            .collect();
        self.graph.calls.iter().filter(|call| call.written.is_some() && !spares_others).any(|call| {
            let profile = &work.index.profiles[call.tool];
            let is_overwriting = tokens.iter().any(|token| token.lower == "overwrite");
            let does_it = match forbidden {
                _ if is_overwriting => profile.tool.name == "write_file",
                Some(Act::Look) => profile.reads && !named.is_empty(),
                Some(act) if !is_general => {
                    profile.act == Some(act)
                        && (profile.is_built_in() || tokens.iter().any(|token| profile.name.contains(&token.stem)))
                }
                _ => !profile.reads || !named.is_empty(),
            };
            let paths = || {
                call.values
                    .iter()
                    .zip(profile.slots())
                    .filter(|(value, slot)| value.is_some() && slot.slot_type.is_path())
            };
            let may_reach = |name: &&str| {
                paths().any(|(value, _)| match value.as_ref().map(|candidate| &candidate.source) {
                    Some(crate::fill::Source::Literal(paths)) => planwright_core::output::text_of(paths)
                        .lines()
                        .any(|path| crate::project::names::lies_in(name, path) || path.ends_with(*name)),
                    _ => true,
                })
            };
            does_it && (named.is_empty() || named.iter().any(may_reach))
        })
    }

    fn may_matter(&self, clause: &Clause, readings: &[Reading]) -> bool {
        let request = &self.graph.work.request;
        let is_pointed_at = readings.iter().any(|later| {
            let words = request.clauses[later.clauses.start].span.clone();
            later.is_understood()
                && words.start >= clause.span.end
                && words.clone().any(|at| crate::english::among(request.word(at), "it there them"))
        });
        remarks::may_matter(request, &clause.span, is_pointed_at)
    }
}
