//! The limits that `docs/limits.md` states.

/// Bytes in a plan, a catalog or any other file that is read as a document.
pub const DOCUMENT_BYTES: usize = 64 << 20;
/// Levels of nesting in a document.
pub const NESTING: usize = 100;
/// Steps in a plan.
pub const STEPS: usize = 100_000;
/// Elements of one `for_each`.
pub const ELEMENTS: usize = 100_000;
/// Bytes in the output of one call.
pub const OUTPUT_BYTES: usize = 64 << 20;
/// Pages of one list.
pub const PAGES: usize = 5_000;
/// Levels of nesting in the output of one call: the most that can be read back from the store.
pub const OUTPUT_NESTING: usize = 127;
/// Bytes in the arguments of all the calls of one step.
pub const ARGUMENT_BYTES: usize = 4 * OUTPUT_BYTES;
/// The same for a tool that only reshapes data, with a value that its calls share counted for each of them.
pub const RESHAPED_BYTES: usize = 32 * OUTPUT_BYTES;
/// Bytes in the outputs of all the calls of one step.
pub const STEP_OUTPUT_BYTES: usize = 4 * OUTPUT_BYTES;
/// Bytes in the outputs that one report of a run holds.
pub const REPORT_BYTES: usize = STEP_OUTPUT_BYTES;
/// Bytes of memory for JSON that has to be taken apart: the arguments of one call, or all that a person is shown.
pub const TREE_BYTES: usize = 4 * OUTPUT_BYTES;
/// Characters in a request.
pub const REQUEST_CHARS: usize = 10_000;
/// Characters in a `jq` filter.
pub const FILTER_CHARS: usize = 10_000;
/// Bytes that the process of one `jq` filter may allocate.
pub const FILTER_MEMORY: usize = 2 << 30;
/// Characters in a step's id.
pub const ID_CHARS: usize = 128;
/// Retries of one call.
pub const RETRIES: u64 = 100;
