//! The ways in which a name or a word can select records.

use planwright_core::output::text_of;
use planwright_core::text::quoted_list;

use super::clause::{Choice, Clause, Use, without_un};
use super::links::Known;
use super::rows::rows;
use crate::english::stems;
use crate::errand::intent::{Lookup, Test};
use crate::errand::naming::{closeness, is_akin, is_in};
use crate::errand::read::mentions::{Hit, Likeness};
use crate::errand::read::phrase::{Meaning, Phrase};
use crate::errand::table::{Field, Holds};
use crate::errand::world::World;

/// How far one use of a phrase has to be ahead of the next to be taken for granted.
const CLEAR_LEAD: f32 = 1.0;

pub fn worth(likeness: Likeness) -> f32 {
    match likeness {
        Likeness::Whole => 2.0,
        Likeness::Part => 1.4,
        Likeness::Loose => 0.8,
    }
}

/// Whether a field tells a record of its own kind from the others.
pub fn identifies(world: &World<'_>, kind: usize, at: usize) -> bool {
    let (field, table) = (world.field(kind, at), world.table(kind));
    let is_own = field.path.len() == 1 && field.link.is_none();
    is_own
        && (matches!(field.holds, Holds::Name | Holds::Key | Holds::Number)
            || table.is_some_and(|table| table.address() == Some(at) && world.service.kinds[kind].is_people()))
}

