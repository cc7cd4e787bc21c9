//! Fits an intent to a template and to the models that the server has.

use planwright_core::text::suggest;
use planwright_tools::call::CallError;
use serde_json::{Map, Value};

use super::{Template, graph, models};
use crate::visual::settings::Settings;

const DENOISE_KEEPING_A_FACE: f64 = 0.45;
/// The video model is trained on frames of about this area, in blocks of this side.
const FRAME_AREA: f64 = 1280.0 * 704.0;
const FRAME_BLOCK: f64 = 32.0;

pub(super) type Values = Map<String, Value>;

/// A workflow of the user's own goes before a bundled template of the same name.
pub(super) fn named<'a>(templates: &'a [Template], name: &str) -> Result<&'a Template, CallError> {
    templates.iter().rfind(|template| template.name == name).ok_or_else(|| {
        let names = templates.iter().map(|template| template.name.as_str());
        format!("there is no skill or workflow `{name}`; {}", suggest(name, "workflows", names)).into()
    })
}

/// Of a skill's templates, the first that takes most of the parameters.
fn chosen<'a>(templates: &'a [Template], name: &str, params: &Values) -> Result<&'a Template, CallError> {
    let of_skill = templates.iter().rev().filter(|template| template.is_bundled && template.skill == name);
    let fittest = of_skill.max_by_key(|template| params.keys().filter(|key| template.slots.contains_key(*key)).count());
    named(templates, name).or_else(|unknown| fittest.ok_or(unknown))
}

/// A frame of the picture's own shape, since the model would crop it to any other.
pub(super) fn frame_size(width: u32, height: u32) -> [(String, Value); 2] {
    let scale = (FRAME_AREA / (f64::from(width) * f64::from(height))).sqrt();
    [("width", width), ("height", height)].map(|(name, side)| {
        let blocks = (f64::from(side) * scale / FRAME_BLOCK).round().max(1.0);
        (name.to_owned(), ((blocks * FRAME_BLOCK) as u64).into())
    })
}

pub(super) async fn fit(
    templates: &[Template],
    settings: &Settings,
    intent: &Value,
) -> Result<(Template, Values), CallError> {
    let mut values: Values = intent["params"].as_object().cloned().unwrap_or_default();
    let name = intent["template"].as_str().or(intent["capability"].as_str()).unwrap_or_default();
    let mut template = chosen(templates, name, &values)?.clone();
    let given = ["prompt", "negative_prompt", "image", "image2", "mask", "reference", "checkpoint"]
        .into_iter()
        .filter(|name| template.slots.contains_key(*name));
    values.extend(given.filter_map(|name| Some((name.to_owned(), intent.get(name)?.clone()))));
    if template.is_bundled && template.slots.contains_key("checkpoint") {
        let asked = values.get("checkpoint").and_then(Value::as_str).map(str::to_owned);
        let family = if name == "txt2img-flux" { "flux" } else { template.skill };
        let checkpoint = models::resolve(settings, family, asked.as_deref()).await?["name"].take();
        if checkpoint.as_str().is_some_and(|name| name.to_lowercase().contains("flux")) {
            if template.name == "txt2img-sdxl" {
                template = named(templates, "txt2img-flux")?.clone();
            }
            values.entry("cfg").or_insert(1.0.into());
        }
        if template.name == "transfer-style"
            && intent["preserve"].as_array().is_some_and(|kept| kept.contains(&"face".into()))
        {
            values.entry("denoise").or_insert(DENOISE_KEEPING_A_FACE.into());
        }
        values.insert("checkpoint".to_owned(), checkpoint);
    } else if template.is_bundled {
        models::install_in(&mut template.graph, settings).await?;
    }
    Ok((template, values))
}

/// What the server's node definitions have against a template as it stands.
pub fn node_faults(template: &Template, definitions: &Value) -> Vec<String> {
    let mut definitions = definitions.clone();
    // A missing model is told apart, with where to get it.
    for node in template.graph.as_object().into_iter().flatten().map(|(_, node)| node) {
        let class = node["class_type"].as_str().filter(|class| class.contains("Loader")).unwrap_or_default();
        let inputs = definitions.pointer_mut(&format!("/{class}/input/required")).and_then(Value::as_object_mut);
        inputs.into_iter().for_each(|inputs| inputs.retain(|name, _| !name.contains("_name")));
    }
    graph::faults(&template.graph, &definitions, template.is_bundled)
}

/// Why the intent could not run now. It queues nothing.
pub async fn obstacle(
    templates: &[Template],
    settings: &Settings,
    intent: &Value,
    definitions: &Value,
) -> Option<String> {
    match fit(templates, settings, intent).await {
        Err(cause) => Some(cause.into_message()),
        Ok((template, _)) => Some(node_faults(&template, definitions).join("; ")).filter(|faults| !faults.is_empty()),
    }
}
