//! A run records why a step failed as text, so the errors that can fail a step convert to their messages.

use crate::arguments::TreeTooLarge;
use crate::compare::CompareError;
use crate::data::OutputTooLarge;
use crate::pointer::PointerError;
use crate::resolve::ResolveError;
use crate::schema::SchemaError;

macro_rules! into_message {
    ($($error:ty),*) => {$(
        impl From<$error> for String {
            fn from(error: $error) -> Self {
                error.to_string()
            }
        }
    )*};
}

into_message!(CompareError, OutputTooLarge, PointerError, ResolveError, SchemaError, TreeTooLarge);
