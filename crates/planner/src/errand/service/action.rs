//! A tool that writes: what it does, to which kind of record, and which argument says to which one.

use std::sync::Arc;

use planwright_core::schema::Types;
use planwright_core::text::first_sentence;
use planwright_core::tool::Tool;

use super::{Argument, Service, parts, singular};
use crate::english::verbs::act_of;
use crate::english::{self, among, split_words, stem, stems, words};
use crate::errand::naming;
use crate::index::Profile;
use crate::lexicon;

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
    /// The kind that it makes one of for each record that it acts on, as a comment is made on a ticket.
    pub makes: Option<usize>,
    pub args: Vec<Argument>,
}

impl Action {
    pub fn creates(&self) -> bool {
        self.subject.is_none() || self.makes.is_some()
    }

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

impl Service {
    pub(super) fn action(&self, profile: &Profile) -> Option<Action> {
        let is_noun = |word: &str| {
            self.kinds.iter().any(|kind| {
                kind.noun.last() == Some(&stem(&singular(word))) || kind.label.starts_with(&format!("{word} "))
            })
        };
        let is_verb = |word: &str| lexicon::has("DEED", word) || act_of(word).is_some();
        let described = english::terms(first_sentence(&profile.tool.description));
        let (verb, words) = parts(profile, |word| described.first() == Some(&stem(word)) && !is_noun(word))
            .or_else(|| parts(profile, |word| is_verb(word) && !is_noun(word)))
            .or_else(|| parts(profile, |word| !is_noun(word)))
            .or_else(|| parts(profile, |_| true))?;
        let mut object: Vec<String> = words.iter().map(|word| stem(&singular(word))).collect();
        let whole_name: Vec<String> = profile.name_words.iter().map(|word| stem(&singular(word))).collect();
        let named = self.kind_in(&object).or_else(|| self.kind_in(&whole_name));
        let current = profile
            .slots()
            .iter()
            .filter(|slot| slot.required || !slot.description.to_lowercase().starts_with("deprecated"));
        let mut args: Vec<Argument> = current.map(|slot| Argument::of(slot, &[])).collect();
        for arg in &mut args {
            arg.refers_to = self.by_path(&profile.tool, arg).or_else(|| self.referent(arg, named));
        }
        let makes_named = named.is_some_and(|kind| self.kinds[kind].noun.last() == object.last())
            && lexicon::entries("DEED").any(|(words, deed)| deed == "create" && words == [verb.clone()]);
        let names = |kind: Option<usize>| {
            let is_top = |arg: &Argument| arg.slot.required && !arg.slot.pointer.contains("/0/");
            args.iter().position(|arg| {
                is_top(arg) && arg.is_key() && arg.refers_to.is_some() && (kind.is_none() || arg.refers_to == kind)
            })
        };
        // A record may be known by any field, as a country is by its name.
        let by_own_field = || {
            args.iter()
                .position(|arg| arg.slot.required && arg.choices.is_empty() && !among(&arg.slot.label, "owner repo"))
        };
        let is_changing =
            among(&verb, "update edit modify patch change set") || lexicon::meaning("DEED", &verb) == Some("remove");
        let subject = if makes_named {
            None
        } else if is_changing
            && among(&verb, "remove clear")
            && let Some(parent) = names(None)
        {
            // What is taken off a record is not deleted.
            Some(parent)
        } else {
            names(named).or_else(|| names(None)).or_else(|| by_own_field().filter(|_| named.is_some() && is_changing))
        };
        let kind = subject.and_then(|at| args[at].refers_to).or(named);
        let noun = kind.map_or(&[][..], |kind| &self.kinds[kind].noun);
        object.retain(|word| !noun.contains(word));
        for arg in &mut args {
            *arg = Argument { refers_to: arg.refers_to, ..Argument::of(&arg.slot, noun) };
        }
        // To unpin is no removal, though its method is DELETE.
        let removes = lexicon::entries("DEED").any(|(words, deed)| deed == "remove" && words == [verb.clone()]);
        let deletes = profile.tool.binding.starts_with("DELETE") && removes
            || among(&verb, "delete remove erase purge destroy drop");
        let deed = match subject {
            None => Deed::Create,
            Some(_) if deletes => Deed::Remove,
            Some(_)
                if among(
                    &verb,
                    "update edit modify patch change set adjust assign reassign move transfer rename reschedule",
                ) =>
            {
                Deed::Update
            }
            Some(_) => Deed::Other,
        };
        if subject.is_none() && (deletes || is_changing || profile.tool.binding.starts_with("DELETE")) {
            return None;
        }
        let about = english::terms(&profile.tool.description);
        let opening = split_words(first_sentence(&profile.tool.description));
        let count = opening
            .iter()
            .take(4)
            .position(|word| among(word, "or and"))
            .filter(|or| opening[..*or].iter().all(|word| !words::FUNCTION.has(word)));
        let described = opening
            .iter()
            .take(count.map_or(1, |or| or + 2))
            .filter(|word| !words::FUNCTION.has(word))
            .map(|word| stem(word))
            .collect();
        let name = split_words(&profile.tool.name);
        let particle = name
            .windows(2)
            .find(|pair| pair[0] == verb && among(&pair[1], "in out on off up down"))
            .map(|pair| pair[1].clone());
        // A new record's own code names no other.
        args.iter_mut()
            .filter(|arg| subject.is_none() && arg.refers_to == kind && arg.is_key() && !arg.slot.label.ends_with("id"))
            .for_each(|arg| arg.refers_to = None);
        Some(Action {
            tool: profile.tool.clone(),
            deed,
            verb: stem(&verb),
            particle,
            object,
            about,
            described,
            kind,
            subject,
            makes: None,
            args,
        })
    }

