//! `PROVIDER/NAME`, and what a name tells about its model.

use std::fmt;
use std::str::FromStr;

use planwright_core::text::suggest;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    OpenAi,
    Anthropic,
    Ollama,
    OpenRouter,
    Gemini,
    Cli,
}

const PROVIDERS: [(&str, Provider); 6] = [
    ("openai", Provider::OpenAi),
    ("anthropic", Provider::Anthropic),
    ("ollama", Provider::Ollama),
    ("openrouter", Provider::OpenRouter),
    ("gemini", Provider::Gemini),
    ("cli", Provider::Cli),
];

impl fmt::Display for Provider {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(PROVIDERS.iter().find(|(_, provider)| provider == self).map_or("", |(name, _)| *name))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelId {
    pub provider: Provider,
    pub name: String,
}

#[derive(Debug, thiserror::Error)]
pub enum IdError {
    #[error("`{text}` does not name a model; write PROVIDER/NAME, such as `ollama/qwen3:4b`, or `builtin`")]
    Malformed { text: String },
    #[error("there is no provider `{provider}`; {}", suggest(provider, "providers", PROVIDERS.iter().map(|(name, _)| *name)))]
    UnknownProvider { provider: String },
}

impl FromStr for ModelId {
    type Err = IdError;

    fn from_str(text: &str) -> Result<Self, IdError> {
        let is_plain = |name: &str| {
            !name.is_empty()
                && !name.starts_with('-')
                && name.len() <= 200
                && name.chars().all(|c| c.is_ascii_graphic())
        };
        let (provider, name) = text
            .split_once('/')
            .filter(|(_, name)| is_plain(name))
            .ok_or_else(|| IdError::Malformed { text: text.into() })?;
        match PROVIDERS.iter().find(|(known, _)| *known == provider) {
            Some((_, provider)) => Ok(Self { provider: *provider, name: name.to_owned() }),
            None => Err(IdError::UnknownProvider { provider: provider.into() }),
        }
    }
}

impl fmt::Display for ModelId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.provider, self.name)
    }
}

/// The billions of parameters that a name such as `qwen3:4b` or a size such as `362M` states.
pub(super) fn billions_in(name: &str) -> Option<f32> {
    let size = |part: &str| {
        let (number, scale) =
            part.strip_suffix('b').map(|b| (b, 1.0)).or(part.strip_suffix('m').map(|m| (m, 0.001)))?;
        // `1m` is a context of a million tokens; no model is that small.
        number.parse::<f32>().ok().map(|number| number * scale).filter(|billions| *billions >= 0.05)
    };
    name.to_lowercase().split(['-', ':', '_', '/']).find_map(size)
}
