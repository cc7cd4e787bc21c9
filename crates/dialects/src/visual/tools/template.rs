//! A graph in ComfyUI's API format, with names for the inputs that a plan may set. No plan ever holds a graph.

use std::path::Path;

use indexmap::IndexMap;
use planwright_core::document::{Document, parse_json};
use planwright_core::text::suggest;
use planwright_core::tool::{Effect, Tool};
use planwright_tools::call::CallError;
use planwright_tools::files::{self, FileError};
use serde_json::{Value, json};

use crate::visual::settings::Settings;

macro_rules! bundled {
    ($($name:literal $(as $alias:literal)? : $skill:literal $about:literal),*) => {
        [$(([$($alias,)? $name][0], $skill, $about, include_str!(concat!("templates/", $name, ".json")))),*]
    };
}

/// A skill's first is its usual one.
const BUNDLED: [(&str, &str, &str, &str); 15] = bundled![
    "txt2img-sdxl": "generating-images" "Generate a new image from text with SDXL.",
    "txt2img-flux": "generating-images" "Generate a new image from text with Flux.",
    "inpaint": "inpainting-regions" "Inpaint a masked region, to remove, add or repair an object.",
    "replace-background": "replacing-backgrounds" "Replace the background or backdrop behind a subject.",
    "transfer-style": "transferring-styles" "Restyle an image: transfer an artistic style to it.",
    "preserve-face": "preserving-faces" "Preserve a face and its identity through an edit.",
    "relight": "relighting-images" "Relight an image: redraw it in the light that the prompt describes.",
    "adjust-pixels" as "adjust-exposure": "relighting-images" "Brighten or darken an image, with no model.",
    "grade-colors": "adjusting-colors" "Grade an image: redraw it in the colours that the prompt describes.",
    "adjust-pixels" as "adjust-colors": "adjusting-colors" "Adjust saturation, contrast and tint, or invert, with no model.",
    "txt2video": "generating-videos" "Generate a video from text with Wan 2.2.",
    "img2video": "animating-images" "Animate an image into a video with Wan 2.2.",
    "compose": "composing-images" "Compose two images into one as the prompt says, with Flux Kontext.",
    "join-pictures": "composing-images" "Put two images side by side or one above the other, with no model.",
    "blend-pictures": "composing-images" "Blend two images into a double exposure, with no model."
];
/// Nodes that save a video.
const VIDEO_SAVERS: [&str; 3] = ["SaveVideo", "SaveWEBM", "VHS_VideoCombine"];
/// Inputs that keep their own names, in the first node that has them.
const PLAIN_INPUTS: [&str; 10] =
    ["seed", "steps", "cfg", "sampler_name", "scheduler", "denoise", "width", "height", "length", "fps"];

#[derive(Clone)]
pub struct Slot {
    pub node: String,
    pub input: String,
    /// Its value is a file, which must be uploaded.
    pub is_file: bool,
}

#[derive(Clone)]
pub struct Template {
    pub name: String,
    pub about: String,
    pub skill: &'static str,
    pub is_bundled: bool,
    pub makes_video: bool,
    pub graph: Value,
    pub slots: IndexMap<String, Slot>,
}

fn is_ui_format(value: &Value) -> bool {
    value["nodes"].is_array() && value.get("links").is_some()
}

fn graph_in(value: &Value) -> Option<&Value> {
    let is_graph = |graph: &&Value| {
        graph.as_object().is_some_and(|nodes| {
            !nodes.is_empty() && nodes.values().all(|node| node["class_type"].is_string() && node["inputs"].is_object())
        })
    };
    [value, &value["prompt"]].into_iter().find(is_graph)
}

pub fn is_workflow(value: &Value) -> bool {
    is_ui_format(value) || graph_in(value).is_some()
}

/// The bundled templates and the user's workflows, with a warning for each file that is neither.
pub fn templates(project: &Path, settings: &Settings) -> (Vec<Template>, Vec<String>) {
    let bundled = BUNDLED.map(|(name, skill, about, graph)| Template {
        skill,
        is_bundled: true,
        ..Template::new(name, about.to_owned(), parse_json(graph).unwrap_or_default())
    });
    let (mut all, mut warnings) = (Vec::from(bundled), Vec::new());
    let folder = project.join(settings.workflows.as_deref().unwrap_or(Path::new("workflows")));
    warnings.extend(
        (settings.workflows.is_some() && !folder.is_dir())
            .then(|| format!("there is no folder of workflows at {}", folder.display())),
    );
    for path in files::under(&folder, &["json"]) {
        match Template::read(&path) {
            Ok(own) if all.iter().any(|other| other.name == own.name && !other.is_bundled) => {
                warnings.push(format!("{} is left out, as its name is taken", path.display()))
            }
            Ok(own) => all.push(own),
            Err(cause) => warnings.push(cause.to_string()),
        }
    }
    (all, warnings)
}

/// The text encoder that a sampler's `positive` or `negative` leads back to.
fn encoder_behind<'a>(graph: &'a Value, side: &str) -> Option<&'a str> {
    let mut at = graph.as_object()?.values().find_map(|node| node["inputs"][side][0].as_str())?;
    for _ in 0..20 {
        let inputs = &graph[at]["inputs"];
        if inputs["text"].is_string() {
            return Some(at);
        }
        at = inputs[side][0].as_str().or(inputs["conditioning"][0].as_str())?;
    }
    None
}

#[derive(Debug, thiserror::Error)]
pub(super) enum TemplateError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{0} is a workflow in ComfyUI's UI format; open it there, and save it with Workflow > Export (API)")]
    UiFormat(String),
    #[error("{0} is no workflow in ComfyUI's API format")]
    NoWorkflow(String),
}

