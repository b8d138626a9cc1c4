//! Hears the warnings that `probe-rs` logs. They are its only word of a J-Link's overrun, and of
//! a CMSIS-DAP probe that chose another baud rate.

use std::cell::RefCell;
use std::fmt::Debug;

use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Dispatch, Event, Level, Metadata, Subscriber};

thread_local! {
    static LISTENER: Dispatch = Dispatch::new(Listener);
    static HEARD: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Runs `work`, and also returns the warnings that it logged on this thread.
pub(super) fn during<T>(work: impl FnOnce() -> T) -> (T, Vec<String>) {
    let result = LISTENER.with(|listener| tracing::dispatcher::with_default(listener, work));
    (result, HEARD.take())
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
