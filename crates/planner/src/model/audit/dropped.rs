//! Words of the request that would change the result, and of which a plan shows no trace.

use std::sync::LazyLock;

use crate::lexicon;
use crate::request::numbers::pattern;
use planwright_core::diagnostic::Code;
use planwright_core::jq;
use planwright_core::output::text_of;
use planwright_core::plan::{Expr, Step};
use planwright_core::tool::{Effect, Tool};
use regex::Regex;

use super::finding::{Finding, fault};
use crate::english::{split_words, stems, terms};
use crate::errand::{Demand, Need, closeness};
use crate::model::Job;
use crate::model::support::{Evidence, literals};

const SELECTING: [&str; 8] = ["select", "having", "named", "any(", "all(", "if ", "min_by", "max_by"];
const EXCLUDING: [&str; 7] = ["not", "!=", " - ", "del(", "exclu", "false", "null"];
const ORDERING: [&str; 12] =
    ["sort", "order", "min", "max", "first", "last", "least", "[0]", "[-1]", "[:", "/0", "limit"];

/// All that the steps say, but for their titles, which do nothing.
struct Traces {
    text: String,
    stems: Vec<String>,
    values: Evidence,
    /// The stems in the names of the tools that the steps call.
    named: Vec<String>,
    /// Likewise in their descriptions, and in those of the arguments that are given.
    described: Vec<String>,
    selects: bool,
    is_guarded: bool,
}

impl Traces {
    fn of(job: &Job<'_>, steps: &[&Step]) -> Self {
        let (mut text, mut named, mut described) = (String::new(), Vec::new(), Vec::new());
        let (mut values, mut selects) = (String::new(), false);
        for step in steps {
            for (_, value) in step.values() {
                for (place, literal) in literals(value) {
                    text += &format!("{place} {}\n", text_of(&literal));
                    values += &format!("{}\n", text_of(&literal));
                }
                value.visit("", &mut |place, inner| match inner {
                    Expr::From(from) => text += &format!("{place} {}\n", from.path),
                    Expr::Item(said) | Expr::Ask(said) | Expr::Input(said) => text += &format!("{place} {said}\n"),
                    Expr::Test(_, op, _) => text += &format!("{}\n", op.as_str()),
                    _ => {}
                });
            }
            let Some(tool) = job.catalog.get(&step.tool) else { continue };
            selects |= may_select(tool, step);
            if !tool.reshapes() {
                named.extend(stems(&tool.name));
                described.extend(terms(&tool.description));
                let (input, given) = (tool.input(), |name: &&str| step.args.field(name).is_some());
                let arguments = input.field_names().into_iter().filter(given);
                described.extend(arguments.flat_map(|name| terms(input.child_or_any(name).text("description"))));
            }
        }
        let text = text.to_lowercase();
        Self {
            stems: stems(&text),
            values: Evidence::of(&values),
            selects: selects || SELECTING.iter().any(|word| text.contains(word)),
            is_guarded: steps.iter().any(|step| step.is_guarded()),
            text,
            named,
            described,
        }
    }

    fn has_any(&self, marks: &[&str]) -> bool {
        marks.iter().any(|mark| self.text.contains(mark))
    }

    fn has_word(&self, stem: &str) -> bool {
        let opposite = stem.strip_prefix("un").or(stem.strip_prefix("in")).filter(|rest| rest.len() > 3);
        [Some(stem), opposite].into_iter().flatten().any(|stem| {
            closeness(stem, &self.stems) > 0.0
                || closeness(stem, &self.named) > 0.0
                || stem.len() > 3 && self.text.contains(stem)
        })
    }

    fn shows(&self, demand: &Demand, choices: &[Vec<String>]) -> bool {
        let words = terms(&demand.words);
        let is_said = self.text.contains(demand.words.to_lowercase().trim_start_matches(['#', '@']))
            || !words.is_empty() && 2 * words.iter().filter(|word| self.has_word(word)).count() > words.len();
        let is_described = !words.is_empty() && words.iter().all(|word| closeness(word, &self.described) > 0.0);
        let has_time =
            self.values.speaks_of_time() || self.stems.iter().any(|word| ["now", "today"].contains(&word.as_str()));
        match demand.need {
            Need::Text => is_said || is_described && !choices.contains(&words),
            Need::Word { narrows } if choices.contains(&words) => is_said || !narrows && is_described,
            Need::Word { narrows } => !narrows || is_said || is_described,
            Need::Number { value, is_time } => is_said || self.values.has_amount(value) || is_time && has_time,
            Need::Time => is_said || has_time || is_described || self.values.has_number_of(&demand.words),
            Need::Order => {
                is_said || is_described || self.has_any(&ORDERING) || self.values.has_number_of(&demand.words)
            }
            Need::State => {
                is_said
                    || self.selects && !choices.contains(&words)
                    || self.selects && self.has_any(&EXCLUDING)
                    || is_described && !choices.contains(&words)
            }
            Need::Exception => self.has_any(&EXCLUDING) || self.text.contains('!') || self.is_guarded,
            Need::Condition => self.is_guarded || self.selects,
        }
    }
}

