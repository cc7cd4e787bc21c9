//! Which of the five skills a clause asks for. Clauses come here in lower case, with their quotations blanked out.

use std::sync::LazyLock;

use regex::Regex;

use super::Goal;
use crate::text::pattern;

const PICTURE: &str = "image|picture|pic|photo|photograph|portrait|selfie|headshot|shot|scene|result|thing|drawing|render|painting|illustration|artwork";
const MAKING: &str = "generate|create|draw|paint|render|make|produce|design|illustrate|sketch|imagine|depict|visuali[sz]e|compose|synthesi[sz]e|conjure(?: up)?|\
    dream up|whip up|cook up|come up with|give me|show me|get me|do me|start with|begin with|need|want|would like|'d like|can i (?:get|have)|how about|txt2img";
const STYLES: &str = concat!(
    r"water ?colou?rs?|(?:oil|acrylic|ink|digital|wash) (?:paint|draw)\w*|oils|gouache|pastels?|charcoal|pencil|",
    r"crayon|sketch|line ?art|anime|manga|cartoon\w*|comic|pixel|\d+-?bit|pop.art|",
    r"(?:impression|expression|cub|surreal|pointill|minimal|fauv)is[tm]\w*|art (?:nouveau|deco)|ukiyo|",
    r"wood(?:cut|block)|linocut|mosaic|stained.glass|clay\w*|origami|graffiti|\w+punk|\w+wave|noir|vintage|",
    r"retro|sepia|black.and.white|monochrom\w+|low.poly|photo-?realistic|painting|painted|painterly|drawing|",
    r"drawn|illustration|engraving|etching|baroque|renaissance|ghibli|pixar|disney|van gogh|monet|picasso|lego|",
    r"papercut|polaroid",
);
const FACE: &str = r"faces?|facial \w+|identit(?:y|ies)|likeness|(?:her|his|their|my) (?:features|looks)|recogni[sz]able|(?:her|him|my)self|themselves|same (?:person|man|woman|guy|girl)";
/// Work that none of the five does. It is told from a description that goes on after a comma.
const OTHER_WORK: &str = "upscale|enlarge|resize|crop|rotate|flip|mirror|compress|sharpen|denoise|animate|export|save|upload|download|print|post|share|send|email|mail|tweet|publish|\
    translate|describe|caption|count|tell|write|order|book|play|schedule|extend|outpaint|expand|vectori[sz]e|brighten|darken|adjust|increase|reduce";

/// What software has, and no picture does.
const SOFTWARE: &str = r"accounts?|databases?|passwords?|repo(?:sitory)?|pull requests?|inbox|\w+\.(?:rs|py|js|ts|go|java|txt|md|csv|pdf|docx?)";

macro_rules! has {
    ($text:expr, $($pattern:tt)*) => {{
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| pattern(&format!($($pattern)*)));
        PATTERN.is_match($text)
    }};
}

pub(super) fn keeps_face(clause: &str) -> bool {
    has!(clause, r"\b(?:{FACE})\b")
        && (has!(
            clause,
            r"^(?:keep|preserv|retain|maintain|protect|lock|hold|leav|mak(?:e|ing) sure|ensur|restor\w+ (?:\w+ )?(?:original|identity|likeness)|bring back|without|don't|dont|do not|not |never|so )"
        ) || has!(
            clause,
            r"\b(?:(?:face|identity|likeness)s?[ -](?:preserv\w+|lock)|intact|unchanged|untouched|unaltered|as (?:it )?is|(?:stays?|remains?|be|still) (?:\w+ ){{0,2}}(?:the same|identical|recogni[sz]able|like))\b"
        ))
}

fn is_other_medium(clause: &str) -> bool {
    has!(
        clause,
        r"^(?:\w+ ){{1,2}}(?:(?:it|this|that|them|the \w+) )?(?:(?:in)?to )?(?:an? |some )?(?:[\w-]+ ){{0,2}}?(?:video|animation|gif|clip|movie|song|music|audio|soundtrack|poem|essay|story|spreadsheet|pdf|svg|mesh|3d model|caption|slideshow|voice-?over)(?:$| of| from| about| for| file| that| out| with| clip)"
    )
}

