//! Instructions to make or edit a picture or a video, as the actions that they ask for, in the order of doing them.

mod dials;
mod joints;
mod phrase;
mod prompts;
mod work;

use crate::english::verbs::act_of;
use crate::request::{Clause, Request, Stretch, numbers};
use crate::{Declined, MOST_CLAUSES};
use phrase::{Phrase, is_picture_file, is_whole};

pub use dials::Dials;
pub use prompts::Prompt;
pub use work::Work;

#[derive(Clone, Debug, Default)]
pub struct Action {
    /// With the remarks around it, which say how it is to turn out.
    pub text: String,
    /// `None` if it asks for something that is none of them.
    pub work: Option<Work>,
    pub prompt: Prompt,
    pub dials: Option<Dials>,
    /// How two pictures are laid out, if neither is to be redrawn: `beside`, `below` or `through`.
    pub layout: Option<&'static str>,
    /// The length of a video.
    pub seconds: Option<f64>,
    /// As in "and call it NAME".
    pub name: Option<String>,
}

/// The words by which something is asked for only in some case. Courtesies, wishes and comparisons are none.
pub fn condition_in(instruction: &str) -> Option<String> {
    let request = Request::read(instruction);
    let all = Stretch::of(&request, 0..request.tokens.len());
    let idle: Vec<_> = all.all("PIC_NO_CONDITION").map(|hit| hit.phrase.start..hit.phrase.end).collect();
    let found = all.all("PIC_CONDITION|otherwise").filter(|hit| !hit.phrase.opens("otherwise") || hit.before.ends(",|.|;")).find(|hit| !idle.iter().any(|span| span.contains(&hit.phrase.start)))?;
    Some(all.from(found.phrase.start).before(",|;|\n").text().to_owned())
}

fn seconds(words: Stretch<'_>) -> Option<f64> {
    (words.start..words.end).find_map(|at| {
        let number = numbers::of(&words.from(at).tokens()[0]).filter(|number| !number.is_ordinal)?;
        // "The 90s" are no length.
        let unit = Some(number.unit.trim_start_matches('-')).filter(|unit| *unit != "s" || number.value <= 15.0)?;
        (crate::lexicon::has("PIC_SECONDS", unit) || words.from(at + 1).past("-").opens("PIC_SECONDS")).then_some(number.value)
    })
}

fn action(words: Stretch<'_>, work: Option<Work>, subject: Option<Stretch<'_>>) -> Action {
    let phrase = Phrase::of(words);
    let is = |kinds: &[Work]| work.is_some_and(|work| kinds.contains(&work));
    Action {
        text: phrase.all.text().to_owned(),
        work,
        prompt: work.map(|work| prompts::of(&phrase, work, subject)).unwrap_or_default(),
        dials: is(&[Work::Relight, Work::AdjustColour]).then(|| dials::read(&phrase, words)).flatten(),
        layout: phrase.core.find("PIC_LAYOUT").filter(|hit| is(&[Work::Compose]) && !hit.before.has("stand|standing|sit|sitting|are")).map(|hit| hit.meaning),
        seconds: is(&[Work::GenerateVideo, Work::Animate]).then(|| seconds(phrase.all)).flatten(),
        name: None,
    }
}

fn face_kept_by(words: Stretch<'_>) -> Option<Stretch<'_>> {
    let sides = words.all("PIC_SIDE|PIC_KEEP|,").map(|hit| words.from(hit.phrase.start).past(",").before(",|."));
    sides.into_iter().find(|side| work::keeps_face(*side))
}

/// Whether the words ask for nothing themselves: they name the picture, describe it, or say what is to stay.
fn is_remark(phrase: &Phrase<'_>, work: Option<Work>) -> bool {
    let source = phrase.all.opening("PIC_SOURCE").is_some_and(|hit| {
        is_whole(phrase::noun_phrase(hit.after)) && work != Some(Work::Inpaint) || hit.after.tokens().first().is_some_and(is_picture_file) && work.is_none()
    });
    let has_verb = !phrase.verb.is_empty() || phrase.core.rest().opens("it|this|them|me|everything|PIC_OWNED|PIC_NEW") && !phrase.core.tokens()[0].is_function_word() && !phrase.core.opens("same");
    let describes = !has_verb && act_of(phrase.core.first()).is_none() && !work::is_foreign(phrase) && !phrase.core.has("PIC_OTHER_WORK");
    source && (work.is_none() || phrase.all.opens("using|with|from|given")) || work.is_none() && (describes || phrase.all.opens("PIC_KEEP|PIC_SIDE"))
}

#[derive(Default)]
struct Reader<'a> {
    actions: Vec<Action>,
    /// The remarks since the last action.
    remarks: Vec<Stretch<'a>>,
    /// A face that is to be kept through the next edit.
    face: Option<Stretch<'a>>,
}

