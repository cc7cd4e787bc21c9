//! An output such as `{"events": [], "total": 0}`, which is not empty though all that it holds is.

use crate::json::Json;
use crate::schema::{Shape, Types};
use crate::text::split_words;

/// The words of the fields that tell of a list, and of no record.
const ABOUT_A_LIST: &str = "total count page pages per cursor next previous prev has more limit offset size token \
    truncated ok success results start max incomplete";

fn is_about_a_list(name: &str) -> bool {
    split_words(name).iter().all(|word| ABOUT_A_LIST.split(' ').any(|known| known == word))
}

/// The one list among these fields, if the others only tell of it.
pub fn sole_list<T: AsRef<str>>(fields: impl Iterator<Item = (T, bool)>) -> Option<T> {
    let mut others = fields.filter(|(name, is_list)| *is_list || !is_about_a_list(name.as_ref()));
    others.next().filter(|(_, is_list)| *is_list && others.next().is_none()).map(|(name, _)| name)
}

/// The name of the list that values of this shape only wrap.
pub fn wrapped_list<'a>(shape: &Shape<'a>) -> Option<&'a str> {
    let is_list = |name: &'a str| (name, shape.child_or_any(name).types.is_only(Types::ARRAY));
    sole_list(shape.field_names().into_iter().map(is_list))
}

pub fn wraps_nothing(value: Json<'_>) -> bool {
    let list = sole_list(value.fields().map(|(name, inner)| (name, inner.is_list())));
    list.and_then(|name| value.child(&name)).is_some_and(|list| list.elements().next().is_none())
}
