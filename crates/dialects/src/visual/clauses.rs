//! Splits an instruction into the actions that it asks for, in the order in which they are to be done.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Goal;
use super::keywords::{commands, goal_of, keeps_face, opens_action};
use crate::text::pattern;

#[derive(Clone, Debug)]
pub(super) struct Clause {
    pub text: String,
    pub goal: Option<Goal>,
    /// As in "and call it NAME".
    pub name: Option<String>,
}

/// The text in lower case, with the inside of each quotation blanked out. Every byte keeps its place.
fn outside_quotes(text: &str) -> String {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#""[^"]*"|“[^”]*”|`[^`]*`|«[^»]*»|(?:^|[ (:])(?<single>['‘](?:[^'’]|['’][a-z])*['’])(?:$|[ ,.;:!?)])"#)
    });
    let mut plain = text.to_ascii_lowercase();
    for found in QUOTED.captures_iter(text) {
        let place = found.name("single").map_or_else(|| found.get_match().range(), |single| single.range());
        plain.replace_range(place.clone(), &"0".repeat(place.len()));
    }
    plain
}

/// To say that the background stays asks for no step. Every byte keeps its place.
fn without_kept_background(plain: String) -> String {
    static KEPT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?:\b(?:but|and|while) )?\b(?:(?:don'?t|do not|never|without) (?:chang|touch|alter|replac|modify)\w*|(?:keep|leav|preserv)\w*) ",
            r"(?:the |its |her |his |their )?(?:same |original )?(?:background|backdrop)(?: (?:as(?: it)? is|the same|alone|unchanged|untouched|intact))?(?:$|[,.;]| and\b| but\b)"
        ))
    });
    KEPT.replace_all(&plain, |found: &regex::Captures<'_>| format!("{:>1$}", ",", found[0].len())).into_owned()
}

/// The words by which something is asked for only in some case. Courtesies and comparisons are none.
pub(super) fn condition_in(instruction: &str) -> Option<&str> {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"\b(?:(?:as|even|what) if|if (?:at all )?possible)\b|",
            r"\bif (?:you|u) (?:can|could|would|will|please|like|don'?t mind)\b|",
            r"\b(?<condition>if|unless|only (?:when|once|where)|in case|provided that|as long as|",
            r"otherwise|depending on)\b"
        ))
    });
    let plain = outside_quotes(instruction);
    let start = OPENING.captures_iter(&plain).find_map(|found| found.name("condition"))?.start();
    instruction[start..].split([',', ';', '\n']).next()
}

/// Without courtesies at either end.
fn trimmed(plain: &str, place: Range<usize>) -> Range<usize> {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(?:[\s,.;:!*>-]+|(?:step )?\d+[.):] |(?:and|but|now|ok|okay|so|hey|hi|please|pls|kindly|just|also|first(?:ly)?|second(?:ly)?|third(?:ly)?|then|next|finally|lastly|",
            r"afterwards?|after that|great|nice|thanks|actually|let'?s|go ahead and|(?:can|could|would|will) (?:you|u|we)|i(?:'d| would)? (?:want|need|like) (?:you )?to|try to|to finish|finish by|start by|begin by|i)\b)*"
        ))
    });
    static CLOSING: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:[\s,.;:!?-]+|\b(?:please|thanks|thank you|for me|too|as well|first|and))*$"));
    let start = place.start + OPENING.find(&plain[place.clone()]).map_or(0, |found| found.end());
    start..start + CLOSING.find(&plain[start..place.end]).map_or(place.end - start, |found| found.start())
}

/// "Replacing the sky" as "replace the sky", where that is an action.
fn as_command(words: &str) -> String {
    let (first, rest) = words.split_once(' ').unwrap_or((words, ""));
    let Some(stem) =
        first.strip_suffix("ing").or(first.strip_suffix("ed")).filter(|stem| stem.len() > 2 && stem.is_ascii())
    else {
        return words.to_owned();
    };
    let forms =
        [stem.to_owned(), format!("{stem}e"), stem[..stem.len() - 1].to_owned()].map(|verb| format!("{verb} {rest}"));
    forms
        .into_iter()
        .find(|form| opens_action(form) && goal_of(form, false).is_some())
        .unwrap_or_else(|| words.to_owned())
}

