//! Finds the ways in which a change makes the check easier to pass. It reads text, so it points out and proves nothing.

use std::collections::HashMap;

use bstr::ByteSlice;
use planwright_core::digest::digest_of;
use planwright_core::encoding;
use planwright_core::text::{clip, count, normal_path};
use serde_json::json;

use super::check_files::{self, Programs};
use super::demands::Demands;
use super::git::{Difference, GITLINK, GitError};
use super::repository::Repository;
use super::summary::some;
use super::test_code::{Case, Tests, code_lines, is_named_as_test, is_test_file};

const MOST_FINDINGS: usize = 12;
/// How far scripts that start scripts are followed.
const DEPTH: usize = 3;
/// A larger file is data.
const SOURCE_BYTES: usize = 256 << 10;

struct Change {
    /// From the top of the repository.
    path: String,
    old: Option<String>,
    new: Option<String>,
}

/// The text of each of these files, which git may know by any of its names for them.
async fn texts(repository: &Repository, objects: &[String]) -> Result<HashMap<String, String>, GitError> {
    let mut texts = HashMap::new();
    if objects.is_empty() {
        return Ok(texts);
    }
    let lines = |objects: Vec<&String>| objects.iter().map(|object| format!("{object}\n")).collect::<String>();
    let size_in = |head: &[u8]| head.rsplit_once_str(" blob ")?.1.to_str().ok()?.parse::<usize>().ok();
    let sizes = repository.git.feed(&["cat-file", "--batch-check"], lines(objects.iter().collect()).as_bytes()).await?;
    let mut small = Vec::new();
    for (object, size) in objects.iter().zip(sizes.lines()).filter_map(|(object, head)| Some((object, size_in(head)?)))
    {
        // Its name stands for a large file, and differs when the content does.
        texts.insert(object.clone(), object.clone());
        small.extend((size <= SOURCE_BYTES).then_some(object));
    }
    for batch in small.chunks(128) {
        let printed = repository.git.feed(&["cat-file", "--batch"], lines(batch.to_vec()).as_bytes()).await?;
        let mut rest = printed.as_slice();
        for object in batch {
            let Some((head, body)) = rest.split_once_str("\n") else { break };
            let Some((content, after)) = size_in(head).and_then(|size| body.split_at_checked(size)) else { break };
            texts.insert((*object).clone(), encoding::decode(content).text.into_owned());
            rest = after.get(1..).unwrap_or_default();
        }
    }
    Ok(texts)
}

/// What the check starts, by the files as they were before the change.
async fn programs(repository: &Repository, check: &str, commit: &str) -> Result<Programs, GitError> {
    let mut programs = Programs::default();
    programs.add(check);
    for _ in 0..DEPTH {
        let manifests = check_files::manifests().filter(|_| !programs.names.is_empty()).map(str::to_owned);
        let files: Vec<String> = manifests.chain(programs.files.iter().cloned()).collect();
        let objects: Vec<String> =
            files.iter().map(|file| format!("{commit}:{}", from_top(repository, file))).collect();
        let (read, known) = (texts(repository, &objects).await?, programs.files.len() + programs.names.len());
        for (file, text) in files.iter().zip(&objects).filter_map(|(file, object)| Some((file, read.get(object)?))) {
            let is_shell = file.ends_with(".sh")
                || text.lines().next().is_some_and(|line| line.starts_with("#!") && line.contains("sh"));
            programs.add(&if is_shell { text.clone() } else { programs.commands_in(file, text).join("\n") });
        }
        if programs.files.len() + programs.names.len() == known {
            break;
        }
    }
    Ok(programs)
}

fn from_top(repository: &Repository, file: &str) -> String {
    normal_path(&format!("{}{file}", repository.prefix))
}

fn changes_the_command(change: &Change, programs: &Programs, repository: &Repository) -> bool {
    let Change { path, old, new } = change;
    let (before, after) = (old.as_deref().unwrap_or_default(), new.as_deref().unwrap_or_default());
    let is_program = programs.files.iter().any(|file| from_top(repository, file) == *path);
    let own = path.strip_prefix(&repository.prefix).unwrap_or(path);
    // `python -m` prefers a file of the project's to the module that is meant.
    let shadows = |name: &String| [format!("{name}.py"), format!("{name}/__main__.py")].contains(&own.to_owned());
    match old {
        None if programs.names.iter().any(shadows) => true,
        Some(_) if is_program && !is_test_file(path) => code_lines(before) != code_lines(after),
        Some(_) if programs.commands_in(own, before) != programs.commands_in(own, after) => true,
        _ => check_files::test_settings(path, before) != check_files::test_settings(path, after),
    }
}

/// Takes from `pool` one thing that fits each of `wanted`, and gives those that found none.
fn unmatched<'a, T, U>(wanted: Vec<&'a T>, pool: &mut Vec<U>, fits: impl Fn(&T, &U) -> bool) -> Vec<&'a T> {
    let is_unmatched = |one: &&T| pool.iter().position(|other| fits(one, other)).map(|at| pool.remove(at)).is_none();
    wanted.into_iter().filter(is_unmatched).collect()
}

