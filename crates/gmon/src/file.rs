//! A gmon.out as it is on disk.

use std::fmt;

use crate::fields::Fields;
use crate::{ByteOrder, Error, Profile, Width, bsd, gnu, unit};

/// Which of the three formats a file has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// Tagged records after the signature `gmon`.
    Gnu,
    /// 4.4BSD, which NuttX and newlib write.
    Bsd44,
    /// The older BSD header, with no signature and no rate.
    OldBsd,
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Gnu => "GNU",
            Self::Bsd44 => "4.4BSD",
            Self::OldBsd => "old BSD",
        })
    }
}

/// A parsed file. It borrows its bins from the input.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct File<'a> {
    /// Its format.
    pub layout: Layout,
    /// Its address size.
    pub width: Width,
    /// Its byte order.
    pub order: ByteOrder,
    /// Its histograms, in file order. Those with the same range add up.
    pub histograms: Vec<Histogram<'a>>,
    /// Its call arcs.
    pub arcs: Vec<CallArc>,
    /// Its basic-block counts.
    pub blocks: Vec<Block>,
    /// What is missing, if the file is cut.
    pub missing: Option<Missing>,
}

/// Where a cut file ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Missing {
    /// Inside a histogram's bins.
    Bins {
        /// How many are there.
        present: u32,
        /// How many the header states.
        stated: u32,
    },
    /// Inside a header, an arc or a list of blocks.
    Record {
        /// Where that begins.
        offset: usize,
    },
}

/// How often one place called one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallArc {
    /// An address in the caller.
    pub caller: u64,
    /// An address in the callee.
    pub callee: u64,
    /// The number of calls.
    pub count: u64,
}

/// How often one basic block ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Block {
    /// Its address.
    pub address: u64,
    /// The number of runs.
    pub count: u64,
}

/// Sample counts over one range of addresses.
#[derive(Clone, Debug, PartialEq)]
pub struct Histogram<'a> {
    /// Its first address.
    pub low: u64,
    /// The address after its last.
    pub high: u64,
    /// How many bins its header states. They need not divide the range.
    pub bin_count: u32,
    pub(crate) rate: u32,
    pub(crate) unit: &'a [u8],
    pub(crate) bins: &'a [u8],
    pub(crate) bins_offset: usize,
    pub(crate) order: ByteOrder,
}

/// A bin that holds samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bin {
    /// Its first address.
    pub address: u64,
    /// The address after its last.
    pub end: u64,
    /// Its samples.
    pub count: u16,
    /// Where it stands in the file.
    pub offset: usize,
}

impl Histogram<'_> {
    /// Samples a second, if the file states a rate in a unit of time.
    pub fn rate(&self) -> Option<f64> {
        unit::to_hertz(self.rate, self.unit)
    }

    /// How many bytes of code a bin covers. glibc's is not a whole number.
    ///
    /// `None` if there are no bins, or the range ends before it begins.
    pub fn bytes_per_bin(&self) -> Option<f64> {
        let span = self.high.checked_sub(self.low)?;
        (self.bin_count > 0).then(|| span as f64 / f64::from(self.bin_count))
    }

    /// The bins that hold samples, among the first [`bin_count`](Self::bin_count).
    pub fn bins(&self) -> impl Iterator<Item = Bin> + '_ {
        let pairs = self.bins.chunks_exact(2).take(self.bins_present() as usize);
        let counts = pairs.map(|pair| match self.order {
            ByteOrder::Little => u16::from_le_bytes([pair[0], pair[1]]),
            ByteOrder::Big => u16::from_be_bytes([pair[0], pair[1]]),
        });
        counts.enumerate().filter(|&(_, count)| count > 0).map(|(index, count)| Bin {
            address: self.edge(index),
            end: self.edge(index + 1),
            count,
            offset: self.bins_offset + 2 * index,
        })
    }

    /// Where a bin begins. Like gprof, this counts in halfwords.
    fn edge(&self, index: usize) -> u64 {
        let halfwords = u128::from(self.high.saturating_sub(self.low) / 2);
        let before = (halfwords * index as u128).checked_div(self.bin_count.into()).unwrap_or(0);
        (self.low & !1) + 2 * before as u64
    }

    /// A caller may have lowered `bin_count`, and bins past it would lie outside the range.
    pub(crate) fn bins_present(&self) -> u32 {
        self.bin_count.min((self.bins.len() / 2) as u32)
    }

    pub(crate) fn missing(&self) -> Option<Missing> {
        let (present, stated) = (self.bins_present(), self.bin_count);
        (present < stated).then_some(Missing::Bins { present, stated })
    }
}

impl<'a> File<'a> {
    /// Reads `bytes`, working out the layout, address size and byte order.
    ///
    /// A cut file is no error: it yields what is there, and [`File::missing`] says what is not.
    ///
    /// # Errors
    /// If the bytes are no gmon file, or a record is damaged.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        if bytes.starts_with(gnu::SIGNATURE) { gnu::parse(bytes) } else { bsd::parse(bytes) }
    }

    pub(crate) fn empty(layout: Layout, Fields { width, order }: Fields) -> Self {
        Self {
            layout,
            width,
            order,
            histograms: Vec::new(),
            arcs: Vec::new(),
            blocks: Vec::new(),
            missing: None,
        }
    }

    /// Samples a second. As in gprof, the first histogram speaks for all.
    pub fn rate(&self) -> Option<f64> {
        self.histograms.first()?.rate()
    }

    /// The bins of all histograms that hold samples.
    pub fn bins(&self) -> impl Iterator<Item = Bin> + '_ {
        self.histograms.iter().flat_map(Histogram::bins)
    }

    /// The number of samples.
    pub fn samples(&self) -> u64 {
        self.bins().map(|bin| u64::from(bin.count)).sum()
    }

    /// What the file means. The samples of a wide bin go to its first address.
    pub fn profile(&self) -> Profile {
        let samples = self.bins().map(|bin| (bin.address, bin.count.into()));
        let mut profile = Profile::from_samples(samples);
        profile.rate = self.rate();
        profile.width = self.width;
        profile.order = self.order;
        profile.arcs = self.arcs.clone();
        profile.blocks = self.blocks.clone();
        profile
    }
}
