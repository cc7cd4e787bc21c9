//! A diffusion model is told what to show, and not what to do.

use super::phrase::{Phrase, is_whole, noun_phrase};
use super::work::Work;
use crate::english::among;
use crate::request::Stretch;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prompt {
    /// Empty where the words do not say.
    pub wanted: String,
    pub unwanted: Option<String>,
    /// The thing that an inpainting changes.
    pub region: Option<String>,
}

pub(super) const PLAIN_BACKGROUND: &str = "a plain white background";

fn wanting(words: Stretch<'_>) -> Prompt {
    Prompt { wanted: words.trimmed("PIC_CLOSE").text().to_owned(), ..Prompt::default() }
}

/// What the object is to become: the words after "to", "with" and their like.
fn result_of(rest: Stretch<'_>) -> Option<(Stretch<'_>, Stretch<'_>)> {
    let plainest = rest.all("PIC_RESULT").find(|hit| hit.after.opens("PIC_NEW") || !hit.after.opens("PIC_OWNED"));
    plainest.or(rest.find("PIC_RESULT")).map(|hit| (hit.before, hit.after.past("PIC_RESULT")))
}

fn description(phrase: &Phrase<'_>) -> Prompt {
    let said = phrase.all.from(phrase.body.start).past("me|us|:");
    let said = said
        .find(":")
        .filter(|hit| hit.before.ends("PICTURE|please") && hit.before.len() < 9)
        .map_or(said, |hit| hit.after);
    let plain = said
        .past("a|an|new")
        .opening("image|picture|pic|video|vid|clip")
        .and_then(|hit| hit.after.past("please").opening("of|showing|:"));
    wanting(plain.map_or(said, |hit| hit.after))
}

fn removal(unwanted: Stretch<'_>) -> Prompt {
    let unwanted = unwanted.find("without").map_or(unwanted, |hit| hit.after);
    let thing = unwanted.before("from|out|off|away|PIC_UNWANTED").trimmed("PIC_CLOSE|PIC_BEING").text().to_owned();
    // What it is taken from is what should show in its place.
    let place =
        unwanted.find("from|off").map(|hit| hit.after.past("of").before(",|and|in|near|PIC_SIDE")).filter(|place| {
            place.opens("PIC_OWNED")
                && place.len() > 1
                && !place.has("PICTURE")
                && !is_whole(*place)
                && !place.ends("PIC_BACKGROUND|left|right|side|foreground|corner")
        });
    Prompt {
        wanted: format!("{}, continued seamlessly", place.map_or("the surroundings", Stretch::text)),
        unwanted: Some(thing.clone()),
        region: Some(thing),
    }
}

/// "The red car" that is made blue is "blue car".
fn with_quality(thing: Stretch<'_>, quality: Stretch<'_>) -> String {
    let (quality, thing) = (quality.past("a|an"), thing.past("PIC_OWNED"));
    let replaced = ["PIC_COLOUR", "PIC_MATERIAL"].into_iter().find(|class| quality.has(class));
    match replaced.filter(|_| quality.len() <= 3) {
        Some(class) => format!("{} {}", quality.text(), thing.past(class).text()),
        None => format!("{}, {}", thing.text(), quality.text()),
    }
}

