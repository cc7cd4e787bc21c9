//! Chains tools that have no schemas, and are known only by their words and by the kinds of content at their ends.
//!
//! Each clause gets a tool, or the tools that make its product. Tools that fetch or shape content are put before those
//! that need it, and a pipeline takes the place of a chain only if it does all of it.

mod arguments;
mod asks;
mod calls;
mod joints;
mod links;
mod offers;
mod reading;
mod recipes;
mod scene;
mod topics;

use planwright_core::tool::Tool;

use crate::english::among;
use crate::request::{Clause, Mood, Request};
use crate::{Declined, MOST_CLAUSES, Planner, audit};
use asks::{Ask, Role, Value};
use calls::Chain;
use offers::{Offer, Offers};
use scene::Scene;
use topics::Topics;

pub use links::Link;
pub use offers::Declared;

/// Whether what a tool is said to produce only tells that it was done.
pub fn is_receipt(produces: &[String]) -> bool {
    !produces.is_empty() && produces.iter().all(|name| offers::kinds_named(name).is_empty())
}

/// Moves what is said late to where it is needed.
fn arrange(asks: &mut [Ask<'_>]) {
    let Some(start) = asks.iter().position(|ask| matches!(ask.role, Role::Work | Role::Question)) else { return };
    // An address that a later remark gives is what the first step works on.
    if let [first, later @ ..] = &mut asks[start..]
        && first.values.is_empty()
    {
        for remark in later.iter_mut().take_while(|ask| ask.role == Role::Remark) {
            first.topics.add(remark.values.iter().map(|value| value.kind), 0.8);
            first.values.append(&mut remark.values);
        }
    }
    let prepares = |ask: &Ask<'_>| {
        ask.role == Role::Work
            && (ask.words.ends("first")
                || ask.topics.weight("research") > 0.5
                    && ask.subject().is_none()
                    && ask.words.has("web|online|homework"))
    };
    if let Some(late) = asks[start..].iter().position(prepares).filter(|_| asks[start].product().is_some()) {
        asks[start..=start + late].rotate_right(1);
    }
}

impl Planner {
    pub fn chain(&self, text: &str, declared: &dyn Fn(&Tool) -> Declared) -> Result<Vec<Link>, Declined> {
        let plain = Request::read(text);
        let request = Request::read_with(text, Some(&|_, joint| joints::begins_clause(&plain, joint)));
        if request.clauses.len() > MOST_CLAUSES {
            return Err(Declined::TooManyClauses(request.clauses.len()));
        }
        let tools = self.index.profiles.iter().map(|profile| Offer::of(profile.tool.clone(), declared(&profile.tool)));
        let mut offers = Offers::new(tools.collect());
        recipes::resolve(&mut offers);
        let is_idle = |(clause, ask): &(&Clause, Ask<'_>)| {
            let says_little = clause.span.len() < 4 && clause.verb.is_none() && clause.mood != Mood::Prohibition;
            says_little
                && request.clauses.len() > 1
                && !ask.words.has("TOPIC")
                && ask.values.is_empty()
                && audit::is_filler(&request, clause)
        };
        let all = request.clauses.iter().map(|clause| (clause, Ask::of(&request, clause)));
        let mut asks: Vec<Ask<'_>> = all.filter(|pair| !is_idle(pair)).map(|(_, ask)| ask).collect();
        arrange(&mut asks);
        for ask in &mut asks {
            for text in offers.templates_among(ask.words) {
                ask.topics.add(["template"], 0.9);
                ask.values.push(Value { kind: "template", text });
            }
        }
        let mut wanted = Topics::default();
        for ask in asks.iter().filter(|ask| ask.role != Role::Prohibition) {
            // In "I'll open the pull request myself" it is not asked for.
            let is_asked_for = |topic: &str| ask.role != Role::Remark || !among(topic, "pr branch commit");
            wanted.add(
                ask.topics
                    .0
                    .iter()
                    .filter(|(topic, weight)| **weight > 0.15 && is_asked_for(topic))
                    .map(|(topic, _)| topic.clone()),
                1.0,
            );
        }
        let unwanted = asks.iter().flat_map(|ask| ask.unwanted.clone()).collect();
        let (context, kinds, values, subject, remarks) = Default::default();
        let scene =
            Scene { planner: self, offers: &offers, wanted, unwanted, context, kinds, values, subject, remarks };
        let mut chain = Chain { scene, source: None, calls: Vec::new() };
        // "Do the research first" is about what the next clause is about.
        chain.scene.subject = asks
            .windows(2)
            .find(|pair| pair[0].words.start > pair[1].words.start)
            .and_then(|pair| pair[1].subject())
            .map(str::to_owned);
        asks.iter().enumerate().for_each(|(at, ask)| chain.read(ask, at + 1 == asks.len()));
        chain.fold();
        Ok((0..chain.calls.len()).map(|at| chain.link(at)).collect())
    }
}
