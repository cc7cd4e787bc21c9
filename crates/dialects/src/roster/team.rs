//! From routed sub-tasks to the agents and edges of an `orchestration.plan`.

use std::collections::BTreeSet;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use planwright_core::catalog::Catalog;
use planwright_core::plan::{Draft, Expr, Step};
use serde_json::{Value, json};

use super::{COMPOSE, Gates, Guard, ROOT, STAGE, Skill, name_of};

const MOST_UNGROUPED: usize = 6;
const GATHERING: &str = "lay out the results";

#[derive(Clone, Debug)]
pub struct Subtask {
    pub text: String,
    pub skill: Skill,
    /// Positions among the sub-tasks.
    pub needs: Vec<usize>,
    /// It works on what those give.
    pub takes_results: bool,
    /// The same request for each of several things.
    pub each: Vec<String>,
    pub guard: Option<Guard>,
    /// The bundled skill that its words would go to, whose gates hold for it too.
    pub label: Option<String>,
}

/// The reason to ask about a model's step. One that is never run hands its condition on to those that need it.
fn planned_condition(draft: &Draft, step: &Step, has_own_step: impl Fn(&Step) -> bool) -> Option<String> {
    let (mut open, mut seen) = (vec![step], BTreeSet::new());
    while let Some(next) = open.pop() {
        if next.is_guarded() {
            let unjudged = || "it is to be done only on a condition, which I cannot judge".to_owned();
            return Some(next.confirm.clone().unwrap_or_else(unjudged));
        }
        let needed = next.needs.iter().filter(|id| seen.insert(*id)).filter_map(|id| draft.step(id));
        open.extend(needed.filter(|needed| !has_own_step(needed)));
    }
    None
}

impl Subtask {
    pub fn gates(&self) -> Gates {
        Gates::of(&self.skill, self.label.as_deref())
    }

    pub fn gate(&self) -> Option<String> {
        let condition = if let Some(Guard::Asked(reason)) = &self.guard { Some(reason.clone()) } else { None };
        let reasons: Vec<String> = self.gates().reason(&self.text).into_iter().chain(condition).collect();
        (!reasons.is_empty()).then(|| reasons.join(", and "))
    }
}

#[derive(Clone, Debug)]
pub struct Agent {
    pub id: String,
    pub role: String,
    pub parent: String,
    /// The sub-tasks that it does itself or through its sub-agents, in order.
    pub work: Vec<usize>,
    /// The ids of the agents that it waits for.
    pub after: Vec<String>,
}

