//! Answers questions about a Cortex-M from its SWO trace.
//!
//! An [`Engine`] decodes a capture, works out the context of each packet, and feeds an
//! [`Analysis`]. The capture may be binary, in frames, or saved as text.
//!
//! ```
//! # #[cfg(feature = "capture")] {
//! use swo_analysis::{Engine, Labels, Settings, exceptions::Exceptions, symbols::Symbols};
//!
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata"))?;
//! let symbols = Symbols::open("demo.elf")?;
//! let mut engine = Engine::new(Exceptions::new(), Settings::default());
//! engine.read_file("demo.bin")?;
//! let report = engine.analysis.report(&engine.span(), &Labels::of(&symbols));
//! assert_eq!(report.rows[0].name, "SysTick_Handler");
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Question | Analysis |
//! |---|---|
//! | Where does the time go? | [`profile::Profiler`] |
//! | What did it print? | [`text::Console`], also for [`defmt`] |
//! | How long do handlers run? | [`exceptions::Exceptions`] |
//! | Which thread takes the processor? | [`threads::Threads`] |
//! | Who calls whom? | [`calls::Calls`] |
//! | Which instructions ran? | [`instructions::Tracer`] |
//! | How long do my own activities run? | [`tags::Tags`] |
//! | Who touched this variable? | [`data::Data`] |
//! | Where does the core stall? | [`counters::Wraps`] |
//! | What happened when? | [`events::Log`], [`timeline::Timeline`] |
//! | When did that rare thing happen? | [`triggers::Triggers`] |
//! | Is it within its budget? | [`budget::Budget`] |
//! | Did my change help? | [`diff::compare`] |
//! | Why is the trace empty or garbled? | [`health::Doctor`] |
//!
//! A [`job::Job`] says what is known of the target, as the flags of the command do.
//!
//! Several analyses run in one pass as a tuple or a `Vec`. They count what they cannot time instead
//! of guessing. Their reports are what the `swodec` command prints as JSON. All but the overview
//! can be read back with `serde`.
//!
//! Memory never grows with the length of a stream, provided that the streaming analyses (text,
//! data, events, runs, timeline) are drained as they are fed.

// Each folder is a floor, and uses only those below it: ground, firmware, stream, report,
// analyses, job.
mod analyses;
mod firmware;
mod ground;
#[cfg(feature = "capture")]
pub mod job;
mod report;
mod stream;

pub use analyses::{
    calls, counters, data, diff, events, exceptions, health, instructions, overview, profile, tags,
    text, threads, timeline, triggers,
};
pub use firmware::Labels;
pub use firmware::{defmt, svd, symbols};
pub use ground::{Amount, Value, ValueType};
pub use ground::{caveat, files, words};
pub use report::{About, Highlight};
pub use report::{budget, table};
pub use stream::{
    Analysis, Cause, DEEPEST_NESTING, Engine, Event, Gap, Integrity, Needs, News, Outside, Run,
    Settings, Span, Time, Transition, Window,
};
