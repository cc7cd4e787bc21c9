//! The catalog, prepared for searching by words and by meaning.

mod outputs;
mod slots;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock, OnceLock};

use planwright_core::digest::digest_of;
use planwright_core::text::clip;
use planwright_core::tool::{Effect, Tool};

pub use outputs::Field;
pub use slots::{Role, Slot, SlotType};

use crate::embedding::{Embedding, Embeddings};
use crate::english::verbs::{Act, act_of, act_of_stem};
use crate::english::{self, split_words, words};

const DESCRIPTION_CHARS: usize = 320;
const SUMMARY_WORDS: usize = 8;
const DETAIL_WORDS: usize = 32;
// The usual constants of BM25.
const SATURATION: f32 = 1.2;
const LENGTH_NORMALISATION: f32 = 0.6;
const SYNONYM_WEIGHT: f32 = 0.6;

static LIGHT_VERBS: LazyLock<Vec<String>> =
    LazyLock::new(|| crate::lexicon::words::<Vec<_>>("LIGHT_VERB").into_iter().map(english::stem).collect());

/// What is known of one tool.
pub struct Profile {
    pub tool: Arc<Tool>,
    /// The words of the name, without a server's prefix.
    pub name_words: Vec<String>,
    pub name: Vec<String>,
    /// The stems of the description and of the other ways to ask for the tool.
    pub about: Vec<String>,
    pub act: Option<Act>,
    /// Declared, or else guessed from the wording. A guess guides planning and nothing else.
    pub reads: bool,
    pub is_deprecated: bool,
    pub embedding: Embedding,
    pub name_embedding: Embedding,
    pub phrase_embeddings: Vec<Embedding>,
    // Most tools of a large catalog are never looked at closely.
    slots: OnceLock<Vec<Slot>>,
    outputs: OnceLock<Vec<Field>>,
    telling_words: OnceLock<Vec<String>>,
    fingerprint: OnceLock<String>,
}

impl Profile {
    fn of(tool: &Arc<Tool>) -> Self {
        let bare = tool.name.split_once("__").map_or(tool.name.as_str(), |(_, bare)| bare);
        let mut name_words = split_words(bare);
        let mut seen = HashSet::new();
        name_words.retain(|word| {
            !words::FUNCTION.has(word) && !word.starts_with(char::is_numeric) && seen.insert(english::stem(word))
        });
        let name: Vec<String> = name_words.iter().map(|word| english::stem(word)).collect();
        let mut about = english::terms(&clip(&tool.description, 4 * DESCRIPTION_CHARS));
        // In `order_status` the first word is a noun, so the description's verb counts unless the name has a plain one.
        let plain_verb =
            name_words.iter().filter(|word| !english::verbs::ALSO_NOUNS.has(word)).find_map(|word| act_of(word));
        let described = || about.iter().take(3).find_map(|stem| act_of_stem(stem));
        let last_word = name.last().and_then(|stem| act_of_stem(stem)).filter(|act| *act != Act::Create);
        let act =
            plain_verb.or(last_word).or_else(described).or_else(|| name.iter().find_map(|stem| act_of_stem(stem)));
        // In `repoListPullRequests`, "pull" is no verb, as the tool's declared effect shows.
        let act = act
            .map(|act| if tool.declared_effect == Some(Effect::Reads) && !act.only_reads() { Act::Look } else { act });
        about.extend(tool.phrases.iter().flat_map(|phrase| english::terms(phrase)));
        Self {
            reads: tool.declared_effect.map_or(
                act.is_some_and(Act::only_reads) || about.first().is_some_and(|verb| verb == "return"),
                |effect| effect == Effect::Reads,
            ),
            is_deprecated: tool.description.to_lowercase().contains("deprecated"),
            tool: tool.clone(),
            name_words,
            name,
            about,
            act,
            embedding: Embedding::default(),
            name_embedding: Embedding::default(),
            phrase_embeddings: Vec::new(),
            slots: OnceLock::new(),
            outputs: OnceLock::new(),
            telling_words: OnceLock::new(),
            fingerprint: OnceLock::new(),
        }
    }

    pub fn slots(&self) -> &[Slot] {
        self.slots.get_or_init(|| slots::of(&self.tool, &self.name))
    }

    pub fn outputs(&self) -> &[Field] {
        self.outputs.get_or_init(|| outputs::of(&self.tool))
    }

    /// The first sentence of the description that says more than a title does.
    pub fn summary(&self) -> &str {
        let mut sentences = self.tool.description.split('\n').flat_map(|line| line.split(". "));
        let first = sentences.next().unwrap_or_default();
        sentences.find(|next| first.split(' ').count() < 4 && !next.trim().is_empty()).unwrap_or(first)
    }

