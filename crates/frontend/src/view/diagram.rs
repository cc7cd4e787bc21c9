//! A plan as Mermaid, Graphviz or Markdown. Each has its own escaping, so that text stays text.

use std::collections::HashMap;

use planwright_app::describe;
use planwright_core::check::Plan;
use planwright_core::plan::Step;
use planwright_core::text::clip;
use planwright_core::tool::Effect;

use super::plan::gap;
use super::safe;

fn label(plan: &Plan, step: &Step) -> Vec<String> {
    let heading = format!("{}: {} ({})", step.id, step.tool, plan.tool(step).effect());
    let details = describe::details(step, plan.tool(step)).into_iter().map(|argument| clip(&argument, 60).into_owned());
    std::iter::once(heading).chain(details).map(|line| safe::line(&line).into_owned()).collect()
}

/// From, to, and whether the first step must succeed. Nodes are named by position, since ids may hold anything.
fn edges(plan: &Plan) -> Vec<(usize, usize, bool)> {
    let positions: HashMap<&String, usize> = plan.steps().iter().enumerate().map(|(at, step)| (&step.id, at)).collect();
    let mut all = Vec::new();
    for (at, step) in plan.steps().iter().enumerate() {
        all.extend(step.needs.iter().map(|id| (positions[id], at, true)));
        all.extend(step.after.iter().map(|id| (positions[id], at, false)));
    }
    all
}

pub fn mermaid(plan: &Plan) -> String {
    let escape = |line: &str| -> String {
        line.chars()
            .map(|c| {
                if c.is_alphanumeric() || " _-.,:/()".contains(c) {
                    c.to_string()
                } else {
                    format!("#{};", u32::from(c))
                }
            })
            .collect()
    };
    let mut text = "flowchart TD\n".to_owned();
    for (at, step) in plan.steps().iter().enumerate() {
        text += &format!(
            "  n{at}[\"{}\"]\n",
            label(plan, step).iter().map(|line| escape(line)).collect::<Vec<_>>().join("<br>")
        );
    }
    for (at, found) in plan.draft().gaps.iter().enumerate() {
        text += &format!("  gap{at}{{{{\"not covered: {}\"}}}}\n", escape(&found.text));
    }
    edges(plan)
        .into_iter()
        .for_each(|(from, to, needed)| text += &format!("  n{from} {} n{to}\n", if needed { "-->" } else { "-.->" }));
    text
}

pub fn dot(plan: &Plan) -> String {
    let escape = |line: &str| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    let mut text = "digraph plan {\n  node [shape=box, style=rounded];\n".to_owned();
    for (at, step) in plan.steps().iter().enumerate() {
        let colour = match plan.tool(step).effect() {
            Effect::Reads => "darkgreen",
            Effect::Writes => "darkorange",
            Effect::Destructive => "red",
        };
        text += &format!(
            "  n{at} [color={colour}, label=\"{}\"];\n",
            label(plan, step).iter().map(|line| escape(line) + "\\l").collect::<String>()
        );
    }
    for (at, found) in plan.draft().gaps.iter().enumerate() {
        text += &format!("  gap{at} [style=dashed, label=\"not covered: {}\"];\n", escape(&safe::line(&found.text)));
    }
    edges(plan).into_iter().for_each(|(from, to, needed)| {
        text += &format!("  n{from} -> n{to}{};\n", if needed { "" } else { " [style=dashed]" })
    });
    text + "}\n"
}

pub fn markdown(plan: &Plan) -> String {
    let escape = |text: &str| -> String {
        safe::line(text)
            .chars()
            .flat_map(|c| "\\`*_[]<>|&#!~$".contains(c).then_some('\\').into_iter().chain([c]))
            .collect()
    };
    let cell = |lines: Vec<String>| lines.iter().map(|line| escape(line)).collect::<Vec<_>>().join("<br>");
    let request = &plan.draft().request;
    let mut text = if request.is_empty() { String::new() } else { format!("**Request:** {}\n\n", escape(request)) };
    text += "| Step | Tool | Arguments | Runs | Effect |\n|---|---|---|---|---|\n";
    for step in plan.steps() {
        let (arguments, conditions) =
            (cell(describe::details(step, plan.tool(step))), cell(describe::conditions(step)));
        text += &format!(
            "| {} | {} | {arguments} | {conditions} | {} |\n",
            escape(&step.id),
            escape(&step.tool),
            plan.tool(step).effect()
        );
    }
    plan.draft().gaps.iter().for_each(|found| text += &format!("\n**Not covered:** {}\n", escape(&gap(found))));
    text
}
