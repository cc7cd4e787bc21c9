//! Image work: jobs on ComfyUI, and the steps around them.

mod comfy;
mod evaluate;
mod execute;
mod fitting;
mod graph;
mod models;
mod pixels;
mod search;
mod source;
mod studio;
mod template;
mod versions;

pub use comfy::{Comfy, ComfyError, is_named};
pub use fitting::{node_faults, obstacle};
pub use search::{local_hits, web_hits};
pub use source::{EVALUATE, LOCATION, SOURCE, Sources};
use studio::Studio;
pub use template::{Template, templates};
