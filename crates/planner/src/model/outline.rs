//! A schema as a type in the manner of TypeScript, which models read well.
//!
//! Where there is no room for every field, those that matter most are kept, and each cut is marked.

use planwright_core::schema::{Shape, Types};
use planwright_core::seen::PATTERN_OF_TIME;
use planwright_core::text::clip;

use crate::english::{split_words, terms};

const MOST_CHOICES: usize = 20;
/// Bounds the work on schemas that refer to themselves.
const MOST_FIELDS: usize = 600;
const DEEPEST: usize = 4;
const MEANING_CHARS: usize = 70;
/// A record with so few fields, at the top, is taken for the wrapping of the real ones.
const WRAPPER_FIELDS: usize = 5;
/// The last words of the names by which records are passed on, told apart and chosen.
const TELLING: [&str; 12] =
    ["id", "number", "key", "name", "title", "subject", "state", "status", "email", "login", "path", "at"];

/// On one line, so that a tool's text cannot pass for a part of the prompt.
pub fn flat(text: &str, limit: usize) -> String {
    clip(&text.split_whitespace().take(limit).collect::<Vec<_>>().join(" "), limit).into_owned()
}

struct Field<'a> {
    name: &'a str,
    /// What is inside however many `lists`.
    shape: Shape<'a>,
    lists: usize,
    parent: usize,
    depth: usize,
    /// How many real records it lies inside, beyond the first.
    level: usize,
    /// Lower matters more.
    rank: usize,
    children: Vec<usize>,
    is_shown: bool,
    /// What follows its type.
    note: String,
}

impl<'a> Field<'a> {
    fn new(name: &'a str, mut shape: Shape<'a>) -> Self {
        let mut lists = 0;
        while shape.types.is_only(Types::ARRAY) && lists < DEEPEST {
            (shape, lists) = (shape.element(), lists + 1);
        }
        Self {
            name,
            shape,
            lists,
            parent: 0,
            depth: 0,
            level: 0,
            rank: 0,
            children: Vec::new(),
            is_shown: true,
            note: String::new(),
        }
    }
}

/// `asked` are the request's terms, and `room` is in bytes.
pub fn outline(shape: &Shape<'_>, asked: &[String], room: usize) -> String {
    fit(gather(shape, asked), room)
}

/// Also with each field's form, and as much of its meaning as there is room for, since no value will show them.
pub fn outline_of_output(shape: &Shape<'_>, asked: &[String], room: usize) -> String {
    let mut fields = gather(shape, asked);
    let annotate = |fields: &mut [Field<'_>], chars: usize| {
        for field in &mut fields[1..] {
            let form = [PATTERN_OF_TIME, "format"]
                .into_iter()
                .map(|keyword| field.shape.text(keyword))
                .find(|form| !form.is_empty());
            let may_be_null = field.shape.types != Types::ANY && field.shape.types.overlaps(Types::NULL);
            let about = Some(field.shape.text("description")).filter(|about| !about.is_empty() && chars > 0);
            let notes: Vec<String> = form.into_iter().chain(about).map(|note| flat(note, chars.max(30))).collect();
            field.note = if may_be_null { "?" } else { "" }.to_owned()
                + &if notes.is_empty() { String::new() } else { format!(" ({})", notes.join("; ")) };
        }
    };
    annotate(&mut fields, MEANING_CHARS);
    if render(&fields, 0).len() > room {
        annotate(&mut fields, 0);
    }
    fit(fields, room)
}

fn fit(mut fields: Vec<Field<'_>>, room: usize) -> String {
    let whole = render(&fields, 0);
    if whole.len() <= room {
        return whole;
    }
    let ranks: Vec<usize> = fields.iter().map(|field| field.rank).collect();
    for field in &mut fields {
        field.children.sort_by_key(|at| ranks[*at]);
        field.is_shown = false;
    }
    let mut order: Vec<usize> = (1..fields.len()).collect();
    order.sort_by_key(|at| ranks[*at]);
    let mut fitting = render(&fields, 0);
    for mut at in order {
        while at > 0 {
            fields[at].is_shown = true;
            at = fields[at].parent;
        }
        match render(&fields, 0) {
            longer if longer.len() <= room => fitting = longer,
            _ => break,
        }
    }
    fitting
}

/// The whole first, and then its fields, level by level.
fn gather<'a>(shape: &Shape<'a>, asked: &[String]) -> Vec<Field<'a>> {
    let (mut fields, mut at) = (vec![Field::new("", shape.clone())], 0);
    while at < fields.len() && fields.len() < MOST_FIELDS && fields[at].depth < DEEPEST {
        let (shape, depth) = (fields[at].shape.clone(), fields[at].depth + 1);
        let (names, required) = (shape.field_names(), shape.required());
        let level = match &fields[fields[at].parent] {
            outer if outer.level == 0 && (at == 0 || outer.children.len() <= WRAPPER_FIELDS) => 0,
            outer => fields[at].level.max(outer.level) + 1,
        };
        for name in names {
            let (own, words) = (terms(name), split_words(name));
            let is_telling = words.last().is_some_and(|last| TELLING.contains(&last.as_str()));
            let worth = if !own.is_empty() && own.iter().all(|term| asked.contains(term)) {
                0
            } else if is_telling && words.len() == 1 {
                1
            } else if is_telling || required.contains(&name) || own.iter().any(|term| asked.contains(term)) {
                2
            } else {
                3
            };
            let (position, rank) = (fields.len(), worth + 2 * level);
            fields[at].children.push(position);
            fields.push(Field { parent: at, depth, level, rank, ..Field::new(name, shape.child_or_any(name)) });
        }
        at += 1;
    }
    fields
}

fn render(fields: &[Field<'_>], at: usize) -> String {
    let Field { shape, children, lists, note, .. } = &fields[at];
    let (choices, total) = (shape.choices(), shape.field_names().len());
    let inner = if (1..=MOST_CHOICES).contains(&choices.len()) {
        choices.iter().map(|choice| flat(&choice.to_string(), 60)).collect::<Vec<_>>().join("|")
    } else if total > 0 {
        let shown = children.iter().filter(|child| fields[**child].is_shown);
        let mut parts: Vec<String> =
            shown.map(|child| format!("{}: {}", flat(fields[*child].name, 60), render(fields, *child))).collect();
        match total - parts.len() {
            0 => {}
            _ if parts.is_empty() => parts.push("…".to_owned()),
            rest => parts.push(format!("… {rest} more")),
        }
        format!("{{{}}}", parts.join(", "))
    } else {
        let kinds = [
            (Types::STRING, "string"),
            (Types::INTEGER, "integer"),
            (Types::NUMBER, "number"),
            (Types::BOOLEAN, "boolean"),
            (Types::ARRAY, "array"),
            (Types::OBJECT, "object"),
        ];
        kinds.into_iter().find(|(kind, _)| shape.types.is_only(*kind)).map_or("any", |(_, name)| name).to_owned()
    };
    inner + &"[]".repeat(*lists) + note
}
