//! A value and what is still to be done to it, which becomes one `jq` step.

use indexmap::IndexMap;
use planwright_core::plan::Expr;
use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Flow {
    input: Expr,
    filters: Vec<String>,
    /// What the filters do, in plain words.
    words: Vec<String>,
    vars: IndexMap<String, Expr>,
}

/// The arguments of a `jq` step, and its title.
type Step = (Vec<(&'static str, Expr)>, String);

impl Flow {
    pub fn of(input: Expr) -> Self {
        Self { input, filters: Vec::new(), words: Vec::new(), vars: IndexMap::new() }
    }

    /// The elements of several lists, as one.
    pub fn joined(mut lists: Vec<Expr>) -> Self {
        match lists.pop() {
            Some(only) if lists.is_empty() => Self::of(only),
            last => Self::of(Expr::List(lists.into_iter().chain(last).collect())).then("add", "put them together"),
        }
    }

    /// The variable that holds a value. A user's words never go into the filter itself.
    pub fn var(&mut self, name: &str, value: impl Into<Value>) -> String {
        let value = Expr::Literal(value.into());
        let is_own =
            |(known, own): &(&String, &Expr)| known.trim_end_matches(char::is_numeric) == name && **own == value;
        let taken = self.vars.keys().filter(|known| known.trim_end_matches(char::is_numeric) == name).count();
        let fresh = if taken == 0 { name.to_owned() } else { format!("{name}{}", taken + 1) };
        let name = self.vars.iter().find(is_own).map_or(fresh, |(known, _)| known.clone());
        self.vars.insert(name.clone(), value);
        format!("${name}")
    }

    /// Gives the variable of this name an earlier step's output.
    pub fn bind(&mut self, name: &str, output: Expr) {
        self.vars.insert(name.to_owned(), output);
    }

    /// Adds a filter. One that only prepares for the next has no words.
    pub fn add(&mut self, filter: impl Into<String>, words: impl Into<String>) {
        self.filters.push(filter.into());
        self.words.extend(Some(words.into()).filter(|words| !words.is_empty()));
    }

    pub fn then(mut self, filter: impl Into<String>, words: impl Into<String>) -> Self {
        self.add(filter, words);
        self
    }

    pub fn is_unchanged(&self) -> bool {
        self.filters.is_empty()
    }

    /// The step, or the input itself if nothing is done to it.
    pub fn into_step(self) -> Result<Step, Expr> {
        if self.is_unchanged() {
            return Err(self.input);
        }
        let mut args = vec![("filter", Expr::Literal(self.filters.join(" | ").into())), ("input", self.input)];
        args.extend((!self.vars.is_empty()).then_some(("vars", Expr::Object(self.vars))));
        Ok((args, if self.words.is_empty() { "take the answer".to_owned() } else { self.words.join(", ") }))
    }
}
