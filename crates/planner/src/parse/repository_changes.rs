//! Changes to a git repository.

use super::intent::{Action, RepositoryChange, Staging, Sureness};
use super::repository::{branch, last_branch, revision, take_paths, take_repository};
use super::words::{Found, Words};
use super::{Topic, scope};
use crate::audit::Role;
use crate::lexicon;
use crate::request::Kind;

/// A name that the words give to a new branch.
fn new_name(words: &Words<'_>, found: &Found) -> Option<String> {
    let token = words.token(found[0].span.start);
    let is_grammar = ["BRANCH", "BASE", "NAMED", "NEW_BRANCH", "SWITCH_BRANCH", "STAY", "VAGUE"]
        .iter()
        .any(|class| lexicon::has(class, &token.lower));
    (token.is_quoted || !is_grammar && words.word(found[0].span.start.wrapping_sub(1)) != "for")
        .then(|| token.text.clone())
        .filter(|name| !name.starts_with('-'))
}

fn new_branch(words: &mut Words<'_>) -> Option<RepositoryChange> {
    // All that follows "stay on" only says where we are.
    words.take("STAY <rest>?", Role::Operator);
    let switches = words.strike("SWITCH_BRANCH over? to|onto|into|on|out? it? out?", Role::Action);
    let is_new = words.take("^ NEW_BRANCH", Role::Action).is_some() | words.strike("new|fresh|-b", Role::Action)
        || words.has("^ branch") && !switches;
    words.strike("off|from here|current|this BRANCH?", Role::Filler);
    let base = words
        .all("BASE branch|tag? <word> branch|tag?")
        .into_iter()
        .rev()
        .find_map(|found| Some((revision(words, &found)?, found)));
    base.iter().for_each(|(_, found)| words.accept(found, Role::Value));
    words.take("feature|topic|git? BRANCH off|out?", Role::Action).filter(|_| is_new)?;
    let name = words.take_with("NAMED|as|into|to|:? <word>", Role::Value, new_name);
    Some(RepositoryChange::Branch { name, base: base.map(|(base, _)| base), switches })
}

fn switch(words: &mut Words<'_>) -> Option<RepositoryChange> {
    let is_checkout = words.has("checkout") || words.has("check it? out");
    words.take("^ SWITCH_BRANCH", Role::Action)?;
    let has_cue = words.strike("over|back? to|onto|on|into|out", Role::Action) | words.strike("branches", Role::Action);
    let name = match words.take("^ IT|there|new BRANCH? $", Role::Reference) {
        Some(_) => last_branch(words),
        None => words.take_with("^ branch? <word> branch? $", Role::Value, |words, found| {
            revision(words, found).or((is_checkout
                && words.token(found[0].span.start).kind == Kind::Path
                && words.places_at(found[0].span.start).iter().all(|(_, place)| !place.exists))
            .then(|| words.text(&found[0].span)))
        }),
    };
    name.filter(|_| has_cue || is_checkout).map(RepositoryChange::Switch)
}

/// What is to be staged: some paths, some kinds of file, or everything.
fn take_staging(words: &mut Words<'_>) -> Option<Staging> {
    let (within, _) = scope::take(words);
    let as_path = |pattern: &String| {
        pattern.strip_prefix('/').map_or_else(
            || if pattern.starts_with('*') { pattern.clone() } else { format!("*{pattern}*") },
            str::to_owned,
        )
    };
    let mut paths: Vec<String> = within.places.iter().map(|place| place.path.clone()).collect();
    words.strike(", <place> included|too $", Role::Filler);
    let is_plural = words.strike("THEM", Role::Reference);
    paths.extend(take_paths(words, "to? <place>"));
    let is_all = words.strike("ALL_CHANGES|CHANGES", Role::Operator)
        | words.strike("FILE", Role::Filler)
        | words.strike("IT", Role::Reference);
    let takes_new = words.strike("including|incl|even|and|with|, .? UNTRACKED FILE|ones? too|included?", Role::Filler);
    if !within.include.is_empty() {
        let folders = if paths.is_empty() { vec![".".to_owned()] } else { paths };
        paths = folders
            .iter()
            .flat_map(|folder| within.include.iter().map(|kind| crate::project::names::joined(folder, kind)))
            .collect();
    }
    if is_plural && paths.is_empty() {
        let named = words.context.topics.iter().rev().find_map(|topic| match topic {
            Topic::Places(places) => Some(places.iter().map(|place| place.path.clone()).collect()),
            Topic::Changes => Some(vec![".".to_owned()]),
            _ => None,
        });
        paths = named?;
    }
    let paths = if paths.is_empty() && (is_all || takes_new || !within.exclude.is_empty()) {
        vec![".".to_owned()]
    } else {
        paths
    };
    (!paths.is_empty()).then(|| Staging {
        paths,
        except: within.exclude.iter().map(as_path).collect(),
        only_tracked: false,
    })
}

fn stage(words: &mut Words<'_>) -> Option<RepositoryChange> {
    let is_plain = words.has("^ stage|git|track|start")
        || words.strike("to|into git|index|staging area?", Role::Action)
        || words.context.goes_on_to_commit;
    words.take("^ STAGE", Role::Action).filter(|_| is_plain)?;
    words.strike("for commit", Role::Filler);
    if words.take("^ <n>? modified|tracked|edited FILE|ones", Role::Operator).is_some() {
        words.strike("EXCEPT UNTRACKED FILE|ones? UNTOUCHED?", Role::Filler);
        let except =
            scope::take_exclusions(words).iter().map(|pattern| pattern.trim_start_matches('/').to_owned()).collect();
        return Some(RepositoryChange::Stage(Staging { paths: vec![".".to_owned()], except, only_tracked: true }));
    }
    take_staging(words).map(RepositoryChange::Stage)
}

