//! Hears the warnings that `probe-rs` logs. They are its only word of a CMSIS-DAP probe that chose
//! another baud rate: no call returns that rate.

use std::cell::RefCell;
use std::fmt::Debug;

use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Dispatch, Event, Level, Metadata, Subscriber};

thread_local! {
    static LISTENER: Dispatch = Dispatch::new(Listener);
    static HEARD: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Runs `start`, and also returns the baud rate that the probe chose, if not the one asked for.
pub(super) fn with_other_baud<T>(start: impl FnOnce() -> T) -> (T, Option<u32>) {
    let result = LISTENER.with(|listener| tracing::dispatcher::with_default(listener, start));
    let warning = HEARD.take().into_iter().find(|warning| warning.contains("baud rate not met"));
    (result, warning.and_then(|warning| warning.rsplit(' ').next()?.parse().ok()))
}

struct Listener;

impl Subscriber for Listener {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && *metadata.level() <= Level::WARN
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut |_: &Field, value: &dyn Debug| {
            HEARD.with_borrow_mut(|heard| heard.push(format!("{value:?}")));
        });
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}
