//! Samples of public training data, as episodes. Every fourth catalog is held out, with all its cases.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;

use planwright_core::catalog::Catalog;
use planwright_core::tool::Effect;
use planwright_planner::embedding::Embeddings;
use planwright_planner::evaluate::Case;
use planwright_planner::terms;
use planwright_planner::weights::Question;
use planwright_tools::sources::definitions;
use serde_json::{Value, json};

use crate::episode::{EVERY_QUESTION, Entry, Episode};

/// A source's cases together count as this many.
const SOURCE_WEIGHT: f32 = 80.0;
const CASES_OF_A_CATALOG: usize = 25;
const SMALLEST_API: usize = 20;

/// The definitions of a catalog, and the rows to plan with it.
type World = (Vec<Value>, Vec<Value>);

fn rows(folder: &Path, name: &str) -> Result<Vec<Value>, Box<dyn Error>> {
    let file = std::fs::File::open(folder.join(format!("{name}.jsonl.gz")))?;
    BufReader::new(flate2::read::GzDecoder::new(file)).lines().map(|line| Ok(serde_json::from_str(&line?)?)).collect()
}

fn list<'a>(row: &'a Value, key: &str) -> &'a [Value] {
    row[key].as_array().map_or(&[], Vec::as_slice)
}

fn text<'a>(row: &'a Value, key: &str) -> &'a str {
    row[key].as_str().unwrap_or_default()
}

/// At most `count` of them, evenly spread.
fn spread<T: Clone>(all: &[T], count: usize) -> Vec<T> {
    let count = count.min(all.len());
    (0..count).map(|nth| all[nth * all.len() / count].clone()).collect()
}

fn by_group<'a>(tools: impl Iterator<Item = &'a Value>) -> BTreeMap<&'a str, BTreeMap<&'a str, &'a Value>> {
    let mut groups: BTreeMap<&str, BTreeMap<&str, &Value>> = BTreeMap::new();
    for tool in tools {
        groups.entry(text(tool, "group")).or_default().insert(text(tool, "name"), tool);
    }
    groups
}

/// The tools of many rows in one catalog, with those that `beside` adds. A row whose tool's name is taken is left out.
fn pooled(rows: &[Value], beside: &dyn Fn(&Value) -> Vec<Value>) -> Vec<World> {
    let pool = |rows: &[Value]| {
        let (mut tools, mut kept): World = Default::default();
        for row in rows {
            let clashes = |own: &Value| tools.iter().any(|other| other["name"] == own["name"] && other != own);
            if !list(row, "tools").iter().any(clashes) {
                tools.extend_from_slice(list(row, "tools"));
                kept.push(row.clone());
            }
        }
        let others: Vec<Value> = tools.iter().flat_map(beside).collect();
        ([tools, others].concat(), kept)
    };
    rows.chunks(CASES_OF_A_CATALOG).map(pool).collect()
}

/// One catalog for each large group of tools, with the rows that keep within it.
fn grouped(rows: &[Value], cases: &[Value], sample: usize) -> Vec<World> {
    let mut groups = by_group(rows.iter().flat_map(|row| list(row, "tools")));
    groups.retain(|_, tools| tools.len() >= SMALLEST_API);
    let world = |(group, tools): (&&str, &BTreeMap<&str, &Value>)| {
        let own: Vec<&Value> =
            cases.iter().filter(|row| list(row, "tools").iter().all(|tool| tool["group"] == *group)).collect();
        let own = spread(&own, sample.div_ceil(groups.len()));
        (tools.values().copied().cloned().collect(), own.into_iter().cloned().collect())
    };
    groups.iter().map(world).collect()
}

/// A workflow's request gives no values, so each of its steps is a case, in the words that describe that step.
fn single_steps(row: &Value) -> impl Iterator<Item = Value> + '_ {
    let case = |step: &Value| {
        let group = json!([{"group": row["tools"][0]["group"]}]);
        json!({"request": step["words"], "steps": [{"tool": step["tool"]}], "tools": group})
    };
    list(row, "steps").iter().filter(|step| !text(step, "words").is_empty()).map(case)
}

