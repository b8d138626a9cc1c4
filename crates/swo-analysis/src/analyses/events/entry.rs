//! One thing that happened.

use strum::{EnumDiscriminants, IntoStaticStr, VariantArray};
use swo::{ExceptionNumber, Sample};

use crate::analyses::data::Access;
use crate::firmware::defmt::Message;
use crate::stream::{Cause, Run};

impl Kind {
    /// All but samples and returns, which are many and say little.
    pub const USUAL: &[Self] = &[
        Self::Enter,
        Self::Exit,
        Self::Text,
        Self::Data,
        Self::Tag,
        Self::Thread,
        Self::Gap,
        Self::Reset,
    ];

    /// Every kind.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied()
    }

    /// A name that scripts can rely on.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// What happened.
#[derive(Clone, Debug, PartialEq, Eq, EnumDiscriminants)]
#[strum_discriminants(
    name(Kind),
    doc = "The kinds of [`What`].",
    derive(IntoStaticStr, VariantArray)
)]
#[strum_discriminants(strum(serialize_all = "lowercase"), non_exhaustive)]
#[non_exhaustive]
pub enum What {
    /// A handler was entered.
    #[non_exhaustive]
    Enter {
        /// Which.
        number: ExceptionNumber,
        /// The handler that ran right up to this entry, and kept it waiting.
        behind: Option<ExceptionNumber>,
    },
    /// A handler was left.
    #[non_exhaustive]
    Exit {
        /// Which.
        number: ExceptionNumber,
        /// Its run, if all of that was seen.
        run: Option<Run>,
    },
    /// The core went back to what had been interrupted.
    #[non_exhaustive]
    Return {
        /// To what.
        number: ExceptionNumber,
    },
    /// A console line began.
    #[non_exhaustive]
    Text {
        /// Its stimulus port.
        port: u8,
        /// The line, without its CR LF.
        bytes: Vec<u8>,
        /// Its parts, if it is a defmt message.
        message: Option<Box<Message>>,
    },
    /// A watched variable was accessed.
    Data(Access),
    /// The firmware's current activity changed.
    #[non_exhaustive]
    Tag {
        /// To this tag.
        tag: u8,
        /// It is entered, not resumed.
        entered: bool,
    },
    /// The kernel switched to another thread.
    #[non_exhaustive]
    Thread {
        /// Where its control block lies.
        address: u32,
        /// The name that the stream has given it so far.
        name: Option<String>,
        /// The cycles since it became ready to run, if the stream tells.
        waited: Option<u64>,
    },
    /// The PC was sampled.
    Sample(Sample),
    /// Packets are missing.
    #[non_exhaustive]
    Gap {
        /// The target dropped them.
        overflow: bool,
        /// Why they are missing.
        cause: Cause,
    },
    /// The target has been reset, here or since the last exception packet. That is a gap too.
    Reset,
}

impl What {
    /// Its kind.
    #[inline]
    pub fn kind(&self) -> Kind {
        self.into()
    }
}

/// One line of the story.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// When, in cycles, if that is known.
    pub time: Option<u64>,
    /// How many handlers are open around it.
    pub depth: u16,
    /// What happened.
    pub what: What,
    /// It happened before the window, and had not ended when that began.
    pub is_open: bool,
}
