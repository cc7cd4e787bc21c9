//! The kinds of sub-goal, the skills, and the state of a task.

use planwright_app::runs::media_type;
use planwright_planner::pictures::Work;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub const KINDS: [&str; 9] = [
    "workflow_search",
    "model_resolve",
    "model_download",
    "comfyui_execute",
    "llm_transform",
    "evaluate",
    "mcp_tool",
    "checkpoint",
    "wait_user",
];
pub const EXECUTE: &str = "comfyui_execute";
/// The name of a task's newest result.
pub const LATEST: &str = "latest";
pub(super) const FOLLOWS_INSTRUCTION: &str = "evaluating-instruction-following";
pub(super) const KEEPS_IDENTITY: &str = "evaluating-identity-preservation";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Goal(pub Work);

const GOALS: [(Work, &str, &str); 10] = [
    (Work::Generate, "generate", "generating-images"),
    (Work::Inpaint, "inpaint", "inpainting-regions"),
    (Work::ReplaceBackground, "replace_background", "replacing-backgrounds"),
    (Work::TransferStyle, "transfer_style", "transferring-styles"),
    (Work::PreserveFace, "preserve_face", "preserving-faces"),
    (Work::Relight, "relight", "relighting-images"),
    (Work::AdjustColour, "adjust_color", "adjusting-colors"),
    (Work::GenerateVideo, "generate_video", "generating-videos"),
    (Work::Animate, "animate", "animating-images"),
    (Work::Compose, "compose", "composing-images"),
];

pub fn is_video(file: &str) -> bool {
    media_type(file).is_some_and(|kind| kind.starts_with("video"))
}

#[derive(Debug, thiserror::Error)]
#[error(
    "`skill` is {skill} and `goal` is {goal}; the valid pairs are {}",
    GOALS.map(|(_, goal, skill)| format!("{skill} with {goal}")).join(", ")
)]
pub struct NoSuchPair {
    skill: String,
    goal: String,
}

impl Goal {
    pub fn name(self) -> &'static str {
        GOALS[self.0 as usize].1
    }

    pub fn skill(self) -> &'static str {
        GOALS[self.0 as usize].2
    }

    pub fn of_skill(skill: &str) -> Option<Self> {
        GOALS.iter().find(|(.., own)| *own == skill).map(|(work, ..)| Self(*work))
    }

    /// The goal that both name.
    pub fn of_pair(skill: &Value, goal: &Value) -> Result<Self, NoSuchPair> {
        let found = GOALS.iter().find(|(_, own_goal, own_skill)| skill == own_skill && goal == own_goal);
        found
            .map(|(work, ..)| Self(*work))
            .ok_or_else(|| NoSuchPair { skill: skill.to_string(), goal: goal.to_string() })
    }

    /// What its mask is white over.
    pub fn masks(self) -> Option<&'static str> {
        match self.0 {
            Work::Inpaint => Some("the region to change"),
            Work::ReplaceBackground => Some("the background"),
            Work::PreserveFace => Some("the face"),
            _ => None,
        }
    }

    /// The inputs that take its pictures.
    pub fn pictures(self) -> &'static [&'static str] {
        match self.0 {
            Work::Generate | Work::GenerateVideo => &[],
            Work::Compose => &["image", "image2"],
            _ => &["image"],
        }
    }

    pub fn makes_video(self) -> bool {
        matches!(self.0, Work::GenerateVideo | Work::Animate)
    }

    /// Whether a workflow of the user's own that fits the words goes before the bundled template. These are the goals
    /// for which people keep special models.
    pub fn yields_to_workflows(self) -> bool {
        self.makes_video() || matches!(self.0, Work::Relight | Work::AdjustColour | Work::Compose)
    }

    /// What is asked where the words give no prompt.
    pub fn question(self) -> &'static str {
        match self.0 {
            Work::TransferStyle => "In which style?",
            Work::ReplaceBackground => "What should the background show?",
            Work::Relight => "What should the light be like?",
            Work::AdjustColour => "What should the colours be like?",
            _ => "What should it show?",
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskState {
    pub task_id: String,
    /// Oldest first.
    pub named_outputs: Map<String, Value>,
    /// Files that the user has given, to start from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub image_refs: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mask: Option<String>,
}

#[derive(Debug)]
pub struct Refusal {
    /// `no_match`, `invalid_candidate` or `invalid_plan`.
    pub code: &'static str,
    pub message: String,
    /// The clauses that nothing matched.
    pub unmatched: Vec<String>,
}

impl Refusal {
    pub fn new(code: &'static str, message: String) -> Self {
        Self { code, message, unmatched: Vec::new() }
    }
}
