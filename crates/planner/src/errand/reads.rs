//! The calls that list a kind's records, page by page, and the tables that their outputs make.

use std::collections::HashSet;

use indexmap::IndexMap;
use planwright_core::plan::Expr;
use planwright_core::schema::{Shape, Types};
use planwright_core::{pointer, seen};
use serde_json::Value;

use super::error::CompletionError;
use super::service::{Argument, Kind, Lister};
use super::table::{Table, list_in};
use crate::english::{among, split_words};
use crate::lexicon;

/// Past this, the request's filters have to bring the list down to one page.
const MOST_PAGES: usize = 30;
/// For a list that has a limit but no further pages.
const LARGE_LIMIT: f64 = 1000.0;

pub type Args = IndexMap<String, Expr>;

/// An `OWNER/NAME` in the request, which fills the first two arguments of each tool that has them.
#[derive(Clone, Debug, Default)]
pub struct Scope(pub Option<(String, String)>);

impl Scope {
    pub fn value(&self, args: &[Argument], arg: &Argument) -> Option<&str> {
        let (owner, name) = self.0.as_ref()?;
        let is_owner =
            |arg: &Argument| arg.slot.required && among(&arg.slot.label, "owner org organization namespace workspace");
        let is_name = |arg: &Argument| arg.slot.required && among(&arg.slot.label, "repo repository project");
        let has_both = args.iter().any(is_owner) && args.iter().any(is_name);
        [(is_owner(arg), owner), (is_name(arg), name)]
            .into_iter()
            .find(|(is_it, _)| *is_it && has_both)
            .map(|(_, value)| value.as_str())
    }

    pub fn fills(&self, args: &[Argument]) -> bool {
        args.iter().any(|arg| self.value(args, arg).is_some())
    }
}

impl Kind {
    /// The tool that lists these records with no more than the request gives.
    pub fn lister(&self, scope: &Scope) -> Option<&Lister> {
        let can_call = |lister: &&Lister| {
            let open: Vec<_> = lister
                .args
                .iter()
                .filter(|arg| arg.slot.required && scope.value(&lister.args, arg).is_none())
                .collect();
            open.iter().all(|arg| arg.takes_search_words() || arg.paging().is_some()) && open.len() <= 2
        };
        let all = || self.listers.iter().filter(can_call);
        // Records from elsewhere must not be acted on as if they were the named place's.
        let is_scoped = self
            .listers
            .iter()
            .any(|lister| lister.args.iter().any(|arg| arg.slot.required && among(&arg.slot.label, "repo repository")));
        all().find(|lister| scope.fills(&lister.args)).or_else(|| all().next().filter(|_| !is_scoped))
    }
}

impl Lister {
    pub fn paging(&self, role: &str) -> Option<&Argument> {
        self.args.iter().find(|arg| arg.paging() == Some(role))
    }

    pub fn has_pages(&self) -> bool {
        !self.comes_whole() && self.args.iter().any(|arg| arg.paging().is_some())
    }

    /// Its source reads every page, since a call need name no page and no limit.
    fn comes_whole(&self) -> bool {
        self.tool.follows_pages && !self.args.iter().any(|arg| arg.paging().is_some() && arg.slot.required)
    }

    /// The words without which it lists nothing.
    pub fn required_words(&self) -> Option<&Argument> {
        self.args.iter().find(|arg| arg.slot.required && arg.takes_search_words())
    }

    fn page_size(&self) -> Option<f64> {
        let size = self.paging("size")?;
        let words = split_words(&size.slot.description);
        let stated =
            words.windows(2).find(|pair| among(&pair[0], "max maximum most")).and_then(|pair| pair[1].parse().ok());
        let has_next = ["cursor", "page", "offset"].iter().any(|role| self.paging(role).is_some());
        size.slot
            .bounds
            .1
            .or(stated)
            .or((!has_next || size.slot.required).then_some(LARGE_LIMIT))
            .map(|most: f64| most.min(LARGE_LIMIT))
    }

    /// The 20 in "Returns at most 20 results".
    fn stated_cap(&self) -> Option<f64> {
        let words = split_words(&self.tool.description);
        words
            .windows(2)
            .filter(|pair| among(&pair[0], "most max maximum first top to"))
            .find_map(|pair| pair[1].parse().ok())
            .filter(|cap| *cap > 1.0)
    }

