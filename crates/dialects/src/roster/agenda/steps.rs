//! From a chore to the step that does it.

use planwright_core::jq;
use planwright_core::plan::{Expr, Step};
use planwright_planner::agenda::{Chore, Due};
use planwright_tools::system;
use serde_json::{Value, json};

use super::tools::{ADD, REMOVE, SHOW, TIME};

/// `results` is what an "it" among the words stands for.
pub fn step_for(chore: Chore, results: Option<Expr>) -> Step {
    let (mut open, mut confirm) = (None, None);
    let (tool, args) = match chore {
        Chore::Add(entries, due) => {
            let mut args = json!(entries);
            match due {
                Some(Due::In(seconds)) => args["in_seconds"] = seconds.into(),
                Some(Due::At(time)) => {
                    let zoned = time.to_zoned_datetime(system::local_time().time_zone().clone());
                    args["at"] = zoned.map_or(time.to_string(), |zoned| zoned.strftime("%FT%T%:z").to_string()).into()
                }
                None => {}
            }
            if entries.texts.is_empty() && due.is_none() {
                open = Some(results.unwrap_or(Expr::Ask(format!("What should the {} say?", entries.kind))));
            }
            (ADD, args)
        }
        Chore::Show(entries) => (SHOW, json!(entries)),
        Chore::Remove(entries) => {
            let is_written = ["note", "item"].contains(&entries.kind.as_str());
            confirm = (entries.all && is_written).then(|| format!("it removes every such {} for good", entries.kind));
            (REMOVE, json!(entries))
        }
        Chore::TellTime(zones) => (TIME, json!({"zones": zones})),
        Chore::Calculate(filter) => (jq::TOOL, json!({"filter": filter})),
    };
    let given = args
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, value): (_, &Value)| (name.clone(), Expr::Literal(value.clone())));
    let args = Expr::Object(given.chain(open.map(|text| ("text".to_owned(), text))).collect());
    Step { id: "s1".to_owned(), tool: tool.to_owned(), args, confirm, ..Step::default() }
}
