//! Scores plans against labelled cases. `docs/planner.md` defines the format and the metrics.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Clone, Debug, Deserialize)]
pub struct Case {
    #[serde(default)]
    pub id: Value,
    pub request: String,
    /// None means that the request should be declined.
    #[serde(default)]
    pub steps: Vec<Expected>,
    /// A catalog for this case alone.
    pub tools: Option<Value>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Expected {
    #[serde(default)]
    pub id: String,
    pub tool: String,
    #[serde(default)]
    pub needs: Vec<String>,
    pub args: Option<Map<String, Value>>,
    #[serde(default)]
    pub alternatives: Vec<String>,
}

/// Which links between steps are scored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Links {
    /// A plan's `$from` references, against the case's `needs`.
    Data,
    /// Neighbours in the listed order.
    Order,
    #[default]
    None,
}

/// Each metric from 0 to 1.
pub type Scores = IndexMap<&'static str, f64>;

pub const METRICS: [&str; 7] = ["node_f1", "exact_tools", "link_f1", "arg_f1", "exact_plan", "declined", "recall"];

fn f1(hits: usize, given: usize, wanted: usize) -> f64 {
    if given + wanted == 0 { 1.0 } else { 2.0 * hits as f64 / (given + wanted) as f64 }
}

fn set_f1<T: Ord>(given: &BTreeSet<T>, wanted: &BTreeSet<T>) -> f64 {
    f1(given.intersection(wanted).count(), given.len(), wanted.len())
}

/// Letter case, outer spaces, and 5 against 5.0 or "5", make no difference.
fn same_data(left: &Value, right: &Value) -> bool {
    let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    match (left, right) {
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| same_data(left, right))
        }
        _ if number(left).is_some() => number(left) == number(right),
        (Value::String(left), Value::String(right)) => left.trim().to_lowercase() == right.trim().to_lowercase(),
        _ => left == right,
    }
}

/// Inside `$any`, each field of an object is again a list of accepted values.
fn is_accepted(option: &Value, given: &Value) -> bool {
    match (option, given) {
        (Value::Object(wanted), Value::Object(given)) => {
            let absent = Value::from("");
            let accepts = |(name, options): (&String, &Value)| {
                let mut options = options.as_array().map_or(std::slice::from_ref(options), Vec::as_slice).iter();
                options.any(|option| is_accepted(option, given.get(name).unwrap_or(&absent)))
            };
            given.keys().all(|name| wanted.contains_key(name)) && wanted.iter().all(accepts)
        }
        (Value::Array(wanted), Value::Array(given)) => {
            wanted.len() == given.len() && wanted.iter().zip(given).all(|(wanted, given)| is_accepted(wanted, given))
        }
        _ => same_data(option, given),
    }
}

pub fn matches_literal(wanted: &Value, given: &Value) -> bool {
    wanted["$any"]
        .as_array()
        .map_or_else(|| same_data(wanted, given), |options| options.iter().any(|option| is_accepted(option, given)))
}

pub fn may_be_absent(wanted: &Value) -> bool {
    wanted["$any"].as_array().is_some_and(|options| options.contains(&"".into())) || wanted.get("$unscored").is_some()
}

impl Case {
    /// The case's own name for a tool that it accepts as an alternative.
    pub fn canonical<'a>(&'a self, tool: &'a str) -> &'a str {
        self.steps
            .iter()
            .rfind(|step| step.alternatives.iter().any(|other| other == tool))
            .map_or(tool, |step| &step.tool)
    }

    fn tool_of(&self, id: &str) -> Option<&str> {
        self.steps.iter().find(|step| step.id == id).map(|step| step.tool.as_str())
    }

    /// A reference must name the right tool, and end in the right field if the case names one.
    pub fn matches_output(&self, wanted: &Value, tool: &str, pointer: &str) -> bool {
        let last = |pointer: &str| pointer.rsplit('/').next().unwrap_or_default().to_owned();
        let field = last(wanted["path"].as_str().unwrap_or_default());
        wanted["$from"].as_str().and_then(|id| self.tool_of(id)) == Some(self.canonical(tool))
            && (field.is_empty() || field == last(pointer))
    }

