//! From the text of a project file to its settings.

use toml::de::{DeTable, DeValue};

pub(super) const BACKSLASHES: &str =
    r#"between double quotes \ begins an escape, so write paths with / or in 'single quotes'"#;

const MOST_MARKS: usize = 16_384;

/// One `key = value`.
pub(super) struct Setting {
    /// The command whose table it is in. Empty at the top.
    pub(super) table: Vec<String>,
    /// `None` for the table's own heading.
    pub(super) key: Option<String>,
    pub(super) value: Value,
    pub(super) line: usize,
}

pub(super) enum Value {
    Switch(bool),
    /// As each would be typed after the flag.
    Words(Vec<String>),
}

/// What is wrong with a line.
pub(super) struct Fault {
    pub(super) line: usize,
    pub(super) cause: String,
}

impl Setting {
    pub(super) fn fault(&self, cause: impl Into<String>) -> Fault {
        Fault { line: self.line, cause: cause.into() }
    }
}

/// Where each newline is.
struct Newlines(Vec<usize>);

impl Newlines {
    fn line_at(&self, offset: usize) -> usize {
        1 + self.0.partition_point(|&newline| newline < offset)
    }
}

/// The settings, in the order of their lines.
pub(super) fn parse(text: &str) -> Result<Vec<Setting>, Fault> {
    let newlines = Newlines(text.match_indices('\n').map(|(offset, _)| offset).collect());
    // The parser keeps much for each of these, and for each line.
    let mut marks = text.match_indices([',', '.', '=', '[', '{', '\n']);
    if let Some((offset, _)) = marks.nth(MOST_MARKS) {
        let cause =
            format!("there are over {MOST_MARKS} lines, keys and values; is it the right file?");
        return Err(Fault { line: newlines.line_at(offset), cause });
    }
    let top = DeTable::parse(text).map_err(|error| {
        let line = newlines.line_at(error.span().map_or(0, |span| span.start));
        let has_backslash = text.lines().nth(line - 1).is_some_and(|line| line.contains('\\'));
        let remedy = if has_backslash {
            BACKSLASHES
        } else {
            r#"write each key and table once, in lines such as clock = "168M""#
        };
        Fault { line, cause: format!("{}; {remedy}", error.message()) }
    })?;
    let mut settings = Vec::new();
    gather(&newlines, top.get_ref(), &[], &mut settings)?;
    settings.sort_by_key(|setting| setting.line);
    Ok(settings)
}

fn gather(
    newlines: &Newlines,
    table: &DeTable<'_>,
    names: &[String],
    settings: &mut Vec<Setting>,
) -> Result<(), Fault> {
    for (key, value) in table {
        let line = newlines.line_at(key.span().start);
        let key = key.get_ref().to_string();
        let words = match value.get_ref() {
            DeValue::Table(inner) => {
                let table = [names, &[key]].concat();
                settings.push(Setting {
                    table: table.clone(),
                    key: None,
                    value: Value::Switch(false),
                    line,
                });
                gather(newlines, inner, &table, settings)?;
                continue;
            }
            DeValue::Boolean(is_on) => Some(Value::Switch(*is_on)),
            DeValue::Array(items) => items
                .iter()
                .map(|item| word(item.get_ref()))
                .collect::<Option<_>>()
                .map(Value::Words),
            single => word(single).map(|word| Value::Words(vec![word])),
        };
        let cause = || format!("`{key}` must be text, a number, true, false, or a list of texts");
        let value = words.ok_or_else(|| Fault { line, cause: cause() })?;
        if matches!(&value, Value::Words(words) if words.concat().contains(char::REPLACEMENT_CHARACTER))
        {
            return Err(Fault { line, cause: "this is not UTF-8; save the file as UTF-8".into() });
        }
        settings.push(Setting { table: names.into(), key: Some(key), value, line });
    }
    Ok(())
}

fn word(value: &DeValue<'_>) -> Option<String> {
    match value {
        DeValue::String(text) => Some(text.to_string()),
        DeValue::Integer(number) => Some(number.to_string()),
        DeValue::Float(number) => Some(number.to_string()),
        _ => None,
    }
}
