//! Which kind of work a clause asks for.

use super::phrase::{Phrase, Target, is_picture_file, is_whole, noun_phrase, seconds};
use crate::english::among;
use crate::request::{Hit, Kind, Stretch};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    Generate,
    Inpaint,
    ReplaceBackground,
    TransferStyle,
    PreserveFace,
    Relight,
    AdjustColour,
    GenerateVideo,
    Animate,
    Compose,
}

pub(super) fn keeps_face(words: Stretch<'_>) -> bool {
    let words = words.past("and|but|while|whilst|so|that|with|please");
    let near = words.before("PIC_DURING|.");
    // In "beach background, keep the face" the face is only the second thing.
    let near = if words.opens("PIC_KEEP") { near } else { near.before(",") };
    let is_of_a_thing = near.all("PIC_FACE").all(|hit| hit.phrase.opens("recognisable|recognizable"))
        && !near.has("PIC_PERSON|my|his|their|person|people");
    let stays_alike = words.all("look|looks|looking").any(|hit| {
        hit.after.opens("like") && hit.after.rest().opens("me|her|him|them|us|myself") && hit.after.len() == 2
    });
    stays_alike && words.has("still|PIC_KEEP|must") && !words.opens("PIC_VERB")
        || near.has("PIC_FACE")
            && !is_of_a_thing
            && (words.opens("PIC_KEEP|restore|same")
                || (near.has("PIC_UNCHANGED|recognisable|recognizable|still")
                    || near.has("not|shouldn't|mustn't") && near.ends("change"))
                    && !words.opens("PIC_VERB"))
}

fn has_style(words: Stretch<'_>) -> bool {
    let is_coined = |word: &str| {
        word.len() > 6 && ["punk", "-style", "esque", "-inspired"].iter().any(|ending| word.ends_with(ending))
    };
    words.all("PIC_STYLE").any(|hit| !hit.before.ends("hair"))
        || words.tokens().iter().any(|token| token.is_word() && is_coined(&token.lower))
}

/// How many pictures the words name as files. A mask is none, and nor is a name for the result.
fn files(words: Stretch<'_>) -> usize {
    let is_given = |at: &usize| {
        let (before, after) = (words.until(*at).trimmed("mask:"), words.from(at + 1).past("as|the|a"));
        let token = &words.from(*at).tokens()[0];
        is_picture_file(token)
            && !token.lower.contains("mask")
            && !before.ends("mask|named|called|as")
            && !after.opens("mask")
    };
    (words.start..words.end).filter(is_given).count()
}

fn takes_two(phrase: &Phrase<'_>) -> bool {
    let core = phrase.core;
    let is_one_of_two = phrase.all.all("PICTURE").any(|hit| {
        let is_plural =
            hit.phrase.last().ends_with('s') && hit.before.from(hit.before.end.saturating_sub(2)).has("PIC_PAIR");
        let is_counted = hit.after.opens("1|2|two|b")
            || hit.before.ends("second|2nd|other")
            || hit.before.ends("first") && hit.after.has("second|other");
        is_plural && (!among(phrase.verb, "make draw") || hit.before.has("from|of|using"))
            || is_counted && !hit.before.rest().opens("a|an") && !hit.phrase.opens("frame")
    });
    let pictures =
        core.all("PICTURE").filter(|hit| !hit.phrase.opens("scene|everything|view|frame|result|composition")).count();
    let moves_between =
        pictures > 1 && core.has("from") && among(phrase.verb, "put add take") && core.has("into|onto|to|in|on");
    let combines = phrase.verb == "combine" && (pictures + files(core) > 0 || core.has("PIC_PAIR|together|them"));
    let joins = among(phrase.verb, "put add take cause") && core.has("together") && pictures > 0;
    (files(phrase.all) > 1
        || joins
        || is_one_of_two
        || moves_between
        || combines
        || phrase.all.has("of") && phrase.all.has("each") && phrase.all.has("both"))
        && !core.has("PIC_VIDEO")
}

