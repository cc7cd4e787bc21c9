//! A source's tools as kinds of record: the tools that list each kind, and those that act on it.

use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use planwright_core::schema::Types;
use planwright_core::text::first_sentence;
use planwright_core::tool::Tool;
use regex::Regex;
use serde_json::Value;

use super::naming::{self, Naming, is_same_word};
use crate::english::verbs::act_of;
use crate::english::{self, among, split_words, stem, words};
use crate::index::{Index, Profile, Slot};
use crate::lexicon;
use crate::request::numbers::pattern;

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deed {
    Create,
    Update,
    Remove,
    /// A verb of the service's own.
    Other,
}

#[derive(Clone)]
pub struct Action {
    pub tool: Arc<Tool>,
    pub deed: Deed,
    pub verb: String,
    /// The small word that belongs to its verb, as in `check_out`.
    pub particle: Option<String>,
    /// The other words of its name, without the noun of its kind.
    pub object: Vec<String>,
    pub about: Vec<String>,
    /// The verbs that its description begins with.
    pub described: Vec<String>,
    /// The kind that it acts on or makes.
    pub kind: Option<usize>,
    /// The argument that says which record it acts on.
    pub subject: Option<usize>,
    pub args: Vec<Argument>,
}

#[derive(Clone)]
pub struct Argument {
    pub slot: Slot,
    pub naming: Naming,
    /// Those of its schema, or else those that its description lists.
    pub choices: Vec<Value>,
    /// The kind whose records it names.
    pub refers_to: Option<usize>,
    /// For a tool that takes a field's name and a value: the argument for the name, and the name.
    pub selector: Option<(String, String)>,
    /// The request's `OWNER/NAME` fills it.
    pub is_given: bool,
}

impl Argument {
    fn of(slot: &Slot, noun: &[String]) -> Self {
        let choices = if slot.choices.is_empty() { listed_in(&slot.description) } else { slot.choices.clone() };
        let is_inner = slot.pointer.rfind('/') > Some(0);
        let outer = slot.pointer.split('/').nth(1).filter(|outer| {
            is_inner && !among(&outer.to_lowercase(), "body changes fields data patch input updates update attributes")
        });
        let own = slot.pointer.rsplit('/').next().unwrap_or_default();
        let name = format!("{} {own}", outer.filter(|_| !slot.pointer.contains("/0/")).unwrap_or_default());
        let naming = Naming::new(&name, &slot.description, noun);
        Self { slot: slot.clone(), naming, choices, refers_to: None, selector: None, is_given: false }
    }

    /// `None` if it lies inside another.
    pub fn name(&self) -> Option<&str> {
        self.slot.pointer.strip_prefix('/').filter(|name| !name.contains(['/', '~']))
    }

    pub fn is_key(&self) -> bool {
        self.slot.label.rsplit(' ').next().is_some_and(|last| lexicon::has("KEY_ARGUMENT", last))
    }

    pub fn takes(&self, types: Types) -> bool {
        self.slot.types.overlaps(types)
    }

    pub fn paging(&self) -> Option<&'static str> {
        let is_time = self.slot.sort == crate::index::Sort::Date || self.naming.says("date time");
        lexicon::meaning("PAGING", &self.slot.label).filter(|role| match *role {
            "cursor" => !is_time,
            _ => self.takes(Types::NUMBER),
        })
    }

    pub fn takes_search_words(&self) -> bool {
        self.takes(Types::STRING) && lexicon::has("TEXT_ARGUMENT", self.slot.label.rsplit(' ').next().unwrap_or_default())
    }

    pub fn takes_address(&self) -> bool {
        self.slot.format == "email"
            || self.slot.label.contains("email") && !self.is_key()
            || self.naming.about.iter().take(4).any(|word| word == "email") && !self.is_key() && self.choices.is_empty()
                && !self.naming.is("title") && !self.naming.is("text")
    }
}

