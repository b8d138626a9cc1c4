//! A run as every command shows it: its progress, its notes, and one line on what was lost.

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use swo_analysis::defmt::Defmt;
use swo_analysis::{Analysis, Engine};
use swo_capture::{Capture, Error, Notice, Piece, Stop, Summary};

use crate::output::trouble::trouble;
use crate::output::units::{ENABLE_TIMESTAMPS, count, counts, point};
use crate::output::{hints, note};
use crate::session::Pace;

/// Shorter files are done before a bar could be read.
const LONG_FILE: u64 = 16 << 20;

pub const MORE: Result<ControlFlow<()>> = Ok(ControlFlow::Continue(()));

/// Writes out what a streaming analysis has ready, and says whether to go on. It is told
/// whether the source has a gap just after that.
type Drain<'a, A> = &'a mut dyn FnMut(&mut A, bool) -> Result<ControlFlow<()>>;

pub struct Run<A> {
    pub engine: Engine<A>,
    pub capture: Capture,
    pub stop: Stop,
    /// A source that failed part way. The report so far comes first.
    pub failure: Option<Error>,
    pace: Pace,
    /// Until it has given up, and that has been said.
    pub defmt: Option<Defmt>,
    /// Which source holds the ITM is then no news.
    pub ignores_itm: bool,
}

impl<A: Analysis> Run<A> {
    pub fn new(capture: Capture, engine: Engine<A>, pace: Pace, stop: Stop) -> Self {
        Self { engine, capture, stop, failure: None, pace, defmt: None, ignores_itm: false }
    }

    /// Takes in what the source has now. Returns `false` once the run is over.
    pub fn step(&mut self, drain: Drain<'_, A>, tell: &mut dyn FnMut(&str)) -> Result<bool> {
        let mut drained = MORE;
        let more = self.engine.step(&mut self.capture, |analysis, piece| {
            if let Piece::Notice(notice) = piece
                && !(self.ignores_itm && is_about_itm(notice))
            {
                tell(&hints::notice(notice));
            }
            drained = drain(analysis, matches!(piece, Piece::Gap(_)));
            *drained.as_ref().unwrap_or(&ControlFlow::Break(()))
        });
        if self.defmt.take_if(|defmt| defmt.has_given_up()).is_some() {
            tell(
                "defmt's raw encoding cannot go on after a gap or a bad message, so the rest is not \
                 shown; check --elf, or build the firmware with the default encoding, rzcobs",
            );
        }
        match (drained?, more) {
            (ControlFlow::Break(()), _) => return Ok(false),
            (_, Ok(true)) => return Ok(true),
            (_, Ok(false)) => {}
            // A report on part of a file, or on nothing, would only mislead.
            (_, Err(error)) if self.capture.length().is_some() || self.summary().bytes == 0 => {
                return Err(error.into());
            }
            (_, Err(error)) => self.failure = Some(error),
        }
        self.check_window(tell)?;
        drain(&mut self.engine.analysis, false).map(|_| false)
    }

    fn check_window(&self, tell: &mut dyn FnMut(&str)) -> Result<()> {
        let settings = self.engine.span().settings;
        match (settings.window, self.engine.now()) {
            (Some(_), None) => {
                bail!("--from and --to need time, and this stream has none; {ENABLE_TIMESTAMPS}")
            }
            (Some(window), Some(end)) if end < window.from => {
                tell(&format!("the stream ends at {}, before --from", point(end, &settings)));
            }
            _ => {}
        }
        Ok(())
    }

    /// Reads to the end, for a command that writes as it goes.
    pub fn stream(
        &mut self,
        mut drain: impl FnMut(&mut A, bool) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let bar = self.progress_bar();
        while self.step(&mut drain, &mut |text| bar.suspend(|| note(text)))? {
            if !bar.is_hidden() {
                bar.set_position(self.summary().bytes_read);
            }
        }
        Ok(())
    }

    /// Reads to the end, for a command that then reports.
    pub fn read_all(&mut self) -> Result<()> {
        self.stream(|_, _| MORE)
    }

    pub fn summary(&self) -> Summary {
        self.capture.summary()
    }

    fn progress_bar(&self) -> ProgressBar {
        let scrolls = self.pace == Pace::Streaming && io::stdout().is_terminal();
        let Some(length) = self.capture.length().filter(|&length| length >= LONG_FILE && !scrolls)
        else {
            return ProgressBar::hidden();
        };
        // It hides itself unless stderr is a terminal.
        let style =
            ProgressStyle::with_template("{wide_bar} {percent:>3}% of {total_bytes}, {eta} left");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
        ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear)
    }

    /// Ends a run whose report is out: says what was lost, and passes on the source's failure.
    pub fn conclude(self) -> Result<()> {
        let span = self.engine.span();
        let line = match span.settings.window {
            Some(_) if !span.is_noise => {
                let line = counts([(span.overflows, "overflow"), (span.losses, "damaged place")]);
                line.map(|line| line + " in the window")
            }
            _ => trouble(self.engine.integrity(), &self.summary()),
        };
        if let Some(dropped @ 1..) = self.defmt.as_ref().map(Defmt::dropped) {
            let messages = count(dropped, "defmt message");
            note(format_args!(
                "at least {messages} could not be decoded: damaged, or not from this --elf"
            ));
        }
        if let Some(doubt) = span.thread_doubt {
            note(format_args!("{doubt}; is --threads the right comparator?"));
        }
        if let Some(line) = line {
            note(format_args!("{line}; `swodec doctor` says more"));
        }
        self.result()
    }

    pub fn result(self) -> Result<()> {
        self.failure.map_or(Ok(()), |error| Err(error.into()))
    }
}

fn is_about_itm(notice: &Notice) -> bool {
    matches!(
        notice,
        Notice::SourceChosen { .. } | Notice::MoreSources { .. } | Notice::NoItm { .. }
    )
}
