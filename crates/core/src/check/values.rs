//! Checks the values that are not known before the run: where they point, and whether their types can fit.

use super::graph::Graph;
use super::seen;
use crate::catalog::Catalog;
use crate::compare::{self, Op};
use crate::data::Data;
use crate::diagnostic::{Code, Diagnostics};
use crate::output::{ATTACHMENTS, LOCATION};
use crate::plan::{Draft, Expr, Reference, Step};
use crate::pointer::{self, join};
use crate::schema::{Shape, Types};
use crate::text::{quoted_list, suggest};
use crate::time;
use crate::tool::Effect;
use crate::tool::Tool;
use crate::wrapper::wrapped_list;

pub(super) fn check(
    draft: &Draft,
    step: &Step,
    tool: Option<&Tool>,
    path: &str,
    graph: &Graph<'_>,
    catalog: &Catalog,
    faults: &mut Diagnostics,
) {
    let mut checker = Checker { draft, step, graph, catalog, faults, item: None, seen: None, seen_item: None };
    if let Some(list) = &step.for_each {
        let path = format!("{path}/for_each");
        let found = checker.shape_of(list, &Shape::any(), &path);
        if !found.types().overlaps(Types::ARRAY) {
            let code = if matches!(list, Expr::From(_)) { Code::BadReference } else { Code::BadValue };
            let message = format!("`for_each` takes a list, but this is {}", found.types());
            checker.faults.error(code, &path, message, "point `path` at a list, or make one with `split`");
        }
        checker.item = Some(found.element());
        checker.seen_item = checker.seen.take().filter(|_| matches!(list, Expr::From(_))).map(|list| list.element());
    }
    for (at, condition) in step.conditions().iter().enumerate() {
        let place = if matches!(step.when, Some(Expr::List(_))) { format!("/{at}") } else { String::new() };
        checker.condition(condition, &format!("{path}/when{place}"));
    }
    checker.shape_of(&step.args, &tool.map_or_else(Shape::any, Tool::input), &format!("{path}/args"));
}

/// What may be a list and is given a negative position, and how deep it lies.
fn counted_from_the_end<'a>(shape: &Shape<'a>, path: &str) -> Option<(Shape<'a>, usize)> {
    let mut reached = shape.clone();
    for (depth, token) in pointer::tokens(path).enumerate() {
        let is_negative = token.strip_prefix('-').is_some_and(|rest| rest.chars().all(|c| c.is_ascii_digit()));
        if is_negative && reached.types.overlaps(Types::ARRAY) && !reached.field_names().contains(&token.as_str()) {
            return Some((reached, depth));
        }
        reached = reached.child(&token)?;
    }
    None
}

/// What is known of a value.
enum Found<'a> {
    One(Shape<'a>),
    /// The output of a `for_each`, for which no schema exists.
    ListOf(Shape<'a>),
}

impl<'a> Found<'a> {
    fn typed(types: Types) -> Self {
        Self::One(Shape::typed(types))
    }

    fn types(&self) -> Types {
        match self {
            Self::One(shape) => shape.types,
            Self::ListOf(_) => Types::ARRAY,
        }
    }

    fn element(self) -> Shape<'a> {
        match self {
            Self::One(shape) => shape.element(),
            Self::ListOf(element) => element,
        }
    }
}

struct Checker<'a, 'f> {
    draft: &'a Draft,
    step: &'a Step,
    graph: &'a Graph<'a>,
    catalog: &'a Catalog,
    faults: &'f mut Diagnostics,
    /// Set while reading the conditions and arguments of a `for_each`.
    item: Option<Shape<'a>>,
    /// What earlier calls have shown of the value that the last `$from` takes, and of the current element.
    seen: Option<Shape<'a>>,
    seen_item: Option<Shape<'a>>,
}

