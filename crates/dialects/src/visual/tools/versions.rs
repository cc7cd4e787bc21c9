//! `checkpoint`: versions of an image or a workflow, kept in the state folder.

use planwright_core::digest::digest_of;
use planwright_tools::call::{CallError, CallInfo};
use planwright_tools::files;
use serde_json::{Value, json};

use super::Studio;

pub(super) fn run(studio: &Studio, mut args: Value, info: &CallInfo) -> Result<Value, CallError> {
    let (folder, session) =
        (studio.state.join("versions"), args["session_id"].as_str().unwrap_or("default").to_owned());
    let write = |name: &str, bytes: &[u8]| {
        files::write_whole(&folder.join(name), bytes)
            .map_err(|error| CallError::Failed(format!("cannot keep the version: {}", files::cause(&error))))
    };
    let latest = format!("latest-{}", files::safe_name(&session));
    if let Some(wanted) = args["restore"].as_str() {
        let name = if wanted == "latest" { latest } else { files::safe_name(wanted) };
        let stored = std::fs::read(folder.join(format!("{name}.json")))
            .ok()
            .and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
        let mut version = stored.ok_or_else(|| format!("there is no version `{wanted}` of the session `{session}`"))?;
        if let Some(image) = version["image"].as_str() {
            let bytes =
                files::read_bytes(&folder.join(files::safe_name(version["version_id"].as_str().unwrap_or_default())))?;
            let name = format!(
                "{}.{}",
                info.file_name(),
                files::safe_name(&image.rsplit('.').next().unwrap_or_default().to_lowercase())
            );
            let restored = studio.save_output(&info.run, &name, &bytes)?;
            (version["image"], version["files"]) = (json!(restored), json!([restored]));
        }
        return Ok(version);
    }
    if args["image"].is_null() && args["workflow_data"].is_null() {
        return Err("there is nothing to save; give `image` or `workflow_data`, or `restore`".into());
    }
    // The same call makes the same version, so it may be repeated after a crash.
    let id = format!("v-{}", &digest_of(json!([info.run, info.file_name(), args]))[..10]);
    args["image"].as_str().map(|image| write(&id, &studio.read_input(image)?)).transpose()?;
    (args["version_id"], args["created_at"]) = (json!(id), jiff::Timestamp::now().to_string().into());
    [id, latest].iter().try_for_each(|name| write(&format!("{name}.json"), args.to_string().as_bytes()))?;
    Ok(args)
}
