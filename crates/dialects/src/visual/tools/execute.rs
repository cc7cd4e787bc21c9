//! `comfyui_execute`: an intent applied to a template, posted once, and followed to its files.

use std::time::Duration;

use futures::StreamExt;
use planwright_app::runs::media_type;
use planwright_core::digest::digest_of;
use planwright_core::run::Hold;
use planwright_tools::call::{CallContext, CallError};
use serde_json::{Value, json};

use super::comfy::{Comfy, Job};
use super::fitting::{self, Values};
use super::{Studio, Template, graph, pixels};
use crate::visual::is_video;

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// A server may not answer while it loads a model.
const MOST_FAILED_LOOKS: u32 = 20;
/// In a handle: the server has confirmed the job.
const POSTED: &str = "posted ";
/// In a file's name. No step's name has a plus sign, so no other step's file can have the same one.
const MASK_PART: &str = "+mask";

pub(super) async fn run(studio: &Studio, intent: &Value, context: &CallContext) -> Result<Value, CallError> {
    let (template, mut values) = fitting::fit(&studio.templates, &studio.settings, intent).await?;
    let template = &template;
    let start = values.get("image").and_then(Value::as_str).filter(|_| template.is_bundled && template.makes_video);
    if let Some(path) = start.filter(|path| !is_video(path) && !values.contains_key("width")) {
        let picture = pixels::decode(&studio.read_input(path)?).map_err(|cause| format!("{path}: {cause}"))?;
        values.extend(fitting::frame_size(picture.width(), picture.height()));
    }
    if let Some(image) = values.get("image").cloned() {
        values.extend(
            (template.slots.contains_key("reference") && !values.contains_key("reference"))
                .then(|| ("reference".to_owned(), image.clone())),
        );
        if template.slots.contains_key("mask") && !values.contains_key("mask") {
            values.insert("mask".to_owned(), find_mask(studio, template, intent, image, context).await?);
        }
    }
    let given = [("before", "image"), ("mask", "mask"), ("reference", "reference")]
        .map(|(field, name)| (field, values.get(name).cloned()));
    let mut result = job(studio, template, values, "", context).await?;
    given.into_iter().for_each(|(field, file)| result[field] = file.unwrap_or_default());
    Ok(result)
}

async fn find_mask(
    studio: &Studio,
    template: &Template,
    intent: &Value,
    image: Value,
    context: &CallContext,
) -> Result<Value, CallError> {
    let subject = match template.skill {
        "replacing-backgrounds" => Some("background"),
        "preserving-faces" => Some("face"),
        _ => intent["region"].as_str(),
    };
    let Some((name, subject)) = studio.settings.mask_workflow.as_ref().zip(subject) else {
        let subject = subject.unwrap_or("the region to change");
        let question = || CallError::asks(format!("Which file is the mask for {image}? It is white over: {subject}"));
        return context.info.answer.clone().map(Value::from).ok_or_else(question);
    };
    let finder = fitting::named(&studio.templates, name)?;
    let values =
        [("image", image), ("prompt", subject.into())].into_iter().filter(|(name, _)| finder.slots.contains_key(*name));
    Ok(
        job(studio, finder, values.map(|(name, value)| (name.to_owned(), value)).collect(), MASK_PART, context).await?
            ["file"]
            .take(),
    )
}

/// The same for every attempt until one has failed, so that after a crash the job is found and not posted again.
fn id_of(context: &CallContext, part: &str) -> uuid::Uuid {
    let info = &context.info;
    if info.run.is_empty() {
        return uuid::Uuid::new_v4();
    }
    let part = info.retry.map_or(json!(part), |retry| json!([part, retry]));
    let digest = digest_of(json!([info.run, info.step, info.element, info.failures, part]));
    uuid::Builder::from_random_bytes(u128::from_str_radix(&digest[..32], 16).unwrap_or_default().to_be_bytes())
        .into_uuid()
}

