//! What a capture has to tell while it goes on.

use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use swo::framing::Framing;

use crate::hint::Hint;
use crate::setup::found::in_words;

/// News about a capture that does not end it. It prints as one line for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// A live source has sent nothing for a while. This is said once.
    #[non_exhaustive]
    Silence {
        /// For how long.
        waited: Duration,
        /// What to check.
        advice: String,
        /// The same, for a program.
        hint: Option<Hint>,
    },
    /// A link is absent or has gone away, and is being waited for.
    #[non_exhaustive]
    Reconnecting {
        /// The message of the error, or `None` if the other end closed the link.
        cause: Option<String>,
        /// The hint of the error.
        hint: Option<Hint>,
        /// When that was noticed.
        at: SystemTime,
    },
    /// The link that was being waited for is there.
    #[non_exhaustive]
    Reconnected {
        /// How long it was waited for.
        after: Duration,
        /// When it came.
        at: SystemTime,
        /// Whether it had been there before.
        is_back: bool,
    },
    /// The core does not run at the clock that it was set up for, so it has been set up again.
    #[non_exhaustive]
    ClockChanged {
        /// The clock so far, in Hz.
        old: u32,
        /// The clock from here on.
        new: u32,
    },
    /// The target has been reset by something else, and has been set up again.
    TargetReset,
    /// The firmware has changed the pin's rate or coding, and that has been undone.
    PinTakenBack,
    /// The chip did not wait after its reset, so its first trace may be missing.
    BootMissed,
    /// The source is being shared.
    #[non_exhaustive]
    Sharing {
        /// Where clients can connect.
        address: SocketAddr,
    },
    /// A client of the shared source did not keep up, so its connection was closed.
    #[non_exhaustive]
    ClientDropped {
        /// The client.
        address: SocketAddr,
    },
    /// There was no room for another client of the shared source.
    #[non_exhaustive]
    ClientRefused {
        /// The client.
        address: SocketAddr,
    },
    /// The list of a recording's gaps does not fit the recording, and is ignored from here on.
    #[non_exhaustive]
    StrayGapList {
        /// The list.
        path: PathBuf,
    },
    /// No byte came, so the file that was to be replaced still holds an earlier run.
    #[non_exhaustive]
    RecordingKept {
        /// The recording.
        path: PathBuf,
    },
    /// A row of a saved form could not be read. Only the first few are named.
    #[non_exhaustive]
    BadRow {
        /// Its line, from 1.
        line: u64,
        /// What is wrong with it.
        fault: String,
    },
    /// A source ID was asked for, but the stream has no frames.
    SourceIdIgnored {
        /// The ID asked for.
        source_id: u8,
    },
    /// The input is not read byte for byte, because it looks like a saved form.
    #[non_exhaustive]
    FormRecognised {
        /// The form, such as "a hex dump".
        description: &'static str,
    },
    /// More of a live stream shows that it has another saved form, so what came so far is wrong.
    FormChanged,
    /// No framing was asked for, and the stream looks framed.
    #[non_exhaustive]
    FramingRecognised {
        /// The kind of frames.
        framing: Framing,
    },
    /// More of a live stream shows that it has another framing, so what came so far is wrong.
    FramingChanged {
        /// What it is read as from here on.
        framing: Framing,
    },
    /// No source ID was asked for, so the lowest that holds ITM is read.
    SourceChosen {
        /// The kind of frames.
        framing: Framing,
        /// The ID that is read.
        source_id: u8,
        /// The other IDs seen so far.
        others: Vec<u8>,
    },
    /// By the end, more source IDs had appeared than when one was chosen.
    MoreSources {
        /// The kind of frames.
        framing: Framing,
        /// Every ID but the one that was read.
        others: Vec<u8>,
    },
    /// The frames hold nothing from the source ID that was asked for.
    SourceEmpty {
        /// The kind of frames.
        framing: Framing,
        /// The ID asked for.
        source_id: u8,
        /// The IDs that they do hold.
        seen: Vec<u8>,
    },
    /// No source in the frames holds ITM.
    NoItm {
        /// The kind of frames.
        framing: Framing,
        /// The IDs that they hold.
        seen: Vec<u8>,
    },
    /// A source in the frames holds instruction trace.
    #[non_exhaustive]
    EtmFound {
        /// Its ID.
        source_id: u8,
        /// Its protocol.
        version: swo_etm::Version,
    },
    /// Many TPIU frames came before the first source ID, and were skipped.
    UnnamedFrames {
        /// How many.
        frames: u64,
    },
}

impl Notice {
    /// The time of day, for news that a long run's log should date.
    pub fn time(&self) -> Option<SystemTime> {
        match self {
            Self::Reconnecting { at, .. } | Self::Reconnected { at, .. } => Some(*at),
            _ => None,
        }
    }