/// Whether the words speak of a picture that there is already.
fn points_at_picture(words: Stretch<'_>) -> bool {
    let is_pointed_at = words.all("PICTURE").any(|hit| {
        let mut nearby = hit.before.from(hit.before.end.saturating_sub(3)).all("PIC_OWNED");
        !hit.phrase.opens("scene|frame|view|everything|shot")
            && nearby.any(|owned| !owned.after.has("PIC_LINK|PIC_NEW"))
    });
    let is_source = words.all("of|from|with|using|on").any(|hit| {
        hit.after.opening("it|this|that|him|her|them").is_some_and(|_| noun_phrase(hit.after).len() == 1)
            && hit.before.len() < 6
            && !hit.phrase.opens("on|with")
    });
    is_pointed_at || is_source || files(words) > 0
}

fn video(phrase: &Phrase<'_>, is_first: bool) -> Option<Work> {
    let Phrase { core, verb, object, rest, .. } = *phrase;
    let is_shown = |before: Stretch<'_>| {
        before.all("PICTURE|PIC_PRODUCT").any(|hit| hit.before.has("PIC_NEW") && hit.after.opens("of|for|showing|with"))
    };
    let named = core.all("PIC_VIDEO").find(|hit| {
        let is_modifier = hit.after.opens("poster|game|games|camera|store|theater|theatre|style|still|art|star");
        let is_a_likeness =
            hit.before.all("style|like").any(|mark| mark.after.opens("of|a|an") && !mark.before.ends("i'd|would"));
        !is_modifier && !is_a_likeness && !is_shown(hit.before) && !among(verb, "remove add replace put give")
    });
    let moves = |words: Stretch<'_>| words.all("PIC_MOTION").any(|hit| !hit.before.ends("PIC_NEW|PIC_OWNED"));
    let is_enlivened = core
        .all("PIC_ENLIVEN")
        .any(|hit| !hit.after.opens("blur|style|character|film|movie|series|show") && !hit.before.ends("true"))
        && !among(verb, "remove draw")
        && (verb != "make" || points_at_picture(core));
    let is_set_moving = (verb == "cause"
        && !object.opens("PIC_NEW")
        && (moves(object.rest())
            || moves(rest.until(rest.start + 2))
            || rest.opens("in") && rest.has("PICTURE") && core.ends("PIC_MOTION")))
        || ((verb.is_empty() && core.opens("PIC_WISH") || verb == "want" && object.opens("PIC_OWNED|PIC_IT"))
            && moves(core));
    // A length is said only of a video.
    let named = named
        .or_else(|| seconds(core).and_then(|_| core.opening("PIC_VERB|PIC_NEW")).filter(|_| object.opens("PIC_NEW")));
    match named {
        Some(named) => {
            let is_turned = !named.before.is_empty()
                && !object.opens("PIC_NEW")
                && among(verb, "change cause put")
                && object.end <= named.phrase.start;
            let goes_on = !is_first
                && (named.after.is_empty()
                    || named.after.has("it|them|him|her")
                    || named.after.past("of|with|where|in|which").opens("PIC_OWNED"));
            let is_given = is_turned
                || named.before.has("frame")
                || named.before.trimmed("to").ends("PICTURE") && named.before.ends("to")
                || goes_on
                || verb == "animate" && !object.opens("PIC_NEW")
                || points_at_picture(phrase.all);
            Some(if is_given { Work::Animate } else { Work::GenerateVideo })
        }
        None if verb == "animate" && object.opens("PIC_NEW") && is_first && !points_at_picture(core) => {
            Some(Work::GenerateVideo)
        }
        None => (verb == "animate" || is_enlivened || is_set_moving).then_some(Work::Animate),
    }
}

