//! `workflow_search`.

use planwright_core::output::text_of;
use serde_json::{Value, json};

use super::{Studio, Template};

const LEAST_SCORE: f64 = 0.3;
/// Words that any request or description may have.
const EMPTY_WORDS: &str = "the and with for from into this that them her his its make turn run then now please image picture photo workflow template new";

fn stems(text: &str) -> Vec<String> {
    let lower = text.to_lowercase();
    let words = lower
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.len() > 2 && !EMPTY_WORDS.split(' ').any(|empty| empty == *word));
    let stemmer = rust_stemmers::Stemmer::create(rust_stemmers::Algorithm::English);
    words.map(|word| stemmer.stem(word).into_owned()).collect()
}

/// Best first. The score is the share of the query's words that a template's name and description have.
pub fn local_hits(templates: &[Template], query: &str) -> Vec<Value> {
    let wanted = stems(query);
    let score = |template: &Template| {
        let (named, described) = (stems(&template.name), stems(&template.about));
        let share = wanted.iter().filter(|stem| named.contains(stem) || described.contains(stem)).count() as f64
            / wanted.len().max(1) as f64;
        // A query that says the whole name means it, however much else it says.
        if !named.is_empty() && named.iter().all(|stem| wanted.contains(stem)) { share.max(0.5) } else { share }
    };
    let mut scored: Vec<(&Template, f64)> = templates
        .iter()
        .map(|template| (template, score(template)))
        .filter(|(_, score)| *score >= LEAST_SCORE)
        .collect();
    scored.sort_by(|left, right| right.1.total_cmp(&left.1));
    let hit = |(template, score): (&Template, f64)| {
        json!({"template": template.name, "title": template.about, "skill": template.skill, "score": score,
            "source": if template.is_bundled { "bundled" } else { "user-supplied" }, "trust_tier": "bundled", "retrieved_at": null})
    };
    scored.into_iter().map(hit).collect()
}

/// Every result with an address in a search tool's output, whatever its shape.
pub fn web_hits(output: &Value, trusted_hosts: &[String]) -> Vec<Value> {
    let (mut found, mut open) = (Vec::new(), vec![output]);
    while let Some(value) = open.pop() {
        match (value, value["url"].as_str().or(value["link"].as_str())) {
            (_, Some(url)) => found.push((url.to_owned(), value)),
            (Value::Array(items), _) => open.extend(items.iter().rev()),
            (Value::Object(fields), _) => open.extend(fields.values().rev()),
            _ => found.extend(
                text_of(value)
                    .split([' ', '\n', '(', ')', '"'])
                    .filter(|word| word.starts_with("http"))
                    .map(|url| (url.to_owned(), &Value::Null)),
            ),
        }
    }
    let hit = |(url, about): (String, &Value)| {
        let host = reqwest::Url::parse(&url).ok()?.host_str()?.to_owned();
        let tier = if trusted_hosts.contains(&host) { "web_trusted" } else { "web_unverified" };
        Some(
            json!({"url": url, "title": about["title"], "skill": about["skill"], "goal": about["goal"], "source": format!("search:{url}"),
            "trust_tier": tier, "retrieved_at": jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()}),
        )
    };
    found.into_iter().filter_map(hit).take(20).collect()
}

pub(super) fn run(studio: &Studio, args: &Value) -> Value {
    let local = local_hits(&studio.templates, args["query"].as_str().unwrap_or_default());
    let best = local.first().map(|hit| hit["template"].clone());
    let mut found = json!({"template": best, "results": ([local, web_hits(&args["web"], &studio.settings.trusted_hosts)].concat())});
    if args.get("web").is_some_and(Value::is_null) {
        found["error"] = "the search tool failed, so there are no web hits".into();
    }
    found
}
