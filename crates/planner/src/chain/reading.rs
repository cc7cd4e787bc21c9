//! Gives each clause its calls, its gap, or its place in a call that is there.

use super::asks::{Ask, Role};
use super::calls::{Call, Chain};
use super::recipes;
use super::scene::Scene;
use crate::english::among;

/// The least score with which a tool gets a command, and with which it gets a question or a request to be told.
const FITS: f32 = 0.45;
const STANDS_ALONE: f32 = 0.7;

impl Chain<'_> {
    fn remark(&mut self, ask: &Ask<'_>, is_last: bool) {
        if ask.role != Role::Prohibition {
            self.scene.context.add(ask.topics.0.keys().cloned(), 0.6);
            let is_brief = ask.head.has(":") && ask.values.is_empty();
            self.scene.kinds.extend(is_brief.then(|| "text".to_owned()));
            let earlier = self.scene.subject.take();
            let own = ask.subject().or(Some(ask.words.text()).filter(|_| ask.role == Role::Question || !ask.values.is_empty() && self.scene.wanted.has("pr")));
            self.scene.subject = [earlier.as_deref(), own].into_iter().flatten().map(str::to_owned).reduce(|all, one| format!("{all}. {one}"));
        }
        if is_last { self.absorb(ask) } else { self.scene.values.extend(ask.values.iter().cloned()) }
    }

    fn recipe(&self, ask: &Ask<'_>) -> Option<Vec<usize>> {
        let product = ask.product().filter(|_| !ask.has_verb("memory"))?;
        let made = self.calls.iter().rev().find_map(|call| self.scene.offers.all[call.tool?].makes.first()).map(String::as_str);
        let source = made.filter(|kind| !among(kind, "image artifact") && (ask.refers_back() || ask.subject().is_none())).or(self.source_for(ask));
        recipes::makers(&self.scene, product, source, &ask.topics)
    }

    /// Whether the last call gives what the clause asks for, as one that changes code may open the pull request too.
    fn is_done(&self, ask: &Ask<'_>) -> bool {
        let is_made = |last: &&super::Offer| {
            let names_output = ask.topics.0.iter().any(|(topic, weight)| *weight > 0.3 && (last.makes(topic) || topic == "push"));
            last.takes_task() && names_output && !ask.has_verb("comment send email") && !ask.topics.has("email")
        };
        self.last().filter(|last| is_made(last) || Scene::continues(ask, last)).is_some()
    }

    fn is_repeat(&self, ask: &Ask<'_>, tools: &[usize]) -> bool {
        self.calls.last().is_some_and(|last| {
            let adds_value = !ask.values.is_empty() && !last.values.is_empty();
            let adds_subject = ask.subject().is_some() && last.words.is_some() && !ask.head.opens("REPORTING");
            let runs_anew = ask.has_verb("run click launch") && !ask.refers_back();
            last.tool.as_ref() == tools.last() && !adds_value && !adds_subject && !runs_anew
        })
    }

    /// "Email me a screenshot of it" asks for the screenshot too.
    fn add_what_is_handed_on(&mut self, ask: &Ask<'_>) {
        let mut inner = Ask { verb: Vec::new(), head: ask.head.rest(), ..ask.clone() };
        inner.topics.0.retain(|topic, _| !among(topic, "send email save artifact text"));
        inner.values.retain(|value| value.kind != "email");
        let is_reader = |tool: &usize| self.scene.offers.all[*tool].name.iter().all(|topic| !among(topic, "send save make write"));
        let best = self.scene.best(&inner, None).filter(|(score, tool)| *score >= STANDS_ALONE && is_reader(tool));
        let Some((_, tool)) = best.filter(|_| ask.subject().is_none()) else { return };
        self.add(&inner, &[tool]);
    }

    pub(super) fn read(&mut self, ask: &Ask<'_>, is_last: bool) {
        let is_needed = is_last && self.calls.is_empty();
        if self.calls.is_empty() && ask.role != Role::Prohibition {
            let product = ask.product().filter(|_| ask.role == Role::Work);
            self.scene.kinds.extend(ask.kinds_at_hand().into_iter().filter(|kind| Some(*kind) != product).map(str::to_owned));
        }
        if ask.role == Role::Prohibition && !is_needed || ask.role == Role::Remark && !is_needed {
            return self.remark(ask, is_last);
        }
        if ask.role == Role::Prohibition {
            return self.add_gap(ask);
        }
        if self.is_done(ask) {
            return self.absorb(ask);
        }
        if let Some(errand) = ask.errand() {
            return match self.scene.tool_for(errand) {
                Some(tool) => self.add(ask, &[tool]),
                None => self.add_gap(ask),
            };
        }
        let only_reports = ask.head.opens("REPORTING") && ask.values.is_empty() && self.last().is_some();
        let is_lead_in = ask.role == Role::Question && !is_last && self.calls.is_empty();
        let least = if only_reports || is_lead_in { STANDS_ALONE } else { FITS };
        let best = || self.scene.best(ask, self.last()).filter(|(score, _)| *score >= least).map(|(_, tool)| vec![tool]);
        match self.recipe(ask).or_else(best) {
            // The clause before has only announced the work, and this one says what it starts from.
            Some(tools) if self.is_repeat(ask, &tools) && !ask.values.is_empty() && self.calls.iter().all(|call| call.title == self.calls[0].title) => {
                self.calls.clear();
                self.add(ask, &tools);
            }
            Some(tools) if self.is_repeat(ask, &tools) => self.absorb(ask),
            Some(tools) if self.calls.is_empty() && ask.has_verb("send email") => {
                self.add_what_is_handed_on(ask);
                let values = ask.values.iter().filter(|value| value.kind == "email" || self.calls.is_empty());
                self.add(&Ask { values: values.cloned().collect(), ..ask.clone() }, &tools);
            }
            Some(tools) => {
                let is_done = |tool: &&usize| tools.len() > 1 && ask.subject().is_none() && self.calls.iter().any(|call| call.tool == Some(**tool));
                self.add(ask, &tools[tools.iter().take(tools.len() - 1).take_while(is_done).count()..]);
            }
            None if only_reports => self.absorb(ask),
            None if is_lead_in => self.remark(ask, false),
            None => self.add_gap(ask),
        }
    }

    /// One run of a pipeline in the place of all the calls, if one does them all.
    pub(super) fn fold(&mut self) {
        let tools: Option<Vec<usize>> = self.calls.iter().map(|call| call.tool.filter(|_| call.condition.is_none())).collect();
        let Some((tools, source)) = tools.filter(|tools| !tools.is_empty()).zip(self.source) else { return };
        let Some(pipeline) = recipes::covering(&self.scene, &tools, source) else { return };
        let mut titles: Vec<&str> = self.calls.iter().map(|call| call.title.as_str()).collect();
        titles.dedup();
        let mut values: Vec<_> = self.calls.iter().flat_map(|call| call.values.clone()).collect();
        values.dedup();
        let (words, lacks_content) = (self.calls.iter().find_map(|call| call.words.clone()), self.calls[0].lacks_content);
        self.calls = vec![Call { tool: Some(pipeline), title: titles.join(", "), values, words, lacks_content, ..Call::default() }];
    }
}
