//! Hands filters to warm child processes, and says what became of a child that died.

use std::io;
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use parking_lot::Mutex;
use planwright_core::arguments::Arguments;
use planwright_core::data::Data;
use planwright_core::json::quoted;
use planwright_core::limits::{FILTER_MEMORY, OUTPUT_BYTES};
use planwright_core::output::Output;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};

use super::program::ANSWER;
use super::{AT_ONCE, child};
use crate::call::{CallContext, CallError, CallResult, Caller, Failure};
use crate::memory;
use crate::process::{self, Group, Tail};

/// A child that has worked for longer may hold much memory, and starting another costs little beside that work.
const LIGHT_WORK: Duration = Duration::from_millis(100);
const NO_HOST: &str = "`jq` steps need `planwright` on the PATH, or a program that calls `planwright::host_filters()`";

#[derive(Debug, thiserror::Error)]
enum WorkerError {
    #[error("{NO_HOST}")]
    NoHost,
    #[error("the `planwright` on the PATH is of another release; {NO_HOST}")]
    OtherRelease,
    #[error("cannot start a process for the filter: {0}")]
    CannotStart(io::Error),
    #[error("the filter recurses too deeply")]
    TooDeep,
    #[error("the filter needs more than its {} MiB of memory", FILTER_MEMORY >> 20)]
    OutOfMemory,
    #[error("the filter had not ended, and was stopped")]
    Stopped,
    #[error("{}", format!("the process that ran the filter died. {stderr}").trim())]
    Died { stderr: String },
}

impl Failure for WorkerError {}

#[derive(Default)]
pub struct Pool {
    idle: Mutex<Vec<Worker>>,
}

/// Dropping it kills the child.
struct Worker {
    group: Group,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    stderr: Tail,
}

impl Worker {
    fn start() -> io::Result<Self> {
        let mut command = process::command(child::program(), &[]);
        command.arg(child::ARGUMENT).env_clear();
        command.envs(["PATH", "TZ", "TZDIR"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        let mut group = Group::spawn(&mut command)?;
        let (requests, replies) =
            group.child.stdin.take().zip(group.child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { stderr: Tail::of(group.child.stderr.take()), group, requests, replies: BufReader::new(replies) })
    }

    async fn ask(&mut self, request: Vec<u8>) -> io::Result<Result<Data, CallError>> {
        self.requests.write_all(&request).await?;
        drop(request);
        let (kind, length) = (self.replies.read_u8().await?, self.replies.read_u64().await?);
        if length > OUTPUT_BYTES as u64 + 2 {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut reply = vec![0; length as usize];
        self.replies.read_exact(&mut reply).await?;
        Ok(match kind {
            child::RESULT => Ok(Data::parse_own(String::from_utf8(reply).map_err(io::Error::other)?)?),
            child::QUESTION => Err(CallError::asks(String::from_utf8_lossy(&reply))),
            _ => Err(String::from_utf8_lossy(&reply).into_owned().into()),
        })
    }

    /// Rust's runtime names the limit that was hit, just before it aborts.
    async fn cause_of_death(self) -> WorkerError {
        self.group.stop(LIGHT_WORK).await;
        let said = self.stderr.text().await;
        if said.contains("overflowed its stack") {
            WorkerError::TooDeep
        } else if said.contains("memory allocation") || said.contains("capacity overflow") {
            WorkerError::OutOfMemory
        } else if said.contains(child::ARGUMENT) {
            WorkerError::OtherRelease
        } else {
            WorkerError::Died { stderr: said }
        }
    }
}

impl Pool {
    fn worker(&self) -> Result<Worker, WorkerError> {
        while let Some(mut worker) = self.idle.lock().pop() {
            if matches!(worker.group.child.try_wait(), Ok(None)) {
                return Ok(worker);
            }
        }
        Worker::start().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => WorkerError::NoHost,
            _ => WorkerError::CannotStart(error),
        })
    }
}

/// The arguments as JSON, after their length.
fn request(args: &Arguments, answer: Option<String>) -> Vec<u8> {
    let (whole, answer) = (args.to_data(), answer.map(|answer| format!(",{}:{}", quoted(ANSWER), quoted(&answer))));
    let (json, answer) = (whole.json(), answer.unwrap_or_default());
    let open = json.view().as_str().strip_suffix('}').unwrap_or_default();
    let length = (open.len() + answer.len() + 1) as u64;
    [&length.to_be_bytes(), open.as_bytes(), answer.as_bytes(), b"}"].concat()
}

impl Caller for Pool {
    fn call<'a>(&'a self, tool: &'a str, args: Value, context: CallContext) -> BoxFuture<'a, CallResult> {
        self.call_step(tool, args.into(), context)
    }

    fn call_step<'a>(&'a self, _tool: &'a str, args: Arguments, context: CallContext) -> BoxFuture<'a, CallResult> {
        Box::pin(async move {
            let request = memory::compute(args.size(), move || request(&args, context.info.answer)).await?;
            let (mut worker, started) = (self.worker()?, Instant::now());
            let Some(reply) = context.stop.run_until_cancelled(worker.ask(request)).await else {
                return Err(WorkerError::Stopped.into());
            };
            let Ok(result) = reply else { return Err(worker.cause_of_death().await.into()) };
            let mut idle = self.idle.lock();
            if idle.len() < AT_ONCE && started.elapsed() < LIGHT_WORK {
                idle.push(worker);
            }
            Ok(Output::of(result?, None))
        })
    }
}