    /// Whether it says that a result may lack something, or be wrong.
    pub fn is_warning(&self) -> bool {
        matches!(
            self,
            Self::StrayGapList { .. }
                | Self::PinTakenBack
                | Self::BootMissed
                | Self::BadRow { .. }
                | Self::FormChanged
                | Self::FramingChanged { .. }
                | Self::MoreSources { .. }
                | Self::SourceEmpty { .. }
                | Self::NoItm { .. }
                | Self::UnnamedFrames { .. }
        )
    }

    /// What the user could change, if a program may have its own name for that.
    pub fn hint(&self) -> Option<Hint> {
        match self {
            Self::Silence { hint, .. } | Self::Reconnecting { hint, .. } => *hint,
            Self::PinTakenBack => Some(Hint::Baud),
            Self::FormRecognised { .. } => Some(Hint::Binary),
            Self::FramingRecognised { .. } => Some(Hint::Raw),
            Self::SourceChosen { others, .. } if !others.is_empty() => Some(Hint::SourceId),
            Self::SourceIdIgnored { .. } | Self::MoreSources { .. } => Some(Hint::SourceId),
            _ => None,
        }
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Silence { waited, advice, .. } => {
                write!(f, "no data for {} s; {advice}", waited.as_secs())
            }
            Self::Reconnecting { cause, .. } => {
                let cause = cause.as_deref().unwrap_or("the source closed");
                write!(f, "waiting to reconnect: {cause}")
            }
            Self::Reconnected { after, is_back, .. } => {
                let state = if *is_back { "came back" } else { "is connected" };
                write!(f, "the source {state} after {:.1} s", after.as_secs_f64())
            }
            Self::ClockChanged { old, new } => {
                let [old, new] = [old, new].map(|&hertz| in_words(hertz, "Hz"));
                write!(f, "the core runs at {new}, not {old}, so trace has been set up again")
            }
            Self::TargetReset => f.write_str("the target was reset, so trace has been set up again"),
            Self::PinTakenBack => f.write_str(
                "the firmware changed the SWO pin's rate, and that has been undone; to lose nothing, \
                 use the firmware's rate",
            ),
            Self::BootMissed => f.write_str(
                "this chip does not wait after a reset, so the start of its boot may be missing",
            ),
            Self::Sharing { address } => write!(f, "sharing the source on {address}"),
            Self::ClientDropped { address } => {
                write!(f, "the client {address} was too slow, and has been dropped")
            }
            Self::ClientRefused { address } => {
                write!(f, "the client {address} was refused, as there are too many")
            }
            Self::StrayGapList { path } => {
                let path = path.display();
                write!(
                    f,
                    "{path} is damaged or does not fit this recording, so it is not known where \
                     bytes are missing; mend it, or delete it if it is another recording's"
                )
            }
            Self::RecordingKept { path } => {
                write!(f, "no byte came, so {} still holds the earlier recording", path.display())
            }
            Self::BadRow { line, fault } => write!(f, "line {line}: {fault}"),
            Self::SourceIdIgnored { source_id } => {
                write!(f, "the stream has no frames, so source ID {source_id} has no effect")
            }
            Self::FormRecognised { description } => {
                write!(f, "reading this as {description}; if it is not, read it as binary")
            }
            Self::FormChanged => {
                f.write_str("this has another saved form after all, so the output so far is wrong")
            }
            Self::FramingRecognised { framing } => {
                write!(f, "reading this as {framing}; if it has none, read it as raw ITM")
            }
            Self::FramingChanged { framing: Framing::Raw } => {
                f.write_str("this is raw ITM after all, so the output so far is wrong")
            }
            Self::FramingChanged { .. } => {
                f.write_str("this is not raw ITM after all, so the output so far is wrong")
            }
            Self::SourceChosen { framing, source_id, others } if others.is_empty() => {
                write!(f, "{framing}: reading source ID {source_id}; no other ID seen")
            }
            Self::SourceChosen { framing, source_id, others } => {
                let others = list(others);
                write!(f, "{framing}: reading source ID {source_id}; also seen: ID {others}")
            }
            Self::MoreSources { framing, others } => {
                write!(f, "{framing}: other source IDs seen by the end: {}", list(others))
            }
            Self::SourceEmpty { framing, source_id, seen } => {
                let seen = list(seen);
                write!(f, "the {framing} hold nothing from source ID {source_id}; IDs seen: {seen}")
            }
            Self::NoItm { framing, seen } => {
                write!(f, "the {framing} hold no ITM; source IDs seen: {}", list(seen))
            }
            Self::EtmFound { source_id, version } => {
                write!(f, "source ID {source_id} is {version} instruction trace")
            }
            Self::UnnamedFrames { frames } => {
                write!(f, "{frames} frames were skipped: no source ID came before them")
            }
        }
    }
}

fn list(ids: &[u8]) -> String {
    const SHOWN: usize = 8;
    let shown = ids.iter().take(SHOWN).map(u8::to_string).collect::<Vec<_>>().join(", ");
    match ids.len() {
        0 => "none".into(),
        1..=SHOWN => shown,
        all => format!("{shown} and {} more", all - SHOWN),
    }
}
