//! The names of a live server's tools. Each depends on its own server and tool alone, so it never shifts.

use planwright_core::digest::sha256;

/// Providers allow 64 characters, and clients add a prefix of their own.
const LONGEST: usize = 52;
const SERVER_PART: usize = 20;
const HASH_PART: usize = 6;

fn is_allowed(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

fn simplified(name: &str, length: usize) -> String {
    name.chars().take(length).map(|c| if is_allowed(c) { c } else { '_' }).collect()
}

/// `SERVER__TOOL`. If that would be too long, oddly spelt or ambiguous, a simplified form that ends in a hash.
pub(super) fn qualified(server: &str, tool: &str) -> String {
    let plain = format!("{server}__{tool}");
    if plain.len() <= LONGEST && plain.chars().all(is_allowed) && plain.find("__") == Some(server.len()) {
        return plain;
    }
    let stem = simplified(&format!("{}__{tool}", simplified(server, SERVER_PART)), LONGEST - HASH_PART - 1);
    format!("{stem}_{}", &sha256(format!("{server}\0{tool}").as_bytes())[..HASH_PART])
}

pub(super) fn may_belong_to(tool: &str, server: &str) -> bool {
    [server, &simplified(server, SERVER_PART)]
        .iter()
        .any(|prefix| tool.strip_prefix(prefix).is_some_and(|rest| rest.starts_with("__")))
}
