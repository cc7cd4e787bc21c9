//! A source's tools as kinds of record: the tools that list each kind, and those that act on it.

mod action;
mod argument;

use std::sync::Arc;

use indexmap::IndexMap;
use planwright_core::text::first_sentence;
use planwright_core::tool::Tool;

pub use action::{Action, Deed};
pub use argument::Argument;

use super::naming::{self, is_same_word};
use crate::english::verbs::act_of;
use crate::english::{self, among, split_words, stem, words};
use crate::index::{Index, Profile};
use crate::lexicon;

#[derive(Default)]
pub struct Service {
    pub source: String,
    pub kinds: Vec<Kind>,
    pub actions: Vec<Action>,
}

pub struct Kind {
    /// As a person says it, in the singular.
    pub label: String,
    pub noun: Vec<String>,
    /// What its tools' descriptions call it besides.
    pub other_nouns: Vec<String>,
    /// The stems of what its searches say that they do.
    pub about: Vec<String>,
    /// Its tools speak of a name and an address, as they do of people.
    has_addresses: bool,
    /// The plainest first.
    pub listers: Vec<Lister>,
}

pub struct Lister {
    pub tool: Arc<Tool>,
    pub args: Vec<Argument>,
}

/// A tool's name as its verb and its other words. In `issueEditIssue`, the words before the verb only group tools.
fn parts(profile: &Profile, is_verb: impl Fn(&str) -> bool) -> Option<(String, Vec<String>)> {
    let all = split_words(profile.tool.name.rsplit("__").next().unwrap_or_default());
    let at = all.iter().position(|word| is_verb(word))?;
    let plain = |words: &[String]| -> Vec<String> {
        let ahead = words.iter().take_while(|word| !among(word, "by for"));
        ahead.filter(|word| !words::FUNCTION.has(word) && !lexicon::has("READING", word)).cloned().collect()
    };
    let after = plain(&all[at + 1..]);
    Some((all[at].clone(), if after.is_empty() { plain(&all[..at]) } else { after }))
}

pub fn singular(word: &str) -> String {
    match (word.strip_suffix("ies"), word.strip_suffix("es"), word.strip_suffix('s')) {
        (Some(start), ..) => format!("{start}y"),
        (_, Some(start), _) if ["ss", "ch", "sh", "x"].iter().any(|ending| start.ends_with(ending)) => start.to_owned(),
        (.., Some(start)) if !start.ends_with(['s', 'u']) => start.to_owned(),
        _ => word.to_owned(),
    }
}

pub fn all(index: &Index, is_spoken_for: impl Fn(usize) -> bool) -> Vec<Service> {
    let mut sources: IndexMap<&str, Vec<&Profile>> = IndexMap::new();
    for (at, profile) in index.profiles.iter().enumerate() {
        if profile.tool.is_live() && !profile.is_deprecated && !is_spoken_for(at) {
            sources.entry(&profile.tool.source).or_default().push(profile);
        }
    }
    sources.values().map(|tools| Service::new(tools)).filter(|service| !service.kinds.is_empty()).collect()
}

fn lists(profile: &Profile) -> Option<Vec<String>> {
    let (verb, noun) = parts(profile, |word| lexicon::has("READING", word))?;
    let is_many = !among(&verb, "get fetch retrieve show") || singular(noun.last()?) != *noun.last()?;
    let may_read = profile.tool.declared_effect.is_none() || profile.reads;
    (is_many && may_read && !noun.is_empty()).then_some(noun)
}

impl Service {
    fn new(tools: &[&Profile]) -> Self {
        let mut service = Self { source: tools[0].tool.source.clone(), kinds: Vec::new(), actions: Vec::new() };
        tools.iter().for_each(|profile| service.add_lister(profile));
        for kind in &mut service.kinds {
            let required = |lister: &Lister| lister.args.iter().filter(|arg| arg.slot.required).count();
            kind.listers.sort_by_key(|lister| (required(lister), lister.tool.name.len()));
        }
        let is_write = |profile: &&&Profile| {
            let only_gets = parts(profile, |word| lexicon::has("READING", word)).is_some();
            !only_gets && (!profile.reads || profile.tool.declared_effect.is_none())
        };
        service.actions = tools.iter().filter(is_write).filter_map(|profile| service.action(profile)).collect();
        // What makes nothing that can be listed, and names no record, has no part in an errand.
        let names_record = |arg: &Argument| arg.refers_to.is_some() || arg.takes_address();
        service.actions.retain(|action| action.kind.is_some() || action.args.iter().any(names_record));
        service.share_choices();
        let for_each: Vec<Action> = service.actions.iter().flat_map(|action| service.for_each_parent(action)).collect();
        service.actions.extend(for_each);
        service.gather_nouns();
        for (at, kind) in service.kinds.iter_mut().enumerate() {
            let own = || {
                service
                    .actions
                    .iter()
                    .filter(|action| action.kind == Some(at) && action.object.is_empty())
                    .flat_map(|action| &action.args)
            };
            let is_set = own().any(|arg| {
                among(
                    &arg.slot.label.replace(' ', "_"),
                    "email email_address phone phone_number first_name last_name full_name",
                )
            });
            let is_searched =
                |words: &[String]| ["name", "email"].iter().all(|word| words.iter().any(|own| own == word));
            kind.has_addresses = is_set
                || is_searched(&kind.about)
                || kind.listers.iter().flat_map(|lister| &lister.args).any(|arg| is_searched(&arg.naming.about));
        }
        service
    }

