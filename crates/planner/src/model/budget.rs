//! The context budget: as much of the catalog as fits, the likeliest tools in full and the next ones in brief.

use std::collections::HashMap;
use std::sync::Arc;

use planwright_core::tool::Tool;
use planwright_models::chat::estimate_tokens;
use serde_json::{Value, json};

use super::describe;

/// The share of the budget that tools in full may take, once some tools must be shortened.
const FULL_SHARE: f32 = 0.7;

pub struct Shown {
    /// In the catalog's order, so that the same tools always make the same text for a provider's cache.
    pub tools: Vec<Arc<Tool>>,
    pub text: String,
    shortened: Vec<String>,
    left_out: usize,
}

impl Shown {
    /// `ranked` is best first, and need only be as long as could fit. The best tool is shown whatever it costs.
    pub fn fit(all: &[Arc<Tool>], ranked: &[Arc<Tool>], budget: usize, in_full: &dyn Fn(&Tool) -> String) -> Self {
        let mut spent = 0;
        let all_fit = ranked.len() == all.len()
            && ranked.iter().all(|tool| {
                spent += estimate_tokens(&in_full(tool)) + 1;
                spent <= budget
            });
        let (mut chosen, mut spent, mut is_shortening) = (HashMap::new(), 0, false);
        for tool in ranked {
            let full = (!is_shortening).then(|| in_full(tool));
            let fits = |text: &String| {
                all_fit || chosen.is_empty() || (spent + estimate_tokens(text)) as f32 <= FULL_SHARE * budget as f32
            };
            let full = full.filter(fits);
            is_shortening = full.is_none();
            let text = full.unwrap_or_else(|| describe::in_brief(tool));
            spent += estimate_tokens(&text) + 1;
            if spent > budget && !chosen.is_empty() {
                break;
            }
            chosen.insert(tool.name.as_str(), (text, is_shortening));
        }
        let tools: Vec<Arc<Tool>> =
            all.iter().filter(|tool| chosen.contains_key(tool.name.as_str())).cloned().collect();
        let entries = || tools.iter().map(|tool| (&tool.name, &chosen[tool.name.as_str()]));
        Self {
            text: entries().map(|(_, (text, _))| text.as_str()).collect::<Vec<_>>().join("\n"),
            shortened: entries().filter(|(_, (_, is_brief))| *is_brief).map(|(name, _)| name.clone()).collect(),
            left_out: all.len() - tools.len(),
            tools,
        }
    }

    /// What it takes to show tools of so many tokens in full.
    pub fn budget_for(tokens: usize) -> usize {
        (tokens as f32 / FULL_SHARE) as usize
    }

    pub fn has(&self, tool: &str) -> bool {
        self.tools.iter().any(|shown| shown.name == tool)
    }

    pub fn has_in_full(&self, tool: &str) -> bool {
        self.has(tool) && !self.shortened.iter().any(|name| name == tool)
    }

    /// What the model did not see, for the plan to carry.
    pub fn record(&self) -> Option<Value> {
        let names: Vec<&str> = self.tools.iter().map(|tool| tool.name.as_str()).collect();
        (self.left_out + self.shortened.len() > 0)
            .then(|| json!({"shown": names, "shortened": self.shortened, "left_out": self.left_out}))
    }
}
