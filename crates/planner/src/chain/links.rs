//! A chain's calls as steps.

use planwright_core::plan::Step;

use super::arguments::Arguments;
use super::calls::Chain;

/// A step, or in its place the words that no tool fits.
pub enum Link {
    Step(Box<Step>),
    Gap(String),
}

impl Chain<'_> {
    pub(super) fn link(&self, at: usize) -> Link {
        let (call, id) = (&self.calls[at], |at: usize| format!("s{}", at + 1));
        let Some(offer) = self.offer(at) else { return Link::Gap(call.title.clone()) };
        // A pipeline that lists no inputs has those of its first part.
        let named_by = offer
            .parts
            .first()
            .filter(|_| offer.declared.accepts.is_empty())
            .map_or(offer, |part| &self.scene.offers.all[*part]);
        let mut arguments = Arguments::default();
        for input in &call.inputs {
            arguments.give_content(named_by, self.offer(*input).map_or(&[], |made| &made.makes), Some(id(*input)));
        }
        call.values.iter().for_each(|value| arguments.give_value(named_by, value));
        call.words.iter().for_each(|words| arguments.give_words(named_by, words));
        if call.lacks_content && (arguments.is_empty() || offer.takes.is_empty()) {
            arguments.give_content(named_by, &named_by.takes, None);
        }
        let earlier = (0..at).rev().find(|call| self.calls[*call].tool.is_some());
        // Steps that work in one place see each other's changes.
        let shares_place = earlier
            .and_then(|call| self.offer(call))
            .is_some_and(|last| last.family == offer.family || last.takes("clone") && offer.about.has("repo"));
        let is_ordered = call.follows || call.condition.is_some() || shares_place || offer.takes("clone");
        Link::Step(Box::new(Step {
            id: id(at),
            title: call.title.clone(),
            tool: offer.tool.name.clone(),
            args: arguments.into_expr(),
            needs: earlier
                .filter(|call| is_ordered && !self.calls[at].inputs.contains(call))
                .map(id)
                .into_iter()
                .collect(),
            confirm: call.condition.as_ref().map(|words| format!("the request says \"{words}\", which no step tests")),
            ..Step::default()
        }))
    }
}