    fn add_lister(&mut self, profile: &Profile) {
        let Some(words) = lists(profile) else { return };
        let noun: Vec<String> = words.iter().map(|word| stem(&singular(word))).collect();
        let args = profile.slots().iter().map(|slot| Argument::of(slot, &noun)).collect();
        let lister = Lister { tool: profile.tool.clone(), args };
        match self.kinds.iter_mut().find(|kind| kind.noun == noun) {
            Some(kind) => kind.listers.push(lister),
            None => {
                let label = singular(&words.join(" "));
                self.kinds.push(Kind {
                    label,
                    noun,
                    other_nouns: Vec::new(),
                    has_addresses: false,
                    about: english::terms(first_sentence(&profile.tool.description)),
                    listers: vec![lister],
                });
            }
        }
    }

    /// The kind with the longest noun that these stems hold.
    pub fn lists_with(&self, tool: &str) -> bool {
        self.kinds.iter().flat_map(|kind| &kind.listers).any(|lister| lister.tool.name == tool)
    }

    pub fn kind_in(&self, stems: &[String]) -> Option<usize> {
        let is_held = |kind: &&Kind| kind.noun.iter().all(|word| stems.contains(word));
        let longest = self
            .kinds
            .iter()
            .filter(is_held)
            .max_by_key(|kind| (kind.noun.len(), stems.iter().position(|word| Some(word) == kind.noun.last())));
        self.kinds.iter().position(|kind| longest.is_some_and(|longest| longest.noun == kind.noun))
    }

    /// A search's list of states also holds for the tool that changes the state, if that has none.
    fn share_choices(&mut self) {
        for action in &mut self.actions {
            let listers = action.kind.iter().flat_map(|kind| &self.kinds[*kind].listers);
            let known: Vec<&Argument> = listers.flat_map(|lister| &lister.args).collect();
            for arg in action.args.iter_mut().filter(|arg| arg.choices.is_empty()) {
                let same = known.iter().find(|other| other.slot.label == arg.slot.label && !other.choices.is_empty());
                arg.choices =
                    same.iter().flat_map(|same| &same.choices).filter(|choice| **choice != "all").cloned().collect();
            }
        }
    }

    /// "Search for hotels and other stays" and "Get one stay or booking" give a kind more nouns.
    fn gather_nouns(&mut self) {
        for at in 0..self.kinds.len() {
            let own = self.actions.iter().filter(|action| action.kind == Some(at)).map(|action| &action.tool);
            let mut found = Vec::new();
            for tool in own.chain(self.kinds[at].listers.iter().map(|lister| &lister.tool)) {
                let mut words = split_words(first_sentence(&tool.description));
                words.retain(|word| !among(word, "other a an the"));
                let is_noun = |word: &String| {
                    self.kinds[at].noun.last().is_some_and(|noun| is_same_word(noun, &stem(&singular(word))))
                };
                for three in words.windows(3).filter(|three| among(&three[1], "or and")) {
                    let other =
                        [(&three[0], &three[2]), (&three[2], &three[0])].into_iter().find(|(one, _)| is_noun(one));
                    found.extend(
                        other
                            .map(|(_, other)| other)
                            .filter(|other| act_of(other).is_none())
                            .map(|other| stem(&singular(other))),
                    );
                }
            }
            for lister in &self.kinds[at].listers {
                // In "List the discount codes", the plural is the noun that people use.
                let words = split_words(first_sentence(&lister.tool.description));
                let compounds = words.windows(2).filter(|two| {
                    self.kinds[at].noun.last() == Some(&stem(&two[0]))
                        && singular(&two[0]) == two[0]
                        && singular(&two[1]) != two[1]
                        && !words::FUNCTION.has(&two[1])
                });
                found.extend(compounds.map(|two| stem(&singular(&two[1]))));
            }
            found.retain(|word| self.kind_in(std::slice::from_ref(word)).is_none());
            self.kinds[at].other_nouns = found;
        }
    }
}

impl Kind {
    pub fn is_called(&self, word: &str) -> bool {
        self.noun.iter().chain(&self.other_nouns).any(|noun| noun == word)
    }

    pub fn is_people(&self) -> bool {
        self.has_addresses || self.noun.iter().any(|word| naming::is_in("PEOPLE", word))
    }
}
