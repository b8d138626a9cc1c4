//! Lists of packet kinds and of ports.
//!
//! Case and blanks do not matter, empty items are skipped, and a leading `~` inverts the list.

use std::ops::RangeInclusive;

use anyhow::Result;
use swo::Kind;

use super::{numbers, words};
use crate::failure::usage;

/// Whether the list is inverted, and its items.
pub fn items(text: &str) -> (bool, impl Iterator<Item = String>) {
    let text = text.trim_start();
    let items = text.strip_prefix('~').unwrap_or(text).split(',');
    let items = items.map(|item| item.trim().to_lowercase()).filter(|item| !item.is_empty());
    (text.starts_with('~'), items)
}

#[derive(Clone, Copy)]
pub struct Kinds(u32);

impl Kinds {
    pub const ALL: Self = Self(u32::MAX);

    pub fn parse(text: &str) -> Result<Self, String> {
        let (inverted, items) = items(text);
        let mut bits = 0;
        for item in items {
            bits = words::packets(&item)?.iter().fold(bits, |bits, &kind| bits | 1 << kind as u32);
        }
        Ok(Self(if inverted { !bits } else { bits }))
    }

    #[inline(always)]
    pub fn contains(self, kind: Kind) -> bool {
        self.0 >> kind as u32 & 1 == 1
    }
}

/// Numbers, ranges such as `1-4`, and `all`.
#[derive(Clone)]
pub struct Ports {
    listed: Vec<RangeInclusive<u8>>,
    has_all: bool,
    inverted: bool,
}

fn port_range(item: &str) -> Result<RangeInclusive<u8>, String> {
    let (first, last) = item.split_once('-').unwrap_or((item, item));
    let range = numbers::byte(first)?..=numbers::byte(last)?;
    if range.is_empty() {
        Err(format!("{item:?} runs backwards; put the lower port first"))
    } else {
        Ok(range)
    }
}

impl Ports {
    pub const ALL: Self = Self { listed: Vec::new(), has_all: true, inverted: false };

    pub fn parse(text: &str) -> Result<Self, String> {
        let (inverted, items) = items(text);
        let (all, ranges): (Vec<_>, Vec<_>) = items.partition(|item| item == "all");
        let listed = ranges.iter().map(|item| port_range(item)).collect::<Result<_, _>>()?;
        Ok(Self { listed, has_all: !all.is_empty(), inverted })
    }

    /// The ports that the list stands for, in order.
    pub fn resolve(&self, port_pages: bool) -> Result<Vec<u8>> {
        self.listed.iter().try_for_each(|range| check_port(*range.end(), port_pages))?;
        let is_listed =
            |port: &u8| self.has_all || self.listed.iter().any(|range| range.contains(port));
        let all = 0..=if port_pages { u8::MAX } else { 31 };
        Ok(all.filter(|port| is_listed(port) != self.inverted).collect())
    }
}

pub fn check_port(port: u8, port_pages: bool) -> Result<()> {
    if port > 31 && !port_pages {
        return Err(usage(format!(
            "there is no port {port}: ports end at 31 without --port-pages"
        )));
    }
    Ok(())
}
