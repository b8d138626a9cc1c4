//! What a capture hands out.

use swo::framing::Framing;

use crate::notice::Notice;

/// One step of the ITM stream, or news about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Piece<'a> {
    /// The next bytes.
    Bytes(&'a [u8]),
    /// Bytes are missing here.
    Gap(Gap),
    /// Another 40 ms of a busy live stream have passed. Only with [`Options::streaming`].
    ///
    /// [`Options::streaming`]: crate::Options::streaming
    Tick,
    /// No byte has come for 80 ms. Only with [`Options::streaming`].
    ///
    /// [`Options::streaming`]: crate::Options::streaming
    Pause,
    /// News for the user.
    Notice(&'a Notice),
    /// What the bytes that follow were taken out of.
    ///
    /// It comes before the first bytes, whether the framing was recognised, given or stated by the
    /// source. With [`Options::streaming`] it comes again, after a gap, if the first verdict
    /// proves wrong.
    ///
    /// [`Options::streaming`]: crate::Options::streaming
    Framing(Framing),
    /// Another second of a live stream has passed, busy or silent. Only with
    /// [`Options::streaming`].
    ///
    /// [`Options::streaming`]: crate::Options::streaming
    Second,
    /// The version of the instruction trace. It comes before the first of those bytes.
    EtmVersion(swo_etm::Version),
    /// The next bytes of instruction trace. Only with [`Options::etm`]. They are in order with
    /// the gaps, but not with the ITM's bytes.
    ///
    /// [`Options::etm`]: crate::Options::etm
    Etm(&'a [u8]),
    /// Whether the bytes that follow are older than this run. Until it comes, they are not. Only
    /// for a followed file, with [`Options::streaming`].
    ///
    /// [`Options::streaming`]: crate::Options::streaming
    Age(Age),
}

/// When bytes were written to a followed file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Age {
    /// Before it was opened.
    Old,
    /// Since then.
    New,
}

/// Why bytes are missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Gap {
    /// The consumer fell behind until the queue was full, and this many bytes were dropped.
    Dropped(u64),
    /// The probe said that its buffer overran.
    ProbeOverrun,
    /// The source went away and came back, or a followed file was cut back.
    Restart,
    /// A row of a saved form was unreadable, missing, or marked as a framing error.
    BadRow,
    /// An OFLOW frame was dropped, or TPIU frames lost their alignment.
    BadFrame,
    /// The probe or UART could not make out a byte on the pin, as when the target is reset.
    LineError,
    /// The probe had to set the target up again, for another reason than the two below.
    SetUpAgain,
    /// The probe saw that the target had been reset.
    TargetReset,
    /// The probe found that the core runs at another clock, and set it up for that.
    ClockChanged {
        /// The clock so far, in Hz.
        old: u32,
        /// The clock from here on.
        new: u32,
    },
}

/// Where a stage sends its output.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(Piece<'_>);

/// Gathers many short runs of bytes into one piece, keeping gaps in their place.
#[derive(Clone, Debug, Default)]
pub(crate) struct Batch(pub(crate) Vec<u8>);

impl Batch {
    pub(crate) fn flush(&mut self, sink: Sink<'_>) {
        if !self.0.is_empty() {
            sink(Piece::Bytes(&self.0));
            self.0.clear();
        }
    }

    pub(crate) fn gap(&mut self, gap: Gap, sink: Sink<'_>) {
        self.flush(sink);
        sink(Piece::Gap(gap));
    }
}