    /// The words of the name, and the first few of the summary.
    pub fn telling_words(&self) -> &[String] {
        self.telling_words.get_or_init(|| {
            let mut said = split_words(self.summary());
            said.retain(|word| {
                !words::FUNCTION.has(word) && !word.starts_with(char::is_numeric) && !self.name_words.contains(word)
            });
            self.name_words.iter().cloned().chain(said.into_iter().take(SUMMARY_WORDS)).collect()
        })
    }

    /// Whether the slot names or describes what the tool creates, which no look-up can tell.
    pub fn invents(&self, slot: &Slot) -> bool {
        self.act == Some(Act::Create)
            && !self.reads
            && (matches!(slot.slot_type, SlotType::Name | SlotType::Content) || slot.label.ends_with("name"))
    }

    /// Whether it reads one thing, given its id.
    pub fn tells_details(&self) -> bool {
        let mut required = self.slots().iter().filter(|slot| slot.required);
        self.reads && required.next().is_some_and(|slot| slot.slot_type == SlotType::Id) && required.next().is_none()
    }

    /// The words of the fields that such a tool gives.
    pub fn detail_words(&self) -> Vec<String> {
        let fields = self.outputs().iter().filter(|field| field.depth == 1 && self.tells_details());
        let words = fields.flat_map(|field| split_words(&field.pointer));
        words.filter(|word| word.len() > 2 && !words::FUNCTION.has(word)).take(DETAIL_WORDS).collect()
    }

    pub fn fingerprint(&self) -> &str {
        self.fingerprint.get_or_init(|| fingerprint(&self.tool))
    }

    pub fn is_built_in(&self) -> bool {
        self.tool.binding == "builtin" || self.tool.is_jq()
    }

    /// Whether the tool takes a line of code, into which no output may be put.
    pub fn runs_code(&self) -> bool {
        self.slots().iter().any(|slot| slot.slot_type == SlotType::Command)
    }

    fn weighted_terms(&self) -> HashMap<String, f32> {
        let (mut counts, input) = (HashMap::new(), self.tool.input());
        let mut count = |terms: &[String], weight: f32| {
            terms.iter().for_each(|term| *counts.entry(term.clone()).or_default() += weight)
        };
        count(&self.name, 2.5);
        count(&self.tool.name.split_once("__").map(|(server, _)| english::terms(server)).unwrap_or_default(), 1.0);
        // A description says what the tool does first, and its fine print later.
        let (opening, rest) =
            self.about.split_at(if self.tool.phrases.is_empty() { self.about.len().min(16) } else { self.about.len() });
        count(opening, 1.0);
        count(rest, 0.5);
        input.field_names().into_iter().take(20).for_each(|name| count(&english::terms(name), 0.4));
        counts
    }
}

/// Changes when a tool's wording or arguments do, unless it is a built-in one.
pub fn fingerprint(tool: &Tool) -> String {
    let mut parts = match &tool.identity {
        Some(identity) => serde_json::json!([identity.get("description"), identity.get("inputSchema")]),
        None => serde_json::json!([tool.description, tool.input_schema]),
    };
    planwright_core::number::round(&mut parts);
    digest_of(parts)[..12].to_owned()
}

pub struct Index {
    pub profiles: Vec<Profile>,
    positions: HashMap<String, usize>,
    /// For each stem, the tools that have it and its weight there.
    postings: HashMap<String, Vec<(usize, f32)>>,
    name_stems: HashSet<String>,
    producers: OnceLock<HashMap<String, Vec<usize>>>,
    kinds: OnceLock<Vec<String>>,
}

