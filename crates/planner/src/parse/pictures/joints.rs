//! Tells the parser where a clause about a picture begins. Descriptions are full of "and", "then" and commas.

use super::phrase::{Phrase, Target};
use super::work::{self, Work};
use crate::english::among;
use crate::request::{Joint, Kind, Request, Stretch, Token};

/// How many words after a joint are looked at.
const REACH: usize = 40;

/// Whether the words only say how the edit before them is to turn out.
fn tidies(next: &Phrase<'_>, last: Option<Work>) -> bool {
    let near = next.all.until(next.all.start + 14);
    let is_where_it_was = next.core.opens("PIC_TIDY|repair") && next.core.has("where|behind|underneath|beneath");
    let fills_in = (next.core.opens("blend|reconstruct|integrate|match|align|fill|restore") || is_where_it_was)
        && last == Some(Work::Inpaint)
        && !next.core.has("PIC_PAIR");
    let is_an_edit = matches!(last, Some(Work::Inpaint | Work::ReplaceBackground | Work::Compose));
    let stays = next.verb.is_empty()
        && (next.core.has("PIC_UNCHANGED|same") && !next.core.has("PIC_FACE")
            || next.core.ends("included")
            || next.core.ends("change") && next.core.has("should"));
    // "Remove the background and substitute white" is one replacement, and "try it" asks for nothing more.
    let substitutes = last == Some(Work::ReplaceBackground)
        && next.verb == "replace"
        && (next.object.opens("it") || !next.object.opens("PIC_OWNED"));
    let urges =
        next.core.len() == 2 && next.core.opens("try|do") && next.core.ends("it|that") || next.core.ends("enough");
    stays
        || substitutes
        || urges
        || next.all.opens("PIC_KEEP|PIC_SIDE|so") && !next.all.opens("PIC_UNWANTED")
        || fills_in
        || is_an_edit && next.core.opens("PIC_TIDY") && near.has("PIC_TIDILY")
}

