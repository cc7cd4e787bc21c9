//! The request that shows a person the real calls of steps, and what their choice means for the run.

use serde::{Deserialize, Serialize};

use super::Row;
use super::rows::StepCalls;
use crate::run::{Event, Refusal};

/// The calls of all the steps that were ready together.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Review {
    #[serde(flatten)]
    pub first: StepCalls,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<StepCalls>,
}

/// What becomes of a request.
#[derive(Clone, Debug, PartialEq)]
pub enum Choice {
    /// `left_out` holds numbers of rows.
    Approve {
        left_out: Vec<usize>,
    },
    Reject,
    /// No one has decided in time.
    Expire,
}

impl Choice {
    pub fn of(approves: bool) -> Self {
        if approves { Self::Approve { left_out: Vec::new() } } else { Self::Reject }
    }

    pub fn approves(&self) -> bool {
        matches!(self, Self::Approve { .. })
    }

    pub fn left_out(&self) -> &[usize] {
        if let Self::Approve { left_out } = self { left_out } else { &[] }
    }
}

impl Review {
    pub fn of(steps: impl IntoIterator<Item = StepCalls>) -> Option<Self> {
        let mut steps = steps.into_iter();
        Some(Self { first: steps.next()?, others: steps.collect() })
    }

    pub fn steps(&self) -> impl Iterator<Item = &StepCalls> {
        std::iter::once(&self.first).chain(&self.others)
    }

    /// Keeps only which steps were asked about, and why.
    pub fn forget_values(&mut self) {
        for step in std::iter::once(&mut self.first).chain(&mut self.others) {
            (step.calls, step.facts) = Default::default();
        }
    }

    /// The step and element of each row, in the order of the rows' numbers.
    fn places(&self) -> impl Iterator<Item = (&StepCalls, usize)> {
        self.steps().flat_map(|step| {
            (0..step.calls.len()).filter(|element| !step.calls[*element].is_null()).map(move |element| (step, element))
        })
    }

    pub fn rows(&self) -> Vec<Row> {
        self.places().zip(1..).map(|((step, element), number)| Row::of(number, step, element)).collect()
    }

    /// An event for each step. A number that is no row's is refused, since the row that was meant would be called.
    pub fn events(&self, choice: &Choice) -> Result<Vec<Event>, Refusal> {
        let places: Vec<_> = self.places().collect();
        let place_of = |number: &usize| {
            let rows = if places.len() == 1 { "only row 1".to_owned() } else { format!("rows 1 to {}", places.len()) };
            let missing = || Refusal(format!("there is no row {number}: the request has {rows}"));
            number.checked_sub(1).and_then(|at| places.get(at)).ok_or_else(missing)
        };
        let omitted: Vec<_> = choice.left_out().iter().map(place_of).collect::<Result<_, _>>()?;
        let event = |asked: &StepCalls| {
            let own = omitted.iter().filter(|(other, _)| other.step == asked.step);
            let (step, left_out): (_, Vec<usize>) = (asked.step.clone(), own.map(|(_, element)| *element).collect());
            match choice {
                Choice::Expire => Event::ConsentExpired { step },
                _ if left_out.is_empty() => Event::ConsentDecided { step, granted: choice.approves() },
                _ => Event::ConsentLimited { step, left_out },
            }
        };
        Ok(self.steps().map(event).collect())
    }
}