/// A request for one tool among the others of its field: once with that tool, and once, to be declined, without.
fn with_and_without(row: &Value, neighbours: &[Value]) -> [World; 2] {
    let own = &row["tools"][0];
    let nouns = |tool: &Value| terms(text(tool, "name")).into_iter().skip(1).collect::<BTreeSet<_>>();
    // A tool that has most of the same name may well do the same.
    let differs = |other: &&Value| 2 * nouns(other).intersection(&nouns(own)).count() <= nouns(own).len();
    let others: Vec<Value> = neighbours.iter().filter(differs).take(2).cloned().collect();
    let declined = json!({"request": row["request"], "steps": []});
    [([&others[..], std::slice::from_ref(own)].concat(), vec![row.clone()]), (others, vec![declined])]
}

fn catalog_of(entries: &[Value]) -> Arc<Catalog> {
    let mut catalog = Catalog::default();
    for entry in entries {
        for mut tool in definitions::read(entry).into_iter().flat_map(|read| read.tools) {
            text(entry, "route").clone_into(&mut tool.binding);
            tool.declared_effect = match tool.binding.split(' ').next() {
                Some("GET") => Some(Effect::Reads),
                Some("DELETE") => Some(Effect::Destructive),
                Some("POST" | "PUT" | "PATCH") => Some(Effect::Writes),
                _ => tool.declared_effect,
            };
            drop(catalog.add(tool));
        }
    }
    Arc::new(catalog)
}

/// `sample` is about how many rows are taken from each source.
pub fn load(folder: &Path, sample: usize, embeddings: &Embeddings) -> Result<Vec<Episode>, Box<dyn Error>> {
    let (seal, seal_tools) = (rows(folder, "seal-tools")?, rows(folder, "catalog-seal-tools")?);
    let fields = by_group(seal_tools.iter());
    let neighbours = |tool: &Value| -> Vec<Value> {
        let field = fields.get(text(tool, "group")).into_iter().flat_map(BTreeMap::values);
        field.filter(|other| other["name"] != tool["name"]).take(3).map(|other| (*other).clone()).collect()
    };
    let singles: Vec<&Value> =
        seal.iter().filter(|row| list(row, "steps").len() == 1 && !neighbours(&row["tools"][0]).is_empty()).collect();
    let (with, without): (Vec<World>, Vec<World>) = spread(&singles, sample / 2)
        .into_iter()
        .map(|row| with_and_without(row, &neighbours(&row["tools"][0])).into())
        .filter(|(_, without): &(World, World)| !without.0.is_empty())
        .unzip();
    let alone = |row: Value| (list(&row, "tools").to_vec(), vec![row]);
    let (workflows, trajectories) = (rows(folder, "arazzo")?, rows(folder, "traject")?);
    let steps: Vec<Value> = workflows.iter().flat_map(single_steps).collect();
    let is_plain = |row: &&Value| text(row, "context").is_empty() && list(row, "steps").len() <= 4;
    let plain: Vec<Value> = trajectories.iter().filter(is_plain).cloned().collect();
    let sources: [(&str, f32, &'static [Question], Vec<World>); 7] = [
        ("seal-tools", 1.0, EVERY_QUESTION, pooled(&spread(&seal, sample), &neighbours)),
        ("seal-tools, one field", 0.5, EVERY_QUESTION, with),
        ("seal-tools, no tool fits", 0.5, EVERY_QUESTION, without),
        ("nestools", 1.0, EVERY_QUESTION, pooled(&spread(&rows(folder, "nestools")?, sample), &|_| Vec::new())),
        ("acebench", 1.0, EVERY_QUESTION, rows(folder, "acebench")?.into_iter().take(2 * sample).map(alone).collect()),
        ("arazzo", 1.0, &[Question::Rank], grouped(&workflows, &steps, 2 * sample)),
        ("traject", 0.3, &[Question::Rank], grouped(&trajectories, &plain, sample / 3)),
    ];
    let episode = |(name, share, teaches, worlds): (&str, f32, &'static [Question], Vec<World>)| {
        let mut entries = Vec::new();
        for (catalog, row) in worlds.iter().enumerate().flat_map(|(at, (_, rows))| std::iter::repeat(at).zip(rows)) {
            let case: Case = serde_json::from_value(json!({"request": row["request"], "steps": row["steps"]}))?;
            entries.push(Entry { case, catalog, is_held_out: catalog % 4 == 3 });
        }
        let catalogs: Vec<Arc<Catalog>> = worlds.iter().map(|(tools, _)| catalog_of(tools)).collect();
        let weight = share * SOURCE_WEIGHT / entries.len() as f32;
        Ok(Episode { teaches, ..Episode::new(name, weight, &catalogs, entries, embeddings) })
    };
    sources.into_iter().map(episode).collect()
}
