//! All printing and asking. Results go to standard output, and everything else to standard error.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use console::style;
use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use planwright_app::{Error, FrontEnd};
use planwright_net::secrets::Secrets;
use serde::Serialize;

use crate::view::{diagnostics, safe};

pub struct Terminal {
    pub json: bool,
    task: Mutex<Option<ProgressBar>>,
    /// Set once standard input has been read as a file.
    input_is_spent: AtomicBool,
    has_protocol: AtomicBool,
    has_log: AtomicBool,
    output_failure: OnceLock<String>,
    touched: Mutex<BTreeSet<String>>,
    secrets: Secrets,
}

/// Text is styled once, and the styles are dropped for a stream that should not have them.
fn write(mut stream: impl Write, is_terminal: bool, text: &str) -> io::Result<()> {
    let keeps_colour = is_terminal && std::env::var_os("NO_COLOR").is_none_or(|set| set.is_empty()) && !is_dumb();
    let text = if keeps_colour { text.into() } else { console::strip_ansi_codes(text) };
    stream.write_all(text.as_bytes()).and_then(|()| stream.flush())
}

fn is_dumb() -> bool {
    std::env::var("TERM").is_ok_and(|term| term == "dumb")
}

impl Terminal {
    pub fn new(json: bool) -> Self {
        let wants_colour = std::env::var_os("NO_COLOR").is_none_or(|set| set.is_empty());
        console::set_colors_enabled(wants_colour);
        Self {
            json,
            task: Mutex::default(),
            input_is_spent: AtomicBool::new(false),
            has_protocol: AtomicBool::new(false),
            has_log: AtomicBool::new(false),
            output_failure: OnceLock::new(),
            touched: Mutex::default(),
            secrets: Secrets::from_environment(),
        }
    }

    /// Whether lines may be redrawn in place.
    pub fn is_live(&self) -> bool {
        io::stderr().is_terminal() && !is_dumb() && !self.has_log.load(Ordering::Relaxed)
    }

    /// From now on nothing is redrawn, which would erase the log's lines.
    pub fn share_with_log(&self) {
        self.has_log.store(true, Ordering::Relaxed);
    }

    pub fn can_ask(&self) -> bool {
        io::stdin().is_terminal() && io::stderr().is_terminal() && !self.input_is_spent.load(Ordering::Relaxed)
    }

    pub fn width(&self) -> usize {
        console::Term::stderr().size_checked().map_or(100, |(_, columns)| usize::from(columns)).max(40)
    }

