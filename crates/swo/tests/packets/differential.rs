//! Valid ARMv7-M streams must read the same here and in the `itm` crate.

use itm::TracePacket as Theirs;
use proptest::collection::vec;
use proptest::prelude::*;
use swo::{Action, Counters, ExtensionSource, Packet, Relation, Sample, Size};

use crate::strategies::{packet, seeded};

/// What `itm` must say for `packet`. `None` leaves out what is not ARMv7-M, and what that crate
/// gets wrong: short GTS1 packets, and exceptions 1, 8 to 10 and 13.
fn expected(packet: Packet) -> Option<Theirs> {
    let bytes = |size: Size, value: u32| value.to_le_bytes()[..size.bytes()].to_vec();
    Some(match packet {
        Packet::Sync => Theirs::Sync,
        Packet::Overflow => Theirs::Overflow,
        Packet::LocalTimestamp { delta: delta @ 1..=6, relation: Relation::Synchronous } => {
            Theirs::LocalTimestamp2 { ts: delta as u8 }
        }
        Packet::LocalTimestamp { delta, relation } => Theirs::LocalTimestamp1 {
            ts: delta,
            data_relation: match relation {
                Relation::Synchronous => itm::TimestampDataRelation::Sync,
                Relation::TimestampDelayed => itm::TimestampDataRelation::UnknownDelay,
                Relation::DataDelayed => itm::TimestampDataRelation::AssocEventDelay,
                Relation::BothDelayed => itm::TimestampDataRelation::UnknownAssocEventDelay,
            },
        },
        Packet::GlobalTimestampLow { value, bits: 26, wrap, clock_change } => {
            Theirs::GlobalTimestamp1 { ts: value.into(), wrap, clkch: clock_change }
        }
        Packet::GlobalTimestampHigh { value } => Theirs::GlobalTimestamp2 { ts: value },
        Packet::Extension { source: ExtensionSource::Itm, value: page @ 0..8 } => {
            Theirs::Extension { page: page as u8 }
        }
        Packet::Instrumentation { port, size, value } => {
            Theirs::Instrumentation { port, payload: bytes(size, value) }
        }
        Packet::EventCounter { counters } => Theirs::EventCounterWrap {
            cyc: counters.contains(Counters::CYC),
            fold: counters.contains(Counters::FOLD),
            lsu: counters.contains(Counters::LSU),
            sleep: counters.contains(Counters::SLEEP),
            exc: counters.contains(Counters::EXC),
            cpi: counters.contains(Counters::CPI),
        },
        Packet::Exception { number, action } => Theirs::ExceptionTrace {
            exception: itm::cortex_m::VectActive::from(number.0)?,
            action: match action {
                Action::Enter => itm::ExceptionAction::Entered,
                Action::Exit => itm::ExceptionAction::Exited,
                Action::Return => itm::ExceptionAction::Returned,
                Action::Reserved => return None,
            },
        },
        Packet::PcSample(Sample::Pc(pc)) => Theirs::PCSample { pc: Some(pc) },
        Packet::PcSample(Sample::Sleep) => Theirs::PCSample { pc: None },
        Packet::DataPc { comparator, size: Size::Word, value } => {
            Theirs::DataTracePC { comparator, pc: value }
        }
        Packet::DataAddress { comparator, size: Size::Half, value } => {
            Theirs::DataTraceAddress { comparator, data: bytes(Size::Half, value) }
        }
        Packet::DataValue { comparator, write, size, value } => Theirs::DataTraceValue {
            comparator,
            access_type: [itm::MemoryAccessType::Read, itm::MemoryAccessType::Write]
                [usize::from(write)]
            .clone(),
            value: bytes(size, value),
        },
        _ => return None,
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_itm_crate_agrees(packets in vec(packet(), 1..60)) {
        let valid = packets.into_iter().filter(|&packet| expected(packet).is_some());
        let bytes: Vec<u8> = valid.flat_map(|packet| packet.encode().unwrap().to_vec()).collect();
        let options = itm::DecoderOptions { ignore_eof: false };
        let theirs = itm::Decoder::new(&bytes[..], options).singles().map(Result::ok);
        let ours = swo::decode(&bytes).map(|item| expected(item.packet));
        prop_assert_eq!(ours.collect::<Vec<_>>(), theirs.collect::<Vec<_>>());
    }
}