    /// The arguments that ask for all records of a kind, in pages as large as can be.
    pub fn widest(&self, kind: &Kind, scope: &Scope) -> Args {
        // One search may list several kinds, and take the name of one.
        let is_kind =
            |choice: &&Value| choice.as_str().is_some_and(|choice| crate::english::stems(choice) == kind.noun);
        let value = |arg: &Argument| -> Option<Value> {
            match arg.paging() {
                Some(_) if self.comes_whole() => None,
                Some("size") => self.page_size().map(|size| (size as i64).into()),
                // With no page, the size would be a limit on all pages together.
                Some("page") if arg.slot.required || self.tool.follows_pages => Some(first_page(arg).into()),
                Some("offset") if arg.slot.required => Some(0.into()),
                _ if let Some(value) = scope.value(&self.args, arg) => Some(value.into()),
                _ if arg.slot.required => Some("".into()),
                _ if arg.slot.types.is_only(Types::BOOLEAN) && arg.slot.label.starts_with("include ") => {
                    Some(true.into())
                }
                _ if let Some(own) = arg.choices.iter().find(is_kind).filter(|_| arg.naming.is("sort")) => {
                    Some(own.clone())
                }
                _ => arg
                    .choices
                    .iter()
                    .find(|choice| choice.as_str().is_some_and(|choice| among(&choice.to_lowercase(), "all any")))
                    .cloned(),
            }
        };
        self.args.iter().filter_map(|arg| Some((arg.name()?.to_owned(), Expr::Literal(value(arg)?)))).collect()
    }

    /// What is known of its records before it is called.
    pub fn known_table(&self, kind: &Kind) -> Option<Table> {
        let schema = self.tool.seen_output.as_ref().or(self.tool.output_schema.as_ref())?;
        let (list, shape) = list_in(&Shape::of(schema), kind).filter(|(_, shape)| !shape.field_names().is_empty())?;
        Some(Table::new(kind, Some(list), &shape, None))
    }
}

fn first_page(arg: &Argument) -> i64 {
    let stated = arg.slot.default.as_ref().and_then(Value::as_i64).or(arg.slot.bounds.0.map(|least| least as i64));
    stated.unwrap_or(i64::from(
        !["0-based", "zero-based", "from 0", "at 0"].iter().any(|words| arg.slot.description.contains(words)),
    ))
}

/// The outputs of the calls that have listed one kind.
pub struct Pages<'a> {
    pub lister: &'a Lister,
    /// The id of the last call's step.
    pub step: String,
    outputs: Vec<Value>,
    /// `None` where an output is itself one record.
    list: Option<Vec<String>>,
}

pub enum Next {
    /// With a `jq` test of the pages that is true once they no longer hold the whole list.
    Nothing(Option<Growth>),
    Page(String, Expr),
    /// The rest cannot be had, or would take too long.
    Cut(Option<Growth>),
}

/// How the last page shows that there are more records.
#[derive(Clone, Debug)]
pub enum Growth {
    Mark(Vec<String>),
    Total(Vec<String>),
    Length(usize),
}

fn at<'v>(output: &'v Value, path: &[String]) -> &'v Value {
    path.iter().fold(output, |value, key| &value[key])
}

/// The path to a field outside the list, whose name is in a class of the lexicon.
fn find(output: &Value, class: &str, depth: usize) -> Option<Vec<String>> {
    let fields = output.as_object()?;
    let own = fields.iter().find(|(key, value)| {
        !value.is_object() && !value.is_array() && lexicon::has(class, &split_words(key).join(" "))
    });
    let inner = || {
        fields
            .iter()
            .filter(|_| depth > 0)
            .find_map(|(key, value)| Some([vec![key.clone()], find(value, class, depth - 1)?].concat()))
    };
    own.map(|(key, _)| vec![key.clone()]).or_else(inner)
}

