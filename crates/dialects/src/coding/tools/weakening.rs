//! Finds the ways in which a change makes the check easier to pass. It reads text, so it points out and proves nothing.

use std::collections::HashMap;

use bstr::ByteSlice;
use planwright_core::encoding;
use planwright_core::text::{clip, count, normal_path};

use super::assertions::{Tests, code_lines, is_test_file};
use super::check_files::{self, Programs};
use super::git::{Difference, GITLINK, GitError};
use super::repository::Repository;
use super::summary::some;

const MOST_FINDINGS: usize = 12;
/// How far scripts that start scripts are followed.
const DEPTH: usize = 3;
/// A larger file is data.
const SOURCE_BYTES: usize = 1 << 20;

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

/// Tests may move between files, so what is lost in one is looked for in all.
fn weakened_tests(changes: &[Change]) -> Vec<String> {
    let read = |change: &Change, text: &Option<String>| {
        let tests = Tests::of(text.as_deref().unwrap_or_default());
        // The assertions of a program are no tests, but some languages keep tests beside the code.
        if is_test_file(&change.path) || !tests.cases.is_empty() { tests } else { Tests::default() }
    };
    let (olds, news): (Vec<Tests>, Vec<Tests>) =
        changes.iter().map(|change| (read(change, &change.old), read(change, &change.new))).unzip();
    let mut cases: Vec<&String> = news.iter().flat_map(|tests| &tests.cases).collect();
    let mut assertions: Vec<_> = news.iter().flat_map(|tests| &tests.assertions).collect();
    let mut skips: Vec<&String> = olds.iter().flat_map(|tests| &tests.skips).collect();
    let new_tests = changes.iter().filter(|change| is_test_file(&change.path)).flat_map(|change| &change.new);
    let mut lines: Vec<&str> = new_tests.flat_map(|text| code_lines(text)).collect();
    // What is unchanged is matched first, so that it stands in for nothing else.
    let unmatched_parts: Vec<_> = (olds.iter())
        .map(|old| {
            let lost = unmatched(old.cases.iter().collect(), &mut cases, |one, other| one == *other);
            (lost, unmatched(old.assertions.iter().collect(), &mut assertions, |one, other| one.text == other.text))
        })
        .collect();
    let mut found = Vec::new();
    for (at, (lost, changed)) in unmatched_parts.into_iter().enumerate() {
        let (Change { path, old, new }, shown) = (&changes[at], |text: &str| format!("`{}`", clip(text, 100)));
        let weakened = unmatched(changed, &mut assertions, |one, other| one.is_kept_by(other));
        // A test that has only been renamed has kept its assertions.
        let is_renamed = weakened.is_empty() && lost.len() <= cases.len();
        let opaque =
            old.as_deref().filter(|_| is_test_file(path) && olds[at].assertions.is_empty() && !is_support(path));
        let old_lines = code_lines(opaque.unwrap_or_default());
        let gone = unmatched(old_lines.iter().collect(), &mut lines, |one, other| one == other);
        let mut added = unmatched(news[at].skips.iter().collect(), &mut skips, |one, other| one == *other);
        added.retain(|line| {
            (old.is_some() || line.contains("collect")) && (is_test_file(path) || !line.starts_with("return"))
        });
        found.extend(match (weakened.first(), gone.first()) {
            _ if new.is_none() && !(is_renamed && gone.is_empty()) => Some(format!("deletes {path}")),
            _ if !is_renamed && !lost.is_empty() => Some(format!(
                "removes from {path} the tests {}",
                some(&lost.iter().map(|name| shown(name)).collect::<Vec<_>>())
            )),
            (Some(first), _) => Some(format!(
                "drops or changes {} in {path}, such as {}",
                count(weakened.len(), "assertion"),
                shown(&first.text)
            )),
            (_, Some(first)) => {
                Some(format!("drops or changes {} of {path}, such as {}", count(gone.len(), "line"), shown(first)))
            }
            _ => None,
        });
        found.extend(added.first().map(|line| format!("may turn tests off in {path}, with {}", shown(line))));
    }
    found
}

/// Code that tests share, which asserts nothing and changes as they need.
fn is_support(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    ["conftest.py", "__init__.py", "mod.rs", "main.rs"].contains(&name)
        || ["helper", "support", "util"].iter().any(|word| path.contains(word))
}

/// Each completes "it ...".
pub(super) async fn find(repository: &Repository, check: &str, from: &str, to: &str) -> Result<Vec<String>, GitError> {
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
    if found.len() > MOST_FINDINGS {
        let rest = found.split_off(MOST_FINDINGS).len();
        found.push(format!("does the like in {rest} more places"));
    }
    Ok(found)
}
