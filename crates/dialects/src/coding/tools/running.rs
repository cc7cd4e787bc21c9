//! Runs an agent, a setup or a check, and logs what it prints as it comes.

use std::path::PathBuf;
use std::time::Duration;

use bstr::ByteSlice;
use parking_lot::Mutex;
use planwright_core::plan::duration;
use planwright_core::text::clip;
use planwright_net::secrets::Secrets;
use planwright_tools::call::CallError;
use planwright_tools::files::cause;
use planwright_tools::process;
use tokio::process::Command;

use super::log::{self, HEADING};
use super::transcript::Transcript;

pub(super) const USUAL_TIMEOUT: Duration = Duration::from_mins(30);
const KEPT_BYTES: usize = 1 << 20;
/// Of each stream, in a failure. Both must fit the length to which errors are cut.
const SHOWN_BYTES: usize = 1500;
/// Of a longer line, only the start is logged.
const LINE_BYTES: usize = 1 << 20;
const LONG_LINE_CHARS: usize = 2000;

/// How a command has failed.
pub(super) struct Failure {
    pub message: String,
    /// The shell, or we, could not find or start a program.
    pub did_not_start: bool,
}

impl From<Failure> for CallError {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure.message)
    }
}

/// Gathers a stream into whole lines, since a secret may come in two pieces.
#[derive(Default)]
struct Lines {
    open: Vec<u8>,
    is_skipping: bool,
}

impl Lines {
    fn take(&mut self, mut bytes: &[u8]) -> String {
        if self.is_skipping {
            let Some(end) = bytes.find_byteset("\n\r") else { return String::new() };
            (self.is_skipping, bytes) = (false, &bytes[end + 1..]);
        }
        let end = bytes.rfind_byteset("\n\r").map(|end| self.open.len() + end + 1);
        self.open.extend(bytes);
        match end {
            Some(end) => self.open.drain(..end).as_slice().to_str_lossy().replace("\r\n", "\n").replace('\r', "\n"),
            None if self.open.len() > LINE_BYTES => {
                self.is_skipping = true;
                clip(&std::mem::take(&mut self.open).to_str_lossy(), LONG_LINE_CHARS).into_owned() + "\n"
            }
            None => String::new(),
        }
    }
}

pub(super) struct Runner<'a> {
    pub secrets: &'a Secrets,
    pub timeout: Option<Duration>,
    pub log: Option<PathBuf>,
}

impl Runner<'_> {
    fn write(&self, lines: &str) {
        // Work must not fail because its log cannot be written.
        if let Some(folder) = self.log.as_ref().filter(|_| !lines.is_empty()) {
            let _ = log::append(folder, &self.shown(lines));
        }
    }

    fn shown(&self, text: &str) -> String {
        self.secrets.hide(&if text.contains('\x1b') { console::strip_ansi_codes(text) } else { text.into() })
    }

    pub fn announce(&self, words: &str) {
        self.write(&format!("{HEADING}{}\n", words.replace('\n', " ")));
    }

    /// Gives the command's standard output. With a `transcript`, that is an agent's, whose events are put into words.
    pub async fn run(
        &self,
        what: &str,
        command: &mut Command,
        mut transcript: Option<&mut Transcript>,
    ) -> Result<String, Failure> {
        let (timeout, listener) =
            (self.timeout.unwrap_or(USUAL_TIMEOUT), Mutex::new((<[Lines; 2]>::default(), &mut transcript)));
        let hear = |stream: usize, bytes: &[u8]| {
            let (streams, transcript) = &mut *listener.lock();
            let lines = streams[stream].take(bytes);
            match transcript {
                Some(transcript) if stream == 0 => self.write(&transcript.read(&lines)),
                _ => self.write(&lines),
            }
        };
        let captured = process::capture(command, KEPT_BYTES, tokio::time::sleep(timeout), hear).await;
        for stream in (0..2).filter(|stream| !listener.lock().0[*stream].open.is_empty()) {
            hear(stream, b"\n");
        }
        let (status, streams) = captured.map_err(|error| Failure {
            message: format!("cannot run {what}: {}", cause(&error)),
            did_not_start: true,
        })?;
        let [mut said, complained] = streams.map(|stream| self.shown(&stream.text()));
        if let Some(transcript) = transcript {
            self.write(&transcript.finish(&said));
            said = self.shown(transcript.last_words());
        }
        let ending = match status {
            Some(status) if status.success() => return Ok(said),
            Some(status) => format!("failed ({status})"),
            None => format!("timed out after {}", duration::format(timeout)),
        };
        let end_of = |text: &str| process::end_of(text, SHOWN_BYTES);
        let printed = format!("{}\n{}", end_of(&said), end_of(&complained));
        Err(Failure {
            message: format!("{what} {ending}:\n{}", printed.trim()).trim_end_matches([':', '\n']).to_owned(),
            did_not_start: status.is_some_and(process::found_no_program),
        })
    }
}