impl<'a> Reader<'a> {
    fn push(&mut self, words: Stretch<'a>, work: Option<Work>) {
        let named = self.remarks.last().and_then(|remark| Some(remark.from(remark.find("PIC_OWNED|some")?.phrase.start)));
        let subject = named.map(|named| named.before("PIC_BEING|PIC_UNWANTED|,").trimmed("'")).filter(|subject| !is_whole(*subject));
        let mut made = action(words, work, subject);
        let remarks: Vec<&str> = self.remarks.drain(..).map(Stretch::text).collect();
        if !remarks.is_empty() {
            made.text = format!("{} ({})", made.text, remarks.join("; "));
        }
        // Dials leave a face as it is, and a face cannot be pasted into a video.
        let may_change_face = made.dials.is_none() && matches!(work, Some(Work::Inpaint | Work::ReplaceBackground | Work::TransferStyle | Work::Relight));
        let face = self.face.take().or(face_kept_by(words)).filter(|_| may_change_face);
        self.actions.push(made);
        self.actions.extend(face.map(|face| action(face, Some(Work::PreserveFace), None)));
    }

    fn read(&mut self, words: Stretch<'a>, next: Option<(&Clause, Stretch<'a>)>) {
        let (phrase, is_first) = (Phrase::of(words), self.actions.is_empty());
        let mut work = work::of(&phrase, is_first);
        let next_work = next.and_then(|(_, words)| work::of(&Phrase::of(words), false));
        let is_sourced = self.remarks.iter().any(|remark| remark.opens("PIC_SOURCE"));
        work = work.map(|work| if work == Work::GenerateVideo && is_sourced { Work::Animate } else { work });
        // "It's too dark, brighten it" asks for one thing.
        let is_restated = phrase.verb.is_empty() && work.is_some() && work != Some(Work::Generate) && (next_work == work || phrase.core.has("PIC_BEING") && !phrase.core.has("too") && !phrase.core.opens("PIC_WISH") && next_work.is_some() && work == Some(Work::TransferStyle));
        let during = phrase.all.rest().find("PIC_DURING").map(|hit| (phrase.all.until(hit.phrase.start), hit.after.past("you")));
        let through = during.and_then(|(face, edit)| Some((face, edit, work::of(&Phrase::of(edit), false)?)));
        match (phrase.all.opening("PIC_NAMING").filter(|hit| hit.after.len() == 1).zip(self.actions.last_mut()), work, through) {
            (Some((naming, last)), ..) => last.name = Some(naming.after.tokens()[0].text.replace(' ', "-")),
            (_, Some(Work::PreserveFace), Some((face, edit, work))) => {
                self.face = Some(face);
                self.push(edit, Some(if work == Work::Generate { Work::TransferStyle } else { work }));
            }
            (_, Some(Work::PreserveFace), None) if is_first && next.is_some_and(|(next, _)| !next.follows) => self.face = Some(phrase.all),
            _ if next.is_some() && (is_restated || is_remark(&phrase, work)) => self.remarks.push(phrase.all),
            _ => self.push(words, work),
        }
    }
}

pub fn read(instruction: &str) -> Result<Vec<Action>, Declined> {
    let plain = Request::read(instruction);
    let request = Request::read_with(instruction, Some(&|_, joint| joints::begins_clause(&plain, joint)));
    if request.clauses.len() > MOST_CLAUSES {
        return Err(Declined::TooManyClauses(request.clauses.len()));
    }
    // The parser takes "when it rains" for a condition, which here describes the picture; and "can I" for a courtesy.
    let words = |clause: &Clause| {
        let described = clause.condition.as_ref().map(|(words, _)| words.end).filter(|end| *end > clause.span.end);
        let all = Stretch::of(&plain, 0..described.unwrap_or(clause.span.end));
        let lead = all.until(clause.span.start).ending("i").filter(|hit| hit.before.ends("can|could"));
        let asks = lead.map(|hit| hit.phrase.start - 1);
        all.from(asks.unwrap_or(clause.span.start))
    };
    let mut reader = Reader::default();
    for (at, clause) in request.clauses.iter().enumerate() {
        reader.read(words(clause), request.clauses.get(at + 1).map(|next| (next, words(next))));
    }
    Ok(reader.actions)
}
