//! Requests about one call outside any run, whose caller waits for the decision.

use std::time::Duration;

use planwright_core::approval::{Approver, Asker, Choice, Consent, Decision, Subject};
use planwright_core::run::Millis;
use planwright_tools::system;
use serde::Serialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::Approvals;
use crate::error::conflict;
use crate::runs::time;
use crate::{Error, Kind};

/// A call that waits for a person.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Confirmation {
    pub id: String,
    pub tool: String,
    pub reason: String,
    pub args: Value,
    #[serde(flatten)]
    pub asker: Asker,
    /// `pending`, `approved`, `rejected`, `expired`, or `withdrawn` if its caller has gone.
    status: &'static str,
    created_at: String,
    expires_at: String,
}

impl Confirmation {
    fn of(Consent { id, subject, created_at, decision, decided_at, .. }: Consent, is_deserted: bool) -> Option<Self> {
        let Subject::Call { tool, reason, args, expires_at, asker } = subject else { return None };
        let status = match decision {
            Decision::Approved => "approved",
            Decision::Rejected => "rejected",
            Decision::Pending if is_deserted => "withdrawn",
            // The caller's timer and the clock may differ by a moment.
            Decision::Void if decided_at.is_some_and(|at| at + 100 < expires_at) => "withdrawn",
            Decision::Pending if system::now() < expires_at => "pending",
            _ => "expired",
        };
        Some(Self { id, tool, reason, args, asker, status, created_at: time(created_at), expires_at: time(expires_at) })
    }
}

impl Approvals {
    pub fn confirmations(&self) -> Result<Vec<Confirmation>, Error> {
        let pending = self.host.existing_store()?.map(|store| store.pending_calls()).transpose()?;
        Ok(pending.into_iter().flatten().filter_map(|consent| Confirmation::of(consent, false)).collect())
    }

    /// Also one that has ended.
    pub fn confirmation(&self, id: &str) -> Result<Confirmation, Error> {
        let store = self.host.store()?;
        let found = store.consent(id)?.and_then(|consent| Confirmation::of(consent, store.is_deserted(id)));
        found.ok_or_else(|| Error::new(Kind::NotFound, format!("there is no confirmation `{id}`")))
    }

    /// Stores the request, and gives its id.
    pub fn ask_about_call(
        &self,
        asker: Asker,
        tool: &str,
        reason: &str,
        args: &Value,
        patience: Duration,
    ) -> Result<String, Error> {
        let (store, secrets) = (self.host.store()?, &self.host.secrets);
        let expires_at = system::now() + patience.as_millis() as Millis;
        let subject = Subject::Call {
            tool: tool.to_owned(),
            reason: secrets.hide(reason),
            args: secrets.hidden(args.clone()),
            expires_at,
            asker,
        };
        let (id, lock) = store.transaction(|| {
            let id = store.ask_consent(None, &subject)?.id;
            store.lock_wait(&id).map(|lock| (id, lock))
        })?;
        let mut waits = self.waits.lock();
        // A client that is to repeat its call with the answer may never do so.
        waits.extract_if(|_, (until, _)| *until < system::now()).for_each(|(id, _)| store.end_wait(&id));
        waits.insert(id.clone(), (expires_at, lock));
        self.host.front.warn(&format!("a call of {tool} waits for `planwright approve {id}`"));
        Ok(id)
    }

    /// Waits for a person. A request that expires, or whose caller gives up, is withdrawn.
    pub async fn decision_on_call(
        &self,
        id: &str,
        patience: Duration,
        stop: &CancellationToken,
    ) -> Result<Decision, Error> {
        let store = self.host.store()?;
        let mut changes = store.changes();
        let Some(Consent { subject: Subject::Call { expires_at, .. }, .. }) = store.consent(id)? else {
            return Ok(Decision::Void);
        };
        let decided = async {
            while store.consent(id).is_ok_and(|now| now.is_some_and(|now| now.decision == Decision::Pending))
                && changes.changed().await.is_ok()
            {}
        };
        // The clock may have been set back since the request was made.
        let left = Duration::from_millis(expires_at.saturating_sub(system::now())).min(patience);
        stop.run_until_cancelled(tokio::time::timeout(left, decided)).await;
        let decision = store.transaction(|| {
            let Some(consent) = store.consent(id)? else { return Ok(Decision::Void) };
            let Ok(withdrawn) = consent.expire() else { return Ok(consent.decision) };
            store.close_consent(withdrawn)?;
            Ok(Decision::Void)
        });
        store.end_wait(id);
        self.waits.lock().remove(id);
        decision
    }

    /// False if there is no request of that id.
    pub(super) fn decide_call(&self, id: &str, choice: &Choice, by: &Approver) -> Result<bool, Error> {
        let Some(store) = self.host.existing_store()? else { return Ok(false) };
        if store.consent(id)?.is_none() {
            return Ok(false);
        }
        store.transaction(|| {
            let open = store.pending_calls()?.into_iter().find(|consent| consent.id == id).ok_or_else(|| {
                conflict(format!(
                    "the request `{id}` has been decided or has expired, or its caller has gone; the agent must make its call again"
                ))
            })?;
            store.close_consent(open.decide(choice, by.clone())?)?;
            Ok(true)
        })
    }
}
