//! Wakes those who wait for a commit, so that no one has to poll the store.

use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::watch;

const POLL_EVERY: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Changes {
    sender: watch::Sender<()>,
    watcher: OnceLock<Option<RecommendedWatcher>>,
}

impl Changes {
    pub fn tell(&self) {
        self.sender.send_replace(());
    }

    /// `file` is written after each commit of any process.
    pub fn subscribe(&self, file: Option<&Path>) -> watch::Receiver<()> {
        if let Some(file) = file {
            self.watcher.get_or_init(|| self.watch(file).inspect_err(|error| self.poll(error)).ok());
        }
        self.sender.subscribe()
    }

    fn watch(&self, file: &Path) -> notify::Result<RecommendedWatcher> {
        let sender = self.sender.clone();
        let mut watcher = notify::recommended_watcher(move |_| sender.send_replace(()))?;
        watcher.watch(file, RecursiveMode::NonRecursive)?;
        Ok(watcher)
    }

    /// A user may have only so many watchers.
    fn poll(&self, error: &notify::Error) {
        tracing::warn!("the store cannot be watched ({error}), so it is polled as a fallback");
        let sender = self.sender.clone();
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(POLL_EVERY);
                sender.send_replace(());
            }
        });
    }
}
