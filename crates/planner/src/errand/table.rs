//! The records of one kind: their fields, what each field holds, and which other kind it points to.

use std::collections::HashSet;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::strtime;
use jiff::tz::{Offset, TimeZone};
use planwright_core::output::text_of;
use planwright_core::schema::{Shape, Types};
use planwright_core::seen;
use serde_json::Value;

use super::naming::{self, Naming, closeness};
use super::service::{Action, Argument, Kind, Service};
use crate::english::{split_words, stems};

const DEEPEST: usize = 3;
/// A longer text is prose, which a request does not name a record by.
const NAME_CHARS: usize = 120;

#[derive(Clone, Debug, PartialEq)]
pub enum Holds {
    Key,
    /// What tells one record from the others: a title, a name, a code.
    Name,
    /// One of a few values that many records share.
    Category,
    Prose,
    Address,
    Number,
    Flag,
    Time(Form),
}

/// How a time is written.
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Text(String),
    /// So many for each second since 1970.
    Count(i64),
}

impl Form {
    pub fn has_clock(&self) -> bool {
        !matches!(self, Self::Text(form) if !form.contains("%H"))
    }

    /// The time as it is written, whatever its zone.
    pub fn read(&self, value: &Value) -> Option<DateTime> {
        match self {
            Self::Text(form) => {
                let by_form = || strtime::parse(form, value.as_str()?).ok()?.to_datetime().ok();
                by_form().or_else(|| value.as_str()?.get(..19)?.parse().ok())
            }
            Self::Count(scale) => Some(Offset::UTC.to_datetime(Timestamp::from_second(value.as_i64()? / scale).ok()?)),
        }
    }

    /// A time on the user's clock, as a tool wants it.
    pub fn write(&self, time: DateTime, zone: &TimeZone) -> Option<Value> {
        let zoned = time.to_zoned_datetime(zone.clone()).ok()?;
        Some(match self {
            Self::Text(form) if form.ends_with(['Z', 'T']) => {
                strtime::format(form, &zoned.with_time_zone(TimeZone::UTC)).ok()?.into()
            }
            Self::Text(form) => strtime::format(form, &zoned).ok()?.into(),
            Self::Count(scale) => (zoned.timestamp().as_second() * scale).into(),
        })
    }

    /// Whether it names an instant, and not a time on the user's own clock.
    pub fn has_zone(&self) -> bool {
        !matches!(self, Self::Text(form) if !form.ends_with(['Z', 'z', 'T']))
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    /// The keys that lead to it. An empty one stands for each element of a list.
    pub path: Vec<String>,
    pub naming: Naming,
    pub holds: Holds,
    /// For each record, its values. Blanks are left out.
    pub cells: Vec<Vec<Value>>,
    /// For each record, its time as it is written, if the field holds times.
    pub times: Vec<Option<DateTime>>,
    /// Each value that it holds or may hold, with its stems.
    pub values: Vec<(Value, Vec<String>)>,
    /// It belongs to a whole other record that this one has inside it.
    pub is_embedded: bool,
    /// The kind and the field that its values are found in.
    pub link: Option<(usize, usize)>,
}

impl Field {
    pub fn is_in_list(&self) -> bool {
        self.path.iter().any(String::is_empty)
    }

    pub fn label(&self) -> String {
        split_words(&self.path.join(" ")).join(" ")
    }

    pub fn form(&self) -> Option<&Form> {
        if let Holds::Time(form) = &self.holds { Some(form) } else { None }
    }

    pub fn has_blanks(&self) -> bool {
        self.cells.iter().any(Vec::is_empty)
    }

