//! From a team's sub-tasks to one plan over the tools that the settings bind to their skills.

use std::collections::HashMap;
use std::sync::Arc;

use futures::future::join_all;
use planwright_app::planning::PlanOptions;
use planwright_app::plans::Submission;
use planwright_app::{Error, Kind, Workspace};
use planwright_core::catalog::Catalog;
use planwright_core::check::check;
use planwright_core::plan::{Draft, Expr, Provenance, Step};
use planwright_core::tool::{Effect, Tool};
use planwright_planner::agenda::{Chore, Subject, read};
use planwright_planner::route::{is_at_odds, only_asks};
use planwright_tools::sources::{Freshness, refusal};
use planwright_tools::system;
use serde::Deserialize;
use serde_json::{Map, Value};
use wildmatch::WildMatch;

use super::guard::EARLIER;
use super::settings::{Binding, RosterSettings};
use super::{Guard, Skill, Subtask, Team, agenda};
use crate::roster;

/// In a binding's arguments: the sub-task's words, or what the sub-tasks before it gave if it speaks of that.
const WORDS: &str = "$words";
/// The usual names of the argument that takes what an earlier sub-task gave.
const CONTENT: [&str; 6] = ["content", "text", "body", "message", "note", "input"];

/// The ids of each sub-task's steps. One that the stage does by itself has none.
pub type Staffing = Vec<Vec<String>>;

fn fixed_args<'a>(bindings: &'a [Binding], tool: &str) -> Option<Option<&'a Map<String, Value>>> {
    bindings.iter().find_map(|binding| match binding {
        Binding::Pattern(pattern) => WildMatch::new(pattern).matches(tool).then_some(None),
        Binding::WithArgs { tool: pattern, args } => WildMatch::new(pattern).matches(tool).then_some(Some(args)),
    })
}

/// The tool as the planner sees it.
fn without_fixed(tool: &Tool, fixed: Option<&Map<String, Value>>) -> Tool {
    let mut schema = tool.input_schema.clone();
    let mut closed: Vec<String> = fixed.into_iter().flat_map(Map::keys).cloned().collect();
    // Where the binding has chosen among alternatives, such as `argv` or `exec`, the others are closed too.
    for keyword in ["oneOf", "anyOf"] {
        let alternatives =
            schema[keyword].as_array().into_iter().flatten().filter_map(|one| one["required"].as_array());
        let names: Vec<String> = alternatives.flatten().filter_map(Value::as_str).map(str::to_owned).collect();
        if names.iter().any(|name| closed.contains(name)) {
            closed.extend(names);
            schema.as_object_mut().map(|fields| fields.shift_remove(keyword));
        }
    }
    // A tool that gets the words whole needs no optional value picked out of them.
    if fixed.is_some_and(|fixed| serde_json::json!(fixed).to_string().contains(WORDS)) {
        let (shape, required) = (tool.input(), tool.input().required());
        closed.extend(shape.field_names().into_iter().filter(|name| !required.contains(name)).map(str::to_owned));
    }
    for name in &closed {
        schema.get_mut("properties").and_then(Value::as_object_mut).map(|properties| properties.shift_remove(name));
        schema
            .get_mut("required")
            .and_then(Value::as_array_mut)
            .into_iter()
            .for_each(|required| required.retain(|other| other != name));
    }
    let mut open = Tool::new(&tool.name, &tool.description, schema);
    (open.output_schema, open.declared_effect, open.phrases) =
        (tool.output_schema.clone(), tool.declared_effect, tool.phrases.clone());
    open.source.clone_from(&tool.source);
    open
}

fn with_words(value: &Value, words: &Expr) -> Expr {
    match value {
        Value::String(text) if text.contains(WORDS) => {
            let parts = text.split(WORDS).flat_map(|part| [words.clone(), Expr::Literal(part.into())]).skip(1);
            Expr::Text(parts.filter(|part| *part != Expr::Literal("".into())).collect())
        }
        Value::Array(items) => Expr::List(items.iter().map(|inner| with_words(inner, words)).collect()),
        Value::Object(fields) => {
            Expr::Object(fields.iter().map(|(name, inner)| (name.clone(), with_words(inner, words))).collect())
        }
        plain => Expr::Literal(plain.clone()),
    }
}

