//! JSON Schemas: what they say of a value, and whether a value fits.

mod patterns;
mod plain;
mod shape;
mod types;
mod validation;
mod walk;

pub use plain::{for_providers, without_references};
pub use shape::Shape;
pub use types::Types;
pub use validation::{SchemaError, compile, explain, validate};
pub use walk::{dangling_reference, each_schema_in, resolve};
