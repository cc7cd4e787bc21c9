//! Sanitizes a server's output. `rmcp` drops a line with broken UTF-8 or a lone surrogate, and its call would never end.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};

/// JavaScript writes half of a surrogate pair when a string is cut inside an emoji.
fn without_lone_surrogates(line: &str) -> std::borrow::Cow<'_, str> {
    #[expect(clippy::expect_used, reason = "the pattern is a constant that the tests use")]
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})")
            .expect("a valid pattern")
    });
    if !line.contains(r"\ud") && !line.contains(r"\uD") {
        return line.into();
    }
    ESCAPE
        .replace_all(line, |found: &Captures<'_>| if found.get(1).is_some() { r"\ufffd" } else { &found[0] }.to_owned())
}

pub(super) fn sanitized(output: impl AsyncRead + Unpin + Send + 'static, longest_line: usize) -> DuplexStream {
    let (mut writer, reader) = tokio::io::duplex(64 << 10);
    tokio::spawn(async move {
        let (mut output, mut line) = (BufReader::new(output), Vec::new());
        while let Ok(1..) = (&mut output).take(longest_line as u64 + 1).read_until(b'\n', &mut line).await {
            let text = String::from_utf8_lossy(&line);
            let text = without_lone_surrogates(&text);
            let text = super::packing::pack(&text).map_or(text, Into::into);
            if writer.write_all(text.as_bytes()).await.is_err() {
                return;
            }
            line = Vec::new();
        }
    });
    reader
}
