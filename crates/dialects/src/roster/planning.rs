//! From an utterance to a team of specialists.

use std::sync::Arc;

use planwright_app::planning::{PlanOptions, admit};
use planwright_app::{Error, Kind, Workspace};
use planwright_core::catalog::Catalog;
use planwright_planner::route::Part;
use planwright_planner::{Declined, MOST_CLAUSES};

use super::settings::RosterSettings;
use super::{Clarification, Skill, Subtask, Team};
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

fn team_of(parts: Vec<Part>, roster: &Catalog) -> Team {
    let (mut subtasks, mut dropped, mut follows, mut lacks_input): (Vec<Subtask>, _, _, _) =
        (Vec::new(), Vec::new(), false, false);
    // Those since the last "then", and those before it.
    let (mut together, mut before): (Vec<usize>, Vec<usize>) = Default::default();
    for part in parts {
        follows |= part.follows;
        let answering =
            || roster.tools().filter_map(Skill::of).find(|skill| part.is_question && skill.answers_questions());
        let own = part.tool.as_ref().and_then(Skill::of);
        let looked_up = answering()
            .filter(|answering| part.is_lookup && own.as_ref().is_some_and(|own| own.role() != answering.role()));
        // After dropped work, "it" is that work, so there is nothing to do it with.
        let skill = looked_up.or(own).or_else(answering).filter(|_| !(part.refers_back && lacks_input));
        let Some(skill) = skill else {
            dropped.push(part.text);
            lacks_input = part.has_head;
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
        together.push(subtasks.len());
        subtasks.push(Subtask {
            text: part.text,
            skill,
            needs,
            takes_results,
            each: part.each,
            condition: part.condition.as_deref().map(roster::spoken_condition),
        });
        lacks_input = false;
    }
    Team::new(subtasks, dropped)
}

pub async fn roster(workspace: &Workspace) -> Result<Arc<Catalog>, Error> {
    let make = |sources: &Catalog| {
        roster::catalog(sources, workspace.config.table::<RosterSettings>().replace)
            .map_err(|cause| Error::new(Kind::BadSource, cause))
    };
    workspace.tools.derived_catalog("roster", make).await
}

pub async fn warm_up_roster(workspace: &Workspace) -> Result<(), Error> {
    workspace.planning.ready(Some(roster(workspace).await?)).await.map(drop)
}

/// A turn asks one question at most, so the utterance that holds its answer has no `may_ask`.
pub async fn decompose(workspace: &Workspace, utterance: &str, may_ask: bool) -> Result<Turn, Error> {
    admit(utterance)?;
    workspace.host.refuse_secrets(utterance, "the request")?;
    let (catalog, words) = (roster(workspace).await?, roster::without_address(utterance));
    let parts =
        workspace.planning.ready(Some(catalog.clone())).await?.planner.route(&words).map_err(
            |declined| match declined {
                Declined::TooManyClauses(count) => {
                    Error::bad_input(format!("the request has {count} parts, and the limit is {MOST_CLAUSES}"))
                }
                Declined::NoMatch(_) => no_specialist(),
            },
        )?;
    if let Some(clarification) =
        parts.first().and_then(|first| Clarification::about_reference(&first.text)).filter(|_| may_ask)
    {
        return Ok(Turn::Clarify(clarification));
    }
    let team = match team_by_model(workspace, utterance, &parts, &catalog).await {
        Ok(Some(team)) => team,
        Ok(None) => Team { fallback: workspace.indexer.keywords_only(), ..team_of(parts, &catalog) },
        Err(error) if !workspace.config.may_fall_back() => return Err(error),
        Err(error) => {
            Team { fallback: Some(format!("the built-in planner made this plan: {error}")), ..team_of(parts, &catalog) }
        }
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
    catalog: &Arc<Catalog>,
) -> Result<Option<Team>, Error> {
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
                Some((part.tool.as_ref().map(|tool| tool.name.as_str()), part.condition.as_deref()?))
            });
            Ok(Some(Team::of_draft(&draft, catalog, &spoken.collect::<Vec<_>>())))
        }
        Err(error) if error.kind() == Kind::NoMatch => Ok(Some(Team::new(Vec::new(), vec![utterance.to_owned()]))),
        Err(error) => Err(error),
    }
}
