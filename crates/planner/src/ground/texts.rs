//! Steps that a language model does. Such a tool takes any words, so the name of a file would pass for its text.

use super::Graph;
use super::graph::{Grounded, literal};
use crate::choose::Pick;
use crate::fill::{Call, Candidate, Source};
use crate::lexicon;
use crate::project::names::{self, Fit};
use crate::project::table::only;
use crate::request::{Kind, Token};

/// These are no part of a file's name.
const FILLERS: [&str; 6] = ["the", "my", "our", "this", "that", "file"];

impl Graph<'_> {
    /// The file that the clause is about, by its path or by words such as "the README".
    fn file_meant(&self, tokens: &[Token], object: &[Token]) -> Grounded<Option<String>> {
        let project = self.work.project;
        let mut paths = tokens.iter().filter(|token| matches!(token.kind, Kind::Path | Kind::Glob | Kind::Url));
        match (paths.next(), paths.next()) {
            (Some(path), None) if path.kind == Kind::Path && object.iter().any(|token| token.bytes == path.bytes) => {
                let found = only(names::ending_in(project, &path.text, ".")).filter(|entry| !entry.is_folder);
                Ok(Some(found.map_or(&path.text, |entry| &entry.path).clone()))
            }
            (Some(_), _) => {
                Err("it takes one file's text; say first what to read, and afterwards where to save it".into())
            }
            (None, _) => {
                let words = object.iter().map(|token| token.text.as_str()).filter(|word| !FILLERS.contains(word));
                let found = names::described(project, &words.collect::<Vec<_>>().join(" "), ".", Some(false));
                Ok(found
                    .filter(|(fit, _)| *fit >= Fit::Variant)
                    .and_then(|(_, all)| only(all))
                    .map(|entry| entry.path.clone()))
            }
        }
    }

    fn text_meant(&mut self, pick: &Pick, refers_back: bool) -> Grounded<Option<Source>> {
        let tokens = &self.work.request.tokens[pick.words.clone()];
        let after_verb = tokens.iter().skip_while(|token| lexicon::has("LEAD_WORDS", &token.lower)).skip(1);
        let is_preposition = |token: &&Token| lexicon::has("PREPOSITIONS", &token.lower) || token.lower == "up";
        let mut object: Vec<Token> =
            after_verb.skip_while(is_preposition).take_while(|token| !is_preposition(token)).cloned().collect();
        let output = |call: usize| Source::Output { call, pointer: String::new(), each: false };
        if let Some(quoted) = tokens.iter().find(|token| token.is_quoted && token.kind != Kind::Path) {
            return Ok(Some(Source::Literal(quoted.text.clone().into())));
        }
        // In "draft a reply to the notes", what it is about comes later.
        let is_new = object.first().is_some_and(|token| ["a", "an"].contains(&token.lower.as_str()));
        if is_new {
            let topic =
                tokens.iter().skip_while(|token| token.kind != Kind::Path && !FILLERS.contains(&token.lower.as_str()));
            object = topic.take_while(|token| !is_preposition(token)).cloned().collect();
        }
        if let Some(path) = self.file_meant(tokens, &object)? {
            self.call("read_file", vec![("path", literal(path))])?;
            return Ok(Some(output(self.calls.len() - 1)));
        }
        match self.calls.len().checked_sub(1).filter(|_| refers_back) {
            Some(last) => Ok(Some(output(last))),
            None if is_new && object.is_empty() && !refers_back => Ok(None),
            None => Err("nothing says which text it is about; name a file, or quote the text".into()),
        }
    }

    /// Gives the call the text that is meant, and the clause itself as its instructions.
    pub(super) fn give_text(&mut self, call: &mut Call, pick: &Pick, refers_back: bool) -> Grounded<()> {
        let (work, text) = (self.work, self.text_meant(pick, refers_back)?);
        let instructions = Source::Literal(work.request.slice(&pick.words).into());
        for (slot, value) in work.index.profiles[call.tool].slots().iter().zip(&mut call.values) {
            match slot.pointer.as_str() {
                "/text" => *value = text.clone().map(Candidate::given),
                "/instructions" => {
                    *value =
                        Some(Candidate::new(instructions.clone(), Some(pick.words.clone()), None, Default::default()))
                }
                _ => {}
            }
        }
        Ok(())
    }
}
