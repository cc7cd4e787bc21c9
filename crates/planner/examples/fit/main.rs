//! Fits the built-in planner's weights to labelled suites. `docs/planner.md` has the command and the method.
//!
//! Each round plans every tuning case with the weights so far, labels the questions that the planner asked itself, and
//! fits new weights to those labels. Every fourth case is held out, and is only ever scored.

mod labels;
mod regression;
mod suite;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Parser;
use planwright_models::embed::{Embedder, download};
use planwright_planner::evaluate::means;
use planwright_planner::meaning::Meanings;
use planwright_planner::weights::{Question, Table, Tables, Weights};
use planwright_runtime::system;

use regression::Example;
use suite::Episode;

#[derive(Parser)]
struct Args {
    /// Each a suite's folder, or `FOLDER=SOURCE` for a suite whose tools come from elsewhere
    suites: Vec<String>,
    #[arg(long, default_value = "crates/planner/src/weights.json")]
    out: PathBuf,
    /// Start from these weights instead of the shipped ones
    #[arg(long)]
    from: Option<PathBuf>,
    /// A suite, by its folder's name, to score but keep out of the fitting altogether (repeatable)
    #[arg(long)]
    unseen: Vec<String>,
    /// With 0, the weights are only scored
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    /// Write the tuning cases that are not planned exactly right to this file
    #[arg(long)]
    misses: Option<PathBuf>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let (args, cache) = (Args::parse(), system::cache_folder());
    let embedder = Arc::new(Embedder::open(&download(&cache, &|_, _| {}).await?, &cache)?);
    let mut plain = suite::load(&args.suites, &Meanings::new(None)).await?;
    let mut embedded = suite::load(&args.suites, &Meanings::new(Some(embedder)).keeping_requests()).await?;
    let mut tables = match &args.from {
        Some(path) => serde_json::from_str(&std::fs::read_to_string(path)?)?,
        None => Tables::shipped(),
    };
    for round in 1..=args.rounds {
        eprintln!("round {round} of {}", args.rounds);
        let weights = Arc::new(Weights::new(&tables));
        let (keywords_only, with_meanings) = std::thread::scope(|scope| {
            let other = scope.spawn(|| refit(&mut plain, &weights, &args.unseen));
            let own = refit(&mut embedded, &weights, &args.unseen);
            other.join().map(|other| (other, own)).map_err(|_| "fitting failed")
        })?;
        tables = Tables { with_meanings, keywords_only };
        std::fs::write(&args.out, serde_json::to_string_pretty(&tables)? + "\n")?;
    }
    let (weights, mut misses) = (Arc::new(Weights::new(&tables)), String::new());
    for episode in embedded.iter_mut().filter(|episode| episode.is_reported) {
        let results = episode.play(&weights, |_| true);
        let part = |held_out: bool| {
            serde_json::json!(means(
                results.iter().filter(|result| result.is_held_out == held_out).map(|result| &result.scores)
            ))
        };
        let all = serde_json::json!(means(results.iter().map(|result| &result.scores)));
        println!("{}\n  tuning   {}\n  held out {}\n  all      {all}", episode.name, part(false), part(true));
        misses.extend(
            results
                .iter()
                .filter(|result| !result.is_held_out)
                .filter_map(|result| Some(format!("[{}] {}\n", episode.name, result.miss.as_ref()?))),
        );
    }
    Ok(args.misses.map_or(Ok(()), |path| std::fs::write(path, misses))?)
}

fn refit(episodes: &mut [Episode], weights: &Arc<Weights>, unseen: &[String]) -> Table {
    let mut examples: BTreeMap<Question, Vec<Example>> = BTreeMap::new();
    for episode in episodes.iter_mut().filter(|episode| !unseen.iter().any(|name| episode.name.starts_with(name))) {
        for (question, example) in
            episode.play(weights, |is_held_out| !is_held_out).into_iter().flat_map(|result| result.examples)
        {
            examples.entry(question).or_default().push(Example { weight: example.weight * episode.weight, ..example });
        }
    }
    examples.into_iter().map(|(question, examples)| (question, regression::fit(&examples))).collect()
}
