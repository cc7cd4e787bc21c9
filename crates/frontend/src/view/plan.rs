//! A plan as the table that a person approves.

use console::{measure_text_width, style};
use planwright_app::{Host, Presentation, describe};
use planwright_core::check::{Inputs, Plan};
use planwright_core::plan::{Draft, Gap, Provenance, Step};
use planwright_core::tool::{Effect, Tool};
use planwright_planner::{Explanation, Mark, Role};

use super::{column_width, pad, safe};

pub fn effect(tool: &Tool) -> String {
    match tool.declared_effect {
        Some(Effect::Reads) => style("reads").green(),
        Some(Effect::Writes) => style("writes").yellow(),
        Some(Effect::Destructive) => style("destructive").red().bold(),
        None => style("writes (assumed)").yellow(),
    }
    .to_string()
}

pub fn checked(plan: &Plan, inputs: &Inputs, host: &Host, width: usize) -> String {
    table(plan.draft(), |step| Some(plan.tool(step)), |tool| host.presentation(tool), inputs, width)
}

pub fn table<'a>(
    draft: &Draft,
    tool_of: impl Fn(&Step) -> Option<&'a Tool>,
    presentation: impl Fn(&str) -> Presentation,
    inputs: &Inputs,
    width: usize,
) -> String {
    let id_width = column_width(draft.steps.iter().map(|step| step.id.as_str()));
    let tool_width = column_width(draft.steps.iter().map(|step| step.tool.as_str()));
    let effects: Vec<String> = draft.steps.iter().map(|step| tool_of(step).map(effect).unwrap_or_default()).collect();
    let margin = id_width + tool_width + 6;
    let room = width.saturating_sub(margin + column_width(effects.iter().map(String::as_str)) + 3);
    let computation = |step: &Step| describe::computation(step, tool_of(step)?);
    let in_short =
        |step: &Step| computation(step).map_or_else(|| describe::arguments(&step.args), |(title, _)| vec![title]);
    let arguments: Vec<Vec<String>> = draft
        .steps
        .iter()
        .map(|step| in_short(step).iter().map(|text| safe::line(text).into_owned()).collect())
        .collect();
    let on_one_line: Vec<Option<String>> =
        arguments.iter().map(|all| Some(all.join("  ")).filter(|line| measure_text_width(line) <= room)).collect();
    let arguments_width = on_one_line.iter().flatten().map(|line| measure_text_width(line)).max().unwrap_or(0);

    let mut text = String::new();
    for (at, step) in draft.steps.iter().enumerate() {
        let (id, tool) = (pad(&safe::line(&step.id), id_width), pad(&safe::line(&step.tool), tool_width));
        let line = pad(on_one_line[at].as_deref().unwrap_or_default(), arguments_width);
        text += &format!("  {}  {}  {line}  {}\n", style(id).dim(), style(tool).bold(), effects[at]);
        let indent = " ".repeat(if on_one_line[at].is_some() { margin } else { id_width + 6 });
        let mut below: Vec<String> = arguments[at].iter().filter(|_| on_one_line[at].is_none()).cloned().collect();
        let filter = computation(step).map(|(_, lines)| lines);
        below.extend(filter.iter().flatten().map(|line| style(safe::line(line)).dim().to_string()));
        let conditions = describe::conditions(step).join("; ");
        below.extend((!conditions.is_empty()).then(|| style(safe::line(&conditions)).cyan().to_string()));
        // A planner's titles only repeat the request.
        below.extend(
            (draft.planner.is_none() && filter.is_none() && !step.title.is_empty())
                .then(|| style(format!("# {}", safe::line(&step.title))).dim().to_string()),
        );
        below.iter().for_each(|line| text += &format!("{indent}{line}\n"));
    }
    text += &self::inputs(inputs);
    draft
        .gaps
        .iter()
        .for_each(|found| text += &format!("  {} {}\n", style("not covered:").red().bold(), safe::line(&gap(found))));
    describe::sendings(draft, &tool_of)
        .into_iter()
        .chain(describe::commands(draft, presentation, tool_of))
        .for_each(|commands| text += &format!("  {}\n", safe::line(&commands)));
    text + &draft.planner.as_ref().map(|planner| making(planner, draft)).unwrap_or_default()
}

pub fn inputs(inputs: &Inputs) -> String {
    let line = |(name, given)| {
        format!("  {} {}\n", style("input").dim(), safe::line(&format!("{name}: {}", describe::data(given))))
    };
    inputs.iter().map(line).collect()
}

/// The steps of a revision, without the rest of the plan.
pub fn only(draft: &Draft, ids: &[String]) -> Draft {
    let mut part = draft.clone();
    part.steps.retain(|step| ids.contains(&step.id));
    part.planner.iter_mut().for_each(|planner| planner.details.retain(|name, _| name == "unsupported"));
    part
}

/// What a person should know of how a model made the plan.
pub fn making(planner: &Provenance, draft: &Draft) -> String {
    let mut text = String::new();
    for warning in describe::warnings(draft) {
        text += &format!("  {} {}\n", style("check:").yellow().bold(), safe::line(&warning));
    }
    text + &describe::maker(planner).map(|maker| format!("  {}\n", style(safe::line(&maker)).dim())).unwrap_or_default()
}

/// How a corrected plan differs from the one before.
pub fn difference(lines: &[String]) -> String {
    let line = |line: &String| {
        let shown = style(safe::line(line));
        let shown = match line.chars().next() {
            Some('+') => shown.green(),
            Some('~') => shown.yellow(),
            _ => shown.red(),
        };
        format!("  {shown}\n")
    };
    lines.iter().map(line).collect()
}

/// Each stretch of the request on a line, after what it became.
pub fn marks(all: &[Mark]) -> String {
    let line = |mark: &Mark| {
        let role = format!("{:<9}", format!("{:?}", mark.role).to_lowercase());
        let role = if mark.role == Role::Unused { style(role).red() } else { style(role).dim() };
        format!("  {role}  {}\n", safe::line(&mark.words))
    };
    all.first().map_or_else(String::new, |_| format!("\n{}", all.iter().map(line).collect::<String>()))
}

pub fn explanations(all: &[Explanation]) -> String {
    let explain = |one: &Explanation| {
        let mut text = format!("\n  {}  from \"{}\"\n", style(&one.step).dim(), safe::line(&one.words));
        one.added.iter().for_each(|why| text += &format!("      added because {why}\n"));
        one.confidence.iter().for_each(|confidence| text += &format!("      confidence {:.0}%\n", 100.0 * confidence));
        if !one.runners_up.is_empty() {
            text += &format!("      runners-up: {}\n", safe::line(&one.runners_up.join(", ")));
        }
        text
    };
    all.iter().map(explain).collect()
}

pub fn gap(gap: &Gap) -> String {
    let closest = if gap.closest.is_empty() { String::new() } else { format!("; closest: {}", gap.closest.join(", ")) };
    format!("\"{}\" ({}{closest})", gap.text, gap.reason)
}
