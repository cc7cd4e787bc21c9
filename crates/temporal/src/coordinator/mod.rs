//! A run's machine with all that belongs to it. It knows nothing of Temporal: it gives orders and takes results.

mod approved;
mod decisions;
mod error;
mod events;
mod run;
mod values;

pub use error::Rejection;
pub use run::{Activity, Coordinator, Order};
