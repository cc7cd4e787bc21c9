//! Takes a request through the stages, and decides between the grammar's reading of a clause and a ranked tool.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use planwright_core::look;
use planwright_core::plan::{Expr, Gap, Step};
use planwright_core::tool::Tool;

use crate::errand::Rival;
use crate::export::{self, Export};
use crate::ground::{self, Kit};
use crate::parse::{self, Reading};
use crate::request::{self, corrections};
use crate::weights::Asked;
use crate::work::Work;
use crate::{Declined, MOST_CLAUSES, Planner, Proposal, Setting, audit, choose, english, lexicon, lower, project};
use crate::{Explanation, Mark, Role};

/// Each other wording is parsed whole, so both of these bound the time that a request takes.
const MOST_REPHRASINGS: usize = 24;
const MOST_REPHRASED_CLAUSES: usize = 6;

impl Work<'_> {
    pub(crate) fn context(&self) -> parse::Context<'_> {
        parse::Context::new(&self.request, self.project, self.today, self.abilities)
    }

    fn rephrasings(&self) -> Vec<parse::Rephrasing> {
        let is_worth_it =
            self.abilities != parse::Abilities::default() && self.request.clauses.len() <= MOST_REPHRASED_CLAUSES;
        if is_worth_it { parse::rephrasings(&self.context(), &parse::parse(self.context())) } else { Vec::new() }
    }
}

impl Planner {
    pub fn plan(&self, request: &str, setting: Setting<'_>) -> Result<Proposal, Declined> {
        if let Some(taught) = setting.memory.taught(request, &self.index, &self.catalog) {
            return Ok(taught);
        }
        let planned = self.plan_untaught(request, setting);
        let reworded = || {
            let mut proposal = self.plan_export(&Export::put_last(request)?, &planned, setting)?;
            proposal.draft.request = request::tokenizer::unwrapped(request).to_owned();
            proposal.draft.steps.iter().any(|step| self.lists_records(step)).then_some(proposal)
        };
        self.plan_export(request, &planned, setting).or_else(reworded).map_or(planned, Ok)
    }

    fn lists_records(&self, step: &Step) -> bool {
        self.catalog.get(&step.tool).is_some_and(|tool| tool.is_live())
            && self.services().iter().any(|service| service.lists_with(&step.tool))
    }

    pub(crate) fn only_reads(&self, step: &Step) -> bool {
        step.tool == look::TOOL || self.index.position(&step.tool).is_some_and(|at| self.index.profiles[at].reads)
    }

    /// The grammar saves what it has computed itself. A service's records, and matches as a table, are saved here.
    fn plan_export(
        &self,
        request: &str,
        planned: &Result<Proposal, Declined>,
        setting: Setting<'_>,
    ) -> Option<Proposal> {
        let (head, export) = Export::split(request).filter(|(head, _)| !head.is_empty())?;
        Kit::built_in(&self.index, export::WRITER)?;
        let mut proposal = self.plan(head, setting).ok()?;
        let steps = &proposal.draft.steps;
        let is_ours = !is_whole(planned)
            || export.path.is_none()
            || steps.iter().any(|step| self.lists_records(step))
            || export.format != "json" && steps.last().is_some_and(|step| step.tool == "search_files");
        (is_ours && export::can_be_saved(&proposal.draft, |step| self.only_reads(step))).then_some(())?;
        let (count, draft) = (steps.len(), &mut proposal.draft);
        draft.request = request::tokenizer::unwrapped(request).to_owned();
        draft.steps.iter_mut().for_each(|step| look::set_argument(step, "request", request));
        export.add_to(&mut draft.steps)?;
        let explain =
            |step: &Step| Explanation { step: step.id.clone(), words: export.words(), ..Explanation::default() };
        proposal.explanations.extend(draft.steps[count..].iter().map(explain));
        proposal.marks.push(Mark { words: request[head.len()..].trim().to_owned(), role: Role::Action });
        Some(proposal)
    }

