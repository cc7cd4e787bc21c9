//! What a plan puts at stake in the project's files, as they are at the moment that a person looks.

use std::collections::HashMap;
use std::sync::Arc;

use planwright_core::approval::{FileEffect, RetriedStep, Row};
use planwright_core::check::{Inputs, Plan};
use planwright_core::plan::{Expr, Step};
use planwright_core::resolve::{Resolved, resolve};
use planwright_core::retry::Fate;
use planwright_core::run::StepStatus;
use planwright_core::tool::{Effect, Tool};
use planwright_tools::sources::BUILTIN;
use planwright_tools::sources::builtin::{DryRun, Stake};
use serde_json::Value;

use super::{Request, RunReport, StepStake};
use crate::{Config, Host};

/// Each call looks at the disk, and no one reads about more.
const MOST_CALLS: usize = 200;

/// The step without the values that only its run will know, and whether that is all of them.
fn known_part(step: &Step, inputs: &Inputs) -> (Step, bool) {
    let is_open = |value: &Expr| match value {
        Expr::Input(name) => !inputs.contains_key(name),
        other => matches!(other, Expr::From(_) | Expr::Ask(_)),
    };
    let for_each = step.for_each.clone().filter(|list| !list.any(&is_open));
    let is_known = |value: &Expr| !value.any(&is_open) && (for_each.is_some() || !value.is_per_element());
    let args = match &step.args {
        Expr::Object(fields) => Expr::Object(fields.clone().into_iter().filter(|(_, value)| is_known(value)).collect()),
        whole if is_known(whole) => whole.clone(),
        _ => Expr::default(),
    };
    let is_whole = args == step.args;
    (Step { args, for_each, when: None, ..step.clone() }, is_whole)
}

/// The tool, content with a part of its arguments.
fn lenient(tool: &Tool) -> Tool {
    let mut schema = tool.input_schema.clone();
    schema
        .as_object_mut()
        .into_iter()
        .for_each(|schema| schema.retain(|keyword, _| ["properties", "$defs"].contains(&keyword.as_str())));
    Tool::new(&tool.name, "", schema)
}

pub struct Stakes {
    host: Arc<Host>,
    config: Arc<Config>,
}

impl Stakes {
    pub(crate) fn new(host: Arc<Host>, config: Arc<Config>) -> Self {
        Self { host, config }
    }

    pub fn rehearsal(&self) -> DryRun {
        DryRun::new(self.config.files(), self.host.secrets.clone())
    }

    /// Nothing where workers make the calls, on files of their own. A step may come with the very calls that it will make.
    fn rehearse<'a>(
        &self,
        steps: impl Iterator<Item = (&'a Step, &'a Tool, Option<&'a [Value]>)>,
        inputs: &Inputs,
    ) -> Vec<StepStake> {
        let (mut rehearsal, mut tools, mut left, mut all) = (self.rehearsal(), HashMap::new(), MOST_CALLS, Vec::new());
        for (step, tool, real) in
            steps.filter(|(_, tool, _)| tool.effect() != Effect::Reads && self.host.capabilities().calls_here)
        {
            if !rehearsal.can_tell(tool) {
                continue;
            }
            let ((known, is_whole), mut stake) = (known_part(step, inputs), Stake::default());
            let lenient = tools.entry(&tool.name).or_insert_with(|| lenient(tool));
            let written =
                || resolve(&known, lenient, inputs, &mut |_| None).map(|resolved| resolved.calls()).unwrap_or_default();
            let calls = real.map_or_else(written, <[_]>::to_vec);
            for args in calls.iter().take(left) {
                let Stake { effects, diff } = rehearsal.stake(tool, args, is_whole || real.is_some());
                stake.effects.extend(effects);
                stake.diff += &diff;
            }
            stake.effects.dedup();
            stake.effects.extend((calls.len() > left).then(|| {
                FileEffect::Other(format!("and {} more calls, which were not looked at", calls.len() - left))
            }));
            left = left.saturating_sub(calls.len());
            all.extend((!stake.effects.is_empty()).then(|| StepStake { step: step.id.clone(), stake }));
        }
        all
    }

    /// It tells what files hold, so it is for a person and never for an agent.
    pub fn of_plan(&self, plan: &Plan, inputs: &Inputs) -> Vec<StepStake> {
        self.rehearse(plan.steps().iter().map(|step| (step, &**plan.tool(step), None)), inputs)
    }

    /// The files that the plan's whole writes would make, where they are known.
    pub fn files_to_create(&self, plan: &Plan, inputs: &Inputs) -> Vec<String> {
        let (project, mut paths) = (self.config.files(), Vec::new());
        let replaces = |step: &&Step| {
            step.tool == "write_file" && plan.tool(step).binding == BUILTIN && self.host.capabilities().calls_here
        };
        for step in plan.steps().iter().filter(replaces).take(MOST_CALLS) {
            let resolved = resolve(&known_part(step, inputs).0, &lenient(plan.tool(step)), inputs, &mut |_| None);
            paths.extend(
                resolved.iter().flat_map(Resolved::calls).filter_map(|args| Some(args["path"].as_str()?.to_owned())),
            );
        }
        paths.retain(|path| project.admit(path).is_ok_and(|path| !path.exists()));
        paths
    }

    /// The report for the person who decides, with the [stakes](Self::of_plan) of each request.
    pub fn add_to(&self, mut report: RunReport) -> RunReport {
        let RunReport { approvals, steps, tools, .. } = &mut report;
        for request in approvals {
            match request {
                Request::Plan { plan, inputs, retry, stakes, preview, .. } if preview.is_empty() => {
                    let retried: Option<HashMap<&String, &RetriedStep>> =
                        retry.as_ref().map(|all| all.iter().map(|again| (&again.step, again)).collect());
                    let to_run = plan.steps.iter().zip(steps.iter()).filter_map(|(step, report)| {
                        let real = match retried.as_ref().map(|retried| retried.get(&step.id)) {
                            None => matches!(report.result.status, StepStatus::Pending | StepStatus::Waiting)
                                .then_some(None)?,
                            Some(again) => {
                                let again = again.filter(|again| again.fate != Fate::Outdated)?;
                                Some(again.calls.as_slice()).filter(|calls| !calls.is_empty())
                            }
                        };
                        Some((step, tools.get(&step.tool)?, real))
                    });
                    *stakes = self.rehearse(to_run, inputs);
                }
                Request::Plan { .. } => {}
                Request::Step { rows, calls, .. } => self.mark_rows(rows, calls, |name| tools.get(name)),
            }
        }
        report
    }

    fn mark_rows<'a>(&self, rows: &mut [Row], calls: &[Value], tool_of: impl Fn(&str) -> Option<&'a Tool>) {
        let mut rehearsal = self.rehearsal();
        for (row, args) in rows.iter_mut().zip(calls).filter(|_| self.host.capabilities().calls_here) {
            if let Some(tool) = tool_of(&row.tool).filter(|tool| rehearsal.can_tell(tool)) {
                Stake { effects: row.effects, diff: row.diff } = rehearsal.stake(tool, args, true);
            }
        }
    }
}
