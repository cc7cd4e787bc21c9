//! What a model is asked.

use super::meter::estimate_tokens;

#[derive(Clone, Debug, Default)]
pub struct Question {
    /// What stays the same from one question to the next, and so can be cached by the provider.
    pub system: String,
    /// The user's and the model's, in turn, ending with the user's.
    pub turns: Vec<String>,
    /// The tokens that a reply should need. One that is cut off is asked for once more, with more.
    pub reply_tokens: u64,
    /// A limit on the reply that the caller has set.
    pub max_reply_tokens: Option<u64>,
    /// JPEG pictures in Base64, which go with the first turn.
    pub pictures: Vec<String>,
}

impl Question {
    pub fn new(system: impl Into<String>, user: impl Into<String>, reply_tokens: u64) -> Self {
        Self {
            system: system.into(),
            turns: vec![user.into()],
            reply_tokens,
            max_reply_tokens: None,
            pictures: Vec::new(),
        }
    }

    pub fn tokens(&self) -> usize {
        self.turns.iter().chain([&self.system]).map(|text| estimate_tokens(text) + 8).sum()
    }
}
