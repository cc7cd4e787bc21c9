//! `plan`.

use std::path::Path;
use std::sync::Arc;

use planwright_core::catalog::Catalog;
use planwright_core::check::Plan;
use planwright_dialects::pack;
use serde_json::{Value, json};

use super::{batch, write_file};
use crate::cli::args::{Dialect, Format, PlanArgs};
use crate::cli::{Context, Exit};
use crate::error::Error;
use crate::service::{Planning, Proposal, Proposing, Service, Turn};
use crate::view::{self, diagram};

pub async fn plan(context: &Context, args: PlanArgs) -> Result<Exit, Error> {
    let (service, request) = (context.service()?, args.request.join(" "));
    let result = match &args.batch {
        Some(file) => {
            let answer =
                async |service: &Service, request: &str, catalog| Ok(shaped(service, &args, request, catalog).await?.0);
            batch::each_line(context, &service, file, answer).await
        }
        None if args.dialect == Dialect::Native => {
            service.plan(&request).await.and_then(|proposal| print(context, &args, &proposal))
        }
        None => shaped(&service, &args, &request, None).await.and_then(|(shape, text)| {
            args.out.iter().try_for_each(|path| write_file(path, &format!("{shape:#}\n")))?;
            context.terminal.result(&shape, || text);
            Ok(Exit::Done)
        }),
    };
    service.close().await;
    result
}

/// The plan in its dialect's own shape, and as text where that is not the native plan's.
async fn shaped(
    service: &Service,
    args: &PlanArgs,
    request: &str,
    catalog: Option<Arc<Catalog>>,
) -> Result<(Value, String), Error> {
    if catalog.is_some() && !matches!(args.dialect, Dialect::Native | Dialect::Pack) {
        return Err(Error::bad_input("this dialect plans over its own catalog, so a line cannot have `tools`"));
    }
    Ok(match args.dialect {
        Dialect::Native => (
            service.plan_with(request, Planning { catalog, ..Planning::default() }).await?.to_json(args.explain),
            String::new(),
        ),
        Dialect::Visual => {
            let (service, input) =
                (service.for_visual()?, Proposing { instruction: request.to_owned(), ..Proposing::default() });
            let proposed = service.propose_visual(&input, &service.state_for(&input)?).await;
            service.close().await;
            proposed.map(|envelope| (json!(envelope), view::visual::envelope(&envelope)))?
        }
        Dialect::Coding => {
            let plan = service.plan_feature(request).await?;
            (plan.to_json(), view::coding::feature(&plan))
        }
        Dialect::Roster => match service.decompose(request, true).await? {
            Turn::Clarify(doubt) => {
                (json!({"clarify": doubt.question}), format!("{}\n", view::safe::line(&doubt.question)))
            }
            Turn::Team(team) => (team.to_json(&uuid::Uuid::new_v4().to_string()), view::roster::team(&team)),
        },
        Dialect::Pack => {
            let model =
                Some(service.default_model()).filter(|model| model.contains('/')).unwrap_or(pack::BUILTIN_MODEL);
            let input =
                pack::Input::read(&json!({"user_intent": request, "model": model})).map_err(Error::bad_input)?;
            let output = service.plan_pack(&input, catalog).await?;
            (json!(output), format!("{}\n", view::safe::lines(&output.rewritten_prompt)))
        }
    })
}

fn print(context: &Context, args: &PlanArgs, proposal: &Proposal) -> Result<Exit, Error> {
    let (terminal, plan) = (&context.terminal, &proposal.plan);
    if let Some(path) = &args.out {
        let text = render(plan, args.format.unwrap_or_else(|| format_of(path)), 100);
        write_file(path, &console::strip_ansi_codes(&text))?;
    }
    match args.format.filter(|_| args.out.is_none()).unwrap_or(Format::Text) {
        _ if terminal.json => terminal.print_json(&proposal.to_json(args.explain)),
        Format::Json => terminal.print_data(&format!("{:#}\n", proposal.to_json(args.explain))),
        Format::Text => terminal.print(&render(plan, Format::Text, terminal.width())),
        other => terminal.print_data(&render(plan, other, terminal.width())),
    }
    if args.explain && !terminal.json {
        let text = view::plan::marks(&proposal.marks) + &view::plan::explanations(&proposal.explanations);
        if args.format.is_none_or(|format| format == Format::Text) {
            terminal.print(&text)
        } else {
            terminal.note(&text)
        }
    }
    Ok(Exit::Done)
}

fn format_of(path: &Path) -> Format {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("yaml" | "yml") => Format::Yaml,
        Some("md") => Format::Markdown,
        Some("mmd" | "mermaid") => Format::Mermaid,
        Some("dot" | "gv") => Format::Dot,
        _ => Format::Json,
    }
}

fn render(plan: &Plan, format: Format, width: usize) -> String {
    match format {
        Format::Text => view::plan::checked(plan, &Default::default(), width),
        Format::Json => format!("{:#}\n", json!(plan)),
        Format::Yaml => planwright_core::document::to_yaml(&json!(plan)),
        Format::Mermaid => diagram::mermaid(plan),
        Format::Dot => diagram::dot(plan),
        Format::Markdown => diagram::markdown(plan),
    }
}
