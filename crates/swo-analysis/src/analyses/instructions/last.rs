//! The last steps before a fault.

use std::collections::VecDeque;

use swo_etm::Step;

use super::fault;
use super::path::{Entry, Path};
use super::tracer::Observer;

/// Keeps the entries of a [`Path`] that lead up to the first fault, or else to the end.
#[derive(Debug)]
pub struct Last<'a> {
    path: Path<'a>,
    kept: VecDeque<Entry>,
    count: usize,
    has_fault: bool,
}

impl<'a> Last<'a> {
    /// Keeps so many entries. The fault is the last of them.
    pub fn new(path: Path<'a>, count: usize) -> Self {
        Self { path, kept: VecDeque::new(), count, has_fault: false }
    }

    /// The oldest first.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.kept.iter()
    }

    fn keep(&mut self) {
        self.kept.extend(self.path.drain());
        self.kept.drain(..self.kept.len().saturating_sub(self.count));
    }
}

impl Observer for Last<'_> {
    fn step(&mut self, step: Step) {
        if !self.has_fault {
            self.path.step(step);
            self.keep();
            self.has_fault = fault::is_one(step);
        }
    }

    fn finish(&mut self) {
        if !self.has_fault {
            self.path.finish();
            self.keep();
        }
    }
}
