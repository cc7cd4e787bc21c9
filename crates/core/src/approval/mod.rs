//! The one approval flow, for every front end and both drivers.
//!
//! A [`Consent`] asks about a [`Subject`]. [`Consent::decide`] alone closes one, for an [`Approver`] who may, and says
//! what that means for the run. A driver stores the [`Closed`] request and applies its events.

mod approver;
mod arguments;
mod consent;
mod naming;
mod record;
mod references;
mod review;
mod rows;
mod subject;
mod words;

pub use approver::Approver;
pub use consent::{Closed, Consent, Coverage, Decision, NotDecided};
pub use naming::{Upstream, name_records, upstream_of};
pub use record::{Facts, Record};
pub use review::{Choice, Review};
pub use rows::{Change, FileEffect, Row, StepCalls, read_row_numbers};
pub use subject::{AskedRetry, Asker, Previewed, RetriedStep, Revision, Subject, SubmissionKey};
