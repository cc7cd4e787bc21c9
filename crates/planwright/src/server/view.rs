//! A plan as the page shows it: in the words that the terminal uses, and with a place for each step.

use std::collections::BTreeMap;

use planwright_app::planning::editing::EDITED;
use planwright_app::plans::as_typed;
use planwright_app::runs::StepStake;
use planwright_app::{Host, describe};
use planwright_core::check::Inputs;
use planwright_core::plan::{Draft, Expr, Step};
use planwright_core::text::first_sentence;
use planwright_core::tool::Tool;
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::form::ToolForm;
use super::layout::{Direction, Layout, lay_out};

#[derive(Serialize, ToSchema)]
pub struct PlanView {
    #[schema(value_type = Object)]
    plan: Value,
    /// What an approval of this view carries. A run that awaits no approval of its plan has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// The values that a stored run has for the plan's inputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub inputs: Option<Inputs>,
    steps: Vec<StepView>,
    /// The form of each tool that a step calls, by its name.
    tools: BTreeMap<String, ToolForm>,
    /// What steps do to files, as those now are: each has `step`, `effects` and perhaps `diff`.
    #[schema(value_type = Vec<Object>)]
    pub stakes: Vec<StepStake>,
    /// What a person should know before approving.
    pub warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    layout: Option<Layout>,
}

#[derive(Serialize, ToSchema)]
struct StepView {
    id: String,
    /// Empty once a person has changed the step, since it may no longer be true.
    title: String,
    tool: String,
    about: String,
    effect: String,
    effect_declared: bool,
    arguments: Vec<Argument>,
    /// The tool's other arguments, by name.
    unset: Vec<String>,
    conditions: Vec<String>,
    #[schema(value_type = Vec<Object>)]
    questions: Value,
}

#[derive(Serialize, ToSchema)]
struct Argument {
    name: String,
    text: String,
    /// The steps whose outputs it takes.
    from: Vec<String>,
    /// What to type to get the same value, where that can be typed.
    #[serde(skip_serializing_if = "Option::is_none")]
    typed: Option<String>,
    is_open: bool,
}

impl PlanView {
    pub fn of<'a>(
        draft: &Draft,
        host: &Host,
        tool_of: impl Fn(&Step) -> Option<&'a Tool>,
        direction: Option<Direction>,
    ) -> Self {
        let fallback = draft
            .planner
            .as_ref()
            .and_then(|planner| planner.fallback.as_ref())
            .map(|reason| format!("This is a fallback ({reason})"));
        let used: BTreeMap<&String, &Tool> =
            draft.steps.iter().filter_map(|step| Some((&step.tool, tool_of(step)?))).collect();
        let edited = draft.planner.as_ref().and_then(|planner| planner.details.get(EDITED)?.as_array());
        let is_edited = |step: &Step| edited.is_some_and(|ids| ids.iter().any(|id| *id == step.id));
        Self {
            plan: draft.to_json(),
            digest: None,
            inputs: None,
            stakes: Vec::new(),
            steps: draft.steps.iter().map(|step| StepView::of(step, tool_of(step), is_edited(step))).collect(),
            tools: used.into_iter().map(|(name, tool)| (name.clone(), ToolForm::of(tool))).collect(),
            warnings: fallback
                .into_iter()
                .chain(describe::warnings(draft))
                .chain(describe::sendings(draft, &tool_of))
                .chain(draft.planner.as_ref().and_then(describe::maker))
                .chain(describe::commands(draft, |tool| host.presentation(tool), &tool_of))
                .collect(),
            layout: direction.and_then(|direction| lay_out(draft, direction)),
        }
    }
}

impl StepView {
    fn of(step: &Step, tool: Option<&Tool>, is_edited: bool) -> Self {
        let arguments = match &step.args {
            Expr::Object(fields) => fields.iter().map(|(name, value)| Argument::of(name, value)).collect(),
            whole => vec![Argument::of("", whole)],
        };
        let names = tool.map(|tool| tool.input().field_names()).unwrap_or_default();
        Self {
            id: step.id.clone(),
            title: if is_edited { String::new() } else { step.title.clone() },
            tool: step.tool.clone(),
            about: tool.map(|tool| first_sentence(&tool.description).to_owned()).unwrap_or_default(),
            effect: tool.map_or("writes".to_owned(), |tool| tool.effect().to_string()),
            effect_declared: tool.is_some_and(|tool| tool.declared_effect.is_some()),
            arguments,
            unset: names.into_iter().filter(|name| step.args.field(name).is_none()).map(str::to_owned).collect(),
            conditions: describe::conditions(step),
            questions: json!(step.questions()),
        }
    }
}

impl Argument {
    fn of(name: &str, value: &Expr) -> Self {
        let (mut from, mut unknown) = (Vec::new(), Default::default());
        value.visit("", &mut |_, inner| {
            if let Expr::From(reference) = inner
                && reference.run.is_none()
                && !from.contains(&reference.step)
            {
                from.push(reference.step.clone());
            }
        });
        let known = value.known_part("", &mut unknown);
        let typed = match value {
            Expr::From(reference) if reference.default.is_none() && reference.run.is_none() && !reference.partial => {
                Some(format!("@{}{}", reference.step, reference.path))
            }
            _ => unknown.is_empty().then(|| as_typed(describe::typed(&known))),
        };
        // The page can scroll, so plain data is never cut there.
        let text = if unknown.is_empty() { known.to_string() } else { describe::describe(value) };
        Self { name: name.to_owned(), text, from, typed, is_open: value.any(&|inner| matches!(inner, Expr::Ask(_))) }
    }
}
