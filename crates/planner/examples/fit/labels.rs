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
        let inner: Vec<Value> = inner
            .flat_map(|inner| {
                if token != "0"
                    && options.len() == 1
                    && inner.is_array()
                    && pointer.matches('/').count() > 1
                    && !pointer.starts_with(&format!("/{token}/"))
                {
                    inner.as_array().cloned().unwrap_or_default()
                } else {
                    vec![inner.clone()]
                }
            })
            .collect();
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
        Answer::Output(tool, pointer) => {
            case.matches_output(wanted, tool, pointer) && (wanted.get("path").is_some() || pointer.is_empty())
        }
        // A list is made from its members, so each member is a right answer.
        Answer::Value(value) => {
            let options = wanted["$any"].as_array().map_or(std::slice::from_ref(wanted), Vec::as_slice);
            matches_literal(wanted, value)
                || options.iter().filter_map(Value::as_array).flatten().any(|member| matches_literal(member, value))
        }
        Answer::Tool(..) => false,
    }
}

/// An example for each right answer. One call's right value is no wrong answer for another call of the same tool.
fn value_examples(case: &Case, wanted: &[Value], options: Vec<(Features, Answer)>) -> Vec<Example> {
    let is_own = |features: &Features| features.0.iter().all(|((name, _), _)| *name != "elsewhere");
    let is_found = |wanted: &Value, test: &dyn Fn(&Features) -> bool| {
        options
            .iter()
            .any(|(features, answer)| *answer != Answer::Nothing && test(features) && is_right(case, wanted, answer))
    };
    // Where the call's own words hold a right value, the values of other clauses belong to other calls.
    let own: Vec<&Value> = wanted.iter().filter(|wanted| is_found(wanted, &is_own)).collect();
    let mut targets: Vec<&Value> =
        if own.is_empty() { wanted.iter().filter(|wanted| is_found(wanted, &|_| true)).collect() } else { own };
    targets.dedup();
    let example = |target: Option<&Value>| {
        let labelled = options.iter().filter_map(|(features, answer)| {
            let fits = target.map_or(*answer == Answer::Nothing, |target| {
                is_right(case, target, answer) && *answer != Answer::Nothing
            });
            let fits_another = targets.iter().any(|other| is_right(case, other, answer));
            (fits || !fits_another).then(|| (features.clone(), fits))
        });
        Example { options: labelled.collect(), weight: 1.0 / (targets.len().max(1) as f32).sqrt() }
    };
    if targets.is_empty() { vec![example(None)] } else { targets.iter().map(|target| example(Some(target))).collect() }
}

/// `is_one_chain` says that one clause asks for all of the case's steps, and that their links are known.
pub fn label(case: &Case, Asked { question, argument, mut options }: Asked, is_one_chain: bool) -> Vec<Example> {
    let times_wanted = |tool: &str| case.steps.iter().filter(|step| step.tool == case.canonical(tool)).count();
    let mut right: Vec<bool> = match (question, &argument) {
        (Question::Value | Question::Again, Some((tool, pointer))) => {
            let Some(wanted) = wanted_values(case, tool, pointer)
                .filter(|wanted| wanted.iter().all(|value| value.get("$unscored").is_none()))
            else {
                return Vec::new();
            };
            if question == Question::Value {
                return value_examples(case, &wanted, options);
            }
            options
                .iter()
                .map(|(_, answer)| wanted.len() > 1 && wanted.iter().any(|wanted| is_right(case, wanted, answer)))
                .collect()
        }
        (Question::Producer, Some((tool, _))) if times_wanted(tool) == 0 => return Vec::new(),
        _ => options
            .iter()
            .map(|(_, answer)| matches!(answer, Answer::Tool(tool, times) if times_wanted(tool) > *times))
            .collect(),
    };
    if question == Question::Rank && is_one_chain {
        // The last step of a chain brings the others with it, as look-ups, while the first brings nothing.
        let ends = case.steps.iter().filter(|step| case.steps.iter().all(|other| !other.needs.contains(&step.id)));
        let is_end = |answer: &Answer| matches!(answer, Answer::Tool(tool, _) if ends.clone().any(|end| end.tool == case.canonical(tool)));
        if options.iter().any(|(_, answer)| is_end(answer)) {
            right = options.iter().map(|(_, answer)| is_end(answer)).collect();
        }
    }
    let mut weight = 1.0;
    if question == Question::Fit {
        // Where a rival was right, the words may well suit this tool too. Only a memory could have told.
        let had_right_rival = !right[0] && right.contains(&true) && options[0].0.get("memory_mass") < 0.5;
        weight = if had_right_rival { 0.25 } else { 1.0 };
        options.truncate(1);
        right.truncate(1);
    }
    if matches!(question, Question::Fit | Question::Extra | Question::Again) {
        options.push((Features::default(), Answer::Nothing));
        right.push(false);
    }
    if !right.contains(&true) {
        let Some(nothing) = options.iter().position(|(_, answer)| *answer == Answer::Nothing) else {
            return Vec::new();
        };
        right[nothing] = true;
    }
    vec![Example { options: options.into_iter().map(|(features, _)| features).zip(right).collect(), weight }]
}
