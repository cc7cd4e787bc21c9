//! A clause about a picture in its parts: the verb, the thing that it acts on, and the rest.

use crate::english::among;
use crate::lexicon;
use crate::request::{Hit, Kind, Stretch, Token, numbers};

const PICTURE_FILES: &str = "png jpg jpeg webp";

/// What the object of a verb is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Target {
    /// The picture itself, also where the verb has no object.
    Whole,
    Background,
    Light,
    Colours,
    /// Something that the picture shows.
    Thing,
}

#[derive(Clone, Copy)]
pub(super) struct Phrase<'a> {
    /// Without its opening and closing courtesies.
    pub all: Stretch<'a>,
    /// Up to the first phrase that only says how it is to turn out.
    pub core: Stretch<'a>,
    /// The verb's meaning in `PIC_VERB`, or nothing.
    pub verb: &'static str,
    /// All of the core after the verb.
    pub body: Stretch<'a>,
    pub object: Stretch<'a>,
    pub rest: Stretch<'a>,
}

pub(super) fn is_picture_file(token: &Token) -> bool {
    token.kind == Kind::Path && token.lower.rsplit_once('.').is_some_and(|(_, ending)| among(ending, PICTURE_FILES))
}

/// "Replacing" and "erased" are verbs too, after "after" and "once you have".
fn verb_of(core: Stretch<'_>) -> Option<(&'static str, Stretch<'_>)> {
    // "Pop art" is no command.
    if let Some(hit) = core
        .opening("PIC_VERB")
        .filter(|verb| core.opening("PIC_STYLE").is_none_or(|style| style.phrase.len() <= verb.phrase.len()))
    {
        return Some((hit.meaning, hit.after));
    }
    let word = core.first();
    if word.len() > 6 && word.ends_with("ify") && core.rest().opens("PIC_IT|PIC_OWNED|me") {
        return Some(("restyle", core.rest()));
    }
    let stem = word.strip_suffix("ing").or(word.strip_suffix("ed")).filter(|stem| stem.len() > 2 && stem.is_ascii())?;
    let forms = [stem.to_owned(), format!("{stem}e"), stem[..stem.len() - 1].to_owned()];
    let meaning = forms.iter().find_map(|form| lexicon::meaning("PIC_VERB", form))?;
    (core.rest().opens("PIC_IT|PIC_OWNED|PIC_NEW") || core.len() == 1 && meaning == "other")
        .then_some((meaning, core.rest()))
}

/// The noun phrase that the words begin with.
pub(super) fn noun_phrase(words: Stretch<'_>) -> Stretch<'_> {
    let is_pronoun = |hit: &Hit<'_>| {
        !among(hit.phrase.first(), "this that these her")
            || hit.after.is_empty()
            || hit.after.opens("PIC_LINK|PIC_NEW|PIC_DIAL|PIC_STYLE|,") && !hit.after.opens("PICTURE")
    };
    if let Some(pronoun) = words.opening("PIC_IT|him|her|them|me|us").filter(is_pronoun) {
        return pronoun.phrase;
    }
    if words.opens("to|into|in|as|with|for|from|up|down") {
        return words.until(words.start);
    }
    let inner = words.past("PIC_OWNED|PIC_DEGREE|more|less");
    let ends = inner.rest().all("PIC_LINK|a|an|,|(|:").map(|hit| hit.phrase.start);
    let file = inner.tokens().first().filter(|token| is_picture_file(token)).map(|_| inner.start + 1);
    words.until(ends.chain(file).min().unwrap_or(words.end))
}

/// Whether the words name the picture that is being worked on.
pub(super) fn is_whole(words: Stretch<'_>) -> bool {
    let words = words.trimmed("PIC_DEGREE|overall");
    let is_file = words.tokens().last().is_some_and(is_picture_file);
    is_file
        || words.ends("PIC_IT") && words.len() <= 2
        || words.ends("PICTURE") && !words.opens("PIC_NEW") && !words.ends("frame")
        || words.past("PIC_OWNED|PIC_GIVEN").opening("PICTURE").is_some_and(|hit| hit.after.is_empty())
}

