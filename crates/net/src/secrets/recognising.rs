//! Tells a secret from a setting, by its name and its value.

use std::path::Path;

use percent_encoding::percent_decode_str;

/// A value of this length is not found in ordinary text by chance.
pub(super) const DISTINCTIVE: usize = 12;
/// A shorter value cannot be told from a count or a flag.
const SHORTEST: usize = 4;

/// These also end names that are written as one word, such as `PGPASSWORD`.
const SECRET_ENDINGS: &str =
    "password passwd passphrase passcode pass pwd secret token credential credentials cookie authorization";
const SECRET_WORDS: &str = "pw pin pat psk creds";
const LOOK_ALIKES: &str = "bypass compass askpass overpass multipass lowpass highpass oldpwd";
/// As often the name of a setting as of a secret.
const AMBIGUOUS_WORDS: &str = "auth salt pepper secrets tokens keys passwords bearer jwt";
const SECRET_KEYS: &str = "api secret private access auth license signing encryption master";
const OTHER_KEYS: &str = "sort partition primary foreign cache row public";
/// Before a word such as `TOKEN`, these give it another meaning.
const OTHER_MEANINGS: &str = "max min use bos eos pad";
/// After such a word, these leave the value a secret.
const VARIANTS: &str = "base value data raw hex b64 base64 json old new prod production staging dev test";
/// After such a word, these make the value a fact about a secret.
const ABOUT_SECRETS: &str = "path file filename dir directory folder sock socket url uri endpoint host name id arn \
    type length size ttl timeout expiry header prefix region user username command";
/// Settings, and the passwords of examples, which protect nothing and stand in much ordinary output.
const ORDINARY_WORDS: &str = "true false none null unset empty enabled disabled required optional default auto always \
    never pass password secret token test testing admin root user guest local localhost example dummy changeme \
    postgres mysql redis mongo ollama development production staging";

fn among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn ends_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| word.ends_with(listed))
}

/// Where a value is taken for the secret.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Anywhere,
    /// A short word or number, which inside a longer one is chance.
    WholeWord,
    Nowhere,
}

pub(super) fn reach_of(value: &str) -> Reach {
    let is_plain = value.chars().all(char::is_alphabetic) || value.chars().all(char::is_numeric);
    if value.len() < SHORTEST || among(&value.to_lowercase(), ORDINARY_WORDS) {
        Reach::Nowhere
    } else if value.len() >= DISTINCTIVE || (value.len() >= 6 && !is_plain) {
        Reach::Anywhere
    } else {
        Reach::WholeWord
    }
}

/// Whether it mixes letters and digits as no word, version or region does.
pub(super) fn looks_random(value: &str) -> bool {
    let is_mixed = |part: &str| part.contains(char::is_numeric) && part.contains(char::is_alphabetic);
    value.split(['-', '_', '.', ':', ' ']).any(|part| part.len() >= 20 || (part.len() >= 8 && is_mixed(part)))
}

/// Whether a variable, header or parameter holds a secret.
pub(super) fn holds_secret(name: &str, value: &str) -> bool {
    let name = name.to_lowercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    // Whoever has a webhook's address can post to it.
    if words.contains(&"webhook") && value.contains("://") && value.rsplit('/').next().is_some_and(looks_random) {
        return true;
    }
    let stem = |at: usize| words[at].trim_end_matches(char::is_numeric);
    let is_sure = |word: &str| among(word, SECRET_WORDS) || ends_among(word, SECRET_ENDINGS);
    let suggests_secret = |word: &str| {
        !ends_among(word, LOOK_ALIKES) && (is_sure(word) || word.ends_with("key") || among(word, AMBIGUOUS_WORDS))
    };
    let Some(at) = (0..words.len()).rfind(|at| suggests_secret(stem(*at))) else { return false };
    let (word, before, after) = (stem(at), words[..at].last().copied().unwrap_or_default(), &words[at + 1..]);
    let is_version = value.contains('.') && value.chars().all(|c| c.is_ascii_digit() || c == '.');
    if name == "pwd"
        || among(before, OTHER_MEANINGS)
        || after.iter().any(|word| among(word, ABOUT_SECRETS))
        || is_version
        || is_path(value)
    {
        return false;
    }
    if !after.iter().all(|word| among(word, VARIANTS) || word.chars().all(char::is_numeric)) {
        return looks_random(value);
    }
    match word.strip_suffix("key") {
        Some("") if before.is_empty() => value.len() >= 6,
        Some("") if among(before, OTHER_KEYS) => false,
        Some(start) => ends_among(&format!("{before}{start}"), SECRET_KEYS) || value.len() >= DISTINCTIVE,
        None => is_sure(word) || looks_random(value),
    }
}