/// `subject` is the thing that a remark before the clause has named.
fn inpainting(phrase: &Phrase<'_>, subject: Option<Stretch<'_>>) -> Prompt {
    let Phrase { core, verb, object, rest, body, .. } = *phrase;
    let is_pronoun = object.len() == 1 && object.opens("it|them|that|this|him|her");
    let named = subject.filter(|_| is_pronoun);
    if among(verb, "remove take") {
        return removal(named.unwrap_or(body));
    }
    if core.has("PIC_UNWANTED") || verb.is_empty() && core.opens("no|without|minus|there's|there") {
        return removal(named.unwrap_or(body.past("PIC_WISH|no|without|minus|i|don't|want|there's|there|is|are")));
    }
    let changed =
        |thing: Stretch<'_>, wanted: String| Prompt { wanted, unwanted: None, region: Some(thing.text().to_owned()) };
    let is_quality = |words: Stretch<'_>| words.ends("PIC_COLOUR|PIC_MATERIAL|PIC_ATTRIBUTE");
    match (verb, result_of(rest)) {
        ("change" | "retouch" | "amount" | "put", None)
            if let Some(purpose) = phrase.purpose()
                && object.opens("PIC_OWNED") =>
        {
            changed(object, format!("{}, {}", body.text(), purpose.text()))
        }
        ("add" | "put" | "draw", _) if !object.opens("PIC_OWNED") => wanting(body),
        ("", _) if let Some(arrow) = core.find("->|→") => changed(arrow.before, arrow.after.text().to_owned()),
        ("change", _) if core.opens("shift") && object.opens("PIC_OWNED") && rest.opens("from|to") => {
            changed(object, body.text().to_owned())
        }
        ("give", _) => changed(object, format!("{} with {}", named.unwrap_or(object).text(), rest.text())),
        ("replace" | "change" | "recolour" | "retouch", Some((place, new))) if !new.is_empty() => {
            let thing = named.unwrap_or(body.until(place.end).before("from"));
            let attribute = thing.find("PIC_ATTRIBUTE").filter(|hit| hit.after.is_empty() || hit.after.opens("of"));
            let owner = attribute
                .map_or(thing, |hit| if hit.after.is_empty() { hit.before.trimmed("'|s") } else { hit.after.rest() });
            let keeps_thing = attribute.is_some() || verb == "recolour" || verb != "replace" && is_quality(new);
            changed(owner, if keeps_thing { with_quality(owner, new) } else { new.text().to_owned() })
        }
        _ => match body.ending("PIC_COLOUR|PIC_MATERIAL").filter(|hit| !hit.before.is_empty() && !verb.is_empty()) {
            Some(hit) => {
                let paired = hit.before.ending("and").and_then(|and| and.before.ending("PIC_COLOUR"));
                let shade = paired
                    .or(hit.before.ending("PIC_SHADE|PIC_COLOUR").filter(|shade| shade.before.len() > 1))
                    .map_or(hit.phrase.start, |shade| shade.phrase.start);
                let thing = named.unwrap_or(body.until(shade).trimmed("in|to|a"));
                changed(thing, with_quality(thing, body.from(shade)))
            }
            None => {
                let said = if among(verb, "cause want") { body } else { core.past("PIC_WISH") };
                let thing = named.unwrap_or(if verb.is_empty() { noun_phrase(said) } else { object });
                changed(thing, named.into_iter().chain([said]).map(Stretch::text).collect::<Vec<_>>().join(", "))
            }
        },
    }
}

fn background(phrase: &Phrase<'_>) -> Prompt {
    let Phrase { core, verb, object, rest, body, .. } = *phrase;
    let named = core.find("PIC_BACKGROUND");
    let after = named.map_or(rest, |hit| hit.after);
    let said = match (verb, result_of(after)) {
        (_, None) if let Some(purpose) = phrase.purpose().filter(|_| object.opens("PIC_OWNED") && rest.is_empty()) => {
            purpose
        }
        (_, _) if let Some(hit) = rest.find("against") => hit.after,
        ("", _)
            if named.is_some_and(|hit| {
                !hit.before.is_empty() && !hit.before.has("PIC_OWNED|new") && !hit.after.opens(":")
            }) =>
        {
            core.until(after.start)
        }
        ("", _) if named.is_some_and(|hit| hit.before.ends("no")) => {
            return Prompt { wanted: PLAIN_BACKGROUND.to_owned(), ..Prompt::default() };
        }
        ("remove", _) if let Some(hit) = phrase.all.rest().find("replace|substitute|swap") => {
            hit.after.past("it|PIC_RESULT|in").before(",|PIC_SIDE")
        }
        ("remove", None) => return Prompt { wanted: PLAIN_BACKGROUND.to_owned(), ..Prompt::default() },
        ("put", _) if (named.is_none() || object.opens("PIC_PERSON")) && !rest.opens("behind") => {
            rest.past("in|on|at|to|into|onto|against|inside|front|of")
        }
        ("put" | "add" | "want" | "make", _) if !object.opens("PIC_OWNED") => object,
        ("give", _) => rest,
        ("cause", _) if named.is_some() && !after.is_empty() && !after.opens("PIC_RESULT") => {
            after.before("for|PIC_SIDE")
        }
        (_, Some((_, new))) => new,
        _ if after.trimmed("PIC_CLOSE").is_empty() => body,
        _ if named.is_some() => after.past("PIC_BEING|:"),
        _ => core.find("in|on|at").map_or(core, |hit| hit.after),
    };
    let said = said.before("instead|as");
    let says_nothing = said.unexplained("PIC_BACKGROUND|PICTURE|PIC_GIVEN|new|different").is_empty();
    if says_nothing { Prompt::default() } else { wanting(said) }
}

