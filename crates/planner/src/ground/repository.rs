//! Git, through a server's tool where one does just what was asked, and otherwise through the `git` program.

use planwright_core::plan::Expr;

use super::flow::Flow;
use super::graph::{Grounded, literal};
use super::{Graph, Kit, local_folder, operators};
use crate::english::among;
use crate::parse::intent::{Changes, History, RepositoryChange, RepositoryQuery, Staging, Window};

/// An argument, as the last words that its name may have, and its value.
type Argument = (&'static str, Expr);

fn words<'a>(all: impl IntoIterator<Item = &'a str>) -> Vec<Expr> {
    all.into_iter().map(literal).collect()
}

fn after_dashes(paths: &[String]) -> Vec<Expr> {
    words(std::iter::once("--").chain(paths.iter().map(String::as_str)).filter(|_| !paths.is_empty()))
}

impl Graph<'_> {
    /// Calls the server's tool of this name, if it has each argument and needs no other.
    fn through_server(&mut self, name: &str, given: &[Argument]) -> Option<Expr> {
        let tool = self.work.planner.kit().named(name)?;
        let profile = &self.work.index.profiles[tool];
        let mut args: Vec<(&str, Expr)> = Vec::new();
        for (names, value) in given {
            let is_it = |label: &str| label.split(' ').any(|word| among(word, names));
            let mut open =
                profile.slots().iter().filter(|slot| args.iter().all(|(name, _)| *name != &slot.pointer[1..]));
            args.push((
                &open.find(|slot| is_it(&slot.label) && !local_folder(profile, slot))?.pointer[1..],
                value.clone(),
            ));
        }
        let is_met = |slot: &crate::index::Slot| {
            !slot.required || local_folder(profile, slot) || args.iter().any(|(name, _)| *name == &slot.pointer[1..])
        };
        profile.slots().iter().all(is_met).then(|| self.call_at(tool, args, None))
    }

    fn through_program(&mut self, arguments: Vec<Expr>) -> Grounded<Expr> {
        let folder = Some(self.repository()).filter(|folder| *folder != ".").map(|folder| words(["-C", folder]));
        let argv = [vec![literal("git")], folder.unwrap_or_default(), arguments].concat();
        let literals = argv
            .iter()
            .map(|word| if let Expr::Literal(word) = word { Some(word.clone()) } else { None })
            .collect::<Option<Vec<_>>>();
        let argv = literals.map_or(Expr::List(argv), literal);
        self.call("shell_command", vec![("argv", argv)])
            .map_err(|_| "no git tool does that, and the built-in shell is not at hand".to_owned())
    }

    fn git(&mut self, tool: Option<(&str, Vec<Argument>)>, arguments: Vec<Expr>) -> Grounded<Expr> {
        tool.and_then(|(name, given)| self.through_server(name, &given))
            .map_or_else(|| self.through_program(arguments), Ok)
    }

    /// Whether anything is uncommitted, as a value that is true or false.
    pub(super) fn has_changes(&mut self) -> Grounded<Flow> {
        match self.through_program(words(["status", "--porcelain"])) {
            Ok(status) => Ok(Flow::of(status).then(r#"test("\\S")"#, "whether there are any")),
            Err(_) => Ok(Flow::of(self.git(Some(("git status", Vec::new())), Vec::new())?)
                .then(r#"test("nothing to commit") | not"#, "whether there are any")),
        }
    }

    pub(super) fn query_repository(&mut self, query: &RepositoryQuery) -> Grounded<Flow> {
        let output = match query {
            RepositoryQuery::Status => self.git(Some(("git status", Vec::new())), words(["status"])),
            RepositoryQuery::Diff { changes, paths, only_names } => {
                let (tool, revisions) = match changes {
                    Changes::Unstaged => (Some(("git diff unstaged", Vec::new())), Vec::new()),
                    Changes::Staged => (Some(("git diff staged", Vec::new())), vec!["--cached"]),
                    Changes::Since(revision) => {
                        (Some(("git diff", vec![("target", literal(revision.as_str()))])), vec![revision.as_str()])
                    }
                    Changes::Between(first, second) => (None, vec![first.as_str(), second.as_str()]),
                };
                let arguments = words(["diff"].into_iter().chain(only_names.then_some("--name-only")).chain(revisions));
                self.git(tool.filter(|_| paths.is_empty() && !only_names), [arguments, after_dashes(paths)].concat())
            }
            RepositoryQuery::Log(history) => return self.history(history),
            RepositoryQuery::Commit(revision) => {
                self.git(Some(("git show", vec![("revision", literal(revision.as_str()))])), words(["show", revision]))
            }
            RepositoryQuery::Branches { only_counts: true } => {
                return Ok(Flow::of(self.through_program(words(["branch"]))?).then("lines | length", "the count"));
            }
            RepositoryQuery::Branches { .. } => {
                self.git(Some(("git branch", vec![("type", literal("local"))])), words(["branch"]))
            }
            RepositoryQuery::CurrentBranch => self
                .through_program(words(["branch", "--show-current"]))
                .or_else(|_| self.git(Some(("git status", Vec::new())), Vec::new())),
            RepositoryQuery::Untracked => self.through_program(words(["ls-files", "--others", "--exclude-standard"])),
            RepositoryQuery::Tags => self.through_program(words(["tag"])),
        };
        output.map(Flow::of)
    }

    fn history(&mut self, history: &History) -> Grounded<Flow> {
        let History {
            count,
            is_oldest,
            period,
            author,
            is_mine,
            text,
            revision,
            paths,
            with_changes,
            only_counts,
            only_messages,
        } = history;
        let mut arguments: Vec<String> = match (only_counts, with_changes) {
            (true, _) => vec!["rev-list".into(), "--count".into()],
            (false, true) => vec!["log".into(), "--patch".into()],
            (false, false) if *only_messages => vec!["log".into(), "--format=%s".into()],
            (false, false) => vec!["log".into(), "--date=short".into(), "--format=%h %ad %an: %s".into()],
        };
        if *is_oldest && (*with_changes || *only_counts) {
            return Err("name that commit by its hash".to_owned());
        }
        arguments.extend(if *is_oldest {
            Some("--reverse".to_owned())
        } else {
            count.map(|count| format!("--max-count={count}"))
        });
        arguments.extend(period.from.map(|day| format!("--since={day}T00:00:00")));
        arguments.extend(period.until.map(|day| format!("--until={day}T00:00:00")));
        arguments.extend(
            author
                .iter()
                .map(|name| format!("--author={name}"))
                .chain(text.iter().map(|text| format!("--grep={text}"))),
        );
        arguments.extend(
            ["--fixed-strings", "--regexp-ignore-case"]
                .map(str::to_owned)
                .into_iter()
                .filter(|_| author.is_some() || text.is_some() || *is_mine),
        );
        arguments.push(revision.clone().unwrap_or_else(|| "HEAD".to_owned()));
        let is_plain = *history == History { count: *count, only_messages: *only_messages, ..History::default() };
        // A server's log has more than the messages, and serves for them only where there is no shell.
        let is_plain = is_plain && !(*only_messages && Kit::built_in(self.work.index, "shell_command").is_some());
        let tool =
            is_plain.then(|| ("git log", count.map(|count| ("count limit", literal(count))).into_iter().collect()));
        let mut arguments = words(arguments.iter().map(String::as_str));
        if *is_mine {
            let address = Flow::of(self.through_program(words(["var", "GIT_AUTHOR_IDENT"]))?);
            arguments.push(self.finish(address.then(r#""--author=" + match("<.*>").string"#, "you as the author"))?);
        }
        let mut flow = Flow::of(self.git(tool, [arguments, after_dashes(paths)].concat())?);
        if *is_oldest {
            flow.add("lines", "");
            operators::window(&mut flow, Window::First(count.unwrap_or(1)));
        }
        Ok(flow)
    }

    fn stage(&mut self, Staging { paths, except, only_tracked }: &Staging) -> Grounded<Expr> {
        let is_plain = except.is_empty() && !only_tracked && paths.iter().all(|path| !path.contains('*'));
        let all: Vec<String> =
            paths.iter().cloned().chain(except.iter().map(|path| format!(":(exclude){path}"))).collect();
        self.git(
            is_plain.then(|| ("git add", vec![("files paths", literal(paths.clone()))])),
            [words(["add"].into_iter().chain(only_tracked.then_some("--update"))), after_dashes(&all)].concat(),
        )
    }

    fn switch(&mut self, name: Expr) -> Grounded<Expr> {
        self.git(
            Some(("git checkout", vec![("branch target", name.clone())])),
            vec![literal("checkout"), name, literal("--")],
        )
    }

    pub(super) fn change_repository(&mut self, change: &RepositoryChange) -> Grounded<()> {
        let or_ask = |text: &Option<String>, question: &str| {
            text.as_deref().map_or_else(|| Expr::Ask(question.to_owned()), literal)
        };
        match change {
            RepositoryChange::Branch { name, base, switches } => {
                if name.is_none() && *switches {
                    return Err("say what the branch is to be called".to_owned());
                }
                let (name, base) = (or_ask(name, "Which name for the branch?"), base.as_deref().map(literal));
                let given =
                    [("name", name.clone())].into_iter().chain(base.clone().map(|base| ("base start", base))).collect();
                let made = self.git(
                    Some(("git create branch", given)),
                    [literal("branch"), name.clone()].into_iter().chain(base).collect(),
                );
                if *switches { made.and_then(|_| self.switch(name)) } else { made }
            }
            RepositoryChange::Switch(name) => self.switch(literal(name.as_str())),
            RepositoryChange::DeleteBranch(name) => self.through_program(words(["branch", "--delete", name])),
            RepositoryChange::RenameBranch(old, new) => self.through_program(words(["branch", "--move", old, new])),
            RepositoryChange::Merge(name, target) => {
                target.iter().try_for_each(|target| self.switch(literal(target.as_str())).map(drop))?;
                self.through_program(words(["merge", "--no-edit", name]))
            }
            RepositoryChange::Tag(name) => self.through_program(words(["tag", name])),
            RepositoryChange::Stash => self.through_program(words(["stash"])),
            RepositoryChange::Restore(paths) => {
                self.through_program([words(["checkout", "HEAD"]), after_dashes(paths)].concat())
            }
            RepositoryChange::Stage(staging) => self.stage(staging),
            RepositoryChange::Unstage(paths) => self.git(
                paths.is_empty().then(|| ("git reset", Vec::new())),
                [words(["reset", "--quiet"]), after_dashes(paths)].concat(),
            ),
            RepositoryChange::Commit { staging, message } => {
                staging.iter().try_for_each(|staging| self.stage(staging).map(drop))?;
                let message = or_ask(message, "Which message for the commit?");
                // "Commit a.txt" must leave out whatever else was staged before, which only the program can.
                let only: Vec<String> = staging
                    .iter()
                    .flat_map(|staging| {
                        staging
                            .paths
                            .iter()
                            .cloned()
                            .chain(staging.except.iter().map(|path| format!(":(exclude){path}")))
                    })
                    .collect();
                let only = if only == ["."] { Vec::new() } else { only };
                let tool = only.is_empty().then(|| ("git commit", vec![("message", message.clone())]));
                self.git(tool, [vec![literal("commit"), literal("--message"), message], after_dashes(&only)].concat())
            }
        }
        .map(drop)
    }
}
