//! What any route may need: the server's state, the caller's role, bodies, failures and streams.

pub mod events;
pub mod failure;
pub mod keys;
mod role;
mod server;

pub use role::Role;
pub use server::Server;
