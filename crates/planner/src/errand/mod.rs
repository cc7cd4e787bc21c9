//! Errands over anyone's tools: select records, then act on each.
//!
//! | Stage | Does |
//! |---|---|
//! | `service` | Sorts a source's tools into kinds of record, their searches and their actions |
//! | `reads`, `table` | List a kind's records, and tell what each field holds |
//! | `read` | Splits the request into commands and phrases, with the values that they name |
//! | `ground` | Gives every phrase a use, or refuses |
//! | `lower` | Writes the steps |
//! | `taught` | Instead of the last two, fills a plan that was taught for such a request |
//!
//! Where the tools' definitions and shapes settle every word, the plan is whole from the start. Otherwise it looks
//! first (`opening`, `candidates`, `looking`), and the same stages run again on the records (`completing`).

mod candidates;
mod completing;
mod demands;
pub mod error;
mod ground;
mod intent;
mod looking;
mod lower;
mod naming;
mod narrowing;
mod opening;
pub(crate) mod read;
mod reads;
mod recalling;
mod service;
mod table;
mod taught;
mod world;

pub use completing::settle_after_look;
pub use demands::{Demand, Need};
pub use ground::number;
pub use looking::look_step;
pub use lower::is_in_doubt;
pub use naming::closeness;
pub use opening::Rival;
pub use recalling::listed_by;
pub use service::{Service, all as services};
pub use taught::insist_on_one;

use jiff::ZonedDateTime;

use crate::request::{Kind, tokenizer};
use read::Text;
use reads::Scope;
use service::Action;
use table::Table;
use world::World;

/// A request with the service that it is about.
struct Errand<'a> {
    service: &'a Service,
    /// Without its `OWNER/NAME`.
    words: String,
    scope: Scope,
    now: &'a ZonedDateTime,
}

impl<'a> Errand<'a> {
    fn new(service: &'a Service, request: &str, now: &'a ZonedDateTime) -> Self {
        let (all, mut errand) =
            (tokenizer::tokenize(request), Self { service, words: request.to_owned(), scope: Scope::default(), now });
        for (at, token) in all.iter().enumerate().filter(|(_, token)| matches!(token.kind, Kind::Path | Kind::Symbol)) {
            let (place, number) = token.text.split_at(token.text.find('#').unwrap_or(token.text.len()));
            let scope = Scope(
                place
                    .split_once('/')
                    .filter(|(_, name)| !name.contains('/'))
                    .map(|(owner, name)| (owner.to_owned(), name.to_owned())),
            );
            if service.actions.iter().any(|action| scope.fills(&action.args)) {
                let lead = all[..at]
                    .iter()
                    .rev()
                    .take_while(|word| crate::english::among(&word.lower, "in on of from the repo repository project"))
                    .last();
                let rest = all
                    .get(at + 1)
                    .filter(|word| crate::english::among(&word.lower, "repo repository project"))
                    .unwrap_or(token);
                (errand.words, errand.scope) = (
                    format!(
                        "{}{}{number}{}",
                        request[..lead.unwrap_or(token).bytes.start].trim_end(),
                        if number.is_empty() { "" } else { " " },
                        &request[rest.bytes.end..]
                    ),
                    scope,
                );
                break;
            }
        }
        errand
    }

    fn world(&self, actions: Vec<Action>, tables: Vec<Option<Table>>) -> (World<'a>, Text) {
        let is_given = |action: &Action, arg: &service::Argument| self.scope.value(&action.args, arg).is_some();
        let mark = |mut action: Action| {
            let given: Vec<bool> = action.args.iter().map(|arg| is_given(&action, arg)).collect();
            action.args.iter_mut().zip(given).for_each(|(arg, is_given)| arg.is_given = is_given);
            action
        };
        let world = World::new(self.service, actions.into_iter().map(mark).collect(), tables, self.now);
        let text = Text::read(&self.words, |word| world.is_label(word));
        (world, text)
    }
}
