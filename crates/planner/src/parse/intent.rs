//! What a clause means, before any tool is chosen for it.

use std::sync::Arc;

use jiff::civil::{Date, Time};
use planwright_core::compare::Op;
use serde_json::Value;

use crate::project::settings::Assignment;
use crate::project::table::Table;

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Show(Selection),
    Store {
        content: Content,
        files: Vec<Place>,
        position: Position,
    },
    /// With no `to`, a person is asked.
    Transfer {
        files: Selection,
        to: Option<Destination>,
        keeps: bool,
        overwrites: bool,
    },
    Delete(Selection),
    MakeFolders(Vec<Place>),
    Replace {
        old: String,
        new: String,
        scope: Scope,
        whole_word: bool,
        ignores_case: bool,
    },
    Set {
        file: Place,
        assignment: Assignment,
        value: Option<String>,
    },
    /// Removes the lines, or with a replacement changes them.
    EditLines {
        scope: Scope,
        lines: Lines,
        replacement: Option<String>,
    },
    /// The file is left with the lines that the selection gives.
    Rewrite {
        file: Place,
        kept: Selection,
    },
    RemoveKey {
        file: Place,
        assignment: Assignment,
    },
    Repository(RepositoryChange),
    Database(DatabaseChange),
    Notes(NoteChange),
}

/// How surely some words name a place, from the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sureness {
    /// They give a part of its name, or only its kind.
    Partial,
    /// They give its name in another form: "the changelog".
    Guessed,
    /// A plain word that is a path of the project.
    Exact,
    /// They can be nothing but a path.
    #[default]
    Spelt,
}

/// A file or a folder.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    pub path: String,
    /// The path as the request has it, before it was matched against the project.
    pub written: String,
    pub is_folder: bool,
    pub exists: bool,
    pub is_ignored: bool,
    pub sureness: Sureness,
    /// All that the words could mean, if that is more than one.
    pub rivals: Vec<String>,
    /// For a file that an earlier step will make, the one that has its text now.
    pub copy_of: Option<String>,
}

impl Place {
    /// Where its text can be looked at while planning.
    pub fn original(&self) -> &str {
        self.copy_of.as_deref().unwrap_or(&self.path)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Destination {
    Path(String),
    Folder(String),
    /// Each file stays where it is, with this extension.
    Extension(String),
}

/// Which files are looked at. With no places, it is the whole project.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope {
    pub places: Vec<Place>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub depth: Option<usize>,
    pub ignored: bool,
}

impl Scope {
    pub fn of(place: Place) -> Self {
        Self { places: vec![place], ..Self::default() }
    }

    /// The file, if the scope is one file and no more.
    pub fn file(&self) -> Option<&Place> {
        match &self.places[..] {
            [only] if !only.is_folder => Some(only),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    /// The text itself, or what a person would call the pattern.
    pub text: String,
    pub pattern: Option<String>,
}

impl Term {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), pattern: None }
    }

