//! A service with all that is known of its records at one moment, and the words that it has for things.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::ZonedDateTime;

use super::error::StrangeWord;
use super::naming::{closeness, is_in, is_same_word};
use super::service::{Action, Argument, Service};
use super::table::{self, Field, Table, stems_of};
use crate::embedding::Embeddings;
use crate::english::{split_words, stem, terms, words};

/// Below this, words that only go together ("invoice", "order") are as near as two words for one thing.
const LEAST_LIKENESS: f32 = 0.5;
/// Likewise, where a language model has to choose the same label among so many.
const LEAST_LIKENESS_WITH_A_MODEL: f32 = 0.35;
const MOST_LABELS: usize = 6;

pub struct World<'a> {
    pub service: &'a Service,
    /// The actions that may be used, with an argument for each field where a tool takes a field's name.
    pub actions: Vec<Action>,
    pub now: &'a ZonedDateTime,
    tables: Vec<Option<Table>>,
    labels: Vec<String>,
    pairs: HashSet<(String, String)>,
    described: HashSet<String>,
    choices: HashSet<Vec<String>>,
    /// For words that the tools do not have, the stem of the label that is nearest in meaning.
    aliases: HashMap<String, String>,
}

impl<'a> World<'a> {
    /// `tables` has one entry for each of the service's kinds.
    pub fn new(
        service: &'a Service,
        mut actions: Vec<Action>,
        mut tables: Vec<Option<Table>>,
        now: &'a ZonedDateTime,
    ) -> Self {
        actions.iter_mut().for_each(|action| spell_out(action, service, &tables));
        table::connect(service, &actions, &mut tables);
        let args = || actions.iter().flat_map(|action| &action.args);
        let fields = || tables.iter().flatten().flat_map(|table| &table.fields);
        let names = || args().map(|arg| &arg.naming.name).chain(fields().map(|field| &field.naming.name));
        let of_tools = actions.iter().flat_map(|action| action.object.iter().chain([&action.verb]));
        let of_kinds = service.kinds.iter().flat_map(|kind| kind.noun.iter().chain(&kind.other_nouns));
        let labels: HashSet<String> = names().flatten().chain(of_tools).chain(of_kinds).cloned().collect();
        let nouns = service.kinds.iter().map(|kind| &kind.noun);
        let pairs = names()
            .chain(nouns)
            .flat_map(|name| name.windows(2))
            .map(|pair| (pair[0].clone(), pair[1].clone()))
            .collect();
        let described = args()
            .flat_map(|arg| &arg.naming.about)
            .chain(actions.iter().flat_map(|action| &action.about))
            .cloned()
            .collect();
        let choices = args().flat_map(|arg| &arg.choices).filter(|choice| choice.is_string()).map(stems_of).collect();
        Self {
            service,
            now,
            labels: labels.into_iter().collect(),
            pairs,
            described,
            choices,
            aliases: HashMap::new(),
            actions,
            tables,
        }
    }

    pub fn table(&self, kind: usize) -> Option<&Table> {
        self.tables[kind].as_ref()
    }

    pub fn tables(&self) -> impl Iterator<Item = (usize, &Table)> {
        self.tables.iter().enumerate().filter_map(|(kind, table)| Some((kind, table.as_ref()?)))
    }

    /// Whether some kind's records have a field of just this name, such as `owner_id`.
    pub fn has_field(&self, name: &str) -> bool {
        self.tables().flat_map(|(_, table)| table.top()).any(|(_, field)| field.path[0] == name)
    }

    pub fn has_records(&self) -> bool {
        self.tables().any(|(_, table)| table.count.is_some())
    }

    /// A kind's fields, or none if nothing is known of them.
    pub fn fields(&self, kind: usize) -> &[Field] {
        self.table(kind).map_or(&[], |table| &table.fields)
    }

    pub fn field(&self, kind: usize, at: usize) -> &Field {
        &self.fields(kind)[at]
    }

    /// Whether a stem is in the name of a kind, a field, a tool or an argument.
    pub fn is_label(&self, word: &str) -> bool {
        self.labels.iter().any(|label| is_same_word(word, label))
    }

    pub fn is_known(&self, word: &str) -> bool {
        self.described.contains(word) || closeness(word, &self.labels) > 0.0
    }

    pub fn alias(&self, word: &str) -> Option<&str> {
        self.aliases.get(&word.to_lowercase()).map(String::as_str)
    }

