//! Other products' planning formats. Each folder is one dialect, with its wire format, planning, tools, routes and
//! commands, and its `dialect.rs` joins those to the product.
//!
//! Invariant: a dialect has no checker, scheduler, approval flow or model client of its own, and knows no other.

mod coding;
mod pack;
mod roster;
mod text;
mod todo;
mod visual;

use planwright_app::Extension;
use planwright_frontend::Dialect;

/// In the order in which help lists them.
pub const DIALECTS: &[&dyn Dialect] = &[&visual::Visual, &coding::Coding, &roster::Roster, &todo::Todo, &pack::Pack];

pub fn extensions() -> Vec<&'static dyn Extension> {
    DIALECTS.iter().map(|dialect| *dialect as &dyn Extension).collect()
}
