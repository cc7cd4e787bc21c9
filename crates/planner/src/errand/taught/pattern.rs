//! A taught plan as a pattern: the phrases of its request, with the places in the plan that each gave a value to.

use std::ops::Range;

use jiff::ZonedDateTime;
use jiff::civil::DateTime;
use planwright_core::catalog::Catalog;
use serde_json::Value;

use super::links::{self, Link, Rule, Site};
use super::wording::Wording;
use crate::english::{self, terms};
use crate::errand::read::phrase::{Meaning, Phrase};
use crate::errand::read::times::Side;
use crate::errand::read::{Text, amounts, mentions};
use crate::errand::world::World;
use crate::lexicon;
use crate::memory::Lesson;

const LONGEST_VALUE: usize = 12;

pub struct Slot {
    /// A position in the wording's phrases.
    pub phrase: usize,
    pub links: Vec<Link>,
    pub side: Side,
    /// The plan has the singular of the request's plural.
    pub is_singular: bool,
}

impl Slot {
    fn new(phrase: usize, links: Vec<Link>) -> Self {
        Self { phrase, links, side: Side::Nearest, is_singular: false }
    }
}

pub struct Pattern {
    pub wording: Wording,
    pub slots: Vec<Slot>,
    pub steps: Value,
    pub sites: Vec<Site>,
    /// The times that follow from the day alone.
    pub today: Vec<Link>,
    /// The stems of the names that the plan uses: those of its tools, their arguments, and fields.
    pub names: Vec<String>,
    pub described: Vec<String>,
}

/// The length in "the last 3 days", which a plan may use instead of a date.
pub fn length_in(text: &Text, phrase: &Phrase) -> Option<amounts::Amount> {
    match phrase.meaning {
        Meaning::Amount(amount) => Some(amount),
        Meaning::Time(_) => phrase
            .span
            .clone()
            .find_map(|at| amounts::at(text, at))
            .map(|(_, amount)| amount)
            .filter(|amount| amount.seconds().is_some()),
        _ => None,
    }
}

fn overlaps(one: &Link, other: &Link) -> bool {
    let bytes = |link: &Link| link.bytes.clone().unwrap_or(0..usize::MAX);
    one.site == other.site && bytes(one).start < bytes(other).end && bytes(other).start < bytes(one).end
}

