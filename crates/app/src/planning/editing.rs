//! Corrections that a person makes to a plan before approving it.

use planwright_core::check::Plan;
use planwright_core::look;
use planwright_core::plan::{self, Draft, Expr, Question, Step};
use planwright_core::pointer::{join, tokens};
use planwright_core::text::suggest;
use planwright_planner::memory::TAUGHT;
use serde_json::{Value, json};

use super::admit;
use crate::plans::Typed;
use crate::plans::read_answer;
use crate::{Error, Workspace};

/// Among a planner's details: the steps that a person has changed, whose titles may no longer be true.
pub const EDITED: &str = "edited";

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
    /// Puts a value of the plan format at `/args/NAME` or `/for_each`. Null takes away what is there.
    Put {
        path: &'a str,
        value: &'a Value,
    },
    /// A new step after this one, with the arguments that the words give.
    Add {
        tool: &'a str,
        words: &'a str,
    },
    /// Trades places with the step before it.
    MoveUp,
    Drop,
}

/// The corrected plan, checked again. On an error the old one still stands.
pub async fn edit(workspace: &Workspace, plan: &Plan, id: &str, edit: Edit<'_>) -> Result<Plan, Error> {
    let edited = apply(workspace, plan, id, edit).await?;
    let can_complete = |steps: &[Step]| {
        steps.iter().position(|step| step.tool == look::TOOL).is_some_and(|at| look::can_complete(steps, at))
    };
    if can_complete(plan.steps()) && !can_complete(edited.steps()) {
        return Err(Error::bad_input(
            "this plan is completed from what it reads, so its steps stay where they are; correct it in words, or leave changes out when they are shown",
        ));
    }
    Ok(edited)
}

async fn apply(workspace: &Workspace, plan: &Plan, id: &str, edit: Edit<'_>) -> Result<Plan, Error> {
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
        if matches!(edit, Edit::SwapTool(_) | Edit::SetArgument { .. } | Edit::Put { .. }) {
            let edited = planner.details.entry(EDITED).or_insert(json!([])).as_array_mut();
            edited.filter(|ids| !ids.contains(&id.into())).into_iter().for_each(|ids| ids.push(id.into()));
        }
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
        Edit::Put { path, value } => {
            return workspace.checker.check_live(plan::read(&with_value(&draft, at, path, value)?)).await;
        }
        Edit::Add { tool, words } => add_step(workspace, &mut draft, at, tool, words).await?,
        Edit::MoveUp => move_up(&mut draft, at)?,
        Edit::Drop => return workspace.checker.check_live(plan::read(&without_step(draft, at))).await,
    }
    workspace.checker.check_live(plan::read(&draft.to_json())).await
}

fn with_value(draft: &Draft, at: usize, path: &str, value: &Value) -> Result<Value, Error> {
    let mut plan = draft.to_json();
    let (holder, name) = match &tokens(path).collect::<Vec<_>>()[..] {
        [args, name] if args == "args" => (&mut plan["steps"][at]["args"], name.to_string()),
        [list] if list == "for_each" => (&mut plan["steps"][at], list.to_string()),
        _ => return Err(Error::bad_input(format!("`{path}` is neither /args/NAME nor /for_each"))),
    };
    let fields =
        holder.as_object_mut().ok_or_else(|| Error::bad_input("the arguments are one value, not named ones"))?;
    match value {
        Value::Null => fields.shift_remove(&name),
        _ => fields.insert(name, value.clone()),
    };
    Ok(plan)
}

/// What waited for the step before it waits for the new one too.
async fn add_step(workspace: &Workspace, draft: &mut Draft, at: usize, tool: &str, words: &str) -> Result<(), Error> {
    Some(words).filter(|words| !words.trim().is_empty()).map(admit).transpose()?;
    workspace.host.refuse_secrets(words, "the step's words")?;
    if !planwright_planner::is_one_call(words) {
        return Err(Error::bad_input(
            "these words only give the new step its arguments, and so can hold no condition, exception or second action; correct the plan in words instead",
        ));
    }
    let (ready, before) = (workspace.planning.ready(None).await?, draft.steps[at].id.clone());
    let ids = (draft.steps.len() + 1..).map(|number| format!("s{number}"));
    let id = ids.into_iter().find(|id| draft.step(id).is_none()).unwrap_or_default();
    for later in draft.steps.iter_mut().filter(|step| step.needs.contains(&before)) {
        later.needs.push(id.clone());
    }
    let args = ready.planner.arguments_for(tool, words, words, ready.setting()).unwrap_or_default();
    // The words are no title, which would promise all that they say.
    draft.steps.insert(at + 1, Step { id, tool: tool.to_owned(), args, needs: vec![before], ..Step::default() });
    Ok(())
}

/// The two are then done in their new order, also if they were done side by side.
fn move_up(draft: &mut Draft, at: usize) -> Result<(), Error> {
    let Some(first) = at.checked_sub(1) else {
        return Err(Error::bad_input(format!("`{}` is the first step already", draft.steps[at].id)));
    };
    draft.steps.swap(first, at);
    let [moved, passed, later @ ..] = &mut draft.steps[first..] else { return Ok(()) };
    if moved.references().iter().any(|(_, from)| from.step == passed.id && from.run.is_none()) {
        let message = format!("`{}` takes the output of `{}`, so it cannot come before it", moved.id, passed.id);
        return Err(Error::bad_input(message));
    }
    // Without the need, a failure of the step that was passed would no longer hold back what came after both.
    let was_needed = moved.needs.contains(&passed.id);
    for step in later.iter_mut().filter(|step| was_needed && step.needs.contains(&moved.id)) {
        step.needs.extend(Some(passed.id.clone()).filter(|id| !step.needs.contains(id)));
    }
    for ids in [&mut moved.needs, &mut moved.after, &mut moved.unless_failed] {
        ids.retain(|id| *id != passed.id);
    }
    if was_needed {
        moved.needs.extend(passed.needs.iter().cloned());
        moved.after.extend(passed.after.iter().cloned());
        moved.unless_failed.extend(passed.unless_failed.iter().cloned());
        // It would be done now even where the condition does not hold.
        if passed.when.is_some() {
            let message =
                format!("`{}` is done only if the condition of `{}` holds, so it stays after it", moved.id, passed.id);
            return Err(Error::bad_input(message));
        }
    }
    (if was_needed { &mut passed.needs } else { &mut passed.after }).push(moved.id.clone());
    Ok(())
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
