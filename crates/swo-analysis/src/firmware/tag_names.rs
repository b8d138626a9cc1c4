//! What users call their tags.

use std::collections::BTreeMap;
use std::str::FromStr;

use crate::ground::name_list::{self, NamesError};
use crate::ground::parse_number;

/// How many tags there are.
pub(crate) const TAGS: usize = 128;

/// Names for tags. They parse from lines of `NUMBER NAME`; `#` starts a comment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Names(BTreeMap<u8, String>);

impl FromStr for Names {
    type Err = NamesError;

    fn from_str(text: &str) -> Result<Self, NamesError> {
        let tag =
            |word: &str| parse_number(word).filter(|&tag| tag < TAGS as u64).map(|tag| tag as u8);
        name_list::parse(text, tag, ["no tag number", "a tag from 0 to 127"]).map(Self)
    }
}

impl Names {
    /// The tag that has been given this name.
    pub(crate) fn find(&self, name: &str) -> Option<u8> {
        self.0.iter().find(|(_, it)| *it == name).map(|(&tag, _)| tag)
    }

    /// The tag's name, or `tag N`.
    pub fn name(&self, tag: u8) -> String {
        self.0.get(&tag).cloned().unwrap_or_else(|| format!("tag {tag}"))
    }
}