impl Agent {
    pub fn level(&self) -> usize {
        1 + self.id.matches('.').count()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Team {
    pub goal: String,
    /// In the order asked. Each needs only earlier ones, unless it was in a cycle.
    pub subtasks: Vec<Subtask>,
    /// Without the root.
    pub agents: Vec<Agent>,
    pub dropped: Vec<String>,
    pub fallback: Option<String>,
}

impl Team {
    /// Reads a model's plan over the roster. A step whose skill has no specialist is dropped.
    ///
    /// `spoken` has each condition that the utterance was heard to have, with the tool that it was taken to be about.
    pub fn of_draft(
        draft: &Draft,
        roster: &Catalog,
        spoken: &[(Option<&str>, &str)],
        label_of: impl Fn(&str) -> Option<String>,
    ) -> Self {
        let words = |step: &Step| match step.args.field("task") {
            Some(Expr::Literal(Value::String(task))) if !task.trim().is_empty() => task.clone(),
            _ if step.title.is_empty() => step.tool.replace('-', " "),
            _ => step.title.clone(),
        };
        let skill = |step: &Step| Skill::of(roster.get(&step.tool)?);
        let (kept, unsupported): (Vec<&Step>, Vec<&Step>) = draft.steps.iter().partition(|step| skill(step).is_some());
        // A model may leave a condition out. If it is not clear which step has lost it, each asks.
        let is_placed =
            |tool: Option<&str>| kept.iter().any(|step| step.is_guarded() || tool == Some(step.tool.as_str()));
        let condition = |step: &Step| {
            let planned = planned_condition(draft, step, |other| skill(other).is_some_and(|own| own.role() != STAGE));
            let is_meant = |tool: Option<&str>| tool == Some(step.tool.as_str()) || !is_placed(tool);
            spoken
                .iter()
                .find(|(tool, _)| is_meant(*tool))
                .map(|(_, words)| Guard::asking(words))
                .or(planned.map(Guard::Asked))
        };
        let subtask = |step: &&Step| {
            let taken: Vec<&String> = step.references().into_iter().map(|(_, from)| &from.step).collect();
            let named = step.needs.iter().chain(&step.after).chain(taken.iter().copied());
            let needs = named.filter_map(|id| kept.iter().position(|other| other.id == *id)).collect();
            Some(Subtask {
                text: words(step),
                skill: skill(step)?,
                needs,
                // What only a condition looks at is no material for the work.
                takes_results: step.takes_outputs(),
                each: Vec::new(),
                guard: condition(step),
                label: label_of(&words(step)),
            })
        };
        let dropped = unsupported.into_iter().map(words).chain(draft.gaps.iter().map(|gap| gap.text.clone())).collect();
        Self::new(kept.iter().filter_map(subtask).collect(), dropped)
    }

    pub fn new(asked: Vec<Subtask>, dropped: Vec<String>) -> Self {
        let goal = asked.iter().map(|subtask| subtask.text.as_str()).collect::<Vec<_>>().join(", ");
        let mut team = Self { goal, dropped, ..Self::default() };
        let (mut groups, is_wide) = (team.spread(&asked), asked.len() > MOST_UNGROUPED);
        groups.retain(|group| team.subtasks[group[0]].skill.role() != STAGE);
        team.collapse_cycles(&mut groups);
        if is_wide {
            team.group_by_specialist(&mut groups);
        }
        team.staff(&groups);
        team
    }

    /// Makes a sub-task of each thing of a list. Returns the sub-tasks that each one asked for has become.
    fn spread(&mut self, asked: &[Subtask]) -> Vec<Vec<usize>> {
        let mut groups = Vec::new();
        for subtask in asked {
            let spreads =
                subtask.skill.metadata("each") == Some("true") && !subtask.each.is_empty() && subtask.gate().is_none();
            let texts = if spreads { subtask.each.clone() } else { vec![subtask.text.clone()] };
            groups.push((self.subtasks.len()..self.subtasks.len() + texts.len()).collect::<Vec<_>>());
            self.subtasks.extend(texts.into_iter().map(|text| Subtask { text, ..subtask.clone() }));
        }
        // The stage comes last whatever was said, so what follows it follows what it waited for.
        let direct = |at: &usize| if asked[*at].skill.role() == STAGE { asked[*at].needs.clone() } else { vec![*at] };
        for subtask in &mut self.subtasks {
            let needs = subtask.needs.iter().flat_map(direct).filter(|at| asked[*at].skill.role() != STAGE);
            subtask.needs = needs.flat_map(|at| groups[at].clone()).collect();
            if let Some(Guard::Tested { earlier: Some(earlier), .. }) = &mut subtask.guard {
                *earlier = groups[*earlier][0];
            }
        }
        groups
    }

    fn needs_among(&self, groups: &[Vec<usize>]) -> Vec<BTreeSet<usize>> {
        let of = |(own, group): (usize, &Vec<usize>)| {
            let needs = group.iter().flat_map(|at| &self.subtasks[*at].needs);
            needs
                .filter_map(|need| groups.iter().position(|other| other.contains(need)))
                .filter(|other| *other != own)
                .collect()
        };
        groups.iter().enumerate().map(of).collect()
    }

    /// The positions of the groups in each cycle.
    fn cycles_among(&self, groups: &[Vec<usize>]) -> Vec<Vec<usize>> {
        let needs = self.needs_among(groups);
        let edges = needs.iter().enumerate().flat_map(|(at, needed)| needed.iter().map(move |need| (at, *need)));
        let components = kosaraju_scc(&DiGraph::<(), (), usize>::from_edges(edges));
        components
            .iter()
            .filter(|nodes| nodes.len() > 1)
            .map(|nodes| nodes.iter().map(|node| node.index()).collect())
            .collect()
    }

    /// The members of a cycle become one node, and are done one after another in the order asked.
    fn collapse_cycles(&mut self, groups: &mut Vec<Vec<usize>>) {
        (0..self.subtasks.len()).for_each(|at| self.subtasks[at].needs.retain(|need| *need != at));
        for mut members in self.cycles_among(groups) {
            members.sort_unstable();
            let cycle: Vec<usize> = members.iter().flat_map(|at| std::mem::take(&mut groups[*at])).collect();
            for (nth, at) in cycle.iter().enumerate() {
                self.subtasks[*at].needs.retain(|need| !cycle.contains(need));
                self.subtasks[*at].needs.extend(cycle[..nth].last());
            }
            groups[members[0]] = cycle;
        }
        groups.retain(|group| !group.is_empty());
    }

    /// A gated action keeps its own node, and so does one whose grouping would make a cycle.
    fn group_by_specialist(&self, groups: &mut Vec<Vec<usize>>) {
        let role = |group: &[usize]| {
            Some(self.subtasks[group[0]].skill.role())
                .filter(|_| group.iter().all(|at| self.subtasks[*at].gate().is_none()))
        };
        let mut at = 1;
        while at < groups.len() {
            let merged = (0..at)
                .filter(|earlier| role(&groups[at]).is_some() && role(&groups[*earlier]) == role(&groups[at]))
                .find_map(|earlier| {
                    let mut tried = groups.clone();
                    let later = tried.remove(at);
                    tried[earlier].extend(later);
                    self.cycles_among(&tried).is_empty().then_some(tried)
                });
            match merged {
                Some(merged) => *groups = merged,
                None => at += 1,
            }
        }
    }

    fn staff(&mut self, groups: &[Vec<usize>]) {
        let (needs, id) = (self.needs_among(groups), |at: &usize| format!("a{}", at + 1));
        for (at, work) in groups.iter().enumerate() {
            let first = &self.subtasks[work[0]];
            let role = first.skill.role().to_owned();
            self.agents.push(Agent {
                id: id(&at),
                role: role.clone(),
                parent: ROOT.to_owned(),
                work: work.clone(),
                after: needs[at].iter().map(id).collect(),
            });
            if work.len() > 1
                && work.len() == first.each.len()
                && work.iter().all(|own| first.each.contains(&self.subtasks[*own].text))
            {
                let child = |(own, nth): (&usize, usize)| Agent {
                    id: format!("{}.{nth}", id(&at)),
                    role: role.clone(),
                    parent: id(&at),
                    work: vec![*own],
                    after: Vec::new(),
                };
                self.agents.extend(work.iter().zip(1..).map(child));
            }
        }
        let work: Vec<usize> = (0..self.subtasks.len()).filter(|at| self.subtasks[*at].skill.role() == STAGE).collect();
        if self.subtasks.len() > 1 || !work.is_empty() {
            let last = (0..groups.len()).filter(|at| needs.iter().all(|needed| !needed.contains(at)));
            self.agents.push(Agent {
                id: id(&groups.len()),
                role: STAGE.to_owned(),
                parent: ROOT.to_owned(),
                work,
                after: last.map(|at| id(&at)).collect(),
            });
        }
    }

    /// One capability, for which no plan is sent.
    pub fn is_dispatch(&self) -> bool {
        self.agents.len() == 1
    }

    pub fn describe(&self, agent: &Agent) -> String {
        let texts: Vec<&str> = agent.work.iter().map(|at| self.subtasks[*at].text.as_str()).collect();
        let is_sequence =
            agent.work.iter().any(|at| self.subtasks[*at].needs.iter().any(|need| agent.work.contains(need)));
        if texts.is_empty() { GATHERING.to_owned() } else { texts.join(if is_sequence { ", then " } else { "; " }) }
    }

    pub fn skills(&self, agent: &Agent) -> Vec<&str> {
        let mut seen = BTreeSet::new();
        let skills: Vec<&str> =
            agent.work.iter().map(|at| self.subtasks[*at].skill.name()).filter(|name| seen.insert(*name)).collect();
        if skills.is_empty() { vec![COMPOSE] } else { skills }
    }

    fn item(&self, agent: &Agent) -> Value {
        let mut item = json!({"agent_id": agent.id, "role": agent.role, "name": name_of(&agent.role), "parent": agent.parent,
            "level": agent.level(), "subtask": self.describe(agent), "skills": self.skills(agent)});
        if agent.work.iter().any(|at| self.subtasks[*at].gate().is_some()) {
            item["requires_consent"] = true.into();
        }
        item
    }

    /// The payload of `orchestration.plan`, or `{"dispatch": ITEM}` for one capability.
    pub fn to_json(&self, plan_id: &str) -> Value {
        let root = json!({"agent_id": ROOT, "role": "orchestrator", "name": "Jarvis", "parent": null, "level": 0});
        let agents: Value = std::iter::once(root).chain(self.agents.iter().map(|agent| self.item(agent))).collect();
        let starts = self.agents.iter().filter(|agent| agent.after.is_empty()).map(|agent| (&agent.parent, agent));
        let waits = self.agents.iter().flat_map(|agent| agent.after.iter().map(move |earlier| (earlier, agent)));
        let edges: Value = starts.chain(waits).map(|(from, to)| json!({"from": from, "to": to.id})).collect();
        let mut shape = if self.is_dispatch() {
            json!({"dispatch": agents[1]})
        } else {
            json!({"plan_id": plan_id, "goal": self.goal, "agents": agents, "edges": edges})
        };
        if !self.dropped.is_empty() {
            shape["dropped"] = json!(self.dropped);
        }
        self.fallback.iter().for_each(|reason| shape["fallback"] = json!(reason));
        shape
    }
}
