//! Compiles a filter and runs it. Only a child does this.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use indexmap::IndexMap;
use jaq_core::load::parse::Def;
use jaq_core::load::{self, Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Filter, ValT, Vars};
use jaq_json::Val;
use planwright_core::jq::{NOW, TEXTS};
use planwright_core::pointer;
use planwright_core::text::clip;
use serde_json::value::RawValue;

use super::json::{self, Results};
use super::step::{Choice, Step, StepData};
use super::{check, functions, rewrite};

/// Added to a call's arguments: what a person answered to its question.
pub(super) const ANSWER: &str = "run.answer";
const MAIN: &str = "_main";
const KEPT_PROGRAMS: usize = 64;

/// Why a filter gave no output.
pub(super) enum Stop {
    Failed(String),
    Asks(String),
}

impl From<String> for Stop {
    fn from(cause: String) -> Self {
        Self::Failed(cause)
    }
}

/// Compiled filters, by their text, the names of their variables, and whether they get a list as its JSON.
#[derive(Default)]
pub(super) struct Programs(HashMap<(String, Vec<String>, bool), Filter<Step>>);

impl Programs {
    /// From a call's arguments to its output, both as JSON.
    pub fn answer(&mut self, request: Vec<u8>) -> Result<Vec<u8>, Stop> {
        let (args, is_unparsed) = arguments(request)?;
        let (vars, texts) = (field(&args, "vars"), field(&args, TEXTS));
        let (names, values): (_, Vec<_>) =
            entries(&vars).map(|(name, value)| (json::text(name).into_owned(), value.clone())).unzip();
        let filter = self.compiled(json::text(&field(&args, "filter")).into_owned(), names, is_unparsed)?;
        let output_at =
            |place: &Val| pointer::tokens(&json::text(place)).fold(args.clone(), |at, key| field(&at, &key));
        let texts = entries(&texts).map(|(place, text)| (output_at(place), text.clone())).collect();
        let given =
            StepData { lut: &filter.lut, now: field(&args, NOW), choice: Choice::new(&field(&args, ANSWER)), texts };
        let input = field(&args, "input");
        // A list that nothing else holds is let go of element by element.
        drop(args);
        let mut results = Results::default();
        for result in filter.id.run((Ctx::<Step>::new(&given, Vars::new(values)), input)) {
            let cause = |stop: jaq_core::Exn<'_, Val>| match stop.get_err() {
                Ok(error) => match json::text(&error.into_val()) {
                    question if given.choice.is_question(&question) => Stop::Asks(question.into_owned()),
                    cause => Stop::Failed(shortened(&cause)),
                },
                Err(_) => Stop::Failed("the filter halted".to_owned()),
            };
            results.push(&result.map_err(cause)?)?;
        }
        Ok(results.into_json())
    }

    fn compiled(&mut self, filter: String, names: Vec<String>, is_unparsed: bool) -> Result<&Filter<Step>, String> {
        if self.0.len() > KEPT_PROGRAMS {
            self.0.clear();
        }
        Ok(match self.0.entry((filter, names, is_unparsed)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let compiled = compile(&new.key().0, &new.key().1, is_unparsed)?;
                new.insert(compiled)
            }
        })
    }
}

/// Also whether `input` is left as its JSON, which a large list is, so that it can be read element by element.
fn arguments(request: Vec<u8>) -> Result<(Val, bool), String> {
    let request = String::from_utf8(request).map_err(|error| error.to_string())?;
    let fields: IndexMap<String, &RawValue> = serde_json::from_str(&request).map_err(|error| error.to_string())?;
    let has_text = |texts: &&RawValue| {
        serde_json::from_str::<HashMap<String, &RawValue>>(texts.get()).is_ok_and(|texts| texts.contains_key("/input"))
    };
    let is_unparsed =
        fields.get("input").is_some_and(|input| input.get().starts_with('[') && input.get().len() >= 1 << 20)
            && !fields.get(TEXTS).is_some_and(has_text);
    let read = |(name, json): (String, &RawValue)| {
        let value =
            if is_unparsed && name == "input" { json::string(json.get()) } else { json::parse(json.get().as_bytes())? };
        Ok((Val::utf8_str(name), value))
    };
    Ok((Val::obj(fields.into_iter().map(read).collect::<Result<_, String>>()?), is_unparsed))
}

fn compile(filter: &str, names: &[String], is_unparsed: bool) -> Result<Filter<Step>, String> {
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    if let Some(fault) = check::faults_of(filter, Some(&names)).first() {
        return Err(format!("{} ({})", fault.message, fault.help));
    }
    let variables: Vec<String> = names.iter().map(|name| format!("${name}")).collect();
    let compiled = || {
        // jaq takes a filter as text alone, but definitions as trees.
        let mut body = load::parse(filter, |parser| parser.term())?;
        if is_unparsed {
            body = rewrite::after_parsing(body);
        }
        rewrite::improve(&mut body);
        let definitions = functions::DEFINITIONS.iter().cloned().chain([Def { name: MAIN, args: Vec::new(), body }]);
        let arena = Arena::default();
        let modules = Loader::new(definitions).load(&arena, File { code: MAIN, path: () }).ok()?;
        let compiler = Compiler::<&str, Step>::default().with_funs(functions::natives());
        compiler.with_global_vars(variables.iter().map(String::as_str)).compile(modules).ok()
    };
    compiled().ok_or_else(|| "the filter cannot be compiled".to_owned())
}

fn field(value: &Val, key: &str) -> Val {
    let key = match (value, key.parse::<usize>()) {
        (Val::Arr(_), Ok(position)) => position.into(),
        _ => key.to_owned().into(),
    };
    value.clone().index(&key).unwrap_or_default()
}

fn entries(value: &Val) -> impl Iterator<Item = (&Val, &Val)> {
    if let Val::Obj(fields) = value { Some(fields.iter()) } else { None }.into_iter().flatten()
}

/// jaq quotes whole values in the middle of its messages, and the cause comes at the end.
fn shortened(message: &str) -> String {
    if message.chars().count() <= 1500 {
        return message.to_owned();
    }
    format!("{}{}", clip(message, 300), &message[message.ceil_char_boundary(message.len() - 100)..])
}
