//! Chains tools that have no schemas, and are known only by their words and by the kinds of content at their ends.
//!
//! Each clause gets a tool, or the tools that make its product. Tools that fetch or shape content are put before those
//! that need it, and a pipeline takes the place of a chain only if it does all of it.

mod arguments;
mod asks;
mod offers;
mod recipes;
mod topics;

use planwright_core::plan::Step;
use planwright_core::tool::Tool;

use crate::english::among;
use crate::request::{Mood, Request};
use crate::{Declined, MOST_CLAUSES, Planner, audit};
use arguments::Arguments;
use asks::{Ask, Value};
use offers::{Offer, Offers};
use topics::Topics;

pub use offers::Declared;

/// The least score with which a tool gets a command, and with which it gets a remark or a request to be told.
const FITS: f32 = 0.42;
const STANDS_ALONE: f32 = 0.62;
/// The share of a score that goes by the meaning of the words.
const BY_MEANING: f32 = 0.4;
const PRODUCTS: &str = "video slides audio blog";
/// What content can be taken from.
const SOURCES: &str = "document page repo issue audio project image";

/// A step, or in its place the words that no tool fits.
pub enum Link {
    Step(Box<Step>),
    Gap(String),
}

/// Whether what a tool is said to produce only tells that it was done.
pub fn is_receipt(produces: &[String]) -> bool {
    !produces.is_empty() && produces.iter().all(|name| offers::kinds_named(name).is_empty())
}

struct Call {
    /// `None` is a gap.
    tool: Option<usize>,
    title: String,
    values: Vec<Value>,
    words: Option<String>,
    /// The earlier calls whose outputs it takes.
    inputs: Vec<usize>,
    lacks_content: bool,
    follows: bool,
    condition: Option<String>,
}

struct Chain<'a> {
    planner: &'a Planner,
    offers: &'a Offers,
    /// Of the whole request, less what it rules out.
    wanted: Topics,
    /// What remarks and earlier steps were about.
    context: Topics,
    /// Values and subjects of remarks, which wait for a step.
    values: Vec<Value>,
    subject: Option<String>,
    /// The kind of content that the request starts from.
    source: Option<String>,
    calls: Vec<Call>,
}