fn generates(clause: &str, is_first: bool) -> bool {
    let is_about_existing = has!(
        clause,
        r"\b(?:version|copy|rendition|variant) of (?:it|this|that|the|my)\b|^(?:\w+ ){{1,5}}(?:out of|from|of) (?:it|this|that)(?: (?:{PICTURE}))?$|\bto (?:it|the (?:{PICTURE})|this|that)\b|\b(?:new|different) (?:background|backdrop)|(?:background|backdrop) (?:for|behind)\b"
    );
    let makes = has!(
        clause,
        r"^(?:{MAKING})(?: me| us| for me)?(?::| (?:an?|some|one|two|three|four|five|\d+|another|several|new|something|[a-z]+s)\b|$)"
    ) && !has!(clause, r"^\w+ (?:this|his|us|its|changes)\b");
    let draws = has!(
        clause,
        r"^(?:generate|create|draw|imagine|illustrate|depict|design|visuali[sz]e|sketch|render|paint) "
    ) && !has!(
        clause,
        r"^\w+ (?:it|this|that|her|him|them|over|out|in|everything|my|the (?:whole |entire )?(?:{PICTURE}|background|backdrop))\b"
    ) && (is_first || !has!(clause, r"^\w+ the "));
    let is_a_subject = is_first && has!(clause, r"^(?:an? |(?:\w+ ){{0,2}}(?:{PICTURE}) of )");
    (makes || draws || is_a_subject) && !is_about_existing
}

fn restyles(clause: &str) -> bool {
    let turns = has!(
        clause,
        r"^(?:make|turn|convert|transform|render|re-?(?:draw|paint|do|render|imagine|work|create)|paint|draw|sketch|give|apply|change|switch|do|put|go|use|try|want|need|'d like|would like|create|generate|add|have)\b"
    );
    let is_whole = !has!(clause, r"^(?:make|turn|change|add|put|paint|give) (?:the|her|his|their|an?) ")
        || has!(
            clause,
            r"^\w+ (?:the|her|his|their) (?:\w+ )?(?:{PICTURE}|style|look)\b|^make the \w+ an? (?:{STYLES})$|\b(?:filter|effect|look|vibe|feel|finish|treatment|version|into)\b"
        );
    has!(
        clause,
        r"\b(?:re-?styl\w+|styli[sz]\w+|(?:cartoon|toon|anime|ghibli)-?i?(?:fy|[sz]e)|style[ -]transfer|img2img)\b|^style "
    ) || (!has!(clause, r"^(?:remove|erase|replace|add|insert) an? |^(?:remove|erase)|hair ?style")
        && has!(clause, r"\b(?:style|styled|aesthetic|manner of)\b|\ba la\b|à la"))
        || (turns
            && is_whole
            && has!(
                clause,
                r"\b(?:{STYLES})\b|\blook(?:s|ing)? (?:like|as if|as though)\b|\b(?:look|vibe|feel|filter|treatment|makeover)\b"
            ))
        || has!(clause, r"^(?:in |as |into )?(?:an? )?(?:{STYLES})(?: it| this| version| style|$)")
}

fn replaces_background(clause: &str) -> bool {
    // In "remove the car from the background", that is only where the car is.
    let is_only_a_place = has!(clause, r"\b(?:in|from|on|out of|into|to) the (?:far )?(?:background|backdrop)\b")
        && !has!(clause, r"^(?:put|place|use|set|have)\b");
    (has!(clause, r"\b(?:backgrounds?|backdrop|bg|scenery|context|environment|setting|green ?screen)\b")
        && !is_only_a_place
        && !has!(clause, r"^(?:keep|leav|without|{OTHER_WORK})"))
        || has!(
            clause,
            r"^(?:replace|swap|change|switch)\b.*\bbehind (?:her|him|them|me|us|the)\b|^(?:put|place|set)\b.* behind (?:her|him|them|me|us|the \w+) instead"
        )
        || has!(
            clause,
            r"^(?:put|place|move|transport|relocate|drop|teleport|set) (?:her|him|them|me|us|it|the (?:subject|person|man|woman|model|couple|product)) (?:in|on|at|to|into|onto|against|inside|somewhere)\b"
        )
}

