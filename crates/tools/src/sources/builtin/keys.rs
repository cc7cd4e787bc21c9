//! The files that hold passwords and keys, which a search leaves out unless it names them.

const ENDINGS: [&str; 12] =
    [".env", ".envrc", ".pem", ".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".tfvars", ".tfstate"];
const STARTS: [&str; 7] = [".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
const NAMES: [&str; 8] =
    [".netrc", ".pgpass", ".npmrc", ".pypirc", ".git-credentials", ".htpasswd", ".dev.vars", "credentials"];
/// Files of data that begin so, unlike source code, hold the secrets themselves.
const DATA_STARTS: [&str; 5] = ["secrets.", "credentials.", "client_secret", "service-account", "service_account"];
const DATA: [&str; 6] = [".json", ".yaml", ".yml", ".toml", ".ini", ".txt"];
/// These are made to be shared.
const PUBLIC: [&str; 5] = [".example", ".sample", ".template", ".dist", ".pub"];

fn last_part(path: &str) -> String {
    path.rsplit('/').next().unwrap_or_default().to_lowercase()
}

pub(super) fn holds_keys(path: &str) -> bool {
    let name = last_part(path);
    let is_of_the_kind = ENDINGS.iter().any(|ending| name.ends_with(ending))
        || STARTS.iter().any(|start| name.starts_with(start))
        || NAMES.contains(&name.as_str())
        || (DATA_STARTS.iter().any(|start| name.starts_with(start))
            && DATA.iter().any(|ending| name.ends_with(ending)));
    is_of_the_kind && !PUBLIC.iter().any(|ending| name.ends_with(ending))
}

/// A key may be saved under any name.
pub(super) fn begins_a_key(first_line: &str) -> bool {
    first_line.starts_with("-----BEGIN ") && first_line.contains("PRIVATE KEY")
}

/// Whether the pattern asks for this file, as `.env*` and `*.pem` do, and `*` and `config` do not.
pub(super) fn is_named_by(pattern: &str, path: &str) -> bool {
    let (pattern, name) = (last_part(pattern), last_part(path));
    // In `*.{pem,key}` the dot stands before the alternatives.
    let dot = if pattern.contains(".{") { "." } else { "" };
    let mut spellings = pattern.split([',', '{', '}']).map(|part| format!("{dot}{}", part.replace('*', "")));
    pattern == name || spellings.any(|spelling| name.contains(&spelling) && holds_keys(&spelling))
}
