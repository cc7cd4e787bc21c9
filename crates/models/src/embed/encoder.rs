//! The model itself.

use std::path::Path;

use rten::{Model, ModelOptions, Value};
use rten_text::models::{Model as _, WordPiece};
use rten_text::normalizers::{self, BertOptions, Normalizer};
use rten_text::pre_tokenizers::{self, PreTokenizer};

use super::download::{MODEL, VOCABULARY};
use super::{EmbedError, Vector};

/// The length that the model was trained on.
const MOST_TOKENS: usize = 128;
const MOST_CHARS: usize = 8 * MOST_TOKENS;

pub(super) struct Encoder {
    model: Model,
    /// The crate's own `Tokenizer` cannot be shared between threads, though its parts can.
    pieces: WordPiece,
}

impl Encoder {
    pub fn load(folder: &Path) -> Result<Self, EmbedError> {
        let damaged = |cause| EmbedError::Damaged { folder: folder.into(), cause };
        let (model, vocabulary) = rten::thread_pool().run(|| {
            let model = || ModelOptions::with_all_ops().prepack_weights(true).load_file(folder.join(MODEL.path));
            rayon::join(model, || read_vocabulary(&folder.join(VOCABULARY.path)))
        });
        Ok(Self {
            model: model.map_err(|error| damaged(error.to_string()))?,
            pieces: vocabulary.map_err(|error| damaged(error.to_string()))?,
        })
    }

    pub fn encode(&self, text: &str) -> Result<Vector, EmbedError> {
        self.mean_of_tokens(text).map_err(|error| EmbedError::Inference { cause: error.to_string() })
    }

    fn mean_of_tokens(&self, text: &str) -> Result<Vector, Box<dyn std::error::Error>> {
        let text: String = text.chars().take(MOST_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect();
        // The model reads each ideograph as a word.
        let text: String =
            text.chars().flat_map(|c| if c >= '\u{2e80}' { vec![' ', c, ' '] } else { vec![c] }).collect();
        let (text, _) =
            normalizers::Bert::new(BertOptions { lowercase: true, strip_accents: true }).normalize(&text)?;
        let mut ids = Vec::from_iter(self.pieces.get_token_id("[CLS]"));
        for word in pre_tokenizers::Bert::new().pre_tokenize(&text)?.into_iter().filter(|word| !word.trim().is_empty())
        {
            ids.extend(self.pieces.encode(word)?);
        }
        ids.truncate(MOST_TOKENS - 1);
        ids.extend(self.pieces.get_token_id("[SEP]"));
        let ids: Vec<i32> = ids.into_iter().map(u32::cast_signed).collect();
        let length = ids.len();
        let mut inputs = Vec::new();
        for (name, row) in
            [("input_ids", ids), ("attention_mask", vec![1; length]), ("token_type_ids", vec![0; length])]
        {
            inputs.push((self.model.node_id(name)?, Value::from_shape([1, length], row)?.into()));
        }
        let [states] = self.model.run_n(inputs, [self.model.node_id("last_hidden_state")?], None)?;
        let ([_, _, width], states) = states.into_shape_vec::<f32, 3>()?;
        let mut sum = vec![0.0_f32; width];
        states.chunks(width).for_each(|token| sum.iter_mut().zip(token).for_each(|(total, value)| *total += value));
        let norm = sum.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        Ok(Vector(sum.iter().map(|value| value / norm).collect()))
    }
}

fn read_vocabulary(path: &Path) -> std::io::Result<WordPiece> {
    let text = std::fs::read_to_string(path)?;
    Ok(WordPiece::from_vocab(text.lines().map(str::to_owned).zip(0..).collect(), Default::default()))
}
