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

fn folder_of(capability: &str) -> &'static str {
    FOLDERS
        .iter()
        .find(|(word, _)| capability.to_lowercase().contains(word))
        .map_or("checkpoints", |(_, folder)| folder)
}

pub(super) async fn resolve(studio: &Studio, capability: &str, name: Option<&str>) -> Result<Value, CallError> {
    let (folder, lower) = (folder_of(capability), capability.to_lowercase());
    let is_skill = studio.templates.iter().any(|template| template.skill == capability)
        || ["checkpoint", "txt2img", "img2img", "generate", "inpaint"].contains(&lower.as_str());
    let like_itself = format!("*{lower}*");
    let globs: Vec<&str> = match name.or(studio.settings.checkpoint.as_deref().filter(|_| is_skill)) {
        Some(named) => vec![named],
        None if lower.contains("flux") => vec!["*flux*"],
        None if lower.contains("xl") => vec!["*xl*"],
        // No model was asked for by name, so any will do; the templates are made for SDXL.
        None if is_skill => vec!["*xl*base*", "*xl*", "*"],
        None if folder != "checkpoints" => vec!["*"],
        None => vec![&like_itself],
    };
    let installed = Comfy::of(&studio.settings).models(folder).await?;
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
            let sources = &studio.settings.download_sources;
            let remedy = if studio.settings.allow_model_download && !sources.is_empty() {
                format!("; model_download may fetch one from {}", sources.join(", "))
            } else {
                String::new()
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
