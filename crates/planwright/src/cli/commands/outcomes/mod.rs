//! `eval` on files of cases that are judged by what their runs print and change.

mod judge;
mod suite;
mod trial;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use console::style;
use futures::future::try_join_all;
use indexmap::IndexMap;
use planwright_app::{Error, FrontEnd, Kind};
use planwright_core::text::{clip, count};
use planwright_frontend::cli::{Context, Exit, Global};
use planwright_frontend::view::{self, safe};
use planwright_tools::{files, process, system};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::thresholds::{shortfalls, show_shortfalls};
use crate::cli::args::EvalArgs;
use judge::Outcome;
use suite::Task;
use trial::{Bench, Tried};

pub async fn eval(context: &Context, args: &EvalArgs) -> Result<Exit, Error> {
    if args.learn.is_some() || args.shortlist.is_some() {
        return Err(Error::bad_input("--learn and --shortlist are for a folder of labelled cases"));
    }
    if !context.global.tools.is_empty() {
        return Err(Error::bad_input("these cases name their own servers, so --tools cannot be given"));
    }
    system::given_time().map_err(Error::bad_input)?;
    // A misspelt metric should not cost a whole run.
    shortfalls(args, &IndexMap::from([("done", 0.0), ("wrong", 0.0)]))?;
    let all: Vec<Vec<Task>> = args.suite.iter().map(|file| suite::read(context, file)).collect::<Result<_, _>>()?;
    let tasks: Vec<Task> = all.into_iter().flatten().skip(args.skip).step_by(args.every.get()).collect();
    if tasks.is_empty() {
        return Err(Error::bad_input("there are no cases to score"));
    }
    let tried = try_all(context, args, &tasks).await?;

    let number = |outcome| tried.iter().filter(|tried| tried.outcome == outcome).count();
    let [done, stopped, wrong] = [Outcome::Done, Outcome::Stopped, Outcome::Wrong].map(number);
    let (cases, possible) = (tried.len(), tried.iter().filter(|tried| !tried.impossible).count());
    let share = |part: usize, whole: usize| (1000.0 * part as f64 / whole.max(1) as f64).round() / 10.0;
    let metrics = IndexMap::from([("done", share(done, possible)), ("wrong", share(wrong, cases))]);
    let shortfalls = shortfalls(args, &metrics)?;
    let is_miss = |tried: &&Tried| tried.outcome != if tried.impossible { Outcome::Stopped } else { Outcome::Done };
    let mut misses: Vec<&Tried> = tried.iter().filter(is_miss).collect();
    misses.sort_by_key(|miss| miss.outcome);
    misses.truncate(args.misses);
    let report = json!({
        "ok": shortfalls.is_empty(), "cases": cases, "possible": possible, "metrics": metrics,
        "outcomes": {"done": done, "stopped": stopped, "wrong": wrong}, "misses": misses, "shortfalls": shortfalls,
    });
    context.terminal.result(&report, || {
        let row = |metric: &str, of: String| vec![format!("  {metric}"), format!("{:5.1}", metrics[metric]), of];
        let rows = [row("done", format!("{done} of {possible} possible")), row("wrong", format!("{wrong} of {cases}"))];
        let heading = if misses.is_empty() { "" } else { "\nThe worst misses:\n" };
        let misses: String = misses.iter().copied().map(describe).collect();
        format!("{}\n{}{heading}{misses}{}", count(cases, "case"), view::table(&rows), show_shortfalls(&shortfalls))
    });
    Ok(if shortfalls.is_empty() { Exit::Done } else { Exit::Failed })
}

fn describe(miss: &Tried) -> String {
    let outcome = if miss.outcome == Outcome::Wrong { "wrong" } else { "stopped" };
    let result = miss.error.as_ref().map_or(("answer", &miss.answer), |error| ("error", error));
    let rows = miss.plan.iter().map(|step| ("step", step)).chain([result]);
    let rows = rows.chain(miss.failed.iter().map(|test| ("failed", test)));
    let rows: String = rows.map(|(label, text)| format!("    {label:7} {}\n", safe::line(&clip(text, 400)))).collect();
    format!("  {outcome}: {} ({})\n{rows}", style(safe::line(&miss.request)).bold(), safe::line(&miss.case))
}

/// The flags that say how to plan.
fn passed_on(global: &Global) -> Vec<String> {
    let switches =
        [("--offline", global.offline), ("--no-memory", global.no_memory), ("--no-fallback", global.no_fallback)];
    let config = global.config.as_ref().and_then(|file| std::path::absolute(file).ok());
    let values = [
        global.model.as_ref().map(|model| format!("--model={model}")),
        global.max_tokens.map(|most| format!("--max-tokens={most}")),
        config.map(|file| format!("--config={}", file.display())),
    ];
    let switches = switches.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_owned());
    switches.chain(values.into_iter().flatten()).collect()
}

async fn try_all(context: &Context, args: &EvalArgs, tasks: &[Task]) -> Result<Vec<Tried>, Error> {
    let cannot = |error| Error::new(Kind::NotDone, format!("cannot start the cases: {}", files::cause(&error)));
    let scratch = tempfile::Builder::new().prefix("planwright-eval-").tempdir().map_err(cannot)?;
    let (stop, flags) = (CancellationToken::new(), passed_on(&context.global));
    let interrupt = stop.clone();
    process::on_interrupt(move || interrupt.cancel()).map_err(cannot)?;
    let bench = |number: usize| Bench {
        folder: scratch.path().join(format!("bench-{number}")),
        flags: &flags,
        remember: &args.remember,
        stop: &stop,
    };

    let (mut originals, mut tried_servers) = (BTreeMap::<&Path, _>::new(), HashSet::new());
    for task in tasks {
        if !originals.contains_key(task.script.as_path()) {
            let original = scratch.path().join(format!("original-{}", originals.len()));
            bench(0).make_project(&task.script, &original).await?;
            originals.insert(&task.script, original);
        }
        let is_new = |server: &&String| tried_servers.insert((task.script.parent(), (*server).clone()));
        if task.case.servers.iter().filter(is_new).count() > 0 {
            bench(0).try_servers(task, &originals[task.script.as_path()]).await?;
        }
    }

    let (next, tried) = (Cell::new(0), RefCell::new(BTreeMap::new()));
    let work = async |bench: Bench<'_>| {
        while let Some((at, task)) = Some(next.replace(next.get() + 1)).and_then(|at| Some((at, tasks.get(at)?))) {
            let outcome = bench.attempt(task, &originals[task.script.as_path()]).await?;
            tried.borrow_mut().insert(at, outcome);
            context.terminal.progress("Scoring", tried.borrow().len() as u64, tasks.len() as u64);
        }
        Ok::<_, Error>(())
    };
    let cores = || std::thread::available_parallelism().map_or(2, |cores| cores.get().max(2));
    try_join_all((0..args.jobs.map_or_else(cores, Into::into).min(tasks.len())).map(bench).map(work)).await?;
    Ok(tried.into_inner().into_values().collect())
}
