//! Prepares a server's messages for `rmcp`, which drops one that it cannot read, so that its call would never end.

use std::borrow::Cow;
use std::sync::LazyLock;

use planwright_core::json::without_lone_surrogates;
use regex::Regex;
use rmcp::model::ServerJsonRpcMessage;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};

/// The code of the error that stands for a reply which cannot be read. The tool may have run.
pub(super) const UNREADABLE: i32 = -32_999;
/// In the `_meta` of a tool that can only be called as a task. `rmcp` drops the field that says so.
pub(super) const NEEDS_TASK: &str = "planwright/needsTask";
/// Reading a longer message as `rmcp` does would take several copies of it.
const CHECKED_BYTES: usize = 1 << 20;

fn with_tasks_marked(text: &str) -> Option<String> {
    let mut message: Value = serde_json::from_str(Some(text).filter(|text| text.contains("\"taskSupport\""))?).ok()?;
    for tool in message.pointer_mut("/result/tools")?.as_array_mut()? {
        if tool["execution"]["taskSupport"] == "required" {
            tool["_meta"] = json!({NEEDS_TASK: true});
        }
    }
    Some(format!("{message}\n"))
}

pub(super) fn repaired(text: &str) -> Cow<'_, str> {
    let text = without_lone_surrogates(text);
    super::packing::pack(&text).or_else(|| with_tasks_marked(&text)).map_or(text, Into::into)
}

pub(super) fn fault_in(text: &str) -> Option<serde_json::Error> {
    if text.len() > CHECKED_BYTES {
        return serde_json::from_str::<serde::de::IgnoredAny>(text).err();
    }
    serde_json::from_str::<ServerJsonRpcMessage>(text).err()
}

pub(super) fn unreadable(id: &Value, cause: impl std::fmt::Display) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": UNREADABLE, "message": format!("the server's reply cannot be read: {cause}")}})
}

/// The id of a line that is meant as a reply, though it may be no JSON. Null if it has been cut off before that.
fn reply_id(line: &str) -> Option<Value> {
    #[expect(clippy::expect_used, reason = "the patterns are constants that the tests use")]
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let (version, id) = (r#""jsonrpc"\s*:\s*"2\.0"\s*"#, r#""id"\s*:\s*(?<id>\d+|"[^"]*")\s*"#);
        let start = format!(r#"^\s*\{{\s*(?:{version},\s*)?(?:{id},\s*)?(?:{version},\s*)?"(?:result|error)""#);
        [start, format!(r#"{id}(?:,\s*{version})?\}}\s*$"#)]
            .map(|pattern| Regex::new(&pattern).expect("a valid pattern"))
    });
    let ([start, end], has_version) = (&*PATTERNS, line.contains("\"jsonrpc\""));
    let id = start.captures(line)?.name("id").or_else(|| end.captures(line)?.name("id"));
    // A log in JSON may have a `result` too, but its lines are whole.
    let is_log = !has_version && serde_json::from_str::<serde::de::IgnoredAny>(line).is_ok();
    (!is_log).then(|| id.and_then(|id| id.as_str().parse().ok()).unwrap_or_default())
}

pub(super) fn sanitized(output: impl AsyncRead + Unpin + Send + 'static, longest_line: usize) -> DuplexStream {
    let (mut writer, reader) = tokio::io::duplex(64 << 10);
    tokio::spawn(async move {
        let (mut output, mut line) = (BufReader::new(output), Vec::new());
        while let Ok(1..) = (&mut output).take(longest_line as u64 + 1).read_until(b'\n', &mut line).await {
            let text = String::from_utf8_lossy(&line);
            let text = repaired(&text);
            let fault = fault_in(&text).filter(|_| line.len() <= longest_line);
            let text = match fault.and_then(|fault| Some((reply_id(&text)?, fault))) {
                // There is no telling whose reply it was, so the connection ends, and each call in flight with it.
                Some((Value::Null, _)) => return,
                Some((id, fault)) => format!("{}\n", unreadable(&id, fault)).into(),
                None => text,
            };
            if writer.write_all(text.as_bytes()).await.is_err() {
                return;
            }
            line = Vec::new();
        }
    });
    reader
}
