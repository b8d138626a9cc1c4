//! What users call their tags.

use std::collections::BTreeMap;
use std::str::FromStr;

use crate::ground::name_list;

/// How many tags there are.
pub(crate) const TAGS: usize = 128;

/// Names for tags. They parse from lines of `NUMBER NAME`; `#` starts a comment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Names(BTreeMap<u8, String>);

/// A line of a names file that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}; write a tag from 0 to 127, a space and its name, once for each tag")]
#[non_exhaustive]
pub struct NamesError {
    /// Counted from 1.
    pub line: usize,
    cause: &'static str,
}

impl FromStr for Names {
    type Err = NamesError;

    fn from_str(text: &str) -> Result<Self, NamesError> {
        let tag = |word: &str| {
            let number = match word.strip_prefix("0x") {
                Some(digits) => u8::from_str_radix(digits, 16),
                None => word.parse(),
            };
            number.ok().filter(|&tag| usize::from(tag) < TAGS)
        };
        let names = name_list::parse(text, tag, ["no tag number", "a second name for one tag"]);
        names.map(Self).map_err(|(line, cause)| NamesError { line, cause })
    }
}

impl Names {
    /// The tag's name, or `tag N`.
    pub fn name(&self, tag: u8) -> String {
        self.0.get(&tag).cloned().unwrap_or_else(|| format!("tag {tag}"))
    }
}