impl Template {
    pub(super) fn read(path: &Path) -> Result<Self, TemplateError> {
        let shown = path.display().to_string();
        let value = Document::parse(&shown, &files::read_bytes(path)?).map_err(FileError::syntax(&shown))?.value;
        if is_ui_format(&value) {
            return Err(TemplateError::UiFormat(shown));
        }
        let graph = graph_in(&value).ok_or(TemplateError::NoWorkflow(shown))?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let written = ["md", "txt"].iter().find_map(|ending| files::read_text(&path.with_extension(ending)).ok());
        let about = written.map_or_else(
            || format!("Run the workflow {}.", name.replace(['-', '_'], " ")),
            |text| text.trim().to_owned(),
        );
        Ok(Self::new(&name, about, graph.clone()))
    }

    fn new(name: &str, about: String, graph: Value) -> Self {
        let mut slots: IndexMap<String, Slot> = IndexMap::new();
        let nodes = || graph.as_object().into_iter().flatten();
        let literals = || {
            nodes().flat_map(|(id, node)| {
                node["inputs"]
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter(|(_, value)| !value.is_array() && !value.is_object())
                    .map(move |(input, _)| (id, node, input))
            })
        };
        let mut add = |name: &str, node: &str, input: &str| {
            let is_file = graph[node]["class_type"].as_str().is_some_and(|class| class.contains("Load"))
                && ["image", "video", "audio", "file"].contains(&input);
            let is_taken = slots.values().any(|slot| slot.node == node && slot.input == input);
            // A second picture is `image2`.
            let names =
                std::iter::once(name.to_owned()).chain((2..20).filter(|_| is_file).map(|nth| format!("{name}{nth}")));
            if let Some(name) = names.into_iter().find(|name| !slots.contains_key(name)).filter(|_| !is_taken) {
                slots.insert(name, Slot { node: node.to_owned(), input: input.to_owned(), is_file });
            }
        };
        // A node whose title is `$NAME` gives that name to its first plain input.
        for (id, node) in nodes() {
            let named = node["_meta"]["title"]
                .as_str()
                .and_then(|title| title.strip_prefix('$'))
                .zip(literals().find(|(own, ..)| *own == id));
            named.into_iter().for_each(|(name, (.., input))| add(name.trim(), id, input));
        }
        for (name, side) in [("prompt", "positive"), ("negative_prompt", "negative")] {
            encoder_behind(&graph, side).into_iter().for_each(|node| add(name, node, "text"));
        }
        for (id, node, input) in literals() {
            match (node["class_type"].as_str().unwrap_or_default(), input.as_str()) {
                ("LoadImageMask", "image") => add("mask", id, input),
                (class, "image" | "video" | "audio" | "file") if class.contains("Load") => add(input, id, input),
                (_, "ckpt_name") => add("checkpoint", id, input),
                (_, "noise_seed") => add("seed", id, input),
                (_, "text" | "prompt") => add("prompt", id, input),
                (_, plain) if PLAIN_INPUTS.contains(&plain) => add(plain, id, input),
                _ => {}
            }
        }
        let makes_video = nodes().any(|(_, node)| VIDEO_SAVERS.iter().any(|saver| node["class_type"] == *saver));
        let skill = match (makes_video, slots.contains_key("image")) {
            (true, true) => "animating-images",
            (true, false) => "generating-videos",
            _ if slots.contains_key("mask") => "inpainting-regions",
            (false, true) => "transferring-styles",
            (false, false) => "generating-images",
        };
        Self { name: name.to_owned(), about, skill, is_bundled: false, makes_video, graph, slots }
    }

    pub(super) fn tool(&self, name: &str) -> Tool {
        let schema = |(name, slot): (&String, &Slot)| {
            let usual = &self.graph[&slot.node]["inputs"][&slot.input];
            let kind = if usual.is_number() {
                "number"
            } else if usual.is_boolean() {
                "boolean"
            } else {
                "string"
            };
            (
                name.clone(),
                if slot.is_file {
                    json!({"type": kind, "description": "The path of a file."})
                } else {
                    json!({"type": kind, "default": usual})
                },
            )
        };
        let required: Vec<&String> = self.slots.iter().filter(|(_, slot)| slot.is_file).map(|(name, _)| name).collect();
        let properties: Value = self.slots.iter().map(schema).collect();
        let mut tool = Tool::new(
            name,
            &self.about,
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false}),
        );
        tool.declared_effect = Some(Effect::Writes);
        tool.is_own = true;
        let kind = if self.makes_video { "video" } else { "image" };
        tool.output_schema = Some(
            json!({"type": "object", "properties": {"file": {"type": "string"}, kind: {"type": "string"}, "files": {"type": "array"}}}),
        );
        tool
    }

    /// The graph with these values in its slots.
    pub(super) fn filled(&self, values: &serde_json::Map<String, Value>) -> Result<Value, CallError> {
        let mut graph = self.graph.clone();
        for (name, value) in values {
            let slot = self.slot(name)?;
            graph[&slot.node]["inputs"][&slot.input] = value.clone();
        }
        Ok(graph)
    }

    fn slot(&self, name: &str) -> Result<&Slot, CallError> {
        self.slots.get(name).ok_or_else(|| {
            format!(
                "`{}` has no input `{name}`; {}",
                self.name,
                suggest(name, "inputs", self.slots.keys().map(String::as_str))
            )
            .into()
        })
    }
}
