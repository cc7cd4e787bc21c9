//! The calls of a chain, each with the values and the earlier outputs that it takes.

use super::asks::{Ask, Value};
use super::offers::Offer;
use super::scene::{PLACES, Scene};
use crate::english::among;
use crate::request::{Kind, Token};

/// What content can be taken from.
pub(super) const SOURCES: &str = "document page repo issue audio project image";

#[derive(Default)]
pub(super) struct Call {
    /// `None` is a gap.
    pub tool: Option<usize>,
    pub title: String,
    pub values: Vec<Value>,
    pub words: Option<String>,
    /// The earlier calls whose outputs it takes.
    pub inputs: Vec<usize>,
    pub lacks_content: bool,
    /// A recipe ends in it, and the words do not ask for it.
    pub is_implied: bool,
    pub follows: bool,
    pub condition: Option<String>,
}

pub(super) struct Chain<'a> {
    pub scene: Scene<'a>,
    /// The kind of content that the request starts from.
    pub source: Option<&'static str>,
    pub calls: Vec<Call>,
}

impl Call {
    fn of(ask: &Ask<'_>, tool: Option<usize>) -> Self {
        let (title, condition) = (ask.words.text().to_owned(), ask.condition.map(|words| words.text().to_owned()));
        Self { tool, title, follows: ask.follows, condition, ..Self::default() }
    }
}

