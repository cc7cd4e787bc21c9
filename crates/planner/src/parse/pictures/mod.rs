//! Instructions to make or edit a picture or a video, as the actions that they ask for, in the order of doing them.

mod dials;
mod joints;
mod phrase;
mod prompts;
mod spelling;
mod work;

use crate::english::verbs::act_of;
use crate::request::{Clause, Request, Stretch};
use crate::{Declined, MOST_CLAUSES};
use phrase::{Phrase, is_picture_file, is_whole, seconds};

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
    let found = all
        .all("PIC_CONDITION|otherwise")
        .filter(|hit| !hit.phrase.opens("otherwise") || hit.before.ends(",|.|;"))
        .find(|hit| !idle.iter().any(|span| span.contains(&hit.phrase.start)))?;
    Some(all.from(found.phrase.start).before(",|;|\n").text().to_owned())
}

fn action(words: Stretch<'_>, phrase: Phrase<'_>, work: Option<Work>, subject: Option<Stretch<'_>>) -> Action {
    let is = |kinds: &[Work]| work.is_some_and(|work| kinds.contains(&work));
    Action {
        text: phrase.all.text().to_owned(),
        work,
        prompt: work.map(|work| prompts::of(&phrase, work, subject)).unwrap_or_default(),
        dials: is(&[Work::Relight, Work::AdjustColour]).then(|| dials::read(&phrase, words)).flatten(),
        layout: phrase
            .core
            .find("PIC_LAYOUT")
            .filter(|hit| is(&[Work::Compose]) && !hit.before.has("stand|standing|sit|sitting|are"))
            .map(|hit| hit.meaning),
        seconds: is(&[Work::GenerateVideo, Work::Animate]).then(|| seconds(phrase.all)).flatten(),
        name: None,
    }
}