impl Index {
    pub fn new<'a>(
        tools: impl Iterator<Item = &'a Arc<Tool>>,
        embeddings: &Embeddings,
        progress: &dyn Fn(usize, usize),
    ) -> Self {
        let mut profiles: Vec<Profile> = tools.map(Profile::of).collect();
        let mut texts = Vec::new();
        for Profile { tool, name_words, .. } in &profiles {
            let description = tool.description.split_whitespace().collect::<Vec<_>>().join(" ");
            texts.push(format!("{}: {}", split_words(&tool.name).join(" "), clip(&description, DESCRIPTION_CHARS)));
            texts.push(name_words.join(" "));
            texts.extend(tool.phrases.iter().cloned());
        }
        let mut embedded = embeddings.embed_cached(&texts, progress).into_iter();
        for profile in &mut profiles {
            (profile.embedding, profile.name_embedding) =
                (embedded.next().unwrap_or_default(), embedded.next().unwrap_or_default());
            profile.phrase_embeddings = embedded.by_ref().take(profile.tool.phrases.len()).collect();
        }

        let documents: Vec<HashMap<String, f32>> = profiles.iter().map(Profile::weighted_terms).collect();
        // Summed in whole tenths, so that the order of a hash map cannot change the last digit.
        let lengths: Vec<f32> =
            documents.iter().map(|counts| counts.values().map(|count| (count * 10.0).round()).sum()).collect();
        let usual_length = (lengths.iter().sum::<f32>() / lengths.len().max(1) as f32).max(1.0);
        let mut postings: HashMap<String, Vec<(usize, f32)>> = HashMap::new();
        for (at, counts) in documents.into_iter().enumerate() {
            let damping = SATURATION * (1.0 - LENGTH_NORMALISATION + LENGTH_NORMALISATION * lengths[at] / usual_length);
            counts
                .into_iter()
                .for_each(|(term, count)| postings.entry(term).or_default().push((at, count / (count + damping))));
        }
        let positions = profiles.iter().enumerate().map(|(at, profile)| (profile.tool.name.clone(), at)).collect();
        let name_stems = profiles.iter().flat_map(|profile| english::terms(&profile.tool.name)).collect();
        Self { profiles, positions, postings, name_stems, producers: OnceLock::new(), kinds: OnceLock::new() }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub fn is_in_a_name(&self, stem: &str) -> bool {
        self.name_stems.contains(stem)
    }

    pub fn knows(&self, stem: &str) -> bool {
        self.postings.contains_key(stem)
    }

    /// How telling a stem is, from 0 to 1. A small catalog counts as part of a larger one, or no word would tell.
    pub fn rarity(&self, stem: &str) -> f32 {
        let (all, holders) = (self.profiles.len() as f32 + 8.0, self.postings.get(stem).map_or(1, Vec::len) as f32);
        let is_empty_verb = act_of_stem(stem) == Some(Act::Look) || LIGHT_VERBS.iter().any(|light| light == stem);
        (all / holders).ln() / all.ln() * if is_empty_verb { 0.3 } else { 1.0 }
    }

    /// The BM25 score of each tool. A word counts once, as itself or through its best synonym.
    pub fn keyword_scores(&self, query: &[(String, f32)]) -> Vec<f32> {
        let mut scores = vec![0.0; self.profiles.len()];
        for (term, weight) in query {
            let mut best: HashMap<usize, f32> = HashMap::new();
            let forms = std::iter::once((term, 1.0))
                .chain(english::synonyms(term).iter().map(|synonym| (synonym, SYNONYM_WEIGHT)));
            for (form, closeness) in forms {
                let rarity = self.rarity(form);
                for (at, strength) in self.postings.get(form).into_iter().flatten() {
                    let known = best.entry(*at).or_default();
                    *known = known.max(weight * closeness * rarity * strength);
                }
            }
            best.into_iter().for_each(|(at, score)| scores[at] += score);
        }
        scores
    }

    /// Whether the tool reads, searches by a text and yields ids.
    pub fn is_look_up(&self, tool: usize) -> bool {
        let profile = &self.profiles[tool];
        let searches = profile
            .slots()
            .iter()
            .any(|slot| slot.required && matches!(slot.slot_type, SlotType::Query | SlotType::Name));
        profile.reads
            && searches
            && profile.outputs().iter().any(|field| field.name.last().is_some_and(|stem| stem == "id"))
    }

    /// The stems of the kinds of thing that one tool finds by name and another reads by id.
    pub fn kinds_found_by_name(&self) -> &[String] {
        self.kinds.get_or_init(|| {
            let look_ups = self.producers_of("id").iter().filter(|tool| self.is_look_up(**tool));
            let mut kinds: Vec<String> = look_ups.flat_map(|tool| self.profiles[*tool].name.clone()).collect();
            kinds.sort();
            kinds.dedup();
            kinds.retain(|kind| {
                let holders = self.postings.get(kind).into_iter().flatten().map(|(tool, _)| &self.profiles[*tool]);
                let mut slots = holders.filter(|profile| profile.reads).flat_map(Profile::slots);
                kind != "id"
                    && slots.any(|slot| slot.required && slot.slot_type == SlotType::Id && slot.name.contains(kind))
            });
            kinds
        })
    }

    /// The tools that only read and yield a field whose name ends in this stem.
    pub fn producers_of(&self, last_stem: &str) -> &[usize] {
        let by_stem = self.producers.get_or_init(|| {
            let mut by_stem: HashMap<String, Vec<usize>> = HashMap::new();
            for (at, profile) in self.profiles.iter().enumerate().filter(|(_, profile)| profile.reads) {
                for stem in profile.outputs().iter().filter_map(|field| field.name.last()) {
                    let tools = by_stem.entry(stem.clone()).or_default();
                    tools.extend((tools.last() != Some(&at)).then_some(at));
                }
            }
            by_stem
        });
        by_stem.get(last_stem).map_or(&[], Vec::as_slice)
    }
}