fn failing(reason: String) -> Vec<Step> {
    let args = Expr::Object([("reason".to_owned(), Expr::Literal(reason.into()))].into());
    vec![Step { id: "s1".to_owned(), tool: refusal::TOOL.to_owned(), args, ..Step::default() }]
}

/// Gives steps ids that no other has.
fn renamed(mut steps: Vec<Step>, prefix: &str) -> Vec<Step> {
    let names: HashMap<String, String> =
        steps.iter().zip(1..).map(|(step, nth)| (step.id.clone(), format!("{prefix}-{nth}"))).collect();
    for step in &mut steps {
        step.rename(&|id| names.get(id).cloned());
    }
    steps
}

/// Puts the steps that test a sub-task's condition before its own. `earlier` is the step whose output they look at.
fn guard(own: &mut Vec<Step>, tests: &[Step], when: &Expr, earlier: Option<&String>, prefix: &str) {
    let holder = Step { id: "holder".to_owned(), when: Some(when.clone()), ..Step::default() };
    let mut tests = renamed(tests.iter().cloned().chain([holder]).collect(), prefix);
    tests.iter_mut().for_each(|step| step.rename(&|id| earlier.filter(|_| id == EARLIER).cloned()));
    let when = tests.pop().and_then(|holder| holder.when);
    let needs: Vec<String> = own.iter().take(1).flat_map(|first| first.needs.clone()).collect();
    tests.iter_mut().for_each(|test| test.needs.extend(needs.iter().cloned()));
    own.iter_mut()
        .for_each(|step| step.when = Some(Expr::List(when.iter().cloned().chain(step.when.take()).collect())));
    own.splice(0..0, tests);
}

/// What to tell someone who asks for a skill that no tool does.
pub fn unbound(skill: &Skill) -> String {
    let needs = skill.metadata("needs").map(|service| format!(", which needs {service}")).unwrap_or_default();
    format!(
        "no tool is bound to the skill {}{needs}; name one for it under [roster.bind] in planwright.toml",
        skill.name()
    )
}

fn bindings(workspace: &Workspace, skill: &str) -> Vec<Binding> {
    workspace
        .config
        .table::<RosterSettings>()
        .bind
        .get(skill)
        .map(|bound| bound.as_slice().to_vec())
        .unwrap_or_default()
}

async fn bound_tools(workspace: &Workspace, skill: &str) -> Result<Arc<Catalog>, Error> {
    workspace
        .tools
        .derived_catalog(&format!("skill {skill}"), |sources| {
            let mut bound = Catalog::default();
            let bindings = bindings(workspace, skill);
            let tools =
                sources.tools().filter_map(|tool| Some(without_fixed(tool, fixed_args(&bindings, &tool.name)?)));
            tools.for_each(|tool| drop(bound.add(tool)));
            Ok(bound)
        })
        .await
}

