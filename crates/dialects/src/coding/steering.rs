//! Changes to the tasks of a run that has begun, as amendments of its plan.

use clap::Args;
use planwright_app::running::amending::{self, Amendment};
use planwright_app::{Error, Workspace};
use planwright_core::plan::{Draft, Step};
use planwright_core::run::StepState;
use planwright_engine::store::RunSummary;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::feature::{self, COMPLEXITIES, PRIORITIES};
use super::runs::{find_task, require_agent};
use super::tools::{END, TASK, watching};
use super::{Feature, Task, planning};

// What a person says of a task. What is left out stays as it is.
#[derive(Args, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TaskFields {
    /// Its title
    #[arg(long, value_name = "TEXT")]
    pub title: Option<String>,
    /// What its agent is to do
    #[arg(long, value_name = "TEXT")]
    pub prompt: Option<String>,
    /// The tasks whose work it builds on, by id or title; with none, it needs no other (repeatable)
    #[arg(long, value_name = "TASK", num_args = 0..=1, action = clap::ArgAction::Append)]
    pub needs: Option<Vec<String>>,
    /// Among the tasks that are ready, the most urgent starts first
    #[arg(long, value_parser = PRIORITIES)]
    pub priority: Option<String>,
    /// How large it is
    #[arg(long, value_parser = COMPLEXITIES)]
    pub complexity: Option<String>,
    /// What must be seen in a browser
    #[arg(long, value_name = "TEXT")]
    pub visual: Option<String>,
    /// How often it is tried again
    #[arg(long, value_name = "N")]
    pub retries: Option<u32>,
    /// Words for its agent about the work so far
    #[arg(long, value_name = "TEXT")]
    pub note: Option<String>,
    /// An agent in the place of the run's
    #[arg(long)]
    pub agent: Option<String>,
}

/// A task is named by its id or its title.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum TaskChange {
    /// `fields` must have a title and a prompt.
    Add { fields: TaskFields },
    /// A task that has failed is also tried again, from its kept work.
    Edit { task: String, fields: TaskFields },
    /// What depended on it depends on what it did.
    Drop { task: String },
    /// `parts` are tasks as a plan object has them. Without them, the planner writes them.
    Split {
        task: String,
        #[schema(value_type = Option<Vec<Object>>)]
        parts: Option<Vec<Value>>,
    },
    /// Each starts once the one before has ended.
    Order { tasks: Vec<String> },
}

fn step_mut<'a>(draft: &'a mut Draft, id: &str) -> impl Iterator<Item = &'a mut Step> {
    draft.steps.iter_mut().filter(move |step| step.id == id)
}

/// An id is never used twice, since the work of a task that was dropped is still kept under it.
fn next_number(run: &RunSummary, draft: &Draft) -> usize {
    let highest =
        draft.steps.iter().filter_map(|step| step.id.strip_prefix('t')?.parse().ok()).max().unwrap_or(0_usize);
    let is_free = |number: &usize| (0..64).all(|ahead| !watching::has_begun(&run.id, &format!("t{}", number + ahead)));
    (highest + 1..).find(is_free).unwrap_or_default()
}

fn insert(draft: &mut Draft, is_next: impl Fn(&Step) -> bool, steps: Vec<Step>) {
    let place = draft.steps.iter().position(is_next).unwrap_or(draft.steps.len());
    draft.steps.splice(place..place, steps);
}

fn edit(draft: &mut Draft, id: &str, fields: TaskFields) -> Result<(), Error> {
    let TaskFields { title, prompt, needs, priority, complexity, visual, retries, note, agent } = fields;
    let unreadable = || Error::bad_input(format!("`{id}` takes its words from another step, so it cannot be edited"));
    let mut task = draft.step(id).and_then(|step| Task::of_step(step, draft)).ok_or_else(unreadable)?;
    if priority.as_ref().is_some_and(|priority| !PRIORITIES.contains(&priority.as_str())) {
        return Err(Error::bad_input(format!("a priority is one of {}", PRIORITIES.join(", "))));
    }
    let texts = [
        (&mut task.title, title),
        (&mut task.prompt, prompt),
        (&mut task.priority, priority),
        (&mut task.estimated_complexity, complexity),
    ];
    texts.into_iter().for_each(|(own, given)| *own = given.unwrap_or(own.clone()));
    task.verification.max_retries = retries.unwrap_or(task.verification.max_retries);
    if let Some(visual) = visual {
        task.verification.self_verify.visual_instructions = Some(visual).filter(|text| !text.trim().is_empty());
    }
    let ids = |names: Vec<String>| {
        names.iter().map(|name| Ok(find_task(draft, name)?.id.clone())).collect::<Result<Vec<_>, Error>>()
    };
    let needs = needs.map(ids).transpose()?;
    for step in step_mut(draft, id) {
        task.write_to(step);
        note.iter().for_each(|note| feature::set_args(step, json!({"note": note})));
        agent.iter().for_each(|agent| feature::set_args(step, json!({"agent": agent})));
        needs.iter().for_each(|needs| feature::set_needs(step, Some(needs.clone())));
    }
    Ok(())
}

/// Takes a task out. Those that waited for it wait for `instead`.
fn replace(draft: &mut Draft, id: &str, instead: &[String]) {
    draft.steps.retain(|step| step.id != id);
    let swapped = |ids: &[String]| -> Vec<String> {
        ids.iter().flat_map(|own| if own == id { instead.to_vec() } else { vec![own.clone()] }).collect()
    };
    for step in draft.steps.iter_mut().filter(|step| step.tool == TASK) {
        if step.needs.iter().any(|need| need == id) {
            feature::set_needs(step, Some(swapped(&step.needs)));
        }
        step.after = swapped(&step.after);
    }
}