/// What words that are said of the whole picture ask for.
fn of_whole(words: Stretch<'_>) -> Option<Work> {
    let dial = words.all("PIC_DIAL").find(|hit| !hit.after.opens("art")).map(|hit| hit.meaning);
    let is_medium = has_style(words) && !words.ends("PIC_COLOURING|PIC_LIGHT");
    let names_colours =
        words.before("of|PIC_SIDE").all("PIC_COLOURING").any(|hit| !hit.after.opens("book|page|pencil|pencils|knife"));
    if words.has("PIC_BACKGROUND") && !is_medium {
        Some(Work::ReplaceBackground)
    } else if names_colours
        && (!is_medium || !words.before("PIC_COLOURING").has("PIC_STYLE") || words.has("grade|grading|tint"))
    {
        Some(Work::AdjustColour)
    } else if is_medium {
        Some(Work::TransferStyle)
    } else if words.all("PIC_LIGHT").any(|hit| !hit.after.opens("PIC_COLOUR"))
        || words.has("PIC_LIT") && dial.is_none_or(|dial| among(dial, "brightness darkness"))
    {
        Some(Work::Relight)
    } else if dial.is_some() || words.has("too|less|more") && words.ends("PIC_COLOUR") {
        Some(Work::AdjustColour)
    } else {
        words.has("PIC_LOOK").then_some(Work::TransferStyle)
    }
}

/// A prompt as diffusion models are given them: a subject, and then its look.
pub(super) fn is_a_prompt(phrase: &Phrase<'_>) -> bool {
    let subject = phrase.all.before(",");
    let is_subject = !subject.has("PIC_BEING|PIC_BACKGROUND|PIC_DIAL|PIC_LIGHT|PIC_COLOURING|PIC_UNWANTED")
        && !subject.opens("PIC_OWNED|PIC_WISH|PIC_STYLE|no");
    let names_look = has_style(phrase.all)
        || phrase.all.has("lighting|detailed|4k|8k|photo|photograph|photography|cinematic|realistic|bokeh");
    phrase.all.all(",").count() > usize::from(subject.len() < 3 || subject.has("this|it|my"))
        && is_subject
        && names_look
        && !phrase.all.all(",").any(|hit| hit.after.past("PIC_LEAD").opens("remove|add|make|replace|change|turn"))
}

fn generates(phrase: &Phrase<'_>, is_first: bool) -> bool {
    let Phrase { core, verb, object, rest, body, .. } = *phrase;
    let names_picture = object.has("PICTURE|PIC_PRODUCT") && rest.opens("of|for|with|showing");
    let is_new = object.opens("PIC_NEW") || object.tokens().first().is_some_and(|token| token.kind == Kind::Number);
    let is_an_aspect = matches!(phrase.target(), Target::Background | Target::Light | Target::Colours)
        || rest.opens("as|for") && rest.ends("PIC_BACKGROUND") && rest.has("the|my") && core.opens("give")
        || object.ends("PIC_LOOK|style");
    let is_placed = (!is_first
        || rest.rest().opens("his|her|my|him|it")
        || rest.opens("on") && rest.tokens().iter().take(4).any(|token| token.lower.ends_with("'s")))
        && verb == "draw"
        && rest.has("on|onto|in|over|above|behind|beside|around")
        && rest.has("PIC_OWNED|it|him")
        && !names_picture
        && !rest.has("style");
    !points_at_picture(body)
        && !is_placed
        && match verb {
            // Whoever is to keep their face is in the picture already.
            "make" if core.opens("give") && phrase.all.has("my") && phrase.all.has("PIC_FACE") => false,
            "make" => {
                !is_an_aspect && !object.opens("it|this|that") || is_first && rest.opens("of") || object.is_empty()
            }
            "draw" => {
                is_new
                    || object.is_empty()
                    || !object.opens("PIC_OWNED|PIC_IT|him")
                    || is_first && !has_style(rest) && !body.has("PIC_COLOUR") && !is_whole(object)
            }
            "cause" | "change" => is_new && !is_an_aspect && core.opens("make|do"),
            "want" => {
                !is_an_aspect
                    && !core.has("instead")
                    && (names_picture && !object.opens("PIC_OWNED")
                        || is_new
                            && is_first
                            && !has_style(object)
                            && !rest.has("PIC_OWNED|it|him")
                            && !core.opens("how|what|try|use|needs|it|this"))
            }
            "" => {
                let is_a_subject = is_new
                    && !object.ends("style")
                    && !core.opens("PIC_DEGREE")
                    && !core.has("have")
                    && !is_an_aspect
                    && !core.has("instead|would|PIC_DEGREE|PIC_UNWANTED")
                    || names_picture && !object.opens("PIC_OWNED");
                let is_announced = core
                    .all("new|another|fresh")
                    .any(|hit| hit.after.opens("PICTURE") && hit.before.len() < 6 && !hit.before.ends("the"));
                is_announced || is_first && (is_a_subject || is_a_prompt(phrase)) && !core.opens("PIC_WISH")
            }
            _ => false,
        }
}

