//! Records decisions for every front end, and calls no tool. [`planwright_core::approval`] says who may decide what.

mod answering;
mod calls;
mod deciding;
mod drawn;
mod settling;

pub use answering::Reply;
pub use calls::Confirmation;
pub use deciding::Approvals;
pub use drawn::drawn_digest;
