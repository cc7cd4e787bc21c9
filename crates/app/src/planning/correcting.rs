//! A correction in words, such as "only the open ones", to a plan that has not been approved.

use planwright_core::check::Plan;
use planwright_core::plan::{self, Draft, Step};
use planwright_planner::Proposal;
use planwright_planner::memory::{PATTERN, TAUGHT};
use planwright_tools::system;

use super::continuing::{CONTINUES, plan_after};
use super::proposing::Task;
use super::{PlanOptions, admit};
use crate::{Error, Kind, Workspace, describe};

pub struct Corrected {
    pub plan: Plan,
    /// Lines that begin with `-` for what has gone, and `+` for what is new.
    pub difference: Vec<String>,
}

/// On an error the old plan still stands.
pub async fn correct(workspace: &Workspace, draft: &Draft, words: &str) -> Result<Corrected, Error> {
    admit(words)?;
    workspace.host.refuse_secrets(words, "the correction")?;
    let (planning, ready) = (&workspace.planning, workspace.planning.ready(None).await?);
    let link = draft.planner.as_ref().and_then(|planner| planner.details.get(CONTINUES));
    if let Some(run) = link.and_then(|link| link["run"].as_str()) {
        let meant = ready.planner.corrected(&draft.request, words, ready.setting()).into_iter().next();
        let plan =
            plan_after(workspace, &workspace.runs.find(run)?, &meant.unwrap_or(format!("{}; {words}", draft.request)))
                .await?;
        return Ok(Corrected { difference: difference(draft, plan.draft()), plan });
    }
    let has = |name: &str| draft.planner.as_ref().is_some_and(|planner| planner.details.contains_key(name));
    // Planning it anew would lose what a person has changed by hand.
    let is_from_request = !draft.request.is_empty() && draft.planner.is_some() && (!has(TAUGHT) || has(PATTERN));
    let unaided = || {
        let anew = is_from_request.then(|| ready.planner.plan_corrected(draft, words, ready.setting())).flatten();
        let advice = "say it as \"only ...\", \"not ...\", \"also ...\" or \"save it as CSV\", or ask again in full";
        let advice = if is_from_request || !has(TAUGHT) {
            advice
        } else {
            "it has been changed by hand, so change its steps again, or ask again in full"
        };
        anew.ok_or_else(|| {
            Error::new(Kind::NoMatch, format!("the built-in planner cannot work that into this plan; {advice}"))
        })
    };
    let corrected = match ready.planner.with_export(draft, words) {
        Some(saved) => saved,
        None => {
            let request = [draft.request.trim_end_matches('.'), words].into_iter().filter(|part| !part.is_empty());
            let meant = ready
                .planner
                .corrected(&draft.request, words, ready.setting())
                .into_iter()
                .next()
                .filter(|_| is_from_request);
            let request = meant.unwrap_or_else(|| request.collect::<Vec<_>>().join("; "));
            let task = Task { request: &request, correction: Some((draft, words)), ..Task::default() };
            let Proposal { draft: mut new, .. } =
                planning.cascade(&task, &ready, &PlanOptions::default(), unaided).await?;
            new.inputs.extend(draft.inputs.clone());
            new
        }
    };
    workspace.host.refuse_secrets(&corrected.to_json().to_string(), "the plan")?;
    let plan = workspace.checker.check_live(plan::read(&corrected.to_json())).await?.with_id(system::new_id("p", 8));
    Ok(Corrected { difference: difference(draft, plan.draft()), plan })
}

fn difference(old: &Draft, new: &Draft) -> Vec<String> {
    let line = |step: &Step| {
        let mut parts = vec![step.tool.clone()];
        parts.extend(describe::arguments(&step.args));
        parts.extend(step.when.iter().map(|when| format!("when {}", describe::describe(when))));
        parts.join("  ")
    };
    // A look only repeats the request.
    let lines = |draft: &Draft| -> Vec<String> {
        let steps = draft.steps.iter().filter(|step| step.tool != planwright_core::look::TOOL).map(line);
        std::iter::once(format!("\"{}\"", draft.request)).chain(steps).collect()
    };
    let only_in = |own: &Draft, other: &Draft, mark: char| {
        let theirs = lines(other);
        lines(own).into_iter().filter(move |line| !theirs.contains(line)).map(move |line| format!("{mark} {line}"))
    };
    only_in(old, new, '-').chain(only_in(new, old, '+')).collect()
}
