//! `model_resolve` and `model_download`.

use std::io::Write;
use std::path::PathBuf;

use planwright_core::digest::hex;
use planwright_core::text::quoted_list;
use planwright_net::http::{self, Purpose, root_cause};
use planwright_tools::call::{CallContext, CallError};
use planwright_tools::files::FileError;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use wildmatch::WildMatch;

use super::comfy::FOLDERS;
use super::{Comfy, Studio};
use crate::visual::Goal;
use crate::visual::settings::Settings;

fn folder_of(capability: &str) -> &'static str {
    FOLDERS
        .iter()
        .find(|(word, _)| capability.to_lowercase().contains(word))
        .map_or("checkpoints", |(_, folder)| folder)
}

/// A model that the bundled templates are made for.
struct Known {
    file: &'static str,
    folder: &'static str,
    /// The same model in any precision.
    pattern: &'static str,
    /// On Hugging Face.
    repository: &'static str,
}

const fn known(file: &'static str, folder: &'static str, pattern: &'static str, repository: &'static str) -> Known {
    Known { file, folder, pattern, repository }
}

const WAN: &str = "Comfy-Org/Wan_2.2_ComfyUI_Repackaged";
const FLUX_ENCODERS: &str = "comfyanonymous/flux_text_encoders";
const SDXL: Known =
    known("sd_xl_base_1.0.safetensors", "checkpoints", "*xl*", "stabilityai/stable-diffusion-xl-base-1.0");
const FLUX: Known = known("flux1-dev-fp8.safetensors", "checkpoints", "*flux*", "Comfy-Org/flux1-dev");
const PARTS: [Known; 7] = [
    known("wan2.2_ti2v_5B_fp16.safetensors", "diffusion_models", "*wan2*ti2v*5b*", WAN),
    known("umt5_xxl_fp8_e4m3fn_scaled.safetensors", "text_encoders", "*umt5_xxl*", WAN),
    known("wan2.2_vae.safetensors", "vae", "*wan2?2_vae*", WAN),
    known(
        "flux1-dev-kontext_fp8_scaled.safetensors",
        "diffusion_models",
        "*kontext*",
        "Comfy-Org/flux1-kontext-dev_ComfyUI",
    ),
    known("clip_l.safetensors", "text_encoders", "clip_l.*", FLUX_ENCODERS),
    known("t5xxl_fp8_e4m3fn_scaled.safetensors", "text_encoders", "t5xxl*", FLUX_ENCODERS),
    known("ae.safetensors", "vae", "ae.*", "black-forest-labs/FLUX.1-schnell"),
];

impl Known {
    fn advice(&self) -> String {
        format!("put {} (from {} on Hugging Face) into ComfyUI's models/{}", self.file, self.repository, self.folder)
    }
}

fn inputs_of(graph: &mut Value) -> Vec<&mut Value> {
    let nodes = graph.as_object_mut().into_iter().flatten().filter_map(|(_, node)| node["inputs"].as_object_mut());
    nodes.flat_map(|inputs| inputs.values_mut()).collect()
}

/// Puts the server's own name for each model that a bundled graph loads in its place, or names all that it lacks.
pub(super) async fn install_in(graph: &mut Value, settings: &Settings) -> Result<(), CallError> {
    let mut missing = Vec::new();
    for value in inputs_of(graph) {
        let Some(part) = PARTS.iter().find(|part| value == part.file) else { continue };
        let (installed, pattern) =
            (Comfy::of(settings).models(part.folder).await?, WildMatch::new_case_insensitive(part.pattern));
        match installed.iter().find(|path| pattern.matches(path.rsplit(['/', '\\']).next().unwrap_or_default())) {
            Some(path) => *value = json!(path),
            None => missing.push(part.advice()),
        }
    }
    if missing.is_empty() { Ok(()) } else { Err(format!("a model is missing: {}", missing.join("; ")).into()) }
}

pub(super) async fn resolve(settings: &Settings, capability: &str, name: Option<&str>) -> Result<Value, CallError> {
    let (folder, lower) = (folder_of(capability), capability.to_lowercase());
    let is_skill = Goal::of_skill(capability).is_some()
        || ["checkpoint", "txt2img", "img2img", "generate", "inpaint"].contains(&lower.as_str());
    let like_itself = format!("*{lower}*");
    let globs: Vec<&str> = match name.or(settings.checkpoint.as_deref().filter(|_| is_skill)) {
        Some(named) => vec![named],
        None if lower.contains("flux") => vec!["*flux*"],
        None if lower.contains("xl") => vec!["*xl*"],
        // No model was asked for by name, so any will do; the templates are made for SDXL.
        None if is_skill => vec!["*xl*base*", "*xl*", "*"],
        None if folder != "checkpoints" => vec!["*"],
        None => vec![&like_itself],
    };
    let installed = Comfy::of(settings).models(folder).await?;
    let found = globs.iter().find_map(|glob| {
        Some((glob, installed.iter().find(|file| WildMatch::new_case_insensitive(glob).matches(file))?))
    });
    found
        .map(|(glob, file)| json!({"capability": capability, "folder": folder, "name": file, "matched_glob": glob}))
        .ok_or_else(|| {
            let there = if installed.is_empty() {
                "it has none".to_owned()
            } else {
                format!("it has {}", quoted_list(installed.iter().map(String::as_str)))
            };
            let sources = &settings.download_sources;
            let remedy = if settings.allow_model_download && !sources.is_empty() {
                format!("; model_download may fetch one from {}", sources.join(", "))
            } else {
                let usual = [SDXL, FLUX].into_iter().find(|usual| globs.contains(&usual.pattern));
                usual.map_or_else(
                    || format!("; it belongs in ComfyUI's models/{folder}"),
                    |usual| format!("; {}", usual.advice()),
                )
            };
            format!(
                "a model is missing: nothing in ComfyUI's `{folder}` matches `{}`, and {there}{remedy}",
                globs[globs.len() - 1]
            )
            .into()
        })
}

