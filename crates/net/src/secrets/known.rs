//! Puts a placeholder where a secret stands, in text and in outputs, and puts the secret back.

use std::fmt::Write;

use planwright_core::output::Output;
use planwright_core::text::CUT;
use serde_json::Value;

use super::recognising::Reach;

/// A shorter piece beside a cut says little of a secret, and is mostly chance.
const SHORTEST_PIECE: usize = 4;

#[derive(Clone)]
pub(super) struct Known {
    /// Safe to show. Stored outputs name their secrets, so a value's name stays the same from release to release.
    pub name: String,
    pub value: String,
    pub reach: Reach,
    /// Approvals leave it out, so that it can be rotated.
    pub is_credential: bool,
}

impl Known {
    fn placeholder(&self) -> String {
        format!("[secret:{}]", self.name)
    }

    /// Enough of a digest to notice another value, and too little to find a short one by trying.
    pub(super) fn check(&self) -> String {
        let digits = (self.value.len() / 4).clamp(1, 4);
        planwright_core::digest::sha256(self.value.as_bytes())[..digits].to_owned()
    }

    /// `None` if the text does not hold the secret.
    pub(super) fn hidden_in(&self, text: &str) -> Option<String> {
        // Most texts hold none, and this search is the quicker one.
        if !text.contains(&self.value) {
            return None;
        }
        let (mut hidden, mut done) = (String::new(), 0);
        for (at, _) in text.match_indices(&self.value) {
            let end = at + self.value.len();
            if self.may_follow(&text[..at]) && self.may_precede(&text[end..]) {
                let _ = write!(hidden, "{}{}", &text[done..at], self.placeholder());
                done = end;
            }
        }
        (done > 0).then(|| hidden + &text[done..])
    }

    fn may_follow(&self, before: &str) -> bool {
        let ends_in_escape = ["\\n", "\\r", "\\t"].iter().any(|escape| before.ends_with(escape));
        ends_in_escape || self.stands_apart_from(before.chars().rev())
    }

    fn may_precede(&self, after: &str) -> bool {
        self.stands_apart_from(after.chars())
    }

    /// A number is not apart from the rest of a decimal, a date or a time.
    fn stands_apart_from(&self, mut neighbours: impl Iterator<Item = char>) -> bool {
        self.reach == Reach::Anywhere
            || match neighbours.next() {
                Some('.' | '-' | ':' | '/') if self.value.starts_with(char::is_numeric) => {
                    !neighbours.next().is_some_and(char::is_numeric)
                }
                next => !next.is_some_and(char::is_alphanumeric),
            }
    }

    /// How much of the secret's start the text ends with.
    fn start_at_end_of(&self, text: &str) -> Option<usize> {
        (SHORTEST_PIECE..=self.value.len()).rev().find(|length| {
            let rest = self.value.get(..*length).and_then(|piece| text.strip_suffix(piece));
            rest.is_some_and(|before| self.may_follow(before))
        })
    }

    /// How much of the secret's end the text starts with.
    fn end_at_start_of(&self, text: &str) -> Option<usize> {
        (SHORTEST_PIECE..=self.value.len()).rev().find(|length| {
            let rest = self.value.get(self.value.len() - length..).and_then(|piece| text.strip_prefix(piece));
            rest.is_some_and(|after| self.may_precede(after))
        })
    }

    /// `None` if the output does not hold the secret; else which of the values that are now just the placeholder were numbers.
    pub(super) fn hide_in(&self, output: &mut Output) -> Option<Vec<usize>> {
        let (placeholder, mut numbers, mut seen) = (self.placeholder(), Vec::new(), 0);
        let may_be_number = self.value.parse::<f64>().is_ok();
        let in_text = edit(output, &self.value, &|text| self.hidden_in(text), &mut |value| {
            if may_be_number && value.as_number().is_some_and(|number| number.to_string() == self.value) {
                *value = placeholder.as_str().into();
                numbers.push(seen);
            }
            seen += usize::from(*value == placeholder);
        });
        (in_text || !numbers.is_empty()).then_some(numbers)
    }

    pub(super) fn restore(&self, output: &mut Output, numbers: &[usize]) {
        let (placeholder, mut seen) = (self.placeholder(), 0);
        if let Some(number) = self.value.parse::<Value>().ok().filter(|_| !numbers.is_empty()) {
            edit(output, &placeholder, &|_| None, &mut |value| {
                if *value == placeholder {
                    if numbers.binary_search(&seen).is_ok() {
                        *value = number.clone();
                    }
                    seen += 1;
                }
            });
        }
        let restored = |text: &str| text.contains(&placeholder).then(|| text.replace(&placeholder, &self.value));
        edit(output, &placeholder, &restored, &mut |_| {});
    }
}

