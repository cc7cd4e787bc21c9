//! What approved and rejected plans teach: which tools, in which order, wired how, and where their values stand in
//! the wording. A plan that was kept whole is also a pattern, which `errand::taught` fills with another request's values.

mod lesson;
mod recall;
mod taught;

use std::collections::HashMap;

pub use lesson::{Lesson, LessonStep, Origin};
pub(crate) use recall::Recall;
pub use taught::{PATTERN, TAUGHT};

use crate::embedding::{Embedding, Embeddings};
use crate::index::Index;
use crate::request::Request;

/// How many of the nearest lessons are weighed against each other.
const NEIGHBOURS: usize = 200;
/// How far a single lesson is discounted, in the regression.
const NOISE: f32 = 0.25;

/// Stems by their numbers, in order, weighted by rarity and scaled to a length of 1.
type Bag = Vec<(u32, f32)>;

#[derive(Default)]
pub struct Memory {
    lessons: Vec<Lesson>,
    points: Vec<Point>,
    /// Each stem's number, and how many lessons have it.
    vocabulary: HashMap<String, (u32, u32)>,
}

struct Point {
    bag: Bag,
    embedding: Embedding,
}

impl Point {
    /// From 0 to 1. The square makes near lessons count for much more than loosely related ones.
    fn likeness(&self, other: &Self, with_embeddings: bool) -> f32 {
        let (mut shared, mut theirs) = (0.0, other.bag.iter().peekable());
        for (stem, weight) in &self.bag {
            while theirs.next_if(|(other, _)| other < stem).is_some() {}
            shared += theirs.next_if(|(other, _)| other == stem).map_or(0.0, |(_, other)| weight * other);
        }
        let embedding = self.embedding.similarity(&other.embedding);
        if with_embeddings { 0.5 * shared + 0.5 * embedding * embedding.abs() } else { shared }
    }
}

impl Memory {
    /// `lessons` are oldest first. `progress` hears of the requests that no cache has an embedding of.
    pub fn new(lessons: Vec<Lesson>, embeddings: &Embeddings, progress: &dyn Fn(usize, usize)) -> Self {
        let mut memory = Self::default();
        for lesson in &lessons {
            let mut stems: Vec<&str> = lesson.terms.split(' ').collect();
            stems.sort_unstable();
            stems.dedup();
            for stem in stems {
                let number = memory.vocabulary.len() as u32;
                match memory.vocabulary.get_mut(stem) {
                    Some((_, holders)) => *holders += 1,
                    None => drop(memory.vocabulary.insert(stem.to_owned(), (number, 1))),
                }
            }
        }
        let embedded =
            embeddings.embed_cached(&lessons.iter().map(|lesson| &lesson.outline).collect::<Vec<_>>(), progress);
        memory.lessons = lessons;
        memory.points = memory
            .lessons
            .iter()
            .zip(embedded)
            .map(|(lesson, embedding)| Point { bag: memory.bag(&lesson.terms), embedding })
            .collect();
        memory
    }

    fn bag(&self, terms: &str) -> Bag {
        let rarity = |holders: u32, stem: &str| {
            ((self.lessons.len() as f32 + 4.0) / (holders as f32 + 1.0)).ln()
                * if stem.contains('+') { 0.4 } else { 1.0 }
        };
        let (mut bag, mut unknown) = (Bag::new(), 0.0);
        for stem in terms.split(' ') {
            match self.vocabulary.get(stem) {
                Some((number, holders)) => bag.push((*number, rarity(*holders, stem))),
                None => unknown += (0.7 * rarity(1, stem)).powi(2),
            }
        }
        bag.sort_unstable_by_key(|(number, _)| *number);
        bag.dedup_by_key(|(number, _)| *number);
        let length =
            (bag.iter().map(|(_, weight)| weight * weight).sum::<f32>() + unknown).sqrt().max(f32::MIN_POSITIVE);
        bag.into_iter().map(|(number, weight)| (number, weight / length)).collect()
    }

    /// The lessons with their likeness to the request, nearest and then newest first.
    fn nearest(&self, request: &Request, embeddings: &Embeddings) -> Vec<(usize, f32)> {
        if self.lessons.is_empty() {
            return Vec::new();
        }
        let (outline, terms) = lesson::outline_and_terms(request);
        let asked = Point {
            bag: self.bag(&terms),
            embedding: embeddings.embed_transient(&[outline]).pop().unwrap_or_default(),
        };
        let mut all: Vec<(usize, f32)> = self
            .points
            .iter()
            .map(|point| asked.likeness(point, embeddings.are_available()))
            .enumerate()
            .rev()
            .collect();
        all.sort_by(|left, right| right.1.total_cmp(&left.1));
        all.truncate(NEIGHBOURS);
        all
    }

    /// The approved lessons most like the request, as examples for a language model.
    pub fn examples(&self, request: &str, embeddings: &Embeddings) -> impl Iterator<Item = (&Lesson, f32)> {
        let nearest = self
            .nearest(&Request::read(request), embeddings)
            .into_iter()
            .map(|(at, likeness)| (&self.lessons[at], likeness));
        nearest.filter(|(lesson, _)| !lesson.rejected)
    }

    pub(crate) fn recall(&self, request: &Request, index: &Index, embeddings: &Embeddings) -> Recall {
        let (rejected, approved): (Vec<_>, Vec<_>) =
            self.nearest(request, embeddings).into_iter().partition(|(at, _)| self.lessons[*at].rejected);
        let likeness = |row: usize, column: usize| {
            self.points[approved[row].0].likeness(&self.points[approved[column].0], embeddings.are_available())
        };
        let influence = solve(likeness, approved.iter().map(|(_, likeness)| *likeness).collect());
        let neighbours: Vec<_> = approved
            .iter()
            .zip(influence)
            .map(|((at, likeness), influence)| (&self.lessons[*at], *likeness, influence))
            .collect();
        let rejected = rejected.iter().map(|(at, likeness)| (&self.lessons[*at], *likeness));
        Recall::new(&neighbours, rejected, &lesson::outline_and_terms(request).0, index)
    }
}

/// Kernel ridge regression, by Cholesky: each neighbour's influence, where ten near copies count as about one.
fn solve(likeness: impl Fn(usize, usize) -> f32, mut values: Vec<f32>) -> Vec<f32> {
    let size = values.len();
    let mut lower = vec![vec![0.0_f32; size]; size];
    for row in 0..size {
        for column in 0..=row {
            let known: f32 = lower[row][..column].iter().zip(&lower[column]).map(|(left, right)| left * right).sum();
            let rest = likeness(row, column) - known;
            lower[row][column] =
                if row == column { (rest + NOISE).max(NOISE).sqrt() } else { rest / lower[column][column] };
        }
    }
    for row in 0..size {
        values[row] =
            (values[row] - (0..row).map(|column| lower[row][column] * values[column]).sum::<f32>()) / lower[row][row];
    }
    for row in (0..size).rev() {
        values[row] = (values[row] - (row + 1..size).map(|column| lower[column][row] * values[column]).sum::<f32>())
            / lower[row][row];
    }
    values
}
