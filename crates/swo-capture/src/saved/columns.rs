//! Which columns of a hex log hold its bytes.
//!
//! The bytes are the words that have the log's usual shape. What stands before them is a prefix,
//! if it is a date or a time, or has one pattern in row after row. What spells them out after them
//! is their characters.

use std::collections::BTreeMap;

use super::hex::{is_separator, prefixed_byte, push_pairs};

/// These change from row to row as numbers do. Any other word, such as `RX`, names a channel.
const CALENDAR: &str =
    "mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec am pm";
/// No date, time and label have more words.
pub(super) const LONGEST_PREFIX: usize = 12;
/// A row with only a prefix has so many digits, as a time does. A message seldom has.
const DIGITS_ALONE: usize = 4;

#[derive(Clone, Default)]
pub(super) struct Columns {
    shape: Shape,
    prefix: Option<Prefix>,
    has_characters: bool,
}

#[derive(Clone)]
struct Prefix {
    words: usize,
    pattern: String,
    /// Then it is taken off even where it looks like a byte, as a count below 100 does.
    is_on_every_row: bool,
}

/// How a word of bytes is written.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Shape {
    /// What stands between its bytes, as in `17:34`.
    joiner: Option<char>,
    /// 0 for `0x17`, whose digits may be one or two.
    length: usize,
}

impl Shape {
    fn of(word: &str) -> Option<Self> {
        let length = if prefixed_byte(word).is_some() { 0 } else { word.len() };
        let joiner = word.chars().find(|&c| is_separator(c));
        push_word(word, &mut Vec::new()).then_some(Self { joiner, length })
    }

    /// The last word of a row may be shorter or longer than the others.
    fn fits(self, word: &str, is_last: bool) -> bool {
        Self::of(word).is_some_and(|it| {
            it == self || is_last && it.joiner.is_none_or(|c| Some(c) == self.joiner)
        })
    }
}

fn push_word(word: &str, bytes: &mut Vec<u8>) -> bool {
    let mut parts = word.split(is_separator).filter(|part| !part.is_empty());
    parts.all(|part| {
        prefixed_byte(part).map(|byte| bytes.push(byte)).is_some() || push_pairs(part, bytes)
    })
}

/// Each word without the punctuation around it, and the text after it.
pub(super) fn words(line: &str) -> impl Iterator<Item = (&str, &str)> + Clone {
    let tokens = line.split_inclusive(|c: char| c.is_whitespace() || "]>,;|".contains(c));
    let all = tokens.scan(line, |rest, token| {
        *rest = &rest[token.len()..];
        Some((token.trim_matches(|c: char| !c.is_alphanumeric()), *rest))
    });
    all.filter(|(word, _)| !word.is_empty())
}

/// Whether `word` is written as a date or a time, such as `24-03-11`, `12:30:00.123` or `1.5s`.
fn is_stamp(word: &str) -> bool {
    let groups =
        word.trim_end_matches(char::is_alphabetic).split(['-', '/', '.', ':', 'T', '_', '+']);
    let is_number = |group: &str| group.parse::<u64>().is_ok();
    let count = groups.clone().count();
    count > 1 && groups.clone().all(is_number) && (count <= 3 || Shape::of(word).is_none())
}

/// The first `count` words of `line`, with `9` for each number.
fn pattern(line: &str, count: usize) -> String {
    let mut pattern = String::new();
    for (word, _) in words(line).take(count) {
        let is_number =
            is_stamp(word) || CALENDAR.split(' ').any(|name| word.eq_ignore_ascii_case(name));
        let word = if is_number { "9" } else { word };
        let mut marks: Vec<_> =
            word.chars().map(|c| if c.is_ascii_digit() { '9' } else { c }).collect();
        marks.dedup_by(|a, b| (*a, *b) == ('9', '9'));
        pattern.extend(marks.into_iter().flat_map(char::to_lowercase).chain([' ']));
    }
    pattern
}

/// Whether `column` is `bytes` shown as characters, as the last column of a dump is.
pub(super) fn shows(column: &str, bytes: &[u8]) -> bool {
    let is_shown = |(&byte, shown): (&u8, char)| match byte {
        b' '..=b'~' => shown.eq_ignore_ascii_case(&byte.into()),
        _ => !shown.is_ascii_alphanumeric(),
    };
    let start = bytes.iter().take_while(|&&byte| byte == b' ').count();
    let end = bytes.iter().rposition(|&byte| byte != b' ').map_or(start, |last| last + 1);
    let bytes = &bytes[start..end];
    column.len() <= char::MAX.len_utf8() * bytes.len()
        && column.chars().count() == bytes.len()
        && bytes.iter().zip(column.chars()).all(is_shown)
}

/// `row` without its column of characters, if it has one.
fn before_characters(row: &str) -> Option<&str> {
    let mut bytes = Vec::new();
    let rests = words(row).map_while(|(word, rest)| {
        let column = rest.trim();
        let fenced =
            column.strip_suffix(['|', '<']).map(|it| it.strip_prefix(['|', '>']).unwrap_or(it));
        let mut readings = [column].into_iter().chain(fenced.map(str::trim));
        let is_bytes = push_word(word, &mut bytes);
        is_bytes
            .then(|| (!column.is_empty() && readings.any(|it| shows(it, &bytes))).then_some(rest))
    });
    let rest = rests.flatten().next()?;
    Some(row[..row.len() - rest.len()].trim_end_matches(['|', '>']))
}

