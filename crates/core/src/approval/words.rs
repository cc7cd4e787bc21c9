//! The words in the names of fields and tools, however they are joined.

/// The last words of names under which a record is identified, the surest first.
const IDENTIFIERS: [&str; 13] =
    ["id", "uuid", "guid", "key", "number", "no", "num", "index", "ref", "reference", "code", "slug", "iid"];

/// In lower case and in the singular: `dueDates` and `due_date` are both `due`, `date`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Words(pub Vec<String>);

fn singular(word: String) -> String {
    if let Some(stem) = word.strip_suffix("ies") {
        return format!("{stem}y");
    }
    let has_es = ["sses", "xes", "ches", "shes"].iter().any(|ending| word.ends_with(ending));
    let stem = word.strip_suffix(if has_es { "es" } else { "s" });
    stem.filter(|stem| stem.len() > 1 && !word.ends_with("ss")).unwrap_or(&word).to_owned()
}

impl Words {
    pub fn of(name: &str) -> Self {
        let (mut spaced, mut follows_lower) = (String::new(), false);
        for c in name.chars() {
            if c.is_uppercase() && follows_lower {
                spaced.push(' ');
            }
            follows_lower = c.is_lowercase();
            spaced.extend(c.to_lowercase());
        }
        let words = spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        Self(words.map(|word| singular(word.to_owned())).collect())
    }

    /// Without the name of its server, which all of that server's tools share.
    pub fn of_tool(name: &str) -> Self {
        Self::of(name.split_once("__").map_or(name, |(_, own)| own))
    }

    pub fn last(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    /// The words before the last, which in `thing_id` say what is identified.
    pub fn kind(&self) -> Self {
        Self(self.0[..self.0.len().saturating_sub(1)].to_vec())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_one_of(&self, names: &[&str]) -> bool {
        names.iter().any(|name| name.split(' ').eq(&self.0))
    }

    pub fn has_any(&self, words: &[&str]) -> bool {
        self.0.iter().any(|word| words.contains(&word.as_str()))
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.0.iter().any(|word| other.0.contains(word))
    }

    pub fn with(&self, other: &Self) -> Self {
        Self([&self.0[..], &other.0].concat())
    }

    /// How surely the name is that of an identifier, with 0 as the surest.
    pub fn identifier_rank(&self) -> Option<usize> {
        IDENTIFIERS.iter().position(|word| *word == self.last())
    }

    pub fn is_identifier(&self) -> bool {
        self.identifier_rank().is_some()
    }
}
