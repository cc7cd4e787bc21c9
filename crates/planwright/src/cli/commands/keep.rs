//! `save`, `export` and `prune`.

use planwright_app::Error;
use planwright_app::runs::saving::{self, Offer};
use planwright_app::runs::{exporting, pruning};
use planwright_core::document::to_yaml;
use planwright_core::text::{count, suggest};
use planwright_frontend::cli::{Context, Exit, write_file};
use planwright_frontend::view::safe;
use serde_json::json;

use crate::cli::args::{PruneArgs, SaveArgs};

pub fn save(context: &Context, args: &SaveArgs) -> Result<Exit, Error> {
    let (workspace, terminal) = (context.workspace_without_settings()?, &context.terminal);
    if let Some(file) = args.file.as_ref().filter(|file| file.exists() && !args.force) {
        return Err(Error::bad_input(format!("{} already exists; --force replaces it", file.display())));
    }
    let run = workspace.runs.find(&args.run)?;
    let (draft, mut offers) = saving::plan_to_save(&workspace, &run)?;
    if let Some(unknown) = args.only.iter().find(|name| offers.iter().all(|offer| offer.name != **name)) {
        return Err(Error::bad_input(format!(
            "no value would be the input `{unknown}`; {}",
            suggest(unknown, "values", offers.iter().map(|offer| offer.name.as_str()))
        )));
    }
    let asks = |offer: &Offer| {
        terminal.confirm(&safe::line(&format!("Make {} the input `{}`?", offer.value, offer.name))).unwrap_or(true)
    };
    offers.retain(|offer| {
        !args.no_inputs && if args.only.is_empty() { asks(offer) } else { args.only.contains(&offer.name) }
    });
    let (plan, name) = (
        saving::with_inputs(draft, offers),
        args.file.as_ref().map_or("FILE".to_owned(), |file| safe::word(&file.to_string_lossy())),
    );
    let sources: String =
        saving::sources_of(&workspace, &run)?.iter().map(|source| format!(" --tools {}", safe::word(source))).collect();
    let (usage, inputs) = (
        format!("planwright run --plan {name}{sources}"),
        plan["inputs"].as_object().into_iter().flatten().map(|(name, _)| name.as_str()).collect::<Vec<_>>(),
    );
    let text = format!("# {usage}\n{}", to_yaml(&plan));
    match &args.file {
        None if terminal.json => terminal.print_json(&plan),
        None => terminal.print_data(&text),
        Some(file) => {
            write_file(
                file,
                &if file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json")) {
                    format!("{plan:#}\n")
                } else {
                    text
                },
            )?;
            let listed = if inputs.is_empty() {
                String::new()
            } else {
                format!(", with the inputs {}", safe::line(&inputs.join(", ")))
            };
            terminal.result(&json!({"file": file, "inputs": inputs}), || format!("Wrote {name}{listed}.\n  {usage}\n"));
        }
    }
    Ok(Exit::Done)
}

pub fn export(context: &Context, id: &str) -> Result<Exit, Error> {
    let workspace = context.workspace_without_settings()?;
    context.terminal.print_data(&format!("{:#}\n", exporting::export(&workspace, &workspace.runs.find(id)?)?));
    Ok(Exit::Done)
}

pub async fn prune(context: &Context, args: &PruneArgs) -> Result<Exit, Error> {
    let pruned = pruning::prune(
        &context.workspace_without_settings()?,
        &args.choice.filter(None),
        args.keep.unwrap_or(0),
        args.dry_run,
    )
    .await?;
    let ids: Vec<&String> = pruned.iter().map(|run| &run.id).collect();
    context.terminal.result(&json!({"pruned": ids, "dry_run": args.dry_run}), || {
        let lines: String = pruned
            .iter()
            .take(20)
            .map(|run| format!("{}  {}\n", run.id, planwright_frontend::view::safe::line(&run.title)))
            .collect();
        let more = if pruned.len() > 20 { "... and more; --json lists all\n" } else { "" };
        format!(
            "{lines}{more}{} {}, with any worktrees.\n",
            if args.dry_run { "Would remove" } else { "Removed" },
            count(ids.len(), "run")
        )
    });
    Ok(Exit::Done)
}
