//! Reads the literals that Python's `repr` writes.

use jaq_json::{Map, Val};
use planwright_core::text::clip;

use super::{Outcome, numbers};

pub(super) fn parse(text: &str) -> Outcome {
    let mut reader = Reader { rest: text };
    let value = reader.value()?;
    if reader.rest.trim().is_empty() { Ok(value) } else { Err(reader.fault("the end")) }
}

struct Reader<'a> {
    rest: &'a str,
}

impl Reader<'_> {
    fn fault(&self, expected: &str) -> String {
        match self.rest.trim() {
            "" => format!("it ends where {expected} should come"),
            rest => format!("{expected} should come at `{}`", clip(rest, 30)),
        }
    }

    fn takes(&mut self, start: &str) -> bool {
        self.rest.trim_start().strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    fn value(&mut self) -> Outcome {
        for (open, close) in [("[", "]"), ("(", ")")] {
            if self.takes(open) {
                return Ok(self.sequence(close, Self::value)?.into_iter().collect());
            }
        }
        if self.takes("{") {
            return Ok(Val::obj(self.sequence("}", Self::entry)?.into_iter().collect::<Map>()));
        }
        for (open, quote) in [("'", '\''), ("\"", '"'), ("b'", '\''), ("b\"", '"')] {
            if self.takes(open) {
                return self.string(quote).map(Val::utf8_str);
            }
        }
        let start = self.rest.trim_start();
        let end = start.find(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c)).unwrap_or(start.len());
        // A text that is JSON as well comes here too, with JSON's words.
        let value = match &start[..end] {
            "None" | "null" | "nan" => Val::Null,
            "True" | "true" => true.into(),
            "False" | "false" => false.into(),
            word => numbers::plain(word).ok_or_else(|| self.fault("a value"))?,
        };
        self.rest = &start[end..];
        Ok(value)
    }

    fn entry(&mut self) -> Result<(Val, Val), String> {
        let key = super::string(&super::json::text(&self.value()?));
        if self.takes(":") { Ok((key, self.value()?)) } else { Err(self.fault("`:`")) }
    }

    fn sequence<T>(&mut self, close: &str, element: fn(&mut Self) -> Result<T, String>) -> Result<Vec<T>, String> {
        let mut elements = Vec::new();
        while !self.takes(close) {
            elements.push(element(self)?);
            if !self.takes(",") && !self.rest.trim_start().starts_with(close) {
                return Err(self.fault(&format!("`,` or `{close}`")));
            }
        }
        Ok(elements)
    }

    fn string(&mut self, quote: char) -> Result<String, String> {
        let mut text = String::new();
        loop {
            match self.character()? {
                '\\' => text.push(self.escaped()?),
                end if end == quote => return Ok(text),
                plain => text.push(plain),
            }
        }
    }

    fn character(&mut self) -> Result<char, String> {
        let next = self.rest.chars().next().ok_or_else(|| self.fault("a closing quote"))?;
        self.rest = &self.rest[next.len_utf8()..];
        Ok(next)
    }

    fn escaped(&mut self) -> Result<char, String> {
        let digits = match self.character()? {
            'n' => return Ok('\n'),
            'r' => return Ok('\r'),
            't' => return Ok('\t'),
            'x' => 2,
            'u' => 4,
            'U' => 8,
            other => return Ok(other),
        };
        let code = self.rest.get(..digits).and_then(|hex| u32::from_str_radix(hex, 16).ok());
        let code = code.ok_or_else(|| self.fault("a character's code"))?;
        self.rest = &self.rest[digits..];
        Ok(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
    }
}
