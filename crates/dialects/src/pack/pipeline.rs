//! Whether one pipeline covers the whole intent. This is decided from the steps, whichever planner made them.

use planwright_core::catalog::Catalog;
use planwright_core::plan::{Expr, Step};
use planwright_core::policy::Policy;
use planwright_core::tool::Tool;

use super::demote::{Entry, settle};
use super::names::{is_pipeline, listed};

fn covers(pipeline: &Tool, planned: &[&Tool], intent: &str) -> bool {
    let own_steps = pipeline.entry["steps"].as_array().into_iter().flatten().filter_map(|step| step["pack"].as_str());
    let (superseded, names) = (listed(pipeline, "supersedes"), || planned.iter().map(|tool| tool.name.as_str()));
    let parts: Vec<&str> = superseded.iter().copied().chain(own_steps).chain([pipeline.name.as_str()]).collect();
    let shares = |field: &str, pack: Option<&&Tool>| {
        pack.is_some_and(|pack| listed(pack, field).iter().any(|kind| listed(pipeline, field).contains(kind)))
    };
    let ends_fit = planned.len() > 1 && shares("produces", planned.last());
    if parts.len() == 1 && names().all(|name| name != pipeline.name) {
        // Nothing says what it is made of, so only its two ends can tell, and only for a plan of two steps.
        return planned.len() == 2 && ends_fit && shares("accepts", planned.first());
    }
    let intent = intent.to_lowercase();
    let is_phrase = |phrase: &&str| phrase.contains(' ') && intent.contains(&phrase.to_lowercase());
    let is_asked_for =
        names().any(|name| name == pipeline.name) || listed(pipeline, "intent_keywords").iter().any(is_phrase);
    let has_all = !superseded.is_empty() && superseded.iter().all(|part| names().any(|name| name == *part));
    // Two calls of one pack are two pieces of work, and a pipeline does one.
    let has_repeat = planned.iter().enumerate().any(|(at, tool)| names().take(at).any(|name| name == tool.name));
    names().all(|name| parts.contains(&name)) && !has_repeat && (is_asked_for || has_all || ends_fit)
}

/// A pipeline beside its own parts would do their work twice. If just one part is not planned, that takes its place.
pub fn unfold(entries: &mut [Entry], catalog: &Catalog, policy: &Policy) {
    let planned: Vec<String> = entries.iter().map(|entry| entry.step.tool.clone()).collect();
    for at in 0..entries.len() {
        let parts = catalog.get(&entries[at].step.tool).map(|tool| listed(tool, "supersedes")).unwrap_or_default();
        let absent: Vec<&str> = parts.iter().copied().filter(|part| planned.iter().all(|tool| tool != part)).collect();
        if let ([part], 2..) = (absent.as_slice(), parts.len()) {
            let mut unfolded = entries.to_vec();
            (*part).clone_into(&mut unfolded[at].step.tool);
            if settle(&mut unfolded, catalog, policy) {
                entries.clone_from_slice(&unfolded);
            }
        }
    }
}

/// Replaces the steps with one run of the smallest pipeline that covers them, and says why.
pub fn prefer(entries: &mut Vec<Entry>, intent: &str, catalog: &Catalog, policy: &Policy) -> Option<String> {
    let tool_of = |entry: &Entry| {
        catalog
            .get(&entry.step.tool)
            .filter(|_| entry.gap.is_none() && !entry.step.is_guarded() && entry.step.for_each.is_none())
    };
    let planned: Vec<&Tool> = entries.iter().map(|entry| tool_of(entry).map(AsRef::as_ref)).collect::<Option<_>>()?;
    if planned.is_empty() || planned.iter().all(|tool| is_pipeline(tool)) {
        return None;
    }
    let covering = catalog.tools().filter(|tool| is_pipeline(tool) && covers(tool, &planned, intent));
    let pipeline = covering.min_by_key(|tool| listed(tool, "supersedes").len())?;
    let is_plain = |value: &&Expr| !value.any(&|inner| matches!(inner, Expr::From(_) | Expr::Ask(_)));
    let given = |name: &str| entries.iter().find_map(|entry| entry.step.args.field(name).filter(is_plain)).cloned();
    let (input, required) = (pipeline.input(), pipeline.input().required());
    // One run takes one value for each input, and another would be lost.
    let differs = |name: &&str| {
        let mut values = entries.iter().filter_map(|entry| entry.step.args.field(name).filter(is_plain));
        values.any(|value| Some(value) != given(name).as_ref())
    };
    if input.field_names().iter().any(differs) {
        return None;
    }
    let value =
        |name: &str| given(name).or_else(|| required.contains(&name).then(|| Expr::Ask(format!("Which {name}?"))));
    let args = match (input.field_names(), &entries[0].step.args) {
        (names, first) if names.is_empty() => first.clone(),
        (names, _) => {
            Expr::Object(names.into_iter().filter_map(|name| Some((name.to_owned(), value(name)?))).collect())
        }
    };
    let packs: Vec<&str> = planned.iter().filter(|tool| !is_pipeline(tool)).map(|tool| tool.name.as_str()).collect();
    let title = format!("does the work of {}", packs.join(", "));
    let mut single = vec![Entry {
        step: Step { id: "s1".to_owned(), title, tool: pipeline.name.clone(), args, ..Step::default() },
        gap: None,
    }];
    settle(&mut single, catalog, policy).then(|| {
        *entries = single;
        format!("The pipeline {} covers the whole request.", pipeline.name)
    })
}
