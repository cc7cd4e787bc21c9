//! The arguments of a tool that has no schema, under the names that its catalog has for what it accepts.

use planwright_core::plan::{Expr, Reference};

use super::asks::Value;
use super::offers::{Offer, kinds_named};
use super::topics;
use crate::english::among;

#[derive(Default)]
pub(super) struct Arguments(Vec<(String, Expr)>);

fn declared(offer: &Offer, fits: impl Fn(&str) -> bool) -> Option<&str> {
    offer.declared.accepts.iter().find(|name| !name.contains('+') && fits(name)).map(String::as_str)
}

impl Arguments {
    fn set(&mut self, name: &str, value: Expr) {
        let names = std::iter::once(name.to_owned()).chain((2..).map(|nth| format!("{name}{nth}")));
        let free = names.into_iter().find(|name| self.0.iter().all(|(own, _)| own != name));
        self.0.extend(free.map(|name| (name, value)));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn give_value(&mut self, offer: &Offer, value: &Value) {
        let (is_address, number) =
            (value.text.contains("://") || value.text.starts_with("www."), value.text.parse::<u64>().ok());
        let is_for_kind =
            |name: &str| topics::kinds_in(name).iter().any(|kind| kind == value.kind) && name.contains('_');
        let by_form = || {
            declared(
                offer,
                |name| if is_address { name.ends_with("url") } else { name == value.kind && value.kind == "repo" },
            )
        };
        let usual = match value.kind {
            "email" => "to",
            "selector" | "branch" | "template" => value.kind,
            _ if number.is_some() => "number",
            "repo" => "repo",
            _ if is_address => "url",
            _ => "path",
        };
        let by_topic = || declared(offer, |name| value.kind == "template" && topics::of_text(name) == ["template"]);
        let name = declared(offer, is_for_kind).or_else(by_topic).or_else(by_form).unwrap_or(usual).to_owned();
        self.set(&name, Expr::Literal(number.map_or_else(|| value.text.clone().into(), Into::into)));
    }

    /// Words of the request, as what the work is about.
    pub fn give_words(&mut self, offer: &Offer, words: &str) {
        let is_free_text = |name: &str| {
            kinds_named(name).iter().all(|kind| among(kind, "topic description"))
                && !among(name, "none example model")
                && !name.ends_with("seconds")
                && !name.ends_with("b64")
        };
        let usual = match () {
            () if offer.takes_task() => "task",
            () if offer.takes("description") => "prompt",
            () => "text",
        };
        let name = declared(offer, is_free_text)
            .or_else(|| declared(offer, |name| kinds_named(name) == ["text"]))
            .unwrap_or(usual)
            .to_owned();
        self.set(&name, Expr::Literal(words.into()));
    }

    /// `from` is the step that makes it, or none if the user has to.
    pub fn give_content(&mut self, offer: &Offer, kinds: &[String], from: Option<String>) {
        let fits = |name: &str| {
            kinds_named(name)
                .iter()
                .any(|own| kinds.contains(own) || own == "text" && kinds.iter().any(|kind| kind == "blog"))
        };
        let taken = kinds.iter().find(|kind| offer.takes(kind)).map(String::as_str);
        let name = declared(offer, fits).or(taken).unwrap_or("input").to_owned();
        let question = || Expr::Ask(format!("Which {name}?"));
        self.set(
            &name,
            from.map_or_else(question, |step| Expr::From(Box::new(Reference { step, ..Reference::default() }))),
        );
    }

    pub fn into_expr(self) -> Expr {
        Expr::Object(self.0.into_iter().collect())
    }
}