    /// Finds the labels that strange words may stand for, besides the `meanings` that are given. Returns the words
    /// that are not near enough to theirs for the embeddings alone to decide.
    pub fn guess(
        &mut self,
        strange: &[&str],
        meanings: &[(String, String)],
        embeddings: &Embeddings,
    ) -> Vec<StrangeWord> {
        let fields = self.tables().flat_map(|(_, table)| &table.fields).map(Field::label);
        let args = self.actions.iter().flat_map(|action| &action.args).map(|arg| arg.slot.label.clone());
        let names = self.service.kinds.iter().map(|kind| kind.label.clone()).chain(fields).chain(args);
        let labels: BTreeSet<String> = names
            .flat_map(|name| split_words(&name))
            .filter(|word| !words::FUNCTION.has(word) && !is_in("BLAND", &stem(word)))
            .collect();
        let labels: Vec<String> = labels.into_iter().filter(|_| !strange.is_empty()).collect();
        let known = embeddings.embed_cached(&labels, &|_, _| {});
        let mut undecided = Vec::new();
        for (word, embedding) in strange.iter().zip(embeddings.embed_transient(strange)) {
            let mut near: Vec<(f32, &String)> =
                known.iter().zip(&labels).map(|(other, label)| (embedding.similarity(other), label)).collect();
            near.sort_by(|left, right| right.0.total_cmp(&left.0));
            let mut stems = HashSet::new();
            near.retain(|(_, label)| stems.insert(stem(label)));
            let Some((likeness, best)) = near.first() else { continue };
            if *likeness >= LEAST_LIKENESS && *likeness > near.get(1).map_or(0.0, |(rival, _)| *rival) + 0.03 {
                self.aliases.insert((*word).to_owned(), stem(best));
            } else if *likeness >= LEAST_LIKENESS_WITH_A_MODEL {
                let labels = near.iter().take(MOST_LABELS).map(|(_, label)| (*label).clone()).collect();
                undecided.push(StrangeWord { word: (*word).to_owned(), labels });
            }
        }
        self.aliases.extend(meanings.iter().map(|(word, label)| (word.clone(), stem(label))));
        undecided
    }

    pub fn has_aliases(&self) -> bool {
        !self.aliases.is_empty()
    }

    pub fn is_pair(&self, first: &str, second: &str) -> bool {
        self.pairs.contains(&(first.to_owned(), second.to_owned()))
    }

    pub fn is_choice(&self, stems: &[String]) -> bool {
        self.choices.contains(stems)
    }

    pub fn kind_called(&self, word: &str) -> Option<usize> {
        let is_noun = |kind: &usize| self.service.kinds[*kind].noun.last().is_some_and(|noun| noun == word);
        let all = || 0..self.service.kinds.len();
        let plainest = |kind: &usize| (self.tables[*kind].is_none(), self.service.kinds[*kind].noun.len());
        all()
            .filter(is_noun)
            .min_by_key(plainest)
            .or_else(|| all().find(|kind| self.service.kinds[*kind].other_nouns.iter().any(|noun| noun == word)))
    }
}

/// Replaces the arguments for a field's name and its value by one argument for each field.
fn spell_out(action: &mut Action, service: &Service, tables: &[Option<Table>]) {
    let (Some((field, value)), Some(kind)) = (action.field_and_value(), action.kind) else { return };
    let (field, value) = (field.clone(), value.clone());
    let seen = tables[kind]
        .iter()
        .flat_map(|table| table.top().filter(|(at, _)| table.key() != Some(*at)))
        .map(|(_, field)| field.path[0].clone());
    let listed: Vec<String> = field.choices.iter().filter_map(|name| name.as_str().map(str::to_owned)).collect();
    let subject = action.subject.map(|at| action.args[at].slot.pointer.clone());
    action.args.retain(|arg| arg.slot.pointer != field.slot.pointer && arg.slot.pointer != value.slot.pointer);
    action.subject = action.args.iter().position(|arg| Some(&arg.slot.pointer) == subject.as_ref());
    for name in if listed.is_empty() { seen.collect() } else { listed } {
        let siblings = service.actions.iter().filter(|other| other.kind == Some(kind)).flat_map(|other| &other.args);
        let sibling = siblings.into_iter().find(|arg| arg.slot.pointer[1..] == name);
        let mut arg = sibling.cloned().unwrap_or_else(|| {
            let mut slot = value.slot.clone();
            (slot.label, slot.description) = (crate::english::split_words(&name).join(" "), String::new());
            let naming = super::naming::Naming::new(&name, "", &service.kinds[kind].noun);
            Argument {
                slot,
                naming,
                choices: Vec::new(),
                refers_to: service.kind_in(&terms(&name)).filter(|other| *other != kind && name.ends_with("id")),
                selector: None,
                is_given: false,
            }
        });
        (arg.slot.pointer, arg.slot.required) = (value.slot.pointer.clone(), false);
        action.args.push(Argument { selector: Some((field.slot.pointer.clone(), name)), ..arg });
    }
}
