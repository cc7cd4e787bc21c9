//! Questions about a git repository, and changes to it.

use super::intent::{
    Action, Changes, History, Holds, Place, RepositoryChange, RepositoryQuery, Selection, Source, Staging, Sureness,
};
use super::words::{Found, Words};
use super::{Topic, periods, scope};
use crate::audit::Role;
use crate::english::among;
use crate::lexicon;
use crate::project::table::{only, stems};
use crate::request::Kind;

/// The branch that the words name: exactly, or by a part of its name that no other has.
fn branch(words: &Words<'_>, text: &str) -> Option<String> {
    let made =
        words.context.topics.iter().filter_map(|topic| if let Topic::Branch(name) = topic { Some(name) } else { None });
    let all: Vec<&String> = made.chain(words.context.project.branches()).collect();
    let said = stems(text);
    let in_part =
        || only(all.iter().filter(|name| !said.is_empty() && stems(name).windows(said.len()).any(|part| part == said)));
    all.iter().find(|name| name.eq_ignore_ascii_case(text)).or_else(in_part).map(|name| (*name).clone())
}

fn last_branch(words: &Words<'_>) -> Option<String> {
    words
        .context
        .topics
        .iter()
        .rev()
        .find_map(|topic| if let Topic::Branch(name) = topic { Some(name.clone()) } else { None })
}

/// A branch, a tag or a commit, as the match's first part names it.
fn revision(words: &Words<'_>, found: &Found) -> Option<String> {
    let (text, token) = (words.text(&found[0].span), words.token(found[0].span.start));
    let is_labelled = found.span.clone().any(|at| among(words.word(at), "branch tag tagged"));
    let is_hash =
        text.len() >= 6 && text.chars().all(|c| c.is_ascii_hexdigit()) && text.contains(|c: char| c.is_ascii_digit());
    let is_version = text.strip_prefix('v').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let is_usual = among(&token.lower, "main master") || text.starts_with("HEAD") || text.starts_with("origin/");
    let is_word = ["COMMIT", "CHANGES", "NEWEST", "CURRENT", "STAGED", "FILE"]
        .iter()
        .any(|class| lexicon::has(class, &token.lower))
        && !text.starts_with("HEAD")
        || among(&token.lower, "other new previous right");
    let is_word = is_word && branch(words, &text).as_ref() != Some(&text);
    let known = branch(words, &text).filter(|name| {
        name.eq_ignore_ascii_case(&text) || is_labelled || words.places_at(found[0].span.start).is_empty()
    });
    known
        .or((is_hash
            || is_version
            || is_usual
            || is_labelled
                && (token.is_value()
                    || words.context.project.branches().is_empty()
                    || found.span.start < found[0].span.start))
            .then_some(text))
        .filter(|name| !is_word && !name.starts_with('-'))
}

fn take_revision(words: &mut Words<'_>, cue: &str) -> Option<String> {
    words.take_with(&format!("{cue} branch|tag|tagged? <word> branch|tag?"), Role::Value, revision)
}

fn take_paths(words: &mut Words<'_>, pattern: &str) -> Vec<String> {
    let is_sure = |place: &Place| place.sureness > Sureness::Partial || place.written.contains(' ');
    words.take_places(pattern, &is_sure).into_iter().map(|place| place.path).collect()
}

fn history(words: &mut Words<'_>) -> Option<RepositoryQuery> {
    let mut history = History { only_counts: words.strike("COUNT", Role::Operator), ..History::default() };
    history.period = periods::take(words, words.context.today).unwrap_or_default();
    let end = words.take_any(&["(NEWEST|OLDEST) <n>? FEW?", "!NEWEST (in)? <n> NEWEST?"], Role::Operator);
    let is_one =
        words.span.clone().any(|at| words.word(at) == "commit" && !among(words.word(at + 1), "history log messages"))
            || words.has("^ who|when|what")
                && words.has("committed")
                && end.as_ref().is_some_and(|found| among(words.word(found[0].span.start), "last latest"));
    let is_named = words.strike("COMMIT", Role::Action);
    if let Some(found) = &end {
        let few = words.span.clone().find_map(|at| lexicon::meaning("FEW", words.word(at))?.parse().ok());
        history.count = words.count(&found[1]).or(few).or(is_one.then_some(1));
        history.is_oldest = lexicon::has("OLDEST", &words.text(&found[0].span).to_lowercase());
    }
    let text = |words: &Words<'_>, found: &Found| Some(words.text(&found[0].span));
    history.text = words.take_with("whose? message|messages? that? mention|mentions|mentioning|about|containing|contain|contains|matching|with <word> in? message?", Role::Value, |words, found| {
        text(words, found).filter(|_| !lexicon::has("COMMIT_DETAIL", words.word(found[0].span.start)) && !lexicon::has("CHANGES", words.word(found[0].span.start)))
    });
    history.revision = take_revision(words, "on|in|of|from|for");
    history.author =
        ["by <word>", "did|has <word> make|made|commit|committed|write|written|done?", "from <word>", "<word> ' s"]
            .into_iter()
            .find_map(|pattern| {
                words.take_with(pattern, Role::Value, |words, found| {
                    text(words, found).filter(|_| {
                        words.token(found[0].span.start).is_name
                            || pattern.starts_with("by")
                                && words.token(found[0].span.start).is_word()
                                && !lexicon::has("COMMIT_DETAIL", words.word(found[0].span.start))
                    })
                })
            });
    history.paths =
        take_paths(words, "for|of|on|to|in|touching|touched|touch|changed|changing|modified|edited <place>");
    let is_about_file = !history.paths.is_empty() && words.has("who") && history.count.is_none() && end.is_some();
    history.count = history.count.or(is_about_file.then_some(1));
    history.with_changes = words.strike("CHANGES|FILE", Role::Action);
    words.strike("COMMIT_DETAIL|COMMIT", Role::Filler);
    words.strike("this|current? BRANCH", Role::Filler);
    let is_last = history == History { count: Some(1), with_changes: true, ..History::default() };
    (is_named || is_about_file)
        .then(|| if is_last { RepositoryQuery::Commit("HEAD".to_owned()) } else { RepositoryQuery::Log(history) })
}

