//! The labelled suites, as episodes. Every fourth case is held out.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use planwright_core::catalog::Catalog;
use planwright_planner::embedding::Embeddings;
use planwright_planner::evaluate::{Case, Links};
use planwright_planner::memory::{Lesson, LessonStep, Memory};
use planwright_tools::sources::{Freshness, Location, SourceContext, Toolbox, Wanted, definitions};
use serde_json::{Value, json};

use crate::episode::{Entry, Episode};

/// A suite's cases together count as at most this many, so that the largest does not decide for all.
const SUITE_WEIGHT: f32 = 120.0;
const MOST_CASE_WEIGHT: f32 = 3.0;
const SMALL_MEMORY: usize = 300;

fn read_cases(path: &Path) -> Result<Vec<Case>, Box<dyn Error>> {
    Ok(std::fs::read_to_string(path)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

async fn catalog_from(source: &str) -> Result<Arc<Catalog>, Box<dyn Error>> {
    let project = std::env::current_dir()?;
    let context = SourceContext {
        state: project.join(".planwright"),
        project,
        overrides: Default::default(),
        secrets: Default::default(),
        model: None,
    };
    let toolbox = Toolbox::open(&[Location { from: source.to_owned(), name: None }], &[], context).await?;
    let listed = toolbox.list(Wanted::All, Freshness::Cached).await;
    toolbox.close().await;
    Ok(listed.catalog.clone())
}

pub fn catalog_of(tools: &Value) -> Option<Arc<Catalog>> {
    let mut catalog = Catalog::default();
    definitions::read(tools)?.tools.into_iter().for_each(|tool| drop(catalog.add(tool)));
    Some(Arc::new(catalog))
}

fn memory_of<'a>(cases: impl Iterator<Item = &'a Case>, catalog: &Catalog, embeddings: &Embeddings) -> Memory {
    let lesson = |case: &Case| {
        let steps = case.steps.iter().filter_map(|step| {
            serde_json::from_value::<LessonStep>(
                json!({"id": step.id, "tool": step.tool, "args": step.args.clone().unwrap_or_default()}),
            )
            .ok()
        });
        Lesson::new(&case.request, steps.collect(), false, planwright_planner::memory::Origin::Taught, catalog)
    };
    Memory::new(cases.filter(|case| !case.steps.is_empty()).map(lesson).collect(), embeddings, &|_, _| {})
}

pub async fn load(
    suites: &[String],
    unseen: &[String],
    embeddings: &Embeddings,
) -> Result<Vec<Episode>, Box<dyn Error>> {
    let (mut episodes, mut everyday, mut foreign) = (Vec::new(), Vec::new(), Vec::new());
    for suite in suites {
        let (folder, source) =
            suite.split_once('=').map_or((suite.as_str(), None), |(folder, source)| (folder, Some(source)));
        let folder = Path::new(folder);
        let cases = read_cases(&folder.join("cases.jsonl"))?;
        let mut catalogs: Vec<Arc<Catalog>> =
            cases.iter().filter_map(|case| catalog_of(case.tools.as_ref()?)).collect();
        let is_shared = catalogs.is_empty();
        if is_shared {
            catalogs.push(catalog_from(source.unwrap_or(&format!("{suite}/tools.json"))).await?);
        }
        let entry = |(at, case): (usize, Case)| Entry { case, catalog: at % catalogs.len(), is_held_out: at % 4 == 3 };
        let entries: Vec<Entry> = cases.into_iter().enumerate().map(entry).collect();
        let links: Links = serde_json::from_value(
            serde_json::from_str::<Value>(&std::fs::read_to_string(folder.join("suite.json"))?)?["links"].take(),
        )?;
        let mut add = |variant: &str, share: f32, memories: Vec<Memory>, entries: &[Entry], is_reported: bool| {
            let name = format!("{}{variant}", folder.file_name().unwrap_or_default().display());
            let weight = share * (SUITE_WEIGHT / entries.len() as f32).min(MOST_CASE_WEIGHT);
            let episode = Episode::new(&name, weight, &catalogs, entries.to_vec(), embeddings);
            episodes.push(Episode { is_reported, memories, links, ..episode });
        };
        let is_everyday = source.is_some();
        let share = match (is_everyday, is_shared) {
            (true, _) => 2.0,
            (false, true) => 1.0,
            (false, false) => 1.5,
        };
        add("", share, vec![Memory::default()], &entries, true);
        if let Ok(history) = read_cases(&folder.join("history.jsonl")) {
            for (variant, size, share) in [(", 300 learnt", SMALL_MEMORY, 1.0), (", all learnt", history.len(), 1.5)] {
                add(
                    variant,
                    share,
                    vec![memory_of(history.iter().take(size), &catalogs[0], embeddings)],
                    &entries,
                    true,
                );
            }
        } else if is_shared {
            // Each half of the tuning cases is planned with the other as its memory, which teaches what a few plans are worth.
            let tuning: Vec<Entry> = entries.into_iter().filter(|entry| !entry.is_held_out).collect();
            let half = |parity: usize| {
                memory_of(tuning.iter().skip(parity).step_by(2).map(|entry| &entry.case), &catalogs[0], embeddings)
            };
            add(", half learnt", 0.15, vec![half(1), half(0)], &tuning, false);
            // And with its own half, which teaches what the very same wording is worth.
            add(", itself learnt", 0.15, vec![half(0), half(1)], &tuning, false);
            if is_everyday {
                everyday.push(catalogs[0].clone());
            } else if !unseen.iter().any(|name| folder.ends_with(name)) {
                foreign.extend(tuning.into_iter().step_by(2).map(|entry| Case { steps: Vec::new(), ..entry.case }));
            }
        }
    }
    if !everyday.is_empty() {
        // Requests for other services teach when to decline among everyday tools.
        let entry = |(at, case): (usize, Case)| Entry { case, catalog: at % everyday.len(), is_held_out: false };
        let entries = foreign.into_iter().enumerate().map(entry).collect();
        episodes.push(Episode {
            is_reported: false,
            ..Episode::new("foreign requests", 0.3, &everyday, entries, embeddings)
        });
    }
    Ok(episodes)
}
