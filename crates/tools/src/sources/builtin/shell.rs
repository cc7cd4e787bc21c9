//! `shell_command`.

use planwright_core::limits::OUTPUT_BYTES;
use planwright_core::output::Output;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::project::Project;
use crate::call::{CallContext, CallError, CallResult};
use crate::process::{self, Ending};

#[derive(Deserialize)]
pub(super) struct Args {
    exec: Option<String>,
    argv: Option<Vec<String>>,
    stdin: Option<String>,
    #[serde(default)]
    cwd: String,
    ok_codes: Option<Vec<i32>>,
}

pub(super) async fn run(project: &Project, args: Args, passed_env: &[String], stop: &CancellationToken) -> CallResult {
    let argv = args.argv.or(args.exec.as_deref().map(process::shell)).unwrap_or_default();
    let (program, words) = argv.split_first().ok_or_else(|| "there is no command to run".to_owned())?;
    let cwd = project.admit(&args.cwd)?;
    if !cwd.is_dir() {
        return Err(format!("`{}` is not a folder", args.cwd).into());
    }
    let mut command = process::command(program, passed_env);
    let ending =
        process::run(command.args(words).current_dir(cwd), args.stdin.unwrap_or_default(), OUTPUT_BYTES, stop).await;
    match ending.map_err(|error| format!("cannot run `{program}`: {}", crate::files::cause(&error)))? {
        Ending::Stopped => Err(CallContext::stopped()),
        Ending::WantedTheTerminal => Err(CallError::Unknown(
            "the command was stopped, because it asked at the terminal, which a step cannot do".to_owned(),
        )),
        Ending::TooMuchOutput => Err(CallError::Unknown(format!(
            "the command was stopped: its output is over the limit of {} MiB",
            OUTPUT_BYTES >> 20
        ))),
        Ending::Exited { status, stdout, stderr, is_text } => {
            let code = process::shell_status(status).unwrap_or(-1);
            if args.ok_codes.unwrap_or(vec![0]).contains(&code) {
                let not_text =
                    "the command succeeded, but its output is not text and cannot be passed on; send it to a file";
                return is_text
                    .then(|| Output::from_text(stdout))
                    .ok_or_else(|| CallError::Unknown(not_text.to_owned()));
            }
            // Test runners report on standard output.
            let said = [process::last_lines(&stdout), stderr].join("\n");
            let summary_of = |ending: String| {
                format!("the command {ending}: {}", said.trim()).trim_end_matches([':', ' ']).to_owned()
            };
            Err(match process::ending_signal(status) {
                // It had no say in where it stopped, so any part of its work may be done.
                Some(signal) => CallError::Unknown(summary_of(format!("was ended by signal {signal} (status {code})"))),
                None => CallError::Failed(summary_of(format!("exited with status {code}"))),
            })
        }
    }
}
