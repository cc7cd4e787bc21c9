//! `eval`.

use std::path::Path;
use std::time::Instant;

use console::style;
use planwright_app::planning::PlanOptions;
use planwright_app::{Error, FrontEnd, Kind, Workspace};
use planwright_core::document::{self, json_lines};
use planwright_core::text::count;
use planwright_frontend::cli::{Context, Exit};
use planwright_frontend::view::{self, safe};
use planwright_planner::evaluate::{Case, Links, Scores, means};
use serde::Deserialize;
use serde_json::{Value, json};

use super::thresholds::{shortfalls, show_shortfalls};
use crate::cli::args::EvalArgs;

struct Scored {
    case: Case,
    answer: Value,
    scores: Scores,
}

impl Scored {
    fn mean(&self) -> f64 {
        self.scores.values().sum::<f64>() / self.scores.len() as f64
    }

    fn expected(&self) -> Vec<Value> {
        self.case.steps.iter().map(|step| json!({"tool": step.tool, "args": step.args})).collect()
    }
}

pub async fn eval(context: &Context, args: &EvalArgs) -> Result<Exit, Error> {
    let folder = match args.suite.as_slice() {
        [folder] if folder.is_dir() => folder,
        _ => return super::outcomes::eval(context, args).await,
    };
    if !args.remember.is_empty() || args.jobs.is_some() {
        return Err(Error::bad_input("--remember and --jobs are for files of cases that are run, not for a folder"));
    }
    let own_tools = folder.join("tools.json");
    let workspace = context.workspace_with(|options| {
        if options.tools.is_empty() && own_tools.exists() {
            options.tools.push(own_tools.display().to_string());
        }
    })?;
    let started = Instant::now();
    let scored = score_all(context, &workspace, folder, args).await;
    workspace.close().await;
    let mut scored = scored?;
    let (metrics, cases) = (means(scored.iter().map(|scored| &scored.scores)), scored.len());
    let each_ms = (started.elapsed().as_secs_f64() * 1e4 / cases as f64).round() / 10.0;
    let shortfalls = shortfalls(args, &metrics)?;
    scored.retain(|scored| scored.mean() < 1.0);
    scored.sort_by(|left, right| left.mean().total_cmp(&right.mean()));
    scored.truncate(args.misses);
    let misses: Vec<Value> = scored.iter().map(|miss| json!({"id": miss.case.id, "request": miss.case.request, "expected": miss.expected(), "got": miss.answer})).collect();
    let report = json!({"ok": shortfalls.is_empty(), "cases": cases, "metrics": metrics, "ms_per_case": each_ms, "misses": misses, "shortfalls": shortfalls});
    context.terminal.result(&report, || {
        let rows: Vec<Vec<String>> =
            metrics.iter().map(|(metric, value)| vec![format!("  {metric}"), format!("{value:5.1}")]).collect();
        let heading = if scored.is_empty() { "" } else { "\nThe worst misses:\n" };
        let failed = show_shortfalls(&shortfalls);
        format!(
            "{}, {each_ms} ms each\n{}{heading}{}{failed}",
            count(cases, "case"),
            view::table(&rows),
            scored.iter().map(describe).collect::<String>()
        )
    });
    Ok(if shortfalls.is_empty() { Exit::Done } else { Exit::Failed })
}

fn describe(miss: &Scored) -> String {
    let brief = |steps: &[Value]| {
        let call = |step: &Value| {
            format!(
                "{} {}",
                step["tool"].as_str().or(step.as_str()).unwrap_or_default(),
                step["args"].as_object().map(|args| json!(args).to_string()).unwrap_or_default()
            )
        };
        if steps.is_empty() {
            "no plan".to_owned()
        } else {
            safe::line(&steps.iter().map(|step| call(step).trim_end().to_owned()).collect::<Vec<_>>().join("; "))
                .into_owned()
        }
    };
    let got = miss.answer["steps"].as_array().or(miss.answer["tools"].as_array()).map_or(&[][..], Vec::as_slice);
    format!(
        "  {}\n    expected  {}\n    got       {}\n",
        style(safe::line(&miss.case.request)).bold(),
        brief(&miss.expected()),
        brief(got)
    )
}

fn read_cases(context: &Context, path: &Path) -> Result<Vec<Case>, Error> {
    let (name, text) = planwright_frontend::cli::read_text(context, path)?;
    let read = |(number, line): (usize, Result<Value, document::SyntaxError>)| {
        let line = line.map_err(|error| Error::bad_input(error.in_file(&name)))?;
        Case::deserialize(line).map_err(|error| {
            Error::bad_input(format!("{name}:{number}: expected `request`, and `steps` each with `tool`: {error}"))
        })
    };
    json_lines(&text).map(read).collect()
}

fn read_links(context: &Context, path: &Path) -> Result<Links, Error> {
    if !path.exists() {
        return Ok(Links::None);
    }
    let (name, text) = planwright_frontend::cli::read_text(context, path)?;
    let suite = document::parse_json(&text).map_err(|error| Error::bad_input(error.in_file(&name)))?;
    Ok(Option::deserialize(&suite["links"])
        .map_err(|error| Error::bad_input(format!("{name}: `links`: {error}")))?
        .unwrap_or_default())
}

async fn score_all(
    context: &Context,
    workspace: &Workspace,
    folder: &Path,
    args: &EvalArgs,
) -> Result<Vec<Scored>, Error> {
    let (links, cases) =
        (read_links(context, &folder.join("suite.json"))?, read_cases(context, &folder.join("cases.jsonl"))?);
    let cases: Vec<Case> = cases.into_iter().skip(args.skip).step_by(args.every.get()).collect();
    if cases.is_empty() {
        return Err(Error::bad_input(format!("{} has no cases to score", folder.display())));
    }
    if let Some(most) = args.learn {
        let (name, text) = planwright_frontend::cli::read_text(context, &folder.join("history.jsonl"))?;
        let lessons = workspace.lessons.read(&name, &text).await?.into_iter().take(most).collect();
        workspace.lessons.plan_from(lessons).await;
    }
    let (total, mut scored) = (cases.len() as u64, Vec::new());
    for case in cases {
        let own = case.tools.as_ref().map(|tools| workspace.tools.inline_catalog(tools)).transpose()?;
        let (answer, scores) = if let Some(limit) = args.shortlist {
            let tools = workspace.planning.shortlist(&case.request, own, limit).await?;
            let names: Vec<&str> = tools.iter().map(|tool| tool.name.as_str()).collect();
            (json!({"tools": names}), case.score_shortlist(&names))
        } else {
            let answer = match workspace
                .planning
                .plan_with(&case.request, PlanOptions { catalog: own, ..PlanOptions::default() })
                .await
            {
                Ok(proposal) => json!(proposal.plan),
                Err(error) if matches!(error.kind(), Kind::BadSource | Kind::SourceFailed | Kind::BadSettings) => {
                    return Err(error);
                }
                Err(error) => error.to_json(),
            };
            let scores = case.score(&answer, links);
            (answer, scores)
        };
        scored.push(Scored { case, answer, scores });
        context.terminal.progress("Scoring", scored.len() as u64, total);
    }
    Ok(scored)
}