impl<'a> Checker<'a, '_> {
    fn shape_of(&mut self, value: &Expr, wanted: &Shape<'_>, path: &str) -> Found<'a> {
        let (found, code) = match value {
            Expr::Literal(data) => return Found::typed(Types::of(data)),
            Expr::Ask(_) => return Found::typed(Types::ANY),
            Expr::List(items) => {
                for (at, item) in items.iter().enumerate() {
                    self.inner(item, wanted, &at.to_string(), path);
                }
                return Found::typed(Types::ARRAY);
            }
            Expr::Object(fields) => {
                fields.iter().for_each(|(key, field)| self.inner(field, wanted, key, path));
                return Found::typed(Types::OBJECT);
            }
            Expr::Text(parts) => {
                let path = join(path, "$text");
                parts.iter().enumerate().for_each(|(at, part)| self.inner(part, &Shape::any(), &at.to_string(), &path));
                (Found::typed(Types::STRING), Code::InvalidArgs)
            }
            Expr::Test(left, op, right) => {
                self.test(left, *op, right, &join(path, "$test"));
                (Found::typed(Types::BOOLEAN), Code::InvalidArgs)
            }
            Expr::From(reference) => (self.reference(reference, wanted, path), Code::BadReference),
            Expr::Item(inner) => (self.item(inner, path), Code::BadReference),
            Expr::Input(name) => (self.input(name, path), Code::InvalidArgs),
        };
        // Any value has a text, so a string can always be given.
        if !wanted.types.overlaps(Types::STRING) && !wanted.types.overlaps(found.types()) {
            let message = format!("this gives {}, but {} is wanted", found.types(), wanted.types);
            let fields = match &found {
                Found::One(shape) => shape.field_names(),
                Found::ListOf(_) => Vec::new(),
            };
            let help = if fields.is_empty() {
                format!("use a value that is {}", wanted.types)
            } else {
                format!("point `path` at one of the fields {}", quoted_list(fields))
            };
            self.faults.error(code, path, message, help);
        }
        found
    }

    fn condition(&mut self, condition: &Expr, path: &str) {
        self.seen = None;
        let (Found::One(declared), Expr::From(from)) = (self.shape_of(condition, &Shape::any(), path), condition)
        else {
            return;
        };
        let (list, report) = match wrapped_list(&declared) {
            Some(list) => (Some(list), Diagnostics::error as fn(&mut _, _, &_, _, _)),
            None => (self.seen.as_ref().and_then(wrapped_list), Diagnostics::warning as _),
        };
        if let Some(list) = list {
            let message = format!("`{}` gives an object around the list `{list}`, also when that is empty", from.step);
            let help = format!("test the list itself, with the path `{}`", join(&from.path, list));
            report(self.faults, Code::BadReference, path, message, help);
        }
    }

    fn inner(&mut self, value: &Expr, parent: &Shape<'_>, token: &str, path: &str) {
        if !matches!(value, Expr::Literal(_)) {
            self.shape_of(value, &parent.child_or_any(token), &join(path, token));
        }
    }

    fn test(&mut self, left: &Expr, op: Op, right: &Expr, path: &str) {
        self.inner(left, &Shape::any(), "0", path);
        self.inner(right, &Shape::any(), "2", path);
        if let (Expr::Literal(left), Expr::Literal(right), false) = (left, right, op == Op::Matches)
            && let [left, right] = [left, right].map(|side| Data::from(side.clone()))
            && let Err(cause) = compare::Comparison::new(op, right.json().view(), time::utc)
                .and_then(|test| test.holds(left.json().view()))
        {
            self.faults.error(Code::BadValue, path, cause, "write both sides as the same kind of value");
        }
        if let (Op::Matches, Expr::Literal(serde_json::Value::String(pattern))) = (op, right)
            && let Err(cause) = compare::pattern(pattern)
        {
            self.faults.error(
                Code::BadValue,
                &join(path, 2),
                cause,
                "escape special characters with `\\`, or use `contains`",
            );
        }
    }

    fn reference(&mut self, reference: &Reference, wanted: &Shape<'_>, path: &str) -> Found<'a> {
        match &reference.default {
            Some(Expr::Literal(data)) if !wanted.types.overlaps(Types::of(data).or(Types::STRING)) => {
                let message = format!("the default is {}, but {} is wanted", Types::of(data), wanted.types);
                self.faults.error(
                    Code::InvalidArgs,
                    &join(path, "default"),
                    message,
                    format!("write {}", wanted.types),
                );
            }
            Some(default) => drop(self.shape_of(default, wanted, &join(path, "default"))),
            None => {}
        }
        let producer =
            self.graph.position(&reference.step).filter(|_| reference.run.is_none()).map(|at| &self.draft.steps[at]);
        if reference.partial && (reference.each || producer.is_some_and(|step| step.for_each.is_none())) {
            let message = "`partial` takes the whole list of a step that has `for_each`";
            self.faults.error(Code::BadReference, &join(path, "partial"), message, "use `default` for a single output");
        }
        if reference.each {
            self.same_elements(producer, &join(path, "each"));
        }
        let Some((producer, tool)) = producer.and_then(|step| Some((step, self.catalog.get(&step.tool)?))) else {
            return Found::typed(Types::ANY);
        };
        let (mut inner, at) = (reference.path.as_str(), join(path, "path"));
        if producer.for_each.is_some() && !reference.each {
            let Some(index) = pointer::tokens(inner).next() else { return Found::ListOf(tool.output()) };
            if index.parse::<usize>().is_err() {
                let message = format!("`{}` has a `for_each`, so its output is a list", producer.id);
                self.faults.error(
                    Code::BadReference,
                    &at,
                    message,
                    format!("start with a position, as in `/0{inner}`, or use `map`"),
                );
                return Found::typed(Types::ANY);
            }
            inner = &inner[1 + index.len()..];
        }
        let is_added = |field: String| {
            let is_location = tool.effect() != Effect::Reads && LOCATION.contains(&field.as_str());
            !tool.is_own && (is_location || field == ATTACHMENTS) && tool.output().child(&field).is_none()
        };
        if pointer::tokens(inner).next().is_some_and(is_added) {
            return Found::typed(Types::ANY);
        }
        self.seen = seen::follow_reference(reference, producer, tool, inner, &at, self.faults);
        Found::One(self.follow(
            &tool.output(),
            inner,
            &format!("the output of `{}`", producer.id),
            &at,
            reference.default.is_some(),
        ))
    }

    /// An output can be told to be the current element's only if its step chose elements as this one begins to.
    fn same_elements(&mut self, producer: Option<&Step>, path: &str) {
        let (message, help) = match producer.filter(|other| self.item.is_some() && other.for_each == self.step.for_each)
        {
            None => (
                "`each` needs both steps to have the same `for_each`".to_owned(),
                "give both the same list, or drop `each`",
            ),
            Some(other) => {
                let theirs: Vec<&Expr> = other.element_conditions().collect();
                if self.step.element_conditions().take(theirs.len()).eq(theirs) {
                    return;
                }
                (
                    format!("`{}` may leave out elements for which `{}` takes its output", other.id, self.step.id),
                    "begin this step's `when` with the conditions of that one",
                )
            }
        };
        self.faults.error(Code::BadReference, path, message, help);
    }

    fn item(&mut self, inner: &str, path: &str) -> Found<'a> {
        let Some(item) = self.item.clone() else {
            let help = "use it in the `args` or `when` of a step that has `for_each`";
            self.faults.error(Code::BadReference, path, "there is no current element for `$item` here", help);
            return Found::typed(Types::ANY);
        };
        if let Some(element) = &self.seen_item {
            seen::follow(element, inner, "each element", &join(path, "$item"), self.faults);
        }
        Found::One(self.follow(&item, inner, "each element", &join(path, "$item"), false))
    }

    fn follow(&mut self, shape: &Shape<'a>, inner: &str, owner: &str, path: &str, has_default: bool) -> Shape<'a> {
        if let Some((reached, depth)) = counted_from_the_end(shape, inner) {
            // Deep in an output of unknown shape it may be a field's name, as in a count of votes.
            let is_certain = !has_default && (depth == 0 || !reached.types.overlaps(Types::OBJECT));
            let report = if is_certain { Diagnostics::error } else { Diagnostics::warning };
            let message = format!("`{inner}` cannot count from the end of a list, since positions start at 0");
            report(self.faults, Code::BadReference, path, message, "take the element with a `jq` step, as in `.[-1]`");
            return Shape::any();
        }
        shape.at(inner).unwrap_or_else(|(reached, token)| {
            let help = match reached.field_names() {
                _ if reached.types.is_only(Types::ARRAY) => {
                    format!("that is a list: put a position, such as `0`, before `{token}`")
                }
                fields if fields.is_empty() => format!("that is {}, which has no fields", reached.types),
                fields => suggest(&token, "fields", fields.into_iter()),
            };
            let report = if has_default { Diagnostics::warning } else { Diagnostics::error };
            report(self.faults, Code::BadReference, path, format!("{owner} has nothing at `{inner}`"), help);
            Shape::any()
        })
    }

    fn input(&mut self, name: &str, path: &str) -> Found<'a> {
        if let Some(schema) = self.draft.inputs.get(name) {
            return Found::One(Shape::of(schema));
        }
        let help = if self.draft.inputs.is_empty() {
            "declare it under `inputs`, with a JSON Schema".to_owned()
        } else {
            suggest(name, "inputs", self.draft.inputs.keys().map(String::as_str))
        };
        self.faults.error(Code::UnknownInput, &join(path, "$input"), format!("the plan has no input `{name}`"), help);
        Found::typed(Types::ANY)
    }
}
