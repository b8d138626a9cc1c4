//! A part of a stream on its way into a file.

use std::path::Path;

use swo_capture::Recorder;

use super::Error;
use super::tap::Kept;
use crate::job::info::Origin;
use crate::job::{Describer, Target};
use crate::stream::Span;

/// It is written under another name until it [takes over](Output::take_over). If it is dropped before
/// that, it leaves nothing behind.
pub(super) struct Output {
    recorder: Option<Recorder>,
    /// `None` for a FIFO or a device.
    describer: Option<Describer>,
    has_taken_over: bool,
}

impl Output {
    pub(super) fn new(path: &Path, turn: usize, overwrite: bool) -> Result<Self, Error> {
        let recorder = Some(Recorder::successor(path, turn, overwrite)?);
        Ok(Self { recorder, describer: None, has_taken_over: false })
    }

    /// Says where in the stream that `whole` describes its first byte lies.
    pub(super) fn begin_at(&mut self, origin: &Origin, whole: Option<&Describer>) {
        let mut origin = origin.clone();
        // With no time to keep, it is better that the part is surveyed for itself.
        if !origin.checkpoint.has_timestamps() {
            origin.checkpoint = origin.checkpoint.without_survey();
        }
        let origin = Some(origin).filter(|it| it.offset > 0 || it.checkpoint.has_timestamps());
        self.describer =
            whole.zip(self.recorder.as_ref()).map(|(whole, it)| whole.part(it.path(), origin));
    }

    pub(super) fn length(&self) -> u64 {
        self.recorder.as_ref().map_or(0, Recorder::length)
    }

    pub(super) fn write(&mut self, piece: &Kept) -> Result<(), Error> {
        match (piece, &mut self.recorder) {
            (Kept::Bytes(bytes), Some(recorder)) => Ok(recorder.write(bytes)?),
            (Kept::Gap(gap), Some(recorder)) => Ok(recorder.gap(*gap)?),
            _ => Ok(()),
        }
    }

    /// Brings its description up to date, and gives it the name `path` if it has a byte.
    pub(super) fn take_over(
        &mut self,
        path: &Path,
        target: &Target,
        span: &Span,
    ) -> Result<(), Error> {
        let Some((recorder, describer)) = self.recorder.as_mut().zip(self.describer.as_mut())
        else {
            return Ok(());
        };
        describer.update(target, span)?;
        if !self.has_taken_over && recorder.length() > 0 {
            recorder.succeed(path)?;
            describer.follow_to(recorder.path());
            self.has_taken_over = true;
        }
        Ok(())
    }

    pub(super) fn index(&mut self, target: &Target, has_ended: bool) {
        self.describer.iter_mut().for_each(|describer| describer.index(target, has_ended));
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        self.recorder.take().into_iter().for_each(Recorder::abandon);
    }
}
