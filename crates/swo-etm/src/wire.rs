//! The names of header values and fields, for the parser and the encoder.

/// The most bytes of any packet but an A-sync.
pub(crate) const LONGEST: usize = 10;
/// In most bytes of a branch or a timestamp: another byte follows.
pub(crate) const MORE: u8 = 0x80;

pub(crate) mod header {
    pub(crate) const I_SYNC: u8 = 0x08;
    pub(crate) const TRIGGER: u8 = 0x0c;
    pub(crate) const TIMESTAMP: u8 = 0x42;
    pub(crate) const TIMESTAMP_NEW_CLOCK: u8 = 0x46;
    pub(crate) const IGNORE: u8 = 0x66;
    pub(crate) const EXCEPTION_EXIT: u8 = 0x76;
    /// The bit that makes a header a branch.
    pub(crate) const BRANCH: u8 = 0x01;
}

pub(crate) mod a_sync {
    /// At least this many zeros come before its end.
    pub(crate) const ZEROS: u64 = 5;
    pub(crate) const END: u8 = 0x80;
}

/// `1Neeee00` is e executed instructions and then N skipped ones. `1000xy10` is two of either kind.
pub(crate) mod atoms {
    pub(crate) const RUN_MASK: u8 = 0x83;
    pub(crate) const RUN: u8 = 0x80;
    pub(crate) const ENDS_IN_SKIP: u8 = 0x40;
    pub(crate) const COUNT_SHIFT: u8 = 2;
    pub(crate) const LONGEST_RUN: u8 = 15;
    pub(crate) const PAIR_MASK: u8 = 0xf3;
    pub(crate) const PAIR: u8 = 0x82;
    pub(crate) const FIRST_SKIPPED: u8 = 0x08;
    pub(crate) const SECOND_SKIPPED: u8 = 0x04;
}

/// The byte after an I-sync's header.
pub(crate) mod info {
    /// Of these bits only the lowest is set. The others announce forms that these cores lack.
    pub(crate) const FIXED_MASK: u8 = 0x91;
    pub(crate) const FIXED: u8 = 0x01;
    pub(crate) const REASON_SHIFT: u8 = 5;
}

pub(crate) mod branch {
    /// How many low bits of the address a branch of one to five bytes replaces.
    pub(crate) const WIDTHS: [u32; 5] = [7, 13, 20, 27, 32];
    /// In the last address byte, unless that is the header: exception bytes follow.
    pub(crate) const EXCEPTION: u8 = 0x40;
    /// The fifth byte says that the code is Thumb.
    pub(crate) const STATE_MASK: u8 = 0xb0;
    pub(crate) const THUMB: u8 = 0x10;
    /// In the first exception byte.
    pub(crate) const CANCEL: u8 = 0x20;
    /// In the second: it belongs to data trace, and has no part of the code.
    pub(crate) const RESUME: u8 = 0x40;
    /// The exception's number for each of the first codes. Later codes are the number itself.
    pub(crate) const NUMBERS: [u16; 24] =
        [0, 17, 18, 19, 20, 21, 22, 23, 16, 6, 2, 11, 12, 4, 14, 15, 8, 1, 10, 3, 9, 5, 7, 13];
}
