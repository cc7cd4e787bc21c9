//! What a JSON Schema says about a place inside a value: its types, its fields, its elements.

use std::ops::Range;

use serde_json::Value;

use super::{SchemaError, Types, compile, resolve, validate};
use crate::pointer;

/// Bounds the work on schemas that refer to themselves or fan out through references.
const MOST_PARTS: usize = 200;

/// One place in a schema, with references followed and unions flattened.
#[derive(Clone, Debug)]
pub struct Shape<'a> {
    root: &'a Value,
    parts: Vec<&'a Value>,
    branches: Vec<Branch>,
    pub types: Types,
}

/// One alternative of an `anyOf` or a `oneOf`.
#[derive(Clone, Debug)]
struct Branch {
    /// The positions of the parts that it has brought.
    parts: Range<usize>,
    is_first: bool,
    types: Types,
}

impl<'a> Shape<'a> {
    pub fn of(root: &'a Value) -> Self {
        Self::union(root, [root])
    }

    /// A value of which nothing is known but its types.
    pub fn typed(types: Types) -> Self {
        Self { root: &Value::Null, parts: Vec::new(), branches: Vec::new(), types }
    }

    pub fn any() -> Self {
        Self::typed(Types::ANY)
    }

    fn union(root: &'a Value, nodes: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut shape = Self { root, parts: Vec::new(), branches: Vec::new(), types: Types::NONE };
        for node in nodes {
            shape.types = shape.types.or(shape.gather(node));
        }
        if shape.types == Types::NONE {
            shape.types = Types::ANY;
        }
        shape
    }

    fn gather(&mut self, node: &'a Value) -> Types {
        if self.parts.len() >= MOST_PARTS {
            return Types::ANY;
        }
        self.parts.push(node);
        // A schema has few keywords, so looking through them is quicker than hashing each that might be there.
        let get = |keyword: &str| node.as_object()?.iter().find(|(name, _)| *name == keyword).map(|(_, value)| value);
        let mut types = match get("type").unwrap_or(&Value::Null) {
            Value::Array(names) => names.iter().map(Types::named).fold(Types::NONE, Types::or),
            name => Types::named(name),
        };
        if let Some(values) = get("enum").and_then(Value::as_array) {
            types = types.and(values.iter().map(Types::of).fold(Types::NONE, Types::or));
        }
        if let Some(value) = get("const") {
            types = types.and(Types::of(value));
        }
        let target = get("$ref").and_then(Value::as_str).and_then(|reference| resolve(self.root, reference));
        for part in target.into_iter().chain(get("allOf").and_then(Value::as_array).into_iter().flatten()) {
            types = types.and(self.gather(part));
        }
        for branches in ["anyOf", "oneOf"].iter().filter_map(|keyword| get(keyword)?.as_array()) {
            let mut of_any = Types::NONE;
            for (at, branch) in branches.iter().enumerate() {
                let (start, own) = (self.parts.len(), self.gather(branch));
                self.branches.push(Branch { parts: start..self.parts.len(), is_first: at == 0, types: own });
                of_any = of_any.or(own);
            }
            types = types.and(of_any);
        }
        types
    }