    fn plan_untaught(&self, request: &str, setting: Setting<'_>) -> Result<Proposal, Declined> {
        let unclear = |text: String| {
            Declined::NoMatch(vec![Gap {
                text,
                reason: "it is not clear what this takes back".to_owned(),
                closest: Vec::new(),
            }])
        };
        let corrections::Corrected { texts, words } = corrections::apply(request);
        let mut plans: Vec<_> = texts.iter().map(|text| self.plan_meant(text, request, setting)).collect();
        if plans.len() > 1 {
            plans.retain(is_whole);
        }
        let planned = project::table::only(plans).unwrap_or_else(|| Err(unclear(words)));
        let whole = planned.as_ref().ok().filter(|_| is_whole(&planned)).map(|proposal| &proposal.draft);
        let meant = if let [only] = &texts[..] { only } else { request };
        self.errand(request, meant, setting, Rival::Plan(whole)).map_or(planned, Ok)
    }

    /// The steps that test what follows an "if", and the `when` for what it guards. They only read. `None` if only a
    /// person can tell. `earlier` is the text that "it" stands for.
    pub fn test_of(
        &self,
        words: &str,
        must_hold: bool,
        earlier: Option<Expr>,
        setting: Setting<'_>,
    ) -> Option<(Vec<Step>, Expr)> {
        let work = self.work(&format!("if {words}"), setting);
        let (graph, when) = ground::ground_condition(&work, &(1..work.request.tokens.len(), must_hold), earlier)?;
        let steps = graph.steps();
        steps
            .iter()
            .all(|step| self.only_reads(step) || step.tool == planwright_core::jq::TOOL)
            .then_some((steps, when))
    }

    /// As [`Self::plan`], with every question that was asked on the way.
    pub fn plan_with_questions(&self, request: &str, setting: Setting<'_>) -> (Result<Proposal, Declined>, Vec<Asked>) {
        let work = Work { asked: Some(RefCell::default()), ..self.work(request, setting) };
        (plan(&work, request), work.asked.unwrap_or_default().into_inner())
    }

    /// The tools that the request most likely needs, best first.
    pub fn shortlist(&self, request: &str, limit: usize, setting: Setting<'_>) -> Vec<Arc<Tool>> {
        let ranked = choose::shortlist(&self.work(request, setting), limit);
        ranked.into_iter().map(|at| self.index.profiles[at].tool.clone()).collect()
    }

    /// The arguments that `words`, a part of `request`, give to a tool that a person has chosen for them.
    pub fn arguments_for(
        &self,
        tool: &str,
        request: &str,
        words: &str,
        setting: Setting<'_>,
    ) -> Option<planwright_core::plan::Expr> {
        Some(lower::arguments_alone(&self.work(request, setting), self.index.position(tool)?, words))
    }

    /// Plans a text as it stands, and where that leaves a gap, in the first other wording that leaves none.
    fn plan_meant(&self, text: &str, request: &str, setting: Setting<'_>) -> Result<Proposal, Declined> {
        let work = self.work(text, setting);
        let planned = plan(&work, request);
        let mut pending = VecDeque::from(if is_whole(&planned) { Vec::new() } else { work.rephrasings() });
        let first_round = pending.len();
        for nth in 0..MOST_REPHRASINGS {
            let Some(rephrasing) = pending.pop_front() else { break };
            let work = self.work(&rephrasing.text, setting);
            let readings = parse::parse(work.context());
            if !rephrasing.is_heeded(&work.request, &readings) {
                continue;
            }
            // Only the grammar vouches for words that the user did not write.
            let unread =
                readings.iter().filter(|reading| !reading.is_understood()).flat_map(|reading| reading.clauses.clone());
            if !unread.into_iter().any(|clause| work.request.clauses[clause].asks()) {
                let other = finish(&work, &readings, choose::Choice::default(), request);
                if is_whole(&other) {
                    return other;
                }
            }
            pending.extend((nth < first_round).then(|| work.rephrasings()).into_iter().flatten());
        }
        planned
    }
}

