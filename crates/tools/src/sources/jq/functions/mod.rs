//! What a filter may call: jaq's library without its ways out of the process, and our own functions.

pub(super) mod csv;
mod dates;
mod numbers;
mod only;
mod paths;
mod patterns;
mod python;
mod texts;
mod values;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use jaq_core::load::parse::Def;
use jaq_core::native::{self, Filter, Fun, v};
use jaq_core::{Error, RunPtr, ValXs, load};
use jaq_json::Val;

use planwright_core::wrapper::sole_list;

use super::json::{self, quoted, string};
use super::step::Step;
use values::{Call, Outcome, list, text};

/// These reach the environment or the process's own streams, or end it.
const WITHHELD: [&str; 7] = ["env", "halt", "halt_error", "debug", "debug_empty", "stderr", "stderr_empty"];

/// The functions that are written in jq. A later one hides an earlier one of its name, and any hides a native one.
pub(super) static DEFINITIONS: LazyLock<Vec<Def<&'static str>>> = LazyLock::new(|| {
    let own = own();
    let is_replaced =
        |def: &Def<&str>| own.iter().any(|(name, args, _)| *name == def.name && args.len() == def.args.len());
    let standard = jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs());
    let added = load::parse(include_str!("definitions.jq"), |parser| parser.defs()).unwrap_or_default();
    standard.filter(|def| !WITHHELD.contains(&def.name) && !is_replaced(def)).chain(added).collect()
});

/// Each function's name and number of arguments.
pub(super) static SIGNATURES: LazyLock<BTreeSet<(&'static str, usize)>> = LazyLock::new(|| {
    let defined = DEFINITIONS.iter().map(|def| (def.name, def.args.len()));
    defined.chain(natives().map(|(name, args, _)| (name, args.len()))).collect()
});

/// Of two with one name, the first is called.
pub(super) fn natives() -> impl Iterator<Item = Fun<Step>> {
    let standard = jaq_core::funs::<Step>().chain(jaq_std::funs::<Step>()).chain(jaq_json::funs::<Step>());
    own().into_iter().map(native::run::<Step>).chain(standard.filter(|(name, ..)| !WITHHELD.contains(name)))
}

