//! Faction OS's plan object: a feature as tasks for coding agents.

use std::collections::{HashMap, HashSet};

use planwright_core::plan::{Draft, Expr, Provenance, Step};
use planwright_core::text::{clip, first_sentence};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::violation::Violation;

pub const DEFAULT_MODEL: &str = "anthropic/claude-sonnet-5-6";
pub const RULES: &str = include_str!("rules.txt");
/// A shorter prompt is no campaign.
pub const LEAST_TOKENS: usize = 60;
const CUES: [&str; 8] = ["build", "refactor", "migrate", "across", "all files", "implement", "rewrite", "overhaul"];
/// From the lowest.
pub const PRIORITIES: [&str; 4] = ["low", "medium", "high", "critical"];
pub const COMPLEXITIES: [&str; 4] = ["small", "medium", "large", "xlarge"];
const USUAL_RETRIES: u32 = 2;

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
        let task = |(at, (title, instruction)): (usize, &(&str, &str))| Task {
            title: (*title).to_owned(),
            prompt: format!(
                "{instruction}\n\nThe request:\n{}",
                request.trim().lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n")
            ),
            priority: "medium".to_owned(),
            depends_on: at.checked_sub(1).map(|before| stages[before].0.to_owned()).into_iter().collect(),
            estimated_complexity: if at == 1 { "medium" } else { "small" }.to_owned(),
            verification: Verification {
                self_verify: SelfVerify { enabled: false, visual_instructions: None },
                max_retries: USUAL_RETRIES,
            },
        };
        Self {
            plan_title: clip(first_sentence(request.trim_start_matches(['#', ' ', '\n'])), 80).into_owned(),
            tasks: stages.iter().enumerate().map(task).collect(),
            ac: "The request is met, and the project's check passes.".to_owned(),
        }
    }

    /// The tasks are `t1`, `t2` and so on, between a step that checks the base and one that checks the result.
    pub fn to_draft(&self, planner: Provenance) -> Draft {
        let ids: HashMap<&str, String> =
            self.tasks.iter().zip(1..).map(|(task, at)| (task.title.as_str(), format!("t{at}"))).collect();
        let step = |id: &str, tool: &str, args: Value, needs: Vec<String>| {
            let given = args.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
            let args = Expr::Object(given.map(|(name, value)| (name.clone(), Expr::Literal(value.clone()))).collect());
            Step { id: id.to_owned(), tool: tool.to_owned(), args, needs, ..Step::default() }
        };
        let mut steps = vec![step("base", "start_work", json!({}), Vec::new())];
        for task in &self.tasks {
            let mut needs: Vec<String> =
                task.depends_on.iter().filter_map(|title| ids.get(title.as_str()).cloned()).collect();
            needs.extend(needs.is_empty().then(|| "base".to_owned()));
            let args = json!({"title": task.title, "prompt": task.prompt, "complexity": task.estimated_complexity,
                "visual": task.verification.self_verify.visual_instructions, "only_reads": super::prompts::only_reads(&task.prompt).then_some(true)});
            steps.push(Step {
                title: task.title.clone(),
                retries: task.verification.max_retries,
                priority: PRIORITIES.iter().position(|name| *name == task.priority).map_or(0, |at| at as i64 - 1),
                ..step(&ids[task.title.as_str()], "code_task", args, needs)
            });
        }
        let needed: HashSet<&String> = steps.iter().flat_map(|step| &step.needs).collect();
        let last = steps.iter().map(|step| &step.id).filter(|id| !needed.contains(id)).cloned().collect();
        steps.push(step("merged", "check_branch", json!({"acceptance": self.ac}), last));
        Draft::new(&self.plan_title, planner, steps, Vec::new())
    }

    /// `None` for a plan that has no coding tasks.
    pub fn of_draft(draft: &Draft) -> Option<Self> {
        let text = |step: &Step, name: &str| {
            Some(step.args.field(name)?.known_part("", &mut Default::default()).as_str()?.to_owned())
        };
        let steps = || draft.steps.iter().filter(|step| step.tool == "code_task");
        let titles: HashMap<&String, String> =
            steps().filter_map(|step| Some((&step.id, text(step, "title")?))).collect();
        let task = |step: &Step| {
            let visual_instructions = text(step, "visual");
            Some(Task {
                title: text(step, "title")?,
                prompt: text(step, "prompt")?,
                priority: PRIORITIES[(step.priority.clamp(-1, 2) + 1) as usize].to_owned(),
                depends_on: step.needs.iter().filter_map(|id| titles.get(id).cloned()).collect(),
                estimated_complexity: text(step, "complexity")?,
                verification: Verification {
                    self_verify: SelfVerify { enabled: visual_instructions.is_some(), visual_instructions },
                    max_retries: step.retries,
                },
            })
        };
        let ac = text(draft.steps.last()?, "acceptance")?;
        Some(Self { plan_title: draft.request.clone(), tasks: steps().map(task).collect::<Option<_>>()?, ac })
    }

    /// Puts `parts` in the place of the task at `at`. They wait for what it did, and its dependants wait for them.
    pub fn split(&self, at: usize, mut parts: Vec<Task>) -> Result<Self, Violation> {
        let violation = |message: &str| Violation { path: "/tasks".to_owned(), message: message.to_owned() };
        if parts.len() < 2 || parts.iter().any(Task::is_too_large) {
            return Err(violation("a split needs two or more tasks, none of them `xlarge`"));
        }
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
