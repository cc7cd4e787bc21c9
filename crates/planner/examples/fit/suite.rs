//! The suites, as episodes: cases with a catalog and a memory.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use planwright_core::catalog::Catalog;
use planwright_core::policy::Policy;
use planwright_planner::evaluate::{Case, Links, Scores};
use planwright_planner::meaning::Meanings;
use planwright_planner::memory::{Lesson, LessonStep, Memory};
use planwright_planner::weights::{Question, Weights};
use planwright_planner::{Planner, Setting};
use planwright_runtime::sources::{Freshness, Location, Surroundings, Toolbox, Wanted, definitions};
use serde_json::{Value, json};

use crate::labels::label;
use crate::regression::Example;

/// A suite's cases together count as at most this many, so that the largest does not decide for all.
const SUITE_WEIGHT: f32 = 120.0;
const SMALL_MEMORY: usize = 300;

pub struct Episode {
    pub name: String,
    pub weight: f32,
    pub is_reported: bool,
    planners: Vec<Planner>,
    memories: Vec<Memory>,
    /// Each with whether it is held out.
    cases: Vec<(Case, bool)>,
    links: Links,
}

pub struct Played {
    pub is_held_out: bool,
    pub scores: Scores,
    pub examples: Vec<(Question, Example)>,
    pub miss: Option<String>,
}

impl Episode {
    pub fn play(&mut self, weights: &Arc<Weights>, is_chosen: impl Fn(bool) -> bool) -> Vec<Played> {
        self.planners.iter_mut().for_each(|planner| planner.set_weights(weights.clone()));
        let play = |(at, (case, is_held_out)): (usize, &(Case, bool))| {
            let setting = Setting {
                now: &jiff::Timestamp::constant(1_704_067_200, 0).to_zoned_datetime(jiff::tz::TimeZone::UTC),
                memory: &self.memories[at % self.memories.len()],
                project: &planwright_planner::project::Nowhere,
            };
            let (proposed, asked) = self.planners[at % self.planners.len()].plan_aloud(&case.request, setting);
            let answer = proposed.map_or(json!({"code": "no_match"}), |proposal| proposal.draft.to_json());
            let scores = case.score(&answer, self.links);
            let brief = |steps: Vec<Value>| {
                steps
                    .iter()
                    .map(|step| format!("{} {}", step[0], step[1]))
                    .collect::<Vec<_>>()
                    .join("; ")
                    .replace('"', "")
            };
            let miss = scores.values().any(|score| *score < 1.0).then(|| {
                let wanted = brief(case.steps.iter().map(|step| json!([step.tool, step.args])).collect());
                let got = brief(
                    answer["steps"]
                        .as_array()
                        .into_iter()
                        .flatten()
                        .map(|step| json!([step["tool"], step["args"]]))
                        .collect(),
                );
                format!("{}\n    want {wanted}\n    got  {got}", case.request.replace('\n', " "))
            });
            Played {
                is_held_out: *is_held_out,
                scores,
                examples: asked
                    .into_iter()
                    .flat_map(|asked| std::iter::repeat(asked.question).zip(label(case, asked)))
                    .collect(),
                miss,
            }
        };
        self.cases.iter().enumerate().filter(|(_, (_, is_held_out))| is_chosen(*is_held_out)).map(play).collect()
    }
}