    fn last_key(&self) -> Vec<String> {
        stems(self.path.iter().rfind(|key| !key.is_empty()).map_or("", String::as_str))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub fields: Vec<Field>,
    /// `None` where only the shape is known.
    pub count: Option<usize>,
    /// The keys that lead from the tool's output to the list. `None` if the output is itself one record.
    pub list: Option<Vec<String>>,
    /// There are more records than were read.
    pub is_cut: bool,
}

/// Where an output has its records: its one list of objects, or the one that is named after the kind.
pub fn list_in<'a>(shape: &Shape<'a>, kind: &Kind) -> Option<(Vec<String>, Shape<'a>)> {
    let mut level = vec![(Vec::new(), shape.clone())];
    for _ in 0..DEEPEST {
        let is_records = |shape: &Shape<'_>| {
            shape.types.overlaps(Types::ARRAY)
                && shape.types != Types::ANY
                && shape.element().types.overlaps(Types::OBJECT)
        };
        let lists: Vec<_> = level.iter().filter(|(_, shape)| is_records(shape)).collect();
        let is_named = |path: &[String]| path.last().is_some_and(|key| stems(key).last() == kind.noun.last());
        let filled = || lists.iter().find(|(_, shape)| !shape.element().field_names().is_empty());
        if let Some((path, shape)) = lists.iter().find(|(path, _)| is_named(path)).or_else(filled).or(lists.first()) {
            return Some((path.clone(), shape.element()));
        }
        let children = |(path, shape): &(Vec<String>, Shape<'a>)| {
            let child = |name: &str| ([&path[..], &[name.to_owned()]].concat(), shape.child_or_any(name));
            shape.field_names().into_iter().map(child).collect::<Vec<_>>()
        };
        level = level.iter().flat_map(children).collect();
    }
    None
}

fn leaves<'a>(shape: &Shape<'a>, path: &[String], found: &mut Vec<(Vec<String>, Shape<'a>)>) {
    let below = |key: &str| [path, &[key.to_owned()]].concat();
    if shape.types != Types::ANY && shape.types.overlaps(Types::ARRAY) {
        leaves(&shape.element(), &below(""), found);
    } else if shape.field_names().is_empty() {
        found.push((path.to_vec(), shape.clone()));
    } else if path.iter().filter(|key| !key.is_empty()).count() < DEEPEST {
        shape.field_names().into_iter().for_each(|name| leaves(&shape.child_or_any(name), &below(name), found));
    }
}

fn cell(record: &Value, path: &[String]) -> Vec<Value> {
    match path.split_first() {
        None if record.is_null() || record == "" || record.is_object() => Vec::new(),
        None => vec![record.clone()],
        Some((key, rest)) if key.is_empty() => {
            record.as_array().into_iter().flatten().flat_map(|item| cell(item, rest)).collect()
        }
        Some((key, rest)) => cell(&record[key], rest),
    }
}

fn holds(naming: &Naming, last: &[String], shape: &Shape<'_>, values: &[&Value], distinct: usize) -> Holds {
    let all = |test: &dyn Fn(&Value) -> bool| !values.is_empty() && values.iter().all(|value| test(value));
    let texts = || values.iter().filter_map(|value| value.as_str());
    let is_only = |types: Types| shape.types.overlaps(types) && !shape.types.overlaps(Types::STRING);
    let speaks_of_time = ["made", "changed", "due", "end", "start"].iter().any(|group| naming.is(group))
        || last.iter().any(|word| crate::english::among(word, "at date time timestamp ts datetim on"));
    let seen_form = Some(shape.text(seen::PATTERN_OF_TIME)).filter(|form| !form.is_empty());
    let declared_form = match shape.text("format") {
        "date" => Some("%Y-%m-%d"),
        "date-time" => Some("%Y-%m-%dT%H:%M:%S%:z"),
        _ => None,
    };
    // Some services mix `Z` with offsets.
    let mixed = all(&|value| value.as_str().is_some_and(|text| text.parse::<Timestamp>().is_ok()));
    let form = seen::time_form(texts()).filter(|_| all(&Value::is_string)).or(mixed.then_some("%Y-%m-%dT%H:%M:%S%:z"));
    let counts_from_1970 = |scale: i64| {
        all(&|value| value.as_i64().is_some_and(|count| (500_000_000..5_000_000_000).contains(&(count / scale))))
    };
    let is_numeral = |value: &Value| {
        value.as_str().is_some_and(|text| {
            text.parse::<f64>().is_ok()
                && !text.starts_with('+')
                && (!text.starts_with('0') || text == "0" || text.contains('.'))
        })
    };
    if let Some(form) = form.or(seen_form.or(declared_form).filter(|_| values.is_empty())) {
        Holds::Time(Form::Text(form.to_owned()))
    } else if last.last().is_some_and(|word| crate::english::among(word, "id uuid")) {
        Holds::Key
    } else if let Some(scale) = [1, 1000].into_iter().find(|scale| speaks_of_time && counts_from_1970(*scale)) {
        Holds::Time(Form::Count(scale))
    } else if is_only(Types::BOOLEAN) {
        Holds::Flag
    } else if is_only(Types::NUMBER)
        || all(&is_numeral)
            && !naming.is("phone")
            && !naming.has("TITLE_FIELD")
            && texts().all(|text| text.len() < 10 || text.contains('.'))
    {
        Holds::Number
    } else if shape.text("format") == "email"
        || all(&|value| value.as_str().is_some_and(|text| text.contains('@') && !text.contains(' ')))
    {
        Holds::Address
    } else if !naming.is("title")
        && (naming.is("text")
            || texts().any(|text| text.len() > NAME_CHARS || text.contains('\n') || text.contains("://")))
    {
        Holds::Prose
    } else if naming.is("state") || naming.is("sort") || naming.is("tag") || !shape.choices().is_empty() {
        Holds::Category
    } else if last.iter().any(|word| naming::is_in("TITLE_FIELD", word))
        || distinct * 10 >= values.len() * 8 && distinct > 3
    {
        Holds::Name
    } else {
        Holds::Category
    }
}

