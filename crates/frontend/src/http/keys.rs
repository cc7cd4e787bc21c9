//! The `Idempotency-Key` header, by which a request that is sent twice counts once.

use axum::http::HeaderMap;
use planwright_app::Error;
use planwright_core::approval::SubmissionKey;
use planwright_core::digest::digest_of;
use serde_json::{Value, json};

use super::Role;

const LONGEST: usize = 255;

fn name_in(headers: &HeaderMap) -> Result<Option<&str>, Error> {
    let read = headers.get("idempotency-key").map(|name| {
        let name = name.to_str().ok().filter(|name| (1..=LONGEST).contains(&name.len()));
        name.ok_or_else(|| Error::bad_input(format!("`Idempotency-Key` must have 1 to {LONGEST} ASCII characters")))
    });
    read.transpose()
}

/// Each role has keys of its own, so that an agent cannot put its plan under one that a person's script will use.
pub fn of_submission(headers: &HeaderMap, role: Role, body: Value) -> Result<Option<SubmissionKey>, Error> {
    let name = name_in(headers)?.map(|name| digest_of(json!([role == Role::Agent, name])));
    Ok(name.map(|name| SubmissionKey { name, fingerprint: digest_of(body) }))
}

/// All kinds of decision share their keys, so that of an approval and a rejection under one key only the first counts.
pub fn of_decision(headers: &HeaderMap, role: Role, decision: Value) -> Result<Option<SubmissionKey>, Error> {
    let name = name_in(headers)?.map(|name| digest_of(json!(["decision", role == Role::Agent, name])));
    Ok(name.map(|name| SubmissionKey { name, fingerprint: digest_of(decision) }))
}
