//! Live MCP servers, started when they are first needed.

mod cache;
mod calling;
mod clients;
mod config;
mod connection;
mod entry;
mod error;
mod http;
mod launch;
mod listener;
pub mod login;
mod names;
mod packing;
mod places;
mod result;
mod sanitize;
mod server;
mod summary;

use std::path::Path;

use serde_json::Value;

use super::SourceContext;

pub(super) use calling::AsListed;
pub use clients::{client_configurations, server_names};
pub(super) use config::is_configuration;
pub(super) use connection::Listing;
pub(super) use places::names_project;
pub use server::Server;

/// `None` if the document is no client configuration. `place` says where a pointer is in its file.
pub(super) fn servers_in(
    value: &Value,
    path: &Path,
    place: &dyn Fn(&str) -> String,
    context: &SourceContext,
) -> Option<Result<Vec<Server>, entry::Fault>> {
    let folder = path.parent().unwrap_or(path);
    let in_editor_folder = folder.file_name().is_some_and(|name| name == ".vscode" || name == ".cursor");
    let owner = folder.parent().filter(|owner| in_editor_folder && *owner != crate::system::home_folder());
    let server = |(name, entry): (String, Result<_, entry::Fault>)| match entry {
        Ok(entry) => Server::new(entry, owner.unwrap_or(&context.project), context),
        Err((pointer, cause)) => Server::broken(&name, format!("{}: {cause}", place(&pointer)), context),
    };
    Some(config::entries_in(value, &context.project)?.map(|entries| entries.into_iter().map(server).collect()))
}