/// The look, the light or the motion that the whole picture is to have.
fn manner(phrase: &Phrase<'_>, work: Work) -> Prompt {
    let Phrase { core, verb, object, rest, body, .. } = *phrase;
    let (names_aspect, names_hour) =
        (object.ends("PIC_LIGHT|PIC_COLOURING|style"), object.ends("time") && verb == "change");
    let said = match result_of(rest)
        .filter(|(_, new)| names_aspect && verb == "change" && !is_whole(*new) && !object.opens("PIC_NEW"))
    {
        Some((_, new)) => new,
        None if verb.is_empty() => core.past("PIC_WISH|PIC_IT|PIC_RESULT|PIC_BEING"),
        None if is_whole(object) || object.is_empty() => rest.past("PIC_RESULT|in|like|up|life"),
        None => body,
    };
    let hour = body.find("to").filter(|_| names_hour).map(|hit| hit.after);
    let said = hour.unwrap_or(said);
    let said = said.all("to|on|onto|across|over").find(|hit| is_whole(hit.after)).map_or(said, |hit| hit.before);
    let said = if work == Work::Animate { phrase.all.from(said.start).past("PIC_PURPOSE") } else { said };
    let coined = core.first().strip_suffix("ify").filter(|_| verb == "restyle" && said.is_empty());
    let generic = "sunlight|daylight|PICTURE|PIC_GIVEN|style|transfer|light|lighting|colour|color|colours|colors|new|different|life|PIC_VIDEO";
    match (coined, said.unexplained(generic).is_empty()) {
        (Some(style), _) => Prompt { wanted: style.trim_end_matches('-').to_owned(), ..Prompt::default() },
        (None, true) if work == Work::Animate => {
            Prompt { wanted: "natural, gentle motion".to_owned(), ..Prompt::default() }
        }
        (None, true) if core.opens("backlight|spotlight|colourise|colorize|colourize|colorise") => wanting(core),
        (None, true) => phrase.purpose().or(Some(body).filter(|_| body.has("on"))).map(wanting).unwrap_or_default(),
        (None, false)
            if work == Work::Relight
                && let Some(purpose) = phrase.purpose() =>
        {
            wanting(phrase.all.from(said.start).until(purpose.end))
        }
        (None, false) if work == Work::Relight && !said.has("PIC_LIGHT") => {
            Prompt { wanted: format!("{}, lighting", said.text()), ..Prompt::default() }
        }
        (None, false) => wanting(said),
    }
}

pub(super) fn of(phrase: &Phrase<'_>, work: Work, subject: Option<Stretch<'_>>) -> Prompt {
    match work {
        Work::Generate | Work::GenerateVideo => description(phrase),
        Work::Inpaint => inpainting(phrase, subject),
        Work::ReplaceBackground => background(phrase),
        Work::PreserveFace => Prompt { wanted: "the same face".to_owned(), ..Prompt::default() },
        // The model that composes follows instructions.
        Work::Compose => wanting(phrase.all),
        Work::TransferStyle | Work::Relight | Work::AdjustColour | Work::Animate => manner(phrase, work),
    }
}