/// The stems by which a request may name a value.
pub fn stems_of(value: &Value) -> Vec<String> {
    let mut stems = stems(&text_of(value).replace("'s ", " "));
    if stems.len() > 1 {
        stems.retain(|word| word != "the");
    }
    stems
}

impl Table {
    pub fn new(kind: &Kind, list: Option<Vec<String>>, shape: &Shape<'_>, records: Option<&[Value]>) -> Self {
        let mut found = Vec::new();
        leaves(shape, &[], &mut found);
        let with_ids: HashSet<Vec<String>> = found
            .iter()
            .filter_map(|(path, _)| {
                path.split_last().filter(|(last, _)| *last == "id").map(|(_, outer)| outer.to_vec())
            })
            .collect();
        let field = |(path, shape): (Vec<String>, Shape<'_>)| {
            let cells: Vec<Vec<Value>> = records.into_iter().flatten().map(|record| cell(record, &path)).collect();
            let naming = Naming::new(&path.join(" "), shape.text("description"), &kind.noun);
            let (all, mut known) = (cells.iter().flatten().collect::<Vec<_>>(), HashSet::new());
            let distinct: Vec<&Value> =
                all.iter().copied().chain(shape.choices()).filter(|value| known.insert(*value)).collect();
            let last = stems(path.iter().rfind(|key| !key.is_empty()).map_or("", String::as_str));
            let holds = holds(&naming, &last, &shape, &all, distinct.len());
            let is_sayable =
                matches!(holds, Holds::Key | Holds::Name | Holds::Category | Holds::Address) || naming.is("number");
            let values = distinct
                .into_iter()
                .filter(|value| is_sayable && !value.is_null())
                .map(|value| (value.clone(), stems_of(value)))
                .collect();
            let times = if let Holds::Time(form) = &holds {
                cells.iter().map(|cell| form.read(cell.first()?)).collect()
            } else {
                Vec::new()
            };
            Field {
                naming,
                holds,
                cells,
                times,
                values,
                is_embedded: path.len() > 1 && with_ids.contains(&path[..path.len() - 1]),
                path,
                link: None,
            }
        };
        let fields = found.into_iter().filter(|(path, _)| !path.is_empty()).map(field).collect();
        Self { fields, count: records.map(<[Value]>::len), list, is_cut: false }
    }

    pub fn top(&self) -> impl Iterator<Item = (usize, &Field)> + Clone {
        self.fields.iter().enumerate().filter(|(_, field)| field.path.len() == 1)
    }

    pub fn key(&self) -> Option<usize> {
        let is_own = |field: &Field| field.naming.name.iter().all(|word| naming::is_in("KEY_ARGUMENT", word));
        let keys = || self.top().filter(|(_, field)| field.holds == Holds::Key);
        let is_unique = |field: &Field| field.values.len() == field.cells.len();
        keys()
            .find(|(_, field)| is_own(field))
            .or_else(|| keys().find(|(at, field)| *at == 0 && is_unique(field)))
            .map(|(at, _)| at)
    }

    pub fn title(&self) -> Option<usize> {
        let names = || self.top().filter(|(_, field)| field.holds == Holds::Name && field.link.is_none());
        let is_plain = |field: &Field| field.naming.name.iter().all(|word| naming::is_in("TITLE_FIELD", word));
        let best = names()
            .find(|(_, field)| is_plain(field) && field.naming.is("title"))
            .or_else(|| names().find(|(_, field)| is_plain(field)));
        best.or_else(|| names().next()).map(|(at, _)| at)
    }

