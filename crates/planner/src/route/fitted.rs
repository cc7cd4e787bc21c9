//! Linear models of speech, fitted to labelled utterances: which label a clause has, and where a clause begins.
//!
//! As text, a model has one line for each entry, with tabs between the fields and weights in hundredths:
//!
//! | Line | Holds |
//! |---|---|
//! | `label NAME GROUP WEIGHT...` | The label's weight for each dimension of an embedding, and then its bias |
//! | `word FEATURE LABEL:WEIGHT...` | What a word or a pair of words says for the labels at these positions |
//! | `cut FEATURE WEIGHT` | What it says for a new clause |

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::embedding::Embedding;
use crate::request::{Kind, Token, numbers};
use crate::weights::shares;

/// How much the words and the meaning count, where there are both. They mostly agree, so their sum would be too sure.
const WORDS_SHARE: f32 = 0.55;
const MEANING_SHARE: f32 = 0.65;

#[derive(Clone, Default)]
pub struct Label {
    pub name: String,
    /// Labels of one group are near enough that doubt among them is no doubt about the group.
    pub group: String,
    pub meaning: Vec<f32>,
}

#[derive(Default)]
pub struct Fitted {
    pub labels: Vec<Label>,
    pub words: BTreeMap<String, Vec<(usize, f32)>>,
    pub cuts: BTreeMap<String, f32>,
}

#[derive(Clone, Copy)]
pub struct Guess<'a> {
    pub label: &'a Label,
    /// That of its whole group.
    pub probability: f32,
}

/// A token as the models see it.
pub(super) fn term(token: &Token) -> String {
    match token.kind {
        _ if numbers::of(token).is_some_and(|number| !number.is_ordinal) && token.lower != "one" => "0".to_owned(),
        // Speech recognisers drop apostrophes.
        Kind::Word => token.stem.replace('\'', ""),
        Kind::Punctuation => token.lower.replace('\n', "."),
        kind => format!("{kind:?}"),
    }
}

pub(super) fn word_features(tokens: &[Token]) -> BTreeSet<String> {
    let terms: Vec<String> = tokens.iter().filter(|token| token.kind != Kind::Punctuation).map(term).collect();
    let openings = (1..=terms.len().min(2)).map(|length| format!("^{}", terms[..length].join(" ")));
    let ending = terms.last().map(|last| format!("{last}$"));
    let pairs = terms.windows(2).map(|pair| pair.join(" "));
    openings.chain(ending).chain(pairs).chain(terms.iter().cloned()).chain(["*".to_owned()]).collect()
}

impl Fitted {
    pub fn read(text: &str) -> Self {
        let (mut fitted, weight) = (Self::default(), |field: &str| field.parse::<f32>().unwrap_or_default() / 100.0);
        for line in text.lines() {
            match line.split('\t').collect::<Vec<_>>()[..] {
                ["label", name, group, ref weights @ ..] => fitted.labels.push(Label {
                    name: name.to_owned(),
                    group: group.to_owned(),
                    meaning: weights.iter().copied().map(weight).collect(),
                }),
                ["word", feature, ref weights @ ..] => {
                    let pairs = weights.iter().filter_map(|pair| pair.split_once(':'));
                    let weights = pairs.filter_map(|(label, own)| Some((label.parse().ok()?, weight(own))));
                    fitted.words.insert(feature.to_owned(), weights.collect());
                }
                ["cut", feature, own] => drop(fitted.cuts.insert(feature.to_owned(), weight(own))),
                _ => {}
            }
        }
        fitted
    }

    pub fn has_label(&self, name: &str) -> bool {
        self.labels.iter().any(|label| label.name == name)
    }

    /// Whether requests are known to open with the token.
    pub(super) fn is_opening(&self, token: &Token) -> bool {
        token.is_word() && self.words.contains_key(&format!("^{}", term(token)))
    }

    pub(super) fn guess(&self, tokens: &[Token], embedding: &Embedding) -> Option<Guess<'_>> {
        let mut scores = vec![0.0; self.labels.len()];
        for (label, weight) in word_features(tokens).iter().filter_map(|feature| self.words.get(feature)).flatten() {
            scores[*label] += weight;
        }
        for (values, (score, label)) in embedding.values().into_iter().cycle().zip(scores.iter_mut().zip(&self.labels))
        {
            let meant: f32 = values.iter().chain(&[1.0]).zip(&label.meaning).map(|(value, own)| value * own).sum();
            *score = WORDS_SHARE * *score + MEANING_SHARE * meant;
        }
        let shares = shares(&scores);
        let mut groups: BTreeMap<&str, f32> = BTreeMap::new();
        self.labels.iter().zip(&shares).for_each(|(label, own)| *groups.entry(&label.group).or_default() += own);
        let (group, probability) = groups.into_iter().max_by(|left, right| left.1.total_cmp(&right.1))?;
        let members = self.labels.iter().zip(shares).filter(|(label, _)| label.group == group);
        members.max_by(|left, right| left.1.total_cmp(&right.1)).map(|(label, _)| Guess { label, probability })
    }
}

impl fmt::Display for Fitted {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = |weight: &f32| (weight * 100.0).round() as i32;
        for Label { name, group, meaning } in &self.labels {
            let weights: String = meaning.iter().map(|weight| format!("\t{}", whole(weight))).collect();
            writeln!(out, "label\t{name}\t{group}{weights}")?;
        }
        for (feature, weights) in &self.words {
            let weights: String =
                weights.iter().map(|(label, weight)| format!("\t{label}:{}", whole(weight))).collect();
            writeln!(out, "word\t{feature}{weights}")?;
        }
        self.cuts.iter().try_for_each(|(feature, weight)| writeln!(out, "cut\t{feature}\t{}", whole(weight)))
    }
}