    /// Output that cannot be written stops no run, but fails the command. A reader that has left, as `head` does, is fine.
    fn mind(&self, written: io::Result<()>) {
        if let Some(error) = written.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            self.output_failure.get_or_init(|| planwright_tools::files::cause(&error));
        }
    }

    pub fn output_failure(&self) -> Option<&String> {
        self.output_failure.get()
    }

    /// A result for people. With `--json` it is an aside.
    pub fn print(&self, text: &str) {
        if self.json {
            self.note(text)
        } else {
            self.mind(write(io::stdout().lock(), io::stdout().is_terminal(), text))
        }
    }

    /// What a person must see before a question, wherever standard output goes.
    pub fn show(&self, text: &str) {
        if self.can_ask() { self.note(text) } else { self.print(text) }
    }

    pub fn note(&self, text: &str) {
        // There is nowhere left to report that this failed.
        let _ = write(io::stderr().lock(), io::stderr().is_terminal(), text);
    }

    /// Data for a file or a program, which is changed only where it would reach a screen.
    pub fn print_data(&self, text: &str) {
        let text = if io::stdout().is_terminal() { safe::lines(text) } else { text.into() };
        self.mind(io::stdout().lock().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()));
    }

    /// Indented for a screen, and on one line for a program.
    pub fn print_json(&self, value: &impl Serialize) {
        if io::stdout().is_terminal() {
            return self.print_data(&(serde_json::to_string_pretty(value).unwrap_or_default() + "\n"));
        }
        // Large outputs are not gathered into one more copy.
        let mut out = io::BufWriter::new(io::stdout().lock());
        let written = serde_json::to_writer(&mut out, value).map_err(io::Error::from);
        self.mind(written.and_then(|()| out.write_all(b"\n")).and_then(|()| out.flush()));
    }

    /// Prints `value` with `--json`, and the text otherwise.
    pub fn result(&self, value: &impl Serialize, text: impl FnOnce() -> String) {
        if self.json { self.print_json(value) } else { self.print(&text()) }
    }

    pub fn fail(&self, error: &Error) {
        if self.json && !self.has_protocol.load(Ordering::Relaxed) {
            self.print_json(&self.secrets.hidden(error.to_json()))
        } else {
            self.explain(error)
        }
    }

    pub fn explain(&self, error: &Error) {
        error.diagnostics().into_iter().for_each(|faults| self.log(&diagnostics::render(faults, None)));
        self.log(&format!("{} {}\n", style("error:").red().bold(), safe::indented(&error.to_string(), "  ")));
        error.notes().iter().for_each(|note| self.log(&format!("  {}\n", safe::line(note))));
    }

    fn log(&self, text: &str) {
        self.note(&self.secrets.hide(text));
    }

    /// From now on nothing is asked, and nothing is printed on standard output.
    pub fn leave_to_protocol(&self) {
        self.input_is_spent.store(true, Ordering::Relaxed);
        self.has_protocol.store(true, Ordering::Relaxed);
    }

    pub fn take_touched(&self) -> BTreeSet<String> {
        std::mem::take(&mut self.touched.lock())
    }

    pub fn read_input(&self) -> io::Result<Vec<u8>> {
        self.input_is_spent.store(true, Ordering::Relaxed);
        planwright_tools::files::read_bounded(io::stdin().lock())
    }

    /// `None` if there is no one to ask, or the input has ended.
    pub fn ask(&self, prompt: &str) -> Option<String> {
        if !self.can_ask() {
            return None;
        }
        self.note(&format!("{} ", style(prompt).bold()));
        let mut line = String::new();
        if io::stdin().read_line(&mut line).ok()? == 0 {
            self.note("\n");
            return None;
        }
        Some(line.trim().to_owned())
    }

    /// Anything but a yes is a no.
    pub fn confirm(&self, question: &str) -> Option<bool> {
        self.ask(&format!("{question} [y/N]")).map(|answer| is_yes(&answer))
    }
}

pub fn is_yes(answer: &str) -> bool {
    answer.eq_ignore_ascii_case("y") || answer.eq_ignore_ascii_case("yes")
}

impl FrontEnd for Terminal {
    fn warn(&self, message: &str) {
        self.log(&format!("{} {}\n", style("warning:").yellow().bold(), safe::indented(message, "  ")));
    }

    fn secrets(&self) -> Secrets {
        self.secrets.clone()
    }

    fn progress(&self, task: &str, done: u64, total: u64) {
        let mut current = self.task.lock();
        if done >= total {
            return current.take().iter().for_each(ProgressBar::finish_and_clear);
        }
        let bar = current.get_or_insert_with(|| {
            if !self.is_live() {
                self.note(&format!("{task}...\n"));
                return ProgressBar::hidden();
            }
            let look = ProgressStyle::with_template("{msg} {bar:30} {percent}% ({eta} left)")
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            ProgressBar::new(total).with_style(look).with_message(task.to_owned())
        });
        bar.set_position(done);
    }

    fn waiting(&self, task: Option<&str>) {
        let spinner = task.filter(|_| self.is_live()).map(|task| {
            let look = ProgressStyle::with_template("{spinner:.cyan} {msg} {elapsed:.dim}");
            let spinner =
                ProgressBar::new_spinner().with_style(look.unwrap_or_else(|_| ProgressStyle::default_spinner()));
            spinner.enable_steady_tick(std::time::Duration::from_millis(100));
            spinner.with_message(safe::line(task).into_owned())
        });
        std::mem::replace(&mut *self.task.lock(), spinner).iter().for_each(ProgressBar::finish_and_clear);
    }

    fn touched(&self, run: &str) {
        let mut touched = self.touched.lock();
        // A server tells of its runs as they change, and must not gather them for months.
        if touched.len() < 100 {
            touched.insert(run.to_owned());
        }
    }

    fn trusts(&self, what: &str, content: &str) -> bool {
        if !self.can_ask() {
            return false;
        }
        self.note(&format!(
            "{what} was found here, and it, or a server configuration that it names, is new or has changed. It can start programs on your behalf.\n"
        ));
        if !content.is_empty() {
            self.note(&format!("  | {}\n", safe::indented(content.trim_end(), "  | ")));
        }
        self.confirm(&format!("Trust {what}?")) == Some(true)
    }
}
