//! The short questions that a small model is asked, each with the grammar of its answer.

use std::ops::RangeInclusive;
use std::sync::Arc;

use planwright_core::plan::{Expr, Step};
use planwright_core::tool::Tool;
use planwright_models::chat::{Fault, Form, Question, SchemaRules};
use serde_json::{Map, Value};

use crate::errand::error::StrangeWord;
use crate::model::budget::Shown;
use crate::model::{Failure, Job, describe, reply};

/// Small models are trained on this form of a call.
const RULES: &str = "You turn a request into calls of the tools below. Make one call for each thing that is asked, with the values that the request gives. Reply with a JSON list: [{\"name\": \"tool\", \"arguments\": {\"argument\": \"value\"}}, ...]";
pub const MOST_INTENTS: usize = 10;
const MOST_TOOLS: usize = 5;
/// With more optional arguments than this, going through them all takes longer than it is worth.
const MOST_OPTIONAL: usize = 8;
const CATALOG_TOKENS: usize = 1200;
/// How much longer than all that the model was told a value may be.
const SPARE_CHARS: usize = 60;
const ROOM: u64 = 700;
const ROOM_FOR_A_WORD: u64 = 60;

/// One thing that is asked for, with the values that the model takes the request to give. None of it is trusted yet.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Intent {
    pub tool: String,
    pub values: Map<String, Value>,
}

impl Intent {
    pub fn as_step(&self) -> Step {
        let args = self.values.iter().map(|(name, value)| (name.clone(), Expr::Literal(value.clone())));
        Step { tool: self.tool.clone(), args: Expr::Object(args.collect()), ..Step::default() }
    }
}

/// Left free to, a small model passes over every optional argument. So it must write each, if only as null.
fn values_form(tool: &Tool, schema_rules: SchemaRules) -> Form {
    match Form::of(&tool.input()) {
        Form::Record(fields)
            if schema_rules == SchemaRules::Grammar
                && fields.iter().filter(|field| !field.required).count() <= MOST_OPTIONAL =>
        {
            let or_null = |form: Form| Form::Either(vec![form, Form::Choice(vec![().into()])]);
            Form::Record(
                fields
                    .into_iter()
                    .map(|field| if field.required { field } else { or_null(field.form).named(&field.name, true) })
                    .collect(),
            )
        }
        other => other,
    }
}

impl Job<'_> {
    /// With a `part`, the rest of the request is only context.
    pub(super) async fn ask_intents(
        &mut self,
        tools: &[String],
        part: &str,
        count: RangeInclusive<usize>,
    ) -> Result<Vec<Intent>, Failure> {
        let tools: Vec<Arc<Tool>> = tools.iter().filter_map(|name| self.catalog.get(name)).cloned().collect();
        self.intents_over(&Shown::fit(&tools, &tools, CATALOG_TOKENS, &describe::for_calling), part, count).await
    }

    pub(super) async fn ask_among_likely(
        &mut self,
        first: &[String],
        count: RangeInclusive<usize>,
    ) -> Result<Vec<Intent>, Failure> {
        let shown = self.show(first, MOST_TOOLS, self.catalog_budget().min(CATALOG_TOKENS), &describe::for_calling);
        self.intents_over(&shown, "", count).await
    }

    async fn intents_over(
        &mut self,
        shown: &Shown,
        part: &str,
        count: RangeInclusive<usize>,
    ) -> Result<Vec<Intent>, Failure> {
        if shown.tools.is_empty() {
            return Ok(Vec::new());
        }
        let intent = |tool: &Arc<Tool>| {
            Form::Record(vec![
                Form::one_of([tool.name.as_str()]).named("name", true),
                values_form(tool, self.model.schema_rules()).named("arguments", true),
            ])
        };
        let item = Box::new(Form::Either(shown.tools.iter().map(intent).collect()));
        let task = self.task();
        let task = task.strip_prefix("Request: ").unwrap_or(&task);
        // A small model that forgets to close a string would write on until it has no room left.
        let form = Form::List { item, least: *count.start(), most: Some(*count.end()) }
            .brief(task.chars().count() + SPARE_CHARS);
        let focus = if part.is_empty() { String::new() } else { format!("\n\nNow do only this part: {part}") };
        let question = Question::new(format!("{RULES}\n\nTools:\n{}", shown.text), format!("{task}{focus}"), ROOM);
        let form = self.options.constrained.then_some(&form);
        let answer = self.ask(question, form, reply::is_plan).await.map_err(Failure::Model)?;
        // A server that ignores the schema may let any tool through, and the checker will then have its say.
        let read = |step: &Value| {
            Some(Intent {
                tool: step["tool"].as_str()?.to_owned(),
                values: step["args"].as_object().cloned().unwrap_or_default(),
            })
        };
        Ok(reply::plan_of(answer, |at| self.new_id(at))["steps"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(read)
            .collect())
    }

    async fn ask_choice(&mut self, system: String, user: String, choices: &[&str]) -> Result<Option<String>, Failure> {
        let form = Form::Record(vec![Form::one_of(choices.iter().copied()).named("answer", true)]);
        let question =
            Question::new(format!("{system}\nReply with JSON: {{\"answer\": \"...\"}}"), user, ROOM_FOR_A_WORD);
        match self.ask(question, self.options.constrained.then_some(&form), |_| true).await {
            Ok(reply) => Ok(reply["answer"].as_str().filter(|answer| choices.contains(answer)).map(str::to_owned)),
            Err(error) if error.fault == Fault::Unusable => Ok(None),
            Err(error) => Err(Failure::Model(error)),
        }
    }

    /// The tool that the model would begin with.
    pub(super) async fn ask_tool(&mut self, first: &[String]) -> Result<Option<String>, Failure> {
        let shown = self.show(first, MOST_TOOLS, CATALOG_TOKENS, &describe::in_brief);
        let names: Vec<&str> = shown.tools.iter().map(|tool| tool.name.as_str()).collect();
        self.ask_choice(
            format!("Name the tool that fits the request best.\n{}", shown.text),
            self.request.to_owned(),
            &names,
        )
        .await
    }

    /// The labels that the strange words of an errand stand for, where the model and the embeddings agree.
    pub async fn meanings(&mut self, words: &[StrangeWord]) -> Result<Vec<(String, String)>, Failure> {
        let mut found = Vec::new();
        for StrangeWord { word, labels } in words {
            // In an order of their own, so that a model which favours a place does not seem to agree.
            let mut choices: Vec<&str> = labels.iter().map(String::as_str).collect();
            choices.sort_unstable();
            choices.push("none");
            let user = format!(
                "Sentence: {}\n\nWhich word means the same as \"{word}\" there: {}?",
                self.request,
                choices.join(", ")
            );
            let chosen = self.ask_choice("You know synonyms.".to_owned(), user, &choices).await?;
            found.extend(chosen.filter(|chosen| labels.first() == Some(chosen)).map(|label| (word.clone(), label)));
        }
        Ok(found)
    }
}