    /// `answer` is a plan or a failure, as `plan --json` prints them.
    pub fn score(&self, answer: &Value, links: Links) -> Scores {
        let steps = &without_jq(answer["steps"].as_array().map_or(&[][..], Vec::as_slice));
        if self.steps.is_empty() {
            return [("declined", f64::from(answer["code"] == "no_match"))].into();
        }
        let tools: Vec<&str> =
            steps.iter().map(|step| self.canonical(step["tool"].as_str().unwrap_or_default())).collect();
        let by_id: HashMap<&str, &str> =
            steps.iter().filter_map(|step| step["id"].as_str()).zip(tools.iter().copied()).collect();
        let wanted: Vec<&str> = self.steps.iter().map(|step| step.tool.as_str()).collect();
        let sorted = |tools: &[&str]| {
            let mut sorted: Vec<String> = tools.iter().map(|tool| (*tool).to_owned()).collect();
            sorted.sort();
            sorted
        };
        let is_exact = sorted(&tools) == sorted(&wanted);
        let mut scores = Scores::from([
            ("node_f1", set_f1(&tools.iter().collect(), &wanted.iter().collect())),
            ("exact_tools", f64::from(is_exact)),
        ]);
        match links {
            Links::Order if wanted.len() > 1 => {
                scores.insert("link_f1", set_f1(&tools.windows(2).collect(), &wanted.windows(2).collect()));
            }
            Links::Data => {
                let given = steps
                    .iter()
                    .zip(&tools)
                    .flat_map(|(step, tool)| sources(step).into_iter().filter_map(|id| Some((*by_id.get(id)?, *tool))));
                let wanted = self
                    .steps
                    .iter()
                    .flat_map(|step| step.needs.iter().filter_map(|id| Some((self.tool_of(id)?, step.tool.as_str()))));
                scores.insert("link_f1", set_f1(&given.collect(), &wanted.collect()));
            }
            _ => {}
        }
        if self.steps[0].args.is_some() {
            let arguments = self.argument_f1(steps, &tools, &by_id);
            scores.extend([("arg_f1", arguments), ("exact_plan", f64::from(is_exact && arguments == 1.0))]);
        }
        scores
    }

    /// Steps of one tool are paired best match first. A `$ask` is a miss, but no wrong value.
    fn argument_f1(&self, steps: &[Value], tools: &[&str], by_id: &HashMap<&str, &str>) -> f64 {
        let filled = |step: &Value| {
            step["args"].as_object().into_iter().flatten().filter(|(_, value)| value.get("$ask").is_none()).count()
        };
        let is_right = |wanted: &Value, given: &Value| match given["$from"].as_str().and_then(|id| by_id.get(id)) {
            _ if given.get("$ask").is_some() => false,
            _ if wanted.get("$unscored").is_some() => true,
            Some(tool) => self.matches_output(wanted, tool, given["path"].as_str().unwrap_or_default()),
            None => matches_literal(wanted, given),
        };
        let mut pairs = Vec::new();
        for (want, expected) in self.steps.iter().enumerate() {
            for (got, step) in steps.iter().enumerate().filter(|(got, _)| tools[*got] == expected.tool) {
                let right = expected
                    .args
                    .iter()
                    .flatten()
                    .filter(|(name, wanted)| step["args"].get(name).is_some_and(|given| is_right(wanted, given)));
                let (neutral, counted): (Vec<_>, Vec<_>) = right.partition(|(_, wanted)| may_be_absent(wanted));
                pairs.push((counted.len(), neutral.len(), want, got));
            }
        }
        pairs.sort_unstable();
        let (mut hits, mut ignored) = (0, 0);
        while let Some((counted, neutral, want, got)) = pairs.pop() {
            (hits, ignored) = (hits + counted, ignored + neutral);
            pairs.retain(|pair| pair.2 != want && pair.3 != got);
        }
        let wanted = self
            .steps
            .iter()
            .flat_map(|step| step.args.iter().flatten())
            .filter(|(_, wanted)| !may_be_absent(wanted))
            .count();
        f1(hits, steps.iter().map(filled).sum::<usize>() - ignored, wanted)
    }

