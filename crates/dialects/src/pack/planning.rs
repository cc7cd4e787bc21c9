//! Joins the pack dialect to the planner.

use std::sync::Arc;

use planwright_app::planning::{PlanOptions, admit};
use planwright_app::{BUILTIN_PLANNER, Error, Kind, Workspace};
use planwright_core::catalog::Catalog;
use planwright_core::plan::{Draft, Gap, Provenance};
use planwright_planner::MOST_CLAUSES;
use planwright_tools::sources::{jq, model};

use super::{chaining, demote};
use crate::pack;

/// The client runs the steps, and it has neither our model steps nor our `jq`.
fn dispatchable(tools: &Catalog, admits: fn(&str) -> bool) -> Catalog {
    let mut packs = Catalog::default();
    let usable = tools.tools().filter(|tool| ![jq::SOURCE, model::SOURCE].contains(&tool.source.as_str()));
    usable.filter(|tool| admits(&tool.name)).for_each(|tool| drop(packs.add((**tool).clone())));
    packs
}

/// The user's tools if any are named, or else the example.
async fn pack_catalog(workspace: &Workspace) -> Result<Arc<Catalog>, Error> {
    workspace
        .tools
        .derived_catalog("packs", |sources| {
            if workspace.config.options.tools.is_empty() && workspace.config.settings.locations().is_empty() {
                return workspace
                    .tools
                    .inline_catalog(&serde_json::from_str(pack::EXAMPLE_CATALOG).unwrap_or_default())
                    .map(|example| dispatchable(&example, |_| true));
            }
            Ok(dispatchable(sources, |name| !pack::is_recursive(name)))
        })
        .await
}

pub async fn plan_pack(
    workspace: &Workspace,
    input: &pack::Input,
    own: Option<Arc<Catalog>>,
) -> Result<pack::Output, Error> {
    let model = Some(input.model.trim()).filter(|name| *name != pack::BUILTIN_MODEL).unwrap_or(BUILTIN_PLANNER);
    workspace
        .models
        .admit(model)
        .map_err(|error| Error::bad_input(format!("{error}; `{}` needs no key", pack::BUILTIN_MODEL)))?;
    let catalog = match own {
        Some(own) => Arc::new(dispatchable(&own, |_| true)),
        None => pack_catalog(workspace).await?,
    };
    let policy = &workspace.config.settings.policy;
    if model == BUILTIN_PLANNER && chaining::is_schemaless(&catalog) {
        admit(&input.user_intent)?;
        workspace.host.refuse_secrets(&input.user_intent, "the request")?;
        let planner = workspace.planning.ready(Some(catalog.clone())).await?.planner;
        let links = planner.chain(&input.user_intent, &chaining::declared);
        let links =
            links.map_err(|_| Error::bad_input(format!("the request has over the limit of {MOST_CLAUSES} clauses")))?;
        let mut entries = links.into_iter().map(chaining::entry).collect();
        while !demote::settle(&mut entries, &catalog, policy) {}
        let made_by = Provenance { fallback: workspace.indexer.keywords_only(), ..Provenance::new(BUILTIN_PLANNER) };
        return Ok(pack::Output::of_entries(input, &entries, made_by, None, &catalog));
    }
    let (budget, most_room) = (pack::Budget::of(model, &catalog), Some(input.max_tokens));
    let hints = input.context.as_ref().map(|context| workspace.host.secrets.hide(&context.to_string()));
    let adjust = move |options: &mut planwright_planner::model::Options| {
        options.catalog_tokens.get_or_insert(budget.tokens);
        (options.most_tools, options.most_room, options.hints, options.unchecked) =
            (Some(budget.tools), most_room, hints.clone(), true);
    };
    let planning = PlanOptions {
        catalog: Some(catalog.clone()),
        model: Some(model.to_owned()),
        adjust: Some(Arc::new(adjust)),
        no_fallback: true,
    };
    let draft = match workspace.planning.draft(&input.user_intent, &planning).await {
        Ok((draft, ..)) => draft,
        Err(error) if error.kind() == Kind::NoMatch => {
            let mut gaps = error.gaps().to_vec();
            let whole = Gap { text: input.user_intent.clone(), reason: "no tool fits".to_owned(), closest: Vec::new() };
            gaps.extend(gaps.is_empty().then_some(whole));
            Draft::new(&input.user_intent, Provenance::new(BUILTIN_PLANNER), Vec::new(), gaps)
        }
        Err(error) => return Err(error),
    };
    Ok(pack::Output::of(input, draft, &catalog, policy))
}