/// The clauses that the grammar has settled, each with a tool that stands for its steps.
fn settled(
    work: &Work<'_>,
    readings: &[Reading],
    is_settled: impl Fn(&Reading) -> bool,
) -> BTreeMap<usize, Option<usize>> {
    let stand_in = Kit::built_in(work.index, "read_file");
    let clauses = readings.iter().filter(|reading| is_settled(reading)).flat_map(|reading| reading.clauses.clone());
    clauses.map(|clause| (clause, stand_in)).collect()
}

/// Whether the words say the whole name of a tool of the user's own, such as a saved plan called `sort-downloads`.
fn names_own_tool(work: &Work<'_>, reading: &Reading) -> bool {
    let said: Vec<&String> = reading.roles.iter().map(|(at, _)| &work.request.tokens[*at].stem).collect();
    let is_particular = |word: &String| {
        english::verbs::act_of(word).is_none()
            && !["FILE", "FOLDER", "LINE"].iter().any(|class| lexicon::has(class, word))
    };
    work.index.profiles.iter().enumerate().any(|(tool, profile)| {
        profile.name.len() > 1
            && profile.name.iter().all(|stem| said.contains(&stem))
            && profile.name_words.iter().any(is_particular)
            && !work.is_in_kit(tool)
    })
}

/// The readings to go by, and the tools for the other clauses. A reading that nothing anchors, such as a search of the
/// files for "Oslo", gives way to an outside tool that plainly does what the words ask.
fn decide(work: &Work<'_>, mut readings: Vec<Reading>) -> (Vec<Reading>, choose::Choice) {
    readings.iter_mut().for_each(|reading| reading.is_anchored &= !names_own_tool(work, reading));
    let is_sure = |reading: &Reading| reading.is_understood() && reading.is_anchored;
    if readings.iter().all(is_sure) {
        return (readings, choose::Choice::default());
    }
    let first = choose::choose(work, &settled(work, &readings, is_sure));
    let mut has_stayed = false;
    for reading in readings.iter_mut().filter(|reading| reading.is_understood() && !reading.is_anchored) {
        let fits = |pick: &choose::Pick| {
            let is_like =
                !audit::resembles_only(work, &work.request.clauses[pick.clause], &[pick.tool], &|_| false).is_empty();
            reading.clauses.contains(&pick.clause) && !is_like && !work.is_in_kit(pick.tool)
        };
        if first.picks.iter().any(fits) { reading.actions.clear() } else { has_stayed = true }
    }
    let choice =
        if has_stayed { choose::choose(work, &settled(work, &readings, Reading::is_understood)) } else { first };
    (readings, choice)
}

fn is_whole(planned: &Result<Proposal, Declined>) -> bool {
    planned.as_ref().is_ok_and(|proposal| proposal.draft.gaps.is_empty())
}

/// `request` is the text as it was typed.
pub fn plan(work: &Work<'_>, request: &str) -> Result<Proposal, Declined> {
    if work.request.clauses.len() > MOST_CLAUSES {
        return Err(Declined::TooManyClauses(work.request.clauses.len()));
    }
    let (readings, choice) = decide(work, parse::parse(work.context()));
    finish(work, &readings, choice, request)
}

fn finish(work: &Work<'_>, readings: &[Reading], choice: choose::Choice, request: &str) -> Result<Proposal, Declined> {
    let graph = ground::ground(work, readings, choice);
    let audit::Audit { gaps, marks } = audit::audit(&graph, readings);
    if graph.calls.is_empty() {
        return Err(Declined::NoMatch(gaps));
    }
    let mut draft = graph.draft(request::tokenizer::unwrapped(request), gaps);
    export::write_as_tables(&mut draft.steps, |step| work.planner.lists_records(step));
    Ok(Proposal { draft, explanations: graph.explanations(), marks })
}
