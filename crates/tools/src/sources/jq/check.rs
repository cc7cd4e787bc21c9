//! Finds the faults of a filter without running it.

use jaq_core::compile::{Compiler, Undefined};
use jaq_core::load::{self, Arena, File, Loader, lex};
use planwright_core::diagnostic::{Code, Diagnostics};
use planwright_core::limits::FILTER_CHARS;
use planwright_core::plan::Expr;
use planwright_core::text::{clip, closest, count, suggest};
use serde_json::Value;

use super::functions;

/// The parser recurses once for each bracket, and the longest filter may hold nothing else.
const STACK_BYTES: usize = 256 << 20;
const WITHHELD: [&str; 8] = ["env", "$ENV", "input", "inputs", "input_filename", "halt", "halt_error", "$__prog_args"];
const NO_OUTSIDE: &str = "a filter has no environment, files or imports; pass values in `input` or `vars`";

pub(super) struct Fault {
    pub message: String,
    pub help: String,
}

pub(super) fn arguments(args: &Expr, path: &str, faults: &mut Diagnostics) {
    let Some(filter) = planwright_core::jq::literal_filter(args) else { return };
    let names: Option<Vec<&str>> = match args.field("vars") {
        None => Some(Vec::new()),
        Some(Expr::Object(vars)) => Some(vars.keys().map(String::as_str).collect()),
        Some(Expr::Literal(Value::Object(vars))) => Some(vars.keys().map(String::as_str).collect()),
        Some(_) => None,
    };
    let found = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn_scoped(scope, || faults_of(filter, names.as_deref())).ok()?.join().ok()
    });
    // If no thread could be had, the child finds the same faults before it runs the filter.
    for Fault { message, help } in found.into_iter().flatten() {
        faults.error(Code::BadFilter, &format!("{path}/filter"), message, help);
    }
}

/// `vars` is `None` where their names are not known before the run.
pub(super) fn faults_of(filter: &str, vars: Option<&[&str]>) -> Vec<Fault> {
    if filter.chars().count() > FILTER_CHARS {
        let message = format!("the filter is over the limit of {FILTER_CHARS} characters");
        return vec![Fault { message, help: "pass data in `input` or `vars`".to_owned() }];
    }
    let at =
        |part: &str, cause: String, help: String| Fault { message: format!("{cause} {}", place(filter, part)), help };
    let arena = Arena::default();
    let modules = match Loader::new([]).load(&arena, File { code: filter, path: () }) {
        Ok(modules) => modules,
        Err(errors) => {
            let first = errors.into_iter().find_map(|(_, error)| syntax_fault(error));
            return first.map(|(part, cause, help)| at(part, cause, help.to_owned())).into_iter().collect();
        }
    };
    if load::import(&modules, |_| Err(String::new())).is_err() {
        return vec![Fault { message: "the filter imports data".to_owned(), help: NO_OUTSIDE.to_owned() }];
    }
    let variables: Vec<String> = vars.into_iter().flatten().map(|name| format!("${name}")).collect();
    // Only the names matter here, which spares compiling the whole library for each step.
    let known = functions::SIGNATURES.iter().map(|(name, arity)| (*name, jaq_core::native::v(*arity), ()));
    let compiler =
        Compiler::<&str, ()>::default().with_funs(known).with_global_vars(variables.iter().map(String::as_str));
    let undefined = compiler.compile(modules).err().into_iter().flatten().flat_map(|(_, undefined)| undefined);
    let fault = |(name, kind): (&str, Undefined)| {
        let (kind, help) = match kind {
            Undefined::Var if vars.is_none() => return None,
            Undefined::Var if WITHHELD.contains(&name) => ("variable", NO_OUTSIDE.to_owned()),
            Undefined::Var => ("variable", suggest(&name[1..], "keys of `vars`", vars?.iter().copied())),
            Undefined::Filter(arity) => ("function", function_help(name, arity)),
            Undefined::Label => ("label", format!("declare it with `label {name} | ...`")),
            _ => ("module", NO_OUTSIDE.to_owned()),
        };
        Some(at(name, format!("the filter uses the unknown {kind} `{name}`"), help))
    };
    undefined.filter_map(fault).take(10).collect()
}

fn syntax_fault(error: load::Error<&str>) -> Option<(&str, String, &'static str)> {
    const HELP: &str = "a filter is written as for jq, such as `map(select(.size > 3)) | length`";
    let expects = |what: &str| format!("the filter needs {what}");
    Some(match error {
        load::Error::Io(imports) => (imports.first()?.0, "the filter imports a module".to_owned(), NO_OUTSIDE),
        load::Error::Lex(errors) => match errors.into_iter().next()? {
            (lex::Expect::Token, rest) if rest.starts_with('\'') => {
                (rest, "the filter has a single quote".to_owned(), "jq writes strings in double quotes")
            }
            (lex::Expect::Token, rest) => (rest, "the filter has a stray character".to_owned(), HELP),
            (lex::Expect::Escape, rest) => {
                (rest, "the filter has an unknown escape".to_owned(), r"double the backslash, as in `\\d`")
            }
            (expected, rest) => (rest, expects(&format!("its {}", expected.as_str())), HELP),
        },
        load::Error::Parse(errors) => match errors.into_iter().next()? {
            (load::parse::Expect::Just(word), found) => (found, expects(&format!("`{word}`")), HELP),
            (load::parse::Expect::Nothing, found) => (found, expects("an operator, such as `|`,"), HELP),
            (load::parse::Expect::Term, found) => (found, expects("a value"), HELP),
            (expected, found) => (found, expects(&format!("its {}", expected.as_str())), HELP),
        },
    })
}

fn function_help(name: &str, given: usize) -> String {
    let public = || functions::SIGNATURES.iter().filter(|(name, _)| !name.starts_with('_'));
    let taken: Vec<String> = public().filter(|(own, _)| *own == name).map(|(_, arity)| arity.to_string()).collect();
    if WITHHELD.contains(&name) {
        NO_OUTSIDE.to_owned()
    } else if !taken.is_empty() {
        format!("it is given {}, but takes {}; `;` parts them", count(given, "argument"), taken.join(" or "))
    } else if let Some(near) = closest(name, public().map(|(name, _)| *name)) {
        format!("the closest name is `{near}`")
    } else {
        format!("a field is written `.{name}`, and a string `\"{name}\"`")
    }
}

/// Where `part`, a slice of the filter, lies in it.
fn place(filter: &str, part: &str) -> String {
    let offset = (part.as_ptr() as usize).wrapping_sub(filter.as_ptr() as usize);
    match filter.split_at_checked(offset).filter(|(_, rest)| !rest.trim().is_empty()) {
        Some((before, rest)) => {
            let line = rest.lines().next().unwrap_or_default();
            format!("at character {}: `{}`", before.chars().count() + 1, clip(line, 30))
        }
        None => "at its end".to_owned(),
    }
}