/// The planner's steps, which lack their fixed arguments yet.
async fn steps_for(workspace: &Workspace, skill: &Skill, text: &str) -> Result<Vec<Step>, Error> {
    let (name, catalog) = (skill.name(), bound_tools(workspace, skill.name()).await?);
    if bindings(workspace, name).is_empty() {
        return Err(Error::bad_input(unbound(skill)));
    }
    if catalog.is_empty() {
        return Err(Error::bad_input(format!("no source has the tools that are bound to the skill {name}")));
    }
    let catalog = if catalog.tools().any(|tool| is_at_odds(text, tool)) {
        let mut fitting = Catalog::default();
        catalog.tools().filter(|tool| !is_at_odds(text, tool)).for_each(|tool| drop(fitting.add((**tool).clone())));
        Arc::new(fitting)
    } else {
        catalog
    };
    if catalog.is_empty() {
        return Err(Error::bad_input(format!(
            "the tools that are bound to the skill {name} would change something else"
        )));
    }
    match workspace
        .planning
        .draft(text, &PlanOptions { catalog: Some(catalog.clone()), ..PlanOptions::default() })
        .await
    {
        // The binding has said that these are the tools for it, however differently they are described.
        Err(error) if error.kind() == Kind::NoMatch => {
            let ready = workspace.planning.ready(Some(catalog.clone())).await?;
            let tool = ready.planner.shortlist(text, 1, ready.setting()).pop().ok_or(error)?;
            let args = ready.planner.arguments_for(&tool.name, text, text, ready.setting()).unwrap_or_default();
            Ok(vec![Step { id: "s1".to_owned(), tool: tool.name.clone(), args, ..Step::default() }])
        }
        drafted => Ok(drafted?.0.steps),
    }
}

/// How a sub-task is done.
enum Means {
    /// By the stage, with no step.
    Staged,
    Agenda(Chore),
    /// By the tools that are bound to this skill.
    Bound(Skill),
    Impossible(String),
}

fn means(workspace: &Workspace, Subtask { skill, text, .. }: &Subtask) -> Means {
    let is_bound = |skill: &Skill| !bindings(workspace, skill.name()).is_empty();
    let subject = Subject::deserialize(&skill.0.entry["metadata"]["agenda"]).ok().filter(|_| !is_bound(skill));
    let stand_in = skill.metadata("otherwise").and_then(Skill::bundled).filter(is_bound);
    match subject.map(|subject| read(subject, text, system::local_time().datetime())) {
        Some(Ok(chore)) => Means::Agenda(chore),
        Some(Err(reason)) => stand_in.map_or(Means::Impossible(reason), Means::Bound),
        None if skill.role() == roster::STAGE && !is_bound(skill) => Means::Staged,
        None => Means::Bound(skill.clone()),
    }
}

fn complete(bound: &[Binding], step: &mut Step, subtask: &Subtask, results: Option<Expr>, sources: &Catalog) {
    let (Some(tool), Expr::Object(args)) = (sources.get(&step.tool), &mut step.args) else { return };
    let fixed = fixed_args(bound, &step.tool).flatten();
    if let Some(results) = &results {
        let names = tool.input().field_names();
        let asked = args.iter().find(|(_, value)| matches!(value, Expr::Ask(_))).map(|(name, _)| name.clone());
        let content = CONTENT.into_iter().find(|name| names.contains(name)).map(str::to_owned).or(asked);
        args.extend(content.map(|name| (name, results.clone())));
    }
    let words = results.unwrap_or_else(|| Expr::Literal(subtask.text.as_str().into()));
    args.extend(fixed.into_iter().flatten().map(|(name, value)| (name.clone(), with_words(value, &words))));
    // A sensitive skill needs no consent when it is only asked a question, so a call that writes must not pass for one.
    let is_unclear = subtask.gates().is_sensitive()
        && tool.effect() != Effect::Reads
        && (only_asks(&subtask.text) || !step.questions().is_empty());
    step.confirm = subtask
        .gate()
        .or_else(|| roster::gate_of_call(tool, &step.args.known_part("", &mut Default::default())))
        .or(is_unclear.then(|| "it may change more than you asked for".to_owned()))
        .or(step.confirm.take());
}

/// Gives a step its fixed arguments, the results that it takes, and its gate.
fn finish(
    workspace: &Workspace,
    means: &Means,
    step: &mut Step,
    subtask: &Subtask,
    results: Option<Expr>,
    sources: &Catalog,
) {
    match means {
        _ if step.tool == refusal::TOOL => {}
        Means::Bound(skill) => complete(&bindings(workspace, skill.name()), step, subtask, results, sources),
        Means::Agenda(chore) => {
            let own = agenda::step_for(chore.clone(), results);
            (step.args, step.confirm) = (own.args, subtask.gate().or(own.confirm));
        }
        Means::Staged | Means::Impossible(_) => {}
    }
}