fn inpaints(clause: &str) -> bool {
    has!(clause, r"\bin-?paint\w*|\bmask(?:ed)? (?:area|region|part|section)\b")
        || has!(
            clause,
            r"^(?:remove|erase|delete|get rid of|take (?:\w+ ){{0,3}}(?:out|off|away)|(?:paint|edit|photoshop|cut|blank|brush|airbrush|scrub|wipe|rub|white) (?:\w+ ){{0,3}}(?:out|over|away)|fill|fix|repair|retouch|touch up|patch|heal|mend|clean up|clear|cover|hide|conceal|eliminate|lose|replace|swap|substitute|add|insert|recolou?r|re-?paint|re-?draw|regenerate|smooth|whiten)\b"
        )
        || has!(
            clause,
            r"^(?:put|place|stick|draw|paint) (?:an?|some|\w+s) .*\b(?:on|in|onto|into|next to|beside|over|above|behind|around)\b|^give (?:her|him|them|the \w+) "
        )
        || (has!(clause, r"^(?:change|make|turn|colou?r|paint) (?:the|her|his|their|my|that \w+|those) \w+")
            && !has!(clause, r"^\w+ \w+ (?:whole |entire )?(?:{PICTURE}|size|resolution|format|file|aspect)\b"))
}

pub(super) fn goal_of(clause: &str, is_first: bool) -> Option<Goal> {
    let restyles_first = has!(clause, r"^(?:re-?styl|styli[sz])");
    if keeps_face(clause) {
        Some(Goal::PreserveFace)
    } else if has!(clause, r"^(?:create|make|add|delete|remove|fix|clear) (?:\w+ ){{0,3}}(?:{SOFTWARE})$")
        || is_other_medium(clause)
        || has!(clause, r"^(?:{OTHER_WORK})\b")
    {
        None
    } else if generates(clause, is_first) {
        Some(Goal::Generate)
    } else if replaces_background(clause) && !restyles_first && !has!(clause, r"^in-?paint") {
        Some(Goal::ReplaceBackground)
    } else if restyles(clause) && !has!(clause, r"^in-?paint") {
        Some(Goal::TransferStyle)
    } else if inpaints(clause) {
        Some(Goal::Inpaint)
    } else {
        // A prompt as diffusion models are given them: a subject, and then its look.
        (is_first
            && !commands(clause)
            && has!(clause, r",.*,")
            && has!(clause, r"\b(?:{STYLES}|lighting|[48]k|detailed)\b"))
        .then_some(Goal::Generate)
    }
}

/// Whether the words begin as a command does, whatever it asks for.
pub(super) fn commands(words: &str) -> bool {
    has!(
        words,
        r"^(?:{OTHER_WORK}) (?:it|this|that|them|the|to|by|me|an?|everything)\b|^(?:upscale|animate|outpaint)\b"
    ) || (has!(words, r"^[a-z]+ (?:it|this|them|me|everything|the (?:{PICTURE}))\b")
        && !has!(
            words,
            r"^(?:\w+(?:ing|ed|[^s]s)|behind|above|below|under|around|near|beside|on|in|over|with|of|to|from|at|for|all|inside|beneath|across|through) "
        ))
}

/// Whether the words begin with a verb of the five skills, rather than going on with a description.
pub(super) fn opens_action(words: &str) -> bool {
    has!(
        words,
        r"^(?:{MAKING}|remove|erase|delete|get rid|take|fill|fix|repair|retouch|touch|patch|clean|cover|hide|replace|swap|switch|add|insert|put|place|move|drop|set|change|turn|convert|transform|apply|give|use|do|edit|blur|cut|transfer|run|style|in-?paint|re-?[a-z]{{2,}}(?:le|aw|nt|do|er|ne|or|ur)|\w+i[sz]e|\w+ify) (?:an?|the|it|its|this|that|these|those|her|his|him|their|them|my|me|us|out|over|in|into|up|of|some|any|all|everything|to|as|with|background|bg|style|[a-z]+s)\b"
    ) || has!(words, r"^(?:remove|erase|replace|in-?paint|restyle|styli[sz]e|add|apply|generate|style[ -]transfer)\b")
}
