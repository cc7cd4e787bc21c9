//! The values that the request itself offers for a slot, each with its features.

use planwright_core::output::text_of;

use super::convert::{convert, currency};
use super::mention::{Class, Mention, overlap};
use super::{Candidate, Filler, Source, suggested};
use crate::choose::weighted_mean;
use crate::english::verbs::act_of_stem;
use crate::english::{among, match_in, words};
use crate::index::{Role, Slot, SlotType};
use crate::request::{Kind, Span};
use crate::weights::Features;

/// The classes of slots that have weights of their own for each cue.
fn group_of(slot: &Slot) -> &'static str {
    match slot.slot_type {
        SlotType::File => "file",
        SlotType::Folder | SlotType::Path => "folder",
        SlotType::Place | SlotType::Zone => "place",
        SlotType::Query => "query",
        SlotType::Content => "content",
        SlotType::Command => "command",
        SlotType::Name => "name",
        SlotType::Id => "id",
        SlotType::Other => "other",
        slot_type if slot_type.is_numeric() => "number",
        _ => "typed",
    }
}

fn class_name(mention: &Mention) -> &'static str {
    match mention.class {
        Class::Typed(Kind::Text) => "quotation",
        Class::Typed(Kind::Number) => "numeral",
        Class::Typed(Kind::Symbol) => "symbol",
        Class::Typed(_) | Class::Formula | Class::Here | Class::FileKind => "special",
        Class::NumberWord => "number_word",
        Class::Measure => "measure",
        Class::Name => "proper_name",
        Class::Phrase => "phrase",
        Class::Rest => "rest",
    }
}

/// Whether the slot's type is the very thing that the mention is, or plainly something else.
fn agreement(mention: &Mention, slot: &Slot, filler: &Filler<'_>) -> Option<bool> {
    let number = mention.number.clone().unwrap_or_default();
    let is_year = mention.number.is_some() && mention.text.len() == 4 && (1500.0..2100.0).contains(&number.value);
    let has_extension = filler.work.request.tokens[mention.span.start].has_extension();
    let is_called_folder = [mention.span.end, mention.span.start.wrapping_sub(1)]
        .iter()
        .any(|at| among(filler.work.request.word(*at), "folder directory dir repo repository"));
    Some(match (mention.class, slot.slot_type) {
        (Class::Typed(Kind::Path), SlotType::File) if !has_extension => return None,
        (Class::Typed(Kind::Path), SlotType::Folder) => !has_extension || mention.text.starts_with('.'),
        (Class::Typed(Kind::Path) | Class::Here, slot_type) if slot_type.is_path() => true,
        (Class::Phrase | Class::Name | Class::Typed(Kind::Symbol | Kind::Text), SlotType::Folder | SlotType::Path)
            if is_called_folder && mention.span.len() == 1 =>
        {
            true
        }
        (Class::Typed(Kind::Glob) | Class::FileKind, slot_type) => slot_type == SlotType::Glob,
        (Class::Typed(Kind::Url), SlotType::Url)
        | (Class::Typed(Kind::Email), SlotType::Email)
        | (Class::Typed(Kind::Phone), SlotType::Phone) => true,
        (Class::Typed(Kind::Date), slot_type) => {
            slot_type == SlotType::Date || (slot_type == SlotType::Time && mention.text.contains(':'))
        }
        (Class::Typed(Kind::Time), slot_type) => slot_type == SlotType::Time,
        (Class::Typed(Kind::Structure), _) => slot.is_list || slot.slot_type == SlotType::Structure,
        (Class::Typed(Kind::Number), SlotType::Phone) => mention.text.len() >= 7,
        (Class::Typed(Kind::Number), SlotType::Year) => is_year,
        (Class::Typed(Kind::Number), slot_type) if number.is_percent => slot_type == SlotType::Percent,
        (Class::Typed(Kind::Number), SlotType::Money) if number.is_money => true,
        (Class::Typed(Kind::Number), SlotType::Percent | SlotType::Count) if number.is_money || is_year => false,
        (Class::Name | Class::Phrase, SlotType::Currency) if currency(&mention.text).is_some() => true,
        (Class::Formula, SlotType::Formula) | (_, SlotType::Zone) => true,
        (Class::Typed(Kind::Number | Kind::Symbol), SlotType::Id)
            if mention.before.first().is_some_and(|(stem, _)| slot.name.contains(stem)) =>
        {
            true
        }
        (Class::Typed(Kind::Path), SlotType::Content | SlotType::Query | SlotType::Name | SlotType::Glob)
            if mention.is_quoted || !has_extension =>
        {
            return None;
        }
        (Class::Typed(Kind::Email), SlotType::Other) if slot.role == Some(Role::Target) => true,
        (_, SlotType::Url | SlotType::Email | SlotType::Phone | SlotType::Date | SlotType::Time) => false,
        (Class::Typed(Kind::Path | Kind::Email | Kind::Phone), _) => false,
        _ => return None,
    })
}