#[derive(Clone, Copy, PartialEq)]
enum Joint {
    /// A comma or "and", which descriptions have too.
    Weak,
    Sentence,
    Then,
    /// What follows is done before what came before it.
    Earlier,
    /// It joins the keeping of a face to the edit that the face is kept through.
    During,
}

fn joints(plain: &str) -> Vec<(Range<usize>, Joint)> {
    static JOINT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?<sequel>\b(?:and after(?: that| this)?|after (?:that|this|which)|(?:once|when) (?:that's|that is|it's|it is|you're|you are) (?:done|finished|ready)|once done)\b)|",
            r"(?<earlier>\bbut (?:first|before that)\b|\b(?:after|once) (?:you(?:'ve| have)? )?)|",
            r"(?<then>\b(?:then|afterwards?|subsequently|followed by|follow (?:that|it)(?: up)? (?:with|by)|finally|lastly|before(?: you)?)\b|->|→|;)|",
            r"(?<sentence>[.!?]\s|\n)|(?<during>\b(?:while|whilst|across|through(?:out)?|during|when|as) (?:you )?)|,|\b(?:and|but|plus|yet|though)\b|&| - |\b(?<leads>without|keeping|preserving|retaining|maintaining|leaving|making sure|ensuring|so|with)\b"
        ))
    });
    let joint = |found: regex::Captures<'_>| {
        let (place, has) = (found.get_match().range(), |name| found.name(name).is_some());
        if has("leads") {
            (place.start..place.start, Joint::Weak)
        } else if has("then") || has("sequel") {
            (place, Joint::Then)
        } else if has("earlier") {
            (place, Joint::Earlier)
        } else if has("sentence") {
            (place, Joint::Sentence)
        } else if has("during") {
            (place, Joint::During)
        } else {
            (place, Joint::Weak)
        }
    };
    JOINT.captures_iter(plain).map(joint).collect()
}

/// Whether `next`, which runs to the next hard stop, is an action of its own.
fn starts_anew(last: &str, joint: Joint, next: &str, is_first: bool) -> bool {
    static KEEPS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:keep|preserv|retain|maintain|protect|leav|mak\w+ sure|ensur|without|do ?n|so |with (?:the|her|his|their|my) |(?:the|her|his|their|my) fac|face|same|lock)",
        )
    });
    static GOES_ON: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:(?:an?|the|some|another|its|her|his|their|it|he|she|they|there|with|in|on|at|no|keep|leave|use|seed)\b|\w+(?:ing|ed|ly|[^s]s)\b|\w+$|\d)",
        )
    });
    let nearest = next.split([',', ';']).next().unwrap_or_default();
    let nearest = [" and ", " while ", " but "]
        .iter()
        .fold(nearest, |words, joint| words.split(joint).next().unwrap_or_default());
    let (command, last_goal) = (as_command(nearest), goal_of(&as_command(last), is_first));
    let is_described = last_goal == Some(Goal::Generate) && command != nearest && joint == Joint::Weak;
    let is_action = opens_action(&command) && goal_of(&command, false).is_some() && !is_described;
    match joint {
        _ if next.is_empty() || last.is_empty() => false,
        Joint::During if keeps_face(last) => goal_of(&command, false).is_some_and(|goal| goal != Goal::PreserveFace),
        _ if KEEPS.is_match(nearest) && keeps_face(nearest) => {
            !keeps_face(last) && (last_goal != Some(Goal::Generate) || !nearest.starts_with("with"))
        }
        Joint::During => false,
        Joint::Earlier => is_action,
        Joint::Weak => is_action || commands(nearest) || naming(nearest).is_some(),
        Joint::Then | Joint::Sentence => {
            is_action
                || commands(nearest)
                || goal_of(&command, false).is_some()
                || (!GOES_ON.is_match(nearest) && (joint == Joint::Then || last_goal.is_none()))
        }
    }
}

