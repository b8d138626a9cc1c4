//! What a logger writes before the bytes of a line: a date, a time, a direction or a label.

/// The last three are those of OpenOCD's Tcl port.
const LABELS: [&str; 12] = [
    "rx",
    "recv",
    "received",
    "read",
    "swo",
    "hex",
    "am",
    "pm",
    "utc",
    "type",
    "target_trace",
    "data",
];

fn is_decimal(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `word` can only be a date or a time, such as `2024-03-11`, `12:30:00.123` or `1.5s`.
fn is_date_or_seconds(word: &str) -> bool {
    let word = word.trim_end_matches(['Z', 's', 'm', 'u']).trim_start_matches('+');
    let groups = || word.split(['-', '/', '.', ':', ',', 'T', '_', '+']);
    let has_year = word.matches('-').count() >= 2
        && groups().take(3).filter(|group| group.len() == 4).count() == 1;
    let has_milliseconds = word.contains(':') && groups().next_back().is_some_and(|g| g.len() == 3);
    groups().all(is_decimal) && (word.contains(['.', '/']) || has_year || has_milliseconds)
}

/// Whether `word` is a time such as `12:30:00`. Bytes may have colons between them too.
fn is_time_of_day(word: &str, rest: &str, colons_join_bytes: bool) -> bool {
    let is_part = |group: &str| is_decimal(group) && group.len() <= 2;
    let colons = word.matches(':').count();
    word.split(':').all(is_part)
        && match rest.split_whitespace().next_back() {
            Some(last) => (1..=2).contains(&colons) && !last.contains(':'),
            None => colons == 2 && !colons_join_bytes,
        }
}

/// What follows a count in brackets, such as `[  1234]`. Two digits would be a byte.
fn after_count(text: &str) -> Option<&str> {
    let (count, rest) = text.strip_prefix('[')?.split_once(']')?;
    (count.len() > 2 && is_decimal(count.trim()) && !rest.trim().is_empty()).then_some(rest)
}

/// `line` from its first word that may be bytes.
pub(super) fn strip(line: &str, colons_join_bytes: bool) -> &str {
    let mut stripped = line.trim_start_matches('\x1a');
    // The Tcl port tells of halts and resets between the trace.
    if stripped.starts_with("type target_") && !stripped.starts_with("type target_trace") {
        return "";
    }
    let mut rest = stripped;
    loop {
        rest = rest.trim_start();
        if let Some(after) = after_count(rest) {
            (stripped, rest) = (after, after);
            continue;
        }
        let Some(token) = rest.split_inclusive([' ', '\t', ']', '>']).next() else {
            return stripped;
        };
        rest = &rest[token.len()..];
        let word = token.trim().trim_matches(['[', ']', '(', ')', '<', '>', '-', ':', '|', ',']);
        let is_label = LABELS.iter().any(|label| word.eq_ignore_ascii_case(label))
            || is_date_or_seconds(word)
            || is_time_of_day(word, rest, colons_join_bytes)
            || word.is_empty() && token.contains(['>', '|', '<']);
        if is_label {
            stripped = rest;
        } else if !word.is_empty() {
            return stripped;
        }
    }
}
