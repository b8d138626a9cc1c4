//! Plain values that every floor uses. They know nothing of firmware or of streams.

pub(crate) mod amount;
pub(crate) mod name_list;
pub(crate) mod spread;
pub(crate) mod value;
pub(crate) mod words;
