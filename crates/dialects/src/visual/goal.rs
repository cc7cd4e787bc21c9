//! Visual plans: the Plan envelope, and the keyword router with its older shape.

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
pub enum Goal {
    Generate,
    Inpaint,
    ReplaceBackground,
    TransferStyle,
    PreserveFace,
}

pub(super) const GOALS: [(Goal, &str, &str); 5] = [
    (Goal::Generate, "generate", "generating-images"),
    (Goal::Inpaint, "inpaint", "inpainting-regions"),
    (Goal::ReplaceBackground, "replace_background", "replacing-backgrounds"),
    (Goal::TransferStyle, "transfer_style", "transferring-styles"),
    (Goal::PreserveFace, "preserve_face", "preserving-faces"),
];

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
        GOALS[self as usize].1
    }

    pub fn skill(self) -> &'static str {
        GOALS[self as usize].2
    }

    pub fn of_skill(skill: &str) -> Option<Self> {
        GOALS.iter().find(|(.., own)| *own == skill).map(|(goal, ..)| *goal)
    }

    /// The goal that both name.
    pub fn of_pair(skill: &Value, goal: &Value) -> Result<Self, NoSuchPair> {
        let found = GOALS.iter().find(|(_, own_goal, own_skill)| skill == own_skill && goal == own_goal);
        found.map(|(goal, ..)| *goal).ok_or_else(|| NoSuchPair { skill: skill.to_string(), goal: goal.to_string() })
    }

    /// What its mask is white over.
    pub fn masks(self) -> Option<&'static str> {
        match self {
            Self::Inpaint => Some("the region to change"),
            Self::ReplaceBackground => Some("the background"),
            Self::PreserveFace => Some("the face"),
            Self::Generate | Self::TransferStyle => None,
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