pub async fn prepare_team(workspace: &Workspace, team: &Team) -> Result<(Option<Submission>, Staffing), Error> {
    let sources = workspace.tools.catalog(Freshness::Cached).await?;
    let drafted = join_all(team.subtasks.iter().map(async |subtask| {
        let means = means(workspace, subtask);
        let mut steps = match &means {
            Means::Staged => Vec::new(),
            Means::Agenda(chore) => vec![agenda::step_for(chore.clone(), None)],
            Means::Impossible(reason) => failing(reason.clone()),
            Means::Bound(skill) => {
                steps_for(workspace, skill, &subtask.text).await.unwrap_or_else(|error| failing(error.to_string()))
            }
        };
        // One sub-task's fault, such as a step that the policy denies, must not cost the others.
        let mut alone = Draft::new("", Provenance::default(), steps.clone(), Vec::new());
        alone.steps.iter_mut().for_each(|step| finish(workspace, &means, step, subtask, None, &sources));
        if let Some(faults) =
            (!steps.is_empty()).then(|| check(alone, &sources, &workspace.config.settings.policy).err()).flatten()
        {
            steps = failing(Error::from(faults).to_string());
        }
        (means, steps)
    }))
    .await;
    let (means, mut all): (Vec<Means>, Vec<Vec<Step>>) =
        drafted.into_iter().zip(1..).map(|((means, steps), nth)| (means, renamed(steps, &format!("t{nth}")))).unzip();
    let ids = |all: &[Vec<Step>]| -> Staffing {
        all.iter().map(|steps| steps.iter().map(|step| step.id.clone()).collect()).collect()
    };
    let own = ids(&all);
    for (at, (subtask, steps)) in team.subtasks.iter().zip(&mut all).enumerate() {
        let given = subtask.needs.iter().filter_map(|need| own[*need].last());
        let parts: Vec<Expr> =
            given.flat_map(|id| [Expr::Literal("\n".into()), Expr::output(id, "")]).skip(1).collect();
        let mut results = (subtask.takes_results && !parts.is_empty()).then_some(Expr::Text(parts));
        for step in steps.iter_mut() {
            // What a condition has left undone holds back only the work that takes its result.
            let is_optional = |need: &&usize| {
                !subtask.takes_results && matches!(team.subtasks[**need].guard, Some(Guard::Tested { .. }))
            };
            let (optional, needed): (Vec<&usize>, Vec<&usize>) = subtask.needs.iter().partition(is_optional);
            step.needs.extend(needed.into_iter().flat_map(|need| own[*need].clone()));
            step.after.extend(optional.iter().flat_map(|need| own[**need].clone()));
            step.unless_failed.extend(optional.iter().flat_map(|need| own[**need].clone()));
            finish(workspace, &means[at], step, subtask, results.take(), &sources);
        }
        if let Some(Guard::Tested { steps: tests, when, earlier, .. }) =
            subtask.guard.as_ref().filter(|_| !steps.is_empty())
        {
            guard(steps, tests, when, earlier.and_then(|earlier| own[earlier].last()), &format!("c{}", at + 1));
        }
        steps.iter_mut().for_each(|step| step.title.clone_from(&subtask.text));
    }
    let staffing = ids(&all);
    let steps = all.concat();
    if steps.is_empty() {
        return Ok((None, staffing));
    }
    let planner = Provenance { fallback: team.fallback.clone(), ..Provenance::new("roster") };
    let plan =
        workspace.checker.check((Draft::new(&team.goal, planner, steps, Vec::new()), Default::default())).await?;
    Ok((
        Some(Submission { teaches: false, ..workspace.submissions.prepare(plan, &Default::default(), false)? }),
        staffing,
    ))
}
