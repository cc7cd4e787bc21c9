//! The forms in which tools write times.

use jiff::fmt::strtime;

/// Of two that both read the texts, the first is taken, so a form comes before its own with `%.f`.
const FORMS: [&str; 36] = [
    "%Y-%m-%d",
    "%Y-%m-%d %H:%M",
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%d %H:%M:%S%.f",
    "%Y-%m-%d %H:%M:%SZ",
    "%Y-%m-%d %H:%M:%S%.fZ",
    "%Y-%m-%d %H:%M:%S%:z",
    "%Y-%m-%d %H:%M:%S%.f%:z",
    "%Y-%m-%dT%H:%M",
    "%Y-%m-%dT%H:%MZ",
    "%Y-%m-%dT%H:%M%:z",
    "%Y-%m-%dT%H:%M:%S",
    "%Y-%m-%dT%H:%M:%S%.f",
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%dT%H:%M:%S%.fZ",
    "%Y-%m-%dT%H:%M:%S%:z",
    "%Y-%m-%dT%H:%M:%S%.f%:z",
    "%Y/%m/%d",
    "%Y/%m/%d %H:%M",
    "%Y/%m/%d %H:%M:%S",
    "%d/%m/%Y",
    "%d/%m/%Y %H:%M",
    "%m/%d/%Y",
    "%m/%d/%Y %H:%M",
    "%d.%m.%Y",
    "%d.%m.%Y %H:%M",
    "%d-%m-%Y",
    "%d-%m-%Y %H:%M",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%a, %d %b %Y %H:%M:%S %z",
    "%a, %d %b %Y %H:%M:%S GMT",
    "%d %b %Y %H:%M:%S %z",
    "%d %b %Y %H:%M:%S GMT",
];

/// The `strftime` form that all the texts that are not empty share. `None` also if day and month cannot be told apart.
pub fn time_form<'a>(texts: impl IntoIterator<Item = &'a str>) -> Option<&'static str> {
    let texts: Vec<&str> = texts.into_iter().map(str::trim).filter(|text| !text.is_empty()).collect();
    first_form(&texts).filter(|form| !swapped(form).is_some_and(|other| all_fit(&other, &texts)))
}

/// A form that reads all the texts, though perhaps with day and month the wrong way round.
pub(super) fn first_form(texts: &[&str]) -> Option<&'static str> {
    FORMS.into_iter().find(|form| !texts.is_empty() && all_fit(form, texts))
}

/// With dots, no country writes the month first.
fn swapped(form: &str) -> Option<String> {
    [("%d/%m", "%m/%d"), ("%d-%m", "%m-%d")]
        .into_iter()
        .find_map(|(own, other)| Some(format!("{other}{}", form.strip_prefix(own)?)))
}

pub(super) fn all_fit(form: &str, texts: &[&str]) -> bool {
    // `%Y` also reads one digit, which would make a date of the version 1.2.3. Some tools write the year 1 for "never".
    let is_time = |text: &&str| {
        strtime::parse(form, text).and_then(|parts| parts.to_date()).is_ok_and(|date| date.year() >= 1000)
            || text.starts_with("0001") && form.starts_with("%Y") && strtime::parse(form, text).is_ok()
    };
    texts.iter().all(is_time)
}
