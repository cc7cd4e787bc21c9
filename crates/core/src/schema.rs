//! What a JSON Schema says about a place inside a value: its types, its fields, its elements.

use std::fmt;

use serde_json::Value;

use crate::pointer;

/// A set of JSON types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Types(u8);

impl Types {
    pub const NULL: Self = Self(1);
    pub const BOOLEAN: Self = Self(2);
    pub const INTEGER: Self = Self(4);
    const FRACTION: Self = Self(8);
    pub const NUMBER: Self = Self(4 | 8);
    pub const STRING: Self = Self(16);
    pub const ARRAY: Self = Self(32);
    pub const OBJECT: Self = Self(64);
    pub const ANY: Self = Self(127);
    const NONE: Self = Self(0);

    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(number) if number.as_f64().is_some_and(|number| number.fract() == 0.0) => Self::INTEGER,
            Value::Number(_) => Self::FRACTION,
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
        }
    }

    fn named(name: &Value) -> Self {
        match name.as_str() {
            Some("null") => Self::NULL,
            Some("boolean") => Self::BOOLEAN,
            Some("integer") => Self::INTEGER,
            Some("number") => Self::NUMBER,
            Some("string") => Self::STRING,
            Some("array") => Self::ARRAY,
            Some("object") => Self::OBJECT,
            _ => Self::ANY,
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether every type here, apart from null, is one of `other`.
    pub fn is_only(self, other: Self) -> bool {
        self.overlaps(other) && self.0 & !other.0 & !Self::NULL.0 == 0
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl fmt::Display for Types {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::ANY {
            return out.write_str("any value");
        }
        let number = if self.overlaps(Self::FRACTION) { "a number" } else { "an integer" };
        let names = [
            (Self::STRING, "a string"),
            (Self::NUMBER, number),
            (Self::BOOLEAN, "true or false"),
            (Self::ARRAY, "a list"),
            (Self::OBJECT, "an object"),
            (Self::NULL, "null"),
        ];
        let present: Vec<&str> = names.iter().filter(|(kind, _)| self.overlaps(*kind)).map(|(_, name)| *name).collect();
        out.write_str(&present.join(" or "))
    }
}

/// Bounds the work on schemas that refer to themselves or fan out through references.
const MOST_PARTS: usize = 200;

/// One place in a schema, with references followed and unions flattened.
#[derive(Clone, Debug)]
pub struct Shape<'a> {
    root: &'a Value,
    parts: Vec<&'a Value>,
    pub types: Types,
}

impl<'a> Shape<'a> {
    pub fn of(root: &'a Value) -> Self {
        Self::union(root, [root])
    }

    /// A value of which nothing is known but its types.
    pub fn typed(types: Types) -> Self {
        Self { root: &Value::Null, parts: Vec::new(), types }
    }

    pub fn any() -> Self {
        Self::typed(Types::ANY)
    }

    fn union(root: &'a Value, nodes: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut shape = Self { root, parts: Vec::new(), types: Types::NONE };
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
        let mut types = match &node["type"] {
            Value::Array(names) => names.iter().map(Types::named).fold(Types::NONE, Types::or),
            name => Types::named(name),
        };
        if let Some(values) = node["enum"].as_array() {
            types = types.and(values.iter().map(Types::of).fold(Types::NONE, Types::or));
        }
        if let Some(value) = node.get("const") {
            types = types.and(Types::of(value));
        }
        let target = node["$ref"].as_str().and_then(|reference| resolve(self.root, reference));
        for part in target.into_iter().chain(node["allOf"].as_array().into_iter().flatten()) {
            types = types.and(self.gather(part));
        }
        for branches in ["anyOf", "oneOf"].iter().filter_map(|keyword| node[keyword].as_array()) {
            types = types.and(branches.iter().fold(Types::NONE, |all, branch| all.or(self.gather(branch))));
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

    pub fn field_names(&self) -> Vec<&'a str> {
        let mut seen = std::collections::HashSet::new();
        let declared = self.parts.iter().filter_map(|part| part["properties"].as_object());
        declared.flat_map(|fields| fields.keys()).map(String::as_str).filter(|name| seen.insert(*name)).collect()
    }

    /// The fields that must be present. Of several alternatives, the first one's.
    pub fn required(&self) -> Vec<&'a str> {
        let later_branches: Vec<&Value> = (self.parts.iter())
            .flat_map(|part| ["anyOf", "oneOf"].map(|keyword| part[keyword].as_array()))
            .flatten()
            .flat_map(|branches| branches.iter().skip(1))
            .collect();
        let binding = self.parts.iter().filter(|part| !later_branches.iter().any(|other| std::ptr::eq(**part, *other)));
        binding.filter_map(|part| part["required"].as_array()).flatten().filter_map(Value::as_str).collect()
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
    pub fn validate(&self, value: &Value) -> Result<(), String> {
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
            Some(value) if !keeps_text => value,
            Some(value @ (Value::Array(_) | Value::Object(_))) if self.types.overlaps(Types::of(&value)) => value,
            None if self.types.is_only(Types::ARRAY) && !typed.starts_with('[') => {
                let element = self.element();
                let read =
                    |item: &str| if element.types.overlaps(Types::ARRAY) { item.into() } else { element.read(item) };
                typed.split(',').map(str::trim).map(read).collect()
            }
            _ => typed.into(),
        }
    }
}

fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(reference.strip_prefix('#')?)
}

/// The first reference that leads nowhere inside the schema. Remote references are never fetched.
pub fn dangling_reference(root: &Value) -> Option<&str> {
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        match node {
            Value::Object(fields) => {
                if let Some(reference) = fields.get("$ref").and_then(Value::as_str) {
                    // Anchors and percent-encoded names are left to the validator.
                    let plain = reference.starts_with("#/") && !reference.contains('%');
                    if (plain && resolve(root, reference).is_none()) || !reference.starts_with('#') {
                        return Some(reference);
                    }
                }
                let is_data = |key: &str| matches!(key, "default" | "const" | "enum" | "examples" | "example");
                pending.extend(fields.iter().filter(|(key, _)| !is_data(key)).map(|(_, inner)| inner));
            }
            Value::Array(items) => pending.extend(items),
            _ => {}
        }
    }
    None
}

pub fn compile(schema: &Value) -> Result<jsonschema::Validator, String> {
    jsonschema::validator_for(schema).map_err(|error| {
        let cause = crate::text::clip(&error.to_string(), 200).into_owned();
        match error.instance_path().as_str() {
            "" => cause,
            place => format!("{cause} (at `{place}`)"),
        }
    })
}

/// Says why a value fails, without repeating a value that may be very long.
pub fn explain(error: &jsonschema::ValidationError<'_>) -> String {
    let shown = crate::text::clip(&error.instance().to_string(), 60).into_owned();
    crate::text::clip(&error.masked_with(shown).to_string(), 300).into_owned()
}

/// Every reason why `value` fails, in one line.
pub fn validate(validator: &jsonschema::Validator, value: &Value) -> Result<(), String> {
    if validator.is_valid(value) {
        return Ok(());
    }
    let describe = |error: jsonschema::ValidationError<'_>| match error.instance_path().as_str() {
        "" => explain(&error),
        place => format!("`{}`: {}", &place[1..], explain(&error)),
    };
    Err(validator.iter_errors(value).take(5).map(describe).collect::<Vec<_>>().join("; "))
}
