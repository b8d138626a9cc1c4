//! What can go wrong.

/// Why a file cannot be read or written, or profiles cannot be merged.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are in none of the layouts.
    #[error(
        "no GNU or BSD gmon header in these {0} bytes; check that the file was copied as binary"
    )]
    NotGmon(usize),
    /// A GNU file of a version that is not known.
    #[error(
        "the header states version {0}, but only 0 and 1 exist; the file is damaged, so copy it again"
    )]
    Version(u32),
    /// A record cannot be read.
    #[error("{cause} at offset {offset}; the file is damaged from there, so copy it again")]
    Record {
        /// Where the record begins.
        offset: usize,
        /// What is wrong with it.
        cause: &'static str,
    },
    /// Samples taken at different rates do not add up.
    #[error("the sampling rates differ ({0} Hz and {1} Hz); rescale one to the other")]
    RatesDiffer(f64, f64),
    /// A profile without a rate cannot be compared with one that has one.
    #[error("only one of the profiles states a sampling rate; make the other again with its rate")]
    RateUnknown,
    /// The rate cannot be stored, or is too far from another to be rescaled.
    #[error("a sampling rate of {0} Hz is out of range; check where it came from")]
    Rate(f64),
    /// A call or block count is too large for the format.
    #[error("the count at {0:#x} is too large for a gmon file; merge fewer runs")]
    Count(u64),
    /// The address of an arc or block does not fit the profile's [`Width`](crate::Width).
    #[error("the address {0:#x} does not fit a 32-bit gmon file; write a 64-bit one")]
    Address(u64),
}
