//! A request for consent, and the one way in which it is decided.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{Approver, Choice, Subject};
use crate::run::{Event, Millis, Refusal, Resolution};
use crate::tool::{Effect, Tool};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Pending,
    Approved,
    Rejected,
    /// What it was about has changed or ended.
    Void,
}

impl std::fmt::Display for Decision {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(match self {
            Self::Pending => "pending",
            Self::Approved => "approved",
            Self::Rejected => "rejected",
            Self::Void => "withdrawn",
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Consent {
    pub id: String,
    pub decision: Decision,
    pub created_at: Millis,
    pub expires_at: Option<Millis>,
    pub decided_by: Option<Approver>,
    /// The system account of the process that recorded the decision.
    pub account: Option<String>,
    pub decided_at: Option<Millis>,
    pub subject: Subject,
}

/// A decision that holds. Only [`Consent`] makes one, and a store takes nothing else.
#[non_exhaustive]
pub struct Closed {
    pub id: String,
    pub decision: Decision,
    pub by: Approver,
    /// What it means for the run.
    pub events: Vec<Event>,
}

#[derive(Debug, thiserror::Error)]
pub enum NotDecided {
    #[error("the request `{0}` is closed: it has been decided, or has expired")]
    Closed(String),
    #[error("`{0}` cannot approve this request; only a person can")]
    NeedsPerson(Approver),
    #[error("this request has no rows to leave out; only one that shows real calls has")]
    NoRows,
    #[error(transparent)]
    NoSuchRow(#[from] Refusal),
}

/// How far the approval of a plan reaches.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Coverage {
    /// It is for a preview: every step that writes stops before its call.
    pub only_reads: bool,
    /// The steps whose real values a person has approved in a preview, so that they do not ask again.
    pub previewed: HashSet<String>,
}

impl Coverage {
    /// In a preview, a step that writes waits for a consent that no one is asked for.
    pub fn limit(&self, tool: &Tool, resolution: Resolution) -> Resolution {
        match resolution {
            Resolution::Ready { elements, left_out, .. } if self.only_reads && tool.effect() != Effect::Reads => {
                Resolution::Ready { elements, consent: true, left_out }
            }
            other => other,
        }
    }
}

impl Consent {
    pub fn pending(id: String, subject: Subject, created_at: Millis, expires_at: Option<Millis>) -> Self {
        let (decided_by, account, decided_at) = (None, None, None);
        Self { id, decision: Decision::Pending, created_at, expires_at, decided_by, account, decided_at, subject }
    }

    pub fn decide(&self, choice: &Choice, by: Approver) -> Result<Closed, NotDecided> {
        if self.decision != Decision::Pending {
            return Err(NotDecided::Closed(self.id.clone()));
        }
        let approves = choice.approves();
        if approves && !self.may_be_granted_by(&by) {
            return Err(NotDecided::NeedsPerson(by));
        }
        let events = match &self.subject {
            Subject::Step(review) => review.events(choice)?,
            _ if !choice.left_out().is_empty() => return Err(NotDecided::NoRows),
            Subject::Call { .. } => Vec::new(),
            _ if !approves => vec![Event::Rejected],
            Subject::Plan { .. } => vec![Event::Approved],
            Subject::Retry(asked) => vec![Event::Retried(asked.retry.clone())],
        };
        let decision = if approves { Decision::Approved } else { Decision::Rejected };
        Ok(Closed { id: self.id.clone(), decision, by, events })
    }

    /// A person may grant anything. What stands in for one grants only what it was given for.
    fn may_be_granted_by(&self, by: &Approver) -> bool {
        use Approver::*;
        match (by, &self.subject) {
            (Prompt | CommandLine | Token | Elicitation | Library | Person(_), _) | (Yes, Subject::Retry(_)) => true,
            // An output may have steered a revision, and the flags were given before anyone knew of it.
            (Yes | Digest | Preview | Completion, Subject::Plan { revision, .. }) => revision.is_none(),
            (AllowRules, Subject::Plan { revision, .. }) => revision.is_some(),
            (ReadsUnasked, Subject::Plan { snapshot, .. }) => {
                snapshot.tools().all(|tool| tool.effect() == Effect::Reads)
            }
            _ => false,
        }
    }

    /// Silence is never consent: a run's request counts as refused, and a call's is withdrawn.
    pub fn expire(&self) -> Result<Closed, NotDecided> {
        match self.subject {
            Subject::Call { .. } => {
                Ok(Closed { decision: Decision::Void, ..self.decide(&Choice::Expire, Approver::Silence)? })
            }
            _ => self.decide(&Choice::Expire, Approver::Expiry),
        }
    }

    pub fn has_expired(&self) -> bool {
        self.decided_by == Some(Approver::Expiry)
    }

    pub fn coverage(&self) -> Coverage {
        let Subject::Plan { preview, .. } = &self.subject else { return Coverage::default() };
        let known = preview.iter().filter(|shown| shown.calls.is_some());
        Coverage {
            only_reads: self.decided_by == Some(Approver::Preview),
            previewed: known.map(|shown| shown.step.clone()).collect(),
        }
    }
}
