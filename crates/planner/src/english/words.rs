//! Closed classes of words, and everyday synonyms.

use super::WordSet;
use crate::lexicon;

/// Words that say nothing of which tool or value is meant.
pub static FUNCTION: WordSet = WordSet::new(|| lexicon::words("FUNCTION"));

pub static DETERMINERS: WordSet = WordSet::new(|| lexicon::words("DETERMINERS"));

pub static PRONOUNS: WordSet = WordSet::new(|| lexicon::words("PRONOUNS"));

pub static PREPOSITIONS: WordSet = WordSet::new(|| lexicon::words("PREPOSITIONS"));

pub static QUESTION: WordSet = WordSet::new(|| lexicon::words("QUESTION"));

pub static AUXILIARIES: WordSet = WordSet::new(|| lexicon::words("AUXILIARIES"));

/// Words that can only stand for what an earlier step gave.
pub static ANAPHORS: WordSet = WordSet::new(|| lexicon::words("ANAPHORS"));

/// Words that say that the next part comes after the last.
pub static SEQUENCE: WordSet = WordSet::new(|| lexicon::words("SEQUENCE"));

/// Verbs that can take a whole statement as their object.
pub static NOTING: WordSet = WordSet::new(|| lexicon::words("NOTING"));
/// Verbs after which a condition gives the text that it looks for.
pub static HOLDING: WordSet = WordSet::new(|| lexicon::words("HOLDING"));
/// Words that open a further part, in no particular order.
pub static ADDITION: WordSet = WordSet::new(|| lexicon::words("ADDITION"));

/// Openings that are only polite or only lead up to the request. Longer ones come first.
pub const LEAD_INS: [&str; 56] = [
    "would you mind",
    "do you mind",
    "i was wondering if you could",
    "i would like you to",
    "i need your assistance to",
    "i need your help to",
    "it would be great if you could",
    "i would like to",
    "i'd like you to",
    "i want you to",
    "i need you to",
    "i am trying to",
    "i am looking to",
    "would you be able to",
    "at the same time",
    "go ahead and",
    "make sure to",
    "be sure to",
    "don't forget to",
    "do not forget to",
    "when you're done",
    "once that's done",
    "once that is done",
    "when that's done",
    "i'm trying to",
    "i'm looking to",
    "i'd like to",
    "i want to",
    "i need to",
    "i also want to",
    "i also need to",
    "i wish to",
    "i plan to",
    "we need to",
    "we want to",
    "after that",
    "after this",
    "following that",
    "once done",
    "when done",
    "in addition",
    "as well as",
    "can you",
    "could you",
    "would you",
    "will you",
    "can i",
    "could i",
    "help me to",
    "help me",
    "assist me in",
    "good morning",
    "thank you",
    "remember to",
    "let us",
    "try to",
];

pub static LEAD_WORDS: WordSet = WordSet::new(|| lexicon::words("LEAD_WORDS"));

pub const SYNONYMS: [&str; 44] = [
    "find search look lookup locate query grep",
    "get fetch retrieve obtain show display view check query inquire inquiry",
    "read open print show cat view",
    "list enumerate ls",
    "create make generate new build",
    "add insert append",
    "write overwrite save store dump put",
    "update modify modification change edit adjust alter reschedule",
    "replace substitute swap",
    "delete deletion remove erase drop",
    "cancel cancellation",
    "move rename relocate",
    "run execute exec launch",
    "calculate compute calculator determine",
    "convert conversion exchange",
    "book reserve reservation",
    "buy purchase order",
    "sell sale",
    "send notify",
    "switch checkout",
    "predict predictor forecast",
    "analyze analyse analysis",
    "folder directory dir",
    "repository repo",
    "image picture photo poster logo",
    "movie film",
    "info information details metadata overview",
    "email mail",
    "message msg",
    "difference diff",
    "history log",
    "number num count amount quantity many",
    "maximum max",
    "minimum min",
    "average avg mean",
    "price cost",
    "person people",
    "location place",
    "similar related",
    "latest recent newest last",
    "current realtime now",
    "statistics stats",
    "cab taxi ride",
    "start begin initial",
];

/// Units, and what they measure.
pub const UNITS: [(&str, &str); 14] = [
    ("kg kgs kilogram kilograms g gram grams lb lbs pound pounds ton tons oz ounces", "weight mass"),
    (
        "m meter meters metre metres cm centimeters mm km kilometer kilometers mile miles ft foot feet inch inches",
        "distance length height radius width",
    ),
    ("second seconds sec s minute minutes min hour hours h", "duration time"),
    ("day days night nights week weeks", "duration days period"),
    ("month months year years", "term period time duration"),
    ("old", "age"),
    ("m/s km/h mph kph", "speed velocity"),
    ("m/s^2 m/s² m/s2", "acceleration"),
    ("celsius fahrenheit kelvin degrees °c °f", "temperature"),
    ("l liter liters litre litres ml gallon gallons cubic", "volume"),
    ("hz khz mhz hertz", "frequency"),
    ("square sq acres", "area"),
    ("star stars", "rating"),
    ("people persons guests adults passengers tickets seats", "number size people"),
];

/// What people call a currency, and its ISO 4217 code.
pub const CURRENCIES: [(&str, &str); 12] = [
    ("canadian dollar", "CAD"),
    ("australian dollar", "AUD"),
    ("dollar", "USD"),
    ("euro", "EUR"),
    ("pound", "GBP"),
    ("yen", "JPY"),
    ("yuan", "CNY"),
    ("rupee", "INR"),
    ("franc", "CHF"),
    ("peso", "MXN"),
    ("bitcoin", "BTC"),
    ("ethereum", "ETH"),
];

pub static EXTENSIONS: WordSet = WordSet::new(|| lexicon::words("EXTENSIONS"));

pub static TOP_LEVEL_DOMAINS: WordSet = WordSet::new(|| lexicon::words("TOP_LEVEL_DOMAINS"));