impl Pattern {
    /// `None` if the plan holds something that was right only for its own request.
    pub fn new(lesson: &Lesson, world: &World<'_>, catalog: &Catalog) -> Option<Self> {
        let steps = lesson.to_json()["steps"].take();
        let (sites, text) = (links::sites(&steps), Text::read(&lesson.request, |word| world.is_label(word)));
        let tools = || lesson.steps.iter().filter_map(|step| catalog.get(&step.tool)).filter(|tool| !tool.glue);
        let code = sites.iter().filter(|site| site.is_code).filter_map(|site| site.value.as_str());
        let fields = code
            .flat_map(|code| code.split('.').skip(1))
            .map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default());
        let keys = sites
            .iter()
            .filter(|site| !site.pointer.contains("/vars/"))
            .map(|site| site.pointer.as_str())
            .chain(lesson.steps.iter().flat_map(|step| step.args.keys()).map(String::as_str));
        let selected =
            sites.iter().filter(|site| site.pointer.ends_with("/field")).filter_map(|site| site.value.as_str());
        let mut names: Vec<String> = tools()
            .map(|tool| tool.name.rsplit("__").next().unwrap_or_default())
            .chain(fields)
            .chain(keys)
            .chain(selected)
            .flat_map(terms)
            .collect();
        names.retain(|name| !english::among(name, "arg filter input var"));
        let described = tools().flat_map(|tool| terms(&tool.description)).collect();
        let mut pattern = Self {
            wording: Wording::read(world, text, lesson.day()),
            slots: Vec::new(),
            steps,
            sites,
            today: Vec::new(),
            names,
            described,
        };
        pattern.link_texts(world);
        pattern.link_amounts();
        pattern.link_times(lesson.day(), world.now)?;
        let links = || pattern.slots.iter().flat_map(|slot| &slot.links);
        let is_unclear =
            links().enumerate().any(|(nth, link)| links().skip(nth + 1).any(|other| overlaps(link, other)));
        // An id that the request does not give was that of one record.
        let is_stray_id = |(at, site): (usize, &Site)| {
            let is_key = site
                .pointer
                .rsplit('/')
                .next()
                .and_then(|name| english::split_words(name).pop())
                .is_some_and(|last| last == "id");
            is_key && links().all(|link| link.site != at)
        };
        (!is_unclear && !pattern.sites.iter().enumerate().any(is_stray_id)).then_some(pattern)
    }

    fn is_taken(&self, link: &Link) -> bool {
        self.slots.iter().flat_map(|slot| &slot.links).any(|other| overlaps(link, other))
    }

    /// The longest runs of words first, since the plan shows where a name ends better than the sentence does.
    fn link_texts(&mut self, world: &World<'_>) {
        let count = self.wording.text.tokens.len();
        let mut found: Vec<(Range<usize>, Vec<Link>, bool)> = Vec::new();
        for span in (1..=LONGEST_VALUE.min(count))
            .rev()
            .flat_map(|length| (0..=count - length).map(move |start| start..start + length))
        {
            let text = &self.wording.text;
            let own: Vec<&Phrase> = self
                .wording
                .phrases
                .iter()
                .filter(|phrase| phrase.span.start < span.end && span.start < phrase.span.end)
                .collect();
            let is_measure = |phrase: &&Phrase| {
                matches!(
                    phrase.meaning,
                    Meaning::Amount(_) | Meaning::Time(_) | Meaning::Order(_) | Meaning::Every | Meaning::Pronoun
                )
            };
            let is_plain = |phrase: &&Phrase| phrase.is_verb || phrase.head.is_some() || is_measure(phrase);
            let is_small = |at: usize| text.tokens[at].is_function_word() || lexicon::has("LIGHT", text.word(at));
            if own.iter().all(is_plain)
                || span.clone().all(is_small)
                || found.iter().any(|(other, ..)| other.start < span.end && span.start < other.end)
            {
                continue;
            }
            let written = text.slice(&span);
            let singular =
                written.strip_suffix('s').filter(|_| span.len() > 1).map(|one| links::of_text(&self.sites, one));
            let own_form = Some(links::of_text(&self.sites, written)).filter(|links| !links.is_empty());
            let (is_singular, mut links) = (own_form.is_none(), own_form.or(singular).unwrap_or_default());
            let is_label = span.len() == 1
                && own[0].meaning == Meaning::Word
                && !own[0].is_value()
                && world.is_label(&own[0].stems[0]);
            let is_name = !is_label && (own[0].meaning == Meaning::Text || text.tokens[span.start].is_name);
            links.retain(|link| {
                // Inside prose, a plain word is only a word.
                (link.bytes.is_none() || self.sites[link.site].is_code || is_name)
                    && !self.sites[link.site].pointer.ends_with("/field")
                    && found.iter().flat_map(|(_, links, _)| links).all(|other| !overlaps(link, other))
            });
            found.extend((!links.is_empty()).then_some((span, links, is_singular)));
        }
        for (span, ..) in &found {
            let hits = mentions::hits(world, self.wording.text.slice(span));
            self.wording.join(span, hits);
        }
        let slot = |(span, links, is_singular): (Range<usize>, Vec<Link>, bool)| {
            let phrase = self.wording.phrases.iter().position(|phrase| phrase.span.contains(&(span.end - 1)))?;
            Some(Slot { is_singular, ..Slot::new(phrase, links) })
        };
        self.slots = found.into_iter().filter_map(slot).collect();
    }

    fn link_amounts(&mut self) {
        for (at, phrase) in self
            .wording
            .phrases
            .iter()
            .enumerate()
            .filter(|(_, phrase)| matches!(phrase.meaning, Meaning::Amount(_) | Meaning::Time(_)))
        {
            let mut links = length_in(&self.wording.text, phrase)
                .map(|amount| links::of_amount(&self.sites, amount))
                .unwrap_or_default();
            let is_text = |link: &Link| {
                self.slots
                    .iter()
                    .flat_map(|slot| &slot.links)
                    .any(|other| matches!(other.rule, Rule::Text(_)) && overlaps(link, other))
            };
            links.retain(|link| !is_text(link));
            self.slots.extend((!links.is_empty()).then_some(Slot::new(at, links)));
        }
    }

    fn link_times(&mut self, day: Option<DateTime>, now: &ZonedDateTime) -> Option<()> {
        for (site, bytes, readings) in links::times(&self.sites, now.time_zone()) {
            let link = |rule: Rule| Link { site, bytes: bytes.clone(), rule };
            if self.is_taken(&link(Rule::Text(links::Spelling::AsWritten))) {
                continue;
            }
            let midnight = DateTime::from(day?.date());
            let mut found = Vec::new();
            for ((at, phrase), (form, time)) in self
                .wording
                .phrases
                .iter()
                .enumerate()
                .flat_map(|phrase| readings.iter().map(move |reading| (phrase, reading)))
            {
                let by_period = if let Meaning::Time(when) = phrase.meaning {
                    [Side::Nearest, Side::Ahead, Side::Past]
                        .into_iter()
                        .find_map(|side| Some((links::of_period(when.on(side), form, *time)?, side)))
                } else {
                    None
                };
                let by_length =
                    length_in(&self.wording.text, phrase).and_then(amounts::Amount::seconds).and_then(|length| {
                        let lengths = [-1, 1]
                            .into_iter()
                            .find(|lengths| time.duration_since(midnight).as_secs() == lengths * length)?;
                        Some((Rule::Today { seconds: 0, lengths, form: form.clone() }, Side::Nearest))
                    });
                found.extend(by_period.or(by_length).map(|(rule, side)| (at, rule, side)));
            }
            match (&found[..], &readings[..]) {
                ([(phrase, rule, side)], _) => match self.slots.iter_mut().find(|slot| slot.phrase == *phrase) {
                    Some(slot) => slot.links.push(link(rule.clone())),
                    None => self.slots.push(Slot { side: *side, ..Slot::new(*phrase, vec![link(rule.clone())]) }),
                },
                ([], [(form, time), ..]) if *time == midnight => {
                    self.today.push(link(Rule::Today { seconds: 0, lengths: 0, form: form.clone() }))
                }
                _ => return None,
            }
        }
        Some(())
    }
}
