//! What the checker and the resolver know of the `jq` tool: it is told things that its arguments do not say.

use serde_json::Value;

use crate::plan::Expr;

pub const TOOL: &str = "jq";
/// Tells our tool from a user's own of that name.
pub const BINDING: &str = "builtin:jq";
/// Added to the checked arguments: the run's `run.now`.
pub const NOW: &str = "run.now";
/// Added likewise: by a pointer into the arguments, the tool's own text of each output that was parsed as JSON.
pub const TEXTS: &str = "run.texts";

/// The functions that read an output as its tool wrote it.
const TEXT_READERS: [&str; 7] = ["text", "lines", "fromcsv", "csvrows", "fromtoml", "fromyaml", "frompython"];

/// `None` if the filter is only known once the step runs.
pub fn literal_filter(args: &Expr) -> Option<&str> {
    match args {
        Expr::Literal(args) => args["filter"].as_str(),
        _ => match args.field("filter")? {
            Expr::Literal(Value::String(filter)) => Some(filter),
            _ => None,
        },
    }
}

/// Errs towards yes, which only passes on something that is not used.
fn may_call(args: &Expr, functions: &[&str]) -> bool {
    let words = |filter| str::split(filter, |c: char| !c.is_ascii_alphanumeric() && !"_.$".contains(c));
    literal_filter(args).is_none_or(|filter| {
        words(filter).any(|word| word.split('.').next().is_some_and(|name| functions.contains(&name)))
    })
}

pub fn may_use_now(args: &Expr) -> bool {
    may_call(args, &["now"])
}

pub fn may_use_texts(args: &Expr) -> bool {
    may_call(args, &TEXT_READERS)
}