    /// A tool that makes a record for another one also acts on that other: "add a note to each open ticket".
    pub(super) fn for_each_parent(&self, action: &Action) -> Vec<Action> {
        let Some(made) = action.kind.filter(|_| action.subject.is_none()) else { return Vec::new() };
        let is_parent = |(_, arg): &(usize, &Argument)| {
            arg.slot.required && arg.is_key() && arg.name().is_some() && arg.refers_to.is_some_and(|kind| kind != made)
        };
        let variant = |(at, arg): (usize, &Argument)| Action {
            deed: Deed::Other,
            kind: arg.refers_to,
            subject: Some(at),
            makes: Some(made),
            object: [&action.object[..], &self.kinds[made].noun].concat(),
            ..action.clone()
        };
        action.args.iter().enumerate().filter(is_parent).map(variant).collect()
    }

    /// In `/tickets/{number}/labels/{id}`, each id is one of the kind before it.
    fn by_path(&self, tool: &Tool, arg: &Argument) -> Option<usize> {
        let (before, _) = tool.binding.split_once(&format!("/{{{}}}", arg.name()?))?;
        let stems = stems(before.rsplit('/').next()?);
        self.kinds.iter().position(|kind| kind.noun == stems).filter(|_| arg.is_key())
    }

    fn referent(&self, arg: &Argument, own: Option<usize>) -> Option<usize> {
        let words = stems(&arg.slot.label);
        let is_bare = words.iter().all(|word| naming::is_in("KEY_ARGUMENT", word));
        let described = || self.kind_in(&arg.naming.about[..arg.naming.about.len().min(4)]);
        let shortened = || own.filter(|own| words.first().is_some_and(|word| self.kinds[*own].noun.contains(word)));
        if !arg.choices.is_empty() || arg.takes(Types::BOOLEAN) && !arg.takes(Types::STRING) {
            None
        } else if is_bare {
            own.or_else(described)
        } else if arg.is_key() {
            self.kind_in(&words)
                .or_else(shortened)
                .or_else(|| described().filter(|kind| Some(*kind) != own || arg.slot.label.ends_with("id")))
        } else {
            self.kind_in(&words)
                .filter(|kind| (Some(*kind) != own || arg.slot.is_list) && self.kinds[*kind].noun == words)
        }
    }
}
