//! Closed classes of words, and everyday synonyms.

use super::{WordSet, word_set};

/// Words that say nothing of which tool or value is meant.
pub static FUNCTION: WordSet = word_set!(
    "a an the this that these those my your our his her its their me you us him them it i we he she they myself
     some any each every both either all another other such same one ones
     and or but nor so if then than also too as well plus while whether because although though
     of in on at to for from by with without into onto under over about around between within inside through via per
     near after before during until till since up out off down upon along across against
     is are was were be been being am do does did done doing have has had having can could will would shall should may
     might must not no don't doesn't didn't isn't aren't can't won't i'm i'd i'll i've it's that's what's there's let's s t
     what which who whom whose when where why how there here
     please kindly just only very really now again finally lastly next additionally afterwards thanks thank
     want wants need needs like help let using use given based following called named titled specific specified respectively"
);

pub static DETERMINERS: WordSet =
    word_set!("a an the this that these those my your our his her its their some any each every all both another");

pub static PRONOUNS: WordSet = word_set!("it them me us him her everything something");

pub static PREPOSITIONS: WordSet = word_set!(
    "of in on at to for from by with without into onto under over about around between within inside through via near as until till since"
);

pub static QUESTION: WordSet =
    word_set!("what what's whats which who who's whom whose when where where's why how how's");

pub static AUXILIARIES: WordSet = word_set!("is are was were do does did has have can could will would should");

/// Words that can only stand for what an earlier step gave.
pub static ANAPHORS: WordSet =
    word_set!("it them result results output outputs those these answer outcome findings matches resulting");

/// Words that say that the next part comes after the last.
pub static SEQUENCE: WordSet = word_set!("then afterwards afterward next finally lastly subsequently secondly thirdly");

/// Verbs that can take a whole statement as their object.
pub static NOTING: WordSet = word_set!("remember memorize memorise");
/// Verbs after which a condition gives the text that it looks for.
pub static HOLDING: WordSet = word_set!("contains contain mentions mention includes include says");
/// Words that open a further part, in no particular order.
pub static ADDITION: WordSet = word_set!("also additionally furthermore moreover meanwhile plus besides");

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

pub static LEAD_WORDS: WordSet = word_set!(
    "and but so oops oh please kindly hi hello hey ok okay now just first firstly quickly let's thanks only immediately"
);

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
    "number num count amount quantity",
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

/// What people call a kind of file, and its extension.
pub const FILE_KINDS: [(&str, &str); 10] = [
    ("markdown", "md"),
    ("text", "txt"),
    ("python", "py"),
    ("rust", "rs"),
    ("javascript", "js"),
    ("typescript", "ts"),
    ("ruby", "rb"),
    ("shell", "sh"),
    ("word", "docx"),
    ("excel", "xlsx"),
];

pub static EXTENSIONS: WordSet = word_set!(
    "md txt py rs js ts rb sh json yaml yml toml csv tsv xml html css pdf png jpg jpeg gif svg log go java c h cpp sql zip docx xlsx pptx mp3 mp4 wav"
);

pub static TOP_LEVEL_DOMAINS: WordSet = word_set!("com org net io dev edu gov ai app co uk de cn");