fn one_commit(words: &mut Words<'_>) -> Option<RepositoryQuery> {
    let is_named = words.strike("commit", Role::Action);
    if words.strike("BEFORE_LAST", Role::Operator) {
        words.strike("CHANGES|COMMIT_DETAIL|FILE", Role::Filler);
        return is_named.then(|| RepositoryQuery::Commit("HEAD~1".to_owned()));
    }
    words.strike("tip|to $", Role::Filler);
    words.strike("^ tip|point|points", Role::Filler);
    let name = take_revision(words, "^")?;
    words.strike("CHANGES|COMMIT_DETAIL", Role::Filler);
    (is_named || branch(words, &name).is_none()).then_some(RepositoryQuery::Commit(name))
}

fn diff(words: &mut Words<'_>) -> Option<RepositoryQuery> {
    let is_unstaged = words.strike("UNSTAGED", Role::Operator);
    let is_uncommitted = words.strike("UNCOMMITTED", Role::Operator);
    let is_staged = words.strike("STAGED", Role::Operator);
    let asks_diff = words.has("diff|diffs|patch|change|changes|edits|compare");
    let is_named = words.strike("CHANGES", Role::Action);
    words.strike("^ how|anything", Role::Filler);
    let only_names = words.strike("FILE name|names?", Role::Operator);
    words.strike("this|current|my BRANCH", Role::Filler);
    let first = take_revision(words, "AGAINST?");
    let second = first.as_ref().and_then(|_| take_revision(words, "AGAINST"));
    words.strike("AGAINST", Role::Filler);
    let paths = take_paths(words, "<place>");
    let changes = match (first, second, is_staged, is_unstaged) {
        (Some(first), Some(second), false, false) => Changes::Between(first, second),
        (Some(first), None, false, false) => Changes::Since(first),
        (None, _, true, false) => Changes::Staged,
        (None, _, false, true) => Changes::Unstaged,
        // "What have I changed?" and "which files are uncommitted?" take in new files, which no diff shows.
        (None, ..) if (only_names || !asks_diff && !is_named) && paths.is_empty() => {
            return (is_named || is_uncommitted).then_some(RepositoryQuery::Status);
        }
        (None, ..) => Changes::Since("HEAD".to_owned()),
        _ => return None,
    };
    (is_named || is_staged || is_unstaged).then_some(RepositoryQuery::Diff { changes, paths, only_names })
}

fn state(words: &mut Words<'_>) -> Option<RepositoryQuery> {
    if words.strike("untracked", Role::Operator) {
        words.strike("FILE|anything", Role::Filler);
        return Some(RepositoryQuery::Untracked);
    }
    if words.strike("tag|tags", Role::Action) {
        return Some(RepositoryQuery::Tags);
    }
    if words.strike("BRANCH name|names?", Role::Action) {
        // Whether there is some branch is seen from the list of all.
        words.span.clone().any(|at| among(words.word(at), "have there")).then(|| {
            words.take_with("NAMED? <word>", Role::Value, |words, found| branch(words, &words.text(&found[0].span)))
        });
        let only_counts = words.strike("COUNT", Role::Operator);
        return Some(if words.strike("CURRENT", Role::Operator) {
            RepositoryQuery::CurrentBranch
        } else {
            RepositoryQuery::Branches { only_counts }
        });
    }
    let is_named = words.strike("STATUS", Role::Action);
    words.strike("anything|FILE", Role::Filler);
    is_named.then_some(RepositoryQuery::Status)
}

fn take_repository(words: &mut Words<'_>) {
    words.context.request.repositories().for_each(|at| words.claim(&(at..at + 1), Role::Place));
    words.strike("in|to|of this|current? git? repo|repository", Role::Place);
}

pub fn query(words: &mut Words<'_>) -> Option<Selection> {
    let is_named = words.has("git|repo|repository|COMMIT|BRANCH|STAGED|UNSTAGED|UNCOMMITTED|diff|untracked")
        && !words.has("^ log|history $");
    take_repository(words);
    words.strike("GIT", Role::Place);
    let query = words.first_of(&[&state, &one_commit, &diff, &history])?;
    words.is_anchored = is_named;
    Some(Selection::new(Source::Repository(query), Holds::Text))
}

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
    let has_staged = words.context.topics.iter().any(|topic| *topic == Topic::Staged);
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