    /// The first value of a keyword, such as `description`, among the flattened parts.
    pub fn keyword(&self, name: &str) -> Option<&'a Value> {
        self.parts.iter().find_map(|part| part.get(name))
    }

    pub fn text(&self, keyword: &str) -> &'a str {
        self.keyword(keyword).and_then(Value::as_str).unwrap_or_default()
    }

    /// The values that `enum` and `const` allow.
    pub fn choices(&self) -> Vec<&'a Value> {
        let listed = |part: &&'a Value| part["enum"].as_array().into_iter().flatten().chain(part.get("const"));
        self.parts.iter().flat_map(listed).collect()
    }

    /// Whether nothing but [`Self::choices`] and null is allowed.
    pub fn has_only_choices(&self) -> bool {
        let lists = |part: &Value| part.get("enum").or(part.get("const")).is_some();
        let is_closed = |branch: &Branch| {
            branch.types == Types::NULL || self.parts[branch.parts.clone()].iter().any(|part| lists(part))
        };
        self.parts_outside(|_| true).any(lists) || (!self.branches.is_empty() && self.branches.iter().all(is_closed))
    }

    fn parts_outside(&self, counts: fn(&Branch) -> bool) -> impl Iterator<Item = &'a Value> {
        let is_outside =
            move |at: &usize| !self.branches.iter().any(|branch| counts(branch) && branch.parts.contains(at));
        (0..self.parts.len()).filter(is_outside).map(|at| self.parts[at])
    }

    pub fn field_names(&self) -> Vec<&'a str> {
        let mut seen = std::collections::HashSet::new();
        let declared = self.parts.iter().filter_map(|part| part["properties"].as_object());
        declared.flat_map(|fields| fields.keys()).map(String::as_str).filter(|name| seen.insert(*name)).collect()
    }

    /// The fields that must be present. Of several alternatives, the first one's.
    pub fn required(&self) -> Vec<&'a str> {
        required_by(self.parts_outside(|branch| !branch.is_first))
    }

    /// The fields that must be present whichever alternative is taken.
    pub fn always_required(&self) -> Vec<&'a str> {
        let mut real = self.branches.iter().filter(|branch| branch.types != Types::NULL);
        let in_each = |name: &&str| {
            real.clone().all(|branch| required_by(self.parts[branch.parts.clone()].iter().copied()).contains(name))
        };
        let shared: Vec<&str> = required_by(self.parts.iter().copied()).into_iter().filter(in_each).collect();
        let mut all = required_by(self.parts_outside(|_| true));
        if real.next().is_some() {
            all.extend(shared);
        }
        all
    }

    pub fn element(&self) -> Self {
        Self::union(self.root, self.parts.iter().filter_map(|part| part.get("items").filter(|items| items.is_object())))
    }

    /// The shape of a field or an element, or `None` where the schema describes no such thing.
    ///
    /// An object that lists its fields is taken to have no others unless it says so: a misspelt name is far more
    /// common than an undeclared field.
    pub fn child(&self, token: &str) -> Option<Self> {
        if let (Ok(index), true) = (token.parse::<usize>(), self.types.overlaps(Types::ARRAY)) {
            let tuple = |part: &&'a Value| part["prefixItems"].get(index).or(part["items"].get(index));
            return Some(
                self.parts.iter().find_map(tuple).map_or_else(|| self.element(), |node| Self::union(self.root, [node])),
            );
        }
        if !self.types.overlaps(Types::OBJECT) {
            return None;
        }
        let declared: Vec<&Value> = self.parts.iter().filter_map(|part| part["properties"].get(token)).collect();
        if !declared.is_empty() {
            return Some(Self::union(self.root, declared));
        }
        if self.keyword("patternProperties").is_some() {
            return Some(Self::any());
        }
        match self.keyword("additionalProperties") {
            Some(Value::Bool(false)) => None,
            Some(others) => Some(Self::union(self.root, [others])),
            None => self.field_names().is_empty().then(Self::any),
        }
    }

    pub fn child_or_any(&self, token: &str) -> Self {
        self.child(token).unwrap_or_else(Self::any)
    }

    /// The shape at `path`, or else the last shape reached and the token that it lacks.
    pub fn at(&self, path: &str) -> Result<Self, (Self, String)> {
        pointer::tokens(path).try_fold(self.clone(), |shape, token| shape.child(&token).ok_or((shape, token)))
    }

    /// Validates a value for this place alone. Where several schemas could apply, the whole call's check decides.
    pub fn validate(&self, value: &Value) -> Result<(), SchemaError> {
        let has_alternatives = ["anyOf", "oneOf"].iter().any(|keyword| self.root.get(keyword).is_some());
        let Some(mut alone) =
            self.parts.first().filter(|part| part.is_object() && !has_alternatives).map(|part| (*part).clone())
        else {
            return Ok(());
        };
        for (keyword, shared) in
            ["$defs", "definitions", "$schema"].iter().filter_map(|keyword| Some((keyword, self.root.get(keyword)?)))
        {
            alone[keyword] = shared.clone();
        }
        compile(&alone).map_or(Ok(()), |validator| validate(&validator, value))
    }

    /// Some clients and models send a list, an object or a number as the string of its JSON. Puts the value in its place.
    pub fn unquote(&self, value: &mut Value) {
        if let Some(text) = value.as_str().filter(|_| !self.types.overlaps(Types::STRING))
            && let Ok(inner) = serde_json::from_str::<Value>(text)
            && self.types.overlaps(Types::of(&inner))
        {
            *value = inner;
        }
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.element().unquote(item)),
            Value::Object(fields) => fields
                .iter_mut()
                .filter_map(|(name, field)| Some((self.child(name)?, field)))
                .for_each(|(shape, field)| shape.unquote(field)),
            _ => {}
        }
    }

    /// Reads what a person typed: a string stays as typed wherever a string will do.
    pub fn read(&self, typed: &str) -> Value {
        let spoken = match typed.to_lowercase().as_str() {
            "yes" | "y" | "true" if self.types.is_only(Types::BOOLEAN) => Some(true.into()),
            "no" | "n" | "false" if self.types.is_only(Types::BOOLEAN) => Some(false.into()),
            _ => None,
        };
        let parsed = spoken.or_else(|| serde_json::from_str::<Value>(typed).ok());
        let keeps_text = self.types != Types::ANY && self.types.overlaps(Types::STRING);
        match parsed {
            Some(value)
                if !value.is_null() && !value.is_array() && self.types.is_only(Types::ARRAY) && !value.is_object() =>
            {
                self.read_list(typed)
            }
            Some(value) if !keeps_text => value,
            Some(value @ (Value::Array(_) | Value::Object(_))) if self.types.overlaps(Types::of(&value)) => value,
            None => self.read_list(typed),
            _ => typed.into(),
        }
    }

    /// Where only a list will do, its elements may be typed with commas between them.
    fn read_list(&self, typed: &str) -> Value {
        if !self.types.is_only(Types::ARRAY) || typed.starts_with('[') {
            return typed.into();
        }
        let element = self.element();
        let read = |item: &str| if element.types.overlaps(Types::ARRAY) { item.into() } else { element.read(item) };
        typed.split(',').map(str::trim).map(read).collect()
    }
}

fn required_by<'a>(parts: impl Iterator<Item = &'a Value>) -> Vec<&'a str> {
    parts.filter_map(|part| part["required"].as_array()).flatten().filter_map(Value::as_str).collect()
}