impl<'a> Chain<'a> {
    pub fn offer(&self, call: usize) -> Option<&'a Offer> {
        self.calls[call].tool.map(|tool| &self.scene.offers.all[tool])
    }

    pub fn last(&self) -> Option<&'a Offer> {
        self.offer(self.calls.len().checked_sub(1)?)
    }

    pub fn add_gap(&mut self, ask: &Ask<'_>) {
        let mut gap = Call::of(ask, None);
        gap.title = self.scene.remarks.drain(..).chain([gap.title]).collect::<Vec<_>>().join("; ");
        self.calls.push(gap);
    }

    /// The step before does it, or it only asks to be shown what that step gives.
    pub fn absorb(&mut self, ask: &Ask<'_>) {
        let takes_all = self.last().is_some_and(|last| last.takes_task() || last.takes.is_empty());
        let is_series = self.last().is_some_and(|last| last.about.weight("series") > 0.5);
        if let Some(last) = self.calls.last_mut() {
            last.title = format!("{}, {}", last.title, ask.words.text());
            last.values.extend(ask.values.iter().cloned());
            let is_quoted = ask.words.tokens().iter().any(|token| token.is_quoted);
            last.words = match last.words.take() {
                Some(words) if takes_all && !ask.head.opens("REPORTING") => {
                    Some(format!("{words}, {}", ask.words.text()))
                }
                None if is_series => Some(ask.words.text().to_owned()),
                words => words
                    .into_iter()
                    .chain(ask.subject().filter(|_| is_quoted || ask.head.has(":")).map(str::to_owned))
                    .reduce(|all, one| format!("{all}\n{one}")),
            };
            last.is_implied = false;
        }
    }

    /// The nearest call that makes what the tool takes, and the tools that must come between.
    fn supply(&self, offer: &Offer) -> Option<(usize, Vec<usize>)> {
        let with = |call: usize, is_direct: bool| {
            let made = self
                .offer(call)?
                .makes
                .iter()
                .filter(|kind| offer.takes(kind) || !is_direct && among(kind, "text blog clone"));
            made.filter_map(|kind| self.scene.offers.bridge(kind, offer))
                .min_by_key(Vec::len)
                .map(|bridge| (call, bridge))
        };
        let mut earlier = (0..self.calls.len()).rev();
        earlier.clone().find_map(|call| with(call, true)).or_else(|| earlier.find_map(|call| with(call, false)))
    }

    /// The kind of content that the work starts from, where no step has made it.
    pub fn source_for(&self, ask: &Ask<'_>) -> Option<&'static str> {
        let values = self.scene.values.iter().chain(&ask.values).filter(|value| among(value.kind, SOURCES));
        let given = values.min_by_key(|value| value.kind != "issue").map(|value| value.kind);
        let named = ["composition", "slides", "document", "page", "repo", "text", "blog"]
            .into_iter()
            .find(|kind| self.scene.has(kind) && !(*kind == "repo" && self.scene.has("clone")));
        let has_subject = ask.subject().is_some() || ask.has_verb("research") || self.scene.subject.is_some();
        given.or(named.filter(|_| self.calls.is_empty())).or(has_subject.then_some("topic"))
    }

    /// The calls whose outputs a later tool of the same clause takes: of each kind the newest.
    fn inputs_within(&self, start: usize, offer: &Offer) -> Vec<usize> {
        let newest =
            |kind: &str| (start..self.calls.len()).rfind(|call| self.offer(*call).is_some_and(|made| made.makes(kind)));
        let mut inputs: Vec<usize> =
            offer.takes.iter().filter_map(|kind| newest(kind).or(newest("blog").filter(|_| kind == "text"))).collect();
        inputs.sort_unstable();
        inputs.dedup();
        inputs.extend(
            (inputs.is_empty() && !offer.takes("topic") && !offer.about.has("template")).then(|| self.calls.len() - 1),
        );
        inputs
    }

    /// The earlier calls whose outputs the first tool of a clause takes. A gap among them is content that nobody makes.
    fn inputs_before(&self, ask: &Ask<'_>, offer: &Offer, supplier: Option<usize>) -> Vec<usize> {
        let has_content = |call: &usize| {
            self.offer(*call)
                .is_none_or(|made| !made.gives_receipt() && !made.makes("clone") && !made.about.has("send"))
        };
        let hands_on = offer.about.weight("send").max(offer.about.weight("save")) == 1.0 && ask.subject().is_none();
        let takes_any =
            offer.takes.iter().all(|kind| among(kind, PLACES)) || hands_on || offer.about.weight("attach") == 1.0;
        let is_in_place =
            |call: usize| self.offer(call).is_some_and(|made| made.family == offer.family && made.takes("clone"));
        let content = (0..self.calls.len())
            .rfind(has_content)
            .filter(|call| takes_any && (ask.refers_back() || hands_on) && !is_in_place(*call));
        let content = content.filter(|_| !offer.takes("clone") || offer.about.weight("write") == 1.0);
        let mut inputs: Vec<usize> = supplier.filter(|_| !hands_on).into_iter().chain(content).collect();
        inputs.dedup();
        inputs
    }

    /// Adds the tools of one clause, and before them those that bring their content.
    pub fn add(&mut self, ask: &Ask<'_>, tools: &[usize]) {
        let offers = self.scene.offers;
        let Some(first) = tools.first().map(|tool| &offers.all[*tool]) else { return };
        // A deck that is to be narrated need not be printed first.
        if self.calls.last().is_some_and(|last| last.is_implied)
            && self.last().is_some_and(|last| last.takes.iter().any(|kind| kind != "text" && first.takes(kind)))
        {
            self.calls.pop();
        }
        let (start, source) = (self.calls.len(), self.source_for(ask));
        let has_own_source = ask.values.iter().any(|value| among(value.kind, "document page repo"))
            && first.about.weight("promote") < 1.0;
        let supplied = self
            .supply(first)
            .filter(|(call, _)| !has_own_source || self.offer(*call).is_some_and(|made| made.makes("clone")));
        let takes_as_it_is =
            first.name.iter().any(|topic| among(topic, "promote publish save write")) && !first.takes("clone");
        let needs_source = !first.takes.is_empty()
            && !first.takes("artifact")
            && (!takes_as_it_is
                || source.is_some_and(|kind| among(kind, "document page")) && first.about.weight("promote") < 1.0);
        let is_researched = source != Some("topic") || !first.name.iter().any(|topic| topic == "cite");
        let about_issue =
            self.scene.values.iter().chain(&ask.values).any(|value| value.kind == "issue") && !self.scene.has("issue");
        let bridge = match &supplied {
            _ if first.takes_task() && about_issue => Vec::from_iter(
                offers.tools().find(|tool| offers.all[*tool].takes("issue") && offers.all[*tool].makes("issue")),
            ),
            Some(_) if takes_as_it_is => Vec::new(),
            Some((_, bridge)) => bridge.clone(),
            None => source
                .filter(|_| needs_source && is_researched)
                .and_then(|kind| offers.bridge(kind, first))
                .unwrap_or_default(),
        };
        if start == 0 {
            self.source =
                source.filter(|_| is_researched).or(Some(if first.takes("topic") { "topic" } else { "text" }));
        }
        let remarks = std::mem::take(&mut self.scene.remarks);
        let mut values: Vec<Value> = self.scene.values.drain(..).chain(ask.values.iter().cloned()).collect();
        let subject = ask.subject().map(str::to_owned).or(self.scene.subject.take());
        let all: Vec<usize> = bridge.iter().chain(tools).copied().collect();
        for (nth, tool) in all.iter().enumerate() {
            let (offer, later) = (&offers.all[*tool], || all[nth + 1..].iter().map(|later| &offers.all[*later]));
            let mut inputs = if nth == 0 {
                self.inputs_before(ask, offer, supplied.as_ref().map(|(call, _)| *call))
            } else {
                self.inputs_within(start, offer)
            };
            let is_own = |value: &Value| {
                later().len() == 0
                    || offer.takes(value.kind)
                    || value.kind == "template" && offer.takes_template()
                    || nth == 0
                        && among(value.kind, SOURCES)
                        && !later().any(|later| later.takes(value.kind) && !offer.takes("page"))
            };
            let mut own: Vec<Value> = values.extract_if(.., |value| is_own(value)).collect();
            let in_repository = offer.takes.is_empty() || offer.takes("repo") && !offer.takes("clone");
            let lacks_repository =
                in_repository && offers.family_takes(offer, "repo") && own.iter().all(|value| value.kind != "repo");
            own.extend(
                self.calls
                    .iter()
                    .flat_map(|call| &call.values)
                    .rfind(|value| lacks_repository && value.kind == "repo")
                    .cloned(),
            );
            let words = words_for(ask, offer, subject.as_deref(), inputs.is_empty(), own.is_empty());
            let words = if nth == bridge.len() { with_quotations(words, ask) } else { words };
            let after_gap = inputs.iter().any(|call| self.calls[*call].tool.is_none());
            inputs.retain(|call| self.calls[*call].tool.is_some());
            let lacks_content =
                after_gap || inputs.is_empty() && own.is_empty() && words.is_none() && !offer.takes.is_empty();
            let is_implied =
                nth > bridge.len() && later().len() == 0 && offer.makes("document") && !ask.topics.has("document");
            self.calls.push(Call {
                values: own,
                words,
                inputs,
                lacks_content,
                is_implied,
                ..Call::of(ask, Some(*tool))
            });
            if nth == 0 && !remarks.is_empty() {
                self.calls[start].title += &format!(" (given: {})", remarks.join("; "));
            }
            self.scene.context.add(
                offer
                    .about
                    .0
                    .iter()
                    .filter(|(topic, weight)| *topic == "desktop" && **weight > 0.5)
                    .map(|(topic, _)| topic.clone()),
                0.6,
            );
            self.scene.context.add(
                offer.family.iter().chain(&offer.makes).chain(&offer.takes).filter(|topic| *topic != "text").cloned(),
                0.6,
            );
            self.scene.kinds.extend(
                offer
                    .makes
                    .iter()
                    .chain(offer.takes.iter().filter(|kind| among(kind, PLACES) && !offer.takes("text")))
                    .cloned(),
            );
        }
    }
}

