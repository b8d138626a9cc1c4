//! Every threshold of the comparison between readings.
//!
//! A reading is judged by how many bits it takes to describe the bytes. What a reading predicts is
//! cheap, and what it cannot explain costs more than its own eight bits.

/// Costs are counted in sixteenths of a bit.
pub(super) const BIT: u32 = 16;
/// A byte of which nothing is known.
pub(super) const BYTE: u32 = 8 * BIT;

/// Another reading must be this much cheaper than the plain one: far too much for chance.
pub(super) const CLEARLY: u32 = 40 * BIT;

/// TPIU frames have no checksum, so nothing in them outweighs this many bytes of flawless raw ITM.
pub(super) const FLAWLESS: usize = 480;
/// The least that a byte costs if it is no ITM. Otherwise, frames could explain any pattern that
/// repeats every 16 bytes as a few sources that always send the same.
pub(super) const UNKNOWN_BYTE: u32 = 4 * BIT;

/// What a sign of damage costs beside its bytes.
pub(super) const DAMAGE: u32 = 4 * BIT;
/// A run of zeros that is no sync. An idle pin makes them of any length.
pub(super) const ZERO_RUN: u32 = 16 * BIT;
/// A stream may be joined this many bytes before the end of a packet.
pub(super) const CUT_PACKET: usize = 4;

/// Bytes are surely ITM with fewer damaged bytes than one in this many. Real captures have one in
/// a thousand, frames read as ITM at least one in twenty, and plain text one in five.
pub(super) const SOUND_PER_DAMAGED: u32 = 25;
/// The same for a source in frames, where the alternative is ETM and damage may be heavy.
pub(super) const SOURCE_SOUND_PER_DAMAGED: u32 = 12;
/// A lost byte makes an extension packet of most flash addresses, so those count this much less.
pub(super) const EXTENSIONS_PER_DAMAGED: u32 = 4;

/// How much one sighting of a value adds to the belief that it will come again, where a value that
/// has not been seen has 1. A stream uses few headers, but many payload bytes.
pub(super) const HEADER_SIGHTING: u32 = 64;
pub(super) const BYTE_SIGHTING: u32 = 16;

/// A change of source in a TPIU frame, beside its ID. It is this rare in real frames.
pub(super) const SOURCE_CHANGE: u32 = 4 * BIT;
/// A whole frame, so that frames are never free, however well they are predicted.
pub(super) const FRAME: u32 = 2 * BIT;
/// A byte of a sync word or of filler between TPIU frames.
pub(super) const FILLER: u32 = BIT / 4;
/// A byte that no frame can have: padding that is not zero, or data of a reserved source.
pub(super) const IMPOSSIBLE: u32 = 16 * BIT;
/// A chip has no more trace sources than this.
pub(super) const MOST_SOURCES: usize = 6;

/// TPIU frames are judged in blocks of this many bytes, each at its own alignment, because junk or
/// a lost byte may spoil one.
pub(super) const BLOCK: usize = 512;
/// For the same reason, a block counts against frames by no more than this for each byte.
pub(super) const WORST_BLOCK: u32 = BIT / 2;

/// The length of an OFLOW frame, or of a run of zeros between two.
pub(super) const OFLOW_LENGTH: u32 = 6 * BIT;
/// An OFLOW frame that is empty, has an impossible tag, or fails its checksum.
pub(super) const BAD_FRAME: u32 = 16 * BIT;
/// Chance seldom makes a long frame whose codes lead to its end, so this many bytes save a bit.
pub(super) const CHECKED_PER_BIT: u32 = 64;
/// What it saves if bytes are good frames from the first to the last, as a server's first message
/// is. Chance hardly does that, so such frames need only be cheaper, and not clearly so.
pub(super) const ALL_FRAMES: u32 = CLEARLY;
/// With this many bad frames for each good one, a stream is not OFLOW.
pub(super) const BAD_FRAMES_PER_GOOD: i32 = 4;