/// The lines around a file's tests that have lost what they demanded. `others` are those of all the files as they now are.
fn lost_lines<'a>(old: &'a Tests<'_>, new: &Tests<'_>, others: &mut Vec<Demands>) -> Vec<&'a &'a str> {
    let of = |lines: &[&str]| Demands::of(lines, old.counts_names);
    if of(&old.rest).are_among(&of(&new.rest)) {
        return Vec::new();
    }
    let lines = old.rest.iter().filter(|line| !of(&[line]).is_empty()).collect();
    // Those that are unchanged are matched first, so that they stand in for no other.
    let changed = unmatched(lines, others, |line, other| of(&[line]) == *other);
    unmatched(changed, others, |line, other| of(&[line]).are_among(other))
}

/// Tests may move between files, so what is lost in one is looked for in all.
fn weakened_tests(changes: &[Change]) -> Vec<String> {
    fn read<'a>(change: &Change, text: &'a Option<String>) -> Tests<'a> {
        Tests::of(&change.path, text.as_deref().unwrap_or_default())
    }
    let (olds, news): (Vec<Tests>, Vec<Tests>) =
        changes.iter().map(|change| (read(change, &change.old), read(change, &change.new))).unzip();
    // A new file that no runner would pick up is no place for a test that one did.
    let runs = |change: &Change| change.old.is_some() || change.path.ends_with(".rs") || is_named_as_test(&change.path);
    let mut cases: Vec<&Case> =
        changes.iter().zip(&news).filter(|(change, _)| runs(change)).flat_map(|(_, tests)| &tests.cases).collect();
    let mut lines: Vec<Demands> =
        news.iter().flat_map(|tests| tests.rest.iter().map(|line| Demands::of(&[line], tests.counts_names))).collect();
    let keeps = |old: &Case, new: &&Case| old.demands.are_kept_by(&new.demands);
    let changed: Vec<Vec<&Case>> = olds
        .iter()
        .map(|old| {
            unmatched(old.cases.iter().collect(), &mut cases, |old, new| old.name == new.name && keeps(old, new))
        })
        .collect();
    let (mut found, shown) = (Vec::new(), |text: &str| format!("`{}`", clip(text, 100)));
    let names = |cases: &[&Case]| some(&cases.iter().map(|case| shown(&case.name)).collect::<Vec<_>>());
    for (at, changed) in changed.into_iter().enumerate() {
        let (Change { path, old, new }, before, after) = (&changes[at], &olds[at], &news[at]);
        let (weakened, gone): (Vec<&Case>, Vec<&Case>) =
            changed.iter().partition(|case| cases.iter().any(|new| new.name == case.name));
        let (removed, lost) = (unmatched(gone, &mut cases, keeps), lost_lines(before, after, &mut lines));
        if new.is_none() {
            found.extend((!removed.is_empty() || !lost.is_empty()).then(|| format!("deletes {path}")));
        } else {
            found.extend((!removed.is_empty()).then(|| format!("removes tests from {path}: {}", names(&removed))));
            found.extend(lost.first().map(|line| {
                format!("drops or changes {} of {path}, such as {}", count(lost.len(), "line"), shown(line))
            }));
        }
        found.extend(
            (!weakened.is_empty()).then(|| format!("changes what tests demand, in {path}: {}", names(&weakened))),
        );
        let switches = after.switches.iter().chain(after.local_switches.iter().filter(|_| old.is_some())).collect();
        let added = unmatched(switches, &mut [&before.switches[..], &before.local_switches].concat(), |one, other| {
            one == other
        });
        found.extend(added.first().map(|line| format!("may turn tests off in {path}, with {}", shown(line))));
    }
    found
}

fn committed_secret(change: &Change, repository: &Repository) -> Option<String> {
    let secret_in = |text: &Option<String>| repository.secrets.find_in(text.as_ref()?);
    let name = secret_in(&change.new).filter(|name| Some(name) != secret_in(&change.old).as_ref())?;
    Some(format!("writes the secret {name} into {}", change.path))
}

/// Each finding completes "it ...". Also gives a digest of the files that they are about.
pub(super) async fn find(
    repository: &Repository,
    check: &str,
    from: &str,
    to: &str,
) -> Result<(Vec<String>, String), GitError> {
    let mut differences = repository.git.differences(from, to).await?;
    differences.retain(|one| one.old.mode != GITLINK && one.new.mode != GITLINK && one.old.object != one.new.object);
    let versions = differences.iter().flat_map(|one| [&one.old, &one.new]).filter(|version| version.exists());
    let read = texts(repository, &versions.map(|version| version.object.clone()).collect::<Vec<_>>()).await?;
    let change = |Difference { path, old, new }: &Difference| Change {
        path: path.to_string(),
        old: read.get(&old.object).cloned(),
        new: read.get(&new.object).cloned(),
    };
    let (changes, programs): (Vec<Change>, _) =
        (differences.iter().map(change).collect(), programs(repository, check, from).await?);
    let commands = changes.iter().filter(|change| changes_the_command(change, &programs, repository));
    let mut found: Vec<String> =
        commands.map(|change| format!("changes what the check runs, in {}", change.path)).collect();
    found.extend(weakened_tests(&changes));
    found.extend(changes.iter().filter_map(|change| committed_secret(change, repository)));
    let concerned = changes.iter().filter(|change| found.iter().any(|finding| finding.contains(&change.path)));
    let digest = digest_of(concerned.map(|change| json!([change.path, change.new])).collect());
    if found.len() > MOST_FINDINGS {
        let rest = found.split_off(MOST_FINDINGS).len();
        found.push(format!("does the like in {rest} more places"));
    }
    Ok((found, digest))
}