/// Base64 may start with a slash too, but not with the name of a folder.
pub(super) fn is_path(value: &str) -> bool {
    let is_folder_name = |name: &str| name.len() >= 3 && name.chars().all(|c| c.is_ascii_lowercase());
    let is_absolute = value.strip_prefix('/').is_some_and(|rest| match rest.split_once('/') {
        Some((first, _)) => !first.is_empty() && (is_folder_name(first) || Path::new("/").join(first).is_dir()),
        None => Path::new(value).exists(),
    });
    is_absolute
        || ["~/", "./", "../"].iter().any(|start| value.starts_with(start))
        || [".pem", ".key", ".json", ".p12", ".crt"].iter().any(|ending| value.ends_with(ending))
}

/// The `USER:PASSWORD` of an address. A password that repeats the user is no secret.
pub(super) fn login_of(address: &str) -> Option<&str> {
    user_part(address).filter(|login| login.split_once(':').is_some_and(|(user, password)| user != password))
}

fn user_part(address: &str) -> Option<&str> {
    Some(address.split_once("://")?.1.split(['/', '?', ' ']).next()?.rsplit_once('@')?.0)
}

/// The secrets inside an address or a connection string, each with a name for its part.
pub(super) fn parts_of(text: &str) -> Vec<(String, String)> {
    let password = login_of(text).and_then(|login| Some(login.split_once(':')?.1));
    let key = user_part(text).filter(|user| !user.contains(':') && looks_random(user));
    let settings = text.split(['?', '&', ';', ' ']).filter_map(|pair| pair.split_once('='));
    // In a connection string, `Pwd` is no folder.
    let settings = settings
        .map(|(name, value)| (name.trim_start_matches('-'), value.trim_matches(['"', '\''])))
        .filter(|(name, value)| name.eq_ignore_ascii_case("pwd") && !is_path(value) || holds_secret(name, value));
    let mut parts = Vec::new();
    for (name, value) in password.or(key).map(|value| ("password", value)).into_iter().chain(settings) {
        let decoded = percent_decode_str(value).decode_utf8_lossy();
        parts.extend((decoded != value).then(|| (format!("{name}.decoded"), decoded.into_owned())));
        parts.push((name.to_owned(), value.to_owned()));
    }
    parts
}

/// Whether the name of a variable, header or query parameter says that it is a credential.
///
/// Approvals leave out what this admits, so that a rotated key voids none. A change here would void them all.
pub fn sounds_secret(name: &str) -> bool {
    ends_among(&name.to_lowercase(), "key token secret password passwd authorization cookie credential _pat")
}

/// As [`sounds_secret`], and as fixed, but a short value under a name such as `PROJECT_KEY` is taken for a setting.
pub fn is_credential(name: &str, value: &str) -> bool {
    let owner = name.to_lowercase().replace(['_', '-'], "");
    let is_vague = owner
        .strip_suffix("key")
        .is_some_and(|owner| !owner.is_empty() && !ends_among(owner, "api secret private access auth license"));
    sounds_secret(name) && (!is_vague || value.len() >= DISTINCTIVE)
}