async fn job(
    studio: &Studio,
    template: &Template,
    mut values: Values,
    part: &str,
    context: &CallContext,
) -> Result<Value, CallError> {
    let (comfy, own_id) = (Comfy::of(&studio.settings), id_of(context, part));
    // An identical graph would come from the server's cache, as the same image.
    if template.slots.contains_key("seed") && values.get("seed").is_none_or(|seed| *seed == -1) {
        values.insert("seed".to_owned(), (own_id.as_u64_pair().0 >> 16).into());
    }
    let mut id = own_id.to_string();
    let mut messages = comfy.listen(&id).await;
    if matches!(comfy.find(&id).await?, Job::Absent) {
        let graph = context
            .stop
            .run_until_cancelled(prepare(studio, &comfy, template, &values))
            .await
            .ok_or(CallError::NotStarted)??;
        context.attempt.store_handle(id.clone()).await?;
        id = comfy.post(&id, &graph).await?;
    }
    let following = async {
        context.attempt.store_handle(format!("{POSTED}{id}")).await?;
        follow(&comfy, &id, &mut messages, context).await
    };
    let entry = match context.stop.run_until_cancelled(following).await {
        // The handle is refused only if the run was stopped meanwhile.
        None | Some(Err(CallError::NotStarted)) if comfy.cancel(&id).await => {
            return Err("the job was cancelled".into());
        }
        ended => ended.unwrap_or_else(|| Err(CallContext::stopped()))?,
    };
    let files = save(studio, &comfy, &entry, part, context).await?;
    let of_kind = |kind: &str| files.iter().find(|file| media_type(file).is_some_and(|own| own.starts_with(kind)));
    let (video, image) = (of_kind("video"), of_kind("image"));
    let mut result = json!({"file": files[0], "files": files, "template": template.name, "checkpoint": values.get("checkpoint"), "seed": values.get("seed"), "prompt_id": id});
    let kinds = [("image", image.or(files.first().filter(|_| video.is_none()))), ("video", video)];
    kinds.into_iter().filter(|(_, file)| file.is_some()).for_each(|(kind, file)| result[kind] = json!(file));
    Ok(result)
}

async fn prepare(studio: &Studio, comfy: &Comfy, template: &Template, values: &Values) -> Result<Value, CallError> {
    let mut graph = template.filled(values)?;
    let faults = graph::faults(&graph, &comfy.get("/object_info").await?, template.is_bundled);
    if !faults.is_empty() {
        return Err(format!("`{}` cannot run on this server: {}", template.name, faults.join("; ")).into());
    }
    for (name, slot) in template.slots.iter().filter(|(_, slot)| slot.is_file) {
        let path = values
            .get(name)
            .and_then(Value::as_str)
            .ok_or_else(|| format!("`{}` needs a file as `{name}`", template.name))?;
        if slot.input == "image" && is_video(path) {
            return Err(format!("`{name}` of `{}` takes a picture, and {path} is a video", template.name).into());
        }
        let mut file = (extension_of(path), studio.read_input(path)?);
        // The bundled graphs read a mask's red channel, and editors often save one as transparency.
        if name == "mask" && template.is_bundled {
            file = ("png".to_owned(), pixels::mask_as_png(&file.1).map_err(|cause| format!("{path}: {cause}"))?);
        }
        graph[&slot.node]["inputs"][&slot.input] = comfy.upload(&file.0, file.1).await?.into();
    }
    Ok(graph)
}

fn extension_of(name: &str) -> String {
    let is_plain = |ending: &&str| ending.len() < 10 && ending.chars().all(|c| c.is_ascii_alphanumeric());
    name.rsplit_once('.').map(|(_, ending)| ending).filter(is_plain).unwrap_or("bin").to_lowercase()
}

fn forgotten(id: &str) -> CallError {
    CallError::Unknown(format!("ComfyUI no longer knows the job {id}: it was restarted, or the job was deleted"))
}

