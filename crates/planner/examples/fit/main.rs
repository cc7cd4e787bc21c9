//! Fits the built-in planner's weights to labelled cases. `docs/ranking.md` has the command and the method.
//!
//! Each round plans every tuning case with the weights so far, labels the questions that the planner asked itself, and
//! fits new weights to those labels. The cases that are held out are only ever scored.

mod baseline;
mod episode;
mod labels;
mod regression;
mod suite;
mod training;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;

use baseline::Baseline;
use clap::Parser;
use episode::Episode;
use planwright_models::embed::{Embedder, download};
use planwright_planner::embedding::Embeddings;
use planwright_planner::evaluate::{Scores, means};
use planwright_planner::weights::{Question, Table, Tables, Weights};
use planwright_tools::system;
use regression::Example;

#[derive(Parser)]
struct Args {
    /// Each a suite's folder, or `FOLDER=SOURCE` for a suite of the everyday tools, which come from elsewhere
    suites: Vec<String>,
    /// The folder of the training data
    #[arg(long)]
    training: Option<PathBuf>,
    /// About how many rows to take from each source of training data
    #[arg(long, default_value_t = 300)]
    sample: usize,
    #[arg(long, default_value = "crates/planner/src/weights.json")]
    out: PathBuf,
    /// Start from these weights instead of the shipped ones
    #[arg(long)]
    from: Option<PathBuf>,
    /// A suite or a source, by its name, to score but keep out of the fitting altogether (repeatable)
    #[arg(long)]
    unseen: Vec<String>,
    /// With 0, the weights are only scored
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    /// Also score plain BM25 with embeddings
    #[arg(long)]
    baseline: bool,
    /// Write the tuning cases that are not planned exactly right to this file
    #[arg(long)]
    misses: Option<PathBuf>,
}

async fn load(args: &Args, embeddings: &Embeddings) -> Result<Vec<Episode>, Box<dyn Error>> {
    let mut episodes = suite::load(&args.suites, &args.unseen, embeddings).await?;
    if let Some(folder) = &args.training {
        episodes.extend(training::load(folder, args.sample, embeddings)?);
    }
    Ok(episodes)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let (args, cache) = (Args::parse(), system::cache_folder());
    let embedder = Arc::new(Embedder::open(&download(&cache, &|_, _| {}).await?, &cache)?);
    let mut plain = if args.rounds > 0 { load(&args, &Embeddings::new(None)).await? } else { Vec::new() };
    let mut embedded = load(&args, &Embeddings::new(Some(embedder.clone())).keeping_requests()).await?;
    let mut tables = match &args.from {
        Some(path) => serde_json::from_str(&std::fs::read_to_string(path)?)?,
        None => Tables::shipped(),
    };
    for round in 1..=args.rounds {
        eprintln!("round {round} of {}", args.rounds);
        let weights = Arc::new(Weights::new(&tables));
        let (keywords_only, with_embeddings) = std::thread::scope(|scope| {
            let other = scope.spawn(|| refit(&mut plain, &weights, &args.unseen));
            let own = refit(&mut embedded, &weights, &args.unseen);
            other.join().map(|other| (other, own)).map_err(|_| "fitting failed")
        })?;
        tables = Tables { with_embeddings, keywords_only };
        std::fs::write(&args.out, serde_json::to_string_pretty(&tables)? + "\n")?;
    }
    let (weights, mut misses) = (Arc::new(Weights::new(&tables)), String::new());
    for episode in embedded.iter_mut().filter(|episode| episode.is_reported) {
        let results = episode.play(&weights, |_| true);
        report(&episode.name, &results.iter().map(|result| (result.is_held_out, &result.scores)).collect::<Vec<_>>());
        if args.baseline {
            report_baseline(episode, &embedder)?;
        }
        misses.extend(
            results
                .iter()
                .filter(|result| !result.is_held_out)
                .filter_map(|result| Some(format!("[{}] {}\n", episode.name, result.miss.as_ref()?))),
        );
    }
    Ok(args.misses.map_or(Ok(()), |path| std::fs::write(path, misses))?)
}

/// Each result says whether it is held out.
fn report(name: &str, results: &[(bool, &Scores)]) {
    println!("{name}");
    for (part, wanted) in [("tuning", Some(false)), ("held out", Some(true)), ("all", None)] {
        let own = results.iter().filter(|(is_held_out, _)| wanted.is_none_or(|wanted| wanted == *is_held_out));
        println!("  {part:8} {:4} {}", own.clone().count(), serde_json::json!(means(own.map(|(_, scores)| *scores))));
    }
}

fn report_baseline(episode: &Episode, embedder: &Embedder) -> Result<(), String> {
    let baselines: Vec<Baseline> =
        episode.planners.iter().map(|planner| Baseline::new(planner.catalog(), embedder)).collect::<Result<_, _>>()?;
    let scores: Vec<Scores> = episode
        .entries
        .iter()
        .map(|entry| baselines[entry.catalog].score(&entry.case, embedder))
        .collect::<Result<_, _>>()?;
    let results: Vec<_> = episode.entries.iter().map(|entry| entry.is_held_out).zip(&scores).collect();
    report(&format!("{}, by BM25 with embeddings", episode.name), &results);
    Ok(())
}

fn refit(episodes: &mut [Episode], weights: &Arc<Weights>, unseen: &[String]) -> Table {
    let mut examples: BTreeMap<Question, Vec<Example>> = BTreeMap::new();
    for episode in episodes.iter_mut().filter(|episode| !unseen.iter().any(|name| episode.name.starts_with(name))) {
        for (question, example) in
            episode.play(weights, |entry| !entry.is_held_out).into_iter().flat_map(|result| result.examples)
        {
            examples.entry(question).or_default().push(Example { weight: example.weight * episode.weight, ..example });
        }
    }
    examples.into_iter().map(|(question, examples)| (question, regression::fit(question, &examples))).collect()
}
