//! Corrections that a person makes to a plan before approving it.

use planwright_core::check::Plan;
use planwright_core::plan::{self, Draft, Expr, Question};
use planwright_core::pointer::join;
use planwright_core::text::suggest;
use planwright_planner::memory::TAUGHT;
use serde_json::{Value, json};

use crate::plans::Typed;
use crate::plans::read_answer;
use crate::{Error, Workspace};

pub enum Edit<'a> {
    /// The new tool's arguments are taken from the step's words again.
    SwapTool(&'a str),
    /// `@ID` or `@ID/POINTER` takes a step's output, and an empty value removes the argument.
    SetArgument {
        name: &'a str,
        typed: &'a str,
    },
    /// Fills the `$ask` at this pointer into the step, with a value or an output.
    Answer {
        path: &'a str,
        typed: &'a str,
    },
    Drop,
}

/// The corrected plan, checked again. On an error the old one still stands.
pub async fn edit(workspace: &Workspace, plan: &Plan, id: &str, edit: Edit<'_>) -> Result<Plan, Error> {
    let mut draft = plan.draft().clone();
    let at = draft.steps.iter().position(|step| step.id == id);
    let at = at.ok_or_else(|| {
        Error::bad_input(format!(
            "there is no step `{id}`; {}",
            suggest(id, "steps", plan.steps().iter().map(|step| step.id.as_str()))
        ))
    })?;
    if let Some(planner) = draft.planner.as_mut().filter(|_| !matches!(edit, Edit::Answer { .. })) {
        planner.details.insert(TAUGHT.to_owned(), true.into());
    }
    match edit {
        Edit::SwapTool(tool) => swap_tool(workspace, &mut draft, at, tool).await?,
        Edit::SetArgument { name, typed } => {
            let question = Question { path: join("/args", name), question: String::new() };
            let value = (!typed.is_empty()).then(|| value_for(plan, at, &question, typed)).transpose()?;
            let Expr::Object(fields) = &mut draft.steps[at].args else {
                return Err(Error::bad_input(format!("the arguments of `{id}` are one value, not named ones")));
            };
            match value {
                Some(value) => fields.insert(name.to_owned(), value),
                None => fields.shift_remove(name),
            };
        }
        Edit::Answer { path, typed } => {
            let question = draft.steps[at].questions().into_iter().find(|question| question.path == path);
            let question = question.ok_or_else(|| Error::bad_input(format!("`{id}` asks nothing at `{path}`")))?;
            draft.steps[at].fill(path, value_for(plan, at, &question, typed)?);
        }
        Edit::Drop => return workspace.checker.check_live(plan::read(&without_step(draft, at))).await,
    }
    workspace.checker.check_live(plan::read(&draft.to_json())).await
}

async fn swap_tool(workspace: &Workspace, draft: &mut Draft, at: usize, tool: &str) -> Result<(), Error> {
    let ready = workspace.planning.ready(None).await?;
    let step = &mut draft.steps[at];
    let mut args = ready.planner.arguments_for(tool, &draft.request, &step.title, ready.setting()).unwrap_or_default();
    // What the old step already had under the same name answers a question of the new one.
    if let Expr::Object(fields) = &mut args {
        for (name, value) in fields.iter_mut().filter(|(_, value)| matches!(value, Expr::Ask(_))) {
            *value = step.args.field(name).unwrap_or(value).clone();
        }
    }
    let has_schema = |tool: &str| ready.planner.catalog().get(tool).is_some_and(|tool| tool.output_schema.is_some());
    let loses_schema = has_schema(&step.tool) && !has_schema(tool);
    (step.tool, step.args) = (tool.to_owned(), args);
    // A path into the old tool's output means nothing in that of a tool which declares none.
    if loses_schema {
        let (id, is_repeated) = (step.id.clone(), step.for_each.is_some());
        let mut take_whole = |value: &mut Expr| match value {
            Expr::From(from) if from.step == id && from.run.is_none() => {
                let element = from.path.split_inclusive('/').take(2).collect::<String>();
                from.path = if is_repeated { element.trim_end_matches('/').to_owned() } else { String::new() };
            }
            _ => {}
        };
        draft.steps.iter_mut().for_each(|later| later.transform(&mut take_whole));
    }
    Ok(())
}

fn value_for(plan: &Plan, at: usize, question: &Question, typed: &str) -> Result<Expr, Error> {
    Ok(match Typed::read(typed, plan.draft())? {
        Typed::Output { step, pointer } => Expr::output(step, pointer),
        Typed::Text(text) => Expr::Literal(read_answer(question, Some(plan.tool(&plan.steps()[at])), text)?),
    })
}

/// Later steps keep their order, and ask for what they took from the dropped one.
fn without_step(mut draft: Draft, at: usize) -> Value {
    let dropped = draft.steps.remove(at);
    for step in
        draft.steps.iter_mut().filter(|step| step.needs.contains(&dropped.id) || step.after.contains(&dropped.id))
    {
        // What had to succeed before the dropped step must still succeed before those that needed it.
        if step.needs.contains(&dropped.id) {
            step.needs.extend(dropped.needs.clone());
            step.unless_failed.extend(dropped.unless_failed.clone());
        }
        step.after.extend(dropped.needs.iter().chain(&dropped.after).cloned());
        [&mut step.needs, &mut step.after, &mut step.unless_failed]
            .into_iter()
            .for_each(|ids| ids.retain(|id| *id != dropped.id));
    }
    let mut plan = draft.to_json();
    let mut pending = vec![&mut plan["steps"]];
    while let Some(value) = pending.pop() {
        if value["$from"] == dropped.id && value.get("run").is_none() {
            *value = json!({"$ask": format!("What should stand in for the output of {}?", dropped.tool)});
        } else if let Value::Array(items) = value {
            pending.extend(items);
        } else if let Value::Object(fields) = value {
            pending.extend(fields.iter_mut().filter(|(key, _)| *key != "$literal").map(|(_, inner)| inner));
        }
    }
    plan
}
