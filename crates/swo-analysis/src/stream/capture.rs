//! Feeds an engine from a [`Capture`]: any file or live source, in any saved form and framing.

use std::ops::ControlFlow;
use std::path::Path;

use swo_capture::{Capture, Error, Gap, Input, Notice, Options, Piece, Summary};

use super::analysis::{Analysis, Needs, News};
use super::engine::Engine;

impl<A: Analysis> Engine<A> {
    /// Reads a capture file to its end, whether it is binary, framed or saved as text.
    ///
    /// The result says what it turned out to be. [`Engine::read`] also gives the notices.
    ///
    /// # Errors
    /// If the file cannot be read, or is no capture.
    pub fn read_file(&mut self, path: impl AsRef<Path>) -> Result<Summary, Error> {
        let mut capture = Capture::new(Input::File(path.as_ref().into()), Options::default())?;
        self.read(&mut capture, |_| {})?;
        Ok(capture.summary())
    }

    /// Reads `capture` to its end, and passes its notices to `tell`.
    ///
    /// # Errors
    /// If the source fails. The analysis is then finished all the same, with what had come.
    pub fn read(
        &mut self,
        capture: &mut Capture,
        mut tell: impl FnMut(&Notice),
    ) -> Result<(), Error> {
        let mut visit = |_: &mut A, piece: Piece<'_>| {
            if let Piece::Notice(notice) = piece {
                tell(notice);
            }
            ControlFlow::Continue(())
        };
        while self.step(capture, &mut visit)? {}
        Ok(())
    }

    /// Takes in what `capture` has now, and returns whether there may be more. At the end, or
    /// once the window is over, it finishes the stream.
    ///
    /// `visit` is called after each piece, so that it can drain a streaming analysis. If it breaks,
    /// the rest of what has been read is dropped, and the result is `false`.
    ///
    /// # Errors
    /// As for [`Engine::read`].
    pub fn step(
        &mut self,
        capture: &mut Capture,
        mut visit: impl FnMut(&mut A, Piece<'_>) -> ControlFlow<()>,
    ) -> Result<bool, Error> {
        if self.analysis.needs().contains(Needs::ETM) {
            capture.look_for_etm();
        }
        let mut flow = ControlFlow::Continue(());
        let more = capture.read(&mut |piece| {
            if flow.is_continue() {
                self.accept(piece);
                flow = visit(&mut self.analysis, piece);
            }
        });
        if flow.is_break() {
            return Ok(false);
        }
        let more = more.map(|more| more && !self.is_done());
        if !matches!(more, Ok(true)) {
            self.finish();
        }
        more
    }

    fn accept(&mut self, piece: Piece<'_>) {
        match piece {
            Piece::Bytes(bytes) => self.feed(bytes),
            Piece::Etm(bytes) => self.analysis.news(News::Etm(bytes)),
            Piece::Gap(Gap::BadFrame) => self.bad_frames(),
            Piece::Gap(_) => self.gap(),
            Piece::Framing(framing) => self.set_framing(framing),
            Piece::Tick => self.tick(),
            Piece::Pause => self.pause(),
            Piece::Second => self.analysis.news(News::Second),
            _ => {}
        }
    }
}