    pub fn address(&self) -> Option<usize> {
        let addresses = || self.top().filter(|(_, field)| field.holds == Holds::Address);
        addresses()
            .find(|(_, field)| field.naming.telling().all(|word| naming::is_akin(word, "mail")))
            .map(|(at, _)| at)
    }

    /// The field that an argument sets, or searches by.
    pub fn field_for(&self, arg: &Argument) -> Option<usize> {
        let wanted: Vec<&String> =
            arg.naming.name.iter().filter(|word| !crate::english::among(word, "add remov new")).collect();
        let fit = |field: &Field| {
            let own = &field.naming.name;
            let lacking = wanted.iter().filter(|word| !own.contains(word)).count();
            let extra = own.iter().filter(|word| !wanted.contains(word));
            let (bland, telling): (Vec<_>, Vec<_>) = extra.partition(|word| naming::is_in("BLAND", word));
            let lacks_telling = wanted.iter().any(|word| !own.contains(word) && !naming::is_in("BLAND", word));
            let shares = lacking < wanted.len() && !lacks_telling;
            let is_only_bland = wanted.iter().all(|word| naming::is_in("BLAND", word));
            let is_kept_inside =
                field.path.len() > 1 && field.last_key().iter().all(|word| wanted.contains(&word)) && !is_only_bland;
            (shares && (telling.is_empty() || is_kept_inside) && (bland.is_empty() || !is_only_bland))
                .then_some(4 * telling.len() + 2 * lacking + bland.len())
        };
        let by_name = self
            .fields
            .iter()
            .enumerate()
            .filter_map(|(at, field)| Some((fit(field)?, field.is_in_list() != arg.slot.is_list, at)))
            .min();
        // An argument that takes text for a record inside this one takes its name.
        let is_name = |field: &Field| {
            field.is_embedded
                && field.is_in_list() == arg.slot.is_list
                && field.naming.name.split_last().is_some_and(|(last, outer)| {
                    crate::english::among(last, "login usernam") && outer.iter().eq(wanted.iter().copied())
                })
        };
        let login = self
            .fields
            .iter()
            .position(is_name)
            .filter(|_| arg.slot.types.is_only(Types::STRING) && !arg.takes_address());
        login.or(by_name.map(|(.., at)| at))
    }

    /// The field whose value an argument wants, where the argument names one of these records.
    pub fn identifier_for(&self, arg: &Argument) -> Option<usize> {
        let last = stems(&arg.slot.label).pop()?;
        let named = |words: &str| {
            self.top()
                .find(|(_, field)| field.naming.name.len() == 1 && crate::english::among(&field.naming.name[0], words))
                .map(|(at, _)| at)
        };
        match last.as_str() {
            _ if arg.takes_address() => self.address(),
            "id" | "uuid" => self.key(),
            // A record's number and its id are often two things.
            "index" | "number" => named("index number"),
            _ => named(&last).or_else(|| {
                let said = self.top().find(|(_, field)| {
                    field.naming.name.len() == 1
                        && arg.naming.about.contains(&field.naming.name[0])
                        && matches!(field.holds, Holds::Key | Holds::Name)
                });
                said.map(|(at, _)| at).or_else(|| named("login usernam handl")).or_else(|| {
                    // A `branch` of a record that has no id is its name.
                    named("name").filter(|_| self.key().is_none() && arg.slot.types.is_only(Types::STRING))
                })
            }),
        }
    }
}