impl<'a> Chain<'a> {
    fn offer(&self, call: usize) -> Option<&'a Offer> {
        self.calls[call].tool.map(|tool| &self.offers.all[tool])
    }

    fn last(&self) -> Option<&'a Offer> {
        self.offer(self.calls.len().checked_sub(1)?)
    }

    fn best(&self, ask: &Ask<'_>) -> Option<(f32, usize)> {
        let text = ask.head.tokens().iter().map(|token| token.kind_word().unwrap_or(&token.lower)).collect::<Vec<_>>().join(" ");
        let embedding = self.planner.embeddings.embed_transient(&[&text]).pop().unwrap_or_default();
        let near = self.planner.nearness(&text, &embedding);
        let score = |at: usize| {
            let offer = &self.offers.all[at];
            let has_input = |kind: &String| {
                ask.topics.has(kind) || self.context.has(kind) || among(kind, "text topic description") || self.last().is_some_and(|last| last.makes(kind))
                    || kind == "clone" && (ask.topics.has("file") || ask.topics.has("repo"))
            };
            let lacks_input = !offer.takes.is_empty() && !offer.takes.iter().any(has_input);
            self.offers.fit(&ask.topics, &self.context, at) + BY_MEANING * near[at] - if lacks_input { 0.12 } else { 0.0 }
        };
        self.offers.tools().map(|at| (score(at), at)).max_by(|left, right| left.0.total_cmp(&right.0))
    }

    /// What the clause asks to have made, where that takes a recipe.
    fn product(&self, ask: &Ask<'_>) -> Option<String> {
        let result = ask.head.all("into|as|to").filter(|hit| hit.after.opens("PIC_NEW|slides")).last().map(|hit| hit.after);
        let is_made = |words: crate::request::Stretch<'_>| {
            let plain = words.before("from|out|of|using|based|at|with");
            let all = topics::in_order(plain).into_iter().filter(|topic| among(topic, PRODUCTS));
            all.min_by_key(|topic| topic != "video")
        };
        let verb = ask.head.opening("TOPIC");
        let wanted = ask.head.all("PIC_NEW|me|something").map(|hit| hit.after).find_map(is_made);
        let is_other_work = verb.is_some_and(|hit| !among(hit.meaning, "make write audience outline read save narrate") && !among(hit.meaning, PRODUCTS));
        let bare = || is_made(ask.head).filter(|_| !ask.head.has("PIC_OWNED") || verb.is_some_and(|hit| among(hit.meaning, PRODUCTS)));
        result.and_then(is_made).or(wanted).or_else(bare).filter(|_| !is_other_work && !ask.topics.has("promote") || result.is_some() && !is_other_work)
    }

    /// The nearest call that makes what the tool takes, and the tools that must come between.
    fn supply(&self, offer: &Offer) -> Option<(usize, Vec<usize>)> {
        let with = |call: usize, is_direct: bool| {
            let made = self.offer(call)?.makes.iter().filter(|kind| !is_direct || offer.takes(kind));
            made.filter_map(|kind| self.offers.bridge(kind, offer)).min_by_key(Vec::len).map(|bridge| (call, bridge))
        };
        let mut earlier = (0..self.calls.len()).rev();
        earlier.clone().find_map(|call| with(call, true)).or_else(|| earlier.find_map(|call| with(call, false)))
    }

    fn push(&mut self, ask: &Ask<'_>, tool: Option<usize>) -> &mut Call {
        let (title, condition) = (ask.words.text().to_owned(), ask.condition.map(|words| words.text().to_owned()));
        let call = Call { tool, title, values: Vec::new(), words: None, inputs: Vec::new(), lacks_content: false, follows: ask.follows, condition };
        self.calls.push(call);
        let at = self.calls.len() - 1;
        &mut self.calls[at]
    }

    /// Adds the tools of one clause, and before them those that bring their content.
    fn add(&mut self, ask: &Ask<'_>, tools: &[usize]) {
        let (offers, start) = (self.offers, self.calls.len());
        let Some(first) = tools.first().map(|tool| &offers.all[*tool]) else { return };
        let mut values: Vec<Value> = std::mem::take(&mut self.values).into_iter().chain(ask.values.iter().cloned()).collect();
        let subject = ask.subject().map(str::to_owned).or(self.subject.take());
        let is_address = |value: &&Value| among(value.kind, SOURCES) && (value.text.contains("://") || value.kind == "issue");
        let given = values.iter().filter(is_address).min_by_key(|value| value.kind != "issue").map(|value| value.kind);
        let given = given.or(self.named_source(ask)).filter(|_| !first.about.has("promote") || first.about.weight("promote") < 1.0);
        let is_pasted = ask.words.tokens().iter().any(|token| token.is_quoted) || self.context.has("text") || ask.topics.weight("text") > 0.2 || ask.head.has("above|this|pasted");
        let supplied = self.supply(first).filter(|_| given.is_none_or(|_| ask.refers_back() && ask.values.is_empty()));
        let source = given.or(subject.as_ref().map(|_| if is_pasted { "text" } else { "topic" }));
        let bridge = match &supplied {
            Some((_, bridge)) => bridge.clone(),
            None => source.filter(|_| !first.takes.is_empty()).and_then(|kind| offers.bridge(kind, first)).unwrap_or_default(),
        };
        if start == 0 {
            let is_described = first.takes("topic") && bridge.is_empty();
            self.source = source.or(Some(if is_described { "topic" } else { "text" })).map(str::to_owned);
        }
        for (nth, tool) in bridge.iter().chain(tools).enumerate() {
            let (offer, at) = (&offers.all[*tool], self.calls.len());
            let takes_all = offer.takes.is_empty() && (ask.refers_back() || values.iter().all(|value| value.kind == "email") && subject.is_none());
            let with_output = (0..at).rev().find(|call| self.offer(*call).is_none_or(|made| !made.gives_receipt()));
            let mut inputs: Vec<usize> = match nth {
                0 => supplied.iter().map(|(call, _)| *call).chain(with_output.filter(|_| takes_all)).collect(),
                _ => (start..at).filter(|call| self.offer(*call).is_some_and(|made| made.makes.iter().any(|kind| offer.takes(kind) && !(call + 1..at).any(|later| self.offer(later).is_some_and(|later| later.makes(kind)))))).collect(),
            };
            inputs.extend((nth > 0 && inputs.is_empty() && !offer.takes("topic") && !offer.about.has("template")).then(|| at - 1));
            let is_last = nth + 1 == bridge.len() + tools.len();
            let is_own = |value: &Value| is_last || offer.takes(value.kind) || nth == 0 && among(value.kind, SOURCES) && !tools.iter().skip(1).any(|later| offers.all[*later].takes(value.kind));
            let own: Vec<Value> = values.extract_if(.., |value| is_own(value)).collect();
            let takes_words = offer.takes("topic") || offer.takes.is_empty() || inputs.is_empty() && offer.takes("text") || offer.declared.accepts.iter().any(|name| name == "task");
            let is_its_subject = inputs.is_empty() && (offer.takes("topic") && own.is_empty() || offer.takes.is_empty() || offer.declared.accepts.iter().any(|name| name == "task"));
            let words = subject.clone().filter(|_| takes_words).or(is_its_subject.then(|| ask.object().to_owned())).filter(|words| !words.is_empty());
            let after_gap = inputs.iter().any(|call| self.calls[*call].tool.is_none());
            inputs.retain(|call| self.calls[*call].tool.is_some());
            let lacks_content = after_gap || inputs.is_empty() && own.is_empty() && words.is_none() && !offer.takes.is_empty();
            let call = self.push(ask, Some(*tool));
            (call.values, call.words, call.inputs, call.lacks_content) = (own, words, inputs, lacks_content);
            self.context.add(offer.family.iter().chain(&offer.makes).chain(&offer.takes).filter(|topic| *topic != "text").cloned(), 0.6);
        }
    }

    /// As in "this PDF", with no address.
    fn named_source(&self, ask: &Ask<'_>) -> Option<&'static str> {
        let named = ask.head.all("this|the|my|that|our").filter_map(|hit| hit.after.past("attached|uploaded|word|web|github").opening("TOPIC"));
        named.map(|hit| hit.meaning).find(|kind| among(kind, "document page repo")).filter(|_| self.calls.is_empty())
    }

    /// The step before does it, or it only asks to be shown what that step gives.
    fn absorb(&mut self, ask: &Ask<'_>) {
        if let Some(last) = self.calls.last_mut() {
            last.title = format!("{}, {}", last.title, ask.words.text());
            last.values.extend(ask.values.iter().cloned());
        }
    }

    fn remark(&mut self, ask: &Ask<'_>, is_last: bool) {
        self.context.add(ask.topics.0.keys().cloned(), 0.6);
        self.subject = ask.subject().map(str::to_owned).or(self.subject.take());
        if is_last { self.absorb(ask) } else { self.values.extend(ask.values.iter().cloned()) }
    }

    fn read(&mut self, ask: &Ask<'_>, is_last: bool) {
        let is_remark = matches!(ask.mood, Mood::Statement | Mood::Prohibition) || ask.words.opens("i'll|i|we") && ask.mood != Mood::Wish;
        let (best, last) = (self.best(ask), self.last());
        let is_needed = is_last && self.calls.is_empty() && ask.mood != Mood::Prohibition;
        let fitting = |least: f32| best.filter(|(score, _)| *score >= least).map(|(_, tool)| tool);
        let is_noted = fitting(FITS).is_some_and(|tool| ask.head.opening("TOPIC").is_some_and(|hit| hit.meaning == "memory") && self.offers.all[tool].about.has("memory"));
        if is_remark && !is_needed && !is_noted && (ask.mood == Mood::Prohibition || !ask.head.has("need|needs|want|like")) {
            return self.remark(ask, is_last);
        }
        let is_told = |tool: usize, errand: crate::request::Stretch<'_>| self.offers.all[tool].tool.name.to_lowercase().contains(errand.first()) || offers::first_sentence(&self.offers.all[tool].tool.description).to_lowercase().split(' ').take(if errand.opens("ERRAND") { 1 } else { 30 }).any(|word| word == errand.first());
        if let Some(errand) = ask.errand().filter(|_| !is_noted) {
            let tool = self.offers.tools().find(|tool| is_told(*tool, errand));
            return if let Some(tool) = tool { self.add(ask, &[tool]) } else { drop(self.push(ask, None)) };
        }
        let source = ask.values.iter().chain(&self.values).map(|value| value.kind).find(|kind| among(kind, SOURCES)).or(self.named_source(ask));
        let source = source.or(last.filter(|last| last.makes("text") || last.makes("clone") || last.makes("blog")).map(|_| "text")).or(self.context.has("text").then_some("text"));
        let recipe = self.product(ask).filter(|_| !is_noted).and_then(|product| recipes::makers(self.offers, &product, source, &self.wanted));
        let only_reports = ask.head.opens("REPORTING|keep") && ask.values.is_empty() && last.is_some();
        let is_made = last.is_some_and(|last| ask.topics.0.iter().any(|(topic, weight)| *weight > 0.5 && among(topic, "pr diff branch") && last.makes(topic)) && !ask.topics.has("email"));
        let is_repeat = |tools: &[usize]| self.calls.last().is_some_and(|call| call.tool.as_ref() == tools.last()) && (ask.values.is_empty() || self.calls.last().is_some_and(|call| call.values.is_empty())) && ask.subject().is_none();
        match recipe.or(fitting(if only_reports { STANDS_ALONE } else { FITS }).map(|tool| vec![tool])) {
            _ if is_made => self.absorb(ask),
            Some(tools) if is_repeat(&tools) => self.absorb(ask),
            Some(tools) => {
                let done = tools.iter().take_while(|tool| self.calls.last().is_some_and(|call| call.tool == Some(**tool)) && tools.len() > 1).count();
                self.add(ask, &tools[done..]);
            }
            None if only_reports => self.absorb(ask),
            None if ask.mood != Mood::Command && !is_last && self.calls.is_empty() && !ask.head.opens("i") => self.remark(ask, false),
            None => drop(self.push(ask, None)),
        }
    }

    /// One run of a pipeline in the place of all the calls, if one does them all.
    fn fold(&mut self) {
        let tools: Option<Vec<usize>> = self.calls.iter().map(|call| call.tool.filter(|_| call.condition.is_none())).collect();
        let covering = tools.filter(|tools| tools.len() > 1).zip(self.source.as_deref()).and_then(|(tools, source)| recipes::covering(self.offers, &tools, source, &self.wanted));
        let Some(pipeline) = covering else { return };
        let mut titles: Vec<&str> = self.calls.iter().map(|call| call.title.as_str()).collect();
        titles.dedup();
        let (title, values) = (titles.join(", "), self.calls.iter().flat_map(|call| call.values.clone()).collect());
        let (words, lacks_content) = (self.calls.iter().find_map(|call| call.words.clone()), self.calls[0].lacks_content);
        self.calls = vec![Call { tool: Some(pipeline), title, values, words, inputs: Vec::new(), lacks_content, follows: false, condition: None }];
    }

    fn link(&self, at: usize) -> Link {
        let (call, id) = (&self.calls[at], |at: usize| format!("s{}", at + 1));
        let Some(offer) = self.offer(at) else { return Link::Gap(call.title.clone()) };
        // A pipeline that lists no inputs has those of its first part.
        let named_by = offer.parts.first().filter(|_| offer.declared.accepts.is_empty()).map_or(offer, |part| &self.offers.all[*part]);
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
        let shares_place = earlier.and_then(|call| self.offer(call)).is_some_and(|last| last.family == offer.family || last.takes("clone") && offer.about.has("repo"));
        let is_ordered = call.follows || call.condition.is_some() || shares_place || offer.takes("clone");
        Link::Step(Box::new(Step {
            id: id(at),
            title: call.title.clone(),
            tool: offer.tool.name.clone(),
            args: arguments.into_expr(),
            needs: earlier.filter(|call| is_ordered && !self.calls[at].inputs.contains(call)).map(id).into_iter().collect(),
            confirm: call.condition.as_ref().map(|words| format!("the request says \"{words}\", which no step tests")),
            ..Step::default()
        }))
    }
}

