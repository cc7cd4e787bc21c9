//! Keeps a bounded part of what a child writes.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use planwright_core::text::CUT;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::task::JoinHandle;

/// What a stream gave, without its middle if it was too long.
#[derive(Default)]
pub struct Captured {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    pub is_cut: bool,
}

impl Captured {
    pub(super) async fn fill(
        &mut self,
        stream: &mut Option<impl AsyncRead + Unpin>,
        limit: usize,
        hear: impl Fn(&[u8]),
    ) {
        let mut chunk = vec![0; 16 << 10];
        while let Some(open) = stream
            && let Ok(length @ 1..) = open.read(&mut chunk).await
        {
            hear(&chunk[..length]);
            let (first, rest) = chunk[..length].split_at(length.min(limit / 2 - self.head.len()));
            self.head.extend(first);
            self.tail.extend(rest);
            self.is_cut |= self.tail.len() > limit / 2;
            self.tail.drain(..self.tail.len().saturating_sub(limit / 2 - if self.is_cut { CUT.len() } else { 0 }));
        }
    }

    pub fn text(&self) -> String {
        let middle = if self.is_cut { CUT } else { "" };
        let bytes: Vec<u8> = self.head.iter().chain(middle.as_bytes()).chain(&self.tail).copied().collect();
        planwright_core::encoding::decode(&bytes).text.into_owned()
    }
}

/// The end of a text. The cut is marked, which lets the redactor find what it has left of a secret.
pub fn last_lines(text: &str) -> String {
    end_of(text, Tail::KEPT - 100)
}

/// At most the last `bytes` of a text, after an ellipsis if there was more.
pub fn end_of(text: &str, bytes: usize) -> String {
    let end = &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..];
    format!("{}{}", if end.len() < text.len() { "…" } else { "" }, end.trim())
}

/// Drains a stream so that its writer never blocks, and keeps the end of it for error messages.
pub struct Tail {
    bytes: Arc<Mutex<VecDeque<u8>>>,
    reader: JoinHandle<()>,
}

impl Tail {
    const KEPT: usize = 1500;

    pub fn of(stream: Option<impl AsyncRead + Unpin + Send + 'static>) -> Self {
        let bytes = Arc::new(Mutex::new(VecDeque::new()));
        let shared = bytes.clone();
        let reader = tokio::spawn(async move {
            let (Some(mut stream), mut chunk) = (stream, vec![0; 16 << 10]) else { return };
            while let Ok(length @ 1..) = stream.read(&mut chunk).await {
                let mut kept = shared.lock();
                kept.extend(&chunk[length.saturating_sub(Self::KEPT)..length]);
                let excess = kept.len().saturating_sub(Self::KEPT);
                kept.drain(..excess);
            }
        });
        Self { bytes, reader }
    }

    /// The last lines, after a moment for those of a process that has just ended to arrive.
    pub async fn text(&self) -> String {
        for _ in 0..40 {
            if self.reader.is_finished() {
                break;
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        last_lines(&String::from_utf8_lossy(self.bytes.lock().make_contiguous()))
    }
}