fn read_cases(path: &Path) -> Result<Vec<Case>, Box<dyn Error>> {
    Ok(std::fs::read_to_string(path)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

async fn catalog_from(source: &str) -> Result<Arc<Catalog>, Box<dyn Error>> {
    let project = std::env::current_dir()?;
    let surroundings = Surroundings {
        state: project.join(".planwright"),
        project,
        overrides: Default::default(),
        secrets: Default::default(),
        model: None,
        code: Default::default(),
        visual: Default::default(),
        vision: None,
    };
    let toolbox = Toolbox::open(&[Location { from: source.to_owned(), name: None }], surroundings).await?;
    let listed = toolbox.list(Wanted::All, Freshness::Cached).await;
    toolbox.close().await;
    Ok(listed.catalog.clone())
}

fn own_catalog(case: &Case) -> Option<Arc<Catalog>> {
    let mut catalog = Catalog::default();
    definitions::read(case.tools.as_ref()?)?.tools.into_iter().for_each(|tool| drop(catalog.add(tool)));
    Some(Arc::new(catalog))
}

fn memory_of<'a>(cases: impl Iterator<Item = &'a Case>, catalog: &Catalog, meanings: &Meanings) -> Memory {
    let lesson = |case: &Case| {
        let steps = case.steps.iter().filter_map(|step| {
            serde_json::from_value::<LessonStep>(
                json!({"id": step.id, "tool": step.tool, "args": step.args.clone().unwrap_or_default()}),
            )
            .ok()
        });
        Lesson::new(&case.request, steps.collect(), false, planwright_planner::memory::Origin::Taught, catalog)
    };
    Memory::new(cases.filter(|case| !case.steps.is_empty()).map(lesson).collect(), meanings, &|_, _| {})
}

pub async fn load(suites: &[String], meanings: &Meanings) -> Result<Vec<Episode>, Box<dyn Error>> {
    let planner =
        |catalog: &Arc<Catalog>| Planner::new(catalog.clone(), &Policy::default(), meanings.clone(), &|_, _| {});
    let (mut episodes, mut everyday, mut foreign) = (Vec::new(), Vec::new(), Vec::new());
    for suite in suites {
        let (folder, source) =
            suite.split_once('=').map_or((Path::new(suite), format!("{suite}/tools.json")), |(folder, source)| {
                (Path::new(folder), source.to_owned())
            });
        let cases: Vec<(Case, bool)> = read_cases(&folder.join("cases.jsonl"))?
            .into_iter()
            .zip(0..)
            .map(|(case, at)| (case, at % 4 == 3))
            .collect();
        let mut catalogs: Vec<Arc<Catalog>> = cases.iter().filter_map(|(case, _)| own_catalog(case)).collect();
        let is_shared = catalogs.is_empty();
        if is_shared {
            catalogs.push(catalog_from(&source).await?);
        }
        let links: Links = serde_json::from_value(
            serde_json::from_str::<Value>(&std::fs::read_to_string(folder.join("suite.json"))?)?["links"].take(),
        )?;
        let mut add =
            |variant: &str, share: f32, memories: Vec<Memory>, cases: Vec<(Case, bool)>, is_reported: bool| {
                let (name, weight) = (
                    format!("{}{variant}", folder.file_name().unwrap_or_default().display()),
                    share * (SUITE_WEIGHT / cases.len() as f32).min(1.5),
                );
                episodes.push(Episode {
                    name,
                    weight,
                    is_reported,
                    planners: catalogs.iter().map(planner).collect(),
                    memories,
                    cases,
                    links,
                });
            };
        add(
            "",
            if suite.contains('=') {
                2.0
            } else if is_shared {
                1.0
            } else {
                1.5
            },
            vec![Memory::default()],
            cases.clone(),
            true,
        );
        if let Ok(history) = read_cases(&folder.join("history.jsonl")) {
            for (variant, size) in [(", 300 learnt", SMALL_MEMORY), (", all learnt", history.len())] {
                add(
                    variant,
                    if size > SMALL_MEMORY { 1.5 } else { 1.0 },
                    vec![memory_of(history.iter().take(size), &catalogs[0], meanings)],
                    cases.clone(),
                    true,
                );
            }
        } else if is_shared {
            // Each half of the tuning cases is planned with the other as its memory, which teaches what a few plans are worth.
            let tuning: Vec<(Case, bool)> = cases.into_iter().filter(|(_, is_held_out)| !is_held_out).collect();
            let half = |parity: usize| {
                memory_of(tuning.iter().skip(parity).step_by(2).map(|(case, _)| case), &catalogs[0], meanings)
            };
            add(", half learnt", 0.15, vec![half(1), half(0)], tuning.clone(), false);
            // And with its own half, which teaches what the very same wording is worth.
            add(", itself learnt", 0.15, vec![half(0), half(1)], tuning.clone(), false);
            if suite.contains('=') {
                everyday.push(catalogs[0].clone());
            } else {
                foreign
                    .extend(tuning.into_iter().step_by(2).map(|(case, _)| (Case { steps: Vec::new(), ..case }, false)));
            }
        }
    }
    if !everyday.is_empty() {
        // Requests for other services teach when to decline among everyday tools.
        let (name, planners) = ("foreign requests".to_owned(), everyday.iter().map(planner).collect());
        episodes.push(Episode {
            name,
            weight: 0.3,
            is_reported: false,
            planners,
            memories: vec![Memory::default()],
            cases: foreign,
            links: Links::None,
        });
    }
    Ok(episodes)
}
