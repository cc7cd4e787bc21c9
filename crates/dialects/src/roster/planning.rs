//! From an utterance to a team of specialists.

use std::sync::Arc;

use planwright_app::planning::{PlanOptions, admit};
use planwright_app::{Error, Kind, Workspace};
use planwright_core::catalog::Catalog;
use planwright_planner::route::Part;
use planwright_planner::{Declined, MOST_CLAUSES, Planner};

use super::settings::RosterSettings;
use super::{Clarification, FITTED, Guard, Skill, Subtask, Team};
use crate::roster;

pub enum Turn {
    Clarify(Clarification),
    Team(Team),
    /// No specialist fits any of these parts.
    Nothing {
        dropped: Vec<String>,
    },
}

pub fn no_specialist() -> Error {
    Error::new(Kind::NoMatch, "no specialist fits the request")
}

async fn team_of(workspace: &Workspace, parts: Vec<Part>) -> Result<Team, Error> {
    let (mut subtasks, mut dropped, mut follows, mut lacks_input): (Vec<Subtask>, _, _, _) =
        (Vec::new(), Vec::new(), false, false);
    // Those since the last "then", and those before it.
    let (mut together, mut before): (Vec<usize>, Vec<usize>) = Default::default();
    // The one result that a condition's "it" can stand for.
    let mut looked_up = None;
    for part in parts {
        follows |= part.follows;
        // After dropped work, "it" is that work, so there is nothing to do it with.
        let skill = part.tool.as_ref().and_then(Skill::of).filter(|_| !(part.refers_back && lacks_input));
        let Some(skill) = skill else {
            dropped.push(part.text);
            (lacks_input, looked_up) = (part.has_head, None);
            continue;
        };
        if std::mem::take(&mut follows) {
            before = std::mem::take(&mut together);
        }
        let takes_results = part.refers_back;
        let needs = subtasks
            .len()
            .checked_sub(1)
            .filter(|last| takes_results && !before.contains(last))
            .map_or(before.clone(), |last| if part.refers_to_all { together.clone() } else { vec![last] });
        let guard = match &part.condition {
            Some(condition) => Some(Guard::of(workspace, condition, looked_up).await?),
            None => {
                let gives_one_result = part.only_looks && part.each.is_empty() && skill.role() != roster::STAGE;
                looked_up = gives_one_result.then_some(subtasks.len());
                None
            }
        };
        together.push(subtasks.len());
        let Part { text, each, label, .. } = part;
        subtasks.push(Subtask { text, skill, needs, takes_results, each, guard, label });
        lacks_input = false;
    }
    Ok(Team::new(subtasks, dropped))
}

pub async fn roster(workspace: &Workspace) -> Result<Arc<Catalog>, Error> {
    let make = |sources: &Catalog| {
        roster::catalog(sources, workspace.config.table::<RosterSettings>().replace)
            .map_err(|cause| Error::new(Kind::BadSource, cause))
    };
    workspace.tools.derived_catalog("roster", make).await
}

pub async fn warm_up_roster(workspace: &Workspace) -> Result<(), Error> {
    workspace.planning.ready(Some(roster(workspace).await?)).await?.planner.label_of("hello", &FITTED);
    Ok(())
}

/// A turn asks one question at most, so the utterance that holds its answer has no `may_ask`.
pub async fn decompose(workspace: &Workspace, utterance: &str, may_ask: bool) -> Result<Turn, Error> {
    admit(utterance)?;
    workspace.host.refuse_secrets(utterance, "the request")?;
    let (catalog, words) = (roster(workspace).await?, roster::without_address(utterance));
    let planner = workspace.planning.ready(Some(catalog.clone())).await?.planner;
    let parts = planner.route(&words, &FITTED).map_err(|declined| match declined {
        Declined::TooManyClauses(count) => {
            Error::bad_input(format!("the request has {count} parts, and the limit is {MOST_CLAUSES}"))
        }
        Declined::NoMatch(_) => no_specialist(),
    })?;
    if let Some(clarification) =
        parts.first().and_then(|first| Clarification::about_reference(&first.text)).filter(|_| may_ask)
    {
        return Ok(Turn::Clarify(clarification));
    }
    let team = match team_by_model(workspace, utterance, &parts, &planner).await {
        Ok(Some(team)) => team,
        Ok(None) => Team { fallback: workspace.indexer.keywords_only(), ..team_of(workspace, parts).await? },
        Err(error) if !workspace.config.may_fall_back() => return Err(error),
        Err(error) => Team {
            fallback: Some(format!("the built-in planner made this plan: {error}")),
            ..team_of(workspace, parts).await?
        },
    };
    if team.subtasks.is_empty() {
        return Ok(Turn::Nothing { dropped: team.dropped });
    }
    Ok(team.subtasks.iter().find_map(Clarification::about).filter(|_| may_ask).map_or(Turn::Team(team), Turn::Clarify))
}

async fn team_by_model(
    workspace: &Workspace,
    utterance: &str,
    parts: &[Part],
    planner: &Planner,
) -> Result<Option<Team>, Error> {
    let catalog = planner.catalog();
    if workspace.models.for_planning(None)?.is_none() {
        return Ok(None);
    }
    let adjust = |options: &mut planwright_planner::model::Options| {
        (options.hints, options.allows_cycles) = (Some(roster::HINTS.to_owned()), true)
    };
    let planning =
        PlanOptions { catalog: Some(catalog.clone()), model: None, adjust: Some(Arc::new(adjust)), no_fallback: true };
    match workspace.planning.draft(utterance, &planning).await {
        Ok((draft, ..)) if draft.steps.len() > MOST_CLAUSES => {
            Err(Error::new(Kind::ModelFailed, format!("the model wrote more than {MOST_CLAUSES} steps")))
        }
        Ok((draft, ..)) => {
            let spoken = parts.iter().filter_map(|part| {
                Some((part.tool.as_ref().map(|tool| tool.name.as_str()), part.condition.as_ref()?.said.as_str()))
            });
            Ok(Some(Team::of_draft(&draft, catalog, &spoken.collect::<Vec<_>>(), |text| {
                planner.label_of(text, &FITTED)
            })))
        }
        Err(error) if error.kind() == Kind::NoMatch => Ok(Some(Team::new(Vec::new(), vec![utterance.to_owned()]))),
        Err(error) => Err(error),
    }
}
