//! Setting and deleting by path as jq does: missing parents are made, and the other fields keep their order.

use jaq_json::{Rc, Val};
use jaq_std::ValT;

use super::{Outcome, list, quoted};

fn position(key: &Val, length: usize) -> Option<usize> {
    let at = key.as_isize()?;
    if at < 0 { length.checked_add_signed(at) } else { Some(at.unsigned_abs()) }
}

fn misfit(value: &Val, key: &Val) -> String {
    format!("cannot index {} with {}", quoted(value), quoted(key))
}

pub(super) fn set(mut value: Val, path: &[Val], new: Val) -> Outcome {
    let Some((key, rest)) = path.split_first() else { return Ok(new) };
    if value == Val::Null {
        value = if key.is_int() { Val::Arr(Rc::default()) } else { Val::Obj(Rc::default()) };
    }
    let place = match &mut value {
        Val::Obj(fields) if key.is_utf8_str() => Rc::make_mut(fields).entry(key.clone()).or_default(),
        Val::Arr(items) if let Some(at) = position(key, items.len()) => {
            let items = Rc::make_mut(items);
            items.resize(items.len().max(at + 1), Val::Null);
            &mut items[at]
        }
        other => return Err(misfit(other, key)),
    };
    *place = set(std::mem::take(place), rest, new)?;
    Ok(value)
}

pub(super) fn delete_all(value: Val, paths: &Val) -> Outcome {
    delete(value, list("delpaths", paths)?.iter().map(|path| list("delpaths", path)).collect::<Result<_, _>>()?)
}

/// All paths name places in the value as it was, so nothing is removed before they are all followed.
fn delete(mut value: Val, mut paths: Vec<&[Val]>) -> Outcome {
    if paths.iter().any(|path| path.is_empty()) {
        return Ok(Val::Null);
    }
    paths.sort();
    let mut removed = Vec::new();
    for group in paths.chunk_by(|one, other| one[0] == other[0]) {
        let (key, is_whole) = (&group[0][0], group[0].len() == 1);
        let places = match (&value, key) {
            (Val::Null, _) => 0..0,
            (Val::Obj(fields), _) => fields.get_index_of(key).map_or(0..0, |at| at..at + 1),
            (Val::Arr(items), Val::Num(_)) => position(key, items.len()).map_or(0..0, |at| at..items.len().min(at + 1)),
            (Val::Arr(items), Val::Obj(slice)) if is_whole => {
                let bound = |name| slice.get(&super::string(name)).filter(|bound| **bound != Val::Null);
                let at = |bound| position(bound, items.len()).unwrap_or(0).min(items.len());
                bound("start").map_or(0, at)..bound("end").map_or(items.len(), at)
            }
            _ => return Err(misfit(&value, key)),
        };
        for at in places {
            let inner = match &mut value {
                Val::Obj(fields) if !is_whole => &mut Rc::make_mut(fields)[at],
                Val::Arr(items) if !is_whole => &mut Rc::make_mut(items)[at],
                _ => {
                    removed.push(at);
                    continue;
                }
            };
            *inner = delete(std::mem::take(inner), group.iter().map(|path| &path[1..]).collect())?;
        }
    }
    removed.sort_unstable();
    let mut is_kept = (0..).map(|at| removed.binary_search(&at).is_err());
    match &mut value {
        Val::Obj(fields) => Rc::make_mut(fields).retain(|_, _| is_kept.next() == Some(true)),
        Val::Arr(items) => Rc::make_mut(items).retain(|_| is_kept.next() == Some(true)),
        _ => {}
    }
    Ok(value)
}
