//! Answers questions about a Cortex-M from its SWO trace.
//!
//! A [`Pipeline`] decodes bytes and feeds a [`Consumer`]. Analyses that need no time are consumers
//! themselves; the others are an [`Analysis`] inside a [`Timed`], which gives each packet its time.
//! All are told of gaps, and count what they cannot time instead of guessing.
//!
//! ```
//! use swo_analysis::exceptions::Exceptions;
//! use swo_analysis::{Pipeline, Settings, Timed};
//!
//! // SysTick is entered at tick 1, and left 20 ticks later.
//! let capture = [0x0e, 0x0f, 0x10, 0x10, 0x0e, 0x0f, 0x20, 0xc0, 0x14];
//! let settings = Settings::default();
//! let mut pipeline = Pipeline::new(Timed::new(Exceptions::new(), settings), settings);
//! pipeline.feed(&capture);
//! pipeline.finish();
//! let rows = pipeline.consumer.analysis.rows(None);
//! assert_eq!((rows[0].name.as_str(), rows[0].total), ("SysTick", Some(20)));
//! ```
//!
//! | Question | Module | Kind |
//! |---|---|---|
//! | Where does the time go? | [`profile`] | consumer |
//! | What did it print? | [`text`] | either |
//! | How long do handlers run? | [`exceptions`] | analysis |
//! | How long do my own activities run? | [`tags`] | analysis |
//! | Who touched this variable? | [`data`] | analysis |
//! | Where does the core stall? | [`counters`] | consumer |
//! | What happened when? | [`timeline`] | analysis |
//! | Why is the trace empty or garbled? | [`health`] | consumer |
//!
//! Memory never grows with the length of a stream, provided that the streaming analyses (text,
//! data, timeline) are drained as they are fed.

mod clock;
pub mod counters;
pub mod data;
pub mod exceptions;
mod global;
pub mod health;
mod integrity;
mod nesting;
mod pipeline;
pub mod profile;
mod settings;
pub mod symbols;
pub mod tags;
pub mod text;
pub mod timeline;
mod value;

pub use clock::{Analysis, Event, Gap, Time, Timed, Timing};
pub use integrity::Integrity;
pub use pipeline::{Consumer, Pipeline};
pub use settings::Settings;
pub use value::{Value, ValueType};