impl Filler<'_> {
    pub(super) fn literal_candidates(&self, at: usize) -> Vec<Candidate> {
        let slot = &self.profile.slots()[at];
        let is_spelt_flag = slot.choices.len() == 2
            && slot.choices.iter().all(|choice| among(&text_of(choice).to_lowercase(), "true false"));
        if slot.slot_type == SlotType::Flag || is_spelt_flag {
            return self.flag_candidates(slot);
        }
        let candidate = |(nth, mention): (usize, &&Mention)| {
            if !slot.choices.is_empty() && mention.class != Class::Typed(Kind::Structure) {
                return None;
            }
            if self.only_counts_things(nth, at) || self.is_no_place(mention, slot) {
                return None;
            }
            let value = convert(&self.work.request, mention, slot, self.profile, self.work.today)?;
            let mut features = Features::default();
            self.describe_value(mention, slot, &mut features);
            self.describe_surroundings(nth, at, &mut features);
            Some(Candidate::new(Source::Literal(value), Some(mention.span.clone()), Some(mention.class), features))
        };
        let choices = match slot.choices.as_slice() {
            [] => self.choice_candidates(at, &suggested::values(self.work, self.tool, slot)),
            choices => self.choice_candidates(at, choices),
        };
        self.mentions.iter().enumerate().filter_map(candidate).chain(choices).collect()
    }

    /// Where a tool that acts has an optional folder, it is where the tool works, and "dim the lights" names none.
    fn is_no_place(&self, mention: &Mention, slot: &Slot) -> bool {
        let (request, span) = (&self.work.request, &mention.span);
        let cue = (0..span.start).rev().map(|at| request.word(at)).find(|word| !words::DETERMINERS.has(word));
        let is_folder = (span.start..=span.end).any(|at| crate::lexicon::has("FOLDER", request.word(at)));
        let is_optional = slot.slot_type == SlotType::Folder && !slot.required && !self.profile.reads;
        is_optional
            && mention.class == Class::Phrase
            && !is_folder
            && !cue.is_some_and(|cue| words::PREPOSITIONS.has(cue))
    }

    /// As "two" does in "the area of two triangles", where numerals give all the numbers that the tool needs.
    fn only_counts_things(&self, nth: usize, at: usize) -> bool {
        let (mention, slots) = (self.mentions[nth], self.profile.slots());
        let numerals = || self.mentions.iter().filter(|other| other.class == Class::Typed(Kind::Number)).count();
        let is_labelled = self.clues[nth][at].name_after > 0.3 || self.clues[nth][at].name_before > 0.9;
        mention.class == Class::NumberWord
            && (mention.measures.is_empty() || mention.number.as_ref().is_some_and(|number| number.is_ordinal))
            && slots[at].slot_type != SlotType::Count
            && !is_labelled
            && numerals() >= slots.iter().filter(|slot| slot.required && slot.slot_type.is_numeric()).count().max(2)
    }

    /// What a phrase is in its sentence. A verb or an adverb is seldom a value.
    fn describe_grammar(&self, mention: &Mention, slot: &Slot, features: &mut Features) {
        let request = &self.work.request;
        let [before, first, last, after] =
            [mention.span.start.wrapping_sub(1), mention.span.start, mention.span.end - 1, mention.span.end]
                .map(|at| request.word(at));
        let is_unit = words::UNITS.iter().any(|(units, _)| among(last, units));
        let flags = [
            (
                "after_subject",
                among(before, "i we you he she they that which how not") || words::AUXILIARIES.has(before),
            ),
            ("after_be", among(before, "be been being")),
            ("before_article", words::DETERMINERS.has(after)),
            ("before_of", after == "of"),
            ("holds_of", mention.span.clone().any(|at| request.word(at) == "of")),
            ("ends_inflected", ["ed", "ly"].iter().any(|ending| last.ends_with(ending))),
            ("starts_inflected", mention.span.len() > 1 && ["ed", "ing"].iter().any(|ending| first.ends_with(ending))),
            ("is_vague", among(first, "many much more most least less long few several different various")),
            ("in_a_list", among(before, ", and or") || after == ","),
            ("unit_as_unit", is_unit && slot.mentions("unit")),
            ("unit_as_other", is_unit && !slot.mentions("unit")),
        ];
        flags.into_iter().filter(|(_, holds)| *holds).for_each(|(name, _)| features.pair(class_name(mention), name));
    }

    /// Whether the words offer no more things than the tool must have, so that each of them is likely one.
    fn has_few_values(&self) -> bool {
        let typed = self
            .mentions
            .iter()
            .filter(|mention| mention.is_strong() && mention.class != Class::Name && self.scope.holds(&mention.span));
        let takers = self.profile.slots().iter().filter(|slot| slot.required || slot.slot_type.is_path());
        typed.count() + self.unexplained.len() <= takers.count()
    }

    pub(super) fn describe_value(&self, mention: &Mention, slot: &Slot, features: &mut Features) {
        let (class, group) = (class_name(mention), group_of(slot));
        let agrees = agreement(mention, slot, self);
        features.pair(class, group);
        features.pair(class, if slot.required { "required" } else { "optional" });
        features.flag("sorts_agree", agrees == Some(true));
        features.flag("sorts_clash", agrees == Some(false));
        features.flag("quoted", mention.is_quoted);
        if mention.number.is_none() {
            features.pair(mention.cue, group);
        }
        if matches!(mention.class, Class::Phrase | Class::Name | Class::Rest) {
            self.describe_grammar(mention, slot, features);
            let share_in =
                |stems: &[String]| weighted_mean(mention.stems.iter().map(|stem| (match_in(stem, stems), 1.0)));
            let edge_in = |stems: &[String]| {
                [mention.stems.first(), mention.stems.last()]
                    .into_iter()
                    .flatten()
                    .map(|stem| match_in(stem, stems))
                    .fold(0.0, f32::max)
            };
            // A phrase is rightly cut where the word next to it only says what kind of thing it is.
            let is_label = |neighbour: Option<&(String, f32)>| {
                neighbour.is_some_and(|(stem, _)| {
                    [&slot.name, &slot.about, &self.profile.name, &self.profile.about]
                        .iter()
                        .any(|stems| match_in(stem, stems) > 0.0)
                })
            };
            let measures = [
                ("cut_before", f32::from(u8::from(mention.is_cut.0 && !is_label(mention.before.first())))),
                ("cut_after", f32::from(u8::from(mention.is_cut.1 && !is_label(mention.after.first())))),
                ("is_unexplained", f32::from(u8::from(self.unexplained.contains(&mention.span)))),
                (
                    "is_needed",
                    f32::from(u8::from(
                        self.unexplained.contains(&mention.span) && slot.required && self.has_few_values(),
                    )),
                ),
                ("length", mention.span.len().min(6) as f32 / 3.0),
                ("in_tool_name", share_in(&self.profile.name)),
                ("in_slot_text", share_in(&slot.about)),
                ("in_tool_text", share_in(&self.profile.about)),
                ("edge_in_tool_text", edge_in(&self.profile.name).max(edge_in(&self.profile.about))),
                ("edge_in_slot_name", self.profile.slots().iter().map(|slot| edge_in(&slot.name)).fold(0.0, f32::max)),
                ("after_article", f32::from(u8::from(mention.has_article))),
                ("has_verb", f32::from(u8::from(mention.stems.iter().any(|stem| act_of_stem(stem).is_some())))),
                (
                    "holds_values",
                    f32::from(u8::from(
                        self.work.request.tokens[mention.span.clone()].iter().any(|token| token.is_value()),
                    )),
                ),
                (
                    "refers_back",
                    f32::from(u8::from(mention.span.clone().any(|at| words::ANAPHORS.has(self.work.request.word(at))))),
                ),
                (
                    "is_unit",
                    f32::from(u8::from(
                        mention.span.start > 0 && self.work.request.tokens[mention.span.start - 1].kind == Kind::Number,
                    )),
                ),
            ];
            features.0.extend(
                measures.into_iter().filter(|(_, value)| *value != 0.0).map(|(name, value)| ((class, name), value)),
            );
        }
        features.flag(
            "lone_name",
            mention.class == Class::Name
                && mention.is_strong()
                && slot.required
                && slot.slot_type != SlotType::Id
                && self.has_few_values(),
        );
        let is_shouted = mention.text.len() > 1 && mention.text.chars().all(|c| c.is_ascii_uppercase());
        features.flag(
            "capitals_as_code",
            is_shouted
                && (matches!(slot.slot_type, SlotType::Query | SlotType::Currency)
                    || slot.mentions("code symbol ticker")),
        );
        let is_example = ['\'', '"', '`'].iter().any(|mark| {
            slot.description.to_lowercase().contains(&format!("{mark}{}{mark}", mention.text.to_lowercase()))
        });
        features.flag("is_example", is_example);
        features.flag(
            "is_default",
            slot.default.as_ref().is_some_and(|default| text_of(default).eq_ignore_ascii_case(&mention.text)),
        );
        if let Some(number) = &mention.number {
            features.flag("ordinal", number.is_ordinal);
            let numerals = self
                .mentions
                .iter()
                .filter(|other| other.class == Class::Typed(Kind::Number) && self.scope.holds(&other.span))
                .count();
            features.flag(
                "word_among_numerals",
                mention.class == Class::NumberWord
                    && numerals
                        >= self
                            .profile
                            .slots()
                            .iter()
                            .filter(|slot| slot.required && slot.slot_type.is_numeric())
                            .count()
                            .max(1),
            );
            let mut around = [mention.span.start.wrapping_sub(1), mention.span.end, mention.span.end + 1]
                .into_iter()
                .map(|at| self.work.request.word(at));
            features.flag(
                "top_so_many",
                slot.slot_type == SlotType::Count
                    && around.any(|word| among(word, "top last latest first recent limit")),
            );
            features.flag(
                "names_its_id",
                slot.slot_type == SlotType::Id
                    && mention.before.first().is_some_and(|(stem, _)| slot.name.contains(stem)),
            );
            features.flag("fraction_as_count", number.value.fract() != 0.0 && slot.slot_type == SlotType::Count);
            let measured =
                |stems: &[String]| mention.measures.iter().map(|stem| match_in(stem, stems)).fold(0.0, f32::max);
            let fits = measured(&slot.name).max(0.5 * measured(&slot.about));
            features.add("unit_fits", fits);
            features.flag("unit_misfits", !mention.measures.is_empty() && fits == 0.0);
            features.flag(
                "counts_the_topic",
                slot.slot_type == SlotType::Count
                    && mention.after.iter().take(2).any(|(stem, _)| {
                        match_in(stem, &self.profile.name).max(match_in(stem, &self.profile.about)) > 0.0
                    }),
            );
        }
    }

    /// How the words around a mention speak for this slot rather than for the tool's others.
    pub(super) fn describe_surroundings(&self, nth: usize, at: usize, features: &mut Features) {
        let (mention, slots) = (self.mentions[nth], self.profile.slots());
        let (slot, clues) = (&slots[at], &self.clues[nth]);
        let rivals = || {
            (0..slots.len())
                .filter(|other| *other != at && slots[*other].types.overlaps(slot.types))
                .map(|other| &clues[other])
        };
        let clue = &clues[at];
        let is_word = matches!(mention.class, Class::Phrase | Class::Rest);
        features.add(if is_word { "phrase_name_before" } else { "name_before" }, clue.name_before);
        features.add(if is_word { "phrase_name_after" } else { "name_after" }, clue.name_after);
        features.add("description_nearby", clue.description_nearby);
        if mention.is_strong() || mention.number.is_some() {
            let (labelled, kind) =
                (self.labelled_slots(mention), if mention.number.is_some() { "number" } else { "text" });
            match labelled.as_slice() {
                [] => {}
                [only] if *only == at => features.pair("labelled", kind),
                several if several.contains(&at) => features.pair("labelled_with_others", kind),
                _ => features.pair("labelled_for_another", kind),
            }
        }
        features
            .add("other_slot_named", (rivals().map(super::Clue::named).fold(0.0, f32::max) - clue.named()).max(0.0));
        features.add(if is_word { "phrase_meaning" } else { "value_meaning" }, clue.value_meaning);
        features.add("setting_meaning", clue.setting_meaning);
        features.add(
            "value_meaning_behind",
            rivals().map(|other| other.value_meaning - clue.value_meaning).fold(0.0, f32::max),
        );
        features.add(
            "setting_meaning_behind",
            rivals().map(|other| other.setting_meaning - clue.setting_meaning).fold(0.0, f32::max),
        );
        match self.scope.role.or(slot.role) {
            Some(Role::Source) => features.pair(mention.cue, "source"),
            Some(Role::Target) => features.pair(mention.cue, "target"),
            None => {}
        }
        let before = &self.work.request.tokens[mention.span.start.saturating_sub(1)].lower;
        features.flag(
            "remembered_cue",
            self.work.recall.has_cue(self.tool, &slot.pointer, before, self.work.request.word(mention.span.end)),
        );
        self.describe_place(&mention.span, slot, features);
        self.describe_order(mention, at, features);
    }

    /// Values tend to come in the order of the tool's arguments, call after call.
    fn describe_order(&self, mention: &Mention, at: usize, features: &mut Features) {
        let slots = self.profile.slots();
        let is_alike = |other: &Slot| {
            other.required
                && other.choices.is_empty()
                && (other.slot_type == slots[at].slot_type
                    || other.slot_type.is_numeric() && slots[at].slot_type.is_numeric())
        };
        let alike = slots.iter().filter(|other| is_alike(other)).count();
        if alike > 1 && is_alike(&slots[at]) && mention.is_strong() && self.scope.holds(&mention.span) {
            let peers = self
                .mentions
                .iter()
                .filter(|other| other.class == mention.class && other.is_strong() && self.scope.holds(&other.span));
            let is_in_order = peers.clone().filter(|other| other.span.start < mention.span.start).count() % alike
                == slots[..at].iter().filter(|other| is_alike(other)).count();
            features.add("in_order", if is_in_order { 0.5 } else { -0.5 });
            // With just as many values as slots, the order is the best evidence there is.
            features.add(
                "in_order_and_even",
                if peers.count() % alike > 0 {
                    0.0
                } else if is_in_order {
                    0.5
                } else {
                    -0.5
                },
            );
        }
    }

    /// Where the value stands, and what earlier steps did with it.
    pub(super) fn describe_place(&self, span: &Span, slot: &Slot, features: &mut Features) {
        let uses = || self.earlier.iter().flat_map(|call| call.uses(self.work)).filter(|(_, used)| overlap(used, span));
        let same_name = uses().any(|(other, used)| other.label == slot.label && used == span);
        let same_sort = uses().any(|(other, used)| {
            used == span
                && slot.slot_type != SlotType::Other
                && (other.slot_type == slot.slot_type || other.slot_type.is_path() && slot.slot_type.is_path())
        });
        if self.scope.holds(span) {
            features.flag("in_context_clause", !overlap(&self.scope.region[0], span));
            features.flag("taken_by_sibling", uses().next().is_some() && !same_name);
            return;
        }
        features.pair("elsewhere", if slot.required { "required" } else { "optional" });
        features.flag("elsewhere_in_clause", overlap(&self.scope.clause.span, span));
        features.flag("elsewhere_later", span.start > self.scope.region[0].start);
        features.flag("elsewhere_later_optional", span.start > self.scope.region[0].start && !slot.required);
        features.flag("elsewhere_same_name", same_name);
        features.flag("elsewhere_same_sort", same_sort);
        features.flag("elsewhere_referred_to", self.scope.refers_back && same_sort);
        features.flag(
            "elsewhere_made_and_referred_to",
            self.scope.refers_back
                && self.earlier.last().is_some_and(|call| {
                    !self.work.index.profiles[call.tool].reads && call.uses(self.work).any(|(_, used)| used == span)
                }),
        );
        features.flag("elsewhere_taken", uses().next().is_some() && !same_name && !same_sort);
    }
}
