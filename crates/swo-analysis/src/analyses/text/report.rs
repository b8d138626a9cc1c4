//! What the reader of a console should know.

use super::{Console, Fragment};
use crate::firmware::Labels;
use crate::ground::{Caveat, Code, Remedy};
use crate::report::About;
use crate::stream::Span;

/// A live stream gets this many seconds to write to a chosen port, before another one is suggested.
const SECONDS_TO_SPEAK: u64 = 2;

/// What has come on all ports.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Activity {
    pub(super) has_bytes: bool,
    pub(super) seconds: u64,
    lines: u64,
    untimed: u64,
    delayed: u64,
}

impl Activity {
    /// Counts the lines that begin in `fragment`. A defmt message is one.
    pub(super) fn count_lines(&mut self, fragment: Fragment<'_>, is_mid_line: &mut bool) {
        let is_end = |&byte: &u8| byte == b'\n' && fragment.message.is_none();
        for part in fragment.bytes.split_inclusive(is_end) {
            if !std::mem::replace(is_mid_line, !part.ends_with(b"\n")) {
                self.lines += 1;
                self.untimed += u64::from(fragment.time.is_none());
                self.delayed += u64::from(fragment.time.is_some_and(|time| time.delayed));
            }
        }
    }
}

impl Console {
    /// What the reader of a live stream should not have to wait for until its end.
    pub fn early_caveat(&self) -> Option<Caveat> {
        self.wrong_port().filter(|_| self.activity.seconds >= SECONDS_TO_SPEAK)
    }

    fn wrong_port(&self) -> Option<Caveat> {
        let active = (0..=u8::MAX).zip(&self.ports).filter(|(_, port)| port.has_written);
        let active: Vec<u8> = active.map(|(number, _)| number).collect();
        let is_heard = self.ports.iter().any(|port| port.is_chosen && port.has_written);
        let caveat = Caveat::new(Code::Empty, "the chosen port is silent, but others are not");
        (!active.is_empty() && !is_heard).then(|| caveat.mended_by(Remedy::Ports(active)))
    }

    fn lack(&self, has_defmt: bool) -> Option<Caveat> {
        let Activity { lines, untimed, delayed, has_bytes, .. } = self.activity;
        Some(if !has_bytes {
            Caveat::new(Code::Empty, "the input gave no ITM bytes").mended_by(Remedy::Doctor)
        } else if !self.ports.iter().any(|port| port.has_written) {
            Caveat::not_traced(
                "text",
                "no stimulus port was written to; check that ITM_TER enables the port",
            )
        } else if let Some(wrong_port) = self.wrong_port() {
            wrong_port
        } else if has_defmt && lines == 0 {
            Caveat::new(Code::Empty, "no whole defmt message came").mended_by(Remedy::Defmt)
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

    /// What to know of the text that has been drained.
    pub fn report(&self, span: &Span, labels: &Labels<'_>) -> About {
        let is_guessed = labels.is_defmt_guessed && self.defmt.is_some() && self.guess.is_none();
        let guess = "port 0 is read as defmt messages, as the ELF file has their table";
        let guess = is_guessed.then(|| Caveat::new(Code::Names, guess));
        About::new(span, labels, [guess, self.lack(self.defmt.is_some())])
    }
}
