//! The router's older shape: a decomposition, checked and put in order.

use planwright_core::plan::Step;
use serde_json::{Value, json};

use super::envelope::ordered;
use super::router::bundled;
use super::{FOLLOWS_INSTRUCTION, Goal, Refusal};

fn is_valid_provenance(provenance: &Value) -> bool {
    let (source, tier) =
        (provenance["source"].as_str().unwrap_or_default(), provenance["trust_tier"].as_str().unwrap_or_default());
    let is_dated = provenance["retrieved_at"].as_str().is_some_and(|time| time.parse::<jiff::Timestamp>().is_ok());
    match source {
        "bundled" => tier == "bundled",
        "user-supplied" => ["bundled", "web_trusted", "web_unverified"].contains(&tier),
        _ => source.starts_with("search:") && is_dated && ["web_trusted", "web_unverified"].contains(&tier),
    }
}

/// `decomposition` is a list of steps, or an object that has one as `steps`.
pub fn emit(decomposition: &Value, now: &str) -> Result<Value, Refusal> {
    let invalid = |message: String| Refusal::new("invalid_plan", message);
    let given = decomposition.as_array().or(decomposition["steps"].as_array()).filter(|steps| !steps.is_empty());
    let mut steps = given
        .ok_or_else(|| invalid("expected a list of one or more steps, as `visual decompose` gives".to_owned()))?
        .clone();
    for (at, step) in steps.iter_mut().enumerate() {
        let bad = |cause: &dyn std::fmt::Display| invalid(format!("step {at}: {cause}"));
        let goal = step["skill"].as_str().and_then(Goal::of_skill).map(Goal::name);
        Goal::of_pair(&step["skill"], step["intent"].get("goal").unwrap_or(&json!(goal)))
            .map_err(|cause| bad(&cause))?;
        let usual = [
            ("id", json!(format!("sg{}", at + 1))),
            ("depends_on", json!([])),
            ("evaluators", json!([FOLLOWS_INSTRUCTION])),
            ("provenance", bundled()),
        ];
        usual
            .into_iter()
            .filter(|(name, _)| step[name].is_null())
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|(name, value)| step[name] = value);
        if !step["intent"].is_object()
            || !step["id"].is_string()
            || !step["depends_on"].is_array()
            || !step["evaluators"].is_array()
        {
            return Err(bad(&"`intent` must be an object, `id` a string, and `depends_on` and `evaluators` lists"));
        }
        if !is_valid_provenance(&step["provenance"]) {
            return Err(bad(
                &"`provenance` needs a `source`, a `trust_tier` that fits it, and for a search a `retrieved_at`",
            ));
        }
    }
    // A dependency is an id, or a position in the list.
    let id = |named: &Value| {
        let named = named.as_u64().and_then(|at| steps.get(at as usize)).map_or(named, |step| &step["id"]);
        named.as_str().map_or_else(|| named.to_string(), str::to_owned)
    };
    let outline = |step: &Value| Step {
        id: id(&step["id"]),
        needs: step["depends_on"].as_array().into_iter().flatten().map(id).collect(),
        ..Step::default()
    };
    let order =
        ordered(steps.iter().map(outline).collect()).map_err(|faults| invalid(faults.errors[0].message.clone()))?;
    Ok(json!({"steps": steps, "execution_order": order, "created_at": now}))
}
