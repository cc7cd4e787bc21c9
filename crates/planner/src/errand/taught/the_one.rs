//! Where a taught plan or a model's takes element 0, it means the first if the request gives an order, and else the only one.

use std::sync::LazyLock;

use planwright_core::catalog::Catalog;
use planwright_core::jq;
use planwright_core::plan::{Draft, Expr, Step};
use planwright_core::pointer;
use planwright_core::tool::Effect;
use regex::Regex;
use serde_json::json;

use crate::errand::read::Text;
use crate::request::numbers::pattern;

fn checking(id: String, input: Expr, filter: String) -> Step {
    let args = [("filter".to_owned(), Expr::Literal(filter.into())), ("input".to_owned(), input)];
    Step {
        id,
        title: "make sure that there is just one".to_owned(),
        tool: jq::TOOL.to_owned(),
        args: Expr::Object(args.into()),
        ..Step::default()
    }
}

/// The list before the first `/0` of a pointer, and the rest from there.
fn split(path: &str) -> Option<(String, String)> {
    let (list, rest) = format!("{path}/")
        .split_once("/0/")
        .map(|(list, rest)| (list.to_owned(), rest.trim_end_matches('/').to_owned()))?;
    Some((list, if rest.is_empty() { rest } else { format!("/{rest}") }))
}

/// After these, the first element is no record that happened to come first.
fn is_arranging(filter: &str) -> bool {
    ["sort", "group_by", "split", "indices", "match(", "scan(", "length == 1", "length != 1"]
        .iter()
        .any(|word| filter.contains(word))
}

fn in_filter(step: &mut Step) {
    static FIRST: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(\$\w+(?:\.\w+)*|(?:\.\w+)+|\.)\[0\]|(\| *)first\b([^(]|$)"));
    let Expr::Object(args) = &mut step.args else { return };
    let Some(Expr::Literal(serde_json::Value::String(filter))) =
        args.get_mut("filter").filter(|_| step.tool == jq::TOOL)
    else {
        return;
    };
    if !is_arranging(filter) {
        let replace = |found: &regex::Captures<'_>| match found.get(1) {
            Some(list) if !filter[..list.start()].ends_with([')', ']']) => {
                format!("({} | only(\"match\"))", list.as_str())
            }
            Some(_) => found[0].to_owned(),
            None => format!("{}only(\"match\"){}", &found[2], &found[3]),
        };
        *filter = FIRST.replace_all(filter, replace).into_owned();
    }
}

/// The first `settled` steps have run, and stay as they are.
pub fn insist_on_one(draft: &mut Draft, settled: usize, catalog: &Catalog) {
    let (mut steps, text) = (std::mem::take(&mut draft.steps), Text::read(&draft.request, |_| false));
    let is_ordered = ["ORDER", "EXTREME"].iter().any(|class| text.says(class, &(0..text.tokens.len())));
    let is_search = |step: &&Step| step.for_each.is_none() && !jq::literal_filter(&step.args).is_some_and(is_arranging);
    let searches: Vec<String> = steps.iter().filter(is_search).map(|step| step.id.clone()).collect();
    let mut all: Vec<Step> = steps.drain(..settled).collect();
    for mut step in steps {
        let tool = catalog.get(&step.tool);
        // The order is that of the records that are acted on, which the write's first argument names.
        let subject = tool
            .filter(|tool| is_ordered && tool.effect() != Effect::Reads)
            .and_then(|tool| step.args.field(tool.input().required().first()?))
            .cloned();
        let is_read_last = is_ordered
            && tool.is_some_and(|tool| {
                tool.effect() == Effect::Reads
                    && tool.input().required().len() == 1
                    && tool.input().required()[0].to_lowercase().ends_with("id")
            });
        // Only a search has results to choose among.
        let is_searched = |id: &String| searches.contains(id);
        let mut per_element = None;
        step.transform(&mut |value| match value {
            _ if subject.as_ref() == Some(value) || is_read_last => {}
            Expr::From(from)
                if from.run.is_none()
                    && from.default.is_none()
                    && is_searched(&from.step)
                    && let Some((list, rest)) = split(&from.path) =>
            {
                let input = Expr::output(&from.step, list);
                let known = all
                    .iter()
                    .find(|other| other.id.starts_with("one") && other.args.field("input") == Some(&input))
                    .map(|other| other.id.clone());
                let id = known.clone().unwrap_or_else(|| format!("one{}", all.len() + 1));
                all.extend(known.is_none().then(|| checking(id.clone(), input, "only(\"match\")".to_owned())));
                *value = Expr::output(id, rest);
            }
            Expr::Item(path) => per_element = per_element.take().or(split(path).map(|(list, _)| list)),
            _ => {}
        });
        if let Some((list, elements)) = per_element.zip(step.for_each.clone()) {
            let (id, place) = (format!("one{}", all.len() + 1), json!(pointer::tokens(&list).collect::<Vec<_>>()));
            all.push(checking(
                id.clone(),
                elements,
                format!("map(setpath({place}; [getpath({place}) | only(\"match\")]))"),
            ));
            step.for_each = Some(Expr::output(id, ""));
        }
        if !is_ordered {
            in_filter(&mut step);
        }
        all.push(step);
    }
    draft.steps = all;
}
