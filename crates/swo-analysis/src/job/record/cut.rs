//! Writes the part of a stream that holds a window.

use std::collections::VecDeque;

use swo_capture::Piece;

use super::output::Output;
use super::reader::Reader;
use super::tap::Kept;
use super::unended::{drain, unended};
use super::{Error, Run, STEP};
use crate::ground::{Caveat, Code, Remedy, point};
use crate::job::info::{Idle, Origin};
use crate::stream::{Analysis, PATIENCE, Recall, Window};

/// The start is looked for in steps of this many bytes. As a prime, it soon ends between two packets.
const FINE_STEP: usize = 61;
/// A part begins at least this many bytes before its window is seen to open.
const LEAD: u64 = 256;
/// A source that only has gaps or ticks must not fill the memory.
const MOST_STAGES: usize = 64;
/// The end is looked for in steps of this many bytes.
const END_STEP: usize = 256;

impl Run<'_> {
    pub(super) fn cut(
        &mut self,
        origin: Origin,
        window: Window,
        mut output: Output,
    ) -> Result<(), Error> {
        let first = origin.checkpoint.cycles().map_or(0, |cycles| cycles + 1);
        if (1..first).contains(&window.from) || window.to <= first {
            let first = point(first, self.target.settings.clock);
            let message = format!("this part of a recording begins only at {first}");
            return Err(Error::Stream(Caveat::new(Code::Empty, message)));
        }
        let first_piece = self.next(STEP)?;
        self.tap.put_back(first_piece.into_iter());
        let origin = self.seek(origin);
        let origin = self.approach(origin, window.from)?;
        let mut reader =
            self.reader(&origin, Some(window), Recall::Past, unended(&self.target.labels()));
        self.write(&origin, &mut reader, &mut output, |reader, _| {
            drain(&mut reader.engine.analysis);
            reader.engine.is_done()
        })
    }

    /// Skips ahead, if the source is a recording with an index.
    fn seek(&mut self, origin: Origin) -> Origin {
        let mut reader = self.follower(&origin, Idle);
        self.tap.read_ahead().for_each(|piece| reader.accept(piece.piece()));
        let before = self.tap.capture.summary().bytes;
        reader.engine.seek(self.tap.capture, Some(&mut reader.unframer));
        match self.tap.capture.summary().bytes - before {
            0 => origin,
            skipped => {
                self.tap.clear();
                reader.offset += skipped;
                reader.here().unwrap_or(origin)
            }
        }
    }

    /// Drops what comes well before the time `from`, and returns where the rest begins.
    pub(super) fn approach(&mut self, origin: Origin, from: u64) -> Result<Origin, Error> {
        let near = self.drop_until(origin, from, STEP)?;
        self.drop_until(near, from, FINE_STEP)
    }

    fn drop_until(&mut self, origin: Origin, from: u64, step: usize) -> Result<Origin, Error> {
        let mut reader = self.follower(&origin, Idle);
        let mut stages = VecDeque::from([(origin, Vec::new())]);
        let mut has_ended = false;
        while !reader.has_reached(from) && !has_ended {
            match self.next(step)? {
                Some(piece) if piece.is_nothing() => continue,
                Some(piece) => {
                    reader.accept(piece.piece());
                    stages
                        .back_mut()
                        .into_iter()
                        .for_each(|(_, pieces)| pieces.push(piece.clone()));
                }
                None => {
                    reader.drain();
                    reader.engine.finish();
                    has_ended = true;
                }
            }
            if reader.engine.now().is_none() && (has_ended || reader.untimed_since(0) > PATIENCE) {
                let lack = Caveat::no_timestamps("a window needs time, and this stream has none;");
                return Err(Error::Stream(lack));
            }
            let here = (!reader.has_reached(from) && !has_ended).then(|| reader.here()).flatten();
            let is_good = |it: &Origin| step == STEP || it.checkpoint.is_between_packets();
            stages.extend(here.filter(is_good).map(|here| (here, Vec::new())));
            let is_far = |(next, _): &(Origin, _)| next.offset + LEAD <= reader.offset;
            while stages.get(1).is_some_and(is_far) || stages.len() > MOST_STAGES {
                stages.pop_front();
            }
        }
        if let Some(end) = reader.engine.now().filter(|&end| end < from) {
            let end = point(end, self.target.settings.clock);
            let message = format!("the window is empty: the stream ends at {end}");
            return Err(Error::Stream(Caveat::new(Code::Empty, message).mended_by(Remedy::Window)));
        }
        let (origins, pieces): (Vec<_>, Vec<_>) = stages.into_iter().unzip();
        self.tap.put_back(pieces.into_iter().flatten());
        Ok(origins.into_iter().next().unwrap_or_default())
    }

    /// Writes from `origin` on, until `is_over` says so after some piece.
    pub(super) fn write<A: Analysis>(
        &mut self,
        origin: &Origin,
        reader: &mut Reader<A>,
        output: &mut Output,
        mut is_over: impl FnMut(&mut Reader<A>, Piece<'_>) -> bool,
    ) -> Result<(), Error> {
        output.begin_at(origin, self.describer.as_ref());
        let most = self.plan.max_size.unwrap_or(u64::MAX);
        let mut has_ended = false;
        while !has_ended && output.length() < most {
            let room = (most - output.length()).min(STEP as u64) as usize;
            let Some(mut piece) = self.next(room)? else { break };
            let mut take = |piece: Piece<'_>| {
                reader.accept(piece);
                is_over(reader, piece)
            };
            match &mut piece {
                Kept::Bytes(bytes) => {
                    let last = bytes.chunks(END_STEP).position(|chunk| take(Piece::Bytes(chunk)));
                    has_ended =
                        last.inspect(|last| bytes.truncate((last + 1) * END_STEP)).is_some();
                }
                other => has_ended = take(other.piece()),
            }
            output.write(&piece)?;
            self.describe(output, reader, false)?;
        }
        if !has_ended && output.length() >= most {
            let message = "the part has reached its greatest size, so it ends early";
            (self.tell)(super::Told::Caveat(&Caveat::new(Code::Limit, message)));
        }
        self.conclude(origin, reader, output)
    }

    pub(super) fn conclude<A: Analysis>(
        &mut self,
        origin: &Origin,
        reader: &mut Reader<A>,
        output: &mut Output,
    ) -> Result<(), Error> {
        reader.drain();
        reader.engine.finish();
        let from = origin.checkpoint.cycles().map_or(0, |cycles| cycles + 1);
        self.outcome.times = reader.engine.now().map(|to| Window { from, to });
        self.describe(output, reader, true)
    }
}
