//! From a case's right plan to the right answers to the planner's questions.

use planwright_core::pointer::tokens;
use planwright_planner::evaluate::{Case, matches_literal, may_be_absent};
use planwright_planner::weights::{Answer, Asked, Features, Question};
use serde_json::{Value, json};

use crate::regression::Example;

/// The accepted forms of the value at `pointer`, for each call of the tool. `None` if the case does not say.
fn wanted_values(case: &Case, tool: &str, pointer: &str) -> Option<Vec<Value>> {
    let steps: Vec<_> = case.steps.iter().filter(|step| step.tool == case.canonical(tool)).collect();
    steps.first()?.args.as_ref()?;
    let descend = |wanted: Value, token: String| {
        let options = wanted["$any"].as_array().cloned().unwrap_or(vec![wanted]);
        let inner = options.iter().filter_map(|option| option.get(&token).or(option.get(0).filter(|_| token == "0")));
        let inner: Vec<Value> = inner.flat_map(|inner| if token != "0" && options.len() == 1 && inner.is_array() && pointer.matches('/').count() > 1 && !pointer.starts_with(&format!("/{token}/")) { inner.as_array().cloned().unwrap_or_default() } else { vec![inner.clone()] }).collect();
        match inner.as_slice() {
            [] => json!({"$any": [""]}),
            [only] => only.clone(),
            _ => json!({"$any": inner}),
        }
    };
    Some(steps.iter().map(|step| tokens(pointer).fold(json!(step.args), descend)).collect())
}

fn is_right(case: &Case, wanted: &Value, answer: &Answer) -> bool {
    match answer {
        Answer::Nothing => may_be_absent(wanted),
        Answer::Output(tool, pointer) => case.matches_output(wanted, tool, pointer) && (wanted.get("path").is_some() || pointer.is_empty()),
        // A list is made from its members, so each member is a right answer.
        Answer::Value(value) => {
            let options = wanted["$any"].as_array().map_or(std::slice::from_ref(wanted), Vec::as_slice);
            matches_literal(wanted, value) || options.iter().filter_map(Value::as_array).flatten().any(|member| matches_literal(member, value))
        }
        Answer::Tool(_) => false,
    }
}

pub fn label(case: &Case, Asked { question, argument, mut options }: Asked) -> Option<(Question, Example)> {
    let is_wanted_tool = |answer: &Answer| matches!(answer, Answer::Tool(tool) if case.wants(tool));
    let mut right: Vec<bool> = match (question, &argument) {
        (Question::Value | Question::Again, Some((tool, pointer))) => {
            let wanted = wanted_values(case, tool, pointer).filter(|wanted| wanted.iter().all(|value| value.get("$unscored").is_none()))?;
            // Where the value should come from a step that is not planned yet, leaving the slot open is right.
            options.iter().map(|(_, answer)| wanted.iter().any(|wanted| is_right(case, wanted, answer))).collect()
        }
        (Question::Producer, Some((tool, _))) if !case.wants(tool) => return None,
        _ => options.iter().map(|(_, answer)| is_wanted_tool(answer)).collect(),
    };
    if matches!(question, Question::Fit | Question::Extra | Question::Again) {
        options.push((Features::default(), Answer::Nothing));
        right.push(false);
    }
    if !right.contains(&true) {
        right[options.iter().position(|(_, answer)| *answer == Answer::Nothing)?] = true;
    }
    Some((question, Example { options: options.into_iter().map(|(features, _)| features).zip(right).collect(), weight: 1.0 }))
}
