//! What can be learnt from the output of a tool that declares none: the data in its text, and that data's shape.

mod keys;
mod output;
mod shape;
mod text;
mod times;

pub use output::shape_after;
pub use shape::{IN_TEXT, PATTERN_OF_TIME, shape_of, shape_with};
pub use text::data_in;
pub use times::time_form;
