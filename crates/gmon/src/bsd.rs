//! Reads the two BSD layouts: a header, one histogram, then arcs to the end.

use nom::Parser;

use crate::fields::{Fields, Parsed};
use crate::{CallArc, Error, File, Histogram, Layout, Missing, Width, unit};

const VERSION_44: u32 = 0x0005_1879;

struct Header {
    fields: Fields,
    layout: Layout,
    low: u64,
    high: u64,
    /// The size of the header and the bins together.
    end: usize,
    rate: u32,
}

pub(crate) fn parse(bytes: &[u8]) -> Result<File<'_>, Error> {
    let headers = Fields::all().filter_map(|fields| Some(header(bytes, fields).ok()?.1));
    let best = headers.filter_map(|header| Some((header.doubt(bytes.len())?, header)));
    let (_, header) = best.min_by_key(|(doubt, _)| *doubt).ok_or(Error::NotGmon(bytes.len()))?;
    let (start, fields) = (header.length(), header.fields);
    let histogram = Histogram {
        low: header.low,
        high: header.high,
        bin_count: ((header.end - start) / 2) as u32,
        rate: header.rate,
        unit: unit::SECONDS,
        bins: bytes.get(start..header.end.min(bytes.len())).unwrap_or_default(),
        bins_offset: start,
        order: fields.order,
    };
    let mut file = File::empty(header.layout, fields);
    file.missing = histogram.missing();
    file.histograms.push(histogram);
    let mut rest = bytes.get(header.end..).unwrap_or_default();
    let number = |input| fields.address(input);
    while let Ok((after, (caller, callee, count))) = (number, number, number).parse(rest) {
        file.arcs.push(CallArc { caller, callee, count });
        rest = after;
    }
    if !rest.is_empty() {
        file.missing = Some(Missing::Record { offset: bytes.len() - rest.len() });
    }
    Ok(file)
}

fn header(input: &[u8], fields: Fields) -> Parsed<'_, Header> {
    let (address, word) = (|input| fields.address(input), |input| fields.u32(input));
    let (rest, (low, high, end)) = (address, address, word).parse(input)?;
    // The three spare words after the rate are uninitialised memory, and are never looked at.
    let (layout, rate) = match word(rest) {
        Ok((after, VERSION_44)) => (Layout::Bsd44, word(after).map_or(0, |(_, rate)| rate)),
        _ => (Layout::OldBsd, 0),
    };
    Ok((rest, Header { fields, layout, low, high, end: end as usize, rate }))
}

impl Header {
    fn length(&self) -> usize {
        2 * self.fields.width.bytes() + if self.layout == Layout::Bsd44 { 24 } else { 4 }
    }

    /// How unlikely this reading is, or `None` if it is impossible.
    ///
    /// The old layout has no signature, so its numbers must make sense as a histogram.
    fn doubt(&self, file_length: usize) -> Option<(u8, Width)> {
        let span = self.high.checked_sub(self.low)?;
        let bins = self.end.checked_sub(self.length())? as u64 / 2;
        if self.layout == Layout::Bsd44 {
            return Some((0, self.fields.width));
        }
        let bin_size = span.checked_add(bins / 2)?.checked_div(bins).filter(|&size| size > 0)?;
        let even = bin_size.is_power_of_two()
            && span.abs_diff(bin_size.saturating_mul(bins)) <= bin_size.saturating_mul(8);
        let arcs = file_length.checked_sub(self.end);
        let whole = arcs.is_some_and(|arcs| arcs % (3 * self.fields.width.bytes()) == 0);
        let doubt = match (even, whole) {
            (true, true) => 1,
            (false, true) if bin_size <= 64 => 2,
            (true, false) if bin_size <= 256 => 3,
            _ => return None,
        };
        Some((doubt, self.fields.width))
    }
}
