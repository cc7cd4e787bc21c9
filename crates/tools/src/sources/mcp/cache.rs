//! Tool lists kept between commands, so that planning starts no server. A run always compares with the live list.

use std::path::PathBuf;
use std::time::Duration;

use planwright_core::digest::digest_of;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::launch::Launch;
use crate::{files, system};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Cached {
    Tools(Vec<Value>),
    /// From a server that says how long its list holds.
    ToolsFor(Vec<Value>, Duration),
    /// The server did not answer, which is too slow to find out again at every command.
    Silence,
}

fn path_of(launch: &Launch) -> PathBuf {
    system::cache_folder().join("tool-lists").join(format!("{}.json", &digest_of(json!(launch))[..32]))
}

pub(super) fn read(launch: &Launch) -> Option<Cached> {
    let path = path_of(launch);
    let age = std::fs::metadata(&path).ok()?.modified().ok()?.elapsed().ok()?;
    let cached = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
    let lifetime = match cached {
        Cached::Tools(_) => Duration::from_hours(24),
        Cached::ToolsFor(_, lifetime) => lifetime.min(Duration::from_hours(24)),
        Cached::Silence => Duration::from_mins(5),
    };
    (age < lifetime).then_some(cached)
}

pub(super) fn write(launch: &Launch, cached: &Cached) {
    // Without a cache, commands are slower and no less right.
    let _ = files::write_whole(&path_of(launch), json!(cached).to_string().as_bytes());
}