/// The work that would mend what a clause finds fault with, where that is no single thing in the picture.
pub(super) fn complained_of(phrase: &Phrase<'_>) -> Option<Work> {
    let describes = phrase.verb.is_empty()
        && phrase.core.has("PIC_BEING")
        && !phrase.core.opens("PIC_WISH")
        && !phrase.core.has("should|needs|need");
    unsaid(phrase)
        .filter(|work| describes && matches!(work, Work::ReplaceBackground | Work::Relight | Work::AdjustColour))
}

/// A wish, a complaint or a mere label, which has no verb to go by.
fn unsaid(phrase: &Phrase<'_>) -> Option<Work> {
    let core = phrase.core;
    let wish = core.opening("PIC_WISH");
    let said = wish.map_or(core, |hit| hit.after);
    let is_swapped = core.has("->|→") && !core.has("PIC_BACKGROUND|PIC_LIT");
    let subject = said.past("PIC_DEGREE").before("PIC_BEING|should");
    let is_about_thing = subject.end < said.end
        && !subject.is_empty()
        && !is_whole(subject)
        && !subject.has("PIC_BACKGROUND|PIC_LIGHT|PIC_COLOURING");
    let is_there =
        |hit: &Hit<'_>| hit.before.is_empty() || hit.before.ends("we|i|they|he|she") || hit.phrase.opens("i'm|we're");
    let is_elsewhere = said.all("be|was|were|i'm|we're|are").filter(is_there).any(|hit| {
        let place = hit.after.past("standing|sitting|actually|really");
        place.opens("in|on|at|somewhere") && !place.rest().opens("this|it") && !place.has("PIC_CLOTHES")
    });
    let is_recoloured = phrase.rest.opens("in|to")
        && core.ends("PIC_COLOUR|PIC_MATERIAL")
        && !is_whole(phrase.object)
        && phrase.target() == Target::Thing;
    let is_placed = phrase.object.len() < 4
        && !core.has("PIC_BEING")
        && !core.tokens()[0].is_function_word()
        && phrase.rest.opening("on|onto").is_some_and(|hit| hit.after.opens("PIC_OWNED|him"));
    if core.has("PIC_UNWANTED") || core.opens("no|without|minus") && !core.has("PIC_UNCHANGED") {
        Some(if subject.ends("PIC_BACKGROUND") { Work::ReplaceBackground } else { Work::Inpaint })
    } else if is_swapped || is_recoloured {
        Some(Work::Inpaint)
    } else if is_elsewhere && (wish.is_some() || core.opens("be|we're|i'm") || core.has("like")) {
        Some(Work::ReplaceBackground)
    } else if is_about_thing {
        let wants = wish.is_some() || core.has("needs|need|should|use|instead");
        wants.then(|| {
            of_whole(said.from(subject.end))
                .filter(|work| matches!(work, Work::TransferStyle | Work::ReplaceBackground))
                .unwrap_or(Work::Inpaint)
        })
    } else {
        of_whole(said)
            .filter(|work| *work != Work::TransferStyle || has_style(said))
            .or((core.has("instead") || is_placed).then_some(Work::Inpaint))
            .or(wish.filter(|_| said.has("PIC_BEING")).map(|_| Work::Inpaint))
    }
}

