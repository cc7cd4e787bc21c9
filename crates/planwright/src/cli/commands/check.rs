//! `check` and `schema`, and the reading of plan files.

use std::path::Path;

use console::style;
use planwright_app::{Error, Kind};
use planwright_core::diagnostic::{Code, Diagnostic, Diagnostics};
use planwright_core::document::{Document, Source};
use planwright_core::plan::{self, Draft};
use planwright_core::text::count;
use planwright_frontend::cli::{Context, Exit};
use planwright_frontend::view::diagnostics;
use serde_json::{Value, json};

pub struct PlanFile {
    source: Source,
}

impl PlanFile {
    pub fn read(context: &Context, path: &Path) -> Result<(Self, (Draft, Diagnostics)), Error> {
        let (name, bytes) = planwright_frontend::cli::read_file(context, path)?;
        let Document { source, value } = Document::parse(&name, &bytes).map_err(|error| {
            let (line, column) = error.position.unzip();
            let fault = json!({"code": Code::Syntax, "path": "", "message": error.message, "help": "a plan is JSON or YAML", "line": line, "column": column});
            Error::new(Kind::InvalidPlan, error.in_file(&name)).with("errors", [fault]).with("warnings", [(); 0])
        })?;
        Ok((Self { source }, plan::read(&value)))
    }

    fn with_places(&self, faults: &[Diagnostic]) -> Vec<Value> {
        if faults.is_empty() {
            return Vec::new();
        }
        let places = self.source.locate(faults.iter().map(|fault| fault.path.as_str()));
        let placed = faults.iter().zip(places).map(|(fault, place)| {
            let mut fault = json!(fault);
            (fault["line"], fault["column"]) = (place.line.into(), place.column.into());
            fault
        });
        placed.collect()
    }

    /// Shows the checker's faults in the file, and gives the error that sums them up.
    pub fn explain(&self, context: &Context, error: Error) -> Error {
        let Some(faults) = error.diagnostics() else { return error };
        if context.terminal.json {
            let (errors, warnings) = (self.with_places(&faults.errors), self.with_places(&faults.warnings));
            return error.with("file", &self.source.name).with("errors", errors).with("warnings", warnings);
        }
        context.terminal.note(&diagnostics::render(faults, Some(&self.source)));
        Error::new(
            Kind::InvalidPlan,
            format!("{} has {}; nothing was called", self.source.name, count(faults.errors.len(), "fault")),
        )
    }

    pub fn show_warnings(&self, context: &Context, warnings: &[Diagnostic]) {
        context.terminal.note(&diagnostics::render(
            &Diagnostics { errors: Vec::new(), warnings: warnings.to_vec() },
            Some(&self.source),
        ));
    }
}

pub async fn check(context: &Context, path: &Path) -> Result<Exit, Error> {
    let not_ok = |error: Error| error.with("ok", false).with("digest", Value::Null);
    let workspace = context.workspace().map_err(not_ok)?;
    let (file, read) = PlanFile::read(context, path).map_err(not_ok)?;
    let checked = workspace.checker.check(read).await;
    workspace.close().await;
    let plan = checked.map_err(|error| not_ok(file.explain(context, error)))?;
    let digest = workspace.checker.note_digest(&plan);
    if context.terminal.json {
        context.terminal.print_json(
            &json!({"ok": true, "digest": digest, "errors": [], "warnings": file.with_places(plan.warnings())}),
        );
    } else {
        file.show_warnings(context, plan.warnings());
        context.terminal.print(&format!(
            "{} {}, digest {digest}\n",
            style("ok:").green().bold(),
            count(plan.steps().len(), "step")
        ));
    }
    Ok(Exit::Done)
}

pub fn schema(context: &Context) -> Result<Exit, Error> {
    context.terminal.print_data(plan::SCHEMA);
    Ok(Exit::Done)
}
