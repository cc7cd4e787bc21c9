//! Which searches mean something else than they did in the first release, which also tried a pattern as a regular expression.

use serde_json::Value;

use crate::plan::{Expr, Step};
use crate::tool::{BUILTIN, Tool};

pub const CHANGE: &str =
    "the pattern is searched for as plain text, and no longer as a regular expression too, so it may match other lines";
pub const REMEDY: &str = "add `syntax: regex` for a regular expression, or `syntax: text` for plain text";

pub fn has_changed(step: &Step, tool: &Tool) -> bool {
    if tool.name != "search_files" || tool.binding != BUILTIN {
        return false;
    }
    let is_special = |pattern: &Value| {
        pattern.as_str().is_some_and(|pattern| {
            pattern.contains(['\\', '.', '+', '*', '?', '(', '|', '[', '{', '^', '$'])
                && regex::Regex::new(pattern).is_ok()
        })
    };
    match &step.args {
        Expr::Literal(args) => args.get("syntax").is_none() && is_special(&args["pattern"]),
        Expr::Object(args) => match args.get("pattern").filter(|_| !args.contains_key("syntax")) {
            Some(Expr::Literal(pattern)) => is_special(pattern),
            None | Some(Expr::Ask(_)) => false,
            // An input or an output may hold anything.
            Some(_) => true,
        },
        _ => true,
    }
}
