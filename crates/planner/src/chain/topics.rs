//! Words as topics, so that a request and a description meet though they put a thing differently.

use std::collections::BTreeMap;

use crate::english::{self, among};
use crate::request::{Kind, Request, Stretch, Token};

/// The kinds of content. What a step makes is one of these, or else only a receipt.
const KINDS: &str = "text page document slides video audio blog image repo clone composition project topic description issue pr diff branch artifact";
const EXTENSIONS: [(&str, &str); 7] = [
    ("pdf docx doc pptx xlsx odt ods odp", "document"),
    ("png jpg jpeg webp gif tiff", "image"),
    ("mp3 wav m4a flac", "audio"),
    ("mp4 mov webm", "video"),
    ("gz tgz zip", "project"),
    ("git", "repo"),
    ("json", "http"),
];
/// How the paths of a project's folders and its branches begin, which are otherwise like `owner/name`.
const INNER_NAMES: &str = "docs src lib tests test scripts app bin build config data db dist public static tmp vendor \
    fix feature feat bugfix release hotfix";
const CODE_HOSTS: &str = "github gitlab bitbucket codeberg git";

/// Each topic with its weight. A word that the lexicon lacks is its own topic, by its stem.
#[derive(Clone, Debug, Default)]
pub(super) struct Topics(pub BTreeMap<String, f32>);

pub(super) fn is_kind(topic: &str) -> bool {
    among(topic, KINDS)
}

/// The topics of the words, in their order.
pub(super) fn in_order(mut words: Stretch<'_>) -> Vec<String> {
    let mut all = Vec::new();
    while let Some(token) = words.tokens().first() {
        match words.opening("TOPIC") {
            Some(hit) => {
                all.extend(hit.meaning.split(' ').map(str::to_owned));
                words = hit.after;
            }
            None => {
                all.extend(token.is_word().then(|| english::terms(&token.lower)).into_iter().flatten());
                words = words.rest();
            }
        }
    }
    all
}

/// For a name or a description, whose marks part words.
pub(super) fn of_text(text: &str) -> Vec<String> {
    let request =
        Request::read_with(&text.to_lowercase().replace(['_', '.', '/', '"', '`', '+'], " "), Some(&|_, _| false));
    in_order(Stretch::of(&request, 0..request.tokens.len()))
}

pub(super) fn kinds_in(text: &str) -> Vec<String> {
    of_text(text).into_iter().filter(|topic| is_kind(topic)).collect()
}

/// What a value of the request is.
pub(super) fn of_value(token: &Token) -> Option<&'static str> {
    let address = token.lower.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
    let ending = address.rsplit_once('.').map_or("", |(_, ending)| ending);
    let by_ending = EXTENSIONS.iter().find(|(endings, _)| among(ending, endings)).map(|(_, kind)| *kind);
    let mut parts = address.rsplit("://").next().unwrap_or_default().trim_start_matches("www.").split('/');
    let (host, depth) = (parts.next().unwrap_or_default().split('.').next().unwrap_or_default(), parts.clone().count());
    match token.kind {
        Kind::Email => Some(if token.lower.contains(':') { "repo" } else { "email" }),
        Kind::Url if by_ending.is_some() => by_ending,
        Kind::Url if among(host, CODE_HOSTS) && depth >= 2 => Some(match parts.nth(2) {
            Some("issues") => "issue",
            Some("pull") => "pr",
            _ => "repo",
        }),
        Kind::Url if among(host, "api hooks webhook") || parts.any(|part| part == "api") => Some("http"),
        Kind::Url => Some("page"),
        _ if token.lower.starts_with(['.', '#'])
            && token.lower[1..].starts_with(char::is_alphabetic)
            && !token.lower.ends_with("rc")
            && !["config", "ignore", "env", "attributes"].iter().any(|ending| token.lower.ends_with(ending)) =>
        {
            Some("selector")
        }
        _ if token.lower.len() > 3
            && token.lower.starts_with('.')
            && token.lower[1..].starts_with(char::is_alphabetic) =>
        {
            Some("file")
        }
        Kind::Path if token.has_extension() => by_ending.filter(|kind| *kind != "http").or(Some("file")),
        Kind::Path
            if !address.contains(char::is_alphabetic)
                || token.text.starts_with(char::is_uppercase)
                    && depth < 3
                    && !token.text.contains(char::is_lowercase)
                || address.len() < 5 =>
        {
            None
        }
        Kind::Path if depth == 1 && !among(host, INNER_NAMES) => Some("repo"),
        Kind::Path => Some("file"),
        _ => None,
    }
}

impl Topics {
    pub fn add(&mut self, topics: impl IntoIterator<Item = impl Into<String>>, weight: f32) {
        for topic in topics {
            let known = self.0.entry(topic.into()).or_default();
            *known = known.max(weight);
        }
    }

    pub fn weight(&self, topic: &str) -> f32 {
        self.0.get(topic).copied().unwrap_or_default()
    }

    pub fn has(&self, topic: &str) -> bool {
        self.0.contains_key(topic)
    }
}
