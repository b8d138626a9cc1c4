//! Framing errors and breaks, as a POSIX terminal driver marks them (termios, PARMRK).
//!
//! A byte that could not be made out comes as `FF 00` and that byte. A true `FF` comes twice.

use std::collections::VecDeque;
use std::os::fd::AsRawFd;

use nix::sys::termios::{InputFlags, SetArg, tcgetattr, tcsetattr};
use serialport::TTYPort;

use crate::error::Error;
use crate::piece::Gap;
use crate::source::connection::{Connection, Received};
use crate::source::stream::Stream;

const ESCAPE: u8 = 0xff;

/// On macOS this resets the baud rate.
pub(super) fn switch(port: &TTYPort, is_on: bool) -> nix::Result<()> {
    let mut settings = tcgetattr(port.as_raw_fd())?;
    settings.input_flags.set(InputFlags::PARMRK | InputFlags::INPCK, is_on);
    settings.input_flags.set(InputFlags::IGNPAR, !is_on);
    tcsetattr(port.as_raw_fd(), SetArg::TCSANOW, &settings)
}

#[derive(Clone, Copy, Default)]
enum Place {
    #[default]
    InData,
    AfterEscape,
    BeforeBadByte,
}

#[derive(Default)]
struct Unmarker {
    place: Place,
    /// No good byte has come since the last error, so the next belongs to the same gap.
    is_in_gap: bool,
    ready: VecDeque<Received>,
}

impl Unmarker {
    fn feed(&mut self, marked: &[u8]) {
        let mut good = Vec::with_capacity(marked.len());
        for &byte in marked {
            self.place = match (self.place, byte) {
                (Place::InData, ESCAPE) => Place::AfterEscape,
                (Place::AfterEscape, 0) => Place::BeforeBadByte,
                (Place::InData | Place::AfterEscape, _) => {
                    good.push(byte);
                    self.is_in_gap = false;
                    Place::InData
                }
                (Place::BeforeBadByte, _) => {
                    self.pass_on(&mut good);
                    if !std::mem::replace(&mut self.is_in_gap, true) {
                        self.ready.push_back(Received::Gap(Gap::LineError));
                    }
                    Place::InData
                }
            };
        }
        self.pass_on(&mut good);
    }

    fn pass_on(&mut self, good: &mut Vec<u8>) {
        if !good.is_empty() {
            self.ready.push_back(Received::bytes(good));
            good.clear();
        }
    }
}

/// A port whose marks are switched on, until this is dropped.
pub(super) struct Marked {
    stream: Stream<TTYPort>,
    unmarker: Unmarker,
}

impl Marked {
    pub(super) fn new(stream: Stream<TTYPort>) -> Self {
        Self { stream, unmarker: Unmarker::default() }
    }
}

impl Connection for Marked {
    fn read(&mut self) -> Result<Received, Error> {
        if self.unmarker.ready.is_empty() {
            match self.stream.read()? {
                Received::Bytes(marked) => self.unmarker.feed(&marked),
                other => return Ok(other),
            }
        }
        Ok(self.unmarker.ready.pop_front().unwrap_or(Received::Nothing))
    }

    fn close(&mut self) -> Result<Vec<Received>, Error> {
        Ok(self.unmarker.ready.drain(..).collect())
    }
}

/// The setting outlives this program, and the port's next reader would not expect marks.
impl Drop for Marked {
    fn drop(&mut self) {
        let _ = switch(&self.stream.reader, false);
    }
}

#[test]
fn errors_in_a_row_are_one_gap_wherever_the_reads_end() {
    let marked = b"a\xff\xff\0b\xff\0\xff\xff\0\0c\xff\0d\xff\xff";
    for size in 1..marked.len() {
        let mut unmarker = Unmarker::default();
        marked.chunks(size).for_each(|chunk| unmarker.feed(chunk));
        let shown = unmarker.ready.into_iter().flat_map(|received| match received {
            Received::Bytes(bytes) => bytes.to_vec(),
            _ => b"|".to_vec(),
        });
        assert_eq!(Vec::from_iter(shown), b"a\xff\0b|c|\xff");
    }
}
