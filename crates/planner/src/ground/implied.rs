//! Steps that no one mentioned: when an argument such as an id is missing, a tool that only reads may yield it.

use super::Graph;
use crate::choose::{Around, Pick, Query, Reason, examine, kinship};
use crate::english::match_in;
use crate::english::verbs::act_of_stem;
use crate::fill::{self, Call, Candidate, Class, Scope, Source, can_carry, identity};
use crate::index::{Field, Slot, SlotType};
use crate::weights::{Answer, Features, Question, shares};

const DEEPEST: usize = 2;
const MOST_PRODUCERS: usize = 24;

impl Graph<'_> {
    /// Fills what it can of the call's open slots, adding the steps that yield them. `chain` holds the tools that wait.
    pub(super) fn supply(&mut self, call: &mut Call, pick: &Pick, scope: &Scope<'_>, chain: &[usize]) {
        let work = self.work;
        let profile = &work.index.profiles[call.tool];
        let (slots, chain) = (profile.slots(), [chain, &[call.tool]].concat());
        let takes_nothing_else = slots.iter().all(|slot| !slot.required);
        for (at, slot) in slots.iter().enumerate().filter(|_| chain.len() <= DEEPEST) {
            // Some schemas require nothing, though the tool is useless without the id of its subject.
            let is_needed = slot.required || (at == 0 && takes_nothing_else && slot.slot_type == SlotType::Id);
            if call.values[at].is_some() || !is_needed || slot.slot_type.is_path() || profile.invents(slot) {
                continue;
            }
            let scope = scope.for_producer(slot.role);
            let Some((tool, field, confidence)) = self.producer_for(call, slot, &scope, &chain) else { continue };
            let pick = Pick { tool, reason: Reason::Yields, confidence, runners_up: Vec::new(), ..pick.clone() };
            let earlier = [&self.calls[..], std::slice::from_ref(call)].concat();
            let Some(mut producer) = fill::fill(work, tool, &scope, &earlier).into_iter().next() else { continue };
            // The waiting call has not run yet, so it has no output to give.
            producer.values.iter_mut().for_each(|value| {
                drop(value.take_if(
                    |candidate| matches!(candidate.source, Source::Output { call, .. } if call == self.calls.len()),
                ))
            });
            self.supply(&mut producer, &pick, &scope, &chain);
            let source =
                Source::Output { call: self.add(producer, &pick), pointer: field.pointer.clone(), each: false };
            call.values[at] = Some(Candidate::given(source));
        }
    }

    fn producer_for(
        &self,
        call: &Call,
        slot: &Slot,
        scope: &Scope<'_>,
        chain: &[usize],
    ) -> Option<(usize, Field, f32)> {
        let (work, consumer) = (self.work, &self.work.index.profiles[call.tool]);
        let yields = |tool: usize| {
            let producer = &work.index.profiles[tool];
            let fields = producer
                .outputs()
                .iter()
                .filter(|field| can_carry(field.types, slot))
                .map(|field| (identity(slot, field, producer), field));
            let best = fields.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
            let needs_it_too = producer.slots().iter().any(|own| own.required && own.name == slot.name);
            (best.0 > 0.0
                && !needs_it_too
                && !chain.contains(&tool)
                && !producer.tool.glue
                && producer.tool.validator().is_ok())
            .then_some((tool, best.0, best.1))
        };
        let mut producers: Vec<(usize, f32, &Field)> =
            work.index.producers_of(slot.name.last()?).iter().filter_map(|tool| yields(*tool)).collect();
        if producers.is_empty() {
            return None;
        }
        let query = Query::new(work, scope.clause, scope.region[0].clone());
        let promise = |(tool, sureness, _): &(usize, f32, &Field)| 2.0 * sureness + query.quick_score(work, *tool);
        producers.sort_by(|left, right| promise(right).total_cmp(&promise(left)));
        producers.truncate(MOST_PRODUCERS);

        let is_unused = |span| !call.uses(work).any(|(_, used)| fill::overlap(used, span));
        let names_something = work.mentions.iter().any(|mention| {
            scope.holds(&mention.span)
                && is_unused(&mention.span)
                && (mention.class == Class::Name || mention.is_quoted)
        });
        let has_spare_value = work
            .mentions
            .iter()
            .any(|mention| mention.is_strong() && scope.holds(&mention.span) && is_unused(&mention.span));
        let describe = |&(tool, sureness, field): &(usize, f32, &Field)| {
            let (producer, examined) =
                (&work.index.profiles[tool], examine(work, &query, Around { whole: &query, previous: None }, tool));
            let (mut features, searches) = (
                Features::default(),
                producer
                    .slots()
                    .iter()
                    .any(|own| own.required && matches!(own.slot_type, SlotType::Query | SlotType::Name)),
            );
            let news = || producer.name.iter().filter(|stem| match_in(stem, &consumer.name) == 0.0);
            features.add("identity", sureness);
            features.add("field_depth", field.depth as f32 / 2.0);
            features.add("rank", examined.score / 8.0);
            features.add("kinship", kinship(work, producer, consumer));
            features.add("new_name_words_said", news().map(|stem| query.holds(stem) * work.index.rarity(stem)).sum());
            features.add(
                "new_name_words_unsaid",
                news().map(|stem| (1.0 - query.holds(stem)) * work.index.rarity(stem)).sum(),
            );
            features.add(
                "named_by_slot",
                crate::choose::weighted_mean(producer.name.iter().map(|stem| (match_in(stem, &slot.about), 1.0))),
            );
            features.flag("searches", searches);
            features.flag("searches_for_a_name", searches && names_something);
            features.flag("searches_for_nothing", searches && !names_something && !examined.trial.has_own_value);
            features.flag("ignores_a_name", !searches && names_something && examined.trial.producible == 0);
            let is_planned = self.calls.iter().any(|earlier| earlier.tool == tool);
            features.flag("already_planned", is_planned);
            let leads_to_a_name = names_something && examined.features.get("can_look_up_a_name") > 0.0;
            features.flag("leads_to_a_name", leads_to_a_name);
            features.flag("holder_said", field.owners.iter().any(|owner| query.holds(owner) > 0.0));

            [
                "required_missing",
                "required_producible",
                "required_found",
                "outline_meaning",
                "head_known",
                "kind_labelled",
                "other_kind_labelled",
            ]
            .into_iter()
            .for_each(|name| features.add(name, examined.features.get(name)));
            work.recall.describe(tool, &mut features);
            // Any tool may happen to give such a field. One is added only if the words lead to it, or it lists such things.
            let kinds = slot.name.split_last().map_or(&[][..], |(_, kinds)| kinds);
            let has_reason = searches
                || is_planned
                || leads_to_a_name
                || has_spare_value && examined.trial.has_own_value
                || news().any(|stem| act_of_stem(stem).is_none() && query.holds(stem) > 0.0)
                || kinds.iter().any(|kind| match_in(kind, &producer.name).max(match_in(kind, &field.owners)) > 0.0)
                || work.recall.vouches_for(tool);
            has_reason.then(|| ((tool, field.clone()), (features, work.answer_for(tool, &[]))))
        };
        let (producers, mut options): (Vec<_>, Vec<_>) = producers.iter().filter_map(describe).unzip();
        let mut nothing = Features::default();
        nothing.pair("nothing", if slot.slot_type == SlotType::Id { "id" } else { "other" });
        options.push((nothing, Answer::Nothing));
        let believed = shares(
            &options.iter().map(|(features, _)| work.model.score(Question::Producer, features)).collect::<Vec<_>>(),
        );
        work.note(Question::Producer, Some((&consumer.tool.name, &slot.pointer)), || options);
        let best = (0..believed.len()).rev().max_by(|left, right| believed[*left].total_cmp(&believed[*right]))?;
        producers.get(best).map(|(tool, field)| (*tool, field.clone(), believed[best]))
    }
}