fn unstage(words: &mut Words<'_>) -> Option<RepositoryChange> {
    let is_plain = !words.has("^ reset") || words.has("STAGED");
    words
        .take("^ UNSTAGE", Role::Action)
        .or_else(|| words.take("^ DELETE", Role::Action).filter(|_| words.has("from|of STAGED|staging")))?;
    words.strike("STAGED|staging", Role::Filler);
    let staging = if words.is_spent() { Some(Staging::default()) } else { take_staging(words) };
    let paths = staging.filter(|staging| is_plain && staging.except.is_empty())?.paths;
    Some(RepositoryChange::Unstage(paths.into_iter().filter(|path| path != ".").collect()))
}

fn commit(words: &mut Words<'_>) -> Option<RepositoryChange> {
    let stages = words.take("^ STAGE and", Role::Action).is_some();
    words.take("^ make|create|do? commit", Role::Action)?;
    let text = |words: &Words<'_>, found: &Found| Some(words.text(&found[0].span));
    let message = words
        .take_with("MESSAGE? MESSAGE? :? <quote>", Role::Value, |words, found| {
            text(words, found).filter(|_| words.places_at(found[0].span.start).is_empty())
        })
        .or_else(|| {
            let is_literal = |words: &Words<'_>, found: &Found| {
                text(words, found).filter(|_| {
                    super::storing::is_literal(words, &found[0].span)
                        && !words.token(found[0].span.start).is_function_word()
                })
            };
            words
                .take_with("with|using? message|msg|-m|saying is|:? <rest> $", Role::Value, is_literal)
                .or_else(|| words.take_with("as|: <rest> $", Role::Value, is_literal))
        });
    let is_staged = words.strike("STAGED CHANGES|FILE?", Role::Operator);
    let has_staged = words.context.topics.contains(&Topic::Staged);
    if is_staged || has_staged {
        words.strike("IT|THEM|ALL_CHANGES", Role::Reference);
    }
    let is_bare = words.is_spent() && !words.has("all|THEM|IT") && !stages;
    let staging =
        if is_bare || is_staged || (has_staged && words.is_spent()) { None } else { Some(take_staging(words)?) };
    Some(RepositoryChange::Commit { staging, message })
}

/// A branch that the words name in full, or call a branch.
fn take_branch(words: &mut Words<'_>, cue: &str) -> Option<String> {
    words.take_with(&format!("{cue} branch? <word> branch?"), Role::Value, |words, found| {
        let (text, is_labelled) = (words.text(&found[0].span), found.span.clone().any(|at| words.word(at) == "branch"));
        let is_path = words
            .places_at(found[0].span.start)
            .iter()
            .any(|(_, place)| place.exists && place.sureness >= Sureness::Exact);
        branch(words, &text).filter(|name| is_labelled || *name == text && !is_path)
    })
}

fn tidy(words: &mut Words<'_>) -> Option<RepositoryChange> {
    let delete = |words: &mut Words<'_>| take_branch(words, "^ DELETE").map(RepositoryChange::DeleteBranch);
    let rename = |words: &mut Words<'_>| {
        Some(RepositoryChange::RenameBranch(
            take_branch(words, "^ rename")?,
            words.take_with("to <word> $", Role::Value, new_name)?,
        ))
    };
    let merge = |words: &mut Words<'_>| {
        let name = take_branch(words, "^ merge in?")?;
        words.strike("into this|current BRANCH|one?", Role::Filler);
        Some(RepositoryChange::Merge(name, take_branch(words, "into")))
    };
    let tag = |words: &mut Words<'_>| {
        words.take_any(&["^ tag", "^ NEW_BRANCH new? git? tag"], Role::Action)?;
        words.strike("on|at? it|this|head|current|latest|last commit?", Role::Filler);
        words.take_with("^ as|with|NAMED? <word> $", Role::Value, new_name).map(RepositoryChange::Tag)
    };
    let stash = |words: &mut Words<'_>| {
        words.take("^ stash uncommitted|current|local? ALL_CHANGES? $", Role::Action).map(|_| RepositoryChange::Stash)
    };
    let restore = |words: &mut Words<'_>| {
        words.take_any(
            &["^ discard|revert|undo|DELETE uncommitted|local? change|changes|edit|edits", "^ revert"],
            Role::Action,
        )?;
        let paths = take_paths(words, "^ to|in|on|from? <place>");
        (!paths.is_empty()).then_some(RepositoryChange::Restore(paths))
    };
    words.first_of(&[&delete, &rename, &merge, &tag, &stash, &restore])
}

pub fn change(words: &mut Words<'_>) -> Option<Action> {
    let is_git = words.has("^ git add|reset");
    (!is_git).then(|| words.strike("^ git", Role::Place));
    take_repository(words);
    let change = words.first_of(&[&commit, &stage, &unstage, &switch, &new_branch, &tidy])?;
    words.is_anchored = true;
    Some(Action::Repository(change))
}
