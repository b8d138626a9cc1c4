//! Lists of names that users write: a number and a name on each line.

use std::collections::BTreeMap;

/// Reads lines of `NUMBER NAME`, in which `#` starts a comment. `number` is given the first word in
/// lower case.
///
/// An error is a line's number and its fault: `no_number`, `second_name`, or that it has no name.
pub(crate) fn parse<N: Ord>(
    text: &str,
    number: impl Fn(&str) -> Option<N>,
    [no_number, second_name]: [&'static str; 2],
) -> Result<BTreeMap<N, String>, (usize, &'static str)> {
    let is_separator = |c: char| c.is_whitespace() || ",;:=\"".contains(c);
    let mut names = BTreeMap::new();
    for (line, text) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
        let text = text.split_once(" #").map_or(text, |(text, _)| text);
        let text = text.trim_matches(|c| is_separator(c) || c == '\x1a');
        if text.is_empty() || text.starts_with('#') {
            continue;
        }
        let (word, name) = text.split_once(is_separator).ok_or((line, "no name"))?;
        let key = number(&word.to_lowercase()).ok_or((line, no_number))?;
        let name = name.trim_start_matches(is_separator);
        if names.insert(key, name.to_owned()).is_some_and(|earlier| earlier != name) {
            return Err((line, second_name));
        }
    }
    Ok(names)
}
