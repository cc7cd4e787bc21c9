//! What jaq's `match`, `capture`, `sub` and `splits` are built on, with patterns that know Unicode and are compiled once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use jaq_json::Val;
use regex::{Captures, Regex, RegexBuilder};

use super::{Call, Outcome, quoted, string, text};

const KEPT_PATTERNS: usize = 64;

thread_local! {
    static COMPILED: RefCell<HashMap<(Val, Val), Rc<Pattern>>> = RefCell::default();
}

pub(super) struct Pattern {
    regex: Regex,
    is_global: bool,
    skips_empty: bool,
}

impl Pattern {
    fn new(source: &Val, flags: &Val) -> Result<Self, String> {
        let flags = if *flags == Val::Null { "" } else { text("test", flags)? };
        if let Some(unknown) = flags.chars().find(|flag| !"gimnpsx".contains(*flag)) {
            return Err(format!("`{unknown}` is not a flag of regular expressions; those are g, i, m, n, p, s and x"));
        }
        let mut builder = RegexBuilder::new(text("test", source)?);
        builder.case_insensitive(flags.contains('i')).ignore_whitespace(flags.contains('x'));
        builder.multi_line(flags.contains(['m', 'p'])).dot_matches_new_line(flags.contains(['s', 'p']));
        let regex = builder.build().map_err(|error| {
            let message = error.to_string();
            let cause = message.rsplit("error: ").next().unwrap_or_default();
            format!("{} is not a regular expression: {cause}", quoted(source))
        })?;
        Ok(Self { regex, is_global: flags.contains('g'), skips_empty: flags.contains('n') })
    }

    fn found<'t>(&self, text: &'t str) -> impl Iterator<Item = Captures<'t>> {
        let all = self.regex.captures_iter(text).filter(|found| !(self.skips_empty && found[0].is_empty()));
        all.take(if self.is_global { usize::MAX } else { 1 })
    }

    /// Each match as a list of its groups, with the texts around them if they are wanted.
    fn parts(&self, text: &str, with_matches: bool, with_rest: bool) -> Val {
        let (mut parts, mut done, mut characters) = (Vec::new(), 0, 0);
        for found in self.found(text) {
            let group = |(group, name): (Option<regex::Match<'_>>, Option<&str>)| {
                let offset = group.map(|group| characters + text[done..group.start()].chars().count());
                let fields = [
                    ("offset", offset.map_or(Val::from(-1isize), Val::from)),
                    ("length", group.map_or(0, |group| group.as_str().chars().count()).into()),
                    ("string", group.map_or(Val::Null, |group| string(group.as_str()))),
                    ("name", name.map_or(Val::Null, string)),
                ];
                Val::obj(fields.into_iter().map(|(key, value)| (Val::utf8_str(key), value)).collect())
            };
            let whole = found.get_match();
            parts.extend(with_rest.then(|| string(&text[done..whole.start()])));
            parts
                .extend(with_matches.then(|| found.iter().zip(self.regex.capture_names()).map(group).collect::<Val>()));
            characters += text[done..whole.end()].chars().count();
            done = whole.end();
        }
        parts.extend(with_rest.then(|| string(&text[done..])));
        parts.into_iter().collect()
    }
}

pub(super) fn with((mut context, input): Call<'_>, work: fn(&Pattern, &str) -> Val) -> Outcome {
    let key = (context.pop_var(), context.pop_var());
    let pattern = COMPILED.with_borrow_mut(|compiled| {
        if !compiled.contains_key(&key) {
            if compiled.len() == KEPT_PATTERNS {
                compiled.clear();
            }
            compiled.insert(key.clone(), Rc::new(Pattern::new(&key.1, &key.0)?));
        }
        Ok::<_, String>(compiled[&key].clone())
    })?;
    let text = text("", &input).map_err(|_| format!("{} is not text, so no pattern can match it", quoted(&input)))?;
    Ok(work(&pattern, text))
}

pub(super) fn test(pattern: &Pattern, text: &str) -> Val {
    if pattern.skips_empty { pattern.found(text).next().is_some() } else { pattern.regex.is_match(text) }.into()
}

pub(super) fn matches(pattern: &Pattern, text: &str) -> Val {
    pattern.parts(text, true, false)
}

pub(super) fn between(pattern: &Pattern, text: &str) -> Val {
    pattern.parts(text, false, true)
}

pub(super) fn both(pattern: &Pattern, text: &str) -> Val {
    pattern.parts(text, true, true)
}
