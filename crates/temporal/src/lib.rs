//! The second driver of the run machine.