impl<'a> Pages<'a> {
    pub fn new(lister: &'a Lister, kind: &Kind, step: String, outputs: Vec<Value>) -> Result<Self, CompletionError> {
        let returned =
            |instead: &str| CompletionError::NoRecords { tool: lister.tool.name.clone(), instead: instead.to_owned() };
        let read = |output: Value| match output {
            Value::String(text) if text.trim().is_empty() => Err(returned("nothing")),
            Value::String(text) => seen::data_in(&text).ok_or_else(|| {
                returned(&format!("prose, and no records: {:?}", planwright_core::text::clip(&text, 80)))
            }),
            Value::Array(_) | Value::Object(_) => Ok(output),
            _ => Err(returned("nothing that holds records")),
        };
        let outputs: Vec<Value> = outputs.into_iter().map(read).collect::<Result<_, _>>()?;
        let schema = seen::shape_of(&Value::Array(outputs.clone()));
        let list = list_in(&Shape::of(&schema).element(), kind).map(|(list, _)| list);
        let is_whole = match &list {
            Some(list) => outputs.iter().all(|output| at(output, list).is_array()),
            None => kind.is_people() && lister.required_words().is_some(),
        };
        is_whole.then_some(Self { lister, step, outputs, list }).ok_or_else(|| returned("no list of records"))
    }

    fn of<'v>(&self, output: &'v Value) -> &'v [Value] {
        self.list
            .as_ref()
            .map_or(std::slice::from_ref(output), |list| at(output, list).as_array().map_or(&[], Vec::as_slice))
    }

    fn records(&self) -> Vec<Value> {
        let mut known = HashSet::new();
        self.outputs.iter().flat_map(|output| self.of(output)).filter(|record| known.insert(*record)).cloned().collect()
    }

    pub fn count(&self) -> usize {
        self.outputs.len()
    }

    pub fn table(&self, kind: &Kind) -> Table {
        let records = self.records();
        let known = match self.lister.known_table(kind) {
            Some(known) if records.is_empty() => return Table { count: Some(0), ..known },
            known => known,
        };
        let shape = seen::shape_of(&records.clone().into());
        let mut table = Table::new(kind, self.list.clone(), &Shape::of(&shape).element(), Some(&records));
        // Only the schema has the fields' descriptions, which may say what an id points to.
        for declared in known.into_iter().flat_map(|known| known.fields) {
            if let Some(field) = table.fields.iter_mut().find(|field| field.path == declared.path) {
                field.naming.about = declared.naming.about;
            }
        }
        table
    }

    pub fn next(&self) -> Next {
        let (Some(first), Some(last)) = (self.outputs.first(), self.outputs.last()) else { return Next::Nothing(None) };
        if self.lister.comes_whole() {
            return Next::Nothing(None);
        }
        let (lister, count, length) = (self.lister, self.records().len(), self.of(last).len());
        let is_set =
            |path: &[String]| !matches!(at(last, path), Value::Null | Value::Bool(false)) && at(last, path) != "";
        let mark = find(last, "PAGE_MORE", 2).or_else(|| find(last, "PAGE_NEXT", 2));
        let total = find(last, "PAGE_TOTAL", 2).filter(|path| at(last, path).is_u64());
        // A server may give fewer than it was asked for, so only a page that is shorter than an earlier one is the last.
        let full = if self.outputs.len() > 1 { self.of(first).len() } else { 1 };
        let can_go_on = lister.paging("page").or(lister.paging("offset")).is_some();
        let (has_more, growth) = match (mark, total) {
            (Some(mark), _) => (is_set(&mark), Some(Growth::Mark(mark))),
            (_, Some(total)) => (at(last, &total).as_u64() > Some(count as u64), Some(Growth::Total(total))),
            _ if can_go_on => (length >= full.max(1), Some(Growth::Length(full.max(1)))),
            _ => lister
                .page_size()
                .or_else(|| lister.stated_cap())
                .map_or((false, None), |size| (length >= size as usize, Some(Growth::Length(size as usize)))),
        };
        if !has_more {
            return Next::Nothing(growth);
        }
        let cursor = lister.paging("cursor").zip(find(last, "PAGE_NEXT", 2).filter(|path| is_set(path)));
        let by_cursor = cursor.map(|(arg, path)| {
            (arg, Expr::output(&self.step, path.iter().fold(String::new(), |base, key| pointer::join(&base, key))))
        });
        let by_page = || {
            lister.paging("page").map(|arg| (arg, Expr::Literal((first_page(arg) + self.outputs.len() as i64).into())))
        };
        let by_offset = || lister.paging("offset").map(|arg| (arg, Expr::Literal(count.into())));
        let is_moving = self.outputs.iter().filter(|output| self.of(output) == self.of(last)).count() == 1;
        match by_cursor.or_else(by_page).or_else(by_offset).filter(|_| is_moving && self.outputs.len() < MOST_PAGES) {
            Some((arg, value)) => Next::Page(arg.name().unwrap_or_default().to_owned(), value),
            None => Next::Cut(growth),
        }
    }
}
