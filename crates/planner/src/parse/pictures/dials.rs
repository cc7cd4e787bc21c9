//! Changes of light and colour that are arithmetic on the pixels, and so need no model.

use super::phrase::{Phrase, is_picture_file};
use crate::english::among;
use crate::request::Stretch;

const WARM: u32 = 0xFF_A0_40;
const COOL: u32 = 0x40_A0_FF;
const SEPIA: u32 = 0xB0_80_50;
const TINTS: [(&str, u32); 7] = [
    ("red reddish", 0xFF_40_40),
    ("orange orangey amber golden", WARM),
    ("yellow yellowish", 0xFF_FF_40),
    ("green greenish", 0x40_FF_40),
    ("teal cyan turquoise", 0x40_FF_FF),
    ("blue bluish blueish", 0x40_40_FF),
    ("purple purplish violet magenta pink pinkish", 0xFF_40_FF),
];
const WHITE: u32 = 0xFF_FF_FF;
const ACCOUNTED_FOR: &str = "PIC_DIAL|PIC_UP|PIC_DOWN|PIC_DEGREE|PIC_GLOBAL|PIC_GIVEN|PICTURE|PIC_COLOURING|PIC_COLOUR|PIC_VERB|PIC_WISH|PIC_BEING|PIC_LOOK|PIC_CLOSE|lighting|light|lights";

/// Each amount is from 0 to 1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dials {
    pub amounts: Vec<(&'static str, f64)>,
    /// As 0xRRGGBB.
    pub tint: Option<u32>,
}

impl Dials {
    fn tint(&mut self, colour: u32, amount: f64) {
        self.amounts.push(("tint", amount));
        self.tint = Some(colour);
    }
}

/// `None` unless the dials account for every word, so that nothing that was asked for is left out.
pub(super) fn read(phrase: &Phrase<'_>, whole: Stretch<'_>) -> Option<Dials> {
    let core = phrase.core.until(phrase.rest.before("PIC_AIM").end);
    if !core.unexplained(ACCOUNTED_FOR).iter().all(|at| is_picture_file(&core.from(*at).tokens()[0])) {
        return None;
    }
    let amount = match whole.until(phrase.core.end).find("PIC_DEGREE").map(|hit| hit.meaning) {
        Some("little") => 0.25,
        Some("much") => 0.8,
        Some("all") => 1.0,
        _ => 0.5,
    };
    // "The colours look dull" asks for the opposite of what it names.
    let complains = phrase.verb.is_empty()
        && !core.opens("PIC_WISH")
        && core.has("PIC_BEING")
        && !core.has("should|needs|need|could");
    let (mut dials, mut taken) = (Dials::default(), core.start);
    let is_down = |before: Stretch<'_>, phrase: Stretch<'_>| {
        let nearest = before.all("PIC_UP|PIC_DOWN").last().map(|hit| hit.phrase);
        complains || phrase.opens("PIC_DOWN") || nearest.map_or(core.ends("down|lower"), |said| said.opens("PIC_DOWN"))
    };
    for hit in core.all("PIC_DIAL|PIC_COLOUR") {
        if hit.phrase.start < taken {
            continue;
        }
        taken = hit.phrase.end;
        let is_down = is_down(hit.before, hit.phrase);
        // "Adjust the contrast" does not say which way.
        if among(hit.phrase.first(), "saturation contrast brightness exposure warmth vibrance")
            && !core.has("PIC_UP|PIC_DOWN")
        {
            return None;
        }
        match (hit.meaning, is_down) {
            ("grey", false) => dials.amounts.push(("desaturate", 1.0)),
            ("sepia", false) => {
                dials.amounts.push(("desaturate", 1.0));
                dials.tint(SEPIA, 1.0);
            }
            ("invert", false) => dials.amounts.push(("invert", 1.0)),
            ("saturation", false) | ("dullness", true) => dials.amounts.push(("saturate", amount)),
            ("saturation", true) | ("dullness", false) => dials.amounts.push(("desaturate", amount)),
            ("contrast", false) => dials.amounts.push(("contrast", amount)),
            ("contrast", true) => dials.amounts.push(("flatten", amount / 2.0)),
            ("warmth", false) | ("coolness", true) => dials.tint(WARM, amount / 2.0),
            ("warmth", true) | ("coolness", false) => dials.tint(COOL, amount / 2.0),
            ("brightness", false) | ("darkness", true) => dials.amounts.push(("brighten", amount)),
            ("brightness", true) | ("darkness", false) => dials.amounts.push(("darken", amount)),
            ("", _) if dials.tint.is_none() => {
                let (_, colour) = TINTS.iter().find(|(names, _)| among(hit.phrase.first(), names))?;
                dials.tint(if is_down { WHITE - colour + 0x40_40_40 } else { *colour }, amount / 2.0);
            }
            _ => return None,
        }
    }
    (!dials.amounts.is_empty()).then_some(dials)
}
