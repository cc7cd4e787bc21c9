//! A checklist that an agent keeps for itself. At most one item is in progress, and a refused change changes nothing.

use serde::{Deserialize, Serialize};

pub const MOST_ITEMS: usize = 50;
pub const ITEM_CHARS: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Pending,
    InProgress,
    Completed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub step: String,
    pub status: Status,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ListError {
    #[error("a plan has 1 to {MOST_ITEMS} items, and this one has {0}")]
    Length(usize),
    #[error("the step of item {0} must have 1 to {ITEM_CHARS} characters")]
    ItemLength(usize),
    #[error("only one item can be in progress")]
    SeveralInProgress,
    #[error("item {0} is in progress, and only one can be")]
    OtherInProgress(usize),
    #[error("no item is in progress, so `item` must say which is meant")]
    NoneInProgress,
    #[error("there is no item {number}: the plan has {items}")]
    NoSuchItem { number: usize, items: usize },
}

#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Checklist(Vec<Item>);

impl Checklist {
    pub fn new(mut items: Vec<Item>) -> Result<Self, ListError> {
        if !(1..=MOST_ITEMS).contains(&items.len()) {
            return Err(ListError::Length(items.len()));
        }
        for (item, number) in items.iter_mut().zip(1..) {
            item.step = item.step.trim().to_owned();
            if !(1..=ITEM_CHARS).contains(&item.step.chars().count()) {
                return Err(ListError::ItemLength(number));
            }
        }
        let list = Self(items);
        if list.count(Status::InProgress) > 1 { Err(ListError::SeveralInProgress) } else { Ok(list) }
    }

    pub fn items(&self) -> &[Item] {
        &self.0
    }

    pub fn count(&self, status: Status) -> usize {
        self.0.iter().filter(|item| item.status == status).count()
    }

    pub fn is_complete(&self) -> bool {
        self.count(Status::Completed) == self.0.len()
    }

    /// The position of the item in progress.
    pub fn current(&self) -> Option<usize> {
        self.0.iter().position(|item| item.status == Status::InProgress)
    }

    /// The first pending item after this position, going round to the top.
    pub fn pending_after(&self, at: usize) -> Option<usize> {
        (at + 1..self.0.len()).chain(0..at).find(|other| self.0[*other].status == Status::Pending)
    }

    /// Changes the item with this number, counted from 1, or else the current one.
    ///
    /// Returns its position, and that of the item which has started by itself, if one has.
    pub fn set_status(&mut self, number: Option<usize>, status: Status) -> Result<(usize, Option<usize>), ListError> {
        let at = match number {
            Some(number) if (1..=self.0.len()).contains(&number) => number - 1,
            Some(number) => return Err(ListError::NoSuchItem { number, items: self.0.len() }),
            None => self.current().ok_or(ListError::NoneInProgress)?,
        };
        if let Some(other) = self.current().filter(|other| status == Status::InProgress && *other != at) {
            return Err(ListError::OtherInProgress(other + 1));
        }
        self.0[at].status = status;
        let next = self.pending_after(at).filter(|_| status == Status::Completed && self.current().is_none());
        next.into_iter().for_each(|next| self.0[next].status = Status::InProgress);
        Ok((at, next))
    }
}