fn split(run: &RunSummary, draft: &mut Draft, whole: &Step, parts: Vec<Value>) -> Result<(), Error> {
    let parts =
        Feature::read(&json!({"planTitle": whole.id, "tasks": parts, "ac": whole.id})).map_err(planning::rejected)?;
    feature::require_split(&parts.tasks).map_err(planning::rejected)?;
    let mut steps = feature::steps_of(&parts.tasks, next_number(run, draft), &whole.needs);
    steps.iter_mut().for_each(|step| step.after.clone_from(&whole.after));
    let is_last = |id: &String| steps.iter().all(|step| !step.needs.contains(id));
    let last: Vec<String> = steps.iter().map(|step| step.id.clone()).filter(is_last).collect();
    insert(draft, |step| step.id == whole.id, steps);
    replace(draft, &whole.id, &last);
    Ok(())
}

fn order(draft: &mut Draft, names: &[String]) -> Result<(), Error> {
    let ids: Vec<String> =
        names.iter().map(|name| Ok(find_task(draft, name)?.id.clone())).collect::<Result<_, Error>>()?;
    if ids.len() < 2 || (1..ids.len()).any(|at| ids[..at].contains(&ids[at])) {
        return Err(Error::bad_input("an order names two or more tasks, each once"));
    }
    for (at, id) in ids.iter().enumerate() {
        for step in step_mut(draft, id) {
            if let Some(need) = step.needs.iter().find(|need| ids[at..].contains(need)) {
                return Err(Error::bad_input(format!(
                    "`{id}` builds on `{need}`, so it cannot come first; `code edit --needs` changes that"
                )));
            }
            step.after.retain(|other| !ids.contains(other));
            step.after.extend(ids[..at].last().filter(|before| !step.needs.contains(before)).cloned());
        }
    }
    Ok(())
}

/// Has the planner write the parts of a split that lacks them.
pub async fn complete(workspace: &Workspace, run: &RunSummary, change: TaskChange) -> Result<TaskChange, Error> {
    let TaskChange::Split { task, parts: None } = &change else { return Ok(change) };
    let draft = workspace.host.store()?.record(run.key)?.draft;
    let (step, unreadable) = (find_task(&draft, task)?, || Error::bad_input(format!("`{task}` cannot be split")));
    // Asking costs time and money, so what would be refused is refused first.
    propose(
        workspace,
        run,
        TaskChange::Edit { task: task.clone(), fields: TaskFields { note: Some(String::new()), ..Default::default() } },
    )
    .await?;
    let (feature, whole) = Feature::of_draft(&draft).zip(Task::of_step(step, &draft)).ok_or_else(unreadable)?;
    let parts = planning::ask_for_parts(workspace, &feature, &whole).await?.feature.tasks;
    Ok(TaskChange::Split { task: task.clone(), parts: Some(parts.iter().map(|part| json!(part)).collect()) })
}

/// `workspace` is the run's own.
pub async fn propose(workspace: &Workspace, run: &RunSummary, change: TaskChange) -> Result<Amendment, Error> {
    let store = workspace.host.store()?;
    let (before, mut restarted) = (store.record(run.key)?.draft, Vec::new());
    let mut draft = before.clone();
    if let TaskChange::Add { fields } | TaskChange::Edit { fields, .. } = &change {
        fields.agent.iter().try_for_each(|agent| require_agent(workspace, agent))?;
    }
    match change {
        _ if before.steps.iter().all(|step| step.tool != END) => {
            return Err(Error::bad_input(format!("`{}` has no coding tasks", run.id)));
        }
        TaskChange::Add { fields } => {
            let (title, prompt) = (fields.title.as_ref().zip(fields.prompt.as_ref()))
                .ok_or_else(|| Error::bad_input("a new task needs a title and a prompt"))?;
            let number = next_number(run, &draft);
            insert(&mut draft, |step| step.tool == END, feature::steps_of(&[Task::new(title, prompt)], number, &[]));
            edit(&mut draft, &format!("t{number}"), fields)?;
        }
        TaskChange::Edit { task, fields } => {
            let (id, machine) = (&find_task(&before, &task)?.id, store.machine(run.key)?);
            let has_failed = machine.progress(id).is_some_and(|step| matches!(step.state, StepState::Failed { .. }));
            restarted.extend(has_failed.then(|| id.clone()));
            edit(&mut draft, id, fields)?;
        }
        TaskChange::Drop { task } => {
            let dropped = find_task(&before, &task)?;
            for later in
                draft.steps.iter_mut().filter(|step| step.needs.iter().chain(&step.after).any(|id| *id == dropped.id))
            {
                later
                    .after
                    .extend(dropped.after.iter().filter(|id| !later.after.contains(id)).cloned().collect::<Vec<_>>());
            }
            replace(&mut draft, &dropped.id, &dropped.needs);
        }
        TaskChange::Split { task, parts } => {
            split(run, &mut draft, find_task(&before, &task)?, parts.unwrap_or_default())?
        }
        TaskChange::Order { tasks } => order(&mut draft, &tasks)?,
    }
    feature::link(&mut draft.steps);
    let amendment = amending::propose(workspace, run, before, draft, restarted).await?;
    // The tasks must still be a plan object, by the same strict rules as when they were planned.
    if let Some(feature) = Feature::of_draft(amendment.plan.draft()) {
        Feature::read(&json!(feature)).map_err(planning::rejected)?;
    }
    Ok(amendment)
}