/// The values in "One of: red, green or blue".
fn listed_in(description: &str) -> Vec<Value> {
    static LIST: LazyLock<Regex> = LazyLock::new(|| {
        let value = r#"['"`]?[\w-]+(?: [\w-]+)?['"`]?"#;
        pattern(&format!(r"(?i)(?:^|: |\(|one of |either )({value}(?:(?:, or |, | or | ?\| ?| ?/ ?){value})+)\)?(?:\.|;|$)"))
    });
    static BETWEEN: LazyLock<Regex> = LazyLock::new(|| pattern(r", or |, | or |\||/"));
    let Some(list) = LIST.captures(description).and_then(|found| found.get(1)) else { return Vec::new() };
    let values: Vec<&str> = BETWEEN.split(list.as_str()).map(|value| value.trim_matches([' ', '\'', '"', '`'])).collect();
    // "Street and number, optional" is prose, and so is "DD/MM/YYYY".
    let is_prose = list.start() == 0 && values.iter().any(|value| value.contains(' ') || value.starts_with(char::is_uppercase));
    if is_prose || list.as_str().contains("YY") { Vec::new() } else { values.into_iter().map(Value::from).collect() }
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

fn singular(word: &str) -> String {
    match (word.strip_suffix("ies"), word.strip_suffix("es"), word.strip_suffix('s')) {
        (Some(start), ..) => format!("{start}y"),
        (_, Some(start), _) if ["ss", "ch", "sh", "x"].iter().any(|ending| start.ends_with(ending)) => start.to_owned(),
        (.., Some(start)) if !start.ends_with(['s', 'u']) => start.to_owned(),
        _ => word.to_owned(),
    }
}

/// Whether a call reaches a real service, whose records can then be looked at.
fn is_live(tool: &Tool) -> bool {
    among(tool.binding.split(' ').next().unwrap_or_default(), "mcp GET POST PUT PATCH DELETE")
}

pub fn all(index: &Index, is_spoken_for: impl Fn(usize) -> bool) -> Vec<Service> {
    let mut sources: IndexMap<&str, Vec<&Profile>> = IndexMap::new();
    for (at, profile) in index.profiles.iter().enumerate() {
        if is_live(&profile.tool) && !profile.is_deprecated && !is_spoken_for(at) {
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
            !profile.reads && !only_gets || profile.tool.declared_effect.is_none() && !only_gets
        };
        service.actions = tools.iter().filter(is_write).filter_map(|profile| service.action(profile)).collect();
        service.share_choices();
        service.gather_nouns();
        for (at, kind) in service.kinds.iter_mut().enumerate() {
            let own = || service.actions.iter().filter(|action| action.kind == Some(at) && action.object.is_empty()).flat_map(|action| &action.args);
            let is_set = own().any(|arg| among(&arg.slot.label.replace(' ', "_"), "email email_address phone phone_number first_name last_name full_name"));
            let is_searched = |words: &[String]| ["name", "email"].iter().all(|word| words.iter().any(|own| own == word));
            kind.has_addresses = is_set || is_searched(&kind.about) || kind.listers.iter().flat_map(|lister| &lister.args).any(|arg| is_searched(&arg.naming.about));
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
                self.kinds.push(Kind { label, noun, other_nouns: Vec::new(), has_addresses: false, about: english::terms(first_sentence(&profile.tool.description)), listers: vec![lister] });
            }
        }
    }

    /// The kind with the longest noun that these stems hold.
    pub fn kind_in(&self, stems: &[String]) -> Option<usize> {
        let is_held = |kind: &&Kind| kind.noun.iter().all(|word| stems.contains(word));
        let longest = self.kinds.iter().filter(is_held).max_by_key(|kind| {
            (kind.noun.len(), stems.iter().position(|word| Some(word) == kind.noun.last()))
        });
        self.kinds.iter().position(|kind| longest.is_some_and(|longest| longest.noun == kind.noun))
    }

    fn action(&self, profile: &Profile) -> Option<Action> {
        let is_noun = |word: &str| self.kinds.iter().any(|kind| kind.noun.contains(&stem(&singular(word))));
        let is_verb = |word: &str| lexicon::has("DEED", word) || act_of(word).is_some();
        let described = english::terms(first_sentence(&profile.tool.description));
        let (verb, words) = parts(profile, |word| described.first() == Some(&stem(word)) && !is_noun(word))
            .or_else(|| parts(profile, |word| is_verb(word) && !is_noun(word)))
            .or_else(|| parts(profile, |word| !is_noun(word)))
            .or_else(|| parts(profile, |_| true))?;
        let mut object: Vec<String> = words.iter().map(|word| stem(&singular(word))).collect();
        let whole_name: Vec<String> = profile.name_words.iter().map(|word| stem(&singular(word))).collect();
        let named = self.kind_in(&object).or_else(|| self.kind_in(&whole_name));
        let mut args: Vec<Argument> = profile.slots().iter().map(|slot| Argument::of(slot, &[])).collect();
        for arg in &mut args {
            arg.refers_to = self.referent(arg, named);
        }
        let makes_named = named.is_some_and(|kind| self.kinds[kind].noun.last() == object.last())
            && lexicon::entries("DEED").any(|(words, deed)| deed == "create" && words == [verb.clone()]);
        let names = |kind: Option<usize>| {
            let is_top = |arg: &Argument| arg.slot.required && !arg.slot.pointer.contains("/0/");
            args.iter().position(|arg| is_top(arg) && arg.is_key() && arg.refers_to.is_some() && (kind.is_none() || arg.refers_to == kind))
        };
        // A record may be known by any field, as a country is by its name.
        let by_own_field = || args.iter().position(|arg| arg.slot.required && arg.choices.is_empty() && !among(&arg.slot.label, "owner repo"));
        let is_changing = among(&verb, "update edit modify patch change set") || lexicon::meaning("DEED", &verb) == Some("remove");
        let subject = match () {
            () if makes_named => None,
            () => names(named).or_else(|| names(None)).or_else(|| by_own_field().filter(|_| named.is_some() && is_changing)),
        };
        let kind = subject.and_then(|at| args[at].refers_to).or(named);
        let noun = kind.map_or(&[][..], |kind| &self.kinds[kind].noun);
        object.retain(|word| !noun.contains(word));
        for arg in &mut args {
            *arg = Argument { refers_to: arg.refers_to, ..Argument::of(&arg.slot, noun) };
        }
        let deletes = profile.tool.binding.starts_with("DELETE") || among(&verb, "delete remove erase purge destroy drop");
        let deed = match subject {
            None => Deed::Create,
            Some(_) if deletes => Deed::Remove,
            Some(_) if among(&verb, "update edit modify patch change set adjust assign reassign move transfer rename reschedule") => Deed::Update,
            Some(_) => Deed::Other,
        };
        if subject.is_none() && (deletes || is_changing) {
            return None;
        }
        let about = english::terms(&profile.tool.description);
        let opening = split_words(first_sentence(&profile.tool.description));
        let count = opening.iter().take(4).position(|word| among(word, "or and")).filter(|or| opening[..*or].iter().all(|word| !words::FUNCTION.has(word)));
        let described = opening.iter().take(count.map_or(1, |or| or + 2)).filter(|word| !words::FUNCTION.has(word)).map(|word| stem(word)).collect();
        let name = split_words(&profile.tool.name);
        let particle = name.windows(2).find(|pair| pair[0] == verb && among(&pair[1], "in out on off up down")).map(|pair| pair[1].clone());
        // A new record's own code names no other.
        args.iter_mut().filter(|arg| subject.is_none() && arg.refers_to == kind && !arg.slot.label.ends_with("id")).for_each(|arg| arg.refers_to = None);
        Some(Action { tool: profile.tool.clone(), deed, verb: stem(&verb), particle, object, about, described, kind, subject, args })
    }

    fn referent(&self, arg: &Argument, own: Option<usize>) -> Option<usize> {
        let words = naming::stems(&arg.slot.label);
        let is_bare = words.iter().all(|word| naming::is_in("KEY_ARGUMENT", word));
        let described = || self.kind_in(&arg.naming.about[..arg.naming.about.len().min(4)]);
        let shortened = || own.filter(|own| words.first().is_some_and(|word| self.kinds[*own].noun.contains(word)));
        match () {
            () if !arg.choices.is_empty() || arg.takes(Types::BOOLEAN) && !arg.takes(Types::STRING) => None,
            () if is_bare => own.or_else(described),
            () if arg.is_key() => self.kind_in(&words).or_else(shortened).or_else(|| described().filter(|kind| Some(*kind) != own || arg.slot.label.ends_with("id"))),
            () => self.kind_in(&words).filter(|kind| Some(*kind) != own && self.kinds[*kind].noun == words),
        }
    }

    /// A search's list of states also holds for the tool that changes the state, if that has none.
    fn share_choices(&mut self) {
        for action in &mut self.actions {
            let listers = action.kind.iter().flat_map(|kind| &self.kinds[*kind].listers);
            let known: Vec<&Argument> = listers.flat_map(|lister| &lister.args).collect();
            for arg in action.args.iter_mut().filter(|arg| arg.choices.is_empty()) {
                let same = known.iter().find(|other| other.slot.label == arg.slot.label && !other.choices.is_empty());
                arg.choices = same.iter().flat_map(|same| &same.choices).filter(|choice| **choice != "all").cloned().collect();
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
                let is_noun = |word: &String| self.kinds[at].noun.last().is_some_and(|noun| is_same_word(noun, &stem(&singular(word))));
                for three in words.windows(3).filter(|three| among(&three[1], "or and")) {
                    let other = [(&three[0], &three[2]), (&three[2], &three[0])].into_iter().find(|(one, _)| is_noun(one));
                    found.extend(other.map(|(_, other)| other).filter(|other| act_of(other).is_none()).map(|other| stem(&singular(other))));
                }
            }
            for lister in &self.kinds[at].listers {
                // In "List the discount codes", the plural is the noun that people use.
                let words = split_words(first_sentence(&lister.tool.description));
                let compounds = words.windows(2).filter(|two| self.kinds[at].noun.last() == Some(&stem(&two[0])) && singular(&two[0]) == two[0] && singular(&two[1]) != two[1] && !words::FUNCTION.has(&two[1]));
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

impl Action {
    /// For a tool that takes a field's name and its new value: those two arguments.
    pub fn field_and_value(&self) -> Option<(&Argument, &Argument)> {
        let find = |labels: &str| self.args.iter().find(|arg| labels.split(',').any(|label| label == arg.slot.label));
        find("field,field name,attribute,property,column").zip(find("value,new value,field value"))
    }

    /// As a person says it.
    pub fn label(&self) -> String {
        split_words(self.tool.name.rsplit("__").next().unwrap_or_default()).join(" ")
    }
}
