//! Saved plans as tools of the MCP server, so that an agent does a whole errand in one call.

use planwright_app::{Error, Kind, Workspace};
use planwright_core::check::tools_reached;
use planwright_core::plan::{Draft, Expr, Provenance, Step};
use planwright_core::text::suggest;
use planwright_core::tool::Effect;
use planwright_tools::sources::Freshness;
use serde_json::{Value, json};

/// The longest name that every client takes.
const LONGEST_NAME: usize = 64;

pub(super) struct Exposed {
    /// The saved plan's own name, which the definition has in a tamer form if it must.
    plan: String,
    pub definition: Value,
}

impl Exposed {
    /// A plan of one step, so that the policy's rules about the saved plan's name hold.
    pub fn call(&self, args: &Value) -> Draft {
        let args =
            args.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), Expr::Literal(value.clone())));
        let step = Step {
            id: "plan".to_owned(),
            tool: self.plan.clone(),
            args: Expr::Object(args.collect()),
            ..Step::default()
        };
        Draft::new(format!("Run the saved plan {}", self.plan), Provenance::new("caller"), vec![step], Vec::new())
    }
}

/// `own` are the definitions of the server's other tools. An error names a plan that cannot be exposed.
pub(super) async fn all(workspace: &Workspace, own: &[Value]) -> Result<Vec<Exposed>, Error> {
    let names = &workspace.config.settings.mcp.expose;
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let (catalog, mut found) = (workspace.tools.catalog(Freshness::Cached).await?, Vec::<Exposed>::new());
    for name in names.iter().collect::<indexmap::IndexSet<_>>() {
        let bad =
            |cause: String| Error::new(Kind::BadSettings, format!("`expose` under [mcp] names `{name}`, {cause}"));
        let Some((tool, draft)) = catalog.get(name).and_then(|tool| Some((tool, tool.steps_of.as_deref()?))) else {
            let saved = catalog.tools().filter(|tool| tool.steps_of.is_some()).map(|tool| tool.name.as_str());
            return Err(bad(format!(
                "which is no saved plan among the tool sources; {}",
                suggest(name, "saved plans", saved)
            )));
        };
        let tame = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
        let listed: String = name.chars().map(tame).take(LONGEST_NAME).collect();
        if own.iter().chain(found.iter().map(|other| &other.definition)).any(|other| other["name"] == listed) {
            return Err(bad(format!("but the server has a tool `{listed}` already; rename the plan's file")));
        }
        let reached = tools_reached(draft, &catalog);
        let tools = || {
            reached.iter().map(|name| catalog.get(name)).filter(|tool| tool.is_none_or(|tool| tool.steps_of.is_none()))
        };
        // A tool that is missing today may do anything.
        let effect =
            tools().map(|tool| tool.map_or(Effect::Destructive, |tool| tool.effect())).max().unwrap_or(Effect::Reads);
        let is_undeclared = tools().flatten().any(|tool| tool.declared_effect.is_none());
        let annotations = json!({
            "readOnlyHint": effect == Effect::Reads,
            "destructiveHint": effect == Effect::Destructive || is_undeclared,
            "idempotentHint": effect == Effect::Reads,
        });
        let definition = json!({"name": listed, "description": tool.description, "inputSchema": tool.input_schema, "annotations": annotations});
        found.push(Exposed { plan: name.clone(), definition });
    }
    Ok(found)
}
