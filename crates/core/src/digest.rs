//! What an approval covers: the plan, the policy, and the definitions of the tools that the plan uses.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::check::Plan;
use crate::pointer::join;
use crate::policy::Policy;
use crate::text::clip;
use crate::tool::Tool;
use crate::{number, search};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApprovalSnapshot {
    /// A digest, since the plan itself is stored beside its basis.
    plan: String,
    policy: Value,
    tools: BTreeMap<String, Value>,
    /// The steps whose patterns were once read as regular expressions too, so that an approval of then does not hold.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    literal_searches: BTreeSet<String>,
}

fn definition(tool: &Tool) -> Value {
    let mut definition = json!(tool);
    // Renaming a catalog's file changes no tool.
    definition.as_object_mut().map(|fields| fields.shift_remove("source"));
    definition
}

/// What an approval covers of a definition.
fn covered(definition: &Value) -> Value {
    let mut covered = definition.clone();
    number::round(&mut covered);
    // The binding already says whose the tool is.
    covered.as_object_mut().map(|fields| fields.shift_remove("isOwn"));
    if let Some(fields) = covered.as_object_mut()
        && let Some(Value::Object(identity)) = fields.shift_remove("identity")
    {
        fields.retain(|name, _| !["description", "inputSchema", "outputSchema"].contains(&name.as_str()));
        fields.extend(identity);
    }
    covered
}

/// Equal for two tools just when an approval of one holds for the other.
pub fn tool_digest(tool: &Tool) -> String {
    digest_of(covered(&definition(tool)))
}

impl ApprovalSnapshot {
    /// The plan's id, request and planner are left out: they say where it came from, not what it does.
    pub fn of(plan: &Plan, policy: &Policy) -> Self {
        let (draft, mut hasher) = (plan.draft(), Sha256::new());
        hasher.update(canonical(json!([draft.inputs, draft.gaps])));
        draft.steps.iter().for_each(|step| hasher.update(canonical(json!(step))));

        Self {
            plan: hex(&hasher.finalize()),
            policy: json!(policy),
            tools: plan.tools().iter().map(|(name, tool)| (name.clone(), definition(tool))).collect(),
            literal_searches: (draft.steps.iter())
                .filter(|step| search::has_changed(step, plan.tool(step)))
                .map(|step| step.id.clone())
                .collect(),
        }
    }

    pub fn digest(&self) -> String {
        let tools: BTreeMap<_, _> = self.tools.iter().map(|(name, tool)| (name, covered(tool))).collect();
        let mut all = json!({"plan": self.plan, "policy": self.policy, "tools": tools});
        if !self.literal_searches.is_empty() {
            all["literal_searches"] = json!(self.literal_searches);
        }
        digest_of(all)
    }

    /// Why `digest` no longer holds, if it is the one that an earlier release gave for all this.
    pub fn changes_since_release(&self, digest: &str) -> Vec<String> {
        let then = Self { literal_searches: BTreeSet::new(), ..self.clone() };
        if then.digest() == digest { then.changes(self) } else { Vec::new() }
    }

    /// A tool as it was defined when the basis was taken.
    pub fn tool(&self, name: &str) -> Option<Tool> {
        Tool::deserialize(self.tools.get(name)?).ok()
    }

    pub fn tools(&self) -> impl Iterator<Item = Tool> {
        self.tools.keys().filter_map(|name| self.tool(name))
    }

    pub fn policy(&self) -> Option<Policy> {
        Policy::deserialize(&self.policy).ok()
    }

    /// What differs in `now`, a line for each change.
    pub fn changes(&self, now: &Self) -> Vec<String> {
        let steps = (self.plan != now.plan).then(|| "the plan's steps have changed".to_owned());
        let searches = now.literal_searches.difference(&self.literal_searches).filter(|_| self.plan == now.plan);
        let searches = searches.map(|step| format!("in `{step}`, {}; {}", search::CHANGE, search::REMEDY));
        steps.into_iter().chain(searches).chain(self.changes_around(now)).collect()
    }

    /// What differs in `now` apart from the steps.
    pub fn changes_around(&self, now: &Self) -> Vec<String> {
        let mut lines = Vec::new();
        differences("the policy", "", &self.policy, &now.policy, &mut lines);
        for (name, before) in &self.tools {
            if let Some(after) = now.tools.get(name) {
                differences(&format!("the tool `{name}`"), "", &covered(before), &covered(after), &mut lines);
            }
        }
        lines
    }
}

/// Adds a line for each place where the two values differ.
pub fn differences(owner: &str, path: &str, before: &Value, after: &Value, lines: &mut Vec<String>) {
    match (before, after) {
        _ if before == after => {}
        (Value::Object(old), Value::Object(new)) => {
            for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
                differences(owner, &join(path, key), &before[key], &after[key], lines);
            }
        }
        _ => {
            let [old, new] =
                [before, after].map(|value| if value.is_null() { "absent".to_owned() } else { value.to_string() });
            // In a long text, show the part where the change is.
            let shared = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
            let skipped = if shared > 80 { shared - 40 } else { 0 };
            let [old, new] = [old, new].map(|text| {
                let rest: String = text.chars().skip(skipped).collect();
                format!("{}{}", if skipped > 0 { "…" } else { "" }, clip(&rest, 300))
            });
            lines.push(format!("{owner}: `{}` was {old} and is now {new}", path.trim_start_matches('/')));
        }
    }
}

fn canonical(mut value: Value) -> String {
    value.sort_all_objects();
    number::respell(&mut value);
    value.to_string()
}

/// The SHA-256 of a value, whatever the order of its keys.
pub fn digest_of(value: Value) -> String {
    sha256(canonical(value).as_bytes())
}

pub fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}