/// A file that is removed unless it is finished. ComfyUI does not list one of its name.
struct Unfinished(PathBuf);

impl Drop for Unfinished {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

fn hash_of(path: &std::path::Path) -> std::io::Result<String> {
    let (mut file, mut hasher, mut chunk) = (std::fs::File::open(path)?, Sha256::new(), vec![0; 1 << 20]);
    while let length @ 1.. = std::io::Read::read(&mut file, &mut chunk)? {
        hasher.update(&chunk[..length]);
    }
    Ok(hex(&hasher.finalize()))
}

pub(super) async fn download(studio: &Studio, args: &Value, context: &CallContext) -> Result<Value, CallError> {
    let (settings, [capability, repo, file, wanted]) = (
        &studio.settings,
        ["capability", "repo", "file", "sha256"].map(|name| args[name].as_str().unwrap_or_default()),
    );
    if !settings.allow_model_download {
        return Err("downloading models is off; `allow_model_download = true` under [visual] turns it on".into());
    }
    let is_plain =
        |text: &str| !text.contains(['%', '?', '#', '@', '\\']) && text.split('/').all(|part| !part.starts_with('.'));
    if !is_plain(repo)
        || !is_plain(file)
        || !settings.download_sources.iter().any(|allowed| WildMatch::new(allowed).matches(repo))
    {
        return Err(format!("`{file}` of `{repo}` is not among `download_sources` under [visual]").into());
    }
    let models =
        settings.models_dir.as_ref().ok_or("`models_dir` under [visual] must name ComfyUI's folder of models")?;
    let (folder, name) = (folder_of(capability), file.rsplit('/').next().unwrap_or_default());
    let (place, handle) = (
        studio.project.resolve(&models.join(folder).to_string_lossy())?,
        json!({"capability": capability, "folder": folder, "name": name}),
    );
    let (target, cannot_write) = (place.join(name), FileError::cannot("write into", &place));
    if target.exists() {
        let present = tokio::task::spawn_blocking(move || hash_of(&target)).await.ok().and_then(Result::ok);
        return present
            .filter(|hash| hash.eq_ignore_ascii_case(wanted))
            .map(|_| handle)
            .ok_or_else(|| format!("another file is installed as {name}, and is left as it is").into());
    }
    let hub = std::env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".to_owned());
    let url = if repo.contains("://") {
        format!("{}/{file}", repo.trim_end_matches('/'))
    } else {
        format!("{}/{repo}/resolve/main/{file}", hub.trim_end_matches('/'))
    };
    let failed = |error: reqwest::Error| format!("cannot download {name}: {}", root_cause(&error.without_url()));
    let mut response = http::client(Purpose::Download)?
        .get(url)
        .send()
        .await
        .and_then(reqwest::Response::error_for_status)
        .map_err(failed)?;
    let unfinished = Unfinished(place.join(format!(".{name}.{}.part", context.info.file_name())));
    let mut out =
        std::fs::create_dir_all(&place).and_then(|()| std::fs::File::create(&unfinished.0)).map_err(cannot_write)?;
    let (total, mut hasher, mut done) = (response.content_length().map(|length| length as f64), Sha256::new(), 0);
    while let Some(chunk) = response.chunk().await.map_err(failed)? {
        out.write_all(&chunk).map_err(cannot_write)?;
        hasher.update(&chunk);
        if done >> 22 != (done + chunk.len()) >> 22 || done == 0 {
            context.attempt.report_progress((done + chunk.len()) as f64, total, Some(name.to_owned()));
        }
        done += chunk.len();
    }
    let hash = hex(&hasher.finalize());
    if !hash.eq_ignore_ascii_case(wanted) {
        return Err(format!("the SHA-256 of {name} is {hash}, not {wanted}, so it was not kept").into());
    }
    out.sync_all().and_then(|()| std::fs::rename(&unfinished.0, &target)).map_err(cannot_write)?;
    Ok(handle)
}
