//! Faction OS's plan object: a feature as tasks for coding agents.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use planwright_core::plan::{Draft, Expr, Provenance, Step};
use planwright_core::text::{clip, first_sentence};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::tools::{END, START, TASK};
use super::violation::Violation;

pub const RULES: &str = include_str!("rules.txt");
/// A shorter prompt is no campaign.
pub const LEAST_TOKENS: usize = 60;
const CUES: [&str; 8] = ["build", "refactor", "migrate", "across", "all files", "implement", "rewrite", "overhaul"];
/// From the lowest.
pub const PRIORITIES: [&str; 4] = ["low", "medium", "high", "critical"];
pub const COMPLEXITIES: [&str; 4] = ["small", "medium", "large", "xlarge"];
const USUAL_RETRIES: u32 = 2;
const BASE: &str = "base";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Feature {
    pub plan_title: String,
    pub tasks: Vec<Task>,
    pub ac: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    pub title: String,
    pub prompt: String,
    pub priority: String,
    pub depends_on: Vec<String>,
    pub estimated_complexity: String,
    pub verification: Verification,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Verification {
    pub self_verify: SelfVerify,
    pub max_retries: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SelfVerify {
    pub enabled: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub visual_instructions: Option<String>,
}

impl Task {
    pub fn is_too_large(&self) -> bool {
        self.estimated_complexity == "xlarge"
    }

    /// One that only says what to do.
    pub fn new(title: &str, prompt: &str) -> Self {
        Self {
            title: title.to_owned(),
            prompt: prompt.to_owned(),
            priority: "medium".to_owned(),
            depends_on: Vec::new(),
            estimated_complexity: "medium".to_owned(),
            verification: Verification {
                self_verify: SelfVerify { enabled: false, visual_instructions: None },
                max_retries: USUAL_RETRIES,
            },
        }
    }

    pub fn of_step(step: &Step, draft: &Draft) -> Option<Self> {
        let needed = step.needs.iter().filter_map(|id| draft.step(id)).filter(|need| need.tool == TASK);
        let visual_instructions = text(step, "visual");
        Some(Self {
            title: text(step, "title")?,
            prompt: text(step, "prompt")?,
            priority: PRIORITIES[(step.priority.clamp(-1, 2) + 1) as usize].to_owned(),
            depends_on: needed.filter_map(|need| text(need, "title")).collect(),
            estimated_complexity: text(step, "complexity").unwrap_or("medium".to_owned()),
            verification: Verification {
                self_verify: SelfVerify { enabled: visual_instructions.is_some(), visual_instructions },
                max_retries: step.retries,
            },
        })
    }

    /// Writes all but its dependencies into the step.
    pub fn write_to(&self, step: &mut Step) {
        let args = json!({"title": self.title, "prompt": self.prompt, "complexity": self.estimated_complexity,
            "visual": self.verification.self_verify.visual_instructions,
            "only_reads": super::prompts::only_reads(&self.prompt).then_some(true)});
        set_args(step, args);
        (step.title, step.retries) = (self.title.clone(), self.verification.max_retries);
        step.priority = PRIORITIES.iter().position(|name| *name == self.priority).map_or(0, |at| at as i64 - 1);
    }
}

fn text(step: &Step, name: &str) -> Option<String> {
    Some(step.args.field(name)?.known_part("", &mut Default::default()).as_str()?.to_owned())
}

/// A null takes the argument away.
pub fn set_args(step: &mut Step, args: Value) {
    let (Expr::Object(fields), Value::Object(args)) = (&mut step.args, args) else { return };
    for (name, value) in args {
        match value {
            Value::Null => drop(fields.shift_remove(&name)),
            value => drop(fields.insert(name, Expr::Literal(value))),
        }
    }
}

fn step(id: &str, tool: &str, args: Value) -> Step {
    let mut step =
        Step { id: id.to_owned(), tool: tool.to_owned(), args: Expr::Object(Default::default()), ..Step::default() };
    set_args(&mut step, args);
    step
}

/// Numbered from `first`. Those that depend on none of the others need `needs`.
pub fn steps_of(tasks: &[Task], first: usize, needs: &[String]) -> Vec<Step> {
    let ids: HashMap<&str, String> =
        tasks.iter().zip(first..).map(|(task, at)| (task.title.as_str(), format!("t{at}"))).collect();
    let step_of = |task: &Task| {
        let mut step = step(&ids[task.title.as_str()], TASK, Value::Null);
        task.write_to(&mut step);
        step.needs = task.depends_on.iter().filter_map(|title| ids.get(title.as_str()).cloned()).collect();
        if step.needs.is_empty() {
            step.needs = needs.to_vec();
        }
        set_needs(&mut step, None);
        step
    };
    tasks.iter().map(step_of).collect()
}

/// Gives a task what it needs, or what it has, and tells its agent of those tasks.
pub fn set_needs(step: &mut Step, needs: Option<Vec<String>>) {
    let tasks: IndexSet<String> = needs.unwrap_or(step.needs.clone()).into_iter().filter(|id| id != BASE).collect();
    set_args(step, json!({"builds_on": Some(Vec::from_iter(&tasks)).filter(|ids| !ids.is_empty())}));
    step.needs = if tasks.is_empty() { vec![BASE.to_owned()] } else { Vec::from_iter(tasks) };
}

/// Has the last check wait for all else.
pub fn link(steps: &mut [Step]) {
    let others = || steps.iter().filter(|step| step.tool != END);
    let needed: HashSet<&String> = others().flat_map(|step| &step.needs).collect();
    let last: Vec<String> = others().map(|step| step.id.clone()).filter(|id| !needed.contains(id)).collect();
    steps.iter_mut().filter(|step| step.tool == END).for_each(|step| step.needs.clone_from(&last));
}

/// Whether a prompt that is long enough asks for a campaign. Cues are whole words, in any case.
pub fn has_cue(prompt: &str, own: Option<&[String]>) -> bool {
    let spaced = |text: &str| {
        let lower = text.to_lowercase();
        format!(
            " {} ",
            lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
        )
    };
    let prompt = spaced(prompt);
    let holds = |cue: &str| prompt.contains(&spaced(cue));
    own.map_or_else(|| CUES.into_iter().any(holds), |own| own.iter().any(|cue| holds(cue)))
}

impl Feature {
    /// What stands in when no model has planned. It knows nothing of the project, and says nothing of it.
    pub fn skeleton(request: &str) -> Self {
        let stages = [
            (
                "Scan the project",
                "Find the code that the request below concerns, and report the files and what must change in them. Change no files.",
            ),
            ("Patch the code", "Make the change that the request below asks for, with tests."),
            (
                "Verify the change",
                "Review the latest commits against the request below, and report what is missing. Change no files.",
            ),
        ];
        let quoted = request.trim().lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n");
        let task = |(at, (title, instruction)): (usize, &(&str, &str))| Task {
            depends_on: at.checked_sub(1).map(|before| stages[before].0.to_owned()).into_iter().collect(),
            estimated_complexity: if at == 1 { "medium" } else { "small" }.to_owned(),
            ..Task::new(title, &format!("{instruction}\n\nThe request:\n{quoted}"))
        };
        Self {
            plan_title: clip(first_sentence(request.trim_start_matches(['#', ' ', '\n'])), 80).into_owned(),
            tasks: stages.iter().enumerate().map(task).collect(),
            ac: "The request is met, and the project's check passes.".to_owned(),
        }
    }

    /// The tasks are `t1`, `t2` and so on, between a step that checks the base and one that checks the result.
    pub fn to_draft(&self, planner: Provenance) -> Draft {
        let mut steps = vec![step(BASE, START, json!({"title": self.plan_title, "acceptance": self.ac}))];
        steps.extend(steps_of(&self.tasks, 1, &[BASE.to_owned()]));
        steps.push(step("merged", END, json!({"acceptance": self.ac})));
        link(&mut steps);
        Draft::new(&self.plan_title, planner, steps, Vec::new())
    }

    /// `None` for a plan that has no coding tasks.
    pub fn of_draft(draft: &Draft) -> Option<Self> {
        let tasks = draft.steps.iter().filter(|step| step.tool == TASK).map(|step| Task::of_step(step, draft));
        let ac = text(draft.steps.iter().find(|step| step.tool == END)?, "acceptance")?;
        Some(Self { plan_title: draft.request.clone(), tasks: tasks.collect::<Option<_>>()?, ac })
    }

    /// Puts `parts` in the place of the task at `at`. They wait for what it did, and its dependants wait for them.
    pub fn split(&self, at: usize, mut parts: Vec<Task>) -> Result<Self, Violation> {
        require_split(&parts)?;
        let whole = &self.tasks[at];
        let is_needed = |title: &String| parts.iter().any(|part| part.depends_on.contains(title));
        let last: Vec<String> = parts.iter().map(|part| part.title.clone()).filter(|title| !is_needed(title)).collect();
        parts
            .iter_mut()
            .filter(|part| part.depends_on.is_empty())
            .for_each(|part| part.depends_on.clone_from(&whole.depends_on));
        let mut split = self.clone();
        for task in &mut split.tasks {
            let instead = |title: &String| if *title == whole.title { last.clone() } else { vec![title.clone()] };
            task.depends_on = task.depends_on.iter().flat_map(instead).collect();
        }
        split.tasks.splice(at..=at, parts);
        Self::read(&json!(split))
    }
}

pub fn require_split(parts: &[Task]) -> Result<(), Violation> {
    if parts.len() < 2 || parts.iter().any(Task::is_too_large) {
        let message = "a split needs two or more tasks, none of them `xlarge`".to_owned();
        return Err(Violation { path: "/tasks".to_owned(), message });
    }
    Ok(())
}