fn naming(words: &str) -> Option<Range<usize>> {
    static NAMING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(?:(?:call|name) (?:it|that|this|the result)|remember (?:it|that) as) (?<name>[\w-]+)$")
    });
    Some(NAMING.captures(words)?.name("name")?.range())
}

pub(super) fn split(instruction: &str) -> Vec<Clause> {
    static LEADING: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:(?<before>before)|after|once|while|when) (?:you(?:'ve| have)? )?"));
    static SOURCE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:take|using|use|open|load|in|on|for|with|from|given|here is|here's) (?:\S+\.(?:png|jpe?g|webp)|(?:this|the|my) (?:\w+ )?(?:image|photo|picture|portrait|selfie)\b.*)$",
        )
    });
    let text = instruction.replace('’', "'");
    let plain = without_kept_background(outside_quotes(&text));
    let mut start = trimmed(&plain, 0..plain.len()).start;
    let leading = LEADING.captures(&plain[start..]);
    let is_postponed = leading.as_ref().is_some_and(|found| found.name("before").is_some());
    start += leading.map_or(0, |found| found.get_match().end());
    let (all, mut pieces, mut tie) = (joints(&plain), Vec::new(), Joint::Then);
    for (nth, (place, joint)) in all.iter().enumerate() {
        let stop = all[nth + 1..].iter().find(|(later, joint)| {
            matches!(joint, Joint::Then | Joint::Sentence)
                && later.start > trimmed(&plain, place.end..plain.len()).start
        });
        let (last, next) = (
            trimmed(&plain, start..place.start.max(start)),
            trimmed(&plain, place.end..stop.map_or(plain.len(), |(stop, _)| stop.start)),
        );
        // In "A and then B" the later word says how the two are tied.
        let said = all[nth..]
            .iter()
            .take_while(|(later, _)| later.end <= next.start)
            .map(|(_, joint)| *joint)
            .find(|own| *own != Joint::Weak);
        if starts_anew(&plain[last.clone()], said.unwrap_or(*joint), &plain[next.clone()], pieces.is_empty()) {
            pieces.push((last, std::mem::replace(&mut tie, said.unwrap_or(*joint))));
            start = next.start;
        }
    }
    pieces.push((trimmed(&plain, start..plain.len()), tie));
    let (mut clauses, mut source): (Vec<Clause>, _) = (Vec::new(), String::new());
    for (nth, (place, joint)) in pieces.iter().enumerate().filter(|(_, (place, _))| !place.is_empty()) {
        let words = &plain[place.clone()];
        if let Some((name, last)) = naming(words).zip(clauses.last_mut()) {
            last.name = Some(
                text[place.start + name.start..place.start + name.end]
                    .trim_matches(|c: char| !c.is_alphanumeric())
                    .replace(' ', "-"),
            );
            continue;
        }
        if SOURCE.is_match(words) && nth + 1 < pieces.len() {
            source = format!(" ({})", &text[place.clone()]);
            continue;
        }
        let is_first = nth == 0 || (nth == 1 && *joint == Joint::Earlier);
        let clause = Clause {
            text: format!("{}{}", &text[place.clone()], std::mem::take(&mut source)),
            goal: goal_of(&as_command(words), is_first),
            name: None,
        };
        // A face is kept after the edit that would change it, in whichever order the two were said.
        let is_kept_through = clauses.last().is_some_and(|last| last.goal == Some(Goal::PreserveFace))
            && clause.goal.is_some_and(|goal| goal != Goal::Generate)
            && (*joint == Joint::During || (*joint != Joint::Then && clauses.len() == 1));
        let goes_before =
            !clauses.is_empty() && (is_kept_through || *joint == Joint::Earlier || (nth == 1 && is_postponed));
        clauses.insert(clauses.len() - usize::from(goes_before), clause);
    }
    clauses
}
