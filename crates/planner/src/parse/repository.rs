//! Questions about a git repository.

use super::intent::{Changes, History, Holds, Place, RepositoryQuery, Selection, Source, Sureness};
use super::words::{Found, Words};
use super::{Topic, periods};
use crate::audit::Role;
use crate::english::{among, stems};
use crate::lexicon;
use crate::project::table::only;

/// The branch that the words name: exactly, or by a part of its name that no other has.
pub fn branch(words: &Words<'_>, text: &str) -> Option<String> {
    let made =
        words.context.topics.iter().filter_map(|topic| if let Topic::Branch(name) = topic { Some(name) } else { None });
    let all: Vec<&String> = made.chain(words.context.project.branches()).collect();
    let said = stems(text);
    let in_part =
        || only(all.iter().filter(|name| !said.is_empty() && stems(name).windows(said.len()).any(|part| part == said)));
    all.iter().find(|name| name.eq_ignore_ascii_case(text)).or_else(in_part).map(|name| (*name).clone())
}

pub fn last_branch(words: &Words<'_>) -> Option<String> {
    words
        .context
        .topics
        .iter()
        .rev()
        .find_map(|topic| if let Topic::Branch(name) = topic { Some(name.clone()) } else { None })
}

/// A branch, a tag or a commit, as the match's first part names it.
pub fn revision(words: &Words<'_>, found: &Found) -> Option<String> {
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

/// "Between v1 and v2", "from v1 to v2".
fn take_range(words: &mut Words<'_>) -> Option<String> {
    let mut trial = words.clone();
    let end = if trial.has("between") { "and" } else { "to|until" };
    let range = format!("{}..{}", take_revision(&mut trial, "between|from")?, take_revision(&mut trial, end)?);
    *words = trial;
    Some(range)
}

pub fn take_paths(words: &mut Words<'_>, pattern: &str) -> Vec<String> {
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
    history.revision = take_range(words)
        .or_else(|| take_revision(words, "since|after").map(|old| format!("{old}..HEAD")))
        .or_else(|| take_revision(words, "on|in|of|from|for"));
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
    history.paths = take_paths(
        words,
        "for|of|on|to|in|touching|touched|touch|changed|changing|modified|edited|wrote|committed <place>",
    );
    let is_about_file = !history.paths.is_empty() && words.has("who") && history.count.is_none();
    history.count = history.count.or((is_about_file && end.is_some()).then_some(1));
    history.with_changes = words.strike("CHANGES|FILE", Role::Action);
    let lacks_hashes = words.strike("without|no hash|hashes|sha|shas|id|ids", Role::Operator);
    history.only_messages = (lacks_hashes || words.has("messages|subjects"))
        && !words.has("author|authors|date|dates|hash|hashes|sha|shas|id|ids|who|when")
        && !history.with_changes;
    if lacks_hashes && !history.only_messages {
        return None;
    }
    words.strike("COMMIT_DETAIL|COMMIT", Role::Filler);
    words.strike("this|current? BRANCH", Role::Filler);
    if history.only_counts && history.with_changes {
        return None;
    }
    let is_summed_up = history.only_counts || history.period != Default::default();
    history.is_mine = is_summed_up && history.author.is_none() && words.has("i|i've|my");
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

pub fn take_repository(words: &mut Words<'_>) {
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
