//! `only`: the single element of a list, or else the one that a person picks.

use jaq_json::Val;
use planwright_core::seen::time_form;
use planwright_core::text::clip;
use serde_json::Value;

use super::{Call, Outcome, json, list};

const SHOWN: usize = 20;
/// The fields that people know a record by, best first. A name may also end in one.
const TITLES: [&str; 7] = ["title", "name", "subject", "summary", "label", "path", "description"];
const IDS: [&str; 4] = ["id", "uuid", "key", "number"];

fn elements(value: &Val) -> Result<&[Val], String> {
    if *value == Val::Null { Ok(&[]) } else { list("only", value) }
}

pub(super) fn only((context, input): &Call<'_>, what: &Val, near: &Val) -> Outcome {
    let (what, choice) = (json::text(what), &context.data().choice);
    let (candidates, finding) = match (elements(input)?, elements(near)?) {
        ([single], _) => return Ok(single.clone()),
        ([], []) => return Err(format!("wanted one {what}, but found none")),
        ([], near) => (near, format!("wanted one {what}, but none matched. These come closest")),
        (several, _) => (several, format!("wanted one {what}, but found {}", several.len())),
    };
    let known: Vec<Known> = candidates.iter().map(Known::of).collect();
    let (finding, listed) = (clip(&finding, 300), listed(&known));
    let (first, question) = choice.asked.get_or_init(|| {
        let refusal = choice.answer.as_ref().map(|answer| format!("`{}` is not just one of them; ", clip(answer, 60)));
        let how = "Which one? Give its number in this list, its title, or `id ID`; `failed` gives up.";
        (candidates.to_vec(), format!("{}{finding}:\n{listed}\n{how}", refusal.unwrap_or_default()))
    });
    // The answer is about the first list, and in another it would pick something that no one chose.
    if first != candidates {
        return Err(format!("{finding}:\n{listed}\nA step can ask only once, so give this choice a step of its own."));
    }
    let picked = choice.answer.as_deref().and_then(|answer| picked(&known, answer));
    picked.map(|at| candidates[at].clone()).ok_or_else(|| question.clone())
}

/// A number is a place in the list before it is an id, since the question asks for that.
fn picked(known: &[Known], answer: &str) -> Option<usize> {
    let single = |fits: &dyn Fn(&Known) -> bool| {
        let mut fitting = (0..known.len()).filter(|at| fits(&known[*at]));
        fitting.next().filter(|_| fitting.next().is_none())
    };
    let place = answer.parse::<usize>().ok().filter(|number| (1..=known.len().min(SHOWN)).contains(number));
    let id = answer.strip_prefix("id ").unwrap_or(answer).trim();
    (place.map(|number| number - 1))
        .or_else(|| single(&|one| one.id.as_deref() == Some(id)))
        .or_else(|| single(&|one| one.title == answer))
        .or_else(|| single(&|one| one.title.to_lowercase() == answer.to_lowercase()))
}

fn listed(known: &[Known]) -> String {
    let shown = &known[..known.len().min(SHOWN)];
    let line = |(one, number): (&Known, usize)| {
        let twins = || shown.iter().filter(|other| (&other.title, &other.date) == (&one.title, &one.date));
        let tells_apart = |field: &&(String, String)| twins().any(|twin| !twin.others.contains(field));
        let difference = one.others.iter().find(tells_apart).map(|(name, text)| format!("{name}: {text}"));
        let details = [one.date.clone(), difference, one.id.as_ref().map(|id| format!("id {id}"))];
        let details: Vec<String> = details.iter().flatten().map(|detail| flat(detail, 40)).collect();
        let details = if details.is_empty() { String::new() } else { format!(" ({})", details.join(", ")) };
        format!("{number}. {}{details}", flat(&one.title, 160 - details.chars().count()))
    };
    let rest = (known.len() > SHOWN).then(|| format!("and {} more", known.len() - SHOWN));
    shown.iter().zip(1..).map(line).chain(rest).collect::<Vec<_>>().join("\n")
}

/// On one line, so that a record's text cannot pass for another candidate.
fn flat(text: &str, limit: usize) -> String {
    clip(&text.split_whitespace().take(limit).collect::<Vec<_>>().join(" "), limit).into_owned()
}

/// A candidate as a person knows it.
struct Known {
    title: String,
    date: Option<String>,
    id: Option<String>,
    others: Vec<(String, String)>,
}

type Fields = Vec<(String, String)>;

impl Known {
    fn of(candidate: &Val) -> Self {
        let whole = json::text(candidate);
        let mut fields = Fields::new();
        if let (Val::Obj(_), Ok(record)) = (candidate, serde_json::from_str(&whole)) {
            gather(&record, "", &mut fields);
        }
        let is_id =
            |name: &str| name.to_lowercase().rsplit(['_', ' ', '-']).next() == Some("id") || name.ends_with("Id");
        let id = take(&mut fields, |name, _| name.eq_ignore_ascii_case(IDS[0]))
            .or_else(|| take(&mut fields, |name, _| IDS.contains(&name.to_lowercase().as_str())))
            .or_else(|| take(&mut fields, |name, _| is_id(name)));
        let is_time = |name: &str, text: &str| {
            text.starts_with(|c: char| c.is_ascii_digit()) && name.to_lowercase().contains("date")
                || text.len() < 40 && time_form([text]).is_some()
        };
        // When a record was made or changed says less than the time that it is about.
        let is_upkeep = |name: &str| ["creat", "updat", "modif"].iter().any(|stem| name.to_lowercase().contains(stem));
        let date = take(&mut fields, |name, text| !is_upkeep(name) && is_time(name, text))
            .or_else(|| take(&mut fields, is_time));
        let title = title(&mut fields).or_else(|| id.clone()).or_else(|| date.clone());
        Self { title: title.unwrap_or_else(|| whole.into_owned()), date, id, others: fields }
    }
}

/// The fields that hold a text or a number, the record's own before those of the objects in it.
fn gather(record: &Value, owner: &str, fields: &mut Fields) {
    let entries = || record.as_object().into_iter().flatten();
    for (name, value) in entries() {
        match value {
            Value::String(text) if !text.trim().is_empty() => fields.push((format!("{owner}{name}"), text.clone())),
            Value::Number(_) | Value::Bool(_) => fields.push((format!("{owner}{name}"), value.to_string())),
            _ => {}
        }
    }
    entries().filter(|_| owner.is_empty()).for_each(|(name, inner)| gather(inner, &format!("{name}."), fields));
}

fn take(fields: &mut Fields, fits: impl Fn(&str, &str) -> bool) -> Option<String> {
    fields.iter().position(|(name, text)| fits(name, text)).map(|at| fields.remove(at).1)
}

fn title(fields: &mut Fields) -> Option<String> {
    let mut named =
        |fits: &dyn Fn(&str) -> bool| take(fields, |name, _| fits(&name.to_lowercase().replace(['_', ' '], "")));
    let parts: Vec<String> = ["firstname", "lastname"].iter().filter_map(|part| named(&|name| name == *part)).collect();
    (Some(parts.join(" ")).filter(|name| !name.is_empty()))
        .or_else(|| TITLES.iter().find_map(|title| named(&|name| name == *title)))
        .or_else(|| TITLES.iter().find_map(|title| named(&|name| name.ends_with(title))))
        .or_else(|| take(fields, |_, text| text.contains(char::is_alphabetic)))
}