fn edit(phrase: &Phrase<'_>) -> Option<Work> {
    let Phrase { core, verb, object, rest, body, .. } = *phrase;
    let is_moved = (object.opens("PIC_PERSON") && object.past("PIC_PERSON").is_empty()
        || object.ends("it")
        || core.opens("relocate|transport|teleport|transplant|situate"))
        && rest.opens("in|on|at|to|into|onto|against|inside|somewhere")
        && !rest.before(",").ends("left|right|center|centre|PIC_CLOTHES")
        && !rest.before(",").last().ends_with("suit");
    let is_set_behind = rest.opening("behind").is_some_and(|hit| hit.after.opens("PIC_PERSON")) && verb == "put"
        || rest.all("PIC_BACKGROUND").any(|hit| {
            hit.before.ends("as")
                || hit.before.trimmed("the|a").ends("as")
                || hit.before.all("against|on|onto|of").any(|link| link.after.opens("a|an") && link.after.len() < 5)
        });
    match (verb, phrase.target()) {
        ("", _) => unsaid(phrase),
        (_, Target::Background) if !among(verb, "restyle light grade") => Some(Work::ReplaceBackground),
        ("remove", _) if phrase.all.all("PIC_BACKGROUND").any(|hit| hit.before.ends("no|transparent")) => {
            Some(Work::ReplaceBackground)
        }
        ("light", _) if !core.opens("cast|simulate") || body.has("PIC_LIGHT|PIC_LIT") => Some(Work::Relight),
        ("remove", Target::Light) if !object.ends("shadows") => Some(Work::Inpaint),
        (_, Target::Light) => Some(Work::Relight),
        (_, Target::Colours) | ("grade", Target::Whole) => Some(Work::AdjustColour),
        ("put" | "change" | "replace" | "want", _)
            if is_moved && (verb == "put" || core.opens("set")) && !has_style(rest) && !rest.has("PIC_DIAL")
                || is_set_behind =>
        {
            Some(Work::ReplaceBackground)
        }
        ("restyle", Target::Whole) => of_whole(rest).filter(|_| !has_style(rest)).or(Some(Work::TransferStyle)),
        ("restyle", _) if has_style(rest) || rest.opens("as|in") && !object.has("hair") => Some(Work::TransferStyle),
        ("remove" | "take", Target::Whole) => {
            (!object.is_empty() && (verb == "remove" || rest.has("out|off|away"))).then_some(Work::Inpaint)
        }
        ("take", _) => body.has("out|off|away|down").then_some(Work::Inpaint),
        ("retouch", Target::Whole) => {
            (!core.opens("rotate|extend|stretch|shrink|straighten|trim|open|blur|tilt")).then_some(Work::Inpaint)
        }
        ("retouch" | "remove", _)
            if object.ends("pixels|px") || core.opens("trim") && object.ends("top|bottom|edges|sides|third|half") =>
        {
            None
        }
        ("want" | "add", _) if object.opens("PIC_NEW") && rest.opens("behind") && rest.has("instead|rather") => {
            Some(Work::ReplaceBackground)
        }
        ("retouch", _) if core.opens("extend") && object.has("PICTURE|top|bottom|side|sides|edges|edge") => None,
        ("combine", _) => None,
        (_, Target::Whole) => {
            let is_a_part = among(verb, "give replace add put")
                || rest.opens("PIC_COLOUR|PIC_MATERIAL|PIC_UNWANTED") && object.ends("it|that");
            let is_redrawn = verb == "draw" || verb == "change" && rest.opens("into") || rest.opens("as|like");
            of_whole(rest)
                .or(is_redrawn.then_some(Work::TransferStyle))
                .or((is_a_part && !rest.is_empty()).then_some(Work::Inpaint))
                .or(verb.eq("recolour").then_some(Work::AdjustColour))
        }
        _ if among(verb, "change want add make cause")
            && !object.opens("PIC_OWNED|him")
            && (object.ends("PIC_LOOK|style|aesthetic|transfer")
                || core.opens("apply|go|do")
                || verb != "add" && has_style(object) && !core.has("instead")
                || object.ends("PIC_DIAL")) =>
        {
            of_whole(body.before("to|on|across|over")).or(of_whole(body))
        }
        ("change", _)
            if object.ends("style|look|aesthetic")
                && !object.has("hair")
                && phrase.owner().is_none_or(|owner| has_style(owner)) =>
        {
            Some(Work::TransferStyle)
        }
        ("draw" | "change" | "cause", _)
            if rest.opens("into|as|in|look")
                && has_style(rest)
                && (verb == "draw"
                    || rest.has("style|painting|drawing|sketch|cartoon|anime|watercolour|watercolor|illustration")) =>
        {
            Some(Work::TransferStyle)
        }
        ("cause" | "give" | "change", _)
            if rest.has("lit|lighting|illuminated|backlit|sunlight|moonlight|candlelight") =>
        {
            Some(Work::Relight)
        }
        ("give", _) if rest.ends("PIC_BACKGROUND") => Some(Work::ReplaceBackground),
        ("make", _) => of_whole(body).or(core.opens("give").then_some(Work::Inpaint)),
        ("want", _) if body.has("PIC_BACKGROUND") && !rest.opens("in|from") => Some(Work::ReplaceBackground),
        _ => Some(Work::Inpaint),
    }
}

