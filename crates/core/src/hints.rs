//! What the rest of a plan means for a step's calls, though their arguments do not say it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::plan::{Expr, Reference, Step};
use crate::{jq, look, pointer};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hints {
    /// Pointers to all that later steps take of the output. With none, the whole output is wanted.
    pub taken: BTreeSet<String>,
    /// By argument, the name of the file that its value was read from.
    pub file_names: BTreeMap<String, String>,
    pub has_timeout: bool,
}

/// Hints travel with each call.
const MOST_POINTERS: usize = 64;

/// By step, for the steps that have any.
pub fn of<'a>(steps: impl Iterator<Item = &'a Step>) -> HashMap<String, Hints> {
    let steps: HashMap<&str, &Step> = steps.map(|step| (step.id.as_str(), step)).collect();
    // The steps that a look will add may take anything.
    let is_complete = steps.values().all(|step| step.tool != look::TOOL);
    let mut all: HashMap<String, Hints> = HashMap::new();
    for step in steps.values() {
        if step.timeout.is_some() {
            all.entry(step.id.clone()).or_default().has_timeout = true;
        }
        for (place, from) in step.references().into_iter().filter(|(_, from)| from.run.is_none()) {
            let Some(source) = steps.get(from.step.as_str()).filter(|source| source.for_each.is_none()) else {
                continue;
            };
            if is_complete {
                all.entry(from.step.clone()).or_default().taken.insert(taken_by(step, &place, from));
            }
            let argument = place.strip_prefix("/args/").filter(|_| source.tool == "read_file" && from.path.is_empty());
            if let Some((argument, path)) = argument.zip(written(source, "path")) {
                let name = path.rsplit('/').next().unwrap_or(path);
                all.entry(step.id.clone()).or_default().file_names.insert(argument.to_owned(), name.to_owned());
            }
        }
    }
    for hints in all.values_mut().filter(|hints| hints.taken.contains("") || hints.taken.len() > MOST_POINTERS) {
        hints.taken.clear();
    }
    all.retain(|_, hints| *hints != Hints::default());
    all
}

fn written<'a>(step: &'a Step, argument: &str) -> Option<&'a str> {
    match step.args.field(argument)? {
        Expr::Literal(value) => value.as_str(),
        _ => None,
    }
}

/// A pointer to what the step takes through the reference at `place`. Of a list's first elements, it names the last.
pub fn taken_by(step: &Step, place: &str, from: &Reference) -> String {
    let inner = match (step.tool.as_str(), place) {
        (jq::TOOL, "/args/input") => jq::literal_filter(&step.args).and_then(first_stage),
        ("pick", "/args/value") => written(step, "path").map(str::to_owned),
        _ => None,
    };
    from.path.clone() + &inner.unwrap_or_default()
}

/// For a filter that begins by keeping a list's first elements, since no later stage of a pipe can see the others.
fn first_stage(filter: &str) -> Option<String> {
    #[expect(clippy::expect_used, reason = "the pattern is a constant that the tests use")]
    static STAGE: LazyLock<Regex> = LazyLock::new(|| {
        let forms = r"(?x-u) ^\s* (?:
            (?:(?<list>(?:\.\w+)+) (?:\s*\|\s*\.)? | \.) \[ (?: 0?:(?<count>\d+) | (?<at>\d+) ) \] [\w.]*
            | (?:(?<head>(?:\.\w+)+) \s*\|\s*)? first
            | limit\( (?<most>\d+) ;\s* (?:(?<of>(?:\.\w+)+) | \.) \[\] \)
        ) \s* (?: $ | \|\s )";
        Regex::new(forms).expect("a valid pattern")
    });
    let found = STAGE.captures(filter)?;
    let text = |names: &[&str]| names.iter().find_map(|name| found.name(name)).map(|part| part.as_str());
    let last = match text(&["count", "most"]) {
        Some(count) => count.parse::<usize>().ok()?.saturating_sub(1),
        None => text(&["at"]).unwrap_or("0").parse().ok()?,
    };
    Some(pointer::join(&text(&["list", "head", "of"]).unwrap_or_default().replace('.', "/"), last))
}

/// How many elements of the list at `list` it takes to serve the pointers. `None` for all.
pub fn elements_needed<'a>(taken: impl IntoIterator<Item = &'a String>, list: &str) -> Option<usize> {
    let needed = |taken: &String| {
        if pointer::is_within(list, taken) {
            None
        } else if pointer::is_within(taken, list) {
            pointer::tokens(&taken[list.len()..]).next()?.parse::<usize>().ok()?.checked_add(1)
        } else {
            Some(0)
        }
    };
    taken.into_iter().map(needed).collect::<Option<Vec<_>>>()?.into_iter().max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_first_stage_that_hides_the_rest_of_the_list_counts() {
        let cases = [
            (".[:3]", Some("/2")),
            (".items[0:5] | map(.id)", Some("/items/4")),
            (".data.rows | .[1].name", Some("/data/rows/1")),
            (".results | first | .id", Some("/results/0")),
            ("limit(2; .items[]) | .id", Some("/items/1")),
            (".[-1]", None),
            (".[3:]", None),
            (".[0], length", None),
            (".[0] as $first | length", None),
            (".[0] |= 1", None),
            ("sort_by(.n) | .[:3]", None),
            ("first(.[] | select(.open))", None),
        ];
        for (filter, taken) in cases {
            assert_eq!(first_stage(filter).as_deref(), taken, "{filter}");
        }
    }

    #[test]
    fn the_list_is_needed_as_far_as_its_last_element_that_is_taken() {
        let needed = |taken: &[&str]| elements_needed(&Vec::from_iter(taken.iter().map(ToString::to_string)), "/items");
        assert_eq!(needed(&["/items/4/id", "/items/1", "/total"]), Some(5));
        assert_eq!([needed(&[]), needed(&["/items"]), needed(&["/items/0", ""])], [None; 3]);
    }
}
