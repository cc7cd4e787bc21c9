//! The limits that `docs/limits.md` states.

/// Bytes in a plan, a catalog or any other file that is read as a document.
pub const DOCUMENT_BYTES: usize = 64 << 20;
/// Levels of nesting in a document.
pub const NESTING: usize = 100;
/// Steps in a plan.
pub const STEPS: usize = 100_000;
/// Elements of one `for_each`.
pub const ELEMENTS: usize = 100_000;
/// Bytes in the output of one call, and in the arguments of one step.
pub const OUTPUT_BYTES: usize = 64 << 20;
/// Characters in a request.
pub const REQUEST_CHARS: usize = 10_000;
/// Characters in a step's id.
pub const ID_CHARS: usize = 128;
/// Retries of one call.
pub const RETRIES: u64 = 100;
