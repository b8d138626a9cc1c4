//! Reads the GNU layout: a header, then tagged records.

use nom::Parser;
use nom::bytes::complete::take;

use crate::fields::{Fields, Parsed};
use crate::{Block, CallArc, Error, File, Histogram, Layout, Missing};

pub(crate) const SIGNATURE: &[u8] = b"gmon";
pub(crate) const HEADER_BYTES: usize = 20;
pub(crate) const UNIT_BYTES: usize = 15;
pub(crate) const HISTOGRAM: u8 = 0;
pub(crate) const ARC: u8 = 1;
pub(crate) const BLOCKS: u8 = 2;

pub(crate) fn parse(bytes: &[u8]) -> Result<File<'_>, Error> {
    let version = |fields: Fields| fields.u32(&bytes[SIGNATURE.len()..]).ok().map(|(_, v)| v);
    let stated = Fields::all().filter_map(version).min().ok_or(Error::NotGmon(bytes.len()))?;
    if stated > 1 {
        return Err(Error::Version(stated));
    }
    // The address size is not stated. The right one finds sane histograms, and ends at the end.
    let attempts = Fields::all().filter(|&fields| version(fields) == Some(stated)).map(|fields| {
        let mut file = File::empty(Layout::Gnu, fields);
        let result = records(bytes, fields, stated, &mut file);
        let sane = file.histograms.first().map_or(0, |first| if is_sane(first) { -1 } else { 1 });
        ((sane, result.is_err(), file.missing.is_some()), result.map(|()| file))
    });
    attempts.min_by_key(|(doubt, _)| *doubt).map_or(Err(Error::Version(stated)), |(_, file)| file)
}

fn is_sane(histogram: &Histogram<'_>) -> bool {
    let mut name = histogram.unit.iter().take_while(|&&byte| byte != 0);
    name.clone().count() >= 4 && name.all(|byte| (b' '..=b'~').contains(byte))
}

fn records<'a>(
    bytes: &'a [u8],
    fields: Fields,
    version: u32,
    file: &mut File<'a>,
) -> Result<(), Error> {
    let Some(mut rest) = bytes.get(HEADER_BYTES..) else {
        file.missing = Some(Missing::Record { offset: 0 });
        return Ok(());
    };
    while let Some((&tag, body)) = rest.split_first() {
        let offset = bytes.len() - rest.len();
        let damaged = |cause| Err(Error::Record { offset, cause });
        let after = match tag {
            HISTOGRAM => match histogram(body, fields, bytes.len()) {
                Ok((_, histogram)) if histogram.high < histogram.low => {
                    // Kept as evidence of the address size; the file is refused all the same.
                    file.histograms.push(histogram);
                    return damaged("a histogram that ends before it begins");
                }
                parsed => parsed.map(|(after, histogram)| {
                    file.missing = histogram.missing();
                    file.histograms.push(histogram);
                    after
                }),
            },
            ARC => arc(body, fields).map(|(after, arc)| {
                file.arcs.push(arc);
                after
            }),
            BLOCKS if version == 0 => {
                return damaged("a block record of version 0, whose layout is not known,");
            }
            BLOCKS => blocks(body, fields, &mut file.blocks).map(|(after, ())| after),
            _ => return damaged("an unknown record tag"),
        };
        let Ok(after) = after else {
            file.missing = Some(Missing::Record { offset });
            break;
        };
        rest = after;
    }
    Ok(())
}

fn histogram(input: &[u8], fields: Fields, file_length: usize) -> Parsed<'_, Histogram<'_>> {
    let (address, word) = (|input| fields.address(input), |input| fields.u32(input));
    let (rest, (low, high, bin_count, rate, unit, _letter)) =
        (address, address, word, word, take(UNIT_BYTES), take(1usize)).parse(input)?;
    let bins_offset = file_length - rest.len();
    let (bins, rest) = rest.split_at(rest.len().min((bin_count as usize).saturating_mul(2)));
    let order = fields.order;
    Ok((rest, Histogram { low, high, bin_count, rate, unit, bins, bins_offset, order }))
}

fn arc(input: &[u8], fields: Fields) -> Parsed<'_, CallArc> {
    let address = |input| fields.address(input);
    let (rest, (caller, callee, count)) = (address, address, |i| fields.u32(i)).parse(input)?;
    Ok((rest, CallArc { caller, callee, count: count.into() }))
}

fn blocks<'a>(input: &'a [u8], fields: Fields, blocks: &mut Vec<Block>) -> Parsed<'a, ()> {
    let (mut rest, stated) = fields.u32(input)?;
    let number = |input| fields.address(input);
    for _ in 0..stated {
        let (after, (address, count)) = (number, number).parse(rest)?;
        blocks.push(Block { address, count });
        rest = after;
    }
    Ok((rest, ()))
}
