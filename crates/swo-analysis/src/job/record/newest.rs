//! Keeps the newest bytes of a stream.
//!
//! A file cannot drop its start. So two successors are written beside it, each begun a third of the
//! size later, and the older takes its name when it is full.

use std::collections::VecDeque;

use super::output::Output;
use super::{Error, Run, STEP};
use crate::job::info::{Idle, Origin};

impl Run<'_> {
    pub(super) fn keep_newest(&mut self, origin: &Origin, mut output: Output) -> Result<(), Error> {
        let most = self.plan.max_size.unwrap_or(u64::MAX);
        let step = (most / 32).min(STEP as u64) as usize;
        let mut reader = self.follower(origin, Idle);
        let mut origin = origin.clone();
        output.begin_at(&origin, self.describer.as_ref());
        let mut successors: VecDeque<(Origin, Output)> = VecDeque::new();
        let mut turn = 0;
        while let Some(piece) = self.next(step)? {
            if output.length() + piece.len() > most
                && let Some((start, mut successor)) = successors.pop_front()
            {
                successor.take_over(&self.plan.path, self.target, &reader.engine.span())?;
                (origin, output) = (start, successor);
            }
            output.write(&piece)?;
            successors.iter_mut().try_for_each(|(_, successor)| successor.write(&piece))?;
            reader.accept(piece.piece());
            reader.notices.clear();
            self.describe(&mut output, &reader, false)?;

            let youngest = successors.back().map_or(&output, |(_, successor)| successor);
            if youngest.length() >= most / 3
                && successors.len() < 2
                && let Some(here) = reader.here()
            {
                turn += 1;
                let mut successor = Output::new(&self.plan.path, turn, true)?;
                successor.begin_at(&here, self.describer.as_ref());
                successors.push_back((here, successor));
            }
        }
        drop(successors);
        self.conclude(&origin, &mut reader, &mut output)
    }
}
