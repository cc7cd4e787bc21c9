//! `init` and `trust`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use planwright_app::settings::FILE_NAME;
use planwright_app::trust::Claim;
use planwright_app::{Error, FrontEnd, Kind};
use planwright_frontend::cli::{Context, Exit};
use planwright_frontend::view::safe;
use planwright_tools::sources::mcp;
use planwright_tools::{files, system};
use serde_json::json;

use crate::cli::args::InitArgs;

const EXAMPLES: &str = r#"
# [sources.NAME]            # A server's name, a file's stem, or "builtin".
# exclude = ["delete_*"]
# max_calls = 4

# [policy]
# confirm = [{ command = "git push" }]
# deny = ["*__delete_*"]
"#;

fn cannot_record(error: &std::io::Error) -> Error {
    Error::new(
        Kind::StoreFailed,
        format!("cannot change the record of trust in {}: {}", system::config_folder().display(), files::cause(error)),
    )
}

/// Relative to the project or the home folder where it can be, so that the settings can be shared.
fn portable(path: &Path, project: &Path) -> String {
    let in_home = || path.strip_prefix(system::home_folder()).map(|inner| Path::new("~").join(inner));
    path.strip_prefix(project)
        .map(Path::to_owned)
        .or_else(|_| in_home())
        .unwrap_or(path.to_owned())
        .display()
        .to_string()
}

/// Only its tools tell what a server needs, so this starts those that were chosen.
async fn project_arguments(context: &Context) -> Result<BTreeMap<String, BTreeSet<String>>, Error> {
    let workspace = context.workspace_with(|options| (options.tools, options.config) = (Vec::new(), None))?;
    let found = workspace.tools.project_arguments().await;
    workspace.close().await;
    found
}

pub async fn init(context: &Context, args: &InitArgs) -> Result<Exit, Error> {
    let (workspace, terminal) = (context.workspace_without_settings()?, &context.terminal);
    let (project, path) = (workspace.config.project(), workspace.config.project().join(FILE_NAME));
    if path.exists() && !args.force {
        return Err(Error::bad_input(format!(
            "{FILE_NAME} already exists; edit it, or replace it with `planwright init --force`"
        )));
    }
    let (mut tools, mut chosen, mut declined) = (vec!["builtin".to_owned()], Vec::new(), Vec::new());
    for (client, file) in mcp::client_configurations(project) {
        let (shown, chosen_before) = (portable(&file, project), chosen.len());
        let servers = mcp::server_names(&file, project)
            .inspect_err(|cause| terminal.warn(&cause.to_string()))
            .unwrap_or_default();
        for (name, summary) in servers {
            if chosen.contains(&name) || declined.contains(&name) {
                continue;
            }
            let question = safe::line(&format!("Use `{name}` ({summary}) from {client}'s {shown}?")).into_owned();
            // These entries start programs, so without an answer none is taken.
            let is_wanted = args.yes || terminal.confirm(&question).unwrap_or_else(|| {
                terminal.warn(&format!("the server `{name}` of {shown} is left out, as there is no one to ask; `init --force --yes` takes all"));
                false
            });
            if is_wanted { &mut chosen } else { &mut declined }.push(name);
        }
        tools.extend((chosen.len() > chosen_before).then_some(shown));
    }
    tools.extend(context.global.tools.iter().filter(|source| !tools.contains(source)).cloned().collect::<Vec<_>>());

    let mut text = format!(
        "# Where tools come from: MCP configurations, OpenAPI documents, skills, or \"builtin\".\ntools = {}\n",
        toml::Value::from(tools.clone())
    );
    for name in declined.iter().filter(|_| !chosen.is_empty()) {
        text += &format!("\n[sources.{}]\nenabled = false\n", json!(name));
    }
    let save = |text: &str| {
        files::write_whole(&path, format!("{text}{EXAMPLES}").as_bytes())
            .map_err(|error| Error::bad_input(format!("cannot write {FILE_NAME}: {}", files::cause(&error))))?;
        Claim::settings(&workspace.config.read_file(&path)?).trust().map_err(|error| cannot_record(&error))
    };
    save(&text)?;
    let found = project_arguments(context).await.inspect_err(|error| terminal.warn(&error.to_string()));
    for (server, names) in found.unwrap_or_default() {
        let args = toml::Value::Table(names.into_iter().map(|name| (name, ".".into())).collect());
        text += &format!("\n[sources.{}]\nargs = {args}  # This project, for every tool.\n", json!(server));
        save(&text)?;
    }
    terminal.result(&json!({"file": FILE_NAME, "tools": tools, "servers": chosen}), || {
        let servers =
            if chosen.is_empty() { String::new() } else { format!(" and {}", safe::line(&chosen.join(", "))) };
        format!("Wrote {FILE_NAME} with the built-in tools{servers}. `planwright doctor` tries them.\n")
    });
    Ok(Exit::Done)
}

pub fn trust(context: &Context, revoke: bool) -> Result<Exit, Error> {
    let workspace = context.workspace_without_settings()?;
    let (settings, state) =
        (workspace.config.project().join(FILE_NAME), workspace.config.project().join(".planwright"));
    let mut claims = Vec::new();
    if settings.exists() {
        claims.push((FILE_NAME, Claim::settings(&workspace.config.read_file(&settings)?)));
    }
    claims.extend(state.exists().then(|| (".planwright", Claim::state(&state))));
    if claims.is_empty() {
        return Err(Error::new(Kind::NotFound, format!("there is no {FILE_NAME} or .planwright here")));
    }
    for (_, claim) in claims.iter().filter(|(_, claim)| claim.is_trusted() == revoke) {
        if revoke { claim.revoke() } else { claim.trust() }.map_err(|error| cannot_record(&error))?;
    }
    let names: Vec<&str> = claims.iter().map(|(name, _)| *name).collect();
    context.terminal.result(&json!({"trusted": !revoke, "files": names}), || {
        format!("{}: {}\n", if revoke { "No longer trusted" } else { "Trusted" }, names.join(", "))
    });
    Ok(Exit::Done)
}
