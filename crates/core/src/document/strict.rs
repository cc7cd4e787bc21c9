//! A JSON value that refuses repeated keys, where the last would silently win, and runaway nesting.

use std::fmt;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Number, Value};

use super::wide::NUMBER_KEY;
use crate::{limits, number};

pub(super) struct Strict(pub Value);

impl<'de> Deserialize<'de> for Strict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Depth(0).deserialize(deserializer).map(Self)
    }
}

#[derive(Clone, Copy)]
struct Depth(usize);

impl Depth {
    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        if self.0 == limits::NESTING {
            return Err(E::custom(format!("the nesting is over the limit of {} levels", limits::NESTING)));
        }
        Ok(Self(self.0 + 1))
    }
}

impl<'de> DeserializeSeed<'de> for Depth {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E>(self, value: $type) -> Result<Value, E> { Ok(value.into()) })*
    };
}

impl<'de> Visitor<'de> for Depth {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a JSON value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str, visit_string: String);

    fn visit_u128<E>(self, number: u128) -> Result<Value, E> {
        Ok(Number::from_u128(number).into())
    }

    fn visit_i128<E>(self, number: i128) -> Result<Value, E> {
        Ok(Number::from_i128(number).into())
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let (inner, mut items) = (self.deeper()?, Vec::new());
        while let Some(item) = access.next_element_seed(inner)? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut next = access.next_key::<String>()?;
        if next.as_deref() == Some(NUMBER_KEY) {
            let digits: String = access.next_value()?;
            if access.next_key::<String>()?.is_some() {
                return Err(de::Error::custom(format!("the key `{NUMBER_KEY}` is reserved")));
            }
            let exact: Number = digits.parse().map_err(de::Error::custom)?;
            // So a number is the same in JSON as in YAML, and as in the first release.
            let float = number::as_float(&digits).filter(|_| !number::is_wide(&digits));
            return Ok(float.map_or(Value::Number(exact), Value::from));
        }
        let (inner, mut fields) = (self.deeper()?, Map::new());
        while let Some(key) = next {
            if fields.contains_key(&key) {
                return Err(de::Error::custom(format!("the key `{key}` appears twice")));
            }
            fields.insert(key, access.next_value_seed(inner)?);
            next = access.next_key()?;
        }
        Ok(Value::Object(fields))
    }
}