/// Returns the job's entry in the history. The socket may miss its end, so that is always looked up.
async fn follow(
    comfy: &Comfy,
    id: &str,
    messages: &mut (impl futures::Stream<Item = Value> + Unpin),
    context: &CallContext,
) -> Result<Value, CallError> {
    let (mut looks, mut failures) = (tokio::time::interval(LOOK_EVERY), 0);
    loop {
        tokio::select! {
            Some(message) = messages.next() => {
                let data = &message["data"];
                if let ("progress", Some(done)) = (message["type"].as_str().unwrap_or_default(), data["value"].as_f64()) {
                    context.attempt.report_progress(done, data["max"].as_f64(), None);
                }
                if message["type"] != "executing" || !data["node"].is_null() {
                    continue;
                }
            }
            _ = looks.tick() => {}
        }
        match comfy.find(id).await {
            Ok(Job::Ended(entry)) => return Ok(entry),
            Ok(Job::Absent) => return Err(forgotten(id)),
            Ok(Job::Waiting) => context.attempt.report_progress(0.0, None, Some("in ComfyUI's queue".to_owned())),
            Ok(Job::Running) => failures = 0,
            Err(cause) if failures == MOST_FAILED_LOOKS => return Err(CallError::Unknown(cause.to_string())),
            Err(_) => failures += 1,
        }
    }
}

async fn save(
    studio: &Studio,
    comfy: &Comfy,
    entry: &Value,
    part: &str,
    context: &CallContext,
) -> Result<Vec<String>, CallError> {
    let said = |event: &str| {
        entry["status"]["messages"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|message| message[0] == event)
            .map(|message| &message[1])
    };
    if let Some(error) = said("execution_error") {
        let [class, node, kind, message] = ["node_type", "node_id", "exception_type", "exception_message"]
            .map(|name| error[name].as_str().unwrap_or_default().trim());
        return Err(format!("the job failed in {class} (node {node}): {kind}: {message}").into());
    }
    if entry["status"]["completed"] == false || entry["status"]["status_str"] == "error" {
        return Err(if said("execution_interrupted").is_some() {
            "the job was interrupted on the server"
        } else {
            "the job failed, and the server gives no cause"
        }
        .into());
    }
    let lists = entry["outputs"]
        .as_object()
        .into_iter()
        .flatten()
        .flat_map(|(_, node)| node.as_object().into_iter().flatten().map(|(_, list)| list));
    let all: Vec<&Value> =
        lists.filter_map(Value::as_array).flatten().filter(|file| file["filename"].is_string()).collect();
    // Previews count only where nothing was saved.
    let is_wanted = |file: &&&Value| file["type"] != "temp" || all.iter().all(|other| other["type"] == "temp");
    let mut saved = Vec::new();
    for file in all.iter().filter(is_wanted) {
        let nth = if saved.is_empty() { String::new() } else { format!("+{}", saved.len() + 1) };
        let name = format!(
            "{}{part}{nth}.{}",
            context.info.file_name(),
            extension_of(file["filename"].as_str().unwrap_or_default())
        );
        let run = if context.info.run.is_empty() {
            entry["prompt"][1].as_str().unwrap_or_default()
        } else {
            &context.info.run
        };
        saved.push(studio.save_output(run, &name, &comfy.download(file).await?)?);
    }
    if saved.is_empty() {
        Err("the job saved no file; the workflow needs a node such as SaveImage".into())
    } else {
        Ok(saved)
    }
}

/// `NotStarted` has the call made again, which then finds its job.
pub(super) async fn look_up(studio: &Studio, handle: &str, context: &CallContext) -> CallError {
    let Some(id) = handle.strip_prefix(POSTED) else { return CallError::NotStarted };
    match Comfy::of(&studio.settings).find(id).await {
        Ok(Job::Absent) => forgotten(id),
        Ok(_) if ["", MASK_PART].iter().any(|part| id_of(context, part).to_string() == id) => CallError::NotStarted,
        Ok(_) => CallError::Unknown(format!("this ComfyUI is too old to keep our id of a job, and has it as {id}")),
        Err(cause) => CallError::Held(Hold::Obstacle(cause.to_string())),
    }
}