/// Gives the fields the values that the tools allow, and finds the fields that point to other records.
pub fn connect(service: &Service, actions: &[Action], tables: &mut [Option<Table>]) {
    for (at, kind) in service.kinds.iter().enumerate() {
        let Some(table) = &mut tables[at] else { continue };
        // A question uses no action, but their arguments still tell what its fields are.
        let actions = if actions.is_empty() { &service.actions } else { actions };
        let own = actions.iter().filter(|action| action.kind == Some(at)).flat_map(|action| &action.args);
        for arg in own.chain(kind.listers.iter().flat_map(|lister| &lister.args)) {
            let Some(field) = table.field_for(arg).map(|at| &mut table.fields[at]) else { continue };
            field.naming.about.extend(arg.naming.about.iter().cloned());
            for choice in arg.choices.iter().filter(|choice| choice.is_string() && **choice != "all") {
                let stems = stems_of(choice);
                if matches!(field.holds, Holds::Category | Holds::Name)
                    && field.values.iter().all(|(_, known)| *known != stems)
                {
                    field.holds = Holds::Category;
                    field.values.push((choice.clone(), stems));
                }
            }
        }
    }
    for kind in 0..tables.len() {
        let links: Vec<_> = (0..tables[kind].as_ref().map_or(0, |table| table.fields.len()))
            .map(|at| link_of(service, tables, kind, at))
            .collect();
        tables[kind]
            .iter_mut()
            .flat_map(|table| &mut table.fields)
            .zip(links)
            .for_each(|(field, link)| field.link = link);
    }
}

fn link_of(service: &Service, tables: &[Option<Table>], kind: usize, at: usize) -> Option<(usize, usize)> {
    let table = tables[kind].as_ref()?;
    let field = &table.fields[at];
    let is_own_name = field.path.len() == 1 && field.naming.name.iter().all(|word| naming::is_in("TITLE_FIELD", word));
    if table.key() == Some(at) || is_own_name || matches!(field.holds, Holds::Prose | Holds::Flag | Holds::Time(_)) {
        return None;
    }
    let own: HashSet<String> = field.cells.iter().flatten().map(|value| text_of(value).into_owned()).collect();
    let is_numeric = own.iter().all(|value| value.parse::<i64>().is_ok());
    let mut best: Option<(f32, (usize, usize))> = None;
    for (other, theirs) in tables
        .iter()
        .enumerate()
        .filter_map(|(other, table)| Some((other, table.as_ref()?)))
        .filter(|(other, _)| *other != kind)
    {
        let about = &service.kinds[other];
        // Stemming does not join this plural with its singular.
        let is_among = |words: &[String]| {
            about
                .noun
                .last()
                .is_some_and(|noun| words.iter().any(|word| word == noun || noun == "peopl" && word == "person"))
        };
        let (is_named, is_described) = (is_among(&field.naming.name), is_among(&field.naming.about));
        // Of a directory that has to be given a name, only a part was read.
        let is_sought = about.listers.iter().all(|lister| lister.required_words().is_some());
        let is_worker = about.noun.iter().any(|word| naming::is_in("WORKERS", word));
        let is_role =
            about.is_people() && (field.naming.is("owner") || field.naming.is("author") || field.naming.is("manager"));
        // "The person who borrowed the item" is a person.
        let is_subject = is_among(&field.naming.about[..field.naming.about.len().min(1)]);
        let by_name = 3.0 * f32::from(is_named)
            + 0.5 * f32::from(is_subject)
            + 2.0 * f32::from(is_described)
            + f32::from(is_role) * if is_worker == field.naming.is("author") { 0.5 } else { 1.0 };
        for (place, target) in theirs.top().filter(|(place, target)| {
            theirs.key() == Some(*place)
                || theirs.address() == Some(*place)
                || target.holds == Holds::Name && !is_numeric
        }) {
            let found = target
                .cells
                .iter()
                .flatten()
                .map(text_of)
                .filter(|value| own.contains(value.as_ref()))
                .collect::<HashSet<_>>()
                .len();
            let share = found as f32 / own.len().max(1) as f32;
            let is_unseen = own.is_empty() || theirs.count.is_none_or(|count| count < own.len());
            let is_alike = field.holds == target.holds
                && match field.holds {
                    Holds::Address => {
                        about.is_people()
                            && (found > 0 || own.is_empty() || theirs.count.is_none() || is_sought)
                            && table.address().is_none_or(|own| own != at || !service.kinds[kind].is_people())
                    }
                    Holds::Key => is_unseen && by_name > 0.0,
                    _ => false,
                };
            // Small whole numbers are found in any table, so they point nowhere unless the name says so.
            let is_telling = !is_numeric
                || by_name > 0.0
                    && (field.holds == Holds::Key
                        || closeness("id", &field.naming.name) > 0.0
                        || is_role
                        || is_named && field.naming.name.len() == 1);
            let score = share + by_name;
            if (is_alike || share >= 0.7 && is_telling) && best.is_none_or(|(most, _)| score > most) {
                best = Some((score, (other, place)));
            }
        }
    }
    best.map(|(_, link)| link)
}
