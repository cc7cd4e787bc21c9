//! The embedder, and the client for language models.
//!
//! Invariant: nothing here knows what a plan or a tool is.

pub mod chat;
pub mod embed;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Our mutexes guard plain data that stays valid if a holder panics.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
