//! The words for kinds of trace. `--filter`, `--show` and `--trace` each take those of the others.
//!
//! A word that is not a flag's own stands for the packets that carry it.

use swo::Kind as Packet;
use swo_analysis::events::Kind as Event;
use swo_analysis::job::Trace;

const DATA: [Packet; 4] =
    [Packet::DataMatch, Packet::DataPc, Packet::DataAddress, Packet::DataValue];

/// Whether `word` is `name`, however a flag or a command spells that.
fn is(word: &str, name: &str) -> bool {
    let plain = |word| match word {
        "exception" | "exceptions" => "exc",
        "samples" => "sample",
        "tags" => "tag",
        "threads" => "thread",
        other => other,
    };
    plain(word) == plain(name)
}

fn packets_of_event(event: Event) -> &'static [Packet] {
    match event {
        Event::Enter | Event::Exit | Event::Return => &[Packet::Exception],
        Event::Text | Event::Tag => &[Packet::Instrumentation],
        Event::Data => &DATA,
        Event::Thread => &[Packet::DataValue],
        Event::Sample => &[Packet::PcSample],
        Event::Gap => &[Packet::Overflow, Packet::Unknown],
        _ => &[],
    }
}

/// Threads are left out, as a watched value need not be a thread.
fn packets_of_trace(trace: Trace) -> &'static [Packet] {
    match trace {
        Trace::Text => &[Packet::Instrumentation],
        Trace::Pc => &[Packet::PcSample],
        Trace::Exc => &[Packet::Exception],
        Trace::Timestamps => &[Packet::LocalTimestamp],
        Trace::Counters => &[Packet::EventCounter],
        _ => &[],
    }
}

fn packets_of(word: &str) -> Vec<Packet> {
    use Packet::*;
    match word {
        "gts" => vec![GlobalTimestampLow, GlobalTimestampHigh],
        "dwt" => [[EventCounter, Exception, PcSample, PmuOverflow], DATA].concat(),
        _ => {
            let own = Packet::ALL.iter().filter(|it| is(word, it.name()));
            let events = Event::all().filter(|it| is(word, it.name())).flat_map(packets_of_event);
            let traces = Trace::all().filter(|it| is(word, it.name())).flat_map(packets_of_trace);
            own.chain(events).chain(traces).copied().collect()
        }
    }
}

/// Of `all`, the one that is called `word`, or else those that share packets with it.
fn meant<T: Copy>(
    word: &str,
    all: &[T],
    name: fn(T) -> &'static str,
    packets: fn(T) -> &'static [Packet],
) -> Vec<T> {
    let shared = packets_of(word);
    let shares = |it: &T| packets(*it).iter().any(|packet| shared.contains(packet));
    let own = all.iter().copied().find(|&it| is(word, name(it)));
    own.map_or_else(|| all.iter().copied().filter(shares).collect(), |it| vec![it])
}

fn or_refusal<T>(
    found: Vec<T>,
    (word, what): (&str, &str),
    known: impl Iterator<Item = &'static str>,
) -> Result<Vec<T>, String> {
    let refusal = || format!("{word:?} is no {what}; use: {}", known.collect::<Vec<_>>().join(" "));
    if found.is_empty() { Err(refusal()) } else { Ok(found) }
}

pub fn packets(word: &str) -> Result<Vec<Packet>, String> {
    let known = Packet::ALL.iter().map(|kind| kind.name()).chain(["gts", "dwt"]);
    or_refusal(packets_of(word), (word, "packet kind"), known)
}

pub fn events(word: &str) -> Result<Vec<Event>, String> {
    let found = meant(word, &Vec::from_iter(Event::all()), Event::name, packets_of_event);
    or_refusal(found, (word, "kind of event"), Event::all().map(Event::name))
}

pub fn traces(word: &str) -> Result<Vec<Trace>, String> {
    let found = meant(word, &Vec::from_iter(Trace::all()), Trace::name, packets_of_trace);
    if found.is_empty() && packets_of(word).iter().any(|packet| DATA.contains(packet)) {
        return Err(format!("{word:?} needs a variable; name it with --watch"));
    }
    let known = ["auto"].into_iter().chain(Trace::all().map(Trace::name));
    or_refusal(found, (word, "kind of trace to switch on"), known)
}
