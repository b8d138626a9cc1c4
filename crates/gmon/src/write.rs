//! Writes the GNU layout.

use bytes::BufMut;

use crate::fields::Fields;
use crate::ranges::{self, BIN_MAX, Range};
use crate::{Error, Profile, gnu, unit};

/// A count too large for its field is spread over at most this many records.
const MOST_PARTS: u64 = 256;

/// A file, and what it could not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// The file.
    pub bytes: Vec<u8>,
    /// Samples at the last two addresses or beyond, which no histogram can cover. A halted
    /// Cortex-M reads as `0xFFFFFFFF`.
    pub unaddressable: u64,
    /// Isolated samples left out to keep the file to 4,000 ranges and 8 MiB of bins, and samples
    /// past the 2^32 - 1 that gprof can count at one address.
    pub left_out: u64,
}

impl Profile {
    /// A GNU gmon.out with 2-byte bins.
    ///
    /// Without a rate its unit is `samples`. A rate that is not near a whole number of Hz is
    /// stated in `minutes`, `hours` or `days`.
    ///
    /// # Errors
    /// If the rate, or the address or count of an arc or block, cannot be stored.
    pub fn write(&self) -> Result<Written, Error> {
        let fields = Fields { width: self.width, order: self.order };
        let unit = unit::from_hertz(self.rate)?;
        let mut out = gnu::SIGNATURE.to_vec();
        fields.put(&mut out, 1, 4);
        out.resize(gnu::HEADER_BYTES, 0);

        let addressable = |&(address, _): &(u64, u64)| address < self.width.largest() - 1;
        let (samples, beyond) =
            self.samples().split_at(self.samples().partition_point(addressable));
        let mut plan = ranges::plan(samples);
        if plan.is_empty() {
            // gprof refuses a file with no histogram.
            plan.push(&[(0, 0)]);
        }
        let mut left_out = ranges::total(samples);
        for range in plan {
            for round in 0..ranges::repeats(range) {
                left_out = left_out.saturating_sub(histogram(&mut out, fields, unit, range, round));
            }
        }
        self.write_arcs(&mut out, fields)?;
        self.write_blocks(&mut out, fields)?;
        Ok(Written { bytes: out, unaddressable: ranges::total(beyond), left_out })
    }

    /// Cutting an address to the width would credit its count to other code.
    fn check_address(&self, address: u64) -> Result<(), Error> {
        if address > self.width.largest() { Err(Error::Address(address)) } else { Ok(()) }
    }

    fn write_arcs(&self, out: &mut Vec<u8>, fields: Fields) -> Result<(), Error> {
        for arc in &self.arcs {
            self.check_address(arc.caller)?;
            self.check_address(arc.callee)?;
            for part in parts(arc.count, u32::MAX.into()).ok_or(Error::Count(arc.caller))? {
                out.put_u8(gnu::ARC);
                fields.put_address(out, arc.caller);
                fields.put_address(out, arc.callee);
                fields.put(out, part, 4);
            }
        }
        Ok(())
    }

    fn write_blocks(&self, out: &mut Vec<u8>, fields: Fields) -> Result<(), Error> {
        let mut entries = Vec::new();
        for block in &self.blocks {
            self.check_address(block.address)?;
            let parts =
                parts(block.count, self.width.largest()).ok_or(Error::Count(block.address))?;
            entries.extend(parts.map(|part| [block.address, part]));
        }
        for record in entries.chunks(u32::MAX as usize) {
            out.put_u8(gnu::BLOCKS);
            fields.put(out, record.len() as u64, 4);
            record.iter().flatten().for_each(|&number| fields.put_address(out, number));
        }
        Ok(())
    }
}

/// `count` as numbers of at most `largest`.
fn parts(count: u64, largest: u64) -> Option<impl Iterator<Item = u64>> {
    let needed = count.div_ceil(largest).max(1);
    (needed <= MOST_PARTS)
        .then(|| (0..needed).map(move |part| (count - part * largest).min(largest)))
}

/// Writes what is left of `range` after `round` earlier records, and returns its samples.
fn histogram(
    out: &mut Vec<u8>,
    fields: Fields,
    (rate, name, letter): (u32, &str, u8),
    range: Range<'_>,
    round: u64,
) -> u64 {
    let (low, high) = ranges::bounds(range);
    out.put_u8(gnu::HISTOGRAM);
    fields.put_address(out, low);
    fields.put_address(out, high);
    fields.put(out, (high - low) / 2, 4);
    fields.put(out, rate.into(), 4);
    out.put_slice(name.as_bytes());
    out.put_bytes(0, gnu::UNIT_BYTES - name.len());
    out.put_u8(letter);
    let (start, mut written) = (out.len(), 0);
    for &(address, count) in range {
        let part = count.saturating_sub(round * BIN_MAX).min(BIN_MAX);
        out.resize(start + (address - low) as usize, 0);
        fields.put(out, part, 2);
        written += part;
    }
    written
}
