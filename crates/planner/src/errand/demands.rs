//! The words of a request that any plan for it has to show, whoever wrote the plan.

use jiff::ZonedDateTime;

use super::Errand;
use super::read::Unit;
use super::read::phrase::{Meaning, Phrase};
use super::service::Service;
use super::taught::Wording;
use super::world::World;
use crate::{Planner, lexicon};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    /// A name, a code or a quotation.
    Text,
    /// `narrows` says that its place in the sentence is that of a filter or a name.
    Word {
        narrows: bool,
    },
    /// A length of time is in seconds.
    Number {
        value: f64,
        is_time: bool,
    },
    Time,
    Order,
    State,
    Exception,
    Condition,
}

#[derive(Debug)]
pub struct Demand {
    pub words: String,
    pub need: Need,
}

fn need_of(phrase: &Phrase, world: &World<'_>) -> Option<Need> {
    Some(match &phrase.meaning {
        Meaning::Text => Need::Text,
        Meaning::Amount(amount) if amount.value == 1.0 && amount.unit == Unit::None || amount.unit == Unit::Factor => {
            return None;
        }
        Meaning::Amount(amount) => Need::Number {
            value: amount.seconds().map_or(amount.value, |seconds| seconds as f64),
            is_time: matches!(amount.unit, Unit::Time(_)),
        },
        Meaning::Time(_) => Need::Time,
        Meaning::Order(_) => Need::Order,
        Meaning::State(_) => Need::State,
        Meaning::Word if phrase.is_verb || phrase.head.is_some() => return None,
        Meaning::Word => {
            let written = phrase.written.to_lowercase();
            let is_light = ["LIGHT", "WAY", "STEP", "DEED"].iter().any(|class| lexicon::has(class, &written));
            let is_cued = phrase.lead.last().is_some_and(|word| crate::english::among(word, "with from to for"))
                || phrase.follows("of that who which");
            let is_name = is_cued && !world.is_known(&phrase.stems[0]);
            let is_placed = phrase.is_modifier || phrase.is_owner || phrase.is_excepted || is_name;
            // Only a service's own words tell a name from any other word.
            Need::Word { narrows: is_placed && !is_light && !world.service.kinds.is_empty() }
        }
        Meaning::FreeTime | Meaning::Every | Meaning::Pronoun => return None,
    })
}

impl Planner {
    /// `source` is the service that the request is about, if there is one.
    pub(crate) fn demands(&self, request: &str, source: Option<&str>, now: &ZonedDateTime) -> Vec<Demand> {
        let nowhere = Service::default();
        let service =
            self.services().iter().find(|service| Some(service.source.as_str()) == source).unwrap_or(&nowhere);
        let meant = crate::request::corrections::apply(request).texts;
        // A request that takes words back in an unclear way has none that must be used.
        let [meant] = &meant[..] else { return Vec::new() };
        let errand = Errand::new(service, meant, now);
        let (world, text) = errand.world(service.actions.clone(), service.kinds.iter().map(|_| None).collect());
        let wording = Wording::read(&world, text, None);
        let phrases = || wording.phrases.iter().filter(|phrase| !phrase.is_optional);
        let demand = |words: &str, need: Need| Demand { words: words.to_owned(), need };
        let own = phrases().filter_map(|phrase| Some(demand(&phrase.written, need_of(phrase, &world)?)));
        let exceptions = phrases().filter(|phrase| phrase.is_excepted && phrase.head.is_none());
        let conditions = wording.guards.iter().map(|(words, _)| demand(wording.text.slice(words), Need::Condition));
        own.chain(exceptions.map(|phrase| demand(&phrase.written, Need::Exception))).chain(conditions).collect()
    }

    /// Whether the argument at a pointer says which record a tool acts on.
    pub(crate) fn names_the_record(&self, tool: &str, place: &str) -> bool {
        let mut actions =
            self.services().iter().flat_map(|service| &service.actions).filter(|action| action.tool.name == tool);
        actions.any(|action| action.subject.is_some_and(|at| action.args[at].slot.pointer == place))
    }

    /// The arguments that make a tool give a part of a list, where it would otherwise be read whole.
    pub(crate) fn paging_arguments(&self, tool: &str) -> Vec<&str> {
        let mut listers = self.services().iter().flat_map(|service| &service.kinds).flat_map(|kind| &kind.listers);
        let Some(lister) = listers.find(|lister| lister.tool.name == tool) else { return Vec::new() };
        let own = || lister.args.iter().filter(|arg| arg.paging().is_some());
        let has_pages = own().any(|arg| arg.paging() != Some("size"));
        own().filter(|arg| has_pages && !arg.slot.required).filter_map(|arg| arg.name()).collect()
    }
}
