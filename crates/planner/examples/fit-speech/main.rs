//! Fits the models of speech to labelled utterances. `docs/roster.md` has the command and the method.

mod descent;

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::PathBuf;

use clap::Parser;
use descent::{Example, Schedule};
use planwright_models::embed::{Embedder, Keep, download};
use planwright_planner::route::{Fitted, Label, fitting};
use planwright_tools::system;
use serde::Deserialize;

/// A feature that fewer examples have, or a smaller weight, is left out.
const FEWEST_USES: usize = 3;
const LEAST_WEIGHT: f32 = 0.12;

#[derive(Parser)]
struct Args {
    /// JSON Lines of {text, labels} for one request, and of {text, ends} for several
    cases: PathBuf,
    out: PathBuf,
}

#[derive(Deserialize)]
struct Case {
    text: String,
    /// Any of these is right. Each is a name and a group.
    #[serde(default)]
    labels: Vec<(String, String)>,
    /// The bytes at which a request ends and another follows.
    #[serde(default)]
    ends: Vec<usize>,
}

/// The features that are common enough, and each row with their positions.
fn numbered(rows: &[&Vec<String>]) -> (Vec<String>, Vec<Vec<(usize, f32)>>) {
    let mut uses: BTreeMap<&String, usize> = BTreeMap::new();
    rows.iter().copied().flatten().for_each(|feature| *uses.entry(feature).or_default() += 1);
    let names: Vec<String> =
        uses.into_iter().filter(|(_, count)| *count >= FEWEST_USES).map(|(name, _)| name.clone()).collect();
    let row = |row: &&Vec<String>| row.iter().filter_map(|name| Some((names.binary_search(name).ok()?, 1.0))).collect();
    let rows = rows.iter().map(row).collect();
    (names, rows)
}

fn fit_labels(cases: &[&Case], embedder: &Embedder) -> Result<Fitted, Box<dyn Error>> {
    let labels: Vec<&(String, String)> =
        cases.iter().flat_map(|case| &case.labels).collect::<BTreeSet<_>>().into_iter().collect();
    let right = |case: &Case| -> Vec<usize> {
        case.labels.iter().filter_map(|label| labels.binary_search(&label).ok()).collect()
    };
    let mut counts = vec![0.0_f32; labels.len()];
    cases.iter().for_each(|case| counts[right(case)[0]] += 1.0);
    // How often a label was collected says little of how often it is asked for, so rare ones count for more.
    let usual = cases.len() as f32 / labels.len() as f32;
    let examples = |rows: Vec<Vec<(usize, f32)>>| -> Vec<Example> {
        let example = |(features, case): (_, &&Case)| Example {
            features,
            weight: (usual / counts[right(case)[0]]).sqrt(),
            right: right(case),
        };
        rows.into_iter().zip(cases).map(example).collect()
    };
    let read: Vec<(String, Vec<String>)> = cases.iter().map(|case| fitting::one_request(&case.text)).collect();
    let (names, rows) = numbered(&read.iter().map(|(_, features)| features).collect::<Vec<_>>());
    let by_word =
        descent::fit(&examples(rows), labels.len(), Schedule { passes: 12, step: 0.25, dropout: 0.25, decay: 0.004 });
    let texts: Vec<&str> = read.iter().map(|(text, _)| text.as_str()).collect();
    let vectors = embedder.embed(&texts, Keep::OnDisk, &|_, _| {})?;
    let rows =
        vectors.iter().map(|vector| vector.values().iter().copied().chain([1.0]).enumerate().collect()).collect();
    let by_dimension =
        descent::fit(&examples(rows), labels.len(), Schedule { passes: 12, step: 0.5, dropout: 0.0, decay: 0.00001 });
    let label = |(at, (name, group)): (usize, &&(String, String))| Label {
        name: name.clone(),
        group: group.clone(),
        meaning: by_dimension.iter().map(|weights| weights[at]).collect(),
    };
    let telling = |weights: Vec<f32>| -> Vec<(usize, f32)> {
        weights.into_iter().enumerate().filter(|(_, weight)| weight.abs() >= 2.0 * LEAST_WEIGHT).collect()
    };
    let words = names.into_iter().zip(by_word.into_iter().map(telling)).filter(|(_, weights)| !weights.is_empty());
    Ok(Fitted { labels: labels.iter().enumerate().map(label).collect(), words: words.collect(), cuts: BTreeMap::new() })
}

fn fit_cuts(cases: &[Case], fitted: &Fitted) -> BTreeMap<String, f32> {
    let joints: Vec<(Vec<String>, bool)> =
        cases.iter().flat_map(|case| fitting::joints(&case.text, &case.ends, fitted)).collect();
    let (names, rows) = numbered(&joints.iter().map(|(features, _)| features).collect::<Vec<_>>());
    let example =
        |(features, (_, begins)): (_, &(_, bool))| Example { features, right: vec![usize::from(*begins)], weight: 1.0 };
    let examples: Vec<Example> = rows.into_iter().zip(&joints).map(example).collect();
    let weights = descent::fit(&examples, 2, Schedule { passes: 6, step: 0.08, dropout: 0.15, decay: 0.002 });
    let for_a_cut = names.into_iter().zip(weights).map(|(name, weights)| (name, weights[1] - weights[0]));
    for_a_cut.filter(|(_, weight)| weight.abs() >= LEAST_WEIGHT).collect()
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let (args, cache) = (Args::parse(), system::cache_folder());
    let embedder = Embedder::open(&download(&cache, &|_, _| {}).await?, &cache)?;
    let cases: Vec<Case> =
        std::fs::read_to_string(&args.cases)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let mut fitted = fit_labels(&cases.iter().filter(|case| !case.labels.is_empty()).collect::<Vec<_>>(), &embedder)?;
    fitted.cuts = fit_cuts(&cases, &fitted);
    Ok(std::fs::write(&args.out, fitted.to_string())?)
}
