//! One graph over every kind of edge: `needs`, `after` and each `$from`.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use crate::diagnostic::{Code, Diagnostics};
use crate::plan::Step;
use crate::text::{closest, quoted_list};

#[derive(Default)]
pub(super) struct Edges {
    pub needs: Vec<usize>,
    pub after: Vec<usize>,
}

impl Edges {
    fn all(&self) -> impl Iterator<Item = usize> + '_ {
        self.needs.iter().chain(&self.after).copied()
    }
}

pub(super) struct Graph<'a> {
    positions: HashMap<&'a str, usize>,
    edges: Vec<Edges>,
}

/// An edge as it was written.
struct Mention<'a> {
    target: &'a str,
    path: String,
    /// Whether the target must succeed, or only end.
    needed: bool,
    verb: &'static str,
}

fn mentions(step: &Step) -> Vec<Mention<'_>> {
    let mut all = Vec::new();
    for (field, ids, verb) in [("needs", &step.needs, "needs"), ("after", &step.after, "comes after")] {
        let listed = ids.iter().enumerate();
        all.extend(listed.map(|(at, id)| Mention {
            target: id,
            path: match step.unless_failed.iter().position(|other| field == "after" && other == id) {
                Some(at) => format!("/unless_failed/{at}"),
                None => format!("/{field}/{at}"),
            },
            needed: field == "needs",
            verb,
        }));
    }
    all.extend(step.references().into_iter().filter(|(_, from)| from.run.is_none()).map(|(path, from)| Mention {
        target: &from.step,
        path: format!("{path}/$from"),
        needed: from.default.is_none() && !from.partial,
        verb: "takes a value from",
    }));
    all
}

impl<'a> Graph<'a> {
    pub fn build(steps: &'a [Step], faults: &mut Diagnostics) -> Self {
        let mut positions = HashMap::with_capacity(steps.len());
        for (at, step) in steps.iter().enumerate().filter(|(_, step)| !step.id.is_empty()) {
            let first = *positions.entry(step.id.as_str()).or_insert(at);
            if first != at {
                let message = format!("the id `{}` is already taken by the step at /steps/{first}", step.id);
                faults.error(Code::DuplicateId, &format!("/steps/{at}/id"), message, "give each step an id of its own");
            }
        }
        let mut edges = Vec::with_capacity(steps.len());
        for (at, step) in steps.iter().enumerate() {
            let (mut own, mut seen) = (Edges::default(), HashSet::new());
            let mut all = mentions(step);
            all.sort_by_key(|mention| !mention.needed);
            for mention in all {
                match positions.get(mention.target) {
                    Some(&target) if !seen.insert(target) => {}
                    Some(&target) if mention.needed => own.needs.push(target),
                    Some(&target) => own.after.push(target),
                    None => {
                        let help = unknown_step_help(mention.target, steps, faults);
                        let message = format!("the plan has no step `{}`", mention.target);
                        faults.error(Code::UnknownStep, &format!("/steps/{at}{}", mention.path), message, help);
                    }
                }
            }
            edges.push(own);
        }
        Self { positions, edges }
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
    }

    pub fn into_edges(self) -> Vec<Edges> {
        self.edges
    }

    /// A runnable order that keeps the written order wherever it can. Cycles are reported and left out.
    pub fn order(&self, steps: &[Step], faults: &mut Diagnostics) -> Vec<usize> {
        let mut blockers: Vec<usize> = self.edges.iter().map(|edges| edges.all().count()).collect();
        let mut dependents = vec![Vec::new(); steps.len()];
        for (at, edges) in self.edges.iter().enumerate() {
            edges.all().for_each(|target| dependents[target].push(at));
        }
        let mut ready: BinaryHeap<_> = (0..steps.len()).filter(|at| blockers[*at] == 0).map(Reverse).collect();
        let mut order = Vec::with_capacity(steps.len());
        while let Some(Reverse(at)) = ready.pop() {
            order.push(at);
            for &dependent in &dependents[at] {
                blockers[dependent] -= 1;
                if blockers[dependent] == 0 {
                    ready.push(Reverse(dependent));
                }
            }
        }
        // Every step left over waits for another one left over, so each walk ends in a cycle or in an earlier walk.
        let mut walk_of: Vec<Option<usize>> = vec![None; steps.len()];
        for start in (0..steps.len()).filter(|at| blockers[*at] > 0) {
            let (mut walk, mut here) = (Vec::new(), start);
            while walk_of[here].is_none() {
                walk_of[here] = Some(start);
                walk.push(here);
                here = self.edges[here].all().find(|target| blockers[*target] > 0).unwrap_or(here);
            }
            if let Some(entry) = walk.iter().position(|at| *at == here) {
                report_cycle(&walk[entry..], steps, faults);
            }
        }
        order
    }
}

fn report_cycle(cycle: &[usize], steps: &[Step], faults: &mut Diagnostics) {
    const SHOWN: usize = 12;
    let (mut route, mut reasons, mut place) = (Vec::new(), Vec::new(), None);
    for (position, &at) in cycle.iter().enumerate().take(SHOWN) {
        let (step, next) = (&steps[at], &steps[cycle[(position + 1) % cycle.len()]]);
        route.push(step.id.clone());
        if let Some(mention) = mentions(step).into_iter().find(|mention| mention.target == next.id) {
            reasons.push(format!("`{}` {} `{}`", step.id, mention.verb, next.id));
            place.get_or_insert(format!("/steps/{at}{}", mention.path));
        }
    }
    if cycle.len() > SHOWN {
        route.push(format!("({} more)", cycle.len() - SHOWN));
    }
    let message = format!("these steps wait for each other: {} -> {}", route.join(" -> "), steps[cycle[0]].id);
    faults.error(
        Code::Cycle,
        &place.unwrap_or_default(),
        message,
        format!("remove one of these links: {}", reasons.join("; ")),
    );
}

fn unknown_step_help(wanted: &str, steps: &[Step], faults: &Diagnostics) -> String {
    const GENERAL: &str = "name a step by its `id`";
    if !faults.wants_suggestions() {
        return GENERAL.to_owned();
    }
    let titled: Vec<&str> = steps.iter().filter(|step| step.title == wanted).map(|step| step.id.as_str()).collect();
    if !titled.is_empty() {
        return format!("that is the title of {}; {GENERAL}", quoted_list(titled));
    }
    closest(wanted, steps.iter().map(|step| step.id.as_str()))
        .map_or(GENERAL.to_owned(), |id| format!("the closest id is `{id}`"))
}
