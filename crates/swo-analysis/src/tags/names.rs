//! What users call their tags.

use std::collections::BTreeMap;
use std::str::FromStr;

/// How many tags there are.
pub(super) const TAGS: usize = 128;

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
        let is_separator = |c: char| c.is_whitespace() || ",;:=\"".contains(c);
        let mut names = BTreeMap::new();
        for (line, text) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
            let text = text.split_once(" #").map_or(text, |(text, _)| text);
            let text = text.trim_matches(|c| is_separator(c) || c == '\x1a');
            if text.is_empty() || text.starts_with('#') {
                continue;
            }
            let fail = |cause| NamesError { line, cause };
            let (number, name) = text.split_once(is_separator).ok_or(fail("no name"))?;
            let tag = match number.to_lowercase().strip_prefix("0x") {
                Some(digits) => u8::from_str_radix(digits, 16),
                None => number.parse(),
            };
            let tag =
                tag.ok().filter(|&tag| usize::from(tag) < TAGS).ok_or(fail("no tag number"))?;
            let name = name.trim_start_matches(is_separator);
            if names.insert(tag, name.to_owned()).is_some_and(|earlier| earlier != name) {
                return Err(fail("a second name for one tag"));
            }
        }
        Ok(Self(names))
    }
}

impl Names {
    /// The tag's name, or `tag N`.
    pub fn name(&self, tag: u8) -> String {
        self.0.get(&tag).cloned().unwrap_or_else(|| format!("tag {tag}"))
    }
}