pub(super) fn commonest<T: Ord>(weighed: impl Iterator<Item = (T, usize)>) -> Option<T> {
    let mut totals = BTreeMap::new();
    weighed.for_each(|(key, weight)| *totals.entry(key).or_insert(0) += weight);
    totals.into_iter().max_by_key(|&(_, total)| total).map(|(key, _)| key)
}

impl Columns {
    /// Finds the columns in the first `lines` of a log.
    pub(super) fn find(lines: &[&str]) -> Self {
        let all_words = lines.iter().flat_map(|line| words(line));
        // A time may be longer than the bytes after it, so it counts only where there is nothing else.
        let weight = |word: &str| if is_stamp(word) { 0 } else { word.len() };
        let shapes = all_words.filter_map(|(word, _)| Some((Shape::of(word)?, weight(word))));
        let mut columns = Self { shape: commonest(shapes).unwrap_or_default(), ..Self::default() };
        let rows: Vec<_> = lines.iter().map(|line| columns.after_stamps(line)).collect();
        columns.prefix = columns.find_prefix(&rows);
        let spelled = lines.iter().filter_map(|line| before_characters(columns.after_prefix(line)));
        columns.has_characters = 2 * spelled.count() > lines.len();
        columns
    }

    /// How many words come before the longest run of bytes in `line`, and how long that is.
    fn longest_run(&self, line: &str) -> (usize, usize) {
        let all: Vec<_> = words(line).map(|(word, _)| word).collect();
        let (mut best, mut run) = ((all.len(), 0), (0, 0));
        for (index, word) in all.iter().enumerate() {
            let fits = self.shape.fits(word, index + 1 == all.len());
            run = if fits { (run.0, run.1 + word.len()) } else { (index + 1, 0) };
            best = if run.1 > best.1 { run } else { best };
        }
        best
    }

    fn find_prefix(&self, lines: &[&str]) -> Option<Prefix> {
        let runs: Vec<_> = lines.iter().map(|&line| (line, self.longest_run(line))).collect();
        let prefix_of = |&(line, (count, length)): &(&str, (usize, usize))| {
            let rest = words(line).nth(count.checked_sub(1)?)?.1;
            let text = line[..line.len() - rest.len()].trim();
            let digits = text.matches(|c: char| c.is_ascii_digit()).count();
            let is_source_code = ["=", "{", "#", "//", "/*"].iter().any(|mark| text.contains(mark));
            // Less could be what is left of a byte.
            let is_telling =
                if length == 0 { digits >= DIGITS_ALONE } else { text.len() > 2 || digits == 0 };
            (is_telling && !is_source_code && count <= LONGEST_PREFIX)
                .then(|| (count, pattern(line, count)))
        };
        let usual = commonest(runs.iter().filter_map(|run| Some((prefix_of(run)?, 1 + run.1.1))))?;
        let has_it = |run: &&(&str, _)| prefix_of(run).as_ref() == Some(&usual);
        let mut with_bytes = runs.iter().filter(|(_, (_, length))| *length > 0);
        // Damage does not repeat, and costs nothing before the first byte.
        let is_prefix = runs.iter().filter(has_it).count() > 1
            || with_bytes.clone().take(1).any(|it| has_it(&it));
        let (words, usual) = usual;
        let is_on_every_row = with_bytes.all(|(line, _)| pattern(line, words) == usual);
        let is_on_every_row =
            is_on_every_row && 2 * runs.iter().filter(|it| it.1.0 == words).count() > runs.len();
        // One small number after a label, as in `temp: 25`, is what any console prints.
        let is_reading = |line: &&str| {
            let mut rest = self::words(line).skip(words).map(|(word, _)| word.parse::<u16>());
            rest.next().is_none_or(|number| number.is_ok()) && rest.next().is_none()
        };
        (is_prefix && !lines.iter().all(is_reading)).then_some(Prefix {
            words,
            pattern: usual,
            is_on_every_row,
        })
    }

    fn after_stamps<'a>(&self, line: &'a str) -> &'a str {
        let is_no_bytes = |&(word, rest): &(&str, &str)| {
            is_stamp(word) && !self.shape.fits(word, words(rest).next().is_none())
        };
        let last = words(line).take_while(is_no_bytes).last();
        last.map_or(line, |(_, rest)| rest.trim_start_matches(|c: char| !c.is_alphanumeric()))
    }

    fn after_prefix<'a>(&self, line: &'a str) -> &'a str {
        let line = self.after_stamps(line);
        let Some(prefix) = &self.prefix else { return line };
        let is_it = |(last, _): &(&str, &str)| {
            (prefix.is_on_every_row || !self.shape.fits(last, false))
                && pattern(line, prefix.words) == prefix.pattern
        };
        let rest = words(line).nth(prefix.words - 1).filter(is_it).map(|(_, rest)| rest);
        rest.map_or(line, |rest| rest.trim_start_matches(|c: char| !c.is_alphanumeric()))
    }

    /// The part of `line` that holds bytes.
    pub(super) fn bytes_in<'a>(&self, line: &'a str) -> &'a str {
        let row = self.after_prefix(line);
        self.has_characters.then(|| before_characters(row)).flatten().unwrap_or(row)
    }

    /// Whether `start` is enough of a row to tell its bytes from its other columns.
    pub(super) fn can_split(&self, start: &str) -> bool {
        let prefix_words = self.prefix.as_ref().map_or(0, |prefix| prefix.words);
        !self.has_characters && words(self.after_stamps(start)).count() > prefix_words
    }
}
