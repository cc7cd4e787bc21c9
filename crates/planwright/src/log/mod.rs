//! The log on standard error, and the spans that go to an OpenTelemetry collector.
//!
//! Invariant: every line and span passes the redactor. With no flag or variable set, nothing is started.

mod settings;
mod spans;

use std::io::{self, Write};

use planwright_frontend::view::safe;
use planwright_net::secrets::Secrets;
use tracing::Level;
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::layer::SubscriberExt;

pub use settings::Warn;
use settings::variable;
use spans::Collector;

/// The names of all our crates begin with this.
const OWN_CRATES: &str = "planwright";

pub struct Log {
    writes_lines: bool,
    collector: Option<Collector>,
}

impl Log {
    /// `verbosity` is how often `-v` was given.
    pub fn start(verbosity: u8, secrets: &Secrets, warn: &Warn) -> Self {
        let lines = line_filter(verbosity, warn).map(|filter| {
            let secrets = secrets.clone();
            tracing_subscriber::fmt::layer()
                .with_ansi(false)
                .log_internal_errors(false)
                .with_span_events(FmtSpan::NEW | FmtSpan::CLOSE)
                .with_writer(move || Lines(secrets.clone()))
                .with_filter(filter)
        });
        let collector = Collector::from_environment(secrets, warn);
        let writes_lines = lines.is_some();
        if writes_lines || collector.is_some() {
            let spans = collector.as_ref().map(|collector| collector.layer().with_filter(own_crates(Level::INFO)));
            // A program that embeds the command line may have a subscriber of its own, which then stays.
            let _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(lines).with(spans));
            let folder = std::env::current_dir().unwrap_or_default();
            tracing::debug!(version = env!("CARGO_PKG_VERSION"), folder = %folder.display(), "started");
        }
        Self { writes_lines, collector }
    }

    pub fn writes_lines(&self) -> bool {
        self.writes_lines
    }

    /// Sends the spans that are still queued.
    pub fn finish(self) {
        if let Some(collector) = self.collector {
            collector.finish();
        }
    }
}

fn own_crates(level: Level) -> Targets {
    Targets::new().with_target(OWN_CRATES, level)
}

fn line_filter(verbosity: u8, warn: &Warn) -> Option<Targets> {
    match variable("RUST_LOG").map(|filter| filter.parse()) {
        Some(Ok(filter)) => return Some(filter),
        Some(Err(_)) => warn("RUST_LOG is ignored; write it as `debug` or `planwright=debug,rmcp=info`"),
        None => {}
    }
    match verbosity {
        0 => None,
        1 => Some(own_crates(Level::INFO)),
        _ => Some(own_crates(Level::DEBUG)),
    }
}

/// Standard error. The formatter hands over each event in one piece, so no secret is split between two writes.
struct Lines(Secrets);

impl Write for Lines {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let hidden = self.0.hide(&String::from_utf8_lossy(event));
        let line = format!("{}\n", safe::line(hidden.trim_end()));
        io::stderr().write_all(line.as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
