//! The HTTP server: the JSON API, the page, and the dialects' routes.

mod api;
mod events;
mod form;
mod guard;
mod layout;
mod listening;
mod mcp;
mod openapi;
mod page;
mod tokens;
mod view;

pub use listening::{serve, url_of};
pub use tokens::Tokens;