impl Clause<'_> {
    /// All the ways in which a phrase can select records of a kind.
    pub fn filters(&self, at: usize, kind: usize) -> Vec<Choice> {
        let phrase = &self.phrases[at];
        // The number of "the 2 cheapest" is no record's id.
        let is_count = matches!(phrase.meaning, Meaning::Amount(_))
            && self.phrases.get(at + 1).is_some_and(|next| {
                matches!(next.meaning, Meaning::Order(_)) && next.span.start == phrase.span.end && !phrase.is_owner
            });
        let is_named =
            !phrase.is_verb && !is_count && phrase.op.is_none() && phrase.head.is_none_or(|head| head != kind);
        let mut found: Vec<Choice> =
            phrase.hits.iter().filter(|_| is_named).flat_map(|hit| self.by_hit(at, kind, hit)).collect();
        if !phrase.is_verb {
            found.extend(self.descriptions(at, kind));
            found.extend(self.of_linked(at, kind));
            found.extend(self.by_presence(at, kind));
            self.confine_to_dependents(at, kind, &mut found);
        }
        found.sort_by(|left, right| right.score.total_cmp(&left.score));
        let mut kept: Vec<Choice> = Vec::new();
        for mut choice in found {
            choice.score -= 1.5 * phrase.lean + self.remoteness(kind, &choice);
            // Two ways to the same records are one.
            match kept.iter_mut().find(|other| other.rows.is_some() && other.rows == choice.rows) {
                Some(same) => same.explains |= choice.explains,
                None => kept.push(choice),
            }
        }
        for choice in kept.iter_mut().filter(|choice| choice.rows.is_none()) {
            if let Use::Filter(test) = &choice.usage {
                choice.rows = rows(self.world, kind, test);
            }
        }
        let scores: Vec<f32> = kept.iter().map(|choice| choice.score).collect();
        let is_loose = phrase.is_guessed
            || phrase.meaning == Meaning::Word
                && !phrase.hits.is_empty()
                && !phrase.is_exact()
                && phrase.holds.is_none()
                && !phrase.hits.iter().any(|hit| self.world.service.kinds[hit.kind].is_people());
        for (nth, choice) in kept.iter_mut().enumerate() {
            choice.is_guess = is_loose
                || scores.iter().enumerate().any(|(other, score)| other != nth && *score > choice.score - CLEAR_LEAD);
        }
        self.bridge(at, kind, &mut kept);
        kept
    }

    /// A record inside this one has a state and times of its own, which count only where it is named.
    fn remoteness(&self, kind: usize, choice: &Choice) -> f32 {
        let place = match &choice.usage {
            Use::Filter(test) => test.fields().first().copied(),
            Use::Order(order) => Some(order.field),
            _ => None,
        };
        let Some(field) = place.map(|at| self.world.field(kind, at)).filter(|field| field.is_embedded) else {
            return 0.0;
        };
        let is_name = field.holds == Holds::Key
            || field.holds == Holds::Address
            || field.naming.name.last().is_some_and(|word| is_in("TITLE_FIELD", word));
        let is_named = self.mask(|word| closeness(&word.stems[0], &field.naming.name[..1]) > 0.0 && !word.is_verb)
            & choice.explains
            != 0;
        // Of two records inside each other, the outer is the nearer.
        let depth = field.path.iter().filter(|key| !key.is_empty()).count() as f32 - 2.0;
        depth + if is_name || is_named { 0.0 } else { 3.0 }
    }

    /// The ways in which a phrase can select records other than by being one of their values.
    pub(super) fn descriptions(&self, at: usize, kind: usize) -> Vec<Choice> {
        let phrase = &self.phrases[at];
        match &phrase.meaning {
            Meaning::Word | Meaning::Text => {
                [self.by_text(at, kind), self.by_word(at, kind), self.unseen(at, kind)].concat()
            }
            Meaning::Amount(amount) => self.by_amount(at, kind, *amount),
            Meaning::Time(when) => self.by_time(at, kind, when),
            Meaning::Order(order) => self.by_order(at, kind, order),
            Meaning::State(state)
                if !phrase.hits.iter().any(|hit| hit.kind == kind && hit.likeness == Likeness::Whole)
                    || *state == "zero" =>
            {
                self.by_state(at, kind, state)
            }
            _ => Vec::new(),
        }
    }

    /// In "held by Ana" the verb only ties the value to the records, and says nothing new if one field can hold that.
    fn bridge(&self, at: usize, kind: usize, choices: &mut [Choice]) {
        let Some((best, rest)) = choices.split_first_mut().filter(|_| self.phrases[at].is_value()) else { return };
        let beside = [at.checked_sub(1), Some(at + 1).filter(|_| self.is_subject(at))];
        let is_tie = |word: &&Phrase| {
            word.meaning == Meaning::Word
                && !word.is_verb
                && !word.is_value()
                && !word.is_negated
                && !word.is_modifier
                && word.head.is_none()
        };
        let Use::Filter(test) = &best.usage else { return };
        let is_clear = rest.iter().all(|other| other.score < best.score - CLEAR_LEAD);
        for place in beside.into_iter().flatten().filter(|_| is_clear) {
            let Some(word) = self.phrases.get(place).filter(is_tie).map(|word| &word.stems[0]) else { continue };
            let names_other = self.world.fields(kind).iter().any(|field| closeness(word, &field.naming.name) > 0.0);
            let is_making = self.world.service.actions.iter().any(|action| {
                action.kind == Some(kind)
                    && action.subject.is_none()
                    && closeness(word, std::slice::from_ref(&action.verb)) > 0.0
            });
            let is_noun = closeness(word, &self.world.service.kinds[kind].noun) > 0.0;
            let fits = match test {
                Test::Linked(field, _) | Test::OneOf(field, _) => {
                    let naming = &self.world.field(kind, *field).naming;
                    let is_clash =
                        is_akin(word, "author") && naming.is("owner") || is_akin(word, "owner") && naming.is("author");
                    !is_clash
                        && (is_in("TYING", word)
                            || is_making
                            || is_noun
                            || ["author", "owner", "made"].iter().any(|group| is_akin(word, group)))
                }
                Test::Number(..) => is_in("TYING", word),
                Test::Within(field, ..) => (is_making || is_noun) && self.is_past(self.world.field(kind, *field)),
                _ => false,
            };
            best.explains |= u128::from(fits && !names_other) << place;
        }
    }

    fn of_values(&self, at: usize, kind: usize, test: Test, score: f32, explains: u128) -> Choice {
        let (rows, is_negated) = (rows(self.world, kind, &test), self.phrases[at].is_negated);
        let is_void = rows.as_ref().is_some_and(|rows| !rows.contains(&true));
        let rows = rows.map(|rows| rows.into_iter().map(|passes| passes != is_negated).collect());
        Choice {
            rows,
            ..Choice::new(Use::Filter(test.negated_if(is_negated)), score - if is_void { 0.6 } else { 0.0 }, explains)
        }
    }

    /// How well a field fits a person, by the words that bring the person in.
    pub(super) fn role(&self, at: usize, field: &Field) -> f32 {
        let phrase = &self.phrases[at];
        let is_source = phrase.lead.last().is_some_and(|word| word == "from" || word == "by")
            && !self.verb_is("reassign transfer move take");
        match (field.naming.is("owner"), field.naming.is("author")) {
            (true, _) if !is_source => 0.7 + 0.4 * f32::from(field.is_in_list()),
            (_, true) if is_source => 0.7,
            _ => 0.0,
        }
    }

    fn by_hit(&self, at: usize, kind: usize, hit: &Hit) -> Vec<Choice> {
        let (world, phrase, theirs) = (self.world, &self.phrases[at], self.world.field(hit.kind, hit.field));
        let (label, labels) = self.label(at, &theirs.naming);
        let ((is_beside, _), is_one) = (self.nouns(at, hit.kind), identifies(world, hit.kind, hit.field));
        let is_number = matches!(phrase.meaning, Meaning::Amount(_))
            && !is_beside
            && label < 0.5
            && !(theirs.holds == Holds::Key
                && phrase.written.len() > 2
                && phrase.written.chars().all(|c| c.is_ascii_digit() || c == '#'));
        let is_title = world.table(hit.kind).and_then(|table| table.title()) == Some(hit.field);
        let is_held = phrase.holds.is_some() && !theirs.is_in_list() && hit.kind == kind;
        let score = worth(hit.likeness) + 1.5 * label + f32::from(is_beside && is_one) + 0.3 * f32::from(is_title)
            - 2.0 * f32::from(is_number)
            - f32::from(is_held);
        // A record may have both an id and a number, and people mean the one that the tools take.
        let subjects = world
            .service
            .actions
            .iter()
            .filter(|action| action.kind == Some(hit.kind))
            .filter_map(|action| action.args.get(action.subject?));
        let taken: Vec<usize> = subjects.filter_map(|arg| world.table(hit.kind)?.identifier_for(arg)).collect();
        let is_other_key = theirs.holds == Holds::Key
            && !taken.contains(&hit.field)
            && (theirs.is_embedded && !is_beside && label < 0.7
                || taken.iter().any(|at| world.field(hit.kind, *at).holds == Holds::Number));
        if is_other_key && matches!(phrase.meaning, Meaning::Amount(_) | Meaning::Text) && !self.says("id") {
            return Vec::new();
        }
        // A name is looked for in an address only where the records have no names.
        let has_name = phrase
            .hits
            .iter()
            .any(|other| other.kind == hit.kind && world.field(other.kind, other.field).holds == Holds::Name);
        if is_one && theirs.holds == Holds::Address && hit.likeness == Likeness::Loose && has_name {
            return Vec::new();
        }
        // Among the records that were not read, others may have the same words.
        let is_open = world.table(hit.kind).is_some_and(|table| table.is_cut)
            && theirs.holds == Holds::Name
            && hit.likeness != Likeness::Whole;
        let test = if is_open {
            Test::Holds(hit.field, "within", phrase.written.clone())
        } else {
            Test::OneOf(hit.field, hit.values.clone())
        };
        if hit.kind == kind {
            let outer = &theirs.path[..theirs.path.len() - 1];
            let is_copy = theirs.link.is_some()
                || !outer.is_empty()
                    && world.fields(kind).iter().any(|other| other.link.is_some() && other.path.starts_with(outer));
            let is_someone = !is_one
                && hit.values.len() > 1
                && matches!(theirs.holds, Holds::Name | Holds::Address)
                && !theirs.is_in_list();
            let names: Vec<_> = hit.values.iter().map(text_of).collect();
            let objection = is_someone
                .then(|| format!("\"{}\" could be {}", phrase.written, quoted_list(names.iter().map(AsRef::as_ref))));
            let score = score + self.role(at, theirs)
                - 0.6 * f32::from(is_copy && hit.likeness != Likeness::Whole)
                - 0.3 * f32::from(theirs.is_in_list());
            return vec![Choice {
                identifies: is_one && !phrase.is_negated,
                objection,
                ..self.of_values(at, kind, test, score, labels)
            }];
        }
        let is_single = is_one && (!phrase.is_plural() && phrase.holds.is_none() || hit.values.len() == 1);
        // "With a task that is not done" asks for a task, where "with no cat" denies any.
        let noun = self.noun_of(at).map(|noun| &self.phrases[noun]);
        let is_inner = phrase.is_negated
            && self.has_many(kind, hit.kind)
            && noun.is_some_and(|noun| noun.head == Some(hit.kind) && !noun.follows("whose") && !is_one);
        let test = test.negated_if(is_inner);
        let known = Known { kind: hit.kind, test, score, explains: labels, is_name: is_one, is_one: is_single };
        let choice = |known: Known| match is_inner {
            true => Choice::new(Use::Filter(known.test), known.score, known.explains),
            false => self.of_values(at, kind, known.test, known.score, known.explains),
        };
        self.reach(at, kind, &known).into_iter().map(choice).collect()
    }

    /// Words that are looked for in a text, and names that no record has.
    fn by_text(&self, at: usize, kind: usize) -> Vec<Choice> {
        let (phrase, title) = (&self.phrases[at], self.world.table(kind).and_then(|table| table.title()));
        let is_quoted = self.text.tokens[phrase.span.start].is_quoted;
        let is_unfound = phrase.holds.is_none()
            && phrase.meaning == Meaning::Text
            && phrase.hits.is_empty()
            && self.world.table(kind).is_some_and(|table| table.count.is_some());
        let is_text = |(place, field): &(usize, &Field)| {
            title == Some(*place)
                || phrase.holds.is_some()
                    && field.path.len() == 1
                    && matches!(field.holds, Holds::Name | Holds::Prose)
                    && field.link.is_none()
        };
        let choice = |(place, field): (usize, &Field)| {
            let (label, labels) = self.label(at, &field.naming);
            let test = Test::Holds(place, phrase.holds.unwrap_or("within"), phrase.written.clone());
            let choice = self.of_values(
                at,
                kind,
                test,
                if is_unfound { 0.0 } else { 2.0 } + 1.5 * label + 0.55 * f32::from(title == Some(place)),
                labels,
            );
            let is_void =
                choice.rows.as_ref().is_some_and(|rows| rows.iter().all(|passes| *passes == phrase.is_negated));
            Choice {
                is_unfound: is_void && !is_quoted,
                rows: choice.rows.clone().filter(|_| !is_void || title != Some(place)),
                ..choice
            }
        };
        let is_sought =
            phrase.holds.is_some() || is_unfound && !phrase.is_negated && !phrase.is_excepted && !phrase.is_owner;
        self.world.fields(kind).iter().enumerate().filter(|_| is_sought).filter(is_text).map(choice).collect()
    }

    /// A word that names a field: "on hold", "unassigned", "with no phone", "below its limit".
    fn by_word(&self, at: usize, kind: usize) -> Vec<Choice> {
        let (phrase, fields) = (&self.phrases[at], self.world.fields(kind));
        let (mut found, last) = (Vec::new(), &phrase.stems[phrase.stems.len() - 1]);
        for (place, field) in fields.iter().enumerate().filter(|_| phrase.meaning == Meaning::Word) {
            // "Inactive" denies a flag called `active`.
            let is_off = field.holds == Holds::Flag && field.naming.is("enabled") && is_akin(last, "disabled");
            let opposite = field.naming.name.last().map(String::as_str).filter(|_| is_off);
            let denied = without_un(last).or(opposite).filter(|_| closeness(last, &field.naming.name) == 0.0);
            let word = denied.unwrap_or(last);
            // The word for a list or a record does not name a flag inside it.
            let is_outer = field.path.len() > 1 && closeness(word, &stems(&field.path[0])) > 0.0;
            let fit = if field.holds == Holds::Flag {
                if is_outer { 0.0 } else { field.naming.fit(word) }
            } else {
                let is_whole_name = field.naming.name == [word];
                closeness(word, &field.naming.telling().cloned().collect::<Vec<_>>()).max(f32::from(is_whole_name))
            };
            let (is_denied, (label, labels)) = (denied.is_some() != phrase.is_negated, self.label(at, &field.naming));
            let unsaid = 0.3 * (field.naming.telling().count().max(1) as f32 - 1.0)
                + 0.6
                    * f32::from(
                        field.holds == Holds::Category && field.link.is_none()
                            || field.naming.is("limit") && !is_akin(word, "limit"),
                    )
                - 0.7 * f32::from(field.form().is_some() && is_denied && phrase.written.ends_with("ed"));
            let labels = labels | self.tail_of_name(at);
            let filter = |test: Test, score: f32| Choice::new(Use::Filter(test), score + fit + 0.5 * label, labels);
            match phrase.op {
                _ if denied.is_some()
                    && field.values.len() == 2
                    && let Some((value, _)) = field.values.iter().find(|(_, stems)| *stems == [word]) =>
                {
                    found.push(filter(Test::OneOf(place, vec![value.clone()]).negated_if(is_denied), 1.5));
                }
                _ if let Some(earlier) = denied.and_then(|_| self.not_yet(kind, place, word)) => {
                    found.push(filter(earlier.negated_if(phrase.is_negated), 1.5))
                }
                _ if fit == 0.0 || phrase.stems.len() > 1 || phrase.is_guessed => {}
                Some(op) if field.holds == Holds::Number => {
                    for (other, left) in
                        fields.iter().enumerate().filter(|(other, left)| *other != place && left.holds == Holds::Number)
                    {
                        let (named, more) = self.label(at, &left.naming);
                        let is_sibling = left.path.len() > 1 && left.path[0] == field.path[0];
                        let choice = filter(Test::Fields(other, op, place), named + f32::from(is_sibling));
                        found.extend(
                            (named > 0.0 || is_sibling).then_some(Choice { explains: labels | more, ..choice }),
                        );
                    }
                }
                Some(_) => {}
                None if field.holds == Holds::Flag => {
                    found.push(filter(Test::Empty(place).negated_if(!is_denied), 0.6))
                }
                None if is_denied
                    && (field.has_blanks()
                        || field.cells.is_empty()
                        || field.holds == Holds::Number
                        || field.link.is_some()) =>
                {
                    found.push(filter(Test::Empty(place), 1.0 - unsaid))
                }
                None if !is_denied
                    && field.has_blanks()
                    && (phrase.written.ends_with("ed")
                        || phrase.follows("with has have") && phrase.follows("a an")) =>
                {
                    found.push(filter(Test::Empty(place).negated_if(true), -1.5 - unsaid));
                }
                None => {}
            }
        }
        found
    }

    /// Where only the shape is known, an unknown name can still be placed if just one field could hold it.
    fn unseen(&self, at: usize, kind: usize) -> Vec<Choice> {
        let (world, phrase) = (self.world, &self.phrases[at]);
        let Some(table) =
            world.table(kind).filter(|table| table.count.is_none() && self.is_strange(at) && phrase.holds.is_none())
        else {
            return Vec::new();
        };
        let is_open = |(place, field): (usize, &Field)| {
            table.title() != Some(place)
                && field.link.is_none()
                && field.values.is_empty()
                && matches!(field.holds, Holds::Category | Holds::Name | Holds::Address)
        };
        let links: Vec<_> =
            table.fields.iter().enumerate().filter_map(|(place, field)| Some((place, field.link?))).collect();
        let is_someone = phrase.is_owner || phrase.lead.last().is_some_and(|word| word == "with" || word == "from");
        let test = match links[..] {
            _ if table.fields.iter().enumerate().any(is_open) => None,
            [(place, (other, key))] if is_someone => {
                self.unseen_person(at, other, key).map(|lookup| Test::Linked(place, Box::new(lookup)))
            }
            _ => None,
        };
        test.map(|test| self.of_values(at, kind, test, 1.5, 0)).into_iter().collect()
    }

    /// Whether nothing is known of a phrase's words.
    pub fn is_strange(&self, at: usize) -> bool {
        let phrase = &self.phrases[at];
        let is_unknown = phrase.meaning == Meaning::Word
            && !phrase.is_verb
            && phrase.stems.iter().all(|word| !self.world.is_known(word));
        phrase.hits.is_empty() && (is_unknown || phrase.meaning == Meaning::Text)
    }

    pub fn unseen_person(&self, at: usize, kind: usize, field: usize) -> Option<Lookup> {
        let (phrase, table) = (&self.phrases[at], self.world.table(kind).filter(|table| table.count.is_none())?);
        let is_name = self.is_strange(at)
            && phrase.span.len() <= 3
            && self.text.tokens[phrase.span.start].is_word()
            && phrase.names.is_none();
        let test = Test::Holds(table.title()?, "words", phrase.written.clone());
        (is_name && self.world.service.kinds[kind].is_people()).then(|| Lookup {
            kind,
            test,
            field,
            words: phrase.written.clone(),
            is_one: true,
        })
    }
}
