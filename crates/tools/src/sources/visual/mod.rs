//! Image work: jobs on ComfyUI, and the steps around them.

mod comfy;
mod evaluate;
mod execute;
mod graph;
mod models;
mod pixels;
mod search;
mod template;
mod versions;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::future::BoxFuture;
use planwright_core::output::Output;
use planwright_models::chat::Model;
use serde::Deserialize;
use serde_json::{Value, json};

use super::builtin::Project;
use super::{Reach, Source, SourceContext, definitions};
use crate::call::{CallContext, CallError, CallResult, Caller};
use crate::files;

pub use comfy::Comfy;
pub use search::{local_hits, web_hits};
pub use template::{Template, is_workflow, templates};

pub const LOCATION: &str = "builtin:visual";
pub const SOURCE: &str = "comfyui";
pub const EVALUATE: &str = "evaluate";
/// The tool of a user's workflow is this and the workflow's name.
const WORKFLOW_PREFIX: &str = "workflow__";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// `COMFYUI_BASE_URL` overrules it.
    pub url: Option<String>,
    pub workflows: Option<PathBuf>,
    pub output: Option<String>,
    pub checkpoint: Option<String>,
    /// A workflow that makes a mask from `image` and `prompt`.
    pub mask_workflow: Option<String>,
    pub vision_model: Option<String>,
    pub search_tool: Option<String>,
    pub trusted_hosts: Vec<String>,
    /// A step's own evaluation must pass before the next step starts.
    pub strict: bool,
    pub allow_legacy_refs: bool,
    pub allow_model_download: bool,
    /// Patterns of repositories or addresses.
    pub download_sources: Vec<String>,
    /// ComfyUI's own folder of models.
    pub models_dir: Option<PathBuf>,
}

struct Studio {
    settings: Settings,
    project: Project,
    state: PathBuf,
    templates: Vec<Template>,
    vision: Option<Arc<Model>>,
}

fn source(
    name: &str,
    origin: &str,
    with_kinds: bool,
    templates: Vec<Template>,
    surroundings: &SourceContext,
) -> Source {
    let (settings, vision) = (surroundings.visual.clone(), surroundings.vision.clone());
    let mut tools = if with_kinds { definitions::bundled(include_str!("tools.json")) } else { Vec::new() };
    let own = templates.iter().filter(|template| !template.is_bundled);
    let graphs = planwright_core::digest::digest_of(own.clone().map(|template| template.graph.clone()).collect());
    tools.extend(own.map(|template| template.tool(&format!("{WORKFLOW_PREFIX}{}", template.name))));
    surroundings.secrets.add_login_of(SOURCE, &comfy::address(&settings));
    let server = surroundings.portable(&comfy::address(&settings));
    for tool in &mut tools {
        tool.binding = match tool.name.as_str() {
            EVALUATE => vision.as_ref().map(|model| format!("{} at {}", model.id(), model.place())).unwrap_or_default(),
            "model_download" => {
                surroundings.portable(&format!("{:?} into {:?}", settings.download_sources, settings.models_dir))
            }
            "checkpoint" | "wait_user" | "workflow_search" => String::new(),
            _ => format!(
                "{server}, with workflows {}, model {:?} and mask workflow {:?}",
                &graphs[..12],
                settings.checkpoint,
                settings.mask_workflow
            ),
        };
    }
    let project = Project::new(&surroundings.project, &surroundings.state);
    let studio = Studio { settings, project, state: surroundings.state.clone(), templates, vision };
    Source::new(name, "image work", origin, tools, Reach::Direct(Arc::new(studio)))
}

pub(super) fn open(surroundings: &SourceContext) -> Source {
    let (templates, warnings) = templates(&surroundings.project, &surroundings.visual);
    Source { warnings, ..source(SOURCE, LOCATION, true, templates, surroundings) }
}

/// One workflow file as a source of its own.
pub(super) fn open_workflow(
    name: &str,
    origin: &str,
    path: &Path,
    surroundings: &SourceContext,
) -> Result<Source, String> {
    Ok(source(name, origin, false, vec![Template::read(path)?], surroundings))
}

