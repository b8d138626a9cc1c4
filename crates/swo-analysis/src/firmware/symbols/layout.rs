//! Which addresses hold code, constants and variables, and what the code's section is called.

use std::ops::Range;

use object::{Object, ObjectSection, ObjectSymbol, SectionKind};

use super::ranges::RangeMap;
use super::table::{Symbol, Table};

/// What the ELF file puts at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Code,
    Constants,
    Variables,
}

pub(super) struct Layout {
    sections: RangeMap<Content>,
    /// Constants often lie in the code's section, where only symbols show them.
    data: RangeMap<()>,
    /// What mapping symbols mark as Thumb code. Without those, constants cannot be told from code.
    thumb: RangeMap<()>,
    /// The address and the bytes of each section that the program does not change.
    constants: Vec<(u64, Box<[u8]>)>,
    /// The largest section of code, unless some section is called `.text`.
    pub(super) text_substitute: Option<String>,
}

impl Layout {
    /// `size` is that of the whole file, and its symbols are `listed_in` that one or another.
    pub(super) fn read(
        file: &object::File<'_>,
        listed_in: &object::File<'_>,
        size: usize,
        table: &Table,
    ) -> Self {
        let sections = file.sections().filter_map(|section| {
            let content = match section.kind() {
                SectionKind::Text => Content::Code,
                SectionKind::ReadOnlyData => Content::Constants,
                SectionKind::Data | SectionKind::UninitializedData => Content::Variables,
                _ => return None,
            };
            Some((section.address()..section.address().saturating_add(section.size()), content))
        });
        let variables = table.all_variables().iter().map(Symbol::range);
        let [marked_data, thumb] = marked(file, listed_in, table);
        let data = variables.chain(marked_data).map(|range| (range, ()));
        let constants = file.sections().filter_map(|section| {
            use SectionKind::{ReadOnlyData, ReadOnlyString, Text};
            let is_constant = matches!(section.kind(), Text | ReadOnlyData | ReadOnlyString);
            // Code that is copied to RAM may lie among the variables.
            let range = section.address()..section.address().saturating_add(section.size());
            let has_code =
                section.kind() == SectionKind::Data && table.functions_in(range).next().is_some();
            Some((section.address(), section.data().ok().filter(|_| is_constant || has_code)?))
        });
        // The sections of a damaged file may all claim the same bytes.
        let mut room = size;
        let constants = constants.map_while(|(address, bytes)| {
            room = room.checked_sub(bytes.len())?;
            Some((address, bytes.into()))
        });
        Self {
            constants: constants.collect(),
            sections: sections.collect(),
            data: data.collect(),
            thumb: thumb.into_iter().map(|range| (range, ())).collect(),
            text_substitute: text_substitute(file),
        }
    }

    pub(super) fn constants_from(&self, address: u64) -> Option<&[u8]> {
        self.constants.iter().find_map(|(start, bytes)| {
            let offset = usize::try_from(address.checked_sub(*start)?).ok()?;
            bytes.get(offset..).filter(|rest| !rest.is_empty())
        })
    }

    /// The address and the bytes of each section that holds a function.
    pub(super) fn code<'a>(&'a self, table: &'a Table) -> impl Iterator<Item = (u64, &'a [u8])> {
        let has_function = |&(start, bytes): &(u64, &[u8])| {
            table.functions_in(start..start.saturating_add(bytes.len() as u64)).next().is_some()
        };
        self.constants.iter().map(|(start, bytes)| (*start, &bytes[..])).filter(has_function)
    }

    /// `None` outside the sections that the program occupies.
    pub(super) fn content(&self, address: u64) -> Option<Content> {
        match *self.sections.get(address)? {
            Content::Code if self.data.get(address).is_some() => Some(Content::Constants),
            content => Some(content),
        }
    }

    pub(super) fn is_marked_as_thumb(&self, address: u64) -> bool {
        self.content(address) == Some(Content::Code) && self.thumb.get(address).is_some()
    }
}

/// What Arm's mapping symbols mark as data, from each `$d` to the next code, and as Thumb code with
/// such data in it.
fn marked(
    file: &object::File<'_>,
    listed_in: &object::File<'_>,
    table: &Table,
) -> [Vec<Range<u64>>; 2] {
    let (mut data, mut thumb) = (Vec::new(), Vec::new());
    let mut data_ends: Vec<u64> =
        table.functions_in(0..u64::MAX).map(|code| code.address).collect();
    let mut thumb_ends = Vec::new();
    for symbol in listed_in.symbols() {
        let section = symbol.section_index().and_then(|index| file.section_by_index(index).ok());
        let Some(section) = section.filter(|s| s.kind() == SectionKind::Text) else { continue };
        let section_end = section.address().saturating_add(section.size());
        let address = symbol.address();
        match symbol.name().unwrap_or_default().split('.').next() {
            Some("$d") => {
                data.push(address);
                data_ends.push(section_end);
            }
            Some("$t") => {
                thumb.push(address & !1);
                thumb_ends.push(section_end);
                data_ends.push(address);
            }
            Some("$a" | "$x") => {
                thumb_ends.push(address);
                data_ends.push(address);
            }
            _ => {}
        }
    }
    [(data, data_ends), (thumb, thumb_ends)].map(|(starts, mut ends)| {
        ends.sort_unstable();
        let range = |start| Some(start..*ends.get(ends.partition_point(|&end| end < start))?);
        starts.into_iter().filter_map(range).collect()
    })
}

fn text_substitute(file: &object::File<'_>) -> Option<String> {
    if file.section_by_name(".text").is_some() {
        return None;
    }
    let code = file.sections().filter(|section| section.kind() == SectionKind::Text);
    let largest = code.max_by_key(|section| section.size())?;
    largest.name().ok().map(String::from)
}
