//! What a server tells or asks its client.

#![expect(deprecated, reason = "the protocol is retiring roots, which servers still rely on")]

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use reqwest::Url;
use rmcp::model::{
    ClientCapabilities, ClientConfig, Implementation, ListRootsResult, ProgressNotificationParam, ProgressToken, Root,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ClientHandler, ErrorData, RoleClient};

use crate::call::Attempt;

#[derive(Default)]
pub(super) struct Listener {
    pub root: Option<Url>,
    pub attempts: Mutex<HashMap<ProgressToken, Arc<dyn Attempt>>>,
    pub has_new_tools: AtomicBool,
    pub was_asked_for_roots: AtomicBool,
}

impl Listener {
    pub fn roots(&self) -> ListRootsResult {
        ListRootsResult::new(self.root.iter().map(|root| Root::new(root.as_str())).collect())
    }
}

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        let mut capabilities = ClientCapabilities::default();
        capabilities.roots = self.root.as_ref().map(|_| Default::default());
        ClientConfig::new(capabilities, Implementation::new("planwright", env!("CARGO_PKG_VERSION")))
    }

    async fn on_progress(&self, progress: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        if let Some(attempt) = self.attempts.lock().get(&progress.progress_token) {
            attempt.report_progress(progress.progress, progress.total, progress.message);
        }
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.has_new_tools.store(true, Ordering::Relaxed);
    }

    async fn list_roots(&self, _: RequestContext<RoleClient>) -> Result<ListRootsResult, ErrorData> {
        self.was_asked_for_roots.store(true, Ordering::Relaxed);
        Ok(self.roots())
    }
}
