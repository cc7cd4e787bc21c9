//! An errand over the records that an earlier run has left: "now close them".

use planwright_core::plan::{Expr, Step};
use planwright_core::{look, seen};
use serde_json::Value;

use super::looking::look_again;
use super::read::Text;
use super::service::Service;
use super::{Errand, Rival};
use crate::english::{among, stems};
use crate::sequel::{Earlier, Finished};
use crate::{Planner, Proposal, Setting, lexicon};

/// In the `vars` of a step that passes on an earlier output: the search that it stands in for.
const LISTED_BY: &str = "listed_by";

/// The tool whose records a step gives, which is its own unless it recalls them.
pub fn listed_by(step: &Step) -> &str {
    match step.args.field("vars").and_then(|vars| vars.field(LISTED_BY)) {
        Some(Expr::Literal(Value::String(tool))) if step.tool == planwright_core::jq::TOOL => tool,
        _ => &step.tool,
    }
}

fn stand_in(search: &Step, mut step: Step) -> Step {
    if let Expr::Object(args) = &mut step.args
        && let Expr::Object(vars) = args.entry("vars".to_owned()).or_default()
    {
        vars.insert(LISTED_BY.to_owned(), Expr::Literal(search.tool.as_str().into()));
    }
    step
}

/// The names of the fields of the first record in an output.
fn fields_of(output: &Value) -> Option<Vec<String>> {
    match output {
        Value::String(text) => fields_of(&seen::data_in(text)?),
        Value::Array(items) => fields_of(items.first()?),
        Value::Object(fields) => {
            match planwright_core::wrapper::sole_list(fields.iter().map(|(name, inner)| (name, inner.is_array()))) {
                Some(list) => fields_of(&fields[list]),
                None => Some(fields.keys().cloned().collect()),
            }
        }
        _ => None,
    }
}

/// The words with the records' noun in the place of the first pronoun.
fn with_noun(words: &str, noun: &str) -> String {
    let text = Text::read(words, |_| false);
    let is_pronoun = |at: &usize| {
        let is_followed = text.tokens.get(at + 1).is_some_and(|next| next.is_word() && !next.is_function_word());
        match text.word(*at) {
            "them" | "they" | "it" | "ones" => true,
            "one" => *at > 1 && !among(text.before(*at), "by to"),
            "those" | "these" | "that" | "this" => {
                !is_followed || among(text.word(at + 1), "due over under above below")
            }
            _ => false,
        }
    };
    let Some(at) = (0..text.tokens.len()).find(is_pronoun) else { return text.text };
    let said = match text.word(at) {
        "one" => noun.to_owned(),
        "ones" => format!("{noun}s"),
        "it" | "that" | "this" => format!("the {noun}"),
        _ if text.before(at) == "of" || text.word(at + 1) == "all" => format!("the {noun}s"),
        _ => format!("all the {noun}s"),
    };
    let bytes = &text.tokens[at].bytes;
    format!("{}{said}{}", &text.text[..bytes.start], &text.text[bytes.end..])
}

impl Planner {
    /// The kind of record that a result holds: that of the call whose records are most like it.
    pub(crate) fn kind_of(&self, earlier: &Earlier, result: &Value) -> Option<(&Service, usize)> {
        let own = fields_of(result)?;
        let likeness = |finished: &Finished| {
            let tool = self.catalog.get(listed_by(&finished.step))?;
            let service = self.services().iter().find(|service| service.source == tool.source)?;
            let lists = |kind: &super::service::Kind| kind.listers.iter().any(|lister| lister.tool.name == tool.name);
            let kind = service
                .kinds
                .iter()
                .position(lists)
                .or_else(|| service.kind_in(&stems(tool.name.rsplit("__").next()?)))?;
            let theirs = fields_of(finished.output.as_ref()?)?;
            // A result that has lost a field may have lost its key, and kept another record's.
            (theirs.iter().all(|name| own.contains(name))).then_some((theirs.len(), service, kind))
        };
        earlier
            .steps
            .iter()
            .filter_map(likeness)
            .max_by_key(|(shared, ..)| *shared)
            .map(|(_, service, kind)| (service, kind))
    }

    /// `recall` gives the result, which is `records`. `None` if that is no service's, or the words are no errand about it.
    pub(crate) fn errand_over(
        &self,
        earlier: &Earlier,
        (recall, records): (&Step, &Value),
        words: &str,
        setting: Setting<'_>,
    ) -> Option<Proposal> {
        let (service, kind) = self.kind_of(earlier, records)?;
        let text = Text::read(words, |_| false);
        text.says("THING", &(0..text.tokens.len())).then_some(())?;
        // These go by all records of the kind, of which the result is a part.
        if ["GUARD", "FREE_TIME", "SAME"].iter().any(|class| text.says(class, &(0..text.tokens.len()))) {
            return None;
        }
        let scope = Errand::new(service, &earlier.request, setting.now).scope;
        let place = scope.0.as_ref().map(|(owner, name)| format!(" in {owner}/{name}"));
        let words = with_noun(words.trim_end_matches(['.', '!', '?']), &service.kinds[kind].label);
        let lead = words
            .split(' ')
            .take_while(|word| lexicon::has("ASKING", &word.to_lowercase()))
            .map(|word| word.len() + 1)
            .sum();
        let meant = format!("{}{}", words.get(lead..)?, place.unwrap_or_default());
        let mut proposal = self.errand(&meant, &meant, setting, Rival::Sequel)?;
        let lister = &service.kinds[kind].lister(&scope)?.tool.name;
        let steps = &mut proposal.draft.steps;
        let (done, open) = steps.split_at(steps.iter().position(|step| step.tool == look::TOOL)? + 1);
        let search = done.iter().find(|step| step.tool == *lister)?;
        let mut reads = vec![stand_in(search, recall.clone())];
        // Other records are read only once the words turn out to need them, unless it takes a search by name.
        for step in done.iter().filter(|step| step.tool != *lister && step.tool != look::TOOL) {
            let calls: Vec<&Finished> = earlier.steps.iter().filter(|old| old.step.tool == step.tool).collect();
            if step.for_each.is_some() {
                reads.push(step.clone());
            } else if calls.first().is_some_and(|first| first.step.args == step.args) {
                let page =
                    |old: &&Finished| stand_in(step, old.recall(format!("{}, as it was read before", step.title), "."));
                reads.extend(calls.iter().map(page));
            }
        }
        reads.iter_mut().zip(1..).for_each(|(step, number)| step.id = format!("s{number}"));
        *steps = look_again(reads, done, open);
        Some(proposal)
    }
}