impl Planner {
    pub fn chain(&self, text: &str, declared: &dyn Fn(&Tool) -> Declared) -> Result<Vec<Link>, Declined> {
        let plain = Request::read(text);
        let request = Request::read_with(text, Some(&|_, joint| asks::begins_clause(&plain, joint)));
        if request.clauses.len() > MOST_CLAUSES {
            return Err(Declined::TooManyClauses(request.clauses.len()));
        }
        let mut offers = Offers::new(self.index.profiles.iter().map(|profile| Offer::of(profile.tool.clone(), declared(&profile.tool))).collect());
        recipes::resolve(&mut offers);
        let is_idle = |clause: &&crate::request::Clause| clause.span.len() < 4 && clause.mood != Mood::Prohibition && clause.verb.is_none() && audit::is_filler(&request, clause) && request.clauses.len() > 1;
        let asks: Vec<Ask<'_>> = request.clauses.iter().filter(|clause| !is_idle(clause)).map(|clause| Ask::of(&request, clause)).collect();
        let mut wanted = Topics::default();
        for ask in &asks {
            let unwanted = ask.words.find("NOT_WANTED").map(|hit| ask.words.from(hit.phrase.start).before(",")).filter(|words| words.len() < 6);
            wanted.add(topics::in_order(ask.words.until(unwanted.map_or(ask.words.end, |words| words.start))), 1.0);
            wanted.add(ask.values.iter().map(|value| value.kind), 1.0);
        }
        let (context, calls) = (Topics::default(), Vec::new());
        let mut chain = Chain { planner: self, offers: &offers, wanted, context, values: Vec::new(), subject: None, source: None, calls };
        asks.iter().enumerate().for_each(|(at, ask)| chain.read(ask, at + 1 == asks.len()));
        chain.fold();
        Ok((0..chain.calls.len()).map(|at| chain.link(at)).collect())
    }
}
