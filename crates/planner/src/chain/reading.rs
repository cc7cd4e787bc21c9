//! Gives each clause its calls, its gap, or its place in a call that is there.

use super::asks::{Ask, Role};
use super::calls::{Call, Chain};
use super::offers::Offer;
use super::scene::Scene;
use super::{recipes, topics};
use crate::english::among;

/// The least score with which a tool gets a command, and with which it gets a question or a request to be told.
const FITS: f32 = 0.45;
const ASKS_ALONE: f32 = 0.55;
const STANDS_ALONE: f32 = 0.7;

impl Chain<'_> {
    fn remark(&mut self, ask: &Ask<'_>, is_last: bool) {
        if ask.role != Role::Prohibition {
            self.scene.context.add(ask.topics.0.keys().cloned(), 0.6);
            let is_brief = ask.head.has(":") && ask.values.is_empty();
            self.scene.kinds.extend(is_brief.then(|| "text".to_owned()));
            let earlier = self.scene.subject.take();
            let is_content = ask.role == Role::Question
                || self.scene.wanted.has("cite") && ask.values.is_empty()
                || !ask.values.is_empty() && self.scene.wanted.has("pr");
            let own = ask.subject().or(Some(ask.words.text()).filter(|_| is_content));
            self.scene
                .kinds
                .extend((is_content && ask.role == Role::Remark && ask.values.is_empty()).then(|| "text".to_owned()));
            self.scene.subject = [earlier.as_deref(), own]
                .into_iter()
                .flatten()
                .map(str::to_owned)
                .reduce(|all, one| format!("{all}. {one}"));
        }
        if is_last && !self.calls.is_empty() {
            return self.absorb(ask);
        }
        self.scene.values.extend(ask.values.iter().cloned());
        self.scene.remarks.push(ask.words.text().to_owned());
    }

    fn recipe(&self, ask: &Ask<'_>) -> Option<Vec<usize>> {
        let product = ask.product().filter(|_| !ask.has_verb("memory"))?;
        let made = self
            .calls
            .iter()
            .rev()
            .find_map(|call| self.scene.offers.all[call.tool?].makes.first())
            .map(String::as_str);
        let source = made
            .filter(|kind| !among(kind, "image artifact") && (ask.refers_back() || ask.subject().is_none()))
            .or(self.source_for(ask));
        let mut said = ask.topics.clone();
        let is_cited =
            (0..self.calls.len()).any(|call| self.offer(call).is_some_and(|made| made.about.weight("cite") == 1.0));
        said.0.retain(|topic, _| topic != "cite" || !is_cited);
        let makers = recipes::makers(&self.scene, product, source.filter(|_| made.is_none()), source, &said)?;
        let researches = |tool: &usize| {
            ask.has_verb("research") && self.scene.offers.all[*tool].acts.iter().any(|topic| topic == "research")
        };
        Some(self.scene.offers.tools().find(researches).into_iter().chain(makers).collect())
    }

    /// Whether the last call gives what the clause asks for, as one that changes code may open the pull request too.
    fn is_done(&self, ask: &Ask<'_>) -> bool {
        let is_made = |last: &&Offer| {
            let names_output =
                ask.topics.0.iter().any(|(topic, weight)| *weight > 0.3 && (last.makes(topic) || topic == "push"));
            last.takes_task()
                && names_output
                && !ask.topics.has("list")
                && !ask.has_verb("comment send email save")
                && !ask.topics.has("email")
        };
        let is_handed_over = |last: &Offer| {
            let only_names_it = ask.head.opens("REPORTING")
                || ask.head.opens("TOPIC") && !ask.verb.is_empty() && ask.verb.iter().all(|topic| last.makes(topic));
            only_names_it
                && ask.subject().is_none()
                && ask.values.is_empty()
                && ask.topics.0.keys().any(|topic| among(topic, "video audio") && last.makes(topic))
        };
        self.last().filter(|last| is_made(last) || is_handed_over(last) || Scene::continues(ask, last)).is_some()
    }

    fn is_repeat(&self, ask: &Ask<'_>, tools: &[usize]) -> bool {
        self.calls.last().is_some_and(|last| {
            let adds_value = !ask.values.is_empty() && !last.values.is_empty();
            let adds_subject = ask.subject().is_some() && last.words.is_some() && !ask.head.opens("REPORTING");
            let runs_anew = ask.has_verb("run click launch") && !ask.refers_back();
            let is_foreign = !ask.refers_back()
                && ask.head.rest().unexplained("TOPIC").len() > 2
                && ask.product().is_none()
                && !ask.topics.has("research");
            last.tool.as_ref() == tools.last() && !adds_value && !adds_subject && !runs_anew && !is_foreign
        })
    }

    /// Whether an earlier step has gathered or checked what this clause says to.
    fn has_seen_to(&self, ask: &Ask<'_>, tools: &[usize]) -> bool {
        let prepares =
            |tool: &usize| self.scene.offers.all[*tool].acts.iter().any(|topic| among(topic, "research cite render"));
        let is_called = |tool: &usize| self.calls.iter().any(|call| call.tool == Some(*tool));
        let is_plain = ask.values.is_empty() && (ask.subject().is_none() || ask.words.has("first"));
        is_plain
            && tools.last().is_some_and(|tool| {
                is_called(tool) && (prepares(tool) && ask.topics.weight("render") == 0.0 || ask.head.opens("REPORTING"))
            })
    }

    /// One tool for each object of the verb, where they need different tools of one family.
    fn tools_by_objects(&self, ask: &Ask<'_>) -> Option<Vec<usize>> {
        let pieces = Some(ask.by_objects()).filter(|pieces| pieces.len() > 1 && pieces.len() < 6)?;
        let best = |piece: &Ask<'_>| {
            self.scene.best(piece, self.last()).filter(|(score, _)| *score >= STANDS_ALONE).map(|(_, tool)| tool)
        };
        let mut tools: Vec<usize> = pieces.iter().map(best).collect::<Option<_>>()?;
        tools.dedup();
        let is_alike = |tool: &usize| {
            let (own, first) = (&self.scene.offers.all[*tool], &self.scene.offers.all[tools[0]]);
            own.family == first.family && own.makes.is_empty() && !own.name.iter().any(|topic| topic == "make")
        };
        (tools.len() > 1 && tools.iter().all(is_alike)).then_some(tools)
    }

    /// "Email me a screenshot of it" asks for the screenshot too.
    fn add_what_is_handed_on(&mut self, ask: &Ask<'_>) {
        let mut inner = Ask { verb: Vec::new(), head: ask.head.rest(), ..ask.clone() };
        inner.topics.0.retain(|topic, _| !among(topic, "send email save artifact text"));
        inner.values.retain(|value| value.kind != "email");
        let is_reader = |tool: &usize| {
            self.scene.offers.all[*tool]
                .name
                .iter()
                .all(|topic| !among(topic, "send save make write memory publish outline read"))
        };
        let best = self.scene.best(&inner, None).filter(|(score, tool)| *score >= STANDS_ALONE && is_reader(tool));
        let Some((_, tool)) = best.filter(|_| ask.subject().is_none()) else { return };
        self.add(&inner, &[tool]);
    }

    pub(super) fn read(&mut self, ask: &Ask<'_>, is_last: bool) {
        let is_needed = is_last && self.calls.is_empty();
        if self.calls.is_empty() && ask.role != Role::Prohibition {
            let product = ask.product().filter(|_| ask.role == Role::Work);
            self.scene
                .kinds
                .extend(ask.kinds_at_hand().into_iter().filter(|kind| Some(*kind) != product).map(str::to_owned));
        }
        if matches!(ask.role, Role::Prohibition | Role::Remark) && !is_needed {
            return self.remark(ask, is_last);
        }
        if ask.role == Role::Prohibition || ask.is_by_hand() {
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
        let least = if only_reports {
            STANDS_ALONE
        } else if is_lead_in {
            ASKS_ALONE
        } else {
            FITS
        };
        // Words that no tool knows are likely to name work that no tool does.
        let strange = topics::in_order(ask.head)
            .iter()
            .filter(|topic| self.scene.offers.rarity(topic) == 0.0 && !ask.verb.contains(topic))
            .count();
        let least = if strange > 1 && ask.values.is_empty() { STANDS_ALONE } else { least };
        let best =
            || self.scene.best(ask, self.last()).filter(|(score, _)| *score >= least).map(|(_, tool)| vec![tool]);
        if let Some(tools) = self.tools_by_objects(ask).filter(|_| ask.product().is_none()) {
            return tools.into_iter().for_each(|tool| self.add(ask, &[tool]));
        }
        match self.recipe(ask).or_else(best) {
            Some(tools) if self.has_seen_to(ask, &tools) => self.absorb(ask),
            // The clause before has only announced the work, and this one says what it starts from.
            Some(tools)
                if self.is_repeat(ask, &tools)
                    && !ask.values.is_empty()
                    && self.calls.iter().all(|call| call.title == self.calls[0].title) =>
            {
                self.calls.clear();
                self.add(ask, &tools);
            }
            Some(tools) if self.is_repeat(ask, &tools) => self.absorb(ask),
            Some(tools) if self.calls.is_empty() && ask.has_verb("send email save") && ask.product().is_none() => {
                self.add_what_is_handed_on(ask);
                let values = ask.values.iter().filter(|value| value.kind == "email" || self.calls.is_empty());
                self.add(&Ask { values: values.cloned().collect(), ..ask.clone() }, &tools);
            }
            Some(tools) => {
                let is_done = |tool: &&usize| {
                    tools.len() > 1
                        && ask.subject().is_none()
                        && self.calls.iter().any(|call| call.tool == Some(**tool))
                };
                self.add(ask, &tools[tools.iter().take(tools.len() - 1).take_while(is_done).count()..]);
            }
            None if only_reports => self.absorb(ask),
            None if is_lead_in => self.remark(ask, false),
            None => self.add_gap(ask),
        }
    }

    /// One run of a pipeline in the place of all the calls, if one does them all.
    pub(super) fn fold(&mut self) {
        let tools: Option<Vec<usize>> =
            self.calls.iter().map(|call| call.tool.filter(|_| call.condition.is_none())).collect();
        let Some((tools, source)) = tools.filter(|tools| !tools.is_empty()).zip(self.source) else { return };
        let Some(pipeline) = recipes::covering(&self.scene, &tools, source) else { return };
        let mut titles: Vec<&str> = self.calls.iter().map(|call| call.title.as_str()).collect();
        titles.dedup();
        let mut values: Vec<_> = self.calls.iter().flat_map(|call| call.values.clone()).collect();
        values.dedup();
        let (words, lacks_content) =
            (self.calls.iter().find_map(|call| call.words.clone()), self.calls[0].lacks_content);
        self.calls = vec![Call {
            tool: Some(pipeline),
            title: titles.join(", "),
            values,
            words,
            lacks_content,
            ..Call::default()
        }];
    }
}
