//! Plain values that every floor uses. They know nothing of firmware or of streams.

pub(crate) mod amount;
pub mod caveat;
pub mod files;
pub(crate) mod name_list;
pub(crate) mod spread;
pub(crate) mod value;
pub mod words;