    pub fn regex(&self) -> String {
        self.pattern.clone().unwrap_or_else(|| regex::escape(&self.text))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Search {
    pub terms: Vec<Term>,
    /// Each term must be there, and not just any.
    pub needs_all: bool,
    pub ignores_case: bool,
    pub whole_word: bool,
}

impl Search {
    pub fn of(term: Term) -> Self {
        Self { terms: vec![term], ..Self::default() }
    }

    /// A pattern for a line that has any of the terms.
    pub fn regex(&self) -> String {
        let any = self.terms.iter().map(Term::regex).collect::<Vec<_>>().join("|");
        let any = if self.whole_word { format!(r"\b(?:{any})\b") } else { any };
        if self.ignores_case { format!("(?i){any}") } else { any }
    }

    pub fn in_words(&self) -> String {
        self.terms.iter().map(|term| term.text.as_str()).collect::<Vec<_>>().join(if self.needs_all {
            " and "
        } else {
            " or "
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Entries {
    Files,
    Folders,
    Both,
}

/// What is wanted of a search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Findings {
    Lines,
    /// One for each time that a term occurs, though that be twice on a line.
    Occurrences,
    Files,
    FilesWithout,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// The paths themselves.
    Named(Vec<Place>),
    Listing(Scope, Entries),
    Matches(Scope, Search, Findings),
    Text(Vec<Place>),
    /// The value that these keys lead to in a JSON, TOML, YAML or CSV file.
    Data(Place, Vec<String>),
    /// The output of an earlier clause.
    Earlier(usize, Holds),
    Command(Command),
    Repository(RepositoryQuery),
    Database(DatabaseQuery),
    Notes(Option<String>),
    /// The time now in each zone.
    Clock(Vec<String>),
    Conversion {
        time: Time,
        from: String,
        to: Vec<String>,
    },
}

/// What an output is, as far as the planner knows.
#[derive(Clone, Debug, PartialEq)]
pub enum Holds {
    Paths,
    /// A search's `{path, line, text}`.
    Hits,
    Lines,
    Records(Option<Arc<Table>>),
    Text,
    Value,
    /// It comes from a tool that the grammar knows nothing of.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Whole,
    Start,
    End,
    Any,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    Number(Op, f64),
    /// Texts compare by their spelling, which is right for dates too.
    Text(Op, String),
    /// The text is at that part of the value, whatever its case.
    Has(Part, String),
    /// A regular expression, and what a person would call it.
    Matches(String, String),
    Blank,
    True,
    /// Some row of this CSV file has it in that column.
    Among(Place, String),
}

/// Keeps the elements whose field passes any of the tests. The empty field is the element itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub field: String,
    pub any_of: Vec<Test>,
    pub is_negated: bool,
}

impl Filter {
    pub fn new(field: &str, test: Test) -> Self {
        Self { field: field.to_owned(), any_of: vec![test], is_negated: false }
    }

    pub fn negated_if(self, is_negated: bool) -> Self {
        Self { is_negated: self.is_negated != is_negated, ..self }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    /// After a grouping, the empty field is each group's summary.
    pub field: String,
    pub is_numeric: bool,
    pub descends: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Window {
    First(usize),
    Last(usize),
    /// From 1, with both ends.
    Range(usize, usize),
    /// The first in the order, and all that tie with it.
    Best,
    /// From 1, to the end.
    From(usize),
    AllButLast(usize),
    AllButBest,
}

impl Window {
    /// All that it leaves out, if that is in one piece.
    pub fn rest(self) -> Option<Self> {
        match self {
            Self::First(count) | Self::Range(1, count) => Some(Self::From(count + 1)),
            Self::Last(count) => Some(Self::AllButLast(count)),
            Self::Best => Some(Self::AllButBest),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Summary {
    Count,
    Sum(String),
    Mean(String),
    Median(String),
    /// The names of the fields.
    Keys,
    KeyCount,
}

impl Summary {
    /// By its meaning in the lexicon.
    pub fn named(kind: &str, field: String) -> Self {
        match kind {
            "sum" => Self::Sum(field),
            "mean" => Self::Mean(field),
            _ => Self::Median(field),
        }
    }
}

/// Some things, and what is done to narrow them down, in the order of the fields.
#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    pub source: Source,
    /// What the source yields.
    pub holds: Holds,
    pub filters: Vec<Filter>,
    /// The summary is made for each value of this field.
    pub group: Option<String>,
    pub order: Option<Order>,
    pub window: Option<Window>,
    pub columns: Vec<String>,
    pub is_distinct: bool,
    pub summary: Option<Summary>,
    /// The request said "the", so that a change must find exactly one.
    pub is_single: bool,
    /// The text of the selected files is wanted, and not their paths.
    pub opens: bool,
}

impl Selection {
    pub fn new(source: Source, holds: Holds) -> Self {
        let (filters, columns) = (Vec::new(), Vec::new());
        let (group, order, window, summary) = (None, None, None, None);
        Self {
            source,
            holds,
            filters,
            group,
            order,
            window,
            columns,
            is_distinct: false,
            summary,
            is_single: false,
            opens: false,
        }
    }

    /// Whether it is all that its source yields.
    pub fn is_plain(&self) -> bool {
        *self == Self { is_single: self.is_single, ..Self::new(self.source.clone(), self.holds.clone()) }
    }

    /// What it yields once it has been narrowed down.
    pub fn yields(&self) -> Holds {
        match (&self.holds, &self.columns[..]) {
            _ if self.group.is_some() => Holds::Records(None),
            _ if self.summary == Some(Summary::Keys) => Holds::Lines,
            _ if self.summary.is_some() => Holds::Value,
            _ if self.opens => Holds::Text,
            (Holds::Paths | Holds::Hits, [only]) if only == "path" => Holds::Paths,
            (_, [_]) => Holds::Lines,
            (_, [_, ..]) => Holds::Records(None),
            (Holds::Text, []) if !self.is_plain() => Holds::Lines,
            (holds, []) => holds.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Given(String),
    Of(Box<Selection>),
    /// The request does not say.
    Open,
}

impl Content {
    pub fn of(selection: Selection) -> Self {
        Self::Of(Box::new(selection))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Position {
    /// In place of all that the file holds.
    Whole,
    Start,
    End,
    /// So that the text becomes this line.
    Line(usize),
    Before(String),
    After(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Lines {
    /// From 1, or from -1 at the end.
    Numbered(i64, i64),
    Matching {
        search: Search,
        all: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// A line for the shell, and the folder to run it in.
    Line(String, Option<String>),
    Words(Vec<String>),
    /// The differences between two files.
    Comparison(String, String),
}

/// Days from one to another. The end is the first day that is left out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Period {
    pub from: Option<Date>,
    pub until: Option<Date>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Changes {
    Unstaged,
    Staged,
    /// Between a revision and the working tree.
    Since(String),
    Between(String, String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    pub count: Option<usize>,
    pub is_oldest: bool,
    pub period: Period,
    pub author: Option<String>,
    /// The author is whoever git is set up for.
    pub is_mine: bool,
    pub text: Option<String>,
    pub revision: Option<String>,
    pub paths: Vec<String>,
    pub with_changes: bool,
    pub only_counts: bool,
    pub only_messages: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RepositoryQuery {
    Status,
    Diff { changes: Changes, paths: Vec<String>, only_names: bool },
    Log(History),
    Commit(String),
    Branches { only_counts: bool },
    CurrentBranch,
    Untracked,
    Tags,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RepositoryChange {
    Branch {
        name: Option<String>,
        base: Option<String>,
        switches: bool,
    },
    Switch(String),
    /// Git refuses one that has not been merged.
    DeleteBranch(String),
    RenameBranch(String, String),
    /// A branch, and the one to switch to first, if any.
    Merge(String, Option<String>),
    Tag(String),
    Stash,
    /// Throws away the uncommitted changes to these paths.
    Restore(Vec<String>),
    Stage(Staging),
    /// With no paths, everything.
    Unstage(Vec<String>),
    /// What is staged first, if anything.
    Commit {
        staging: Option<Staging>,
        message: Option<String>,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Staging {
    pub paths: Vec<String>,
    pub except: Vec<String>,
    /// New files stay out.
    pub only_tracked: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum DatabaseQuery {
    Tables,
    Columns(String),
    Rows(String),
    Statement(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum DatabaseChange {
    Statement(String),
    Create { table: String, columns: Vec<(String, &'static str)> },
    Insert { table: String, values: Vec<(String, Value)> },
    Update { table: String, values: Vec<(String, Value)>, filters: Vec<Filter> },
    Delete { table: String, filters: Vec<Filter> },
}

#[derive(Clone, Debug, PartialEq)]
pub enum NoteChange {
    Add { name: String, kind: Option<String>, facts: Vec<String> },
    Forget { name: String, fact: Option<String> },
    Link { from: String, relation: Option<String>, to: String },
    Unlink { from: String, to: String },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Check {
    Any(Selection),
    /// The selection's number passes every filter. For an outside tool's output, `field` has the words for a part of it.
    Number {
        of: Selection,
        field: Vec<String>,
        filters: Vec<Filter>,
    },
    Contains(Selection, Search),
    Exists(Place),
    /// The steps before went well, or this command does.
    Succeeds(Option<Command>),
    /// The words name a true-or-false part of an outside tool's output.
    Flag(Selection, Vec<String>),
    /// No test can tell, so a person is asked.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub check: Check,
    pub must_hold: bool,
}