/// The words of the request that a tool needs: its task, its subject, or else all that the clause says of it.
fn words_for(
    ask: &Ask<'_>,
    offer: &Offer,
    subject: Option<&str>,
    has_no_input: bool,
    has_no_value: bool,
) -> Option<String> {
    let is_told_in_words =
        offer.takes.iter().all(|kind| kind == "clone") && !offer.declared.accepts.iter().any(|name| name == "none");
    let says_more =
        ask.words.from(ask.head.start).rest().unexplained("it|them|EARLIER_RESULT").len() > ask.values.len();
    let is_telling = |token: &&Token| {
        token.is_quoted || token.is_name && token.text.len() > 3 && !token.text.contains(char::is_lowercase)
    };
    let names_more = ask.words.tokens().iter().filter(is_telling).count() > 1;
    let words = match subject {
        _ if offer.takes_task() => Some(
            [subject.filter(|_| ask.subject().is_none()), Some(ask.words.text())]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(". "),
        ),
        Some(subject)
            if offer.takes("topic")
                || has_no_input && (offer.takes("text") || offer.takes("blog") || offer.takes("composition"))
                || is_told_in_words && !names_more && ask.subject().is_some() =>
        {
            Some(subject.to_owned())
        }
        _ => (says_more
            && (is_told_in_words
                || offer.takes("topic") && has_no_input && has_no_value
                || offer.takes("project") && offer.takes("topic")))
        .then(|| ask.object().to_owned()),
    };
    words.filter(|words| !words.is_empty())
}

/// No quotation of the clause is left behind.
fn with_quotations(words: Option<String>, ask: &Ask<'_>) -> Option<String> {
    let is_left = |text: &&str| words.as_ref().is_none_or(|words| !words.contains(text));
    let quotations =
        ask.words.tokens().iter().filter(|token| token.kind == Kind::Text).map(|token| token.text.as_str());
    let left: Vec<&str> = quotations.filter(is_left).filter(|text| ask.subject() != Some(text)).collect();
    words.as_deref().into_iter().chain(left).map(str::to_owned).reduce(|all, one| format!("{all}\n{one}"))
}
