//! The tools as a source, and which function makes each call.

use std::sync::Arc;

use futures::future::BoxFuture;
use planwright_core::output::Output;
use planwright_models::chat::Model;
use planwright_tools::call::{CallContext, CallError, CallResult, Caller};
use planwright_tools::sources::builtin::Project;
use planwright_tools::sources::{Document, OpenError, Reach, Source, SourceContext, SourceOpener, definitions};
use serde_json::{Value, json};

use super::studio::Studio;
use super::template::{Template, is_workflow, templates};
use super::{comfy, evaluate, execute, models, search, versions};
use crate::visual::settings::Settings;

pub const LOCATION: &str = "builtin:visual";
pub const SOURCE: &str = "comfyui";
pub const EVALUATE: &str = "evaluate";
/// The tool of a user's workflow is this and the workflow's name.
const WORKFLOW_PREFIX: &str = "workflow__";

pub struct Sources {
    pub settings: Arc<Settings>,
    /// The model that looks at pictures.
    pub vision: Option<Arc<Model>>,
}

impl SourceOpener for Sources {
    fn open_named(&self, name: &str, context: &SourceContext) -> Option<Source> {
        (name == LOCATION).then(|| {
            let (templates, warnings) = templates(&context.project, &self.settings);
            Source { warnings, ..source(self, SOURCE, LOCATION, true, templates, context) }
        })
    }

    /// One workflow file is a source of its own.
    fn open_document(&self, file: &Document<'_>, context: &SourceContext) -> Option<Result<Source, OpenError>> {
        let open = |template| source(self, file.name, file.origin, false, vec![template], context);
        is_workflow(file.value)
            .then(|| Template::read(file.path).map(open).map_err(|error| OpenError::Other(error.into())))
    }
}

fn source(
    own: &Sources,
    name: &str,
    origin: &str,
    with_kinds: bool,
    templates: Vec<Template>,
    context: &SourceContext,
) -> Source {
    let (settings, vision) = ((*own.settings).clone(), own.vision.clone());
    let mut tools = if with_kinds { definitions::bundled(include_str!("tools.json")) } else { Vec::new() };
    let own = templates.iter().filter(|template| !template.is_bundled);
    let graphs = planwright_core::digest::digest_of(own.clone().map(|template| template.graph.clone()).collect());
    tools.extend(own.map(|template| template.tool(&format!("{WORKFLOW_PREFIX}{}", template.name))));
    context.secrets.add_login_of(SOURCE, &comfy::address(&settings));
    let server = context.portable(&comfy::address(&settings));
    for tool in &mut tools {
        tool.binding = match tool.name.as_str() {
            EVALUATE => vision.as_ref().map(|model| format!("{} at {}", model.id(), model.place())).unwrap_or_default(),
            "model_download" => {
                context.portable(&format!("{:?} into {:?}", settings.download_sources, settings.models_dir))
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
    let project = Project::new(&context.project, &context.state);
    let studio = Studio { settings, project, state: context.state.clone(), templates, vision };
    Source::new(name, "image work", origin, tools, Reach::Direct(Arc::new(studio)))
}

impl Studio {
    async fn work(&self, tool: &str, args: Value, context: &CallContext) -> CallResult {
        let described =
            |value: Value, field: &str| Output::with_text(value.clone(), value[field].as_str().map(str::to_owned));
        let stopped = || Err(CallContext::stopped());
        Ok(match tool {
            "workflow_search" => Output::structured(search::run(self, &args)),
            "model_resolve" => described(
                models::resolve(&self.settings, args["capability"].as_str().unwrap_or_default(), args["name"].as_str())
                    .await?,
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
        Some(answer) if refuses(answer) => Err("the person said no".into()),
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
