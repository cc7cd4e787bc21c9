//! A one-page summary of a project, for a model that is to plan work in it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::Path;

use planwright_core::document;
use planwright_core::text::{clip, count};
use planwright_net::secrets::hide_likely_keys;

const MANIFESTS: [&str; 6] = ["package.json", "Cargo.toml", "pyproject.toml", "go.mod", "requirements.txt", "setup.py"];
/// Even where no `.gitignore` names them, these are no one's source.
const FOREIGN_FOLDERS: [&str; 3] = ["node_modules", "__pycache__", "site-packages"];
const MANIFEST_CHARS: usize = 2400;
const MOST_TOP_LEVEL: usize = 40;
const MOST_RELEVANT: usize = 12;
/// Files are ranked by their paths first, and only this many are opened.
const MOST_OPENED: usize = 4000;
const READ_BYTES: u64 = 24 << 10;
const MOST_TERMS: usize = 64;

fn may_hold_keys(name: &str) -> bool {
    let name = name.to_lowercase();
    let parts: Vec<&str> = name.split(['.', '-', '_']).collect();
    let is_data = ["json", "yaml", "yml", "toml", "ini", "txt", "conf", "cfg", "properties"]
        .contains(&parts[parts.len() - 1])
        || !name.contains('.');
    [".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".tfvars", ".tfstate"]
        .iter()
        .any(|ending| name.ends_with(ending))
        || name.contains(".env.")
        || ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"].iter().any(|start| name.starts_with(start))
        || (is_data
            && parts.iter().any(|part| {
                ["secret", "secrets", "credentials", "key", "keys", "token", "tokens", "passwords"].contains(part)
            }))
}

/// Links are not followed, and hidden and ignored files are left out.
fn files_in(project: &Path) -> Vec<String> {
    let mut walk = ignore::WalkBuilder::new(project);
    walk.require_git(false).filter_entry(|entry| {
        !FOREIGN_FOLDERS.iter().chain(&["secrets", "credentials"]).any(|name| entry.file_name() == *name)
    });
    let files = walk.build().flatten().filter(|entry| {
        entry.file_type().is_some_and(|kind| kind.is_file()) && !may_hold_keys(&entry.file_name().to_string_lossy())
    });
    let mut paths: Vec<String> =
        files.filter_map(|entry| Some(entry.path().strip_prefix(project).ok()?.to_str()?.to_owned())).collect();
    paths.sort_unstable();
    paths
}

fn start_of(path: &Path) -> String {
    let mut bytes = Vec::new();
    let _ = std::fs::File::open(path).and_then(|file| file.take(READ_BYTES).read_to_end(&mut bytes));
    let is_binary = bytes.contains(&0);
    document::decode(&bytes)
        .unwrap_or_else(|_| if is_binary { String::new() } else { String::from_utf8_lossy(&bytes).into_owned() })
}

/// `terms` are the stems of the request's words, in lower case.
pub fn summary(project: &Path, terms: &[String]) -> String {
    let paths = files_in(project);
    let mut top: BTreeMap<(bool, &str), usize> = BTreeMap::new();
    for path in &paths {
        *top.entry(path.split_once('/').map_or((true, path.as_str()), |(folder, _)| (false, folder))).or_default() += 1;
    }
    let entry = |((is_file, name), files): (&(bool, &str), &usize)| {
        if *is_file { (*name).to_owned() } else { format!("{name}/ ({})", count(*files, "file")) }
    };
    let mut page = format!(
        "Top level: {}\n",
        clip(&top.iter().take(MOST_TOP_LEVEL).map(entry).collect::<Vec<_>>().join(", "), 1200)
    );
    let manifests: Vec<&str> = MANIFESTS.into_iter().filter(|name| top.contains_key(&(true, *name))).collect();
    for name in &manifests {
        let text = hide_likely_keys(&start_of(&project.join(name)));
        let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        page += &format!("\n{name}:\n{}\n", clip(&lines.join("\n"), MANIFEST_CHARS / manifests.len()));
    }
    let mut seen = BTreeSet::new();
    let terms: Vec<&str> =
        terms.iter().map(String::as_str).filter(|term| term.len() > 2 && seen.insert(*term)).take(MOST_TERMS).collect();
    let relevant = most_relevant(project, &paths, &terms);
    page += if relevant.is_empty() { "" } else { "\nThe files that seem most relevant, with some of their lines:\n" };
    for path in relevant {
        let text = hide_likely_keys(&start_of(&project.join(path)));
        let mut lines: Vec<(usize, &str)> =
            text.lines().map(str::trim).enumerate().filter(|(_, line)| held(line, &terms) > 0).collect();
        lines.sort_by_cached_key(|(_, line)| std::cmp::Reverse(held(line, &terms).count_ones()));
        page += &format!("{}\n", clip(path, 200));
        lines.iter().take(2).for_each(|(at, line)| page += &format!("  {}: {}\n", at + 1, clip(line, 100)));
    }
    page
}

/// A bit for each term that the text holds.
fn held(text: &str, terms: &[&str]) -> u64 {
    let text = text.to_ascii_lowercase();
    terms.iter().enumerate().filter(|(_, term)| text.contains(**term)).map(|(at, _)| 1 << at).sum()
}

/// Gives each set of terms a score, in which a term that few texts hold counts for more.
fn by_rarity(sets: &[u64], terms: usize) -> Vec<f64> {
    let rarity = |term: usize| {
        ((sets.len() + 1) as f64 / (sets.iter().filter(|set| *set >> term & 1 == 1).count() as f64 + 0.5)).ln()
    };
    let rarities: Vec<f64> = (0..terms).map(rarity).collect();
    sets.iter()
        .map(|set| (0..terms).filter(|term| set >> term & 1 == 1).fold(0.0, |sum, term| sum + rarities[term]))
        .collect()
}

fn most_relevant<'a>(project: &Path, paths: &'a [String], terms: &[&str]) -> Vec<&'a String> {
    let is_generated = |path: &&String| {
        ["lock", "lock.json", "lock.yaml", ".sum", ".min.js", ".map", ".svg"]
            .iter()
            .any(|ending| path.ends_with(ending))
    };
    let paths: Vec<&String> = paths.iter().filter(|path| !is_generated(path)).collect();
    let named = by_rarity(&paths.iter().map(|path| held(path, terms)).collect::<Vec<_>>(), terms.len());
    let mut scored: Vec<(&String, f64)> = paths.into_iter().zip(named).collect();
    scored.sort_by(|left, right| right.1.total_cmp(&left.1).then(left.0.len().cmp(&right.0.len())));
    scored.truncate(MOST_OPENED);
    let contents: Vec<u64> = scored.iter().map(|(path, _)| held(&start_of(&project.join(path)), terms)).collect();
    scored
        .iter_mut()
        .zip(by_rarity(&contents, terms.len()))
        .for_each(|((_, score), content)| *score = 2.0 * *score + content);
    scored.sort_by(|left, right| right.1.total_cmp(&left.1));
    scored.into_iter().filter(|(_, score)| *score > 0.0).take(MOST_RELEVANT).map(|(path, _)| path).collect()
}
