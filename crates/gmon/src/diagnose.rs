//! Answers "my gmon.out looks like all zeros".

use std::fmt;

use crate::{File, Missing};

/// Something worth knowing about a file. It prints with what to check next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finding {
    /// The file is cut.
    Truncated(Missing),
    /// Most bins are zero, which is normal.
    Sparse {
        /// Bins with samples.
        used: u64,
        /// Bins in the file.
        bins: u64,
        /// Where the first bin with samples stands in the file.
        first_offset: usize,
    },
    /// The file is whole, and every bin is zero.
    NoSamples,
    /// The file is whole, and has no call arcs.
    NoArcs,
}

impl Finding {
    /// A name that scripts can rely on.
    pub const fn code(&self) -> &'static str {
        match self {
            Self::Truncated(_) => "truncated",
            Self::Sparse { .. } => "sparse",
            Self::NoSamples => "no-samples",
            Self::NoArcs => "no-arcs",
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const REST: &str =
            "nothing is known about the rest. Copy the whole file, and compare sizes.";
        match self {
            Self::Truncated(Missing::Bins { present, stated }) => {
                write!(f, "Only {present} of {stated} bins are here; {REST}")
            }
            Self::Truncated(Missing::Record { offset }) => {
                write!(f, "The file ends inside the record at offset {offset}; {REST}")
            }
            Self::Sparse { used, bins, first_offset } => write!(
                f,
                "{used} of {bins} bins hold samples. Mostly zeros is normal, since most code is \
                 never hit. Look at file offset {first_offset} ({first_offset:#x}) for the first."
            ),
            Self::NoSamples => f.write_str(
                "No bin holds a sample. Check that the sampling timer fires, that the work runs \
                 between start and stop, and that its code lies in the range. -pg is not the cause.",
            ),
            Self::NoArcs => f.write_str(
                "There are no call arcs, but the flat profile is still valid. For a call graph, \
                 check -pg, the mcount stub, and that the heap can hold the arc table. A profile \
                 made from PC samples alone never has arcs.",
            ),
        }
    }
}

impl File<'_> {
    /// Scans every bin. A cut file is never said to lack samples or arcs: they may be in the rest.
    pub fn findings(&self) -> Vec<Finding> {
        let bins =
            self.histograms.iter().map(|histogram| u64::from(histogram.bins_present())).sum();
        let (used, whole) = (self.bins().count() as u64, self.missing.is_none());
        let first = self.bins().next().filter(|_| 2 * used < bins);
        [
            self.missing.map(Finding::Truncated),
            first.map(|first| Finding::Sparse { used, bins, first_offset: first.offset }),
            (whole && used == 0).then_some(Finding::NoSamples),
            (whole && self.arcs.is_empty()).then_some(Finding::NoArcs),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}
