//! Feeds an engine from a [`Capture`]: any file or live source, in any saved form and framing.

use std::ops::ControlFlow;
use std::path::Path;

use swo_capture::{Age, Capture, Error, Gap, Input, Notice, Options, Piece, Summary};

use super::analysis::{Analysis, Needs, News};
use super::engine::Engine;
use super::losses::SourceTrouble;
use super::survey::{Mark, Survey};
use super::upset::Sign;
use crate::ground::{Caveat, Code};

/// A source gives only a few warnings of each kind, but a report must stay small whatever it does.
const MOST_CAVEATS: usize = 32;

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
        self.step_by(capture, |engine, piece| {
            engine.accept(piece);
            visit(&mut engine.analysis, piece)
        })
    }

    /// The same, where `take` must have the engine [accept](Engine::accept) each piece.
    pub(crate) fn step_by(
        &mut self,
        capture: &mut Capture,
        mut take: impl FnMut(&mut Self, Piece<'_>) -> ControlFlow<()>,
    ) -> Result<bool, Error> {
        if self.analysis.needs().contains(Needs::ETM) {
            capture.look_for_etm();
        }
        self.learn_of_chip(capture.reads_a_pin());
        if !self.analysis.needs().contains(Needs::ETM) {
            self.seek(capture, None);
        }
        let mut flow = ControlFlow::Continue(());
        let more = capture.read(&mut |piece| {
            if flow.is_continue() && self.has_use_for(piece) {
                flow = take(self, piece);
            }
        });
        let summary = capture.summary();
        if summary.is_cut_short || more.is_err() {
            self.cut_short();
        }
        self.source = SourceTrouble::from(summary);
        if flow.is_break() {
            return Ok(false);
        }
        if capture.length().is_none() {
            self.hurry();
        }
        let more = more.map(|more| more && !self.is_done());
        if !matches!(more, Ok(true)) {
            self.finish();
        }
        more
    }

    pub(crate) fn learn_of_chip(&mut self, is_real: bool) {
        if let Some(survey) = &mut self.survey {
            survey.premises.clues.is_real_chip |= is_real;
        }
    }

    /// Whether the start of the stream has shown all that it will.
    pub(crate) fn has_surveyed(&self) -> bool {
        self.survey.is_none()
    }

    /// Notices at once if the window is over, as a live source may take long to send more.
    pub(crate) fn hurry(&mut self) {
        self.stop_holding_if(Survey::is_past_window);
        self.review_window();
    }

    /// Instruction trace alone needs neither the ITM's bytes, nor to know where those are.
    fn has_use_for(&self, piece: Piece<'_>) -> bool {
        let is_about_itm = match piece {
            Piece::Notice(notice) => matches!(
                notice,
                Notice::SourceChosen { .. } | Notice::MoreSources { .. } | Notice::NoItm { .. }
            ),
            _ => matches!(piece, Piece::Bytes(_)),
        };
        !is_about_itm || self.analysis.needs() != Needs::ETM
    }

    fn take_notice(&mut self, notice: &Notice) {
        self.has_unplaced_gaps |= matches!(notice, Notice::StrayGapList { .. });
        if notice.is_warning() && self.start.caveats.len() < MOST_CAVEATS {
            self.warn_once(Caveat::new(Code::Source, notice));
        }
    }

    /// Adds a caveat to every report, unless they have it.
    pub(crate) fn warn_once(&mut self, caveat: Caveat) {
        if !self.start.caveats.contains(&caveat) {
            self.start.caveats.push(caveat);
        }
    }

    /// Another program may run from here on, so what the stream has shown is no test of its ELF file.
    pub(crate) fn forget_program(&mut self) {
        self.stop_holding_if(|_| true);
        self.start.sightings = Default::default();
        self.survey.iter_mut().for_each(|survey| *survey.sightings() = Default::default());
    }

    pub(crate) fn accept(&mut self, piece: Piece<'_>) {
        match piece {
            Piece::Bytes(bytes) => self.feed(bytes),
            Piece::EtmVersion(version) => self.analysis.news(News::EtmVersion(version)),
            Piece::Etm(bytes) => self.analysis.news(News::Etm(bytes)),
            Piece::Gap(Gap::BadFrame) => self.bad_frames(),
            Piece::Gap(Gap::TargetReset) => self.mark(Mark::Upset(Sign::ProbeSawReset)),
            Piece::Gap(Gap::ClockChanged { old, new }) => {
                self.mark(Mark::Upset(Sign::ClockChanged(old, new)))
            }
            Piece::Gap(_) => self.gap(),
            Piece::Framing(framing) => self.set_framing(framing),
            Piece::Notice(notice) => self.take_notice(notice),
            Piece::Tick => self.tick(),
            Piece::Pause if self.stop_holding_if(Survey::is_settled) => self.pause(),
            Piece::Age(age) => {
                if age == Age::New {
                    self.pause();
                }
                self.analysis.news(News::IsOld(age == Age::Old));
            }
            Piece::Second => {
                // The stream may be in a pause that the survey has sat out.
                let was_held = !self.stop_holding_if(|_| false);
                if was_held {
                    self.pause();
                }
                self.analysis.news(News::Second);
            }
            _ => {}
        }
    }
}

impl From<Summary> for SourceTrouble {
    fn from(summary: Summary) -> Self {
        let gaps = vec![
            (summary.dropped_bytes, "byte", " dropped while the output was too slow"),
            (summary.probe_overruns, "probe overrun", ""),
            (summary.line_errors, "gap", " for framing errors on the pin"),
            (summary.restarts, "gap", " where the source restarted"),
            (summary.new_set_ups, "gap", " where trace was set up again"),
            (summary.bad_rows, "gap", " for bad rows"),
            (summary.bad_frames, "gap", " for bad frames"),
        ];
        Self { gaps, ends_in_noise: summary.ends_in_noise }
    }
}