/// Hides what a cut has left of a secret. Text is cut in many places that know no secrets, even in other processes,
/// but each of them marks its cut.
pub(super) fn hide_pieces<'a>(text: &str, known: impl Iterator<Item = &'a Known> + Clone) -> String {
    let longest = |length: &dyn Fn(&Known) -> Option<usize>| {
        let pieces = known.clone().filter_map(|secret| Some((length(secret)?, secret)));
        let piece = pieces.min_by_key(|(length, secret)| (std::cmp::Reverse(*length), secret.value.len()));
        piece.map_or((0, String::new()), |(length, secret)| (length, secret.placeholder()))
    };
    ["…", CUT].iter().fold(text.to_owned(), |text, mark| {
        let last = text.matches(mark).count();
        let parts = text.split(mark).enumerate().map(|(at, mut part)| {
            let (mut first, mut second) = (String::new(), String::new());
            if at > 0 {
                // A cut between bytes may have broken a character.
                let whole = part.trim_start_matches(char::REPLACEMENT_CHARACTER);
                if let (length @ 1.., placeholder) = longest(&|secret| secret.end_at_start_of(whole)) {
                    (first, part) = (placeholder, &whole[length..]);
                }
            }
            if at < last {
                let whole = part.trim_end_matches(char::REPLACEMENT_CHARACTER);
                if let (length @ 1.., placeholder) = longest(&|secret| secret.start_at_end_of(whole)) {
                    (part, second) = (&whole[..whole.len() - length], placeholder);
                }
            }
            first + part + &second
        });
        parts.collect::<Vec<_>>().join(mark)
    })
}

/// Rewrites every text and key, and then shows `leaf` each single value, in the order in which they are written.
///
/// Returns whether a text was rewritten. A large value without `sought` is not even parsed.
fn edit(
    output: &mut Output,
    sought: &str,
    rewritten: &dyn Fn(&str) -> Option<String>,
    leaf: &mut dyn FnMut(&mut Value),
) -> bool {
    let mut found = false;
    let mut rewrite = |text: &mut String| {
        if let Some(new) = rewritten(text) {
            (*text, found) = (new, true);
        }
    };
    output.text.iter_mut().for_each(&mut rewrite);
    let mut edit_piece = |piece: &mut Value| {
        let mut pending = vec![piece];
        while let Some(value) = pending.pop() {
            match value {
                Value::Array(items) => pending.extend(items.iter_mut().rev()),
                Value::Object(fields) => {
                    if fields.keys().any(|key| key.contains(sought)) {
                        let mut renamed: Vec<(String, Value)> = std::mem::take(fields).into_iter().collect();
                        renamed.iter_mut().for_each(|(key, _)| rewrite(key));
                        fields.extend(renamed);
                    }
                    pending.extend(fields.values_mut().rev());
                }
                single => {
                    if let Value::String(text) = single {
                        rewrite(text);
                    }
                    leaf(single);
                }
            }
        }
    };
    if output.value.may_contain(sought) {
        output.value.change(&mut edit_piece);
    }
    found
}

/// The other ways in which a value is written: in JSON text, by one encoder or another, and in an address.
pub(super) fn spellings(value: &str) -> Vec<(String, String)> {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let quoted = Value::from(value).to_string();
    let escaped = &quoted[1..quoted.len() - 1];
    let with_codes = |is_coded: fn(char) -> bool| -> String {
        let code = |c: char| c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect();
        escaped.chars().map(|c| if is_coded(c) { code(c) } else { c.to_string() }).collect()
    };
    let forms = [
        ("escaped", escaped.to_owned()),
        ("ascii", with_codes(|c| !c.is_ascii())),
        ("html", with_codes(|c| "&<>".contains(c))),
        ("slashes", escaped.replace('/', "\\/")),
        ("encoded", percent_encoding::utf8_percent_encode(value, RESERVED).to_string()),
    ];
    // A search or a range of lines gives a key file line by line.
    let lines = (1..).zip(value.lines()).filter(|(_, line)| line.len() >= 20 && !line.contains(' '));
    let lines = lines.map(|(number, line)| (format!("line{number}"), line.to_owned()));
    let mut all: Vec<(String, String)> = Vec::new();
    for (form, spelt) in forms.into_iter().map(|(form, spelt)| (form.to_owned(), spelt)).chain(lines) {
        if spelt != value && all.iter().all(|(_, other)| *other != spelt) {
            all.push((form, spelt));
        }
    }
    all
}