/// A command or a query can hold any condition, and glue other than jq is there to select.
fn may_select(tool: &Tool, step: &Step) -> bool {
    tool.reshapes() && jq::literal_filter(&step.args).is_none()
        || ["exec", "argv", "sql"].iter().any(|name| step.args.field(name).is_some())
}

/// A limit that the request did not ask for cuts a list in silence.
fn cut_lists(job: &Job<'_>, steps: &[&Step], demands: &[Demand]) -> Vec<Finding> {
    let takes_some = demands.iter().any(|demand| demand.need == Need::Order);
    let cut = |step: &&Step| {
        let is_own = |name: &&str| {
            let is_said =
                |value: &Expr| literals(value).iter().all(|(_, value)| job.evidence().quotes(&text_of(value)));
            step.args.field(name).is_some_and(|value| !is_said(value))
        };
        let is_new = job.situation.is_none_or(|situation| situation.draft.step(&step.id).is_none());
        let name =
            job.planner.paging_arguments(&step.tool).into_iter().find(is_own).filter(|_| is_new && !takes_some)?;
        let message = format!("`{name}` cuts the list short, which the request does not ask for");
        Some(fault(Code::InvalidArgs, step, message, "leave it out, and the list is read whole".to_owned()))
    };
    steps.iter().filter_map(cut).collect()
}

/// The first of several, in a form that [`crate::errand::insist_on_one`] cannot mend, where the request gives no order.
fn first_of_several(job: &Job<'_>, steps: &[&Step], demands: &[Demand]) -> Vec<Finding> {
    static FIRST: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\)\s*\[0\]|\[0?:1\]|\bfirst\(|\blimit\(1\b|sort.*(\[0\]|\bfirst\b)"));
    let words = split_words(job.request);
    let is_ordered = demands.iter().any(|demand| demand.need == Need::Order)
        || words
            .iter()
            .any(|word| word.ends_with("est") || ["ORDER", "EXTREME"].iter().any(|class| lexicon::has(class, word)));
    let writes = steps.iter().filter_map(|step| job.catalog.get(&step.tool)).any(|tool| tool.effect() != Effect::Reads);
    let takes_first = |step: &&&Step| {
        let is_new = job.situation.is_none_or(|situation| situation.draft.step(&step.id).is_none());
        let filter = jq::literal_filter(&step.args).filter(|_| is_new && step.tool == jq::TOOL).unwrap_or_default();
        FIRST.is_match(filter)
            && !["group_by", "split", "match(", "scan(", "length"].iter().any(|form| filter.contains(form))
    };
    let finding = |step: &&Step| {
        let message = "it takes the first of a list, and the request gives no order".to_owned();
        fault(Code::BadFilter, step, message, "use `only` on the whole list".to_owned())
    };
    steps.iter().filter(|_| writes && !is_ordered).filter(takes_first).map(finding).collect()
}

/// `excused` are the words that the model has accounted for in another way.
pub(super) fn words(job: &Job<'_>, steps: &[&Step], excused: &[&String]) -> Vec<Finding> {
    let tools: Vec<_> =
        steps.iter().filter_map(|step| job.catalog.get(&step.tool)).filter(|tool| !tool.reshapes()).collect();
    let source = tools.iter().find(|tool| tool.is_live()).map(|tool| tool.source.as_str());
    let (demands, traces) = (job.planner.demands(job.request, source, job.setting.now), Traces::of(job, steps));
    let profiles = tools.iter().filter_map(|tool| job.profile(&tool.name));
    let choices = profiles.flat_map(|profile| profile.slots()).flat_map(|slot| &slot.choices);
    let choices: Vec<Vec<String>> = choices.filter_map(|choice| choice.as_str().map(terms)).collect();
    let is_excused = |demand: &Demand| {
        let own = demand.words.to_lowercase();
        excused
            .iter()
            .map(|text| text.to_lowercase())
            .any(|text| text.contains(&own) || !text.is_empty() && own.contains(&text))
    };
    let dropped = demands.iter().filter(|demand| !is_excused(demand) && !traces.shows(demand, &choices));
    let dropped: indexmap::IndexSet<&String> = dropped.map(|demand| &demand.words).collect();
    dropped
        .into_iter()
        .map(|words| Finding::Dropped { words: words.clone() })
        .chain(cut_lists(job, steps, &demands))
        .chain(first_of_several(job, steps, &demands))
        .collect()
}
