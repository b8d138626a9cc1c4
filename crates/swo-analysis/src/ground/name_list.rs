//! Lists of names that users write: a number and a name on each line.

use std::collections::BTreeMap;

/// A line of a list of names that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}; write {form}, a space and a name, once for each")]
#[non_exhaustive]
pub struct NamesError {
    /// Counted from 1.
    pub line: usize,
    cause: &'static str,
    form: &'static str,
}

/// Reads lines of `NUMBER NAME`, in which `#` starts a comment. `number` is given the first word in
/// lower case. `lack` says that it is wrong, and `form` what it should be.
pub(crate) fn parse<N: Ord>(
    text: &str,
    number: impl Fn(&str) -> Option<N>,
    [lack, form]: [&'static str; 2],
) -> Result<BTreeMap<N, String>, NamesError> {
    let is_separator = |c: char| c.is_whitespace() || ",;:=\"".contains(c);
    let mut names = BTreeMap::new();
    for (line, text) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
        let comment =
            text.match_indices('#').find(|&(at, _)| text[..at].ends_with(char::is_whitespace));
        let text = comment.map_or(text, |(at, _)| &text[..at]);
        let text = text.trim_matches(|c| is_separator(c) || c == '\x1a');
        if text.is_empty() || text.starts_with('#') {
            continue;
        }
        let wrong = |cause| NamesError { line, cause, form };
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return Err(wrong("not UTF-8, in which the file must be saved"));
        }
        let (word, name) = text.split_once(is_separator).ok_or(wrong("no name"))?;
        let key = number(&word.to_lowercase()).ok_or(wrong(lack))?;
        let name = name.trim_start_matches(is_separator);
        if names.insert(key, name.to_owned()).is_some_and(|earlier| earlier != name) {
            return Err(wrong("a second name for one number"));
        }
    }
    Ok(names)
}
