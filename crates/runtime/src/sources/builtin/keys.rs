//! The files that hold passwords and keys, which a search leaves out unless it names them.

const ENDINGS: [&str; 12] =
    [".env", ".envrc", ".pem", ".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".tfvars", ".tfstate"];
const STARTS: [&str; 7] = [".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
const NAMES: [&str; 8] =
    [".netrc", ".pgpass", ".npmrc", ".pypirc", ".git-credentials", ".htpasswd", ".dev.vars", "credentials"];
/// These are made to be shared.
const PUBLIC: [&str; 5] = [".example", ".sample", ".template", ".dist", ".pub"];

fn last_part(path: &str) -> String {
    path.rsplit('/').next().unwrap_or_default().to_lowercase()
}

pub(super) fn holds_keys(path: &str) -> bool {
    let name = last_part(path);
    let is_of_the_kind = ENDINGS.iter().any(|ending| name.ends_with(ending))
        || STARTS.iter().any(|start| name.starts_with(start))
        || NAMES.contains(&name.as_str());
    is_of_the_kind && !PUBLIC.iter().any(|ending| name.ends_with(ending))
}

/// A key may be saved under any name.
pub(super) fn begins_a_key(first_line: &str) -> bool {
    first_line.starts_with("-----BEGIN ") && first_line.contains("PRIVATE KEY")
}

/// Whether a pattern that fits the file asks for it, as `.env*` and `*.pem` do, and `*` and `config` do not.
pub(super) fn is_named_by(pattern: &str, path: &str) -> bool {
    let pattern = last_part(pattern);
    let mut spellings = pattern.split([',', '{', '}']).flat_map(|part| {
        let bare = part.replace('*', "");
        [format!(".{bare}"), bare]
    });
    pattern == last_part(path) || spellings.any(|spelling| holds_keys(&spelling))
}