/// The type of a file that a browser can show, by its name.
pub fn media_type(name: &str) -> Option<&'static str> {
    let types = [
        ("png", "image/png"),
        ("jpg", "image/jpeg"),
        ("jpeg", "image/jpeg"),
        ("webp", "image/webp"),
        ("gif", "image/gif"),
        ("mp4", "video/mp4"),
        ("webm", "video/webm"),
    ];
    let extension = name.rsplit_once('.')?.1;
    types.into_iter().find(|(own, _)| own.eq_ignore_ascii_case(extension)).map(|(_, kind)| kind)
}

impl Studio {
    /// A file of the project, or a picture from anywhere.
    fn read_input(&self, given: &str) -> Result<Vec<u8>, String> {
        let path = match given.strip_prefix("~/") {
            Some(rest) => crate::system::home_folder().join(rest),
            None => self.project.resolve(given)?,
        };
        let bytes = files::read_bytes(&path)?;
        if bytes.len() > planwright_core::limits::DOCUMENT_BYTES {
            return Err(format!("`{given}` is over the limit of 64 MiB"));
        }
        if image::guess_format(&bytes).is_ok() { Ok(bytes) } else { self.project.admit(given).map(|_| bytes) }
    }

    /// Returns the file's path in the project.
    fn save_output(&self, run: &str, name: &str, bytes: &[u8]) -> Result<String, String> {
        let path = self.project.admit(&format!(
            "{}/{}/{name}",
            self.settings.output.as_deref().unwrap_or("images"),
            files::safe_name(run)
        ))?;
        files::write_whole(&path, bytes)
            .map_err(|error| format!("cannot write {}: {}", path.display(), files::cause(&error)))?;
        Ok(self.project.relative(&path))
    }

    async fn work(&self, tool: &str, args: Value, context: &CallContext) -> CallResult {
        let described =
            |value: Value, field: &str| Output::with_text(value.clone(), value[field].as_str().map(str::to_owned));
        let stopped = || Err(CallContext::stopped());
        Ok(match tool {
            "workflow_search" => Output::structured(search::run(self, &args)),
            "model_resolve" => described(
                models::resolve(self, args["capability"].as_str().unwrap_or_default(), args["name"].as_str()).await?,
                "name",
            ),
            "model_download" => described(
                context
                    .stop
                    .run_until_cancelled(models::download(self, &args, context))
                    .await
                    .unwrap_or_else(stopped)?,
                "name",
            ),
            EVALUATE => described(
                context.stop.run_until_cancelled(evaluate::run(self, &args, context)).await.unwrap_or_else(stopped)?,
                "summary",
            ),
            "checkpoint" => described(versions::run(self, args, &context.info)?, "version_id"),
            "wait_user" => described(wait_for_user(&args, context.info.answer.as_deref())?, "answer"),
            _ => {
                let intent = match tool.strip_prefix(WORKFLOW_PREFIX) {
                    Some(name) => json!({"capability": name, "template": name, "params": args}),
                    None => args,
                };
                described(execute::run(self, &intent, context).await?, "file")
            }
        })
    }
}

fn refuses(answer: &str) -> bool {
    let first = answer.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty()).unwrap_or_default();
    ["n", "no", "nope", "stop", "cancel", "abort", "reject"].contains(&first.to_lowercase().as_str())
}

fn wait_for_user(args: &Value, answer: Option<&str>) -> Result<Value, CallError> {
    let about = args["image"].as_str().map(|image| format!(" ({image})")).unwrap_or_default();
    match answer {
        None => Err(CallError::asks(format!("{}{about}", args["question"].as_str().unwrap_or("Go on?")))),
        Some(answer) if refuses(answer) => Err("the person said no".to_owned().into()),
        Some(answer) => Ok(json!({"answer": answer})),
    }
}

impl Caller for Studio {
    fn call<'a>(&'a self, tool: &'a str, args: Value, context: CallContext) -> BoxFuture<'a, CallResult> {
        Box::pin(async move { self.work(tool, args, &context).await })
    }

    fn look_up<'a>(&'a self, _tool: &'a str, handle: &'a str, context: CallContext) -> BoxFuture<'a, CallResult> {
        Box::pin(async move { Err(execute::look_up(self, handle, &context).await) })
    }
}
