//! The child's side: it limits itself, and then answers one request after another until its input closes.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use planwright_core::limits::FILTER_MEMORY;

use super::program::{Programs, Stop};
use crate::process;

/// The number changes with the form of the messages, so that a binary of another release refuses to take part.
pub(super) const ARGUMENT: &str = "--jq-child-3";
/// A reply is one of these bytes, a length, and then JSON or a message.
pub(super) const RESULT: u8 = b'=';
pub(super) const QUESTION: u8 = b'?';
const FAILURE: u8 = b'!';
const STACK_BYTES: usize = 256 << 20;

static IS_HOST: AtomicBool = AtomicBool::new(false);

/// Lets this program run `jq` filters in children of its own. In such a child, it never returns.
pub fn host_filters() {
    if std::env::args_os().nth(1).is_none_or(|first| first != ARGUMENT) {
        IS_HOST.store(true, Ordering::Relaxed);
        return;
    }
    let served = process::limit_own_memory((FILTER_MEMORY + STACK_BYTES) as u64)
        .and_then(|()| std::thread::Builder::new().stack_size(STACK_BYTES).spawn(serve))
        .and_then(|thread| thread.join().unwrap_or(Ok(())));
    if let Err(error) = served {
        let _ = writeln!(io::stderr(), "{error}");
    }
    std::process::exit(0);
}

/// A program that only embeds the library would start its own work a second time.
pub(super) fn program() -> PathBuf {
    IS_HOST.load(Ordering::Relaxed).then(process::own_program).flatten().unwrap_or_else(|| "planwright".into())
}

fn serve() -> io::Result<()> {
    let (mut requests, mut replies, mut programs) = (io::stdin().lock(), io::stdout().lock(), Programs::default());
    let mut length = [0; 8];
    while requests.read_exact(&mut length).is_ok() {
        let mut request = vec![0; u64::from_be_bytes(length) as usize];
        requests.read_exact(&mut request)?;
        let (kind, reply) = match programs.answer(request) {
            Ok(json) => (RESULT, json),
            Err(Stop::Asks(question)) => (QUESTION, question.into_bytes()),
            Err(Stop::Failed(cause)) => (FAILURE, cause.into_bytes()),
        };
        replies.write_all(&[kind])?;
        replies.write_all(&(reply.len() as u64).to_be_bytes())?;
        replies.write_all(&reply)?;
        replies.flush()?;
    }
    Ok(())
}
