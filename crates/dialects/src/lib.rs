//! Other products' planning formats: their wire types, catalogs and rules.
//!
//! Invariant: a dialect only translates. It has no checker, scheduler, approval flow or model client of its own, and
//! knows neither the command line nor HTTP.

pub mod pack;
pub mod todo;