fn own() -> Vec<Filter<RunPtr<Step>>> {
    vec![
        ("now", v(0), |cv| one(dates::now(&cv.0.data().now))),
        ("fromdate", v(0), |cv| one(dates::from_date(&cv.1))),
        ("local", v(0), |cv| one(Ok(dates::local(&cv.1)))),
        ("duration", v(0), |cv| one(dates::duration(&cv.1))),
        ("number", v(0), |cv| one(numbers::number(&cv.1))),
        ("tonumber", v(0), |cv| one(numbers::plain_number(&cv.1))),
        ("_has_long_fraction", v(0), |cv| one(Ok(numbers::has_long_fraction(&cv.1).into()))),
        ("total", v(0), |cv| one(list("total", &cv.1).and_then(numbers::total))),
        ("only", v(1), |mut cv| {
            let what = cv.0.pop_var();
            one(only::only(&cv, &what, &Val::Null))
        }),
        ("only", v(2), |mut cv| {
            let (near, what) = (cv.0.pop_var(), cv.0.pop_var());
            one(only::only(&cv, &what, &near))
        }),
        ("text", v(0), |cv| one(texts::whole("text", &cv))),
        ("lines", v(0), |cv| all(texts::lines(&cv))),
        ("data", v(0), |cv| one(texts::data(&cv.1))),
        ("fromjson", v(0), |cv| one(texts::from_json(&cv))),
        ("fromyaml", v(0), |cv| one(texts::from_yaml(&cv))),
        ("fromtoml", v(0), |cv| one(texts::from_toml(&cv))),
        ("frompython", v(0), |cv| one(texts::from_python(&cv))),
        ("fromcsv", v(0), |cv| all(csv::records(&cv, None))),
        ("fromcsv", v(1), |mut cv| {
            let separator = cv.0.pop_var();
            all(csv::records(&cv, Some(&separator)))
        }),
        ("csvrows", v(0), |cv| all(csv::rows(&cv, None))),
        ("csvrows", v(1), |mut cv| {
            let separator = cv.0.pop_var();
            all(csv::rows(&cv, Some(&separator)))
        }),
        ("_elements", v(0), |cv| all(json::elements(&cv.1))),
        ("_each_element", v(0), |cv| each(json::elements(&cv.1))),
        ("_each_line", v(0), |cv| each(texts::lines(&cv))),
        ("_each_record", v(0), |cv| each(csv::records(&cv, None))),
        ("_each_record", v(1), |mut cv| {
            let separator = cv.0.pop_var();
            each(csv::records(&cv, Some(&separator)))
        }),
        ("_each_row", v(0), |cv| each(csv::rows(&cv, None))),
        ("_each_row", v(1), |mut cv| {
            let separator = cv.0.pop_var();
            each(csv::rows(&cv, Some(&separator)))
        }),
        ("tocsv", v(0), |cv| one(csv::table(&cv.1, &string(",")))),
        ("tocsv", v(1), |mut cv| one(csv::table(&cv.1, &cv.0.pop_var()))),
        ("_csv_row", v(0), |cv| one(csv::comma_row(&cv.1))),
        ("_tsv_row", v(0), |cv| one(csv::tab_row(&cv.1))),
        ("_is_wrapper", v(0), |cv| one(Ok(is_wrapper(&cv.1).into()))),
        ("_words", v(0), |cv| one(Ok(texts::words(&cv.1)))),
        ("downcase", v(0), |cv| one(text("downcase", &cv.1).map(|text| string(&text.to_lowercase())))),
        ("upcase", v(0), |cv| one(text("upcase", &cv.1).map(|text| string(&text.to_uppercase())))),
        // jaq has those below too, but not as jq has: it writes 6/2 as 3.0, reorders fields and folds only ASCII.
        ("tostring", v(0), |cv| one(Ok(string(&json::text(&cv.1))))),
        ("tojson", v(0), |cv| one(json::to_json(&cv.1).map(Val::utf8_str))),
        ("join", v(1), |mut cv| one(join(&cv.1, &cv.0.pop_var()))),
        ("setpath", v(2), |mut cv| {
            let (new, path) = (cv.0.pop_var(), cv.0.pop_var());
            one(list("setpath", &path).and_then(|path| paths::set(cv.1, path, new)))
        }),
        ("delpaths", v(1), |mut cv| one(paths::delete_all(cv.1, &cv.0.pop_var()))),
        ("test", v(2), |cv| one(patterns::with(cv, patterns::test))),
        ("matches", v(2), |cv| one(patterns::with(cv, patterns::matches))),
        ("split_", v(2), |cv| one(patterns::with(cv, patterns::between))),
        ("split_matches", v(2), |cv| one(patterns::with(cv, patterns::both))),
    ]
}

fn one<'a>(outcome: Outcome) -> ValXs<'a, Val> {
    native::bome(outcome.map_err(Error::str))
}

fn all<'a>(elements: Result<impl Iterator<Item = Outcome>, String>) -> ValXs<'a, Val> {
    one(elements.and_then(Iterator::collect))
}

fn each<'a>(elements: Result<impl Iterator<Item = Outcome> + 'a, String>) -> ValXs<'a, Val> {
    match elements {
        Ok(elements) => Box::new(elements.flat_map(one)),
        Err(cause) => one(Err(cause)),
    }
}

fn is_wrapper(value: &Val) -> bool {
    let Val::Obj(fields) = value else { return false };
    sole_list(fields.iter().map(|(name, inner)| (json::text(name), matches!(inner, Val::Arr(_))))).is_some()
}

fn join(input: &Val, separator: &Val) -> Outcome {
    let parts = list("join", input)?.iter().map(|part| if *part == Val::Null { "".into() } else { json::text(part) });
    Ok(Val::utf8_str(parts.collect::<Vec<_>>().join(text("join", separator)?)))
}