fn face_kept_by(words: Stretch<'_>) -> Option<Stretch<'_>> {
    let sides = words.all("PIC_SIDE|PIC_KEEP|,|but").map(|hit| words.from(hit.phrase.start).past(",").before(",|."));
    sides.into_iter().find(|side| work::keeps_face(*side))
}

/// Whether the words ask for nothing themselves: they name the picture, describe it, or say what is to stay.
fn is_remark(phrase: &Phrase<'_>, work: Option<Work>) -> bool {
    let tells_of_pictures = phrase.all.opens("i|i've|we")
        && phrase.all.until(phrase.all.start + 3).has("have|got|uploaded|attached")
        && phrase.all.has("PICTURE");
    let source = phrase.all.opening("PIC_SOURCE").is_some_and(|hit| {
        is_whole(phrase::noun_phrase(hit.after).before("you|i|we")) && work != Some(Work::Inpaint)
            || hit.after.tokens().first().is_some_and(is_picture_file) && work.is_none()
    });
    let has_verb = !phrase.verb.is_empty()
        || phrase.core.rest().opens("it|this|them|me|everything|PIC_OWNED|PIC_NEW")
            && !phrase.core.tokens()[0].is_function_word()
            && !phrase.core.opens("same");
    let describes = !has_verb
        && act_of(phrase.core.first()).is_none()
        && !work::is_foreign(phrase)
        && !phrase.core.has("PIC_OTHER_WORK");
    tells_of_pictures
        || source && (work.is_none() || phrase.all.opens("using|with|from|given"))
        || work.is_none() && (describes || phrase.all.opens("PIC_KEEP|PIC_SIDE"))
}

#[derive(Default)]
struct Reader<'a> {
    actions: Vec<Action>,
    /// The remarks since the last action.
    remarks: Vec<Stretch<'a>>,
    /// A face that is to be kept through the next edit.
    face: Option<Stretch<'a>>,
    /// The last clause, which may lend its verb to the next.
    last: Option<Phrase<'a>>,
    /// A clause that says what is wrong, and the work that would mend it.
    complaint: Option<(Stretch<'a>, Work)>,
}

impl<'a> Reader<'a> {
    fn push(&mut self, words: Stretch<'a>, phrase: Phrase<'a>, work: Option<Work>) {
        let named =
            self.remarks.last().and_then(|remark| Some(remark.from(remark.find("PIC_OWNED|some")?.phrase.start)));
        let subject = named
            .map(|named| named.before("PIC_BEING|PIC_UNWANTED|,").trimmed("'"))
            .filter(|subject| !is_whole(*subject));
        let mut made = action(words, phrase, work, subject);
        let remarks: Vec<&str> = self.remarks.drain(..).map(Stretch::text).collect();
        if !remarks.is_empty() {
            made.text = format!("{} ({})", made.text, remarks.join("; "));
            if work == Some(Work::Compose) {
                made.prompt.wanted = format!("{}. {}", remarks.join(". "), made.prompt.wanted);
            }
        }
        // Dials leave a face as it is, and a face cannot be pasted into a video.
        let may_change_face = made.dials.is_none()
            && matches!(
                work,
                Some(
                    Work::Inpaint | Work::ReplaceBackground | Work::TransferStyle | Work::Relight | Work::AdjustColour
                )
            );
        let face = self.face.take().or(face_kept_by(words)).filter(|_| may_change_face);
        self.actions.push(made);
        self.actions.extend(face.map(|face| action(face, Phrase::of(face), Some(Work::PreserveFace), None)));
    }

    /// "The background is messy, could it be a bookshop?" and "It is too dark, fix that" are one action each.
    fn mend(&mut self, complaint: Stretch<'a>, work: Work, remedy: Stretch<'a>) {
        let (said, asked) = (Phrase::of(complaint), Phrase::of(remedy));
        let mut made = action(complaint, said, Some(work), None);
        let wanted = asked
            .core
            .find("it|that|them")
            .map_or(asked.body, |hit| hit.after)
            .past("PIC_RESULT|PIC_DEGREE|up|down|out")
            .trimmed("PIC_CLOSE");
        made.prompt.wanted = match (wanted.is_empty(), work) {
            (false, _) => wanted.text().to_owned(),
            (true, Work::ReplaceBackground) if asked.verb == "remove" => prompts::PLAIN_BACKGROUND.to_owned(),
            (true, Work::ReplaceBackground) => String::new(),
            (true, Work::Relight) => "even, natural lighting".to_owned(),
            (true, _) => "natural colours, neutral white balance".to_owned(),
        };
        made.dials = made.dials.filter(|_| wanted.is_empty());
        made.text = format!("{} ({})", asked.all.text(), said.all.text());
        self.actions.push(made);
    }

    fn read(&mut self, words: Stretch<'a>, next: Option<(&Clause, Stretch<'a>)>) {
        let lent = self.last.and_then(|last| last.lending_to(words));
        let (phrase, is_first) = (lent.unwrap_or_else(|| Phrase::of(words)), self.actions.is_empty());
        self.last = Some(phrase);
        if let Some((complaint, work)) = self.complaint.take() {
            return self.mend(complaint, work, words);
        }
        let is_left_to_us =
            phrase.core.opens("there's|there") && words.has("fix|help") && !phrase.core.has("PIC_COLOURING|PIC_LIGHT");
        let mut work = work::of(&phrase, is_first).or(is_left_to_us.then_some(Work::Inpaint));
        let next_work = next.and_then(|(_, words)| work::of(&Phrase::of(words), false));
        let is_sourced = self.remarks.iter().any(|remark| remark.opens("PIC_SOURCE"));
        work = work.map(|work| if work == Work::GenerateVideo && is_sourced { Work::Animate } else { work });
        // "It's too dark, brighten it" asks for one thing.
        let is_restated = phrase.verb.is_empty()
            && work.is_some()
            && next_work != Some(Work::PreserveFace)
            && work != Some(Work::Generate)
            && (next_work == work
                || phrase.core.has("PIC_BEING")
                    && !phrase.core.has("too")
                    && !phrase.core.opens("PIC_WISH")
                    && next_work.is_some()
                    && work == Some(Work::TransferStyle));
        let is_answered = next.is_some_and(|(_, words)| {
            let next = Phrase::of(words);
            (next.core.until(next.core.start + 4).has("it|that|them")
                || next.core.opens("how|what") && next.verb == "want")
                && matches!(next_work, None | Some(Work::Inpaint))
                && !work::is_foreign(&next)
        });
        let during =
            phrase.all.rest().find("PIC_DURING").map(|hit| (phrase.all.until(hit.phrase.start), hit.after.past("you")));
        let through = during.and_then(|(face, edit)| Some((face, edit, work::of(&Phrase::of(edit), false)?)));
        match (
            phrase.all.opening("PIC_NAMING").filter(|hit| hit.after.len() == 1).zip(self.actions.last_mut()),
            work,
            through,
        ) {
            (Some((naming, last)), ..) => last.name = Some(naming.after.tokens()[0].text.replace(' ', "-")),
            (_, Some(Work::PreserveFace), Some((face, edit, work))) => {
                self.face = Some(face);
                self.push(
                    edit,
                    Phrase::of(edit),
                    Some(if work == Work::Generate { Work::TransferStyle } else { work }),
                );
            }
            (_, Some(Work::PreserveFace), None) if is_first && next.is_some_and(|(next, _)| !next.follows) => {
                self.face = Some(phrase.all)
            }
            _ if let Some(work) = work::complained_of(&phrase).filter(|_| is_answered) => {
                self.complaint = Some((words, work))
            }
            _ if next.is_some() && (is_restated || is_remark(&phrase, work)) => self.remarks.push(phrase.all),
            _ => self.push(words, phrase, work),
        }
    }
}

pub fn read(instruction: &str) -> Result<Vec<Action>, Declined> {
    let instruction = &spelling::mended(instruction);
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
