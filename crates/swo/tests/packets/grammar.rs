//! The wire format, written to be obvious instead of fast.

use nom::bytes::complete::take_while;
use nom::bytes::streaming::take;
use nom::number::streaming::u8 as byte;
use nom::{IResult, Parser};
use swo::{
    Action, Counters, Damage, ExceptionNumber, ExtensionSource, Packet, Relation, Sample, Size,
};

type Parsed<'a, T> = IResult<&'a [u8], T>;

/// Every packet of `input`, with its length.
pub fn items(mut input: &[u8]) -> Vec<(Packet, u64)> {
    let mut items = Vec::new();
    while !input.is_empty() {
        let (rest, packet) = packet(input).unwrap_or((&[], unknown(Damage::Truncated)));
        items.push((packet, (input.len() - rest.len()) as u64));
        input = rest;
    }
    items
}

fn unknown(reason: Damage) -> Packet {
    Packet::Unknown { reason }
}

fn packet(input: &[u8]) -> Parsed<'_, Packet> {
    let (rest, header) = byte(input)?;
    match header {
        0x00 => zeros(input),
        0x70 => Ok((rest, Packet::Overflow)),
        0x10 | 0x20 | 0x30 | 0x40 | 0x50 | 0x60 => {
            let delta = u32::from(header / 16);
            Ok((rest, Packet::LocalTimestamp { delta, relation: Relation::Synchronous }))
        }
        0xc0 => local_timestamp(rest, Relation::Synchronous),
        0xd0 => local_timestamp(rest, Relation::TimestampDelayed),
        0xe0 => local_timestamp(rest, Relation::DataDelayed),
        0xf0 => local_timestamp(rest, Relation::BothDelayed),
        0x94 => global_low(rest),
        0xb4 => global_high(rest),
        _ if header % 4 != 0 => source(rest, header),
        _ if header % 16 >= 8 => extension(rest, header),
        _ => Ok((rest, unknown(Damage::ReservedHeader))),
    }
}

fn zeros(input: &[u8]) -> Parsed<'_, Packet> {
    let (rest, run) = take_while(|byte| byte == 0).parse(input)?;
    let (after, next) = byte(rest)?;
    if run.len() >= 5 && next == 0x80 {
        Ok((after, Packet::Sync))
    } else {
        Ok((rest, unknown(Damage::StrayZeros)))
    }
}

/// The value, the byte count, and whether the last byte read was the final one.
fn continued(mut input: &[u8], limit: u32) -> Parsed<'_, (u64, u32, bool)> {
    let mut value = 0;
    for index in 0..limit {
        let (rest, next) = byte(input)?;
        input = rest;
        value += u64::from(next % 128) * 128u64.pow(index);
        if next < 128 {
            return Ok((input, (value, index + 1, true)));
        }
    }
    Ok((input, (value, limit, false)))
}

fn local_timestamp(input: &[u8], relation: Relation) -> Parsed<'_, Packet> {
    Ok(match continued(input, 4)? {
        (rest, (delta, _, true)) => {
            (rest, Packet::LocalTimestamp { delta: delta as u32, relation })
        }
        (rest, _) => (rest, unknown(Damage::BadLength)),
    })
}

fn global_low(input: &[u8]) -> Parsed<'_, Packet> {
    let (rest, (value, count, ended)) = continued(input, 4)?;
    let packet = Packet::GlobalTimestampLow {
        value: (value % (1 << 26)) as u32,
        bits: [7, 14, 21, 26][count as usize - 1],
        wrap: count == 4 && input[3] & 0x40 != 0,
        clock_change: count == 4 && input[3] & 0x20 != 0,
    };
    Ok((rest, if ended { packet } else { unknown(Damage::BadLength) }))
}

fn global_high(input: &[u8]) -> Parsed<'_, Packet> {
    let (rest, payload) = continued(input, 6)?;
    let packet = match payload {
        (value, 4, true) => Packet::GlobalTimestampHigh { value: value % (1 << 22) },
        (value, 6, true) => Packet::GlobalTimestampHigh { value: value % (1 << 38) },
        _ => unknown(Damage::BadLength),
    };
    Ok((rest, packet))
}

fn extension(input: &[u8], header: u8) -> Parsed<'_, Packet> {
    let source = if header & 4 == 0 { ExtensionSource::Itm } else { ExtensionSource::Hardware };
    let (rest, (middle, _, ended)) =
        if header < 128 { (input, (0, 0, true)) } else { continued(input, 3)? };
    let (rest, top) = if ended { (rest, 0) } else { byte(rest)? };
    let value = u32::from(header / 16 % 8) + middle as u32 * 8 + (u32::from(top) << 24);
    Ok((rest, Packet::Extension { source, value }))
}

fn source(input: &[u8], header: u8) -> Parsed<'_, Packet> {
    let size = [Size::Byte, Size::Half, Size::Word][usize::from(header % 4) - 1];
    let (rest, payload) = take(size.bytes()).parse(input)?;
    let value = payload.iter().rev().fold(0, |value, &byte| value * 256 + u32::from(byte));
    let id = header / 8;
    let comparator = id / 2 % 4;
    let packet = match (id, payload) {
        _ if header & 4 == 0 => Packet::Instrumentation { port: id, size, value },
        (0, [bits]) => Packet::EventCounter { counters: Counters(bits % 64) },
        (1, [_, high]) => Packet::Exception {
            number: ExceptionNumber(value as u16 % 512),
            action: match high / 16 % 4 {
                1 => Action::Enter,
                2 => Action::Exit,
                3 => Action::Return,
                _ => Action::Reserved,
            },
        },
        (2, [_, _, _, _]) => Packet::PcSample(Sample::Pc(value)),
        (2, [0x00]) => Packet::PcSample(Sample::Sleep),
        (2, [0xff]) => Packet::PcSample(Sample::Prohibited),
        (3, &[counters]) => Packet::PmuOverflow { counters },
        (8 | 10 | 12 | 14, [odd]) if odd % 2 == 1 => Packet::DataMatch { comparator },
        (8 | 10 | 12 | 14, _) => Packet::DataPc { comparator, size, value },
        (9 | 11 | 13 | 15, _) => Packet::DataAddress { comparator, size, value },
        (16..24, _) => Packet::DataValue { comparator, write: id % 2 == 1, size, value },
        _ => Packet::Hardware { source: id, size, value },
    };
    Ok((rest, packet))
}