pub(super) fn begins_clause(request: &Request, joint: &Joint) -> bool {
    let all = Stretch::of(request, 0..request.tokens.len());
    let between = all.from(joint.between.start).until(joint.between.end);
    let ahead = all.from(between.end).until(between.end + REACH);
    let is_marked =
        between.tokens().iter().any(|token| token.kind == Kind::Punctuation && !among(&token.text, "' ( ) :"));
    // The numbers of a list.
    let is_numbered = between.tokens().iter().any(|token| token.kind == Kind::Number);
    let is_joined = is_marked || is_numbered || between.has("PIC_JOINT") || ahead.opens("PIC_THEN");
    let is_ordered = joint.opens_dependent && ahead.opens("after|before|once");
    if !is_joined && !is_ordered {
        return false;
    }
    let is_stop = between.tokens().iter().any(Token::ends_sentence);
    let is_hard = is_stop
        || is_numbered
        || between.has("then|afterwards|afterward|finally|lastly|after|next|->|→")
        || ahead.opens("PIC_THEN");
    let (said, ahead) = (all.from(joint.opening).until(between.start), ahead.past("PIC_LEAD"));
    let nearest =
        ahead.rest().all(",|.|!|?|;|then|and").find(|hit| !hit.after.opens("white") || !hit.before.ends("black"));
    let (last, next) = (Phrase::of(said), Phrase::of(nearest.map_or(ahead, |hit| ahead.until(hit.phrase.start))));
    if next.core.is_empty()
        || last.core.is_empty()
        || next.all.past("PIC_CLOSE").is_empty()
        || next.all.unexplained("PIC_CLOSE").is_empty() && next.verb.is_empty()
    {
        return false;
    }
    let is_first = all.until(joint.opening).unexplained("PIC_LEAD|before|after").is_empty();
    let (last_work, next_work) = (work::of(&last, is_first), work::of(&next, false));
    let is_within_phrase = !is_marked && !is_hard && !is_ordered;
    // "Take the cat from one picture and put it in the other" is one action, and "pen and ink" is one thing.
    if is_within_phrase
        && ((last.verb == "take"
            || last_work == Some(Work::Compose)
                && next.object.opens("it|him|her|them")
                && among(next.verb, "put add change combine"))
            && last.core.has("from")
            && last_work != Some(Work::Inpaint)
            || next.verb.is_empty() && last_work.is_none()
            || last.core.end < last.all.end
                && (next.core.len() == 1
                    || !next.object.opens("PIC_IT|PIC_OWNED|PIC_NEW|PIC_PERSON") && next.target() == Target::Whole))
    {
        return false;
    }
    if next.all.opens("PIC_NAMING") || is_hard && next_work == Some(Work::PreserveFace) {
        return true;
    }
    if last.lending_to(next.all).is_some() && last_work.is_some_and(|work| work != Work::Generate) {
        return true;
    }
    let describes = matches!(last_work, Some(Work::Generate | Work::GenerateVideo | Work::Animate));
    let acts_on_known =
        next.object.opens("PIC_IT|PIC_OWNED|PIC_NEW|PIC_PERSON") || next.object.is_empty() && next.core.len() > 1;
    let is_plain_verb = next.core.opens("PIC_VERB");
    let is_command = !next.verb.is_empty()
        && (is_plain_verb || is_ordered || is_hard && !describes)
        && (acts_on_known || next.target() != Target::Thing && !next.object.is_empty() && !describes || is_hard || joint.is_grammatical || !describes && !next.core.opens("light|paint|colour|color|style|warm|cool|tone|film|cast|set|dress|cover|clear|open|plant|park|print|post|book|mirror|pop|stick|patch|loop"));
    // "Blur" and "upscale" may stand alone.
    let is_command =
        is_command || next.verb == "other" && next.core.len() == 1 && !describes || next.core.opens("upscale|animate");
    // "Imagine a tower and paint it" makes one picture, and "take a photo of each and put them together" joins two.
    let repeats = last_work == Some(Work::Generate)
        && among(next.verb, "draw make")
        && next.object.opens("it")
        && next.rest.is_empty();
    let is_a_list = last.verb.is_empty()
        && next.verb.is_empty()
        && is_first
        && !is_hard
        && work::is_a_prompt(&Phrase::of(all.from(joint.opening)));
    // "Faded, warm tones" goes on describing.
    let is_adjective = next.core.opens("warm|cool|light|dim|clear") && last.core.last().ends_with("ed") && !is_hard;
    let tells_motion = last_work == Some(Work::Animate) && next.verb == "want" && !is_hard;
    match next_work {
        _ if repeats || is_adjective || tells_motion || is_a_list => false,
        _ if tidies(&next, last_work) => false,
        None if next.verb == "cause" && !next.core.has("PIC_OTHER_WORK") && next.object.opens("it") => {
            !describes && !last.verb.is_empty()
        }
        None if is_command => true,
        // A command that no list holds must not be lost in the clause before it.
        None => {
            let has_object =
                next.core.rest().opens("it|this|them|me|everything") && !next.core.opens("PIC_LINK|PIC_BEING");
            let commands =
                joint.is_grammatical && next.core.rest().opens("PIC_OWNED|PIC_NEW") && !next.core.opens("PIC_LINK");
            let is_inflected = ["ing", "ed", "s"].iter().any(|ending| next.core.first().ends_with(ending));
            (has_object || commands && !describes) && !is_inflected && !next.core.tokens()[0].is_function_word()
                || next.core.has("PIC_OTHER_WORK")
                    && !describes
                    && (is_hard || last_work.is_some() && !next.core.opens("with|in|at"))
        }
        Some(_) if is_command => true,
        Some(work) => {
            let is_a_wish = next.core.opens("PIC_WISH") || next.core.has("PIC_UNWANTED|should");
            let is_a_label = work != Work::Inpaint
                && Some(work) != last_work
                && !next.core.opens("with|in|on|under|at|which|that|as")
                && !next.core.first().ends_with("ing");
            let names_aspect =
                next.object.ends("PIC_BACKGROUND|saturation|contrast|lighting") && !next.object.opens("PIC_OWNED");
            is_a_wish && (!describes || is_hard && next.core.opens("the"))
                || last_work.is_none()
                || is_a_label
                    && (is_hard && (!describes || !is_stop && next.core.len() < 9 && last_work == Some(Work::Generate))
                        || !describes
                            && (names_aspect || next.core.opens("PIC_DIAL") && last.verb.is_empty())
                            && last_work != Some(Work::TransferStyle))
        }
    }
}
