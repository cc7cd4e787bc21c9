//! Joins the dialect to the product.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, Subcommand};
use planwright_app::settings::Section;
use planwright_app::{Activity, Claiming, Config, Error, Extension, Front, Presentation, Supervisor, Workspace};
use planwright_core::catalog::Catalog;
use planwright_frontend::cli::RetryArgs;
use planwright_frontend::http::Server;
use planwright_frontend::{ClientEdit, Dialect, Invocation, PlanFormat, Planned};
use planwright_models::chat::Model;
use planwright_tools::sources::SourceOpener;
use serde_json::Value;
use utoipa_axum::router::OpenApiRouter;

use super::args::{CodeCommand, TaskRetryArgs};
use super::tools::watching::Work;
use super::tools::{self, Settings};
use super::{commands, hook, mcp_tools, planning, routes, run_commands, run_routes, runs, view};

const COMMAND: &str = "code";
const HOOK: &str = "hook";
const RETRY: &str = "retry";
const AFTER_A_TASK: &[(&str, &str)] = &[
    ("code logs RUN STEP", "shows what its agent and its check printed"),
    ("code diff RUN STEP", "shows its work so far"),
    ("retry RUN --step STEP --note WORDS", "goes on from that work; --agent names another agent"),
    ("code finish RUN STEP", "checks and merges what you have finished in its worktree"),
    ("code drop RUN STEP", "goes on without it"),
];
const AFTER_THE_LAST_CHECK: &[(&str, &str)] = &[
    ("code logs RUN STEP", "shows what the check printed"),
    ("code add RUN --title TITLE --prompt WORDS", "adds a task that puts it right"),
];

pub struct Coding;

#[async_trait::async_trait]
impl Extension for Coding {
    fn section(&self) -> Option<Section> {
        Some(Section::of::<Settings>())
    }

    fn source_opener(
        &self,
        config: &Config,
        _: &dyn Fn(&str) -> Result<Arc<Model>, Error>,
        _: &Front,
    ) -> Option<Arc<dyn SourceOpener>> {
        Some(Arc::new(Settings::of(config)))
    }

    fn presentation(&self, tool: &str) -> Option<Presentation> {
        let advice = "Its tasks wait for an agent. Call claim_task, do the work, then call finish_task.";
        let claiming = Some(Claiming { command: "planwright code claim", advice });
        let usual = Presentation::default();
        match tool {
            tools::TASK => {
                Some(Presentation { shows_binding: true, claiming, is_task: true, ways_on: AFTER_A_TASK, ..usual })
            }
            tools::END => Some(Presentation { sums_up: true, ways_on: AFTER_THE_LAST_CHECK, ..usual }),
            _ => None,
        }
    }

    fn activity(&self, run: &str, step: &str, is_running: bool) -> Option<Activity> {
        Some(Work::of(run, step, is_running)?.activity())
    }

    async fn forget_run(&self, project: &Path, run: &str) -> Result<(), Error> {
        tools::remove_work(project, run).await.map_err(runs::broken)
    }
}

#[async_trait::async_trait(?Send)]
impl Dialect for Coding {
    fn plan_format(&self) -> Option<PlanFormat> {
        Some(PlanFormat { name: "coding", about: "Faction OS's tasks for coding agents", takes_tools: false })
    }

    async fn plan(&self, workspace: &Workspace, request: &str, _: Option<Arc<Catalog>>) -> Result<Planned, Error> {
        let plan = planning::plan_feature(workspace, request).await?;
        Ok(Planned { json: plan.to_json(), text: view::feature(&plan) })
    }

    fn add_commands(&self, cli: Command) -> Command {
        let own = CodeCommand::augment_subcommands(Command::new(COMMAND))
            .about("Split a feature into tasks, and have coding agents build them")
            .after_help("Example:\n  planwright code run \"export the orders as CSV\" --agent claude");
        let help = "Instead, register `code hook` with Claude Code, which plans long prompts";
        let hook =
            Arg::new(HOOK).long(HOOK).action(ArgAction::SetTrue).conflicts_with("force").display_order(0).help(help);
        cli.subcommand(own.subcommand_required(true).arg_required_else_help(true))
            .mut_subcommand("init", |init| init.arg(hook))
            .mut_subcommand(RETRY, TaskRetryArgs::augment_args)
    }

    fn invocation(&self, name: &str, matches: &ArgMatches) -> Result<Option<Invocation>, clap::Error> {
        if name == RETRY {
            let (args, given) = (RetryArgs::from_arg_matches(matches)?, TaskRetryArgs::from_arg_matches(matches)?);
            let is_ours = given.note.is_some() || given.agent.is_some();
            return Ok(
                is_ours.then(|| Invocation::of(async move |context| run_commands::retry(context, args, given).await))
            );
        }
        let command = (name == COMMAND).then(|| CodeCommand::from_arg_matches(matches)).transpose()?;
        Ok(command.map(|command| Invocation {
            never_fails: matches!(command, CodeCommand::Hook),
            ..Invocation::of(async move |context| commands::code(context, command).await)
        }))
    }

    /// To its client, exit status 2 from a hook means that the prompt is blocked.
    fn forgives(&self, words: &[OsString]) -> bool {
        words.windows(2).any(|pair| pair[0] == COMMAND && pair[1] == HOOK)
    }

    fn client_edit(&self, init: &ArgMatches, program: &str) -> Option<ClientEdit> {
        let line = format!("{program} {COMMAND} {HOOK}");
        let rewrite = Box::new(move |text: &str| hook::with_hook(text, &line));
        init.get_flag(HOOK).then_some(ClientEdit {
            purpose: "have long prompts planned",
            file: ".claude/settings.json",
            rewrite,
        })
    }

    fn routes(&self, _: &Server) -> OpenApiRouter<Server> {
        routes::routes().merge(run_routes::routes())
    }

    fn mcp_tools(&self) -> Vec<Value> {
        serde_json::from_str(include_str!("mcp_tools.json")).unwrap_or_default()
    }

    async fn call_mcp_tool(&self, supervisor: &Arc<Supervisor>, name: &str, args: &Value) -> Result<Value, Error> {
        mcp_tools::call(supervisor, name, args).await
    }
}
