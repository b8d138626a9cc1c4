//! What the reader of a console should know.

use super::fragment::Fragment;
use crate::firmware::Labels;
use crate::ground::{Caveat, Code, Remedy};
use crate::report::About;
use crate::stream::Span;

/// A live stream gets this many seconds to write to a chosen port, before another one is suggested.
const SECONDS_TO_SPEAK: u64 = 2;

/// What has come on all ports.
#[derive(Clone, Debug)]
pub(super) struct Activity {
    pub(super) is_chosen: [bool; 256],
    pub(super) has_written: [bool; 256],
    pub(super) has_bytes: bool,
    pub(super) seconds: u64,
    is_mid_line: [bool; 256],
    lines: u64,
    untimed: u64,
    delayed: u64,
}

impl Activity {
    pub(super) fn new(is_chosen: [bool; 256]) -> Self {
        let none = [false; 256];
        Self {
            is_chosen,
            has_written: none,
            has_bytes: false,
            seconds: 0,
            is_mid_line: none,
            lines: 0,
            untimed: 0,
            delayed: 0,
        }
    }

    /// Counts the lines that begin in `fragment`. A defmt message is one.
    pub(super) fn count_lines(&mut self, fragment: Fragment<'_>) {
        let is_end = |&byte: &u8| byte == b'\n' && fragment.message.is_none();
        for part in fragment.bytes.split_inclusive(is_end) {
            let is_mid_line = &mut self.is_mid_line[usize::from(fragment.port)];
            if !std::mem::replace(is_mid_line, !part.ends_with(b"\n")) {
                self.lines += 1;
                self.untimed += u64::from(fragment.time.is_none());
                self.delayed += u64::from(fragment.time.is_some_and(|time| time.delayed));
            }
        }
    }

    fn active_ports(&self) -> impl Iterator<Item = u8> + '_ {
        (0..=u8::MAX).filter(|&port| self.has_written[usize::from(port)])
    }

    pub(super) fn early_caveat(&self) -> Option<Caveat> {
        self.wrong_port().filter(|_| self.seconds >= SECONDS_TO_SPEAK)
    }

    fn wrong_port(&self) -> Option<Caveat> {
        let active: Vec<u8> = self.active_ports().collect();
        let is_mistake =
            !active.is_empty() && !active.iter().any(|&port| self.is_chosen[usize::from(port)]);
        let caveat = Caveat::new(Code::Empty, "the chosen port is silent, but others are not");
        is_mistake.then(|| caveat.mended_by(Remedy::Ports(active)))
    }

    fn lack(&self, has_defmt: bool) -> Option<Caveat> {
        let Self { lines, untimed, delayed, .. } = *self;
        Some(if !self.has_bytes {
            Caveat::new(Code::Empty, "the input gave no ITM bytes").mended_by(Remedy::Doctor)
        } else if self.active_ports().next().is_none() {
            Caveat::not_traced(
                "text",
                "no stimulus port was written to; check that ITM_TER enables the port",
            )
        } else if let Some(wrong_port) = self.wrong_port() {
            wrong_port
        } else if has_defmt && lines == 0 {
            Caveat::new(Code::Empty, "no whole defmt message came").mended_by(Remedy::Defmt(false))
        } else if untimed + delayed == 0 {
            return None;
        } else if untimed == lines {
            Caveat::no_timestamps("no line has a time;")
        } else {
            let message = format!(
                "lines: {lines} in all, {untimed} with no time, {delayed} on delayed timestamps"
            );
            Caveat::new(Code::Untimed, message)
        })
    }

    pub(super) fn report(&self, span: &Span, labels: &Labels<'_>) -> About {
        About::new(span, labels, [self.lack(labels.defmt.is_some())])
    }
}
