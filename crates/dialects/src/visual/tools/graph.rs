//! Checks a graph against a server's node definitions, so that every fault is named before anything is queued.

use std::collections::HashSet;

use planwright_core::text::{clip, quoted_list};
use serde_json::Value;

/// The nodes that feed an output. The server looks at no others' inputs.
fn live_nodes<'a>(graph: &'a Value, definitions: &Value) -> HashSet<&'a str> {
    let is_output = |node: &Value| definitions[node["class_type"].as_str().unwrap_or_default()]["output_node"] == true;
    let nodes = graph.as_object().into_iter().flatten();
    let mut open: Vec<&str> = nodes.filter(|(_, node)| is_output(node)).map(|(id, _)| id.as_str()).collect();
    let mut live = HashSet::new();
    while let Some(id) = open.pop() {
        if live.insert(id) {
            open.extend(graph[id]["inputs"].as_object().into_iter().flatten().filter_map(|(_, link)| link[0].as_str()));
        }
    }
    live
}

/// A node may judge its own values, and its definition does not say so. They are checked here only where `is_known`
/// says that the graph has no such node, and otherwise by the server when the job is posted.
pub(super) fn faults(graph: &Value, definitions: &Value, is_known: bool) -> Vec<String> {
    let (mut faults, live) = (Vec::new(), live_nodes(graph, definitions));
    for (id, node) in graph.as_object().into_iter().flatten() {
        let class = node["class_type"].as_str().unwrap_or_default();
        let Some(inputs) = definitions.get(class).map(|definition| &definition["input"]) else {
            let remedy = if is_known { "update ComfyUI" } else { "install the custom nodes that provide it" };
            faults.push(format!("the server has no node `{class}` (node {id}); {remedy}"));
            continue;
        };
        let groups = ["required", "optional"].into_iter().filter(|_| live.contains(id.as_str()));
        for (group, name, wanted) in groups.flat_map(|group| {
            inputs[group].as_object().into_iter().flatten().map(move |(name, wanted)| (group, name, wanted))
        }) {
            // A growing input is given as its children, such as `images.image0`, of which there may be none.
            let is_dynamic = wanted[0].as_str().is_some_and(|kind| kind.starts_with("COMFY_"));
            let mut given = node["inputs"].as_object().into_iter().flatten();
            let has_child = given.any(|(own, _)| own.split_once('.').is_some_and(|(parent, _)| parent == name));
            let fault = match node["inputs"].get(name) {
                None => (group == "required" && !is_dynamic && !has_child).then(|| "is missing".to_owned()),
                Some(link @ Value::Array(_)) => link_fault(link, &wanted[0], graph, definitions),
                Some(given) => value_fault(given, wanted).filter(|_| is_known),
            };
            faults.extend(fault.map(|fault| format!("`{name}` of {class} (node {id}) {fault}")));
        }
    }
    faults
}

fn link_fault(link: &Value, wanted: &Value, graph: &Value, definitions: &Value) -> Option<String> {
    let Some(class) = link[0].as_str().and_then(|id| graph[id]["class_type"].as_str()) else {
        return Some(format!("is linked to {}, which is no node", link[0]));
    };
    let Some(given) = definitions.get(class)?["output"].get(link[1].as_u64()? as usize) else {
        return Some(format!("is linked to an output that {class} does not have"));
    };
    let (given, wanted) = (given.as_str()?, wanted.as_str()?);
    let is_open = [given, wanted].iter().any(|kind| *kind == "*" || kind.starts_with("COMFY_"));
    (!is_open && !wanted.split(',').any(|kind| given.split(',').any(|other| other == kind)))
        .then(|| format!("needs {wanted}, and is linked to {given}"))
}

fn value_fault(given: &Value, wanted: &Value) -> Option<String> {
    let (options, shown) = (&wanted[1], clip(&given.to_string(), 100).into_owned());
    // The list of uploads is older than our own.
    let is_upload = options.as_object().is_some_and(|options| options.keys().any(|name| name.ends_with("_upload")));
    if let Some(choices) = wanted[0].as_array().or(options["options"].as_array().filter(|_| wanted[0] == "COMBO")) {
        let known = if choices.is_empty() {
            "it has none".to_owned()
        } else {
            format!("it has {}", quoted_list(choices.iter().filter_map(Value::as_str)))
        };
        return (!is_upload && !choices.contains(given))
            .then(|| format!("is {shown}, which the server does not have: {known}"));
    }
    let bound = |name: &str| options[name].as_f64();
    match (wanted[0].as_str()?, given.as_f64()) {
        ("INT" | "FLOAT", None) => Some(format!("must be a number, not {shown}")),
        (_, Some(number))
            if bound("min").is_some_and(|least| number < least) || bound("max").is_some_and(|most| number > most) =>
        {
            Some(format!("is {shown}, and must be from {} to {}", options["min"], options["max"]))
        }
        _ => None,
    }
}