impl<'a> Phrase<'a> {
    pub fn of(words: Stretch<'a>) -> Self {
        let opened = words.trimmed("PIC_CLOSE");
        let all = if opened.is_empty() { words } else { opened }.past("PIC_LEAD|,").trimmed("PIC_CLOSE");
        // "For my slides I need a chart" and "edit it to add a hat" come to their verb late.
        let late = all.rest().all("PIC_VERB").find(|hit| {
            let gives_purpose = (all.opens("for") || hit.before.ends("so") && all.opens("i|i'm|we|we're|my|our|it's"))
                && hit.meaning == "want"
                && hit.phrase.opens("i|we|i'd");
            gives_purpose
                || all.opens("edit|modify|update|change|alter")
                    && hit.before.ends("to")
                    && is_whole(hit.before.trimmed("to"))
                    && hit.phrase.opens("add|remove|include|replace|make|give|put")
        });
        let all = late.map_or(all, |hit| all.from(hit.phrase.start));
        // "Make it so we are in Rome" is a wish.
        let all = if all.opens("make") && all.rest().opens("it") && all.rest().rest().opens("so") {
            all.rest().rest().rest().past("that")
        } else {
            all
        };
        let all = all.ending("first").filter(|hit| !hit.before.ends("the")).map_or(all, |hit| hit.before);
        let is_side = |hit: &Hit<'_>| match hit.phrase.first() {
            "," => {
                hit.after.opens("PIC_ASIDE|same") && !hit.after.opens("and")
                    || hit.after.past("and|but|please").opens("PIC_KEEP")
                    || hit.after.past("and").opens("PIC_TIDY")
            }
            "and" if hit.phrase.len() == 1 => hit.after.opens("PIC_TIDY") && hit.after.rest().opens("PIC_OWNED|it|in"),
            "without" => !hit.before.ends("better|perfect|great|nicer|do|this|it"),
            _ => true,
        };
        let side = all.rest().all("PIC_SIDE|.|!|?|;|,|and").find(is_side).map_or(all.end, |hit| hit.phrase.start);
        let core = all.until(side).trimmed("PIC_CLOSE");
        let (verb, body) = verb_of(core).unwrap_or(("", core));
        let body = if among(verb, "make draw") { body.past("me|us|:") } else { body };
        let object = noun_phrase(body);
        let (object, rest) = Self::without_complement(verb, object, body);
        Self { all, core, verb, body, object, rest }
    }

    /// The second half of "replace the pizza with a salad and the beer with water", read with the verb of the first.
    pub fn lending_to(&self, words: Stretch<'a>) -> Option<Self> {
        let own = Self::of(words);
        let object = noun_phrase(own.core);
        let lent = Self { verb: self.verb, body: own.core, object, rest: own.core.from(object.end), ..own };
        let is_alike = match self.verb {
            "replace" | "change" | "recolour" if lent.rest.opens("with|to|into|for") => {
                self.rest.has(lent.rest.first())
            }
            "cause" | "recolour" | "draw" | "change" => {
                self.object.opens("PIC_OWNED") && self.core.ends("PIC_COLOUR") && own.core.ends("PIC_COLOUR")
            }
            "remove" => (self.target() == Target::Background) != (lent.target() == Target::Background),
            _ => false,
        };
        (own.verb.is_empty() && own.core.opens("PIC_OWNED") && !own.core.has("PIC_BEING|should") && is_alike)
            .then_some(lent)
    }

    /// In "make the picture brighter" and "give the photo contrast" nothing marks the object's end but its noun.
    fn without_complement(verb: &str, object: Stretch<'a>, body: Stretch<'a>) -> (Stretch<'a>, Stretch<'a>) {
        let head = object.all("PICTURE|PIC_BACKGROUND|PIC_LIGHT|PIC_COLOURING").find(|hit| {
            let is_modifier = hit.after.opens("PICTURE|PIC_BACKGROUND|PIC_LIGHT|PIC_COLOURING|frame|'");
            let is_quality = hit.phrase.opens("light") && hit.after.opens("PIC_COLOUR");
            !hit.after.is_empty() && !is_modifier && !is_quality && hit.before.opens("PIC_OWNED|PIC_GIVEN")
        });
        let object = match head.filter(|_| among(verb, "cause give change draw restyle recolour want")) {
            Some(hit) if verb != "change" || hit.before.unexplained("PIC_GIVEN").is_empty() && !body.has("to|into") => {
                object.until(hit.phrase.end)
            }
            _ => object,
        };
        (object, body.from(object.end))
    }

    /// What follows "so that".
    pub fn purpose(&self) -> Option<Stretch<'a>> {
        Some(self.all.from(self.core.end).past(",").opening("PIC_PURPOSE")?.after.before("PIC_SIDE|,|."))
    }

    /// What "of" or "on" says that the object belongs to.
    pub fn owner(&self) -> Option<Stretch<'a>> {
        Some(noun_phrase(self.rest.opening("of|on")?.after)).filter(|owner| !is_whole(*owner) && !owner.is_empty())
    }

    pub fn target(&self) -> Target {
        let object = self.object.trimmed("PIC_DEGREE|overall|levels|level|globally|up|down");
        let head = |class: &str| object.ending(class).filter(|hit| !hit.before.has("'"));
        let is_plain = |before: Stretch<'_>| {
            before.unexplained("PIC_GIVEN|PIC_GLOBAL|PIC_COLOURING|PIC_COLOUR|PIC_DIAL|PICTURE|PIC_LIGHT_QUALITY|PIC_DEGREE|PIC_UP|PIC_DOWN").is_empty()
        };
        let is_of_background = self.owner().is_some_and(|owner| owner.ends("PIC_BACKGROUND"));
        let is_its_part = object
            .ending("PIC_ATTRIBUTE|elements|scene|area")
            .is_some_and(|hit| hit.before.ends("PIC_BACKGROUND") || is_of_background);
        let is_all_behind = self.body.find("behind").is_some_and(|hit| {
            hit.before.ends("everything|what's|whats|is|wall|scene|view|stuff|area")
                && among(self.verb, "replace change")
        });
        let is_the_hour = self.body.past("PIC_OWNED").opening("PIC_LIGHT").is_some_and(|hit| hit.phrase.has("of"))
            || object.past("PIC_OWNED|from").len() == 1 && object.ends("day|PIC_LIT") && self.rest.has("day|PIC_LIT");
        if head("PIC_BACKGROUND").is_some() || is_its_part || is_all_behind {
            Target::Background
        } else if is_the_hour {
            Target::Light
        } else if object.is_empty() || is_whole(object) {
            Target::Whole
        } else if let Some(colours) = head("PIC_COLOURING") {
            let is_general = !colours.phrase.opens("colour|color|colours|colors|hue|tone") || colours.phrase.len() > 1;
            let is_of_all = self.owner().is_none() && (is_plain(colours.before) || is_general);
            if is_of_all { Target::Colours } else { Target::Thing }
        } else if let Some(light) = head("PIC_LIGHT") {
            let is_lamp = light.phrase.opens("light|lights|spotlight")
                && !is_plain(light.before)
                && !light.before.has("PIC_LIGHT_QUALITY|PIC_LIT|main|some");
            if is_lamp { Target::Thing } else { Target::Light }
        } else {
            Target::Thing
        }
    }
}

pub(super) fn seconds(words: Stretch<'_>) -> Option<f64> {
    (words.start..words.end).find_map(|at| {
        let number = numbers::of(&words.from(at).tokens()[0]).filter(|number| !number.is_ordinal)?;
        // "The 90s" are no length.
        let unit = Some(number.unit.trim_start_matches('-')).filter(|unit| *unit != "s" || number.value <= 15.0)?;
        (lexicon::has("PIC_SECONDS", unit) || words.from(at + 1).past("-").opens("PIC_SECONDS")).then_some(number.value)
    })
}