/// Whether it asks for something that is no work on a picture, or work that no skill does.
pub(super) fn is_foreign(phrase: &Phrase<'_>) -> bool {
    let Phrase { core, verb, object, body, .. } = *phrase;
    let is_other_file = body.tokens().iter().any(|token| {
        token.kind == Kind::Path
            && token.has_extension()
            && !is_picture_file(token)
            && !token.lower.contains(".safetensors")
            && !token.lower.ends_with(".ckpt")
    });
    let is_elsewhere = body
        .all("from|to|in")
        .any(|hit| noun_phrase(hit.after).ends("list|playlist|calendar|database|inbox|repo|repository|spreadsheet"));
    let is_a_question = core.opens("what|what's|whats|who|who's|when|where|why|how|how's|which")
        && !core.opens("PIC_WISH|PIC_VERB")
        && !(core.opens("why") && core.has("it|this|so"));
    let is_mere_information = object.ends("background") && phrase.rest.opens("on|about") && object.opens("some");
    verb == "other"
        || is_a_question
        || is_other_file && files(body) == 0
        || is_elsewhere
        || is_mere_information
        || (object.ends("PIC_OTHER_THING") || verb == "cause" && object.past("PIC_OWNED").opens("PIC_OTHER_THING"))
            && !body.has("PICTURE")
}

pub(super) fn of(phrase: &Phrase<'_>, is_first: bool) -> Option<Work> {
    if phrase.core.is_empty() || keeps_face(phrase.all) {
        return (!phrase.core.is_empty()).then_some(Work::PreserveFace);
    }
    let does_without = is_first && phrase.core.opens("without") && phrase.core.rest().opens("PIC_OWNED");
    if is_foreign(phrase) || phrase.core.opens("PIC_KEEP") && !phrase.core.opens("PIC_UNWANTED") && !does_without {
        return None;
    }
    let moving = || video(phrase, is_first);
    if phrase.object.has("PIC_OTHER_WORK")
        && !phrase.object.has("PICTURE|PIC_VIDEO|PIC_PRODUCT|PIC_STYLE")
        && !among(phrase.verb, "remove replace")
    {
        return None;
    }
    takes_two(phrase).then_some(Work::Compose).or_else(moving).or_else(|| match generates(phrase, is_first) {
        true => Some(Work::Generate),
        false
            if phrase.core.has("PIC_OTHER_WORK")
                && !phrase.rest.has("style|painting|art")
                && !among(phrase.verb, "remove replace") =>
        {
            None
        }
        false => edit(phrase),
    })
}