    pub fn score_shortlist(&self, names: &[&str]) -> Scores {
        let is_listed = |step: &&Expected| {
            names.iter().any(|name| step.tool == *name || step.alternatives.iter().any(|other| other == name))
        };
        [("recall", self.steps.iter().filter(is_listed).count() as f64 / self.steps.len().max(1) as f64)].into()
    }
}

/// Labels name no `jq` steps, so a reference to one counts as a reference to what it computes from.
fn without_jq(steps: &[Value]) -> Vec<Value> {
    let (mut origins, mut kept) = (HashMap::new(), Vec::new());
    for mut step in steps.iter().cloned() {
        redirect(&mut step, &origins);
        let args = &step["args"];
        if step["tool"] != planwright_core::jq::TOOL {
            kept.push(step);
        } else if let Some(source) =
            [&args["input"], args, &step].into_iter().find_map(|part| sources(part).into_iter().min())
        {
            let field = last_field(args["filter"].as_str().unwrap_or_default());
            let path = field.map(|name| format!("/{name}")).or(args["input"]["path"].as_str().map(str::to_owned));
            origins.insert(step["id"].as_str().unwrap_or_default().to_owned(), (source.to_owned(), path));
        }
    }
    kept
}

fn redirect(value: &mut Value, origins: &HashMap<String, (String, Option<String>)>) {
    match (value["$from"].as_str().and_then(|id| origins.get(id)), value) {
        (Some((source, path)), reference) => {
            let path = reference["path"].as_str().or(path.as_deref()).unwrap_or_default().to_owned();
            *reference = serde_json::json!({"$from": source, "path": path});
        }
        (_, Value::Object(fields)) => fields.values_mut().for_each(|field| redirect(field, origins)),
        (_, Value::Array(items)) => items.iter_mut().for_each(|item| redirect(item, origins)),
        _ => {}
    }
}

/// A filter most likely gives the field that it names last.
fn last_field(filter: &str) -> Option<&str> {
    let names =
        filter.split('.').skip(1).filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next());
    names.filter(|name| !name.is_empty()).last()
}

fn sources(value: &Value) -> Vec<&str> {
    match value {
        Value::Object(fields) => fields
            .get("$from")
            .and_then(Value::as_str)
            .map_or_else(|| fields.values().flat_map(sources).collect(), |id| vec![id]),
        Value::Array(items) => items.iter().flat_map(sources).collect(),
        _ => Vec::new(),
    }
}

/// The mean of each metric over the cases that have it, in percent.
pub fn means<'a>(all: impl Iterator<Item = &'a Scores> + Clone) -> Scores {
    let mean = |metric: &'static str| {
        let values: Vec<f64> = all.clone().filter_map(|scores| scores.get(metric).copied()).collect();
        (!values.is_empty())
            .then(|| (metric, (1000.0 * values.iter().sum::<f64>() / values.len() as f64).round() / 10.0))
    };
    METRICS.into_iter().filter_map(mean).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn jq_steps_are_looked_through() {
        let case: Case = serde_json::from_value(json!({"request": "", "steps": [
            {"id": "a", "tool": "find", "args": {}},
            {"id": "b", "tool": "close", "needs": ["a"], "args": {"ticket": {"$from": "a", "path": "/0/id"}}},
        ]}))
        .unwrap();
        let score = |field: &str| {
            let steps = json!([
                {"id": "s1", "tool": "find", "args": {}},
                {"id": "s2", "tool": "jq", "args": {"input": {"$from": "s1"}, "filter": "map(select(.open))"}},
                {"id": "s3", "tool": "jq", "args": {"input": {"$from": "s2"}, "filter": format!(".[0].{field}")}},
                {"id": "s4", "tool": "close", "args": {"ticket": {"$from": "s3"}}},
            ]);
            let scores = case.score(&json!({"steps": steps}), Links::Data);
            ["exact_tools", "link_f1", "exact_plan"].map(|metric| scores[metric])
        };
        assert_eq!([score("id"), score("title")], [[1.0, 1.0, 1.0], [1.0, 1.0, 0.0]]);
    }
}
